"""What a detector finds in one frame."""

from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats

Picture = NDArray[np.uint8]  # rows, columns, and red, green and blue


@dataclass(frozen=True)
class Detections:
    """A row for each object. Lengths are in pixels."""

    centre: Floats
    size: Floats  # width and height
    confidence: Floats
    belief: Floats  # the probability of each of the detector's classes
    error: Floats  # how far off the centre is expected to be
    masks: Bools | None = None

    def only(self, kept: Bools) -> "Detections":
        masks = None if self.masks is None else self.masks[kept]
        return Detections(
            self.centre[kept], self.size[kept], self.confidence[kept], self.belief[kept], self.error[kept], masks
        )


def centroids(masks: Bools) -> Floats:
    """The column and the row of each mask's centre."""
    profiles = masks.sum(axis=1), masks.sum(axis=2)
    moments = np.column_stack([profile @ (np.arange(profile.shape[1]) + 0.5) for profile in profiles])
    return np.asarray(moments / np.maximum(profiles[0].sum(axis=1, keepdims=True), 1))
