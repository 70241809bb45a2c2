"""An expression's values over stretches of time, with a bounded cache.

Many windows and statistics are taken of one operand, so its values are kept, a whole series at a time.
"""

from functools import lru_cache
from weakref import WeakKeyDictionary

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyster_ilp.base.arrays import Floats, Ints, ranges
from hyster_ilp.space.measures.cells import AT_ONCE, Cells, distinct
from hyster_ilp.space.measures.expression import Expression
from hyster_ilp.space.samples import Samples

MOST_KEPT = 16_000_000  # values for one `Samples`, at 8 bytes each
_LARGEST_TABLE = MOST_KEPT // 2  # so that one table does not push out all the others
_WORTH_KEEPING = 4  # a series is computed whole when at least one in so many of its values is wanted


class _Table:
    """Room for every series of an expression. The system gives memory only to the parts that are written."""

    def __init__(self, cells: Cells) -> None:
        counts, self._steps = cells.series_counts(), cells.samples.steps
        sizes = counts * self._steps
        self._scene_starts = np.cumsum(sizes) - sizes
        self.values = np.empty(sizes.sum())
        self.is_known = np.zeros(counts.sum(), dtype=bool)

    def starts(self, cells: Cells) -> Ints:
        return np.asarray(self._scene_starts[cells.scene] + cells.series_in_scene() * self._steps[cells.scene])

    def fill(self, expression: Expression, series: Cells) -> None:
        row, time = ranges(np.zeros(len(series), dtype=np.int64), self._steps[series.scene])
        self.values[self.starts(series)[row] + time] = expression.values(series[row].at(time))
        self.is_known[series.series()] = True

    def stretches(self, first: Cells, length: int) -> Floats:
        starts, steps = self.starts(first), self._steps[first.scene]
        is_cut = (first.time < 0) | (first.time + length > steps)
        if length > len(self.values):  # then all are cut
            values = np.empty((len(first), length))
        else:  # copying rows is several times as fast as picking values
            values = sliding_window_view(self.values, length)[np.where(is_cut, 0, starts + first.time)]
        time = first.time[is_cut, None] + np.arange(length)
        picked = self.values.take(starts[is_cut, None] + time, mode="clip")
        values[is_cut] = np.where((time >= 0) & (time < steps[is_cut, None]), picked, np.nan)
        return values


_tables: WeakKeyDictionary[Samples, dict[Expression, _Table]] = WeakKeyDictionary()  # the last used comes last


def keep_series(expression: Expression, cells: Cells, wanted: int) -> None:
    """Compute and keep the whole series of these cells, if that is not much more than the `wanted` number of values."""
    steps, tables = cells.samples.steps, _tables.setdefault(cells.samples, {})
    if not 0 < cells.series_counts() @ steps.astype(float) <= _LARGEST_TABLE:
        return
    series = cells[distinct(cells.series())[0]]
    if steps[series.scene].sum() > _WORTH_KEEPING * wanted:
        return
    table = tables.pop(expression, None) or _Table(cells)
    table.fill(expression, series[~table.is_known[series.series()]])
    tables[expression] = table
    while sum(len(own.values) for own in tables.values()) > MOST_KEPT:
        del tables[next(iter(tables))]


def whole_series(expression: Expression, cells: Cells) -> Floats | None:
    """Its values at all times, if the cells are of one series, are all in the scene, and are much of it."""
    columns, steps = [cells.scene, *cells.tracks.values()], int(cells.samples.steps[cells.scene[0]])
    if not steps <= min(_WORTH_KEEPING * len(cells), AT_ONCE) or any((own != own[0]).any() for own in columns):
        return None
    if cells.time.min() < 0 or cells.time.max() >= steps:
        return None
    tracks = tuple((variable, int(own[0])) for variable, own in cells.tracks.items())
    return expression.values(_at_all_times(cells.samples, int(cells.scene[0]), tracks))


@lru_cache(maxsize=1)
def _at_all_times(samples: Samples, scene: int, tracks: tuple[tuple[str, int], ...]) -> Cells:
    """A rule file's measures ask for one series in turn. At the same cells they share their look-ups of positions."""
    time = np.arange(samples.steps[scene])
    return Cells(samples, np.full_like(time, scene), time, {name: np.full_like(time, own) for name, own in tracks})


def stretches(expression: Expression, first: Cells, length: int) -> Floats:
    """A row for each cell, with the values at `length` times from the cell's own."""
    table = _tables.get(first.samples, {}).get(expression)
    if table and table.is_known[first.series()].all():
        return table.stretches(first, length)
    row, time = ranges(first.time, np.full(len(first), length))
    return expression.values(first[row].at(time)).reshape(-1, length)
