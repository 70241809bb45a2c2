"""A scene's rows as its file has them: what every format of tracks reads into."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.io.table import heading
from hyster_ilp.scene.scene import SPACES, UNITS, Scene

NUMERIC = re.compile(r"width|height|heading|.+_[xyz]")
MEASURED = re.compile(r"(.+_)?confidence|visibility|radius|depth|rotation")  # numbers, unless the column holds words
# The columns of our CSV that describe a whole scene, and their form. One that holds anything else is an attribute.
OF_THE_SCENE = {
    "space": "|".join(SPACES),
    "unit": "|".join(UNITS),
    "fps": r"\d+([.,]\d+)?(e-\d+)?",
    "frame_step": r"\d{1,15}",
    "frames_from": r"-?\d{1,15}",
    "geographic_origin": r"(-?\d+\.\d+)E (-?\d+\.\d+)N",
}
_RESERVED = ("scene", "roll_out", "frame", "object", "x", "y", "z", "time", "landmark", *OF_THE_SCENE)
_UNIT_WORDS = {
    "px": "pixels?",
    "m": "met(er|re)s?",
    "cm": "centimet(er|re)s?",
    "mm": "millimet(er|re)s?",
    "um": "microns?|micromet(er|re)s?|[\N{MICRO SIGN}\N{GREEK SMALL LETTER MU}]m",
}


def unit_named(word: str) -> str | None:
    """Ours for a unit of length that a file spells out."""
    word = word.strip("() ").lower()
    return word if word in UNITS else next((unit for unit, own in _UNIT_WORDS.items() if re.fullmatch(own, word)), None)


def in_unit(scene: Scene, unit: str | None) -> Scene:
    """With the unit that its file states, if it states one."""
    return replace(scene, unit=unit, space="2d" if unit == "px" else "3d") if unit else scene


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
        title = heading(name) or "attribute"
        while title in _RESERVED or title in columns or NUMERIC.fullmatch(title) or MEASURED.fullmatch(title):
            title += "_attribute"
        columns[title] = Names.of([row.get(name, "").strip() for row in rows])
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

    def without_positions(self, lost: Bools) -> "Detections":
        return replace(self, position=np.where(lost[:, None], np.nan, self.position))

    @property
    def seen(self) -> Bools:
        return np.asarray(~np.isnan(self.position[:, 0]))


def from_boxes(left: Floats, top: Floats, width: Floats, height: Floats) -> tuple[Floats, dict[str, Floats]]:
    return np.column_stack([left + width / 2, top + height / 2]), {"width": width, "height": height}


def common_step(frames: Iterable[Ints]) -> int:
    return int(np.gcd.reduce([0, *(np.gcd.reduce(scene - scene[:1]) for scene in frames)])) or 1
