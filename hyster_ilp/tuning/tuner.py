"""Tuning a rule set's thresholds on some scenes, and trying the result on the others."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from importlib.metadata import version
from pathlib import Path

import numpy as np

from hyster_ilp.base.errors import counted
from hyster_ilp.base.executor import Jobs
from hyster_ilp.base.files import shipped
from hyster_ilp.logic.parts import thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.folds import hold_out
from hyster_ilp.scoring.scorer import warn_if_fitted
from hyster_ilp.tuning.objectives import Goal
from hyster_ilp.tuning.search import Schedule, Values
from hyster_ilp.tuning.study import Trials


@dataclass(frozen=True)
class Change:
    scenes: int
    before: float
    after: float


@dataclass(frozen=True)
class Tuned:
    rules: Program
    objective: str
    start: dict[str, int]
    values: dict[str, int]
    searched: Change
    held_out: Change | None
    trials: int
    resumed: int  # of those, how many were already stored
    fitted_before: int  # how many of the held-out scenes the rules had been learned or tuned on

    @property
    def text(self) -> str:
        lines = [f"% Thresholds tuned for {self.objective}."]
        for kind, change in (("searched", self.searched), ("held-out", self.held_out)):
            if change:
                lines.append(
                    f"% On {counted(change.scenes, f'{kind} scene')}: from {change.before:.3f} to {change.after:.3f}."
                )
        if self.fitted_before:
            lines.append(f"% The rules had already been fitted on {self.fitted_before:,} of the held-out scenes.")
        return "\n".join([*lines, "", self.rules.text()])


def tune_for(goal: Goal, rules: Program, plan: Schedule, storage: Path | None, jobs: Jobs) -> Tuned:
    warn_if_fitted(rules, [scene.name for scene in goal.scenes])
    searched, held_out = hold_out(goal.scenes, plan.settings.holdout, plan.seed)
    objective, start = goal.objective_on(searched), thresholds_of(rules)
    trials = Trials(objective, storage, _fingerprint(searched, rules, goal.terms), jobs)
    with trials.executor:
        values = plan.run(trials, start, objective.replay.bounded_by)

    def change(on: Sequence[Scene], score: Callable[[Values], float]) -> Change:
        return Change(len(on), score(start), score(values))

    moved = {name: value for name, value in values.items() if value != start[name]}
    return Tuned(
        rules.fitted_on(searched).with_constants(moved),
        goal.name,
        start,
        values,
        change(searched, trials.score),
        change(held_out, goal.objective_on(held_out)) if held_out else None,
        len(trials),
        trials.resumed,
        sum(scene.name in rules.assumptions.fitted_on for scene in held_out),
    )


def _fingerprint(scenes: Sequence[Scene], rules: Program, terms: object) -> str:
    """Changes with anything that could change a trial's score."""
    digest = hashlib.sha256(repr([version("hyster-ilp"), rules.text(), terms]).encode())
    for path in sorted(shipped("background").glob("**/*.lp")):
        digest.update(path.read_bytes())
    for scene in (world for own in scenes for world in (own, *own.variants.values())):
        states = {name: values.tolist() for name, values in scene.states.items()}
        described = [scene.name, scene.objects, scene.clock, scene.space, scene.attributes, scene.landmarks, states]
        digest.update(repr([*described, [*scene.variants], [*scene.numbers]]).encode())
        for array in (scene.owner, scene.time, scene.position, *scene.numbers.values()):
            digest.update(np.ascontiguousarray(array).tobytes())
    return digest.hexdigest()[:32]
