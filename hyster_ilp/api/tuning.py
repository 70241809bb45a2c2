"""Tuning a rule set's thresholds on questions or on labels."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.api.loading import for_questions
from hyster_ilp.api.settings import Settings
from hyster_ilp.logic.parts import independent_parts, thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.scorer import Scorer
from hyster_ilp.tuning.objectives import event_f1
from hyster_ilp.tuning.search import schedule
from hyster_ilp.tuning.tuner import Tuned, tune_for

if TYPE_CHECKING:
    from hyster_ilp.domains.clevrer.formats.questions import Question


def tune(
    scenes: Sequence[Scene],
    rules: Program,
    *,
    questions: "Sequence[Question] | None" = None,
    labels: Events | None = None,
    storage: Path | None = None,
    settings: Settings | None = None,
) -> Tuned:
    """Search the rules' whole-number constants.

    Parameters
    ----------
    scenes, rules
        The tracks, of which `tuning.holdout` are kept from the search, and the rules to start from.
    questions, labels
        What is maximised: accuracy if there are questions, and otherwise the labelled events' mean F1.
    storage
        An Optuna journal, from which a search of the same rules and data resumes.
    settings
        `tuning`, `tolerance` and `seed` steer the search.

    Returns
    -------
    Tuned
        The rules with their new constants, and the scores before and after.
    """
    settings = settings or Settings()
    # Effects may tie thresholds together, so they come before the thresholds are grouped.
    run = rules if questions is None else for_questions(rules, settings)
    plan = schedule([list(thresholds_of(part)) for part in independent_parts(run)], settings.tuning, settings.seed)
    # Each worker measures and solves for itself what one process would remember, so by default there are none.
    engine, jobs = settings.engine, settings.workers or 1
    with settings.limits.applied():
        if questions is not None:
            from hyster_ilp.domains.clevrer.questions.objective import question_accuracy

            return tune_for(
                question_accuracy(scenes, questions, run, engine, settings.answers), run, plan, storage, jobs
            )
        scorer = Scorer(rules, labels or [], engine.prepare(scenes, rules), settings.tolerance)
        tuned = tune_for(event_f1(scorer, rules, engine), rules, plan, storage, jobs)
        if tuned.searched.after < 1:
            scorer.warn_of_order(engine.detect(scenes, tuned.rules))
        return tuned
