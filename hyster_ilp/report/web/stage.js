// Drawing a scene's objects at one time.

const TRAIL = 10; // samples
const MARGIN = 24; // pixels around the scene

function drawStage() {
  const { scene, time, chosen, trace } = state;
  const stage = $("stage");
  const shown = scene.objects.map((name, owner) => ({ name, owner, row: rowAt(scene, owner, time) })).filter(({ row }) => row !== null);
  const names = (trace ?? chosen)?.objects ?? [];
  const watched = shown.filter(({ name }) => names.includes(name));
  const project = projection(scene, watched.length ? watched : shown);
  stage.replaceChildren();
  for (const object of shown) drawObject(stage, scene, object, project, watched.includes(object));
  drawMeasured(stage, scene, shown, project);
  for (const { name, row } of shown) {
    const [x, y] = project(pointAt(scene, row, 0));
    add(stage, "text", { x: x + 12, y: y - 12 }, name);
  }
  if (!shown.length) add(stage, "text", { x: "50%", y: "50%", "text-anchor": "middle" }, "Nothing is in view.");
  placeFootage(project);
}

// From the tracks' coordinates to pixels. With zoom, it follows the objects that are watched.
function projection(scene, followed) {
  const { width, height } = $("stage").getBoundingClientRect();
  const [low, high] = footageIsUnder() ? [[0, 0], footageSize()] : [scene.low, scene.high];
  const [zoom, margin] = [Number($("zoom").value), footageIsUnder() ? 0 : 2 * MARGIN];
  const scale = zoom * Math.min((width - margin) / (high[0] - low[0] || 1), (height - margin) / (high[1] - low[1] || 1));
  const points = zoom > 1 && followed.length ? followed.map(({ row }) => pointAt(scene, row, 0)) : [low, high];
  const centre = [0, 1].map((axis) => points.reduce((sum, point) => sum + point[axis], 0) / points.length);
  const project = ([x, y]) => [width / 2 + (x - centre[0]) * scale, height / 2 + (y - centre[1]) * scale * (scene.yUp ? -1 : 1)];
  return Object.assign(project, { scale });
}

function drawObject(stage, scene, { owner, row }, project, isWatched) {
  const group = add(stage, "g", { color: scene.paints[owner], class: "object" });
  const [x, y] = project(pointAt(scene, row, 0));
  const since = scene.time[row] - TRAIL * scene.stride * scene.spacing;
  const trail = [];
  for (let past = row; past >= scene.firstRow[owner] && scene.time[past] >= since; past--) trail.push(project(pointAt(scene, past, 0)));
  add(group, "polyline", { class: "trail", points: trail.join(" ") });

  const box = scene.lengths.slice(2 + 2 * scene.parts.length).map((column) => column[row]);
  const hasBox = box.length > 0 && !box.includes(0);
  if (hasBox) {
    const [width, height] = box.map((code) => (code - 1) * scene.quantum * project.scale);
    add(group, "rect", { class: "box", x: x - width / 2, y: y - height / 2, width, height });
  }
  drawPose(group, scene, row, project);
  const radius = hasBox || scene.parts.length ? 3 : 7;
  const corner = new Map([["cube", 0], ["cylinder", radius / 2]]).get(scene.shapes[owner]) ?? radius;
  add(group, "rect", { class: "body", x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius, rx: corner });
  if (isWatched) add(group, "circle", { class: "ring", cx: x, cy: y, r: 14 });
}

function drawPose(group, scene, row, project) {
  const parts = scene.parts.map((_, part) => pointAt(scene, row, 1 + part)).map((point) => point && project(point));
  for (const [one, other] of scene.skeleton) {
    if (parts[one] && parts[other]) add(group, "path", { class: "bone", d: `M${parts[one]}L${parts[other]}` });
  }
  parts.forEach((point, part) => {
    if (!point) return;
    add(add(group, "circle", { class: "part", cx: point[0], cy: point[1], r: 3 }), "title", {}, scene.parts[part]);
    if ($("part-names").checked) add(group, "text", { class: "part-name", x: point[0] + 5, y: point[1] + 12 }, scene.parts[part]);
  });
}

// Where the rule leaves an object open, the shortest such line is drawn.
function drawMeasured(stage, scene, shown, project) {
  const { trace, measured } = state;
  const sample = measured && sampleAt(trace, frameNow());
  if (sample === null) return;
  const names = measured.objectsAt(sample);
  const [ones, others] = measured.link.slice(0, 2).map(([owner, part]) =>
    shown
      .filter(({ name }) => owner === null || name === (typeof owner === "number" ? names[owner] : owner))
      .map(({ name, row }) => ({ name, point: pointAt(scene, row, 1 + scene.parts.indexOf(part)) }))
      .filter(({ point }) => point),
  );
  const isOneObject = measured.link[2];
  const pairs = ones.flatMap((one) => others.filter(({ name }) => isOneObject === (name === one.name)).map((other) => [one.point, other.point]));
  const length = ([one, other]) => Math.hypot(one[0] - other[0], one[1] - other[1]);
  const [from, to] = (pairs.sort((one, other) => length(one) - length(other))[0] ?? []).map(project);
  if (!from) return;
  const { passes, value } = readingOf(measured.codes[sample]);
  add(stage, "path", { class: passes ? "measured holds" : "measured", d: `M${from}L${to}` });
  const text = `┄ ${measured.subject}`;
  const most = Math.floor($("stage").getBoundingClientRect().width / 6.5) - 14;
  add(stage, "text", { class: "measured-value", x: 8, y: 16 }, `${shortened(text, most)}: ${value === null ? "no value" : withUnit(value, measured.unit)}`);
}
