"""Learning and detecting, on scenes that have been read."""

from collections.abc import Sequence
from dataclasses import replace

from hyster_ilp.api.loading import effects, load_modes, read_layers
from hyster_ilp.api.reading import Source
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, some, suggest
from hyster_ilp.engine.plain import PlainProgram
from hyster_ilp.learning import revision
from hyster_ilp.learning.induction import Learned, induce
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.task import Task, labelled_scenes, make_task, tolerance_for
from hyster_ilp.logic.layers import as_one_file
from hyster_ilp.logic.program import Program, in_use
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.terms import identifier
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching, Score, total


def learn(
    scenes: Sequence[Scene],
    labels: Events,
    events: Sequence[str],
    *,
    modes: Source | None = None,
    background: Sequence[Source] = (),
    settings: Settings | None = None,
) -> Learned:
    settings = settings or Settings()
    tasks = _tasks(labelled_scenes(scenes, labels), labels, events, background, settings)
    with settings.limits.applied():
        return induce(tasks, load_modes(modes) if modes else None, settings.learner, settings.engine)


def revise(
    scenes: Sequence[Scene],
    labels: Events,
    events: Sequence[str],
    rules: Program,
    *,
    modes: Source | None = None,
    settings: Settings | None = None,
) -> revision.Revision:
    """Improve the rules for these events with the fewest edits."""
    settings = settings or Settings()
    if not isinstance(settings.learner, Native):
        raise HysterError("Only the native learner can revise rules.")
    prepared = settings.engine.prepare(labelled_scenes(scenes, labels), rules)
    declared = load_modes(modes) if modes else None
    problems = [
        Problem(
            replace(task, scenes=prepared, assumptions=rules.assumptions, symmetric=rules.is_symmetric(task.event)),
            declared,
        )
        for task in _tasks(prepared, labels, events, (), settings)
    ]
    with settings.limits.applied():
        return revision.revise(rules.fitted_on(prepared), problems, settings.learner, settings.engine)


def _tasks(
    scenes: Sequence[Scene], labels: Events, events: Sequence[str], background: Sequence[Source], settings: Settings
) -> list[Task]:
    names = {identifier(event, "event"): event for event in events}
    if len(names) < len(set(events)):
        raise HysterError(f"In logic, two of the events {some(events)} would have one name. Learn them apart.")
    given = as_one_file(read_layers(background, scenes[0].space), without=names) if background else RuleFile("")
    tasks = [
        make_task(
            event,
            scenes,
            labels,
            given,
            effects(settings),
            settings.tolerance,
            settings.interpolate,
            settings.clean.assumptions(),
        )
        for event in names.values()
    ]
    return [replace(task, jobs=settings.workers) for task in tasks]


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
    sampled = [rules.assumptions.conform(scene, settings.interpolate) for scene in labelled_scenes(scenes, labels)]
    tolerance, named = tolerance_for(sampled, settings.tolerance), {label.event for label in labels}
    return {
        event: Matching(event, tolerance, rules.is_symmetric(event)).by_scene(detected, labels, sampled)
        for event in rules.events
        if event in named
    }


def facts(scene: Scene, rules: Program, settings: Settings | None = None) -> str:
    """A program that stock clingo runs, whose answer set is the scene's events."""
    (prepared,) = (settings or Settings()).engine.prepare([scene], rules)
    heading = f"% Time T is frame {prepared.clock.first} + {prepared.clock.step:g} * T.\n"
    constants = "".join(
        f"% {name} = {constant.value}\n" for name, constant in in_use(rules.constants, rules.statements).items()
    )
    return f"{heading}{constants}\n{PlainProgram(rules).text(prepared)}"


def one_scene(scenes: Sequence[Scene], name: str | None) -> Scene:
    by_name = {scene.name: scene for scene in scenes}
    if name is None and len(scenes) > 1:
        raise HysterError(f"The tracks have {len(scenes):,} scenes. Choose one with --scene: {some(list(by_name))}.")
    if name is not None and name not in by_name:
        raise HysterError(f"The tracks have no scene {name}.{suggest(name, by_name)}")
    return scenes[0] if name is None else by_name[name]
