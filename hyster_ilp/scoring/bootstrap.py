"""How sure a difference between two scores is."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Floats

RESAMPLES = 2000  # enough that the ends of a 95% interval move little with the seed
_AT_ONCE = 100  # resamples in memory together


class Difference(NamedTuple):
    value: float
    low: float | None  # a 95% interval, where there are at least two scenes
    high: float | None


def paired_difference(base: Floats, other: Floats, statistic: Callable[[Floats], Floats], seed: int) -> Difference:
    """`other` less `base`. Each has a row of counts for each scene, and the statistic takes the sums of rows."""
    value = float(statistic(other.sum(axis=0)) - statistic(base.sum(axis=0)))
    if len(base) < 2:
        return Difference(value, None, None)
    random, differences = np.random.default_rng(seed), []
    for _ in range(RESAMPLES // _AT_ONCE):
        times_drawn = random.multinomial(len(base), np.full(len(base), 1 / len(base)), _AT_ONCE)
        differences.append(statistic((times_drawn @ other).T) - statistic((times_drawn @ base).T))
    low, high = np.quantile(np.concatenate(differences), [0.025, 0.975])
    return Difference(value, float(low), float(high))
