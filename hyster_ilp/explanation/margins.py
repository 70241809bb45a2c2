"""How near a condition is to holding, for many moments at once. It is reckoned as `proofs` does for one.

A margin is positive by as much as the condition fails, and negative by as much as it holds. Asked about one threshold,
a condition gives that threshold's deciding value in place of its margin, with the sign that makes less better.
"""

from abc import ABC, abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from math import inf

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.engine.codes import is_number
from hyster_ilp.engine.joins.evaluation import ROW, SCENE, Table
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.runs import merged
from hyster_ilp.engine.topics import CannotCompile
from hyster_ilp.explanation.clauses import Body, named_variables
from hyster_ilp.explanation.quantities import FAILS, quantities_in, shortfall
from hyster_ilp.logic.terms import COMPARE, Compare, Fn, Term, Var

_NO_VALUE = 2 * FAILS  # so that a miss with values to show comes first
_VALUES_AT_ONCE = 2_000_000  # of windows, which are sorted


def rows_of(table: Table, rows: Ints | Bools) -> Table:
    return {name: column[rows] for name, column in table.items()}


@dataclass(frozen=True)
class Question:
    model: Model
    objects: frozenset[Var]  # the columns that hold tracks
    about: "Threshold | None" = None
    only_thresholds: bool = False  # whether to take any condition that has none to hold
    limit: float = inf  # past which a margin need not be exact


@dataclass(frozen=True, eq=False)
class Margin(ABC):
    parts: "tuple[Margin, ...]"

    @abstractmethod
    def of(self, table: Table, question: Question) -> Floats:
        """For each row. A threshold's value is NaN where it has none."""

    @cached_property
    def thresholds(self) -> "list[Threshold]":
        return [threshold for part in self.parts for threshold in part.thresholds]

    def _asked(self, question: Question) -> "list[Margin]":
        return [part for part in self.parts if question.about is None or question.about in part.thresholds]


@dataclass(frozen=True, eq=False)
class Threshold(Margin):
    meaning: Compare  # of a quantity, with the bound as the rule has it
    value: int
    column: Var  # that has the quantity
    relation: str  # that the quantity must have to the threshold, with any negations around it applied
    depth: int  # how many negations those are
    context: Body  # the conditions that say at which times the quantity is taken
    which: str  # of the values at those times decides, in words
    ends: bool  # whether it is a threshold for ending the event
    worth: Term | None  # the points of the scorecard's line that it is in

    @property
    def name(self) -> str:
        return self.meaning.right.name if isinstance(self.meaning.right, Fn) and not self.meaning.right.args else ""

    @property
    def key(self) -> object:
        """The same wherever one constant bounds one kind of quantity."""
        return (self.name or self.value, *(own.name for own in quantities_in(self.meaning.left)))

    @cached_property
    def thresholds(self) -> "list[Threshold]":
        return [self]

    def passes(self, values: Floats) -> Bools:
        """Under a negation, it is enough that there is no value."""
        return np.where(np.isnan(values), self.depth % 2 == 1, COMPARE[self.relation](values, self.value))

    def of(self, table: Table, question: Question) -> Floats:
        values, relation = table[self.column], self.meaning.operator
        if question.about:
            return np.where(is_number(values), -values if ">" in relation else values, np.nan)
        return np.asarray(shortfall(values, self.value) * (1 - 2 * COMPARE[relation](values, self.value)))


class All(Margin):
    def of(self, table: Table, question: Question) -> Floats:
        if question.about:
            return self._asked(question)[0].of(table, question)
        rows = np.arange(len(table[SCENE]))
        failing, nearest = np.zeros(len(rows)), np.full(len(rows), -inf)
        for part in self.parts:
            own = part.of(table, question)
            failing[rows] += np.maximum(own, 0)
            nearest[rows] = np.maximum(nearest[rows], own)
            if not (is_open := failing[rows] < question.limit).all():
                rows, table = rows[is_open], rows_of(table, is_open)
        return np.where(failing > 0, failing, nearest)


class Either(Margin):
    def of(self, table: Table, question: Question) -> Floats:
        return np.asarray(np.min([part.of(table, question) for part in self._asked(question)], axis=0))


class Not(Margin):
    def of(self, table: Table, question: Question) -> Floats:
        opposite = -self.parts[0].of(table, replace(question, limit=inf))
        return opposite if question.about else np.minimum(opposite, FAILS)


class Aside(Margin):
    """Thresholds that have a say without having to be met, as those of a scorecard's lines."""

    def of(self, table: Table, question: Question) -> Floats:
        return self._asked(question)[0].of(table, question) if question.about else np.full(len(table[SCENE]), -inf)


@dataclass(frozen=True, eq=False)
class Search(Margin):
    """The best of the ways in which the body gives values to the wanted variables."""

    body: Body
    wanted: tuple[Var, ...]

    def of(self, table: Table, question: Question) -> Floats:
        best = np.full(len(table[SCENE]), np.nan)
        if question.only_thresholds and not self.thresholds:
            return np.full(len(best), -inf)
        given = {name: table[name] for name in (SCENE, *named_variables(*self.body)) if name in table}
        try:
            for found in question.model.where(
                self.body, given | {ROW: np.arange(len(best))}, self.wanted, question.objects
            ):
                rows = found.pop(ROW)
                np.fmin.at(best, rows, self.parts[0].of(rows_of(table, rows) | found, question) if self.parts else -inf)
        except CannotCompile:  # then only a proof can tell
            return best if question.about else np.zeros(len(best))
        return best if question.about else np.where(np.isnan(best), _NO_VALUE if self.thresholds else FAILS, best)


@dataclass(frozen=True, eq=False)
class Window(Margin):
    """Its part is at the time `step`, which takes each of the offsets from `time`."""

    keys: tuple[Var, ...]
    time: Var
    step: Var
    offsets: range
    needed: int  # at how many of the steps the part has to hold

    def of(self, table: Table, question: Question) -> Floats:
        if not len(table[SCENE]):
            return np.empty(0)
        # Windows overlap, so each step is reckoned once.
        names = [SCENE, *(key for key in self.keys if key in table)]
        keys, first = [table[name] for name in names], table[self.time] + self.offsets.start
        runs = merged(keys, first, first + len(self.offsets) - 1)
        columns, times = runs.moments()
        steps = dict(zip(names, columns, strict=True)) | {self.step: times}
        windows = sliding_window_view(self.parts[0].of(steps, replace(question, limit=inf)), len(self.offsets))
        index, lengths = runs.index(), runs.last - runs.first + 1
        run = index.source[index.overlapping(keys, first, first)[0]]
        starts = (np.cumsum(lengths) - lengths)[run] + first - runs.first[run]
        pieces = np.array_split(starts, len(starts) * len(self.offsets) // _VALUES_AT_ONCE + 1)
        return np.concatenate([self._deciding(windows[piece]) for piece in pieces])

    def _deciding(self, windows: Floats) -> Floats:
        if self.needed in (1, len(self.offsets)):
            return np.asarray((np.fmin if self.needed == 1 else np.fmax).reduce(windows, axis=1))
        return np.asarray(np.fmax.reduce(np.sort(windows, axis=1)[:, : self.needed], axis=1))


class Confirmed(Margin):
    """A peak or a bout. Its first part says whether it holds, and its second how near its condition is to that."""

    def of(self, table: Table, question: Question) -> Floats:
        if question.about or question.only_thresholds:
            return self.parts[1].of(table, question)
        holds, nearness = (part.of(table, question) for part in self.parts)
        return np.where((holds > 0) == (nearness > 0), nearness, np.sign(holds) * FAILS)
