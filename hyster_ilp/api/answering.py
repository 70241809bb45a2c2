"""Answering questions about scenes that have been read."""

from collections.abc import Sequence
from functools import partial

from hyster_ilp.api.loading import for_questions
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.questions.answers import answer_questions
from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene


def answer(
    scenes: Sequence[Scene], questions: Sequence[Question], rules: Program, settings: Settings | None = None
) -> list[Reply]:
    """A reply to each question. One that cannot be answered says why, and does not stop the others."""
    settings = settings or Settings()
    with settings.limits.applied():
        return answer_questions(questions, scenes, for_questions(rules, settings), settings.engine, settings.answers)


def ask(
    scene: Scene,
    text: str,
    rules: Program,
    choices: Sequence[str] = (),
    settings: Settings | None = None,
    why: bool = False,
) -> Reply:
    """Unlike `answer`, this raises an error if there is no answer."""
    settings, explain = settings or Settings(), None
    rules = for_questions(rules, settings)
    if why:
        from hyster_ilp.domains.clevrer.questions.grounds import grounds_of

        explain = partial(grounds_of, rules=rules)
    question = Question(scene.name, 0, text, choices=dict(enumerate(choices)))
    with settings.limits.applied():
        (reply,) = answer_questions([question], [scene], rules, settings.engine, settings.answers, explain)
    if reply.problem:
        raise HysterError(reply.problem)
    return reply
