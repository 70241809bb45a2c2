"""The paper's detector: torchvision's Mask R-CNN on a ResNet-50 FPN."""

from collections.abc import Sequence

import numpy as np
import torch
from torch import nn
from torchvision.models import resnet50
from torchvision.models.detection import MaskRCNN, MaskRCNN_ResNet50_FPN_Weights
from torchvision.models.detection.anchor_utils import AnchorGenerator
from torchvision.models.detection.backbone_utils import BackboneWithFPN
from torchvision.ops import FrozenBatchNorm2d, box_iou, masks_to_boxes, nms

from hyster_ilp.base.errors import HysterError
from hyster_ilp.perception.augmentation import as_tensor, cropped, degraded
from hyster_ilp.perception.detections import ATTRIBUTE_SIZES, LOOKS, Detections, Picture, centroids
from hyster_ilp.perception.solids import HEIGHT, WIDTH
from hyster_ilp.perception.stills import Still
from hyster_ilp.perception.weights import backbone_tensors, fill

_FEATURES, _CHANNELS = 1024, 256  # of a box, and of the pyramid
_SAME_OBJECT = 0.6  # the overlap of two boxes


def _pyramid(backbone: str | None = None) -> nn.Module:
    """As torchvision builds it for pretrained weights: batches are too small to normalise, so that is frozen."""
    body = resnet50(norm_layer=FrozenBatchNorm2d)
    if backbone:
        fill(body, backbone_tensors(backbone), backbone, "a ResNet-50")
        for layer in (body.conv1, body.layer1):
            layer.requires_grad_(False)
    else:  # with nothing to normalise them, random blocks must start as the identity
        for block in (*body.layer1, *body.layer2, *body.layer3, *body.layer4):
            block.bn3.weight.fill_(0.1)
    layers = {f"layer{index + 1}": str(index) for index in range(4)}
    return BackboneWithFPN(body, layers, [256, 512, 1024, 2048], _CHANNELS)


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
        super().__init__(nn.ConvTranspose2d(_CHANNELS, _CHANNELS, 2, 2), nn.ReLU(), nn.Conv2d(_CHANNELS, 1, 1))

    def forward(self, features: torch.Tensor) -> torch.Tensor:
        return super().forward(features).float().expand(-1, 1 + len(LOOKS), -1, -1)


class ClevrerMaskRcnn(MaskRCNN):
    """Sized for CLEVRER: frames are not enlarged, and with few objects, few regions are proposed."""

    def __init__(self, backbone: str | None = None) -> None:
        super().__init__(
            _pyramid(backbone),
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


class CocoMaskRcnn(nn.Module):
    """People and vehicles, in any footage."""

    classes = ("person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat")  # COCO's 1 to 9

    def __init__(self, download: bool) -> None:
        super().__init__()
        weights = MaskRCNN_ResNet50_FPN_Weights.COCO_V1
        self.stored = MaskRCNN(_pyramid(), num_classes=len(weights.meta["categories"]))
        for module in self.stored.modules():
            if isinstance(module, FrozenBatchNorm2d):
                module.eps = 0.0  # as these weights were trained
        if download:
            try:
                self.stored.load_state_dict(weights.get_state_dict(progress=False, check_hash=True, weights_only=True))
            except OSError as error:
                raise HysterError(
                    f"torchvision's COCO weights cannot be downloaded ({error}). "
                    "Give them as safetensors, with perception.weights=FILE."
                ) from None

    def detect(self, picture: Picture) -> Detections:
        self.stored.roi_heads.mask_roi_pool = None  # tracks hold boxes, and the masks would take a third of the time
        (found,) = self.stored(list(as_tensor([picture], next(self.parameters()).device)))
        wanted = found["labels"] <= len(self.classes)
        boxes, scores, labels = (found[key][wanted] for key in ("boxes", "scores", "labels"))
        kept = nms(boxes, scores, 0.8)  # one vehicle is often both a car and a truck
        boxes, scores, labels = (part[kept].cpu().numpy() for part in (boxes.double(), scores.double(), labels))
        belief = np.eye(len(self.classes))[labels - 1]
        return Detections(
            (boxes[:, :2] + boxes[:, 2:]) / 2, boxes[:, 2:] - boxes[:, :2], scores, belief, np.ones(len(kept))
        )
