"""The misses and false alarms that a score counts, one by one."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import runs
from hyster_ilp.scene.events import Event, Events, coded_stretches
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.scoring.matching import Matching, is_lasting, within

MISS, FALSE_ALARM = "miss", "false alarm"
Stretches = list[tuple[float, float]]


class Mistake(NamedTuple):
    """Of an event that lasts, a stretch of samples that are all wrong."""

    kind: str
    event: Event
    samples: int = 1


def mistakes(matching: Matching, detected: Events, labels: Events, scenes: Sequence[Scene]) -> list[Mistake]:
    coded = coded_stretches(labels)
    clocks = {scene.name: scene.clock for scene in scenes if scene.name in coded}
    groups: defaultdict[tuple[str, ...], tuple[Events, Events]] = defaultdict(lambda: ([], []))
    for side, events in enumerate((detected, labels)):
        for own in (own for own in events if own.event == matching.event and own.scene in clocks):
            groups[own.scene, *(sorted(own.objects) if matching.symmetric else own.objects)][side].append(own)
    lasting = any(is_lasting(true) for _, true in groups.values())
    return [
        mistake
        for (scene, *_), (found, true) in groups.items()
        for mistake in (
            _wrong_stretches(found, true, clocks[scene], coded[scene])
            if lasting
            else _unpaired(found, true, matching.tolerance, coded[scene])
        )
    ]


def _wrong_stretches(found: Events, true: Events, clock: Clock, coded: Stretches) -> Iterator[Mistake]:
    both = found + true
    start = max(int((min(own.start for own in both) - clock.first) / clock.step), 0)
    stop = min(int((max(own.end for own in both) - clock.first) / clock.step) + 2, clock.count)
    times = np.arange(start, stop)
    frames = clock.frames(times)
    fired, labelled = (within(frames, [(own.start, own.end) for own in side]) for side in (found, true))
    for kind, wrong in ((MISS, labelled & ~fired), (FALSE_ALARM, fired & ~labelled & within(frames, coded))):
        if wrong.any():
            _, firsts, lasts = runs([np.zeros(wrong.sum(), dtype=np.int64)], times[wrong])
            for first, last in zip(firsts.tolist(), lasts.tolist(), strict=True):
                yield Mistake(kind, both[0]._replace(start=clock.frame(first), end=clock.frame(last)), last - first + 1)


def _unpaired(found: Events, true: Events, tolerance: float, coded: Stretches) -> Iterator[Mistake]:
    waiting = sorted(set(true), key=lambda label: label.start, reverse=True)
    for event in sorted(found, key=lambda event: event.start):
        while waiting and waiting[-1].start < event.start - tolerance:
            yield Mistake(MISS, waiting.pop())
        if waiting and waiting[-1].start <= event.start + tolerance:
            waiting.pop()
        elif any(start <= event.start <= end for start, end in coded):
            yield Mistake(FALSE_ALARM, event)
    yield from (Mistake(MISS, label) for label in reversed(waiting))
