"""The paper's video parser: decode, detect, check that the footage is CLEVRER's, and track."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from math import isclose
from pathlib import Path

import torch

from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.vision.footage import objection, shows_the_floor
from hyster_ilp.domains.clevrer.vision.networks import network_class
from hyster_ilp.domains.clevrer.vision.tracking import floor_tracks
from hyster_ilp.perception.detections import Detections, Picture
from hyster_ilp.perception.networks import load_network
from hyster_ilp.perception.settings import PerceptionSettings
from hyster_ilp.perception.video import Video
from hyster_ilp.perception.watching import confident, require_objects, sampled_frames, watched
from hyster_ilp.scene.scene import Scene

_FOREIGN_SECONDS = 1.0  # of titles or fades that a video may hold, or a tenth of it if that is more
_TOO_MANY_GRAY = 4  # objects: if so many are all gray, the video has probably lost its colour
SHIPPED_WEIGHTS = Path(__file__).with_name("fast.safetensors")


def parse_video(video: Video, name: str, settings: PerceptionSettings, space: str) -> Scene:
    """The scene is on CLEVRER's floor or, with the space 2d, in its pixels."""
    frames = sampled_frames(video, _clevrer_size(video), settings)
    seen, clock = watched(video, _detections(video, frames, _detect_with(settings), settings), settings)
    if settings.detector == "fast" and (reason := objection(seen.found)):
        _flag(video, reason, settings)
    scene = floor_tracks(name, seen, clock, settings.patience)
    if scene.attributes["color"].count("gray") == len(scene.objects) >= _TOO_MANY_GRAY:
        _flag(video, "it has no colour", settings)
    require_objects(scene, video, settings, "spheres, cubes or cylinders")
    return replace(scene, position=CAMERA.to_pixels(scene.position), space=space) if space == "2d" else scene


def load_trained(network: str, weights: str | None, device: str | None) -> torch.nn.Module:
    """One of the networks that `hyster train` makes. Only `fast` comes with weights."""
    path = Path(weights) if weights else SHIPPED_WEIGHTS if network == "fast" else None
    return load_network(network_class(network), network, path, device)


def _detect_with(settings: PerceptionSettings) -> Callable[[Picture], Detections]:
    detector = load_trained(settings.detector, settings.weights, settings.device)
    mapper = load_trained("mapper", settings.mapper, settings.device) if settings.mapper else None

    def detect(picture: Picture) -> Detections:
        found = confident(detector.detect(picture), settings)
        if mapper and len(found.centre):
            return replace(found, centre=CAMERA.to_pixels(mapper.locate(picture, found.masks)[:, :2]))
        return found

    return detect


def _detections(
    video: Video, frames: Iterator[Picture], detect: Callable[[Picture], Detections], settings: PerceptionSettings
) -> Iterator[Detections]:
    allowed = min(max(_FOREIGN_SECONDS * video.fps, video.expected_frames / 10), video.expected_frames / 2)
    foreign = 0
    for picture in frames:
        found = detect(picture)
        if not shows_the_floor(picture):
            foreign += settings.step
            if foreign - settings.step <= allowed < foreign:
                _flag(video, "it does not show CLEVRER's plain gray floor", settings)
            if not settings.any_footage:
                found = found.only(found.confidence < 0)
        yield found
    if 0 < foreign <= allowed and not settings.any_footage:
        warn(f"{video.path}: nothing was looked for in {counted(foreign, 'frame')} without CLEVRER's gray floor.")


def _flag(video: Video, reason: str, settings: PerceptionSettings) -> None:
    problem = f"{video.path}: the {settings.detector} detector was not made for this footage: {reason}."
    if not settings.any_footage:
        raise HysterError(
            f"{problem}\nFor people and vehicles add perception.detector=coco; to go on anyway, "
            "perception.any_footage=true."
        )
    warn(f"{problem} Its tracks are likely to be wrong.")


def _clevrer_size(video: Video) -> tuple[int, int]:
    (width, height), (columns, rows) = video.size, CAMERA.size
    if not isclose(width / height, columns / rows, rel_tol=0.01):
        raise HysterError(
            f"{video.path}: is {width}×{height}, which is not the shape of CLEVRER's {columns}×{rows}, so positions "
            "would be wrong.\nUse the uncropped video or, for people and vehicles, add perception.detector=coco."
        )
    if video.size != CAMERA.size:
        warn(f"{video.path}: is {width}×{height}, and was scaled to CLEVRER's {columns}×{rows}.")
    return CAMERA.size
