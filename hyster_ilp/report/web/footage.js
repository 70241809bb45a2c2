// The video: under the tracks where those are in its pixels, and otherwise beside them.

const USUAL_FPS = 25;
const MOST_DRIFT = 0.15; // seconds by which a video that is playing may differ from the tracks
const LENGTH_SLACK = 0.01; // the share by which the two lengths may differ, besides two frames
const OVERHANG = 0.1; // the share of the picture by which tracks may reach out of it, as boxes do
const CORNER = 0.51; // tracks that stay within this share of both sides may be of a smaller picture

const video = $("video");
const videoSources = new Map(Object.entries(data.videos));
const hasFootage = () => !video.hidden;
const footageIsUnder = () => hasFootage() && state.scene.inPixels;
const footageSize = () => [video.videoWidth, video.videoHeight];
const framesInScene = (scene) => scene.frameAt(scene.count - 1) + (scene.grain ?? scene.step) - scene.zero;
const rateOf = (scene) => scene.fps ?? (hasFootage() ? framesInScene(scene) / video.duration : USUAL_FPS);

function openFootage() {
  showFootage(false, "");
  if (videoSources.has(state.scene.name)) video.src = videoSources.get(state.scene.name);
  else if (video.src) {
    video.removeAttribute("src");
    video.load();
  }
}

function showFootage(isShown, note) {
  video.hidden = !isShown;
  video.removeAttribute("style");
  $("screen").classList.toggle("apart", isShown && !state.scene.inPixels);
  $("video-note").textContent = note;
}

function misfits(scene) {
  const [notes, frames, size] = [[], framesInScene(scene), footageSize()];
  if (!scene.fps) {
    notes.push(`The tracks have no frame rate, so their ${frames} frames are spread over the video's ${video.duration.toFixed(1)} s. Give the rate with read.fps.`);
  } else if (Math.abs(video.duration * scene.fps - frames) > 2 + LENGTH_SLACK * frames) {
    notes.push(`The video is of another length: it lasts ${video.duration.toFixed(1)} s, and the tracks end at ${(frames / scene.fps).toFixed(1)} s.`);
  }
  const reach = scene.high.map((high, axis) => high / size[axis]);
  const sizes = `it is ${size.join("×")} px, and the tracks reach ${scene.high.map(Math.round).join("×")}`;
  if (scene.inPixels && Math.max(...reach) > 1 + OVERHANG) notes.push(`The video is of another size: ${sizes}.`);
  if (scene.inPixels && Math.max(...reach) < CORNER) notes.push(`The video may be of another size: ${sizes}.`);
  return notes.join(" ");
}

function placeFootage(project) {
  if (!footageIsUnder()) return;
  const [[left, top], [width, height]] = [project([0, 0]), footageSize().map((side) => side * project.scale)];
  for (const [name, pixels] of Object.entries({ left, top, width, height })) video.style[name] = `${pixels}px`;
}

// It is sought at the middle of a frame, so that rounding cannot show the one before.
function syncFootage() {
  if (!hasFootage()) return;
  const seconds = (frameNow() - state.scene.zero + 0.5) / rateOf(state.scene);
  const runs = Boolean(state.playing) && seconds < video.duration;
  if (!runs) video.pause();
  if (!runs || (!video.seeking && Math.abs(video.currentTime - seconds) > MOST_DRIFT)) video.currentTime = seconds;
  video.playbackRate = Number($("speed").value);
  if (runs && video.paused) video.play().catch(() => {}); // a pause may interrupt it
}

function setUpFootage() {
  video.onloadedmetadata = () => {
    if (!video.videoWidth) return video.onerror();
    showFootage(true, misfits(state.scene));
    draw();
  };
  video.onerror = () => showFootage(false, "The video cannot be played. It has been moved, or this browser lacks its format: MP4 with H.264 plays in most.");
  $("pick").onclick = () => $("video-file").click();
  $("video-file").onchange = ({ target }) => {
    if (!target.files.length) return;
    videoSources.set(state.scene.name, URL.createObjectURL(target.files[0]));
    target.value = "";
    openFootage();
  };
}
