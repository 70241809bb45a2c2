"""Counting whole events, for every threshold of many columns at once.

Suppose that the bound of one more condition is raised level by level. A cell fires up to its own level. It is an
event only above the levels of its *rivals*, the cells that would suppress it. So each cell is an event over one
interval of levels, and two histograms count the events at all of them.
"""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes
from hyster_ilp.learning.table.binning import LEVELS, Levels
from hyster_ilp.learning.table.examples import Examples


@dataclass(frozen=True, eq=False)
class Suppression:
    """`Repeats`, in terms of the table. With a rank for each cell the best wins, and otherwise the first."""

    reach: float = 0
    rank: Callable[[Ints], Floats] | None = None  # of cells; with NaN a cell is no event, and no rival


def count_events(examples: Examples, cells: Ints, levels: Levels, suppression: Suppression) -> tuple[Floats, Floats]:
    """The labels hit and the events in all, by column and by the level that is asked for."""
    rivals = _rival_levels(examples, cells, levels, suppression)
    events = count_between(rivals, levels, examples.weights(cells, suppression.reach))

    # A label is hit by its leading cell. Any other event in its reach is a false alarm.
    positive = np.flatnonzero(examples.label[cells] >= 0)
    label = examples.label[cells[positive]]
    ranks = [] if suppression.rank is None else [-suppression.rank(cells[positive])]
    order = np.lexsort([*ranks, label])
    positive, own = positive[order], levels.take(positive[order], axis=1)
    leading = _highest_before(own, changes(label[order]))
    return count_between(leading if rivals is None else np.maximum(leading, rivals.take(positive, axis=1)), own), events


def unsuppressed(examples: Examples, cells: Ints, suppression: Suppression) -> Ints:
    """Of the cells that fire, those that are events."""
    rivals = _rival_levels(examples, cells, np.ones((1, len(cells)), np.uint8), suppression)
    return cells if rivals is None else cells[rivals[0] == 0]


def _rival_levels(examples: Examples, cells: Ints, levels: Levels, suppression: Suppression) -> Levels | None:
    if not suppression.reach:
        return None
    binding = examples.binding[cells]
    if suppression.reach == np.inf:
        return _highest_before(levels, changes(binding))
    time, rivals = examples.time[cells], np.zeros_like(levels)
    rank = None if suppression.rank is None else suppression.rank(cells)
    for gap in range(1, int(suppression.reach) + 1):
        near = (binding[gap:] == binding[:-gap]) & (time[gap:] - time[:-gap] <= suppression.reach)
        if not near.any():
            break
        earlier_wins = near if rank is None else near & (rank[:-gap] >= rank[gap:])
        np.maximum(rivals[:, gap:], levels[:, :-gap] * earlier_wins, out=rivals[:, gap:])
        if rank is not None:
            np.maximum(rivals[:, :-gap], levels[:, gap:] * (near & (rank[gap:] > rank[:-gap])), out=rivals[:, :-gap])
    if rank is not None:
        rivals[:, np.isnan(rank)] = LEVELS - 1
    return rivals


def _highest_before(levels: Levels, opens: Bools) -> Levels:
    """The highest level earlier in the same group. Groups are consecutive, and `opens` marks their starts."""
    highest = np.zeros_like(levels)
    same = ~opens[1:]
    highest[:, 1:] = levels[:, :-1] * same
    gap = 1
    while same.any():  # the reach doubles each time
        np.maximum(highest[:, gap:], highest[:, :-gap] * same, out=highest[:, gap:])
        same, gap = same[gap:] & same[:-gap], 2 * gap
    return highest


def count_between(above: Levels | None, up_to: Levels, weights: Floats | None = None) -> Floats:
    """For each column and level n, the weight of the cells with `above < n <= up_to`."""
    if above is None:
        steps = _histogram(up_to, weights)
    else:
        steps = _histogram(up_to, weights) - _histogram(np.minimum(above, up_to), weights)
    return np.cumsum(steps[:, ::-1], axis=1)[:, ::-1]


def _histogram(levels: Levels, weights: Floats | None) -> Floats:
    counts = np.array([np.bincount(column, minlength=LEVELS) for column in levels], dtype=float)
    if weights is not None and len(unusual := np.flatnonzero(weights != 1)):  # counting without weights is faster
        extra = weights[unusual] - 1
        counts += [np.bincount(column, extra, LEVELS) for column in levels.take(unusual, axis=1)]
    return counts
