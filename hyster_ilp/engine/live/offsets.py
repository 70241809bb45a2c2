"""How far a clause's times can be from one of them, as far as its comparisons say."""

from collections.abc import Iterable, Iterator
from itertools import product
from math import inf

from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.terms import MIRRORED, Compare, Op, Term, Var, variables

Sum = dict[Var | None, int]  # the factor of each variable, and under None what is added


class Offsets:
    """Bounds on variables: both by themselves, and as distances from the `origin`."""

    def __init__(self, comparisons: Iterable[Compare], origin: Var) -> None:
        self._origin = origin
        # By variable, sign and whether the origin is subtracted first: the most that it can be.
        self._most: dict[tuple[Var, int, bool], int] = {(origin, 1, True): 0, (origin, -1, True): 0}
        sums = [total for comparison in comparisons for total in _never_positive(comparison)]
        for _ in range(len(sums) + 1):  # comparisons that contradict each other would tighten for ever
            before = dict(self._most)
            for total in sums:
                self._tighten(total)
            if self._most == before:
                break

    def ahead(self, variable: Var) -> float:
        """The most that it can be after the origin."""
        return self._furthest(variable, 1)

    def back(self, variable: Var) -> float:
        return self._furthest(variable, -1)

    def fixed(self, term: Term) -> int | None:
        """Its value, if it can have only one."""
        if not isinstance(term, Var):
            return value if isinstance(value := value_of(term, {}), int) else None
        most = self._most.get((term, 1, False))
        return most if most is not None and self._most.get((term, -1, False)) == -most else None

    def _furthest(self, variable: Var, sign: int) -> float:
        apart = self._most.get((variable, sign, False), inf) + self._most.get((self._origin, -sign, False), inf)
        return min(self._most.get((variable, sign, True), inf), apart)

    def _tighten(self, total: Sum) -> None:
        factors = {variable: factor for variable, factor in total.items() if variable and factor}
        for variable, sign in factors.items():
            others = [(other, factor) for other, factor in factors.items() if other != variable]
            for choice in product((False, True), repeat=len(others)) if abs(sign) == 1 else ():
                bound, origins = -total.get(None, 0), 0
                for (other, factor), from_origin in zip(others, choice, strict=True):
                    if (most := self._most.get((other, -1 if factor > 0 else 1, from_origin))) is None:
                        break
                    bound, origins = bound + abs(factor) * most, origins - factor * from_origin
                else:
                    if origins in (0, sign):
                        key = (variable, sign, origins == sign)
                        self._most[key] = min(self._most.get(key, bound), bound)


def _never_positive(comparison: Compare) -> Iterator[Sum]:
    """Sums that are 0 or less wherever the comparison holds."""
    match comparison:
        case Compare(left, "=", Op("..", (low, high))):
            parts = [Compare(low, "<=", left), Compare(left, "<=", high)]
        case Compare(left, "=", right):
            parts = [Compare(left, "<=", right), Compare(right, "<=", left)]
        case Compare(left, ">" | ">=" as relation, right):
            parts = [Compare(right, MIRRORED[relation], left)]
        case Compare(Op("abs", (inner,)), "<" | "<=" as relation, right):
            parts = [Compare(inner, relation, right), Compare(Op("-", (inner,)), relation, right)]
        case Compare(left, "<" | "<=" as relation, right):
            if (total := _as_sum(Op("+", (Op("-", (left, right)), int(relation == "<"))))) is not None:
                yield total
            return
        case _:
            return
    for part in parts:
        yield from _never_positive(part)


def _as_sum(term: Term) -> Sum | None:
    """None if it is more than additions and subtractions."""
    if isinstance(term, Var):
        return {term: 1}
    if not variables(term):
        return {None: value} if isinstance(value := value_of(term, {}), int) else None
    if not isinstance(term, Op) or term.operator not in ("+", "-"):
        return None
    total: Sum = {}
    for place, operand in enumerate(term.args, start=1):
        if (part := _as_sum(operand)) is None:
            return None
        sign = -1 if term.operator == "-" and place == len(term.args) else 1
        total |= {key: total.get(key, 0) + sign * factor for key, factor in part.items()}
    return total
