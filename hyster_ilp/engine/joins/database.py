"""What plans are evaluated against."""

from collections.abc import Callable, Hashable, Mapping, Sequence

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.joins.steps import Plan
from hyster_ilp.engine.runs import Runs, no_runs
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.topics import AROUND_SCENE, IN_SCENE, MARGIN, Kind, Topic
from hyster_ilp.logic.terms import Var

WINDOW = 128  # steps


def steps_as_runs(steps: Ints) -> dict[Topic, Runs]:
    return {
        topic: Runs((np.arange(len(steps)),), np.full(len(steps), -margin), steps - 1 + margin)
        for topic, margin in ((IN_SCENE, 0), (AROUND_SCENE, MARGIN))
    }


class Database:
    """The facts of some scenes, and the results so far."""

    def __init__(self, facts: SceneFacts, window: int = WINDOW) -> None:
        self.facts, self.window = facts, window
        self.parameters: Mapping[str, int] = {}
        self.results = steps_as_runs(facts.samples.steps)
        self.span: tuple[int, int] | None = None  # the times to compute, from and up to, if not all of them

    def __getitem__(self, topic: Topic) -> Runs:
        return self.results[topic]

    def past(self, topic: Topic, arguments: int, steps: int) -> Runs:
        """Its result for so many steps before the times to compute. Before a scene, only what is initial holds."""
        if topic.kind != Kind.STATE:
            return no_runs(arguments)
        initially = self[topic.as_a(Kind.INITIALLY)]
        return Runs(initially.keys, np.full(len(initially), -1), np.full(len(initially), -1))

    # ---- A database that is run again and again, as in tuning, overrides these to keep what has not changed.

    def remembered(self, plan: Plan, compute: Callable[[], Runs]) -> Runs:
        return compute()

    def head_start(self, plan: Plan, where: str) -> tuple[Plan, dict[Var, Ints]] | None:
        """The rest of the plan, and the table that its first steps give."""
        return None

    def by_scene(
        self, work: Hashable, inputs: Sequence[Runs], compute: Callable[[Ints | None], dict[Topic, Runs]]
    ) -> dict[Topic, Runs]:
        """For results that depend only on their own scene's inputs. `compute` takes some scenes, or None for all."""
        return compute(None)
