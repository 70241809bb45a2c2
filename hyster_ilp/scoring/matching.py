"""The one matcher of detected events to labels."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain
from math import ceil, floor, inf
from typing import NamedTuple

from hyster_ilp.scene.events import LABELLED, Event, Events, is_lasting
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.scene.stretches import Stretches, frame_count, shared, united, without

MISS, FALSE_ALARM = "miss", "false alarm"
_ROUNDING = 1e-9  # frames; a step that is a fraction must not lose the sample that a label ends on
Objects = tuple[str, ...]


class Mistake(NamedTuple):
    kind: str
    event: Event
    samples: int = 1  # what it adds to the score's count: for an event that lasts, its frames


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


def grouped_by_scene(events: Iterable[Event]) -> dict[str, Events]:
    groups: dict[str, Events] = {}
    for event in events:
        groups.setdefault(event.scene, []).append(event)
    return groups


@dataclass(frozen=True)
class Matching:
    """The terms on which one event is scored.

    Instants are paired one to one, at most `tolerance` frames apart. An event that lasts is counted frame by frame.
    Objects count in the order given, unless the event is symmetric. Even then labels are never merged: a detection
    stands for one label, so a pair that is labelled in both orders at once has one of them missed.
    """

    event: str
    tolerance: float
    symmetric: bool = False
    lasting: bool | None = None  # by default, as `is_lasting` finds the labels that are given

    def settled(self, labels: Events) -> "Matching":
        """With `lasting` decided, so that it is the same for any part of these labels."""
        if self.lasting is not None:
            return self
        return replace(self, lasting=is_lasting(label for label in labels if label.event == self.event))

    def score(self, detected: Events, labels: Events, scenes: Sequence[Scene]) -> Score:
        return total(self.by_scene(detected, labels, scenes).values())

    def by_scene(self, detected: Events, labels: Events, scenes: Sequence[Scene]) -> dict[str, Score]:
        """For each of the scenes that the labels mention."""
        found = grouped_by_scene(detected)
        return {name: truth.score(found.get(name, [])) for name, truth in self.truths(labels, scenes).items()}

    def mistakes(self, detected: Events, labels: Events, scenes: Sequence[Scene]) -> list[Mistake]:
        """The misses and false alarms that the score counts, one by one."""
        found, truths = grouped_by_scene(detected), self.truths(labels, scenes)
        return [mistake for name, truth in truths.items() for mistake in truth.mistakes(found.get(name, []))]

    def truths(self, labels: Events, scenes: Sequence[Scene]) -> dict[str, "Truth"]:
        terms, by_scene = self.settled(labels), grouped_by_scene(labels)
        return {scene.name: Truth(terms, by_scene[scene.name]) for scene in scenes if scene.name in by_scene}

    def identity(self, event: Event) -> Objects:
        """A detection can hit only the labels that have its identity."""
        return tuple(sorted(event.objects)) if self.symmetric else event.objects

    def steps_that_hit(self, label: Event, clock: Clock) -> range:
        """The times at which a detection would hit the label. There may be none. `lasting` must be settled."""
        first, last = (label.start, label.end) if self.lasting else (label.start, label.start)
        slack = _ROUNDING + (0 if self.lasting else self.tolerance)
        low, high = ceil((first - slack - clock.first) / clock.step), floor((last + slack - clock.first) / clock.step)
        return range(max(low, 0), min(high + 1, clock.count))


class Truth:
    """One scene's labels for one event, arranged once so that many sets of detections can be scored against them."""

    def __init__(self, matching: Matching, labels: Events) -> None:
        self._matching = matching
        self._coded = united((own.start, own.end) for own in labels if own.event == LABELLED) or [(-inf, inf)]
        self._labels = self._by_identity(sorted(set(labels), key=lambda label: (label.start, label)))
        self._bouts = {who: _by_order(own) for who, own in self._labels.items()} if matching.lasting else {}
        self._in_any_order = {who: united(chain(*orders.values())) for who, orders in self._bouts.items()}
        self._size = (
            sum(frame_count(bouts) for orders in self._bouts.values() for bouts in orders.values())
            if matching.lasting
            else sum(map(len, self._labels.values()))
        )

    def score(self, detected: Events) -> Score:
        if not self._matching.lasting:
            kinds = [mistake.kind for mistake in self.mistakes(detected)]
            return Score(self._size - kinds.count(MISS), kinds.count(FALSE_ALARM), kinds.count(MISS))
        hits = said = 0
        for who, found in self._by_identity(detected).items():
            fired, labelled = self._fired(found), self._in_any_order.get(who, [])
            hits, said = hits + frame_count(shared(fired, labelled)), said + frame_count(fired)
        return Score(hits, said - hits, self._size - hits)

    def mistakes(self, detected: Events) -> Iterator[Mistake]:
        found = self._by_identity(detected)
        wrong = self._wrong_frames if self._matching.lasting else self._unpaired_instants
        for who in found | self._labels:
            yield from wrong(who, found.get(who, []))

    def _by_identity(self, events: Events) -> dict[Objects, Events]:
        groups = defaultdict(list)
        for event in events:
            if event.event == self._matching.event:
                groups[self._matching.identity(event)].append(event)
        return dict(groups)

    def _fired(self, found: Events) -> Stretches:
        return shared(united((event.start, event.end) for event in found), self._coded)

    def _wrong_frames(self, who: Objects, found: Events) -> Iterator[Mistake]:
        def as_mistakes(kind: str, like: Event, stretches: Stretches) -> Iterator[Mistake]:
            for first, last in stretches:
                yield Mistake(kind, like._replace(start=int(first), end=int(last)), int(last - first + 1))

        spare = self._fired(found)
        for order, bouts in self._bouts.get(who, {}).items():
            label = next(label for label in self._labels[who] if label.objects == order)
            yield from as_mistakes(MISS, label, without(bouts, spare))
            spare = without(spare, bouts)
        if found:
            yield from as_mistakes(FALSE_ALARM, found[0], spare)

    def _unpaired_instants(self, who: Objects, found: Events) -> Iterator[Mistake]:
        """On a line, giving each detection the earliest free label in reach makes the most pairs."""
        waiting, tolerance = self._labels.get(who, [])[::-1], self._matching.tolerance
        for event in sorted(found, key=lambda event: event.start):
            while waiting and waiting[-1].start < event.start - tolerance:
                yield Mistake(MISS, waiting.pop())
            if waiting and waiting[-1].start <= event.start + tolerance:
                waiting.pop()
            elif any(first <= event.start <= last for first, last in self._coded):
                yield Mistake(FALSE_ALARM, event)
        yield from (Mistake(MISS, label) for label in reversed(waiting))


def _by_order(labels: Events) -> dict[Objects, Stretches]:
    orders = dict.fromkeys(label.objects for label in labels)
    return {order: united((own.start, own.end) for own in labels if own.objects == order) for order in orders}
