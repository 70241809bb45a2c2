"""Theories in terms of the feature tables, and the cells that they cover."""

import math
from collections.abc import Sequence
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes
from hyster_ilp.learning.binning import LEVELS, Levels
from hyster_ilp.learning.counting import Suppression, unsuppressed
from hyster_ilp.learning.examples import Examples, count_labels
from hyster_ilp.learning.extensions import MISSING
from hyster_ilp.learning.features import Features
from hyster_ilp.learning.hypothesis import OTHERS, Condition, Hypothesis, Repeats, T
from hyster_ilp.learning.language import mirror_image
from hyster_ilp.logic.terms import Fn, variables
from hyster_ilp.scoring.matching import Score

_ALWAYS = LEVELS - 1
_ROWS_REMEMBERED = 4_000_000


class Test(NamedTuple):
    column: int
    level: int


class Conjunction(NamedTuple):
    table: int
    tests: tuple[Test, ...]

    def without(self, index: int) -> "Conjunction":
        return self._replace(tests=self.tests[:index] + self.tests[index + 1 :])

    def plus(self, test: Test) -> "Conjunction":
        return self._replace(tests=(*self.tests, test))


class Way(NamedTuple):
    """A way to suppress repeats. `rank` is a column of the first table."""

    reach: float = 0
    rank: int | None = None


@dataclass(frozen=True)
class Theory:
    clauses: tuple[Conjunction, ...]
    way: Way
    cost: float = math.inf

    def with_clause(self, index: int, clause: Conjunction | None) -> "Theory":
        replacement = () if clause is None else (clause,)
        return replace(self, clauses=(*self.clauses[:index], *replacement, *self.clauses[index + 1 :]))


class Coverage:
    def __init__(self, examples: Examples, tables: Sequence[Features]) -> None:
        self.examples, self.tables = examples, tables
        self._rows: dict[tuple[int, frozenset[Test]], Ints] = {}
        self._latest: tuple[tuple[Conjunction, ...], Ints] = ((), np.empty(0, dtype=np.int64))

    def hypothesis(self, theory: Theory) -> Hypothesis:
        clauses = []
        for clause in theory.clauses:
            table = self.tables[clause.table]
            conditions = [table.columns[test.column].at(test.level) for test in clause.tests]
            conditions = list(dict.fromkeys(each for condition in conditions for each in _spelt_out(condition)))
            named = variables(*(condition.atom for condition in conditions if condition.scope != "nobody"))
            unnamed = [other for other in OTHERS[: table.others] if other not in named]
            clauses.append((*conditions, *(Condition(Fn("on_camera", (other, T))) for other in unnamed)))
        reach, rank = theory.way
        if rank is not None:
            return Hypothesis(tuple(clauses), Repeats("best", int(reach), self.tables[0].columns[rank].condition))
        if reach == math.inf:
            return Hypothesis(tuple(clauses), Repeats("once"))
        return Hypothesis(tuple(clauses), Repeats("first" if reach else "every", int(reach)))

    def _covered(self, table: int, tests: tuple[Test, ...]) -> Ints:
        key, levels = (table, frozenset(tests)), self.tables[table].levels
        if key not in self._rows:
            if len(self._rows) > 256 or sum(map(len, self._rows.values())) > _ROWS_REMEMBERED:
                self._rows.clear()
            if len(tests) < 2:
                holds = levels[tests[0].column] >= tests[0].level if tests else np.ones(levels.shape[1], dtype=bool)
                self._rows[key] = np.flatnonzero(holds)
            else:
                rows = self._covered(table, tests[:-1])
                self._rows[key] = rows[levels[tests[-1].column].take(rows) >= tests[-1].level]
        return self._rows[key]

    def sides(self, clause: Conjunction) -> list[Ints]:
        """The rows that the clause covers, and for a symmetric event those that it covers with A and B exchanged."""
        mirror = self.tables[clause.table].mirror
        swapped = tuple(Test(int(mirror[column]), level) for column, level in clause.tests)
        orders = [clause.tests] if set(swapped) == set(clause.tests) else [clause.tests, swapped]
        return [self._covered(clause.table, tests) for tests in orders]

    def fired(self, clauses: tuple[Conjunction, ...]) -> Ints:
        if self._latest[0] != clauses:  # each way of suppressing repeats asks about the same clauses
            self._latest = clauses, self._fired(clauses)
        return self._latest[1]

    def _fired(self, clauses: Sequence[Conjunction]) -> Ints:
        parts = [
            rows if (cell := self.tables[clause.table].cell) is None else cell[rows]
            for clause in clauses
            for rows in self.sides(clause)
        ]
        return union(parts)

    def events(self, theory: Theory) -> Ints:
        """The cells where the theory has an event."""
        return unsuppressed(self.examples, self.fired(theory.clauses), self.suppression(theory.way))

    def score(self, theory: Theory, among: Bools | None = None) -> Score:
        """As clingo would be scored, on all the cells or on some. Labels that no cell can hit are left out."""
        examples, events = self.examples, self.events(theory)
        label = examples.label if among is None else np.where(among, examples.label, -1)
        events = events if among is None else events[among[events]]
        hits, labels = count_labels(label[events]), count_labels(label)
        return Score(hits, round(examples.weight[events].sum()) - hits, labels - hits)

    def suppression(self, way: Way) -> Suppression:
        if way.rank is None:
            return Suppression(way.reach)
        column = self.tables[0].columns[way.rank]
        values, sign = column.values, 1.0 if column.condition.operator == ">=" else -1.0
        assert values is not None
        return Suppression(way.reach, lambda cells: np.where(values[cells] == MISSING, np.nan, sign * values[cells]))

    def levels(self, clause: Conjunction, fired: Ints, columns: Ints | None, stride: int = 1) -> tuple[Ints, Levels]:
        """The cells that matter to one more test in the clause, and the highest level at which each would fire.

        With a stride, only every so many unlabelled cells are taken.
        """
        table, sides = self.tables[clause.table], self.sides(clause)
        rows = union(sides)
        if stride > 1:
            cell = rows if table.cell is None else table.cell[rows]
            rows = rows[(self.examples.label[cell] >= 0) | (cell % stride == 0)]
        source = table.levels if columns is None else table.levels[columns]
        levels = source.take(rows, axis=1)
        mirror = table.mirror if columns is None else table.mirror[columns]
        if len(sides) > 1 or (mirror != (np.arange(len(mirror)) if columns is None else columns)).any():
            swapped = levels[mirror] if columns is None else table.levels[mirror].take(rows, axis=1)
            if len(sides) > 1:
                levels, swapped = levels * _among(rows, sides[0]), swapped * _among(rows, sides[1])
            levels = np.maximum(levels, swapped)
        if table.cell is not None and len(rows):
            first = np.flatnonzero(changes(table.cell[rows]))
            rows, levels = table.cell[rows[first]], np.maximum.reduceat(levels, first, axis=1)
        if not len(fired):
            return rows, levels
        cells = union([rows, fired])
        merged = np.zeros((len(levels), len(cells)), dtype=np.uint8)
        merged[:, np.searchsorted(cells, rows)] = levels
        merged[:, np.searchsorted(cells, fired)] = _ALWAYS
        return cells, merged


def _spelt_out(condition: Condition) -> list[Condition]:
    single = replace(condition, both=False)
    return [single, mirror_image(single)] if condition.both else [single]


def union(parts: Sequence[Ints]) -> Ints:
    merged = np.sort(np.concatenate([np.empty(0, dtype=np.int64), *parts]), kind="stable")
    return merged[changes(merged)]


def _among(rows: Ints, subset: Ints) -> Bools:
    return np.isin(rows, subset, kind="table")
