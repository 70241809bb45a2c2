"""Geometry as the relations see it.

A shape's numbers are arrays with a value for each row, or single values, or z3's unknowns. The relations use only
arithmetic and NumPy's ufuncs on them, so one definition serves to measure, to search for a witness and to prove.
"""

from collections.abc import Iterable
from dataclasses import dataclass
from enum import IntEnum
from functools import reduce
from math import nan, pi
from typing import Any

import numpy as np

Number = Any
Vector = tuple[Number, ...]


class Kind(IntEnum):
    POINT = 0
    VECTOR = 1
    SEGMENT = 2
    BOX = 3  # an axis-aligned rectangle
    RECTANGLE = 4
    CIRCLE = 5
    POLYGON = 6
    CUBOID = 7
    SPHERE = 8
    REGION = 9  # of any outline
    INTERVAL = 10
    INSTANT = 11


SOLIDS = frozenset({Kind.CUBOID, Kind.SPHERE})
REGIONS = SOLIDS | {Kind.BOX, Kind.RECTANGLE, Kind.CIRCLE, Kind.POLYGON, Kind.REGION}
BODIES = REGIONS | {Kind.POINT}
PLACED = BODIES | {Kind.SEGMENT}
SPATIAL = PLACED | {Kind.VECTOR}
TIMES = frozenset({Kind.INTERVAL, Kind.INSTANT})


@dataclass(frozen=True, eq=False)
class Shape:
    """Shapes of one kind. y points up. An interval is a box with one axis."""

    kind: Kind
    centre: Vector = (nan, nan)
    half: Vector = (0, 0, 0)  # of the sides, along `axis` and across it
    radius: Number = 0  # of a polygon or any region: how far it reaches from its centre
    axis: Vector = (1, 0)
    heading: Vector = (nan, nan)  # the unit vector that it faces along
    outline: Any = None  # shapely's polygons
    area: Number = None  # where the other fields do not give it

    @property
    def as_centre(self) -> "Shape":
        return Shape(Kind.POINT, self.centre, heading=self.heading)

    @property
    def reach(self) -> Number:
        """How far it extends from its centre."""
        return length(self.half) if self.kind in (Kind.SEGMENT, Kind.BOX, Kind.RECTANGLE, Kind.CUBOID) else self.radius

    @property
    def size(self) -> Number:
        """Its length, area or volume."""
        match self.kind:
            case Kind.SEGMENT:
                return 2 * self.half[0]
            case Kind.BOX | Kind.RECTANGLE:
                return 4 * self.half[0] * self.half[1]
            case Kind.CUBOID:
                return 8 * self.half[0] * self.half[1] * self.half[2]
            case Kind.CIRCLE:
                return pi * self.radius * self.radius
            case Kind.SPHERE:
                return 4 / 3 * pi * self.radius * self.radius * self.radius
        return 0 if self.area is None else self.area

    @property
    def corners(self) -> list[Vector]:
        """Of a box or a rectangle, anticlockwise."""
        (x, y, *_), (cos, sin), (width, height, *_) = self.centre, self.axis, self.half
        offsets = (-width, -height), (width, -height), (width, height), (-width, height)
        return [(x + cos * dx - sin * dy, y + sin * dx + cos * dy) for dx, dy in offsets]

    def own(self, vector: Vector) -> Vector:
        """The vector along the shape's own axes."""
        if self.kind not in (Kind.RECTANGLE, Kind.SEGMENT):
            return vector
        return dot(self.axis, vector), cross(self.axis, vector)


def between(a: Shape, b: Shape) -> Vector:
    return minus(b.centre, a.centre)


def minus(u: Vector, v: Vector) -> Vector:
    return tuple(one - other for one, other in zip(u, v, strict=False))


def dot(u: Vector, v: Vector) -> Number:
    return reduce(np.add, (one * other for one, other in zip(u, v, strict=False)))


def cross(u: Vector, v: Vector) -> Number:
    """Above 0 where v is to the left of u."""
    return u[0] * v[1] - u[1] * v[0]


def length(u: Vector) -> Number:
    return np.sqrt(dot(u, u))


def per(value: Number, size: Number) -> Number:
    """The value over a size, such as a length. It has the value's sign."""
    return value / np.maximum(size, 1e-300)


def least(values: Iterable[Number]) -> Number:
    return reduce(np.minimum, values)


def greatest(values: Iterable[Number]) -> Number:
    return reduce(np.maximum, values)
