// The timeline and the causal graph, which share an axis of frames.

const [LEFT, RIGHT, ROW] = [170, 704, 15];
const MOST_LANES = 10;

const objectsOf = (item) => [...item.objects];
const nameOf = (item) => item.event + (item.objects.length ? `(${objectsOf(item).join(",")})` : "");
const framesOf = (item) => (item.end > item.start ? `frames ${item.start}–${item.end}` : `frame ${item.start}`);
const shortened = (text, most) => (text.length > most ? `${text.slice(0, most - 1)}…` : text);
const isSame = (one, other) => nameOf(one) === nameOf(other) && one.start === other.start;

// `view` has the first and last frame that are shown.
const placeOf = (view, frame) =>
  LEFT + (RIGHT - LEFT) * Math.min(Math.max((frame - view.first) / (view.last - view.first || 1), 0), 1);

function button(node, item, choose) {
  const source = item.kind === "label" ? "labelled" : "detected";
  add(node, "title", {}, `${nameOf(item)}, ${source} at ${framesOf(item)}`);
  node.setAttribute("role", "button");
  node.setAttribute("tabindex", 0);
  node.onclick = () => choose(item);
  node.onkeydown = (press) => {
    if (press.key !== "Enter" && press.key !== " ") return;
    press.preventDefault();
    choose(item);
  };
}

function finish(svg, height) {
  svg.setAttribute("viewBox", `0 0 720 ${height}`);
  add(svg, "path", { class: "cursor", d: `M0 0v${height}` });
}

// `sources` are the labels, and then each rule set's detections.
function drawTimeline(svg, view, sources, chosen, choose) {
  svg.replaceChildren();
  let y = 2;
  for (const event of data.events) {
    const own = sources.map((items) => items.filter((item) => item.event === event));
    if (!own.some((items) => items.length)) continue;
    add(svg, "text", { x: 0, y: y + 11, "font-weight": "bold" }, shortened(event, 13));
    const top = y;
    own.forEach((items, source) => {
      if (!source && !data.labelled.includes(event)) return;
      const name = source ? data.sets[source - 1] : "labelled";
      add(svg, "text", { class: "caption", x: LEFT - 8, y: y + 11, "text-anchor": "end" }, shortened(name, 12));
      add(svg, "path", { class: "lane", d: `M${LEFT} ${y + ROW / 2}H${RIGHT}` });
      for (const item of items.filter((item) => item.end >= view.first && item.start <= view.last)) {
        const [from, to] = [placeOf(view, item.start), placeOf(view, item.end)];
        const kind = source ? `detected set${(source - 1) % 4}` : "label";
        button(add(svg, "rect", { class: kind, x: from - 2.5, y: y + 2, width: to - from + 5, height: 11, rx: 2 }), item, choose);
      }
      y += ROW;
    });
    if (chosen?.event === event && chosen.end >= view.first && chosen.start <= view.last) {
      const [from, to] = [placeOf(view, chosen.start), placeOf(view, chosen.end)];
      add(svg, "rect", { class: "stretch", x: from - 8, y: top, width: to - from + 16, height: y - top, rx: 4 });
    }
    y += 5;
  }
  if (y === 2) add(svg, "text", { class: "faint", x: LEFT, y: (y += 14) }, "No events in this scene.");
  for (const share of [0, 0.25, 0.5, 0.75, 1]) {
    const frame = Math.round(view.first + share * (view.last - view.first));
    add(svg, "text", { class: "caption", x: placeOf(view, frame), y: y + 12, "text-anchor": "middle" }, frame);
  }
  finish(svg, y + 16);
}

// Rule 11 of the paper. Its other edges, and those of Rule 12, are paths along these.
function causes(events) {
  const edges = [];
  for (const name of new Set(events.flatMap(objectsOf))) {
    let [before, now] = [[], []];
    for (const event of events.filter((event) => objectsOf(event).includes(name))) {
      if (now.length && event.start > now[0].start) [before, now] = [now, []];
      now.push(event);
      edges.push(...before.map((cause) => ({ name, cause, effect: event })));
    }
  }
  return edges;
}

function drawGraph(svg, view, detected, chosen, choose) {
  svg.replaceChildren();
  const shown = detected.filter((item) => item.start >= view.first && item.start <= view.last && item.objects.length);
  const involved = [...new Set(shown.flatMap(objectsOf))];
  const wanted = [...new Set([...(chosen ? objectsOf(chosen) : []), ...involved])].slice(0, MOST_LANES);
  const lanes = involved.filter((name) => wanted.includes(name)).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const level = (name) => 20 + 24 * lanes.indexOf(name);
  const edges = causes(shown);
  const behind = new Set(shown.filter((item) => chosen && isSame(item, chosen)));
  for (const effect of behind) edges.filter((edge) => edge.effect === effect).forEach((edge) => behind.add(edge.cause));

  for (const name of lanes) add(svg, "text", { x: LEFT - 14, y: level(name) + 4, "text-anchor": "end" }, shortened(name, 24));
  for (const { name, cause, effect } of edges.filter((edge) => lanes.includes(edge.name))) {
    const [from, to] = [placeOf(view, cause.start), placeOf(view, effect.start) - 6];
    const d = `M${from} ${level(name)}H${to}m-4 -3l4 3l-4 3`;
    add(svg, "path", { class: behind.has(effect) ? "cause behind" : "cause", d });
  }
  const captioned = new Map(); // by lane, where its last caption ends
  for (const item of [...shown].sort((a, b) => a.start - b.start || objectsOf(b).length - objectsOf(a).length)) {
    const levels = objectsOf(item).filter((name) => lanes.includes(name)).map(level);
    if (!levels.length) continue;
    const [x, top] = [placeOf(view, item.start), Math.min(...levels)];
    const node = add(svg, "g", { class: `set${item.set % 4}` });
    add(node, "path", { class: "joint", d: `M${x} ${top}V${Math.max(...levels)}` });
    for (const cy of levels) add(node, "circle", { class: behind.has(item) ? "detected behind" : "detected", cx: x, cy, r: 4.5 });
    const caption = shortened(item.event, 14);
    if (x - 3 * caption.length >= (captioned.get(top) ?? 0)) {
      add(node, "text", { class: "caption", x: Math.min(x, 718 - 3 * caption.length), y: top - 8, "text-anchor": "middle" }, caption);
      captioned.set(top, x + 3 * caption.length);
    }
    button(node, item, choose);
  }
  let height = 8 + 24 * lanes.length;
  const more = involved.length - lanes.length;
  if (more || !lanes.length) {
    add(svg, "text", { class: "caption", x: LEFT, y: (height += 12) - 4 }, more ? `${more} more objects are not shown.` : "No events of objects here.");
  }
  finish(svg, height);
}
