"""Where tests hold among a target's cells, and which further test would best tell some cells from others."""

from collections.abc import Iterator, Sequence

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, greatest_in_runs
from hyster_ilp.learning.relations.targets import Target, target_for
from hyster_ilp.learning.relations.world import OTHER, Condition, Rows, Test, Values, World, joined

Clause = frozenset[Test]
_FEW_CONDITIONS = 64  # such as the neighbours of one
_THIN, _FULLER = 4, 8  # cells that each sampled one stands for, and how many times as many then score a rule
_ROWS_REMEMBERED = 2_000_000
_POSITIVES_SCREENED, _NEGATIVES_SCREENED = 128, 640
_SHARES_LOST = np.array([0, 0.02, 0.05, 0.1, 0.2, 0.35, 0.5, 0.65, 0.8])  # of the positives, by each bound screened


def names_other(*tests: Test) -> bool:
    return any(OTHER in test.condition.objects for test in tests)


def information(hits: Floats, alarms: Floats, prior: float) -> Floats:
    """FOIL's gain, in bits, over a clause whose precision is `prior`."""
    return np.asarray(hits * np.log2((hits + prior) / (hits + alarms + 1) / prior))


class Coverage:
    def __init__(self, world: World, target: Target) -> None:
        self.world, self.target, self._all, self._cells = world, target, target.rows, len(target.examples)
        self._rows: dict[Clause, Rows] = {}
        self._rows_held = 0

    def for_scoring(self) -> "Coverage":
        """The cells to score a rule on: these, or a fuller sample if these are a thin one.

        A search can fit a rule around the few false alarms in a thin sample. The fuller one is large, and is not kept.
        """
        task, gate = self.target.task, self.target.gate
        is_thin = self.target.examples.weight.max() > _THIN
        fuller = target_for(task, self.world, gate, _FULLER * self._cells) if is_thin else None
        return Coverage(self.world, fuller) if fuller else self

    def rows(self, clause: Clause) -> Rows:
        """With a row for each further object that fits, if the clause names one."""
        if not clause:
            return self._all
        if clause not in self._rows:
            if self._rows_held > _ROWS_REMEMBERED:
                self._rows, self._rows_held = {}, 0
            # Tests of a further object come last, and otherwise the narrowest start that is known is taken.
            lasts = sorted([test for test in clause if names_other(test)] or clause, key=order_of)
            last = min(lasts, key=lambda test: len(self._rows.get(clause - {test}, self._all)))
            pieces = self._pieces(clause - {last}, last.condition)
            self._rows[clause] = joined([self.world.passing(last, piece) for piece in pieces])
            self._rows_held += len(self._rows[clause]) + 100
        return self._rows[clause]

    def _pieces(self, clause: Clause, condition: Condition) -> Iterator[Rows]:
        rows = self.rows(clause)
        return self.world.with_others(rows) if OTHER in condition.objects and OTHER not in rows.tracks else iter([rows])

    def fired(self, clauses: Sequence[Clause]) -> Bools:
        fired = np.zeros(self._cells, dtype=bool)
        for clause in clauses:
            fired[self.rows(clause).cell] = True
        return fired

    def strengths(self, clause: Clause, condition: Condition) -> tuple[Ints, Values]:
        """The cells where the clause holds, and in each the strongest that the condition is."""
        found = [_by_cell(own, self.world.strength(condition, own)) for own in self._pieces(clause, condition)]
        if len(found) == 1:
            return found[0]
        cells, values = map(np.concatenate, zip(*found, strict=True))
        first = np.flatnonzero(changes(cells))  # the rows of a cell may lie in two pieces
        return cells[first], np.fmax.reduceat(values, first) if len(first) else values

    def promising(
        self, clause: Clause, conditions: Sequence[Condition], positive: Bools, weight: Floats, count: int
    ) -> list[Condition]:
        """Those that gain most on a sample of the cells where the clause holds."""
        rows = self.rows(clause)
        cells = rows.cell[changes(rows.cell)]
        wanted, unwanted = cells[positive[cells]], cells[weight[cells] > 0]
        if not len(wanted) or not len(unwanted) or not conditions:
            return []
        sides = (
            _drawn(wanted, np.ones(len(wanted)), _POSITIVES_SCREENED),
            _drawn(unwanted, weight[unwanted], _NEGATIVES_SCREENED),
        )
        is_drawn = np.zeros(self._cells, dtype=bool)
        is_drawn[np.concatenate(sides)] = True
        sample = rows.where(is_drawn[rows.cell])
        table = self._table(sample, conditions)
        is_positive = positive[sample.cell[changes(sample.cell)]]
        good, bad = np.sort(table[:, is_positive], axis=1), np.ascontiguousarray(table[:, ~is_positive])
        bounds = np.maximum(good[:, (_SHARES_LOST * good.shape[1]).astype(int)], np.finfo(np.float32).min)
        hits, alarms = (
            np.array([(side >= own[:, None]).view(np.uint8).sum(axis=1, dtype=np.uint16) for own in bounds.T])
            for side in (good, bad)
        )
        alarm_weight = float(weight[unwanted].sum()) / bad.shape[1]
        unseen = 0.3 * (len(sides[1]) < len(unwanted))  # none in the sample is not none at all
        prior = len(wanted) / (len(wanted) + alarm_weight * bad.shape[1])
        gains = information(hits * (len(wanted) / good.shape[1]), (alarms + unseen) * alarm_weight, prior).max(axis=0)
        gains /= np.array([price_of(own) for own in conditions]) ** 0.1
        return [conditions[index] for index in _varied(conditions, gains, count)]

    def _table(self, rows: Rows, conditions: Sequence[Condition]) -> Values:
        """By condition and cell. What has no value is weaker than any."""
        cells = rows.cell[changes(rows.cell)]
        table = np.full((len(conditions), len(cells)), np.nan, dtype=np.float32)
        is_linked = np.array([OTHER in own.objects and OTHER not in rows.tracks for own in conditions])
        for chosen in map(np.flatnonzero, (~is_linked, is_linked)):
            if len(chosen) and len(own := joined([*self.world.with_others(rows)]) if is_linked[chosen[0]] else rows):
                found, values = _by_cell(
                    own, np.array([self.world.strength(conditions[index], own) for index in chosen.tolist()])
                )
                table[np.ix_(chosen, np.searchsorted(cells, found))] = values
        return np.asarray(np.fmax(table, -np.inf))


def price_of(condition: Condition) -> float:
    """In plain tests."""
    is_window, is_shifted = condition.first < condition.last, (condition.first, condition.last) != (0, 0)
    return condition.quantity.price + 0.3 * is_shifted + 0.2 * is_window + 0.2 * (OTHER in condition.objects)


def order_of(test: Test) -> tuple[object, ...]:
    """Sets of tests are always gone through in one order, so that a search can be repeated."""
    quantity, *rest = test.condition
    return names_other(test), quantity.kind not in ("events", "named", ""), quantity.name, *rest, test.least


def _by_cell(rows: Rows, values: Values) -> tuple[Ints, Values]:
    if "opens" not in rows.remembered:
        rows.remembered["opens"] = np.flatnonzero(changes(rows.cell))
    if len(first := rows.remembered["opens"]) == len(rows):
        return rows.cell, values
    return rows.cell[first], greatest_in_runs(values, first)


def _drawn(cells: Ints, weight: Floats, count: int) -> Ints:
    if len(cells) <= count:
        return cells
    running = np.cumsum(weight)
    draws = (np.arange(count) + np.random.default_rng(0).random(count)) * (running[-1] / count)
    return cells.take(np.unique(np.minimum(np.searchsorted(running, draws), len(cells) - 1)))


def _varied(conditions: Sequence[Condition], gains: Floats, count: int) -> list[int]:
    """The best. Of many, it leaves out those that differ from a better one only in their time."""
    chosen, is_many = dict[object, int](), len(conditions) > _FEW_CONDITIONS
    for index in np.argsort(-gains, kind="stable")[: 20 * count].tolist():
        own = conditions[index]
        if gains[index] > 0 and len(chosen) < count:
            chosen.setdefault((*own[:3], np.sign(own.first + own.last)) if is_many else own, index)
    return list(chosen.values())
