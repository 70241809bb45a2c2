"""A relational rule that has been found: its fit, its events, its held-out score and its logic."""

import time
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.relations.coverage import Coverage, names_other
from hyster_ilp.learning.relations.forms import Card, Cases, Form, StartAndEnd
from hyster_ilp.learning.relations.happenings import OfEvent
from hyster_ilp.learning.relations.logic import Section
from hyster_ilp.learning.relations.targets import Target, target_for
from hyster_ilp.learning.relations.world import Test
from hyster_ilp.learning.relations.writing import write
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scoring.matching import Score

Search = Callable[[Target], Form | None]


@dataclass(frozen=True, eq=False, repr=False)
class Rule:
    shape: Form
    coverage: Coverage
    search: Search  # that found it
    invented: tuple["Rule", ...] = ()  # the sub-events that it rests on
    was_cut_short: bool = False  # by the time limit

    @property
    def target(self) -> Target:
        return self.coverage.target

    @property
    def task(self) -> Task:
        return self.target.task

    @cached_property
    def fitted(self) -> Score:
        scoring = self.coverage.for_scoring()
        return scoring.target.score(self.shape.events(scoring))

    @property
    def tests(self) -> set[Test]:
        return self.shape.tests | ({self.target.gate} if self.target.gate else set())

    @property
    def size(self) -> int:
        return len(self.tests) + sum(own.size for own in self.invented)

    @property
    def clauses(self) -> int:
        parts = [self.shape.start, self.shape.end] if isinstance(self.shape, StartAndEnd) else [self.shape]
        return sum(len(own.clauses) for own in parts if isinstance(own, Cases))

    @property
    def form(self) -> str:
        return "scorecard" if isinstance(self.shape, Card) else "clauses"

    @property
    def kinds(self) -> set[str]:
        """Of relation, that it uses."""
        kinds = {test.condition.quantity.kind for test in self.tests}
        kinds |= {"lags" for test in self.tests if max(-test.condition.first, test.condition.last) > 1}
        others = {"third": names_other(*self.tests), "start_end": isinstance(self.shape, StartAndEnd)}
        others["cases"] = isinstance(self.shape, Cases) and self.clauses > 1
        return (kinds - {""}) | {kind for kind, is_used in others.items() if is_used}

    @property
    def events_used(self) -> set[str]:
        """By their names in logic."""
        quantities = (test.condition.quantity for test in self.tests)
        used = {own.source.name for own in quantities if isinstance(own, OfEvent)}
        return used.union(*(own.events_used for own in self.invented))

    def instants(self) -> Events:
        """What it detects in the scenes that it was learned from, if it is for an instant."""
        target, coverage, task = self.target, self.coverage, self.task
        if target.is_sampled:
            target = target_for(task, coverage.world, target.gate, most=np.iinfo(np.int64).max) or target
            coverage = Coverage(coverage.world, target)
        cells, examples = np.flatnonzero(self.shape.events(coverage)), target.examples
        names, events = coverage.world.samples.names, []
        for scene, step, *tracks in zip(
            *(own[cells].tolist() for own in (examples.scene, examples.time, *examples.tracks)), strict=True
        ):
            frame = task.scenes[scene].clock.frame(step)
            events.append(Event.of(task.scenes[scene].name, task.event, [names[own] for own in tracks], frame, frame))
        return events

    def held_out(self, folds: int, deadline: float) -> Score | None:
        """Each fold is detected by what the same search finds in the others. None if the time runs out."""
        scoring = self.coverage.for_scoring()
        learned_in, scored_in = self.target.folds(folds, scoring.target.examples)
        events = np.zeros(len(scored_in), dtype=bool)
        for held in reporting(range(folds), "Cross-validating", folds):
            if shape := self.search(self.target.only(learned_in != held)):
                events |= shape.events(scoring) & (scored_in == held)
            if time.monotonic() > deadline:
                return None
        return scoring.target.score(events)

    def resting_on(self, invented: "list[Rule]") -> "Rule":
        """Of these sub-events, with those that it needs."""
        needed = self.events_used.union(*(own.events_used for own in invented if own.task.name in self.events_used))
        return replace(self, invented=tuple(own for own in invented if own.task.name in needed))

    def rules(self, names: Names) -> RuleFile:
        section = Section(names)
        for rule in (*self.invented, self):
            write(section, rule.task, rule.shape, rule.target.gate)
        return section.file
