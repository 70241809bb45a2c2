"""The gain of every test of some binned columns, from sums by level. These loops take most of a search's time."""

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Ints, Singles
from hyster_ilp.learning.compiled import compiled
from hyster_ilp.learning.measures.bins import LEVELS, Levels
from hyster_ilp.learning.scorecards.averaging import Rows

_BOUNDS = LEVELS - 2
_SIDE_BY_SIDE = 8  # columns. Within one, each sum would wait for the last, since neighbouring rows share a level
_AS_GOOD = 1 - 1e-6


def screened_gains(levels: Levels, too_low: Ints, too_high: Ints, ridge: float) -> Floats:
    """For each column, the gain of its best test at telling two samples of rows apart."""
    ups, downs = np.zeros((2, len(levels), LEVELS), dtype=np.int32)
    _count(ups, levels, too_low.astype(np.uint32))
    _count(downs, levels, too_high.astype(np.uint32))
    return np.asarray(_gains((ups - downs).astype(np.float32), (ups + downs).astype(np.float32), ridge).max(axis=1))


def best_tests(levels: Levels, slope: Singles, curvature: Singles, ridge: float) -> list[tuple[int, bool] | None]:
    """For each column, the index of its best bound and whether that is a lower bound, if any test gains."""
    slopes, curvatures = np.zeros((2, len(levels), LEVELS), dtype=np.float32)
    _add_up(slopes, curvatures, levels, slope, curvature)
    tests: list[tuple[int, bool] | None] = []
    for gains in _gains(slopes, curvatures, ridge):
        equals = np.flatnonzero(gains >= gains.max() * _AS_GOOD)
        at_least, bound = divmod(int(equals[len(equals) // 2]), _BOUNDS)  # of equals, the one with the widest margin
        tests.append((bound, bool(at_least)) if gains.max() > 0 else None)
    return tests


def _gains(slopes: Singles, curvatures: Singles, ridge: float) -> Singles:
    """From sums by column and level, the gains to second order: of being below each bound, and then of reaching it."""
    gains = np.empty((len(slopes), 2 * _BOUNDS), dtype=np.float32)
    _fill_gains(gains, slopes, curvatures, ridge)
    return gains


@compiled
def _count(counts: NDArray[np.int32], levels: Levels, rows: Rows) -> None:
    for first in range(0, len(levels), _SIDE_BY_SIDE):
        some, theirs = levels[first : first + _SIDE_BY_SIDE], counts[first : first + _SIDE_BY_SIDE]
        for row in rows:
            for column in range(len(some)):
                theirs[column, some[column, row]] += 1


@compiled
def _add_up(slopes: Singles, curvatures: Singles, levels: Levels, slope: Singles, curvature: Singles) -> None:
    for row in range(len(slope)):
        for column in range(len(levels)):  # side by side, likewise
            slopes[column, levels[column, row]] += slope[row]
            curvatures[column, levels[column, row]] += curvature[row]


@compiled
def _fill_gains(gains: Singles, slopes: Singles, curvatures: Singles, ridge: float) -> None:
    for column in range(len(gains)):
        all_slope = all_curvature = slope_below = curvature_below = 0.0
        for level in range(1, LEVELS):
            all_slope += slopes[column, level]
            all_curvature += curvatures[column, level]
        per_curvature = 1 / (all_curvature + curvatures[column, 0] + 1e-9)
        for bound in range(_BOUNDS):
            slope_below += slopes[column, bound + 1]
            curvature_below += curvatures[column, bound + 1]
            for at_least in range(2):
                slope = all_slope - slope_below if at_least else slope_below
                curvature = all_curvature - curvature_below if at_least else curvature_below
                spread = curvature * (1 - curvature * per_curvature) + ridge
                gains[column, at_least * _BOUNDS + bound] = slope * slope / spread if slope > 0 else 0
