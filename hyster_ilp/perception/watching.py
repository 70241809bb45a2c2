"""The steps of running any detector over a video. Memory holds one frame at a time."""

from collections.abc import Iterator
from math import ceil

import torch

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.progress import reporting
from hyster_ilp.perception.detections import Detections, Picture
from hyster_ilp.perception.settings import USUAL_CONFIDENCE, PerceptionSettings
from hyster_ilp.perception.tracking import Sightings
from hyster_ilp.perception.video import Video
from hyster_ilp.scene.scene import Clock, Scene


def sampled_frames(video: Video, size: tuple[int, int], settings: PerceptionSettings) -> Iterator[Picture]:
    return reporting(video.frames(settings.step, size), video.path.name, ceil(video.expected_frames / settings.step))


def confident(found: Detections, settings: PerceptionSettings) -> Detections:
    return found.only(found.confidence >= (settings.confidence or USUAL_CONFIDENCE))


def watched(video: Video, detections: Iterator[Detections], settings: PerceptionSettings) -> tuple[Sightings, Clock]:
    """`detections` runs the detector as it is read, on each of the sampled frames."""
    with torch.inference_mode():
        seen = Sightings.of(detections)
    return seen, Clock(0, settings.step, seen.samples, video.fps)


def require_objects(scene: Scene, video: Video, settings: PerceptionSettings, sought: str) -> None:
    if not scene.objects:
        raise HysterError(f"{video.path}: no objects were found. The {settings.detector} detector looks for {sought}.")
