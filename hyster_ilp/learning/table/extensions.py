"""Where an atom holds among rows of objects and times, and with what values."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import chain

import clingo
import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Ints, ranges
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.executor import run_all
from hyster_ilp.engine.detection import batches
from hyster_ilp.engine.evaluation import ROW, SCENE, Table, evaluate
from hyster_ilp.engine.plain import PlainProgram
from hyster_ilp.engine.planning import plan
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.unfolding import DoesNotSplit, Unfolder
from hyster_ilp.learning.hypothesis import T, V
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.checks import check_rules
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.relations import RELATIONAL, RelationAtom, as_relation
from hyster_ilp.logic.terms import Fn, Literal, Term, Var, as_term, rewrite_arguments, symbols, variables
from hyster_ilp.logic.vocabulary import SHARED, built_in, scene_layouts
from hyster_ilp.scene.names import LARGEST, as_logic
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import MEASURES, Track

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


@dataclass(frozen=True, eq=False)
class _Solutions:
    row: Ints
    value: Ints
    constants: list[Ints]  # for each K, indices into `terms`
    terms: dict[int, int | Fn]


class Extensions:
    """NumPy evaluates what it can. For the rest of the background, clingo derives the facts scene by scene."""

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
        self._atoms = atoms

    def of(self, atoms: Sequence[Fn], rows: Table) -> list[Extension]:
        """A constant's place is filled with each value that it has. The rows have a scene, objects and T."""
        measures = [atom for atom in atoms if is_measure(atom)]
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
        try:
            found = self._evaluated(atom, rows, places)
        except DoesNotSplit:
            found = self._derived(atom, rows, places)
        choices, which = np.zeros((1, 0), dtype=np.int64), np.zeros(len(found.row), dtype=np.int64)
        for column in found.constants:
            distinct, inverse = np.unique(column, return_inverse=True)
            pairs, which = np.unique(which * len(distinct) + inverse, return_inverse=True)
            choices = np.column_stack(
                [choices[pairs // max(len(distinct), 1)], distinct[pairs % max(len(distinct), 1)]]
            )
        commonest = np.argsort(-np.bincount(which, minlength=len(choices)), kind="stable")[:_MOST_CONSTANTS]
        for choice in sorted(commonest):
            terms = dict(zip(places, (found.terms[code] for code in choices[choice].tolist()), strict=True))
            row, value = found.row[which == choice], found.value[which == choice]
            least, greatest = np.full((2, len(rows[T])), MISSING, dtype=np.int32)
            order = np.argsort(value, kind="stable")  # of several values for one row, the last written stays
            greatest[row[order]], least[row[order[::-1]]] = value[order], value[order[::-1]]
            yield Extension(_with_constants(atom, terms), least, greatest)

    @cached_property
    def _unfolder(self) -> Unfolder:
        return Unfolder(self._rules)

    def _evaluated(self, atom: Fn, rows: Table, places: list[Var]) -> _Solutions:
        given = [name for name in rows if name != SCENE]
        wanted = [*places, *{V} & set(variables(atom))]
        plans = [plan(option, given, set(given) - {T}, wanted) for option in self._unfolder.unfold([Literal(atom)])]
        if any(not steps.objects.isdisjoint(wanted) for steps in plans):
            raise DoesNotSplit
        table = rows | {ROW: np.arange(len(rows[T]))}
        pieces = [piece for steps in plans for piece in evaluate(steps, table, self.facts, str(atom.signature))]
        nothing = np.empty(0, dtype=np.int64)
        found = {name: np.concatenate([nothing, *(piece[name] for piece in pieces)]) for name in (ROW, *wanted)}
        value = found.get(V, np.ones_like(found[ROW]))
        numeric = value <= LARGEST
        constants = [found[name][numeric] for name in places]
        terms = {code: self.facts.term(code) for column in constants for code in np.unique(column).tolist()}
        return _Solutions(found[ROW][numeric], value[numeric], constants, terms)

    def _derived(self, atom: Fn, rows: Table, places: list[Var]) -> _Solutions:
        samples, keys = self.facts.samples, [name for name in variables(atom) if name in rows]
        tracks = {
            (scene, str(as_term(name))): track
            for track, (scene, name) in enumerate(zip(samples.scene_of.tolist(), samples.names, strict=True))
        }
        terms: dict[int | Fn, int] = {}
        found = []
        for scene, symbol in self._facts_of(atom):
            bound = _match(atom, symbol)
            if bound is None or any(bound[name].type != clingo.SymbolType.Number for name in {T, V} & bound.keys()):
                continue
            key = [bound[name].number if name == T else tracks.get((scene, str(bound[name])), -1) for name in keys]
            constants = [terms.setdefault(Fn(str(bound[name])), len(terms)) for name in places]
            found.append([scene, *key, bound[V].number if V in bound else 1, *constants])
        columns = np.array(found, dtype=np.int64).reshape(-1, len(keys) + len(places) + 2)
        wanted = np.column_stack([rows[name] for name in (SCENE, *keys)])
        row, fact = _join(wanted, columns[:, : len(keys) + 1])
        value, *chosen = columns[fact, len(keys) + 1 :].T
        return _Solutions(row, value, chosen, {index: term for term, index in terms.items()})

    def _facts_of(self, atom: Fn) -> list[tuple[int, clingo.Symbol]]:
        return [(scene, symbol) for scene, symbol in self._all_derived if symbol.match(*atom.signature)]

    @cached_property
    def _all_derived(self) -> list[tuple[int, clingo.Symbol]]:
        predicates = {atom.signature for atom in self._atoms if not is_measure(atom)} - RELATIONAL
        mentions = [f"#show {predicate}." for predicate in sorted(predicates)]
        program, scenes = PlainProgram(self._rules, also=predicates), self._task.scenes
        derive = partial(_derive, program, "\n".join(mentions))
        derived = chain.from_iterable(run_all(derive, batches(scenes), "Running the background", self._task.jobs))
        return [(index, symbol) for index, text in enumerate(derived) for symbol in clingo.parse_term(text).arguments]


def _measure(facts: SceneFacts, atoms: list[Fn], rows: Table) -> Values:
    """The measures share their look-ups of positions."""
    values = np.empty((len(atoms), len(rows[T])), dtype=np.int32)
    tracks = {str(name): Track(facts.samples, column, rows[T]) for name, column in rows.items()}
    for atom, row in zip(atoms, values, strict=True):
        names, objects = list(map(str, atom.args[:-2])), MEASURES[atom.name].objects
        measured = facts.measured(atom.name, [tracks[name] for name in names[:objects]], names[objects:])
        row[:] = np.where(np.isnan(measured), MISSING, measured)
    return values


def _derive(program: PlainProgram, show: str, scenes: list[Scene]) -> list[str]:
    """As text, since a symbol means nothing in another process."""
    return [f"derived({','.join(map(str, program.solve(scene, show)))})" for scene in scenes]


def is_measure(atom: Fn) -> bool:
    """With a variable for everything but its body parts."""
    layout = scene_layouts().get(atom.signature) if atom.name in MEASURES else None
    return bool(layout) and all(
        isinstance(arg, Var) != (role == "c") for role, arg in zip(layout or "", atom.args, strict=True)
    )


def _with_constants(atom: Fn, terms: dict[Var, int | Fn]) -> Fn:
    return rewrite_arguments(atom, lambda leaf: terms.get(leaf, leaf) if isinstance(leaf, Var) else leaf)


def _match(pattern: Fn, symbol: clingo.Symbol) -> dict[Var, clingo.Symbol] | None:
    if not symbol.match(*pattern.signature):
        return None
    bound: dict[Var, clingo.Symbol] = {}
    for part, argument in zip(pattern.args, symbol.arguments, strict=True):
        if isinstance(part, Var):
            bound[part] = argument
        elif isinstance(part, Fn) and (inner := _match(part, argument)) is not None:
            bound |= inner
        elif str(part) != str(argument):
            return None
    return bound


def _join(left: Ints, right: Ints) -> tuple[Ints, Ints]:
    """The pairs of indices of equal rows."""
    numbers = np.zeros(len(left) + len(right), dtype=np.int64)
    for column in np.concatenate([left, right]).T:
        shifted = column - column.min()
        numbers = np.unique(numbers * (shifted.max() + 1) + shifted, return_inverse=True)[1]
    order = np.argsort(numbers[len(left) :], kind="stable")
    first, stop = (
        np.searchsorted(numbers[len(left) :][order], numbers[: len(left)], side=side) for side in ("left", "right")
    )
    row, position = ranges(first, stop - first)
    return row, order[position]
