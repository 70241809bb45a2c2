"""Long tables of poses, in which each body part has a row of its own."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.table import LINE, Table
from hyster_ilp.io.tracks.poses import ONLY_ANIMAL, as_parts, rows_of_parts
from hyster_ilp.io.tracks.rows import Detections, Names

KEYPOINT = "keypoint"


def has_axis_rows(headings: Sequence[str]) -> bool:
    """Whether even x and y have rows of their own, as in the data frame that xarray makes of a `movement` dataset."""
    return "space" in headings and "position" in headings and "x" not in headings


def with_axis_columns(tables: Iterable[Table]) -> Iterator[Table]:
    """A point's rows may lie anywhere in the table, so it is held whole."""
    import polars as pl

    pieces = list(tables)
    table = replace(pieces[0], cells=pl.concat(piece.cells for piece in pieces))
    table.refuse_cell(~table.cells["space"].is_in(["x", "y", "z"]), "space", "which is not x, y or z. Correct it.")
    key = [title for title in table.headings if title not in ("space", "position", "shape")]
    table.refuse(table.cells.select(*key, "space").is_duplicated(), "is a second row for its point. Keep one.")
    axes = {axis: pl.col("position").filter(pl.col("space") == axis).first() for axis in "xyz"}
    yield replace(table, cells=table.cells.group_by(key, maintain_order=True).agg(pl.min(LINE), **axes).fill_null(""))


def by_animal(file: InputFile, rows: Detections, moment: Ints | Floats) -> Detections:
    """One row for each animal and moment, with its parts as numbers. It takes all else from the first of its rows."""
    names, part = rows.texts[KEYPOINT]
    if not part.all():
        raise HysterError(f"{rows.place(int(part.argmin()))}: names no body part. Fill it in, or delete the row.")
    order = np.lexsort([part, moment, rows.objects.codes])
    opens = changes(rows.objects.codes[order].astype(np.int64), np.unique(moment, return_inverse=True)[1][order])
    if (twice := ~opens & ~changes(part[order].astype(np.int64))).any():
        row = int(order[twice].min())
        raise HysterError(
            f"{rows.place(row)}: a second {names[part[row]]} for one animal at one time. Keep one, or name the column "
            "that tells them apart with read.columns.object or read.columns.scene."
        )
    cell = (np.cumsum(opens) - 1, part[order] - 1)
    points = np.full((opens.sum(), len(names) - 1, rows.position.shape[1]), np.nan)
    points[cell], confidence = rows.position[order], None
    if "confidence" in rows.numbers:
        confidence = np.full(points.shape[:2], np.nan)
        confidence[cell] = rows.numbers["confidence"][order]

    first = rows.take(order[opens])
    objects = first.objects if first.objects.codes.any() else Names.of([ONLY_ANIMAL] * len(points))
    numbers = {name: values for name, values in first.numbers.items() if name != "confidence"}
    posed = rows_of_parts(file, first.frame, objects, as_parts(file, names[1:], points, confidence), numbers)
    return replace(posed, place=first.place, texts={key: own for key, own in first.texts.items() if key != KEYPOINT})
