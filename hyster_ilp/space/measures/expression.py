"""What all expressions share, and the points that they speak of."""

import re
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, fields, replace
from functools import cached_property
from typing import Any

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.space.measures.cells import AT_ONCE, Cells
from hyster_ilp.space.measures.reach import Reach
from hyster_ilp.space.track import Track

VARIABLES = ("A", "B", "Other", "One")
Names = Mapping[str, str]  # what a sentence calls each variable


class Malformed(ValueError):
    """An expression that means nothing. The message is a clause that says why."""


def quoted(name: str) -> str:
    """The name of an object, keypoint or column, as an expression writes it."""
    return name if re.fullmatch(r"[a-z][A-Za-z0-9_]*", name) else "'" + name.replace("'", "''") + "'"


@dataclass(frozen=True)
class Point:
    """An object's centre, or one of its keypoints. `A["nose"]` is written `A.nose` in a rule file."""

    owner: str  # a variable, or the name of an object
    keypoint: str = ""
    is_named: bool = False

    def __getitem__(self, keypoint: str) -> "Point":
        return Point(self.owner, keypoint, self.is_named)

    def __str__(self) -> str:
        owner = quoted(self.owner) if self.is_named else self.owner
        return f"{owner}.{quoted(self.keypoint)}" if self.keypoint else owner

    @property
    def centre(self) -> "Point":
        return self[""]

    def phrase(self, names: Names) -> str:
        owner = self.owner if self.is_named else names.get(self.owner, self.owner)
        return f"{owner}'s {self.keypoint}" if self.keypoint else owner

    def tracks(self, cells: Cells) -> Ints:
        return cells.samples.named(self.owner).take(cells.scene) if self.is_named else cells.tracks[self.owner]

    def followed(self, cells: Cells) -> Track:
        """Expressions that are evaluated at the same cells share their look-ups of positions."""
        if self not in cells.followed:
            cells.followed[self] = Track(cells.samples, self.tracks(cells), cells.time, self.keypoint)
        return cells.followed[self]


A, B, OTHER, ONE = map(Point, VARIABLES)


def called(name: str) -> Point:
    """The object that has this name in each scene, such as the ball."""
    return Point(name, is_named=True)


@dataclass(frozen=True)
class Expression(ABC):
    """A number for each cell. Expressions are values: they compare equal, hash, and print as a rule file has them."""

    @abstractmethod
    def __str__(self) -> str: ...

    @abstractmethod
    def phrase(self, names: Names) -> str:
        """A noun phrase. Each operator comes before its operands, so that nesting cannot be misread."""

    @abstractmethod
    def compute(self, cells: Cells) -> Floats:
        """A new array, with NaN where there is no value. There is at least one cell."""

    def values(self, cells: Cells) -> Floats:
        """The same for any number of cells, with temporary arrays of a bounded size."""
        if 0 < len(cells) <= AT_ONCE:
            return self.compute(cells)
        values = np.empty(len(cells))
        for start in range(0, len(cells), AT_ONCE):
            values[start : start + AT_ONCE] = self.compute(cells[start : start + AT_ONCE])
        return values

    @property
    def unit(self) -> str:
        """Empty where it is not known, as for the user's columns."""
        return self.operands[0].unit

    @property
    def reach(self) -> Reach:
        reach = Reach()
        for operand in self.operands:
            reach |= operand.reach
        return reach

    @property
    def operands(self) -> list["Expression"]:
        return [own for own in self._fields().values() if isinstance(own, Expression)]

    def _fields(self) -> dict[str, Any]:
        return {field.name: getattr(self, field.name) for field in fields(self)}

    def walk(self) -> Iterator["Expression"]:
        """This expression, and all that are inside it."""
        yield self
        for operand in self.operands:
            yield from operand.walk()

    @property
    def mentions(self) -> frozenset[Point]:
        """The points that the value is about. An `Other` that an operator inside ranges over is not among them."""
        return frozenset().union(*(operand.mentions for operand in self.operands))

    @cached_property
    def variables(self) -> tuple[str, ...]:
        return tuple(sorted({point.owner for point in self.mentions if not point.is_named}))

    def renamed(self, objects: Mapping[Point, Point]) -> "Expression":
        """The same of other objects: `renamed({A: B, B: A})` swaps the two, and `renamed({B: OTHER})` widens one."""

        def moved(own: Any) -> Any:
            if isinstance(own, Point):
                return objects[own.centre][own.keypoint] if own.centre in objects else own
            if isinstance(own, tuple):
                return tuple(map(moved, own))
            return own.renamed(objects) if isinstance(own, Expression) else own

        return self._mapped(moved)

    def canonical(self) -> "Expression":
        """With operands whose order makes no difference in one fixed order."""
        return self._mapped(lambda own: own.canonical() if isinstance(own, Expression) else own)

    def _mapped(self, change: Callable[[Any], Any]) -> "Expression":
        return replace(self, **{name: change(own) for name, own in self._fields().items()})

    @property
    def symmetric(self) -> bool:
        return self.variables == ("A", "B") and self.canonical() == self.renamed({A: B, B: A}).canonical()
