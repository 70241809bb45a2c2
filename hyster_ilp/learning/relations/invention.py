"""Inventing sub-events for an event of two objects, when no rule about one moment fits it.

One object does something at the labelled time, and the other at a time that nobody labelled: the next or the last at
which some measure of it stands out. In a bout, one does something at the start and the other at the end. Each part is
learned as an event of one object, and the whole is built on them.
"""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.learning.relations.coverage import information
from hyster_ilp.learning.relations.gates import labelled_rows, named_gate
from hyster_ilp.learning.relations.happenings import Source, sources_of
from hyster_ilp.learning.relations.rules import Rule
from hyster_ilp.learning.relations.widening import Widening, f1
from hyster_ilp.learning.relations.world import OTHER, PLACES, Condition, joined
from hyster_ilp.learning.task import Task
from hyster_ilp.scene.events import LABELLED, Event, Events

_WORTH_BUILDING_ON = 0.5  # F1, of a sub-event on its own labels
_HORIZON = 50  # steps, within which the other object's part is looked for
_MOST_LABELS = 200  # from which the measure that stands out is chosen
_STANDS_OUT = 0.9  # in this share of the labels
_LEAST_BITS = 1.0  # for each label: its object must be picked out at least twice as often as by chance


def with_sub_events(task: Task, widening: Widening) -> Rule | None:
    if len(task.objects) != 2 or not {"events", "next_last"} <= widening.vocabulary.kinds:
        return None
    for now, later in ((0, 1), (1, 0)):
        start = _part(task, now, [_instant(own, now, own.start) for own in task.positives])
        end = [_instant(own, later, own.end) for own in task.positives]
        # Most bouts are no hand-over, and searching shows that slowly. One is worth it if it begins at a named object.
        if task.lasting and not named_gate(start, widening.vocabulary):
            continue
        first = widening.best_as_posed(start)
        if first is None or f1(first) < _WORTH_BUILDING_ON:
            continue
        on_first = widening.over(_sources(first))
        if not (labels := end if task.lasting else _moments(task, widening, later)):
            continue
        second = on_first.best_as_posed(_part(task, later, labels))
        if second and (whole := on_first.over(_sources(second)).best_as_posed(replace(task, symmetric=False))):
            return whole.resting_on([first, second])
    return None


def _instant(label: Event, place: int, frame: int) -> Event:
    return Event.of(label.scene, "", [label.objects[place]], frame, frame)


def _part(task: Task, place: int, labels: Events) -> Task:
    """`pass_by` is about the first object of a pass, and `pass_to` about the second."""
    taken, name = {own.event for own in task.labels}, f"{task.name}_{('by', 'to')[place]}"
    while name in taken:
        name += "_part"
    coded = [own for own in task.labels if own.event == LABELLED]
    marked = {own.scene for own in coded}
    coded += [
        Event(own.name, LABELLED, "", "", own.clock.first, own.clock.last)
        for own in task.scenes
        if own.name not in marked
    ]
    return replace(task, event=name, labels=[*coded, *(own._replace(event=name) for own in labels)], symmetric=False)


def _sources(rule: Rule) -> list[Source]:
    return list(sources_of(rule.coverage.world, rule.task.name, rule.instants(), lasts=False))


def _moments(task: Task, widening: Widening, place: int) -> Events:
    """For each label, when the object in this place does its part."""
    vocabulary, world = widening.vocabulary, widening.vocabulary.world
    if (rows := labelled_rows(task, vocabulary)) is None:
        return []
    name, few = PLACES[place], rows[:: len(rows) // _MOST_LABELS + 1]
    others = joined([*world.with_others(few)])
    best, found = _LEAST_BITS * len(few), None
    for condition in _over_horizon(widening, name):
        ours, theirs = world.strength(condition, few), world.strength(condition._replace(objects=(OTHER,)), others)
        bound = np.quantile(np.fmax(ours, -np.inf), 1 - _STANDS_OUT, method="lower")
        gain = information((ours >= bound).sum(), (theirs >= bound).sum(), len(few) / (len(few) + len(others)))
        if gain > best:
            best, found = float(gain), (condition, bound)
    if found is None:
        return []
    condition, bound = found
    lags: Ints = np.array(sorted(range(condition.first, condition.last + 1), key=abs))
    holds = np.array([world.strength(condition._replace(first=lag, last=lag), rows) >= bound for lag in lags.tolist()])
    times, labels = rows.time + lags[holds.argmax(axis=0)], []
    for row in np.flatnonzero(holds.any(axis=0)).tolist():
        scene = task.scenes[rows.scene[row]]
        frame = scene.clock.frame(int(times[row]))
        labels.append(Event.of(scene.name, "", [world.samples.names[rows.tracks[name][row]]], frame, frame))
    return labels


def _over_horizon(widening: Widening, name: str) -> Iterator[Condition]:
    vocabulary = widening.vocabulary
    for quantity in vocabulary.of_one_object:
        for first, last in ((1, _HORIZON), (-_HORIZON, -1)):
            for is_high in (False, True):
                if vocabulary.allows(condition := Condition(quantity, (name,), is_high, first, last)):
                    yield condition
