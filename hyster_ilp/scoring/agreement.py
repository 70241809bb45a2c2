"""How well two sets of events agree in each recording, such as a rule's and a person's, or two people's."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import replace
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError, some, warn
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.stretches import frame_count, united
from hyster_ilp.scoring.budgets import Recording
from hyster_ilp.scoring.matching import Matching, Score, Truth, grouped_by_scene


class Agreement(NamedTuple):
    """Bouts are counted in frames, and instants one by one. A ratio of nothing to nothing has no value."""

    scene: str
    event: str
    hits: int
    false_alarms: int
    misses: int
    precision: float | None
    recall: float | None
    f1: float | None
    kappa: float | None  # Cohen's, by frame


def agreements(
    events: Events, labels: Events, recordings: Sequence[Recording], tolerance: float, symmetric: Collection[str] = ()
) -> Iterator[Agreement]:
    """For each recording that the labels mention, and each event that both name."""
    found_names, label_names = ({event.event for event in own} - {LABELLED} for own in (events, labels))
    if not (names := sorted(found_names & label_names)):
        raise HysterError(
            f"The labels have none of the events: {some(sorted(label_names)) or 'they are empty'}. "
            "If they call one something else, add read.events=[THEIRS:OURS]."
        )
    roles = {name: max(len(label.objects) for label in labels if label.event == name) for name in names}
    # Labels that name nobody agree with an event of anybody's.
    found = grouped_by_scene(
        Event.of(own.scene, own.event, own.objects[: roles[own.event]], own.start, own.end)
        for own in events
        if own.event in roles
    )
    matchings = [Matching(name, tolerance, name in symmetric).settled(labels) for name in names]
    by_scene, lost_to_order = grouped_by_scene(labels), dict.fromkeys(names, 0)
    for recording in (own for own in recordings if own.name in by_scene):
        given, own = by_scene[recording.name], found.get(recording.name, [])
        for matching in matchings:
            score, name = Truth(matching, given).score(own), matching.event
            if roles[name] > 1:
                lost_to_order[name] += Truth(replace(matching, symmetric=True), given).score(own).hits - score.hits
            chances = _coded_frames(recording, given) * len(recording.objects) ** roles[name]
            yield Agreement(
                recording.name,
                name,
                *score,
                precision=score.precision if score.hits + score.false_alarms else None,
                recall=score.recall if score.hits + score.misses else None,
                f1=score.f1 if any(score) else None,
                kappa=_kappa(score, chances) if matching.lasting and roles[name] < 2 else None,
            )
    for name in filter(lost_to_order.get, names):
        warn(
            f"Some labels of {name} have its objects in another order. If that means the same, add --symmetric {name}."
        )


def _coded_frames(recording: Recording, labels: Events) -> int:
    """0 if nothing says."""
    marked = frame_count(united((label.start, label.end) for label in labels if label.event == LABELLED))
    return marked or (recording.clock.last - recording.clock.first + 1) * recording.has_length


def _kappa(score: Score, frames: int) -> float | None:
    said, labelled = score.hits + score.false_alarms, score.hits + score.misses
    expected_errors = said * (frames - labelled) + labelled * (frames - said)  # by chance, times the frames
    if frames < sum(score) or not expected_errors:
        return None
    return 1 - (score.false_alarms + score.misses) * frames / expected_errors
