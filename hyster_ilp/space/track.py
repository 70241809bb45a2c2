"""What a measure is given."""

from collections.abc import Callable
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges
from hyster_ilp.space.samples import NOBODY, Samples

_SUMMARISED_AT_ONCE = 250_000  # samples; a measure makes a dozen temporary arrays of this length


class Track:
    """Many objects, each at a time of its own. NaN stands for "not seen".

    Vectors have the shape (axes, objects). `offset` counts steps from each object's time. A track follows the objects'
    centres or, if it is given a `keypoint`, that point of each.
    """

    def __init__(self, samples: Samples, track: Ints, time: Ints, keypoint: str = "") -> None:
        self.samples, self.track, self.time, self.keypoint = samples, track, time, keypoint
        self.is_nobody = False
        self._paths = samples.paths(keypoint)
        self._slots: dict[int, Ints] = {}
        self._positions: dict[int, Floats] = {}
        self._parts: dict[tuple[str, int], Floats] = {}

    @classmethod
    def nobody(cls, samples: Samples, scene: Ints, time: Ints) -> "Track":
        """Scenes and times alone, for a measure of no object, such as the speed of the ball."""
        moments = cls(samples, np.full(len(time), NOBODY), time)
        moments.scene, moments.is_nobody = scene, True
        return moments

    @cached_property
    def scene(self) -> Ints:
        return self.samples.scene_of.take(self.track)

    def _slot(self, offset: int) -> Ints:
        if offset not in self._slots:
            self._slots[offset] = self.samples.slot(self.track, self.time + offset if offset else self.time)
        return self._slots[offset]

    def position(self, offset: int = 0) -> Floats:
        if offset not in self._positions:
            self._positions[offset] = self._paths.position.take(self._slot(offset), axis=1)
        return self._positions[offset]

    def velocity(self, offset: int = 0) -> Floats:
        """The displacement to the next step."""
        return self.position(offset + 1) - self.position(offset)

    def drift(self, reach: int) -> Floats:
        """The mean velocity from `reach` steps before to as many after, as far as the object stays in view."""
        (start, end), position = self._slots_around(reach), self._paths.position
        return np.asarray((position.take(end, axis=1) - position.take(start, axis=1)) / (end - start))

    def cruise(self, reach: int) -> Floats:
        """The same without the bursts: the steps that are several times as long as the object's median one."""
        (start, end), (travelled, counted) = self._slots_around(reach), self._paths.cruising
        return np.asarray(
            (travelled.take(end, axis=1) - travelled.take(start, axis=1)) / (counted[end] - counted[start])
        )

    def _slots_around(self, reach: int) -> tuple[Ints, Ints]:
        (first, last), slot = self._paths.run_ends, self._slot(0)
        return np.maximum(slot - reach, first[slot]), np.minimum(slot + reach, last[slot])

    def usual_speed(self) -> Floats:
        """The object's median step, over the whole recording."""
        return self._paths.usual_speeds[self.track]

    def number(self, column: str, offset: int = 0) -> Floats:
        """A numeric column of the tracks, such as `width`."""
        return self.samples.numbers(column).take(self._slot(offset))

    def part(self, name: str, offset: int = 0) -> Floats:
        """Where a body part is, in x and y."""
        if (name, offset) not in self._parts:
            self._parts[name, offset] = self.samples.paths(name).position[:2].take(self._slot(offset), axis=1)
        return self._parts[name, offset]

    def trust(self, part: str) -> Floats:
        """The confidence of a body part: 0 where it is lost, even if cleaning filled it in, and 1 if none is given."""
        confidence = self.number(f"{part}_confidence")
        return np.where(self.samples.lost(part).take(self._slot(0)), 0, np.where(confidence >= 0, confidence, 1))

    @property
    def part_names(self) -> list[str]:
        return self.samples.part_names

    def times_seen(self) -> Ints:
        return self._paths.times_seen[self.track]

    def summary(self, measure: Callable[..., Floats], how: str, *others: "Track") -> Floats:
        """A measure's `mean`, `min`, `max` or `count` over all the time that the objects are in view together."""
        samples, everyone = self.samples, (self, *others)
        pairs = self.track * (len(samples.names) + 1) + everyone[-1].track  # one more, for NOBODY
        keys, first, back = np.unique(pairs, return_index=True, return_inverse=True)
        known = samples.summaries.setdefault((measure, how, *(own.keypoint for own in everyone)), {})
        new = np.array([key not in known for key in keys.tolist()], dtype=bool)
        pieces = min(new.sum() * samples.steps.max() // _SUMMARISED_AT_ONCE, new.sum()) + 1
        for rows in np.array_split(first[new], pieces):
            source, time = ranges(*samples.shared_span([own.track[rows] for own in everyone]))
            values = measure(*(Track(samples, own.track[rows][source], time, own.keypoint) for own in everyone))
            known.update(zip(keys[back[rows]].tolist(), _reduce(values, source, len(rows), how).tolist(), strict=True))
        return np.array([known[key] for key in keys.tolist()], dtype=float)[back]


def _reduce(values: Floats, group: Ints, groups: int, how: str) -> Floats:
    if how in ("min", "max"):
        extreme = np.full(groups, np.nan)
        (np.fmin if how == "min" else np.fmax).at(extreme, group, values)
        return extreme
    count = np.bincount(group, ~np.isnan(values), groups).astype(float)
    return count if how == "count" else np.bincount(group, np.nan_to_num(values), groups) / count
