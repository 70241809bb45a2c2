"""A measure's values as a byte for each row, which says between which of some round bounds the value is."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Singles
from hyster_ilp.learning.compiled import compiled

Levels = NDArray[np.uint8]

LEVELS = 64  # level 0 is no value, and a value that reaches n of the bounds has the level n + 1
_QUANTILES = (1 - np.cos(np.linspace(0, np.pi, LEVELS // 2 - 1))) / 2  # closer together in the tails
_MOST_DIGITS = 5  # of a bound
_SMALLEST_BOUND = 1e-4  # of the largest value. Below that are the rounding errors of what should be 0


@dataclass(frozen=True, eq=False)
class Binned:
    bounds: Floats
    levels: Levels

    @property
    def largest(self) -> float:
        return float(np.abs(self.bounds).max())


def bounds_for(samples: Iterable[NDArray[np.floating]]) -> Floats:
    """The roundest number between each two neighbouring quantiles of two samples of values."""
    known = [np.sort(own[np.isfinite(own)]) for own in samples]
    picked = [own[np.rint(_QUANTILES * (len(own) - 1)).astype(int)] for own in known if len(own)]
    quantiles = np.unique(np.concatenate([[], *picked]))
    return roundest_between(quantiles[:-1], quantiles[1:])


def roundest_between(low: Floats, high: Floats) -> Floats:
    """For each pair that has a number of few enough digits between its two."""
    if not len(low):
        return low
    power = np.floor(np.log10(np.maximum(np.abs(low), np.abs(high))))
    grain = 10.0 ** (power - np.arange(_MOST_DIGITS)[:, None])
    rounded = np.rint((low + high) / 2 / grain) * grain
    is_between = (low < rounded) & (rounded < high)
    is_between &= (rounded == 0) | (np.abs(rounded) >= _SMALLEST_BOUND * np.abs([low, high]).max())
    return np.asarray(rounded[is_between.argmax(axis=0), np.arange(len(low))][is_between.any(axis=0)])


def levels_of(values: NDArray[np.floating], bounds: Floats) -> Levels:
    levels = np.asarray(~np.isnan(values), dtype=np.uint8)
    _count_reached(np.ascontiguousarray(values, dtype=np.float32), bounds.astype(np.float32), levels)
    return levels


@compiled
def _count_reached(values: Singles, bounds: Singles, counts: Levels) -> None:
    """Comparing with every bound is quicker than bisection, since the processor compares many values at once."""
    for bound in bounds:
        for row in range(len(values)):
            counts[row] += values[row] >= bound
