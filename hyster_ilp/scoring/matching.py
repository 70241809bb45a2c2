"""Matching detected events to labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints
from hyster_ilp.scene.events import Event, Events, coded_stretches
from hyster_ilp.scene.scene import Clock, Scene

MISS, FALSE_ALARM = "miss", "false alarm"
Stretches = list[tuple[float, float]]


class Mistake(NamedTuple):
    """Of an event that lasts, a stretch of samples that are all wrong."""

    kind: str
    event: Event
    samples: int = 1


class Score(NamedTuple):
    hits: int = 0
    false_alarms: int = 0
    misses: int = 0

    @property
    def precision(self) -> float:
        return self.hits / max(self.hits + self.false_alarms, 1)

    @property
    def recall(self) -> float:
        return self.hits / max(self.hits + self.misses, 1)

    @property
    def f1(self) -> float:
        return 2 * self.hits / max(2 * self.hits + self.false_alarms + self.misses, 1)

    def __str__(self) -> str:
        return f"precision {self.precision:.3f}, recall {self.recall:.3f}, F1 {self.f1:.3f}"


def total(scores: Iterable[Score]) -> Score:
    return Score(*map(sum, zip(*scores, strict=True)))


def is_lasting(events: Iterable[Event]) -> bool:
    return any(event.end > event.start for event in events)


def within(frames: Ints, stretches: Iterable[tuple[float, float]]) -> Bools:
    """Which of the frames lie in one of the stretches, ends included."""
    starts, ends = np.array([(-np.inf, -np.inf), *sorted(stretches)]).T
    return np.asarray(frames <= np.maximum.accumulate(ends)[np.searchsorted(starts, frames, side="right") - 1])


@dataclass(frozen=True)
class Matching:
    """Instants are paired one to one, at most `tolerance` frames apart. Events that last are counted by sample."""

    event: str
    tolerance: float
    symmetric: bool = False
    lasting: bool = False  # it is also taken to last if any label does

    def score(self, detected: Events, labels: Events, scenes: Sequence[Scene]) -> Score:
        return total(self.by_scene(detected, labels, scenes).values())

    def by_scene(self, detected: Events, labels: Events, scenes: Sequence[Scene]) -> dict[str, Score]:
        """For each labelled scene, within its coded stretches."""
        mentioned = {label.scene for label in labels}
        scores: dict[str, list[Score]] = {scene.name: [] for scene in scenes if scene.name in mentioned}
        for scene, case in self._cases(detected, labels, scenes):
            scores[scene].append(case.score())
        return {scene: total(own) for scene, own in scores.items()}

    def mistakes(self, detected: Events, labels: Events, scenes: Sequence[Scene]) -> list[Mistake]:
        """The misses and false alarms that the score counts, one by one."""
        return [mistake for _, case in self._cases(detected, labels, scenes) for mistake in case.mistakes()]

    def _cases(
        self, detected: Events, labels: Events, scenes: Sequence[Scene]
    ) -> Iterator[tuple[str, "_Samples | _Instants"]]:
        """One for each choice of objects in each scene."""
        coded = coded_stretches(labels)
        clocks = {scene.name: scene.clock for scene in scenes if scene.name in coded}
        groups: defaultdict[tuple[str, ...], tuple[Events, Events]] = defaultdict(lambda: ([], []))
        for side, events in enumerate((detected, labels)):
            for item in events:
                if item.event == self.event and item.scene in clocks:
                    objects = sorted(item.objects) if self.symmetric else item.objects
                    groups[item.scene, *objects][side].append(item)
        lasting = self.lasting or any(is_lasting(true) for _, true in groups.values())
        for (scene, *_), (found, true) in groups.items():
            if lasting:
                yield scene, _Samples(found, true, clocks[scene], coded[scene])
            else:
                yield scene, _Instants(found, set(true), self.tolerance, coded[scene])


class _Samples:
    def __init__(self, found: Events, true: Events, clock: Clock, coded: Stretches) -> None:
        both = found + true
        first = max(int((min(item.start for item in both) - clock.first) / clock.step), 0)
        stop = min(int((max(item.end for item in both) - clock.first) / clock.step) + 2, clock.count)
        self._event, self._frames = both[0], clock.frames(np.arange(first, stop))
        fired, labelled = (within(self._frames, [(item.start, item.end) for item in side]) for side in (found, true))
        self._hits = fired & labelled
        self._wrong = {MISS: labelled & ~fired, FALSE_ALARM: fired & ~labelled & within(self._frames, coded)}

    def score(self) -> Score:
        return Score(int(self._hits.sum()), int(self._wrong[FALSE_ALARM].sum()), int(self._wrong[MISS].sum()))

    def mistakes(self) -> Iterator[Mistake]:
        for kind, wrong in self._wrong.items():
            for start, stop in np.flatnonzero(np.diff(wrong, prepend=False, append=False)).reshape(-1, 2).tolist():
                event = self._event._replace(start=int(self._frames[start]), end=int(self._frames[stop - 1]))
                yield Mistake(kind, event, stop - start)


class _Instants(NamedTuple):
    found: Events
    true: set[Event]
    tolerance: float
    coded: Stretches

    def score(self) -> Score:
        kinds = [mistake.kind for mistake in self.mistakes()]
        return Score(len(self.true) - kinds.count(MISS), kinds.count(FALSE_ALARM), kinds.count(MISS))

    def mistakes(self) -> Iterator[Mistake]:
        """On a line, giving each detection the earliest free label in reach makes the most pairs."""
        waiting = sorted(self.true, key=lambda label: (label.start, label), reverse=True)
        for event in sorted(self.found, key=lambda event: event.start):
            while waiting and waiting[-1].start < event.start - self.tolerance:
                yield Mistake(MISS, waiting.pop())
            if waiting and waiting[-1].start <= event.start + self.tolerance:
                waiting.pop()
            elif any(start <= event.start <= end for start, end in self.coded):
                yield Mistake(FALSE_ALARM, event)
        yield from (Mistake(MISS, label) for label in reversed(waiting))
