"""A stratum that clingo solves, a scene at a time, with facts for what it reads."""

from collections import defaultdict
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.runs import Runs, merged, no_runs
from hyster_ilp.engine.solver import NotOneAnswerSet
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.topics import HAPPENINGS, Kind, Topic, topic_of
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Parameter, Term

if TYPE_CHECKING:
    from hyster_ilp.engine.plain import PlainProgram

# A fluent is shown where it switches, since it may hold at far more times than that.
_SHOW = """#show happens/2.
#show initially/1.
#show (F,T-1,0) : holdsAt(F,T), not holdsAt(F,T-1).
#show (F,T-1,1) : holdsAt(F,T), not holdsAt(F,T+1).
"""
_PRIVATE = (Kind.HELPER, Kind.EARNED)  # what no history has
_FACTS = {
    Kind.HELPER: "{term}.",
    Kind.INITIALLY: "initially({term}).",
    Kind.EVENT: "happens({term},{first}..{last}).",
    Kind.START: "happens(start({term}),{first}..{last}).",
    Kind.END: "happens(end({term}),{first}..{last}).",
    # Without `clipped`, Axiom 4 would carry it on.
    Kind.STATE: "holdsAt({term},{first}+1..{last}+1). clipped({term},{last}+1).",
}


@dataclass(eq=False)
class Solved(Stage):
    rules: Program
    statements: Sequence[Statement] | None  # None for the whole program
    topics: set[Topic]
    inputs: set[Topic]
    suspects: Callable[[], list[str]]  # the places of the rules to blame if there is not one answer set
    _latest: "tuple[dict[str, int], PlainProgram] | None" = field(default=None, init=False)

    @property
    def reads(self) -> set[Topic]:
        return self.inputs

    @property
    def parameters(self) -> set[str]:
        return {name for name, constant in self.rules.constants.items() if isinstance(constant.value, Parameter)}

    def run(self, database: Database, topic: Topic) -> dict[Topic, Runs]:
        from hyster_ilp.engine.plain import PlainProgram  # most programs never need it

        values = {name: database.parameters[name] for name in self.parameters}
        if self._latest is None or self._latest[0] != values:
            self._latest = values, PlainProgram(self.rules.with_constants(values), self.statements)
        # The whole program's helpers can be large, and only a learner asks for them.
        with_helpers = self.statements is not None or topic.kind in _PRIVATE
        wanted = {own for own in {*self.topics, topic} if with_helpers or own.kind not in _PRIVATE}
        show = _SHOW + "".join(
            f"#show {own.name}/{own.arity}.\n" if own.kind == Kind.HELPER else "#show earns/4.\n"
            for own in wanted
            if own.kind in _PRIVATE
        )
        rows: defaultdict[Topic, list[list[int]]] = defaultdict(list)
        for number, scene in enumerate(database.facts.samples.scenes):
            given = "\n".join(line for own in self.inputs for line in _facts(own, database, number))
            try:
                shown = self._latest[1].solve(scene, f"{given}\n{show}")
            except NotOneAnswerSet as error:
                raise NotOneAnswerSet(error.found, error.scene, self.suspects()) from None
            for own, arguments in _read(shown):
                if own in wanted or self.statements is None:
                    rows[own].append([number, *map(database.facts.codes.code, arguments)])
        return {own: _as_runs(own, rows[own]) for own in wanted | rows.keys()}


def _facts(topic: Topic, database: Database, scene: int) -> Iterator[str]:
    runs = database[topic]
    runs = runs.rows(np.arange(*np.searchsorted(runs.scene, [scene, scene + 1])))
    for first, last, *codes in zip(*(own.tolist() for own in (runs.first, runs.last, *runs.keys[1:])), strict=True):
        arguments: tuple[Term, ...] = tuple(map(database.facts.codes.term, codes))
        if topic.kind == Kind.EARNED:
            yield f"earns({Fn(topic.name, arguments[:-2])},{arguments[-2]},{arguments[-1]},{first}..{last})."
        elif topic.kind == Kind.HELPER and len(arguments) < topic.arity:
            yield f"{Fn(topic.name, (*arguments, Fn(f'{first}..{last}')))}."
        else:
            yield _FACTS[topic.kind].format(term=Fn(topic.name, arguments), first=first, last=last)


def _read(shown: Sequence[Term]) -> Iterator[tuple[Topic, Sequence[int | Fn]]]:
    """The arguments of a state end with a time, and with 0 if it is a run's first, or 1 if its last."""
    for atom in shown:
        bound: Sequence[Term] = ()
        if isinstance(atom, Fn) and not atom.name:
            fluent, *bound = atom.args
            atom = Fn("holdsAt", (fluent, 0))
        if isinstance(atom, Fn) and (found := topic_of(atom)):
            topic, arguments = found
            values = [own for own in (*arguments, *bound) if isinstance(own, int | Fn)]
            if topic.kind not in (*HAPPENINGS, Kind.EARNED) or isinstance(values[-1], int):
                yield topic, values


def _as_runs(topic: Topic, rows: Sequence[list[int]]) -> Runs:
    if not rows:
        return no_runs(topic.keys)
    columns = list(np.array(sorted(rows), dtype=np.int64).T)
    if topic.kind == Kind.STATE:
        *keys, time, _ = columns
        return Runs(tuple(key[::2] for key in keys), time[::2], time[1::2])
    if topic.kind in (*HAPPENINGS, Kind.EARNED):
        return merged(columns[:-1], columns[-1], columns[-1])
    return merged(columns, np.zeros_like(columns[0]), np.zeros_like(columns[0]))
