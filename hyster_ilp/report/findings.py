"""What one rule set made of the scenes."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

from hyster_ilp.engine.model import Model
from hyster_ilp.explanation.explanations import Explainer, signatures_of
from hyster_ilp.explanation.quantities import Units
from hyster_ilp.explanation.thresholds import Thresholds
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.logic.program import Program
from hyster_ilp.report.readings import Reader
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching, Mistake, Score

DETECTION, DISAGREEMENT = "detection", "disagreement"


class Item(NamedTuple):
    """Something that can be chosen on the page."""

    rule_set: int
    kind: str  # a kind of mistake, DETECTION, or DISAGREEMENT where only this rule set detects it
    event: Event

    def as_data(self) -> list[object]:
        """As the page's `itemOf` reads it."""
        event = self.event
        return [self.rule_set, self.kind, event.scene, event.event, event.objects, event.start, event.end]


@dataclass(frozen=True, eq=False)
class Findings:
    """The scenes are on the rule set's time step."""

    name: str
    explainer: Explainer
    scenes: Sequence[Scene]
    events: Events
    labels: Events
    scores: Mapping[str, Score]
    matchings: Mapping[str, Matching]  # for the events that have scores
    tolerance: float

    @property
    def rules(self) -> Program:
        return self.explainer.rules

    def lasts(self, event: str) -> bool:
        return not self.rules.lasting.isdisjoint(signatures_of(self.rules, event))

    def matching(self, event: str) -> Matching:
        """As it is scored, or would be."""
        unscored = Matching(event, self.tolerance, self.rules.is_symmetric(event), self.lasts(event))
        return self.matchings.get(event, unscored)

    @cached_property
    def mistakes(self) -> dict[str, list[Mistake]]:
        """By event, the longest first."""
        found = {event: own.mistakes(self.events, self.labels, self.scenes) for event, own in self.matchings.items()}
        return {event: sorted(own, key=lambda mistake: -mistake.samples) for event, own in found.items()}

    @cached_property
    def events_as_labels(self) -> Events:
        whole = [Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last) for scene in self.scenes]
        return [*whole, *self.events]

    def differences(self, other: "Findings", event: str) -> list[Mistake]:
        """A false alarm is what only the other detects, and a miss what only this one does. The longest come first."""
        matching = replace(self.matching(event), lasting=self.lasts(event) and other.lasts(event))
        found = matching.mistakes(other.events, self.events_as_labels, self.scenes)
        return sorted(found, key=lambda mistake: -mistake.samples)

    @cached_property
    def words(self) -> Words:
        """In a scene's own units, if all scenes agree."""
        clauses = self.explainer.clauses
        own = {Units.of(clauses, scene) for scene in self.scenes}
        return Words(clauses, own.pop() if len(own) == 1 else Units.of(clauses))

    @cached_property
    def model(self) -> Model:
        return self.explainer.model(self.scenes)

    @cached_property
    def readers(self) -> dict[tuple[str, int], Reader]:
        """By an event's name and its number of objects."""
        known, clauses = [*self.labels, *self.events], self.explainer.clauses
        return {
            (event, signature.arity): Reader(
                Thresholds(clauses, signature, known, self.scenes),
                self.words,
                self.model,
                self.rules.is_symmetric(event),
            )
            for event in self.rules.events
            for signature in signatures_of(self.rules, event)
        }
