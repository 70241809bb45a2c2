"""Growing a clause with a beam, a test at a time, by information gain."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.learning.appraisal import Appraisal, middle_of_best
from hyster_ilp.learning.counting import Suppression
from hyster_ilp.learning.coverage import Conjunction, Test, Theory
from hyster_ilp.learning.examples import Examples, count_labels

_MOST_TYPINGS, _NEARLY_ALL = 6, 0.95
_GROWTH_ROWS = 12_000  # past this, growth sees a sample of the unlabelled cells


class Growing(Appraisal):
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
                yield float(best[column]), clause.plus(Test(int(columns[column]), middle_of_best(-gains[column])))


def _information(hits: Floats, alarms: Floats, prior: float) -> Floats:
    return hits * np.log2((hits + prior) / (hits + alarms + 1) / prior)
