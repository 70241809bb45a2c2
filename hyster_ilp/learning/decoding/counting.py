"""Counting whole events, for every threshold of many columns at once.

Suppose that the bound of one more condition is raised level by level. A cell fires up to its own level. It is an
event only above the levels of its *rivals*, the cells that would suppress it. So each cell is an event over one
interval of levels, and two histograms count the events at all of them.
"""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, greatest_in_runs, sorted_set
from hyster_ilp.learning.table.binning import LEVELS, Levels
from hyster_ilp.learning.table.examples import Examples

_LEVELS_AT_ONCE = 32_000  # so that their places in a histogram stay in the processor's cache
_RANKS_AT_ONCE = 500_000  # cells times rankings, which bounds the memory for tallies


@dataclass(frozen=True, eq=False)
class Suppression:
    """`Repeats`, in terms of the table. With a rank for each cell the best wins, and otherwise the first."""

    reach: float = 0
    rank: Callable[[Ints], Floats] | None = None  # of cells; with NaN a cell is no event, and no rival


class _Contest(NamedTuple):
    """Cells that are equally far apart in the list. Where `is_won`, the one in `winners` suppresses the other."""

    winners: slice
    losers: slice
    is_won: Bools


def count_events(examples: Examples, cells: Ints, levels: Levels, suppression: Suppression) -> tuple[Floats, Floats]:
    """The labels hit and the events in all, by column and by the level that is asked for."""
    rank = None if suppression.rank is None else suppression.rank(cells)
    rivals, label = _rival_levels(examples, cells, levels, suppression.reach, rank), examples.label[cells]
    alarms = examples.weights(cells, suppression.reach) * (label < 0)
    at_labels, elsewhere = _intervals(rivals, levels, np.array([label >= 0, alarms]))

    # A label is hit by its leading cell. Any other event in its reach is a false alarm.
    shared = _sharing_a_label(label, rank)
    own = levels.take(shared, axis=1)
    led = np.minimum(_highest_before(own, changes(label[shared])), own)
    (surplus,) = _intervals(None if rivals is None else rivals.take(shared, axis=1), led, np.ones((1, len(shared))))
    return _from_above(at_labels - surplus), _from_above(at_labels + elsewhere)


def count_covered(examples: Examples, cells: Ints, levels: Levels) -> tuple[Floats, Floats]:
    """With no repeats suppressed: the labels with a cell that fires, and the weight of the other cells that do."""
    label = examples.label[cells]
    alarms = count_reaching(levels, examples.weights(cells, np.inf) * (label < 0))
    return count_reaching(_highest_by_label(levels, label)), alarms


def count_reaching(levels: Levels, weights: Floats | None = None) -> Floats:
    """For each column and level, the weight of the cells that reach it."""
    return _from_above(_histograms(levels, np.array([np.ones(levels.shape[1]) if weights is None else weights]))[0])


def unsuppressed(examples: Examples, cells: Ints, suppression: Suppression) -> Ints:
    """Of the cells that fire, those that are events."""
    rank = None if suppression.rank is None else suppression.rank(cells)
    return cells[_are_events(examples, cells, suppression.reach, rank)]


def tallies(examples: Examples, cells: Ints, suppressions: Sequence[Suppression]) -> list[tuple[int, float]]:
    """For each way to suppress repeats among the cells that fire, the labels hit and the events in all."""
    if len(suppressions) > 1 and len(suppressions) * len(cells) > _RANKS_AT_ONCE:
        half = len(suppressions) // 2
        return tallies(examples, cells, suppressions[:half]) + tallies(examples, cells, suppressions[half:])
    ranks = {rank: rank(cells) for rank in {own.rank for own in suppressions} if rank}
    alike: dict[tuple[float, bool], list[Suppression]] = {}
    for own in suppressions:
        alike.setdefault((own.reach, own.rank is not None), []).append(own)
    found: dict[Suppression, tuple[int, float]] = {}
    for (reach, is_ranked), group in alike.items():
        rank = np.array([ranks[own.rank] for own in group if own.rank]) if is_ranked else None
        is_event = np.broadcast_to(_are_events(examples, cells, reach, rank), (len(group), len(cells)))
        hits = _highest_by_label(is_event.view(np.uint8), examples.label[cells]).sum(axis=1)
        events = (is_event * examples.weights(cells, reach)).sum(axis=1)
        found.update(zip(group, zip(hits.tolist(), events.tolist(), strict=True), strict=True))
    return [found[own] for own in suppressions]


def _are_events(examples: Examples, cells: Ints, reach: float, rank: Floats | None) -> Bools:
    """`rank` may have a row for each of several rankings, and then so has the result."""
    if not reach:
        return np.ones(len(cells), dtype=bool)
    if reach == np.inf:
        return changes(examples.binding[cells])
    is_lost = np.zeros(len(cells), dtype=bool) if rank is None else np.isnan(rank)
    for contest in _contests(examples, cells, reach, rank):
        is_lost[..., contest.losers] |= contest.is_won
    return ~is_lost


def _rival_levels(examples: Examples, cells: Ints, levels: Levels, reach: float, rank: Floats | None) -> Levels | None:
    if not reach:
        return None
    if reach == np.inf:
        return _highest_before(levels, changes(examples.binding[cells]))
    rivals = np.zeros_like(levels)
    for winners, losers, is_won in _contests(examples, cells, reach, rank):
        np.maximum(rivals[:, losers], levels[:, winners] * is_won.view(np.uint8), out=rivals[:, losers])
    if rank is not None:
        rivals[:, np.isnan(rank)] = LEVELS - 1
    return rivals


def _contests(examples: Examples, cells: Ints, reach: float, rank: Floats | None) -> Iterator[_Contest]:
    place = examples.place[cells]
    for gap in range(1, int(reach) + 1):
        earlier, later = slice(None, -gap), slice(gap, None)
        if not (near := place[later] - place[earlier] <= int(reach)).any():
            break
        if rank is None:
            yield _Contest(earlier, later, near)
        else:
            yield _Contest(earlier, later, near & (rank[..., earlier] >= rank[..., later]))
            yield _Contest(later, earlier, near & (rank[..., later] > rank[..., earlier]))


def _highest_by_label(levels: Levels, label: Ints) -> Levels:
    positive = np.flatnonzero(label >= 0)
    positive = positive[np.argsort(label[positive], kind="stable")]
    own, first = levels.take(positive, axis=1), np.flatnonzero(changes(label[positive]))
    return own if len(first) == len(positive) else greatest_in_runs(own, first)


def _sharing_a_label(label: Ints, rank: Floats | None) -> Ints:
    """The cells whose label has other cells too, by label, and with the best ranked or the earliest first."""
    positive = np.flatnonzero(label >= 0)
    positive = positive[np.lexsort([*([] if rank is None else [-rank[positive]]), label[positive]])]
    opens = changes(label[positive])
    return positive[~(opens & np.roll(opens, -1))]


def _highest_before(levels: Levels, opens: Bools) -> Levels:
    """The highest level earlier in the same group. Groups are consecutive, and `opens` marks their starts."""
    highest = np.zeros_like(levels)
    same = ~opens[1:]
    highest[:, 1:] = levels[:, :-1] * same.view(np.uint8)
    gap = 1
    while same.any():  # the reach doubles each time
        np.maximum(highest[:, gap:], highest[:, :-gap] * same.view(np.uint8), out=highest[:, gap:])
        same, gap = same[gap:] & same[:-gap], 2 * gap
    return highest


def _intervals(above: Levels | None, up_to: Levels, weightings: Floats) -> Floats:
    """Histograms whose sum from level n up is the weight of the cells with `above < n <= up_to`."""
    if above is None:
        return _histograms(up_to, weightings)
    # Most cells have no rival, or never beat one. Leaving those out of a histogram is far quicker than counting them.
    weights = weightings * (up_to > above).any(axis=0)
    return _histograms(up_to, weights) - _histograms(np.minimum(above, up_to), weights * above.any(axis=0))


def _histograms(levels: Levels, weightings: Floats) -> Floats:
    """By weighting, column and level. Counting is quicker than adding up weights, of which there are only a few."""
    histograms, by_cell = np.zeros((len(weightings), len(levels), LEVELS)), np.ascontiguousarray(levels.T)
    for histogram, weights in zip(histograms, weightings, strict=True):
        for weight in filter(None, sorted_set(weights).tolist()):
            histogram += weight * _counted(by_cell, np.flatnonzero(weights == weight))
    return histograms


def _counted(by_cell: Levels, cells: Ints) -> NDArray[np.int32]:
    counts = np.zeros(by_cell.shape[1] * LEVELS, dtype=np.int32)
    origins, at_once = np.arange(0, len(counts), LEVELS), _LEVELS_AT_ONCE // (by_cell.shape[1] + 1) + 1
    for first in range(0, len(cells), at_once):
        np.add.at(counts, (by_cell.take(cells[first : first + at_once], axis=0) + origins).ravel(), np.int32(1))
    return counts.reshape(-1, LEVELS)


def _from_above(histogram: Floats) -> Floats:
    return np.cumsum(histogram[:, ::-1], axis=1)[:, ::-1]
