// The list of mistakes and disagreements, and the groups that it can be narrowed to.

const PLURALS = { miss: "misses", "false alarm": "false alarms", disagreement: "found only by" };
const filters = new Map(); // by the text in the menu, the test that an item has to pass
const listed = () => mistakes.filter(filters.get($("filter").value));

// As the tables of origins.py group them.
const groupsOf = ({ cause, scene }) => ({ cause: cause.condition || cause.kind, clause: cause.clause, recording: scene });

function addFilter(name, test) {
  if (!filters.has(name)) add($("filter"), "option", { value: name }, name);
  filters.set(name, test);
}

function listMistakes() {
  $("mistakes").replaceChildren();
  for (const item of listed()) {
    const title = [data.sets[item.set], `scene ${item.scene}`, item.cause?.detail].filter(Boolean).join("\n");
    item.button = add(add($("mistakes"), "li"), "button", { type: "button", title });
    add(item.button, "b", {}, item.kind === "disagreement" ? `only ${data.sets[item.set]}` : item.kind);
    add(item.button, "span", { class: `set set${item.set % 4}` }, nameOf(item));
    add(item.button, "span", { class: "faint" }, framesOf(item) + (data.scenes.length > 1 ? `, scene ${item.scene}` : ""));
    item.button.onclick = () => choose(item);
  }
  markChosenMistake();
}

function markChosenMistake() {
  const [list, button] = [$("mistakes"), state.chosen?.button];
  list.querySelector("[aria-current]")?.removeAttribute("aria-current");
  if (!button?.isConnected) return;
  button.setAttribute("aria-current", "true");
  const { offsetTop, offsetHeight } = button.parentNode;
  list.scrollTop = clamp(list.scrollTop, offsetTop + offsetHeight - list.clientHeight, offsetTop);
}

function nextMistake(by) {
  const items = listed();
  if (!items.length) return;
  const item = items.at((Math.max(items.indexOf(state.chosen), by < 0 ? 0 : -1) + by) % items.length);
  choose(item);
  item.button.focus({ preventScroll: true });
}

// A label or a detection that is a mistake from end to end is chosen as that.
function pick(item) {
  const isIt = (one) =>
    one.scene === item.scene && one.start === item.start && one.end === item.end && subjectOf(one) === subjectOf(item) &&
    (item.kind === "label" ? one.kind === "miss" : one.kind === "false alarm" && one.set === item.set);
  choose(mistakes.find(isIt) ?? item);
}

function setUpMistakes() {
  const groupOf = (item) =>
    `${item.event}: ${PLURALS[item.kind]}` + (data.sets.length > 1 ? `${item.cause ? " of" : ""} ${data.sets[item.set]}` : "");
  const [wrong, disputed] = [mistakes.filter((item) => item.cause), mistakes.filter((item) => !item.cause)];
  if (wrong.length || !disputed.length) addFilter(`All ${counted(wrong.length, "mistake")}`, (item) => item.cause);
  if (disputed.length) addFilter(`All ${counted(disputed.length, "disagreement")}`, (item) => !item.cause);
  for (const group of [...new Set(mistakes.map(groupOf))].sort()) addFilter(group, (item) => groupOf(item) === group);
  for (const kind of new Set(wrong.map((item) => item.cause.kind))) addFilter(`Cause: ${kind}`, (item) => item.cause?.kind === kind);
  $("filter").hidden = !mistakes.length;
  $("filter").onchange = () => {
    listMistakes();
    redraw();
  };
  for (const button of document.querySelectorAll("[data-group]")) {
    const [set, event, by, name] = JSON.parse(button.dataset.group);
    const isIn = (item) => item.cause && item.set === set && item.event === event && groupsOf(item)[by] === name;
    button.disabled = !mistakes.some(isIn);
    button.onclick = () => {
      addFilter(`${event}: ${name}`, isIn);
      $("filter").value = `${event}: ${name}`;
      listMistakes();
      nextMistake(1);
      $("watch").scrollIntoView();
    };
  }
  listMistakes();
}
