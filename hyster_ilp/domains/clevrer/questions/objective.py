"""Accuracy on questions, as what tuning maximises. A scene is asked again only for a history that it has not had."""

from collections.abc import Sequence
from dataclasses import replace

from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.formats.tracks import scene_name
from hyster_ilp.domains.clevrer.questions.answers import Stage, compile_questions, given_roll_outs, may_simulate
from hyster_ilp.domains.clevrer.questions.settings import AnswerSettings
from hyster_ilp.domains.clevrer.variants import FUTURE, removals
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.history import History
from hyster_ilp.engine.replay import Replay, Values
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene
from hyster_ilp.tuning.objectives import Goal


def question_accuracy(
    scenes: Sequence[Scene], questions: Sequence[Question], rules: Program, engine: Engine, settings: AnswerSettings
) -> Goal:
    answered = [question for question in questions if question.truth is not None]
    if not answered:
        raise HysterError("The questions come with no answers, so there is nothing to score thresholds by.")

    # No threshold can help a question that needs a roll-out which is not there.
    kinds = {
        "predictive": any(FUTURE in scene.variants for scene in scenes),
        "counterfactual": any(map(removals, scenes)),
    }
    answered = [question for question in answered if kinds.get(question.kind, True)]

    def about(some_scenes: Sequence[Scene]) -> list[Question]:
        names = {name for scene in some_scenes for name in (scene.name, scene_name(scene.name))}
        return [question for question in answered if question.scene in names]

    asked = {question.scene for question in answered}
    usable = [scene for scene in scenes if {scene.name, scene_name(scene.name)} & asked]
    if not usable:
        raise HysterError(f"The questions are about other scenes than the tracks: {some(sorted(asked))}.")
    if unused := len(questions) - len(about(usable)):
        warn(f"Left out {counted(unused, 'question')} with no answer, no tracks or no roll-out.")
    return Goal(
        "question accuracy",
        usable,
        lambda chosen: QuestionAccuracy(chosen, about(chosen), rules, engine, settings),
        [questions, settings],
    )


class QuestionAccuracy:
    """Questions that need our own roll-outs are left out: each trial would have to simulate them again."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        questions: Sequence[Question],
        rules: Program,
        engine: Engine,
        settings: AnswerSettings | None = None,
    ) -> None:
        compiled, refused = compile_questions(questions, scenes, rules)
        queries = {
            scene: kept
            for scene, own in compiled.items()
            if (kept := [query for query in own if not may_simulate(query, given_roll_outs(scene, own), scene)])
        }
        if not queries:
            reason = refused[0].problem if 0 in refused else "The tracks hold no roll-out for it."
            raise HysterError(f"None of the questions can be answered. The first: {reason}")
        self._stage = Stage(queries, rules, engine, replace(settings or AnswerSettings(), given_roll_outs=True))
        self._questions = len(refused) + sum(map(len, queries.values()))
        self.replay = Replay(self._stage.scenes, rules, engine)
        self._right: dict[tuple[History, ...], int] = {}

    def __call__(self, values: Values) -> float:
        histories, stage = self.replay.histories(values), self._stage
        keys = [
            (history, *(histories[place] for place in roll_outs.values()))
            for history, roll_outs in zip(histories, stage.roll_outs, strict=False)
        ]
        new = [index for index, key in enumerate(keys) if key not in self._right]
        replies = stage.replies(new, histories)
        for index in new:
            self._right[keys[index]] = sum(replies[query.place].is_right for query in stage.queries[index])
        return sum(map(self._right.__getitem__, keys)) / self._questions
