"""Whether the order of an event's two objects counts."""

from collections import defaultdict
from collections.abc import Callable
from contextlib import suppress
from dataclasses import replace
from statistics import fmean
from typing import NamedTuple

import numpy as np

from hyster_ilp.io.tracks.rows import natural
from hyster_ilp.learning.bias.modes import Modes
from hyster_ilp.learning.choice import as_score
from hyster_ilp.learning.problem import Parts, Problem
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.shared import Shared
from hyster_ilp.learning.task import Task, with_fewer_scenes
from hyster_ilp.learning.validation import CutShort, cross_validate
from hyster_ilp.logic.assumptions import Assumptions
from hyster_ilp.scene.stretches import within

_HARDLY_ANY, _NEARLY_ALL = 0.05, 0.95  # of the labels, which leaves room for a coder's slips
# Where labels give a pair in no particular order, the best directed rule reports both, and gets 2/3 of the F1 of a rule
# that is let off the order. Where the order can be told from the tracks it gets all of it. This is half way.
ORDER_CAN_BE_TOLD = 5 / 6
AS_GOOD = 0.97  # of the F1: a smaller difference is luck
_FEWEST_TO_HOLD_OUT = 20  # labels. With fewer, a held-out score is mostly luck
_ENOUGH_SCENES, _ENOUGH_LABELS = 20, 200  # to tell the order from. More would only take longer
_MANY_LABELS = 150  # which scenes that are drawn for enough labels will have, even by bad luck
_QUICK = SearchSettings(max_clauses=1, max_conditions=3, beam=1)


class Order(NamedTuple):
    symmetric: bool
    both_orders: bool = False


def with_direction(
    task: Task,
    modes: Modes | None,
    parts: Parts | None = None,
    shared: Shared | None = None,
    judge: Callable[[Problem], float] | None = None,
) -> Problem:
    """The problem, with the order that is stated, or else the one that the labels and the tracks show.

    `judge` gives the F1 that can be had on a problem. By default a quick native search does.
    """
    judge = judge or _quick_f1

    def posed(symmetric: bool, both_orders: bool = False) -> Problem:
        return Problem(replace(task, symmetric=symmetric, both_orders=both_orders), modes, parts or Parts(), shared)

    if (order := settled_order(task)) is not None:
        return posed(*order)
    stride = min(len(task.scenes) // _ENOUGH_SCENES, len(task.positives) // _ENOUGH_LABELS)
    if stride > 1 and len((few := with_fewer_scenes(task, stride)).positives) >= _ENOUGH_LABELS / 2:
        return posed(with_direction(few, modes, parts, None, judge).task.symmetric)
    directed, either = posed(symmetric=False), posed(symmetric=True)
    needed = AS_GOOD if is_in_name_order(task) else ORDER_CAN_BE_TOLD
    if (fit := judge(directed)) >= needed:  # no rival could be far enough ahead
        return directed
    return either if fit < needed * judge(either) else directed


def settled_order(task: Task) -> Order | None:
    """None where only a search can tell."""
    if len(task.objects) != 2:
        return Order(symmetric=False)
    if (stated := _stated_symmetry(task)) is not None:
        return Order(symmetric=stated)
    # Labels that give both orders at once tell the two apart, so one must never stand in for the other.
    if (mirrored := _share_mirrored(task)) >= _NEARLY_ALL:
        return Order(symmetric=True, both_orders=True)
    return Order(symmetric=False) if mirrored > _HARDLY_ANY else None


def _stated_symmetry(task: Task) -> bool | None:
    if (stated := task.assumptions.is_symmetric(task.name)) is not None:
        return stated
    return Assumptions([item for file in task.effects for item in file.assumptions]).is_symmetric(task.name)


def _share_mirrored(task: Task) -> float:
    """Of the labelled frames, or instants, those at which the same objects are also labelled the other way round."""
    slack = 0 if task.lasting else task.tolerance
    spans: defaultdict[tuple[str, ...], list[tuple[int, int]]] = defaultdict(list)
    for label in task.positives:
        spans[label.scene, *label.objects].append((label.start, label.end if task.lasting else label.start))
    mirrored = labelled = 0
    for (scene, first, second), stretches in spans.items():
        labelled += sum(end - start + 1 for start, end in stretches)
        if reverse := spans.get((scene, second, first)):
            frames = np.concatenate([np.arange(start, end + 1) for start, end in stretches])
            mirrored += int(within(frames, [(start - slack, end + slack) for start, end in reverse]).sum())
    return mirrored / labelled


def is_in_name_order(task: Task) -> bool:
    """Pairs that are listed so are in no order of their own, though the tracks may hint at one."""
    return fmean(natural(label.object) < natural(label.other) for label in task.positives) >= _NEARLY_ALL


def _quick_f1(problem: Problem) -> float:
    """Of one short clause, on labels that it was not learned from, where there are enough of them."""
    objective = problem.objective(_QUICK)
    if (labels := len(problem.task.positives)) >= _FEWEST_TO_HOLD_OUT:
        with suppress(CutShort):
            # With many labels, neither a second fold nor smoothing changes which order fits better.
            are_many = labels >= _MANY_LABELS
            return as_score(cross_validate(problem, objective, 2, [0] if are_many else [0, 1], are_many)).f1
    return objective.score(problem.parts.search(objective)).f1
