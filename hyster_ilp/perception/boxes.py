"""From each frame's boxes to tracks in pixels, for a model of any classes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges
from hyster_ilp.perception.timeline import USUAL_FPS
from hyster_ilp.perception.tracking import LEAST_SECONDS, numbered_names, rows_by_owner
from hyster_ilp.scene.linking import link
from hyster_ilp.scene.scene import Clock, Scene

SAME_THING = 0.5  # the overlap at which two boxes are usually taken to show one thing
_SLACK, _FASTEST = 0.5, 2.0  # in the usual size of a box: how far its centre wavers, and how far it strays in a second


@dataclass(frozen=True)
class Boxes:
    """A row for each thing that a model finds in a frame."""

    corners: Floats  # left, top, right and bottom, in pixels
    confidence: Floats
    label: Ints  # the index of its class


def overlaps(some: Floats, others: Floats) -> Floats:
    """The intersection over the union, for each pair of boxes."""
    sides = np.minimum(some[:, None, 2:], others[:, 2:]) - np.maximum(some[:, None, :2], others[:, :2])
    shared = sides.clip(0).prod(axis=2)
    areas = [(boxes[:, 2:] - boxes[:, :2]).prod(axis=1) for boxes in (some, others)]
    return np.asarray(shared / (areas[0][:, None] + areas[1] - shared))


def pixel_tracks(
    name: str, frames: Sequence[Boxes], clock: Clock, patience: float, classes: Mapping[int, str]
) -> Scene:
    """Each object has the class that it was most often given. Gaps of up to `patience` seconds are bridged."""
    seconds = clock.step / (clock.fps or USUAL_FPS)
    seen = np.repeat(np.arange(len(frames)), [len(frame.label) for frame in frames])
    corners = np.concatenate([frame.corners for frame in frames])
    confidence = np.concatenate([frame.confidence for frame in frames])
    label = np.concatenate([frame.label for frame in frames])
    boxes = np.column_stack([(corners[:, :2] + corners[:, 2:]) / 2, corners[:, 2:] - corners[:, :2]])

    tracks = []
    for rows in rows_by_owner(_families(frames, classes)[label]):
        reach = float(np.median(boxes[rows, 2:])) * (_SLACK + _FASTEST * seconds)
        owner = link(seen[rows], boxes[rows, :2], reach=reach, patience=round(patience / seconds))
        tracks += [rows[own] for own in rows_by_owner(owner) if len(own) >= min(LEAST_SECONDS / seconds, len(frames))]
    tracks.sort(key=lambda rows: rows[0])

    first, last = (np.array([seen[rows[end]] for rows in tracks], dtype=np.int64) for end in (0, -1))
    owner, time = ranges(first, last - first + 1)
    bridged = np.concatenate([np.zeros((0, 4)), *(_bridged(seen[rows], boxes[rows]) for rows in tracks)])
    kinds = tuple(classes[int(np.bincount(label[rows], confidence[rows]).argmax())] for rows in tracks)
    sizes = {"width": bridged[:, 2], "height": bridged[:, 3]}
    return Scene(
        name, numbered_names(kinds, always=True), clock, owner, time, bridged[:, :2], "2d", sizes, {"class": kinds}
    )


def _families(frames: Sequence[Boxes], classes: Mapping[int, str]) -> Ints:
    """A number for each class, which is the same for those that the model mixes up, as it does cars and trucks.

    That shows as a box that changes its class from one frame to the next. A person is never mixed up with a thing,
    since riders share a box with what they ride.
    """
    from scipy.sparse.csgraph import connected_components

    mixed = np.zeros((max(classes) + 1,) * 2, dtype=bool)
    for before, after in pairwise(frames):
        if len(before.label) and len(after.label):
            overlap = overlaps(before.corners, after.corners)
            stays = overlap.max(axis=1) >= SAME_THING
            mixed[before.label[stays], after.label[overlap.argmax(axis=1)[stays]]] = True
    people = [index for index, name in classes.items() if name == "person"]
    mixed[people] = mixed[:, people] = False
    return np.asarray(connected_components(mixed, directed=False)[1], dtype=np.int64)


def _bridged(time: Ints, boxes: Floats) -> Floats:
    return np.column_stack([np.interp(np.arange(time[0], time[-1] + 1), time, column) for column in boxes.T])
