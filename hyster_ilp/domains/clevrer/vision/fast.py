"""The default detector. Each cell of the picture that shows an object votes for its centre, its size and its look.

Votes need no boxes, and they find a centre that is hidden or outside the picture. Their mean is good to a fraction of
a pixel, which matters: at the back of the scene a pixel is a third of an object's radius.
"""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional

from hyster_ilp.base.arrays import Floats
from hyster_ilp.domains.clevrer.vision.augmentation import Crop, cropped, degraded
from hyster_ilp.domains.clevrer.vision.solids import apparent_radius
from hyster_ilp.domains.clevrer.vision.stills import Still
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTE_SIZES, LOOKS
from hyster_ilp.perception.detections import Detections, Picture
from hyster_ilp.perception.networks import as_tensor

CELL = 8  # pixels on each side of a square that votes
_VOTE = (1, 2, 1, 1, *ATTRIBUTE_SIZES)  # presence, offset, the log of its error, the log of the radius, the look
_OFFSET_UNIT, _RADIUS_UNIT = 16, 18  # pixels, which bring the network's outputs near 1
_LEAST_SHARE = 0.1  # of a cell, for its object to be voted on
_AGREEMENT = 0.4  # votes this many radii apart are for one object


def _layer(inputs: int, outputs: int, kernel: int = 3, stride: int = 1) -> nn.Sequential:
    convolution = nn.Conv2d(inputs, outputs, kernel, stride, (kernel - stride + 1) // 2, bias=False)
    return nn.Sequential(convolution, nn.BatchNorm2d(outputs), nn.ReLU(inplace=True))


class _Residual(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()
        self.change = nn.Sequential(*_layer(width, width), *_layer(width, width)[:2])
        nn.init.constant_(self.change[-1].weight, 0.2)

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return (features + self.change(features)).relu_()


class FastDetector(nn.Module):
    classes = LOOKS

    def __init__(self) -> None:
        super().__init__()
        self.fine = nn.Sequential(_layer(3, 32, 6, 4), _layer(32, 32), _layer(32, 64, 4, 2), _Residual(64))
        self.coarse = nn.Sequential(
            _layer(64, 96, 4, 2), _Residual(96), _Residual(96), _layer(96, 4 * 64, 1), nn.PixelShuffle(2)
        )
        self.merged = _Residual(64)
        self.head = nn.Conv2d(64, sum(_VOTE), 1)

    def forward(self, images: torch.Tensor) -> torch.Tensor:
        """The votes, by picture, cell and part."""
        fine = self.fine(images - 0.5)
        features = self.merged(fine + self.coarse(fine))
        with torch.autocast(images.device.type, enabled=False):
            return self.head(features.float()).permute(0, 2, 3, 1).flatten(1, 2)

    def loss(self, samples: Sequence[tuple[Still, int]], crop: int | None, random: np.random.Generator) -> torch.Tensor:
        device = self.head.weight.device
        crops = [cropped(still, index, crop, random) for still, index in samples]
        votes = self(degraded(as_tensor([item.picture for item in crops], device), random))
        targets = np.stack([_targets(still, item) for (still, _), item in zip(samples, crops, strict=True)])
        wanted = torch.from_numpy(targets).to(votes)
        presence_loss = functional.binary_cross_entropy_with_logits(votes[..., 0], (3 * wanted[..., 0]).clamp(max=1))

        voting = wanted[..., 0] >= _LEAST_SHARE
        _, offset, error, radius, *attributes = votes[voting].split(_VOTE, dim=1)
        _, weight, true_offset, true_radius, look = wanted[voting].split((1, 1, 2, 1, 3), dim=1)
        # A Laplace likelihood, so that a cell can say how sure it is. The floor keeps hard cells learning.
        miss = (offset * _OFFSET_UNIT - true_offset).abs().mean(dim=1, keepdim=True)
        spread = error.exp() + 0.1
        losses = miss / spread + spread.log() + 0.1 * miss + 3 * (radius - true_radius).abs()
        for logits, truth in zip(attributes, look.long().T, strict=True):
            losses = losses + functional.cross_entropy(logits, truth, reduction="none", label_smoothing=0.01)[:, None]
        return 10 * presence_loss + (losses * weight).sum() / weight.sum().clamp(min=1)

    def detect(self, picture: Picture) -> Detections:
        votes = self(as_tensor([picture], self.head.weight.device))[0]
        voting = votes[:, 0] > 0
        presence, offset, error, radius, *attributes = votes[voting].split(_VOTE, dim=1)
        color, material, shape = (logits.softmax(dim=1) for logits in attributes)
        belief = torch.einsum("nc,nm,ns->ncms", color, material, shape).flatten(1)
        centre = _cells(*picture.shape[:2])[voting.cpu().numpy()] + _floats(offset) * _OFFSET_UNIT
        return _counted(
            centre,
            _floats(error.exp() + 0.1)[:, 0],
            _floats(radius.exp() * _RADIUS_UNIT)[:, 0],
            _floats(presence.sigmoid())[:, 0],
            _floats(belief),
        )


def _floats(values: torch.Tensor) -> Floats:
    return np.asarray(values.cpu(), dtype=float)


def _cells(rows: int, columns: int) -> Floats:
    """The centre of each."""
    return np.asarray(np.indices((rows // CELL, columns // CELL))[::-1].reshape(2, -1).T * CELL + CELL / 2)


def _targets(still: Still, crop: Crop) -> Floats:
    """For each cell, of the object that fills most of it: its share, a weight, and what the vote should be."""
    rows, columns = crop.owners.shape
    pixels = crop.owners.reshape(rows // CELL, CELL, columns // CELL, CELL).swapaxes(1, 2).reshape(-1, CELL**2)
    kinds = len(still.looks) + 1
    counts = np.bincount((pixels + kinds * np.arange(len(pixels))[:, None]).ravel(), minlength=kinds * len(pixels))
    shares = counts.reshape(-1, kinds)[:, 1:] / CELL**2
    owner, share = shares.argmax(axis=1), shares.max(axis=1)
    weight = share / np.sqrt(1 + shares.sum(axis=0))[owner]  # or the near objects would drown the far ones
    radius = np.log(apparent_radius(still.floor) / _RADIUS_UNIT)
    looks = np.transpose(np.unravel_index(still.looks, ATTRIBUTE_SIZES))
    return np.column_stack([share, weight, crop.centres[owner] - _cells(rows, columns), radius[owner], looks[owner]])


def _counted(centre: Floats, error: Floats, radius: Floats, presence: Floats, belief: Floats) -> Detections:
    """The surest vote that is left gathers those that agree with it, until none is left."""
    weight = presence / error**2
    left = np.ones(len(weight), dtype=bool)
    found: list[Floats] = []
    for surest in np.argsort(-weight).tolist():
        if left[surest]:
            distance = np.linalg.norm(centre - centre[surest], axis=1)
            agree = left & (distance < _AGREEMENT * radius[surest] + 2 * error[surest])
            # A cell on the border of two objects votes for a point between them, and knows that it is unsure.
            left &= ~agree & (distance > 3 * error + _AGREEMENT * radius[surest] / 2)
            share = weight[agree] / weight[agree].sum()
            support = (presence[agree] / (1 + (error[agree] / (0.2 * radius[agree])) ** 2)).sum()
            values = np.column_stack([centre[agree], radius[agree], error[agree], belief[agree]])
            found.append(np.append(1 - np.exp(-support), share @ values))
    table = np.reshape(found, (-1, 5 + len(LOOKS)))
    return Detections(table[:, 1:3], 2 * table[:, [3, 3]], table[:, 0], table[:, 5:], table[:, 4])
