"""Settings for reading video."""

from dataclasses import dataclass

from hyster_ilp.base.errors import HysterError, suggest

DETECTORS = ("fast", "mask_rcnn", "coco")


@dataclass
class PerceptionSettings:
    detector: str = "fast"
    weights: str | None = None  # the detector's; by default the shipped ones, or torchvision's for coco
    mapper: str | None = None  # the weights of a position mapper, to use in place of the camera formula
    confidence: float = 0.5  # the least that a detection needs
    step: int = 1  # frames from one that is looked at to the next
    patience: float = 2.0  # seconds for which an object may be hidden
    device: str | None = None  # by default a GPU, if there is one
    any_footage: bool = False  # track even footage that the detector was not made for

    def __post_init__(self) -> None:
        if self.detector not in DETECTORS:
            raise HysterError(f"There is no detector {self.detector}.{suggest(self.detector, DETECTORS)}")
        if not (0 < self.confidence < 1 and self.step >= 1 and 0 <= self.patience <= 3600):
            raise HysterError("perception.confidence must be between 0 and 1, step 1 or more, and patience 0 to 3,600.")
        if self.detector == "mask_rcnn" and not self.weights:
            raise HysterError("mask_rcnn needs perception.weights=FILE. `hyster train mask_rcnn` makes one.")
        if self.mapper and self.detector != "mask_rcnn":
            raise HysterError("perception.mapper reads masks, so it needs perception.detector=mask_rcnn.")
