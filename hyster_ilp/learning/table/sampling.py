"""Which stretches of cells to learn from, where there are too many. Weights make up for those that are left out."""

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.learning.table.cells import Stretches
from hyster_ilp.space import Samples

_UNLABELLED_SHARE = 0.25  # of the room is always theirs
_NEAR_SHARE = 0.75  # of that goes to objects that are as near to each other as labelled ones are
_AS_NEAR_AS = 0.95  # the quantile, among the labelled stretches


def sampled(samples: Samples, stretches: Stretches, labelled: Bools, most: int, lasting: bool) -> tuple[Floats, float]:
    """A weight for each stretch, which is 0 for those left out; and the share of the labelled ones that is kept."""
    lengths = stretches.lengths
    room, chance = max(most - lengths[labelled].sum(), most * _UNLABELLED_SHARE), np.ones(len(lengths))
    if (share := room / max(lengths[~labelled].sum(), 1)) < 1:
        # In a crowd most pairs are far apart, and any rule rejects them. The few that could fool it must not be missed.
        is_near = _is_near(samples, stretches, labelled)
        near, far = (max(lengths[~labelled & own].sum(), 1) for own in (is_near, ~is_near))
        of_near = min(max(_NEAR_SHARE * room / near, share), 1)
        chance = np.where(is_near, of_near, np.clip((room - of_near * near) / far, share * (1 - _NEAR_SHARE), 1))
    weights = np.where(labelled, 1.0, (np.random.default_rng(0).random(len(lengths)) < chance) / chance)
    kept = min(most / max(lengths[labelled].sum(), 1), 1) if lasting else 1
    if kept < 1:  # the labelled stretches alone are too many, so all are thinned alike
        weights = np.where(labelled, np.random.default_rng(1).random(len(labelled)) < kept, weights * kept)
    return weights, kept


def _is_near(samples: Samples, stretches: Stretches, labelled: Bools) -> Bools:
    """Whether the first two objects are as near as labelled ones, at a stretch's start, middle or end."""
    distance = np.full(len(labelled), np.nan)
    for time in (stretches.first, (stretches.first + stretches.last) // 2, stretches.last) * (
        len(stretches.tracks) > 1
    ):
        one, other = (samples.position.take(samples.slot(track, time), axis=1) for track in stretches.tracks[:2])
        distance = np.fmin(distance, np.linalg.norm(one - other, axis=0))
    usual = distance[labelled & ~np.isnan(distance)]
    return distance <= (np.quantile(usual, _AS_NEAR_AS) if len(usual) else np.nan)
