"""Tuning a rule set's thresholds on questions or on labels."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from hyster_ilp.api.objectives import EventF1, Objective, QuestionAccuracy
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.base.files import shipped
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.formats.tracks import scene_name
from hyster_ilp.learning.task import labelled_scenes
from hyster_ilp.logic.parts import independent_parts, thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.tuning.search import schedule
from hyster_ilp.tuning.study import Trials


@dataclass(frozen=True)
class Change:
    scenes: int
    before: float
    after: float


@dataclass(frozen=True)
class Tuned:
    rules: Program
    objective: str
    start: dict[str, int]
    values: dict[str, int]
    searched: Change
    held_out: Change | None
    trials: int
    resumed: int  # of those, how many were already stored

    @property
    def text(self) -> str:
        lines = [f"% Thresholds tuned for {self.objective}."]
        for kind, change in (("searched", self.searched), ("held-out", self.held_out)):
            if change:
                lines.append(
                    f"% On {counted(change.scenes, f'{kind} scene')}: from {change.before:.3f} to {change.after:.3f}."
                )
        return "\n".join([*lines, "", self.rules.text()])


def tune(
    scenes: Sequence[Scene],
    rules: Program,
    *,
    questions: Sequence[Question] | None = None,
    labels: Events | None = None,
    storage: Path | None = None,
    settings: Settings | None = None,
) -> Tuned:
    """For question accuracy if there are questions, and otherwise for event F1."""
    settings = settings or Settings()
    plan = schedule([list(thresholds_of(part)) for part in independent_parts(rules)], settings.tuning, settings.seed)
    usable, objective_on = (
        _for_questions(scenes, questions, rules, settings)
        if questions is not None
        else _for_labels(scenes, labels or [], rules, settings)
    )
    searched, held_out = hold_out(usable, settings.tuning.holdout, settings.seed)
    fingerprint = _fingerprint(searched, rules, [questions or labels, settings.tolerance, settings.answers])
    with settings.limits.applied():
        objective, start = objective_on(searched), thresholds_of(rules)
        # Each worker measures and solves for itself what one process would remember, so by default there are none.
        trials = Trials(objective, storage, fingerprint, settings.workers or 1)
        with trials.executor:
            values = plan.run(trials, start, objective.replay.bounded_by)

    def change(on: Sequence[Scene], score: Callable[[dict[str, int]], float]) -> Change:
        return Change(len(on), score(start), score(values))

    return Tuned(
        rules.fitted_on(searched).with_constants(
            {name: value for name, value in values.items() if value != start[name]}
        ),
        "event F1" if questions is None else "question accuracy",
        start,
        values,
        change(searched, trials.score),
        change(held_out, objective_on(held_out)) if held_out else None,
        len(trials),
        trials.resumed,
    )


ObjectiveOn = Callable[[Sequence[Scene]], Objective]


def _for_questions(
    scenes: Sequence[Scene], questions: Sequence[Question], rules: Program, settings: Settings
) -> tuple[list[Scene], ObjectiveOn]:
    answered = [question for question in questions if question.truth is not None]
    if not answered:
        raise HysterError("The questions come with no answers, so there is nothing to score thresholds by.")

    # No threshold can help a question that needs a roll-out which is not there.
    kinds = {
        "predictive": any(scene.future for scene in scenes),
        "counterfactual": any(scene.without for scene in scenes),
    }
    answered = [question for question in answered if kinds.get(question.kind, True)]

    def about(some_scenes: Sequence[Scene]) -> list[Question]:
        names = {name for scene in some_scenes for name in (scene.name, scene_name(scene.name))}
        return [question for question in answered if question.scene in names]

    asked = {question.scene for question in answered}
    usable = [scene for scene in scenes if {scene.name, scene_name(scene.name)} & asked]
    if not usable:
        raise HysterError(f"The questions are about other scenes than the tracks: {some(sorted(asked))}.")
    if unused := len(questions) - len(about(usable)):
        warn(f"Left out {counted(unused, 'question')} with no answer, no tracks or no roll-out.")
    return usable, lambda chosen: QuestionAccuracy(chosen, about(chosen), rules, settings.engine, settings.answers)


def _for_labels(
    scenes: Sequence[Scene], labels: Events, rules: Program, settings: Settings
) -> tuple[list[Scene], ObjectiveOn]:
    usable = labelled_scenes(scenes, labels)
    if not (events := sorted({label.event for label in labels}.intersection(rules.events))):
        raise HysterError(f"The labels name none of the events that the rules define: {some(rules.events)}.")
    return usable, lambda chosen: EventF1(chosen, labels, events, rules, settings.engine, settings.tolerance)


def hold_out(scenes: Sequence[Scene], share: float, seed: int) -> tuple[list[Scene], list[Scene]]:
    """The split depends on the scenes' names and the seed, not on their order."""
    shuffled = sorted(scenes, key=lambda scene: hashlib.sha256(f"{seed} {scene.name}".encode()).digest())
    held = min(max(round(share * len(scenes)), share > 0), len(scenes) - 1)
    return shuffled[held:], shuffled[:held]


def _fingerprint(scenes: Sequence[Scene], rules: Program, more: object) -> str:
    digest = hashlib.sha256(repr([version("hyster-ilp"), rules.text(), more]).encode())
    for path in sorted(shipped("background").glob("**/*.lp")):
        digest.update(path.read_bytes())
    for scene in (world for own in scenes for world in (own, own.future, *own.without.values()) if world):
        states = {name: values.tolist() for name, values in scene.states.items()}
        digest.update(
            repr(
                [
                    scene.name,
                    scene.objects,
                    scene.clock,
                    scene.space,
                    scene.attributes,
                    states,
                    [*scene.without],
                    [*scene.numbers],
                ]
            ).encode()
        )
        for array in (scene.owner, scene.time, scene.position, *scene.numbers.values()):
            digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()[:32]
