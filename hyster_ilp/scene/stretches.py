"""Sets of frames, held as stretches so that their length costs nothing."""

from collections.abc import Iterable
from math import inf

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints

Stretch = tuple[float, float]  # the first frame and the last, which may be infinite
Stretches = list[Stretch]  # in order, and none touches the next


def united(stretches: Iterable[Stretch]) -> Stretches:
    union: Stretches = []
    for first, last in sorted(stretches):
        if union and first <= union[-1][1] + 1:
            union[-1] = (union[-1][0], max(last, union[-1][1]))
        else:
            union.append((first, last))
    return union


def shared(ones: Stretches, others: Stretches) -> Stretches:
    both, at_one, at_other = [], 0, 0
    while at_one < len(ones) and at_other < len(others):
        one, other = ones[at_one], others[at_other]
        if (first := max(one[0], other[0])) <= (last := min(one[1], other[1])):
            both.append((first, last))
        if one[1] < other[1]:
            at_one += 1
        else:
            at_other += 1
    return both


def without(kept: Stretches, removed: Stretches) -> Stretches:
    """Both must be finite."""
    starts, ends = [-inf, *(last + 1 for _, last in removed)], [*(first - 1 for first, _ in removed), inf]
    return shared(kept, list(zip(starts, ends, strict=True)))


def frame_count(stretches: Stretches) -> int:
    return int(sum(last - first + 1 for first, last in stretches))


def within(frames: Ints, stretches: Iterable[Stretch]) -> Bools:
    """Which of the frames lie in one of the stretches. These may overlap, and be in any order."""
    starts, ends = np.array([(-inf, -inf), *sorted(stretches)]).T
    return np.asarray(frames <= np.maximum.accumulate(ends)[np.searchsorted(starts, frames, side="right") - 1])
