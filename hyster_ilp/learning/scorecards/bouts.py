"""From a scorecard's averaged points to bouts, as the operators `points` and `bout` make them, on the grid's rows."""

import math
from collections.abc import Iterable
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, Singles, ranges
from hyster_ilp.learning.measures.grid import ROWS_IN_A_BOUT, Grid
from hyster_ilp.learning.measures.table import Column
from hyster_ilp.learning.scorecards.averaging import AS_THEY_ARE, Averaging, over_rows
from hyster_ilp.learning.scorecards.search import Search
from hyster_ilp.learning.task import Task

# People count bouts as well as time. Finding e times too many or too few costs this much F1, beyond a free margin.
_PRICE_OF_MISCOUNTING, _FREE_MISCOUNT = 0.15, math.log(1.15)
# A second cut, a least length or a gap must add this much F1, and this much over the number of bouts.
_WORTH_STATING, _FLATTERY = 0.001, 0.2
_SHARES_OF_A_BOUT = (0, 0.12, 0.25, 0.5, 1)  # to try as least lengths and gaps
_CUTS_TRIED = (0.6, 0.7, 0.8, 0.9, 1, 1.1, 1.2, 1.35, 1.5, 1.75)  # as many rows pass, against the best single cut
_ROUNDS = 2
_ENOUGH_TO_SEARCH = 7000  # rows
# What an event that yields to this one gains in F1, about, when this one takes a row that is its own, and loses when it
# takes one of the other's. Both are over the other's number of labelled rows.
_ALARM_SPARED, _HIT_TAKEN = 0.25, 0.55
_DEPENDENCE = 2 / 3  # a bout of n rows counts as n ** (1 - this) observations


class Cuts(NamedTuple):
    start: float  # a bout starts when the points reach this
    stay: float  # and ends when they fall below this
    least: int = 0  # rows
    gap: int = 0


class Timeline:
    """Some of the grid's rows, and what an event's bouts are judged against there."""

    def __init__(self, grid: Grid, task: Task, blocked: Bools, chosen: Bools | None = None, every: int = 1) -> None:
        """Of the `chosen` rows, or all. Those that are `blocked` are taken by an event which excludes this one."""
        self._made_of, event = (grid, task, blocked, chosen), task.event
        rows = np.flatnonzero((grid.place % every == 0) & (True if chosen is None else chosen))
        self.rows, self.stride, self._place = rows, grid.stride * every, grid.place[rows] // every
        self.labelled, self.weight, self.free = grid.labelled[event][rows], grid.weight[rows], ~blocked[rows]
        self._scene, self._time = grid.scene[rows], grid.time[rows]
        self._steps = grid.cells.samples.steps[grid.scene[rows]]
        self._follows = np.diff(self._place, prepend=-2) == 1
        self.labels = float(self.weight @ self.labelled)
        self.bouts = max(float(self.weight @ self._opens(self.labelled & (self.weight > 0))), 1)
        counted, for_others = self.weight * self.free, np.zeros(len(rows))
        for theirs in (grid.labelled[own][rows] for own in task.excludes if own in grid.labelled):
            for_others += (_ALARM_SPARED * self.labelled - _HIT_TAKEN * theirs) / max(
                self.weight @ theirs, self.labels, 1
            )
        self._totals = [
            np.concatenate([[0], np.cumsum(own)])
            for own in (counted * self.labelled, counted, counted * self._opens(counted > 0), counted * for_others)
        ]
        self._would_open = counted * ~self._opens(counted > 0)

    def thinned(self) -> "Timeline":
        """With only as many rows as a search needs. The grid has enough for the shortest of its events."""
        every = int(min(self.usual_bout / ROWS_IN_A_BOUT, len(self.rows) / _ENOUGH_TO_SEARCH))
        return Timeline(*self._made_of, every) if every > 1 else self

    @property
    def observations(self) -> Floats:
        """What each row counts for. The rows of a bout are neither one observation nor all independent."""
        run, damped = np.cumsum(self._opens(self.labelled) | self._opens(~self.labelled)), self.weight.copy()
        lengths = np.bincount(run)[run]
        for side in (own for own in (self.labelled, ~self.labelled) if self.weight[own].any()):
            # Nor may a few very long stretches, with the event or without it, outweigh all the ordinary ones.
            damped[side] /= np.maximum(lengths[side] / np.median(lengths[side]), 1) ** _DEPENDENCE
            damped[side] *= self.weight[side].sum() / damped[side].sum()
        return np.asarray(damped / max(self.labels / self.bouts, 1) ** _DEPENDENCE)

    def search(self, window: tuple[int, int]) -> Search[Column]:
        """For a card with this window. Rows that another event has taken are not its to get right."""
        return Search(self.rows, self.labelled, self.observations * self.free, self.averaging(*window), self._scene)

    def _opens(self, inside: Bools) -> Bools:
        return np.asarray(inside & ~(np.roll(inside, 1) & self._follows))

    def averaging(self, first: int, last: int) -> Averaging:
        """Over the steps from T+first to T+last that are in the scene. Nothing is earned out of view."""
        back, ahead = round(-first / self.stride), round(last / self.stride)
        if not back and not ahead:
            return AS_THEY_ARE
        start = np.searchsorted(self._place, self._place - back)
        stop = np.searchsorted(self._place, self._place + ahead, side="right")
        count = np.minimum(back, self._time // self.stride) + 1
        count += np.minimum(ahead, (self._steps - 1 - self._time) // self.stride)
        return over_rows(start, stop, count)

    def detected(self, points: Singles, cuts: Cuts) -> Bools:
        first, last = self._tidied(*self._runs(points, cuts), cuts)
        found = np.zeros(len(points), dtype=bool)
        found[ranges(first, last - first + 1)[1]] = True
        return found & self.free

    def best_cuts(self, points: Singles, miss_weight: float, longest_wait: float) -> Cuts:
        """The least length and the gap together delay a bout by at most `longest_wait` rows."""
        runs: dict[tuple[float, float], tuple[Ints, Ints]] = {}

        def worth(cuts: Cuts) -> float:
            if cuts[:2] not in runs:
                runs[cuts[:2]] = self._runs(points, cuts)
            first, last = self._tidied(*runs[cuts[:2]], cuts)
            hits, found, bouts, for_others = (total[last + 1].sum() - total[first].sum() for total in self._totals)
            miscount = abs(math.log(max(bouts + self._would_open[first].sum(), 1) / self.bouts))
            stated = (cuts.start != cuts.stay) + (cuts.least > 0) + (cuts.gap > 0)
            f_score = (1 + miss_weight) * hits / (miss_weight * self.labels + found) + for_others
            return float(
                f_score
                - _PRICE_OF_MISCOUNTING * max(miscount - _FREE_MISCOUNT, 0)
                - max(_WORTH_STATING, _FLATTERY / self.bouts) * stated
            )

        def best(options: Iterable[Cuts]) -> Cuts:
            return max(
                (own for own in options if own.stay <= own.start and own.least + own.gap <= max(longest_wait, 0)),
                key=worth,
            )

        single, levels = self._levels(points, miss_weight)
        lengths = sorted({round(share * self.usual_bout) for share in _SHARES_OF_A_BOUT})
        cuts = Cuts(single, single)
        for _ in range(_ROUNDS):
            cuts = best(cuts._replace(least=least, gap=gap) for least in lengths for gap in lengths)
            cuts = best([cuts, *(cuts._replace(start=level, stay=level) for level in levels)])
            cuts = best([cuts, *(cuts._replace(stay=level) for level in levels)])
            cuts = best([cuts, *(cuts._replace(start=level) for level in levels)])
        return cuts

    @cached_property
    def usual_bout(self) -> float:
        """The median length, in rows."""
        bout = np.cumsum(self._opens(self.labelled))[self.labelled]
        return float(np.median(np.bincount(bout)[1:]))

    def _levels(self, points: Singles, miss_weight: float) -> tuple[float, list[float]]:
        """The best single cut, and others around it. Each is an odd number of twentieths, which few averages equal."""
        tenths, counted = np.rint(points * 10).astype(np.intp), self.weight * self.free
        hits, found = (
            np.cumsum(np.bincount(tenths, own, 2)[:0:-1])[::-1] for own in (counted * self.labelled, counted)
        )
        f_score = hits / (miss_weight * self.labels + found)
        best = np.flatnonzero(f_score >= f_score.max() - 1e-12)
        best = best[len(best) // 2]  # of equally good cuts, the one with the widest margin
        others = {int(np.abs(found - share * found[best]).argmin()) for share in _CUTS_TRIED}
        return (int(best) + 0.5) / 10, [(index + 0.5) / 10 for index in sorted({int(best), *others})]

    def _runs(self, points: Singles, cuts: Cuts) -> tuple[Ints, Ints]:
        on = points >= cuts.stay
        first = np.flatnonzero(self._opens(on))
        last = np.flatnonzero(on & ~np.roll(on & self._follows, -1))
        if cuts.start > cuts.stay:
            high = np.append(np.flatnonzero(points >= cuts.start), len(points))
            first = high[np.searchsorted(high, first)]
        return first[first <= last], last[first <= last]

    def _tidied(self, first: Ints, last: Ints, cuts: Cuts) -> tuple[Ints, Ints]:
        if not len(first):
            return first, last
        is_apart = self._place[first[1:]] - self._place[last[:-1]] > cuts.gap + 1
        first, last = first[np.append(True, is_apart)], last[np.append(is_apart, True)]
        is_long = self._place[last] - self._place[first] + 1 >= cuts.least
        return first[is_long], last[is_long]


def by_scene(grid: Grid, event: str, found: Bools, rows: Ints) -> Floats:
    """For each scene, the hits, false alarms and misses in these rows, in steps."""
    labelled, found, weight = grid.labelled[event][rows], found[rows], grid.weight[rows] * grid.stride
    unseen = labelled * (1 / grid.share_in_view[event] - 1)
    kinds = (found & labelled, found & ~labelled, (labelled & ~found) + unseen)
    return np.column_stack(
        [np.bincount(grid.scene[rows], weight * own, len(grid.cells.samples.scenes)) for own in kinds]
    )
