// Unpacking a scene, and drawing its objects at one time. Names reach the page only as text nodes.

const UNKNOWN = 65535;
const TRAIL = 10; // samples
const PALETTE = ["#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#555555"];

function add(parent, tag, attributes = {}, text = "") {
  const node = document.createElementNS(parent.namespaceURI, tag);
  for (const [name, value] of Object.entries(attributes)) node.setAttribute(name, value);
  node.textContent = text;
  return parent.appendChild(node);
}

function unpack(packed) {
  const column = (text, Kind) => new Kind(Uint8Array.from(atob(text), (letter) => letter.charCodeAt(0)).buffer);
  const isColor = (name) => /^[a-z]+$/.test(name) && CSS.supports("color", name);
  return {
    ...packed,
    owner: column(packed.owner, Uint32Array),
    time: column(packed.time, Uint32Array),
    centres: column(packed.centres, Uint16Array),
    boxes: column(packed.boxes, Uint16Array),
    parts: packed.parts.map((part) => column(part, Uint16Array)),
    paints: packed.colors.map((name, place) => (isColor(name) ? name : PALETTE[place % PALETTE.length])),
    frameAt: (time) => packed.first + Math.round(time * packed.step),
    timeAt: (frame) => (frame - packed.first) / packed.step,
  };
}

function firstRowAt(scene, time) {
  let [low, high] = [0, scene.time.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (scene.time[middle] < time) low = middle + 1;
    else high = middle;
  }
  return low;
}

function drawStage(stage, scene, time, chosen) {
  const { width, height } = stage.viewBox.baseVal;
  const [across, down] = scene.size;
  const zoom = Math.min((width - 60) / (across || 1), (height - 50) / (down || 1));
  const length = (value) => (value / UNKNOWN) * zoom;
  const point = (column, row) => [
    width / 2 + length(column[2 * row]) - (across * zoom) / 2,
    height / 2 + (length(column[2 * row + 1]) - (down * zoom) / 2) * (scene.yUp ? -1 : 1),
  ];
  const now = Math.round(time / scene.stride) * scene.stride;
  const [start, stop] = [firstRowAt(scene, now), firstRowAt(scene, now + 1)];
  const trails = new Map();
  for (let row = firstRowAt(scene, now - TRAIL * scene.stride); row < stop; row++) {
    trails.set(scene.owner[row], [...(trails.get(scene.owner[row]) ?? []), point(scene.centres, row)]);
  }

  stage.replaceChildren();
  const [bodies, names] = [add(stage, "g"), add(stage, "g")];
  for (let row = start; row < stop; row++) {
    const owner = scene.owner[row];
    const [x, y] = point(scene.centres, row);
    const group = add(bodies, "g", { color: scene.paints[owner], class: "object" });
    add(group, "polyline", { class: "trail", points: trails.get(owner).join(" ") });
    const hasBox = scene.boxes.length && scene.boxes[2 * row] !== UNKNOWN;
    if (hasBox) {
      const [wide, tall] = [length(scene.boxes[2 * row]), length(scene.boxes[2 * row + 1])];
      add(group, "rect", { class: "box", x: x - wide / 2, y: y - tall / 2, width: wide, height: tall });
    }
    for (const part of scene.parts.filter((part) => part[2 * row] !== UNKNOWN)) {
      const [cx, cy] = point(part, row);
      add(group, "path", { class: "limb", d: `M${x} ${y}L${cx} ${cy}` });
      add(group, "circle", { class: "part", cx, cy, r: 2.5 });
    }
    const radius = hasBox || scene.parts.length ? 3.5 : 8;
    const corner = { cube: 0, cylinder: radius / 2 }[scene.shapes[owner]];
    const body = { x: x - radius, y: y - radius, width: 2 * radius, height: 2 * radius };
    add(group, "rect", { class: "body", ...body, rx: typeof corner === "number" ? corner : radius });
    if (chosen.includes(scene.objects[owner])) {
      add(group, "circle", { class: "ring", cx: x, cy: y, r: 14 });
    }
    add(names, "text", { x: x + 12, y: y - 12 }, scene.objects[owner]);
  }
  if (start === stop) add(stage, "text", { x: width / 2, y: height / 2, "text-anchor": "middle" }, "Nothing is in view.");
}
