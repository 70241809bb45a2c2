// What is chosen, and why the rule does or does not fire at the frame that is shown.

const OPENINGS = {
  label: "Labelled",
  miss: "Labelled but missed",
  detection: "Detected",
  "false alarm": "Detected but not labelled",
  disagreement: "Detected by one rule set only",
};
const clauseName = (clause) => (clause.ends ? `To end, ${clause.place}` : clause.place);

function showChosen() {
  const { chosen } = state;
  const line = $("chosen");
  line.textContent = chosen ? `${OPENINGS[chosen.kind]}: ${nameOf(chosen)} at ${framesOf(chosen)}. ` : "";
  if (chosen && chosen.kind !== "label" && data.sets[1]) add(line, "span", { class: `set set${chosen.set % 4}` }, data.sets[chosen.set]);
  if (chosen?.cause && !chosen.cause.condition) add(add(line, "span", { class: "cause-of" }, " "), "b", {}, `Cause: ${chosen.cause.detail}.`);
}

// A proof stands only at its own frame. A scorecard's values say more than its proof does, so they come first.
function showWhy() {
  const { chosen, trace } = state;
  const [now, frame] = [$("now"), frameNow()];
  const isWatched = chosen && (!trace || (subjectOf(trace) === subjectOf(chosen) && trace.set === chosen.set));
  const reasons = (isWatched && explanations.get(keyOf(chosen))) || [];
  const here = reasons.filter(([, at]) => Math.round(state.scene.timeAt(at)) === state.time);
  const hasCard = trace?.clauses.some((clause) => clause.rows.some((row) => row.worth));
  now.replaceChildren();
  if (!here.length || hasCard) showConditions(now, trace ?? chosen, frame);
  for (const reason of here) showProof(hasCard ? folded(now, "The proof") : now, reason);
  for (const [, at] of reasons.filter((reason) => !here.includes(reason))) {
    add(add(now, "p"), "button", { type: "button", class: "link" }, `Go to the proof at frame ${at}`).onclick = () => jump(state.scene.timeAt(at));
  }
}

function folded(parent, summary) {
  const details = add(parent, "details");
  add(details, "summary", {}, summary);
  return details;
}

function showProof(parent, [heading, , where, conditions]) {
  const line = add(parent, "p");
  add(line, "b", {}, `${heading} `);
  add(line, "code", { class: "faint" }, where);
  const list = add(parent, "ul");
  for (const [holds, text] of conditions) add(list, "li", { class: holds ? "holds" : "fails" }, text);
}

function showConditions(parent, subject, frame) {
  if (!subject) return add(parent, "p", { class: "faint" }, "Choose a mistake, or an event on the timeline.");
  const { scene, trace } = state;
  const isIt = (item) => item.set === subject.set && overlap(item, { start: frame, end: frame }) && subjectOf(item) === subjectOf(subject);
  add(add(parent, "p"), "b", {}, `${nameOf(subject)} is ${scene.detected.some(isIt) ? "" : "not "}detected at frame ${frame}`);
  for (const owner of watchedOwners(scene)) {
    const gap = scene.lost[owner].find(({ start, end }) => start <= frame && frame <= end);
    if (gap) add(parent, "p", { class: "untracked" }, `${scene.objects[owner]} is not tracked in ${framesOf(gap)}.`);
  }
  const sample = trace && sampleAt(trace, frame);
  if (sample === null) return showCommand(parent, subject, frame);
  if (trace.frames[sample] !== frame) add(parent, "p", { class: "faint" }, `The values are of frame ${trace.frames[sample]}, the nearest that the page has.`);
  for (const clause of trace.clauses) {
    const roles = clause.objectsAt(sample).map((name, place) => [clause.arguments[place], name]).filter(([role, name]) => role !== name);
    const given = roles.map((pair) => `, ${pair.join(" is ")}`).join("");
    add(parent, "p", { class: "faint" }, `${clauseName(clause)} ${clause.holds[sample] ? "holds" : "does not hold"}${given}`);
    const list = add(parent, "ul");
    for (const row of clause.rows) showRow(list, row, readingOf(row.codes[sample]), row.worth || clause.holds[sample]);
    if (!clause.holds[sample] && !list.querySelector(".fails")) add(list, "li", { class: "fails" }, "it needs these for the same objects at once, with the rest of the rule");
  }
}

// A scorecard's line need not hold, and nor need one of several alternatives.
function showRow(list, row, { passes, value }, isOptional) {
  const line = add(list, "li", { class: passes ? "holds" : isOptional ? "unearned" : "fails", title: row.meaning ?? "" });
  if (!row.bound) return line.append(passes ? row.subject : `it needs that ${row.subject}`);
  if (row.worth) add(line, "b", {}, `${passes ? row.worth : row.worth.replace(/^(\w+)s/, "would $1")}: `);
  line.append(`${row.subject} `);
  add(line, "b", {}, value === null ? row.lacking : `is ${withUnit(value, row.unit)}`);
  if (value !== null || !passes) line.append(`, ${passes ? "" : isOptional ? "not " : "but must be "}${row.bound}`);
}

function showCommand(parent, subject, frame) {
  const quoted = (text) => `'${text.replaceAll("'", "'\\''")}'`;
  add(parent, "p", { class: "faint" }, "The page has no values for this frame. With the same tracks and rules, this prints them:");
  add(parent, "pre", {}, `hyster detect … --scene ${quoted(state.scene.name)} --why-not ${quoted(nameOf(subject))} --frame ${frame}`);
}
