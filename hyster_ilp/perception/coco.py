"""People and vehicles in any footage, found by torchvision's Mask R-CNN and tracked as boxes."""

from pathlib import Path

import numpy as np
from torch import nn
from torchvision.models.detection import MaskRCNN, MaskRCNN_ResNet50_FPN_Weights
from torchvision.ops import FrozenBatchNorm2d, nms

from hyster_ilp.base.errors import HysterError
from hyster_ilp.perception.detections import Detections, Picture
from hyster_ilp.perception.networks import as_tensor, feature_pyramid, load_network
from hyster_ilp.perception.settings import PerceptionSettings
from hyster_ilp.perception.tracking import pixel_tracks
from hyster_ilp.perception.video import Video
from hyster_ilp.perception.watching import confident, require_objects, sampled_frames, watched
from hyster_ilp.scene.scene import Scene


def track_boxes(video: Video, name: str, settings: PerceptionSettings) -> Scene:
    """The scene is in the video's own pixels."""
    detector = load_detector(settings.weights, settings.device)
    frames = sampled_frames(video, video.size, settings)
    seen, clock = watched(video, (confident(detector.detect(picture), settings) for picture in frames), settings)
    scene = pixel_tracks(name, seen, clock, settings.patience, detector.classes)
    require_objects(scene, video, settings, "people or vehicles")
    return scene


def load_detector(weights: str | None, device: str | None) -> nn.Module:
    if weights:
        return load_network(CocoMaskRcnn, "coco", Path(weights), device)
    return load_network(_downloaded, "coco", None, device)


def _downloaded() -> nn.Module:
    return CocoMaskRcnn(download=True)


class CocoMaskRcnn(nn.Module):
    """People and vehicles, in any footage."""

    classes = ("person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat")  # COCO's 1 to 9

    def __init__(self, download: bool = False) -> None:
        super().__init__()
        weights = MaskRCNN_ResNet50_FPN_Weights.COCO_V1
        self.stored = MaskRCNN(feature_pyramid(), num_classes=len(weights.meta["categories"]))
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
