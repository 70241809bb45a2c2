"""What the rules derive in one scene."""

from dataclasses import dataclass, field

from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.stretches import united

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
        clock, order = scene.clock, {name: index for index, name in enumerate(scene.objects)}

        def canonical(ground: Ground) -> Ground:
            name, *objects = ground
            if rules.assumptions.is_symmetric(name):
                objects.sort(key=lambda text: (order.get(text, len(order)), text))
            return rules.assumptions.label(name), *objects

        instants: dict[Ground, set[int]] = {}
        for event, times in self.occurrences.items():
            instants.setdefault(canonical(event), set()).update(times)
        events = [
            Event.of(scene.name, name, objects, frame, frame)
            for (name, *objects), times in instants.items()
            for frame in map(clock.frame, times)
        ]

        lasting: dict[Ground, list[tuple[int, int]]] = {}
        for fluent in self.switches:
            if (fluent[0], len(fluent) - 1) in rules.lasting:
                # holdsAt lags by a step: the event is under way at T when its fluent holds at T+1.
                inside = [(max(first - 1, 0), last - 1) for first, last in self.spans(fluent, clock.count) if last]
                lasting.setdefault(canonical(fluent), []).extend(inside)
        events += [
            Event.of(scene.name, name, objects, *clock.span(int(first), int(last)))
            for (name, *objects), spans in lasting.items()
            for first, last in united(spans)
        ]
        events.sort()
        events.sort(key=lambda event: event.start)
        return events
