"""CLEVRER's videos: their length and rate, and the camera that takes the floor to pixels and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.scene.places import project

FPS = 25
FRAMES = 128
LAST_FRAME = 125  # what its questions mean by "when the video ends"
RADIUS = 0.2  # of every object in floor units, and so the height of its centre
WIDTH, HEIGHT = 480, 320

# Fitted to the annotations. The camera looks at the origin from this far away, 30 degrees down.
FOCAL_LENGTH = 525  # pixels
EYE_DISTANCE = 5  # floor units
AXES = np.array([[-0.866, 0, -0.5], [0, 1, 0], [0.5, 0, -0.866]])  # forward, right and down


@dataclass(frozen=True, eq=False)
class Camera:
    homography: Floats  # takes (x, y, 1) on the floor to (column, row, 1), up to scale
    size: tuple[int, int]  # columns and rows

    @cached_property
    def _inverse(self) -> Floats:
        return np.linalg.inv(self.homography).astype(np.float64)

    def to_pixels(self, floor: Floats) -> Floats:
        return project(self.homography, floor)

    def to_floor(self, pixels: Floats) -> Floats:
        return project(self._inverse, pixels)

    def sees(self, floor: Floats) -> Bools:
        pixels = self.to_pixels(floor)
        in_front = floor @ self.homography[2, :2] + self.homography[2, 2] > 0
        return np.asarray(in_front & ((pixels >= 0) & (pixels <= self.size)).all(axis=-1))


def _homography() -> Floats:
    """For points at the height of the objects' centres."""
    forward, right, down = AXES * [1, 1, RADIUS]
    depth = np.add(forward, [0, 0, EYE_DISTANCE])
    return np.stack([WIDTH / 2 * depth + FOCAL_LENGTH * right, HEIGHT / 2 * depth + FOCAL_LENGTH * down, depth])


CAMERA = Camera(_homography(), (WIDTH, HEIGHT))
