"""A learning task: scenes, labels for one event, and background. Every learner starts from this."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hyster_ilp.base.errors import HysterError, counted, some, suggest, warn
from hyster_ilp.base.executor import Jobs
from hyster_ilp.learning.hypothesis import A, B
from hyster_ilp.learning.preparation import assumed
from hyster_ilp.logic.assumptions import Assumption, Assumptions
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.terms import Fn, Var, identifier
from hyster_ilp.scene.events import LABELLED, Events, coded_stretches
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching, Score, is_lasting

SAMPLE_TOLERANCE = 0.5  # steps: a label is never further than this from the nearest sample


@dataclass(frozen=True, eq=False)
class Task:
    event: str  # as the labels name it
    scenes: Sequence[Scene]  # those that are labelled, all on one step
    labels: Events
    background: RuleFile  # the user's
    effects: Sequence[RuleFile]  # what every rule set runs over
    assumptions: Assumptions  # what the rules will assume
    tolerance: float  # frames
    symmetric: bool = False
    jobs: Jobs = 1  # for building examples

    @property
    def name(self) -> str:
        return identifier(self.event, "event")

    @cached_property
    def positives(self) -> Events:
        return sorted({label for label in self.labels if label.event == self.event})

    @property
    def objects(self) -> tuple[Var, ...]:
        return (A, B)[: len(self.positives[0].objects)]

    @property
    def head(self) -> Fn:
        return Fn(self.name, self.objects)

    def score(self, detected: Events) -> Score:
        return Matching(self.event, self.tolerance, self.symmetric).score(detected, self.labels, self.scenes)

    @cached_property
    def lead(self) -> int:
        """1 if the labels come a step before their objects are in view, as the paper's entries do. Otherwise 0."""
        scenes, early = {scene.name: scene for scene in self.scenes}, []
        for label in self.positives[:: len(self.positives) // 50 + 1]:
            scene = scenes[label.scene]
            time, own = (
                (label.start - scene.clock.first) // scene.clock.step,
                set(map(scene.objects.index, label.objects)),
            )
            early.append(
                [own <= set(scene.owner[scene.time == time + step].tolist()) for step in (0, 1)] == [False, True]
            )
        return int(not self.lasting and sum(early) > 0.9 * len(early))

    @cached_property
    def lasting(self) -> bool:
        return is_lasting(self.positives)


def make_task(
    event: str,
    scenes: Sequence[Scene],
    labels: Events,
    background: RuleFile,
    effects: Sequence[RuleFile],
    tolerance: float,
    interpolate: bool,
    cleaning: Iterable[Assumption] = (),
) -> Task:
    """The scenes are those that `labelled_scenes` gives."""
    positives = [label for label in labels if label.event == event]
    if not positives or event == LABELLED:
        names = {label.event for label in labels} - {LABELLED}
        raise HysterError(f"There are no labels for the event {event}.{suggest(event, names)}")
    arities = Counter(len(label.objects) for label in positives)
    if len(arities) > 1:
        counts = " and ".join(f"{count:,} name {arity}" for arity, count in sorted(arities.items()))
        raise HysterError(f"Of the labels for {event}, {counts} objects. They must all name as many.")
    assumptions = assumed(scenes, Assumptions(background.assumptions).overridden(cleaning))
    prepared = [assumptions.conform(scene, interpolate) for scene in scenes]
    background = replace(background, assumptions=[*assumptions])
    return Task(event, prepared, labels, background, effects, assumptions, tolerance_for(prepared, tolerance))


def tolerance_for(scenes: Sequence[Scene], tolerance: float) -> float:
    return max(tolerance, SAMPLE_TOLERANCE * max(scene.clock.step for scene in scenes))


def labelled_scenes(scenes: Sequence[Scene], labels: Events) -> list[Scene]:
    """The scenes that the labels mention. A label that fits no track is an error."""
    if not labels:
        raise HysterError("These tracks come with no labels. Name a file of them with --labels.")
    objects = {scene.name: set(scene.objects) for scene in scenes}
    for label in labels:
        if label.scene not in objects:
            raise HysterError(
                f"A label is for scene {label.scene}, which has no tracks.{suggest(label.scene, objects)}"
            )
        for name in label.objects:
            if name not in objects[label.scene]:
                raise HysterError(
                    f"The {label.event} at frame {label.start} of scene {label.scene} names the object {name}, "
                    f"which has no track there.{suggest(name, objects[label.scene])}"
                )
    coded = coded_stretches(labels)
    if left_out := [scene.name for scene in scenes if scene.name not in coded]:
        warn(f"Left out {counted(len(left_out), 'scene')} that the labels never mention: {some(left_out)}.")
    return [scene for scene in scenes if scene.name in coded]
