"""Rules in terms of the table."""

import math
from dataclasses import dataclass, replace
from typing import NamedTuple

from hyster_ilp.learning.decoding.decoders import Decoding


class Test(NamedTuple):
    """That a column reaches a level."""

    column: int
    level: int


class Conjunction(NamedTuple):
    table: int
    tests: tuple[Test, ...]

    def without(self, index: int) -> "Conjunction":
        return self._replace(tests=self.tests[:index] + self.tests[index + 1 :])

    def plus(self, test: Test) -> "Conjunction":
        return self._replace(tests=(*self.tests, test))


@dataclass(frozen=True)
class Theory:
    clauses: tuple[Conjunction, ...]
    decoding: Decoding
    cost: float = math.inf

    def with_clause(self, index: int, clause: Conjunction | None) -> "Theory":
        """With the clause at that index replaced, or dropped if None is given."""
        replacement = () if clause is None else (clause,)
        return replace(self, clauses=(*self.clauses[:index], *replacement, *self.clauses[index + 1 :]))


def cost_of(theory: Theory) -> float:
    return theory.cost
