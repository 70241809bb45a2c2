"""How often each event happens, and for how long."""

from collections.abc import Sequence
from dataclasses import dataclass

from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene


@dataclass(frozen=True)
class Total:
    """An instant has no duration. Seconds are known only if every scene has a frame rate."""

    count: int
    frames: int | None
    seconds: float | None


def totals(events: Events, scenes: Sequence[Scene], rules: Program) -> dict[str, Total]:
    """An event's last frame stands for a whole step of the tracks, as its others do."""
    lasting = {rules.assumptions.label(event.name) for event in rules.lasting}
    clocks = {scene.name: scene.clock for scene in scenes}
    is_timed = all(clock.fps for clock in clocks.values())
    found = {}
    for name in dict.fromkeys([*rules.events, *(event.event for event in events)]):
        own = [(event, clocks[event.scene]) for event in events if event.event == name]
        lengths = [(event.end - event.start + (clock.grain or clock.step), clock.fps or 1) for event, clock in own]
        frames = round(sum(length for length, _ in lengths)) if name in lasting else None
        seconds = float(sum(length / fps for length, fps in lengths)) if name in lasting and is_timed else None
        found[name] = Total(len(own), frames, seconds)
    return found
