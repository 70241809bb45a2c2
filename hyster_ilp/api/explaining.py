"""Detecting events, and keeping what is needed to say why."""

import re
from collections.abc import Iterator, Sequence
from functools import cached_property

from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, counted, some, suggest
from hyster_ilp.base.progress import reporting
from hyster_ilp.explanation.explanations import Explainer, Explanation, signatures_of
from hyster_ilp.explanation.nearest import NearestMiss
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Signature
from hyster_ilp.pipeline.detection import Run
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.scorer import tolerance_for


class Detection:
    def __init__(
        self, scenes: Sequence[Scene], rules: Program, settings: Settings | None = None, run: Run | None = None
    ) -> None:
        """The rules are run on the scenes, unless their `run` is given."""
        settings = settings or Settings()
        run = run or Run.of(rules, scenes, settings.engine)
        self.rules, self.scenes, self.events, self._histories = rules, run.prepared, run.events, run.histories
        self.tolerance = tolerance_for(self.scenes, settings.tolerance)

    @cached_property
    def explainer(self) -> Explainer:
        return Explainer(self.rules, self.scenes, self._histories)

    def proofs(self) -> Iterator[Explanation]:
        return map(self.explainer.why, reporting(self.events, "Explaining", len(self.events)))

    def explain(self, event: Event) -> Explanation:
        """Of a detection, or of a label: the detection that it matches, or else the nearest miss."""
        event = Event.of(event.scene, event.event, event.objects, event.start, event.end)  # without an empty third
        if event in self.events:
            return self.explainer.why(event)
        signature = self._checked(event.event, event.objects, event.start if event.start == event.end else None)
        return self.explainer.at(event, 0 if signature in self.rules.lasting else self.tolerance)

    def why_not(self, event: str, objects: Sequence[str] = (), frame: int | None = None) -> Explanation:
        """The nearest miss. If the event was detected for these objects at this frame, its proof."""
        signature = self._checked(event, objects, frame)
        label, lasts = self.rules.assumptions.label(signature.name), signature in self.rules.lasting
        scenes = [scene for scene in self.scenes if self._has(scene, objects)]
        if frame is not None and len(objects) == signature.arity and len(scenes) == 1:
            return self.explain(Event.of(scenes[0].name, label, objects, frame, frame))
        scenes = [scene for scene in scenes if frame is None or scene.clock.first <= frame <= scene.clock.last]
        tolerance = 0 if lasts else self.tolerance
        found = NearestMiss(self.explainer, scenes, signature, self.events, objects, frame, tolerance).found()
        if found is None:
            raise HysterError(f"{event} has no near miss: its objects are in view only at or next to a detection.")
        return found

    @cached_property
    def _other_names(self) -> set[str]:
        """Those in detected events that are not objects, as a team's is not."""
        names = {name for event in self.events for name in event.objects}
        return names.difference(*(scene.objects for scene in self.scenes))

    def _has(self, scene: Scene, objects: Sequence[str]) -> bool:
        return set(objects) - self._other_names <= set(scene.objects)

    def _checked(self, event: str, objects: Sequence[str], frame: int | None) -> Signature:
        signatures = signatures_of(self.rules, event)
        signature = next((own for own in signatures if own.arity == len(objects)), signatures[-1])
        if len(objects) > signature.arity:
            raise HysterError(f"The rules give {event} {counted(signature.arity, 'object')}, not {len(objects)}.")
        known = {name for scene in self.scenes for name in scene.objects} | self._other_names
        for name in set(objects) - known:
            raise HysterError(f"The tracks have no object {name}.{suggest(name, known)}")
        clocks = [scene.clock for scene in self.scenes if self._has(scene, objects)]
        if not clocks:
            raise HysterError(f"No scene has all of the objects {some(objects)}.")
        first, last = min(clock.first for clock in clocks), max(clock.last for clock in clocks)
        if frame is not None and not first - self.tolerance <= frame <= last + self.tolerance:
            raise HysterError(f"There is no frame {frame}. The tracks run from {first} to {last}.")
        return signature


def event_and_objects(text: str, rules: Program) -> tuple[str, list[str]]:
    """From `collision`, `collision(2)`, `collision(2,3)` or `pass(a,b,ball)`."""
    call = re.fullmatch(r"(.+?)\((.*)\)", text.strip())
    if text in rules.events or not call:
        return text, []
    return call[1].strip(), [name.strip().strip('"') for name in call[2].split(",") if name.strip()]
