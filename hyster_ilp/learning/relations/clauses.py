"""The search for clauses. Each is grown by information gain, and then all are polished for the fewest errors."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.learning.relations.coverage import Clause, Coverage, information, order_of, price_of
from hyster_ilp.learning.relations.targets import Target
from hyster_ilp.learning.relations.world import Condition, Test, Values, roundest
from hyster_ilp.learning.search.settings import SearchSettings

_WARY = 4  # what a false alarm costs while clauses are still to come: a broad clause would hide the need for them
_SHORTLIST = 4  # of the conditions screened, those that are tried on all cells
_DEPENDENCE = 2 / 3  # a run of n positive cells counts as n ** (1 - this) observations
_WORTH_READING = 0.004  # of the labels: what a test must put right, however many there are
_SLIPS = 2.5  # errors. A rule on other events inherits their slips, and a test that patches so few is only luck
_CLAUSE, _REPEATED_TEST, _ONSETS = 0.5, 0.15, 0.1  # prices, in plain tests
_BITS_IN_AN_ERROR = 4
_SAME_RUN = 12  # steps after a label, in which a clause that still holds may only be going on
_WORTH_GOING_ON = 0.15  # of a test's price: the least that a round of polishing must save
_CHEAP_TO_TRY = 100_000  # values. For more, neighbours are screened on a sample first
_TABLE_PER_VALUE = 8
_NO_BOUND = 2**30
_LEAST_GAIN = 1e-6


class Effort(IntEnum):
    """What polishing may change. Each includes those before it."""

    BOUNDS = 0  # and it may drop what is not worth its price
    NEIGHBOURS = 1
    ANY_TEST = 2


class Theory(NamedTuple):
    clauses: tuple[Clause, ...]
    at_onsets: bool  # whether only the first of a run of cells is an event
    cost: float = np.inf

    def with_clause(self, index: int, clause: Clause | None) -> "Theory":
        kept = () if clause is None else (clause,)
        return self._replace(clauses=(*self.clauses[:index], *kept, *self.clauses[index + 1 :]))


def _cost(theory: Theory) -> float:
    return theory.cost


@dataclass(frozen=True, eq=False)
class ClauseSearch:
    target: Target
    coverage: Coverage
    conditions: Sequence[Condition]
    neighbours: Callable[[Condition], Sequence[Condition]]
    settings: SearchSettings
    deadline: float
    decodings: Sequence[bool]  # the values that `at_onsets` may have
    alarm_cost: float = 1

    @cached_property
    def _labels(self) -> float:
        return float(self.target.positive.sum())

    @cached_property
    def _unit(self) -> float:
        """The errors that a plain test must put right."""
        runs = max(int(self.target.onsets(self.target.positive).sum()), 1)
        per_observation = (self._labels / runs) ** _DEPENDENCE
        is_on_an_event = self.target.gate is not None and self.target.gate.condition.quantity.kind == "events"
        return float(max(per_observation, _WORTH_READING * self._labels, _SLIPS * is_on_an_event))

    @cached_property
    def _gain(self) -> Floats:
        """Of an event in each cell."""
        return self.settings.miss_weight * self.target.positive - self.alarm_cost * self.target.weight

    @property
    def _out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def run(self) -> Theory:
        if not self._labels:
            return Theory((), False)
        wary = replace(self, alarm_cost=_WARY)
        exact = wary.costed(Theory((), self.decodings[0]))
        best = self.costed(exact)
        while len(exact.clauses) < self.settings.max_clauses and not (best.clauses and self._out_of_time):
            longer = wary._with_further_clause(exact)
            if longer.cost >= exact.cost and exact.clauses:
                break
            best = min(best, self._polished(self.costed(longer), Effort.BOUNDS), key=_cost)
            if longer.cost >= exact.cost or self._errors(best) < self._unit:
                break
            exact = longer
        return self._polished(best, Effort.ANY_TEST)

    # ---- Costs

    def events(self, theory: Theory) -> Bools:
        fired = self.coverage.fired(theory.clauses)
        return self.target.onsets(fired) if theory.at_onsets else fired

    def _errors(self, theory: Theory) -> float:
        return self.settings.miss_weight * self._labels - float(self._gain[self.events(theory)].sum())

    def _price(self, theory: Theory) -> float:
        distinct = frozenset().union(*theory.clauses)
        repeated = sum(map(len, theory.clauses)) - len(distinct)
        tests = sum(sorted(price_of(test.condition) for test in distinct)) + _REPEATED_TEST * repeated
        return self._unit * (tests + _CLAUSE * len(theory.clauses) + _ONSETS * theory.at_onsets)

    def costed(self, theory: Theory) -> Theory:
        return theory._replace(cost=self._errors(theory) + self._price(theory))

    # ---- Growing

    def _with_further_clause(self, theory: Theory) -> Theory:
        """The cheapest of a few starts. It is enough that one leaves next to no errors, or that two agree."""
        fired = self.coverage.fired(theory.clauses)
        missed, weight = self.target.positive & ~fired, self._weights_for_growing() * ~fired
        tried: list[Theory] = []
        for start in self._starts(theory, missed, weight):
            options = [
                self.costed(Theory((*theory.clauses, clause), at_onsets))
                for clause in self._grown(start, missed, weight)
                for at_onsets in self.decodings
            ]
            if not options:
                continue
            ends = dict.fromkeys([min(options, key=_cost), min(options[-len(self.decodings) :], key=_cost)])
            rough = min((self._polished(own, Effort.BOUNDS) for own in ends), key=_cost)
            tried.append(self._polished(rough, Effort.NEIGHBOURS, first=len(theory.clauses)))
            agree = (
                len(tried) > 1 and abs(tried[-1].cost - tried[0].cost) < self._unit and tried[0].cost < theory.cost / 2
            )
            if agree or self._errors(tried[-1]) < self._unit or self._out_of_time:
                break
        best = min(tried, key=_cost, default=theory)
        return self._polished(best, Effort.ANY_TEST, first=len(theory.clauses)) if best.cost < theory.cost else best

    def _weights_for_growing(self) -> Floats:
        weight, going_on = self.target.weight, self.target.positive
        if True not in self.decodings or self.target.counts_runs:
            return weight
        weight = weight.copy()
        for _ in range(_SAME_RUN):
            going_on = np.roll(going_on, 1) & self.target.follows
            weight[going_on] = 0
        return weight

    def _starts(self, theory: Theory, missed: Bools, weight: Floats) -> Iterator[Clause]:
        firsts = self._best_tests(frozenset(), missed, weight)
        yield from (frozenset([test]) for _, test in firsts[: 1 if theory.clauses else self.settings.beam])
        # Cases of one event usually share some tests. Those that the missed labels pass are a start.
        for clause in theory.clauses[-1:]:
            passed = (
                own for own in clause if missed[self.coverage.rows(frozenset([own])).cell].sum() > missed.sum() / 2
            )
            if (shared := frozenset(passed)) and shared != clause:
                yield shared

    def _grown(self, clause: Clause, missed: Bools, weight: Floats) -> Iterator[Clause]:
        """The clause, and then with one more test each time."""
        yield clause
        while len(clause) < self.settings.max_conditions and not self._out_of_time:
            offers = self._best_tests(clause, missed, weight)
            if not offers or offers[0][0] <= 0:
                break
            yield (clause := clause | {offers[0][1]})

    def _best_tests(self, clause: Clause, missed: Bools, weight: Floats) -> list[tuple[float, Test]]:
        """With the best first, each with its gain less its price."""
        cells = np.flatnonzero(self.coverage.fired([clause]))
        hits = float(missed[cells].sum())
        prior = hits / max(hits + weight[cells].sum(), 1)

        def offer(condition: Condition) -> tuple[float, Test]:
            cells, values = self.coverage.strengths(clause, condition)
            bounds = _bounds(condition, values[missed[cells]])
            if not len(bounds):
                return -np.inf, Test(condition, 0)
            kept = np.flatnonzero(values >= bounds[0])
            cells, reached = cells[kept], _reached(bounds, values[kept])
            hits, alarms = (_from_above(reached, own[cells], len(bounds)) for own in (missed, weight))
            gains = information(hits, alarms, prior)
            price = _BITS_IN_AN_ERROR * self._unit * price_of(condition)
            return float(gains.max()) - price, _test(condition, bounds[gains.argmax()], values)

        shortlist = self.coverage.promising(clause, self.conditions, missed, weight, _SHORTLIST)
        offers = sorted((own for own in map(offer, shortlist) if own[0] > -np.inf), key=lambda own: -own[0])
        while offers and _is_a_first_guess(guess := offers[0][1].condition):
            near = self.coverage.promising(clause, self.neighbours(guess), missed, weight, _SHORTLIST)
            if (better := max(map(offer, near), key=lambda own: own[0], default=offers[0]))[0] <= offers[0][0]:
                break
            offers[0] = better
        return offers

    # ---- Polishing

    def _polished(self, theory: Theory, most: Effort, first: int = 0) -> Theory:
        """The clauses from `first` on. A greater effort is made only when a lesser one has nothing more to give."""
        effort = Effort.BOUNDS
        while not self._out_of_time:
            before = theory.cost
            for index in reversed(range(first, len(theory.clauses))):
                theory = self._with_clause_polished(theory, index, effort)
            decoded = (self.costed(theory._replace(at_onsets=own)) for own in self.decodings)
            theory = min([theory, *decoded, *self._with_shared_bounds(theory)], key=_cost)
            if theory.cost < before - _WORTH_GOING_ON * self._unit:
                effort = Effort.NEIGHBOURS if effort == Effort.NEIGHBOURS else Effort.BOUNDS
            elif effort < most:
                effort = Effort(effort + 1)
            else:
                break
        return theory

    def _with_clause_polished(self, theory: Theory, index: int, effort: Effort) -> Theory:
        beside = self.coverage.fired(theory.with_clause(index, None).clauses)
        for test in sorted(theory.clauses[index], key=order_of, reverse=True):
            rest = theory.clauses[index] - {test}
            without, conditions = theory.with_clause(index, rest), [test.condition]
            if effort == Effort.ANY_TEST:
                conditions = self._promising(without, index, beside, self.conditions)
            elif effort == Effort.NEIGHBOURS:
                near = self.neighbours(test.condition)
                is_cheap = len(near) * len(self.coverage.rows(rest)) < _CHEAP_TO_TRY
                conditions += near if is_cheap else self._promising(without, index, beside, near)
            options = [self.costed(without)] if rest or self.target.gate else []
            options += [self._with_best_bound(without, index, own, beside) for own in conditions]
            best = min([*options, theory], key=_cost)
            theory = best if best.cost <= theory.cost + _LEAST_GAIN else theory
        if effort == Effort.ANY_TEST and len(theory.clauses[index]) < self.settings.max_conditions:
            further = self._promising(theory, index, beside, self.conditions)
            theory = min([theory, *(self._with_best_bound(theory, index, own, beside) for own in further)], key=_cost)
        if len(theory.clauses) > 1:
            theory = min(theory, self.costed(theory.with_clause(index, None)), key=_cost)
        return theory

    def _promising(self, theory: Theory, index: int, beside: Bools, among: Sequence[Condition]) -> list[Condition]:
        alarms = self.target.weight * (self.events(theory) & ~beside)
        wanted = self.target.positive & ~beside
        return self.coverage.promising(theory.clauses[index], among, wanted, alarms, _SHORTLIST)

    def _with_shared_bounds(self, theory: Theory) -> Iterator[Theory]:
        """Where two clauses have one condition, the theory with one's bound in both."""
        tests = sorted(frozenset().union(*theory.clauses), key=order_of)
        for old, new in ((old, new) for old in tests for new in tests if old != new and old.condition == new.condition):
            clauses = tuple(own - {old} | {new} if old in own else own for own in theory.clauses)
            yield self.costed(theory._replace(clauses=clauses))

    def _with_best_bound(self, theory: Theory, index: int, condition: Condition, beside: Bools) -> Theory:
        """With one more test in a clause. A cell is an onset for the bounds between its strength and the last's."""
        clause, target = theory.clauses[index], self.target
        cells, values = self.coverage.strengths(clause, condition)
        bounds = _bounds(condition, values[target.positive[cells] & ~beside[cells]])
        if not len(bounds):
            return theory._replace(cost=np.inf)
        kept = np.flatnonzero(values >= bounds[0])
        reached: Ints = beside * np.int64(len(bounds))
        reached[cells[kept]] = np.maximum(reached[cells[kept]], _reached(bounds, values[kept]))
        active = np.flatnonzero(reached > 0)
        gains = _from_above(reached[active], self._gain[active], len(bounds))
        if theory.at_onsets:
            before = np.minimum(reached[active - 1] * target.suppresses[active], reached[active])
            gains -= _from_above(before, self._gain[active], len(bounds))
        best = np.flatnonzero(gains >= gains.max() - _LEAST_GAIN)
        longer = theory.with_clause(index, clause | {_test(condition, bounds[best[0]], values)})
        return longer._replace(cost=self.settings.miss_weight * self._labels - gains.max() + self._price(longer))


def _is_a_first_guess(condition: Condition) -> bool:
    """The first lags and radii are far apart, and with a wrong one the next tests would only make up for it."""
    return bool(condition.first or condition.last) or condition.quantity.kind == "next_last"


def _bounds(condition: Condition, labelled: Values) -> Values:
    """Only a positive cell's own strength can be the best bound."""
    bounds = np.unique(labelled[np.abs(labelled) < _NO_BOUND])
    if condition.quantity.is_flag:
        return bounds.compress(bounds == condition.is_high)
    return bounds


def _reached(bounds: Values, values: Values) -> Ints:
    """How many bounds each value reaches. All are whole numbers, so a table is often quicker than bisection."""
    if (span := int(bounds[-1] - bounds[0]) + 1) > _TABLE_PER_VALUE * len(values):
        return np.searchsorted(bounds, values, side="right")
    table = np.cumsum(np.bincount((bounds - bounds[0]).astype(np.int64), minlength=span))
    return np.asarray(table.take((np.minimum(values, bounds[-1]) - bounds[0]).astype(np.int64)))


def _from_above(reached: Ints, weights: Floats | Bools, bounds: int) -> Floats:
    """For each bound, the weight of the cells that reach it."""
    return np.asarray(np.cumsum(np.bincount(reached, weights, bounds + 1)[:0:-1])[::-1])


def _test(condition: Condition, bound: float, values: Values) -> Test:
    """With a round bound that the same cells pass."""
    if condition.quantity.is_flag:
        return Test(condition, int(bound))
    weaker = values[(values < bound) & (values > -_NO_BOUND)]
    if not len(weaker):
        is_only_who = condition.quantity.kind == "next_last" and condition.is_high
        return Test(condition, 1 if is_only_who else int(bound))
    below, bound = float(weaker.max()), float(bound)
    return Test(condition, roundest(below, bound) if condition.is_high else 1 - roundest(-bound, -below))
