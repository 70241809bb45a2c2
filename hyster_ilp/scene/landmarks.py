"""Telling fixed places from body parts, where a pose tracker has followed both."""

import re
from collections.abc import Collection
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.scene.pose import part_columns, part_points, posed_rows, with_parts
from hyster_ilp.scene.scene import Scene, body_parts

_SURE = 0.6  # the confidence below which a point may be anywhere
_BULK = 0.95  # of a part's points: the rest may be the tracker's mistakes
_STILL = 0.1  # of how far the animal ranges: a landmark's jitter is less
_JITTER = 0.02  # the same, of the scene's size, where there is no telling how far an animal ranges
_ENOUGH_TO_TELL = 2000  # points of a part, of whether it moves

# Motion cannot tell the nose of a head-fixed mouse from a corner of its cage, nor a corner from a mouse that sleeps.
ANATOMY = re.compile(
    r"nose|snout|head|neck|body|spine|tail|hip|paw|leg|foot|knee|ankle|shoulder|elbow|wrist|hand|finger|eye|pupil"
    r"|mouth|jaw|whisker|tongue|beak|wing|thorax|abdomen|antenna|(^|_|left|right)ear"
)
_FURNITURE = re.compile(r"corner|arena|cage|maze|wall|feeder|spout|lever|nest|landmark")


def sure_points(points: Floats, confidence: Floats | None) -> Floats:
    """Those that are seen, without the doubtful ones unless there are no others."""
    return points[_are_sure(np.asarray(~np.isnan(points).any(axis=1)), confidence)]


def _are_sure(seen: Bools, confidence: Floats | None) -> Bools:
    sure = seen if confidence is None else seen & ~(confidence < _SURE)
    return sure if sure.any() else seen


def extent(points: Floats) -> float:
    """The diagonal of the box around them."""
    return float(np.linalg.norm(np.fmax.reduce(points) - np.fmin.reduce(points)))


def is_fixed(points: Floats, size: float) -> bool:
    """Whether they hardly move, for a scene of that size."""
    return _spread(points) <= _JITTER * size


def place_of(points: Floats) -> tuple[float, ...]:
    return tuple(np.median(points, axis=0).tolist())


def with_landmarks(scene: Scene, kept: Collection[str] = ()) -> Scene:
    """The scene with the parts that are places made landmarks, but for those in `kept`."""
    if len(body_parts([scene])) < 2:
        return scene
    places: dict[str, tuple[float, ...]] = {}
    on_a_body = set(kept)
    for rows in posed_rows(scene):
        points = {part: _sure_points_of(scene, part, rows, _ENOUGH_TO_TELL) for part in body_parts([scene])}
        points = {part: sure for part, sure in points.items() if len(sure)}
        still = _still_parts(points)
        on_a_body |= points.keys() - still
        places = {part: place_of(_sure_points_of(scene, part, rows)) for part in points if part in still} | places
    found = {part: place for part, place in places.items() if part not in on_a_body}
    if not found:
        return scene
    gone = {name for part in found for name in part_columns(part)}
    scene = with_parts(scene, {name: values for name, values in scene.numbers.items() if name not in gone})
    return replace(scene, landmarks={**scene.landmarks, **found})


def _sure_points_of(scene: Scene, part: str, rows: Ints, most: int | None = None) -> Floats:
    """With `most`, no more than so many, spread evenly over the recording."""
    seen, confidence = ~np.isnan(scene.numbers[f"{part}_x"][rows]), scene.numbers.get(f"{part}_confidence")
    rows = rows[_are_sure(seen, None if confidence is None else confidence[rows])]
    return sure_points(part_points(scene, part, rows[:: len(rows) // most + 1] if most else rows), None)


def _still_parts(points: dict[str, Floats]) -> set[str]:
    spreads = {part: _spread(seen) for part, seen in points.items()}
    travel = max(spreads.values(), default=0)
    moving = [part for part, spread in spreads.items() if spread > _STILL * travel]
    possible = {part for part in points if not ANATOMY.search(part)}
    named = {part for part in possible if _FURNITURE.search(part)}
    if len(named) == len(points):
        return set()
    middles = {part: place_of(seen) for part, seen in points.items()}
    if len(moving) > 1:
        # Limbs that wave stay about where they are, but an animal that walks goes further than its own length.
        walks = 2 * travel > extent(np.array([middles[part] for part in moving]))
    else:
        walks = bool(set(moving) - possible)
    if walks:
        return possible.difference(moving)
    return {part for part in named if is_fixed(points[part], extent(np.array(list(middles.values()))))}


def _spread(points: Floats) -> float:
    return float(np.quantile(np.linalg.norm(points - np.median(points, axis=0), axis=1), _BULK))
