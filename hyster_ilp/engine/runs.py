"""The form in which results are kept: for each choice of arguments, the stretches of time in which they hold."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes, ranges

NEVER = 2**32  # further from 0 than any of clingo's integers
_LANE = 4 * NEVER  # each key's times are laid on one line, this far apart, so that one search serves all the keys
_MIX = np.uint64(0x9E3779B97F4A7C15)


@dataclass(frozen=True, eq=False)
class Runs:
    """In order of their keys and then of time. Those of one key never touch. What has no time is at time 0."""

    keys: tuple[Ints, ...]  # the scene, then the code of each argument
    first: Ints
    last: Ints
    _indices: "dict[tuple[int, ...], Index]" = field(default_factory=dict, repr=False)

    def __len__(self) -> int:
        return len(self.first)

    @property
    def scene(self) -> Ints:
        return self.keys[0]

    def rows(self, chosen: Bools | Ints) -> "Runs":
        return Runs(tuple(key[chosen] for key in self.keys), self.first[chosen], self.last[chosen])

    def within(self, steps: Ints) -> "Runs":
        """Cut to the scenes, which have these numbers of steps."""
        cut = Runs(self.keys, np.maximum(self.first, 0), np.minimum(self.last, steps[self.scene] - 1))
        return cut.rows(cut.first <= cut.last)

    def moments(self) -> tuple[list[Ints], Ints]:
        """The keys and the time of every step of every run."""
        run, time = ranges(self.first, self.last - self.first + 1)
        return [key[run] for key in self.keys], time

    @cached_property
    def timeless(self) -> "Runs":
        """Each key once."""
        keys = tuple(key[changes(*self.keys)] for key in self.keys)
        return Runs(keys, np.zeros_like(keys[0]), np.zeros_like(keys[0]))

    @cached_property
    def hashes(self) -> Ints:
        """64 well-mixed bits for each run."""
        mixed = np.zeros(len(self), dtype=np.uint64)
        for column in (*self.keys, self.first, self.last):
            mixed += column.astype(np.uint64) + _MIX
            for shift in (30, 27, 31):
                mixed = (mixed ^ (mixed >> np.uint64(shift))) * _MIX
        return mixed.view(np.int64)

    @cached_property
    def digest(self) -> int:
        return int(self.hashes.sum())

    def index(self, places: Sequence[int] | None = None, window: int = NEVER) -> "Index":
        """For finding runs by the keys in these places, or in all of them."""
        places = tuple(range(len(self.keys)) if places is None else places)
        if places not in self._indices:
            self._indices[places] = Index(self, places, window if len(places) < len(self.keys) else NEVER)
        return self._indices[places]


def no_runs(arguments: int) -> Runs:
    nothing = np.empty(0, dtype=np.int64)
    return Runs((nothing,) * (1 + arguments), nothing, nothing)


def merged(keys: Sequence[Ints], first: Ints, last: Ints, gap: int = 0) -> Runs:
    """Runs from stretches in any order. Those with at most `gap` steps between them become one."""
    if not (exists := first <= last).all():
        keys, first, last = [key[exists] for key in keys], first[exists], last[exists]
    if not len(first):
        return no_runs(len(keys) - 1)
    if len(first) == 1:
        return Runs(tuple(keys), first, last)
    lanes = numbered(keys) * _LANE
    starts, ends = lanes + first, lanes + last
    order = starts.argsort(kind="stable")
    reach = np.maximum.accumulate(ends[order])
    opens = np.ones(len(order), dtype=bool)
    opens[1:] = starts[order[1:]] > reach[:-1] + gap + 1
    (places,) = opens.nonzero()
    rows, closes = order[places], np.append(places[1:], len(order)) - 1
    return Runs(tuple(key[rows] for key in keys), first[rows], reach[closes] - lanes[rows])


def union(parts: Iterable[Runs], arguments: int) -> Runs:
    found = [part for part in parts if len(part)]
    if len(found) <= 1:
        return found[0] if found else no_runs(arguments)
    whole = concatenated(found)
    return merged(whole.keys, whole.first, whole.last)


def concatenated(parts: Iterable[Runs]) -> Runs:
    """As they are, and so perhaps out of order."""
    first, last, *keys = map(np.concatenate, zip(*((part.first, part.last, *part.keys) for part in parts), strict=True))
    return Runs(tuple(keys), first, last)


def numbered(columns: Sequence[Ints]) -> Ints:
    """A number for each row, in the rows' order, that equal rows share. It is small enough to be a lane."""
    most = 2**62 // _LANE
    numbers, count = np.zeros(len(columns[0]), dtype=np.int64), 1
    for column in columns if len(numbers) else ():
        least = int(column.min())
        if (spread := int(column.max()) - least + 1) == 1:
            continue
        column = column - least
        if spread > most:
            distinct, column = np.unique(column, return_inverse=True)
            spread = len(distinct)
        numbers, count = numbers * spread + column, count * spread
        if count > most:
            distinct, numbers = np.unique(numbers, return_inverse=True)
            count = len(distinct)
    return numbers


def on_one_line(keys: Sequence[Ints]) -> Ints:
    """For each row, what to add to its times so that they are far from those of any other key."""
    return numbered(keys) * _LANE


def inertia(starts: Runs, ends: Runs, steps: Ints) -> Runs:
    """What is switched on stays on until it is switched off, or its scene is over. An end wins a tie."""
    keys = [np.concatenate(pair) for pair in zip(starts.keys, ends.keys, strict=True)]
    on = np.concatenate([starts.first, ends.last + 1])
    off = ends.index().earliest(keys, on)
    is_start = (starts.index().earliest(keys, on) == on) & (off > on)
    last = np.minimum(off, steps[keys[0]]) - 1
    return merged([key[is_start] for key in keys], on[is_start], last[is_start])


class Index:
    """`source`, `first` and `last` describe pieces of the runs, in order of the keys in `places` and then of time."""

    def __init__(self, runs: Runs, places: Sequence[int], window: int) -> None:
        # Runs that differ only in other places overlap. A search passes all that start after a run which is still on,
        # so runs are cut into windows.
        source, piece = ranges(np.zeros(len(runs), dtype=np.int64), (runs.last - runs.first) // window + 1)
        first = runs.first[source] + piece * window
        self._levels: list[tuple[Ints, Ints]] = []
        group = np.zeros(len(runs), dtype=np.int64)
        for place in places:
            values, ranks = np.unique(runs.keys[place], return_inverse=True)
            groups, group = np.unique(group * len(values) + ranks, return_inverse=True)
            self._levels.append((values, groups))
        lanes = group[source] * _LANE
        order = np.argsort(lanes + first, kind="stable")
        self.source, self.first = source[order], first[order]
        self.last = np.minimum(self.first + window - 1, runs.last[self.source])
        self._starts = lanes[order] + self.first
        self._reaches = np.maximum.accumulate(lanes[order] + self.last)

    def overlapping(self, keys: Sequence[Ints], low: Ints | int, high: Ints | int) -> tuple[Ints, Ints]:
        """For each row, the start and length of a range with all its pieces that reach into `low` to `high`.

        The first of a range does. Others may end before `low`.
        """
        if not len(self.first):
            return np.zeros_like(keys[0]), np.zeros_like(keys[0])
        group, is_known = np.zeros_like(keys[0]), np.ones(len(keys[0]), dtype=bool)
        for column, (values, groups) in zip(keys, self._levels, strict=True):
            group = _place_in(groups, group * len(values) + _place_in(values, column, is_known), is_known)
        low, high = (np.minimum(np.maximum(bound, -NEVER), NEVER) for bound in (low, high))
        group *= _LANE
        start = self._reaches.searchsorted(group + low, side="left")
        stop = self._starts.searchsorted(group + high, side="right")
        return start, np.maximum(stop - start, 0) * (is_known & (low <= high))

    def earliest(self, keys: Sequence[Ints], time: Ints) -> Ints:
        """For each row, the first time from its own at which its keys hold, or NEVER."""
        start, count = self.overlapping(keys, time, NEVER)
        found = np.full(len(time), NEVER)
        found[count > 0] = np.maximum(self.first[start[count > 0]], time[count > 0])
        return found


def _place_in(values: Ints, wanted: Ints, is_known: Bools) -> Ints:
    if values[-1] - values[0] == len(values) - 1:  # as the numbers of scenes are
        place = wanted - values[0]
        is_among = place.view(np.uint64) < len(values)  # as an unsigned number, one below 0 is past any end
        is_known &= is_among
        return np.where(is_among, place, 0)
    place = values[:-1].searchsorted(wanted)
    is_known &= values.take(place) == wanted
    return place
