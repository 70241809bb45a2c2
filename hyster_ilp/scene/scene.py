"""A scene: where each object is at the moments when it is seen."""

import math
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from html import escape

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.base.errors import counted, some
from hyster_ilp.scene.display import MOST_PATHS, paths_as_svg

SPACES = ("3d", "2d")  # world units on the floor, and pixels
UNITS = ("px", "m", "cm", "mm", "um", "km", "in", "ft", "yd")
MAX_STEPS = 20_000_000  # of one scene
REGION = "region "  # begins the name of a number that is the distance to a region
TRUE, FALSE = "true", "false"  # the values of an attribute that facts give as a predicate of one entity
_ENOUGH_TO_TELL = 20  # pairs of samples


class Several(str):
    """The value of an attribute of which one object has more than one, as facts can give: a train has several cars."""

    values: tuple[str, ...]

    @classmethod
    def of(cls, values: Iterable[str]) -> str:
        """One value is plain text."""
        several = cls(", ".join(each := sorted(values)))
        several.values = tuple(each)
        return several if each[1:] else str(several)


def each_value(text: str) -> tuple[str, ...]:
    """Of one object's attribute. It has none where that is unknown."""
    return text.values if isinstance(text, Several) else (text,) * bool(text)


@dataclass(frozen=True)
class Clock:
    """Relates the times 0, 1, 2, ... that rules count in to the user's frame numbers."""

    first: int
    step: float  # in frames; a fraction only after resampling to another frame rate
    count: int
    fps: float | None = None
    grain: float | None = None  # the step of the tracks as they were read, where this one is coarser
    zero: int = 0  # the frame that is shown at 0 seconds: 1 where frames count from 1

    def frame(self, time: int) -> int:
        return self.first + round(time * self.step)

    def frames(self, times: Ints) -> Ints:
        return np.asarray(self.first + np.rint(times * self.step), dtype=np.int64)

    def span(self, first: int, last: int) -> tuple[int, int]:
        """The first and last frame of the tracks whose nearest time is one of these."""
        if not self.grain:
            return self.frame(first), self.frame(last)
        start, stop = (math.ceil(edge * self.step / self.grain - 1e-9) for edge in (first - 0.5, last + 0.5))
        return self.first + round(max(start, 0) * self.grain), min(
            self.first + round((stop - 1) * self.grain), self.last
        )

    @property
    def last(self) -> int:
        return self.frame(self.count - 1)


@dataclass(frozen=True)
class Cleaning:
    """What to do to tracks before they are measured."""

    confidence: float = 0  # points below it count as not seen
    bridge: int = 0  # the longest gap to fill, in steps
    smooth: int = 0  # how many steps either way each position is averaged over
    homography: tuple[float, ...] = ()  # from pixels to the floor, by rows
    regions: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    leap: int = 0  # how many times faster than all around it a step must be to count as a fault; 0 keeps every step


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
    landmarks: Mapping[str, tuple[float, ...]] = field(default_factory=dict)  # named places, such as a feeder
    origin: tuple[float, float] | None = None  # the longitude and latitude of (0, 0), where degrees were made metres
    unit: str | None = None  # one of UNITS, where the file or the user says
    filled: Mapping[str, Bools] = field(default_factory=dict)  # rows made up by bridging: by part, or "" for all
    cleaning: Cleaning | None = None  # what has been done to the tracks since they were read
    # Other courses of the scene that came with its tracks, such as predictions. Only a domain says what they mean.
    variants: Mapping[str, "Scene"] = field(default_factory=dict)

    @cached_property
    def spacing(self) -> tuple[int, int]:
        """The usual and the greatest number of steps from one of an object's samples to its next.

        The usual one is 1 unless samples are hardly ever adjacent, as where frames were picked unevenly.
        """
        adjacent, gaps = self._gaps
        is_uneven = adjacent + len(gaps) >= _ENOUGH_TO_TELL and adjacent < 0.1 * (adjacent + len(gaps))
        return int(np.median(np.append(gaps, [1] * adjacent))) if is_uneven else 1, int(gaps.max(initial=1))

    @property
    def shortest_gap(self) -> float:
        """In steps from one of an object's samples to its next, where those are not adjacent."""
        return int(gaps.min()) if len(gaps := self._gaps[1]) else math.inf

    @cached_property
    def _gaps(self) -> tuple[int, Ints]:
        """How many samples are followed by an adjacent one, and the steps to the next for the others."""
        line = np.sort(self.owner * (2 * self.clock.count) + self.time)
        steps = line[1:] - line[:-1]
        longer = steps[steps > 1]
        return len(steps) - len(longer), longer[longer <= self.clock.count]

    @property
    def usual_step(self) -> float:
        """In frames."""
        return self.clock.step * self.spacing[0]

    def track_order(self) -> Ints:
        """The rows by object, and then by time."""
        return np.argsort(self.owner * (self.time.max(initial=0) + 1) + self.time, kind="stable")

    def rows_by_object(self) -> list[Ints]:
        """Each object's rows, in the order of time."""
        ends = np.cumsum(np.bincount(self.owner, minlength=len(self.objects)))
        return np.split(self.track_order(), ends)[:-1]

    def rows(self, chosen: Bools | Ints) -> "Scene":
        return replace(
            self,
            owner=self.owner[chosen],
            time=self.time[chosen],
            position=self.position[chosen],
            numbers={name: values[chosen] for name, values in self.numbers.items()},
            states={name: values[chosen] for name, values in self.states.items()},
            filled={name: values[chosen] for name, values in self.filled.items()},
        )

    def _repr_html_(self) -> str:
        clock, rate = self.clock, f" at {self.clock.fps:g} a second" if self.clock.fps else ""
        summary = f"{counted(len(self.objects), 'object')}, frames {clock.first} to {clock.last}{rate}"
        if columns := some([*self.attributes, *self.states, *self.numbers], 8):
            summary += f"; with {columns}"
        points = self.position[:, :2] * [1, -1 if self.space == "3d" else 1]
        paths = {
            name: points[rows] for name, rows in zip(self.objects[:MOST_PATHS], self.rows_by_object(), strict=False)
        }
        return f"<p><b>{escape(self.name)}</b>: {escape(summary)}</p>{paths_as_svg(paths)}"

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


def attribute_values(scenes: Iterable[Scene], column: str) -> set[str]:
    texts = set[str]().union(*(own.get(column, ()) for scene in scenes for own in (scene.attributes, scene.states)))
    return {value for text in texts for value in each_value(text)}


def has_several(scenes: Iterable[Scene], column: str) -> bool:
    return any(isinstance(text, Several) for scene in scenes for text in scene.attributes.get(column, ()))


def region_names(scenes: Iterable[Scene]) -> list[str]:
    names = (name for scene in scenes for name in scene.numbers if name.startswith(REGION))
    return [name.removeprefix(REGION) for name in dict.fromkeys(names)]
