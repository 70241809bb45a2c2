"""The native search: grow clauses with a beam, then polish them, under a description-length cost."""

import math
import time
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import combinations, islice

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.binning import LEVELS, Levels
from hyster_ilp.learning.cost import Cost
from hyster_ilp.learning.counting import Suppression, count_events
from hyster_ilp.learning.coverage import Conjunction, Coverage, Test, Theory, Way
from hyster_ilp.learning.examples import Examples, count_labels
from hyster_ilp.learning.features import Features

_SMOOTHING = 50  # levels, for one label
_MANY_LABELS = 400
_MOST_TYPINGS, _NEARLY_ALL = 6, 0.95
_COMMON = 0.15  # of the examples
_MOST_TO_TRY = 20_000
_REACHES, _RANKED_REACHES = (0, 1, 2, 4, 8, 16, 32, math.inf), (1, 2, 4, 8, 32)
_GROWTH_ROWS = 12_000  # past this, growth sees a sample of the unlabelled cells
_SWAP_BYTES = 4_000_000  # past this, polishing moves a condition's bound but does not try other columns


@dataclass
class SearchSettings:
    max_clauses: int = 3
    max_conditions: int = 5
    miss_weight: float = 1.0  # what a miss costs, in false alarms
    beam: int = 3
    time_limit: float = 600.0  # seconds

    def __post_init__(self) -> None:
        for name in ("max_clauses", "max_conditions", "miss_weight", "beam", "time_limit"):
            if not 0 < getattr(self, name) < math.inf:
                raise HysterError(f"learner.{name} must be more than 0.")


class Search(Coverage):
    def __init__(
        self, examples: Examples, tables: Sequence[Features], settings: SearchSettings, bouts: int | None = None
    ) -> None:
        """`bouts` is the number of labelled events, where they last and each of their cells is a label."""
        super().__init__(examples, tables)
        self._settings, self._lasting = settings, bouts is not None
        self.deadline = time.monotonic() + settings.time_limit
        self._cost = Cost(examples, tables, settings.miss_weight, bouts)
        self._smoothing = _smoothing(_SMOOTHING / math.sqrt(self._cost.observations))

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def run(self) -> Theory:
        if (every := self._all_theories()) is not None:
            return min(map(self.costed, every), key=_cost)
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
            best = min(best, self.improve(self._by_precision(range(len(self.tables)))), key=_cost)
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
        return min(steps, key=_cost)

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
            starts = sorted(tuned, key=_cost)[: 1 if best.clauses else None]
            if (better := min(map(self.improve, starts), key=_cost, default=best)).cost >= best.cost:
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
            theory = min((self.costed(Theory((*theory.clauses, clause), theory.way)) for _, clause in grown), key=_cost)
            if len(theory.clauses) == 1:
                theory = self._polish(self._best_way(theory, ranked=False), swap=True)
        return list(theory.clauses)

    def nearest(self) -> Theory | None:
        """The one test that comes closest to separating the labels, whatever it costs."""
        empty = [Conjunction(table, ()) for table, features in enumerate(self.tables) if features.columns]
        found = (self._best_test(Theory((clause,), Way()), 0, clause, None) for clause in empty)
        return min((self._best_way(theory, ranked=False) for theory in found), key=_cost, default=None)

    def additions(self, cells: Ints, columns: Ints, most: int) -> list[Test]:
        """The best tests to add to a clause that is not in the table, but holds at these cells."""
        levels = self.tables[0].levels[columns].take(cells, axis=1)
        errors = np.min([self._errors(0, columns, cells, levels, Way(reach)) for reach in (0, 1, math.inf)], axis=0)
        best = np.argsort(errors.min(axis=1) + self._cost.of_test[0][columns], kind="stable")[:most]
        return [Test(int(columns[index]), _middle_of_best(errors[index])) for index in best]

    def with_best_way(self, clauses: Sequence[Conjunction]) -> Theory:
        """For clauses that another engine found."""
        return self._best_way(self.costed(Theory(tuple(clauses), Way())), ranked=False)

    def improve(self, theory: Theory) -> Theory:
        """Change one thing at a time, for as long as the cost falls."""
        while not self.out_of_time:
            better = self._polish(self._best_way(theory), swap=True)
            if better.cost >= theory.cost:
                break
            theory = better
        return theory

    def costed(self, theory: Theory) -> Theory:
        events = self.events(theory)
        hits = count_labels(self.examples.label[events])
        errors = self._cost.of_errors(
            np.array(hits, dtype=float), np.array(self.examples.weights(events, theory.way.reach).sum())
        )
        return replace(theory, cost=float(errors) + self._price(theory))

    def _price(self, theory: Theory) -> float:
        tests = sum(self._cost.of_test[clause.table][test.column] for clause in theory.clauses for test in clause.tests)
        others = sum(self.tables[clause.table].others for clause in theory.clauses)
        return float(tests) + self._cost.of_structure(
            len(theory.clauses), others, theory.way.reach, theory.way.rank is not None
        )

    def _count(
        self,
        table: int,
        columns: Ints | None,
        examples: Examples,
        cells: Ints,
        levels: Levels,
        suppression: Suppression,
    ) -> list[Floats]:
        """With few labels, the best bound is mostly luck. So counts are averaged over neighbouring bounds."""
        counts = count_events(examples, cells, levels, suppression)
        fine = self._cost.top_level[table][slice(None) if columns is None else columns] > LEVELS // 4
        if self._smoothing is not None:
            for own in counts:
                own[fine] = own[fine] @ self._smoothing
        return list(counts)

    # ---- Growing a clause

    def _grow(self, theory: Theory, tables: Iterable[int]) -> Iterator[tuple[float, Conjunction]]:
        """The beam at each depth, with each clause's gain. They are for the labels that the theory misses."""
        examples, fired = self.examples, self.fired(theory.clauses)
        remaining = examples.without_labels(examples.label[self.events(theory)])
        remaining.weight[fired] = 0
        for table in tables:
            beam = [Conjunction(table, ()), *self._typed(table, remaining)] if self.tables[table].columns else []
            for _ in range(self._settings.max_conditions):
                offers = [
                    offer
                    for clause in beam
                    if len(clause.tests) < self._settings.max_conditions
                    for offer in self._offers(clause, remaining)
                ]
                distinct = {
                    frozenset(test.column for test in clause.tests): (gain, clause) for gain, clause in sorted(offers)
                }
                best = sorted(distinct.values(), reverse=True)[: self._settings.beam]
                beam = [clause for _, clause in best]
                yield from best
                if self.out_of_time:
                    break

    def _typed(self, table: int, remaining: Examples) -> list[Conjunction]:
        """Starts that say what the other objects are. Such a test gains nothing until another is added to it."""
        starts = [Conjunction(table, tuple(Test(column, 1) for column in own)) for own in self.tables[table].typings]
        labels = count_labels(remaining.label)
        fitting = (
            start for start in starts if count_labels(remaining.label[self.fired((start,))]) >= _NEARLY_ALL * labels
        )
        return list(islice(fitting, _MOST_TYPINGS))

    def _offers(self, clause: Conjunction, remaining: Examples) -> Iterator[tuple[float, Conjunction]]:
        """The best few ways to add a test, by the information in the labels that the longer clause keeps."""
        stride = 2 * (len(self.sides(clause)[0]) // (2 * _GROWTH_ROWS)) + 1
        columns = self._worth_trying(clause)
        cells, levels = self.levels(clause, np.empty(0, dtype=np.int64), columns, stride)
        hits, alarms = self._count(
            clause.table,
            columns,
            replace(remaining, weight=remaining.weight * (remaining.label < 0), mistimed_reach=0),
            cells,
            levels,
            Suppression(),
        )
        alarms = alarms * stride
        prior = remaining.labels / max(float(self.examples.weight.sum()), 1)
        before = (count_labels(remaining.label[cells]), alarms[0, 0])
        gains = _information(hits, alarms, prior)
        gains[:, 0] = 0
        floor = _information(np.array(float(before[0])), np.array(before[1]), prior)
        columns = np.arange(len(gains)) if columns is None else columns
        best = gains.max(axis=1) - self._cost.of_test[clause.table][columns] / 100
        # Columns that differ only in which object is called what have equal gains. One of them is enough.
        for column in np.unique(-best.round(9), return_index=True)[1][: self._settings.beam].tolist():
            if gains[column].max() > floor:
                yield float(best[column]), clause.plus(Test(int(columns[column]), _middle_of_best(-gains[column])))

    def _worth_trying(self, clause: Conjunction) -> Ints | None:
        columns = self.tables[clause.table].meaning.worth_trying([test.column for test in clause.tests])
        return columns if columns is not None and len(columns) else None

    # ---- Polishing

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
        test = Test(int(columns[best]), _middle_of_best(errors[best]))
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
            columns = None if swap and size < _SWAP_BYTES else np.array([test.column])
            options = [self._best_test(theory, index, rest, columns), theory]
            if rest.tests and size < 20 * _SWAP_BYTES:
                options.append(self.costed(theory.with_clause(index, rest)))
            theory = min(options, key=_cost)
        clause = theory.clauses[index]
        if swap and len(clause.tests) < self._settings.max_conditions:
            theory = min(theory, self._best_test(theory, index, clause, None), key=_cost)
        if len(theory.clauses) > 1:
            theory = min(theory, self.costed(theory.with_clause(index, None)), key=_cost)
        return theory

    def _best_way(self, theory: Theory, ranked: bool = True) -> Theory:
        return min([theory, *(self.costed(replace(theory, way=way)) for way in self._ways(ranked))], key=_cost)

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


def _varied(theories: list[Theory]) -> list[Theory]:
    """The cheapest for each first condition of the new clause, and then the rest."""
    ranked = sorted(theories, key=_cost)
    firsts = {(theory.clauses[-1].table, theory.clauses[-1].tests[0].column): theory for theory in reversed(ranked)}
    return list(dict.fromkeys([*sorted(firsts.values(), key=_cost), *ranked]))


def _smoothing(spread: float) -> Floats | None:
    levels = np.arange(LEVELS)
    weights = np.exp(-(((levels[:, None] - levels) / spread) ** 2) / 2)
    weights[0, 1:] = weights[1:, 0] = 0  # level 0 is no test at all
    return weights / weights.sum(axis=0) if spread > 1 else None


def _cost(theory: Theory) -> float:
    return theory.cost


def _information(hits: Floats, alarms: Floats, prior: float) -> Floats:
    return hits * np.log2((hits + prior) / (hits + alarms + 1) / prior)


def _middle_of_best(costs: Floats) -> int:
    """Of equally good levels, the one with the widest margin."""
    best = np.flatnonzero(costs <= costs.min() + 1e-9)
    return int(best[len(best) // 2])
