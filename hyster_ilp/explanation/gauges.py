"""The values that a rule's thresholds are compared with, at every time and for all objects at once."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from math import inf

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.engine.evaluation import ROW, SCENE, Table, evaluate
from hyster_ilp.engine.planning import Plan, mentioned, parameters, plan
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.splitting import NOW
from hyster_ilp.engine.unfolding import Conjunction, DoesNotSplit, Lookup, Negation, Unfolder
from hyster_ilp.explanation.clauses import Clauses, Item, terms_of
from hyster_ilp.explanation.proofs import FAILS
from hyster_ilp.explanation.quantities import (
    MIRRORED,
    OPPOSITE,
    ORDERINGS,
    comparison_in,
    meanings,
    quantities_in,
    shortfall,
)
from hyster_ilp.explanation.vicinity import rules_for
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HAPPENS, Statement, lasting_part
from hyster_ilp.logic.terms import COMPARE, Compare, Fn, Literal, Parameter, Signature, Term, Var, variables

_VALUE = Var("#value")
_OBJECTS = (Var("#first"), Var("#second"))


@dataclass(frozen=True)
class Threshold:
    meaning: Compare  # of a quantity, with the bound as the rule has it
    value: int
    statement: Statement

    @property
    def name(self) -> str:
        return self.meaning.right.name if isinstance(self.meaning.right, Fn) else ""

    @property
    def key(self) -> object:
        """The same wherever one constant bounds one kind of quantity."""
        return (self.name, *(own.name for own in quantities_in(self.meaning.left))) if self.name else self


@dataclass(frozen=True, eq=False)
class Gauge:
    threshold: Threshold
    relation: str  # that the value must have to the threshold, with any negations around it applied
    of_all: bool  # whether each of several values must, and not only one
    plan: Plan
    objects: list[Var]  # what the plan calls the event's

    def passes(self, values: Floats) -> Bools:
        return np.asarray(COMPARE[self.relation](values, self.threshold.value))


@dataclass(frozen=True, eq=False)
class Test:
    """One comparison, or else a plan. Where a negation fails, the nearest of its gauges says by how much."""

    gauges: list[Gauge]
    plan: Plan | None


@dataclass(frozen=True, eq=False)
class Way:
    """One way in which an event can happen, start or end: a clause, with one definition of each helper."""

    part: str  # "start", "end", or empty
    lead: int  # steps from the event to the time at which its objects are in view
    objects: list[Var]
    tests: list[Test]  # its conditions, but for those on events and fluents

    @property
    def gauges(self) -> list[Gauge]:
        return [gauge for test in self.tests for gauge in test.gauges]


class Gauges:
    """For one event. A clause that NumPy cannot evaluate has none."""

    def __init__(self, rules: Program, event: Signature) -> None:
        self._rules, self._objects = rules_for(rules, event), _OBJECTS[: event.arity]
        self._clauses = Clauses(self._rules)
        self._thresholds: dict[str, Threshold] = {}
        marked = replace(self._rules, statements=tuple(map(self._marked, self._rules.statements)))
        unfolder = Unfolder(marked)
        unfolded = []
        for statement in marked.statements:
            for subject in statement.subjects(HAPPENS) if statement.normal else ():
                if (own := lasting_part(subject) or subject).signature == event:
                    part, time = subject.name * bool(lasting_part(subject)), rules.resolve(statement.heads[0].args[1])
                    with suppress(DoesNotSplit):
                        unfolded += [(part, own, time, body) for body in unfolder.unfold(tuple(statement.conditions))]
        # A helper may come again under a negation, to suppress repeats. Its thresholds count where they come first.
        self._depths: dict[str, int] = {}
        for depth, _, comparison in (found for *_, body in unfolded for found in _comparisons(body)):
            (name,) = parameters(comparison)
            self._depths[name] = min(depth, self._depths.get(name, depth))
        self.ways: list[Way] = []
        for way in unfolded:
            with suppress(DoesNotSplit):
                self.ways.append(self._way(*way))

    def cells(self, facts: SceneFacts, scene: Ints, time: Ints, lead: int) -> Iterator[Table]:
        """A row for each of these times, and each choice of the event's objects among those in view."""
        seen = Var("#seen")
        steps: Conjunction = tuple(Lookup(Signature("on_camera", 2), (var,), seen, ()) for var in self._objects)
        steps += (Compare(_OBJECTS[0], "!=", _OBJECTS[1]),) * (len(self._objects) == 2)
        table = {SCENE: scene, NOW: time, seen: time + lead}
        return evaluate(plan(steps, [NOW, seen], (), [NOW, *self._objects]), table, facts, "")

    def table(self, scene: Ints, time: Ints, tracks: Sequence[Ints]) -> Table:
        return {SCENE: scene, NOW: time, **dict(zip(self._objects, tracks, strict=True))}

    def tracks(self, cells: Table) -> list[Ints]:
        return [cells[var] for var in self._objects]

    def values(self, gauge: Gauge, cells: Table, facts: SceneFacts) -> Floats:
        """For each cell, the value that decides. NaN where there is none."""
        greatest = (gauge.relation in (">", ">=")) != gauge.of_all
        values = np.full(len(cells[SCENE]), np.nan)
        for found in self._rows(gauge.plan, gauge.objects, cells, facts):
            (np.fmax if greatest else np.fmin).at(values, found[ROW], found[_VALUE].astype(float))
        return values

    def misfit(self, way: Way, cells: Table, facts: SceneFacts, limit: float = inf) -> Floats:
        """For each cell, how far the conditions are from holding, as proofs reckon it. It stops adding at `limit`."""
        total, rows = np.zeros(len(cells[SCENE])), np.arange(len(cells[SCENE]))
        for test in way.tests:
            missed = np.full(len(rows), FAILS if test.plan else 2 * FAILS)
            for gauge in test.gauges:
                values = self.values(gauge, cells, facts)
                fails = ~gauge.passes(values)
                missed = np.fmin(missed, np.where(fails, shortfall(values, gauge.threshold.value), np.nan))
                missed *= fails | bool(test.plan)
            for found in self._rows(test.plan, way.objects, cells, facts) if test.plan else ():
                missed[found[ROW]] = 0
            total[rows] += missed
            if not (open_ := total[rows] < limit).all():
                rows, cells = rows[open_], {name: column[open_] for name, column in cells.items()}
        return total

    def _rows(self, steps: Plan, objects: list[Var], cells: Table, facts: SceneFacts) -> Iterator[Table]:
        facts.parameters = {name: threshold.value for name, threshold in self._thresholds.items()}
        table = {SCENE: cells[SCENE], NOW: cells[NOW], ROW: np.arange(len(cells[SCENE]))}
        return evaluate(steps, table | dict(zip(objects, self.tracks(cells), strict=True)), facts, "the rules")

    def _marked(self, statement: Statement) -> Statement:
        """With a parameter in place of each threshold, which is then still known once helpers are unfolded."""
        found = meanings(tuple(statement.conditions), self._clauses)

        def mark(item: Item) -> Item:
            for meaning in self._bounds(item, found):
                value = value_of(self._rules.resolve(meaning.right), {})
                if meaning.operator in ORDERINGS and isinstance(value, int) and meaning.right in terms_of(item):
                    self._thresholds[name := str(len(self._thresholds))] = Threshold(meaning, value, statement)
                    terms = [*terms_of(item)]
                    terms[terms.index(meaning.right)] = Parameter(name)
                    if isinstance(item, Compare):
                        return Compare(terms[0], item.operator, terms[1])
                    return replace(item, atom=Fn(item.atom.name, tuple(terms)))
            return item

        return replace(statement, body=tuple(map(mark, tuple(statement.conditions)))) if statement.normal else statement

    def _bounds(self, item: Item, found: dict[Var, Term]) -> Iterator[Compare]:
        """What the condition compares: itself, or in a helper that may be given its threshold."""
        if meaning := comparison_in(Literal(item.atom) if isinstance(item, Literal) else item, found):
            yield meaning
        elif isinstance(item, Literal) and self._clauses.is_helper(item.atom):
            for body in self._clauses.instances(item.atom):
                inner = (comparison_in(own, meanings(body, self._clauses)) for own in body)
                yield from (own for own in inner if own and any(own.right is term for term in item.atom.args))

    def _way(self, part: str, event: Fn, time: Term, conjunction: Conjunction) -> Way:
        if len(variables(*event.args)) < len(event.args):
            raise DoesNotSplit
        own, when = variables(*event.args), variables(time)
        lead = value_of(time, dict.fromkeys(when, 0))

        def planned(items: Conjunction, wanted: Sequence[Var] = ()) -> Plan:
            return plan((Compare(NOW, "=", time), *items), [NOW, *own], own, wanted)

        def gauges(items: Conjunction) -> list[Gauge]:
            found: dict[str, Gauge] = {}
            for depth, context, comparison in _comparisons(items):
                (name,) = parameters(comparison)
                if depth == self._depths[name] and name not in found:
                    relation = OPPOSITE[comparison.operator] if depth % 2 else comparison.operator
                    steps = planned((*context, Compare(_VALUE, "=", comparison.left)), [_VALUE])
                    found[name] = Gauge(self._thresholds[name], relation, depth > 0, steps, own)
            return list(found.values())

        tests = []
        for group in _groups(tuple(item for item in conjunction if not isinstance(item, Literal)), {*own, *when}):
            context = tuple(item for item in group if not parameters(item))
            tests += [Test([], planned(group))] if context == group else []
            for item in (item for item in group if parameters(item)):
                if found := gauges((*context, item)):
                    tests.append(Test(found, planned((*context, item)) if isinstance(item, Negation) else None))
        tests.sort(key=lambda test: test.plan is not None)
        return Way(part, -lead if when and isinstance(lead, int) else 0, own, tests)


def _groups(items: Conjunction, shared: set[Var]) -> list[Conjunction]:
    """The conditions, in groups that have no variables in common but the shared ones."""
    groups: list[Conjunction] = []
    for item in items:
        own = _variables((item,)) - shared
        linked = [group for group in groups if own & _variables(group)]
        groups = [
            *(group for group in groups if group not in linked),
            (*(one for group in linked for one in group), item),
        ]
    return groups


def _variables(items: Conjunction) -> set[Var]:
    return mentioned(items).union(*(item.values for item in items if isinstance(item, Lookup)))


def _comparisons(
    items: Conjunction, outer: Conjunction = (), depth: int = 0
) -> Iterator[tuple[int, Conjunction, Compare]]:
    """Each comparison with a threshold, the negations around it, and the conditions that give it its value."""
    context = (*outer, *(item for item in items if not parameters(item)))
    for item in items:
        if isinstance(item, Negation):
            for alternative in item.alternatives:
                yield from _comparisons(alternative, context, depth + 1)
        elif isinstance(item, Compare) and item.operator in ORDERINGS and len(parameters(item)) == 1:
            if isinstance(item.right, Parameter):
                yield depth, context, item
            elif isinstance(item.left, Parameter):
                yield depth, context, Compare(item.right, MIRRORED[item.operator], item.left)
