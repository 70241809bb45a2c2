"""The rules for an event: its clauses, and how the times where they hold become events."""

from collections.abc import Iterable, Sequence
from itertools import permutations

from hyster_ilp.learning.bias.language import mirrored
from hyster_ilp.learning.hypothesis import A, B, Hypothesis, T
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.conditions import (
    WHERE,
    ConditionWriter,
    is_symmetric,
    shifted,
    with_terms,
    without_last,
)
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.learning.writing.scorecards import ScorecardWriter
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, identifier

_TO_WHOM = ("", " to each object", " to each pair", " to each triple")


def rules_for(task: Task, hypothesis: Hypothesis, names: Names) -> RuleFile:
    """New constants and predicates take their names from `names`."""
    if hypothesis.relational:
        return hypothesis.relational.rules(names)
    writer = _EventWriter(task, hypothesis, names)
    if task.lasting:
        rules = writer.lasting()
    elif hypothesis.repeats.kind in ("every", "once"):
        rules = writer.direct()
    else:
        rules = writer.one_of_each_run()
    return RuleFile(WHERE, [*rules, *writer.conditions.helpers], writer.conditions.constants, writer.assumptions)


class _EventWriter:
    def __init__(self, task: Task, hypothesis: Hypothesis, names: Names) -> None:
        self._task, self._hypothesis, self._names = task, hypothesis, names
        self.conditions = ConditionWriter(task, names)
        self.card = hypothesis.card and ScorecardWriter(task, hypothesis.card, self.conditions, names)
        self.assumptions = self.card.assumptions if self.card else []
        bodies: Iterable[Sequence[Item]] = map(self.conditions.body, hypothesis.clauses)
        self._card_rules: list[Statement] = []
        if self.card:
            self._card_rules, in_a_bout = self.card.rules(yielding(task))
            bodies = [in_a_bout]
        self._bodies = [[*body, *yielding(task)] for body in bodies]
        self._when = shifted(T, -task.lead)

    def lasting(self) -> list[Statement]:
        now, rules = self._holding(f"in_{self._task.name}")
        return [*self._card_rules, *rules, *lasting_rules(self._task, now)]

    def direct(self) -> list[Statement]:
        task, event = self._task, _happens(self._task.head, self._when)
        rules, bodies = list[Statement](), self._bodies
        if task.both_orders:
            sign, rules = self._holding(f"{task.name}_sign")
            bodies = [[Literal(sign)]]
        if self._hypothesis.repeats.kind == "every":
            return [*rules, *(_rule(event, *body) for body in bodies)]
        fluent = Fn(self._names.new(f"had_{task.name}"), task.objects)
        domain = [Literal(Fn("object", (name,))) for name in task.objects]
        effects = [
            _rule(Fn("initiates", (task.head, effect)), *domain)
            for effect in ([fluent, mirrored(fluent, task.measures)] if task.symmetric else [fluent])
        ]
        effects[0] = effects[0].commented(f"It happens only once{_TO_WHOM[len(task.objects)]}.")
        not_yet = Literal(Fn("holdsAt", (fluent, self._when)), negated=True)
        return [*rules, *(_rule(event, *body, not_yet) for body in bodies), *effects]

    def one_of_each_run(self) -> list[Statement]:
        repeats, event = self._hypothesis.repeats, _happens(self._task.head, self._when)
        sign, rules = self._holding(f"{self._task.name}_sign")
        if repeats.rank is None and repeats.reach == 1:
            return [*rules, onset_rule(self._task, sign)]
        gap = self.conditions.constant(f"{self._task.name}_gap", repeats.reach, "steps")
        if repeats.rank is None:
            lately = Fn("sometime", (without_last(sign, 1), Op("-", (gap,)), -1, T))
            first = _rule(event, Literal(sign), Literal(lately, negated=True))
            return [*rules, first.commented("It happens at a sign, unless there was one just before.")]
        quantity = without_last(repeats.rank.atom, 2)
        operator, extreme = ("peak", "greatest") if repeats.rank.operator == ">=" else ("trough", "least")
        best = _rule(event, Literal(Fn(operator, (quantity, without_last(sign, 1), gap, T))))
        why = f"Of signs that are close in time, it happens at the one with the {extreme} {quantity.name}."
        return [*rules, best.commented(why)]

    def _holding(self, wanted: str) -> tuple[Fn, list[Statement]]:
        """An atom for the times where some clause holds, and its rules."""
        task = self._task
        holds = Fn(self._names.new(wanted), (*task.objects, T))
        if not task.symmetric or all(is_symmetric(task, clause) for clause in self._hypothesis.clauses):
            return holds, [_rule(holds, *body) for body in self._bodies]
        one_way = Fn(self._names.new(f"{wanted}_one_way"), holds.args)
        order: Sequence[Item] = [] if task.both_orders else [Compare(A, "<", B)]
        return holds, [
            *(_rule(one_way, *body) for body in self._bodies),
            *(_rule(holds, Literal(way), *order) for way in (one_way, mirrored(one_way, task.measures))),
        ]


def lasting_rules(task: Task, now: Fn) -> list[Statement]:
    before = with_terms(now, {T: shifted(T, -1)})
    start, end = (_happens(Fn(edge, (task.head,)), T) for edge in ("start", "end"))
    return [
        _rule(start, Literal(now), Literal(before, negated=True)).commented("It lasts for as long as that holds."),
        _rule(end, Literal(before), Literal(Fn("time", (T,))), Literal(now, negated=True)),
    ]


def onset_rule(task: Task, sign: Fn) -> Statement:
    not_before = Literal(with_terms(sign, {T: shifted(T, -1)}), negated=True)
    first = _rule(_happens(task.head, shifted(T, -task.lead)), Literal(sign), not_before)
    return first.commented("It happens at the first of a run of signs.")


def yielding(task: Task) -> list[Literal]:
    """That none of the events which exclude this one is under way between the same objects."""
    return [
        Literal(Fn("during", (Fn(identifier(event, "event"), objects), T)), negated=True)
        for event in task.yields_to
        for objects in permutations(task.objects)
    ]


def _happens(event: Fn, time: Term) -> Fn:
    return Fn("happens", (event, time))


def _rule(head: Fn, *body: Item) -> Statement:
    return Statement(head, body, WHERE)
