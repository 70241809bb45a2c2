"""The job of detecting events: each scene is cleaned and the rules are run; then the events are scored and written."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from math import fsum
from sys import intern
from typing import Any

import numpy as np

from hyster_ilp.base.errors import Incomplete
from hyster_ilp.engine.detection import Engine, events_of
from hyster_ilp.engine.history import History
from hyster_ilp.io.labels.attribute_labels import tell_of
from hyster_ilp.io.labels.events_csv import write_detections
from hyster_ilp.logic.checks import sort_of
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.batch import Batch
from hyster_ilp.pipeline.pieces import Piece
from hyster_ilp.pipeline.worker import Job, Parts
from hyster_ilp.report.totals import Total, totals
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.scoring.matching import Score
from hyster_ilp.scoring.scorer import Scorer

Labelling = Callable[[list[Scene], Events], Events]  # the labels to score on, from scenes with no rows and their own
_NO_ROWS, _NO_POSITIONS = np.empty(0, dtype=np.int64), np.empty((0, 2))


@dataclass(frozen=True)
class Run:
    """Rules that have been run on some scenes, with all that an explanation needs."""

    prepared: list[Scene]  # cleaned, and on the rules' step
    histories: list[History]
    events: Events

    @classmethod
    def of(cls, rules: Program, scenes: Sequence[Scene], engine: Engine) -> "Run":
        prepared = engine.prepare(scenes, rules)
        histories = list(engine.histories(prepared, rules))
        return cls(prepared, histories, events_of(prepared, histories, rules))


@dataclass(frozen=True)
class Findings:
    scenes: int
    totals: dict[str, Total]
    scores: dict[str, Score]
    incomplete: Incomplete | None  # if some files failed
    run: Run | None  # if the scenes were in memory


class NeedsAllTracks(Exception):
    """An attribute tells of an event. Whether it gives the labels depends on its values in every scene."""


def detect(
    batch: Batch, rules: Program, engine: Engine, tolerance: float, labelling: Labelling, has_label_files: bool
) -> Findings:
    """Run the job on the batch, score its events if there are labels, and write them if it has an output."""
    batch.run(Job("Detecting", partial(_detect, rules, engine, has_label_files), partial(sort_of, rules)))
    # The labels of a file that failed could be paired with the wrong scene.
    scores = {} if has_label_files and batch.failures else _scores(batch, rules, tolerance, labelling)
    if batch.destination:
        write_detections(batch.destination, _events(batch, "events"), any(batch.parts("has third")))
    by_event: dict[str, list[Total]] = {}
    for part in batch.parts("totals"):
        for event, fields in part.items():
            by_event.setdefault(event, []).append(Total(**fields))
    summed = {event: _summed(each) for event, each in by_event.items()}
    return Findings(sum(batch.parts("count")), summed, scores, batch.incompleteness(), next(batch.parts("run"), None))


def _detect(rules: Program, engine: Engine, is_labelled: bool, scenes: list[Scene], own: Events, piece: Piece) -> Parts:
    is_from_files = bool(piece.paths)
    if is_from_files and tell_of(scenes, rules.events):
        raise NeedsAllTracks
    run = Run.of(rules, scenes, replace(engine, witnesses=piece.witnesses))
    counted = totals(run.events, run.prepared if engine.interpolate else scenes, rules)
    return {
        "count": len(scenes),
        "events": run.events,
        "has third": any(event.third for event in run.events),
        "totals": {event: vars(total) for event, total in counted.items()},
        "labels": own,
        "as run": [(scene.name, scene.objects, vars(scene.clock)) for scene in run.prepared],
        "as read": [(s.name, s.objects, vars(s.clock), s.space, dict(s.attributes)) for s in scenes if is_labelled],
    } | ({} if is_from_files else {"run": run})


def _scores(batch: Batch, rules: Program, tolerance: float, labelling: Labelling) -> dict[str, Score]:
    labels = labelling(_outlines(batch, "as read"), [label for chunk in _events(batch, "labels") for label in chunk])
    if not labels:
        return {}
    scorer = Scorer(rules, list(dict.fromkeys(labels)), _outlines(batch, "as run"), tolerance)
    return scorer.score_in_chunks(_events(batch, "events"))


def _events(batch: Batch, part: str) -> Iterator[Events]:
    """A piece at a time. Those that waited on disk come back as lists, with a copy of each name in each row."""
    for rows in batch.parts(part):
        is_stored = rows and not isinstance(rows[0], Event)
        yield [Event(intern(row[0]), intern(row[1]), *row[2:]) for row in rows] if is_stored else rows


def _outlines(batch: Batch, part: str) -> list[Scene]:
    return [_outline(*fields) for piece in batch.parts(part) for fields in piece]


def _outline(name: str, objects: Sequence[str], clock: Any, space: str | None = None, attributes: Any = None) -> Scene:
    """A scene with no rows, which is enough for labels that are in frames."""
    return Scene(name, tuple(objects), Clock(**clock), _NO_ROWS, _NO_ROWS, _NO_POSITIONS, space, {}, attributes or {})


def _summed(each: list[Total]) -> Total:
    """A duration is known only if it is in every piece."""
    frames, seconds = [total.frames for total in each], [total.seconds for total in each]
    return Total(
        sum(total.count for total in each),
        None if None in frames else sum(filter(None, frames)),
        None if None in seconds else fsum(filter(None, seconds)),
    )
