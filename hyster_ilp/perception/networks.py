"""What detectors share: pictures as tensors, a feature pyramid, and loading a network ready to run."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path

import numpy as np
import torch
from torch import nn

from hyster_ilp.base.ledger import note_input
from hyster_ilp.perception.detections import Picture
from hyster_ilp.perception.weights import backbone_tensors, choose_device, fill, read_tensors

CHANNELS = 256  # of the feature pyramid


def as_tensor(pictures: list[Picture], device: torch.device) -> torch.Tensor:
    """By picture, colour, row and column; from 0 to 1."""
    return torch.from_numpy(np.stack(pictures)).to(device).permute(0, 3, 1, 2).float().div_(255)


def feature_pyramid(backbone: str | None = None) -> nn.Module:
    """As torchvision builds it for pretrained weights: batches are too small to normalise, so that is frozen."""
    from torchvision.models import resnet50  # slow to import, and small detectors do without it
    from torchvision.models.detection.backbone_utils import BackboneWithFPN
    from torchvision.ops import FrozenBatchNorm2d

    body = resnet50(norm_layer=FrozenBatchNorm2d)
    if backbone:
        fill(body, backbone_tensors(backbone), backbone, "a ResNet-50")
        for layer in (body.conv1, body.layer1):
            layer.requires_grad_(False)
    else:  # with nothing to normalise them, random blocks must start as the identity
        for block in (*body.layer1, *body.layer2, *body.layer3, *body.layer4):
            block.bn3.weight.fill_(0.1)
    layers = {f"layer{index + 1}": str(index) for index in range(4)}
    return BackboneWithFPN(body, layers, [256, 512, 1024, 2048], CHANNELS)


def load_network(build: Callable[[], nn.Module], name: str, weights: Path | None, device: str | None) -> nn.Module:
    """Ready to run. It is kept for the next video, unless its file changes. `name` is what messages call it."""
    if weights:
        note_input(weights)
    return _loaded(build, name, weights, weights.stat().st_mtime_ns if weights and weights.exists() else 0, device)


@lru_cache(2)  # a detector and a position mapper
def _loaded(
    build: Callable[[], nn.Module], name: str, weights: Path | None, _written: int, device: str | None
) -> nn.Module:
    tensors = read_tensors(weights)[0] if weights else None
    network = build()
    if tensors is not None:
        fill(network, tensors, weights, f"the {name} network")
    return network.to(choose_device(device), memory_format=torch.channels_last).eval()
