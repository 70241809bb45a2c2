"""What the modes allow, as predicates over objects and times, and their values in any cells."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import count

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges
from hyster_ilp.engine.joins.evaluation import SCENE, Table
from hyster_ilp.learning.bias.language import Language
from hyster_ilp.learning.bias.modes import NEW_OBJECT, OBJECT, TIME, VALUE, Mode
from hyster_ilp.learning.engines.sheet import HEAD, predicate_name
from hyster_ilp.learning.hypothesis import OBJECTS, OTHERS, Condition, Scope, T, V
from hyster_ilp.learning.table.extensions import MISSING, Extension, Extensions
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.conditions import with_terms
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.relations import FAILS_IN, RELATIONAL
from hyster_ilp.logic.terms import Fn, Op, Term, Var, variables
from hyster_ilp.logic.vocabulary import attribute_predicates

PLACES = (*OBJECTS, *OTHERS)  # in a meaning, these stand for its predicate's objects, in order
FAILS = -np.inf
Moment = tuple[tuple[int, int], Scope]  # as a condition has its steps and scope


@dataclass(frozen=True)
class Meaning:
    """Of one predicate.

    Its *strength* is FAILS where it does not hold. Otherwise that is 1, or its value, which is negated where the bound
    is an upper one. So a greater strength always meets more bounds.
    """

    name: str
    condition: Condition
    atoms: tuple[Fn, ...]  # what it is read from: its own atom or, for `differs`, the attribute's other values

    @property
    def objects(self) -> int:
        return len(set(PLACES) & set(variables(self.condition.atom)))

    @property
    def is_timed(self) -> bool:
        return T in variables(self.condition.atom)

    @property
    def is_complement(self) -> bool:
        return self.condition.operator == "!=" or self.condition.atom.signature == FAILS_IN

    @property
    def sign(self) -> int:
        """What turns a strength into a value, and back. It is 0 if there are no values."""
        return {">=": 1, "<": -1}.get(self.condition.operator, 0)

    def stated(self, objects: Sequence[Var], moment: Moment, bound: int | None) -> Condition:
        atom = with_terms(self.condition.atom, dict(zip(PLACES, objects, strict=False)))
        condition = replace(self.condition, atom=atom)
        if self.is_timed:
            condition = replace(condition, steps=moment[0], scope=moment[1])
        return condition if bound is None else replace(condition, bound=bound + (self.sign < 0))


class Vocabulary:
    def __init__(self, task: Task, language: Language) -> None:
        self.own, self.others = len(task.objects), language.others
        self.moments: list[Moment] = [((step, step), "sometime") for step in (0, *language.shifts)]
        self.moments += [(window, scope) for window in language.windows for scope in ("sometime", "always")]
        fitting = (mode for mode in language.modes if _object_count(mode) <= self.own + self.others)
        self._templates = {_template(mode): _object_count(mode) for mode in fitting}
        self._attributes = attribute_predicates(task.scenes)
        self._extensions = Extensions(task, list(self._templates))
        self.samples = self._extensions.facts.samples

    def meanings(self, cells: Table) -> list[Meaning]:
        """With the constants that turn up in these cells. Those of most objects come first."""
        names, meanings = Names([HEAD]), []
        for objects in sorted(set(self._templates.values()), reverse=True):
            templates = [atom for atom, own in self._templates.items() if own == objects]
            rows = self.tuples(cells, objects)[1]
            steps = sorted({step for steps, _ in self.moments for step in steps})
            around = {name: np.tile(own, len(steps)) for name, own in rows.items()}
            around[T] = around[T] + np.repeat(steps, len(rows[T]))
            atoms = [found.atom for found in self._extensions.of(templates, around) if (found.least != MISSING).any()]
            ways = sorted(self._ways(atoms), key=lambda way: way[0].operator in ("not", "!="))
            meanings += [Meaning(names.new(predicate_name(own, False)), own, read) for own, read in ways]
        return meanings

    def _ways(self, atoms: Sequence[Fn]) -> Iterator[tuple[Condition, tuple[Fn, ...]]]:
        """In which each atom can be a condition. A relation is negated only as -holds_in, which is another atom."""
        for atom in atoms:
            if V in variables(atom):
                yield from ((Condition(atom, "<"), (atom,)), (Condition(atom, ">="), (atom,)))
                continue
            yield Condition(atom), (atom,)
            if atom.signature in self._attributes and isinstance(value := atom.args[-1], int | Fn):
                rivals = [other for other in atoms if (other.name, other.args[:-1]) == (atom.name, atom.args[:-1])]
                rivals.remove(atom)
                yield Condition(Fn(atom.name, (*atom.args[:-1], V)), "!=", value), tuple(rivals)
            elif atom.signature not in RELATIONAL:
                yield Condition(atom, "not"), (atom,)

    def tuples(self, cells: Table, objects: int) -> tuple[Ints, Table]:
        """Each choice of so many different objects that a clause could name in each cell, and the cell of each."""
        source, chosen = np.arange(len(cells[T])), list[Ints]()
        for _ in range(objects):
            if self.others:
                rows, track = self.in_view(cells[SCENE][source], cells[T][source], chosen)
            else:
                rows = np.arange(len(source)).repeat(self.own)
                track = np.column_stack([cells[name][source] for name in OBJECTS[: self.own]]).ravel()
                rows, track = _unlike(rows, track, chosen)
            source, chosen = source[rows], [*(own[rows] for own in chosen), track]
        return source, rows_of(cells[SCENE][source], cells[T][source], chosen)

    def in_view(self, scene: Ints, time: Ints, named: Sequence[Ints]) -> tuple[Ints, Ints]:
        """Each row with each track in view that it does not yet name."""
        tracks, starts, lengths = self.samples.in_view(scene, time)
        rows, position = ranges(starts, lengths)
        return _unlike(rows, tracks[position], named)

    def strengths(self, meanings: Sequence[Meaning], rows: Table, moment: Moment) -> Floats:
        """By meaning, then by row. The meanings take as many objects as the rows have."""
        (first, last), scope = moment
        combine = np.maximum if scope == "sometime" else np.minimum
        result = self._at(meanings, rows | {T: rows[T] + first}, first == last)
        for step in range(first + 1, last + 1):
            result = combine(result, self._at(meanings, rows | {T: rows[T] + step}, False))
        return result

    def _at(self, meanings: Sequence[Meaning], rows: Table, needs_scene: bool) -> Floats:
        atoms = list(dict.fromkeys(atom for meaning in meanings for atom in meaning.atoms))
        found = {own.atom: own for own in self._extensions.of(atoms, rows)} if len(rows[T]) else {}
        in_scene = (rows[T] >= 0) & (rows[T] < self.samples.steps[rows[SCENE]])
        result = np.full((len(meanings), len(rows[T])), FAILS)
        for meaning, row in zip(meanings, result, strict=True):
            _raise_to(row, meaning.sign, (found[atom] for atom in meaning.atoms if atom in found))
            if meaning.condition.operator == "not":  # a negated window is not held to the scene, as a step is
                row[:] = np.where((row == FAILS) & (in_scene | (not needs_scene)), 1, FAILS)
        return result


def rows_of(scene: Ints, time: Ints, objects: Sequence[Ints]) -> Table:
    return {SCENE: scene, T: time} | dict(zip(PLACES, objects, strict=False))


def _raise_to(strengths: Floats, sign: int, extensions: Iterable[Extension]) -> None:
    for extension in extensions:
        values = extension.least if sign < 0 else extension.greatest
        np.maximum(strengths, np.where(values == MISSING, FAILS, values * float(sign or 1)), out=strengths)


def _unlike(rows: Ints, track: Ints, named: Sequence[Ints]) -> tuple[Ints, Ints]:
    kept = np.all([track >= 0, *(own[rows] != track for own in named)], axis=0)
    return rows[kept], track[kept]


def _object_count(mode: Mode) -> int:
    return sum(place in (OBJECT, NEW_OBJECT) for place in mode.places)


def _template(mode: Mode) -> Fn:
    """The mode's atom with a variable in each place."""
    objects, constants = iter(PLACES), (Var(f"K{number}") for number in count())

    def filled(term: Term) -> Term:
        if isinstance(term, Fn):
            return Fn(term.name, tuple(map(filled, term.args)))
        if not isinstance(term, Op):
            return term
        return T if term == TIME else V if term == VALUE else next(constants if term.operator == "#" else objects)

    return Fn(mode.atom.name, tuple(map(filled, mode.atom.args)))
