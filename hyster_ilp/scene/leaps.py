"""Finding the steps that a tracker made and the object did not.

Real motion, however fast, builds up or carries on: a thrown ball, a saccade and a struck disc each take several fast
steps in a row. A fault is one step on its own, far longer than those next to it and than the scene's fast ones.
"""

from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, ranges
from hyster_ilp.scene.scene import Scene

USUAL_LEAP = 10  # times the scene's fast steps
_FAST = 0.99  # the quantile of the scene's steps that counts as fast
_MISS = 0.25  # of a leap's length: a landing this near to a place is a landing on it
_LONGEST_STRAY = 5  # samples: a leap that is undone within so many was a false detection
_LONGEST_GAP = 30  # samples: after a longer one an object may be anywhere
# Leaps that are neither undone nor mutual, and are more than both of these, are how the object moves at this frame
# rate, as an eye does at 30 a second.
_FEW, _RARE = 3, 0.01  # a count, and a share of the object's steps


class Leaps(NamedTuple):
    """Rows of a scene, each by object and then by time."""

    rows: Ints  # where a leap lands
    swaps: Ints  # those of them where two objects change places
    cuts: Ints  # those of them from which the track goes on
    strays: Ints  # the few samples between a leap and the leap back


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
        too_long = duration > _LONGEST_GAP * scene.spacing[0]
        self.speed[too_long | (np.diff(scene.owner[self.order]) != 0)] = np.nan

    def point(self, index: Ints) -> Floats:
        return self.scene.position[self.order[index.clip(0, len(self.speed))]]

    def speed_at(self, step: Ints) -> Floats:
        return np.where((step >= 0) & (step < len(self.speed)), self.speed.take(step, mode="clip"), np.nan)

    def length(self, step: Ints) -> Floats:
        return _distance(self.point(step), self.point(step + 1))

    def undoes(self, out: Ints, back: Ints) -> Bools:
        """Whether the step `back` returns to where the step `out` began."""
        is_step = ~np.isnan(self.speed_at(out) + self.speed_at(back))
        return is_step & (_distance(self.point(out), self.point(back + 1)) < _MISS * self.length(out))

    def isolated(self, ratio: float) -> Ints:
        """The steps that are `ratio` times as fast as their neighbours, other than one that only undoes them."""
        padded = np.nan_to_num(np.pad(self.speed, 1), copy=False)
        step = np.flatnonzero(self.speed > ratio * np.minimum(padded[:-2], padded[2:]))
        before = self.speed_at(step - 1 - self.undoes(step - 1, step))
        after = self.speed_at(step + 1 + self.undoes(step, step + 1))
        return step[self.speed[step] > ratio * np.nan_to_num(np.fmax(before, after))]


def find_leaps(scene: Scene, ratio: float = USUAL_LEAP) -> Leaps:
    """The faults in a scene. None depends on the unit, the origin or the order of the rows."""
    nothing = np.zeros(0, dtype=np.int64)
    if len(scene.time) < 3 or not len(lone := (steps := _Steps(scene)).isolated(ratio / 2)):
        return Leaps(nothing, nothing, nothing, nothing)
    fast = _fast_speed(steps, lone)
    lone = lone[steps.speed[lone] > fast]
    # Two objects that land on each other's places need less to convict them. Where nothing else moves, only they do.
    is_swap = _are_swaps(steps, lone)
    is_leap = is_swap | ((steps.speed[lone] > ratio * fast) & (fast > 0))
    leaps, is_swap = lone[is_leap], is_swap[is_leap]

    owner = scene.owner[steps.order[leaps]]
    returns = (np.diff(owner) == 0) & (np.diff(leaps) <= _LONGEST_STRAY) & steps.undoes(leaps[:-1], leaps[1:])
    for index in np.flatnonzero(returns[:-1]):  # the way back from one stray is not the way out to another
        returns[index + 1] &= not returns[index]
    out, back = leaps[:-1][returns], leaps[1:][returns]
    is_cut = ~np.isin(leaps, [out, back])

    one_way = is_cut & ~is_swap
    count = np.bincount(owner[one_way], minlength=len(scene.objects))
    is_habit = (count > _FEW) & (count > _RARE * np.bincount(scene.owner, minlength=len(scene.objects)))
    is_fault, landing = ~(one_way & is_habit[owner]), steps.order[leaps + 1]
    strays = steps.order[ranges(out + 1, back - out)[1]]
    return Leaps(landing[is_fault], landing[is_swap], landing[is_fault & is_cut], strays)


def _fast_speed(steps: _Steps, lone: Ints) -> float:
    """Of the steps that go anywhere, since whole pixels and long rests make many that do not."""
    ordinary = steps.speed > 0
    ordinary[lone] = False
    return float(np.quantile(steps.speed[ordinary], _FAST, overwrite_input=True)) if ordinary.any() else 0.0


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
