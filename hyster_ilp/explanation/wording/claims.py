"""Words for a bound on an expression. "The least speed is under 5" is said as "someone's speed is under 5".

The words for "some" and "all" come in the order of the operators, since another order would claim something else.
"""

import math
from dataclasses import replace
from typing import NamedTuple

from hyster_ilp.base.errors import counted
from hyster_ilp.explanation.wording.naming import RELATION_WORDS
from hyster_ilp.space.measures.arithmetic import Combined
from hyster_ilp.space.measures.expression import ONE, OTHER, Expression, Names
from hyster_ilp.space.measures.others import Count, Extreme, named_once
from hyster_ilp.space.measures.primitives import Lost, State
from hyster_ilp.space.measures.rolling import Rolling


class Bound(NamedTuple):
    operator: str  # <, <=, > or >=
    text: str  # with its unit
    number: float  # in the expression's own unit

    @property
    def is_upper(self) -> bool:
        return "<" in self.operator

    def is_met_by_any(self, extreme: str) -> bool:
        """Whether one value that meets it is enough for this extreme of several to meet it. Otherwise all must."""
        return (extreme in ("least", "lesser")) == self.is_upper

    @property
    def last_whole_number(self) -> int:
        """The greatest that meets an upper bound, or that falls short of a lower one."""
        return math.ceil(self.number) - 1 if self.operator in ("<", ">=") else math.floor(self.number)


def claim(expression: Expression, names: Names, bound: Bound) -> str:
    """That the expression meets the bound."""
    match expression:
        case Rolling("least" | "greatest" as extreme, operand):
            how = "at some time" if bound.is_met_by_any(extreme) else "all the time"
            return f"{how} {_window(expression)} {claim(operand, names, bound)}"
        case Extreme(operand, extreme) if not any(map(_is_nested, operand.walk())):
            is_any = bound.is_met_by_any(extreme)
            if ONE.owner in operand.variables:
                inner = claim(operand, {**names, ONE.owner: "one", OTHER.owner: "the other"}, bound)
                return f"in {'some' if is_any else 'every'} pair {inner}"
            who = ("someone" if is_any else "everyone") + " else" * bool(expression.mentions)
            return named_once(claim(operand, {**names, OTHER.owner: who}, bound), who)
        case Combined("lesser" | "greater" as extreme, left, right):
            both = left.phrase(names), right.phrase(names), _predicate(bound)
            return ("{} or {} is {}" if bound.is_met_by_any(extreme) else "{} and {} are both {}").format(*both)
        case Lost((point,)) if bound.last_whole_number == 0:
            return f"{point.phrase(names)} is {'tracked' if bound.is_upper else 'lost'}"
        case State((point,), attribute, value) if bound.last_whole_number == 0:
            return f"the {attribute} of {point.phrase(names)} is {'not ' * bound.is_upper}{value}"
        case Count() if expression.who_is_counted and bound.last_whole_number >= 0:
            return f"{_how_many(bound)} {expression.who_is_counted}"
    return f"{expression.phrase(names)} is {_predicate(bound)}"


def _predicate(bound: Bound) -> str:
    return RELATION_WORDS[bound.operator] + bound.text


def _is_nested(expression: Expression) -> bool:
    """Whether it ranges over objects or times of its own, which would come before the word "someone"."""
    return isinstance(expression, Extreme | Count | Rolling)


def _how_many(bound: Bound) -> str:
    if not (count := bound.last_whole_number + (not bound.is_upper)):
        return "no object is"
    return f"at {'most' if bound.is_upper else 'least'} {counted(count, 'object')} {'is' if count == 1 else 'are'}"


def _window(rolling: Rolling) -> str:
    """In the words that an operator's window has."""
    first, last = rolling.offsets
    if first.amount == -last.amount:
        return f"within {last}"
    if not last.amount:
        return f"in the last {replace(first, amount=-first.amount)}"
    return f"in the next {last}" if not first.amount else f"from {first} to {last}"
