"""From what a model has settled to what a user is told."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple

from hyster_ilp.engine.codes import Codes
from hyster_ilp.engine.history import Bout, EventMaker, Ground
from hyster_ilp.engine.live.model import Settled
from hyster_ilp.engine.runs import Runs
from hyster_ilp.engine.topics import Kind, Topic
from hyster_ilp.io.tracks.rows import natural
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Fn, plain_text
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene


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
        self._rules = rules
        self._under_way: dict[Topic, list[Bout]] = {}

    def news(self, settled: Iterable[Settled], codes: Codes, scene: Scene, is_last: bool) -> News:
        news, maker = News(), EventMaker(scene, self._rules, natural)
        for topic, runs, start, stop in settled:
            stop, name = min(stop, scene.clock.count), plain_text(Fn(topic.name))
            spans = list(_spans(name, runs, stop, codes))
            if topic.kind == Kind.EVENT:
                news.events.extend(maker.instants((event, range(first, last + 1)) for event, (first, last) in spans))
                continue
            spans += [((name, *own.event.objects), (own.first, own.last)) for own in self._under_way.pop(topic, [])]
            for bout in maker.bouts(spans):
                if bout.first >= start:
                    news.started.append(Start(scene.name, bout.event.event, bout.event.objects, bout.event.start))
                if bout.last == stop - 1 and not is_last:
                    self._under_way.setdefault(topic, []).append(bout)
                else:
                    news.events.append(bout.event)
        news.started.sort(key=lambda own: (own.start, own))
        news.events.sort(key=lambda own: (own.end, own))
        return news


def _spans(name: str, runs: Runs, stop: int, codes: Codes) -> Iterator[tuple[Ground, tuple[int, int]]]:
    """The runs' events, with their first and last times from the scene's start up to `stop`."""
    for first, last, *keys in zip(*(own.tolist() for own in (runs.first, runs.last, *runs.keys[1:])), strict=True):
        if (first := max(first, 0)) <= (last := min(last, stop - 1)):
            yield (name, *(plain_text(codes.term(key)) for key in keys)), (first, last)
