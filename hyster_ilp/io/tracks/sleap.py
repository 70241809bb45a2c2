"""SLEAP's project files and its analysis H5. Its analysis CSV is a table of tracks like any other."""

import json
from collections import defaultdict
from collections.abc import Sequence
from pathlib import PureWindowsPath
from typing import Any

import numpy as np
from numpy.typing import ArrayLike

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io import hdf5
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.poses import ONLY_ANIMAL, as_parts, rows_of_parts, training_frames
from hyster_ilp.io.tracks.rows import Names, common_step
from hyster_ilp.scene.scene import Scene

_AXES = ("frame", "track", "node", "xy")
_AS_STORED = ("track", "xy", "node", "frame")  # SLEAP turns its arrays round for MATLAB
_WIDEST_STRIDE = 5  # frames, from one prediction to the next
_ADVICE = "Run inference on the videos, and name the predictions."


def _read_analysis(file: InputFile) -> Contents:
    with hdf5.opened(file, "SLEAP's analysis file") as root:
        usual = _AS_STORED if root.attrs.get("transpose", True) else _AS_STORED[::-1]
        stored = json.loads(root["tracks"].attrs["dims"]) if "dims" in root["tracks"].attrs else usual

        def array(name: str, axes: Sequence[str]) -> Floats:
            own = [axis for axis in stored if axis in axes]
            return np.asarray(hdf5.values(file, root[name]), dtype=float).transpose(list(map(own.index, axes)))

        points = array("tracks", _AXES)
        frame, track = np.nonzero(~np.isnan(points[..., 0]).all(axis=2))
        scores = array("point_scores", _AXES[:3])[frame, track] if "point_scores" in root else None
        numbers = {"confidence": array("instance_scores", _AXES[:2])[frame, track]} if "instance_scores" in root else {}
        names = Names.of(hdf5.texts(file, root["track_names"]) or [ONLY_ANIMAL])
        objects = names.take(track)
        parts = as_parts(file, hdf5.texts(file, root["node_names"]), points[frame, track], scores)
        fps = json.loads(root.attrs.get("video_backend_metadata", "{}")).get("fps")
    if not len(frame):
        raise HysterError(f"{file.path}: has no points. {_ADVICE}")
    if len(points) > 1 and _are_scattered(frame):
        raise training_frames(file, _ADVICE)
    rows = rows_of_parts(file, frame, objects, parts, numbers)
    step = common_step([np.append(0, frame)])
    covered = [0, (len(points) - 1) // step * step]
    return Contents([build_scene(file, file.path.stem, rows, space="2d", fps=fps, frames=covered)])


def _read_project(file: InputFile) -> Contents:
    try:
        import sleap_io
    except ImportError:
        raise HysterError(
            f"{file.path}: is a SLEAP project, which needs the pose extra. Run pip install 'hyster-ilp[pose]', "
            "or export its analysis H5 from SLEAP."
        ) from None
    import h5py

    with hdf5.opened(file, "a SLEAP project") as root:
        arrays: list[hdf5.Node] = []
        root.visititems(lambda _, node: arrays.append(node) if isinstance(node, h5py.Dataset) else None)
        hdf5.check_arrays(file, *(array for array in arrays if not array.name.endswith("/video")))  # never opened
        project = sleap_io.load_slp(str(file.path.absolute()), open_videos=False)
        by_video = defaultdict(list)
        for frame in project.labeled_frames:
            by_video[frame.video].append(frame)
        tracked = {video: frames for video, frames in by_video.items() if _are_tracks(frames)}
        if not tracked:
            raise training_frames(file, _ADVICE)
        file.note(len(by_video) - len(tracked), "video", "with only frames for training, which were left out")
        names = _names(file, list(tracked)) if len(by_video) > 1 else [file.path.stem]
        return Contents([_scene(file, name, *pair) for name, pair in zip(names, tracked.items(), strict=True)])


def _are_tracks(frames: Sequence[Any]) -> bool:
    """Points that were placed by hand are tracks only if they have been given some."""
    is_tracked = any(one.track or hasattr(one, "score") for frame in frames for one in frame.instances)
    return is_tracked and not _are_scattered([frame.frame_idx for frame in frames if frame.instances])


def _are_scattered(frames: ArrayLike) -> bool:
    """Frames for training are picked far apart, whether their points were then placed by hand or predicted."""
    intervals = np.diff(np.unique(frames))
    return not len(intervals) or bool(np.median(intervals) > _WIDEST_STRIDE)


def _names(file: InputFile, videos: Sequence[Any]) -> list[str]:
    """Those of the videos' files, or numbers where these do not tell them apart."""
    stems = [PureWindowsPath(str(np.ravel((video.source_video or video).filename)[0])).stem for video in videos]
    is_distinct = all(stems) and len(set(stems)) == len(stems)
    return stems if is_distinct else [f"{file.path.stem}_{number}" for number in range(len(videos))]


def _scene(file: InputFile, name: str, video: Any, frames: Sequence[Any]) -> Scene:
    """A person's correction stands in place of the prediction that it was made from."""
    found = [(frame.frame_idx, one) for frame in frames for one in (*frame.user_instances, *frame.unused_predictions)]
    numbers, instances = zip(*found, strict=True)
    nodes = instances[0].skeleton.node_names
    if any(skeleton.node_names != nodes for skeleton in {one.skeleton for one in instances}):
        raise HysterError(f"{file.path}: the animals of {name} have different skeletons. Export each on its own.")
    unscored = np.full(len(nodes), np.nan)
    scores = np.array([one.points["score"] if hasattr(one, "score") else unscored for one in instances])
    parts = as_parts(file, nodes, np.array([one.numpy() for one in instances]), scores)
    is_alone = len(set(numbers)) == len(numbers) and not any(one.track for one in instances)
    objects = Names.of([one.track.name if one.track else ONLY_ANIMAL * is_alone for one in instances])
    confidence = np.array([getattr(one, "score", np.nan) for one in instances], dtype=float)
    rows = rows_of_parts(file, np.array(numbers, dtype=np.int64), objects, parts, {"confidence": confidence})
    return build_scene(file, name, rows, space="2d", fps=video.backend_metadata.get("fps"))


FORMAT = Format("SLEAP project", hdf5.HDF5, lambda file: hdf5.has(file, "videos_json", "instances"), _read_project)
ANALYSIS_FORMAT = Format(
    "SLEAP analysis", hdf5.HDF5, lambda file: hdf5.has(file, "tracks", "node_names"), _read_analysis
)
