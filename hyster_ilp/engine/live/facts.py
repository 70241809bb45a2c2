"""The facts of a scene's recent steps. Times still count from the scene's start, however long ago that was."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Samples, Track
from hyster_ilp.space.measures import rate_of

_OF_THE_STREAM = ("measures", "columns")
_OF_THE_OBJECTS = ("object_codes", "_by_name", "_named", "_measured")
_MOST_MEASURED = 1024  # values at once. Past this, computing those that no rule asks for costs more than it saves
_MOST_KEPT = 128  # steps of a measure


class RecentSamples(Samples):
    """Of one scene. Nothing here grows with the number of its steps."""

    def _refuse_too_long(self) -> None:
        pass

    def in_view(self, scene: Ints, time: Ints) -> tuple[Ints, Ints, Ints]:
        times, tracks = self._in_time_order
        start = np.searchsorted(times, time, side="left")
        return tracks, start, np.searchsorted(times, time, side="right") - start

    @cached_property
    def _in_time_order(self) -> tuple[Ints, Ints]:
        (scene,) = self.scenes
        order = np.argsort(scene.time, kind="stable")
        return scene.time[order], scene.owner[order]


class _Measured(NamedTuple):
    """A measure of every object, or of none, at the times from `start` on."""

    start: int
    values: Floats  # times by tracks


class RecentFacts(SceneFacts):
    """A few frames at a time, a measure costs the same for one row as for all the objects at all the new times.

    Rules ask for each at many lags. So it is computed for all that is settled, and kept from frame to frame.
    """

    def __init__(self, scene: Scene, rules: Program, before: "RecentFacts | None") -> None:
        """They take over whatever is still true of the facts before."""
        super().__init__([scene], rules.assumptions, rules.symbols, RecentSamples)
        self._scene = scene
        self._measured: dict[str, _Measured] = {}
        if before:
            same_objects = (before._scene.objects, before._scene.attributes) == (scene.objects, scene.attributes)
            self.codes = before.codes  # the results that are carried on are made of these
            kept = (*_OF_THE_STREAM, *_OF_THE_OBJECTS * same_objects)
            vars(self).update({name: value for name, value in vars(before).items() if name in kept})

    def _scaled(self, name: str, tracks: list[Track], scale: float, parts: Sequence[str]) -> Floats:
        asked = tracks[0]
        if parts or len(tracks) > 1 or not 0 < len(asked.time) <= _MOST_MEASURED:
            return super()._scaled(name, tracks, scale, parts)
        first, last = int(asked.time.min()), int(asked.time.max())
        known = self._measured.get(name)
        if not known or not known.start <= first <= known.start + len(known.values):
            known = _Measured(first, np.empty((0, 1 if asked.is_nobody else len(self._scene.objects))))
        if last >= known.start + len(known.values):
            if not (extended := self._extended(name, known, scale, last, asked.is_nobody)):
                return super()._scaled(name, tracks, scale, parts)
            known = extended
            surplus = max(len(known.values) - _MOST_KEPT, 0)
            self._measured[name] = _Measured(known.start + surplus, known.values[surplus:])
        return np.asarray(known.values[asked.time - known.start, 0 if asked.is_nobody else asked.track])

    def _extended(self, name: str, known: _Measured, scale: float, needed: int, of_nobody: bool) -> _Measured | None:
        """Up to the last time that no later frame bears on. None if that is too early, or too much to compute."""
        measure, (count, width) = self.measures[name], known.values.shape
        start, stop = known.start + count, self._scene.clock.count - measure.reach.in_steps(rate_of(self._scene))[1]
        if not (needed < stop and 0 < (stop - start) * width <= _MOST_MEASURED):
            return None
        time, track = np.divmod(np.arange(start * width, int(stop) * width), width)
        followed = Track.nobody(self.samples, track, time) if of_nobody else Track(self.samples, track, time)
        new = measure.scaled([followed], scale).reshape(-1, width)
        return _Measured(known.start, np.concatenate([known.values, new]))
