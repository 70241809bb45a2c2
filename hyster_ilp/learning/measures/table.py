"""Constructed measures as columns of a byte for each row. Each is made once, when it is first asked for."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Ints, Singles
from hyster_ilp.learning.measures.bins import Binned, bounds_for, levels_of
from hyster_ilp.learning.measures.grid import Grid
from hyster_ilp.learning.measures.summaries import Series
from hyster_ilp.learning.measures.vocabulary import Vocabulary, is_steady
from hyster_ilp.learning.measures.windows import Window, after, around, before
from hyster_ilp.space.measures import Duration, Expression
from hyster_ilp.space.measures.primitives import Lost, State

_ROWS_SAMPLED = 1500  # for quantiles
_SAMPLES_AT_ONCE = 2**14  # so that what they share stays in the processor's cache
_THEMES_AT_ONCE = 48  # share their look-ups of positions, which take memory


@dataclass(frozen=True, eq=False)
class Column(Binned):
    theme: Expression
    base: Expression  # a measure of one moment
    expression: Expression  # that, or a statistic of it over a window


class Table:
    def __init__(
        self, grid: Grid, vocabulary: Vocabulary, lengths: Sequence[Duration], rate: float, ahead: float
    ) -> None:
        """No column looks more than `ahead` steps ahead."""
        self.grid, self.vocabulary, self.lengths, self._rate, self.ahead = grid, vocabulary, lengths, rate, ahead
        self._first: dict[Expression, list[Column]] = {}
        self._further: dict[Expression, list[Column]] = {}
        self._values: dict[Expression, Singles] = {}

    def first_columns(self, themes: Sequence[Expression]) -> list[Column]:
        """A few for each theme, which are enough to tell whether it helps."""
        new = [theme for theme in themes if theme not in self._first]
        for start in range(0, len(new), _THEMES_AT_ONCE):
            batch = {theme: self._bases(theme) for theme in new[start : start + _THEMES_AT_ONCE]}
            self._measure([base for bases in batch.values() for base in bases])
            for theme, bases in batch.items():
                self._first[theme] = [own for base in bases for own in self._columns(theme, base, first=True)]
        return [column for theme in themes for column in self._first[theme]]

    def further_columns(self, column: Column) -> list[Column]:
        """The other windows and statistics of what this column measures."""
        if column.base not in self._further:
            self._further[column.base] = self._columns(column.theme, column.base, first=False)
        return self._further[column.base]

    def _bases(self, theme: Expression) -> list[Expression]:
        return [own for own in self.vocabulary.measures(theme) if own.reach.in_steps(self._rate)[1] <= self.ahead]

    def _measure(self, bases: Sequence[Expression]) -> None:
        cells = self.grid.cells
        self._values |= {base: np.empty(len(cells), dtype=np.float32) for base in bases}
        for start in range(0, len(cells), _SAMPLES_AT_ONCE):
            piece = cells[start : start + _SAMPLES_AT_ONCE]
            with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
                for base in bases:
                    self._values[base][start : start + _SAMPLES_AT_ONCE] = base.values(piece)

    def _summaries(self, theme: Expression, base: Expression, first: bool) -> list[tuple[str, Window | None]]:
        """Each statistic with its window. The measure itself has none."""
        if is_steady(base) or self.vocabulary.never_changes(theme):
            return [("", None)] if first else []
        ahead = self.ahead - base.reach.in_steps(self._rate)[1] if self.ahead < math.inf else math.inf
        windows = [around(length, self._rate, ahead) for length in self.lengths]
        statistics = ("mean",) if isinstance(theme, Lost | State) else ("mean", "spread", "least", "greatest")
        few: list[tuple[str, Window | None]] = [("", None)] if self.grid.spacing == 1 else []
        few += [("mean", window) for window in dict.fromkeys(windows)]
        few += [(name, windows[len(windows) // 2]) for name in statistics[1:]]
        if first:
            return few
        shorter = self.lengths[:-1] or self.lengths
        sides = [*map(before, shorter), *(after(own) for own in shorter if own.steps(self._rate) < ahead)]
        every = [
            ("", None),
            *((name, window) for name in statistics for window in windows),
            *((name, own) for name in statistics if name != "spread" for own in sides),
        ]
        return [summary for summary in dict.fromkeys(every) if summary not in few]

    def _columns(self, theme: Expression, base: Expression, first: bool) -> list[Column]:
        series, columns = Series(self._values[base], self.grid.sample), []
        for statistic, window in self._summaries(theme, base, first):
            if window is None:
                expression, values = base, self._values[base].take(self.grid.sample)
            else:
                offsets = (int(own / self.grid.spacing) for own in window.in_steps(self._rate))
                expression, values = window.of(statistic, base), series.summary(statistic, *offsets)
            if len(bounds := bounds_for(values.take(rows) for rows in self._rows_for_bounds)):
                columns.append(Column(bounds, levels_of(values, bounds), theme, base, expression))
        return columns

    @cached_property
    def _rows_for_bounds(self) -> list[Ints]:
        """Half the bounds are for all rows, and half for labelled ones, in which each event has an equal say."""

        def spaced(rows: Ints, count: int) -> Ints:
            return rows[np.linspace(0, len(rows) - 1, count).astype(int)] if len(rows) else rows

        events = self.grid.labelled.values()
        labelled = [spaced(np.flatnonzero(own), _ROWS_SAMPLED // len(events) + 1) for own in events]
        return [spaced(np.flatnonzero(self.grid.weight), _ROWS_SAMPLED), np.concatenate(labelled)]
