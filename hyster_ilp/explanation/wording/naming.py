"""Words for objects, events and times, and what is known of the rule around them."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import Self

from hyster_ilp.explanation.clauses import Body, Clause, Clauses, Item, Operation, positive_atoms
from hyster_ilp.explanation.quantities import (
    Units,
    meanings,
)
from hyster_ilp.explanation.spans import THE_EVENTS_TIME, Span, span_of, spread
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.statements import INITIALLY, INITIATES, TERMINATES
from hyster_ilp.logic.terms import (
    Compare,
    Fn,
    Literal,
    Op,
    Term,
    Var,
    lasting_part,
    plain_text,
    variables,
)
from hyster_ilp.scene.scene import Clock

RELATION_WORDS = {"<": "under ", "<=": "at most ", ">": "over ", ">=": "at least ", "=": "", "!=": "not "}
TIME_WORDS = {"<": "before ", "<=": "no later than ", ">": "after ", ">=": "no earlier than ", "=": "", "!=": "not "}
_BOOKKEEPING = {("time", 1), ("object", 1), ("number", 1)}
TIMES, _CONSECUTIVE = ("time", 3), Fn("consecutive")


@dataclass(frozen=True)
class Naming:
    """Times are counted from the event's own. With a clock, they are the user's frames, and `now` goes unsaid."""

    clauses: Clauses
    units: Units
    clock: Clock | None = None
    now: int | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # what to call objects, if not by their ids
    pair: frozenset[Term] = frozenset()  # the two objects that "their" stands for
    context: Body = ()  # the conditions around those being put into words
    spans: Mapping[Var, Span] = field(default_factory=dict)
    reckoned: frozenset[Var] = frozenset()  # those of the spans that the innermost body gave
    values: Mapping[Var, Term] = field(default_factory=dict)
    first: Fn | None = None  # the helper that was spelled out first, if it can be referred to
    called: str = "the above"  # the words that refer to it
    quantifier: str = "at some time"

    def around(self, clause: Clause, context: Body) -> Self:
        """For conditions within a rule about an event."""
        spans: dict[Var, Span] = {}
        spread(self.resolved(clause.head.args[-1]), THE_EVENTS_TIME, spans)
        return replace(self, spans=spans).inside(context)

    def inside(self, body: Body) -> Self:
        context, spans = (*self.context, *body), dict(self.spans)
        equalities = [(item.left, item.right) for item in body if isinstance(item, Compare) and item.operator == "="]
        steps = [atom.args[-2:] for atom in positive_atoms(body) if _is_next(atom)]
        equalities += [(later, Op("+", (earlier, 1))) for earlier, later in steps]
        for one, other in equalities * len(equalities):
            for term, known in ((one, other), (other, one)):
                if span := span_of(self.resolved(known), spans):
                    spread(self.resolved(term), span, spans)
        values = {**meanings(body, self.clauses), **self.values}
        return replace(self, context=context, spans=spans, reckoned=frozenset(spans.keys() - self.spans), values=values)

    def object(self, term: Term) -> str:
        if isinstance(term, Fn) and term.signature == ("center", 1):
            return f"the centre of {self.object(term.args[0])}"
        return self.names.get(text := self.term(term), text)

    def event(self, term: Term) -> str:
        if not isinstance(term, Fn):
            return self.term(term)
        if part := lasting_part(term):
            return f"the {term.name} of {self.event(part)}"
        whom = ("anyone" if isinstance(own, Var) and own.anonymous else self.object(own) for own in term.args)
        objects = (", " if self.names else ",").join(whom)
        return self.clauses.rules.assumptions.label(term.name) + f"({objects})" * bool(term.args)

    def term(self, term: Term) -> str:
        if isinstance(term, Var):
            return "Other" if term.anonymous else term.name.partition("#")[0].lstrip("_")
        if isinstance(term, Fn) and term.args:
            return f"{term.name}({','.join(map(self.term, term.args))})"
        if isinstance(term, Op):
            return term.operator.join(map(self.term, term.args)) if term.args[1:] else str(term)
        return plain_text(term)

    def earning(self, points: Term) -> str:
        if not isinstance(number := self.resolved(points), int):
            return f"earns {self.term(points)} points"
        return f"{'loses' if number < 0 else 'earns'} {abs(number)} point{'s' * (abs(number) != 1)}"

    def when(self, time: Term) -> str:
        """With a space before it, or empty."""
        span = span_of(self.resolved(time), self.spans)
        if span is None:
            if isinstance(time, Var) and time.anonymous:
                return " at some time"
            return f" at {self.term(time)}" if variables(time) else ""
        if span.low < span.high:
            return f" {self.quantifier} {self._stretch(span)}"
        if not span.nows:
            return "" if span.low == self.now else f" at {self._moment(span.low)}"
        return f" {self._offset(span.low)}" if span.low else ""

    def window(self, operation: Operation) -> str:
        offsets, time = Span(0, operation.offsets.start, operation.offsets.stop - 1), operation.time
        if (span := span_of(self.resolved(time), self.spans)) and span.low == span.high:
            return self._stretch(span.plus(offsets))
        return f"{self._stretch(THE_EVENTS_TIME.plus(offsets))}, counted{self.when(time)}"

    def only_cause(self, fluent: Term) -> Fn | None:
        """The event, if the fluent does nothing but remember that it happened."""
        if not isinstance(fluent, Fn) or fluent.signature in self.clauses.rules.lasting:
            return None
        heads = [
            clause.head
            for predicate in (INITIATES, TERMINATES, INITIALLY)
            for clause in self.clauses.by_head.get(predicate, ())
            if not isinstance(own := clause.head.args[-1], Fn) or own.signature == fluent.signature
        ]
        causes = {head.args[0].name if isinstance(head.args[0], Fn) else "" for head in heads}
        if len(causes) != 1 or any(head.signature != INITIATES for head in heads):
            return None
        cause, effect = heads[0].args
        same = isinstance(cause, Fn) and isinstance(effect, Fn) and cause.args == effect.args
        return Fn(causes.pop(), fluent.args) if same else None

    def _is_the_first(self, atom: Fn) -> bool:
        """Whether it is the helper that was spelled out first, at whatever time."""
        return bool(atom.args and self.first and (self.first.name, self.first.args[:-1]) == (atom.name, atom.args[:-1]))

    def resolved(self, term: Term) -> Term:
        return value_of(self.clauses.rules.resolve(term), {})

    def happening(self, event: Term, happens: str, starts: str, ends: str) -> str:
        if isinstance(event, Fn) and (part := lasting_part(event)):
            return f"{self.event(part)} {starts if event.name == 'start' else ends}"
        return f"{self.event(event)} {happens}"

    def _time(self, time: Term) -> str:
        if isinstance(time, int):
            return self._moment(time)
        return self.when(time).removeprefix(" at").strip() or "this moment"

    def _moment(self, time: int) -> str:
        if self.clock:
            return f"frame {self.clock.frame(time)}"
        return f"{self.units.duration(time)} after " * bool(time) + "the start"

    def _offset(self, steps: int) -> str:
        return f"{self.units.duration(abs(steps))} {'earlier' if steps < 0 else 'later'}"

    def _stretch(self, span: Span) -> str:
        low, high, duration = span.low, span.high, self.units.duration
        if not span.nows:
            last = self.clock.count - 1 if self.clock else high
            return f"from {self._moment(max(low, 0))} to {self._moment(min(high, last))}"
        if low == -high:
            return f"within {duration(high)}"
        if low < 0 and high in (-1, 0):
            return f"in the last {duration(-low)}"
        if low in (0, 1):
            return f"in the next {duration(high)}"
        return f"from {self._offset(low)} to {self._offset(high)}"


def is_bookkeeping(item: Item) -> bool:
    """Whether it only gives a time its range, or tells objects apart."""
    if isinstance(item, Literal):
        return (item.atom.signature in _BOOKKEEPING or _is_next(item.atom)) and not item.negated
    both_variables = isinstance(item.left, Var) and isinstance(item.right, Var)
    is_sum = any(isinstance(side, Op) and side.operator in ("+", "-", "..") for side in (item.left, item.right))
    return both_variables or (item.operator == "=" and is_sum)


def _is_next(atom: Fn) -> bool:
    return atom.signature == ("next_time", 2) or (atom.signature == TIMES and atom.args[0] == _CONSECUTIVE)


def listed(parts: Sequence[str]) -> str:
    return ", ".join([*parts[:-1], f"and {parts[-1]}"]) if parts[2:] else " and ".join(parts)
