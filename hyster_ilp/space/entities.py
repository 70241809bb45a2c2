"""The types of entity, as facts write them."""

import re
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from math import nan
from typing import Any

import numpy as np

from hyster_ilp.space.shapes import Kind, Number, Shape, Vector, length, minus

Numbers = tuple[float | None, ...]  # None is not given
_P, _V = "point(#,#)", "vector(#,#)"
# For each type: its kind, and how it is written, with # for a coordinate and + for a size.
TYPES = {
    "point": (Kind.POINT, _P),
    "point_3d": (Kind.POINT, "point(#,#,#)"),
    "vector": (Kind.VECTOR, _V),
    "oriented_point": (Kind.POINT, f"oriented_point({_P},{_V})"),
    "segment": (Kind.SEGMENT, f"segment({_P},{_P})"),
    "rectangle": (Kind.BOX, f"rectangle({_P},+,+)"),
    "oriented_rectangle": (Kind.RECTANGLE, f"rectangle({_P},{_V},+,+)"),
    "circle": (Kind.CIRCLE, f"circle({_P},+)"),
    "polygon": (Kind.POLYGON, "polygon"),
    "cuboid": (Kind.CUBOID, "cuboid(point(#,#,#),+,+,+)"),
    "sphere": (Kind.SPHERE, "sphere(point(#,#,#),+)"),
    "region": (Kind.REGION, "region"),
    "interval": (Kind.INTERVAL, "interval(#,#)"),
    "instant": (Kind.INSTANT, "instant(#)"),
}
SOLID_TYPES = ("point_3d", "cuboid", "sphere")
_WITH_A_DIRECTION = ("vector", "oriented_point", "segment", "oriented_rectangle")


@dataclass(frozen=True)
class Entity:
    type: str
    numbers: Numbers = ()
    facing: Numbers = ()  # for a region, the way that it faces
    where: str = field(default="", compare=False)  # empty if its type was not declared

    @classmethod
    def unknown(cls, name: str, where: str = "") -> "Entity":
        """Of that type, with no numbers."""
        return cls(name, (None,) * len(places(name)), where=where)

    @property
    def kind(self) -> Kind:
        return TYPES[self.type][0]

    @property
    def is_placed(self) -> bool:
        return bool(self.numbers) and None not in self.numbers

    @property
    def can_face(self) -> bool:
        return self.kind != Kind.POINT or self.type == "oriented_point"

    @property
    def has_direction(self) -> bool:
        """Whether its numbers include one."""
        return self.type in _WITH_A_DIRECTION or bool(self.facing)

    @property
    def shape(self) -> Shape:
        return shape_of(self.type, self.numbers, self.facing)

    @property
    def problem(self) -> str:
        """Why there can be no such entity, or else nothing."""
        numbers, sizes = (
            self.numbers,
            [value for value, place in zip(self.numbers, places(self.type), strict=False) if place == "+"],
        )
        if any(size is not None and size <= 0 for size in sizes):
            return f"its {'radius' if self.kind in (Kind.CIRCLE, Kind.SPHERE) else 'sides'} must be more than 0"
        if self.facing == (0, 0) or (
            self.type in _WITH_A_DIRECTION and self.type != "segment" and numbers[:4][-2:] == (0, 0)
        ):
            return "its vector is zero, and so has no direction"
        if self.is_placed and self.type == "segment" and numbers[:2] == numbers[2:]:
            return "its two ends are the same point"
        if self.is_placed and self.type == "interval" and self.shape.half[0] <= 0:
            return "it must end after it starts"
        if self.type == "polygon" and numbers:
            if None in numbers or len(numbers) < 6:
                return "a polygon needs three or more points, with all their numbers"
            if not _polygon(numbers).is_valid:
                return "its outline crosses or touches itself. List its corners in order"
        return ""

    def filled(self, values: Sequence[float]) -> "Entity":
        """With all its numbers, and then those of any direction that it faces."""
        return replace(self, numbers=tuple(values[: len(self.numbers)]), facing=tuple(values[len(self.numbers) :]))

    def moved(self, shift: Vector) -> "Entity":
        """A placed one, with each of its points moved. Sizes, vectors and times stay."""
        form = _P * (len(self.numbers) // 2) if self.type == "polygon" else TYPES[self.type][1]
        pieces = re.findall(r"point\([#,]+\)|[#+]", form)
        steps = [step for piece in pieces for step in ((*shift, 0)[: piece.count("#")] if piece[1:] else [0])]
        return replace(self, numbers=tuple((np.array(self.numbers, dtype=float) + steps).tolist()))

    def __str__(self) -> str:
        if all(number is None for number in self.numbers):
            return self.type.removesuffix("_3d")
        form = (
            f"polygon({','.join([_P] * (len(self.numbers) // 2))})" if self.type == "polygon" else TYPES[self.type][1]
        )
        form += f", {_V}" * bool(self.facing)
        written = (
            "_" if value is None else repr(value + 0.0).removesuffix(".0") for value in self.numbers + self.facing
        )
        return form.replace("+", "#").replace("#", "{}").format(*written)


def places(name: str) -> str:
    return "".join(sign for sign in TYPES[name][1] if sign in "#+")


def shape_of(name: str, numbers: Sequence[Number], facing: Sequence[Number] = ()) -> Shape:
    kind, heading = TYPES[name][0], _unit(tuple(facing)) if facing else (nan, nan)
    match name:
        case "point" | "point_3d" | "instant":
            return Shape(kind, tuple(numbers))
        case "vector":
            return Shape(kind, heading=_unit(tuple(numbers)))
        case "oriented_point":
            return Shape(kind, tuple(numbers[:2]), heading=_unit(tuple(numbers[2:])))
        case "interval":
            return Shape(kind, ((numbers[0] + numbers[1]) * 0.5,), ((numbers[1] - numbers[0]) * 0.5,))
        case "segment":
            way = minus(tuple(numbers[2:]), tuple(numbers[:2]))
            centre = numbers[0] + way[0] * 0.5, numbers[1] + way[1] * 0.5
            return Shape(kind, centre, (length(way) * 0.5, 0), axis=_unit(way), heading=_unit(way))
        case "rectangle" | "cuboid":
            half = tuple(side * 0.5 for side in numbers[len(numbers) // 2 :])
            return Shape(kind, tuple(map(np.add, numbers, half)), half, heading=heading)
        case "oriented_rectangle":
            (cos, sin), width, height = _unit(tuple(numbers[2:4])), numbers[4] * 0.5, numbers[5] * 0.5
            centre = numbers[0] + cos * width - sin * height, numbers[1] + sin * width + cos * height
            return Shape(kind, centre, (width, height), axis=(cos, sin), heading=heading if facing else (cos, sin))
        case "circle" | "sphere":
            return Shape(kind, tuple(numbers[:-1]), radius=numbers[-1], heading=heading)
    outline = _polygon(numbers)
    middle = outline.centroid.coords[0]
    reach = float(np.hypot(*(np.reshape(numbers, (-1, 2)) - middle).T).max())
    return Shape(kind, middle, radius=reach, heading=heading, outline=outline, area=outline.area)


def _unit(vector: Vector) -> Vector:
    size = length(vector)
    return tuple(part / size for part in vector)


def _polygon(numbers: Sequence[Number]) -> Any:
    import shapely

    return shapely.Polygon(np.reshape(numbers, (-1, 2)))
