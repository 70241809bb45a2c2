"""Putting one recording's labels in the frames of its scene."""

from collections.abc import Iterator
from math import isclose

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import Coding, Label, Notes
from hyster_ilp.io.labels.periods import on_running_clock
from hyster_ilp.io.labels.playlists import refuse_part_of_playlist
from hyster_ilp.io.labels.roles import on_tracks
from hyster_ilp.io.pairing import place_of
from hyster_ilp.io.timing import frames_at
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Clock, Scene

_SAME_RATE = 0.01  # 29.97 and 30 frames a second are one video's, and 15 is a copy with frames left out
_SLOWEST_VIDEO = 5  # frames a second; below it, frames and seconds are too alike to tell apart
_ENOUGH_LABELS = 3  # that they do not all lie at the start by chance


def placed(coding: Coding, scene: Scene, notes: Notes) -> Events:
    """A coding with no labels, or with none in time, marks its whole scene as coded."""
    if coding.fault:
        raise HysterError(f"{coding.path}: {coding.fault}.")
    refuse_part_of_playlist(coding, scene)
    labels, clock = on_tracks(coding, scene, notes), scene.clock
    if not (timed := [label for label in labels if label.start is not None]):
        return [Event(scene.name, LABELLED, "", "", clock.first, clock.last), *_while_in_view(labels, scene, notes)]
    spans = on_running_clock(coding, scene, _frames(timed, coding, scene)).tolist()
    events = [Event.of(scene.name, own.event, own.objects, *span) for own, span in zip(timed, spans, strict=True)]
    outside = sum(event.end < clock.first - clock.step or event.start > clock.last + clock.step for event in events)
    if coding.period and outside == len(events):
        raise HysterError(
            f"{place_of(coding)}: no label of period {coding.period} falls within the tracks of scene {scene.name}. "
            "Give their times on the tracks' clock."
        )
    notes["label", "before or after all the tracks of their scene. Are the times in the right unit?"] += outside
    if not coding.seconds and timed[0].frames[0] is None and _look_like_seconds(events, clock):
        remark = "all at the very start of their scene. If they are in seconds, add read.seconds=true"
        notes["label", remark] += len(events)
    return events


def _frames(labels: list[Label], coding: Coding, scene: Scene) -> Ints:
    """A first and a last frame for each label. A frame that the coder saw is surer than one worked out from a time."""
    times, fps = np.array([(label.start, label.end) for label in labels], dtype=float), scene.clock.fps
    seen = np.array([label.frames for label in labels], dtype=float) + scene.clock.zero
    if fps and coding.fps and not isclose(fps, coding.fps, rel_tol=_SAME_RATE):
        seen[:] = np.nan
    if coding.seconds and np.isnan(seen).any():
        if not fps:
            raise HysterError(
                f"{place_of(coding, labels[0])}: the labels are in seconds, and scene {scene.name} has no frame "
                "rate. Give it, as in read.fps=30."
            )
        times = frames_at(scene, times, fps).astype(float)
    return np.maximum.accumulate(np.where(np.isnan(seen), times, seen).astype(np.int64), axis=1)


def _look_like_seconds(events: Events, clock: Clock) -> bool:
    """Whether several labels in frames would all fit the scene as seconds, which is unlikely by chance."""
    if not clock.fps or clock.fps < _SLOWEST_VIDEO or len(events) < _ENOUGH_LABELS:
        return False
    return all(event.event != LABELLED and event.end <= clock.last / clock.fps + 1 for event in events)


def _while_in_view(labels: list[Label], scene: Scene, notes: Notes) -> Iterator[Event]:
    """From the first frame that a pair shares to the last."""
    rows = dict(zip(scene.objects, scene.rows_by_object(), strict=True)) if labels else {}
    for label in labels:
        shared = np.intersect1d(scene.time[rows[label.object]], scene.time[rows[label.other]])
        if len(shared):
            yield Event.of(scene.name, label.event, label.objects, *scene.clock.frames(shared[[0, -1]]).tolist())
        else:
            notes["pair", "in a group but never in view together, which were left out"] += 1
