"""What happened in some scenes and their roll-outs, as the facts that `questions.lp` and `roll_outs.lp` read."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import count

import numpy as np

from hyster_ilp.domains.clevrer.camera import FRAMES, LAST_FRAME
from hyster_ilp.domains.clevrer.dynamics.view import margins
from hyster_ilp.domains.clevrer.questions.moments import collision_moments, passage_moments
from hyster_ilp.domains.clevrer.vocabulary import look_of
from hyster_ilp.engine.history import History
from hyster_ilp.logic.terms import as_term
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Samples

MOMENTS = 100  # in a frame
MOST_FRAMES = 20_000_000  # so that moments fit clingo's integers
_OBJECTS_OF = {"collision": 2, "entry": 1, "exit": 1}

Occurrence = tuple[str, tuple[int, ...], int]  # an event, its objects and its step
Timeline = dict[Occurrence, float]  # when each happens, in steps


@dataclass(frozen=True)
class RollOut:
    """One that came with the tracks has only a scene and its history."""

    scene: Scene
    history: History
    runs: int = 1
    diverges: Sequence[float] | None = None  # for each object, the frame from which it is simulated
    touches: Sequence[tuple[int, int]] = ()


@dataclass(frozen=True)
class World:
    scene: Scene
    history: History
    roll_outs: Mapping[str | None, Sequence[RollOut]] = field(default_factory=dict)  # by removed object, or None
    glimpsed: Sequence[int] = ()  # the objects whose velocity the roll-outs guess
    unfit: str = ""  # why roll-outs could not be made


def world_facts(worlds: Sequence[World]) -> Iterator[str]:
    """Scenes are numbered by their place in the list, and objects on from one scene to the next."""
    samples, roll_outs = Samples([world.scene for world in worlds]), count()
    numbering = [
        {name: first + offset for offset, name in enumerate(world.scene.objects)}
        for world, first in zip(worlds, samples.first_track.tolist(), strict=True)
    ]
    found = [_occurrences(world.history, numbers) for world, numbers in zip(worlds, numbering, strict=True)]
    for index, (world, numbers, timeline) in enumerate(zip(worlds, numbering, _timelines(samples, found), strict=True)):
        yield from _object_facts(index, world.scene, numbers)
        yield from _history_facts(index, world, numbers, timeline)
        yield from _roll_out_facts(index, world, numbers, roll_outs)


def event_term(name: str, objects: Sequence[int]) -> str:
    return f"{name}({','.join(map(str, objects))})"


def frame_of(scene: Scene, time: float) -> int:
    """From the scene's start."""
    return round(time * scene.clock.step)


def moment_of(scene: Scene, time: float) -> int:
    return max(int(time * scene.clock.step * MOMENTS), 0)


def _object_facts(index: int, scene: Scene, numbers: Mapping[str, int]) -> Iterator[str]:
    tracked = set(scene.owner.tolist())
    for offset, number in enumerate(numbers.values()):
        look = ",".join(str(as_term(value)) if value else "any" for value in look_of(scene, offset))
        yield f"listed({index},{number},{look})"
        if offset not in tracked:
            yield f"never_seen({number})"


def _history_facts(index: int, world: World, numbers: Mapping[str, int], timeline: Timeline) -> Iterator[str]:
    scene, clock = world.scene, world.scene.clock
    ends = min(clock.last, LAST_FRAME) if clock.first < LAST_FRAME and clock.last < FRAMES else clock.last
    yield f"end({index},{frame_of(scene, round((ends - clock.first) / clock.step))})"
    # A fluent switches with the entry, exit or collision that its object has in that step, or else in the middle.
    switches: dict[tuple[int, int], float] = {}
    for (name, objects, time), moment in timeline.items():
        yield f"detected({index},{event_term(name, objects)},{frame_of(scene, time)},{moment_of(scene, moment)})"
        for step in (time,) if name != "collision" else (time - 1, time, time + 1):
            if step - 0.5 <= moment <= step + 1.5:
                switches |= {(number, step): min(max(moment, step), step + 0.99) for number in objects}

    def last_frame_before(number: int, time: int) -> int:
        return moment_of(scene, switches.get((number, time), time + 0.5)) // MOMENTS if time >= 0 else -1

    for name, number in numbers.items():
        for fluent in ("present", "moving"):
            for first, last in world.history.spans((fluent, name), clock.count):
                since, until = last_frame_before(number, first - 1) + 1, last_frame_before(number, last)
                yield f"holds({fluent}({number}),{since},{until})"


def _roll_out_facts(index: int, world: World, numbers: Mapping[str, int], labels: Iterator[int]) -> Iterator[str]:
    number_of = list(numbers.values())
    yield from (f"glimpsed({number_of[offset]})" for offset in world.glimpsed)
    for removed, roll_outs in world.roll_outs.items():
        which = "future" if removed is None else f"without({numbers[removed]})"
        for roll_out, label in zip(roll_outs, labels, strict=False):
            yield f"roll_out({index},{which},{label},{roll_out.runs})"
            for name, objects, time in _occurrences(roll_out.history, numbers):
                yield f"foreseen({label},{event_term(name, objects)},{frame_of(world.scene, time)})"
            if roll_out.diverges is None:
                yield f"given({label})"
                continue
            for number, frame in zip(number_of, roll_out.diverges, strict=True):
                yield f"diverges({label},{number},{round(frame * MOMENTS)})"
            yield from (f"touches({label},collision({number_of[a]},{number_of[b]}))" for a, b in roll_out.touches)


def _occurrences(history: History, numbers: Mapping[str, int]) -> list[Occurrence]:
    return sorted(
        {
            (name, tuple(sorted(numbers[item] for item in objects)), time)
            for (name, *objects), times in history.occurrences.items()
            if _OBJECTS_OF.get(name) == len(objects) and all(item in numbers for item in objects)
            for time in times
        }
    )


def _timelines(samples: Samples, found: Sequence[Sequence[Occurrence]]) -> list[Timeline]:
    moments: Timeline = {}
    overhang = margins(samples)
    for event in _OBJECTS_OF:
        if own := [item for items in found for item in items if item[0] == event]:
            times, *tracks = np.array([(time, *objects) for _, objects, time in own]).T
            estimates = (
                collision_moments(samples, tracks[0], tracks[1], times)
                if event == "collision"
                else passage_moments(samples, overhang, tracks[0], times, entering=event == "entry")
            )
            moments |= zip(own, estimates.tolist(), strict=True)
    return [{item: moments[item] for item in items} for items in found]
