"""The paper's detector: torchvision's Mask R-CNN on a ResNet-50 FPN."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torchvision.models.detection import MaskRCNN
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.ops import box_iou, masks_to_boxes, nms

from hyster_ilp.domains.clevrer.camera import HEIGHT, WIDTH
from hyster_ilp.domains.clevrer.vision.augmentation import cropped, degraded
from hyster_ilp.domains.clevrer.vision.stills import Still
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTE_SIZES, LOOKS
from hyster_ilp.perception.detections import Detections, Picture, centroids
from hyster_ilp.perception.networks import CHANNELS, as_tensor, feature_pyramid

_FEATURES = 1024  # of a box
_SAME_OBJECT = 0.6  # the overlap of two boxes


class _LookPredictor(nn.Module):
    """A class is a colour, a material and a shape. Each is learned once, not again for each of the 48 classes."""

    def __init__(self) -> None:
        super().__init__()
        self.parts, self.box = nn.Linear(_FEATURES, 1 + sum(ATTRIBUTE_SIZES)), nn.Linear(_FEATURES, 4)

    def forward(self, features: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        nothing, *attributes = self.parts(features).float().split((1, *ATTRIBUTE_SIZES), dim=1)
        color, material, shape = (logits.log_softmax(dim=1) for logits in attributes)
        looks = color[:, :, None, None] + material[:, None, :, None] + shape[:, None, None, :]
        return torch.cat([nothing, looks.flatten(1)], dim=1), self.box(features).float().repeat(1, 1 + len(LOOKS))


class _MaskPredictor(nn.Sequential):
    """One mask for all classes."""

    def __init__(self) -> None:
        super().__init__(nn.ConvTranspose2d(CHANNELS, CHANNELS, 2, 2), nn.ReLU(), nn.Conv2d(CHANNELS, 1, 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return super().forward(features).float().expand(-1, 1 + len(LOOKS), -1, -1)


class ClevrerMaskRcnn(MaskRCNN):
    """Sized for CLEVRER: frames are not enlarged, and with few objects, few regions are proposed."""

    def __init__(self, backbone: str | None = None) -> None:
        super().__init__(
            feature_pyramid(backbone),
            rpn_anchor_generator=AnchorGenerator(((20,), (32,), (56,), (96,), (160,)), ((0.5, 1.0, 2.0),) * 5),
            rpn_pre_nms_top_n_train=300,
            rpn_post_nms_top_n_train=100,
            rpn_pre_nms_top_n_test=300,
            rpn_post_nms_top_n_test=100,
            rpn_batch_size_per_image=64,
            box_batch_size_per_image=32,
            box_detections_per_img=40,
            box_predictor=_LookPredictor(),
            mask_predictor=_MaskPredictor(),
        )
        self.transform.resize = lambda image, target=None: (image, target)
        self.roi_heads.postprocess_detections = self._one_look_each

    def _one_look_each(
        self, logits: torch.Tensor, shifts: torch.Tensor, proposals: list[torch.Tensor], sizes: object
    ) -> tuple[list[torch.Tensor], ...]:
        """torchvision keeps a box for each class that it might be, and here that would be several for one object."""
        boxes = self.roi_heads.box_coder.decode(shifts[:, :4], proposals)[:, 0]
        boxes = boxes.clamp(min=0).minimum(boxes.new_tensor([WIDTH, HEIGHT] * 2))
        belief = logits.softmax(dim=1)
        confidence = 1 - belief[:, 0]
        likely = torch.nonzero((confidence > 0.1) & (boxes[:, 2:] - boxes[:, :2] >= 1).all(dim=1))[:, 0]
        kept = likely[nms(boxes[likely], confidence[likely], 0.4)[: self.roi_heads.detections_per_img]]
        self._belief = (box_iou(boxes[kept], boxes) > _SAME_OBJECT).to(belief) @ belief[:, 1:]
        return [boxes[kept]], [confidence[kept]], [self._belief.argmax(dim=1) + 1]

    def loss(self, samples: Sequence[tuple[Still, int]], crop: int | None, random: np.random.Generator) -> torch.Tensor:
        device = next(self.parameters()).device
        crops = [cropped(still, index, crop, random) for still, index in samples]
        targets = []
        for (still, _), item in zip(samples, crops, strict=True):
            shown = np.setdiff1d(item.owners, [0])
            masks = torch.from_numpy(item.owners == shown[:, None, None]).to(device, torch.uint8)
            boxes = masks_to_boxes(masks) + torch.tensor([0, 0, 1, 1], device=device)
            labels = torch.from_numpy(still.looks[shown - 1] + 1).to(device)
            targets.append({"boxes": boxes, "labels": labels, "masks": masks})
        images = degraded(as_tensor([item.picture for item in crops], device), random)
        return sum(self(list(images), targets).values())

    def detect(self, picture: Picture) -> Detections:
        """An object's centre is taken to be that of its mask."""
        (found,) = self(list(as_tensor([picture], next(self.parameters()).device)))
        boxes, confidence, belief = (
            part.cpu().double().numpy() for part in (found["boxes"], found["scores"], self._belief)
        )
        masks = (found["masks"][:, 0] > 0.5).cpu().numpy()
        is_cut = ((boxes[:, :2] < 2) | (boxes[:, 2:] > (WIDTH - 2, HEIGHT - 2))).any(axis=1)
        belief /= belief.sum(axis=1, keepdims=True)
        detections = Detections(
            centroids(masks), boxes[:, 2:] - boxes[:, :2], confidence, belief, 1.0 + 7 * is_cut, masks
        )
        return detections.only(masks.any(axis=(1, 2)))
