"""From pixels to the floor, and back."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats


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


def project(matrix: Floats, points: Floats) -> Floats:
    projected = points @ matrix[:, :2].T + matrix[:, 2]
    return projected[..., :2] / projected[..., 2:]
