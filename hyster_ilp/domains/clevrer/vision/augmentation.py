"""Variations of a still, so that a network sees each one differently every time."""

from dataclasses import dataclass

import numpy as np
import torch
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.vision.stills import Still
from hyster_ilp.perception.detections import Picture


@dataclass(frozen=True)
class Crop:
    picture: Picture
    owners: NDArray[np.uint8]
    centres: Floats  # of all the still's objects, in the crop's pixels


def cropped(still: Still, index: int, side: int | None, random: np.random.Generator) -> Crop:
    """A square near one object, or the whole frame; mirrored half of the time. The crop's edges make slivers."""
    picture, owners, centres = still.picture, still.owners, CAMERA.to_pixels(still.floor)
    if side:
        corner = centres[index] - side / 2 + random.uniform(-0.45, 0.45, 2) * side
        left, top = np.clip(corner, 0, np.subtract(CAMERA.size, side)).astype(int)
        picture, owners = (image[top : top + side, left : left + side] for image in (picture, owners))
        centres -= (left, top)
    if random.random() < 0.5:
        picture, owners = picture[:, ::-1], owners[:, ::-1]
        centres[:, 0] = owners.shape[1] - centres[:, 0]
    return Crop(picture, owners, centres)


def degraded(images: torch.Tensor, random: np.random.Generator) -> torch.Tensor:
    """As another renderer, codec or scaler might have left them."""

    def each(mean: float, deviation: float, channels: int = 1) -> torch.Tensor:
        values = random.normal(mean, deviation, (len(images), channels, 1, 1))
        return torch.from_numpy(values).to(images)

    images = images.contiguous()  # planes of one colour are several times quicker to work on
    gray = (images[:, :1] + images[:, 1:2] + images[:, 2:]) / 3
    grain = torch.from_numpy(random.standard_normal(images.shape[2:], dtype=np.float32)).to(images)
    images = torch.lerp(gray, images, each(1, 0.08)) + grain * each(0, 0.012)
    around = images[..., :-2, 1:-1] + images[..., 2:, 1:-1] + images[..., 1:-1, :-2] + images[..., 1:-1, 2:]
    images[..., 1:-1, 1:-1].lerp_(around / 4, each(0.2, 0.3))
    return ((images - 0.5) * each(1, 0.08) + each(0.5, 0.025) + each(0, 0.005, 3)).clamp_(0, 1)
