"""Cross-validation: scoring each part of the examples with a rule that was learned from nothing but the others."""

import time
from collections.abc import Iterable
from dataclasses import replace

import numpy as np

from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.scoring.folds import folds_of
from hyster_ilp.scoring.matching import Score, total


class CutShort(Exception):
    """Not every fold could be scored. The message says why, as the end of a sentence."""


def cross_validate(problem: Problem, whole: Objective, folds: int, held_out: Iterable[int]) -> Score:
    """Within the settings and the deadline of `whole`. `held_out` are the numbers of the folds to score."""
    examples, scores = problem.examples, []
    fold = folds_of(examples.scene, examples.time, examples.label, folds)
    for held in held_out:
        if not (examples.label[fold != held] >= 0).any():
            raise CutShort(f"the labels are too few for {folds} folds")
        if not whole.out_of_time:
            settings = replace(whole.settings, time_limit=max(whole.deadline - time.monotonic(), 1e-9))
            theory = problem.parts.search(problem.objective(settings, np.flatnonzero(fold != held)))
            scores.append(whole.score(theory, among=fold == held))
        if whole.out_of_time:
            raise CutShort(f"the time limit came after {held} of {folds} folds. Raise learner.time_limit")
    return total([*scores, Score(misses=examples.unreachable)])
