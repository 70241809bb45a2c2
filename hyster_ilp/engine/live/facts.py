"""The facts of a scene's recent steps. Times still count from the scene's start, however long ago that was."""

from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Samples

_OF_THE_STREAM = ("measures", "columns")
_OF_THE_OBJECTS = ("object_codes", "_by_name")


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


def recent_facts(scene: Scene, rules: Program, before: SceneFacts | None) -> SceneFacts:
    """They take over whatever is still true of the facts before."""
    facts = SceneFacts([scene], rules.assumptions, rules.symbols, RecentSamples)
    if before:
        same_objects = before.samples.scenes[0].objects == scene.objects
        facts.codes = before.codes  # the results that are carried on are made of these
        kept = (*_OF_THE_STREAM, *_OF_THE_OBJECTS * same_objects)
        vars(facts).update({name: value for name, value in vars(before).items() if name in kept})
    return facts
