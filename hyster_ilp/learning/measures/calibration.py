"""Carrying a bound over from a column to the measure that a rule will compute.

Where the grid's samples are several steps apart, a column's windows leave steps out, and a rule's do not. The least of
all steps is lower than the least of a few, and their mean is steadier. So the measure is computed in full on some rows,
and gets the bound that as many of those reach.
"""

from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges, sorted_set
from hyster_ilp.learning.measures.bins import roundest_between
from hyster_ilp.learning.measures.grid import Grid
from hyster_ilp.learning.measures.table import Column

_STRETCHES, _ROWS_IN_A_STRETCH = 40, 32  # anywhere, and as many at the labels. Rows in a stretch share their windows
_LEEWAY = 0.03  # of the rows on a bound's rarer side: so many may change sides for the sake of a rounder number


class Calibration:
    def __init__(self, grid: Grid, event: str) -> None:
        self._grid, self._event = grid, event
        self._in_full: dict[Column, Floats] = {}

    def bound(self, column: Column, index: int) -> float:
        """For the column's expression, in place of the column's bound with this index."""
        bound = float(column.bounds[index])
        if self._grid.spacing == 1 or column.expression == column.base:
            return bound
        if column not in self._in_full:
            with np.errstate(invalid="ignore", divide="ignore", over="ignore"):
                self._in_full[column] = column.expression.values(self._grid.cells[self._grid.sample[self._rows]])
        values, levels = self._in_full[column], column.levels[self._rows]
        is_known = np.isfinite(values) & (levels > 0)
        return bound_with_rank(np.sort(values[is_known]), int((levels[is_known] <= index + 1).sum()), bound)

    @cached_property
    def _rows(self) -> Ints:
        grid = self._grid
        pools = np.flatnonzero(grid.weight), np.flatnonzero(grid.labelled[self._event])
        middles = np.concatenate([own[np.linspace(0, len(own) - 1, _STRETCHES).astype(int)] for own in pools])
        _, rows = ranges(middles - _ROWS_IN_A_STRETCH // 2, np.full(len(middles), _ROWS_IN_A_STRETCH))
        rows = sorted_set(rows.clip(0, len(grid.weight) - 1))
        return rows[grid.weight[rows] > 0]  # the margins' own windows reach into the next piece


def bound_with_rank(ordered: Floats, below: int, preferred: float) -> float:
    """A round number with about so many of the ordered values below it. It is `preferred` if that will do."""
    possible = np.flatnonzero(np.diff(ordered) > 0) + 1
    if not 0 < below < len(ordered) or not len(possible):  # these values cannot tell where it belongs
        return preferred
    errors = np.abs(possible - below)
    near = possible[errors <= max(errors.min(), _LEEWAY * min(below, len(ordered) - below))]
    low, high = ordered[near[:1] - 1], ordered[near[-1:]]
    if low[0] < preferred <= high[0] or not len(found := roundest_between(low, high)):
        return preferred
    return float(found[0])
