"""Case studies on people's own kinds of data: each recording is left out in turn, and counts are pooled."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import combinations, pairwise
from pathlib import Path

import numpy as np

from hyster_ilp.api import jobs
from hyster_ilp.api.loading import effects
from hyster_ilp.api.reading import read_tracks, with_labels
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import write_text
from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.reference import boosted_trees
from hyster_ilp.learning.task import make_task
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.terms import identifier
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.stretches import within
from hyster_ilp.scoring.matching import Matching, Score

from .bench import Bench, Result, Row
from .data import clipped

Part = tuple[list[Scene], Events]


def case_study(bench: Bench) -> Result:
    settings, study = bench.settings, bench.settings.experiment
    if study.score not in _SCORES:
        raise HysterError(f"There is no experiment.score {study.score}.{suggest(study.score, _SCORES)}")
    tracks = read_tracks(_found(settings.data.root, study.tracks), settings)
    rows: list[Row] = []
    for event in study.events:
        scenes, labels = with_labels(
            tracks, _found(settings.data.root, study.labels) if study.labels else None, [event], settings
        )
        bench.record(event, scenes, labels)
        whole = jobs.learn(scenes, labels, [event], settings=settings)
        write_text(bench.folder / "rules" / f"{identifier(event, 'event')}.lp", whole.text)
        found: defaultdict[str, Events] = defaultdict(list)
        folds = list(_blocks(scenes, labels, study.blocks) if study.blocks else _each_left_out(scenes, labels))
        for seen, unseen in reporting(folds, f"Cross-validating {event}", len(folds)):
            for method, events in _detected(bench, event, seen, unseen):
                found[method] += clipped(events, unseen[1]) if study.blocks else events
        for method, events in found.items():
            score = _SCORES[study.score](events, [label for label in labels if label.event == event], scenes)
            size = whole.hypotheses[event].size if method == "rules" else None
            rows.append({"event": event, "method": method, "conditions": size, study.score.replace("_f", " F"): score})
    return Result({"case study": rows})


def _found(root: str | None, pattern: str) -> list[Path]:
    if not (paths := sorted(Path(root).glob(pattern)) if root and pattern else []):
        raise HysterError(f"This study needs data.root=FOLDER, a folder that holds {pattern}.")
    return paths


def _detected(bench: Bench, event: str, seen: Part, unseen: Part) -> Iterator[tuple[str, Events]]:
    settings = bench.settings
    rules = jobs.learn(*seen, [event], settings=settings).rules
    yield "rules", jobs.detect(unseen[0], rules, settings)
    if settings.experiment.trees:
        task = make_task(
            event, *seen, RuleFile("", assumptions=[*rules.assumptions]), effects(settings), settings.tolerance, True
        )
        problem = Problem(replace(task, symmetric=rules.is_symmetric(event)))
        yield "boosted trees", boosted_trees(problem, settings.engine.prepare(unseen[0], rules), settings.seed)


def _each_left_out(scenes: list[Scene], labels: Events) -> Iterator[tuple[Part, Part]]:
    for held in scenes:
        rest = [scene for scene in scenes if scene is not held]
        yield (rest, [label for label in labels if label.scene != held.name]), ([held], [])


def _blocks(scenes: list[Scene], labels: Events, count: int) -> Iterator[tuple[Part, Part]]:
    """Equal blocks of time. What is left out counts as not coded."""
    marks = [
        [
            Event(scene.name, LABELLED, "", "", int(start), int(stop) - 1)
            for start, stop in pairwise(np.linspace(scene.clock.first, scene.clock.last + 1, count + 1))
        ]
        for scene in scenes
    ]
    for held in range(count):
        coded = [mark for own in marks for mark in own[:held] + own[held + 1 :]]
        seen = clipped([label for label in labels if label.event != LABELLED], coded)
        yield (scenes, [*coded, *seen]), (scenes, [own[held] for own in marks])


# ---- Scores


def _by_frame(found: Events, labels: Events, scenes: Sequence[Scene]) -> Score:
    coded = [Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last) for scene in scenes]
    return Matching(labels[0].event, 0, symmetric=True, lasting=True).score(found, [*labels, *coded], scenes)


def _kappa(found: Events, labels: Events, scenes: Sequence[Scene]) -> float:
    """Cohen's, for an event of one object in scenes that have only that one."""
    hits, alarms, misses = _by_frame(found, labels, scenes)
    rest = sum(scene.clock.count for scene in scenes) - hits - alarms - misses
    return 2 * (hits * rest - alarms * misses) / ((hits + alarms) * (alarms + rest) + (hits + misses) * (misses + rest))


def _pair_f1(found: Events, labels: Events, scenes: Sequence[Scene]) -> float:
    """A pair counts as detected when more than half of its shared frames are."""
    stretches: defaultdict[tuple[str, ...], list[tuple[float, float]]] = defaultdict(list)
    for event in found:
        stretches[event.scene, *sorted(event.objects)].append((event.start, event.end))
    detected = set()
    for scene in scenes:
        frames = {
            name: scene.clock.frames(scene.time[scene.owner == owner]) for owner, name in enumerate(scene.objects)
        }
        for pair in combinations(sorted(frames), 2):
            if own := stretches.get((scene.name, *pair)):
                shared = np.intersect1d(frames[pair[0]], frames[pair[1]])
                detected |= {(scene.name, *pair)} if 2 * within(shared, own).sum() > len(shared) else set()
    true = {(label.scene, *sorted(label.objects)) for label in labels}
    return Score(len(detected & true), len(detected - true), len(true - detected)).f1


_SCORES: dict[str, Callable[[Events, Events, Sequence[Scene]], float]] = {
    "frame_f1": lambda *arguments: _by_frame(*arguments).f1,
    "pair_f1": _pair_f1,
    "kappa": _kappa,
}
