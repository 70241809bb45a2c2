"""From the body parts of animals to a scene: what the formats of pose trackers share."""

from collections import defaultdict
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.binary import refuse_large
from hyster_ilp.io.format import InputFile, NoTracks
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.placeholders import is_placeholder
from hyster_ilp.io.tracks.rows import Detections, Names
from hyster_ilp.scene.landmarks import extent, is_fixed, place_of, sure_points
from hyster_ilp.scene.scene import Scene

Part = dict[str, Floats]  # its x and y, and any z and confidence
Bodies = dict[str, dict[str, Part]]  # by animal and then by part, all at the same frames
ONLY_ANIMAL = "animal"
_NO_ANIMAL = "single"  # DeepLabCut's individual for the "unique body parts", which other formats pass on


def as_parts(file: InputFile, names: Sequence[str], points: Floats, confidence: Floats | None) -> dict[str, Part]:
    """From rows by parts by axes, and rows by parts."""
    titles = [heading(name) or f"part_{number}" for number, name in enumerate(names, start=1)]
    if len(set(titles)) < len(titles):
        raise HysterError(f"{file.path}: two body parts are named {max(titles, key=titles.count)}. Rename one.")
    if points.shape[1:] not in ((len(names), 2), (len(names), 3)) or not names:
        raise HysterError(f"{file.path}: names {len(names)} body parts, which its points do not fit. Export it again.")
    return {
        title: dict(zip("xyz", points[:, index].T.astype(float), strict=False))
        | ({} if confidence is None else {"confidence": confidence[:, index].astype(float)})
        for index, title in enumerate(titles)
    }


def training_frames(file: InputFile, advice: str) -> NoTracks:
    return NoTracks(f"{file.path}: holds frames that were marked by hand for training, and no tracks. {advice}")


def scene_of_bodies(
    file: InputFile,
    name: str,
    frame: Ints,
    bodies: Bodies,
    place: Callable[[int], str] | None = None,
    *,
    fps: float | None = None,
    seconds: Floats | None = None,
) -> Scene:
    """Animals that each have a row for every frame. `place` gives a frame's file and line. `bodies` is used up."""
    count, axes = len(frame), _axes([part for body in bodies.values() for part in body.values()])
    for body in bodies.values():
        _blank_lost(body, axes)
    landmarks = _sorted_out(bodies, axes, file.settings.keep) if _NO_ANIMAL in bodies and len(bodies) > 1 else {}
    columns = {(title, coord) for body in bodies.values() for title, part in body.items() for coord in part}
    refuse_large(file.path, "its animals and body parts", len(bodies) * count * len(columns) * 8)

    parts: dict[str, Part] = defaultdict(lambda: defaultdict(lambda: np.full(len(bodies) * count, np.nan)))
    position = np.concatenate([_position(file, body, axes) for body in bodies.values()])
    file.note(np.isnan(position[:, 0]).sum(), "row", "with no x and y. There the object counts as not seen")
    for index, body in enumerate(bodies.values()):
        for title, part in body.items():
            for coord in list(part):
                parts[title][coord][index * count : (index + 1) * count] = part.pop(coord)
    names = Names.of(list(bodies))
    rows = Detections(
        np.tile(frame, len(bodies)),
        Names(names.values, np.repeat(names.codes, count)),
        position,
        lambda row: place(row % count) if place else str(file.path),
        _columns(parts) | ({} if seconds is None else {"time": np.tile(seconds, len(bodies))}),
    )
    scene = build_scene(file, name, rows, space="3d" if "z" in axes else "2d", fps=fps)
    return replace(scene, landmarks={**scene.landmarks, **landmarks})


def rows_of_parts(
    file: InputFile, frame: Ints, objects: Names, parts: dict[str, Part], numbers: Mapping[str, Floats]
) -> Detections:
    """Animals that have a row only where they were found."""
    axes = _axes(list(parts.values()))
    _blank_lost(parts, axes)
    position = _position(file, parts, axes)
    return Detections(frame, objects, position, lambda _: str(file.path), {**_columns(parts), **numbers})


def _axes(parts: Sequence[Part]) -> str:
    return "xyz" if any("z" in part for part in parts) else "xy"


def _columns(parts: Mapping[str, Part]) -> dict[str, Floats]:
    return {f"{title}_{coord}": values for title, part in parts.items() for coord, values in part.items()}


def _points(part: Part, axes: str) -> Floats:
    return np.column_stack([part[axis] if axis in part else np.nan * part["x"] for axis in axes])


def _blank_lost(body: Mapping[str, Part], axes: str) -> None:
    """A point that lacks a coordinate, has a negative likelihood, or is at (0, 0) or (-1, -1), becomes NaN."""
    for part in body.values():
        points = _points(part, axes)
        lost = (is_placeholder(points) & (axes == "xy")) | (part.get("confidence", 0) < 0)
        for values in points.T:
            lost |= ~np.isfinite(values)
        for values in part.values():
            values[lost] = np.nan


def _position(file: InputFile, body: Mapping[str, Part], axes: str) -> Floats:
    """The mean of the parts that are seen. It marks the position as theirs, and `build_scene` then steadies it."""
    points = np.array([_points(part, axes) for part in body.values()])
    seen = ~np.isnan(points[:, :, 0])
    lost = (~seen & seen.any(axis=0)).sum()
    file.note(lost, "body part", "with no x and y. There an animal's position follows its other parts")
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(points, axis=0) / seen.sum(axis=0)[:, None])


def _sorted_out(bodies: Bodies, axes: str, kept: Sequence[str]) -> dict[str, tuple[float, ...]]:
    """Take away the parts of no animal. One that moves, such as a ball, is an object. The rest are landmarks."""
    if _NO_ANIMAL in kept:
        return {}
    size = extent(np.concatenate([_points(part, axes) for body in bodies.values() for part in body.values()]))
    landmarks = {}
    for name, part in bodies.pop(_NO_ANIMAL).items():
        if not len(points := sure_points(_points(part, axes), part.get("confidence"))):
            continue
        if is_fixed(points, size):
            landmarks[name] = place_of(points)
        else:
            bodies[f"{_NO_ANIMAL}_{name}" if name in bodies else name] = {name: part}
    return landmarks
