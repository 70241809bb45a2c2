"""Running one program on the same scenes with many thresholds.

What does not depend on a threshold is measured once, and a trial computes again only what its changes reach.
"""

from collections.abc import Callable, Hashable, Iterable, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Ints, ranges
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.history import History
from hyster_ilp.engine.joins.evaluation import Table, evaluate, joined
from hyster_ilp.engine.joins.steps import Assign, Plan, Step, parameters_of, topics_of
from hyster_ilp.engine.kept_rows import KeptRows
from hyster_ilp.engine.model import Model, histories_of
from hyster_ilp.engine.runs import Runs, concatenated
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.topics import Kind, Topic
from hyster_ilp.logic.parts import thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Compare, Parameter, Var, variables
from hyster_ilp.scene.scene import Scene

Values = Mapping[str, int]
Outcome = dict[Topic, Runs]
_MOST_REMEMBERED = 300_000  # results of single scenes
_BOUNDED = Var("#bounded")


class Replay:
    def __init__(self, scenes: Sequence[Scene], rules: Program, engine: Engine) -> None:
        """The scenes are already on the rules' step."""
        self.scenes = scenes
        open_rules = rules.with_constants({name: Parameter(name) for name in thresholds_of(rules)})
        self._model = _Rerun(open_rules, SceneFacts(scenes, rules.assumptions, rules.symbols), engine)
        self._model.parameters = thresholds_of(rules)
        self._known: dict[tuple[int, int], History] = {}

    def histories(self, values: Values) -> list[History]:
        """A scene whose history is one that it had before gets the very same object."""
        outcome = self.outcome(values)
        if len(self._known) > _MOST_REMEMBERED:
            self._known.clear()
        keys = list(enumerate(self.fingerprints(outcome)))
        new = self.histories_in(outcome, [key[0] for key in keys if key not in self._known])
        self._known.update({keys[scene]: history for scene, history in new.items()})
        return [self._known[key] for key in keys]

    def outcome(self, values: Values) -> Outcome:
        """The events and fluents."""
        self._model.bind(values)
        return self._model.outcome()

    def fingerprints(self, outcome: Outcome) -> list[int]:
        """For each scene, a hash of its share of an outcome, or of a part of one."""
        found = (runs for _, runs in sorted(outcome.items(), key=lambda pair: str(pair[0])))
        return list(_hashes(found, len(self.scenes)).tolist())

    def histories_in(self, outcome: Outcome, scenes: Sequence[int]) -> dict[int, History]:
        return histories_of(outcome, self._model.facts, np.array(scenes)) if scenes else {}

    def bounded_by(self, name: str) -> Ints:
        """The values that the threshold is compared with, as far as they are known before any threshold applies."""
        found: list[Table] = []
        stages = self._model.program.needed_for(self._model.program.roots)
        for clause in (clause for stage in stages for clause in stage.clauses):
            for step in clause.plan.steps:
                if isinstance(step, Compare) and Parameter(name) in (step.left, step.right):
                    measure = Assign(_BOUNDED, step.right if step.left == Parameter(name) else step.left)
                    table = self._model.kept_rows(clause.plan, clause.where).sample()
                    if not parameters_of(measure) and (needed := frozenset(variables(measure.term))) <= table.keys():
                        reading = Plan((measure,), (needed, frozenset([_BOUNDED])), clause.plan.objects)
                        found += evaluate(reading, table, self._model, clause.where)
        return joined(found, [_BOUNDED])[_BOUNDED]


class _Latest(NamedTuple):
    """A plan's latest result, with the thresholds and the digests of the topics that it came from."""

    values: list[int]
    digests: dict[Topic, int]
    runs: Runs


class _Rerun(Model):
    def __init__(self, rules: Program, facts: SceneFacts, engine: Engine) -> None:
        super().__init__(rules, facts, engine.window, engine.fast)
        self._kept: dict[Plan, KeptRows] = {}
        self._thresholds: dict[Topic, set[str]] = {}
        self._latest: dict[Plan, _Latest] = {}
        self._by_scene: dict[Hashable, _SceneMemory] = {}

    def bind(self, values: Values) -> None:
        changed = {name for name, value in values.items() if self.parameters.get(name) != value}
        self.parameters = {**self.parameters, **values}
        stale = [own for own in self.results if own.kind == Kind.POSSIBLE or self._depends_on(own) & changed]
        for topic in stale:
            del self.results[topic]

    def _depends_on(self, topic: Topic) -> set[str]:
        if topic not in self._thresholds:
            self._thresholds[topic] = set().union(*(stage.parameters for stage in self.program.needed_for([topic])))
        return self._thresholds[topic]

    def remembered(self, plan: Plan, compute: Callable[[], Runs]) -> Runs:
        values, latest = [self.parameters[name] for name in plan.parameters], self._latest.get(plan)
        if latest and latest.values == values and all(self[own].digest == was for own, was in latest.digests.items()):
            return latest.runs
        runs = compute()
        # A topic that no row got as far as asking for has not been computed, and need not be now.
        digests = {topic: self.results[topic].digest for topic in plan.topics if topic in self.results}
        self._latest[plan] = _Latest(values, digests, runs)
        return runs

    def head_start(self, plan: Plan, where: str) -> tuple[Plan, Table] | None:
        kept = self.kept_rows(plan, where)
        return (kept.rest, table) if (table := kept.table_for(self.parameters)) else None

    def kept_rows(self, plan: Plan, where: str) -> KeptRows:
        if plan not in self._kept:
            self._kept[plan] = KeptRows(*plan.cut(self._varies), self, where)
        return self._kept[plan]

    def _varies(self, step: Step) -> bool:
        return bool(parameters_of(step)) or any(
            own.kind == Kind.POSSIBLE or self._depends_on(own) for own in topics_of(step)
        )

    def by_scene(
        self, work: Hashable, inputs: Sequence[Runs], compute: Callable[[Ints | None], dict[Topic, Runs]]
    ) -> dict[Topic, Runs]:
        if sum(map(len, self._by_scene.values())) > _MOST_REMEMBERED:
            self._by_scene.clear()
        memory = self._by_scene.setdefault(work, _SceneMemory())
        return memory.results(_hashes(inputs, len(self.facts.samples.scenes)), compute)


class _SceneMemory:
    """The results that each scene had, by a hash of its inputs."""

    def __init__(self) -> None:
        self._numbers: dict[tuple[int, int], int] = {}
        self._kept: dict[Topic, tuple[Runs, Ints]] = {}  # all that were ever found, each run with its number

    def __len__(self) -> int:
        return len(self._numbers)

    def results(self, hashes: Ints, compute: Callable[[Ints], dict[Topic, Runs]]) -> dict[Topic, Runs]:
        keys, known = list(enumerate(hashes.tolist())), len(self._numbers)
        new = [key for key in keys if key not in self._numbers]
        found = compute(np.array([scene for scene, _ in new])) if new else {}
        self._numbers.update({key: known + place for place, key in enumerate(new)})
        numbers = np.array([self._numbers[key] for key in keys])
        for topic, runs in found.items():
            old, theirs = self._kept.get(topic, (runs.rows(numbers[:0]), numbers[:0]))
            self._kept[topic] = concatenated([old, runs]), np.concatenate([theirs, numbers[runs.scene]])
        # Numbers rise along the kept runs, and the chosen ones are in order of scene.
        results = {}
        for topic, (runs, theirs) in self._kept.items():
            start = np.searchsorted(theirs, numbers)
            results[topic] = runs.rows(ranges(start, np.searchsorted(theirs, numbers, side="right") - start)[1])
        return results


def _hashes(all_runs: Iterable[Runs], scenes: int) -> Ints:
    """One for each scene."""
    hashes = np.zeros(scenes, dtype=np.int64)
    for runs in all_runs:
        hashes *= 1_000_003  # so that the same runs in another place give another hash
        np.add.at(hashes, runs.scene, runs.hashes)
    return hashes
