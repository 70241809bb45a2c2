"""A scorecard as rules: a measure and an `earns` rule for each line, and the condition under which a bout is on."""

import math
from collections.abc import Sequence

from hyster_ilp.learning.hypothesis import A, B, Line, Scorecard, T, V
from hyster_ilp.learning.measures.vocabulary import short_name
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.conditions import WHERE, ConditionWriter
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.assumptions import Assumption
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, Var, identifier
from hyster_ilp.space import measures

THOUSANDTHS = 1000  # in which `points` counts
_DIGITS = 3  # at least, of a threshold, so that rounding a value hardly ever changes its side
_LARGEST_VALUE = 2e6  # which leaves other recordings a thousand times the room, within clingo's integers
_ANYTHING = Var("?anything")


class ScorecardWriter:
    """It collects the lines' rules and the measures that they define. Constants go to `conditions`."""

    def __init__(self, task: Task, card: Scorecard, conditions: ConditionWriter, names: Names) -> None:
        self._task, self._card, self._conditions, self._names = task, card, conditions, names
        self.assumptions: list[Assumption] = []
        self._defined: dict[measures.Expression, tuple[str, float]] = {}
        self._bodies = [self._body(line) for line in card.lines]
        self._is_one_test = not card.lines[1:] and card.window == (0, 0) and card.bouts.is_one_cut

    def rules(self, yielding: Sequence[Item]) -> tuple[list[Statement], list[Item]]:
        """Its own, and the condition under which a bout is on. A card that is no more than one test needs no rules."""
        if not self._card.lines:
            return self._remainder(yielding)
        lines = () if self._is_one_test else self._card.lines
        return [self.earning(index, index + 1, line.points) for index, line in enumerate(lines)], self._in_a_bout()

    def earning(self, index: int, number: int, points: int) -> Statement:
        return Statement(Fn(EARNS.name, (self._task.head, number, points, T)), tuple(self._bodies[index]), WHERE)

    def _body(self, line: Line) -> list[Item]:
        task, objects = self._task, [Var(name) for name in line.measure.variables]
        name, scale = self._measure(line.measure)
        side = "min" if line.operator == ">=" else "max"
        threshold = self._conditions.constant(f"{side}_{name}", round(line.bound * scale), f"{line.bound:.6g}")
        body: list[Item] = [Literal(Fn(name, (*objects, T, V))), Compare(V, line.operator, threshold)]
        body += [Literal(Fn("on_camera", (own, T))) for own in task.objects if own not in objects]
        if len(task.objects) == 2 and (task.matching.symmetric or len(objects) < 2):
            body.append(Compare(A, "<" if task.matching.symmetric else "!=", B))
        return body

    def _measure(self, expression: measures.Expression) -> tuple[str, float]:
        """Its name and scale. The name begins with the event's, so that files learned apart can be layered."""
        if expression not in self._defined:
            name = self._names.new(identifier(f"{self._task.name} {short_name(expression)}", "measure"))
            own = expression.renamed({measures.B: measures.A}) if expression.variables == ("B",) else expression
            usual = measures.define(name, own).scale
            scale = _scale_for([line for line in self._card.lines if line.measure == expression], usual)
            self.assumptions.append(Assumption("measure", name, str(own), WHERE))
            self.assumptions += [Assumption("scale", name, scale, WHERE)] * (scale != usual)
            self._defined[expression] = name, scale
        return self._defined[expression]

    def points(self) -> Fn:
        """As an operator takes it, without its time and result."""
        first, last = self._card.window
        if not first:
            return Fn("points", (self._task.head, 0, last))
        reach = self._conditions.constant(f"{self._task.name}_window", -first, self._in_time(-first))
        return Fn("points", (self._task.head, Op("-", (reach,)), reach if last == -first else last))

    def _in_a_bout(self) -> list[Item]:
        name, bouts, points = self._task.name, self._card.bouts, self.points()

        def cut(wanted: str, value: float) -> Term:
            return self._conditions.constant(f"{name}_{wanted}", round(value * THOUSANDTHS), f"{value:g} points")

        in_view = [Literal(Fn("on_camera", (own, T))) for own in self._task.objects or [_ANYTHING]]
        if self._is_one_test:
            return [*self._bodies[0], *([] if self._task.objects else in_view)]
        if bouts.is_one_cut:
            return [Literal(Fn(points.name, (*points.args, T, V))), Compare(V, ">=", cut("cut", bouts.start)), *in_view]
        start = cut("cut" if bouts.start == bouts.stay else "start", bouts.start)
        stay = start if bouts.start == bouts.stay else cut("stay", bouts.stay)
        conditions = Fn("at_least", (points, start)), Fn("no", (Fn("at_least", (points, stay)),))
        return [self._bout(*conditions), *in_view]

    def _remainder(self, yielding: Sequence[Item]) -> tuple[list[Statement], list[Item]]:
        """A card of no lines takes whatever the events that it yields to have left."""
        task = self._task
        body: list[Item] = [Literal(Fn("on_camera", (own, T))) for own in task.objects or [_ANYTHING]]
        body += [Compare(A, "<" if task.matching.symmetric else "!=", B)] * (len(task.objects) == 2)
        if self._card.bouts.is_one_cut:
            return [], body
        left = Fn(self._names.new(f"left_for_{task.name}"), task.objects)
        helper = Statement(Fn(left.name, (*left.args, T)), (*body, *yielding), WHERE)
        return [helper], [self._bout(left, Fn("no", (left,))), *body]

    def _bout(self, start: Term, ending: Term) -> Literal:
        name, bouts = self._task.name, self._card.bouts
        lengths = (
            self._conditions.constant(f"{name}_{wanted}", steps, self._in_time(steps))
            for wanted, steps in (("least", bouts.least), ("gap", bouts.gap))
        )
        return Literal(Fn("bout", (start, ending, *lengths, T)))

    def _in_time(self, steps: int) -> str:
        return f"steps, or {steps / self._task.rate:.2g} s" if self._task.rate else "steps"


def _scale_for(lines: list[Line], usual: float) -> float:
    """The usual one, if that leaves each threshold enough digits, and the values enough room."""
    smallest, largest = min(abs(line.bound) or math.inf for line in lines), max(line.largest for line in lines) or 1
    if smallest * usual >= 10 ** (_DIGITS - 1) and largest * usual <= _LARGEST_VALUE:
        return usual
    power = math.floor(math.log10(min(10 ** (_DIGITS + 1) / min(smallest, largest), _LARGEST_VALUE / largest)))
    return float(10.0**power) if power < 0 else int(10**power)
