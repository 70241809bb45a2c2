"""Reading one row of a stream. Its columns are known by their headings alone, since no later row can be consulted."""

import math
import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import NOT_A_NUMBER, cell_as_text, refuse_twins
from hyster_ilp.io.tracks.identities import identity
from hyster_ilp.io.tracks.rows import MEASURED, NUMERIC, OF_THE_SCENE
from hyster_ilp.io.tracks.track_columns import BOX, refuse_lacking, track_columns
from hyster_ilp.scene.scene import UNITS

_LARGEST = 2**53  # of any number: frames are counted exactly up to here
_COORDINATES = ("x", "y", "z", "heading_degrees", *BOX)
_PER_SECOND = {"ms": 1e3, "us": 1e6}
_NAMES_KEPT = 4096


class BadRow(Exception):
    """The message says why the row is skipped."""


class Row(NamedTuple):
    line: int
    scene: str
    frame: int
    object: str  # empty in a row that says only that its frame exists, or that is for a landmark
    numbers: list[float]  # for each of the reader's `numeric`
    cells: list[str]


class RowReader:
    def __init__(self, place: str, headings: Sequence[str], settings: ReadingSettings, separator: str = ",") -> None:
        """`place` is that of the header, for messages."""
        refuse_twins(place, headings)
        refuse_lacking(place, headings, settings)
        self._headings, self._settings, self._decimal_comma = headings, settings, separator != ","
        columns = track_columns(headings, settings)
        if (
            columns.get("x", "").startswith(("lon", "lng", "lat", "gps", "location_l", "decimal_l"))
            and not settings.unit
        ):
            raise HysterError(
                f"{place}: degrees become metres around the middle of the whole recording, which is not known yet. "
                "Send metres, as `hyster convert` writes them."
            )
        taken = {*columns, *columns.values(), ""}
        titles = columns | {title: title for title in headings if title not in taken}
        self.places = {name: headings.index(title) for name, title in titles.items() if title in headings}
        self.numeric = [name for name in self.places if name in _COORDINATES or NUMERIC.fullmatch(name)]
        self._numeric_places = [self.places[name] for name in self.numeric]
        special = {*self.numeric, "scene", "frame", "time", "object", "roll_out", "landmark", *OF_THE_SCENE}
        self.others = [name for name in self.places if name not in special]
        # The numbers that a position is made of.
        self._placing = [self.numeric.index(name) for name in ("x", "y", *BOX) if name in self.numeric][:2]
        unit = columns.get("x", "").rpartition("_")[2].replace("pixels", "px")
        self.unit = unit if unit in UNITS else None
        self._per_second = _PER_SECOND.get(columns.get("time", "").rpartition("_")[2], 1)
        if "frame" not in self.places and not (settings.fps or "fps" in self.places):
            raise HysterError(f"{place}: has times and no frames. Give the rate of its samples with read.fps=N.")

    def row(self, line: int, cells: list[str]) -> Row | None:
        """None for a row that is no part of what happened, such as a prediction. It raises `BadRow`."""
        if len(cells) != len(self._headings):
            cells = self._of_full_width(cells)
        if self.cell(cells, "roll_out"):
            return None
        try:
            numbers = [float(cells[place]) for place in self._numeric_places]
        except ValueError:
            numbers = [math.inf]
        if not sum(map(abs, numbers)) < _LARGEST:  # some cell is empty, or is more than a plain number
            numbers = [self._number(cells, place) for place in self._numeric_places]
        x, y = (numbers[place] for place in self._placing)
        if math.isnan(x) != math.isnan(y):
            raise BadRow("only one of x and y has a value")
        name = _object(self.cell(cells, "object"), tuple(self._settings.keep)) if "object" in self.places else "1"
        if not (name or math.isnan(x) or self.cell(cells, "landmark")):
            raise BadRow("it names no object, and finding which it is would need the frames to come")
        if not (scene := name_in(self.cell(cells, "scene"))) and "scene" in self.places:
            raise BadRow("it names no scene")
        return Row(line, scene, self._frame(cells), name, numbers, cells)

    def cell(self, cells: Sequence[str], name: str) -> str:
        return cells[self.places[name]] if name in self.places else ""

    def seconds(self, cells: Sequence[str]) -> float:
        return as_number(self.cell(cells, "time")) / self._per_second

    def stated(self, cells: Sequence[str], name: str) -> str:
        """One of the columns that describe the whole scene, if it is there and has that form."""
        return (
            text.replace(",", ".") if re.fullmatch(OF_THE_SCENE[name], text := name_in(self.cell(cells, name))) else ""
        )

    def is_measured(self, name: str) -> bool:
        return MEASURED.fullmatch(name) is not None

    def _of_full_width(self, cells: list[str]) -> list[str]:
        width, needed = len(self._headings), max(self._numeric_places[place] for place in self._placing)
        if any(cells[width:]) or len(cells) <= max(needed, *(self.places.get(own, 0) for own in ("frame", "object"))):
            raise BadRow(f"it has {len(cells)} cells, and the header has {width}")
        return [*cells, *[""] * width][:width]

    def _frame(self, cells: Sequence[str]) -> int:
        if "frame" in self.places:
            frame = self._number(cells, self.places["frame"])
        elif rate := float(self.stated(cells, "fps") or 0) or self._settings.fps:
            frame = self._number(cells, self.places["time"]) / self._per_second * rate + 0.5
            frame -= frame % 1
        else:
            raise BadRow("it has a time, and no frame rate")
        if not frame.is_integer():
            raise BadRow(f"{self.cell(cells, 'frame') or self.cell(cells, 'time')!r} is not a whole frame number")
        return int(frame)

    def _number(self, cells: Sequence[str], place: int) -> float:
        cell = cells[place]
        value = as_number(cell) if self._decimal_comma or "," not in cell else math.nan
        if not abs(value) < _LARGEST and cell.lower() not in NOT_A_NUMBER:
            raise BadRow(f"{self._headings[place]} is {cell[:60]!r}, which is not a number that can be used")
        return value


def as_number(cell: str) -> float:
    """NaN if it is none."""
    try:
        value = float(cell.replace(",", ".").replace("\N{MINUS SIGN}", "-") or "nan")
    except ValueError:
        return math.nan
    return value if math.isfinite(value) else math.nan


name_in = lru_cache(maxsize=_NAMES_KEPT)(cell_as_text)


@lru_cache(maxsize=_NAMES_KEPT)
def _object(cell: str, kept: tuple[str, ...]) -> str:
    return identity(name_in(cell), kept)
