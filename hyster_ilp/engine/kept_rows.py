"""What a clause's steps give before any threshold applies, kept from one trial of the thresholds to the next."""

from collections.abc import Iterator, Mapping
from itertools import takewhile
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.joins.evaluation import SCENE, Table, all_scenes, evaluate, joined
from hyster_ilp.engine.joins.steps import Plan
from hyster_ilp.engine.runs import numbered
from hyster_ilp.logic.terms import MIRRORED, Compare, Parameter, Var

MAX_KEPT_ROWS = 4_000_000  # for one clause
_WORTH_SORTING = 20  # trials


class _Bound(NamedTuple):
    """A step that a row can pass only if `sign` times its value is at most `sign` times the threshold."""

    value: Var
    threshold: str
    sign: int


class KeptRows:
    """If there are too many, as among the pairs of a crowd, only those are kept that meet the first threshold best.

    They serve every trial that is strict enough. Any other trial computes its rows afresh.
    """

    def __init__(self, fixed: Plan, rest: Plan, database: Database, where: str) -> None:
        self._fixed, self.rest, self._database, self._where = fixed, rest, database, where
        self._bound = _first_bound(rest)
        self._cutoff: float = np.inf  # the rows whose level is under it are all here
        pieces: list[Table] = []
        rows = 0
        for piece in self._pieces():
            pieces.append(self._under_cutoff(piece))
            if (rows := rows + len(pieces[-1][SCENE])) <= MAX_KEPT_ROWS:
                continue
            if not self._bound:
                self._cutoff, pieces = -np.inf, []
                break
            levels = np.concatenate([self._levels(own) for own in pieces])
            self._cutoff = int(np.partition(levels, rows // 4)[rows // 4])
            pieces = [self._under_cutoff(own) for own in pieces]
            rows = sum(len(own[SCENE]) for own in pieces)
        self._table, self._uses = _as_one(pieces), 0

    def table_for(self, thresholds: Mapping[str, int]) -> Table | None:
        """None if a row that is not here could pass."""
        if (self._bound.sign * thresholds[self._bound.threshold] if self._bound else 0) >= self._cutoff:
            return None
        self._uses += 1
        if self._uses == _WORTH_SORTING:
            # With each object's rows together, the runs that a trial finds are nearly in order already.
            objects = [own for name, own in self._table.items() if name == SCENE or name in self._fixed.objects]
            order = np.argsort(numbered(objects), kind="stable")
            self._table = {name: column.take(order) for name, column in self._table.items()}
        return self._table

    def sample(self) -> Table:
        """All the rows, or else the first, whatever their values."""
        if self._cutoff == np.inf:
            return self._table
        pieces, rows = [], 0
        for piece in self._pieces():
            pieces.append(piece)
            if (rows := rows + len(piece[SCENE])) > MAX_KEPT_ROWS:
                break
        return _as_one(pieces)

    def _pieces(self) -> Iterator[Table]:
        return evaluate(self._fixed, all_scenes(self._database), self._database, self._where)

    def _levels(self, table: Table) -> Ints:
        assert self._bound
        return self._bound.sign * table[self._bound.value]

    def _under_cutoff(self, table: Table) -> Table:
        if self._cutoff == np.inf:
            return table
        rows = np.flatnonzero(self._levels(table) < self._cutoff)
        return {name: column.take(rows) for name, column in table.items()}


def _first_bound(plan: Plan) -> _Bound | None:
    """Of the comparisons that the plan begins with, the first that bounds a value by a threshold."""
    for step in takewhile(lambda step: isinstance(step, Compare), plan.steps):
        assert isinstance(step, Compare)
        for value, relation, other in (
            (step.left, step.operator, step.right),
            (step.right, MIRRORED[step.operator], step.left),
        ):
            if relation in ("=", "!=") or value in plan.objects:
                continue
            if isinstance(value, Var) and isinstance(other, Parameter):
                return _Bound(value, other.name, 1 if "<" in relation else -1)
    return None


def _as_one(pieces: list[Table]) -> Table:
    return joined(pieces, pieces[0] if pieces else [SCENE])
