"""A threshold's two distributions as bars, ready to draw."""

from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.explanation.margins import Threshold
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.report.distributions import Distribution
from hyster_ilp.report.rows import Row, threshold_row

BINS = 40
_TICKS, _APART = 5, 0.12
_LEAST_SWEEP = 0.12  # of the axis, on each side of the cut
_CROWDING = 1.5  # the power by which the values to try lie closer together near the cut


@dataclass(frozen=True)
class Axis:
    """Places run from 0 to 1. It is linear near the threshold, and logarithmic far from it."""

    reach: float
    low: float = 0
    width: float = 1

    def place(self, real: Floats | float) -> Floats:
        return np.asarray((np.arcsinh(real / self.reach) - self.low) / self.width)

    def real(self, place: Floats) -> Floats:
        return np.asarray(np.sinh(self.low + self.width * place) * self.reach)


@dataclass(frozen=True)
class Side:
    heights: list[float]  # from 0 to 1
    count: int
    passing: int
    unknown: int  # how many have no value
    is_estimate: bool


@dataclass(frozen=True)
class Histogram:
    row: Row
    threshold: Threshold
    axis: Axis
    labelled: Side
    unlabelled: Side
    sweep: tuple[float, float]  # the places between which other values are worth trying

    @property
    def constant(self) -> str:
        return self.threshold.name

    @property
    def passes_above(self) -> bool:
        return ">" in self.threshold.relation

    def place(self, value: int) -> float:
        return round(float(self.axis.place(self.row.unit.real(value))), 4)

    @property
    def ticks(self) -> list[tuple[float, str]]:
        reals = self.axis.real(np.linspace(2, BINS - 2, _TICKS) / BINS)
        marks = {float(f"{real:.1g}") for real in reals}
        if len(marks) < _TICKS - 1:
            marks = {float(f"{real:.3g}") for real in reals}
        places = [(float(self.axis.place(mark)), f"{mark + 0:g}") for mark in sorted(marks)]
        return [tick for tick, after in pairwise([*places, (2, "")]) if 0 <= tick[0] <= min(after[0] - _APART, 1)]

    def candidates(self, each_side: int) -> list[int]:
        """Other values for the threshold, which are short to write in the user's unit."""
        cut, unit = self.place(self.threshold.value), self.row.unit
        shares = (np.arange(1, each_side + 1) / each_side) ** _CROWDING
        reals = self.axis.real(np.concatenate([cut + (end - cut) * shares for end in self.sweep]))
        return sorted({unit.integer(float(f"{real:.3g}")) for real in reals} - {self.threshold.value})


def histogram(distribution: Distribution, words: Words, counted: int | None) -> Histogram:
    """`counted` is how many labels, or frames of them, the score counts. Those that have no cell have no value."""
    threshold, weights = distribution.threshold, distribution.weights
    row = threshold_row(distribution.way, threshold, words)
    known = [row.unit.real(own[~np.isnan(own)]) for own in (distribution.labelled, distribution.unlabelled)]
    cut = float(row.unit.real(threshold.value))
    ends = [np.quantile(values, [0.01, 0.5, 0.99]) for values in known if len(values)]
    unscaled = Axis(abs(cut) or max((abs(float(own[1])) for own in ends), default=0) or 1)
    extent = unscaled.place(np.concatenate([*ends, [cut]]))
    width = float(np.ptp(extent) or 1) / (BINS - 2)
    # The cut is at an edge between two bars, and integers that are on it fall on the side that the rule gives them.
    below = int((unscaled.place(cut) - extent.min()) / width) + 1
    axis = Axis(unscaled.reach, float(unscaled.place(cut)) - below * width, width * BINS)

    def side(values: Floats, weights: Floats, count: int, is_estimate: bool) -> Side:
        passes, has_value = threshold.passes(values), ~np.isnan(values)
        bins = np.floor(axis.place(row.unit.real(values[has_value])) * BINS).astype(int)
        is_above = passes[has_value] == (">" in threshold.relation)
        bins = np.where(is_above, np.clip(bins, below, BINS - 1), np.clip(bins, 0, below - 1))
        counts = np.bincount(bins, minlength=BINS)
        passing, valued = (min(round(weights[own].sum()), count) for own in (passes, has_value))
        return Side(
            np.sqrt(counts / max(counts.max(), 1)).round(3).tolist(), count, passing, count - valued, is_estimate
        )

    others = len(distribution.unlabelled)
    usual = axis.place(np.quantile(known[0], [0.05, 0.95])) if len(known[0]) else np.array([0.0, 1.0])
    sweep = np.clip([min(usual[0], below / BINS - _LEAST_SWEEP), max(usual[1], below / BINS + _LEAST_SWEEP)], 0, 1)
    return Histogram(
        row,
        threshold,
        axis,
        side(
            distribution.labelled, weights, round(weights.sum()) if counted is None else counted, distribution.is_sample
        ),
        side(distribution.unlabelled, np.ones(others), others, False),
        (float(sweep[0]), float(sweep[1])),
    )
