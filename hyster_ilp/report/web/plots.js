// Each condition's value over time, against its threshold. It is shaded where the engine says that it holds.

const [PLOT, BAND] = [36, 8]; // pixels: the heights of a value's plot, and of a condition that has none

function drawPlots(axis) {
  const { trace } = state;
  $("plots").replaceChildren();
  if (!trace) return;
  const [first, stop] = [axis.view.start - trace.gap, axis.view.end + trace.gap + 1].map((frame) => firstAtLeast(trace.frames, frame));
  const samples = Array.from({ length: stop - first }, (_, place) => first + place);
  for (const clause of trace.clauses) {
    if (trace.clauses.length > 1) add($("plots"), "h3", {}, clauseName(clause));
    for (const row of clause.rows) drawPlot(axis, trace, row, samples);
  }
}

function drawPlot(axis, trace, row, samples) {
  const plot = add($("plots"), "div", { class: `plot set${trace.set % 4}` });
  const caption = (row.worth ? `${row.worth}: ` : "") + row.subject;
  const button = add(plot, "button", { type: "button", title: `${caption}\n${row.meaning ?? ""}` }, caption);
  if (row.link) button.setAttribute("aria-pressed", row === state.measured);
  button.onclick = () => {
    state.measured = row.link ? row : state.measured;
    for (const other of $("plots").querySelectorAll("[aria-pressed]")) if (row.link) other.setAttribute("aria-pressed", other === button);
    drawStage();
  };
  const svg = add(plot, "svg", { role: "img", "aria-label": `${caption} over time` });
  const height = row.bound ? PLOT : BAND;
  const points = samples.map((sample) => ({ frame: trace.frames[sample], ...readingOf(row.codes[sample]) }));
  const follows = (place) => place > 0 && points[place].frame - points[place - 1].frame <= trace.gap + 1;
  const held = [];
  points.forEach(({ frame, passes }, place) => {
    if (passes && follows(place) && points[place - 1].passes) held.at(-1).end = frame;
    else if (passes) held.push({ start: frame, end: frame });
  });
  for (const stretch of held) addStretch(svg, axis, stretch, "held", 0, height, 1);
  if (row.bound) {
    const level = levelsFor(row.cut, points.map(({ value }) => value ?? row.cut));
    const steps = points.map(({ frame, value }, place) => {
      const isJoined = follows(place) && points[place - 1].value !== null;
      return value === null ? "" : `${isJoined ? "L" : "M"}${axis.place(frame).toFixed(1)} ${level(value).toFixed(1)}${isJoined ? "" : "h0"}`;
    });
    add(svg, "path", { class: "trace", d: steps.join("") });
    add(svg, "path", { class: "cut", d: `M${axis.left} ${level(row.cut)}H${axis.right}` });
    add(svg, "text", { class: "caption", x: 0, y: 27 }, shortened(row.bound, axis.letters + 2));
    add(svg, "text", { class: "value", x: 0, y: 13, "font-weight": "bold" }).row = row;
  }
  finishStrip(svg, axis, height);
}

// Linear near the threshold, and compressed far from it.
function levelsFor(cut, values) {
  const reach = Math.abs(cut) || Math.max(...values.map(Math.abs)) / 10 || 1;
  const stretched = (value) => Math.asinh(value / reach);
  const [low, high] = [Math.min(cut, ...values), Math.max(cut, ...values)].map(stretched);
  return (value) => PLOT - 2 - ((PLOT - 4) * (stretched(value) - low)) / (high - low || 1);
}

function showPlottedValues() {
  const sample = state.trace && sampleAt(state.trace, frameNow());
  for (const text of $("plots").querySelectorAll(".value")) {
    const value = sample === null ? null : readingOf(text.row.codes[sample]).value;
    text.textContent = value === null ? "no value" : withUnit(value, text.row.unit);
  }
}
