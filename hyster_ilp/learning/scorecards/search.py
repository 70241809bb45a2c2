"""The search for a scorecard's lines: greedy logistic regression on tests of binned columns.

What is fitted is each test's *average over the card's window*, since that is what the card adds up. All weights are
positive, so a line is a sign of the event, and a card says nothing where nothing is known.
"""

import time
from collections.abc import Iterator, Sequence
from copy import copy
from dataclasses import dataclass, replace
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, Singles, changes
from hyster_ilp.learning.measures.bins import Binned, Levels
from hyster_ilp.learning.scorecards.averaging import Averaging
from hyster_ilp.learning.scorecards.histograms import best_tests, screened_gains
from hyster_ilp.learning.scorecards.regression import Model, Regression
from hyster_ilp.learning.scorecards.teacher import OBSERVATIONS_IN_ONE, soft_labels
from hyster_ilp.learning.search.settings import SearchSettings

Kind = TypeVar("Kind", bound=Binned)  # of column

MOST_POINTS = 9
_FITS_A_SCREEN = 15  # lines: the most, unless the user asks for a size
_SIZES = (1, 2, 3, 4, 6, 9, 12, 15, 20, 30, 50)  # that are offered, up to the limit
_POLISHED_UP_TO = 3  # what is left of a large card is seldom the best small one, so those are searched again
FEW_TESTS = 4  # which are enough to show how sharp the labels are
# The ridge would rather spread points over two nearby bounds of a column than give them to one, which wastes a line.
_NEARBY_BOUNDS = 8
_ROWS_SCREENED = 1000  # every column is tried on so many of the rows that are fitted worst
_SHORTLIST = 20  # and so many columns on all rows
_DOUBT, _ENOUGH_TO_DOUBT = 1.5, 4  # standard errors over recordings, and the fewest recordings that give one
# A strong ridge favours broad tests, which carry over, to those that fit a few bouts. Where a few tests leave less than
# this share of the loss, the labels are sharp, and it is eased so that narrow tests can count.
_RIDGE, _WEAKEST_RIDGE, _NOISY = 15.0, 2.0, 0.55


def most_lines(settings: SearchSettings) -> int:
    return settings.conditions or min(settings.max_clauses * settings.max_conditions, _FITS_A_SCREEN)


class Test(NamedTuple, Generic[Kind]):
    """That a column has a value which reaches the bound with this index, or one which is below it."""

    column: Kind
    bound: int
    at_least: bool

    def holds(self, rows: Ints) -> Bools:
        return self.passed_by(self.column.levels.take(rows))

    def says_much_the_same(self, other: "Test[Kind]") -> bool:
        is_alike = self.column is other.column and self.at_least == other.at_least
        return is_alike and abs(self.bound - other.bound) <= _NEARBY_BOUNDS

    def passed_by(self, levels: Levels) -> Bools:
        return levels > self.bound + 1 if self.at_least else levels - np.uint8(1) <= self.bound  # 0 wraps round


@dataclass(frozen=True, eq=False)
class Fit(Generic[Kind]):
    tests: tuple[Test[Kind], ...]
    model: Model  # whose inputs, after the ones, are the tests' averages

    @property
    def loss(self) -> float:
        return self.model.loss

    @property
    def weights(self) -> Floats:
        """One for each test."""
        return self.model.weights[1:]

    @property
    def points(self) -> Ints:
        return np.asarray(np.maximum(np.rint(self.weights * MOST_POINTS / self.weights.max()), 1), dtype=np.int64)

    @property
    def importance(self) -> Floats:
        """For each test, about how much the loss would rise without it."""
        return np.asarray(self.weights**2 / np.diag(np.linalg.inv(self.model.hessian))[1:] / 2)


class Search(Generic[Kind]):
    def __init__(
        self, rows: Ints, labelled: Bools, weight: Floats, average: Averaging, scene: Ints | None = None
    ) -> None:
        """On these rows of the columns, which are in the order of `scene`. A `weight` of 1 is one observation."""
        self._rows, self._labelled, self._weight, self._average = rows, labelled, weight, average
        self._regression = Regression(labelled.astype(np.float32), weight.astype(np.float32), _RIDGE)
        self._random = np.random.default_rng(0)
        self._scene_starts = np.zeros(1, dtype=np.int64) if scene is None else np.flatnonzero(changes(scene))
        self._places: dict[Kind, int] = {}
        self._levels: Levels = np.empty((0, len(rows)), dtype=np.uint8)

    @property
    def columns(self) -> list[Kind]:
        """Those to choose from."""
        return list(self._places)

    def offer(self, columns: Sequence[Kind]) -> None:
        """In place of the columns that were offered before."""
        levels = np.empty((len(columns), len(self._rows)), dtype=np.uint8)
        for place, column in enumerate(columns):
            levels[place] = self._levels_of(column)
        self._places, self._levels = {column: place for place, column in enumerate(columns)}, levels

    def averaged(self, average: Averaging) -> "Search[Kind]":
        """The same search, for a card with another window."""
        other = copy(self)
        other._average = average
        return other

    def fit(self, tests: Sequence[Test[Kind]] = ()) -> Fit[Kind]:
        return self._fitted(tests, np.vstack([np.ones(len(self._rows), dtype=np.float32), *map(self._input, tests)]))

    def adapt(self, fit: Fit[Kind], may_teach: bool) -> Fit[Kind]:
        """Ease the ridge if these few tests show the labels to be sharp, or soften them if not. It refits the tests."""
        self._regression = replace(self._regression, ridge=_WEAKEST_RIDGE)
        left = self.fit(fit.tests).loss / self.fit().loss
        ridge = float(np.clip(_RIDGE * (left / _NOISY) ** 3, _WEAKEST_RIDGE, _RIDGE))
        self._regression = replace(self._regression, ridge=ridge)
        if may_teach and left >= _NOISY:
            soft = soft_labels(self._levels, self._labelled, self._weight, self._average)
            self._regression = Regression(soft, self._regression.weight * OBSERVATIONS_IN_ONE, ridge)
        return self.fit(fit.tests)

    def with_best_test(self, fit: Fit[Kind]) -> Fit[Kind]:
        """The same fit if no test helps."""
        if not (tests := self.promising(fit, _SHORTLIST)):
            return fit
        # A test's gain allows for the weights that are there already moving to make room for it.
        model, inputs = fit.model, np.array([self._input(test) for test in tests])
        weighted = inputs * model.curvature
        shared = (weighted @ model.inputs.T).astype(float)
        moves = np.linalg.solve(model.hessian, shared.T).T
        spread = np.maximum(np.einsum("ij,ij->i", weighted, inputs) - (moves * shared).sum(axis=1), 0)
        slope = inputs @ model.residuals
        # A test that helps in only some recordings may just pick them out.
        if (recordings := len(self._scene_starts)) >= _ENOUGH_TO_DOUBT:
            own, others = (
                np.add.reduceat(rows * model.residuals, self._scene_starts, axis=1) for rows in (inputs, model.inputs)
            )
            slope -= _DOUBT * np.sqrt(recordings) * (own - moves @ others).std(axis=1)
        best = int(np.argmax(slope / np.sqrt(spread + self._regression.ridge)))
        longer = self._fitted(
            (*fit.tests, tests[best]), np.vstack([model.inputs, inputs[best]]), np.append(model.weights, 0)
        )
        return longer if longer.loss < fit.loss else fit

    def extended(self, fit: Fit[Kind], size: int, least_gain: float, deadline: float) -> Fit[Kind]:
        """With more tests, while each lowers the loss by so much. The first is added whatever the time."""
        while len(fit.tests) < size and not (fit.tests and time.monotonic() > deadline):
            longer = self.with_best_test(fit)
            if fit.loss - longer.loss <= (least_gain if fit.tests else 0):
                break
            fit = longer
        return fit

    def without(self, fit: Fit[Kind], index: int) -> Fit[Kind]:
        model, place = fit.model, index + 1
        covariance = np.linalg.inv(model.hessian)[place]
        weights = model.weights - covariance * model.weights[place] / covariance[place]
        tests = (*fit.tests[:index], *fit.tests[place:])
        return self._fitted(tests, np.delete(model.inputs, place, axis=0), np.delete(weights, place))

    def with_replacements(self, fit: Fit[Kind]) -> Fit[Kind]:
        """Each test in turn gives way to a better one, if there is one."""
        for test in fit.tests:
            if test in fit.tests:
                rival = self.with_best_test(self.without(fit, fit.tests.index(test)))
                fit = rival if rival.loss < fit.loss else fit
        return fit

    def shortened(self, fit: Fit[Kind]) -> Iterator[Fit[Kind]]:
        """The card, and some of those that are left as its least useful test is dropped again and again."""
        longest = fit
        while fit.tests:
            if len(fit.tests) <= _POLISHED_UP_TO:
                fit = self.with_replacements(fit)
            if len(fit.tests) in (len(longest.tests), *_SIZES):
                yield fit
            fit = self.without(fit, int(fit.importance.argmin()))

    def promising(self, fit: Fit[Kind], count: int) -> list[Test[Kind]]:
        """The best test of each of the columns that would help most."""
        residuals, columns = self._average(fit.model.residuals), self.columns
        if not columns or not residuals.any():
            return []
        # Windows reach past the ends of short tracks, so the averages need not add up to 0. What is left over would
        # make any test that nearly always holds look good.
        curvature = self._average(fit.model.curvature)
        residuals = residuals - curvature * (residuals.sum() / curvature.sum())
        shortlist = self._screened(residuals, count)
        found = best_tests(self._levels[shortlist], residuals, curvature, self._regression.ridge)
        tests = [
            Test(columns[index], min(best[0], len(columns[index].bounds) - 1), best[1])
            for index, best in zip(shortlist.tolist(), found, strict=True)
            if best
        ]
        return [test for test in tests if not any(map(test.says_much_the_same, fit.tests))]

    def _screened(self, residuals: Singles, count: int) -> Ints:
        """Rows are drawn in proportion to their residuals, so that plain counts stand for sums of them."""
        running = np.cumsum(np.abs(residuals), dtype=float)
        draws = (np.arange(_ROWS_SCREENED) + self._random.random()) * (running[-1] / _ROWS_SCREENED)
        drawn = np.minimum(np.searchsorted(running, draws), len(running) - 1)
        too_low, too_high = drawn[residuals[drawn] > 0], drawn[residuals[drawn] < 0]
        gains = screened_gains(self._levels, too_low, too_high, self._regression.ridge)
        return np.argsort(-gains, kind="stable")[:count]

    def _levels_of(self, column: Kind) -> Levels:
        place = self._places.get(column)
        return column.levels.take(self._rows) if place is None else self._levels[place]

    def _input(self, test: Test[Kind]) -> Singles:
        return self._average(test.passed_by(self._levels_of(test.column)).astype(np.float32))

    def _fitted(self, tests: Sequence[Test[Kind]], inputs: Singles, start: Floats | None = None) -> Fit[Kind]:
        """A test whose weight is not positive is dropped."""
        fit = Fit(tuple(tests), self._regression.fitted(inputs, start))
        return self.without(fit, int(fit.weights.argmin())) if (fit.weights <= 0).any() else fit
