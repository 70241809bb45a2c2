"""Which atoms are true in a scene. The engine is asked, so a proof cannot differ from what was detected."""

from functools import cached_property, lru_cache
from typing import cast

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.engine.joins.evaluation import ROW, SCENE, joined
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.plain import PlainProgram
from hyster_ilp.engine.topics import CannotCompile
from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.logic.ground import matched, object_term, read_ground
from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY
from hyster_ilp.logic.terms import Fn, Literal, Term, Var, is_ground, lasting_part, substituted, variables
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS

SOME_TIME = Var("#time")
_STEPS_AT_ONCE = 128  # a query costs about as much for these as for one, and a proof soon asks about the neighbours
_MOST_KEPT = 100_000  # answers, so that explaining a long recording takes little memory
_WITH_A_SUBJECT = (HAPPENS, HOLDS, INITIALLY, EARNS)
_ONLY_IN_CLINGO = EVENT_CALCULUS.difference(_WITH_A_SUBJECT)


class Answers:
    def __init__(self, clauses: Clauses, model: Model, number: int) -> None:
        """For the scene with this number among the model's."""
        self._clauses, self.model, self._number = clauses, model, number
        self.scene = model.facts.samples.scenes[number]
        first = int(model.facts.samples.first_track[number])
        self._tracks = {object_term(name): track for track, name in enumerate(self.scene.objects, first)}
        self._known: dict[Fn, list[Fn]] = {}
        self._rows: dict[object, dict[int, list[tuple[int, ...]]]] = {}
        self._times: dict[Fn, Ints] = {}

    def like(self, pattern: Fn) -> list[Fn]:
        """The true atoms that the pattern may stand for. Its sums with unknowns are not checked."""
        if (found := self._known.get(pattern)) is None:
            if len(self._known) > _MOST_KEPT:
                self._known.clear()
                self._rows.clear()
            try:
                found = self._asked(pattern)
            except CannotCompile:  # as when a variable stands for an event
                found = self._answer_set.get(pattern.name, [])
            self._known[pattern] = found = [atom for atom in found if matched(pattern, atom, {}, [])]
            self._known.update((atom, [atom]) for atom in found)
        return found

    def stretch(self, atom: Fn, time: int) -> range:
        """The steps around this one in which the atom stays as true or as false. It has SOME_TIME for its time."""
        if atom not in self._times:
            table = joined(self.model.where([Literal(atom)], self._table(1), [SOME_TIME]), [SOME_TIME])
            times = np.unique(table[SOME_TIME])
            self._times[atom] = np.union1d([0, self.scene.clock.count], np.setxor1d(times, times + 1))
        changes = self._times[atom]
        place = int(np.clip(np.searchsorted(changes, time, side="right"), 1, len(changes) - 1))
        return range(changes[place - 1], changes[place])

    def _asked(self, pattern: Fn) -> list[Fn]:
        if pattern.signature in _ONLY_IN_CLINGO:
            raise CannotCompile
        general, arguments = _generalised(pattern)
        given = {var: term for var, term in arguments.items() if is_ground(term)}
        wanted = [var for var in arguments if var not in given]
        places = [place for place in self._clauses.time_places(pattern) if isinstance(pattern.args[place], int)]
        times = [cast(Var, general.args[place]) for place in places]
        row = cast(int, given[times[0]]) % _STEPS_AT_ONCE if times else 0
        first = {var: cast(int, term) - row if var in times else term for var, term in given.items()}
        if (key := (general, *first.items())) not in self._rows:
            self._rows[key] = self._fetched(general, first, times, wanted)
        codes = self.model.facts.codes
        found = (
            zip(wanted, (_parsed(codes.term(code)) for code in own), strict=True)
            for own in self._rows[key].get(row, ())
        )
        return (
            [cast(Fn, substituted(general, given | dict(values))) for values in found]
            if wanted
            else [pattern for _ in found]
        )

    def _fetched(
        self, general: Fn, first: dict[Var, Term], times: list[Var], wanted: list[Var]
    ) -> dict[int, list[tuple[int, ...]]]:
        """The codes of the wanted variables, by how many steps later than in `first` the times are."""
        table = self._table(_STEPS_AT_ONCE if times else 1)
        objects = [var for var, term in first.items() if term in self._tracks and var not in times]
        for var, term in first.items():
            value = self._tracks[term] if var in objects else self.model.facts.codes.code(cast(int | Fn, term))
            table[var] = value + table[ROW] * (var in times)
        rows: dict[int, list[tuple[int, ...]]] = {}
        for piece in self.model.where([Literal(general)], table, wanted, objects):
            for row, *codes in zip(*(piece[name].tolist() for name in (ROW, *wanted)), strict=True):
                rows.setdefault(row, []).append(tuple(codes))
        return {row: sorted(set(own)) if own[1:] else own for row, own in rows.items()}

    def _table(self, rows: int) -> dict[Var, Ints]:
        return {SCENE: np.full(rows, self._number), ROW: np.arange(rows)}

    @cached_property
    def _answer_set(self) -> dict[str, list[Fn]]:
        by_name: dict[str, list[Fn]] = {}
        for atom in sorted(PlainProgram(self._clauses.program).solve(self.scene, ""), key=str):
            if isinstance(atom, Fn):
                by_name.setdefault(atom.name, []).append(atom)
        return by_name


@lru_cache(maxsize=4096)
def _parsed(term: int | Fn) -> Term:
    """The engine has a compound value as one name."""
    return term if isinstance(term, int) else read_ground(term.name)[0]


def _generalised(atom: Fn) -> tuple[Fn, dict[Var, Term]]:
    """The atom with a variable for each argument, so that one plan serves all like it, and those arguments."""
    arguments: dict[Var, Term] = {}

    def named(term: Term) -> Term:
        arguments[name := Var(f"V{len(arguments)}")] = term
        return name

    def subject(term: Fn) -> Fn:
        part = lasting_part(term)
        return Fn(term.name, (subject(part),) if part else tuple(map(named, term.args)))

    if asked := as_relation(atom):
        relation = named(asked.relation) if variables(asked.relation) else asked.relation
        general = asked._replace(
            relation=relation, objects=tuple(map(named, asked.objects)), time=named(asked.time)
        ).atom
    elif atom.signature in _WITH_A_SUBJECT and isinstance(atom.args[0], Fn):
        general = Fn(atom.name, (subject(atom.args[0]), *map(named, atom.args[1:])))
    else:
        general = Fn(atom.name, tuple(map(named, atom.args)))
    return general, arguments
