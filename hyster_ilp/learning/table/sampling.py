"""Which stretches of cells to learn from, where there are too many. Weights make up for those that are left out."""

from collections.abc import Iterator

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.learning.cast import outstanding_names
from hyster_ilp.learning.table.cells import Stretches
from hyster_ilp.space import Samples

_UNLABELLED_SHARE = 0.25  # of the room is always theirs
_NEAR_SHARE = 0.75  # of that goes to objects that are as near to each other, and to the ball, as labelled ones are
_AS_NEAR_AS = 0.95  # the quantile, among the labelled stretches
_STEPS_BETWEEN_LOOKS, _MOST_LOOKS = 10, 24  # at how near they are, in one stretch


def sampled(samples: Samples, stretches: Stretches, labelled: Bools, most: int, lasting: bool) -> tuple[Floats, float]:
    """A weight for each stretch, which is 0 for those left out; and the share of the labelled ones that is kept."""
    lengths = stretches.lengths
    room = max(most - lengths[labelled].sum(), most * _UNLABELLED_SHARE)
    chance = chances(samples, stretches, labelled, room / max(lengths[~labelled].sum(), 1))
    weights = np.where(labelled, 1.0, (np.random.default_rng(0).random(len(lengths)) < chance) / chance)
    kept = min(most / max(lengths[labelled].sum(), 1), 1) if lasting else 1
    if kept < 1:  # the labelled stretches alone are too many, so all are thinned alike
        weights = np.where(labelled, np.random.default_rng(1).random(len(labelled)) < kept, weights * kept)
    return weights, kept


def chances(samples: Samples, stretches: Stretches, labelled: Bools, share: float) -> Floats:
    """The chance of taking each stretch, so as to get this share of the unlabelled cells.

    In a crowd most objects are far from the action, and any rule rejects them. Those that could fool it come first.
    """
    if share >= 1:
        return np.ones(len(labelled))
    is_near = np.ones(len(labelled), dtype=bool)
    for distance in _least_distances(samples, stretches):
        usual = distance[labelled & ~np.isnan(distance)]
        is_near &= distance <= np.quantile(usual, _AS_NEAR_AS) if len(usual) else True
    near, far = (max(stretches.lengths[~labelled & own].sum(), 1) for own in (is_near, ~is_near))
    room = share * (near + far)
    of_near = min(max(_NEAR_SHARE * room / near, share), 1)
    return np.where(is_near, of_near, np.clip((room - of_near * near) / far, share * (1 - _NEAR_SHARE), 1))


def _least_distances(samples: Samples, stretches: Stretches) -> Iterator[Floats]:
    """In each stretch: between its first two objects, and from each of its objects to each named one."""
    tracks, named = stretches.tracks, outstanding_names(samples.scenes)
    pairs = [tracks[:2]] if tracks[1:] else []
    pairs += [[track, samples.named(name).take(stretches.scene)] for track in tracks for name in named]
    looks = min(int(stretches.lengths.mean()) // _STEPS_BETWEEN_LOOKS + 3, _MOST_LOOKS)
    for pair in pairs:
        least = np.full(len(stretches.scene), np.nan)
        for look in range(looks):
            time = stretches.first + (stretches.lengths - 1) * look // (looks - 1)
            one, other = (samples.position.take(samples.slot(track, time), axis=1) for track in pair)
            least = np.fmin(least, np.linalg.norm(one - other, axis=0))
        yield least
