"""The tracks of several scenes in flat arrays, so that one NumPy call measures all of them."""

from collections.abc import Sequence
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges, run_bounds
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import Scene, body_parts

MAX_STEPS = 20_000_000
MAX_SLOTS = 50_000_000
_BURST = 4  # times the median step


class Samples:
    """Every object of every scene is a *track*, with a *slot* for each time from its first sample to its last.

    One more slot, at index -1, is never seen. It stands for all other times.
    """

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.scenes = scenes
        self.names = [name for scene in scenes for name in scene.objects]
        self.steps = np.array([scene.clock.count for scene in scenes])
        self.track_count = np.array([len(scene.objects) for scene in scenes])
        self.first_track = np.cumsum(self.track_count) - self.track_count
        self.scene_of = np.repeat(np.arange(len(scenes)), self.track_count)

        rows = [len(scene.time) for scene in scenes]
        self.row_track = np.concatenate([scene.owner for scene in scenes]) + np.repeat(self.first_track, rows)
        self.row_time = np.concatenate([scene.time for scene in scenes])
        self._first, self._last = self.steps[self.scene_of], np.full(len(self.names), -1)
        np.minimum.at(self._first, self.row_track, self.row_time)
        np.maximum.at(self._last, self.row_track, self.row_time)
        spans = np.maximum(self._last - self._first + 1, 0)
        self._refuse_too_long(spans)
        self._spans, self._starts = spans.astype(np.uint64), np.cumsum(spans) - spans
        self._slots = int(spans.sum()) + 1
        self._row_slot = (self._starts - self._first)[self.row_track] + self.row_time

        self.seen: Bools = np.zeros(self._slots, dtype=bool)
        self.seen[self._row_slot] = True
        axes = max(scene.position.shape[1] for scene in scenes)
        self.position = np.stack([self.by_slot([_axis(scene, axis) for scene in scenes]) for axis in range(axes)])
        self._numbers: dict[str, Floats] = {}
        self.summaries: dict[object, dict[int, float]] = {}

    def _refuse_too_long(self, spans: Ints) -> None:
        for scene, slots in zip(self.scenes, np.bincount(self.scene_of, spans, len(self.scenes)), strict=True):
            if scene.clock.count > MAX_STEPS or slots > MAX_SLOTS:
                raise HysterError(
                    f"Scene {scene.name} is too long: {scene.clock.count:,} steps (limit {MAX_STEPS:,}) and "
                    f"{int(slots):,} object-steps (limit {MAX_SLOTS:,}). Check its frame numbers, or split it."
                )

    def by_slot(self, rows: Sequence[Floats]) -> Floats:
        """Spread a value for each row of each scene over the slots. Unseen slots are NaN."""
        values = np.full(self._slots, np.nan)
        values[self._row_slot] = np.concatenate(rows)
        return values

    def numbers(self, name: str) -> Floats:
        if name not in self._numbers:
            rows = [scene.numbers.get(name, np.full(len(scene.time), np.nan)) for scene in self.scenes]
            self._numbers[name] = self.by_slot(rows)
        return self._numbers[name]

    def slot(self, track: Ints, time: Ints) -> Ints:
        into = time - self._first.take(track)  # as an unsigned number, one before the start is past any end
        return np.where(into.view(np.uint64) < self._spans.take(track), self._starts.take(track) + into, -1)

    def shared_span(self, tracks: Sequence[Ints]) -> tuple[Ints, Ints]:
        """For each row of tracks, the start and the length of the time in which their spans overlap."""
        first = np.max([self._first[track] for track in tracks], axis=0)
        return first, np.maximum(np.min([self._last[track] for track in tracks], axis=0) - first + 1, 0)

    @cached_property
    def run_ends(self) -> tuple[Ints, Ints]:
        """For each slot, the first and last slot of its run in view. An unseen slot has -1."""
        opens = changes(self.seen.astype(np.int64))
        opens[self._starts] = True
        first, last = (np.where(self.seen, ends, -1) for ends in run_bounds(opens))
        return first, last

    @cached_property
    def usual_speeds(self) -> Floats:
        speeds = np.linalg.norm(np.diff(self.position), axis=0)
        own = (
            speeds[start : max(end, start)]
            for start, end in zip(self._starts, self._starts + self._last - self._first, strict=True)
        )
        return np.array([np.median(known) if len(known := steps[~np.isnan(steps)]) else np.nan for steps in own])

    @cached_property
    def cruising(self) -> tuple[Floats, Ints]:
        """Up to each slot, the sum and the number of the steps that are not bursts."""
        steps, track = np.diff(self.position), np.zeros(self._slots, dtype=np.int64)
        track[self._row_slot] = self.row_track
        calm = (np.linalg.norm(steps, axis=0) <= _BURST * self.usual_speeds[track[:-1]]) & (track[1:] == track[:-1])
        return np.cumsum(np.pad(np.where(calm, steps, 0), ((0, 0), (1, 0))), axis=1), np.cumsum(np.pad(calm, (1, 0)))

    @cached_property
    def part_names(self) -> list[str]:
        return body_parts(self.scenes)

    @cached_property
    def times_seen(self) -> Ints:
        return np.bincount(self.row_track, minlength=len(self.names))

    def times(self, start: int = 0, stop: int = MAX_STEPS) -> tuple[Ints, Ints]:
        """Every scene and time from `start` up to `stop`."""
        return ranges(np.full(len(self.steps), start), np.maximum(np.minimum(self.steps, stop) - start, 0))

    def in_view(self, scene: Ints, time: Ints) -> tuple[Ints, Ints, Ints]:
        """The tracks in view: a list of tracks, and each scene and time's start and length in it."""
        tracks, first_moment, starts = self._by_moment
        exists = (time >= 0) & (time < self.steps[scene])
        moment = np.where(exists, first_moment[scene] + time, 0)
        return tracks, starts[moment], (starts[moment + 1] - starts[moment]) * exists

    @cached_property
    def _by_moment(self) -> tuple[Ints, Ints, Ints]:
        first_moment = np.cumsum(self.steps) - self.steps
        moment = first_moment[self.scene_of[self.row_track]] + self.row_time
        starts = np.cumsum(np.bincount(moment + 1, minlength=self.steps.sum() + 1))
        return self.row_track[np.argsort(moment, kind="stable")], first_moment, starts


def _axis(scene: Scene, axis: int) -> Floats:
    return scene.position[:, axis] if axis < scene.position.shape[1] else np.zeros(len(scene.time))
