"""Tables of numbers with no header, whose first columns are a frame and an object's number."""

from collections.abc import Callable, Sequence

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.sheet import Row, first_numbers, is_number, sheet_from
from hyster_ilp.io.tracks.identities import identity
from hyster_ilp.io.tracks.rows import Names


def first_row(file: InputFile) -> list[float]:
    """Empty if the file is not such a table."""
    row = first_numbers(file)
    values = [float(cell) if is_number(cell) else np.nan for cell in row.cells] if row else []
    return [] if any(value % 1 > 0 for value in values[:2]) else values


def read_numbers(
    file: InputFile, headings: Sequence[str], needed: int
) -> tuple[Ints, Names, dict[str, Floats], Callable[[int], str]]:
    """The frames, the objects, the other columns, and each row's place.

    Rows must have the first `needed` columns. One with an empty heading is passed over.
    """
    import polars as pl

    first = first_numbers(file)
    assert isinstance(first, Row)
    sheet = sheet_from(file, first, ["frame", "id", *headings])
    headings, required = list(filter(None, headings)), list(filter(None, headings[:needed]))
    pieces = []
    for table in sheet.pieces():
        for name in required:
            table.refuse(
                table.cells[name] == "", f"has no {name}. Is the row cut short? Fill it in, or delete the row."
            )
        whole = [table.frames("frame"), table.frames("id")]
        pieces.append(pl.DataFrame([table.lines.alias("line"), *whole, *map(table.numbers, headings)]))
    values = pl.concat(pieces, rechunk=False)
    del pieces
    line, frame, numbered = (values.drop_in_place(name).to_numpy() for name in ("line", "frame", "id"))
    ids, codes = np.unique(numbered, return_inverse=True)
    objects = Names([], codes.astype(np.int32)).renamed([identity(str(number), file.settings.keep) for number in ids])
    columns = {name: values.drop_in_place(name).to_numpy() for name in headings}
    return frame, objects, columns, lambda row: f"{file.path}:{line[row]}"
