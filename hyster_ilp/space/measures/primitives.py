"""The expressions that read the tracks."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import counted
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space.measures.cells import Cells
from hyster_ilp.space.measures.expression import Expression, Malformed, Names, Point, quoted
from hyster_ilp.space.measures.reach import Reach
from hyster_ilp.space.measures.registry import ANGLE, LENGTH, SHARE, Measure
from hyster_ilp.space.measures.vectors import angle_between

NAME = "name"  # the attribute that is an object's own name, unless the tracks have such a column


@dataclass(frozen=True)
class Primitive(Expression):
    points: tuple[Point, ...]

    @property
    def mentions(self) -> frozenset[Point]:
        return frozenset(self.points)

    def _phrases(self, names: Names) -> list[str]:
        return [point.phrase(names) for point in self.points]

    def _written(self, name: str, *names: str) -> str:
        return f"{name}({','.join([*map(str, self.points), *map(quoted, names)])})"

    def _require(self, name: str, *counts: int) -> None:
        if len(self.points) not in counts:
            wanted = " or ".join(counted(count, "point") for count in counts)
            raise Malformed(f"{name} takes {wanted}, and is given {len(self.points)}")


@dataclass(frozen=True)
class Measured(Primitive):
    """A named measure of objects, or of keypoints in their place."""

    measure: Measure
    parts: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        self._require(self.measure.name, self.measure.objects)
        if len(self.parts) != self.measure.parts:
            raise Malformed(f"{self.measure.name} takes {counted(self.measure.parts, 'name')} after its objects")
        if (self.measure.parts or self.measure.needs) and any(point.keypoint for point in self.points):
            raise Malformed(f"{self.measure.name} is a measure of whole objects, and not of keypoints")

    def __str__(self) -> str:
        return self._written(self.measure.name, *self.parts)

    def phrase(self, names: Names) -> str:
        return self.measure.phrase(self._phrases(names), self.parts)

    @property
    def unit(self) -> str:
        return self.measure.unit

    @property
    def reach(self) -> Reach:
        return self.measure.reach

    def canonical(self) -> Expression:
        if self.measure.symmetric and len(self.points) == 2 and str(self.points[0]) > str(self.points[1]):
            return replace(self, points=self.points[::-1], parts=self.parts[::-1])
        return self

    def compute(self, cells: Cells) -> Floats:
        tracks = [point.followed(cells) for point in self.points]
        values = self.measure.values(tracks, self.parts)
        for (point, track), (other, others_track) in combinations(zip(self.points, tracks, strict=True), 2):
            if point.centre != other.centre:  # the ball is at no distance from the ball, not even 0
                values[track.track == others_track.track] = np.nan
        return values


@dataclass(frozen=True)
class Angle(Primitive):
    """At the second of three points, or between the line through two points and that through two more."""

    unit = ANGLE

    def __post_init__(self) -> None:
        self._require("angle", 3, 4)

    def __str__(self) -> str:
        return self._written("angle")

    def phrase(self, names: Names) -> str:
        if len(self.points) == 3:
            return "the angle at {1} between {0} and {2}".format(*self._phrases(names))
        return "the angle between the line from {} to {} and that from {} to {}".format(*self._phrases(names))

    def canonical(self) -> Expression:
        swapped = self.points[::-1] if len(self.points) == 3 else self.points[2:] + self.points[:2]
        return min(self, Angle(swapped), key=str)

    def compute(self, cells: Cells) -> Floats:
        at = [point.followed(cells).position() for point in self.points]
        first = at[0] - at[1] if len(at) == 3 else at[1] - at[0]
        return angle_between(first, at[-1] - at[-2])


@dataclass(frozen=True)
class Swing(Primitive):
    """How far the line through two points turns from T to T+1."""

    unit = f"{ANGLE}/step"
    reach = Reach(0, 1)

    def __post_init__(self) -> None:
        self._require("swing", 2)

    def __str__(self) -> str:
        return self._written("swing")

    def phrase(self, names: Names) -> str:
        return "the rate at which the line from {} to {} turns".format(*self._phrases(names))

    def canonical(self) -> Expression:
        return min(self, Swing(self.points[::-1]), key=str)

    def compute(self, cells: Cells) -> Floats:
        start, end = (point.followed(cells) for point in self.points)
        return angle_between(end.position() - start.position(), end.position(1) - start.position(1))


@dataclass(frozen=True)
class Bearing(Primitive):
    """The angle between a point's direction of travel from T to T+1 and the line from it to another."""

    unit = ANGLE
    reach = Reach(0, 1)

    def __post_init__(self) -> None:
        self._require("bearing", 2)

    def __str__(self) -> str:
        return self._written("bearing")

    def phrase(self, names: Names) -> str:
        return "the angle between the course of {} and the way to {}".format(*self._phrases(names))

    def compute(self, cells: Cells) -> Floats:
        mover, goal = (point.followed(cells) for point in self.points)
        return angle_between(mover.velocity(), goal.position() - mover.position())


@dataclass(frozen=True)
class Altitude(Primitive):
    """A point's third coordinate. It is no named measure, since rule files may have a `z` of their own."""

    unit = LENGTH

    def __post_init__(self) -> None:
        self._require("altitude", 1)

    def __str__(self) -> str:
        return self._written("altitude")

    def phrase(self, names: Names) -> str:
        return f"the altitude of {self.points[0].phrase(names)}"

    def compute(self, cells: Cells) -> Floats:
        position = self.points[0].followed(cells).position()
        return np.array(position[2]) if len(position) > 2 else np.full(len(cells), np.nan)


def have_altitude(scenes: Iterable[Scene]) -> bool:
    return all(scene.position.shape[1] > 2 for scene in scenes)


@dataclass(frozen=True)
class Column(Primitive):
    """A numeric column of the tracks."""

    name: str
    unit = ""

    def __post_init__(self) -> None:
        self._require("column", 1)
        if self.points[0].keypoint:
            raise Malformed("a column belongs to a whole object, and not to a keypoint")

    def __str__(self) -> str:
        return self._written("column", self.name)

    def phrase(self, names: Names) -> str:
        return f"the {self.name.replace('_', ' ')} of {self.points[0].phrase(names)}"

    def compute(self, cells: Cells) -> Floats:
        values = self.points[0].followed(cells).number(self.name)
        values[np.isinf(values)] = np.nan
        return values


@dataclass(frozen=True)
class State(Primitive):
    """1 where an attribute of the tracks has this value, and 0 where it has another."""

    attribute: str
    value: str
    unit = SHARE

    def __post_init__(self) -> None:
        self._require("is", 1)
        if self.points[0].keypoint:
            raise Malformed("an attribute belongs to a whole object, and not to a keypoint")

    def __str__(self) -> str:
        return self._written("is", self.attribute, self.value)

    def phrase(self, names: Names) -> str:
        return f"the share of the time that the {self.attribute} of {self.points[0].phrase(names)} is {self.value}"

    def compute(self, cells: Cells) -> Floats:
        samples = cells.samples
        by_slot = samples.derived((self.attribute, self.value), self._by_row)
        return by_slot.take(samples.slot(self.points[0].tracks(cells), cells.time))

    def _by_row(self, scene: Scene) -> Floats:
        if self.attribute in scene.states:
            return self._compared(scene.states[self.attribute])
        unknown = scene.objects if self.attribute == NAME else [""] * len(scene.objects)
        return self._compared(np.array(scene.attributes.get(self.attribute, unknown), dtype=object))[scene.owner]

    def _compared(self, values: NDArray[np.object_]) -> Floats:
        return np.where(values == "", np.nan, values == self.value)


@dataclass(frozen=True)
class Lost(Primitive):
    """1 where the tracker has no position for the point, even if cleaning filled one in, and otherwise 0."""

    unit = SHARE

    def __post_init__(self) -> None:
        self._require("lost", 1)

    def __str__(self) -> str:
        return self._written("lost")

    def phrase(self, names: Names) -> str:
        return f"the share of the time that {self.points[0].phrase(names)} is lost"

    def compute(self, cells: Cells) -> Floats:
        point, samples = self.points[0], cells.samples
        lost = samples.lost(point.keypoint).take(samples.slot(point.tracks(cells), cells.time))
        return np.where(cells.in_scene, lost, np.nan)
