"""From each frame's detections to objects with identities."""

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes, ranges
from hyster_ilp.perception.detections import Detections
from hyster_ilp.scene.linking import link
from hyster_ilp.scene.scene import Clock, Scene

LEAST_SECONDS = 0.15  # for which a thing must be seen to be an object
USUAL_FPS = 25  # for a video that states no rate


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


def pixel_tracks(name: str, seen: Sightings, clock: Clock, patience: float, classes: Sequence[str]) -> Scene:
    """Boxes in any footage. A car may be taken for a truck now and then, but not for a person."""
    seconds, found = clock.step / (clock.fps or USUAL_FPS), seen.found
    is_person = (found.belief.argmax(axis=1) == classes.index("person")).astype(np.int64)
    reach = float(np.median(found.size)) * (0.5 + 2 * seconds) if len(seen.time) else None
    pieces = rows_by_owner(
        link(seen.time, found.centre, kinds=is_person, reach=reach, patience=round(patience / seconds))
    )
    pieces = [rows for rows in pieces if len(rows) >= min(LEAST_SECONDS / seconds, seen.samples)]
    first, last = (np.array([seen.time[rows[end]] for rows in pieces], dtype=np.int64) for end in (0, -1))
    owner, time = ranges(first, last - first + 1)
    boxes = np.concatenate([np.zeros((0, 4)), *_bridged(seen, pieces)])
    kinds = tuple(classes[int((found.confidence[rows] @ found.belief[rows]).argmax())] for rows in pieces)
    sizes = {"width": boxes[:, 2], "height": boxes[:, 3]}
    return Scene(
        name, numbered_names(kinds, always=True), clock, owner, time, boxes[:, :2], "2d", sizes, {"class": kinds}
    )


def _bridged(seen: Sightings, pieces: list[Ints]) -> Iterator[Floats]:
    for rows in pieces:
        time, columns = seen.time[rows], [*seen.found.centre[rows].T, *seen.found.size[rows].T]
        yield np.column_stack([np.interp(np.arange(time[0], time[-1] + 1), time, column) for column in columns])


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
