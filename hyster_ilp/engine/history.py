"""What the rules derive in one scene."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from typing import NamedTuple, TypeVar

from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.stretches import united

Item = TypeVar("Item")
Ground = tuple[str, ...]  # an event or fluent: its name, then its objects


@dataclass(eq=False)
class History:
    """Times count steps. Instants are in `occurrences`; an event with a duration is among the fluents."""

    occurrences: dict[Ground, list[int]] = field(default_factory=dict)
    # The times of the events that switch each fluent on, off, on, ... It holds from the step after it is
    # switched on, and -1 stands for "initially".
    switches: dict[Ground, list[int]] = field(default_factory=dict)

    def spans(self, fluent: Ground, steps: int) -> list[tuple[int, int]]:
        """The first and last time of each stretch in which `holdsAt` is true."""
        times = [*sorted(self.switches.get(fluent, [])), steps]
        return [(on + 1, off) for on, off in zip(times[::2], times[1::2], strict=False)]

    def events(self, scene: Scene, rules: Program) -> Events:
        """In the user's frames. A symmetric event is one row, whichever order of its objects was derived."""
        order = {name: index for index, name in enumerate(scene.objects)}
        maker = EventMaker(scene, rules, lambda name: (order.get(name, len(order)), name))
        # holdsAt lags by a step: the event is under way at T when its fluent holds at T+1.
        lasting = (
            (fluent, (max(first - 1, 0), last - 1))
            for fluent in self.switches
            if (fluent[0], len(fluent) - 1) in rules.lasting
            for first, last in self.spans(fluent, scene.clock.count)
            if last
        )
        events = [*maker.instants(self.occurrences.items()), *(bout.event for bout in maker.bouts(lasting))]
        events.sort()
        events.sort(key=lambda event: event.start)
        return events


class Bout(NamedTuple):
    event: Event
    first: int  # step
    last: int


@dataclass(frozen=True)
class EventMaker:
    """Turns what rules derive into the user's events: with their names and frames, and in one order if symmetric."""

    scene: Scene
    rules: Program
    order: Callable[[str], tuple[int, str]]  # of objects

    def instants(self, occurrences: Iterable[tuple[Ground, Iterable[int]]]) -> Events:
        return [
            Event.of(self.scene.name, name, objects, frame, frame)
            for (name, *objects), groups in self._grouped(occurrences).items()
            for frame in map(self.scene.clock.frame, set().union(*groups))
        ]

    def bouts(self, spans: Iterable[tuple[Ground, tuple[int, int]]]) -> Iterator[Bout]:
        """From the first and last steps of stretches in which events are under way. Those that touch become one."""
        for (name, *objects), own in self._grouped(spans).items():
            for first, last in (map(int, span) for span in united(own)):
                yield Bout(Event.of(self.scene.name, name, objects, *self.scene.clock.span(first, last)), first, last)

    def _grouped(self, items: Iterable[tuple[Ground, Item]]) -> dict[Ground, list[Item]]:
        assumptions, groups = self.rules.assumptions, dict[Ground, list[Item]]()
        for (name, *objects), item in items:
            if assumptions.is_symmetric(name):
                objects.sort(key=self.order)
            groups.setdefault((assumptions.label(name), *objects), []).append(item)
        return groups
