"""The shortlist: the engine gets a table of a few conditions that the native search picked, with no variables."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools
from hyster_ilp.base.errors import HysterError, counted
from hyster_ilp.learning.decoding.decoders import Decoding
from hyster_ilp.learning.engines.posing import Ask, Deadline, Fit
from hyster_ilp.learning.engines.sheet import HEAD, Example, Fact, Predicate, Sheet, predicate_name
from hyster_ilp.learning.engines.theories import Rule, Use
from hyster_ilp.learning.engines.thinning import Thinning, thin
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.polishing import with_best_decoding
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Conjunction, Test, Theory
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.learning.writing.names import Names


class Shortlist:
    def __init__(self, problem: Problem, settings: Thinning, max_conditions: int, deadline: Deadline) -> None:
        self._problem, self._settings, self._deadline = problem, settings, deadline
        self._max_conditions, self.examples = max_conditions, problem.examples
        # An engine works on one table. Other objects are brought in only where they are asked for, or needed.
        wants_others = problem.modes is not None or not problem.task.objects
        self._table = len(problem.tables) - 1 if wants_others else 0
        features = problem.tables[self._table]
        label = self.examples.label[features.cell if features.cell is not None else ...]
        if not features.columns or not (label >= 0).any():
            raise HysterError(f"No condition that the modes allow has a value where {problem.task.event} is labelled.")
        self._columns = features.columns

    def fit(self, ask: Ask, among: Bools) -> Fit:
        limits = SearchSettings(max_conditions=self._max_conditions, time_limit=self._deadline.left())
        objective = self._problem.objective(limits, None if among.all() else np.flatnonzero(among))
        thinned, names = thin(objective, self._table, self._settings), Names([HEAD])
        columns = [self._columns[number] for number in thinned.columns]
        predicates = [_predicate(column, levels, names) for column, levels in zip(columns, thinned.levels, strict=True)]
        examples = [Example(row.positive, _facts(columns, row.levels), row.weight) for row in thinned.examples]
        sheet = Sheet(predicates, examples)
        numbers = {predicate.name: number for predicate, number in zip(predicates, thinned.columns, strict=True)}
        clauses = tuple(self._conjunction(rule, numbers) for rule in ask(sheet))
        theory = with_best_decoding(objective, objective.costed(Theory(clauses, Decoding())), ranked=True)
        remarks = (
            f"The task was thinned to a shortlist of {len(predicates)} of {len(self._columns):,} conditions, which the "
            "native search picked.",
            f"The engine had {sheet.positives:,} of {counted(objective.examples.labels, 'positive')} and "
            f"{len(examples) - sheet.positives:,} of {counted(thinned.negatives, 'negative')}, hardest first.",
            "learner.shortlist=false gives it the first-order task instead.",
        )
        whole = objective if among.all() else self._problem.objective(limits)
        return Fit(replace(objective.hypothesis(theory), remarks=remarks), whole.events(theory), sheet)

    def _conjunction(self, rule: Rule, numbers: dict[str, int]) -> Conjunction:
        strictest = {test.column: test for test in sorted(self._test(use, numbers[use.predicate]) for use in rule)}
        return Conjunction(self._table, tuple(strictest.values()))

    def _test(self, use: Use, number: int) -> Test:
        if use.bound is None:
            return Test(number, 1)
        bounds = [_bound(self._columns[number], level + 1) for level in range(len(self._columns[number].bounds))]
        if use.bound not in bounds:
            raise HysterError(
                f"The bound {use.bound} of {use.predicate} is outside its task. The nearest in the shortlist is "
                f"{min(bounds, key=lambda bound: abs(bound - (use.bound or 0)))}. A first-order task takes any."
            )
        return Test(number, bounds.index(use.bound) + 1)


def _is_numeric(column: Column) -> bool:
    return column.condition.operator in ("<", ">=")


def _bound(column: Column, level: int) -> int:
    """An engine's upper bound is one that the value may reach."""
    return int(str(column.bounds[level - 1])) - (column.condition.operator == "<") if _is_numeric(column) else 0


def _predicate(column: Column, levels: Sequence[int], names: Names) -> Predicate:
    bounds = tuple(_bound(column, level) for level in levels if _is_numeric(column))
    name = names.new(predicate_name(column.condition, with_objects=True))
    return Predicate(name, 0, bounds, upper=column.condition.operator == "<")


def _facts(columns: Sequence[Column], levels: Sequence[int]) -> tuple[Fact, ...]:
    numbered = enumerate(zip(columns, levels, strict=True))
    return tuple(Fact(number, (), 0, _bound(column, level)) for number, (column, level) in numbered if level)
