"""A learning task: scenes, labels for one event, and background. Every learner starts from this."""

import math
from collections import Counter
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.executor import Jobs
from hyster_ilp.learning.hypothesis import OBJECTS
from hyster_ilp.learning.preparation import (
    assumed,
    fitted_scales,
    report_odd_steps,
    report_unlike_keypoints,
    without_odd_steps,
)
from hyster_ilp.logic.assumptions import Assumption, Assumptions
from hyster_ilp.logic.program import Program, depended_on
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Var, identifier
from hyster_ilp.logic.vocabulary import physics
from hyster_ilp.scene.events import LABELLED, Events, is_lasting
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching, Score, Truth, grouped_by_scene, total
from hyster_ilp.scoring.scorer import tolerance_for
from hyster_ilp.space.measures import Measure, rate_of
from hyster_ilp.space.measures.reach import require_rate

_LABELS_SAMPLED, _NEARLY_ALL = 50, 0.9  # to tell whether labels come before their objects


@dataclass(frozen=True, eq=False)
class Task:
    event: str  # as the labels name it
    scenes: Sequence[Scene]  # those that are labelled, all on one step
    labels: Events
    background: RuleFile  # the user's
    effects: Sequence[RuleFile]  # what every rule set runs over
    assumptions: Assumptions  # what the rules will assume
    tolerance: float  # frames
    symmetric: bool = False  # whether a clause may use the two objects either way round
    both_orders: bool = False  # whether such an event is labelled, and so reported, once in each order
    jobs: Jobs = 1  # for building examples
    yields_to: tuple[str, ...] = ()  # the events that exclude this one, and come first
    excludes: tuple[str, ...] = ()  # those that yield to this one
    steps_ahead: float = math.inf  # how far the rules may look ahead in the cleaned tracks

    @property
    def rate(self) -> float:
        """Steps a second, or 0 unless every scene has a frame rate."""
        return min(map(rate_of, self.scenes))

    @property
    def measures(self) -> Mapping[str, Measure]:
        """The built-in ones, and those that the background defines."""
        return self.assumptions.measures

    @property
    def name(self) -> str:
        return identifier(self.event, "event")

    @cached_property
    def positives(self) -> Events:
        return sorted({label for label in self.labels if label.event == self.event})

    @property
    def objects(self) -> tuple[Var, ...]:
        return OBJECTS[: len(self.positives[0].objects)]

    @property
    def head(self) -> Fn:
        return Fn(self.name, self.objects)

    @cached_property
    def matching(self) -> Matching:
        return Matching(self.event, self.tolerance, self.symmetric and not self.both_orders, self.lasting)

    @cached_property
    def _truths(self) -> dict[str, Truth]:
        return self.matching.truths(self.labels, self.scenes)

    def score(self, detected: Events) -> Score:
        found = grouped_by_scene(detected)
        return total(truth.score(found.get(name, [])) for name, truth in self._truths.items())

    def assumptions_for(self, rules: Sequence[Statement]) -> list[Assumption]:
        """Without the definitions and scales of the measures that these rules do not read."""
        read = _predicates_read(rules)
        return [
            stated for stated in self.assumptions if stated.key not in ("measure", "scale") or stated.subject in read
        ]

    @cached_property
    def lead(self) -> int:
        """1 if the labels come a step before their objects are in view, as the paper's entries do. Otherwise 0."""
        scenes, early = {scene.name: scene for scene in self.scenes}, []
        for label in self.positives[:: len(self.positives) // _LABELS_SAMPLED + 1]:
            scene = scenes[label.scene]
            time, own = (
                (label.start - scene.clock.first) // scene.clock.step,
                set(map(scene.objects.index, label.objects)),
            )
            early.append(
                [own <= set(scene.owner[scene.time == time + step].tolist()) for step in (0, 1)] == [False, True]
            )
        return int(not self.lasting and sum(early) > _NEARLY_ALL * len(early))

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
    lookahead: float | None = None,
) -> Task:
    """The scenes are those that `labelled_scenes` gives. `lookahead` is in seconds."""
    _check_labels(event, labels)
    stated = Assumptions(background.assumptions).overridden(cleaning)
    scenes = sorted(scenes, key=lambda scene: scene.name)  # so that the order of the files changes nothing
    has_step = any(assumption.key.startswith("step") for assumption in stated)
    usual = scenes if has_step else without_odd_steps(scenes)
    if not interpolate:
        report_odd_steps(scenes, usual)
        scenes, names = usual, {scene.name for scene in usual}
        labels = [label for label in labels if label.scene in names]
    if not any(label.event == event for label in labels):
        raise HysterError(f"All the labels for {event} are in scenes that were left out. Add interpolate=true.")
    report_unlike_keypoints(scenes)
    if lookahead is not None:
        require_rate(scenes, "learner.lookahead")
    assumptions = assumed(usual, labels, stated, lookahead)
    prepared = [assumptions.conform(scene, interpolate) for scene in scenes]
    assumptions = Assumptions(
        [*assumptions, *fitted_scales(prepared, _free_measures(background.statements, assumptions))]
    )
    background = replace(background, assumptions=[*assumptions])
    task = Task(event, prepared, labels, background, effects, assumptions, tolerance_for(prepared, tolerance))
    return task if lookahead is None else replace(task, steps_ahead=_steps_ahead(task, lookahead))


def with_fewer_scenes(task: Task, stride: int) -> Task:
    """Every so many, for a trial."""
    names = {scene.name for scene in task.scenes[::stride]}
    return replace(task, scenes=task.scenes[::stride], labels=[own for own in task.labels if own.scene in names])


def for_another_event(task: Task, event: str) -> Task:
    """On the same scenes, which are cleaned only once."""
    _check_labels(event, task.labels)
    return replace(task, event=event)


def _steps_ahead(task: Task, lookahead: float) -> int:
    """What cleaning leaves of it."""
    cleaning = task.assumptions.cleaning
    if (left := math.floor(lookahead * task.rate + 1e-6) - cleaning.bridge - cleaning.smooth) < 0:
        raise HysterError(
            f"clean.bridge and clean.smooth look {(cleaning.bridge + cleaning.smooth) / task.rate:.3g} s ahead, "
            f"which is more than learner.lookahead={lookahead:g}. Lower them, or raise it."
        )
    return left


def revision_task(
    event: str, prepared: Sequence[Scene], labels: Events, rules: Program, effects: Sequence[RuleFile], tolerance: float
) -> Task:
    """For edits to these rules, on scenes that are already as the rules assume."""
    _check_labels(event, labels)
    free = _free_measures(rules.statements, rules.assumptions)
    assumptions = Assumptions([*rules.assumptions, *fitted_scales(prepared, free)])
    background, tolerance = RuleFile("", assumptions=[*assumptions]), tolerance_for(prepared, tolerance)
    return Task(event, prepared, labels, background, effects, assumptions, tolerance, rules.is_symmetric(event))


def _check_labels(event: str, labels: Events) -> None:
    arities = Counter(len(label.objects) for label in labels if label.event == event)
    if not arities or event == LABELLED:
        names = {label.event for label in labels} - {LABELLED}
        raise HysterError(f"There are no labels for the event {event}.{suggest(event, names)}")
    if len(arities) > 1:
        counts = " and ".join(f"{count:,} name {arity}" for arity, count in sorted(arities.items()))
        raise HysterError(f"Of the labels for {event}, {counts} objects. They must all name as many.")


def _predicates_read(rules: Sequence[Statement]) -> set[str]:
    return {predicate.name for predicate in depended_on(rules, physics())}


def _free_measures(rules: Sequence[Statement], stated: Assumptions) -> list[Measure]:
    """Those whose scale may be chosen: none is stated, and no threshold in the rules relies on the usual one."""
    fixed = {assumption.subject for assumption in stated if assumption.key == "scale"}
    fixed |= _predicates_read(rules)
    return [measure for name, measure in stated.measures.items() if name not in fixed]
