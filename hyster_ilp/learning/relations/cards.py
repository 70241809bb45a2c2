"""Scorecards for instants: points for each test, and an event where they peak."""

import time
from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.learning.choice import price_of_a_condition
from hyster_ilp.learning.lookahead import allowance
from hyster_ilp.learning.measures.bins import Binned, bounds_for, levels_of
from hyster_ilp.learning.relations.forms import Card, peaks
from hyster_ilp.learning.relations.targets import Target
from hyster_ilp.learning.relations.world import Condition, Test, World
from hyster_ilp.learning.scorecards.averaging import AS_THEY_ARE
from hyster_ilp.learning.scorecards.search import FEW_TESTS, Fit, Search, most_lines
from hyster_ilp.learning.search.settings import SearchSettings

_WORTH_ADDING = 4.0  # the least by which a line must lower the loss, in nats
_ROWS_FOR_BOUNDS = 1500
_MOST_NEGATIVES = 12_000  # to fit. Those far from any label are thinned to about so many
_NEAR = 10  # steps from a label, within which no cell is thinned out
_REACHES = (32, 16, 8, 4)  # steps. Of those that fit equally well the first is taken, which repeats least
_SMOOTHING = np.bartlett(9) / np.bartlett(9).sum()  # over cuts


class CardSearch:
    """The columns are made once, and serve every fold."""

    def __init__(self, world: World, target: Target, conditions: Sequence[Condition], settings: SearchSettings) -> None:
        self._world, self._conditions, self._settings = world, conditions, settings
        near = _widened(target, _NEAR)
        stride = int((~near).sum()) // _MOST_NEGATIVES + 1
        self._cells = np.flatnonzero(near | (np.arange(len(near)) % stride == 0))
        self._share = np.where(near, 1, stride)[self._cells]
        self._rows, self._positive = target.row_of_each_cell[self._cells], target.positive[self._cells]

    @cached_property
    def _columns(self) -> dict[Binned, Condition]:
        columns, everywhere = {}, slice(None, None, len(self._cells) // _ROWS_FOR_BOUNDS + 1)
        for condition in self._conditions:
            values = self._world.strength(condition, self._rows)
            bounds = np.unique(np.ceil(bounds_for([values[everywhere], values[self._positive]])))
            if len(bounds):
                columns[Binned(bounds, levels_of(values, bounds))] = condition
        return columns

    def run(self, target: Target, deadline: float) -> Card | None:
        """Cells a step from a label count as labelled: a coder cannot tell them apart, and the peak is between them."""
        if not target.positive.any():
            return None
        labelled = _widened(target, 1)[self._cells]
        weight = np.where(labelled, 1, target.weight[self._cells] * self._share)
        rows = np.flatnonzero(weight)
        search = Search[Binned](rows, labelled[rows], weight[rows], AS_THEY_ARE)
        search.offer(list(self._columns))
        most = most_lines(self._settings)
        fit = search.extended(search.fit(), min(FEW_TESTS, most), _WORTH_ADDING, deadline)
        if not (fit := search.extended(search.adapt(fit, may_teach=False), most, _WORTH_ADDING, deadline)).tests:
            return None
        if time.monotonic() > deadline:
            return self._decoded(target, fit)[1]
        fit = search.with_replacements(fit)
        options = [
            self._decoded(target, own) for own in ([fit] if self._settings.conditions else search.shortened(fit))
        ]
        price = price_of_a_condition(target.positive.sum()) / 2  # since these scores are smoothed, and flatter less
        return max(options, key=lambda option: option[0] - price * len(option[1].lines))[1]

    def _decoded(self, target: Target, fit: Fit[Binned]) -> tuple[float, Card]:
        """With the reach and the cut that give the best F-score, and that score."""
        lines = []
        for (column, bound, at_least), points in zip(fit.tests, fit.points.tolist(), strict=True):
            condition, value = self._columns[column], int(column.bounds[bound])
            lines.append((Test(condition._replace(is_high=at_least), value if at_least else 1 - value), points))
        card = Card(tuple(sorted(lines, key=lambda line: -line[1])), 0, 0, False)
        points = card.points(self._world, target)
        lowest = int(np.quantile(points[target.positive], 0.02))
        options = []
        for is_alone in (False, True) if target.head else (False,):
            for reach in dict.fromkeys(int(min(own, allowance(target.task).decoding)) for own in _REACHES):
                cells = peaks(target, points, max(lowest, 1), reach, is_alone)
                scores = self._f_scores(target, cells, points[cells])
                options.append((scores.max(), Card(card.lines, max(int(scores.argmax()), lowest, 1), reach, is_alone)))
        return max(options, key=lambda option: option[0])

    def _f_scores(self, target: Target, cells: Ints, points: Ints) -> Floats:
        """For each cut, averaged with its neighbours' since the very best is mostly luck."""
        examples, miss_weight = target.examples, self._settings.miss_weight
        counted = (target.weight[cells] > 0) | target.positive[cells]
        cells, points = cells[counted], points[counted]
        best = np.zeros(examples.labels + 1, dtype=np.int64)
        np.maximum.at(best, examples.label[cells], points)
        size = int(points.max(initial=0)) + 2
        hits = np.cumsum(np.bincount(best[:-1][best[:-1] > 0], minlength=size)[::-1])[::-1]
        events = np.cumsum(np.bincount(points, examples.weight[cells], size)[::-1])[::-1]
        scores = (1 + miss_weight) * hits / (miss_weight * target.positive.sum() + events)
        return np.convolve(scores, _SMOOTHING)[len(_SMOOTHING) // 2 :][:size]


def _widened(target: Target, steps: int) -> np.ndarray:
    """The cells within so many steps of a positive one."""
    near = target.positive
    for _ in range(steps):
        near = near | (np.roll(near, 1) & target.follows) | np.roll(near & target.follows, -1)
    return near
