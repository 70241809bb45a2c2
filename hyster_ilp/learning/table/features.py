"""The tables that the search works on: a byte for each candidate condition in each row."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import combinations_with_replacement

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges
from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.engine.joins.evaluation import SCENE, Table
from hyster_ilp.learning.bias.language import Language, mirror_image
from hyster_ilp.learning.hypothesis import OTHERS, Condition, Scope, T
from hyster_ilp.learning.table.binning import EVENLY, IN_THE_TAILS, Binned, Column, Levels, binned
from hyster_ilp.learning.table.cells import track_ranks
from hyster_ilp.learning.table.entailment import Entailment
from hyster_ilp.learning.table.examples import Examples
from hyster_ilp.learning.table.extensions import Extensions, is_measure
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relations import RELATIONAL
from hyster_ilp.logic.terms import Fn, Term, Var, variables
from hyster_ilp.logic.vocabulary import attribute_predicates
from hyster_ilp.space import RELATIONS
from hyster_ilp.space.measures import Measure

MAX_BYTES = 400_000_000
_BYTES_TO_BUILD_A_ROW = 100
_MOST_TYPES = 8
_CELL = Var("#cell")
_OVER_A_WINDOW: dict[Scope, np.ufunc] = {"sometime": np.maximum, "always": np.minimum}


@dataclass(frozen=True, eq=False)
class Features:
    """With no other objects a row is a cell. Otherwise each cell has a row for each choice of the others."""

    columns: list[Column]
    levels: Levels  # by column, then row
    cell: Ints | None = None
    others: int = 0
    symmetric: bool = False
    inexact: frozenset[str] = frozenset()  # the families of relations that have a tolerance of the task's own
    measures: Mapping[str, Measure] = field(default_factory=dict)  # the task's

    def only(self, cells: Ints) -> "Features":
        """The table for some of the cells, in order."""
        rows = cells if self.cell is None else np.flatnonzero(np.isin(self.cell, cells))
        by_atom = {column.condition.atom: column.values for column in self.columns if column.values is not None}
        values = {atom: own.take(cells) for atom, own in by_atom.items()}  # a measure's two columns share theirs
        return replace(
            self,
            columns=[
                column if column.values is None else replace(column, values=values[column.condition.atom])
                for column in self.columns
            ],
            levels=self.levels.take(rows, axis=1),
            cell=None if self.cell is None else np.searchsorted(cells, self.cell[rows]),
        )

    @cached_property
    def typings(self) -> list[tuple[int, ...]]:
        """The ways to give every other object a value of one lasting attribute, such as its class, as columns."""
        index = {column.condition: number for number, column in enumerate(self.columns)}
        values: dict[str, list[Term]] = {}
        for atom in (own.atom for own in index if own == Condition(own.atom) and variables(own.atom) == [OTHERS[0]]):
            values.setdefault(atom.name, []).extend(atom.args[1:2])
        options = (
            [index.get(Condition(Fn(name, pair)), -1) for pair in zip(OTHERS, chosen, strict=False)]
            for name, own in values.items()
            for chosen in combinations_with_replacement(own[:_MOST_TYPES], self.others)
        )
        return [tuple(columns) for columns in options if columns and min(columns) >= 0]

    @cached_property
    def top_levels(self) -> Ints:
        """For each column, the highest level that has a bound."""
        return np.array([len(column.bounds) for column in self.columns], dtype=np.int64)

    @cached_property
    def entailment(self) -> Entailment:
        return Entailment(self.columns, self.inexact)

    @cached_property
    def mirror(self) -> Ints:
        """For each column, the one with A and B exchanged. A symmetric event may use its objects either way."""
        index = {column.condition: number for number, column in enumerate(self.columns)}
        swapped = (mirror_image(column.condition, self.measures) for column in self.columns)
        return np.array([index[condition] for condition in swapped] if self.symmetric else range(len(index)), dtype=int)


def build_features(task: Task, language: Language, examples: Examples, extensions: Extensions) -> list[Features]:
    """A table for each number of other objects that a clause may name."""
    builder = _Builder(task, language, examples, extensions)
    own = builder.own_columns()
    if task.symmetric and task.lasting:
        own += _of_both(own, task.measures)
    tables: list[tuple[Ints, list[Binned]]] = []
    for others in range(1, language.others + 1):
        if (table := builder.with_others(others, len(own))) is None:
            break
        tables.append(table)
    # With just one other object nearly throughout, "no other" would be a double negative.
    if tables and (np.bincount(tables[0][0], minlength=len(examples)) == 1).mean() < 0.9:
        own += _nobody(*tables[0], len(examples))
    inexact = frozenset(own.name for own in RELATIONS.values() if task.assumptions.tolerance(own) != own.tolerance)
    base = replace(_table(own, len(examples), task), inexact=inexact)
    return [base] + [
        replace(
            _table([*zip(base.columns, base.levels[:, cell], strict=True), *columns], len(cell), task),
            cell=cell,
            others=others,
            inexact=inexact,
        )
        for others, (cell, columns) in enumerate(tables, start=1)
    ]


def _table(columns: list[Binned], rows: int, task: Task) -> Features:
    if task.symmetric:  # a constant may be among the commonest for only one of the two objects
        present = {column.condition for column, _ in columns}
        columns = [pair for pair in columns if mirror_image(pair[0].condition, task.measures) in present]
    levels = np.stack([levels for _, levels in columns]) if columns else np.empty((0, rows), dtype=np.uint8)
    return Features([column for column, _ in columns], levels, symmetric=task.symmetric, measures=task.measures)


class _Builder:
    def __init__(self, task: Task, language: Language, examples: Examples, extensions: Extensions) -> None:
        self._task, self._language, self._examples, self._extensions = task, language, examples, extensions
        self._samples = extensions.facts.samples
        self._attributes = attribute_predicates(task.scenes)
        self._cells: Table = {SCENE: examples.scene, T: examples.time} | dict(
            zip(task.objects, examples.tracks, strict=True)
        )

    def own_columns(self) -> list[Binned]:
        atoms = self._language.atoms(self._task.objects)
        if (size := _bytes_for_a_row(self._language, atoms) * len(self._examples)) > 2 * MAX_BYTES:
            raise HysterError(
                f"These modes need a table of {size / 1e6:,.0f} MB, past the limit. Use fewer modes or scenes."
            )
        examples = self._examples
        return self._columns(self._language, atoms, self._cells, [examples.binding], examples.label >= 0, EVENLY)

    def _columns(
        self, language: Language, atoms: list[Fn], rows: Table, keys: list[Ints], positive: Bools, shares: Floats
    ) -> list[Binned]:
        """Rows are in the order of their keys, then of time. Each run of them is padded with the times around it."""
        reach = max(map(abs, (0, *language.shifts, *(step for window in language.windows for step in window))))
        opens = changes(*keys) | (np.diff(rows[T], prepend=0) > 2 * reach + 1)
        first, starts = np.flatnonzero(opens), rows[T][opens] - reach
        lengths = rows[T][np.roll(opens, -1)] + reach + 1 - starts
        run, time = ranges(starts, lengths)
        padded = {name: column[first][run] for name, column in rows.items()} | {T: time}
        cells = rows[T] + (np.cumsum(lengths) - lengths - starts)[np.cumsum(opens) - 1]
        in_scene = (time >= 0) & (time < self._samples.steps[padded[SCENE]])
        columns = []
        found = self._extensions.of(atoms, padded)
        ranked, measures = rows is self._cells, language.measures
        values = {item.atom: item.greatest.take(cells) for item in found if ranked and is_measure(item.atom, measures)}
        for column, levels in binned(found, cells[positive], in_scene, self._attributes, measures, shares):
            columns.append((replace(column, values=values.get(column.condition.atom)), levels.take(cells)))
            atom = column.condition.atom
            if T in variables(atom) and not (is_measure(atom, measures) and measures[atom.name].steady):
                columns += [
                    (replace(column, condition=condition), shifted)
                    for condition, shifted in _in_time(language, column.condition, levels, in_scene, cells)
                ]
        return columns

    def with_others(self, others: int, own_columns: int) -> tuple[Ints, list[Binned]] | None:
        """Each row's cell, and the columns about the others. Where there is little room, there are fewer."""
        _, _, in_view = self._samples.in_view(self._examples.scene, self._examples.time)
        choices = [np.maximum(in_view - len(self._task.objects) - number, 0) for number in range(others)]
        if not (count := np.prod(choices, axis=0, dtype=float).sum()):
            return None
        at_one_time = replace(self._language, shifts=(), windows=())
        for language in (self._language, at_one_time, self._language.leaner, at_one_time.leaner):
            atoms = language.atoms(self._task.objects, others)
            if (
                size := count
                * (own_columns + _bytes_for_a_row(language, atoms) + 4 * len(atoms) + _BYTES_TO_BUILD_A_ROW)
            ) <= MAX_BYTES:
                break
        else:
            warn(
                f"Clauses with {counted(others, 'other object')} were left out: they need a table of "
                f"{size / 1e6:,.0f} MB, and the limit is {MAX_BYTES / 1e6:.0f} MB. Use fewer modes or scenes."
            )
            return None
        rows = self._rows_with(others)
        cell, ranks = rows.pop(_CELL), track_ranks(self._samples)
        keys = [self._examples.binding[cell], *(ranks[rows[other]] for other in OTHERS[:others])]
        order = np.lexsort(keys[::-1])
        rows, keys = {name: column[order] for name, column in rows.items()}, [key[order] for key in keys]
        columns = self._columns(language, atoms, rows, keys, self._examples.label[cell[order]] >= 0, IN_THE_TAILS)
        back = np.argsort(order)
        return cell, [(column, levels.take(back)) for column, levels in columns]

    def _rows_with(self, others: int) -> Table:
        rows = self._cells | {_CELL: np.arange(len(self._examples))}
        for number, other in enumerate(OTHERS[:others]):
            tracks, starts, lengths = self._samples.in_view(rows[SCENE], rows[T])
            source, position = ranges(starts, lengths)
            rows = {name: column[source] for name, column in rows.items()} | {other: tracks[position]}
            distinct = np.ones(len(source), dtype=bool)
            for name in (*self._task.objects, *OTHERS[:number]):
                distinct &= rows[name] != rows[other]
            rows = {name: column[distinct] for name, column in rows.items()}
        return rows


def _bytes_for_a_row(language: Language, atoms: list[Fn]) -> int:
    columns = sum(1 if atom.signature in RELATIONAL else 2 for atom in atoms)
    return columns * (1 + len(language.shifts) + 2 * len(language.windows))


def _in_time(
    language: Language, condition: Condition, levels: Levels, in_scene: Bools, cells: Ints
) -> Iterator[tuple[Condition, Levels]]:
    for shift in language.shifts:
        yield replace(condition, steps=(shift, shift)), levels.take(cells + shift)
    if condition.operator == "not":  # it is written as a negated window, and nothing holds outside the scene
        levels = levels | ~in_scene
    for first, last in language.windows:
        for scope, combine in _OVER_A_WINDOW.items():
            combined, width = levels, 1
            while width <= last - first:  # the window doubles each time
                step = min(width, last - first + 1 - width)
                combined, width = combine(combined[:-step], combined[step:]), width + step
            yield replace(condition, steps=(first, last), scope=scope), combined.take(cells + first)


def _of_both(columns: list[Binned], measures: Mapping[str, Measure]) -> list[Binned]:
    """What two do together, they often both do. As one condition with one threshold, that is cheaper to state."""
    levels = {column.condition: own for column, own in columns}
    return [
        (Column(replace(column.condition, both=True), column.bounds), np.minimum(own, levels[twin]))
        for column, own in columns
        if (twin := mirror_image(column.condition, measures)) in levels and str(column.condition.atom) < str(twin.atom)
    ]


def _nobody(cell: Ints, columns: list[Binned], cells: int) -> list[Binned]:
    """For each condition on one other object, that no other object meets it."""
    first = np.flatnonzero(changes(cell))
    negated = []
    for column, levels in columns:
        if column.condition.steps != (0, 0) or column.condition.atom.signature in RELATIONAL:
            continue  # that no relation is known would be taken for none holding
        highest = np.zeros(cells, dtype=np.uint8)
        highest[cell[first]] = np.maximum.reduceat(levels, first)
        negated.append(
            (Column(replace(column.condition, scope="nobody"), column.bounds[::-1]), len(column.bounds) - highest)
        )
    return negated
