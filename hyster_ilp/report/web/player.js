// Moving through scenes and time, and drawing all that follows from that.

const STEPS_IN_VIEW = 800;
const LEAD_IN = 0.5; // seconds that a loop plays before and after what is chosen
let latestScene = null; // its name, and the promise of it unpacked
let latestRequest = 0;

function sceneNamed(name) {
  if (latestScene?.name !== name) latestScene = { name, scene: unpackScene(data.scenes.find((scene) => scene.name === name)) };
  return latestScene.scene;
}

const frameFor = (item) => explanations.get(keyOf(item))?.[0][1] ?? (item.kind === "detection" ? item.start : Math.floor((item.start + item.end) / 2));
const choose = (item) => visit(item.scene, item, frameFor(item));

// The result says whether it was shown, which it is not if something else was asked for meanwhile.
async function show(sceneName, item, frame) {
  const request = ++latestRequest;
  const scene = state.scene?.name === sceneName ? state.scene : await sceneNamed(sceneName);
  if (request !== latestRequest) return false;
  play(false);
  if (scene !== state.scene) openScene(scene);
  const isIts = (trace) => subjectOf(trace) === subjectOf(item) && (item.kind === "label" || trace.set === item.set);
  state.chosen = item;
  state.time = clamp(Math.round(scene.timeAt(frame ?? scene.first)), 0, scene.count - 1);
  showChosen();
  markChosenMistake();
  watch((item ? scene.traces.find(isIts) : scene.traces[0]) ?? null);
  return true;
}

function openScene(scene) {
  state.scene = scene;
  $("scene").value = scene.name;
  $("time").max = scene.count - 1;
  $("naming").hidden = !scene.parts.length;
  $("subject").replaceChildren();
  for (const trace of scene.traces) add($("subject"), "option", {}, nameOf(trace) + (data.sets.length > 1 ? `, ${data.sets[trace.set]}` : ""));
  $("subject").hidden = !scene.traces.length;
  openFootage();
}

function watch(trace) {
  state.trace = trace;
  state.measured = trace?.clauses.flatMap((clause) => clause.rows).find((row) => row.link) ?? null;
  $("subject").selectedIndex = state.scene.traces.indexOf(trace);
  state.view = null;
  draw();
}

function draw() {
  const { scene, time, view } = state;
  const frame = frameNow();
  if (!view || frame < view.start || frame > view.end) {
    const first = clamp(time - STEPS_IN_VIEW / 2, 0, Math.max(scene.count - STEPS_IN_VIEW, 0));
    state.view = { start: scene.frameAt(first), end: scene.frameAt(Math.min(first + STEPS_IN_VIEW, scene.count) - 1) };
    return redraw();
  }
  $("time").value = time;
  $("time").setAttribute("aria-valuetext", `frame ${frame}`);
  $("frame").value = `frame ${frame}` + (scene.fps ? ` · ${((frame - scene.zero) / scene.fps).toFixed(1)} s` : "");
  drawStage();
  moveCursors();
  showPlottedValues();
  showWhy();
  showEditing();
  syncFootage();
  updateAddressSoon();
}

// Also what changes only with the view. Whatever had the focus there keeps it.
function redraw() {
  if (!state.view) return;
  const [strip, focused] = [document.activeElement.closest("#timeline, #graph"), document.activeElement];
  const axis = axisOf(state.view);
  drawOverview(state.view);
  drawTimeline(axis);
  drawPlots(axis);
  drawGraph(axis);
  [...(strip?.querySelectorAll("[role=button]") ?? [])].find((node) => node.textContent === focused.textContent)?.focus();
  draw();
}

function jump(time) {
  play(false);
  state.time = clamp(Math.round(time), 0, state.scene.count - 1);
  draw();
}

// The first and last time to play.
function playedStretch() {
  const { scene, chosen } = state;
  if (!$("loop").checked || !chosen) return [0, scene.count - 1];
  const lead = LEAD_IN * rateOf(scene);
  return [chosen.start - lead, chosen.end + lead].map((frame) => clamp(Math.round(scene.timeAt(frame)), 0, scene.count - 1));
}

function play(on) {
  cancelAnimationFrame(state.playing);
  state.playing = null;
  $("play").textContent = on ? "Pause" : "Play";
  if (!on) return video.pause();
  let [time, before] = [state.time < playedStretch()[1] ? state.time : playedStretch()[0], performance.now()];
  const tick = () => {
    const [[first, last], now] = [playedStretch(), performance.now()];
    time += ((now - before) / 1000) * Number($("speed").value) * (rateOf(state.scene) / state.scene.step);
    before = now;
    if (time >= last + 1 && !$("loop").checked) return jump(last);
    if (time >= last + 1 || time < first) time = first;
    state.playing = requestAnimationFrame(tick);
    if (Math.floor(time) === state.time) return;
    state.time = Math.floor(time);
    draw();
  };
  tick();
}
