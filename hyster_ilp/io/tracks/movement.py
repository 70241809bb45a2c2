"""A dataset of the `movement` package, of poses or of boxes. xarray is not imported: its arrays are only asked for."""

from typing import Any

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.timing import number_samples
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.poses import ONLY_ANIMAL, as_parts, scene_of_bodies
from hyster_ilp.io.tracks.rows import Detections, Names, in_unit, unit_named
from hyster_ilp.scene.scene import Scene

_DIMENSIONS = ("time", "individual", "keypoint", "space")  # older versions have the middle two in the plural


def is_dataset(value: object) -> bool:
    return hasattr(type(value), "data_vars")


def scene_in_dataset(file: InputFile, dataset: Any, name: str) -> Scene:
    """`file` only lends the dataset the settings, and a name for messages."""
    dataset = dataset.rename({own: own[:-1] for own in ("individuals", "keypoints") if own in dataset.coords})
    if "position" not in dataset or not {"time", "space"} <= set(dataset["position"].dims) <= set(_DIMENSIONS):
        raise HysterError(f"{file.path}: needs a position by time, space, and perhaps individuals and keypoints.")

    def array(variable: str) -> Floats:
        own = dataset[variable]
        whole = own.expand_dims([dimension for dimension in _DIMENSIONS if dimension not in own.dims])
        return np.array(whole.transpose(*_DIMENSIONS).to_numpy(), dtype=float)

    def labels(dimension: str) -> list[str]:
        return list(map(str, np.ravel(dataset[dimension]))) if dimension in dataset.variables else []

    time, fps = np.asarray(dataset["time"], dtype=float), dataset.attrs.get("fps")
    seconds = time if dataset.attrs.get("time_unit") == "seconds" else None
    frame = number_samples(time, None) if seconds is not None and not fps else np.rint(time * (seconds is None or fps))
    animals, points = labels("individual") or [ONLY_ANIMAL], array("position")
    if len(animals) != points.shape[1] or not points.size:
        raise HysterError(f"{file.path}: needs a name for each of its individuals, and at least one position.")
    confidence = array("confidence")[..., 0] if "confidence" in dataset else np.full(points.shape[:3], np.nan)
    if keypoints := labels("keypoint"):
        scores = np.broadcast_to(confidence, points.shape[:3])
        bodies = {one: as_parts(file, keypoints, points[:, at], scores[:, at]) for at, one in enumerate(animals)}
        scene = scene_of_bodies(file, name, frame.astype(np.int64), bodies, fps=fps, seconds=None if fps else seconds)
    else:
        numbers = {"confidence": np.fmax.reduce(confidence, axis=2).ravel()}
        if "shape" in dataset:
            numbers["width"], numbers["height"] = array("shape").reshape(-1, 2).T
        frames, position = np.repeat(frame.astype(np.int64), len(animals)), points.reshape(-1, points.shape[3])
        rows = Detections(frames, Names.of(animals * len(frame)), position, lambda _: str(file.path), numbers)
        scene = build_scene(file, name, rows, space="2d" if position.shape[1] == 2 else "3d", fps=fps)
    unit = unit_named(str(dataset["position"].attrs.get("space_unit", "")))  # as its `scale` records
    return in_unit(scene, unit)
