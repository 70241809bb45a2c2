"""A family of relations: a few *margins*, and the signs that they have in each of its base relations."""

from collections.abc import Callable, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from functools import cached_property, reduce
from operator import or_
from typing import Any, NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.space.shapes import Kind, Number, Shape

UNKNOWN = -1
# A pattern has a character for each margin: the signs that it may have.
SIGNS = {"-": (-1,), "0": (0,), "+": (1,), "<": (-1, 0), ">": (0, 1)}
_ROUNDING = 1e-12  # of the coordinates


class Margins(NamedTuple):
    values: Sequence[Number]
    zero: Number = 0  # a margin this near to 0 counts as 0


@dataclass(frozen=True, eq=False)
class Family:
    """In rules it is `holds_in(name(Relation,Entities...),T)`. A mask has a bit for each base relation."""

    name: str
    meaning: str
    # Of the shapes, then of those a step before if `moves`, then of the tolerance. None if these kinds have none.
    margins: Callable[..., Margins | None]
    takes: tuple[frozenset[Kind], ...]
    patterns: Mapping[str, str]  # for each base relation, its alternatives with spaces between them
    unions: Mapping[str, str] = field(default_factory=dict)  # the coarser relations
    converses: Mapping[str, str] | None = None  # with the last two entities exchanged; those left out are their own
    centred: int = 0  # how many of its last entities count only by their centres
    directed: int = 0  # how many of its first entities must face some way
    moves: bool = False
    tolerance: float = 0
    tolerance_unit: str = ""  # empty if it has none
    rational: bool = True  # whether its margins can be written exactly, and so can prove something

    @property
    def arity(self) -> int:
        return len(self.takes)

    @property
    def tolerance_name(self) -> str:
        """What `assumes(tolerance(Name),...)` calls it."""
        return "equidistant" if "equidistant" in self.patterns else self.name

    @cached_property
    def bases(self) -> list[str]:
        return list(self.patterns)

    @cached_property
    def masks(self) -> dict[str, int]:
        own = {name: 1 << bit for bit, name in enumerate(self.bases)}
        return own | {name: reduce(or_, map(own.__getitem__, parts.split())) for name, parts in self.unions.items()}

    @property
    def everything(self) -> int:
        return (1 << len(self.bases)) - 1

    def mask(self, names: Iterable[str]) -> int:
        return reduce(or_, map(self.masks.__getitem__, names), 0)

    def names(self, mask: int) -> list[str]:
        return [self.bases[bit] for bit in bits(mask)]

    @cached_property
    def _converse_bits(self) -> list[int]:
        pairs = {**(self.converses or {}), **{other: name for name, other in (self.converses or {}).items()}}
        return [self.masks[pairs.get(name, name)] for name in self.bases]

    def converse(self, mask: int) -> int:
        return reduce(or_, (self._converse_bits[bit] for bit in bits(mask)), 0)

    def marked(self, centres: Sequence[bool]) -> tuple[bool, ...]:
        """Which entities are written as `center(...)` where that makes a difference."""
        return tuple(flag and place < self.arity - self.centred for place, flag in enumerate(centres))

    def alternatives(self, mask: int) -> Iterator[list[tuple[int, str]]]:
        """The patterns of these base relations, as the margins that matter and the signs that each may have."""
        for bit in bits(mask):
            yield from self._alternatives[bit]

    @cached_property
    def _alternatives(self) -> list[list[list[tuple[int, str]]]]:
        return [
            [[(place, sign) for place, sign in enumerate(pattern) if sign != "."] for pattern in patterns.split()]
            for patterns in self.patterns.values()
        ]

    def classify(self, shapes: Sequence[Shape], tolerance: float = 0) -> Ints:
        """The index of the base relation that holds, or UNKNOWN."""
        with np.errstate(invalid="ignore"):
            margins = self.margins(*shapes, tolerance)
        if margins is None:
            return np.asarray(UNKNOWN)
        extent = reduce(np.fmax, map(np.abs, shapes[0].centre), 1)
        values, zero = margins.values, margins.zero + _ROUNDING * extent
        tests: dict[tuple[int, str], Any] = {}

        def test(place: int, sign: str) -> Any:
            if (place, sign) not in tests:
                tests[place, sign] = _TESTS[sign](values[place], 0 if isinstance(values[place], int) else zero)
            return tests[place, sign]

        codes: Any = np.int16(UNKNOWN)
        for code, alternatives in enumerate(self._alternatives):
            for pattern in alternatives:
                if all(test(*part) for part in pattern[: len(values)] if isinstance(values[part[0]], int)):
                    codes = codes + reduce(np.logical_and, (test(*part) for part in pattern)) * np.int16(code + 1)
        return np.asarray(codes)


# A margin that is NaN has no sign. One that is a plain integer says something of the kinds, and is exact.
_TESTS: dict[str, Callable[[Number, Number], Any]] = {
    "-": lambda value, zero: value < -zero,
    "0": lambda value, zero: np.abs(value) <= zero,
    "+": lambda value, zero: value > zero,
    "<": lambda value, zero: value <= zero,
    ">": lambda value, zero: value >= -zero,
}


def bits(mask: int) -> Iterator[int]:
    while mask:
        lowest = mask & -mask
        yield lowest.bit_length() - 1
        mask ^= lowest
