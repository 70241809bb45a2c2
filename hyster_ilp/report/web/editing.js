// The buttons that fix labels.

const lasts = (item) => item.end > item.start || data.lasting.includes(item.event);

// The label that is chosen, or that the chosen item is part of or adjoins.
function labelAtHand() {
  const { chosen } = state;
  if (!chosen) return undefined;
  const own = labelling.labels.filter((label) => label.scene === chosen.scene && subjectOf(label) === subjectOf(chosen));
  if (chosen.kind === "label") return own.find((label) => keyOf(label) === keyOf(chosen));
  const widened = { start: chosen.start - 1, end: chosen.end + 1 };
  const adjoins = (label) => chosen.kind === "false alarm" && lasts(label) && overlap(label, widened);
  return own.find((label) => overlap(label, chosen)) ?? own.find(adjoins);
}

// By button, the edit that it would make now. There is none where it would make no sense.
function possibleEdits() {
  const { chosen } = state;
  const [label, frame] = [labelAtHand(), frameNow()];
  const moved = (start, end) => start <= end && (start !== label.start || end !== label.end) && { removed: label, added: { ...label, start, end } };
  const accepted = chosen && labelOf([chosen.scene, chosen.event, chosen.objects, chosen.start, chosen.end]);
  const isLabelled = label && label.start <= chosen.start && chosen.end <= label.end;
  return {
    accept: chosen && !["label", "miss"].includes(chosen.kind) && !isLabelled && { added: accepted },
    delete: label && { removed: label },
    "start-here": label && lasts(label) && moved(frame, label.end),
    "end-here": label && lasts(label) && moved(label.start, frame),
    "move-here": label && !lasts(label) && moved(frame, frame),
  };
}

function showEditing() {
  const { edits, isStored } = labelling;
  const isLasting = state.chosen && lasts(labelAtHand() ?? state.chosen);
  for (const [id, edit] of Object.entries(possibleEdits())) $(id).disabled = !edit;
  $("start-here").hidden = $("end-here").hidden = !isLasting;
  $("move-here").hidden = isLasting;
  $("undo").disabled = !edits.length;
  $("download").disabled = !edits.length && !givenLabels.length;
  const keeping = isStored ? "kept in this browser" : "which this browser will not keep past a reload";
  const note = edits.length ? `${counted(edits.length, "edit")}, ${keeping}. The scores are of the labels as given.` : "";
  if ($("edits").textContent !== note) $("edits").textContent = note;
}

// A label that was moved stays chosen, so that it can be moved again.
function changeEdits(edits, removed, added) {
  setEdits(edits);
  const wasChosen = removed && state.chosen && (keyOf(removed) === keyOf(state.chosen) || (added && subjectOf(added) === subjectOf(state.chosen)));
  if (wasChosen && (!added || added.scene === state.scene.name)) state.chosen = added ?? null;
  showChosen();
  markChosenMistake();
  redraw();
}

function undo() {
  const last = labelling.edits.at(-1);
  if (last) changeEdits(labelling.edits.slice(0, -1), last.added, last.removed);
}

function setUpEditing() {
  for (const id of ["accept", "delete", "start-here", "end-here", "move-here"]) {
    $(id).onclick = () => {
      const edit = possibleEdits()[id];
      changeEdits([...labelling.edits, edit], edit.removed, edit.added);
    };
  }
  $("undo").onclick = undo;
  $("download").onclick = () => {
    const href = URL.createObjectURL(new Blob([labelsAsCsv()], { type: "text/csv" }));
    Object.assign(document.createElement("a"), { href, download: "labels_edited.csv" }).click();
  };
  // Another tab's edits must not be written over.
  addEventListener("storage", ({ key }) => {
    if (key !== STORED) return;
    labelling.edits = storedEdits();
    applyEdits();
    redraw();
  });
  applyEdits();
}
