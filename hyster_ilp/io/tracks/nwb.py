"""Poses in NWB, by its ndx-pose extension: a `PoseEstimation` for each animal, with a series for each body part.

SLEAP keeps each video in a module of its own, and calls an animal `track=NAME`. DeepLabCut puts an animal's name before
those of its parts.
"""

import re
from collections import defaultdict
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io import hdf5
from hyster_ilp.io.binary import refuse_large
from hyster_ilp.io.format import Contents, Format, InputFile, NoTracks
from hyster_ilp.io.timing import number_samples
from hyster_ilp.io.tracks.poses import ONLY_ANIMAL, Bodies, as_parts, scene_of_bodies, training_frames
from hyster_ilp.io.tracks.rows import in_unit, unit_named
from hyster_ilp.scene.scene import Scene

_OF_A_VIDEO = re.compile(r"SLEAP_VIDEO_\d+_(.+)")
_NAMES_NOBODY = re.compile(r"pose_?estimation|untracked", re.IGNORECASE)
_DESCRIBED = re.compile(r"Keypoint (.+) from individual (.+)\.")
_SAME_TIME = 6  # decimals of a second: a time from a rate differs a little from one that was listed


class _Series(NamedTuple):
    animal: str
    part: str
    seconds: Floats
    points: Floats
    confidence: Floats
    unit: str | None


def _is_nwb(file: InputFile) -> bool:
    return hdf5.has(file, "session_start_time", "identifier")


def _read(file: InputFile) -> Contents:
    with hdf5.opened(file, "NWB") as root:
        by_type = defaultdict(list)
        root.visititems(lambda _, node: by_type[hdf5.text(node.attrs.get("neurodata_type"))].append(node))
        if not (groups := by_type["PoseEstimationSeries"]):
            if by_type["PoseTraining"]:
                raise training_frames(file, "Export the predictions.")
            raise NoTracks(f"{file.path}: is an NWB file with no PoseEstimation. Export the poses with ndx-pose.")
        hdf5.check_arrays(file, *(group["data"] for group in groups))
        by_module = defaultdict(list)
        for group in groups:
            by_module[group.parent.parent.name.rpartition("/")[2]].append(_series(file, group))
        names = [_OF_A_VIDEO.sub(r"\1", module) for module in by_module] if len(by_module) > 1 else [file.path.stem]
        return Contents([_scene(file, name, own) for name, own in zip(names, by_module.values(), strict=True)])


def _series(file: InputFile, group: hdf5.Node) -> _Series:
    data, (*_, container, part) = group["data"], group.name.split("/")
    animal = container.removeprefix("track=")
    if _NAMES_NOBODY.fullmatch(animal):
        animal = ONLY_ANIMAL
    if described := _DESCRIBED.fullmatch(hdf5.text(group.attrs.get("description", ""))):
        part, animal = described.groups()
    points = hdf5.values(file, data) * float(data.attrs.get("conversion", 1)) + float(data.attrs.get("offset", 0))
    if "timestamps" in group:
        seconds = hdf5.values(file, group["timestamps"])
    elif rate := float(group["starting_time"].attrs["rate"]):
        seconds = float(hdf5.values(file, group["starting_time"])) + np.arange(len(points)) / rate
    else:
        raise HysterError(f"{file.path}: {group.name} has a rate of 0, and so no times. Export it again.")
    confidence = hdf5.values(file, group["confidence"]) if "confidence" in group else np.full(len(points), np.nan)
    unit = unit_named(hdf5.text(data.attrs.get("unit", "")))
    return _Series(animal, part, np.round(seconds.astype(float), _SAME_TIME), points, confidence, unit)


def _scene(file: InputFile, name: str, series: list[_Series]) -> Scene:
    """Each part may have times of its own, since SLEAP leaves out those at which it is lost."""
    seconds = np.unique(np.concatenate([one.seconds for one in series]))
    if not (len(seconds) and np.isfinite(seconds).all()):
        raise HysterError(f"{file.path}: {name} has samples with no time, or no samples. Export it again.")
    refuse_large(file.path, "its animals and body parts", len(seconds) * len(series) * 32)
    bodies: Bodies = defaultdict(dict)
    for one in series:
        rows = np.searchsorted(seconds, one.seconds)
        points, confidence = np.full((len(seconds), 1, one.points.shape[1]), np.nan), np.full((len(seconds), 1), np.nan)
        points[rows, 0], confidence[rows, 0] = one.points, one.confidence
        part = as_parts(file, [one.part], points, confidence)
        if part.keys() & bodies[one.animal].keys():
            raise HysterError(f"{file.path}: has {one.part} of {one.animal} twice. Export one set of poses.")
        bodies[one.animal] |= part
    # Exporters that do not know the frame rate write frame numbers, and call them seconds.
    counts_frames = not (seconds % 1).any() and (len(seconds) < 2 or np.diff(seconds).min() == 1)
    frame = seconds.astype(np.int64) if counts_frames else number_samples(seconds, None)
    scene = scene_of_bodies(file, name, frame, bodies, seconds=None if counts_frames else seconds)
    return in_unit(scene, series[0].unit)


FORMAT = Format("NWB", hdf5.HDF5, _is_nwb, _read)
