"""Detecting events in any number of files, and scoring them, without holding the tracks."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import astuple, dataclass
from functools import partial
from math import fsum
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from hyster_ilp.api.batch import Batch
from hyster_ilp.api.labelling import labels_in_files, need_tracks
from hyster_ilp.api.pieces import Parts
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import Incomplete, counted, some, warn
from hyster_ilp.base.files import writing
from hyster_ilp.engine.detection import Engine, events_of
from hyster_ilp.io.labels.attribute_labels import tell_of
from hyster_ilp.io.labels.events_csv import detections_header
from hyster_ilp.io.table import as_csv
from hyster_ilp.learning.task import labelled_scenes, tolerance_for
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.sources import Source, files_in
from hyster_ilp.report.totals import Total, totals
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.scoring.matching import Matching, Score, total

_NO_ROWS, _NO_POSITIONS = np.empty(0, dtype=np.int64), np.empty((0, 2))


@dataclass(frozen=True)
class Findings:
    scenes: int
    totals: dict[str, Total]
    scores: dict[str, Score]
    incomplete: Incomplete | None = None  # if some files failed


class _NeedsAllTracks(Exception):
    """An attribute tells of an event. Whether it gives the labels depends on its values in every scene."""


class _Terms(NamedTuple):
    """What scoring one scene takes from all the labelled ones."""

    tolerance: float
    lasting: list[str]


def detect_in_files(
    sources: Sequence[Source], rules: Program, labels: Sequence[Source], out: Path | None, settings: Settings
) -> Findings | None:
    """None if the labels can be made out only with all the tracks in hand."""
    if labels and need_tracks(labels, settings):
        return None
    try:
        with Batch("Detecting", sources, rules, settings, out, list(files_in(labels))) as batch:
            batch.run(partial(_detect, rules, settings.tolerance, bool(labels)))
            scores = _on_given(batch, labels, rules, settings) if labels else _on_own(batch, rules)
            if batch.destination:
                with writing(batch.destination) as stream:
                    stream.write(detections_header(False))
                    stream.writelines(batch.parts("csv"))
            found = _summed(batch.parts("totals"))
            return Findings(sum(batch.parts("scenes")), found, scores, batch.incompleteness())
    except _NeedsAllTracks:
        return None


def _detect(
    rules: Program, tolerance: float, has_labels: bool, scenes: list[Scene], labels: Events, engine: Engine, _: None
) -> Parts:
    if tell_of(scenes, rules.events):
        raise _NeedsAllTracks
    prepared = engine.prepare(scenes, rules)
    events = events_of(prepared, engine.histories(prepared, rules), rules)
    parts: Parts = {
        "scenes": len(scenes),
        "csv": as_csv(events),
        "totals": totals(events, prepared if engine.interpolate else scenes, rules),
    }
    labels = [] if has_labels else list(dict.fromkeys(labels))
    if has_labels or labels:
        parts |= {"events": events, "labels": labels, "clocks": {own.name: astuple(own.clock) for own in prepared}}
    if has_labels:
        parts["outlines"] = [(own.name, own.objects, astuple(own.clock), own.space, own.attributes) for own in scenes]
    mentioned = {label.scene for label in labels}
    parts["unlabelled"] = [scene.name for scene in scenes if scene.name not in mentioned]
    if labels:  # the terms are usually those of the whole batch, and then these scores stand
        coded = labelled_scenes([scene for scene in prepared if scene.name in mentioned], labels)
        terms = _Terms(tolerance_for(coded, tolerance), _lasting(labels))
        parts["scored"] = (terms, list({label.event for label in labels}), _scores(events, labels, coded, rules, terms))
    return parts


def _lasting(labels: Events) -> list[str]:
    return sorted({label.event for label in labels if label.end > label.start})


def _scores(events: Events, labels: Events, scenes: Sequence[Scene], rules: Program, terms: _Terms) -> dict[str, Score]:
    matchings = (Matching(own, terms.tolerance, rules.is_symmetric(own), own in terms.lasting) for own in rules.events)
    return {matching.event: matching.score(events, labels, scenes) for matching in matchings}


def _on_own(batch: Batch, rules: Program) -> dict[str, Score]:
    """By the labels that the track files hold."""
    scored = {index: own for index in range(len(batch.names)) if (own := batch.part(index, "scored"))}
    if not scored:
        return {}
    if left_out := [name for names in batch.parts("unlabelled") for name in names]:
        warn(f"Left out {counted(len(left_out), 'scene')} that the labels never mention: {some(left_out)}.")
    each = [_Terms(*own) for own, _, _ in scored.values()]
    terms = _Terms(max(own.tolerance for own in each), sorted({name for own in each for name in own.lasting}))
    scores = [
        found
        if _Terms(*own) == terms
        else _scores(_events(batch, index), _events(batch, index, "labels"), _sampled(batch, index), rules, terms)
        for index, (own, _, found) in scored.items()
    ]
    return _added(scores, rules, {name for _, named, _ in scored.values() for name in named})


def _on_given(batch: Batch, sources: Sequence[Source], rules: Program, settings: Settings) -> dict[str, Score]:
    """If files failed there are no scores, since their labels could be paired with the wrong scenes."""
    if batch.failures:
        return {}
    outlines = [_outline(*fields) for own in batch.parts("outlines") for fields in own]
    labels = list(dict.fromkeys(labels_in_files(sources, outlines, (), settings)[1]))
    coded = {scene.name for scene in labelled_scenes(outlines, labels)}
    by_scene = defaultdict(list)
    for label in labels:
        by_scene[label.scene].append(label)
    sampled = [[scene for scene in _sampled(batch, index) if scene.name in coded] for index in range(len(batch.names))]
    terms = _Terms(max(tolerance_for(own, settings.tolerance) for own in sampled if own), _lasting(labels))
    scores = [
        _scores(_events(batch, index), [label for scene in own for label in by_scene[scene.name]], own, rules, terms)
        for index, own in enumerate(sampled)
        if own
    ]
    return _added(scores, rules, {label.event for label in labels})


def _events(batch: Batch, index: int, part: str = "events") -> Events:
    return [Event(*row) for row in batch.part(index, part)]


def _sampled(batch: Batch, index: int) -> list[Scene]:
    return [_outline(name, (), clock) for name, clock in (batch.part(index, "clocks") or {}).items()]


def _outline(name: str, objects: Sequence[str], clock: Any, space: str | None = None, attributes: Any = None) -> Scene:
    """A scene with no rows, which is enough for labels that are in frames."""
    return Scene(name, tuple(objects), Clock(*clock), _NO_ROWS, _NO_ROWS, _NO_POSITIONS, space, {}, attributes or {})


def _added(scores: Sequence[dict[str, Any]], rules: Program, named: set[str]) -> dict[str, Score]:
    return {event: total(own[event] for own in scores) for event in rules.events if event in named}


def _summed(parts: Iterator[dict[str, dict[str, Any]]]) -> dict[str, Total]:
    by_event = defaultdict(list)
    for part in parts:
        for event, fields in part.items():
            by_event[event].append(Total(**fields))
    return {
        event: Total(
            sum(own.count for own in each),
            None if (frames := _sum(own.frames for own in each)) is None else round(frames),
            _sum(own.seconds for own in each),
        )
        for event, each in by_event.items()
    }


def _sum(values: Iterable[float | None]) -> float | None:
    listed = list(values)
    return None if None in listed else fsum(value or 0 for value in listed)
