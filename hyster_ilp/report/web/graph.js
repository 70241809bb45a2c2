// The causal graph, for rules by which objects act on each other.

const MOST_LANES = 10;

// Rule 11 of the paper. Its other edges, and those of Rule 12, are paths along these.
function causes(events) {
  const edges = [];
  for (const name of new Set(events.flatMap((event) => event.objects))) {
    let [before, now] = [[], []];
    for (const event of events.filter((event) => event.objects.includes(name))) {
      if (now.length && event.start > now[0].start) [before, now] = [now, []];
      now.push(event);
      edges.push(...before.map((cause) => ({ name, cause, effect: event })));
    }
  }
  return edges;
}

function drawGraph(axis) {
  const { scene, chosen } = state;
  const [svg, set] = [$("graph"), chosen?.set ?? 0];
  const isInstant = (item) => item.objects.length && !data.lasting.includes(item.event);
  const shown = scene.detected.filter((item) => data.causal[set] && item.set === set && isInstant(item) && overlap(item, axis.view));
  shown.sort((one, other) => one.start - other.start);
  const edges = causes(shown);
  svg.replaceChildren();
  $("causal").hidden = !edges.length;
  if (!edges.length) return;
  const involved = [...new Set(shown.flatMap((item) => item.objects))];
  const wanted = [...new Set([...(chosen ? chosen.objects : []), ...involved])].slice(0, MOST_LANES);
  const lanes = involved.filter((name) => wanted.includes(name)).sort((a, b) => a.localeCompare(b, "en", { numeric: true }));
  const level = (name) => 20 + 24 * lanes.indexOf(name);
  const behind = new Set(shown.filter((item) => chosen && nameOf(item) === nameOf(chosen) && item.start === chosen.start));
  for (const effect of behind) edges.filter((edge) => edge.effect === effect).forEach((edge) => behind.add(edge.cause));

  for (const name of lanes) add(svg, "text", { x: axis.left - 14, y: level(name) + 4, "text-anchor": "end" }, shortened(name, axis.letters - 2));
  for (const { name, cause, effect } of edges.filter((edge) => lanes.includes(edge.name))) {
    const [from, to] = [axis.place(cause.start), axis.place(effect.start) - 6];
    const d = `M${from} ${level(name)}H${to}m-4 -3l4 3l-4 3`;
    add(svg, "path", { class: behind.has(effect) ? "cause behind" : "cause", d });
  }
  const captioned = new Map(); // by lane, where its last caption ends
  for (const item of [...shown].sort((a, b) => a.start - b.start || b.objects.length - a.objects.length)) {
    const levels = item.objects.filter((name) => lanes.includes(name)).map(level);
    if (!levels.length) continue;
    const [x, top] = [axis.place(item.start), Math.min(...levels)];
    const node = add(svg, "g", { class: `set${item.set % 4}` });
    add(node, "path", { class: "joint", d: `M${x} ${top}V${Math.max(...levels)}` });
    for (const cy of levels) add(node, "circle", { class: behind.has(item) ? "detected behind" : "detected", cx: x, cy, r: 4.5 });
    const caption = shortened(item.event, 14);
    if (x - 3 * caption.length >= (captioned.get(top) ?? 0)) {
      add(node, "text", { class: "caption", x: Math.min(x, axis.right + 14 - 3 * caption.length), y: top - 8, "text-anchor": "middle" }, caption);
      captioned.set(top, x + 3 * caption.length);
    }
    asButton(node, item);
  }
  let height = 8 + 24 * lanes.length;
  const more = involved.length - lanes.length;
  if (more) {
    add(svg, "text", { class: "caption", x: axis.left, y: (height += 12) - 4 }, `${more} more objects are not shown.`);
  }
  finishStrip(svg, axis, height);
}
