// The player's state, the list of mistakes, and the explanation of what is chosen.

const data = JSON.parse(document.getElementById("data").textContent);
const $ = (id) => document.getElementById(id);
const STEPS_IN_VIEW = 800;
const USUAL_FPS = 25;

const itemOf = ([set, kind, scene, event, objects, start, end]) => ({ set, kind, scene, event, objects, start, end });
const keyOf = (item) => JSON.stringify([item.set, item.scene, item.event, item.objects, item.start, item.end]);
const mistakes = data.mistakes.map(itemOf);
const explanations = new Map(data.explanations.map((row) => [row[1] + keyOf(itemOf(row)), row.at(-1)]));
const state = { scene: null, sources: [], time: 0, view: null, chosen: null, playing: null };

function openScene(name) {
  if (state.scene?.name === name) return;
  const place = data.scenes.findIndex((scene) => scene.name === name);
  state.scene = unpack(data.scenes[place]);
  state.sources = state.scene.timelines.map((rows, source) =>
    rows.map(([event, ...rest]) => itemOf([Math.max(source - 1, 0), source ? "detection" : "label", name, data.events[event], ...rest])),
  );
  $("scene").selectedIndex = place;
  $("time").max = state.scene.count - 1;
  state.view = null;
}

function seek(time) {
  const { scene, chosen } = state;
  state.time = Math.min(Math.max(Math.round(time), 0), scene.count - 1);
  const frame = scene.frameAt(state.time);
  if (!state.view || frame < state.view.first || frame > state.view.last) {
    const first = Math.max(Math.min(state.time - STEPS_IN_VIEW / 2, scene.count - STEPS_IN_VIEW), 0);
    state.view = { first: scene.frameAt(first), last: scene.frameAt(Math.min(first + STEPS_IN_VIEW, scene.count) - 1) };
    drawTimeline($("timeline"), state.view, state.sources, chosen, choose);
    drawGraph($("graph"), state.view, state.sources[1 + (chosen?.set ?? 0)], chosen, choose);
  }
  $("time").value = state.time;
  $("time").setAttribute("aria-valuetext", `frame ${frame}`);
  $("frame").value = `frame ${frame}` + (scene.fps ? ` · ${(frame / scene.fps).toFixed(1)} s` : "");
  for (const cursor of document.querySelectorAll(".cursor")) {
    cursor.setAttribute("transform", `translate(${placeOf(state.view, frame)})`);
  }
  drawStage($("stage"), scene, state.time, chosen ? objectsOf(chosen) : []);
}

function play(on) {
  cancelAnimationFrame(state.playing);
  state.playing = null;
  $("play").textContent = on ? "Pause" : "Play";
  if (!on) return;
  const { count, step, fps } = state.scene;
  const [from, started] = [state.time < count - 1 ? state.time : 0, performance.now()];
  const tick = () => {
    const time = Math.floor(from + ((performance.now() - started) / 1000) * ((fps ?? USUAL_FPS) / step));
    if (time !== state.time) seek(time);
    if (time < count - 1) state.playing = requestAnimationFrame(tick);
    else play(false);
  };
  tick();
}

function jump(time) {
  play(false);
  seek(time);
}

// A label or a detection that is a mistake is explained as that.
function choose(picked) {
  const same = (one) => objectsOf(one).sort().join("\n");
  const kind = picked.kind === "label" ? "miss" : "false alarm";
  const isIt = (one) => one.scene === picked.scene && one.event === picked.event && same(one) === same(picked);
  const isWhole = (one) => one.kind === kind && one.start === picked.start && one.end === picked.end;
  const item = mistakes.includes(picked)
    ? picked
    : (mistakes.find((one) => isIt(one) && isWhole(one) && (kind === "miss" || one.set === picked.set)) ?? picked);
  const reasons = explanations.get(item.kind + keyOf(item));
  const focused = document.activeElement.closest("svg") && [document.activeElement.closest("svg"), document.activeElement.textContent];
  openScene(item.scene);
  Object.assign(state, { chosen: item, view: null });
  jump(state.scene.timeAt(reasons ? reasons[0][1] : item.start));
  if (focused) [...focused[0].querySelectorAll("[role=button]")].find((node) => node.textContent === focused[1])?.focus();
  $("mistakes").querySelector("[aria-current]")?.removeAttribute("aria-current");
  item.button?.setAttribute("aria-current", "true");
  explain(item, reasons);
}

function explain(item, reasons) {
  const why = $("why");
  why.replaceChildren();
  const source = { label: "Labelled", miss: "Labelled but missed", detection: "Detected", "false alarm": "Detected but not labelled" };
  const opening = add(why, "p", {}, `${source[item.kind]}: ${nameOf(item)} at ${framesOf(item)}. `);
  if (item.kind !== "label") add(opening, "span", { class: `set set${item.set % 4}` }, data.sets[item.set]);
  for (const [heading, , where, conditions] of reasons ?? []) {
    const line = add(why, "p");
    add(line, "b", {}, `${heading} `);
    add(line, "code", { class: "faint" }, where);
    const list = add(why, "ul");
    for (const [holds, text] of conditions) add(list, "li", { class: holds ? "holds" : "fails" }, text);
  }
  if (reasons) return;
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  const frame = Math.floor((item.start + item.end) / 2);
  add(why, "p", { class: "faint" }, "The page has no explanation of this one. With the same tracks and rules, this prints it:");
  add(why, "pre", {}, `hyster detect … --scene ${quoted(item.scene)} --why-not ${quoted(nameOf(item))} --frame ${frame}`);
}

const groupOf = (item) =>
  `${item.event}: ${item.kind === "miss" ? "misses" : "false alarms"}` + (data.sets.length > 1 ? ` of ${data.sets[item.set]}` : "");
const listed = () => mistakes.filter((item) => !$("filter").selectedIndex || groupOf(item) === $("filter").value);

function listMistakes() {
  $("mistakes").replaceChildren();
  for (const item of listed()) {
    item.button = add(add($("mistakes"), "li"), "button", { type: "button", title: `${data.sets[item.set]}, scene ${item.scene}` });
    add(item.button, "b", {}, item.kind);
    add(item.button, "span", { class: `set set${item.set % 4}` }, nameOf(item));
    add(item.button, "span", { class: "faint" }, framesOf(item) + (data.scenes.length > 1 ? `, scene ${item.scene}` : ""));
    item.button.onclick = () => choose(item);
  }
}

function nextMistake(by) {
  const items = listed();
  if (!items.length) return;
  const item = items.at((Math.max(items.indexOf(state.chosen), by < 0 ? 0 : -1) + by) % items.length);
  choose(item);
  item.button.focus();
}

for (const scene of data.scenes) add($("scene"), "option", {}, scene.name);
add($("filter"), "option", {}, `All ${mistakes.length.toLocaleString("en")}`);
for (const group of [...new Set(mistakes.map(groupOf))].sort()) add($("filter"), "option", { value: group }, group);
$("filter").hidden = !mistakes.length;
$("filter").onchange = listMistakes;
$("scene").onchange = () => {
  openScene(data.scenes[$("scene").selectedIndex].name);
  state.chosen = null;
  $("why").replaceChildren();
  jump(0);
};
$("play").onclick = () => play(!state.playing);
$("time").oninput = () => jump($("time").valueAsNumber);
document.onkeydown = (press) => {
  if (press.ctrlKey || press.metaKey || press.altKey || press.target.tagName === "SELECT") return;
  const actions = {
    k: () => play(!state.playing),
    j: () => jump(state.time - 1),
    l: () => jump(state.time + 1),
    p: () => nextMistake(-1),
    n: () => nextMistake(1),
  };
  actions[press.key.toLowerCase()]?.();
};

listMistakes();
if (mistakes.length) {
  choose(mistakes[0]);
} else {
  openScene(data.scenes[0].name);
  seek(0);
}
