"""A problem in the words that every external engine gets, and the way back from an engine's rules.

Names are made by us from letters, digits and underscores, so nothing from a user's data reaches an engine as code.
"""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property

from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.engines.thinning import Example, Thinning, thin
from hyster_ilp.learning.hypothesis import Condition, T, V
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.theory import Conjunction, Test
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.rule_file import parse_rule_file
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Literal, Var, identifier, subterms, variables

HEAD = "event"
_SUFFIXES = {"": "holds", "either": "holds", "not": "fails", "!=": "differs", "<": "at_most", ">=": "at_least"}


@dataclass(frozen=True)
class Predicate:
    """One with bounds is `name(Bound)`. An example then has `name_value(V)`, and `name_bound` lists the bounds."""

    name: str
    column: int
    bounds: dict[int, int]  # by level; empty if it simply holds or not
    upper: bool  # whether V must be at most the bound, and not at least

    @property
    def comparison(self) -> str:
        return "<=" if self.upper else ">="


class Sheet:
    def __init__(self, problem: Problem, settings: Thinning) -> None:
        # An engine works on one table. Other objects are brought in only where they are asked for, or needed.
        wants_others = problem.modes is not None or not problem.task.objects
        self._table = len(problem.tables) - 1 if wants_others else 0
        features = problem.tables[self._table]
        if (
            not features.columns
            or not (problem.examples.label[features.cell if features.cell is not None else ...] >= 0).any()
        ):
            raise HysterError(f"No condition that the modes allow has a value where {problem.task.event} is labelled.")
        thinned, names = thin(problem, self._table, settings), Names([HEAD])
        self.examples = thinned.examples
        self.predicates = [
            _predicate(features.columns[column], column, levels, names)
            for column, levels in zip(thinned.columns, thinned.levels, strict=True)
        ]
        positives = sum(example.positive for example in self.examples)
        self.remarks = (
            f"The task was thinned to {len(self.predicates)} of {len(features.columns):,} candidate conditions, "
            f"{positives:,} of {problem.examples.labels:,} positives,",
            f"and {len(self.examples) - positives:,} negatives from {len(problem.examples):,} cases, hardest first.",
        )

    def facts(self, example: Example) -> Iterator[Fn]:
        for predicate, level in zip(self.predicates, example.levels, strict=True):
            if level:
                yield (
                    Fn(f"{predicate.name}_value", (predicate.bounds[level],))
                    if predicate.bounds
                    else Fn(predicate.name)
                )

    def read_rules(self, engine: str, text: str) -> list[Conjunction]:
        """The engine's rules, in clingo's syntax. An example that it returns as a fact is no rule."""
        try:
            statements = parse_rule_file(text, f"{engine}'s output").statements
        except HysterError as error:
            fault = "an unsafe rule" if "a value" in str(error) else "something that is not a rule"
            raise HysterError(f"{engine} returned {fault}: {error}") from None
        rules = [self._conjunction(engine, statement) for statement in statements if not _is_example(statement)]
        if not rules:
            found = f"only {len(statements):,} of its own examples, memorised" if statements else "an empty theory"
            raise HysterError(
                f"{engine} returned {found}. No rule within its limits fits the labels well enough. "
                "Offer other conditions with --modes or --background, or label more events."
            )
        return rules

    @cached_property
    def _tests(self) -> dict[Fn, Test]:
        return {
            Fn(predicate.name, () if bound is None else (bound,)): Test(predicate.column, level)
            for predicate in self.predicates
            for level, bound in (predicate.bounds.items() or [(1, None)])
        }

    def _conjunction(self, engine: str, rule: Statement) -> Conjunction:
        own = variables(*rule.heads)  # Aleph's variable for the example
        atoms = [Fn(atom.name, tuple(arg for arg in atom.args if arg not in own)) for atom in rule.atoms]
        plain = rule.normal and all(isinstance(item, Literal) and not item.negated for item in rule.body)
        if not plain or rule.heads[0].name != HEAD or any(atom not in self._tests for atom in atoms):
            raise HysterError(f"{engine} returned a rule that is outside its task: {rule.text}")
        if not atoms:
            raise HysterError(f"{engine} returned a rule with no conditions, which would hold at every time.")
        strictest = {test.column: test for test in sorted(self._tests[atom] for atom in atoms)}
        return Conjunction(self._table, tuple(strictest.values()))


def _is_example(statement: Statement) -> bool:
    return statement.normal and not statement.body and bool(statement.heads[0].args)


def _predicate(column: Column, number: int, levels: Sequence[int], names: Names) -> Predicate:
    operator = column.condition.operator
    bounds = {
        level: int(str(column.bounds[level - 1])) - (operator == "<") for level in levels if operator in ("<", ">=")
    }
    return Predicate(names.new(_name(column.condition)), number, bounds, upper=operator == "<")


def _name(condition: Condition) -> str:
    """Such as `speed_a_before_1_at_least`. Only the engine and `--keep` see it."""
    parts = [
        term
        for term in subterms(condition.atom, *([condition.bound] if condition.operator in ("!=", "either") else []))
        if term not in (T, V)
    ]
    words = [term.name if isinstance(term, Fn | Var) else str(term) for term in parts]
    first, last = condition.steps
    if first == last:
        words += [f"{'before' if first < 0 else 'after'} {abs(first)}"] * bool(first)
    if first != last or condition.scope == "nobody":
        words.insert(0, condition.scope)
    suffix = _SUFFIXES[condition.operator]
    return identifier(f"{re.sub(r'[^a-z0-9]+', '_', ' '.join(words).lower()).strip('_')[:60]}_{suffix}", "condition")
