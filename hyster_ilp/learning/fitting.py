"""What the native learner does: gather rules of each form, choose one, and say if it is not to be trusted."""

from collections.abc import Callable, Sequence
from dataclasses import replace

from hyster_ilp.base.errors import warn
from hyster_ilp.learning.choice import Candidate, NoRule, choose
from hyster_ilp.learning.clause_form import clauses
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.scorecards.form import scorecards
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.scoring.matching import Score

# A form is given the folds, and the candidates that earlier forms found. It raises NoRule if it knows why it has none.
Form = Callable[[Problem, SearchSettings, int, Sequence[Candidate]], list[Candidate]]
FORMS: list[tuple[str, Form]] = [("scorecard", scorecards), ("clauses", clauses)]
_POOR = 0.5  # F1: below this a rule makes more than two mistakes for each hit
_SAMPLING_ERROR = 0.02  # of F1: the usual gap between the search's own count and the rule's


def fit(problem: Problem, settings: SearchSettings, folds: int, form: str = "auto") -> Hypothesis:
    task, candidates = problem.task, list[Candidate]()
    reason = NoRule(f"No {form} fits the labels for {task.event}. Try learner.form=auto.")
    for search in (search for name, search in FORMS if form in ("auto", name)):
        try:
            candidates = [*search(problem, settings, folds, candidates), *candidates]
        except NoRule as refusal:
            reason = refusal
    if not candidates:
        raise reason
    return choose(candidates, len(task.positives), settings.conditions, settings.miss_weight).hypothesis


def with_unseen_alarms(found: Hypothesis, on_own_labels: Score) -> Hypothesis:
    """A search on a sample can miss false alarms, and so can its cross-validation. Running the rule shows them."""
    checked, searched = found.cross_validated, found.chosen.fitted
    if checked is None or on_own_labels.f1 > searched.f1 - _SAMPLING_ERROR:
        return found
    run, expected = (own.false_alarms / max(own.hits + own.misses, 1) for own in (on_own_labels, searched))
    unseen = round(max(run - expected, 0) * (checked.hits + checked.misses))
    return replace(found, cross_validated=checked._replace(false_alarms=checked.false_alarms + unseen))


def warn_if_weak(event: str, found: Hypothesis, on_own_labels: Score) -> None:
    fitted, held_out = on_own_labels.f1, found.chosen.cross_validated
    if held_out is not None and (checked := held_out.f1) < fitted / 2:
        warn(
            f"The rule for {event} has F1 {fitted:.2f} on its own labels, but {checked:.2f} cross-validated. "
            "It may not carry over: label more events."
        )
    elif fitted < _POOR:
        warn(
            f"The rule for {event} fits even its own labels poorly, with F1 {fitted:.2f}. "
            "The tracks may not show what tells this event apart, or the labels may not agree with each other."
        )
