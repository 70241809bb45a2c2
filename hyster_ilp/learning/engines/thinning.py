"""Cutting a problem down to what an external engine can search: a few predicates, bounds and examples.

The native search sketches some clauses. Their conditions are the shortlist of predicates. How near a row
comes to meeting them picks one row for each label, and the hardest negatives. The engine gets neither the clauses nor
their bounds.
"""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes
from hyster_ilp.learning.decoding.counting import count_reaching
from hyster_ilp.learning.search.clauses import extended, labels_are_common, most_precise, unless_far_worse
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.polishing import polished, with_best_decoding
from hyster_ilp.learning.search.theory import Test, Theory, cost_of
from hyster_ilp.learning.table.binning import LEVELS, Levels
from hyster_ilp.learning.table.examples import Examples
from hyster_ilp.learning.table.features import Features

_EASY_SHARE = 0.2  # of the negatives are drawn from all the rest, and stand for them
_FEWEST_NEGATIVES = 200


@dataclass
class Thinning:
    max_predicates: int = 4
    bounds: int = 8  # for each numeric predicate
    max_positives: int = 2000
    negatives_per_positive: float = 3.0


@dataclass(frozen=True)
class Row:
    positive: bool
    levels: tuple[int, ...]  # for each predicate, the highest of its levels that holds, or 0
    weight: float


@dataclass(frozen=True, eq=False)
class Thinned:
    columns: list[int]
    levels: list[list[int]]  # the levels on offer, for each of those columns
    examples: list[Row]
    negatives: int  # that they were drawn from


class _Rows:
    """A symmetric event has each row twice, the second time with A and B exchanged."""

    def __init__(self, examples: Examples, table: Features) -> None:
        self._table, self._size = table, table.levels.shape[1]
        cell = np.arange(self._size) if table.cell is None else table.cell
        self.orders = 1 + table.symmetric
        self.label = np.tile(examples.label[cell], self.orders)
        self.weight = np.tile(_weights(examples)[cell], self.orders) / np.where(self.label < 0, self.orders, 1)

    def at(self, rows: Ints, columns: Sequence[int] | None = None) -> Levels:
        chosen = np.arange(len(self._table.columns)) if columns is None else np.array(columns)
        own, mirrored = (
            self._table.levels[np.ix_(each, rows % self._size)] for each in (chosen, self._table.mirror[chosen])
        )
        return np.asarray(np.where(rows < self._size, own, mirrored))

    def pattern(self, clauses: list[tuple[Test, ...]], rows: Ints) -> Ints | None:
        """Which of the tests each row meets. None if one has a threshold, and so a margin that says more."""
        columns = sorted({column for tests in clauses for column, _ in tests})
        if not columns or any(len(self._table.columns[column].bounds) > 1 for column in columns):
            return None
        return np.asarray(2 ** np.arange(len(columns)) @ self.at(rows, columns))

    def margin(self, clauses: list[tuple[Test, ...]]) -> Ints:
        """By how many levels each row meets the clause that suits it best."""
        best = np.full(len(self.label), -LEVELS, dtype=np.int16)
        for tests in clauses:
            both_orders = [[column, self._table.mirror[column]][: self.orders] for column, _ in tests]
            levels = self._table.levels[both_orders].reshape(len(tests), -1)
            np.maximum(best, (levels - np.array([[level] for _, level in tests], np.int16)).min(axis=0), out=best)
        return best.astype(np.int64)


def thin(objective: Objective, table: int, settings: Thinning) -> Thinned:
    sketch = [clause.tests for clause in _sketch(objective, table, settings.max_predicates).clauses]
    rows = _Rows(objective.examples, objective.tables[table])
    positive, negative, weight = _choose_rows(rows, sketch, settings)
    of_positives, of_negatives = rows.at(positive), rows.at(negative)

    separation = (_share_reaching(of_positives) - _share_reaching(of_negatives)).max(axis=1)
    ranked = [*(test.column for tests in sketch for test in tests), *np.argsort(-separation, kind="stable").tolist()]
    columns = list(dict.fromkeys(ranked))[: settings.max_predicates]
    offered = [_offered_levels(of_positives[column], settings.bounds) for column in columns]
    rounded = [
        np.array([0, *levels])[
            np.searchsorted(levels, np.append(of_positives[column], of_negatives[column]), side="right")
        ]
        for column, levels in zip(columns, offered, strict=True)
    ]
    signs = [True] * len(positive) + [False] * len(negative)
    chosen = list(map(Row, signs, map(tuple, np.transpose(rounded).tolist()), weight.tolist()))
    return Thinned(columns, offered, chosen, int(((rows.label < 0) & (rows.weight > 0)).sum()))


def _sketch(objective: Objective, table: int, columns: int) -> Theory:
    """Clauses grown until they use that many columns or find no more labels. Only the first is polished."""
    theory = Theory((), objective.decoder.start)
    if labels_are_common(objective):
        theory = _polished(objective, most_precise(objective, [table]))
    while max(len({test.column for clause in theory.clauses for test in clause.tests}), len(theory.clauses)) < columns:
        if not (longer := extended(objective, theory, [table])):
            break
        theory = min(longer, key=cost_of)
        if len(theory.clauses) == 1:
            theory = _polished(objective, with_best_decoding(objective, theory))
    return theory


def _polished(objective: Objective, theory: Theory) -> Theory:
    smoothed = polished(objective, theory, swap=True)
    return unless_far_worse(objective, smoothed, polished(objective.sharp(), smoothed, swap=True))


def _choose_rows(rows: _Rows, sketch: list[tuple[Test, ...]], settings: Thinning) -> tuple[Ints, Ints, Floats]:
    """The positives, the negatives, and the weights of both in that order."""
    margin, random = rows.margin(sketch), np.random.default_rng(0)
    positive = np.flatnonzero(rows.label >= 0)
    positive = positive[np.lexsort([-margin[positive], rows.label[positive]])]
    positive = positive[changes(rows.label[positive])]
    negative = np.flatnonzero((rows.label < 0) & (rows.weight > 0))
    if len(positive) > settings.max_positives:
        negative = negative[random.random(len(negative)) < settings.max_positives / len(positive)]
        positive = random.choice(positive, settings.max_positives, replace=False)
    # Aleph generalises the first positive that is left, so the clearest come first.
    positive = positive[np.argsort(-margin[positive], kind="stable")]

    if (pattern := rows.pattern(sketch, negative)) is not None:
        # As many of one pattern as there are positives are enough to rule out any clause that covers it.
        kept = negative[_turns(pattern, random) < len(positive) * rows.orders]
        return positive, kept, rows.weight[np.append(positive, kept)]

    # A negative is hard if it nearly meets a whole clause, or a clause's first condition alone.
    places = [_places(own[negative]) for own in (margin, rows.margin([tests[:1] for tests in sketch]))]
    wanted = min(
        max(round(settings.negatives_per_positive * len(positive)), _FEWEST_NEGATIVES) * rows.orders, len(negative)
    )
    hard, rest = np.split(negative[np.argsort(np.minimum(*places), kind="stable")], [round(wanted * (1 - _EASY_SHARE))])
    easy = random.choice(rest, wanted - len(hard), replace=False)
    weights = [rows.weight[positive], rows.weight[hard], rows.weight[easy] * len(rest) / max(len(easy), 1)]
    return positive, np.concatenate([hard, easy]), np.concatenate(weights)


def _weights(examples: Examples) -> Floats:
    """Just after a label, a row is no negative: a repeat there can be suppressed. Just before, it is a full one."""
    mistimed = examples.mistimed
    latest_other = np.maximum.accumulate(np.where(mistimed & ~changes(examples.binding), 0, np.arange(len(examples))))
    return np.asarray(examples.weight * ~(mistimed & (examples.label[latest_other] >= 0)))


def _places(margin: Ints) -> Ints:
    """How many have at least as great a margin."""
    return np.asarray(np.cumsum(np.bincount(LEVELS - margin))[LEVELS - margin])


def _turns(group: Ints, random: np.random.Generator) -> Ints:
    """Each row's place in its own group, at random."""
    order = np.lexsort([random.random(len(group)), group])
    turns = np.empty(len(group), dtype=np.int64)
    turns[order] = np.arange(len(group)) - np.searchsorted(group[order], group[order])
    return turns


def _share_reaching(levels: Levels) -> Floats:
    return count_reaching(levels) / max(levels.shape[1], 1)


def _offered_levels(positives: Levels, most: int) -> list[int]:
    """Quantiles of the positives, closest together at the low end, where a useful bound lies."""
    own = positives[positives > 0]
    return sorted(set(np.quantile(own, np.geomspace(0.01, 0.5, most), method="lower").tolist())) if len(own) else [1]
