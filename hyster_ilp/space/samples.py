"""The tracks of several scenes in flat arrays, so that one NumPy call measures all of them."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, ranges
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import Scene, body_parts

MAX_STEPS = 20_000_000
MAX_SLOTS = 50_000_000
_SUMMARISED_AT_ONCE = 2_000_000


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
        self._base = np.cumsum(spans) - spans - self._first
        self._slots = int(spans.sum()) + 1
        self._row_slot = self._base[self.row_track] + self.row_time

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
        return np.where((time >= self._first[track]) & (time <= self._last[track]), self._base[track] + time, -1)

    def shared_span(self, tracks: Sequence[Ints]) -> tuple[Ints, Ints]:
        """For each row of tracks, the start and the length of the time in which their spans overlap."""
        first = np.max([self._first[track] for track in tracks], axis=0)
        return first, np.maximum(np.min([self._last[track] for track in tracks], axis=0) - first + 1, 0)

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


class Track:
    """What a measure is given: many objects, each at a time of its own. NaN stands for "not seen".

    Vectors have the shape (axes, objects). `offset` counts steps from each object's time.
    """

    def __init__(self, samples: Samples, track: Ints, time: Ints) -> None:
        self._samples, self._track, self._time = samples, track, time
        self._positions: dict[int, Floats] = {}
        self._parts: dict[tuple[str, int], Floats] = {}

    def position(self, offset: int = 0) -> Floats:
        if offset not in self._positions:
            slot = self._samples.slot(self._track, self._time + offset)
            self._positions[offset] = self._samples.position.take(slot, axis=1)
        return self._positions[offset]

    def velocity(self, offset: int = 0) -> Floats:
        """The displacement to the next step."""
        return self.position(offset + 1) - self.position(offset)

    def number(self, column: str, offset: int = 0) -> Floats:
        """A numeric column of the tracks, such as `width`."""
        return self._samples.numbers(column)[self._samples.slot(self._track, self._time + offset)]

    def part(self, name: str, offset: int = 0) -> Floats:
        """Where a body part is."""
        if (name, offset) not in self._parts:
            self._parts[name, offset] = np.stack([self.number(f"{name}_{axis}", offset) for axis in "xy"])
        return self._parts[name, offset]

    @property
    def part_names(self) -> list[str]:
        return self._samples.part_names

    def times_seen(self) -> Ints:
        return self._samples.times_seen[self._track]

    def summary(self, measure: Callable[..., Floats], how: str, *others: "Track") -> Floats:
        """A measure's `mean`, `min`, `max` or `count` over all the time that the objects are in view together."""
        samples, tracks = self._samples, [own._track for own in (self, *others)]
        keys, first, back = np.unique(
            tracks[0] * len(samples.names) + tracks[-1], return_index=True, return_inverse=True
        )
        known = samples.summaries.setdefault((measure, how), {})
        new = np.array([key not in known for key in keys.tolist()], dtype=bool)
        for rows in np.array_split(first[new], new.sum() * samples.steps.max() // _SUMMARISED_AT_ONCE + 1):
            starts, lengths = samples.shared_span([track[rows] for track in tracks])
            source, time = ranges(starts, lengths)
            values = measure(*(Track(samples, track[rows][source], time) for track in tracks))
            known.update(zip(keys[back[rows]].tolist(), _reduce(values, source, len(rows), how).tolist(), strict=True))
        return np.array([known[key] for key in keys.tolist()], dtype=float)[back]


def _reduce(values: Floats, group: Ints, groups: int, how: str) -> Floats:
    if how in ("min", "max"):
        extreme = np.full(groups, np.nan)
        (np.fmin if how == "min" else np.fmax).at(extreme, group, values)
        return extreme
    count = np.bincount(group, ~np.isnan(values), groups).astype(float)
    return count if how == "count" else np.bincount(group, np.nan_to_num(values), groups) / count
