"""Improving existing rules with few edits. The table proposes each edit, and a run of the rules judges it."""

import time
from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from difflib import unified_diff

from hyster_ilp.base.errors import HysterError, counted, suggest
from hyster_ilp.engine.detection import Engine, events_of
from hyster_ilp.engine.solver import NotOneAnswerSet
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.revision.cards import CardProposer, lines_in
from hyster_ilp.learning.revision.edits import Edit
from hyster_ilp.learning.revision.proposals import Proposer
from hyster_ilp.learning.search.cost import Cost
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.logic.parts import independent_parts
from hyster_ilp.logic.program import Program
from hyster_ilp.scoring.matching import Score

_MOST_EDITS = 8  # for one event


@dataclass(frozen=True)
class Revision:
    rules: Program
    edits: list[str]
    before: dict[str, Score]
    after: dict[str, Score]
    difference: str

    @property
    def text(self) -> str:
        lines = [f"Revised with {counted(len(self.edits), 'edit')}.", *(f"  {edit}." for edit in self.edits)]
        lines += [
            f"{event}, on the labelled scenes: F1 from {self.before[event].f1:.3f} to {after.f1:.3f}."
            for event, after in self.after.items()
        ]
        return "".join(f"% {line}\n" for line in lines) + "\n" + self.rules.text()


def revise(start: Program, problems: Sequence[Problem], settings: SearchSettings, engine: Engine) -> Revision:
    deadline, rules, made = time.monotonic() + settings.time_limit, start, []
    for event in (problem.task.event for problem in problems):
        if event not in start.events:
            raise HysterError(f"The starting rules do not define {event}.{suggest(event, start.events)}")
    revisers = [_Reviser(start, problem, settings, engine, deadline) for problem in problems]
    for reviser in revisers:
        for edit in reviser.edits(rules):
            rules = edit.rules
            made.append(edit.description)
    lines = unified_diff(start.logic().splitlines(), rules.logic().splitlines(), "before", "after", lineterm="", n=1)
    before, after = ({reviser.task.event: reviser.score(own) for reviser in revisers} for own in (start, rules))
    if made:
        rules = replace(rules, assumptions=rules.assumptions.fitted_to(problems[0].task.scenes))
    return Revision(rules, made, before, after, "\n".join(lines))


class _Reviser:
    def __init__(
        self, start: Program, problem: Problem, settings: SearchSettings, engine: Engine, deadline: float
    ) -> None:
        self.task = problem.task
        has_card = self.task.lasting and len(self.task.objects) <= 2 and lines_in(start, self.task.name)
        self._proposer = CardProposer(self.task) if has_card else Proposer(problem, settings)
        self._engine, self._deadline = engine, deadline
        self._cost = Cost(problem.examples, [], settings.miss_weight)
        self._price = 2 * self._cost.of_typical_test  # to say where an edit is, and what it is

    def edits(self, rules: Program) -> Iterator[Edit]:
        """The best edit each time, for as long as it is worth its price."""
        errors = self._errors(rules)
        for _ in range(_MOST_EDITS):
            options = []
            for edit in self._proposer.edits(rules):
                if time.monotonic() > self._deadline:
                    break
                with suppress(NotOneAnswerSet):
                    options.append((self._errors(edit.rules) + edit.size * self._price, edit))
            cost, best = min(options, key=lambda option: option[0], default=(errors, None))
            if best is None or cost >= errors:
                return
            rules, errors = best.rules, cost - best.size * self._price
            yield best

    def score(self, rules: Program) -> Score:
        """The scenes were prepared for the starting rules, and no edit changes what they need."""
        part = next((part for part in independent_parts(rules) if self.task.event in part.events), rules)
        scenes = self.task.scenes
        return self.task.score(events_of(scenes, self._engine.histories(scenes, part), part))

    def _errors(self, rules: Program) -> float:
        hits, false_alarms, _ = self.score(rules)
        return float(self._cost.of_errors(hits, hits + false_alarms))
