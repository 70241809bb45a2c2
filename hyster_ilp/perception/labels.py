"""Labels name objects in their own way. This finds the perceived object that each name means."""

from collections.abc import Callable
from typing import TypeVar

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import some, warn
from hyster_ilp.io.format import Label
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Scene

_NEAR = {"3d": 0.3, "2d": 25.0}  # by space: how far apart two tracks of one object may be, where it has no width

Named = TypeVar("Named", Event, Label)
Described = Callable[[str, Scene], str]  # a domain's reading of a description: the object, or else the same text


def relabelled(labels: list[Named], scene: Scene, reference: Scene | None, described: Described) -> list[Named]:
    """A name is looked up in the tracks that came with the labels, or else read as a description.

    A name that the scene already has is kept, and so is one that means nothing, for the caller to refuse.
    """
    strangers = {name for label in labels for name in label.objects}.difference(scene.objects, [""])
    if not strangers:
        return labels
    meaning, lost = {}, set()
    if reference and set(reference.objects).isdisjoint(scene.objects):
        meaning = _counterparts(reference, scene)
        lost = strangers.intersection(reference.objects).difference(meaning)
    meaning |= {name: described(name, scene) for name in strangers.difference(meaning, lost)}
    if lost:
        warn(
            f"In scene {scene.name}, no perceived object matches the labels' {some(sorted(lost))}. "
            "Their labels were left out, so scores do not count them as missed."
        )
    return [
        label._replace(
            object=meaning.get(label.object, label.object),
            other=meaning.get(label.other, label.other),
            third=meaning.get(label.third, label.third),
        )
        for label in labels
        if lost.isdisjoint(label.objects)
    ]


def _counterparts(reference: Scene, scene: Scene) -> dict[str, str]:
    """Two objects are one if they are mostly in the same place, or if all their attributes agree."""
    from scipy.optimize import linear_sum_assignment

    likeness = _time_together(reference, scene)
    if shared := reference.attributes.keys() & scene.attributes.keys():
        agree = [np.array(reference.attributes[key])[:, None] == np.array(scene.attributes[key]) for key in shared]
        likeness += 0.5 * np.all(agree, axis=0)
    pairs = zip(*linear_sum_assignment(likeness, maximize=True), strict=True)
    return {reference.objects[a]: scene.objects[b] for a, b in pairs if likeness[a, b] >= 0.5}


def _time_together(reference: Scene, scene: Scene) -> Floats:
    """For each pair, the share of the reference object's samples at which the other is beside it."""
    together = np.zeros((len(reference.objects), len(scene.objects)))
    frames, own_frames = reference.clock.frames(reference.time), scene.clock.frames(scene.time)
    for index in np.unique(scene.owner).tolist():
        rows = np.flatnonzero(scene.owner == index)
        rows = rows[np.argsort(own_frames[rows])]
        during = np.flatnonzero((frames >= own_frames[rows[0]]) & (frames <= own_frames[rows[-1]]))
        path = np.column_stack(
            [np.interp(frames[during], own_frames[rows], axis) for axis in scene.position[rows, :2].T]
        )
        widths = scene.numbers.get("width")
        near = _NEAR[scene.space or reference.space or "3d"] if widths is None else np.median(widths[rows]) / 2
        beside = during[np.linalg.norm(path - reference.position[during, :2], axis=1) <= near]
        together[:, index] = np.bincount(reference.owner[beside], minlength=len(together))
    return np.asarray(together / np.maximum(np.bincount(reference.owner, minlength=len(together)), 1)[:, None])
