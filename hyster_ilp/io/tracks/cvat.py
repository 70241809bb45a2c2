"""CVAT's XML for video: tracks of boxes and other shapes, with attributes that may change from frame to frame."""

import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.identities import identity
from hyster_ilp.io.tracks.rows import Detections, Names, attribute_columns
from hyster_ilp.io.xml_file import as_number, frame_number, number, place_of, records, root_tag
from hyster_ilp.scene.scene import MAX_STEPS, Scene

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Point = tuple[float, ...]
_SHAPES = "box|points|polyline|polygon|ellipse|cuboid|mask|skeleton"
_EXPORTED_AS = "annotations"  # the name of every file that CVAT writes


class _Task(NamedTuple):
    """One video."""

    name: str = ""
    first: int = 0  # frame
    step: int = 1
    size: int = 0  # how many frames were annotated
    offset: int = 0  # what a project's file adds to its frames

    @property
    def frames(self) -> range:
        return range(self.first, self.first + self.step * self.size, self.step)


class _Shape(NamedTuple):
    track: str
    frame: int
    box: tuple[float, ...]  # two corners; NaN if it has none
    degrees: float
    parts: dict[str, Point]
    attributes: dict[str, str]
    is_keyframe: bool
    is_outside: bool
    element: int  # how many shapes are before it in the file


def _read(file: InputFile) -> Contents:
    tasks: dict[str, _Task] = {}
    tracks: dict[str, list[list[_Shape]]] = defaultdict(list)  # by task
    count = elements = 0
    for record in records(file, "meta", "track", "image"):
        if record.tag == "image":
            raise HysterError(f"{file.path}: has images and no tracks. Export it as CVAT for video.")
        if record.tag == "meta":
            tasks = _tasks(record)
            continue
        key = record.get("task_id", "") if len(tasks) > 1 else next(iter(tasks), "")
        tracks[key].append(list(_shapes(file, record, count, elements)))
        count += 1
        elements += sum(1 for element in record.iter() if re.fullmatch(_SHAPES, element.tag))
    scenes = []
    for key in tracks or list(tasks)[:1] or [""]:
        task = tasks.get(key, _Task())
        if len(tasks) > 1:
            name = task.name or key or file.path.stem
        else:  # a name that the user gave to the file says more than the task's
            name = task.name if task.name and file.path.stem == _EXPORTED_AS else file.path.stem
        scenes.append(_scene(file, name, task, tracks[key]))
    return Contents(scenes)


def _tasks(meta: "Element") -> dict[str, _Task]:
    """A project numbers its frames on from one task to the next, and starts again with each subset."""

    def stated(task: "Element", tag: str, default: int) -> int:
        found = re.search(r"\d{1,15}", task.findtext(tag, ""))
        return int(found[0]) if found else default

    tasks, offsets = {}, defaultdict[str, int](int)
    for task in (*meta.iter("task"), *meta.iter("job")):
        first, step, size = (
            stated(task, "start_frame", 0),
            stated(task, "frame_filter", 1) or 1,
            stated(task, "size", 0),
        )
        subset, name = task.findtext("subset", ""), task.findtext("name", "").strip()
        tasks[task.findtext("id", "").strip()] = _Task(name, first, step, size, offsets[subset])
        offsets[subset] += first + step * size
    return tasks


def _shapes(file: InputFile, track: "Element", position: int, element: int) -> Iterator[_Shape]:
    name, by_attribute = _identity(track, position)
    for shape in (child for child in track if re.fullmatch(_SHAPES, child.tag)):
        attributes = {
            item.get("name", ""): item.text or "" for item in (*track.findall("attribute"), *shape.findall("attribute"))
        }
        if by_attribute:
            attributes.pop("id", None)
        occluded = {"0": "false", "1": "true"}.get(shape.get("occluded", ""), "")
        try:
            yield _Shape(
                identity(name, file.settings.keep),
                frame_number(shape, "frame"),
                _box(shape),
                as_number(shape.get("rotation", "0"), "rotation"),
                _parts(shape),
                {"label": track.get("label", ""), "occluded": occluded, **attributes},
                shape.get("keyframe") == "1",
                shape.get("outside") == "1",
                element,
            )
        except ValueError as error:
            raise HysterError(f"{place_of(file, _SHAPES, element)}: {error}.") from None
        element += 1 + len(shape.findall("points"))


def _with_frames_between(track: list[_Shape], task: _Task) -> Iterator[_Shape]:
    """A track that has only its keyframes moves in a straight line from each to the next, as CVAT shows it.

    It moves towards a keyframe that is outside, too. After a last one that is not, it stays until the task ends.
    """
    yield from track
    if not all(shape.is_keyframe for shape in track):
        return  # CVAT has filled it in, and a frame that is missing was deleted
    keyframes = sorted(track, key=lambda shape: shape.frame)
    # With a keyframe in every frame, another tool wrote it, and the track ends where they do.
    is_sparse = all(two.frame - one.frame > task.step for one, two in pairwise(keyframes[-2:])) and len(keyframes) > 1
    end = [keyframes[-1]._replace(frame=task.frames.stop + _offset(task, keyframes[0].frame))] if is_sparse else []
    for one, two in pairwise(keyframes + end):
        if one.is_outside or two.frame - one.frame > MAX_STEPS:
            continue
        goal = one if np.isnan(two.box[0]) else two
        turn = (goal.degrees - one.degrees + 180) % 360 - 180
        for frame in range(one.frame + task.step, two.frame, task.step):
            share = (frame - one.frame) / (two.frame - one.frame)
            parts = {name: _between(point, goal.parts.get(name, point), share) for name, point in one.parts.items()}
            box = _between(one.box, goal.box, share)
            yield one._replace(frame=frame, box=box, degrees=one.degrees + share * turn, parts=parts)


def _offset(task: _Task, first: int) -> int:
    """What has been added to the task's frames. Nothing has if another tool wrote them."""
    return task.offset if first >= task.offset + task.first else 0


def _between(start: tuple[float, ...], end: tuple[float, ...], share: float) -> tuple[float, ...]:
    return tuple(one + (two - one) * share for one, two in zip(start, end, strict=True))


def _scene(file: InputFile, name: str, task: _Task, tracks: list[list[_Shape]]) -> Scene:
    shapes = [shape for track in tracks for shape in _with_frames_between(track, task)]
    frame = np.array([shape.frame for shape in shapes], dtype=np.int64)
    frame -= _offset(task, frame.min()) if len(frame) else 0
    corners = np.array([shape.box for shape in shapes]).reshape(-1, 4)
    corners[[shape.is_outside for shape in shapes]] = np.nan
    file.note(np.isnan(corners[:, 0]).sum(), "shape", "marked as outside. There the object counts as not seen")
    position, size = (corners[:, :2] + corners[:, 2:]) / 2, np.abs(corners[:, 2:] - corners[:, :2])
    size[(size == 0).all(axis=1)] = np.nan  # a lone point
    numbers = {"width": size[:, 0], "height": size[:, 1]}
    if any(shape.degrees for shape in shapes):
        numbers["rotation"] = np.radians([shape.degrees for shape in shapes])
    for part in dict.fromkeys(part for shape in shapes for part in shape.parts):
        points = np.array([shape.parts.get(part, (np.nan, np.nan)) for shape in shapes])
        numbers[f"{part}_x"], numbers[f"{part}_y"] = points.T
    for row, shape in enumerate(shapes):
        if shape.parts and not shape.is_outside:
            position[row] = np.mean(list(shape.parts.values()), axis=0)
    rows = Detections(
        frame,
        Names.of([shape.track for shape in shapes]),
        position,
        lambda row: place_of(file, _SHAPES, shapes[row].element),
        numbers,
        attribute_columns([shape.attributes for shape in shapes]),
    )
    return build_scene(file, name, rows, space="2d", frames=[*task.frames[:2], *task.frames[-1:]])


def _identity(track: "Element", position: int) -> tuple[str, bool]:
    """The track's id, or else its `id` attribute, or else its place in the file; and whether it is the attribute."""
    if stated := track.get("id", "").strip():
        return stated, False
    attribute = track.findtext("*/attribute[@name='id']", "").strip()
    return attribute or str(position), bool(attribute)


def _box(shape: "Element") -> tuple[float, ...]:
    """The corners of the box around a shape. One that is out of view need not have any."""
    try:
        return _corners(shape)
    except ValueError:
        if shape.get("outside") == "1":
            return (np.nan,) * 4
        raise


def _corners(shape: "Element") -> tuple[float, ...]:
    if shape.tag == "box":
        return tuple(number(shape, name) for name in ("xtl", "ytl", "xbr", "ybr"))
    if shape.tag == "ellipse":
        x, y, across, down = (number(shape, name) for name in ("cx", "cy", "rx", "ry"))
        return x - across, y - down, x + across, y + down
    if shape.tag == "mask":
        left, top, width, height = (number(shape, name) for name in ("left", "top", "width", "height"))
        return left, top, left + width, top + height
    points: list[Point]
    if shape.tag == "cuboid":
        points = [(number(shape, name), number(shape, f"y{name[1:]}")) for name in shape.attrib if name[0] == "x"]
    else:
        points = list(_parts(shape).values()) if shape.tag == "skeleton" else _points(shape)
    xs, ys = zip(*points or [(np.nan, np.nan)], strict=True)
    return min(xs), min(ys), max(xs), max(ys)


def _points(shape: "Element") -> list[Point]:
    pairs = (pair.partition(",") for pair in shape.get("points", "").strip(" ;").split(";"))
    return [(as_number(x, "a point's x"), as_number(y, "a point's y")) for x, _, y in pairs]


def _parts(shape: "Element") -> dict[str, Point]:
    """A skeleton's body parts."""
    shown = (point for point in shape.findall("points") if point.get("outside") != "1")
    return {heading(point.get("label", "")) or "point": _points(point)[0] for point in shown}


FORMAT = Format("CVAT", (".xml",), lambda file: root_tag(file) == "annotations", _read, has_labels=True)
