"""The fast path: NumPy finds the runs of each clause's conditions, and clingo solves a window of them at a time."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Ints, changes, runs
from hyster_ilp.base.progress import reporting
from hyster_ilp.engine.evaluation import SCENE, Table, evaluate
from hyster_ilp.engine.history import Ground, History
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.solver import NotOneAnswerSet, solve
from hyster_ilp.engine.splitting import NOW, Conditions, SplitRules
from hyster_ilp.logic.rule_file import background_text
from hyster_ilp.space import Samples

WINDOW = 128  # steps; the search for each fluent's next change point is quadratic in it
_WINDOWS_MEASURED_AT_ONCE = 8


def find_runs(conditions: Conditions, facts: SceneFacts, start: int, stop: int, window: int) -> Ints:
    scene, time = facts.samples.times(start, stop)
    return as_runs(conditions, evaluate(conditions.plan, {SCENE: scene, NOW: time}, facts, conditions.where), window)


def as_runs(conditions: Conditions, satisfied: Iterable[Table], window: int) -> Ints:
    """A row for each run, cut at the windows' edges: its window, scene, tracks, first time and last time."""
    if not (pieces := list(satisfied)):
        return np.empty((0, len(conditions.objects) + 4), dtype=np.int64)
    time, *keys = (np.concatenate([piece[name] for piece in pieces]) for name in (NOW, SCENE, *conditions.objects))
    keys, first, last = runs([time // window, *keys], time % window)
    if conditions.first_only:
        return np.column_stack([*keys, first, first])[changes(*keys)]
    return np.column_stack([*keys, first, last])


def run_windows(rules: SplitRules, facts: SceneFacts, window: int = WINDOW) -> list[History]:
    initial = [find_runs(conditions, facts, 0, 1, 1) for conditions in rules.initially]
    solver = WindowSolver(rules, facts.samples, initial, window)
    block = window * _WINDOWS_MEASURED_AT_ONCE
    starts = range(0, int(facts.samples.steps.max()), block)
    for start in reporting(starts, "Detecting", len(starts)) if len(starts) > 1 else starts:
        solver.advance([find_runs(conditions, facts, start, start + block, window) for conditions in rules.conditions])
    return [solver.histories[scene] for scene in range(len(facts.samples.scenes))]


@dataclass(frozen=True)
class _Term:
    scene: int
    tracks: tuple[int, ...]
    ground: Ground


class WindowSolver:
    """The fluents that hold at the end of one window hold initially in the next."""

    def __init__(self, rules: SplitRules, samples: Samples, initial: Sequence[Ints], window: int) -> None:
        """`initial` has the runs at time 0 of each of the rules' `initially` clauses."""
        self._rules, self._samples, self._window = rules, samples, window
        self._logic = "\n".join([background_text("change_points.lp"), background_text("durations.lp"), *rules.logic])
        self._names = {short: signature.name for signature, short in rules.names.items()}
        self._terms: dict[str, _Term] = {}
        # By track, so that a window of a long scene is given only the fluents that can matter in it.
        self._holding: defaultdict[int | None, set[str]] = defaultdict(set)
        self.histories: defaultdict[int, History] = defaultdict(History)
        found = zip(rules.initially, initial, strict=True)
        for fluent in {_atom(conditions.name, row) for conditions, rows in found for row in rows[:, 1:-2].tolist()}:
            self._switch(fluent, -1, on=True)

    def advance(self, found: Sequence[Ints]) -> None:
        """Solve the windows that have runs, given the runs of each of the rules' conditions."""
        by_window: defaultdict[int, list[tuple[str, Ints]]] = defaultdict(list)
        for conditions, rows in zip(self._rules.conditions, found, strict=True):
            for piece in np.split(rows, np.flatnonzero(changes(rows[:, 0]))[1:]):
                if len(piece):
                    by_window[int(piece[0, 0])].append((conditions.name, piece[:, 1:]))
        for index in sorted(by_window):
            self._record(self._solve(by_window[index]), index * self._window)

    def _solve(self, found: list[tuple[str, Ints]]) -> list[str]:
        scenes = np.unique(np.concatenate([rows[:, 0] for _, rows in found])).tolist()
        tracks = np.unique(np.concatenate([rows[:, 1:-2].ravel() for _, rows in found])).tolist()
        keys = list(self._holding) if self._rules.acts_at_a_distance else [None, *tracks]
        initially = sorted(set().union(*(self._holding[key] for key in keys)))
        program = [self._logic, *(f"initially({fluent})." for fluent in initially), *_facts(found)]
        try:
            return list(map(str, solve("\n".join(program), self._samples.scenes[scenes[0]].name)))
        except NotOneAnswerSet:
            if len(scenes) > 1:  # find the scene to blame
                for scene in scenes:
                    self._solve([(name, rows[rows[:, 0] == scene]) for name, rows in found])
            raise

    def _record(self, shown: Iterable[str], start: int) -> None:
        switches = []
        for atom in shown:
            kind, _, arguments = atom.partition("(")
            text, _, time = arguments[:-1].rpartition(",")
            if kind != "happens":
                switches.append((start + int(time), text, kind == "rises"))
            elif not text.startswith(("start(", "end(")):
                term = self._term(text)
                self.histories[term.scene].occurrences.setdefault(term.ground, []).append(start + int(time))
        for moment, text, on in sorted(switches):
            self._switch(text, moment, on)

    def _switch(self, fluent: str, time: int, on: bool) -> None:
        term = self._term(fluent)
        self.histories[term.scene].switches.setdefault(term.ground, []).append(time)
        for key in term.tracks or [None]:
            (self._holding[key].add if on else self._holding[key].discard)(fluent)

    def _term(self, text: str) -> _Term:
        if text not in self._terms:
            name, _, arguments = text[:-1].partition("(")
            scene, *tracks = map(int, arguments.split(","))
            objects = (self._samples.names[track] for track in tracks)
            self._terms[text] = _Term(scene, tuple(tracks), (self._names[name], *objects))
        return self._terms[text]


def _atom(name: str, numbers: Sequence[int]) -> str:
    return f"{name}({','.join(map(str, numbers))})"


def _facts(found: list[tuple[str, Ints]]) -> Iterator[str]:
    for name, rows in found:
        template = f"{name}({','.join(['%d'] * rows.shape[1])})."
        yield (template * len(rows)) % tuple(rows.ravel().tolist())
