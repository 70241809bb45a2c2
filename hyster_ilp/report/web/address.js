// The address holds the scene, the frame and what is chosen.

const SETTLING = 200; // milliseconds. Browsers refuse an address that changes with every frame
let pendingAddress = null;

function addressNow() {
  const { scene, chosen } = state;
  const fields = new URLSearchParams({ scene: scene.name, frame: frameNow() });
  if (chosen) {
    for (const name of ["kind", "event", "start", "end", "set"]) fields.set(name, chosen[name]);
    for (const name of chosen.objects) fields.append("object", name);
  }
  return `#${fields}`;
}

function updateAddress() {
  clearTimeout(pendingAddress);
  pendingAddress = null;
  if (state.scene) history.replaceState(null, "", addressNow());
}

function updateAddressSoon() {
  pendingAddress ??= setTimeout(updateAddress, state.playing ? 5 * SETTLING : SETTLING);
}

// Going to another item or scene is a step that Back undoes. Moving in time is not.
async function visit(sceneName, item, frame) {
  updateAddress();
  if ((await show(sceneName, item, frame)) && addressNow() !== location.hash) history.pushState(null, "", addressNow());
}

// An address that names nothing on this page leads to the first mistake.
async function followAddress() {
  clearTimeout(pendingAddress);
  pendingAddress = null;
  const fields = new URLSearchParams(location.hash.slice(1));
  const [name, kind, event] = ["scene", "kind", "event"].map((key) => fields.get(key));
  if (!data.scenes.some((scene) => scene.name === name)) {
    const [first] = listed();
    return show(first?.scene ?? data.scenes[0].name, first ?? null, first && frameFor(first));
  }
  const [set, start, end, frame] = ["set", "start", "end", "frame"].map((key) => parseInt(fields.get(key)));
  const key = keyOf(itemOf([set, kind, name, event, fields.getAll("object"), start, end]));
  const candidates = [...mistakes, ...labelling.labels, ...(await sceneNamed(name)).detected];
  return show(name, candidates.find((item) => item.start === start && keyOf(item) === key) ?? null, Number.isNaN(frame) ? undefined : frame);
}
