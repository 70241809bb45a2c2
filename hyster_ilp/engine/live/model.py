"""What a program has derived so far in one scene, moved on by each piece of its tracks."""

from collections.abc import Callable
from math import inf
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.joins.database import Database, steps_as_runs
from hyster_ilp.engine.joins.evaluation import SCENE
from hyster_ilp.engine.joins.steps import Plan
from hyster_ilp.engine.live.demands import TRACKS, Demand, Wait
from hyster_ilp.engine.live.facts import RecentFacts
from hyster_ilp.engine.live.schedule import Schedule
from hyster_ilp.engine.live.tasks import LastEvent, Task, last_before
from hyster_ilp.engine.runs import NEVER, Runs, merged, no_runs, union
from hyster_ilp.engine.stages.clause import Clause
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic
from hyster_ilp.logic.terms import plain_text
from hyster_ilp.scene.pieces import joined, since, with_objects
from hyster_ilp.scene.scene import Scene

_FORGET_EVERY = 16  # steps. Keeping a little too much is cheaper than trimming at every step


class Settled(NamedTuple):
    """A topic's result from its old mark up to its new one."""

    topic: Topic
    runs: Runs
    start: int
    stop: int


class LiveModel(Database):
    facts: RecentFacts

    def __init__(self, schedule: Schedule, scene: Scene) -> None:
        """`scene` has the scene's columns, and no steps yet."""
        self._schedule, self._recent = schedule, with_objects(scene, schedule.named)
        super().__init__(RecentFacts(self._recent, schedule.rules, None))
        self.marks = {topic: -schedule.margin for task in schedule.tasks for topic in task.topics}
        self.results |= {topic: no_runs(schedule.keys(topic)) for topic in self.marks}
        # Readers want these with the time among the keys, but only runs of time can be cut and joined.
        self._helpers = {topic: no_runs(topic.arity - 1) for topic in schedule.time_places}
        self._forgotten_at = 0

    def advance(self, piece: Scene, is_last: bool = False) -> list[Settled]:
        """The piece has the rows of the steps that are new, and a clock that counts all the steps so far."""
        self._recent, now = joined(self._recent, piece), piece.clock.count
        self.facts = RecentFacts(self._recent, self._schedule.rules, self.facts)
        self.results |= steps_as_runs(self.facts.samples.steps)
        self.marks[TRACKS], settled = now, []
        try:
            for task in self._schedule.tasks:
                settled += self._settle(task, now + self._schedule.margin if is_last else now, is_last)
        except CannotCompile as reason:
            raise HysterError(f"These rules cannot run live on these tracks, since {reason}.") from None
        if now >= self._forgotten_at + _FORGET_EVERY and not is_last:
            self._forget()
        return [own for own in settled if own.topic in self._schedule.roots]

    def _settle(self, task: Task, latest: int, is_last: bool) -> list[Settled]:
        topic = task.topics[0]
        start = self.marks[topic]
        if topic in self._schedule.timeless:  # it may hold of objects that have just come
            self.results.update(task.stage.run(self, topic))
            return []
        if start == NEVER:
            return []
        stop = latest if is_last else int(min(task.limit(self, start), latest))
        if topic.kind == Kind.INITIALLY:
            if stop > 0:
                self.results.update(task.stage.run(self, topic))
                self.marks[topic] = NEVER
            return []
        if stop <= start:
            return []
        self.span = start, stop
        found = task.stage.run(self, topic)
        new = [Settled(own, _between(found[own], start, stop), start, stop) for own in task.topics]
        for own, runs, *_ in new:
            self.marks[own] = stop
            if len(runs):
                self._store(own, union([self._stored(own), runs], 0))
        return new

    def _stored(self, topic: Topic) -> Runs:
        return self._helpers[topic] if topic in self._helpers else self.results[topic]

    def _store(self, topic: Topic, runs: Runs) -> None:
        if topic in self._helpers:
            self._helpers[topic] = runs
            keys, time = runs.moments()
            keys.insert(1 + self._schedule.time_places[topic], time)
            runs = merged(keys, np.zeros_like(time), np.zeros_like(time))
        self.results[topic] = runs

    # ---- How far a clause is settled

    def limit_of(self, demand: Demand, start: int) -> float:
        if self.marks[TRACKS] <= demand.first_step:
            return start
        limit = min((self.marks[read.topic] - read.ahead for read in demand.reads), default=inf)
        if not demand.waits or (waited := max(min(map(self._limit_of_wait, demand.waits)), start)) >= limit:
            return limit
        if not demand.before_waiting:
            return waited
        # Times at which the rest of the clause fails have nothing to wait for.
        limit = min(limit, self.marks[TRACKS])
        return int(self._runs_between(demand.before_waiting, int(waited), int(limit)).first.min(initial=int(limit)))

    def _limit_of_wait(self, wait: Wait) -> float:
        horizon = min([self.marks[wait.events], *(self.marks[topic] - near for topic, near, _ in wait.then)])
        too_late = [self.marks[wait.events] - wait.latest, *(self.marks[topic] - far for topic, _, far in wait.then)]
        return max(last_before(self.results[wait.events], horizon) - wait.ahead, min(too_late))

    # ---- What stages ask of a database

    def remembered(self, plan: Plan, compute: Callable[[], Runs]) -> Runs:
        demand = self._schedule.demands.get(plan)
        if not (demand and demand.at_given_times and self.span):
            return compute()
        return self._runs_between(demand.at_given_times, *self.span)

    def _runs_between(self, clause: Clause, start: int, stop: int) -> Runs:
        assert clause.time
        times = np.arange(start, stop)
        return clause.runs_from({SCENE: np.zeros_like(times), clause.time[0]: times}, self)

    def past(self, topic: Topic, arguments: int, steps: int) -> Runs:
        assert self.span
        start = self.span[0]
        recent = _between(self.results[topic], start - steps, start)
        return union([recent, super().past(topic, arguments, steps)], arguments) if start < 0 else recent

    # ---- Keeping memory flat

    def _forget(self) -> None:
        """Drop the results, rows and objects that no task will read again."""
        self._forgotten_at = self.marks[TRACKS]
        needed: dict[Topic, float] = dict(self.marks)
        for task in self._schedule.tasks:
            mark = self.marks[task.topics[0]]
            wanted = [(read.topic, mark - read.back) for read in task.reads]
            for read, last_event in (recall for demand in task.demands for recall in demand.recalls):
                earliest = self.results[last_event.topic].keys[-1].min(initial=NEVER)
                wanted.append((read.topic, min(earliest, mark - last_event.back - 1) - read.back))
            if isinstance(task, LastEvent):
                events = task.reads[0].topic
                wanted.append((events, last_before(self.results[events], mark)))
            for topic, time in wanted:
                needed[topic] = min(needed[topic], time)

        codes = [np.empty(0, dtype=np.int64)]
        for topic, time in needed.items():
            if topic != TRACKS and topic not in self._schedule.timeless:
                if topic.kind != Kind.INITIALLY:
                    self._store(topic, _between(self._stored(topic), int(max(time, -NEVER)), NEVER))
                codes += self._stored(topic).keys[1:]
        in_results = self.facts.object_codes[np.isin(self.facts.object_codes, np.concatenate(codes))]
        names = [plain_text(self.facts.codes.term(code)) for code in in_results.tolist()]
        self._recent = since(self._recent, int(needed[TRACKS]), {*names, *self._schedule.named})


def _between(runs: Runs, start: int, stop: int) -> Runs:
    if not len(runs):
        return runs
    cut = Runs(runs.keys, np.maximum(runs.first, start), np.minimum(runs.last, stop - 1))
    return cut.rows(cut.first <= cut.last)
