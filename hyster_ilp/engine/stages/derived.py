"""Strata with no recursion: a topic that its clauses derive, and a fluent that its effects switch."""

from collections.abc import Sequence

import numpy as np

from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.runs import Runs, inertia, merged, no_runs, union
from hyster_ilp.engine.stages.clause import Clause, runs_of
from hyster_ilp.engine.stages.rules import Rule
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.topics import Kind, Topic


class Derived(Stage):
    def __init__(self, clauses: Sequence[Clause], arguments: int, rules: Sequence[Rule] = ()) -> None:
        """`arguments` does not count the time. `rules` are what the clauses were planned from."""
        self.clauses, self._arguments, self.rules = clauses, arguments, rules

    def run(self, database: Database, topic: Topic) -> dict[Topic, Runs]:
        return {topic: runs_of(self.clauses, self._arguments, database)}


class Inertia(Stage):
    """Axioms 1 to 4 of the Event Calculus."""

    def __init__(
        self, fluent: Topic, initiating: Sequence[Clause], terminating: Sequence[Clause], leaving: Sequence[Clause]
    ) -> None:
        self._fluent, self.initiating, self._terminating, self._leaving = fluent, initiating, terminating, leaving
        self.ending = [*terminating, *leaving]
        self.clauses = [*initiating, *self.ending]

    @property
    def reads(self) -> set[Topic]:
        return super().reads | {self._fluent.as_a(Kind.INITIALLY)}

    def run(self, database: Database, topic: Topic) -> dict[Topic, Runs]:
        starts = union(
            [database.past(topic, topic.arity, 1), runs_of(self.initiating, topic.arity, database)], topic.arity
        )
        if not len(starts):
            return {topic: no_runs(topic.arity)}
        database.results[topic.possible] = starts.timeless
        ends = runs_of(self._terminating, topic.arity, database)
        keys, time = runs_of(self._leaving, topic.arity, database).moments()
        # Leaving ends only what is already under way. That matters only where it starts in the same step.
        is_tie = starts.index().earliest(keys, time) == time
        counts = np.ones(len(time), dtype=bool)
        while True:
            left = merged([key[counts] for key in keys], time[counts], time[counts])
            state = inertia(starts, union([ends, left], topic.arity), database.facts.samples.steps)
            should_count = ~is_tie | (state.index().earliest(keys, time - 1) == time - 1) if is_tie.any() else counts
            if (should_count == counts).all():
                return {topic: state}
            counts = should_count
