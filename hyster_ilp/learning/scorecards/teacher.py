"""Softer labels for a scorecard to fit, where the real ones are noisy.

A greedy search among thousands of tests picks some that fit the noise. A ridge regression on hundreds of columns at
once carries over better, since it picks nothing, but nobody can read it. So the card is fitted mostly to its opinion.
"""

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Singles
from hyster_ilp.learning.measures.bins import LEVELS, Levels
from hyster_ilp.learning.scorecards.averaging import Averaging
from hyster_ilp.learning.scorecards.regression import Regression

_MOST_COLUMNS = 500  # the time grows with their square
_ROWS_AT_ONCE, _MIDDLE = 512, np.float32(LEVELS / 2)
_LEAST_SIZE = 0.1  # levels: a column that varies less is as good as constant
_RIDGE = 0.5  # against a variance of 1 for each column
_HARDLY_ANY_RIDGE = 0.01  # when its one score is turned into odds
_FLATTENING = 3  # of the odds, so that the card learns from how all rows rank, and not only from those near the cut
_SHARE_TAUGHT = 0.75  # of each soft label. The rest is the real one, which has what no straight line can say
OBSERVATIONS_IN_ONE = 10  # a soft label has less noise than a real one, and is worth so many


def soft_labels(levels: Levels, labelled: Bools, weight: Floats, average: Averaging) -> Singles:
    """`levels` are by column and row, and `average` is over the card's window."""
    score = average(_regressed(levels[:: len(levels) // _MOST_COLUMNS + 1], labelled, weight))
    inputs = np.array([np.ones_like(score), score / (score.std() + np.float32(1e-9))])
    regression = Regression(labelled.astype(np.float32), weight.astype(np.float32), _HARDLY_ANY_RIDGE)
    odds = regression.fitted(inputs).weights @ inputs
    taught = 1 / (1 + np.exp(-odds / _FLATTENING))
    return np.asarray(_SHARE_TAUGHT * taught + (1 - _SHARE_TAUGHT) * labelled, dtype=np.float32)


def _regressed(levels: Levels, labelled: Bools, weight: Floats) -> Singles:
    """Levels are ranks, so no unit or outlier matters. A rare event is weighted half way to even."""
    share = np.average(labelled, weights=weight)
    evened = weight * np.where(labelled, np.sqrt((1 - share) / share), 1)
    evened, usual = ((own / own.sum()).astype(np.float32) for own in (evened, weight))
    # Sums over a few rows at a time stay in the processor's cache. Levels are taken from the middle to keep digits.
    pieces = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(weight), _ROWS_AT_ONCE)]
    products, usual_square = np.zeros((len(levels), len(levels))), np.zeros(len(levels))
    means = np.zeros((len(levels), 3))  # of each column: evened, evened and times the label, and as usually weighted
    for rows in pieces:
        inputs = levels[:, rows] - _MIDDLE
        means += inputs @ np.column_stack([evened[rows], evened[rows] * labelled[rows], usual[rows]])
        usual_square += np.square(inputs) @ usual[rows]
        inputs *= np.sqrt(evened[rows])
        products += inputs @ inputs.T
    mean, with_label, usual_mean = means.T
    size = np.sqrt(np.maximum(usual_square - 2 * mean * usual_mean + mean**2, 0)) + _LEAST_SIZE
    spread = (products - np.outer(mean, mean)) / np.outer(size, size) + _RIDGE * np.eye(len(levels))
    slopes = np.linalg.solve(spread, (with_label - mean * (evened @ labelled)) / size) / size
    scores = np.concatenate([slopes.astype(np.float32) @ (levels[:, rows] - _MIDDLE) for rows in pieces])
    return np.asarray(scores - slopes @ mean, dtype=np.float32)
