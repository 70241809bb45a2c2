"""The value of any quantity, for any objects at any times."""

from abc import ABC, abstractmethod
from collections import Counter
from collections.abc import Hashable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property
from typing import Any, NamedTuple
from weakref import WeakKeyDictionary

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Ints, ranges
from hyster_ilp.learning.relations.logic import Body
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.terms import Term
from hyster_ilp.space import Samples

Values = NDArray[np.float32]  # whole numbers, as the rules will see them, or NaN
PLACES = ("A", "B", "X")  # the event's objects, and what a quantity calls its own
OTHER = "C"  # an object that only the body names

_LARGEST_TABLE, _ALL_TABLES = 1_500_000, 50_000_000  # values
_RECENT_VALUES = 20_000_000
_COST_OF_A_CALL = 3000  # values could be measured in the time that it takes to ask for any
_ROWS_AT_ONCE = 2**18


@dataclass(frozen=True, eq=False)
class Rows:
    """A scene, a time and a track for each variable. `cell` says which example a row is part of, and never falls."""

    cell: Ints
    scene: Ints
    time: Ints
    tracks: Mapping[str, Ints]
    remembered: dict[Hashable, NDArray[Any]] = field(default_factory=dict)

    def __len__(self) -> int:
        return len(self.cell)

    def __getitem__(self, chosen: Ints | slice) -> "Rows":
        tracks = {name: own[chosen] for name, own in self.tracks.items()}
        return Rows(self.cell[chosen], self.scene[chosen], self.time[chosen], tracks)

    def where(self, holds: Bools) -> "Rows":
        return self[np.flatnonzero(holds)]


class Quantity(ABC):
    """A number for each choice of `arity` objects at each time. A *flag* is 1 where it holds, and 0 where it fails."""

    arity: int
    name: str  # for constants and predicates
    kind = ""  # of relation, as modes call it
    scale: float = 0  # what its values were multiplied by, if they have a unit
    is_flag = False
    has_windows = False  # whether sometime and always can be said of it
    has_lags = False
    price = 1.0  # to state, in plain tests
    steps_ahead = 0.0

    @abstractmethod
    def compute(self, world: "World", rows: Rows) -> NDArray[np.floating]:
        """The rows call its objects by the first of `PLACES`."""

    @abstractmethod
    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        """That it is `>=` or `<` the bound. For a flag, those mean that it holds and that it fails."""

    def nearby(self) -> Sequence["Quantity"]:
        """The same with its own numbers changed a little, or of fewer objects."""
        return ()


class Condition(NamedTuple):
    """That a quantity is high, or low, at some or all of the steps from T+first to T+last."""

    quantity: Quantity
    objects: tuple[str, ...]
    is_high: bool
    first: int = 0
    last: int = 0
    always: bool = False


class Test(NamedTuple):
    """That a condition's strength is at least `least`. The strength of being low is the value's negative."""

    condition: Condition
    least: int

    @property
    def operator(self) -> str:
        return ">=" if self.condition.is_high else "<"

    @property
    def bound(self) -> int:
        return self.least if self.condition.is_high else 1 - self.least


class World:
    """A quantity that is asked for often is measured once for all objects and times, and then looked up."""

    def __init__(self, samples: Samples) -> None:
        self.samples = samples
        self._tables: dict[Quantity, Values] = {}
        self._asked: Counter[Quantity] = Counter()
        self._room = _ALL_TABLES
        self._recent: WeakKeyDictionary[Rows, dict[Hashable, Values]] = WeakKeyDictionary()
        self._recent_values = 0
        self._last_shifted: tuple[Hashable, Rows] | None = None  # the next quantity may use what these remember
        sizes = [samples.track_count.astype(float) ** arity * samples.steps for arity in range(len(PLACES) + 1)]
        self._sizes = [float(own.sum()) for own in sizes]
        self._origins = [(np.cumsum(own) - own).astype(np.int64) for own in sizes]

    def strength(self, condition: Condition, rows: Rows) -> Values:
        quantity, objects, is_high, first, last, always = condition
        values = self.at(quantity, objects, rows, first)
        if first < last:
            combine = (np.minimum if is_high else np.maximum) if always else (np.fmax if is_high else np.fmin)
            for lag in range(first + 1, last + 1):
                values = combine(values, self.at(quantity, objects, rows, lag))
        return values if is_high else -values

    def passing(self, test: Test, rows: Rows) -> Rows:
        return rows.where(self.strength(test.condition, rows) >= test.least)

    def at(self, quantity: Quantity, objects: tuple[str, ...], rows: Rows, lag: int = 0) -> Values:
        if quantity not in self._tables:
            if (recent := self._recent.get(rows, {}).get((quantity, objects, lag))) is not None:
                return recent
            self._asked[quantity] += len(rows) + _COST_OF_A_CALL
            if (size := self._sizes[quantity.arity]) > min(self._asked[quantity], _LARGEST_TABLE, self._room):
                return self._in_rows(quantity, objects, rows, lag)
            self._room -= int(size)
            self._tables[quantity] = np.append(self._computed(quantity, self._all(quantity.arity)), np.float32("nan"))
        return self._tables[quantity].take(self._places(objects, rows, lag))

    def _in_rows(self, quantity: Quantity, objects: tuple[str, ...], rows: Rows, lag: int) -> Values:
        """The values are kept for a while, since the windows and bounds of many conditions share them."""
        if self._last_shifted is None or self._last_shifted[0] != (rows, objects, lag):
            tracks = {place: rows.tracks[name] for place, name in zip(PLACES, objects, strict=False)}
            self._last_shifted = (rows, objects, lag), Rows(rows.cell, rows.scene, rows.time + lag, tracks)
        values = self._computed(quantity, self._last_shifted[1])
        self._recent_values += len(values)
        if self._recent_values > _RECENT_VALUES:
            self._recent.clear()
            self._recent_values = 0
        self._recent.setdefault(rows, {})[quantity, objects, lag] = values
        return values

    def _computed(self, quantity: Quantity, rows: Rows) -> Values:
        if not len(rows):
            return np.empty(0, dtype=np.float32)
        with np.errstate(invalid="ignore", divide="ignore"):
            values = quantity.compute(self, rows).astype(np.float32)
        values[(rows.time < 0) | (rows.time >= self.samples.steps.take(rows.scene))] = np.nan
        return values

    def _places(self, objects: tuple[str, ...], rows: Rows, lag: int) -> Ints:
        """In a table. The last place is for times outside the scene."""
        if (key := (objects, lag)) in rows.remembered:
            return rows.remembered[key]
        samples = self.samples
        if "steps" not in rows.remembered:
            rows.remembered["steps"] = samples.steps.take(rows.scene)
        if objects not in rows.remembered:
            series = np.zeros(len(rows), dtype=np.int64)
            for place, name in enumerate(objects):
                series = series * samples.track_count.take(rows.scene) if place else series
                series += self.place_in_scene.take(rows.tracks[name])
            rows.remembered[objects] = self._origins[len(objects)].take(rows.scene) + series * rows.remembered["steps"]
        time = rows.time + lag
        places = np.where((time >= 0) & (time < rows.remembered["steps"]), rows.remembered[objects] + time, -1)
        if len(rows) < _ROWS_AT_ONCE // 16:  # large rows are kept for long, and these would outweigh them
            rows.remembered[key] = places
        return places

    def _all(self, arity: int) -> Rows:
        samples = self.samples
        scene, series = ranges(np.zeros_like(samples.steps), samples.track_count**arity)
        count, first = samples.track_count.take(scene), samples.first_track.take(scene)
        tracks = {PLACES[place]: first + series // count ** (arity - 1 - place) % count for place in range(arity)}
        which, time = ranges(np.zeros_like(scene), samples.steps.take(scene))
        return Rows(which, scene.take(which), time, {name: own.take(which) for name, own in tracks.items()})

    @cached_property
    def place_in_scene(self) -> Ints:
        """Of each track."""
        return np.asarray(np.arange(len(self.samples.names)) - self.samples.first_track[self.samples.scene_of])

    @cached_property
    def seen(self) -> Rows:
        """Each object, as A, at each time when it is in view."""
        track = self.samples.row_track
        return Rows(np.arange(len(track)), self.samples.scene_of[track], self.samples.row_time, {PLACES[0]: track})

    def with_others(self, rows: Rows) -> Iterator[Rows]:
        """In pieces: a copy of each row for each further object that is in view, as `OTHER`."""
        tracks, starts, counts = self.samples.in_view(rows.scene, rows.time)
        size = max(_ROWS_AT_ONCE // max(int(counts.max(initial=1)), 1), 1)
        for start in range(0, max(len(rows), 1), size):
            source, place = ranges(starts[start : start + size], counts[start : start + size])
            source, other = source + start, tracks.take(place)
            is_new = np.ones(len(other), dtype=bool)
            for own in rows.tracks.values():
                is_new &= own.take(source) != other
            copies = rows[source[is_new]]
            yield Rows(copies.cell, copies.scene, copies.time, {**copies.tracks, OTHER: other[is_new]})


def joined(pieces: Sequence[Rows]) -> Rows:
    if len(pieces) == 1:
        return pieces[0]
    cell, scene, time = map(np.concatenate, zip(*((own.cell, own.scene, own.time) for own in pieces), strict=True))
    tracks = {name: np.concatenate([own.tracks[name] for own in pieces]) for name in pieces[0].tracks}
    return Rows(cell, scene, time, tracks)


def roundest(low: float, high: float) -> int:
    """The roundest whole number over `low` and at most `high`, and of those the nearest to the middle."""
    if low < 0 <= high:
        return 0
    for power in range(9, -1, -1):
        for grain in (5 * 10**power, 10**power):
            if low < (number := round((low + high) / 2 / grain) * grain) <= high:
                return int(number)
    return int(high)
