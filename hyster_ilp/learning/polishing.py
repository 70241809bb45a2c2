"""Improving a theory one change at a time: a bound, a test, a clause, or the way of suppressing repeats."""

import math
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.learning.appraisal import Appraisal, cost_of, middle_of_best
from hyster_ilp.learning.binning import LEVELS, Levels
from hyster_ilp.learning.coverage import Conjunction, Test, Theory, Way

_REACHES, _RANKED_REACHES = (0, 1, 2, 4, 8, 16, 32, math.inf), (1, 2, 4, 8, 32)
_SWAP_BYTES = 4_000_000  # past this, polishing moves a condition's bound but does not try other columns


class Polishing(Appraisal):
    def improve(self, theory: Theory) -> Theory:
        """Change one thing at a time, for as long as the cost falls."""
        while not self.out_of_time:
            better = self._polish(self._best_way(theory), swap=True)
            if better.cost >= theory.cost:
                break
            theory = better
        return theory

    def with_best_way(self, clauses: Sequence[Conjunction]) -> Theory:
        """For clauses that another engine found."""
        return self._best_way(self.costed(Theory(tuple(clauses), Way())), ranked=False)

    def additions(self, cells: Ints, columns: Ints, most: int) -> list[Test]:
        """The best tests to add to a clause that is not in the table, but holds at these cells."""
        levels = self.tables[0].levels[columns].take(cells, axis=1)
        errors = np.min([self._errors(0, columns, cells, levels, Way(reach)) for reach in (0, 1, math.inf)], axis=0)
        best = np.argsort(errors.min(axis=1) + self._cost.of_test[0][columns], kind="stable")[:most]
        return [Test(int(columns[index]), middle_of_best(errors[index])) for index in best]

    def nearest(self) -> Theory | None:
        """The one test that comes closest to separating the labels, whatever it costs."""
        empty = [Conjunction(table, ()) for table, features in enumerate(self.tables) if features.columns]
        found = (self._best_test(Theory((clause,), Way()), 0, clause, None) for clause in empty)
        return min((self._best_way(theory, ranked=False) for theory in found), key=cost_of, default=None)

    def _errors(self, table: int, columns: Ints | None, cells: Ints, levels: Levels, way: Way) -> Floats:
        """By column and level. A level that has no bound is ruled out."""
        errors = self._cost.of_errors(*self._count(table, columns, self.examples, cells, levels, self.suppression(way)))
        errors[np.arange(LEVELS) > self._cost.top_level[table][slice(None) if columns is None else columns, None]] = (
            np.inf
        )
        errors[:, 0] = np.inf
        return errors

    def _best_test(self, theory: Theory, index: int, clause: Conjunction, columns: Ints | None) -> Theory:
        """The theory with this clause, and the best test added to it, in the given place."""
        fired = self.fired(theory.with_clause(index, None).clauses)
        columns = self._worth_trying(clause) if columns is None else columns
        cells, levels = self.levels(clause, fired, columns)
        errors = self._errors(clause.table, columns, cells, levels, theory.way)
        columns = np.arange(len(errors)) if columns is None else columns
        best = int((errors.min(axis=1) + self._cost.of_test[clause.table][columns]).argmin())
        test = Test(int(columns[best]), middle_of_best(errors[best]))
        return self.costed(theory.with_clause(index, clause.plus(test)))

    def _polish(self, theory: Theory, swap: bool) -> Theory:
        while not self.out_of_time:
            before = theory.cost
            for index in reversed(range(len(theory.clauses))):
                theory = self._polish_clause(theory, index, swap)
            if theory.cost >= before:
                break
        return theory

    def _polish_clause(self, theory: Theory, index: int, swap: bool) -> Theory:
        for test in theory.clauses[index].tests:
            clause = theory.clauses[index]
            rest = clause.without(clause.tests.index(test))
            size = len(self.sides(rest)[0]) * len(self.tables[rest.table].columns)
            # What lasts has no repeats to suppress, so its counts are cheaper.
            columns = None if swap and size < _SWAP_BYTES * (8 if self._lasting else 1) else np.array([test.column])
            options = [self._best_test(theory, index, rest, columns), theory]
            if rest.tests and size < 20 * _SWAP_BYTES:
                options.append(self.costed(theory.with_clause(index, rest)))
            theory = min(options, key=cost_of)
        clause = theory.clauses[index]
        if swap and len(clause.tests) < self._settings.max_conditions:
            theory = min(theory, self._best_test(theory, index, clause, None), key=cost_of)
        if len(theory.clauses) > 1:
            theory = min(theory, self.costed(theory.with_clause(index, None)), key=cost_of)
        return theory

    def _best_way(self, theory: Theory, ranked: bool = True) -> Theory:
        return min([theory, *(self.costed(replace(theory, way=way)) for way in self._ways(ranked))], key=cost_of)

    def _ways(self, ranked: bool) -> list[Way]:
        if self._lasting:
            return [Way()]
        table = self.tables[0]
        ranks = [
            index
            for index, column in enumerate(table.columns)
            if column.values is not None and table.mirror[index] == index
        ]
        return [*map(Way, _REACHES), *(Way(reach, rank) for rank in ranks for reach in _RANKED_REACHES if ranked)]
