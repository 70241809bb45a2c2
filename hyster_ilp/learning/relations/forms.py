"""The forms that a relational rule can take, and the cells in which each has an event."""

from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints
from hyster_ilp.learning.relations.coverage import Clause, Coverage
from hyster_ilp.learning.relations.targets import Target
from hyster_ilp.learning.relations.world import Test, World


@dataclass(frozen=True)
class Cases:
    """It happens, or is under way, where some clause holds."""

    clauses: tuple[Clause, ...]
    at_onsets: bool = False

    @property
    def tests(self) -> set[Test]:
        return set().union(*self.clauses)

    def events(self, coverage: Coverage) -> Bools:
        fired = coverage.fired(self.clauses)
        return coverage.target.onsets(fired) if self.at_onsets else fired


@dataclass(frozen=True)
class StartAndEnd:
    start: Cases
    end: Cases

    @property
    def tests(self) -> set[Test]:
        return self.start.tests | self.end.tests

    def events(self, coverage: Coverage) -> Bools:
        """It is under way if it has started since it last ended. The end wins a tie."""
        follows = coverage.target.follows
        cell, ends = np.arange(len(follows)), self.end.events(coverage)
        started = np.maximum.accumulate(np.where(self.start.events(coverage), cell, -1))
        ended = np.maximum.accumulate(np.where(ends, cell, np.where(follows, -1, cell - 1)))
        return np.asarray(started > ended)


@dataclass(frozen=True)
class Card:
    """It happens where the points reach the cut, and are at their peak within `reach` steps."""

    lines: tuple[tuple[Test, int], ...]
    cut: int
    reach: int
    is_alone: bool  # whether all objects compete for that peak

    @property
    def tests(self) -> set[Test]:
        return {test for test, _ in self.lines}

    def points(self, world: World, target: Target) -> Ints:
        rows = target.row_of_each_cell
        earned = (points * (world.strength(test.condition, rows) >= test.least) for test, points in self.lines)
        return np.asarray(sum(earned))

    def events(self, coverage: Coverage) -> Bools:
        target = coverage.target
        events = np.zeros(len(target.examples), dtype=bool)
        events[peaks(target, self.points(coverage.world, target), self.cut, self.reach, self.is_alone)] = True
        return events


Form = Cases | StartAndEnd | Card


def peaks(target: Target, points: Ints, cut: int, reach: int, is_alone: bool) -> Ints:
    """As the operator has them: the earlier time wins a tie, and objects that tie at one time both win."""
    examples, cells = target.examples, np.flatnonzero(points >= cut)
    line = (examples.scene if is_alone else examples.binding)[cells] * (examples.time.max() + reach + 1)
    places, which = np.unique(line + examples.time[cells], return_inverse=True)
    best = np.zeros(len(places), dtype=np.int64)
    np.maximum.at(best, which, points[cells])
    is_beaten = np.zeros(len(places), dtype=bool)
    for gap in range(1, reach + 1):
        is_near = places[gap:] - places[:-gap] <= reach
        is_beaten[gap:] |= is_near & (best[:-gap] >= best[gap:])
        is_beaten[:-gap] |= is_near & (best[gap:] > best[:-gap])
    return cells.compress(~is_beaten[which] & (points[cells] == best[which]))
