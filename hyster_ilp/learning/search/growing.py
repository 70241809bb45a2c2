"""Growing a clause with a beam, a test at a time, by information gain."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import islice
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.learning.decoding.counting import count_covered
from hyster_ilp.learning.search.objective import Objective, middle_of_best
from hyster_ilp.learning.search.theory import Conjunction, Test, Theory
from hyster_ilp.learning.table.examples import Examples, count_labels

_MOST_TYPED_STARTS = 6  # each is one more clause in the first beam
_NEARLY_ALL = 0.95  # of the labels, which a typed start must keep
# Growth sees a sample of the cells where a clause covers more rows than this, and more levels (rows times columns).
_GROWTH_ROWS, _GROWTH_LEVELS = 5_000, 600_000
_PRICE_WEIGHT = 0.01  # small: a test's price only breaks near ties in gain


class Grown(NamedTuple):
    gain: float
    clause: Conjunction


def grow(objective: Objective, theory: Theory, tables: Iterable[int]) -> Iterator[Grown]:
    """The beam at each depth. Its clauses are for the labels that the theory misses."""
    examples, limits = objective.examples, objective.settings
    remaining = examples.without_labels(examples.label[objective.events(theory)])
    weight = remaining.weight.copy()
    weight[objective.coverage.fired(theory.clauses)] = 0
    remaining = replace(remaining, weight=weight)
    if not (missed := remaining.reachable):
        return
    prior = missed / max(float(remaining.weight.sum()), missed)  # the precision of guessing among what is left
    for table in tables:
        if not objective.tables[table].columns:
            continue
        beam = [Conjunction(table, ()), *_typed_starts(objective, table, remaining)]
        for _ in range(limits.max_conditions):
            offers = [
                offer
                for clause in beam
                if len(clause.tests) < limits.max_conditions
                for offer in _longer(objective, clause, remaining, prior)
            ]
            distinct = {frozenset(test.column for test in offer.clause.tests): offer for offer in sorted(offers)}
            best = sorted(distinct.values(), reverse=True)[: limits.beam]
            beam = [offer.clause for offer in best]
            yield from best
            if objective.out_of_time:
                break


def _typed_starts(objective: Objective, table: int, remaining: Examples) -> Iterator[Conjunction]:
    """Starts that say what the other objects are. Such a test gains nothing until another is added to it."""
    typings, labels = objective.tables[table].typings, count_labels(remaining.label)
    starts = (Conjunction(table, tuple(Test(column, 1) for column in columns)) for columns in typings)
    fitting = (
        start
        for start in starts
        if count_labels(remaining.label[objective.coverage.fired((start,))]) >= _NEARLY_ALL * labels
    )
    return islice(fitting, _MOST_TYPED_STARTS)


def _longer(objective: Objective, clause: Conjunction, remaining: Examples, prior: float) -> Iterator[Grown]:
    """The best few ways to add a test, by the information in the labels that the longer clause keeps."""
    enough = max(_GROWTH_ROWS, _GROWTH_LEVELS // len(objective.tables[clause.table].columns))
    if not remaining.bouts:  # an instant's cells are all kept, and the others must not be too few beside them
        enough = max(enough, 2 * remaining.labels)
    stride = 2 * (objective.coverage.row_count(clause) // (2 * enough)) + 1
    candidates = objective.coverage.candidates(clause, stride=stride)
    hits, alarms = objective.smoothed(candidates, *count_covered(remaining, candidates.cells, candidates.levels))
    per_hit = stride if remaining.bouts else 1
    hits, alarms = hits * per_hit, alarms * stride
    gains = _information(hits, alarms, prior)
    gains[:, 0] = 0
    as_it_is = _information(count_labels(remaining.label[candidates.cells]) * per_hit, alarms[0, 0], prior)
    best = gains.max(axis=1) - _PRICE_WEIGHT * objective.prices(candidates)
    # Columns that differ only in which object is called what have equal gains. One of them is enough.
    for index in np.unique(-best.round(9), return_index=True)[1][: objective.settings.beam].tolist():
        if gains[index].max() > as_it_is:
            test = Test(int(candidates.columns[index]), middle_of_best(-gains[index]))
            yield Grown(float(best[index]), clause.plus(test))


def _information(hits: Floats | float, alarms: Floats | float, prior: float) -> Floats:
    return np.asarray(hits * np.log2((hits + prior) / (hits + alarms + 1) / prior))
