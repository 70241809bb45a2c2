"""Cross-validation: scoring each part of the examples with a rule that was learned from nothing but the others."""

import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.table.examples import Examples
from hyster_ilp.scoring.folds import folds_of


class CutShort(Exception):
    """Not every fold could be scored. The message says why, as the end of a sentence."""


def cross_validate(
    problem: Problem, whole: Objective, folds: int, held_out: Iterable[int], is_sharp: bool = False
) -> Floats:
    """Within the settings and the deadline of `whole`. `held_out` are the numbers of the folds to score.

    It gives the hits, false alarms and misses, by fold and scene. With `is_sharp`, no bound is smoothed.
    """
    examples, scores = problem.examples, []
    fold = folds_of(examples.scene, examples.time, examples.label, folds)
    for held in held_out:
        if not (examples.label[fold != held] >= 0).any():
            raise CutShort(f"the labels are too few for {folds} folds")
        if not whole.out_of_time:
            settings = replace(whole.settings, time_limit=max(whole.deadline - time.monotonic(), 1e-9))
            objective = problem.objective(settings, np.flatnonzero(fold != held))
            theory = problem.parts.search(objective.sharp() if is_sharp else objective)
            scores.append(_by_scene(examples, whole.events(theory), fold == held, len(problem.task.scenes)))
        if whole.out_of_time:
            raise CutShort(f"the time limit came after {held} of {folds} folds. Raise learner.time_limit")
    counts = np.array(scores)
    labels = counts[..., 0] + counts[..., 2]
    counts[..., 2] += examples.unreachable * labels / max(labels.sum(), 1)
    return counts


def _by_scene(examples: Examples, events: Ints, among: Bools, scenes: int) -> Floats:
    def labels_at(cells: Ints) -> Floats:
        cells = cells[examples.label[cells] >= 0]
        one_each = cells[np.unique(examples.label[cells], return_index=True)[1]]
        return np.bincount(examples.scene[one_each], minlength=scenes).astype(float)

    events = events[among[events]]
    hits, found = labels_at(events), np.bincount(examples.scene[events], examples.weight[events], scenes)
    return np.column_stack([hits, found - hits, labels_at(np.flatnonzero(among)) - hits])
