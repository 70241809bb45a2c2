"""One way in which a rule can hold, planned and ready to give its runs."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.engine.codes import is_number
from hyster_ilp.engine.joins.conditions import FIRST, LAST, Condition, Conjunction, Lookup, Stored, mentioned
from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.joins.evaluation import SCENE, Table, all_scenes, codes_of, evaluate
from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.joins.steps import Plan
from hyster_ilp.engine.runs import Runs, merged, no_runs, union
from hyster_ilp.engine.topics import CannotCompile
from hyster_ilp.logic.terms import Signature, Var

_TIME = Signature("time", 1)
_PIECES_AT_ONCE = 64  # after this many, their runs are merged, so that a long recording's take little memory


@dataclass(frozen=True, eq=False)
class Clause:
    plan: Plan
    keys: tuple[Var, ...]
    time: tuple[Var, Var] | None  # the first and last time of each row
    where: str
    in_scene_only: bool = False
    # What it was planned from, for planning it again with its time given.
    conjunction: Conjunction = ()
    head_time: Var | None = None

    def runs(self, database: Database) -> Runs:
        return database.remembered(self.plan, lambda: self._runs(database))

    def runs_from(self, table: Table, database: Database) -> Runs:
        """For a plan that is given some of its variables."""
        if self._lacks_a_topic(database):
            return no_runs(len(self.keys))
        return self._as_runs(evaluate(self.plan, table, database, self.where), database)

    def _lacks_a_topic(self, database: Database) -> bool:
        return any(not len(database[topic]) for topic in self.plan.cannot_do_without)

    def _runs(self, database: Database) -> Runs:
        if self._lacks_a_topic(database):
            return no_runs(len(self.keys))
        rest, table = database.head_start(self.plan, self.where) or (self.plan, all_scenes(database))
        runs = self._as_runs(evaluate(rest, table, database, self.where), database)
        return runs.within(database.facts.samples.steps) if self.in_scene_only else runs

    def _as_runs(self, pieces: Iterable[Table], database: Database) -> Runs:
        done: list[Runs] = []
        latest: list[Runs] = []
        for piece in pieces:
            keys = [piece[SCENE], *(codes_of(key, piece, self.plan, database) for key in self.keys)]
            first = last = np.zeros_like(keys[0])
            if self.time:
                first, last = (codes_of(own, piece, self.plan, database) for own in self.time)
                if not is_number(first).all():
                    raise CannotCompile(f"{self.where} has a name for a time")
            latest.append(merged(keys, first, last))
            if len(latest) == _PIECES_AT_ONCE:
                done, latest = [*done, union(latest, len(self.keys))], []
        return union([*done, *latest], len(self.keys))


def planned(conjunction: Conjunction, keys: Sequence[Var], time: Var | None, where: str) -> Clause:
    return replace(_planned(conjunction, keys, time, where), conjunction=conjunction, head_time=time)


def _planned(conjunction: Conjunction, keys: Sequence[Var], time: Var | None, where: str) -> Clause:
    if time is None:
        return Clause(plan(conjunction, (), (), keys), tuple(keys), None, where)
    match [item for item in conjunction if time in mentioned(item) and not says_in_scene(item, time)]:
        # The time only passes through, as from an event to its effect. So runs need not be taken a step at a time.
        case [Stored() as source] if source.time == time:
            rest = (item for item in conjunction if time not in mentioned(item))
            steps = plan((replace(source, whole_runs=True), *rest), (), (), [*keys, FIRST, LAST])
            return Clause(
                steps, tuple(keys), (FIRST, LAST), where, any(says_in_scene(own, time) for own in conjunction)
            )
    return Clause(plan(conjunction, (), (), [*keys, time]), tuple(keys), (time, time), where)


def says_in_scene(condition: Condition, time: Var) -> bool:
    """Whether it is `time(T)`."""
    return isinstance(condition, Lookup) and condition.predicate == _TIME and condition.time == time


def runs_of(clauses: Iterable[Clause], arguments: int, database: Database) -> Runs:
    return union((clause.runs(database) for clause in clauses), arguments)
