"""What tuning maximises. A scene is scored again only for a history that it has not had before."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Protocol

from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.answers import Stage, compile_questions, given_roll_outs, may_simulate
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.settings import AnswerSettings
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.history import History
from hyster_ilp.engine.replay import Replay, Values
from hyster_ilp.learning.task import tolerance_for
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Matching, Score, is_lasting, total


class Objective(Protocol):
    replay: Replay

    def __call__(self, values: Values) -> float: ...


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


class EventF1:
    """The mean over the events that are both defined and labelled."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        labels: Events,
        events: Sequence[str],
        rules: Program,
        engine: Engine,
        tolerance: float,
    ) -> None:
        prepared = engine.prepare(scenes, rules)
        self.replay, self._rules = Replay(prepared, rules, engine), rules
        self._matchings = [
            Matching(
                event,
                tolerance_for(prepared, tolerance),
                rules.is_symmetric(event),
                is_lasting(label for label in labels if label.event == event),
            )
            for event in events
        ]
        self._labels: dict[str, Events] = {scene.name: [] for scene in scenes}
        for label in labels:
            self._labels.get(label.scene, []).append(label)
        self._scores: dict[History, list[Score]] = {}

    def __call__(self, values: Values) -> float:
        histories = self.replay.histories(values)
        for scene, history in zip(self.replay.scenes, histories, strict=True):
            if history not in self._scores:
                self._scores[history] = self._score(scene, history.events(scene, self._rules))
        by_event = zip(*map(self._scores.__getitem__, histories), strict=True)
        return sum(total(scores).f1 for scores in by_event) / len(self._matchings)

    def _score(self, scene: Scene, detected: Events) -> list[Score]:
        return [matching.score(detected, self._labels[scene.name], [scene]) for matching in self._matchings]
