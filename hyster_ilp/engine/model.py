"""What a program derives in some scenes. Each part is computed when it is first asked for."""

from collections.abc import Collection, Iterator, Mapping, Sequence
from functools import lru_cache

import numpy as np

from hyster_ilp.base.arrays import Ints, changes, sorted_set
from hyster_ilp.engine.compiler import Compiled, compiled
from hyster_ilp.engine.history import History
from hyster_ilp.engine.joins.conditions import Lookup
from hyster_ilp.engine.joins.database import WINDOW, Database
from hyster_ilp.engine.joins.evaluation import ROW, SCENE, Table, codes_of, evaluate
from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.runs import Runs
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Fn, Signature, Var, plain_text
from hyster_ilp.space import MEASURES, RELATIONS

_OBJECT = Signature("object", 1)
_MOST_QUERIES = 4096  # whose plans are kept


def compiled_once(rules: Program, fast: bool = True) -> Compiled:
    """A job asks for the same one batch after batch."""
    return _compiled(rules, fast, (*MEASURES.values(), *RELATIONS.values()))


@lru_cache(maxsize=4)
def _compiled(rules: Program, fast: bool, _registered: object) -> Compiled:
    return compiled(rules, fast)


class Model(Database):
    def __init__(self, rules: Program, facts: SceneFacts, window: int = WINDOW, fast: bool = True) -> None:
        """The facts are of scenes that `Engine.prepare` has checked against the rules."""
        super().__init__(facts, window)
        self.program = compiled_once(rules, fast)

    def __getitem__(self, topic: Topic) -> Runs:
        if topic not in self.results:
            try:
                self.results.update(self.program.stage(topic).run(self, topic))
            except CannotCompile:  # something that shows only in the data, such as a name where a time belongs
                if topic.kind in (Kind.OPERATOR, Kind.INPUT) or (
                    topic.kind == Kind.HELPER and self.program.is_timed(topic)
                ):
                    raise  # clingo has no result in this form, so it takes over from whatever asked for this one
                self.results.update(compiled_once(self.program.rules, fast=False).stage(topic).run(self, topic))
        return self.results[topic]

    def where(
        self, body: Sequence[Item], table: Table, wanted: Sequence[Var], objects: Collection[Var] = (), place: str = ""
    ) -> Iterator[Table]:
        """The rows of the table for which the body holds, with a copy for each value of the wanted variables.

        The table has a `SCENE` column, and one for each variable that is given. A `ROW` column is carried along. The
        columns of `objects` hold tracks, and all others codes. A row may come more than once. This raises
        `CannotCompile` if the body itself is beyond arrays, whatever the program's rules are like.
        """
        given = tuple(name for name in table if name not in (SCENE, ROW))
        if (query := (tuple(body), given, tuple(wanted), frozenset(objects))) not in self.program.queries:
            if len(self.program.queries) > _MOST_QUERIES:
                self.program.queries.clear()
            unseen = tuple(Lookup(_OBJECT, (name,), None) for name in wanted if name in objects and name not in given)
            _, ways = self.program.unfolder.unfold(body, [*dict.fromkeys([*given, *wanted])], place)
            tracks = [name for name in given if name in objects]
            self.program.queries[query] = [plan((*way, *unseen), given, tracks, wanted) for way in ways]
        plans = self.program.queries[query]

        def pieces() -> Iterator[Table]:
            for steps in plans:
                for piece in evaluate(steps, table, self, place):
                    found = {own: piece[own] if own in objects else codes_of(own, piece, steps, self) for own in wanted}
                    yield {name: piece[name] for name in (SCENE, ROW) if name in piece} | found

        return pieces()

    def outcome(self) -> dict[Topic, Runs]:
        """The events and fluents."""
        for topic in self.program.roots:
            self[topic]
        return {topic: runs for topic, runs in self.results.items() if topic.kind in (Kind.EVENT, Kind.STATE)}

    def histories(self) -> list[History]:
        return list(histories_of(self.outcome(), self.facts, np.arange(len(self.facts.samples.steps))).values())


def histories_of(outcome: Mapping[Topic, Runs], facts: SceneFacts, scenes: Ints) -> dict[int, History]:
    histories = {scene: History() for scene in scenes.tolist()}
    steps = facts.samples.steps
    for topic, runs in sorted(outcome.items(), key=lambda pair: str(pair[0])):
        runs = runs.rows(np.isin(runs.scene, scenes)) if len(scenes) < len(steps) else runs
        if topic.kind == Kind.EVENT:
            keys, times = runs.within(steps).moments()
        else:  # it is switched off at the step after its run, if the scene has one
            bounds = np.column_stack([runs.first, runs.last + 1]).ravel()
            is_seen = bounds < steps[runs.scene].repeat(2)
            keys, times = [key.repeat(2)[is_seen] for key in runs.keys], bounds[is_seen]
        starts = np.flatnonzero(changes(*keys))
        codes = sorted_set(np.concatenate([times[:0], *(key[starts] for key in keys[1:])])).tolist()
        names = {code: plain_text(facts.codes.term(code)) for code in codes}
        label, moments, cuts = plain_text(Fn(topic.name)), times.tolist(), [*starts.tolist(), len(times)]
        for start, stop, scene, *objects in zip(cuts, cuts[1:], *(key[starts].tolist() for key in keys), strict=False):
            own = histories[scene].occurrences if topic.kind == Kind.EVENT else histories[scene].switches
            own[label, *map(names.__getitem__, objects)] = moments[start:stop]
    return histories
