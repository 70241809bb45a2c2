"""What the native learner does: search, check that the rule is worth keeping, and cross-validate."""

import time
from dataclasses import replace

from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.decoding.decoders import Decoding
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.polishing import with_best_decoding, with_best_test
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Conjunction, Theory, cost_of
from hyster_ilp.learning.table.examples import Examples
from hyster_ilp.learning.validation import CutShort, cross_validate
from hyster_ilp.learning.writing.conditions import ConditionWriter
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.scoring.matching import Score, total

_FEW = 5  # labels: some condition fits so few by chance
_WORTH_KEEPING = 0.15  # of the way from the F1 of guessing to 1
_MOST_GUESSED = 0.9  # of the examples, so that an event that is nearly always under way can still be learned


def fit(problem: Problem, settings: SearchSettings, folds: int) -> Hypothesis:
    objective = problem.objective(settings)
    started = time.perf_counter()
    theory = problem.parts.search(objective)
    seconds = time.perf_counter() - started
    score = objective.score(theory)
    if not theory.clauses or not _beats_guessing(score, problem.examples):
        raise HysterError(_why_nothing(problem, objective))
    remarks = ["The time limit ended the search: this is the best rule so far."] if objective.out_of_time else []
    try:
        checked = _cross_validated(problem, objective, folds, score) if folds else None
    except CutShort as reason:
        checked = None
        remarks.append(f"Cross-validation was cut short: {reason}.")
        warn(f"The rule for {problem.task.event} has no held-out score. {remarks[-1]}")
    found = objective.hypothesis(theory)
    return replace(found, remarks=tuple(remarks), cross_validated=checked, search_seconds=seconds)


def _cross_validated(problem: Problem, objective: Objective, folds: int, fitted: Score) -> Score:
    folds = min(folds, max(problem.examples.bouts or problem.examples.reachable, 2))  # each needs an event to hold out
    checked = cross_validate(problem, objective, folds, reporting(range(folds), "Cross-validating", folds))
    fitted = total([fitted, Score(misses=problem.examples.unreachable)])
    if checked.f1 < fitted.f1 / 2:
        if len(problem.task.positives) < _FEW and not checked.hits:
            raise HysterError(_why_nothing(problem, objective))
        warn(
            f"The rule for {problem.task.event} has F1 {fitted.f1:.2f} on its own labels, but {checked.f1:.2f} "
            "cross-validated. It may not carry over: label more events."
        )
    return checked


def _beats_guessing(fitted: Score, examples: Examples) -> bool:
    share = min(float((examples.label >= 0).sum() / examples.weight.sum()), _MOST_GUESSED)
    guessing = 2 * share / (1 + share)
    return fitted.f1 > guessing + _WORTH_KEEPING * (1 - guessing)


def _why_nothing(problem: Problem, objective: Objective) -> str:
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
    elif objective.out_of_time:
        cause = f"The time limit came before any rule for {task.event} was found. Raise learner.time_limit."
    else:
        cause = (
            f"No condition separates the labels for {task.event} from the rest of the tracks. "
            "Check the labels, or offer other conditions with --modes or --background."
        )
    if not (nearest := _nearest(objective.sharp())):
        return cause
    writer = ConditionWriter(task, Names())
    items = writer.items(objective.hypothesis(nearest).clauses[0][:1])
    values = [f"{name} = {constant.value}" for name, constant in writer.constants.items()]
    shown = " and ".join([", ".join(map(str, items)), *values])
    return f"{cause}\nThe nearest is {shown}, with {objective.score(nearest)}."


def _nearest(objective: Objective) -> Theory | None:
    """The one test that comes closest to separating the labels, whatever it costs."""
    empty = [Conjunction(index, ()) for index, table in enumerate(objective.tables) if table.columns]
    found = (with_best_test(objective, Theory((clause,), Decoding()), 0, clause) for clause in empty)
    return min((with_best_decoding(objective, theory) for theory in found), key=cost_of, default=None)
