// A scene, unpacked: its tracks, where tracking was lost, its detections, and the traces of its conditions.

const PALETTE = ["#1f8ad0", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9", "#888888"];

async function unpackScene(packed) {
  const columnsAt = await unpacked(packed.pack);
  const [owner, time, ...lengths] = columnsAt(packed.samples);
  const isColor = (name) => /^[a-z]+$/.test(name) && CSS.supports("color", name);
  const frameAt = (step) => packed.first + Math.round(step * packed.step);
  const runsAt = (place) => {
    const [owners, firsts, lasts] = columnsAt(place);
    const runs = packed.objects.map(() => []);
    owners.forEach((own, run) => runs[own].push([firsts[run], lasts[run]]));
    return runs;
  };
  const inFrames = (runs) => runs.map(([first, last]) => ({ start: frameAt(first), end: frameAt(last) }));
  const seen = runsAt(packed.seen).map((runs) => joinedRuns(runs, packed.spacing));
  return {
    ...packed,
    time,
    lengths, // x and y of the centre, then of each part, and then a box's width and height
    seen,
    firstRow: [...packed.objects, ""].map((_, place) => firstAtLeast(owner, place)),
    lost: seen.map((runs) => inFrames(gapsBetween(runs, packed.count))),
    bridged: runsAt(packed.bridged).map(inFrames),
    paints: packed.colors.map((name, place) => (isColor(name) ? name : PALETTE[packed.hues[place] % PALETTE.length])),
    detected: packed.detected.flatMap((rows, set) =>
      rows.map(([event, ...rest]) => itemOf([set, "detection", packed.name, data.events[event], ...rest])),
    ),
    traces: packed.traces.map((row) => traceOf(row, columnsAt)),
    frameAt,
    timeAt: (frame) => (frame - packed.first) / packed.step,
  };
}

// Where samples are always some steps apart, nothing is lost between them.
function joinedRuns(runs, spacing) {
  const joined = [];
  for (const [first, last] of runs) {
    if (spacing > 1 && joined.length && first - joined.at(-1)[1] <= 2 * spacing) joined.at(-1)[1] = last;
    else joined.push([first, last]);
  }
  return joined;
}

function gapsBetween(runs, count) {
  const starts = [0, ...runs.map(([, last]) => last + 1)];
  return starts.map((start, place) => [start, (runs[place]?.[0] ?? count) - 1]).filter(([first, last]) => first <= last);
}

function traceOf([set, event, objects, gap, place], columnsAt) {
  const [frames, ...columns] = columnsAt(place);
  const rule = data.rules[set].find(([name, arity]) => name === event && arity === objects.length)[2];
  const clauses = rule.clauses.map((clause) => {
    const [order, holds] = columns.splice(0, 2);
    const objectsAt = (sample) => rule.orders[order[sample]].map((which) => objects[which]);
    return { ...clause, holds, objectsAt, rows: clause.rows.map((row) => ({ ...row, codes: columns.shift(), objectsAt })) };
  });
  return { set, event, objects, gap, frames, clauses };
}

// Which of a trace's samples stands for this frame, or null if none is near.
function sampleAt(trace, frame) {
  const sample = nearestPlace(trace.frames, frame);
  return Math.abs(trace.frames[sample] - frame) <= trace.gap ? sample : null;
}

// The row that shows an object at this time, or null if it is not tracked then.
function rowAt(scene, owner, time) {
  const run = scene.seen[owner].find(([first, last]) => first <= time && time <= last);
  if (!run) return null;
  const [low, high] = [scene.firstRow[owner], scene.firstRow[owner + 1]];
  return nearestPlace(scene.time, time, firstAtLeast(scene.time, run[0], low, high), firstAtLeast(scene.time, run[1] + 1, low, high));
}

// In the tracks' own coordinates. Point 0 is the centre, and the parts follow it.
function pointAt(scene, row, point) {
  const codes = [scene.lengths[2 * point][row], scene.lengths[2 * point + 1][row]];
  return codes.includes(0) ? null : codes.map((code, axis) => scene.low[axis] + (code - 1) * scene.quantum);
}
