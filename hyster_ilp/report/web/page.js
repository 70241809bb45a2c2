// Connecting the controls, and opening the page.

const togglePlay = () => (state.playing ? jump(state.time) : play(true));
const KEYS = {
  k: togglePlay,
  j: () => jump(state.time - 1),
  l: () => jump(state.time + 1),
  p: () => nextMistake(-1),
  n: () => nextMistake(1),
  u: undo,
};

// These letters work in a menu too, which would otherwise take them for the start of an option.
document.onkeydown = (press) => {
  const action = KEYS[press.key.toLowerCase()];
  if (!action || !state.scene || press.ctrlKey || press.metaKey || press.altKey) return;
  press.preventDefault();
  action();
};

function setTheme(isDark) {
  document.documentElement.style.colorScheme = isDark ? "dark" : "light";
  $("theme").textContent = isDark ? "Light" : "Dark";
  $("theme").onclick = () => setTheme(!isDark);
}
const darkness = matchMedia("(prefers-color-scheme: dark)");
darkness.onchange = () => setTheme(darkness.matches);
setTheme(darkness.matches);

// A link to a section scrolls to it, and leaves the moment in the address.
for (const link of document.querySelectorAll("a[href^='#']")) {
  link.onclick = (click) => {
    click.preventDefault();
    $(link.hash.slice(1)).scrollIntoView();
  };
}

for (const { name } of data.scenes) add($("scene"), "option", { value: name }, name);
document.querySelectorAll("figure input").forEach(setUpThreshold);
setUpEditing();
setUpMistakes();
setUpFootage();
followAddress().then(() => {
  $("scene").onchange = () => visit($("scene").value, null);
  $("subject").onchange = () => watch(state.scene.traces[$("subject").selectedIndex]);
  $("play").onclick = togglePlay;
  $("time").oninput = () => jump($("time").valueAsNumber);
  $("zoom").onchange = $("part-names").onchange = drawStage;
  new ResizeObserver(drawStage).observe($("screen"));
  addEventListener("resize", redraw);
  addEventListener("popstate", followAddress);
  document.body.classList.add("ready");
});
