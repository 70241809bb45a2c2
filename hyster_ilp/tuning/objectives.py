"""What tuning maximises."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.replay import Replay, Values
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.rescoring import Rescorer
from hyster_ilp.scoring.scorer import Scorer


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
    """The mean over the events that are both defined and labelled."""

    def __init__(self, scenes: Sequence[Scene], scorer: Scorer, rules: Program, engine: Engine) -> None:
        """The scenes are already on the rules' step."""
        self.replay = Replay(scenes, rules, engine)
        by_scene = [scorer.truths(scene.name) for scene in scenes]
        truths = {event: [own[event] for own in by_scene] for event in scorer.matchings}
        self._rescorer = Rescorer(self.replay, rules, truths)

    def __call__(self, values: Values) -> float:
        scores = self._rescorer(values)
        return sum(score.f1 for score in scores.values()) / len(scores)
