"""Where an atom holds among rows of objects and times, and with what values."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Ints, sorted_set
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.executor import run_all
from hyster_ilp.engine.codes import is_number
from hyster_ilp.engine.joins.evaluation import ROW, SCENE, Table
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.learning.hypothesis import T, V
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.checks import check_rules
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.relations import RelationAtom, as_relation
from hyster_ilp.logic.terms import Fn, Literal, Term, Var, rewrite_arguments, symbols, variables
from hyster_ilp.logic.vocabulary import SHARED, built_in, scene_layouts
from hyster_ilp.scene.names import LARGEST, as_logic
from hyster_ilp.space import Track
from hyster_ilp.space.measures import Measure

MISSING = -LARGEST - 1
Values = NDArray[np.int32]
_ROWS_AT_ONCE = 16_384
_WORTH_SHARING = 10_000_000  # values; fewer are measured sooner than the tracks can be sent to workers
_MOST_CONSTANTS = 32


@dataclass(frozen=True, eq=False)
class Extension:
    """For each row the least and greatest V, or MISSING. An atom with no V has the value 1 where it holds."""

    atom: Fn
    least: Values
    greatest: Values


class Extensions:
    """Measures and relations are many, and are measured in bulk. The engine answers for all other atoms."""

    def __init__(self, task: Task, atoms: Sequence[Fn]) -> None:
        for statement in task.background.statements:
            for predicate in statement.defines & built_in() - SHARED:
                raise HysterError(f"{statement.where}: {predicate} is built in. Give yours another name.")
        self._task = task
        self._rules = merge([task.background], task.effects, keep={atom.signature for atom in atoms})
        check_rules(self._rules, task.scenes)
        self.facts = SceneFacts(
            task.scenes, task.assumptions, self._rules.symbols | symbols(*(arg for atom in atoms for arg in atom.args))
        )
        self._model = Model(self._rules, self.facts)

    def of(self, atoms: Sequence[Fn], rows: Table) -> list[Extension]:
        """A constant's place is filled with each value that it has. The rows have a scene, objects and T."""
        measures = [atom for atom in atoms if is_measure(atom, self._task.measures)]
        found = dict(zip(measures, self._measured(measures, rows), strict=True))
        found |= self._related([asked for atom in atoms if (asked := as_relation(atom))], rows)
        return [
            extension
            for atom in atoms
            if atom in found or not as_relation(atom)
            for extension in (
                [Extension(atom, found[atom], found[atom])] if atom in found else self._by_constants(atom, rows)
            )
        ]

    def _measured(self, atoms: list[Fn], rows: Table) -> Values:
        values = np.empty((len(atoms), len(rows[T])), dtype=np.int32)
        parts = [slice(start, start + _ROWS_AT_ONCE) for start in range(0, len(rows[T]) if atoms else 0, _ROWS_AT_ONCE)]
        pieces = [{name: column[part] for name, column in rows.items()} for part in parts]
        # Each worker gets a copy of all the tracks, so there are none unless the user asks.
        jobs = (self._task.jobs or 1) if values.size >= _WORTH_SHARING else 1
        measured = run_all(partial(_measure, self.facts, atoms), pieces, "Measuring", jobs)
        for own, part in zip(measured, parts, strict=True):
            values[:, part] = own
        return values

    def _related(self, atoms: list[RelationAtom], rows: Table) -> dict[Fn, Values]:
        """A family is measured once for all its relations. One that never holds is left out."""
        groups: dict[object, list[RelationAtom]] = {}
        for asked in atoms:
            groups.setdefault((asked.family, asked.objects, asked.centres), []).append(asked)
        found: dict[Fn, Values] = {}
        for group in groups.values():
            tracks = [rows[own] if isinstance(own, Var) else self._named(own)[rows[SCENE]] for own in group[0].objects]
            present = np.min(tracks, axis=0) >= 0
            holds = self.facts.related([asked.options[0] for asked in group], tracks, np.where(present, rows[T], -1))
            found |= {
                asked.atom: np.where(own, np.int32(1), np.int32(MISSING))
                for asked, own in zip(group, holds, strict=True)
                if own.any()
            }
        return found

    def _named(self, name: Term) -> Ints:
        """For each scene, the track with that name, or -1."""
        samples, tracks = self.facts.samples, np.full(len(self._task.scenes), -1)
        own = [track for track, text in enumerate(samples.names) if as_logic(text) == str(name)]
        tracks[samples.scene_of[own]] = own
        return tracks

    def _by_constants(self, atom: Fn, rows: Table) -> Iterator[Extension]:
        places = [name for name in variables(atom) if name not in rows and name != V]
        found = self._solutions(atom, rows, places)
        choices, which = np.zeros((1, 0), dtype=np.int64), np.zeros(len(found[ROW]), dtype=np.int64)
        for column in (found[name] for name in places):
            distinct = sorted_set(column)
            codes = which * len(distinct) + np.searchsorted(distinct, column)
            pairs = sorted_set(codes)
            which = np.searchsorted(pairs, codes)
            choices = np.column_stack(
                [choices[pairs // max(len(distinct), 1)], distinct[pairs % max(len(distinct), 1)]]
            )
        commonest = np.argsort(-np.bincount(which, minlength=len(choices)), kind="stable")[:_MOST_CONSTANTS]
        for choice in sorted(commonest):
            terms = dict(zip(places, map(self.facts.codes.term, choices[choice].tolist()), strict=True))
            chosen = np.flatnonzero(which == choice)
            row, value = found[ROW][chosen], found[V][chosen]
            least, greatest = np.full((2, len(rows[T])), MISSING, dtype=np.int32)
            order = np.argsort(value, kind="stable")  # of several values for one row, the last written stays
            greatest[row[order]], least[row[order[::-1]]] = value[order], value[order[::-1]]
            yield Extension(_with_constants(atom, terms), least, greatest)

    def _solutions(self, atom: Fn, rows: Table, places: list[Var]) -> Table:
        """A row for each way in which the atom holds with a number for V."""
        wanted = [*places, V] if V in variables(atom) else places
        objects = [name for name in rows if name not in (SCENE, T)]
        pieces = list(self._model.where([Literal(atom)], rows | {ROW: np.arange(len(rows[T]))}, wanted, objects))
        nothing = np.empty(0, dtype=np.int64)
        found = {name: np.concatenate([nothing, *(piece[name] for piece in pieces)]) for name in (ROW, *wanted)}
        found.setdefault(V, np.ones_like(found[ROW]))
        return {name: column[is_number(found[V])] for name, column in found.items()}


def _measure(facts: SceneFacts, atoms: list[Fn], rows: Table) -> Values:
    """The measures share their look-ups of positions."""
    values = np.empty((len(atoms), len(rows[T])), dtype=np.int32)
    tracks = {str(name): Track(facts.samples, column, rows[T]) for name, column in rows.items()}
    for atom, row in zip(atoms, values, strict=True):
        names, objects = list(map(str, atom.args[:-2])), facts.measures[atom.name].objects
        measured = facts.measured(atom.name, [tracks[name] for name in names[:objects]], names[objects:])
        row[:] = np.where(np.isnan(measured), MISSING, measured)
    return values


def is_measure(atom: Fn, measures: Mapping[str, Measure]) -> bool:
    """With a variable for everything but its body parts."""
    layout = scene_layouts({atom.name: measures[atom.name]}).get(atom.signature) if atom.name in measures else None
    return bool(layout) and all(
        isinstance(arg, Var) != (role == "c") for role, arg in zip(layout or "", atom.args, strict=True)
    )


def _with_constants(atom: Fn, terms: dict[Var, int | Fn]) -> Fn:
    return rewrite_arguments(atom, lambda leaf: terms.get(leaf, leaf) if isinstance(leaf, Var) else leaf)
