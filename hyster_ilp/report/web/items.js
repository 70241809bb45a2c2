// The page's data and state. An item is a label, a detection, a mistake or a disagreement.

const data = JSON.parse($("data").textContent);
const state = {
  scene: null,
  time: 0,
  view: null, // the first and last frame on the timeline
  chosen: null, // an item
  trace: null, // whose conditions are shown
  measured: null, // the row whose distance is drawn on the scene
  playing: null,
};

const itemOf = ([set, kind, scene, event, objects, start, end]) => ({ set, kind, scene, event, objects, start, end });
const rowOf = (item) => [item.set, item.kind, item.scene, item.event, item.objects, item.start, item.end];
const keyOf = (item) => JSON.stringify(rowOf(item));
const nameOf = (item) => item.event + (item.objects.length ? `(${item.objects.join(",")})` : "");
const framesOf = (item) => (item.end > item.start ? `frames ${item.start}–${item.end}` : `frame ${item.start}`);
const overlap = (one, other) => one.start <= other.end && other.start <= one.end;
const frameNow = () => state.scene.frameAt(state.time);

// An event with its objects, which are in either order if it is symmetric.
const subjectOf = (item) =>
  JSON.stringify([item.event, data.symmetric.includes(item.event) ? [...item.objects].sort() : item.objects]);

const mistakes = data.mistakes.map((row) => {
  const [kind, detail, clause, condition] = row.at(-1) ?? [];
  return { ...itemOf(row), cause: kind && { kind, detail, clause, condition } };
});
const explanations = new Map(data.explanations.map((row) => [keyOf(itemOf(row)), row.at(-1)]));
