"""Statistics over the other objects in view.

The operand is measured once for each of the others, however many cells ask. So the rank of B among A's neighbours costs
a value for each pair, and not one for each triple.
"""

from abc import abstractmethod
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import product

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges
from hyster_ilp.space.measures.cells import AT_ONCE, Cells, distinct, pieces
from hyster_ilp.space.measures.expression import ONE, OTHER, Expression, Malformed, Names, Point
from hyster_ilp.space.measures.primitives import Lost

COUNT = "objects"  # the unit of a count and of a rank
_SMALL_CAST = 4  # objects in a scene: so few are quicker taken in turn than looked up at each time
COMPARISONS = {
    "<": (np.less, "under"),
    "<=": (np.less_equal, "at most"),
    ">": (np.greater, "over"),
    ">=": (np.greater_equal, "at least"),
}


@dataclass(frozen=True)
class OverOthers(Expression):
    """One variable of the operand ranges over the objects in view, but for the others that the operand mentions."""

    operand: Expression

    @property
    def _ranging(self) -> Point:
        return OTHER

    def __post_init__(self) -> None:
        if self._ranging not in {point.centre for point in self.operand.mentions} or self._ranging.is_named:
            raise Malformed(f"in {self}, {self._ranging} must be a variable of {self.operand}")

    @property
    def mentions(self) -> frozenset[Point]:
        return frozenset(point for point in self.operand.mentions if point.centre != OTHER)

    def _operand_phrase(self, names: Names) -> str:
        return self.operand.phrase({**names, OTHER.owner: "another object"})

    @abstractmethod
    def _summarise(self, table: Floats, row: Ints, cells: Cells) -> Floats:
        """From a table with a value for each of the others, padded with NaN, and each cell's row in it."""

    def values(self, cells: Cells) -> Floats:
        """Cells are not cut into pieces here, since each piece would measure the others again."""
        return self.compute(cells) if len(cells) else np.empty(0)

    def compute(self, cells: Cells) -> Floats:
        samples, values = cells.samples, np.empty(len(cells))
        fixed = {point.centre for point in self.operand.mentions} - {self._ranging}
        groups = cells.only(sorted(point.owner for point in fixed if not point.is_named))
        series = distinct(groups.series())[1]
        rows, places = distinct(cells.time * (series.max() + 1) + series)  # by time, so a piece is a stretch of time
        groups = groups[rows]
        in_view, starts, counts = samples.in_view(groups.scene, groups.time)
        width = max(int(counts.max()), 1)
        for piece, members in pieces(places, len(rows), max(AT_ONCE // width, 1)):
            group, place = ranges(starts[piece], counts[piece])
            pairs, other = groups[piece][group], in_view.take(place)
            measured = self.operand.values(replace(pairs, tracks={**pairs.tracks, self._ranging.owner: other}))
            for point in fixed:
                measured[point.tracks(pairs) == other] = np.nan
            table = np.full((piece.stop - piece.start, width), np.nan)
            table[group, place - starts[piece].take(group)] = measured
            values[members] = self._summarise(table, places[members] - piece.start, cells[members])
        is_defined = groups.in_scene
        for point in fixed:
            is_defined &= samples.seen.take(samples.slot(point.tracks(groups), groups.time))
        values[~is_defined.take(places)] = np.nan
        return values


@dataclass(frozen=True)
class Extreme(OverOthers):
    """If the operand also mentions `One`, it is over all pairs of different objects."""

    statistic: str  # least or greatest

    @property
    def _free(self) -> tuple[Point, ...]:
        return (ONE, OTHER) if ONE.owner in self.operand.variables else (OTHER,)

    @cached_property
    def mentions(self) -> frozenset[Point]:
        return frozenset(point for point in self.operand.mentions if point.centre not in self._free)

    def __str__(self) -> str:
        return f"{self.statistic}({self.operand})"

    def phrase(self, names: Names) -> str:
        if self.mentions:
            return f"the {self.statistic} value of {self._operand_phrase(names)}"
        inner = self.operand.phrase({ONE.owner: "one", OTHER.owner: "another" if ONE in self._free else "anyone"})
        return f"the {self.statistic} {named_once(inner.removeprefix('the '), 'anyone')}"

    def values(self, cells: Cells) -> Floats:
        return Expression.values(self, cells) if _has_small_cast(cells) else super().values(cells)

    def compute(self, cells: Cells) -> Floats:
        if _has_small_cast(cells):
            return self._in_turn(cells)
        if self._free == (ONE, OTHER):
            return _OverOnePoint(_OverOnePoint(self.operand, self.statistic, OTHER), self.statistic, ONE).compute(cells)
        return super().compute(cells)

    def _in_turn(self, cells: Cells) -> Floats:
        samples, values = cells.samples, np.full(len(cells), np.nan)
        fixed = [point.tracks(cells) for point in {point.centre for point in self.mentions}]
        for chosen, counts in cells.with_each(tuple(point.owner for point in self._free)):
            for tracks, point in product(fixed, self._free):
                counts = counts & (tracks != point.tracks(chosen))
            if self.operand not in chosen.latest:
                chosen.latest.clear()
                chosen.latest[self.operand] = self.operand.values(chosen)
            (np.fmin if self.statistic == "least" else np.fmax)(
                values, chosen.latest[self.operand], values, where=counts
            )
        for tracks in fixed:
            values[~samples.seen.take(samples.slot(tracks, cells.time))] = np.nan
        return values

    def _summarise(self, table: Floats, row: Ints, cells: Cells) -> Floats:
        return np.asarray((np.fmin if self.statistic == "least" else np.fmax).reduce(table, axis=1).take(row))


@dataclass(frozen=True)
class _OverOnePoint(Extreme):
    """An extreme over pairs is two of these, one inside the other."""

    point: Point

    @property
    def _ranging(self) -> Point:
        return self.point

    @property
    def _free(self) -> tuple[Point, ...]:
        return (self.point,)


def named_once(words: str, who: str) -> str:
    """With "it" for each later mention, since a second "anyone" would seem to be another object."""
    first, mention, rest = words.partition(who)
    return first + mention + rest.replace(f"{who}'s", "its").replace(who, "it")


def _has_small_cast(cells: Cells) -> bool:
    return bool(0 < cells.samples.track_count.min() <= cells.samples.track_count.max() <= _SMALL_CAST)


@dataclass(frozen=True)
class Count(OverOthers):
    """How many of the others have a value on one side of a bound, which is in the operand's unit and not scaled."""

    comparison: str  # one of COMPARISONS
    bound: float
    unit = COUNT

    def __str__(self) -> str:
        return f"count({self.operand} {self.comparison} {repr(float(self.bound)).removesuffix('.0')})"

    @property
    def who_is_counted(self) -> str:
        """`tracked` or `in view`, if it asks no more than that. Otherwise empty."""
        is_head_count = self.operand == Lost((OTHER,)) and self.bound == 1
        return {"<": "tracked", "<=": "in view"}.get(self.comparison, "") if is_head_count else ""

    def phrase(self, names: Names) -> str:
        if self.who_is_counted:
            return f"the number of those that are {self.who_is_counted}"
        operand = self.operand.phrase({**names, OTHER.owner: "the other"})
        return f"the number of others for which {operand} is {COMPARISONS[self.comparison][1]} {self.bound:g}"

    def _summarise(self, table: Floats, row: Ints, cells: Cells) -> Floats:
        return np.asarray(COMPARISONS[self.comparison][0](table, self.bound).sum(axis=1).take(row))


@dataclass(frozen=True)
class Rank(OverOthers):
    """1 more than the number of objects that would give a smaller value in the place of `ranked`."""

    ranked: Point
    unit = COUNT

    @property
    def _ranging(self) -> Point:
        return self.ranked

    @property
    def mentions(self) -> frozenset[Point]:
        return self.operand.mentions

    def __str__(self) -> str:
        return f"rank({self.operand}, {self.ranked})"

    def phrase(self, names: Names) -> str:
        return f"the rank of {self.ranked.phrase(names)}, from the least, by {self.operand.phrase(names)}"

    def _summarise(self, table: Floats, row: Ints, cells: Cells) -> Floats:
        own, width = self.operand.values(cells), table.shape[1]
        table.sort(axis=1)  # NaN goes last
        smaller = np.zeros(len(own), dtype=np.int64)
        for power in reversed(range(width.bit_length())):  # a binary search in every row at once
            further = np.minimum(smaller + 2**power, width)
            smaller = np.where(table.take(row * width + further - 1) < own, further, smaller)
        return np.where(np.isnan(own), np.nan, smaller + 1)
