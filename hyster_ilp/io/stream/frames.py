"""One scene's rows, put in order and made into pieces of the scene."""

import math
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, replace
from itertools import chain

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.stream.rows import Row, RowReader, as_number, name_in
from hyster_ilp.io.table import LINE
from hyster_ilp.io.timing import frame_rate
from hyster_ilp.io.tracks.placeholders import is_placeholder
from hyster_ilp.io.tracks.track_columns import with_centres
from hyster_ilp.scene.scene import MAX_STEPS, Clock, Scene

_FRAMES_TO_TELL = 5  # from which the step and the frame rate are worked out, if nothing states them
_DOUBTFUL_JUMP = 100  # steps: one row that is further ahead is not believed until the next row agrees
_TWO_TURNS = 4 * np.pi


@dataclass(frozen=True)
class Wanted:
    """What the rules say of the tracks."""

    step: int | None  # in frames
    timed: Collection[str]  # the columns that they read at a time
    numeric: Collection[str]  # those that they take for measurements
    headings: bool  # whether they may use the way that objects face


class Frames:
    def __init__(
        self, name: str, reader: RowReader, settings: ReadingSettings, wanted: Wanted, skip: Callable[[int, str], None]
    ) -> None:
        """`skip` is told the line of each row that is left out, and why."""
        self._name, self._reader, self._settings, self._wanted, self._skip = name, reader, settings, wanted, skip
        self._complete: list[list[Row]] = []  # the frames that have not been taken yet
        self._open: dict[str, Row] = {}  # by object, the rows of a frame that may have more
        self._doubtful: Row | None = None
        self._landmarks: dict[str, tuple[float, ...]] = {}
        self._blank: Scene | None = None  # with the scene's columns and clock, once those are known
        self._measured: list[str] = []
        self._in_degrees = self._has_height = False
        self.latest: int | None = None  # the frame

    def add(self, row: Row) -> None:
        if doubtful := self._doubtful:
            self._doubtful = None
            if (
                row.frame >= doubtful.frame - self._doubtful_jump
                and row.frame - (self.latest or 0) > self._doubtful_jump
            ):
                self._accept(doubtful)
            else:
                self._skip(doubtful.line, f"frame {doubtful.frame} is far ahead of the rows around it")
        if self.latest is not None and row.frame - self.latest > self._doubtful_jump:
            self._doubtful = row
        else:
            self._accept(row)

    @property
    def _doubtful_jump(self) -> float:
        return _DOUBTFUL_JUMP * (self._blank.clock.step if self._blank else self._wanted.step or 1)

    def _accept(self, row: Row) -> None:
        if row.frame != self.latest and not self._fault(row):
            self._complete_frame()  # which may settle the step, and so show a fault
        if fault := self._fault(row):
            self._skip(row.line, fault)
            return
        self.latest, self._open[row.object] = row.frame, row
        if not row.object and (landmark := self._reader.cell(row.cells, "landmark")):
            self._landmarks[landmark] = tuple(self._placed([row])[0][0].tolist())

    def _fault(self, row: Row) -> str:
        if row.frame == self.latest and self._open:
            is_repeated = row.object and row.object in self._open
            return f"object {row.object} already has a row in frame {row.frame}" if is_repeated else ""
        if self.latest is not None and row.frame <= self.latest:
            return f"frame {row.frame} is late: frame {self.latest} has already come"
        if self.latest is not None and row.frame - self.latest > MAX_STEPS:
            return f"frame {row.frame} is over {MAX_STEPS:,} frames after the last"
        if self._blank and (row.frame - self._blank.clock.first) % self._blank.clock.step:
            return (
                f"frame {row.frame} is not on the step of {self._blank.clock.step:g} that the first frames had. "
                "If that is wrong, add a column frame_step"
            )
        return ""

    def end_frame(self) -> None:
        """No more rows will come for the latest frame."""
        if doubtful := self._doubtful:
            self._doubtful = None
            self._accept(doubtful)
        self._complete_frame()

    def _complete_frame(self) -> None:
        if self._open:
            self._complete.append(list(self._open.values()))
            self._open = {}
            if not self._blank and self._can_tell_the_clock():
                self._begin()

    def piece(self, is_last: bool = False) -> Scene | None:
        """The frames that are complete and have not been given before, with a clock that counts all so far.

        Among its numbers is each row's `LINE`.
        """
        if is_last:
            self.end_frame()
            if self._complete and not self._blank:
                self._begin()
        if not self._blank or not (self._complete or is_last):
            return None
        assert self.latest is not None
        rows, self._complete = list(chain.from_iterable(self._complete)), []
        clock = self._blank.clock
        # A frame that is open shows that all before it are over, even those that had no rows.
        count = int((self.latest - clock.first) // clock.step) + (not self._open)
        return self._scene(rows, replace(self._blank, clock=replace(clock, count=count)))

    # ---- What the first frames settle

    def _can_tell_the_clock(self) -> bool:
        first = self._complete[0][0].cells
        step = math.gcd(*(rows[0].frame - self._complete[0][0].frame for rows in self._complete))
        has_step = self._reader.stated(first, "frame_step") or step == 1 or step == self._wanted.step
        lacks_rate = "time" in self._reader.places and not (self._reader.stated(first, "fps") or self._settings.fps)
        return bool(has_step and not lacks_rate) or len(self._complete) >= _FRAMES_TO_TELL

    def _begin(self) -> None:
        reader, settings, rows = self._reader, self._settings, self._complete[0]
        cells, frames = rows[0].cells, np.array([own[0].frame for own in self._complete])
        step = int(reader.stated(cells, "frame_step") or 0) or math.gcd(*(frames - frames[0]).tolist()) or 1
        seconds = np.array([reader.seconds(own[0].cells) for own in self._complete])
        fps = float(reader.stated(cells, "fps") or 0) or settings.fps or frame_rate(frames, seconds)
        space = reader.stated(cells, "space") or None
        unit = reader.stated(cells, "unit") or reader.unit or settings.unit or ("px" if space == "2d" else None)
        for name in reader.others:
            values = [as_number(reader.cell(row.cells, name)) for row in rows]
            has_fractions = name in self._wanted.timed and any(value % 1 > 0 for value in values)
            if reader.is_measured(name) or name in self._wanted.numeric or has_fractions:
                self._measured.append(name)
        if "heading" in reader.numeric and not settings.columns.heading:
            self._in_degrees = any(abs(row.numbers[reader.numeric.index("heading")]) > _TWO_TURNS for row in rows)
        nobody, clock = np.empty(0, dtype=np.int64), Clock(int(frames[0]), step, 0, fps)
        self._blank = Scene(
            self._name, (), clock, nobody, nobody, np.empty((0, 2)), space, unit=unit, landmarks=dict(self._landmarks)
        )
        self._has_height = "z" in reader.numeric and any(
            not math.isnan(row.numbers[reader.numeric.index("z")]) for row in rows
        )

    # ---- Arrays

    def _scene(self, rows: Sequence[Row], blank: Scene) -> Scene:
        reader, rows = self._reader, [row for row in rows if row.object]
        position, numbers = self._placed(rows)
        numbers[LINE] = np.array([row.line for row in rows], dtype=float)
        index: dict[str, int] = {}
        owner = np.array([index.setdefault(row.object, len(index)) for row in rows], dtype=np.int64)
        attributes, states = {}, {}
        for name in reader.others:
            cells = [row.cells[reader.places[name]] for row in rows]
            if name in self._measured:
                numbers[name] = np.array(list(map(as_number, cells)), dtype=float)
                continue
            texts = list(map(name_in, cells))
            first = {row.object: text for row, text in zip(reversed(rows), reversed(texts), strict=True) if text}
            attributes[name] = tuple(first.get(own, "") for own in index)
            if name in self._wanted.timed:
                self._refuse_fractions(name, set(texts))
                states[name] = np.array(texts, dtype=object)
        time = (np.array([row.frame for row in rows], dtype=np.int64) - blank.clock.first) // int(blank.clock.step)
        scene = replace(
            blank,
            objects=tuple(index),
            owner=owner,
            time=time,
            position=position if self._has_height else position[:, :2],
            numbers=numbers,
            attributes=attributes,
            states=states,
        )
        unseen = np.isnan(scene.position.sum(axis=1))
        return scene.rows(~unseen) if unseen.any() else scene

    def _placed(self, rows: Sequence[Row]) -> tuple[Floats, dict[str, Floats]]:
        """The positions, and the other numbers, with a centre and a size in place of a box."""
        table = np.array([row.numbers for row in rows], dtype=float).reshape(len(rows), len(self._reader.numeric))
        numbers = dict(zip(self._reader.numeric, table.T, strict=True))
        if self._in_degrees:
            numbers["heading"] = np.radians(numbers["heading"])
        elif self._wanted.headings and not self._settings.columns.heading:
            self._refuse_degrees(numbers.get("heading", np.empty(0)))
        numbers = with_centres(numbers)
        position = np.column_stack([numbers.pop(axis) for axis in "xyz" if axis in numbers])
        if "width" in numbers and "height" in numbers:  # a box of no size in the corner is how trackers say "lost"
            box = np.column_stack([numbers["width"], numbers["height"]])
            position[is_placeholder(box) & is_placeholder(position[:, :2] - box / 2)] = np.nan
        return position, numbers

    def _refuse_degrees(self, headings: Floats) -> None:
        if (np.abs(headings) > _TWO_TURNS).any():
            raise HysterError(
                f"Scene {self._name}: heading was taken for radians, and now seems to be degrees. Say which "
                "with read.columns.heading_degrees=heading or read.columns.heading=heading."
            )

    def _refuse_fractions(self, name: str, texts: Collection[str]) -> None:
        if any(as_number(text) % 1 > 0 for text in texts):
            raise HysterError(
                f"Scene {self._name}: {name} had no fractions in the first frame, and so was not taken for a "
                f"measurement. Say that it is one by adding assumes(scale({name}),1000). to the rules."
            )
