"""Finding the rows of a stream that are too far off to compute with. One of them would otherwise stop the stream."""

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.scene.scene import Scene, body_parts

_PATIENCE = 5  # frames in a row. What stays far off for longer is no slip of the tracker's, and is believed
_DRIFT = 0.25  # of the widest scene: tracks that leave their box by less have only moved on


class Bounds:
    """The box around all the points that have been believed. No verdict depends on how the rows are cut into pieces."""

    def __init__(self, furthest: float, widest: float) -> None:
        """A point may lie `furthest` outside the box, and may make its diagonal as long as `widest`."""
        self._furthest, self._widest = furthest, widest
        self._box: Floats | None = None  # its least and its greatest corner
        self._first_doubted = self._last_doubted = -2  # the times of the latest run of frames with a row left out

    def too_far(self, piece: Scene) -> Bools:
        """For each row. They are in the order of time."""
        boxes, verdicts = _boxes(piece), np.zeros(len(piece.time), dtype=bool)
        if not len(boxes):
            return verdicts
        if self._box is None:  # a huge number is further from 0 than a true one
            opening = piece.position[piece.time <= piece.time[0] + 1]
            self._box = np.tile(opening[np.abs(opening).max(axis=1).argmin()], (2, 1))
        if self._took(np.array([boxes[:, 0].min(axis=0), boxes[:, 1].max(axis=0)])):
            return verdicts
        for row, time in enumerate(piece.time.tolist()):
            if not self._took(boxes[row]):
                self._first_doubted = time if time > self._last_doubted + 1 else self._first_doubted
                self._last_doubted = time
                verdicts[row] = time < self._first_doubted + _PATIENCE
                self._box = self._box if verdicts[row] else _around(self._box, boxes[row])
        return verdicts

    def _took(self, box: Floats) -> bool:
        """Whether that box fits. If so, it is believed."""
        assert self._box is not None
        grown = _around(self._box, box)
        outside, diagonal = np.abs(grown - self._box).max(), np.linalg.norm(grown[1] - grown[0])
        fits = outside <= self._furthest and (diagonal <= self._widest or outside <= _DRIFT * self._widest)
        if fits:
            self._box = grown
        return bool(fits)


def _around(one: Floats, other: Floats) -> Floats:
    return np.array([np.minimum(one[0], other[0]), np.maximum(one[1], other[1])])


def _boxes(scene: Scene) -> Floats:
    """For each row, the two corners of the box around its centre, its keypoints and its size."""
    boxes = np.stack([scene.position, scene.position], axis=1)
    for place, (axis, size) in enumerate(zip("xyz"[: boxes.shape[2]], ("width", "height", "depth"), strict=False)):
        names = (f"{part}_{axis}" for part in body_parts([scene]))
        points = [scene.numbers[name] for name in names if name in scene.numbers]
        points += [scene.position[:, place] + scene.numbers[size] / 2] if size in scene.numbers else []
        for point in points:
            np.fmin(boxes[:, 0, place], point, out=boxes[:, 0, place])
            np.fmax(boxes[:, 1, place], point, out=boxes[:, 1, place])
    return boxes
