"""The embedded learner."""

import time
from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Ints, changes
from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.appraisal import SearchSettings
from hyster_ilp.learning.examples import Examples
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search import Search
from hyster_ilp.learning.writing import Names, write_condition
from hyster_ilp.scoring.matching import Score, total

_FEW = 5  # labels
_WORTH_KEEPING = 0.15  # of the way from the F1 of guessing to 1


@dataclass
class Native(SearchSettings):
    name: str = "native"
    folds: int = 3  # for cross-validation; 0 turns it off

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds < 0 or self.folds == 1:
            raise HysterError("learner.folds must be 2 or more, or 0 for no cross-validation.")

    def induce(self, problem: Problem) -> Hypothesis:
        search = Search(problem.examples, problem.tables, self, problem.bouts)
        started = time.perf_counter()
        theory = search.run()
        seconds = time.perf_counter() - started
        fit = search.score(theory)
        if not theory.clauses or not _beats_guessing(fit, problem.examples):
            raise HysterError(_why_nothing(problem, search))
        remarks = ("The time limit ended the search: this is the best rule so far.",) * search.out_of_time
        checked = self._cross_validate(problem, search)
        if checked and checked.f1 < fit.f1 / 2:
            if len(problem.task.positives) < _FEW and not checked.hits:
                raise HysterError(_why_nothing(problem, search))
            warn(
                f"The rule for {problem.task.event} has F1 {fit.f1:.2f} on its own labels, but {checked.f1:.2f} "
                "cross-validated. It may not carry over: label more events."
            )
        return replace(search.hypothesis(theory), remarks=remarks, cross_validated=checked, search_seconds=seconds)

    def _cross_validate(self, problem: Problem, whole: Search) -> Score | None:
        """Each fold is scored with a rule that was learned from nothing but the others."""
        if not self.folds:
            return None
        examples, scores = problem.examples, []
        fold = _folds(examples, self.folds)
        for held in reporting(range(self.folds), "Cross-validating", self.folds):
            cells = np.flatnonzero(fold != held)
            if whole.out_of_time or not (seen := examples.only(cells)).labels:
                return None
            bouts = problem.bouts and max(round(problem.bouts * seen.labels / examples.labels), 1)
            settings = replace(self, time_limit=max(whole.deadline - time.monotonic(), 1e-9))
            search = Search(seen, [table.only(cells) for table in problem.tables], settings, bouts)
            scores.append(whole.score(search.run(), among=fold == held))
        return None if whole.out_of_time else total([*scores, Score(misses=examples.labels - examples.reachable)])


def _folds(examples: Examples, folds: int) -> Ints:
    """By scene; or, where too few scenes have labels, by stretches of time with as many labels in each."""
    positive = examples.label >= 0
    labelled = np.unique(examples.scene[positive])
    if len(labelled) >= folds:
        return np.asarray(np.searchsorted(labelled, examples.scene) % folds)
    moment = examples.scene * (examples.time.max() + 1) + examples.time
    firsts = np.sort(moment[positive][changes(examples.label[positive])])
    return np.asarray(np.searchsorted(firsts[np.arange(1, folds) * len(firsts) // folds], moment, side="right"))


def _beats_guessing(fit: Score, examples: Examples) -> bool:
    share = min(float((examples.label >= 0).sum() / examples.weight.sum()), 0.9)
    guessing = 2 * share / (1 + share)
    return fit.f1 > guessing + _WORTH_KEEPING * (1 - guessing)


def _why_nothing(problem: Problem, search: Search) -> str:
    task, examples = problem.task, problem.examples
    if (reachable := examples.reachable) < examples.labels / 2:
        return (
            f"Only {reachable:,} of {counted(examples.labels, 'label')} for {task.event} fall where their objects are "
            "in view, and no rule fits those. Do the labels and the tracks count the same frames?"
        )
    if len(task.positives) < _FEW:
        cause = (
            f"{counted(len(task.positives), 'label')} for {task.event}: too few to tell a rule from chance. Label more."
        )
    elif search.out_of_time:
        cause = f"The time limit came before any rule for {task.event} was found. Raise learner.time_limit."
    else:
        cause = (
            f"No condition separates the labels for {task.event} from the rest of the tracks. "
            "Check the labels, or offer other conditions with --modes or --background."
        )
    if not (nearest := search.nearest()):
        return cause
    literals, _ = write_condition(task, condition := search.hypothesis(nearest).clauses[0][0], Names())
    shown = f"{literals.rpartition(' ')[0]} {condition.bound}" if condition.operator in ("<", ">=") else literals
    return f"{cause}\nThe nearest is {shown}, with {search.score(nearest)}."
