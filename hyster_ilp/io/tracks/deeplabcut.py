"""DeepLabCut's CSV: header rows for the scorer, the individuals if there are several, the body parts and the coords."""

from collections import defaultdict

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Row, Sheet, top_rows
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.detections import Detections, Names, build_scene
from hyster_ilp.io.tracks.placeholders import is_placeholder

_ONLY_ANIMAL = "animal"
_HEADER_SIZE = 1_000_000  # characters
_COORDS = {"x": "x", "y": "y", "z": "z", "likelihood": "confidence"}


def _header(file: InputFile) -> dict[str, Row] | None:
    if "coords" not in file.text[:_HEADER_SIZE].lower():
        return None
    rows = {heading(row.cells[0]): row for row in top_rows(file.text) if len(row.cells) > 2}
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
    sheet.refuse_cut_short(headings)
    values = pl.concat(
        [
            pl.DataFrame([table.lines.alias("line"), table.frames("frame"), *map(table.numbers, headings)])
            for table in sheet.pieces()
        ],
        rechunk=False,
    )
    if not (count := len(values)):
        raise HysterError(f"{file.path}: has a header but no rows.")

    animals = {animal: index for index, animal in enumerate(dict.fromkeys(animal for animal, _, _ in columns))}
    numbers: dict[str, Floats] = defaultdict(lambda: np.full(len(animals) * count, np.nan))
    for (animal, part, coord), name in zip(columns, headings, strict=True):
        start = animals[animal] * count
        numbers[f"{part}_{_COORDS[coord]}"][start : start + count] = values.drop_in_place(name).to_numpy()
    axes = "xyz" if any(coord == "z" for _, _, coord in columns) else "xy"
    position = _mean_of_parts(numbers, list(dict.fromkeys(part for _, part, _ in columns)), axes)
    seen = ~np.isnan(position[:, 0])
    file.note((~seen).sum(), "row", "with no x and y. There the object counts as not seen")
    lost = sum(
        (np.isnan(numbers[f"{part}_x"]) & seen).reshape(-1, count)[animals[animal]].sum()
        for animal, part, coord in columns
        if coord == "x"
    )
    file.note(lost, "body part", "with no x and y. There an animal's position is the mean of the others")

    names, line = Names.of(list(animals)), values["line"].to_numpy()
    rows = Detections(
        np.tile(values["frame"].to_numpy(), len(animals)),
        Names(names.values, np.repeat(names.codes, count)),
        position,
        lambda row: f"{file.path}:{line[row % count]}",
        dict(numbers),
    )
    return Contents([build_scene(file, file.path.stem, rows, space="3d" if "z" in axes else "2d")])


def _mean_of_parts(numbers: dict[str, Floats], parts: list[str], axes: str) -> Floats:
    """A part that lacks a coordinate, or is at (0, 0) or (-1, -1), is made NaN in all its columns."""
    total = np.zeros((len(numbers[f"{parts[0]}_x"]), len(axes)))
    present = np.zeros(len(total))
    for part in parts:
        point = np.column_stack([numbers[f"{part}_{axis}"] for axis in axes])
        lost = np.isnan(point).any(axis=1) | (is_placeholder(point) & (axes == "xy"))
        for name in {f"{part}_{coord}" for coord in _COORDS.values()} & set(numbers):
            numbers[name][lost] = np.nan
        total[~lost] += point[~lost]
        present += ~lost
    return total / np.where(present, present, np.nan)[:, None]


FORMAT = Format("DeepLabCut", TABLES, _header, _read)
