"""The second paper's two studies, from each kind of example."""

import time
from collections.abc import Callable, Sequence
from dataclasses import replace
from pathlib import Path

import numpy as np

from hyster_ilp.api import jobs
from hyster_ilp.api.reading import read_tracks, with_labels
from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import write_text
from hyster_ilp.io.labels.events_csv import write_events
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.learning.engines.las import Las
from hyster_ilp.learning.learner import Learner
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

from .bench import Bench, Result, Row
from .film import Shot, attention_shot, symmetry_shot
from .tables import SECONDS

MEASURED = {"csv": 1.0, "numeric": 1.0, "mixed": 0.5, "qualitative": 0.0}  # the share of entities that have numbers


def symmetry(bench: Bench) -> Result:
    return _study(bench, symmetry_shot)


def attention(bench: Bench) -> Result:
    return _study(bench, attention_shot)


def _study(bench: Bench, generate: Callable[[np.random.Generator], Shot]) -> Result:
    settings, event, random = (
        bench.settings,
        bench.settings.experiment.event,
        np.random.default_rng(bench.settings.seed),
    )
    seen, unseen = (
        [generate(random) for _ in range(count)] for count in (settings.data.learn_scenes, settings.data.test_scenes)
    )
    learners, rows = list(map(_within_its_means, bench.learners())), list[Row]()
    for form in settings.experiment.examples:
        if form not in MEASURED:
            raise HysterError(f"There are no {form} examples.{suggest(form, MEASURED)}")
        taught = as_files(bench.folder / "examples" / form / "learn", seen, form, random)
        scenes, labels = as_files(bench.folder / "examples" / form / "score", unseen, form, random)
        bench.record(f"learn {form}", *taught)
        bench.record(f"score {form}", scenes, labels)
        for learner in learners:
            started = time.perf_counter()
            learned = jobs.learn(
                *taught, [event], modes=settings.modes.file, settings=replace(settings, learner=learner)
            )
            seconds = time.perf_counter() - started
            write_text(bench.folder / "rules" / f"{learner.name}_{form}.lp", learned.text)
            detected = jobs.detect(scenes, learned.rules, settings)
            score = jobs.score_events(detected, labels, scenes, learned.rules, settings)[event]
            rows.append(
                {
                    "learner": learner.name,
                    "examples": form,
                    "conditions": learned.hypotheses[event].size,
                    "F1": score.f1,
                    SECONDS: seconds,
                }
            )
    notes = ["The data is generated. F1 is on scenes that were not learned from."]
    aided = [learner.name for learner in learners if getattr(learner, "shortlist", False)]
    notes += [f"{name} had a shortlist from the native search." for name in aided]
    return Result({event: rows}, notes)


def _within_its_means(learner: Learner) -> Learner:
    """The shipped modes are too wide for a LAS engine alone, so it gets a shortlist unless the user says otherwise.

    Both studies need four conditions: the paper's, and that each of the two objects is a person.
    """
    if not isinstance(learner, Las) or learner.shortlist is False:
        return learner
    predicates, conditions = max(learner.max_predicates, 4), learner.max_conditions or 4
    return replace(learner, shortlist=True, max_predicates=predicates, max_conditions=conditions)


def as_files(folder: Path, shots: Sequence[Shot], form: str, random: np.random.Generator) -> tuple[list[Scene], Events]:
    """Write the shots, and read them back as a user's files would be."""
    for number, shot in enumerate(shots):
        write_text(folder / "facts" / f"{folder.name}_{number}.lp", shot.as_facts(MEASURED[form], random))
    tracks = read_tracks([folder / "facts"])
    if form != "csv":
        return tracks.scenes, tracks.labels
    write_tracks(folder / "tracks.csv", tracks.scenes)
    write_events(folder / "events.csv", tracks.labels)
    return with_labels(read_tracks([folder / "tracks.csv"]), [folder / "events.csv"], [])
