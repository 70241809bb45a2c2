"""When, within its step, an event happens. Rule 11 needs an order, and five frames often hold two events."""

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.domains.clevrer.dynamics.view import crossing
from hyster_ilp.space import Samples, Track
from hyster_ilp.space.measures.named import push

_USUAL_PACE = 0.3  # in a step, for an object whose own is not known


def collision_moments(samples: Samples, a: Ints, b: Ints, time: Ints) -> Floats:
    """A blow between two samples shows in the acceleration at both, in proportion to how near each is."""
    offsets = np.arange(-1, 2)
    with np.errstate(invalid="ignore", divide="ignore"):
        pushes = np.stack([push(Track(samples, a, time + step), Track(samples, b, time + step)) for step in offsets])
        weights = np.fmax(pushes, 0)
        return np.asarray(time + np.nan_to_num(offsets @ weights / weights.sum(axis=0)))


def passage_moments(samples: Samples, margins: Floats, track: Ints, time: Ints, entering: bool) -> Floats:
    """Follow the object from its nearest sample, at the same velocity, to the edge of the view."""
    depth, gain = crossing(samples, track, time + entering, 1 if entering else -1)
    inside = np.nan_to_num(depth + margins[samples.scene_of[track]], nan=_USUAL_PACE / 2)
    steps = (inside / np.maximum(np.nan_to_num(gain, nan=_USUAL_PACE), 1e-6)).min(axis=1)
    # An estimate that falls outside the step is drawn into it, and keeps its order.
    in_view = np.interp(steps, [-1, 0.05, 0.95, 4], [0.01, 0.05, 0.95, 0.99])
    return np.asarray(time + (1 - in_view if entering else in_view))
