"""CVAT's XML for video: tracks of boxes and other shapes, with attributes that may change from frame to frame."""

import re
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.detections import Detections, Names, attribute_columns, build_scene
from hyster_ilp.io.xml_file import as_number, frame_number, number, place_of, records, root_tag

if TYPE_CHECKING:
    from xml.etree.ElementTree import Element

Point = tuple[float, float]
_SHAPES = "box|points|polyline|polygon|ellipse|cuboid|mask|skeleton"


def _read(file: InputFile) -> Contents:
    frames: dict[str, list[int]] = {}  # by task: a project's file has several
    names: dict[str, str] = {}
    tasks, frame, ids, boxes, attributes, parts, elements = [], [], [], [], [], [], []
    degrees: list[float] = []
    tracks = shapes = 0
    for record in records(file, "meta", "track", "image"):
        if record.tag == "image":
            raise HysterError(f"{file.path}: has images and no tracks. Export it as CVAT for video.")
        if record.tag == "meta":
            for task in (*record.iter("task"), *record.iter("job")):
                key = task.findtext("id", "").strip()
                names[key], frames[key] = task.findtext("name", "").strip(), _frames(task)
            continue
        name, by_attribute = _identity(record, tracks)
        tracks += 1
        for shape in (child for child in record if re.fullmatch(_SHAPES, child.tag)):
            try:
                frame.append(frame_number(shape, "frame"))
                boxes.append(_box(shape))
                parts.append(_parts(shape))
                degrees.append(as_number(shape.get("rotation", "0"), "rotation"))
            except ValueError as error:
                raise HysterError(f"{place_of(file, _SHAPES, shapes)}: {error}.") from None
            own = {
                item.get("name", ""): item.text or ""
                for item in (*record.findall("attribute"), *shape.findall("attribute"))
            }
            if by_attribute:
                own.pop("id", None)
            occluded = {"0": "false", "1": "true"}.get(shape.get("occluded", ""), "")
            attributes.append({"label": record.get("label", ""), "occluded": occluded, **own})
            tasks.append(record.get("task_id", "") if len(names) > 1 else "")
            ids.append(name)
            elements.append(shapes)
            shapes += 1 + len(shape.findall("points"))

    corners = np.array(boxes).reshape(-1, 4)
    file.note(np.isnan(corners[:, 0]).sum(), "shape", "marked as outside. There the object counts as not seen")
    size = np.abs(corners[:, 2:] - corners[:, :2])
    size[(size == 0).all(axis=1)] = np.nan  # a lone point
    numbers = {"width": size[:, 0], "height": size[:, 1]}
    if any(degrees):
        numbers["rotation"] = np.radians(degrees)
    for part in dict.fromkeys(part for row in parts for part in row):
        numbers[f"{part}_x"], numbers[f"{part}_y"] = np.array([row.get(part, (np.nan, np.nan)) for row in parts]).T
    rows = Detections(
        np.array(frame, dtype=np.int64),
        Names.of(ids),
        (corners[:, :2] + corners[:, 2:]) / 2,
        lambda row: place_of(file, _SHAPES, elements[row]),
        numbers,
        attribute_columns(attributes),
    )
    if len(names) <= 1:
        return Contents([build_scene(file, file.path.stem, rows, space="2d", frames=next(iter(frames.values()), []))])
    of_task = np.array(tasks)
    return Contents(
        [
            build_scene(
                file, names.get(task) or task or file.path.stem, rows.take(np.flatnonzero(of_task == task)), space="2d"
            )
            for task in dict.fromkeys(tasks)
        ]
    )


def _frames(task: "Element") -> list[int]:
    """The first two frames that were annotated, which show the step, and the last."""

    def stated(tag: str, default: int) -> int:
        found = re.search(r"\d{1,15}", task.findtext(tag, ""))
        return int(found[0]) if found else default

    first, step, size = stated("start_frame", 0), stated("frame_filter", 1), stated("size", 0)
    return [first, first + step * (size > 1), first + step * (size - 1)] if size else []


def _identity(track: "Element", position: int) -> tuple[str, bool]:
    """The track's id, or else its `id` attribute, or else its place in the file; and whether it is the attribute."""
    if stated := track.get("id", "").strip():
        return stated, False
    attribute = track.findtext("*/attribute[@name='id']", "").strip()
    return attribute or str(position), bool(attribute)


def _box(shape: "Element") -> tuple[float, ...]:
    """The corners of the box around a shape; NaN if it is out of view."""
    if shape.get("outside") == "1":
        return (np.nan,) * 4
    if shape.tag == "box":
        return tuple(number(shape, name) for name in ("xtl", "ytl", "xbr", "ybr"))
    if shape.tag == "ellipse":
        x, y, across, down = (number(shape, name) for name in ("cx", "cy", "rx", "ry"))
        return x - across, y - down, x + across, y + down
    if shape.tag == "mask":
        left, top, width, height = (number(shape, name) for name in ("left", "top", "width", "height"))
        return left, top, left + width, top + height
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
