"""The tracks of several scenes in flat arrays, so that one NumPy call measures all of them."""

from collections.abc import Callable, Sequence
from functools import cached_property

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges, run_bounds
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import MAX_STEPS, Scene, body_parts

MAX_SLOTS = 50_000_000  # of one scene: about a gigabyte of positions
NOBODY = -1  # the track of an object that a scene does not have
_BURST = 4  # a step that is more than so many times the median one is a dash or a tracking error

Slots = NDArray[np.int32]  # there are few enough, and long scenes keep several such arrays


class Samples:
    """Every object of every scene is a *track*, with a *slot* for each time from its first sample to its last.

    One more slot, at index -1, is never seen. It stands for all other times, and for the track `NOBODY`.
    """

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.scenes = scenes
        self.names = [name for scene in scenes for name in scene.objects]
        self.steps = np.array([scene.clock.count for scene in scenes])
        self.track_count = np.array([len(scene.objects) for scene in scenes])
        self.first_track = np.cumsum(self.track_count) - self.track_count
        self.scene_of = np.repeat(np.arange(len(scenes)), self.track_count)

        track, time = self.row_track, self.row_time
        self._first = np.append(self.steps[self.scene_of], 0)  # the last of these is NOBODY's
        self._last = np.full(len(self._first), -1)
        np.minimum.at(self._first, track, time)
        np.maximum.at(self._last, track, time)
        self._spans = np.maximum(self._last - self._first + 1, 0)
        self._refuse_too_long()
        self._starts = np.cumsum(self._spans) - self._spans
        self._slots = int(self._spans.sum()) + 1
        self._row_slot: Slots = ((self._starts - self._first)[track] + time).astype(np.int32)

        self.seen: Bools = np.zeros(self._slots, dtype=bool)
        self.seen[self._row_slot] = True
        self.position = np.empty((max(scene.position.shape[1] for scene in scenes), self._slots))
        for axis in range(len(self.position)):
            self.position[axis] = self.by_slot([_axis(scene, axis) for scene in scenes])
        self._numbers: dict[str, Floats] = {}
        self._paths = {"": Paths(self.position, self.seen, self._starts)}
        self._derived: tuple[object, Floats] = None, np.empty(0)
        self._lost: dict[str, Bools] = {}
        self._named: dict[str, Ints] = {}
        self.summaries: dict[object, dict[int, float]] = {}

    def _refuse_too_long(self) -> None:
        slots_of_scenes = np.bincount(self.scene_of, self._spans[:-1], len(self.scenes))
        for scene, slots in zip(self.scenes, slots_of_scenes, strict=True):
            if scene.clock.count > MAX_STEPS or slots > MAX_SLOTS:
                raise HysterError(
                    f"Scene {scene.name} is too long: {scene.clock.count:,} steps (limit {MAX_STEPS:,}) and "
                    f"{int(slots):,} object-steps (limit {MAX_SLOTS:,}). Check its frame numbers, or split it."
                )

    @property
    def row_track(self) -> Ints:
        """The track of each row of each scene. Few need it twice, so it is not kept."""
        rows = [len(scene.time) for scene in self.scenes]
        return np.asarray(np.concatenate([scene.owner for scene in self.scenes]) + np.repeat(self.first_track, rows))

    @property
    def row_time(self) -> Ints:
        return np.concatenate([scene.time for scene in self.scenes])

    @property
    def slots_of_scenes(self) -> list[slice]:
        """Each scene's slots follow each other."""
        return list(
            map(
                slice,
                *(self._starts[tracks].tolist() for tracks in (self.first_track, self.first_track + self.track_count)),
            )
        )

    def by_slot(self, rows: Sequence[Floats]) -> Floats:
        """Spread a value for each row of each scene over the slots. Unseen slots are NaN."""
        values = np.full(self._slots, np.nan)
        values[self._row_slot] = rows[0] if len(rows) == 1 else np.concatenate(rows)
        return values

    def numbers(self, name: str) -> Floats:
        """A numeric column, by slot."""
        if name not in self._numbers:
            self._numbers[name] = self._column(name)
        return self._numbers[name]

    def derived(self, key: object, by_row: Callable[[Scene], Floats]) -> Floats:
        """Something worked out for each row of each scene, by slot. Only the last that was asked for is kept."""
        if self._derived[0] != key:
            self._derived = key, self.by_slot([by_row(scene) for scene in self.scenes])
        return self._derived[1]

    def _column(self, name: str) -> Floats:
        return self.by_slot(
            [
                scene.numbers[name] if name in scene.numbers else np.full(len(scene.time), np.nan)
                for scene in self.scenes
            ]
        )

    def paths(self, part: str = "") -> "Paths":
        """Where the centres go, or one keypoint of each object. A keypoint with no height has its object's."""
        if part not in self._paths:
            position = np.stack([self._column(f"{part}_{axis}") for axis in "xyz"[: len(self.position)]])
            seen = ~np.isnan(position[0])
            position[2:] = np.where(np.isnan(position[2:]) & seen, self.position[2:], position[2:])
            self._paths[part] = Paths(position, seen, self._starts)
        return self._paths[part]

    def lost(self, part: str = "") -> Bools:
        """By slot, whether the tracker had no position for the object or keypoint, even if cleaning filled one in."""
        if part not in self._lost:
            lost = ~self.paths(part).seen
            for key in {"", part}:
                rows = [scene.filled.get(key, np.zeros(len(scene.time), bool)) for scene in self.scenes]
                lost[self._row_slot] |= np.concatenate(rows)
            self._lost[part] = lost
        return self._lost[part]

    def named(self, name: str) -> Ints:
        """For each scene, the track of the object with this name, or NOBODY."""
        if name not in self._named:
            own = [track for track, text in enumerate(self.names) if text == name]
            self._named[name] = np.full(len(self.scenes), NOBODY)
            self._named[name][self.scene_of[own]] = own
        return self._named[name]

    def slot(self, track: Ints, time: Ints) -> Ints:
        into = time - self._first.take(track)  # as an unsigned number, one before the start is past any end
        inside = into.view(np.uint64) < self._spans.view(np.uint64).take(track)
        return np.where(inside, self._starts.take(track) + into, -1)

    def shared_span(self, tracks: Sequence[Ints]) -> tuple[Ints, Ints]:
        """For each row of tracks, the start and the length of the time in which their spans overlap."""
        first = np.max([self._first[track] for track in tracks], axis=0)
        return first, np.maximum(np.min([self._last[track] for track in tracks], axis=0) - first + 1, 0)

    @cached_property
    def part_names(self) -> list[str]:
        return body_parts(self.scenes)

    @property
    def times_seen(self) -> Ints:
        return self.paths().times_seen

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
    def most_in_view(self) -> int:
        """At one time. Where objects come and go, it is far less than a scene has in all."""
        return int(np.diff(self._by_moment[2]).max(initial=0))

    @cached_property
    def _by_moment(self) -> tuple[Ints, Ints, Ints]:
        first_moment, track = np.cumsum(self.steps) - self.steps, self.row_track
        moment = first_moment[self.scene_of][track]
        moment += self.row_time
        starts = np.cumsum(np.pad(np.bincount(moment, minlength=self.steps.sum()), (1, 0)))
        return track[np.argsort(moment, kind="stable")], first_moment, starts


class Paths:
    """One point of every track, by slot, and what measures of its travel need to know of the whole path."""

    def __init__(self, position: Floats, seen: Bools, starts: Ints) -> None:
        """`starts` has each track's first slot, and then the slot that is never seen."""
        self.position, self.seen, self._starts = position, seen, starts

    @cached_property
    def times_seen(self) -> Ints:
        return np.diff(np.searchsorted(np.flatnonzero(self.seen), self._starts))

    @cached_property
    def run_ends(self) -> tuple[Slots, Slots]:
        """For each slot, the first and last slot of its run in view. An unseen slot has -1."""
        opens = changes(self.seen.view(np.int8))
        opens[self._starts] = True
        first, last = (np.where(self.seen, ends, -1).astype(np.int32) for ends in run_bounds(opens))
        return first, last

    def _step_lengths(self) -> Floats:
        """From each slot to the next. There is no step from one track to another."""
        lengths = np.sqrt(sum(np.diff(axis) ** 2 for axis in self.position))
        lengths[self._starts[self._starts > 0] - 1] = np.nan
        return np.asarray(lengths)

    @cached_property
    def usual_speeds(self) -> Floats:
        """Each track's median step."""
        by_track = np.split(self._step_lengths(), self._starts[1:-1])
        return np.array([np.median(known) if len(known := own[~np.isnan(own)]) else np.nan for own in by_track])

    @cached_property
    def cruising(self) -> tuple[Floats, Slots]:
        """Up to each slot, the sum and the number of the steps that are not bursts."""
        calm = self._step_lengths() <= np.repeat(_BURST * self.usual_speeds, np.diff(self._starts))
        travelled = np.zeros_like(self.position)
        for axis, sums in zip(self.position, travelled, strict=True):
            np.cumsum(np.where(calm, np.diff(axis), 0), out=sums[1:])
        return travelled, np.cumsum(np.pad(calm, (1, 0)), dtype=np.int32)


def _axis(scene: Scene, axis: int) -> Floats:
    return scene.position[:, axis] if axis < scene.position.shape[1] else np.zeros(len(scene.time))
