"""Reading the cells of a table of tracks, a piece at a time, as numbers and as codes for text."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from itertools import chain
from typing import TYPE_CHECKING

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.table import LINE, NOT_A_NUMBER, Table, as_text
from hyster_ilp.io.tracks.identities import guarded_identity, identity
from hyster_ilp.io.tracks.row_store import Columns, RowStore, row_store
from hyster_ilp.io.tracks.rows import MEASURED, NUMERIC, OF_THE_SCENE, Names
from hyster_ilp.io.tracks.track_columns import BOX, Layout, layout_of, with_centres

if TYPE_CHECKING:
    import polars as pl

_AS_WE_WRITE = r"^$|^-?\d+(\.\d+|(\.\d+)?e[-+]?\d+)$"  # numbers; text like that we put behind an apostrophe
_OF_A_TRACK = ("scene", "roll_out", "object")
_TEXT = (*_OF_A_TRACK, "landmark", *OF_THE_SCENE)
_COORDINATES = ("x", "y", "z", "heading_degrees", *BOX)


class _Evidence:
    """Whether a column that we do not know by name holds measurements, by all the pieces seen so far.

    Fractions that change along a track are measurements. Whole numbers and constants are attributes.
    """

    def __init__(self, name: str, is_ours: bool) -> None:
        self._name, self._all_as_we_write = name, is_ours
        self._has_numbers = self._has_words = self._has_fractions = self._changes = False
        self._ranges: list[pl.DataFrame] = []  # each track's least and greatest value

    def see(self, cells: "pl.Series", tracks: "pl.DataFrame") -> None:
        import polars as pl

        distinct = cells.unique()
        parsed = _floats(distinct)
        self._has_numbers |= parsed.is_not_null().any()
        self._has_words |= not (
            parsed.is_finite().fill_null(False) | distinct.str.to_lowercase().is_in(NOT_A_NUMBER)
        ).all()
        self._has_fractions |= (parsed % 1 > 0).any()
        self._all_as_we_write = self._all_as_we_write and distinct.str.contains(_AS_WE_WRITE).all()
        if not (self._has_words or self._changes):
            values = _floats(cells)
            ranges = pl.concat([*self._ranges, tracks.with_columns(least=values, most=values)])
            self._ranges = [ranges.group_by(tracks.columns).agg(pl.min("least"), pl.max("most"))]
            self._changes = (self._ranges[0]["least"] != self._ranges[0]["most"]).any()

    @property
    def is_number(self) -> bool:
        if self._has_numbers and (MEASURED.fullmatch(self._name) or self._all_as_we_write):
            return True
        return self._has_fractions and self._changes and not self._has_words


class _Survey:
    """Which of a table's further columns hold measurements, and whether a piece after the first has changed that."""

    def __init__(self, layout: Layout) -> None:
        self._track = {name: layout.columns.get(name, name) for name in _OF_A_TRACK}
        self._headings = {title: title for title in layout.others if title not in _TEXT and not _is_numeric(title)}
        self._headings |= {name: title for name, title in layout.columns.items() if MEASURED.fullmatch(name)}
        self._evidence = {name: _Evidence(name, layout.is_ours) for name in self._headings}
        self._verdicts: set[frozenset[str]] = set()

    def see(self, table: Table) -> None:
        keys = {name: title for name, title in self._track.items() if title in table.headings}
        tracks = table.cells.select(table.lines * 0, **keys)  # a table with no such columns is one track
        for name, evidence in self._evidence.items():
            evidence.see(table.cells[self._headings[name]], tracks)
        self._verdicts.add(self.measured)

    @property
    def measured(self) -> frozenset[str]:
        return frozenset(name for name, evidence in self._evidence.items() if evidence.is_number)

    @property
    def has_changed(self) -> bool:
        return len(self._verdicts) > 1


class TableValues:
    """All the rows of a table, under our names. Text is held as codes."""

    def __init__(self, file: InputFile, layout: Layout, store: RowStore) -> None:
        self.file, self.layout, self.store = file, layout, store
        self.texts: dict[str, dict[str, int]] = defaultdict(lambda: {"": 0})  # by column: the code of each value
        self.first_frame: float = np.inf
        self.widest_heading = 0.0
        self._listed: dict[str, list[str]] = {}

    def text(self, name: str, code: int) -> str:
        if name not in self._listed:
            self._listed[name] = list(self.texts.get(name, [""]))
        return self._listed[name][code]

    def names(self, name: str, codes: NDArray[np.int32]) -> Names:
        """Some rows of a column of text."""
        least, most = int(codes.min()), int(codes.max())
        if least == most:  # which takes no memory
            names = Names.of([self.text(name, least)])
            return Names(names.values, np.broadcast_to(names.codes, len(codes)))
        if most > len(codes):
            distinct, places = np.unique(codes, return_inverse=True)
            names = Names.of([self.text(name, code) for code in distinct.tolist()])
            return Names(names.values, names.codes[places])
        used, recoded = np.bincount(codes).nonzero()[0], np.zeros(most + 1, dtype=np.int32)  # with no sorting
        values, recoded[used] = Names.of([self.text(name, code) for code in used.tolist()])
        return Names(values, recoded.take(codes))

    def add(self, table: Table, measured: frozenset[str]) -> None:
        """`measured` are the further columns that hold numbers."""
        layout = self.layout
        numbers: dict[str, pl.Series] = {}
        columns: Columns = {LINE: table.lines.to_numpy()}
        for name, title in [*layout.columns.items(), *zip(layout.others, layout.others, strict=True)]:
            if name == "frame":
                columns[name] = table.frames(title).to_numpy()
                self.first_frame = min(self.first_frame, columns[name].min(initial=2**53))
            elif name == "time":
                numbers[name] = table.seconds(title)
                if "frame" not in layout.columns:
                    table.refuse(numbers[name].is_null(), f"{title} is empty. Fill it in, or delete the row.")
            elif _is_numeric(name):
                numbers[name] = table.numbers(title)
            elif name in measured:
                is_checked = MEASURED.fullmatch(name)
                numbers[name] = (
                    replace(table, decimal_comma=True).numbers(title) if is_checked else _floats(table.cells[title])
                )
            else:
                columns[name] = self._coded(name, table.cells[title])
        if "scene" in layout.columns:
            table.refuse_empty(layout.columns["scene"])
        columns |= _placed(table, layout, numbers)
        if "heading" in columns:
            self.widest_heading = np.fmax.reduce(np.abs(columns["heading"]), initial=self.widest_heading)
        self.store.add(columns.pop("scene", np.zeros(len(table.cells), dtype=np.int32)), columns)

    def _coded(self, name: str, cells: "pl.Series") -> NDArray[np.int32]:
        import polars as pl

        is_constant = (cells == cells[0]).all() if len(cells) and cells[0] == cells[-1] else False
        distinct, codes = cells[:1] if is_constant else cells.unique(maintain_order=True), self.texts[name]
        values = as_text(distinct).to_list()
        if name == "object":
            kept = self.file.settings.keep
            values = [
                identity(raw, kept) if guarded_identity(raw) else text
                for raw, text in zip(distinct, values, strict=True)
            ]
        recoded = np.array([codes.setdefault(value, len(codes)) for value in values], dtype=np.int32)
        if is_constant:
            return recoded.repeat(len(cells))
        return recoded.take(cells.cast(pl.Enum(distinct)).to_physical().to_numpy())


@contextmanager
def table_values(file: InputFile, pieces: Callable[[], Iterable[Table]]) -> Iterator[TableValues]:
    """Read all the pieces. If a late one shows that a column is not what it seemed, they are read once more."""
    tables = _with_rows(pieces())
    top = next(tables)
    layout = layout_of(file, top)
    survey = _Survey(layout)
    with row_store() as store:
        values = TableValues(file, layout, store)
        for table in _long(chain([top], tables), layout):
            survey.see(table)
            if not survey.has_changed:
                values.add(table, survey.measured)
        if not survey.has_changed:
            yield values
            return
    with row_store() as store:
        values = TableValues(file, layout, store)
        for table in _long(pieces(), layout):
            values.add(table, survey.measured)
        yield values


def _with_rows(tables: Iterable[Table]) -> Iterator[Table]:
    """The tables that are not empty. If all are, that is refused."""
    found = False
    for table in tables:
        if len(table.cells):
            found = True
            yield table
    if not found:
        raise HysterError(f"{table.path}: has a header but no rows.")


def _is_numeric(name: str) -> bool:
    return name in _COORDINATES or NUMERIC.fullmatch(name) is not None


def _floats(text: "pl.Series") -> "pl.Series":
    text = text.str.replace(",", ".", literal=True).str.replace("\N{MINUS SIGN}", "-", literal=True)
    return text.cast(float, strict=False).fill_nan(None)


def _long(tables: Iterable[Table], layout: Layout) -> Iterator[Table]:
    """A table with a row for all the objects becomes a table for each."""
    import polars as pl

    for table in tables:
        if not layout.is_wide:
            yield table
            continue
        for number, point in layout.points.items():
            cells = table.cells.with_columns(object=pl.lit(number), **{axis: point[axis] for axis in layout.axes})
            yield replace(table, cells=cells)


def _placed(table: Table, layout: Layout, cells: dict[str, "pl.Series"]) -> dict[str, Floats]:
    """The numbers with a centre and a size in place of a box or of points, and with any heading in radians."""
    import polars as pl

    if layout.points and not layout.is_wide:
        for axis in layout.axes:
            parts = {f"p{number}_{axis}": table.numbers(point[axis]) for number, point in layout.points.items()}
            cells |= parts | {axis: pl.DataFrame(parts).mean_horizontal()}
    numbers = with_centres({name: values.to_numpy() for name, values in cells.items()})
    table.refuse(
        pl.Series(np.isnan(numbers["x"]) != np.isnan(numbers["y"])),
        "only one of x and y has a value. Is the row cut short? Fill in both, or neither.",
    )
    if layout.is_geographic:
        for axis, most in (("x", 360), ("y", 90)):
            table.refuse_cell(
                pl.Series(np.abs(numbers[axis]) > most),
                layout.columns[axis],
                "which is too large for degrees. If these are lengths, give their unit, as in read.unit=m.",
            )
    return numbers
