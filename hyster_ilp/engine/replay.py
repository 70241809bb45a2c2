"""Running one rule set on the same scenes with many thresholds.

What does not depend on a threshold is measured once. A scene is solved again only for runs that it has not had before.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.evaluation import SCENE, Table, evaluate
from hyster_ilp.engine.history import History
from hyster_ilp.engine.planning import Assign, Plan, parameters
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.splitting import NOW, Conditions, SplitRules, split
from hyster_ilp.engine.windows import WindowSolver, as_runs
from hyster_ilp.logic.parts import independent_parts, thresholds_of
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Compare, Parameter, Var, variables
from hyster_ilp.scene.scene import Scene

Values = Mapping[str, int]
MAX_KEPT_ROWS = 4_000_000  # for one clause; past this its measures are computed in each trial
_SCENES_IN_A_CALL = 128
_MOST_REMEMBERED = 300_000  # histories
_MIX = np.uint64(0x9E3779B97F4A7C15)


class Replay:
    def __init__(self, scenes: Sequence[Scene], rules: Program, engine: Engine) -> None:
        """The scenes are already on the rules' step."""
        self.scenes = scenes
        self._facts = SceneFacts(scenes, rules.assumptions, rules.symbols)
        self._parts = [_Part(part, self._facts, engine) for part in independent_parts(rules)]
        self._whole: dict[tuple[History, ...], History] = {}

    def histories(self, values: Values) -> list[History]:
        """A scene whose history is one that it had before gets the very same object."""
        self._facts.parameters = values
        if len(self._whole) > _MOST_REMEMBERED:
            self._whole.clear()
        keys = list(zip(*(part.histories(values) for part in self._parts), strict=True))
        for key in keys:
            if key not in self._whole:
                self._whole[key] = History(
                    {event: times for history in key for event, times in history.occurrences.items()},
                    {fluent: times for history in key for fluent, times in history.switches.items()},
                )
        return [self._whole[key] for key in keys]

    def bounded_by(self, name: str) -> Ints:
        """The values that the threshold is compared with, as far as they are known without solving."""
        found = [values for part in self._parts for clause in part.clauses for values in clause.bounded_by(name)]
        return np.concatenate([np.empty(0, dtype=np.int64), *found])


class _Clause:
    def __init__(self, conditions: Conditions, facts: SceneFacts, window: int, stop: int) -> None:
        self._conditions, self._facts, self._window = conditions, facts, window
        self._names = sorted(set().union(*map(parameters, conditions.plan.steps)))
        self._latest: tuple[list[int], Ints, Ints] | None = None
        scene, time = facts.samples.times(stop=stop)
        self._start: Table = {SCENE: scene, NOW: time}
        self._rest = conditions.plan
        fixed, rest = conditions.plan.cut()
        pieces, rows = [], 0
        for piece in evaluate(fixed, self._start, facts, conditions.where):
            pieces.append(piece)
            if (rows := rows + len(piece[SCENE])) > MAX_KEPT_ROWS:
                break
        self._measured = (
            {name: np.concatenate([piece[name] for piece in pieces]) for name in pieces[0]}
            if pieces
            else {SCENE: scene[:0]}
        )
        if rows <= MAX_KEPT_ROWS:
            self._start, self._rest = self._measured, rest

    def runs(self, values: Values) -> tuple[Ints, Ints]:
        """The runs, and for each scene a hash of its own."""
        own = [values[name] for name in self._names]
        if self._latest is None or self._latest[0] != own:
            satisfied = evaluate(self._rest, self._start, self._facts, self._conditions.where)
            rows = as_runs(self._conditions, satisfied, self._window)
            hashes = np.zeros(len(self._facts.samples.scenes), dtype=np.int64)
            np.add.at(hashes, rows[:, 1], _hashed(list(rows.T)))
            self._latest = own, rows, hashes
        return self._latest[1:]

    def bounded_by(self, name: str) -> Iterator[Ints]:
        value, plan = Var("#bounded"), self._conditions.plan
        for step in plan.steps:
            if isinstance(step, Compare) and Parameter(name) in (step.left, step.right):
                measure = Assign(value, step.right if step.left == Parameter(name) else step.left)
                if not parameters(measure) and (needed := frozenset(variables(measure.term))) <= self._measured.keys():
                    reading = Plan((measure,), (needed, frozenset([value])), plan.objects)
                    yield from (
                        piece[value] for piece in evaluate(reading, self._measured, self._facts, self._conditions.where)
                    )


@dataclass
class _Part:
    rules: Program
    facts: SceneFacts
    engine: Engine
    clauses: list[_Clause] = field(default_factory=list)

    def __post_init__(self) -> None:
        self._names = list(thresholds_of(self.rules))
        self._split = (
            split(self.rules.with_constants({name: Parameter(name) for name in self._names}))
            if self.engine.fast
            else None
        )
        self._latest: tuple[dict[str, int], list[History]] | None = None
        self._by_runs: dict[tuple[int, int], History] = {}
        self._by_content: dict[tuple[int, str], History] = {}
        if self._split:
            steps = int(self.facts.samples.steps.max())
            self.clauses = [
                *(_Clause(conditions, self.facts, 1, stop=1) for conditions in self._split.initially),
                *(_Clause(conditions, self.facts, self.engine.window, steps) for conditions in self._split.conditions),
            ]

    def histories(self, values: Values) -> list[History]:
        own = {name: values[name] for name in self._names}
        if self._latest is None or self._latest[0] != own:
            if len(self._by_runs) + len(self._by_content) > _MOST_REMEMBERED:
                self._by_runs, self._by_content = {}, {}
            self._latest = own, self._from_runs(self._split, own) if self._split else self._afresh(own)
        return self._latest[1]

    def _afresh(self, values: Values) -> list[History]:
        found = replace(self.engine, jobs=1).histories(self.facts.samples.scenes, self.rules.with_constants(values))
        return [self._shared(scene, history) for scene, history in enumerate(found)]

    def _from_runs(self, rules: SplitRules, values: Values) -> list[History]:
        found = [clause.runs(values) for clause in self.clauses]
        scenes = np.arange(len(self.facts.samples.scenes))
        keys = list(enumerate(_hashed([scenes, *(hashes for _, hashes in found)]).tolist()))
        new = [key for key in keys if key not in self._by_runs]
        for start in range(0, len(new), _SCENES_IN_A_CALL):
            batch = new[start : start + _SCENES_IN_A_CALL]
            wanted = np.zeros(len(scenes), dtype=bool)
            wanted[[scene for scene, _ in batch]] = True
            rows = [runs[wanted[runs[:, 1]]] for runs, _ in found]
            solver = WindowSolver(rules, self.facts.samples, rows[: len(rules.initially)], self.engine.window)
            solver.advance(rows[len(rules.initially) :])
            self._by_runs |= {key: self._shared(key[0], solver.histories[key[0]]) for key in batch}
        return [self._by_runs[key] for key in keys]

    def _shared(self, scene: int, history: History) -> History:
        content = [sorted((key, sorted(times)) for key, times in found.items()) for found in vars(history).values()]
        return self._by_content.setdefault((scene, str(content)), history)


def _hashed(columns: list[Ints]) -> Ints:
    """64 well-mixed bits for each row."""
    mixed = np.zeros(len(columns[0]), dtype=np.uint64)
    for column in columns:
        mixed += column.astype(np.uint64) + _MIX
        for shift in (30, 27, 31):
            mixed = (mixed ^ (mixed >> np.uint64(shift))) * _MIX
    return mixed.view(np.int64)
