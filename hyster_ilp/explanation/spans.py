"""The values that a term can have, counted from the time of an event or from 0."""

from collections.abc import Mapping
from typing import NamedTuple

from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.terms import Op, Term, Var


class Span(NamedTuple):
    nows: int  # how many times the event's own time is added
    low: int
    high: int

    def plus(self, other: "Span") -> "Span":
        return Span(self.nows + other.nows, self.low + other.low, self.high + other.high)

    def minus(self, other: "Span") -> "Span":
        return Span(self.nows - other.nows, self.low - other.high, self.high - other.low)


THE_EVENTS_TIME = Span(1, 0, 0)


def span_of(term: Term, known: Mapping[Var, Span]) -> Span | None:
    """None if it is not a sum of known values."""
    term = value_of(term, {})
    if isinstance(term, int):
        return Span(0, term, term)
    if not isinstance(term, Op):
        return known.get(term) if isinstance(term, Var) else None
    match term.operator, [span_of(arg, known) for arg in term.args]:
        case "+", [Span() as left, Span() as right]:
            return left.plus(right)
        case "-", [Span() as left, Span() as right]:
            return left.minus(right)
        case "-", [Span() as only]:
            return Span(0, 0, 0).minus(only)
        case "..", [Span() as left, Span() as right] if left.nows == right.nows:
            return Span(left.nows, left.low, right.high)
        case "*", [Span(0) as left, Span(0) as right]:
            products = [one * other for one in left[1:] for other in right[1:]]
            return Span(0, min(products), max(products))
    return None


def spread(term: Term, value: Span, known: dict[Var, Span]) -> None:
    """Add what follows for the term's one unknown from the term having this value."""
    if isinstance(term, Var):
        known.setdefault(term, value)
    elif isinstance(term, Op) and term.operator in ("+", "-") and len(term.args) == 2:
        (left, right), adds = term.args, term.operator == "+"
        if other := span_of(right, known):
            spread(left, value.minus(other) if adds else value.plus(other), known)
        elif other := span_of(left, known):
            spread(right, value.minus(other) if adds else other.minus(value), known)
