"""Cleaning a scene that is still arriving.

A step is given out as soon as no later row can change it. That is at once, unless an object or a keypoint is missing
and may yet be bridged, or a step looks like a leap. What `cleaning.clean` judges by the whole recording is judged here
by a fixed stretch before the step in question, so the result does not depend on how the rows are cut into pieces.
"""

import math
from dataclasses import replace
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes
from hyster_ilp.scene.cleaning import placed, smoothed, with_parts_bridged
from hyster_ilp.scene.following import Follower
from hyster_ilp.scene.leaps import LONGEST_GAP, SAMPLES_TO_JUDGE, Suspects, brisk_speed, find_leaps
from hyster_ilp.scene.pieces import joined, since
from hyster_ilp.scene.resampling import resample, to_a_stray
from hyster_ilp.scene.scene import Cleaning, Scene, body_parts

HISTORY = 1000  # samples before a doubtful step, which stand for the whole recording
_REVISED_EVERY = 64  # samples, after which the scene's brisk speed is worked out again
_ROUNDING = 1e-9


class _Recent(Scene):
    """A few samples cannot show that a scene is sampled unevenly, so it is taken not to be."""

    @cached_property
    def spacing(self) -> tuple[int, int]:
        return 1, super().spacing[1]


class StreamCleaner:
    def __init__(self, scene: Scene, step: float, cleaning: Cleaning) -> None:
        """`scene` has the scene's columns and clock, and no rows. It is to be given out every `step` frames."""
        self._step, self._cleaning, self._ratio = step, cleaning, step / scene.clock.step
        self._follower = Follower(cleaning.confidence)
        self._reach = (cleaning.bridge + 1) * self._ratio + _ROUNDING if cleaning.bridge else 1  # of a bridge
        # How many samples before a step it may depend on. Those before a bridge say whether its end is a lone sample.
        self._back = math.ceil(2 * self._reach + (cleaning.smooth + 1) * self._ratio) + 2
        self._recent = _as_recent(scene)
        self._earlier: list[Scene] = []  # the history before that, in blocks
        self._given = 0  # steps
        self._suspects: set[int] = set()  # the times of the steps that may be leaps
        self._brisk = (-1, 0.0)  # the time up to which it was measured, and its value
        self._strays: set[tuple[str, int]] = set()  # by object and time
        self._cuts: set[tuple[str, int]] = set()

    @property
    def delay(self) -> int:
        """The steps that it always holds back."""
        return self._cleaning.smooth

    @property
    def longest_hold(self) -> int:
        """The further steps that it may hold back, while something is missing or leaps."""
        samples = (int(self._reach) if self._cleaning.bridge else 0) + SAMPLES_TO_JUDGE * bool(self._cleaning.leap)
        return math.ceil(samples / self._ratio - _ROUNDING)

    def add(self, piece: Scene, is_last: bool = False) -> Scene:
        """The rows of the steps that are now settled, with a clock that counts all such steps."""
        cleaning, arrived, now = self._cleaning, self._recent.clock.count, piece.clock.count
        piece = self._follower.trusted(piece)
        self._recent = _as_recent(joined(self._recent, piece))
        if cleaning.leap:
            self._suspect(arrived)
            self._judge(math.inf if is_last else now)
        decided = min([now, *self._suspects])
        first = int(self._given * self._ratio) - self._back
        scene = self._trusted(self._recent.rows((self._recent.time >= first) & (self._recent.time < decided)))
        certain = decided if is_last else self._before_open_gaps(scene, decided)
        stop = int((certain - 1) / self._ratio + _ROUNDING) + 1 if certain > 0 else 0
        stop = max(stop - cleaning.smooth * (not is_last), self._given)

        scene = self._on_the_step(scene)
        new = scene.rows((scene.time >= self._given) & (scene.time < stop))
        self._given = stop
        self._forget(first)
        return placed(replace(new, clock=replace(new.clock, count=stop)), cleaning, Cleaning())

    def _on_the_step(self, scene: Scene) -> Scene:
        if not len(scene.time):
            grain = scene.clock.step if self._ratio > 1 else None
            return replace(scene, clock=replace(scene.clock, step=self._step, grain=grain))
        cuts, bridge = _among(scene, self._cuts) if self._cuts else None, self._cleaning.bridge
        if bridge:
            scene = self._follower.recentred(with_parts_bridged(scene, self._reach, cuts))
        scene = resample(scene, self._step, bridge, cuts, self._too_far_to_bridge)
        return smoothed(scene, self._cleaning.smooth) if self._cleaning.smooth and len(scene.time) else scene

    # ---- Gaps

    def _before_open_gaps(self, scene: Scene, decided: int) -> int:
        """The first sample that a bridge may yet fill in."""
        if not self._cleaning.bridge or not len(scene.time):
            return decided
        last = _last_seen(scene, slice(None))
        # Whether a bridge to the very latest sample is built depends on whether another sample follows it.
        before = _last_seen(scene, scene.time < decided - 1)
        gaps = [last[last + self._reach >= decided], before[(last == decided - 1) & (before + self._reach >= last)]]
        gaps[1] = gaps[1][gaps[1] < decided - 2]
        for part in body_parts([scene]):
            seen = _last_seen(scene, ~np.isnan(scene.numbers[f"{part}_x"]))
            gaps.append(seen[seen + self._reach >= decided])
        return int(np.concatenate(gaps).min(initial=decided - 1)) + 1

    def _too_far_to_bridge(self, scene: Scene, order: Ints, adjacent: float) -> Bools:
        """As `to_a_stray`, with each object's greatest speed up to the end of the gap."""
        steps = np.diff(scene.time[order], prepend=0)
        is_later = ~changes(scene.owner[order])
        follows = is_later & (steps <= adjacent)
        lone = ~follows & ~np.roll(follows, -1)
        verdicts = np.zeros(len(order), dtype=bool)
        for place in np.flatnonzero(is_later & ~follows & (steps <= self._reach) & (lone | np.roll(lone, 1))):
            name, time = scene.objects[scene.owner[order[place]]], int(scene.time[order[place]])
            history = self._history(time - HISTORY, time + 2)
            track = self._trusted(history.rows(history.owner == history.objects.index(name)))
            verdicts[place] = to_a_stray(track, np.arange(len(track.time)), adjacent)[track.time == time].any()
        return verdicts

    # ---- Leaps

    def _suspect(self, arrived: int) -> None:
        recent = self._recent.rows(self._recent.time >= arrived - 2 * LONGEST_GAP - 2)
        suspects = Suspects(recent, self._cleaning.leap, arrived)
        for time in np.unique(suspects.time).tolist():
            if suspects.any_at(time, self._brisk_before(time)):
                self._suspects.add(time)

    def _brisk_before(self, time: int) -> float:
        stop = time - time % _REVISED_EVERY if time >= _REVISED_EVERY else 2 ** (time.bit_length() - 1)
        if self._brisk[0] != stop:
            self._brisk = stop, brisk_speed(self._history(stop - HISTORY, stop), self._cleaning.leap)
        return self._brisk[1]

    def _judge(self, now: float) -> None:
        for time in sorted(time for time in self._suspects if time + SAMPLES_TO_JUDGE < now):
            self._suspects.remove(time)
            history = self._history(time - HISTORY, time + SAMPLES_TO_JUDGE + 1)
            leaps = find_leaps(history, self._cleaning.leap)
            leaping = history.owner[leaps.rows[history.time[leaps.rows] == time]]
            strays = leaps.strays[np.isin(history.owner[leaps.strays], leaping) & (history.time[leaps.strays] >= time)]
            for verdicts, rows in ((self._strays, strays), (self._cuts, leaps.cuts[history.time[leaps.cuts] == time])):
                verdicts.update((history.objects[history.owner[row]], int(history.time[row])) for row in rows)

    def _trusted(self, scene: Scene) -> Scene:
        return scene.rows(~_among(scene, self._strays)) if self._strays else scene

    # ---- Memory

    def _history(self, start: int, stop: int) -> Scene:
        """Positions alone, in the order of time."""
        history = _positions(self._recent)
        for block in reversed(self._earlier):
            history = joined(block, history)
        return history.rows((history.time >= start) & (history.time < stop))

    def _forget(self, needed: int) -> None:
        recent = self._recent
        needed = min(needed, recent.clock.count - 2 * LONGEST_GAP - 2) if self._cleaning.leap else needed
        if not len(recent.time) or recent.time[0] > needed - _REVISED_EVERY:
            return
        oldest = needed - HISTORY - _REVISED_EVERY
        if self._cleaning.leap or self._cleaning.bridge:
            blocks = [*self._earlier, _positions(recent.rows(recent.time < needed))]
            self._earlier = [block for block in blocks if block.time[-1] >= oldest]
        self._recent = since(recent, needed)
        self._follower.keep_only(self._recent.objects)
        self._strays = {(name, time) for name, time in self._strays if time >= oldest}
        self._cuts = {(name, time) for name, time in self._cuts if time >= needed}


def _as_recent(scene: Scene) -> Scene:
    return _Recent(**{name: getattr(scene, name) for name in Scene.__dataclass_fields__})


def _positions(scene: Scene) -> Scene:
    return replace(scene, numbers={}, attributes={}, states={}, filled={})


def _last_seen(scene: Scene, rows: Bools | slice) -> Ints:
    """For each object, the last time among these rows, which are in the order of time. Long ago if it has none."""
    last = np.full(len(scene.objects), np.iinfo(np.int32).min, dtype=np.int64)
    np.maximum.at(last, scene.owner[rows], scene.time[rows])
    return last


def _among(scene: Scene, samples: set[tuple[str, int]]) -> Bools:
    index, count = {name: place for place, name in enumerate(scene.objects)}, len(scene.objects)
    return np.isin(
        scene.time * count + scene.owner, [time * count + index[name] for name, time in samples if name in index]
    )
