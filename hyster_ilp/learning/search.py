"""The native search: clauses are grown and polished in turn, under a description-length cost."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

from hyster_ilp.learning.appraisal import cost_of
from hyster_ilp.learning.coverage import Conjunction, Test, Theory, Way
from hyster_ilp.learning.growing import Growing
from hyster_ilp.learning.polishing import Polishing

_MANY_LABELS = 400
_COMMON = 0.15  # of the examples
_MOST_TO_TRY = 20_000


class Search(Growing, Polishing):
    def run(self) -> Theory:
        if (every := self._all_theories()) is not None:
            return min(map(self.costed, every), key=cost_of)
        best = self._clause_by_clause()
        if self._smoothing is None or self.out_of_time:
            return best
        # Smoothing would blur a boundary that really is sharp. With few labels it can lead the whole search astray.
        self._smoothing = None
        sharp = self._clause_by_clause() if self.examples.labels < _MANY_LABELS else self.improve(best)
        return sharp if sharp.cost - self._price(sharp) < (best.cost - self._price(best)) / 3 else best

    def _clause_by_clause(self) -> Theory:
        best = self._by_cost()
        if self._labels_are_common:
            best = min(best, self.improve(self._by_precision(range(len(self.tables)))), key=cost_of)
        return best

    @property
    def _labels_are_common(self) -> bool:
        """Then one loose clause scores better than the first of several exact ones, and would keep the others out."""
        return bool(self.examples.labels > _COMMON * self.examples.weight.sum())

    def _by_precision(self, tables: Sequence[int]) -> Theory:
        """Cover the labels with the most informative clauses, and keep as many of those as is best."""
        steps = [self.costed(Theory((), Way()))]
        while len((last := steps[-1]).clauses) < self._settings.max_clauses and not self.out_of_time:
            if not (grown := list(self._grow(last, tables))):
                break
            steps.append(self.costed(Theory((*last.clauses, max(grown)[1]), last.way)))
        return min(steps, key=cost_of)

    def _by_cost(self) -> Theory:
        best = self.costed(Theory((), Way() if self._lasting else Way(1)))
        while len(best.clauses) < self._settings.max_clauses and not (best.clauses and self.out_of_time):
            grown = [
                self.costed(replace(best, clauses=(*best.clauses, clause)))
                for _, clause in self._grow(best, range(len(self.tables)))
            ]
            if not best.clauses:
                grown = [self._best_way(theory, ranked=False) for theory in grown]
            tuned = [self._polish(theory, swap=False) for theory in _varied(grown)[: self._settings.beam]]
            # The first clause matters most, so more than one start is followed to its end.
            starts = sorted(tuned, key=cost_of)[: 1 if best.clauses else None]
            if (better := min(map(self.improve, starts), key=cost_of, default=best)).cost >= best.cost:
                break
            best = better
        return best

    def _all_theories(self) -> Iterator[Theory] | None:
        """None, unless there are so few that each can be tried."""
        table, limits, ways = self.tables[0], self._settings, self._ways(ranked=True)
        tests = sum(len(column.bounds) for column in table.columns)
        clauses = sum(math.comb(tests, size) for size in range(1, min(limits.max_conditions, tests) + 1))
        if len(self.tables) > 1 or clauses > _MOST_TO_TRY:
            return None
        sizes = range(min(limits.max_clauses, clauses) + 1)
        if len(ways) * sum(math.comb(clauses, size) for size in sizes) * (1 + len(self.examples) / 2000) > _MOST_TO_TRY:
            return None
        every = [
            Test(index, level + 1) for index, column in enumerate(table.columns) for level in range(len(column.bounds))
        ]
        bodies = [
            Conjunction(0, body)
            for size in range(1, min(limits.max_conditions, tests) + 1)
            for body in combinations(every, size)
        ]
        return (Theory(chosen, way) for size in sizes for chosen in combinations(bodies, size) for way in ways)

    def sketch(self, table: int, columns: int) -> list[Conjunction]:
        """Clauses grown until they use that many columns or find no more labels. Only the first is polished."""
        theory = Theory((), Way() if self._lasting else Way(1))
        if self._labels_are_common:
            theory = self._polish(self._by_precision([table]), swap=True)
        while (
            len({test.column for clause in theory.clauses for test in clause.tests}) < columns
            and len(theory.clauses) < columns
        ):
            if not (grown := list(self._grow(theory, [table]))):
                break
            theory = min(
                (self.costed(Theory((*theory.clauses, clause), theory.way)) for _, clause in grown), key=cost_of
            )
            if len(theory.clauses) == 1:
                theory = self._polish(self._best_way(theory, ranked=False), swap=True)
        return list(theory.clauses)


def _varied(theories: list[Theory]) -> list[Theory]:
    """The cheapest for each first condition of the new clause, and then the rest."""
    ranked = sorted(theories, key=cost_of)
    firsts = {(theory.clauses[-1].table, theory.clauses[-1].tests[0].column): theory for theory in reversed(ranked)}
    return list(dict.fromkeys([*sorted(firsts.values(), key=cost_of), *ranked]))
