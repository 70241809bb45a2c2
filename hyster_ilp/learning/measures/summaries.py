"""Statistics of a measure over windows of the grid's samples, at its rows. They only have to be good enough to bin."""

from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, Singles
from hyster_ilp.learning.compiled import compiled


class Series:
    """The grid's margins keep a window within its piece."""

    def __init__(self, values: Singles, rows: Ints) -> None:
        self._values, self._rows = values, rows

    @cached_property
    def _origin(self) -> float:
        """Values are taken from one of them, or sums of squares would lose their digits."""
        return float(self._values[np.isfinite(self._values).argmax()])

    @cached_property
    def _totals(self) -> Floats:
        totals = np.empty((len(self._values), 3))
        _fill_totals(totals, self._values, self._origin)
        return totals

    def summary(self, statistic: str, first: int, last: int) -> Singles:
        if statistic in ("least", "greatest"):
            combine, combined, width = np.fmin if statistic == "least" else np.fmax, self._values, 1
            while width <= last - first:  # the window doubles each time
                step = min(width, last - first + 1 - width)
                combined, width = combine(combined[:-step], combined[step:]), width + step
            return combined.take(self._rows + first, mode="clip")
        found = np.empty(len(self._rows), dtype=np.float32)
        _fill_moments(found, self._totals, self._rows, first, last, self._origin, statistic == "spread")
        return found


@compiled
def _fill_totals(totals: Floats, values: Singles, origin: float) -> None:
    """Up to each sample: the number of values, their sum, and the sum of their squares."""
    count = total = squares = 0.0
    for sample in range(len(values)):
        if np.isfinite(values[sample]):
            deviation = values[sample] - origin
            count, total, squares = count + 1, total + deviation, squares + deviation * deviation
        totals[sample, 0], totals[sample, 1], totals[sample, 2] = count, total, squares


@compiled
def _fill_moments(
    found: Singles, totals: Floats, rows: Ints, first: int, last: int, origin: float, is_spread: bool
) -> None:
    """The mean or the spread. A window with no values gives 0 over 0, which is NaN."""
    for place in range(len(rows)):
        start = min(max(rows[place] + first - 1, 0), len(totals) - 1)
        stop = min(max(rows[place] + last, 0), len(totals) - 1)
        count = totals[stop, 0] - totals[start, 0]
        mean = (totals[stop, 1] - totals[start, 1]) / count
        if is_spread:
            variance = (totals[stop, 2] - totals[start, 2]) / count - mean * mean
            found[place] = 0 if variance < 0 else np.sqrt(variance)
        else:
            found[place] = mean + origin
