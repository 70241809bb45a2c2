"""How far each kind of stage can be settled."""

from collections.abc import Sequence
from dataclasses import dataclass
from math import inf
from typing import Protocol

import numpy as np

from hyster_ilp.engine.live.demands import Demand, Read
from hyster_ilp.engine.runs import NEVER, Runs, inertia, merged, union
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.topics import Topic


class Progress(Protocol):
    """How far a scene has been settled."""

    marks: dict[Topic, int]
    results: dict[Topic, Runs]

    def limit_of(self, demand: Demand, start: int) -> float:
        """The time before which the clause is settled, given that it is before `start`."""


@dataclass(eq=False)
class Task:
    """A stage that needs no help. The database limits its clauses to the new times, and gives it its own past."""

    stage: Stage
    topics: Sequence[Topic]
    demands: list[Demand]

    def limit(self, progress: Progress, start: int) -> float:
        """Where its topics' mark can move to from `start`."""
        return min((progress.limit_of(demand, start) for demand in self.demands), default=inf)

    @property
    def reads(self) -> list[Read]:
        return [read for demand in self.demands for read in demand.reads]


@dataclass(eq=False)
class NextEvent(Task):
    """The next event is known for the times before the latest one."""

    events: Topic

    def limit(self, progress: Progress, start: int) -> float:
        return int(progress.results[self.events].last.max(initial=start))


class LastEvent(Task):
    """The latest event must be remembered, however long ago it was."""


@dataclass(eq=False)
class Bout(Task):
    """A bout is settled at once, except while it is still too short or in a gap that may yet be bridged."""

    inputs: tuple[Topic, ...]  # where it starts, and where it ends
    least: int
    gap: int

    def limit(self, progress: Progress, start: int) -> float:
        holds, ends = self.inputs
        known = min(progress.marks[holds], progress.marks[ends])
        on = inertia(progress.results[holds], progress.results[ends], np.array([known]))
        # Where a bout is on, its start may as well hold. So the start itself need not be remembered.
        progress.results[holds] = union([progress.results[holds], on], holds.arity)
        bridged = merged(on.keys, on.first, on.last, self.gap)
        may_go_on = bridged.rows(bridged.last + self.gap + 1 >= known)
        is_long_enough = may_go_on.last - may_go_on.first + 1 >= self.least
        return int(np.where(is_long_enough, may_go_on.last + 1, may_go_on.first).min(initial=known))


def last_before(events: Runs, horizon: float) -> float:
    """The time of the latest event before the horizon."""
    earlier = events.last[events.first < horizon]
    return min(int(earlier.max()), horizon - 1) if len(earlier) else -NEVER
