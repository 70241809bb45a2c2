"""From what a model has settled to what a user is told."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import NamedTuple

from hyster_ilp.engine.codes import Codes
from hyster_ilp.engine.history import Ground
from hyster_ilp.engine.live.model import Settled
from hyster_ilp.engine.topics import Kind, Topic
from hyster_ilp.io.tracks.rows import natural
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Fn, plain_text
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.stretches import united

Spans = dict[Ground, list[tuple[int, int]]]  # by objects, the first and last times at which an event holds


class Start(NamedTuple):
    """An event that lasts has begun, at this frame. The event itself follows once it has ended."""

    scene: str
    event: str
    objects: tuple[str, ...]
    start: int


@dataclass(frozen=True)
class News:
    """What has become certain. Nothing in it is ever taken back."""

    started: list[Start] = field(default_factory=list)
    events: Events = field(default_factory=list)

    def __bool__(self) -> bool:
        return bool(self.started or self.events)

    def extend(self, more: "News") -> None:
        self.started.extend(more.started)
        self.events.extend(more.events)


class Announcer:
    """For one scene. It gives the events that `History.events` gives for the whole of it."""

    def __init__(self, rules: Program) -> None:
        self._assumptions = rules.assumptions
        self._under_way: dict[Topic, dict[Ground, int]] = {}  # with the time at which each began

    def news(self, settled: Iterable[Settled], codes: Codes, scene: Scene, is_last: bool) -> News:
        news = News()
        for own in settled:
            if len(own.runs) or self._under_way.get(own.topic):
                own = own._replace(stop=min(own.stop, scene.clock.count))
                label, spans = self._assumptions.label(plain_text(Fn(own.topic.name))), self._spans(own, codes)
                is_instant = own.topic.kind == Kind.EVENT
                news.extend(
                    _instants(label, spans, scene) if is_instant else self._lasting(label, spans, scene, own, is_last)
                )
        news.started.sort(key=lambda own: (own.start, own))
        news.events.sort(key=lambda own: (own.end, own))
        return news

    def _spans(self, settled: Settled, codes: Codes) -> Spans:
        """Within the scene. A symmetric event has one order of its objects, whichever was derived."""
        runs, spans = settled.runs, Spans()
        is_symmetric = self._assumptions.is_symmetric(settled.topic.name)
        for first, last, *keys in zip(*(own.tolist() for own in (runs.first, runs.last, *runs.keys[1:])), strict=True):
            if (first := max(first, 0)) <= (last := min(last, settled.stop - 1)):
                names = [plain_text(codes.term(key)) for key in keys]
                spans.setdefault(tuple(sorted(names, key=natural) if is_symmetric else names), []).append((first, last))
        return spans

    def _lasting(self, label: str, spans: Spans, scene: Scene, settled: Settled, is_last: bool) -> News:
        for objects, first in self._under_way.get(settled.topic, {}).items():
            spans.setdefault(objects, []).append((first, settled.start - 1))
        news, self._under_way[settled.topic] = News(), {}
        for objects, own in spans.items():
            for first, last in (map(int, span) for span in united(own)):
                frames = scene.clock.span(first, last)
                if first >= settled.start:
                    news.started.append(Start(scene.name, label, objects, frames[0]))
                if last == settled.stop - 1 and not is_last:
                    self._under_way[settled.topic][objects] = first
                else:
                    news.events.append(Event.of(scene.name, label, objects, *frames))
        return news


def _instants(label: str, spans: Spans, scene: Scene) -> News:
    times = {
        (objects, time) for objects, own in spans.items() for first, last in own for time in range(first, last + 1)
    }
    return News(
        [], [Event.of(scene.name, label, objects, frame := scene.clock.frame(time), frame) for objects, time in times]
    )
