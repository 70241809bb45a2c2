"""Cheap necessary conditions on one of an event's objects. Only the cells that pass one need be looked at."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hyster_ilp.learning.relations.happenings import Happens, Source, StepsTo, sources_of
from hyster_ilp.learning.relations.quantities import IsNamed
from hyster_ilp.learning.relations.vocabulary import Vocabulary
from hyster_ilp.learning.relations.world import PLACES, Condition, Quantity, Rows, Test, roundest
from hyster_ilp.learning.task import Task

_KEPT_BY_AN_EVENT = 0.6  # of the labels. An event that was itself learned misses some
_KEPT_BY_A_NAME = 0.9
_SHARES_NEAR = (0.08, 0.14, 0.22, 0.3)  # of all objects and times. Between each two, a radius is tried
_SELDOM = 0.12
_MIDWAY = 0.5  # through a bout, where the events at its ends are clear of it however they are timed
_ROWS_SAMPLED = 20_000
_SHIFTS = 4  # other times at which each label's objects are looked at


class Gate(NamedTuple):
    test: Test
    kept: float  # the share of the labels that pass
    passing: float  # and of all objects and times


def labelled_rows(task: Task, vocabulary: Vocabulary, share: float = 0) -> Rows | None:
    """The objects of each label, at its start or this share of the way to its end."""
    clocks = {scene.name: scene.clock for scene in task.scenes}
    moved = (own._replace(start=own.start + int(share * (own.end - own.start))) for own in task.positives)
    labels = [own for own in moved if clocks[own.scene].first <= own.start <= clocks[own.scene].last]
    return next((source.rows for source in sources_of(vocabulary.world, task.name, labels, lasts=False)), None)


def event_gate(task: Task, vocabulary: Vocabulary, sources: Sequence[Source]) -> Test | None:
    """That another event happens to one of the objects at the same time.

    For an event that lasts: that the last or the next of some instant is theirs.
    """
    reach = 0 if task.lasting else int(task.tolerance / task.scenes[0].clock.step)
    tests = [
        Test(Condition(own, PLACES[:1], True), 1)
        for own in vocabulary.of_events(sources)
        if own.arity == 1 and (isinstance(own, StepsTo) if task.lasting else _is_momentary(own))
    ]
    return _best(list(_gates(task, vocabulary, tests, reach)), _KEPT_BY_AN_EVENT)


def _is_momentary(quantity: Quantity) -> bool:
    return isinstance(quantity, Happens) and quantity.source.aspect != "during"


def named_gate(task: Task, vocabulary: Vocabulary) -> Test | None:
    """That an object is a named one, or is near one, at an instant."""
    if task.lasting:
        return None
    world, subject = vocabulary.world, PLACES[:1]
    tests = [Test(Condition(IsNamed(name), subject, True), 1) for name in vocabulary.named]
    sample = world.seen[:: len(world.seen) // _ROWS_SAMPLED + 1]
    for distance in vocabulary.to_named.values():
        values = world.at(distance, subject, sample)
        if (values > 0).any():
            radii = (roundest(*pair) for pair in pairwise(np.quantile(values[values > 0], _SHARES_NEAR).tolist()))
            tests += [Test(Condition(distance, subject, False), 1 - radius) for radius in radii]
    return _best(list(_gates(task, vocabulary, tests, 0)), _KEPT_BY_A_NAME)


def tells_order(task: Task, vocabulary: Vocabulary, gate: Test) -> bool:
    """Whether the other object of a labelled pair seldom passes the gate too."""
    (other,) = set(PLACES[:2]) - set(gate.condition.objects)
    labelled, swapped = labelled_rows(task, vocabulary, _MIDWAY), gate.condition._replace(objects=(other,))
    return labelled is not None and bool(np.mean(vocabulary.world.strength(swapped, labelled) >= gate.least) < 1 / 2)


def tells_much(task: Task, vocabulary: Vocabulary, sources: Sequence[Source]) -> bool:
    """Whether something about these events holds at most labels, and seldom for other objects or at other times."""
    world = vocabulary.world
    if (labelled := labelled_rows(task, vocabulary)) is None:
        return False
    steps = world.samples.steps[labelled.scene]
    shifts = np.random.default_rng(0).integers(steps, size=(_SHIFTS, len(steps)))
    elsewhere = [replace(labelled, time=(labelled.time + shift) % steps, remembered={}) for shift in shifts]
    for condition in vocabulary.about_events(tuple(labelled.tracks), sources):
        ours = np.fmax(world.strength(condition, labelled), -np.inf)
        bound = np.quantile(ours, 1 - _KEPT_BY_A_NAME, method="lower")
        if bound > -np.inf and np.mean([world.strength(condition, own) >= bound for own in elsewhere]) < _SELDOM:
            return True
    return False


def _gates(task: Task, vocabulary: Vocabulary, tests: Sequence[Test], reach: int) -> Iterator[Gate]:
    world = vocabulary.world
    if task.symmetric or not tests or (labelled := labelled_rows(task, vocabulary, _MIDWAY)) is None:
        return
    sample = world.seen[:: len(world.seen) // _ROWS_SAMPLED + 1]
    for test in (own for own in tests if vocabulary.allows(own.condition)):
        passing = float(np.mean(world.strength(test.condition, sample) >= test.least))
        for name in labelled.tracks:
            condition = test.condition._replace(objects=(name,))
            kept = np.mean(world.strength(condition._replace(first=-reach, last=reach), labelled) >= test.least)
            yield Gate(Test(condition, test.least), float(kept), passing)


def _best(gates: Sequence[Gate], least_kept: float) -> Test | None:
    """Of those that keep about as many labels as any, the narrowest."""
    useful = [own for own in gates if own.kept >= least_kept and own.passing < own.kept / 3]
    most = max((own.kept for own in useful), default=0)
    return min((own for own in useful if own.kept >= 0.98 * most), key=lambda own: own.passing).test if useful else None
