"""What learned rules assume where nobody has said: the tracks' space and step, how to clean them, and the scales."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import counted, some, warn
from hyster_ilp.learning.occlusion import frames_to_bridge
from hyster_ilp.logic.assumptions import Assumption, Assumptions, unit_of
from hyster_ilp.scene.events import LABELLED, Events
from hyster_ilp.scene.leaps import USUAL_LEAP, find_leaps
from hyster_ilp.scene.scene import Scene, body_parts
from hyster_ilp.space.measures import Measure

# A gap of half a second is usually an occlusion. The bounds are in steps, for very slow and very fast cameras.
_BRIDGED_SECONDS, _FEWEST_BRIDGED, _MOST_BRIDGED = 0.5, 2, 30
_USUAL_FPS = 25
_LONGEST_BRIDGE = 2000  # steps, whatever the labels show
_LOOKAHEAD_FOR_GAPS = 0.25  # of how far the rules may look ahead
# In thousandths. A stricter cut would hide the parts that touch, since those are the ones half hidden.
_LEAST_CONFIDENCE = 300

# Coarse scenes set the step for all only if they hold this share of the rows, or the smaller share if they are at most
# so many times as coarse as the rest. Otherwise one odd file would cost all the others their detail.
_SHARE_TO_SET_STEP, _SHARE_IF_SIMILAR, _SIMILAR = 0.2, 0.05, 3
_SAME_STEP = 1.02  # times as long: frame rates such as 29.97 and 30 count as one

# A brisk move is one that a quarter of all moves exceed. A scale must make it a number with enough digits to put a
# threshold on, and must keep a scene's width well inside clingo's integers, since other scenes may be larger.
_BRISK_QUANTILE, _FEWEST_IN_A_MOVE, _WANTED_IN_A_MOVE, _MOST_IN_A_WIDTH = 0.75, 100, 1000, 20_000_000
_MOST_REPORTED = 6  # keypoints
_SCENES_SAMPLED = 200  # enough for a quantile


def assumed(
    scenes: Sequence[Scene], labels: Events, stated: Assumptions, lookahead: float | None = None
) -> Assumptions:
    """What is stated, and the space, unit, step and cleaning that suit these scenes where nothing is.

    `lookahead` is in seconds.
    """
    keys = {assumption.key for assumption in stated}
    spaces = {"3d"} if "homography" in keys else {scene.space or "" for scene in scenes} - {""}
    found = [*stated, *(Assumption("space", "", space, "the tracks") for space in sorted(spaces))]
    if keys.isdisjoint({"unit", "magnify", "homography"}):
        found += unit_of(scenes)
    if keys.isdisjoint({"step", "step_microseconds"}):
        found += _step(scenes)
    step = Assumptions(found).frames_per_step(scenes[0])
    steps = int(_BRIDGED_SECONDS * (scenes[0].clock.fps or _USUAL_FPS) / step)
    steps = min(max(steps, _FEWEST_BRIDGED), _MOST_BRIDGED)
    usual = {"bridge": min(round(frames_to_bridge(_sample(scenes), labels, steps * step) / step), _LONGEST_BRIDGE)}
    if lookahead is not None:  # a gap is bridged only once it has ended, and a leap is known only by what follows
        usual["bridge"] = min(usual["bridge"], int(_LOOKAHEAD_FOR_GAPS * lookahead * (scenes[0].clock.fps or 0) / step))
    elif not _leaps_are_labelled(scenes, labels):
        usual["leap"] = USUAL_LEAP
    if any(name == "confidence" or name.endswith("_confidence") for scene in scenes for name in scene.numbers):
        usual["confidence"] = _LEAST_CONFIDENCE
    return Assumptions([*found, *(Assumption(key, "", value) for key, value in usual.items() if key not in keys)])


def _leaps_are_labelled(scenes: Sequence[Scene], labels: Events) -> bool:
    """Whether most labels of some event start at a leap. Then leaps are what is studied, and no fault of a tracker."""
    sample = {scene.name: scene for scene in _sample(scenes)}
    leaps = {name: scene.clock.frames(scene.time[find_leaps(scene).rows]) for name, scene in sample.items()}
    at_a_leap = defaultdict(list)
    for label in labels:
        if label.scene in sample and label.event != LABELLED:
            gaps = np.abs(leaps[label.scene] - label.start)
            at_a_leap[label.event].append(bool((gaps <= sample[label.scene].usual_step).any()))
    return any(2 * sum(verdicts) > len(verdicts) for verdicts in at_a_leap.values())


def _sample(scenes: Sequence[Scene]) -> Sequence[Scene]:
    return scenes[:: len(scenes) // _SCENES_SAMPLED + 1]


def _step(scenes: Sequence[Scene]) -> list[Assumption]:
    """The coarsest of the scenes'."""
    seconds, step = max(zip(_step_lengths(scenes).tolist(), (scene.usual_step for scene in scenes), strict=True))
    if not all(scene.clock.fps for scene in scenes):
        return [Assumption("step", "", round(step))]
    return [Assumption("step", "", round(step)), Assumption("step_microseconds", "", max(round(seconds * 1e6), 1))]


def _step_lengths(scenes: Sequence[Scene]) -> Floats:
    """In seconds if every scene has a frame rate, and otherwise in frames."""
    steps = np.array([scene.usual_step for scene in scenes], dtype=float)
    return steps / [scene.clock.fps for scene in scenes] if all(scene.clock.fps for scene in scenes) else steps


def without_odd_steps(scenes: Sequence[Scene]) -> list[Scene]:
    """Without the scenes that are coarser than the others and too small a part of the data to set the step."""
    lengths, rows = _step_lengths(scenes), np.array([len(scene.time) for scene in scenes])
    usual = np.quantile(lengths, 0.5, weights=rows + 1, method="inverted_cdf")

    def can_set_step(length: float) -> bool:
        needed = _SHARE_IF_SIMILAR if length <= _SIMILAR * usual else _SHARE_TO_SET_STEP
        return bool(rows[lengths >= length].sum() >= needed * rows.sum())

    step = max(filter(can_set_step, set(lengths.tolist())))
    return [scene for scene, length in zip(scenes, lengths, strict=True) if length <= step * _SAME_STEP]


def report_odd_steps(scenes: Sequence[Scene], kept: Sequence[Scene]) -> None:
    if odd := sorted({scene.name for scene in scenes} - {scene.name for scene in kept}):
        warn(
            f"Left out {counted(len(odd), 'scene')} with samples further apart than the others': {some(odd)}. "
            "Add interpolate=true to fill in straight lines, or set clean.step."
        )


def report_unlike_keypoints(scenes: Sequence[Scene]) -> None:
    have = {scene.name: set(body_parts([scene])) for scene in scenes}
    shared = set.intersection(*have.values())
    for keypoint in sorted(set.union(*have.values()) - shared)[:_MOST_REPORTED]:
        lacking, having = ([name for name, own in have.items() if (keypoint in own) == has] for has in (False, True))
        warn(
            f"The keypoint {keypoint} is in {some(having, 1)}, but not in {some(lacking, 3)}. "
            "Scorecards use only the keypoints that all recordings have. If two names mean one keypoint, rename one."
        )


def fitted_scales(scenes: Sequence[Scene], measures: Iterable[Measure]) -> list[Assumption]:
    """A scale for each of these measures that is in the tracks' unit, where the usual scale does not suit the scenes.

    The usual one is kept where it can be, since only rules with equal scales can be layered.
    """
    sample = [scene for scene in _sample(scenes) if np.isfinite(scene.position).any()]
    width = max((float(np.nanmax(_spread(scene.position))) for scene in sample), default=0)
    if not width:
        return []
    moves = np.concatenate([_moves(scene) for scene in sample])
    move = float(np.quantile(moves, _BRISK_QUANTILE)) if len(moves) else width / _FEWEST_IN_A_MOVE
    power = min(math.ceil(math.log10(_WANTED_IN_A_MOVE / move)), math.floor(math.log10(_MOST_IN_A_WIDTH / width)))

    def suits(scale: float) -> bool:
        return scale * width <= _MOST_IN_A_WIDTH and (scale * move >= _FEWEST_IN_A_MOVE or scale >= 10**power)

    return [
        Assumption("scale", own.name, 10**power) for own in measures if own.depends_on_length and not suits(own.scale)
    ]


def _spread(position: Floats) -> Floats:
    return np.asarray(np.fmax.reduce(position, axis=0) - np.fmin.reduce(position, axis=0))


def _moves(scene: Scene) -> Floats:
    """How far objects go in one step, where they move at all."""
    order = scene.track_order()
    is_step = (np.diff(scene.time[order]) == 1) & (np.diff(scene.owner[order]) == 0)
    moves = np.linalg.norm(np.diff(scene.position[order], axis=0), axis=1)[is_step]
    return np.asarray(moves[moves > 0])
