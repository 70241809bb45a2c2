"""Running a plan in NumPy, on a table with a column for each variable and a row for each binding."""

from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes, ranges
from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.limits import Budget
from hyster_ilp.engine.planning import Assign, Exclude, Join, Plan, Step
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.unfolding import Lookup
from hyster_ilp.logic.terms import COMPARE, Compare, Fn, Op, Parameter, Term, Var
from hyster_ilp.scene.names import LARGEST

Table = dict[Var, Ints]  # a variable for an object holds tracks; any other holds codes
SCENE, ROW = Var("#scene"), Var("#row")  # every table has a scene column; a row column is carried along
_ROWS_AT_ONCE = 32_768  # small enough to stay in the processor's cache
_LONGEST_INTERVAL = 1_000_000


def evaluate(plan: Plan, table: Table, facts: SceneFacts, where: str) -> Iterator[Table]:
    """The rows that satisfy the plan, a piece at a time."""
    for start in range(0, len(table[SCENE]), _ROWS_AT_ONCE):
        evaluation = _Evaluation(plan, facts, where, Budget())
        yield from evaluation.run(0, {name: column[start : start + _ROWS_AT_ONCE] for name, column in table.items()})


@dataclass(frozen=True)
class _Evaluation:
    plan: Plan
    facts: SceneFacts
    where: str
    budget: Budget

    def run(self, first: int, table: Table) -> Iterator[Table]:
        for index in range(first, len(self.plan.steps)):
            step, keep = self.plan.steps[index], self.plan.keep[index + 1] | {SCENE, ROW}
            defined: list[Bools] = []
            if isinstance(step, Join) or (isinstance(step, Assign) and _bounds(step.term)):
                for piece in self._multiply(step, table, keep, defined):
                    self.budget.check(self.where)
                    yield from self.run(index + 1, piece)
                return
            table = self._apply(step, table, defined)
            table = {name: column for name, column in table.items() if name in keep}
            if defined and not (holds := np.logical_and.reduce(defined)).all():
                rows = np.flatnonzero(holds)
                if not len(rows):
                    return
                table = {name: column.take(rows) for name, column in table.items()}
            if self.plan.leaves_duplicates[index]:  # copies of a row are next to each other
                distinct = changes(*table.values())
                table = {name: column[distinct] for name, column in table.items()}
        yield table

    def _apply(self, step: Step, table: Table, holds: list[Bools]) -> Table:
        """The table with any new columns. The conditions that rows have to meet are added to `holds`."""
        match step:
            case Compare(left, _, right) if bounds := _bounds(right):
                value, low, high = (self._column(term, table, holds) for term in (left, *bounds))
                holds.append((low <= value) & (value <= high))
            case Compare(left, relation, right):
                holds.append(COMPARE[relation](self._column(left, table, holds), self._value(right, table, holds)))
            case Assign(variable, term):
                return table | {variable: self._column(term, table, holds)}
            case Lookup(predicate, objects, time, outputs, about):
                times = None if time is None else self._column(time, table, holds)
                tracks = [table[name] for name in objects]
                found, values = look_up(self.facts, predicate, table[SCENE], tracks, times, about)
                holds.append(found)
                return table | dict(zip(outputs, values, strict=True))
            case Exclude(plans, needs):
                rows = np.arange(len(table[SCENE]))
                holds.append(np.ones(len(rows), dtype=bool))
                inner = {name: table[name] for name in (SCENE, *needs)} | {ROW: rows}
                for plan in plans:
                    for satisfied in evaluate(plan, inner, self.facts, self.where):
                        holds[-1][satisfied[ROW]] = False
        return table

    def _multiply(self, step: Join | Assign, table: Table, keep: frozenset[Var], holds: list[Bools]) -> Iterator[Table]:
        samples, scene, choices = self.facts.samples, table[SCENE], None
        if isinstance(step, Assign):
            starts, high = (self._column(term, table, holds) for term in _bounds(step.term))
            lengths = np.maximum(high - starts + 1, 0)
            if lengths.max() > _LONGEST_INTERVAL:
                raise HysterError(f"{self.where}: an interval has more than {_LONGEST_INTERVAL:,} values.")
        elif step.time is None:
            starts, lengths = samples.first_track[scene], samples.track_count[scene]
        else:
            choices, starts, lengths = samples.in_view(scene, self._column(step.time, table, holds))
        for defined in holds:
            lengths = lengths * defined
        cuts = np.flatnonzero(np.diff(np.cumsum(lengths) // _ROWS_AT_ONCE)) + 1
        for first, stop in zip([0, *cuts], [*cuts, len(lengths)], strict=True):
            source, values = ranges(starts[first:stop], lengths[first:stop])
            if len(source):
                piece = {name: column[first:stop].take(source) for name, column in table.items() if name in keep}
                yield piece | {step.variable: values if choices is None else choices.take(values)}

    def _column(self, term: Term, table: Table, defined: list[Bools]) -> Ints:
        value = self._value(term, table, defined)
        return value if value.ndim else np.full(len(table[SCENE]), value)

    def _value(self, term: Term, table: Table, defined: list[Bools]) -> Ints:
        if isinstance(term, Var):
            return self.facts.object_codes[table[term]] if term in self.plan.objects else table[term]
        if isinstance(term, Parameter):
            return np.asarray(self.facts.parameters[term.name])
        if isinstance(term, int | Fn):
            return np.asarray(self.facts.code(term))
        operands = [self._value(arg, table, defined) for arg in term.args]
        if term.operator in ("/", "\\") and not operands[1].all():
            warn(f"{self.where}: divides by zero for some objects and times, where the rule does not apply.")
            defined.append(np.broadcast_to(operands[1] != 0, table[SCENE].shape))
            operands[1] = np.where(operands[1] == 0, 1, operands[1])
        result = np.asarray(_calculate(term.operator, *operands))
        if result.max() > LARGEST or result.min() < -LARGEST - 1:
            raise HysterError(
                f"{self.where}: a result is past clingo's largest integer, {LARGEST}. "
                "Divide earlier, or use a smaller scale."
            )
        return result


def look_up(facts, predicate, scene, tracks, times, about):  # type: ignore[no-untyped-def]
    if hasattr(about, "family"):
        return facts.related([about], tracks, times)[0], []
    return facts.look_up(predicate, scene, tracks, times, [np.asarray(facts.code(Fn(part))) for part in about])


def _bounds(term: Term) -> tuple[Term, ...]:
    return term.args if isinstance(term, Op) and term.operator == ".." else ()


def _calculate(name: str, left: Ints, right: Ints | None = None) -> Ints:
    if right is None:
        return np.abs(left) if name == "abs" else -left
    match name:
        case "+":
            return left + right
        case "-":
            return left - right
        case "*":
            return left * right
        case "**":
            return left * left
        case "/":  # clingo rounds towards zero
            return (left - np.fmod(left, right)) // right
        case _:
            return np.fmod(left, right)
