"""Learning and detecting, on scenes that have been read."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from typing import TYPE_CHECKING

from hyster_ilp.api.loading import effects, load_modes, read_layers
from hyster_ilp.api.reading import Source
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.engine.plain import PlainProgram
from hyster_ilp.io.labels.restated import without_restated_labels
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.search.settings import LEAST_TIME
from hyster_ilp.logic.layers import as_one_file
from hyster_ilp.logic.program import Program, in_use
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import identifier
from hyster_ilp.logic.vocabulary import attribute_columns
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Score, total
from hyster_ilp.scoring.scorer import Scorer, labelled_scenes, spelt_as

if TYPE_CHECKING:  # commands that only detect do not load the learner
    from hyster_ilp.learning.induction import Learned
    from hyster_ilp.learning.revision.reviser import Revision


def learn(
    scenes: Sequence[Scene],
    labels: Events,
    events: Sequence[str],
    *,
    modes: Source | None = None,
    background: Sequence[Source] = (),
    settings: Settings | None = None,
    started: float | None = None,
) -> "Learned":
    """One rule file for these events, from the scenes that the labels mention.

    The time limit runs from `started`, by `time.monotonic`, or else from now.
    """
    started = started or time.monotonic()
    from hyster_ilp.learning.induction import induce
    from hyster_ilp.learning.task import for_another_event, make_task

    settings, declared = settings or Settings(), load_modes(modes) if modes else None
    scenes, labels = _examples(scenes, labels, events, settings)
    names = _names_in_logic(events)
    given = as_one_file(read_layers(background, scenes[0].space), without=names) if background else RuleFile("")
    implied = effects(settings, [given], also_read=declared.fluents if declared else ())
    cleaning = settings.clean.assumptions()
    lookahead = settings.learner.lookahead if isinstance(settings.learner, Native) else None
    first, *others = names.values()
    task = make_task(
        first, scenes, labels, given, implied, settings.tolerance, settings.interpolate, cleaning, lookahead
    )
    tasks = [task, *(for_another_event(task, event) for event in others)]
    learner = settings.learner
    if isinstance(learner, Native):
        # Running the rules at the end takes about as long as reading and cleaning the tracks has.
        learner = replace(learner, time_limit=max(learner.time_limit - 2 * (time.monotonic() - started), LEAST_TIME))
    with settings.limits.applied():
        return induce([replace(task, jobs=settings.workers) for task in tasks], declared, learner, settings.engine)


def revise(
    scenes: Sequence[Scene],
    labels: Events,
    events: Sequence[str],
    rules: Program,
    *,
    modes: Source | None = None,
    settings: Settings | None = None,
) -> "Revision":
    """Improve the rules for these events with the fewest edits."""
    from hyster_ilp.learning.problem import Problem
    from hyster_ilp.learning.revision import reviser
    from hyster_ilp.learning.task import revision_task

    settings, declared = settings or Settings(), load_modes(modes) if modes else None
    if not isinstance(settings.learner, Native):
        raise HysterError("Only the native learner can revise rules.")
    scenes, labels = _examples(scenes, labels, events, settings, rules.statements)
    prepared = settings.engine.prepare(scenes, rules)
    implied = effects(settings, also_read=declared.fluents if declared else ())
    tasks = [
        revision_task(event, prepared, labels, rules, implied, settings.tolerance)
        for event in _names_in_logic(events).values()
    ]
    problems = [Problem(replace(task, jobs=settings.workers), declared) for task in tasks]
    with settings.limits.applied():
        return reviser.revise(rules.fitted_on(prepared), problems, settings.learner, settings.engine)


def _examples(
    scenes: Sequence[Scene], labels: Events, events: Sequence[str], settings: Settings, rules: Iterable[Statement] = ()
) -> tuple[list[Scene], Events]:
    """The labelled scenes and their labels. A column that restates those is left out, unless the rules read it."""
    labels = spelt_as(events, labels)
    scenes, used = labelled_scenes(scenes, labels), {atom.name for rule in rules for atom in rule.atoms}
    read = [column for name, column in attribute_columns(scenes).items() if name in used]
    return without_restated_labels(scenes, labels, events, settings.tolerance, [*settings.read.keep, *read]), labels


def _names_in_logic(events: Sequence[str]) -> dict[str, str]:
    names = {identifier(event, "event"): event for event in events}
    if len(names) < len(set(events)):
        raise HysterError(f"In logic, two of the events {some(events)} would have one name. Learn them apart.")
    return names


def detect(scenes: Sequence[Scene], rules: Program, settings: Settings | None = None) -> Events:
    return (settings or Settings()).engine.detect(scenes, rules)


def score_events(
    detected: Events, labels: Events, scenes: Sequence[Scene], rules: Program, settings: Settings | None = None
) -> dict[str, Score]:
    """A score for each event that the rules define and the labels name."""
    return {
        event: total(own.values()) for event, own in score_scenes(detected, labels, scenes, rules, settings).items()
    }


def score_scenes(
    detected: Events, labels: Events, scenes: Sequence[Scene], rules: Program, settings: Settings | None = None
) -> dict[str, dict[str, Score]]:
    """The same, by event and then by scene."""
    settings = settings or Settings()
    mentioned = {label.scene for label in labels}
    sampled = [
        rules.assumptions.conform(scene, settings.interpolate) if scene.name in mentioned else scene for scene in scenes
    ]
    return Scorer(rules, labels, sampled, settings.tolerance).by_scene(detected)


def facts(scene: Scene, rules: Program, settings: Settings | None = None) -> str:
    """A program that stock clingo runs, whose answer set is the scene's events."""
    (prepared,) = (settings or Settings()).engine.prepare([scene], rules)
    heading = f"% Time T is frame {prepared.clock.first} + {prepared.clock.step:g} * T.\n"
    constants = "".join(
        f"% {name} = {constant.value}\n" for name, constant in in_use(rules.constants, rules.statements).items()
    )
    return f"{heading}{constants}\n{PlainProgram(rules).text(prepared)}"
