"""What trackers share: a video's detections as one table, and the rows and names of its objects."""

from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Ints, changes
from hyster_ilp.perception.detections import Detections

LEAST_SECONDS = 0.15  # for which a thing must be seen to be an object


@dataclass(frozen=True)
class Sightings:
    """The detections of a whole video, in order of time."""

    time: Ints
    found: Detections
    samples: int

    @staticmethod
    def of(frames: Iterable[Detections]) -> "Sightings":
        tables = [np.column_stack([f.centre, f.size, f.confidence, f.error, f.belief]).astype("f4") for f in frames]
        table = np.concatenate(tables).astype(float)
        found = Detections(table[:, :2], table[:, 2:4], table[:, 4], table[:, 6:], table[:, 5])
        return Sightings(np.repeat(np.arange(len(tables)), list(map(len, tables))), found, len(tables))


def rows_by_owner(owner: Ints) -> list[Ints]:
    order = np.argsort(owner, kind="stable")
    return np.split(order, np.flatnonzero(changes(owner[order])))[1:]


def numbered_names(names: Sequence[str], always: bool) -> tuple[str, ...]:
    """`car_1`, `car_2` and so on. Unless `always`, the first of each name has no number."""
    used: Counter[str] = Counter()
    numbered = []
    for name in names:
        used[name] += 1
        numbered.append(f"{name}_{used[name]}" if always or used[name] > 1 else name)
    return tuple(numbered)
