"""What a measure is given."""

from collections.abc import Callable

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges
from hyster_ilp.space.samples import Samples

_SUMMARISED_AT_ONCE = 2_000_000


class Track:
    """Many objects, each at a time of its own. NaN stands for "not seen".

    Vectors have the shape (axes, objects). `offset` counts steps from each object's time.
    """

    def __init__(self, samples: Samples, track: Ints, time: Ints) -> None:
        self._samples, self._track, self._time = samples, track, time
        self._positions: dict[int, Floats] = {}
        self._parts: dict[tuple[str, int], Floats] = {}

    def position(self, offset: int = 0) -> Floats:
        if offset not in self._positions:
            slot = self._samples.slot(self._track, self._time + offset)
            self._positions[offset] = self._samples.position.take(slot, axis=1)
        return self._positions[offset]

    def velocity(self, offset: int = 0) -> Floats:
        """The displacement to the next step."""
        return self.position(offset + 1) - self.position(offset)

    def drift(self, reach: int) -> Floats:
        """The mean velocity from `reach` steps before to as many after, as far as the object stays in view."""
        start, end = self._slots_around(reach)
        return np.asarray(
            (self._samples.position.take(end, axis=1) - self._samples.position.take(start, axis=1)) / (end - start)
        )

    def cruise(self, reach: int) -> Floats:
        """The same without the bursts: the steps that are several times as long as the object's median one."""
        (start, end), (travelled, counted) = self._slots_around(reach), self._samples.cruising
        return np.asarray(
            (travelled.take(end, axis=1) - travelled.take(start, axis=1)) / (counted[end] - counted[start])
        )

    def _slots_around(self, reach: int) -> tuple[Ints, Ints]:
        (first, last), slot = self._samples.run_ends, self._samples.slot(self._track, self._time)
        return np.maximum(slot - reach, first[slot]), np.minimum(slot + reach, last[slot])

    def usual_speed(self) -> Floats:
        return self._samples.usual_speeds[self._track]

    def number(self, column: str, offset: int = 0) -> Floats:
        """A numeric column of the tracks, such as `width`."""
        return self._samples.numbers(column)[self._samples.slot(self._track, self._time + offset)]

    def part(self, name: str, offset: int = 0) -> Floats:
        """Where a body part is."""
        if (name, offset) not in self._parts:
            self._parts[name, offset] = np.stack([self.number(f"{name}_{axis}", offset) for axis in "xy"])
        return self._parts[name, offset]

    @property
    def part_names(self) -> list[str]:
        return self._samples.part_names

    def times_seen(self) -> Ints:
        return self._samples.times_seen[self._track]

    def summary(self, measure: Callable[..., Floats], how: str, *others: "Track") -> Floats:
        """A measure's `mean`, `min`, `max` or `count` over all the time that the objects are in view together."""
        samples, tracks = self._samples, [own._track for own in (self, *others)]
        keys, first, back = np.unique(
            tracks[0] * len(samples.names) + tracks[-1], return_index=True, return_inverse=True
        )
        known = samples.summaries.setdefault((measure, how), {})
        new = np.array([key not in known for key in keys.tolist()], dtype=bool)
        for rows in np.array_split(first[new], new.sum() * samples.steps.max() // _SUMMARISED_AT_ONCE + 1):
            starts, lengths = samples.shared_span([track[rows] for track in tracks])
            source, time = ranges(starts, lengths)
            values = measure(*(Track(samples, track[rows][source], time) for track in tracks))
            known.update(zip(keys[back[rows]].tolist(), _reduce(values, source, len(rows), how).tolist(), strict=True))
        return np.array([known[key] for key in keys.tolist()], dtype=float)[back]


def _reduce(values: Floats, group: Ints, groups: int, how: str) -> Floats:
    if how in ("min", "max"):
        extreme = np.full(groups, np.nan)
        (np.fmin if how == "min" else np.fmax).at(extreme, group, values)
        return extreme
    count = np.bincount(group, ~np.isnan(values), groups).astype(float)
    return count if how == "count" else np.bincount(group, np.nan_to_num(values), groups) / count
