"""The video parser: decode, detect, check and track."""

from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import lru_cache
from math import ceil, isclose
from pathlib import Path

import torch

from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.base.progress import reporting
from hyster_ilp.domains.clevrer.formats.tracks import CAMERA, scene_name
from hyster_ilp.perception.detections import Detections, Picture
from hyster_ilp.perception.footage import objection, shows_the_floor
from hyster_ilp.perception.settings import PerceptionSettings
from hyster_ilp.perception.tracking import Sightings, floor_tracks, pixel_tracks
from hyster_ilp.perception.video import Video, open_video
from hyster_ilp.perception.weights import SHIPPED, choose_device, fill, read_tensors
from hyster_ilp.scene.scene import Clock, Scene

_FOREIGN_SECONDS = 1.0  # of titles or fades that a video may hold, or a tenth of it if that is more
_TOO_MANY_GRAY = 4


def parse_video(path: Path, settings: PerceptionSettings, space: str = "3d") -> Scene:
    """Memory holds one frame at a time. COCO's objects come in pixels, whatever the space."""
    video = open_video(path)
    size = video.size if settings.detector == "coco" else _clevrer_size(video)
    detector = load_network(settings.detector, settings.weights, settings.device)
    frames = reporting(video.frames(settings.step, size), path.name, ceil(video.expected_frames / settings.step))
    with torch.inference_mode():
        seen = Sightings.of(_detections(video, frames, _detect_with(detector, settings), settings))
    name, clock = scene_name(path.stem), Clock(0, settings.step, seen.samples, video.fps)
    if settings.detector == "coco":
        scene = pixel_tracks(name, seen, clock, settings.patience, detector.classes)
    else:
        if settings.detector == "fast" and (reason := objection(seen.found)):
            _flag(video, reason, settings)
        scene = floor_tracks(name, seen, clock, settings.patience)
        if scene.attributes["color"].count("gray") == len(scene.objects) >= _TOO_MANY_GRAY:
            _flag(video, "it has no colour", settings)
        if space == "2d":
            scene = replace(scene, position=CAMERA.to_pixels(scene.position), space=space)
    if not scene.objects:
        sought = "people or vehicles" if settings.detector == "coco" else "spheres, cubes or cylinders"
        raise HysterError(f"{path}: no objects were found. The {settings.detector} detector looks for {sought}.")
    return scene


def _detect_with(detector: torch.nn.Module, settings: PerceptionSettings) -> Callable[[Picture], Detections]:
    mapper = load_network("mapper", settings.mapper, settings.device) if settings.mapper else None

    def detect(picture: Picture) -> Detections:
        found: Detections = detector.detect(picture)
        found = found.only(found.confidence >= settings.confidence)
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
        if settings.detector != "coco" and not shows_the_floor(picture):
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


def load_network(kind: str, weights: str | None, device: str | None) -> torch.nn.Module:
    """Ready to run. It is kept for the next video, unless its file changes."""
    path = Path(weights) if weights else SHIPPED if kind == "fast" else None
    return _loaded(kind, path, path.stat().st_mtime_ns if path and path.exists() else 0, device)


@lru_cache(2)
def _loaded(kind: str, path: Path | None, _written: int, device: str | None) -> torch.nn.Module:
    tensors = read_tensors(path)[0] if path else None
    if kind == "fast":
        from hyster_ilp.perception.fast import FastDetector

        network = FastDetector()
    elif kind == "mapper":
        from hyster_ilp.perception.mapper import Mapper

        network = Mapper()
    else:
        from hyster_ilp.perception.mask_rcnn import ClevrerMaskRcnn, CocoMaskRcnn

        network = ClevrerMaskRcnn() if kind == "mask_rcnn" else CocoMaskRcnn(download=path is None)
    if tensors is not None:
        fill(getattr(network, "stored", network), tensors, path, f"the {kind} network")
    return network.to(choose_device(device), memory_format=torch.channels_last).eval()
