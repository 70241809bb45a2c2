"""Array types, and the index arithmetic that several modules share."""

from typing import Any

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Singles = NDArray[np.float32]
Ints = NDArray[np.int64]
Bools = NDArray[np.bool_]

# Until it has freed one large block, glibc hands the pages of every temporary array back, and must fault them in again.
np.empty(16_000_000, dtype=np.uint8)


def ranges(starts: Ints, lengths: Ints) -> tuple[Ints, Ints]:
    """Lay the ranges `start..start+length-1` end to end: which range each value is from, and the values."""
    source = np.arange(len(lengths)).repeat(lengths)
    values = (starts - lengths.cumsum() + lengths).take(source)
    values += np.arange(len(source))
    return source, values


def changes(*columns: Ints) -> Bools:
    """Where a row differs from the one before it. The first row does."""
    differs = np.zeros(len(columns[0]), dtype=bool)
    differs[:1] = True
    for column in columns:
        differs[1:] |= column[1:] != column[:-1]
    return differs


def beside(marked: Bools) -> Bools:
    """The rows that come just before or just after a marked one."""
    near = np.zeros_like(marked)
    near[1:] = marked[:-1]
    near[:-1] |= marked[1:]
    return near


def sorted_set(values: Ints) -> Ints:
    """As `np.unique`, which hashes the values and imports `numpy.ma`, and so takes several times as long."""
    ordered = np.sort(values)
    return ordered[changes(ordered)]


def run_bounds(opens: Bools) -> tuple[Ints, Ints]:
    """For each row, the first and last row of its run. `opens` marks where runs start."""
    run = np.cumsum(opens) - 1
    return np.flatnonzero(opens)[run], np.flatnonzero(np.roll(opens, -1))[run]


def runs(keys: list[Ints], time: Ints) -> tuple[list[Ints], Ints, Ints]:
    """Merge rows with equal keys at consecutive times: each run's keys, first time and last time."""
    order = np.lexsort([time, *reversed(keys)])
    keys, time = [key[order] for key in keys], time[order]
    opens = changes(*keys)
    opens[1:] |= time[1:] > time[:-1] + 1
    return [key[opens] for key in keys], time[opens], time[np.roll(opens, -1)]


def greatest_in_runs(values: NDArray[Any], first: Ints) -> NDArray[Any]:
    """Along the last axis, for short runs that start at these places. Taking them in turn beats reduceat by far."""
    last = np.append(first[1:], values.shape[-1]) - 1
    greatest = values.take(first, axis=-1)
    for step in range(1, int((last - first).max()) + 1):
        np.fmax(greatest, values.take(np.minimum(first + step, last), axis=-1), out=greatest)
    return greatest
