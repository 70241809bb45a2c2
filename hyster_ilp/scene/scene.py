"""A scene: where each object is at the moments when it is seen."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Ints

SPACES = ("3d", "2d")  # world units on the floor, and pixels


@dataclass(frozen=True)
class Clock:
    """Relates the times 0, 1, 2, ... that rules count in to the user's frame numbers."""

    first: int
    step: float  # in frames; a fraction only after resampling to another frame rate
    count: int
    fps: float | None = None

    def frame(self, time: int) -> int:
        return self.first + round(time * self.step)

    def frames(self, times: Ints) -> Ints:
        return np.asarray(self.first + np.rint(times * self.step), dtype=np.int64)

    @property
    def last(self) -> int:
        return self.frame(self.count - 1)


@dataclass(frozen=True, eq=False)
class Scene:
    """One recording. There is a row for each object and time at which it is seen, in any order."""

    name: str
    objects: tuple[str, ...]
    clock: Clock
    owner: Ints  # for each row, an index into `objects`
    time: Ints
    position: Floats  # for each row, x and y, and z where there is one; NaN if facts give no numbers
    space: str | None = None  # one of SPACES, where the file says what its coordinates are
    numbers: Mapping[str, Floats] = field(default_factory=dict)  # for each row: width, heading, nose_x, ...
    attributes: Mapping[str, tuple[str, ...]] = field(default_factory=dict)  # for each object; "" is unknown
    states: Mapping[str, NDArray[np.object_]] = field(default_factory=dict)  # attributes that change, by row
    outlines: Sequence[Floats] = ()  # polygons around their centres, which numbers["outline"] indexes
    # What given facts entail. By family of relations, and by which of its entities are centres; then by frame and
    # objects: a bit for each base relation that is still possible.
    known: Mapping[tuple[str, tuple[bool, ...]], Mapping[tuple[int, ...], int]] = field(default_factory=dict)
    future: "Scene | None" = None  # a roll-out that goes on past the end
    without: Mapping[str, "Scene"] = field(default_factory=dict)  # roll-outs, by the object that is removed

    def __repr__(self) -> str:
        return f"<Scene {self.name}: {len(self.objects)} objects, frames {self.clock.first}-{self.clock.last}>"


def body_parts(scenes: Iterable[Scene]) -> list[str]:
    """Those that have both coordinates, as `nose` has `nose_x` and `nose_y`."""
    names = (
        name[:-2]
        for scene in scenes
        for name in scene.numbers
        if name.endswith("_x") and f"{name[:-1]}y" in scene.numbers
    )
    return list(dict.fromkeys(names))
