"""DeepLabCut's CSV: header rows for the scorer, the individuals if there are several, the body parts and the coords."""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Row, Sheet, top_rows
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.placeholders import is_placeholder
from hyster_ilp.io.tracks.rows import Detections, Names
from hyster_ilp.scene.landmarks import extent, is_fixed, place_of, sure_points

Part = dict[str, Floats]  # its x and y, and any z and confidence
_ONLY_ANIMAL = "animal"
_NO_ANIMAL = "single"  # the individual that has the "unique body parts"
_COORDS = {"x": "x", "y": "y", "z": "z", "likelihood": "confidence"}


def _header(file: InputFile) -> dict[str, Row] | None:
    if "coords" not in file.head.lower():
        return None
    rows = {heading(row.cells[0]): row for row in top_rows(file.head) if len(row.cells) > 2}
    return rows if {"bodyparts", "coords"} <= set(rows) else None


def _columns(file: InputFile, header: dict[str, Row]) -> list[tuple[str, str, str]]:
    """The animal, the body part and the coordinate of each column after the frame."""
    coords = header["coords"].headings[1:]
    while coords and not coords[-1]:
        coords.pop()
    animals = header["individuals"].cells[1:] if "individuals" in header else [_ONLY_ANIMAL] * len(coords)
    columns = list(zip(animals, header["bodyparts"].headings[1:], coords, strict=False))
    complete = all((animal, part, axis) in columns for animal, part, _ in columns for axis in "xy")
    if not (
        coords and len(columns) == len(coords) and complete and set(coords) <= set(_COORDS) and all(map(all, columns))
    ):
        raise HysterError(
            f"{file.path}:{header['coords'].number}: each body part needs its name above an x, a y and perhaps a "
            "likelihood. Use the file that analyze_videos wrote."
        )
    return columns


def _read(file: InputFile) -> Contents:
    import polars as pl

    header = _header(file)
    assert header
    columns = _columns(file, header)
    headings = ["_".join(column) for column in columns]
    sheet = Sheet.under(file, header["coords"], ["frame", *headings])
    values = pl.concat(
        [
            pl.DataFrame([table.lines.alias("line"), table.frames("frame"), *map(table.numbers, headings)])
            for table in sheet.pieces(headings)
        ],
        rechunk=False,
    )
    if not (count := len(values)):
        raise HysterError(f"{file.path}: has a header but no rows.")

    axes = "xyz" if any(coord == "z" for _, _, coord in columns) else "xy"
    bodies: dict[str, dict[str, Part]] = defaultdict(lambda: defaultdict(dict))
    for (animal, part, coord), name in zip(columns, headings, strict=True):
        bodies[animal][part][_COORDS[coord]] = values.drop_in_place(name).to_numpy(writable=True)
    for coords in (coords for body in bodies.values() for coords in body.values()):
        _blank_lost(coords, axes)
    landmarks = _sorted_out(bodies, axes, file.settings.keep) if _NO_ANIMAL in bodies and len(bodies) > 1 else {}

    numbers: dict[str, Floats] = defaultdict(lambda: np.full(len(bodies) * count, np.nan))
    position = np.concatenate([_mean(body, axes) for body in bodies.values()])
    seen = ~np.isnan(position[:, 0])
    file.note((~seen).sum(), "row", "with no x and y. There the object counts as not seen")
    for index, body in enumerate(bodies.values()):
        rows = slice(index * count, (index + 1) * count)
        for part, coords in body.items():
            lost = np.isnan(coords["x"]) & seen[rows]
            file.note(lost.sum(), "body part", "with no x and y. There an animal's position follows its other parts")
            for coord in list(coords):
                numbers[f"{part}_{coord}"][rows] = coords.pop(coord)

    names, line = Names.of(list(bodies)), values["line"].to_numpy()
    detections = Detections(
        np.tile(values["frame"].to_numpy(), len(bodies)),
        Names(names.values, np.repeat(names.codes, count)),
        position,
        lambda row: f"{file.path}:{line[row % count]}",
        dict(numbers),
    )
    scene = build_scene(file, file.path.stem, detections, space="3d" if "z" in axes else "2d")
    return Contents([replace(scene, landmarks={**scene.landmarks, **landmarks})])


def _points(part: Part, axes: str) -> Floats:
    return np.column_stack([part.get(axis, np.nan * part["x"]) for axis in axes])


def _blank_lost(part: Part, axes: str) -> None:
    """A point that lacks a coordinate, has a negative likelihood, or is at (0, 0) or (-1, -1), becomes NaN."""
    points = _points(part, axes)
    lost = np.isnan(points).any(axis=1) | (is_placeholder(points) & (axes == "xy")) | (part.get("confidence", 0) < 0)
    for values in part.values():
        values[lost] = np.nan


def _mean(body: dict[str, Part], axes: str) -> Floats:
    """Of the parts that are seen. It marks the position as theirs, and `build_scene` then steadies it."""
    points = np.array([_points(part, axes) for part in body.values()])
    with np.errstate(invalid="ignore"):
        return np.asarray(np.nansum(points, axis=0) / (~np.isnan(points)).sum(axis=0))


def _sorted_out(bodies: dict[str, dict[str, Part]], axes: str, kept: Sequence[str]) -> dict[str, tuple[float, ...]]:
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


FORMAT = Format("DeepLabCut", TABLES, _header, _read)
