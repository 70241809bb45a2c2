"""Averaging a value for each row over a window of the rows around it."""

from collections.abc import Callable

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Ints, Singles
from hyster_ilp.learning.compiled import compiled

Rows = NDArray[np.uint32]  # as indices these need no check of their sign
Averaging = Callable[[Singles], Singles]

AS_THEY_ARE: Averaging = np.asarray


def over_rows(start: Ints, stop: Ints, count: Ints) -> Averaging:
    """For each row, the sum from its `start` to just before its `stop`, over its `count`."""
    starts, stops, share = start.astype(np.uint32), stop.astype(np.uint32), (1 / count).astype(np.float32)
    running = np.zeros(len(start) + 1)

    def average(values: Singles) -> Singles:
        averages = np.empty(len(values), dtype=np.float32)
        _fill_averages(averages, np.ascontiguousarray(values, dtype=np.float32), running, starts, stops, share)
        return averages

    return average


@compiled
def _fill_averages(
    averages: Singles, values: Singles, running: Floats, start: Rows, stop: Rows, share: Singles
) -> None:
    total = 0.0
    for row in range(len(values)):
        total += values[row]
        running[row + 1] = total
    for row in range(len(values)):
        averages[row] = (running[stop[row]] - running[start[row]]) * share[row]
