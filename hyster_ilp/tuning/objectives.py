"""What tuning maximises."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.history import History
from hyster_ilp.engine.replay import Replay, Values
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import Score, total
from hyster_ilp.scoring.scorer import Scorer

_MOST_REMEMBERED = 300_000  # scores of histories, which would otherwise outlive the replay's own memory of them


class Objective(Protocol):
    """The score of some values of the thresholds, on one set of scenes."""

    replay: Replay

    def __call__(self, values: Values) -> float: ...


class Goal(NamedTuple):
    name: str
    scenes: Sequence[Scene]  # those that can be scored
    objective_on: Callable[[Sequence[Scene]], Objective]  # for any part of them
    terms: object  # what the scores depend on besides the rules and the scenes


def event_f1(scorer: Scorer, rules: Program, engine: Engine) -> Goal:
    if not scorer.matchings:
        raise HysterError(f"The labels name none of the events that the rules define: {some(rules.events)}.")
    terms = [scorer.labels, scorer.matchings]
    return Goal("event F1", scorer.scenes, lambda scenes: EventF1(scenes, scorer, rules, engine), terms)


class EventF1:
    """The mean over the events that are both defined and labelled. A scene is scored once for each of its histories."""

    def __init__(self, scenes: Sequence[Scene], scorer: Scorer, rules: Program, engine: Engine) -> None:
        """The scenes are already on the rules' step."""
        self.replay, self._rules = Replay(scenes, rules, engine), rules
        self._truths = [scorer.truths(scene.name) for scene in scenes]
        self._scores: dict[History, list[Score]] = {}

    def __call__(self, values: Values) -> float:
        if len(self._scores) > _MOST_REMEMBERED:
            self._scores.clear()
        histories = self.replay.histories(values)
        for scene, truths, history in zip(self.replay.scenes, self._truths, histories, strict=True):
            if history not in self._scores:
                detected = history.events(scene, self._rules)
                self._scores[history] = [truth.score(detected) for truth in truths.values()]
        by_event = zip(*map(self._scores.__getitem__, histories), strict=True)
        return sum(total(scores).f1 for scores in by_event) / len(self._truths[0])
