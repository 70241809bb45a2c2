"""From a file's rows to scenes: the part that every format of tracks shares."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.table import heading
from hyster_ilp.io.timing import frame_rate, is_regular
from hyster_ilp.scene.linking import link
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.space.samples import MAX_STEPS

if TYPE_CHECKING:
    import polars as pl

NUMERIC = re.compile(r"width|height|heading|.+_[xyz]")
MEASURED = re.compile(r"(.+_)?confidence|visibility|radius|depth|rotation")  # numbers, unless the column holds words
_RESERVED = ("scene", "roll_out", "frame", "object", "x", "y", "z", "time", "space", "fps", "frame_step")
_KINDS = ("class", "class_id", "category", "label", "kind", "type", "species")


def natural(name: str) -> tuple[int, str]:
    """An order in which 9 comes before 10."""
    return len(name), name


class Names(NamedTuple):
    """A column of text: its distinct values, of which the first is empty, and each row's index among them."""

    values: list[str]
    codes: NDArray[np.int32]

    @classmethod
    def of(cls, column: Sequence[str]) -> "Names":
        index = {value: code for code, value in enumerate(sorted({"", *column}, key=natural))}
        return cls(list(index), np.fromiter(map(index.__getitem__, column), np.int32, len(column)))

    @classmethod
    def of_series(cls, column: "pl.Series") -> "Names":
        import polars as pl

        values = sorted({"", *column.unique().to_list()}, key=natural)
        return cls(values, column.cast(pl.Enum(values)).to_physical().to_numpy().astype(np.int32))

    def renamed(self, names: Sequence[str]) -> "Names":
        new = Names.of(names)
        return Names(new.values, new.codes[self.codes])

    def take(self, rows: Ints | Bools) -> "Names":
        return Names(self.values, self.codes[rows])

    def compact(self) -> "Names":
        """With only the values that its rows have."""
        used = np.union1d(self.codes, [0])
        return Names([self.values[code] for code in used], np.searchsorted(used, self.codes).astype(np.int32))


def attribute_columns(rows: Sequence[Mapping[str, str]]) -> dict[str, Names]:
    """Each row's attributes as columns, under names that our CSV can hold."""
    columns: dict[str, Names] = {}
    for name in dict.fromkeys(name for row in rows for name in row):
        own = heading(name) or "attribute"
        while own in _RESERVED or own in columns or NUMERIC.fullmatch(own) or MEASURED.fullmatch(own):
            own += "_attribute"
        columns[own] = Names.of([row.get(name, "").strip() for row in rows])
    return columns


@dataclass(frozen=True)
class Detections:
    """One scene's rows, in any order. A row with no position says only that its frame and object exist."""

    frame: Ints
    objects: Names  # empty where a detection has no identity
    position: Floats
    place: Callable[[int], str]  # the file and line of a row
    numbers: Mapping[str, Floats] = field(default_factory=dict)
    texts: Mapping[str, Names] = field(default_factory=dict)

    def take(self, rows: Ints) -> "Detections":
        place = self.place
        return Detections(
            self.frame[rows],
            self.objects.take(rows).compact(),
            self.position[rows],
            lambda row: place(rows[row]),
            {name: values[rows] for name, values in self.numbers.items()},
            {name: values.take(rows).compact() for name, values in self.texts.items()},
        )

    @property
    def seen(self) -> Bools:
        return np.asarray(~np.isnan(self.position[:, 0]))


def from_boxes(left: Floats, top: Floats, width: Floats, height: Floats) -> tuple[Floats, dict[str, Floats]]:
    return np.column_stack([left + width / 2, top + height / 2]), {"width": width, "height": height}


def common_step(frames: Iterable[Ints]) -> int:
    return int(np.gcd.reduce([0, *(np.gcd.reduce(own - own[:1]) for own in frames)])) or 1


def build_scene(
    file: InputFile,
    name: str,
    rows: Detections,
    *,
    space: str | None,
    fps: float | None = None,
    frames: Sequence[int] = (),
    step: int | None = None,
) -> Scene:
    """`frames` are those that the file is known to cover, whether or not anything is seen in them."""
    clock = _clock(file, rows, frames, step)
    numbers = dict(rows.numbers)
    measured = frame_rate(rows.frame, numbers["time"]) if "time" in numbers and not fps else None
    clock = replace(clock, fps=fps or measured or file.settings.fps)
    seen = rows.seen
    if "time" in numbers and is_regular(clock, rows.frame[seen], numbers["time"][seen]):
        del numbers["time"]
    names, codes = _identified(file, rows)

    order = np.lexsort((rows.frame, codes))[np.count_nonzero(codes == 0) :]
    opens = changes(codes[order].astype(np.int64))
    if (repeated := ~opens & ~changes(rows.frame[order])).any():
        row = int(order[repeated].min())
        raise HysterError(
            f"{rows.place(row)}: a second row for object {names[codes[row]]} in frame {rows.frame[row]}. "
            "Keep one, or give each its own object or scene."
        )
    objects, owner = tuple(names[code] for code in codes[order[opens]]), np.cumsum(opens) - 1
    shown = order[seen[order]]

    attributes, states = {}, {}
    for attribute, column in rows.texts.items():
        lasting = _for_each_object(column.take(order), owner, len(objects))
        if lasting is None:  # what an object is like while it is not seen does not count
            lasting = _for_each_object(column.take(shown), owner[seen[order]], len(objects))
        if lasting is None:
            states[attribute] = np.array(column.values, dtype=object)[column.codes[shown]]
        elif any(lasting):
            attributes[attribute] = lasting
    numbers = {key: own for key, values in numbers.items() if not np.isnan(own := values[shown]).all()}
    time = (rows.frame[shown] - clock.first) // int(clock.step)
    return Scene(
        name, objects, clock, owner[seen[order]], time, rows.position[shown], space, numbers, attributes, states
    )


def _clock(file: InputFile, rows: Detections, covered: Sequence[int], step: int | None) -> Clock:
    frames = np.concatenate([rows.frame, np.array(covered, dtype=np.int64)])
    if not len(frames):
        raise HysterError(f"{file.path}: has no frames.")
    first, last = int(frames.min()), int(frames.max())
    step = step or common_step([frames])
    if (last - first) // step >= MAX_STEPS:
        row = int(np.abs(frames - np.median(frames)).argmax())
        raise HysterError(
            f"{rows.place(row) if row < len(rows.frame) else file.path}: frames {first:,} to {last:,} are more than "
            f"the {MAX_STEPS:,} steps that a scene may have. Correct the frame or time, or split the recording."
        )
    if (between := (rows.frame - first) % step != 0).any():
        row = int(between.argmax())
        raise HysterError(
            f"{rows.place(row)}: frame {rows.frame[row]} is not on the step of {step} from {first}. Correct it."
        )
    return Clock(first, step, (last - first) // step + 1)


def linked(file: InputFile, frame: Ints, position: Floats, kinds: Ints | None = None) -> Ints:
    """An object index for each detection."""
    file.note(len(frame), "detection", "with no identity, linked by their motion")
    return link(frame, position, kinds=kinds)


def _identified(file: InputFile, rows: Detections) -> Names:
    """Detections with no identity are linked into objects, with numbers that no other object has."""
    nameless = np.flatnonzero((rows.objects.codes == 0) & rows.seen)
    if not len(nameless):
        return rows.objects
    kinds = next((rows.texts[name].codes[nameless].astype(np.int64) for name in _KINDS if name in rows.texts), None)
    owner = linked(file, rows.frame[nameless], rows.position[nameless], kinds)
    names, codes = rows.objects.values, rows.objects.codes.copy()
    free = max((int(name) for name in names if name.isdecimal()), default=0) + 1
    codes[nameless] = len(names) + owner
    return Names(names, codes).renamed([*names, *map(str, range(free, free + owner.max() + 1))])


def _for_each_object(column: Names, owner: Ints, count: int) -> tuple[str, ...] | None:
    """Each object's one value, ignoring empty cells; None if some object has two."""
    filled = column.codes > 0
    chosen = np.zeros(count, dtype=np.int32)
    chosen[owner[filled]] = column.codes[filled]
    if (chosen[owner[filled]] != column.codes[filled]).any():
        return None
    return tuple(column.values[code] for code in chosen)
