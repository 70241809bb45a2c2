// The labels with the viewer's edits, which the browser keeps. An edit removes a label, adds one, or does both.

const STORED = `hyster labels ${data.labelsName}`;
const CODED = "labelled"; // the event that marks a stretch as coded
const labelOf = (row) => itemOf([0, "label", ...row]);
const givenLabels = data.labels.map(labelOf);
const labelling = { edits: storedEdits(), labels: [], isStored: true };

function storedEdits() {
  try {
    return JSON.parse(localStorage.getItem(STORED)) ?? [];
  } catch {
    return []; // a browser may forbid storage to a file
  }
}

function applyEdits() {
  const labels = new Map(givenLabels.map((label) => [keyOf(label), label]));
  for (const { removed, added } of labelling.edits) {
    if (removed) labels.delete(keyOf(removed));
    if (added && !labels.has(keyOf(added))) labels.set(keyOf(added), { ...added, edited: true });
  }
  labelling.labels = [...labels.values()];
}

function setEdits(edits) {
  labelling.edits = edits;
  applyEdits();
  try {
    localStorage.setItem(STORED, JSON.stringify(edits));
  } catch {
    labelling.isStored = false;
  }
}

// A scene that loses its last label is marked as coded, or `learn` would leave it out.
function labelsAsCsv() {
  const [before, after] = [givenLabels, labelling.labels].map((labels) => new Set(labels.map((label) => label.scene)));
  const emptied = data.frames.filter(([scene]) => before.has(scene) && !after.has(scene));
  const labels = [...labelling.labels, ...emptied.map(([scene, first, last]) => labelOf([scene, CODED, [], first, last]))];
  const spellings = new Map(data.cells);
  const cell = (name = "") => spellings.get(name) ?? name;
  const hasThird = labels.some((label) => label.objects.length > 2);
  const rows = labels.map(({ scene, event, objects, start, end }) => [
    ...[scene, event, objects[0], objects[1]].map(cell),
    start,
    end,
    ...(hasThird ? [cell(objects[2])] : []),
  ]);
  return [`scene,event,object,other,start,end${hasThird ? ",third" : ""}`, ...rows, ""].join("\n");
}
