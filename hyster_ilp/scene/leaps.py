"""Finding the steps that a tracker made and the object did not.

Real motion, however fast, builds up or carries on: a thrown ball, a saccade and a struck disc each take several fast
steps in a row. A fault is one step on its own, far longer than those next to it and than the scene's fast ones,
or a few samples far off between such a step out and one straight back.
"""

from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, ranges
from hyster_ilp.scene.scene import Scene

USUAL_LEAP = 10  # times the scene's fast steps
_BRISK, _FAST = 0.9, 0.99  # quantiles of the scene's steps
_MISS = 0.25  # of a leap's length: a landing this near to a place is a landing on it
_LONGEST_STRAY = 5  # samples: a leap that is undone within so many was a false detection
SAMPLES_TO_JUDGE = _LONGEST_STRAY + 1  # after a leap, until its way back and the step after that have been seen
LONGEST_GAP = 30  # samples: after a longer one an object may be anywhere
# Leaps that are neither undone nor mutual, and are more than both of these, are how the object moves at this frame
# rate, as an eye does at 30 a second.
_FEW, _RARE = 3, 0.01  # a count, and a share of the object's steps


class Leaps(NamedTuple):
    """Rows of a scene, each by object and then by time."""

    rows: Ints  # where a leap lands
    swaps: Ints  # those of them where two objects change places
    cuts: Ints  # those of them from which the track goes on
    strays: Ints  # the few samples between a leap and the leap back


_NONE = Leaps(*np.zeros((4, 0), dtype=np.int64))


class _Steps:
    """Step `i` goes from the `i`th row in the order of the tracks to the next."""

    def __init__(self, scene: Scene) -> None:
        self.scene, self.order = scene, scene.track_order()
        self.speed = np.zeros(len(self.order) - 1)
        for axis in scene.position.T:
            self.speed += np.square(np.diff(axis[self.order]))
        np.sqrt(self.speed, out=self.speed)
        duration = np.diff(scene.time[self.order])
        self.speed /= np.maximum(duration, 1)
        too_long = duration > LONGEST_GAP * scene.spacing[0]
        self.speed[too_long | (np.diff(scene.owner[self.order]) != 0)] = np.nan

    def point(self, index: Ints) -> Floats:
        return self.scene.position[self.order[index]]

    def owner(self, step: Ints) -> Ints:
        return self.scene.owner[self.order[step]]

    def length(self, step: Ints) -> Floats:
        return _distance(self.point(step), self.point(step + 1))

    def abrupt(self, ratio: float) -> tuple[Bools, Bools]:
        """Whether each step is `ratio` times as fast as the one before, and as the one after."""
        bar = np.zeros(len(self.speed) + 2)
        np.fmax(self.speed, 0, out=bar[1:-1])
        bar *= ratio
        return self.speed > bar[:-2], self.speed > bar[2:]

    def usual(self, share: float, suspects: Bools | Ints) -> float:
        """A quantile of the other steps that go anywhere, since whole pixels and long rests make many that do not."""
        counted = self.speed > 0
        counted[suspects] = False
        if not len(speeds := self.speed[counted]):
            return 0.0
        speeds.partition(rank := round(share * (len(speeds) - 1)))
        return float(speeds[rank])

    def excursions(self, starts: Ints, stops: Ints) -> tuple[Ints, Ints]:
        """The starts from which a stop of the same track soon returns, and those stops."""
        first, end = np.searchsorted(stops, [starts + 1, starts + _LONGEST_STRAY + 1])
        start, stop = ranges(first, end - first)
        out, back = starts[start], stops[stop]
        returns = _distance(self.point(out), self.point(back + 1)) < _MISS * self.length(out)
        returns &= self.owner(out) == self.owner(back)
        out, soonest = np.unique(out[returns], return_index=True)
        return out, back[returns][soonest]


def find_leaps(scene: Scene, ratio: float = USUAL_LEAP) -> Leaps:
    """The faults in a scene. None depends on the unit, the origin or the order of the rows."""
    if len(scene.time) < 3:
        return _NONE
    steps = _Steps(scene)
    starts, stops = steps.abrupt(ratio / 2)
    lone, brisk = np.flatnonzero(starts & stops), steps.usual(_BRISK, starts | stops)
    if not (steps.speed[starts] > ratio * brisk).any() and (steps.speed[lone] > brisk).sum() < 2:
        return _NONE  # as most scenes do, and far sooner

    out, back = steps.excursions(np.flatnonzero(starts), np.flatnonzero(stops))
    fast = steps.usual(_FAST, np.concatenate([lone, _spanned(out, back)]))
    # Two objects that land on each other's places need less to convict them. Where nothing else moves, only they do.
    bar = ratio * fast or np.inf
    lone = lone[steps.speed[lone] > fast]
    swaps = lone[_are_swaps(steps, lone)]

    is_stray = steps.speed[out] > bar
    out, back = _apart(out[is_stray], back[is_stray])
    one_way = np.setdiff1d(lone[steps.speed[lone] > bar], np.concatenate([swaps, _spanned(out, back)]))
    count = np.bincount(steps.owner(one_way), minlength=len(scene.objects))
    is_habit = (count > _FEW) & (count > _RARE * np.bincount(scene.owner, minlength=len(scene.objects)))
    cuts = np.union1d(one_way[~is_habit[steps.owner(one_way)]], np.setdiff1d(swaps, _spanned(out, back)))
    leaps = np.unique(np.concatenate([cuts, swaps, out, back]))
    return Leaps(*(steps.order[step + 1] for step in (leaps, swaps, cuts, _spanned(out, back - 1))))


def brisk_speed(scene: Scene, ratio: float) -> float:
    """A speed that few of the scene's real steps exceed."""
    if len(scene.time) < 2:
        return 0
    steps = _Steps(scene)
    return steps.usual(_BRISK, np.logical_or(*steps.abrupt(ratio / 2)))


class Suspects:
    """The steps that end at or after a time, and may be leaps as far as the steps before them show."""

    def __init__(self, scene: Scene, ratio: float, since: int) -> None:
        self._ratio, self.time = ratio, np.empty(0, dtype=np.int64)
        if len(scene.time) > 1:
            self._steps = steps = _Steps(scene)
            time = scene.time[steps.order[1:]]
            self._abrupt = np.flatnonzero(steps.abrupt(ratio / 2)[0] & (time >= since))
            self.time = time[self._abrupt]

    def any_at(self, time: int, brisk: float) -> bool:
        step = self._abrupt[self.time == time]
        step = step[self._steps.speed[step] > brisk]
        is_long = self._steps.speed[step] > brisk * self._ratio / 2  # half the bar, since `brisk` is of the past alone
        return bool(is_long.any() or (len(step) > 1 and _are_swaps(self._steps, step).any()))


def _spanned(first: Ints, last: Ints) -> Ints:
    return ranges(first, last - first + 1)[1]


def _apart(out: Ints, back: Ints) -> tuple[Ints, Ints]:
    """The way back from one excursion is not the way out on another."""
    kept, reached = np.zeros(len(out), dtype=bool), -1
    for index in range(len(out)):
        if out[index] > reached:
            kept[index], reached = True, back[index]
    return out[kept], back[kept]


def _are_swaps(steps: _Steps, step: Ints) -> Bools:
    """Whether each step lands where another of the same time began, which lands where it began."""
    time = steps.scene.time[steps.order[step + 1]]
    by_time = np.argsort(time, kind="stable")
    first, stop = (np.searchsorted(time[by_time], time, side) for side in ("left", "right"))
    one, other = ranges(first, stop - first)
    mine, theirs = step[one], step[by_time[other]]
    miss = np.maximum(*(_distance(steps.point(a + 1), steps.point(b)) for a, b in ((mine, theirs), (theirs, mine))))
    return np.isin(np.arange(len(step)), one[miss < _MISS * steps.length(mine)])


def _distance(one: Floats, other: Floats) -> Floats:
    return np.asarray(np.linalg.norm(one - other, axis=1))
