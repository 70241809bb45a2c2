"""Settings for reading video."""

import re
from dataclasses import dataclass, field
from pathlib import Path

from hyster_ilp.base.errors import HysterError, suggest

DETECTORS = ("fast", "mask_rcnn", "coco")
COCO_MODEL = "facebook/detr-resnet-50"
PEOPLE_AND_VEHICLES = ("person", "bicycle", "car", "motorcycle", "airplane", "bus", "train", "truck", "boat")
MODEL_FILES = (
    "config.json",
    "preprocessor_config.json",
    "processor_config.json",
    "model.safetensors",
    "model-*-of-*.safetensors",
)
USUAL_CONFIDENCE = 0.5


@dataclass
class PerceptionSettings:
    detector: str = "fast"  # one of DETECTORS, or a model of transformers: its name on the hub, or its folder
    classes: list[str] = field(default_factory=list)  # of a model; by default all, or people and vehicles for coco
    weights: str | None = None  # of a detector that `hyster train` makes; by default the shipped ones
    mapper: str | None = None  # the weights of a position mapper, to use in place of the camera formula
    confidence: float | None = None  # the least that a detection needs; by default what suits the detector
    step: int = 1  # frames from one that is looked at to the next
    patience: float = 2.0  # seconds for which an object may be hidden
    device: str | None = None  # by default a GPU, if there is one
    any_footage: bool = False  # track even footage that the detector was not made for

    def __post_init__(self) -> None:
        self.detector = str(self.detector)
        is_hub_name = re.fullmatch(r"\w[\w.-]*/[\w.-]+", self.detector) and not Path(self.detector).exists()
        if not (self.detector in DETECTORS or is_hub_name or Path(self.detector).is_dir()):
            raise HysterError(
                f"There is no detector {self.detector}.{suggest(self.detector, DETECTORS)}\n"
                f"A model of transformers is given by its folder, or by a name such as {COCO_MODEL}."
            )
        if not ((self.confidence is None or 0 < self.confidence < 1) and self.step >= 1 and 0 <= self.patience <= 3600):
            raise HysterError("perception.confidence must be between 0 and 1, step 1 or more, and patience 0 to 3,600.")
        if self.detector == "mask_rcnn" and not self.weights:
            raise HysterError("mask_rcnn needs perception.weights=FILE. `hyster train mask_rcnn` makes one.")
        if self.mapper and self.detector != "mask_rcnn":
            raise HysterError("perception.mapper reads masks, so it needs perception.detector=mask_rcnn.")
        if self.weights and self.is_pretrained:
            raise HysterError(
                f"perception.weights is for fast and mask_rcnn. For another model, or with no network, give a folder "
                f"as perception.detector=DIR.\n`hf download {self.model} --local-dir DIR` makes one."
            )
        if self.classes and not self.is_pretrained:
            raise HysterError(
                "perception.classes needs a model for ordinary footage, such as perception.detector=coco."
            )

    @property
    def is_pretrained(self) -> bool:
        """Whether the detector is a model of transformers, whose tracks are boxes in the video's pixels."""
        return self.detector not in ("fast", "mask_rcnn")

    @property
    def model(self) -> str:
        return COCO_MODEL if self.detector == "coco" else self.detector

    @property
    def sought(self) -> list[str]:
        """The classes to track. None means all that the model has."""
        return list(self.classes or (PEOPLE_AND_VEHICLES if self.detector == "coco" else ()))

    @property
    def files(self) -> list[Path]:
        """Those of the user's that the detector reads."""
        return (
            model_files(Path(self.model))
            if self.is_pretrained
            else [Path(name) for name in (self.weights, self.mapper) if name]
        )


def model_files(folder: Path) -> list[Path]:
    return [path for pattern in MODEL_FILES for path in sorted(folder.glob(pattern))]
