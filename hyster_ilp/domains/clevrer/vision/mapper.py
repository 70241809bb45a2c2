"""The paper's position mapper: a ResNet-18 that sees a frame and one object's mask, and gives x, y and z."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torch.nn import functional
from torchvision.models import resnet18

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.base.progress import reporting
from hyster_ilp.domains.clevrer.camera import CAMERA, RADIUS
from hyster_ilp.domains.clevrer.vision.stills import Still
from hyster_ilp.perception.detections import Picture, centroids
from hyster_ilp.perception.networks import as_tensor
from hyster_ilp.perception.weights import backbone_tensors, fill

_MASK_GAIN = 10  # an object fills a hundredth of the frame, and at a colour's scale its mask is lost in the others


class Mapper(nn.Module):
    def __init__(self, backbone: str | None = None, shrink: int = 1) -> None:
        super().__init__()
        self.resnet = resnet18()
        if backbone:
            fill(self.resnet, backbone_tensors(backbone), backbone, "a ResNet-18")
        colours = self.resnet.conv1.weight.detach()
        self.resnet.conv1 = nn.Conv2d(4, 64, 7, 2, 3, bias=False)
        self.resnet.conv1.weight = nn.Parameter(torch.cat([colours, colours.mean(dim=1, keepdim=True)], dim=1))
        self.resnet.fc = nn.Linear(self.resnet.fc.in_features, 3)
        self.register_buffer("shrink", torch.tensor(shrink))

    def forward(self, pictures: list[Picture], masks: Bools) -> torch.Tensor:
        images = (as_tensor(pictures, self.shrink.device) - 0.45) / 0.225
        images = torch.cat([images, _MASK_GAIN * torch.from_numpy(masks[:, None]).to(images)], dim=1)
        images = functional.avg_pool2d(images, int(self.shrink))
        return self.resnet(images.contiguous(memory_format=torch.channels_last)).float()

    def loss(self, samples: Sequence[tuple[Still, int]], *_: object) -> torch.Tensor:
        masks = np.stack([still.owners == index + 1 for still, index in samples])
        found = self([still.picture for still, _ in samples], masks)
        return functional.mse_loss(found, found.new_tensor([[*still.floor[index], RADIUS] for still, index in samples]))

    def locate(self, picture: Picture, masks: Bools) -> Floats:
        return np.asarray(self([picture] * len(masks), masks).cpu(), dtype=float)


def position_errors(mapper: Mapper, stills: Sequence[Still]) -> dict[str, float | None]:
    """On the floor, given the true masks: of the mapper, and of the camera formula at each mask's centre."""
    mapped, computed = [], []
    for still in reporting([still for still in stills if len(still.looks)], "Scoring", len(stills)):
        masks = still.masks
        mapped += np.linalg.norm(mapper.locate(still.picture, masks)[:, :2] - still.floor, axis=1).tolist()
        computed += np.linalg.norm(CAMERA.to_floor(centroids(masks)) - still.floor, axis=1).tolist()
    errors = {"median position error": mapped, "the camera formula's": computed}
    return {name: float(np.median(values)) if values else None for name, values in errors.items()}
