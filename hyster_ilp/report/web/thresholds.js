// Dragging a threshold. It snaps to the values that the engine has run, whose scores are in the page already.

function setUpThreshold(slider) {
  const figure = slider.closest("figure");
  const [svg, handle, trials] = [figure.querySelector("svg"), figure.querySelector(".handle"), [...figure.querySelectorAll(".trial")]];
  const places = trials.map((trial) => Number(trial.dataset.x));
  const show = () => {
    const shown = trials[slider.valueAsNumber];
    for (const trial of trials) trial.hidden = trial !== shown;
    handle.setAttribute("transform", `translate(${shown.dataset.x})`);
    handle.querySelector("circle").setAttribute("cy", shown.dataset.y);
    slider.setAttribute("aria-valuetext", shown.textContent);
  };
  const drag = (pointer) => {
    if (!pointer.buttons) return;
    const box = svg.getBoundingClientRect();
    slider.value = nearestPlace(places, ((pointer.clientX - box.left) / box.width) * svg.viewBox.baseVal.width);
    show();
  };
  svg.onpointerdown = (pointer) => {
    svg.setPointerCapture(pointer.pointerId);
    drag(pointer);
  };
  svg.onpointermove = (pointer) => svg.hasPointerCapture(pointer.pointerId) && drag(pointer);
  slider.oninput = show;
  show();
}
