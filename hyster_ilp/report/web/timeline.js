// The timeline and the overview of a long recording. The plots and the causal graph share the timeline's axis.

const BAR = 8; // pixels: the height of a label or detection

// `view` has the first and last frame that are shown.
function axisOf(view) {
  const width = $("lanes").clientWidth;
  const [left, right, frames] = [Math.min(150, 0.3 * width), width - 16, view.end - view.start || 1];
  return {
    view,
    left,
    right,
    letters: Math.floor(left / 6.6),
    place: (frame) => left + (right - left) * clamp((frame - view.start) / frames, 0, 1),
    frame: (x) => view.start + ((x - left) / (right - left)) * frames,
  };
}

function addStretch(svg, axis, stretch, kind, y, height, spare = 0.5) {
  const [from, to] = [axis.place(stretch.start), axis.place(stretch.end)];
  return add(svg, "rect", { class: kind, x: from - spare, y, width: to - from + 2 * spare, height });
}

function asButton(node, item) {
  const source = item.kind === "label" ? "labelled" : `detected by ${data.sets[item.set]}`;
  add(node, "title", {}, `${nameOf(item)}, ${source} at ${framesOf(item)}`);
  node.setAttribute("role", "button");
  node.setAttribute("tabindex", 0);
  node.onclick = (click) => {
    click.stopPropagation();
    pick(item);
  };
  node.onkeydown = (press) => {
    if (press.key !== "Enter" && press.key !== " ") return;
    press.preventDefault();
    pick(item);
  };
}

// Gives it its height and its cursor. A click on it goes to that frame.
function finishStrip(svg, axis, height) {
  svg.setAttribute("height", height);
  add(svg, "path", { class: "cursor", d: `M0 0v${height}` }).axis = axis;
  svg.onclick = (click) => {
    const x = click.clientX - svg.getBoundingClientRect().left;
    if (x >= axis.left) jump(state.scene.timeAt(axis.frame(x)));
  };
}

function moveCursors() {
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.setAttribute("transform", `translate(${cursor.axis.place(frameNow())})`);
  }
}

// Each event has a lane for each choice of objects, with the labels above each rule set's detections.
function drawTimeline(axis) {
  const { scene, chosen, trace } = state;
  const svg = $("timeline");
  const labels = labelling.labels.filter((label) => label.scene === scene.name && data.events.includes(label.event));
  const lanes = new Map([chosen, trace].filter(Boolean).map((own) => [subjectOf(own), { name: nameOf(own), items: [] }]));
  const items = [...labels, ...scene.detected].filter((item) => overlap(item, axis.view));
  for (const item of items.sort((one, other) => nameOf(one).localeCompare(nameOf(other), "en", { numeric: true }))) {
    if (!lanes.has(subjectOf(item))) lanes.set(subjectOf(item), { name: nameOf(item), items: [] });
    lanes.get(subjectOf(item)).items.push(item);
  }
  svg.replaceChildren();
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    const frame = Math.round(axis.view.start + share * (axis.view.end - axis.view.start));
    add(svg, "text", { class: "caption", x: axis.place(frame), y: 10, "text-anchor": share < 1 ? "middle" : "end" }, frame);
  }
  add(svg, "text", { class: "caption", x: 0, y: 10 }, "labels on top");
  let y = drawLost(svg, axis, 14);
  const height = BAR * (1 + data.sets.length) + 3;
  for (const [subject, { name, items }] of lanes) {
    const lane = add(svg, "g", { class: "subject" });
    add(add(lane, "text", { x: 0, y: y + height / 2 + 4 }, shortened(name, axis.letters)), "title", {}, name);
    add(lane, "path", { class: "lane", d: `M0 ${y}H${axis.right}` });
    for (const item of items) {
      const [kind, level] = item.kind === "label" ? [item.edited ? "label edited" : "label", 0] : [`detected set${item.set % 4}`, 1 + item.set];
      asButton(addStretch(lane, axis, item, kind, y + 2 + BAR * level, BAR - 1, item.end > item.start ? 1 : 3), item);
    }
    if (chosen && subjectOf(chosen) === subject && overlap(chosen, axis.view)) addStretch(lane, axis, chosen, "stretch", y, height, 6);
    y += height;
  }
  if (!items.length) add(svg, "text", { class: "faint", x: axis.left, y: (y += 16) - 4 }, "No events here.");
  finishStrip(svg, axis, y);
}

// In a crowd, it is no news that others are out of view. Nor is it in a few, unless they come back.
function watchedOwners(scene) {
  const names = (state.trace ?? state.chosen)?.objects ?? [];
  const isFew = scene.objects.length <= data.fewObjects;
  const matters = (owner) => names.includes(scene.objects[owner]) || (isFew && (!names[1] || scene.seen[owner].length > 1));
  return [...scene.objects.keys()].filter(matters);
}

function drawLost(svg, axis, y) {
  const { scene } = state;
  for (const owner of watchedOwners(scene)) {
    const name = scene.objects[owner];
    const gaps = [
      ...scene.lost[owner].map((gap) => [gap, "lost", "is not tracked"]),
      ...scene.bridged[owner].map((gap) => [gap, "bridged", "was lost, and is filled in,"]),
    ].filter(([gap]) => overlap(gap, axis.view));
    if (!gaps.length) continue;
    add(svg, "text", { class: "caption", x: 0, y: y + 9 }, name.length + 7 > axis.letters ? shortened(name, axis.letters) : `${name} unseen`);
    for (const [gap, kind, words] of gaps) add(addStretch(svg, axis, gap, kind, y + 2, BAR), "title", {}, `${name} ${words} in ${framesOf(gap)}`);
    y += BAR + 4;
  }
  return y;
}

// The listed mistakes above, and lost tracking below.
function drawOverview(view) {
  const { scene } = state;
  const axis = axisOf({ start: scene.first, end: scene.frameAt(scene.count - 1) });
  const svg = $("overview");
  svg.replaceChildren();
  $("whole").hidden = view.start === axis.view.start && view.end === axis.view.end;
  if ($("whole").hidden) return;
  add(svg, "text", { class: "caption", x: 0, y: 14 }, shortened("all mistakes", axis.letters));
  add(svg, "path", { class: "lane", d: `M${axis.left} 13H${axis.right}` });
  for (const item of listed().filter((item) => item.scene === scene.name)) addStretch(svg, axis, item, "wrong", 4, 8, 0.25);
  for (const gap of watchedOwners(scene).flatMap((owner) => scene.lost[owner])) addStretch(svg, axis, gap, "lost", 14, 4, 0.25);
  addStretch(svg, axis, view, "window", 1, 19);
  finishStrip(svg, axis, 21);
}
