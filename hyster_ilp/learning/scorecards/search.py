"""The search for a scorecard's lines: greedy logistic regression on tests of binned columns.

What is fitted is each test's *average over the card's window*, since that is what the card adds up. All weights are
positive, so a line is a sign of the event, and a card says nothing where nothing is known.
"""

from collections.abc import Sequence
from copy import copy
from dataclasses import dataclass
from functools import cached_property
from typing import Generic, NamedTuple, TypeVar

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes
from hyster_ilp.learning.measures.bins import Binned
from hyster_ilp.learning.scorecards.averaging import Averaging, Singles
from hyster_ilp.learning.scorecards.histograms import best_tests, screened_gains

Kind = TypeVar("Kind", bound=Binned)  # of column

MOST_POINTS = 9
_ROWS_SCREENED = 2000  # every column is tried on so many of the rows that are fitted worst
_SHORTLIST = 20  # and so many columns on all rows
_NEWTON_STEPS, _CONVERGED = 12, 0.1  # in the loss's own unit, the log of a likelihood
_SMALLEST_STEP = 1 / 64  # of Newton's, which overshoots on rare events
_DOUBT, _ENOUGH_TO_DOUBT = 1.5, 4  # standard errors over recordings, and the fewest recordings that give one
# A strong ridge favours broad tests, which carry over, to those that fit a few bouts. Where a few tests leave less than
# this share of the loss, the labels are sharp, and it is eased so that narrow tests can count.
_RIDGE, _WEAKEST_RIDGE, _NOISY = 15.0, 2.0, 0.55


class Test(NamedTuple, Generic[Kind]):
    """That a column has a value which reaches the bound with this index, or one which is below it."""

    column: Kind
    bound: int
    at_least: bool

    def holds(self, rows: Ints) -> Bools:
        levels = self.column.levels.take(rows)
        return levels > self.bound + 1 if self.at_least else levels - np.uint8(1) <= self.bound  # 0 wraps round


@dataclass(frozen=True, eq=False)
class Fit(Generic[Kind]):
    tests: tuple[Test[Kind], ...]
    inputs: Singles  # a row of ones, and then each test's average
    weights: Floats  # one for each of those
    loss: float
    chance: Singles  # of the event, by row
    curvature: Singles  # of the loss, by row
    ridge: Floats  # for each weight

    @cached_property
    def hessian(self) -> Floats:
        rooted = self.inputs * np.sqrt(self.curvature)
        return np.asarray(rooted @ rooted.T + np.diag(self.ridge))

    @property
    def points(self) -> Ints:
        weights = self.weights[1:]
        return np.asarray(np.maximum(np.rint(weights * MOST_POINTS / weights.max()), 1), dtype=np.int64)


class Search(Generic[Kind]):
    def __init__(
        self, rows: Ints, labelled: Bools | Singles, weight: Floats, average: Averaging, scene: Ints | None = None
    ) -> None:
        """On these rows of the columns, which are in the order of `scene`. A `weight` of 1 is one observation."""
        self._rows, self._average = rows, average
        self._labelled, self._weight = labelled.astype(np.float32), weight.astype(np.float32)
        self._random = np.random.default_rng(0)
        self._scene_starts = np.zeros(1, dtype=np.int64) if scene is None else np.flatnonzero(changes(scene))
        self._ridge = _RIDGE
        self.offer([])

    def offer(self, columns: Sequence[Kind]) -> None:
        """The columns to choose from."""
        self.columns = list(columns)
        self._levels = np.empty((len(columns), len(self._rows)), dtype=np.uint8)
        for column, levels in zip(columns, self._levels, strict=True):
            column.levels.take(self._rows, out=levels, mode="clip")

    def averaged(self, average: Averaging) -> "Search[Kind]":
        """The same search, for a card with another window."""
        other = copy(self)
        other._average = average
        return other

    def fit(self, tests: Sequence[Test[Kind]] = ()) -> Fit[Kind]:
        inputs = np.vstack([np.ones(len(self._rows), dtype=np.float32), *map(self._input, tests)])
        share = (float(self._weight @ self._labelled) + 0.5) / (float(self._weight.sum()) + 1)
        return self._fitted(tuple(tests), inputs, np.array([np.log(share / (1 - share)), *[0] * len(tests)]))

    def settle_ridge(self, fit: Fit[Kind]) -> Fit[Kind]:
        """By how well these few tests can fit. It gives their fit under the new ridge."""
        self._ridge = _WEAKEST_RIDGE
        left = self.fit(fit.tests).loss / self.fit().loss
        self._ridge = float(np.clip(_RIDGE * (left / _NOISY) ** 3, _WEAKEST_RIDGE, _RIDGE))
        return self.fit(fit.tests)

    def with_best_test(self, fit: Fit[Kind]) -> Fit[Kind]:
        """The same fit if no test helps."""
        tests = self.promising(fit, _SHORTLIST)
        if not tests:
            return fit
        # A test's gain allows for the weights that are there already moving to make room for it.
        inputs, curvature = np.array([self._input(test) for test in tests]), fit.curvature
        weighted = inputs * curvature
        shared = (weighted @ fit.inputs.T).astype(float)
        moves = np.linalg.solve(fit.hessian, shared.T).T
        spread = np.maximum(np.einsum("ij,ij->i", weighted, inputs) - (moves * shared).sum(axis=1), 0) + self._ridge
        slope = inputs @ (residuals := self._residuals(fit.chance))
        if (
            len(self._scene_starts) >= _ENOUGH_TO_DOUBT
        ):  # a test that helps in only some recordings may just pick them out
            own, others = (
                np.add.reduceat(rows * residuals, self._scene_starts, axis=1) for rows in (inputs, fit.inputs)
            )
            slope -= _DOUBT * np.sqrt(len(self._scene_starts)) * (own - moves @ others).std(axis=1)
        best = int(np.argmax(slope / np.sqrt(spread)))
        longer = self._fitted(
            (*fit.tests, tests[best]), np.vstack([fit.inputs, inputs[best]]), np.append(fit.weights, 0)
        )
        return longer if longer.loss < fit.loss else fit

    def without(self, fit: Fit[Kind], index: int) -> Fit[Kind]:
        tests, inputs = (*fit.tests[:index], *fit.tests[index + 1 :]), np.delete(fit.inputs, index + 1, axis=0)
        covariance = np.linalg.inv(fit.hessian)[index + 1]
        weights = fit.weights - covariance * fit.weights[index + 1] / covariance[index + 1]
        return self._fitted(tests, inputs, np.delete(weights, index + 1))

    def importance(self, fit: Fit[Kind]) -> Floats:
        """For each test, about how much the loss would rise without it."""
        covariance = np.linalg.inv(fit.hessian)
        return np.asarray(fit.weights**2 / np.diag(covariance) / 2)[1:]

    def with_replacements(self, fit: Fit[Kind]) -> Fit[Kind]:
        """Each test in turn gives way to a better one, if there is one."""
        for test in fit.tests:
            if test in fit.tests:
                rival = self.with_best_test(self.without(fit, fit.tests.index(test)))
                fit = rival if rival.loss < fit.loss else fit
        return fit

    def promising(self, fit: Fit[Kind], count: int) -> list[Test[Kind]]:
        """The best test of each of the columns that would help most."""
        residuals = self._average(self._residuals(fit.chance))
        if not self.columns or not residuals.any():
            return []
        shortlist = self._screened(residuals, count)
        found = best_tests(self._levels[shortlist], residuals, self._average(fit.curvature), self._ridge)
        tests = [
            Test(self.columns[index], *best)
            for index, best in zip(shortlist.tolist(), found, strict=True)
            if best and best[0] < len(self.columns[index].bounds)
        ]
        return [test for test in tests if test not in fit.tests]

    def _screened(self, residuals: Singles, count: int) -> Ints:
        """Rows are drawn in proportion to their residuals, so that plain counts stand for sums of them."""
        running = np.cumsum(np.abs(residuals), dtype=float)
        draws = (np.arange(_ROWS_SCREENED) + self._random.random()) * (running[-1] / _ROWS_SCREENED)
        drawn = np.minimum(np.searchsorted(running, draws), len(running) - 1)
        gains = screened_gains(self._levels, drawn[residuals[drawn] > 0], drawn[residuals[drawn] < 0], self._ridge)
        return np.argsort(-gains, kind="stable")[:count]

    def _input(self, test: Test[Kind]) -> Singles:
        return self._average(test.holds(self._rows).astype(np.float32))

    def _residuals(self, chance: Singles) -> Singles:
        return self._weight * (self._labelled - chance)

    def _at(self, tests: tuple[Test[Kind], ...], inputs: Singles, weights: Floats) -> Fit[Kind]:
        odds = np.clip(weights.astype(np.float32) @ inputs, -30, 30)
        scaled = np.exp(odds)
        ridge = np.array([self._ridge / 1000, *[self._ridge] * len(tests)])  # the constant is all but free
        loss = self._weight @ (np.log(1 + scaled) - self._labelled * odds) + ridge @ weights**2 / 2
        chance = scaled / (1 + scaled)
        return Fit(tests, inputs, weights, float(loss), chance, self._weight * chance * (1 - chance), ridge)

    def _fitted(self, tests: tuple[Test[Kind], ...], inputs: Singles, weights: Floats) -> Fit[Kind]:
        """Newton's method from these weights. A test whose weight is then not positive is dropped."""
        fit = self._at(tests, inputs, weights)
        for _ in range(_NEWTON_STEPS):
            slope = inputs @ self._residuals(fit.chance) - fit.ridge * fit.weights
            step, share = np.linalg.solve(fit.hessian, slope), 1.0
            if slope @ step < _CONVERGED:
                break
            while (
                moved := self._at(tests, inputs, fit.weights + share * step)
            ).loss > fit.loss and share > _SMALLEST_STEP:
                share /= 2
            fit = moved
        return self.without(fit, int(fit.weights[1:].argmin())) if (fit.weights[1:] <= 0).any() else fit
