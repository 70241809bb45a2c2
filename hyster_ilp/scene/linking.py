"""Giving identities to detections that have none."""

from itertools import pairwise

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes

PATIENCE = 10  # samples without a detection, after which a track ends
_TIMES_SAMPLED = 400  # enough to judge the usual step and spacing
_LEAST_ERROR = 0.04  # of the reach: even an object that has been still may be struck
_UNLINKED = 8.0  # the cost of leaving a detection without a track, in nats
_ABSENCE = 4.0  # the cost of taking up a track that was about to end
_FORGETTING = 0.5  # the weight of the latest step in a track's velocity and variance


def link(
    time: Ints, position: Floats, *, kinds: Ints | None = None, reach: float | None = None, patience: int = PATIENCE
) -> Ints:
    """An object index for each detection, counted in the order of first appearance. Rows may come in any order.

    A detection continues the track that predicted it best, if it is of the same kind and within `reach` of the
    prediction. By default the reach comes from how far apart the detections are and how fast they move, so the unit
    does not matter. A track ends after `patience` samples without a detection.
    """
    from scipy.optimize import linear_sum_assignment

    if not len(time):
        return np.zeros(0, dtype=np.int64)
    order = np.argsort(time, kind="stable")
    time, points = time[order], position[order].astype(float)
    kinds = np.zeros(len(time), dtype=np.int64) if kinds is None else kinds[order]
    bounds = np.append(np.flatnonzero(changes(time)), len(time))
    samples = time / (np.median(np.diff(time[bounds[:-1]])) if len(bounds) > 2 else 1)
    points /= reach or _usual_reach(points, kinds, bounds)

    # A track's state is kept in the row of its latest detection.
    owner = np.full(len(time), -1)
    velocity, variance = np.zeros_like(points), np.full(len(time), 0.1)
    is_first = np.ones(len(time), dtype=bool)
    latest, count = np.zeros(0, dtype=np.int64), 0
    for start, stop in pairwise(bounds.tolist()):
        latest = latest[samples[start] - samples[latest] <= patience + 1]
        gap, heading = samples[start] - samples[latest], velocity[latest]
        miss = points[start:stop] - (points[latest] + heading * gap[:, None])[:, None]
        squared = np.einsum("ijk,ijk->ij", miss, miss)
        # Student's t, since a bounce or a turn is far outside the usual error.
        spread = ((variance[latest] + _LEAST_ERROR**2) * gap**2)[:, None]
        cost = np.log(spread) + 3 * np.log1p(squared / (4 * spread)) + _ABSENCE * (gap[:, None] - 1) / (patience + 1)
        cost = np.minimum(cost, _UNLINKED)
        drift = 0.1 * np.sqrt(np.einsum("ik,ik->i", heading, heading)) * (gap - 1)
        cost[(squared > ((1 + drift) ** 2)[:, None]) | (kinds[latest, None] != kinds[start:stop])] = _UNLINKED
        track, detection = linear_sum_assignment(cost)
        linked = cost[track, detection] < _UNLINKED
        track, detection = track[linked], detection[linked]

        before, now = latest[track], start + detection
        surprise = miss[track, detection] / gap[track, None]
        velocity[now] = heading[track] + surprise * np.where(is_first[before], 1, _FORGETTING)[:, None]
        variance[now] = (1 - _FORGETTING) * variance[before] + _FORGETTING * (surprise**2).mean(axis=1)
        owner[now], is_first[now] = owner[before], False
        new = start + np.flatnonzero(is_first[start:stop])
        owner[new] = count + np.arange(len(new))
        count += len(new)
        latest[track] = now
        latest = np.concatenate([latest, new])
    return owner[np.argsort(order)]


def _usual_reach(points: Floats, kinds: Ints, bounds: Ints) -> float:
    """A few times a fast step, and at least a quarter of the usual distance to a neighbour."""
    from scipy.spatial import KDTree

    extent = float(np.linalg.norm(np.ptp(points, axis=0))) or 1.0
    apart = np.column_stack([points, 2 * extent * np.unique(kinds, return_inverse=True)[1]])
    steps, spacings = [np.zeros(0)], [np.zeros(0)]
    for index in range(0, len(bounds) - 2, len(bounds) // _TIMES_SAMPLED + 1):
        now, then = apart[bounds[index] : bounds[index + 1]], apart[bounds[index + 1] : bounds[index + 2]]
        fewer, more = (now, then) if len(now) <= len(then) else (then, now)  # so that entries and exits do not count
        steps.append(KDTree(more).query(fewer)[0])
        spacings.append(KDTree(now[:, :-1]).query(now[:, :-1], k=[2])[0][:, 0])
    step, spacing = (values[values <= extent] for values in map(np.concatenate, (steps, spacings)))
    fast = float(np.quantile(step, 0.95)) if len(step) else 0.0
    return max(2.5 * fast, float(np.median(spacing) if len(spacing) else extent) / 4) or extent
