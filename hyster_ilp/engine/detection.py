"""Running a rule set on scenes."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from functools import partial
from itertools import chain

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.executor import Jobs, run_all
from hyster_ilp.base.limits import Limits, in_force
from hyster_ilp.base.tasks import CARRIED
from hyster_ilp.engine.history import History
from hyster_ilp.engine.joins.database import WINDOW
from hyster_ilp.engine.model import Model, compiled_once
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.stages.rules import Fallback
from hyster_ilp.logic.checks import check_rules
from hyster_ilp.logic.fit import check_fit
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space.sharing import own_definitions

_SCENES_IN_A_BATCH = 64
_ROWS_IN_A_BATCH = 50_000
CARRIED.append(own_definitions)


class DoNotFit(HysterError):
    """The rules ask for something that none of these scenes has."""


@dataclass(frozen=True)
class Engine:
    """How to run rules. The events do not depend on `jobs`, `window` or `fast`."""

    interpolate: bool = False
    jobs: Jobs = 1
    window: int = WINDOW
    fast: bool = True
    limits: Limits | None = None  # by default those in force
    witnesses: Sequence[Scene] = ()  # other scenes of the same job, whose attributes and shapes the rules may rely on

    def prepare(self, scenes: Sequence[Scene], rules: Program) -> list[Scene]:
        """Check the rules against the scenes, and put the scenes on the rules' time step."""
        prepared = [rules.assumptions.conform(scene, self.interpolate) for scene in scenes]
        others = [rules.assumptions.conform(scene, self.interpolate) for scene in self.witnesses]
        try:
            check_rules(rules, [*prepared, *others])
        except HysterError as error:
            raise DoNotFit(str(error)) from None
        check_fit(rules, prepared)
        return prepared

    def histories(self, prepared: Sequence[Scene], rules: Program) -> Iterator[History]:
        work = partial(_run, rules, self.window, self.fast, self.limits or in_force.get())
        return chain.from_iterable(run_all(work, batches(prepared), "Detecting", self.jobs))

    def fallbacks(self, rules: Program) -> list[Fallback]:
        """The rules that send their strata to clingo, and why. With `fast` off, that is not their doing."""
        return list(compiled_once(rules, self.fast).fallbacks)

    def detect(self, scenes: Sequence[Scene], rules: Program) -> Events:
        prepared = self.prepare(scenes, rules)
        return events_of(prepared, self.histories(prepared, rules), rules)


def events_of(prepared: Sequence[Scene], histories: Iterable[History], rules: Program) -> Events:
    return [event for scene, history in zip(prepared, histories, strict=True) for event in history.events(scene, rules)]


def batches(scenes: Sequence[Scene]) -> list[list[Scene]]:
    """Short scenes are measured and solved together."""
    grouped: list[list[Scene]] = []
    rows = _ROWS_IN_A_BATCH
    for scene in scenes:
        size = max(len(scene.time), scene.clock.count)
        if not grouped or rows + size > _ROWS_IN_A_BATCH or len(grouped[-1]) == _SCENES_IN_A_BATCH:
            grouped.append([])
            rows = 0
        grouped[-1].append(scene)
        rows += size
    return grouped


def _run(rules: Program, window: int, fast: bool, limits: Limits, scenes: list[Scene]) -> list[History]:
    with limits.applied():
        return Model(rules, SceneFacts(scenes, rules.assumptions, rules.symbols), window, fast).histories()
