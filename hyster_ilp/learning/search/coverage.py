"""The cells where clauses hold."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes, greatest_in_runs
from hyster_ilp.learning.bias.language import mirror_image
from hyster_ilp.learning.hypothesis import OTHERS, Clause, Condition, T
from hyster_ilp.learning.search.theory import Conjunction, Test
from hyster_ilp.learning.table.binning import LEVELS, Levels
from hyster_ilp.learning.table.examples import Examples
from hyster_ilp.learning.table.features import Features
from hyster_ilp.logic.terms import Fn, variables

_ALWAYS = LEVELS - 1
# Polishing asks about the same few conjunctions again and again. These bound what remembering them takes: 32 MB.
_CONJUNCTIONS_REMEMBERED, _ROWS_REMEMBERED = 256, 4_000_000


class Candidates(NamedTuple):
    """The tests that could be added to a clause: for each column, the highest level at which each cell would fire."""

    table: int
    columns: Ints
    cells: Ints
    levels: Levels


class Coverage:
    def __init__(self, examples: Examples, tables: Sequence[Features]) -> None:
        self._examples, self._tables = examples, tables
        self._rows: dict[tuple[int, frozenset[Test]], Ints] = {}
        self._latest: tuple[tuple[Conjunction, ...], Ints] = ((), _union([]))

    def conditions(self, clause: Conjunction) -> Clause:
        table = self._tables[clause.table]
        tested = (table.columns[test.column].at(test.level) for test in clause.tests)
        conditions = list(dict.fromkeys(each for condition in tested for each in _spelt_out(condition, table)))
        named = variables(*(condition.atom for condition in conditions if condition.scope != "nobody"))
        unnamed = [other for other in OTHERS[: table.others] if other not in named]
        return (*conditions, *(Condition(Fn("on_camera", (other, T))) for other in unnamed))

    def row_count(self, clause: Conjunction) -> int:
        return len(self._covered(clause.table, clause.tests))

    def fired(self, clauses: tuple[Conjunction, ...]) -> Ints:
        """The cells where some clause holds."""
        if self._latest[0] != clauses:  # each decoding asks about the same clauses
            parts = [
                rows if (cell := self._tables[clause.table].cell) is None else cell[rows]
                for clause in clauses
                for rows in self._sides(clause)
            ]
            self._latest = clauses, _union(parts)
        return self._latest[1]

    def candidates(
        self, clause: Conjunction, beside: tuple[Conjunction, ...] = (), column: int | None = None, stride: int = 1
    ) -> Candidates:
        """For one column, or else for all that the clause does not settle.

        Cells where a clause `beside` this one holds fire at every level. With a stride, only every so many cells are
        taken, and those that could hit an instant.
        """
        table, sides = self._tables[clause.table], self._sides(clause)
        used = [test.column for test in clause.tests]
        columns = table.entailment.worth_trying(used) if column is None else np.array([column])
        rows = _union(sides)
        if stride > 1:
            cell = rows if table.cell is None else table.cell[rows]
            rows = rows[(cell % stride == 0) | ((self._examples.label[cell] >= 0) & (not self._examples.bouts))]
        is_whole = len(columns) == len(table.columns)  # then the table need not be copied
        levels = (table.levels if is_whole else table.levels[columns]).take(rows, axis=1)
        mirror = table.mirror[columns]
        if len(sides) > 1 or (mirror != columns).any():
            swapped = levels[mirror] if is_whole else table.levels[mirror].take(rows, axis=1)
            if len(sides) > 1:
                levels, swapped = levels * _among(rows, sides[0]), swapped * _among(rows, sides[1])
            levels = np.maximum(levels, swapped)
        if len(sides) == 1 and (is_repeat := (mirror < columns) & np.isin(mirror, columns)).any():
            columns, levels = columns[~is_repeat], levels[~is_repeat]  # a column and its mirror image now say the same
        if table.cell is not None and len(rows):
            first = np.flatnonzero(changes(table.cell[rows]))
            rows, levels = table.cell[rows[first]], greatest_in_runs(levels, first)
        if not beside:
            return Candidates(clause.table, columns, rows, levels)
        fired = self.fired(beside)
        cells = _union([rows, fired])
        merged = np.zeros((len(levels), len(cells)), dtype=np.uint8)
        merged[:, np.searchsorted(cells, rows)] = levels
        merged[:, np.searchsorted(cells, fired)] = _ALWAYS
        return Candidates(clause.table, columns, cells, merged)

    def _sides(self, clause: Conjunction) -> list[Ints]:
        """The rows that the clause covers, and for a symmetric event those that it covers with A and B exchanged."""
        mirror = self._tables[clause.table].mirror
        swapped = tuple(Test(int(mirror[column]), level) for column, level in clause.tests)
        orders = [clause.tests] if set(swapped) == set(clause.tests) else [clause.tests, swapped]
        return [self._covered(clause.table, tests) for tests in orders]

    def _covered(self, table: int, tests: tuple[Test, ...]) -> Ints:
        key, levels = (table, frozenset(tests)), self._tables[table].levels
        if key not in self._rows:
            if len(self._rows) > _CONJUNCTIONS_REMEMBERED or sum(map(len, self._rows.values())) > _ROWS_REMEMBERED:
                self._rows.clear()
            if len(tests) < 2:
                holds = levels[tests[0].column] >= tests[0].level if tests else np.ones(levels.shape[1], dtype=bool)
                self._rows[key] = np.flatnonzero(holds)
            else:
                rows = self._covered(table, tests[:-1])
                self._rows[key] = rows[levels[tests[-1].column].take(rows) >= tests[-1].level]
        return self._rows[key]


def _spelt_out(condition: Condition, table: Features) -> list[Condition]:
    single = replace(condition, both=False)
    return [single, mirror_image(single, table.measures)] if condition.both else [single]


def _union(parts: Sequence[Ints]) -> Ints:
    merged = np.sort(np.concatenate([np.empty(0, dtype=np.int64), *parts]), kind="stable")
    return merged[changes(merged)]


def _among(rows: Ints, subset: Ints) -> Bools:
    return np.isin(rows, subset, kind="table")
