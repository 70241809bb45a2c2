"""Clauses as a candidate for an event's rule, with their held-out score, or the reason why there are none."""

import time
from collections.abc import Sequence
from dataclasses import replace

from hyster_ilp.base.errors import counted, warn
from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.choice import FEW_LABELS, OUT_OF_TIME, Candidate, NoRule, as_score, beats_guessing
from hyster_ilp.learning.decoding.decoders import Decoding
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.polishing import with_best_decoding, with_best_test
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Conjunction, Theory, cost_of
from hyster_ilp.learning.validation import CutShort, cross_validate
from hyster_ilp.learning.writing.conditions import ConditionWriter
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.scene.scene import body_parts
from hyster_ilp.scoring.matching import Score, total

# Clauses take many times as long to search for as a scorecard. On more samples than this they are tried only where a
# scorecard does so well that the event may have an exact definition, which is what clauses are best at.
_MANY_SAMPLES, _NEARLY_EXACT = 150_000, 0.9
# Keypoints make the table far wider, and widest where the labels name nobody and a clause must find the animals.
_MANY_POSES, _EXACT = 30_000, 0.98
_FAR_AHEAD = 0.02  # of F1: more than a rule may give up for being shorter


def clauses(problem: Problem, settings: SearchSettings, folds: int, rivals: Sequence[Candidate]) -> list[Candidate]:
    """One candidate, since this search settles its own size."""
    if not _worth_searching(problem, settings, rivals):
        return []
    objective, examples = problem.objective(settings), problem.examples
    started = time.perf_counter()
    theory = problem.parts.search(objective)
    seconds, score = time.perf_counter() - started, objective.score(theory)
    if not theory.clauses or not beats_guessing(score, (examples.label >= 0).sum() / examples.weight.sum()):
        raise NoRule(_why_nothing(problem, objective))
    # Cross-validating takes most of the time, and would only lower a score that is beaten already.
    if not settings.conditions and any(_is_far_ahead(own, score) for own in rivals):
        return []
    remarks = [OUT_OF_TIME] if objective.out_of_time else []
    folds, held_out = min(folds, max(examples.bouts or examples.reachable, 2)), None  # each needs an event to hold out
    try:
        if folds:
            held_out = cross_validate(problem, objective, folds, reporting(range(folds), "Cross-validating", folds))
    except CutShort as reason:
        remarks.append(f"Cross-validation was cut short: {reason}.")
        if not rivals:
            warn(f"The rule for {problem.task.event} has no held-out score. {remarks[-1]}")
    if held_out is not None and len(problem.task.positives) < FEW_LABELS and not as_score(held_out).hits:
        raise NoRule(_why_nothing(problem, objective))
    found = replace(objective.hypothesis(theory), remarks=tuple(remarks), search_seconds=seconds)
    return [Candidate(found, total([score, Score(misses=examples.unreachable)]), held_out)]


def _is_far_ahead(rival: Candidate, fitted: Score) -> bool:
    return rival.held_out is not None and as_score(rival.held_out).f1 > fitted.f1 + _FAR_AHEAD


def _worth_searching(problem: Problem, settings: SearchSettings, rivals: Sequence[Candidate]) -> bool:
    task = problem.task
    if not rivals or not task.lasting or task.background.statements:  # only clauses can use the background
        return True
    if sum(own.hypothesis.search_seconds for own in rivals[:1]) > settings.time_limit / 2:  # a table takes longer
        return False
    many, nearly_exact = _MANY_SAMPLES, _NEARLY_EXACT
    if body_parts(task.scenes):
        many, nearly_exact = _MANY_POSES if task.objects else 0, _EXACT
    small = (own for own in rivals if own.hypothesis.size <= settings.max_conditions)
    return sum(len(scene.time) for scene in task.scenes) <= many or any(own.fitted.f1 >= nearly_exact for own in small)


def _why_nothing(problem: Problem, objective: Objective) -> str:
    task, examples = problem.task, problem.examples
    if (reachable := examples.reachable) < examples.labels / 2:
        return (
            f"Only {reachable:,} of {counted(examples.labels, 'label')} for {task.event} fall where their objects are "
            "in view, and no rule fits those. Do the labels and the tracks count the same frames?"
        )
    if len(task.positives) < FEW_LABELS:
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
