"""What learned rules assume where nobody has said: the tracks' space and step, and how to clean them."""

from collections.abc import Sequence

from hyster_ilp.logic.assumptions import Assumption, Assumptions
from hyster_ilp.scene.scene import Scene

_BRIDGED_SECONDS, _FEWEST_BRIDGED, _MOST_BRIDGED = 0.5, 2, 30
_USUAL_FPS = 25
# In thousandths. A stricter cut would hide the parts that touch, since those are the ones half hidden.
_LEAST_CONFIDENCE = 300


def assumed(scenes: Sequence[Scene], stated: Assumptions) -> Assumptions:
    keys = {own.key for own in stated}
    spaces = {"3d"} if "homography" in keys else {scene.space or "" for scene in scenes} - {""}
    found = [*stated, *(Assumption("space", "", space, "the tracks") for space in sorted(spaces))]
    if keys.isdisjoint({"step", "step_microseconds"}):
        found += _step(scenes)
    step = Assumptions(found).frames_per_step(scenes[0])
    steps = int(_BRIDGED_SECONDS * (scenes[0].clock.fps or _USUAL_FPS) / step)
    usual = {"bridge": min(max(steps, _FEWEST_BRIDGED), _MOST_BRIDGED)}
    if any(name == "confidence" or name.endswith("_confidence") for scene in scenes for name in scene.numbers):
        usual["confidence"] = _LEAST_CONFIDENCE
    return Assumptions([*found, *(Assumption(key, "", value) for key, value in usual.items() if key not in keys)])


def _step(scenes: Sequence[Scene]) -> list[Assumption]:
    """The coarsest of the scenes'."""
    if not all(scene.clock.fps for scene in scenes):
        return [Assumption("step", "", round(max(scene.usual_step for scene in scenes)))]
    seconds, step = max((scene.usual_step / (scene.clock.fps or 1), scene.usual_step) for scene in scenes)
    return [Assumption("step", "", round(step)), Assumption("step_microseconds", "", max(round(seconds * 1e6), 1))]
