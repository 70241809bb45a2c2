"""Composition tables, read off small models that hold every way in which three entities can be related."""

from collections.abc import Callable
from functools import cache, cached_property, lru_cache, partial, reduce
from itertools import combinations, product
from operator import or_

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.space.families import Family, bits
from hyster_ilp.space.geometry import Geometry
from hyster_ilp.space.relations import RELATIONS
from hyster_ilp.space.samples import Samples

# Numbers by column, with a value for each entity; and how many of the first entities may be a triple's first two.
Model = tuple[dict[str, Floats], int | None]
_IDENTITIES = {"eq", "coincides", "equals", "same", "same(0)"}
_STRETCHES = np.array(list(combinations(range(6), 2)), dtype=float)  # three intervals have six ends


class Calculus:
    """With no table, it knows only converses."""

    def __init__(self, family: Family, table: list[list[int]] | None) -> None:
        self.family, self.table = family, table
        self.converse = cache(family.converse)
        self.compose = lru_cache(maxsize=500_000)(self._compose)
        self._row = lru_cache(maxsize=500_000)(self._compose_base)

    @cached_property
    def identity(self) -> int:
        """The relations that an entity can have to itself."""
        return self.family.mask(_IDENTITIES & self.family.masks.keys())

    def _compose(self, first: int, second: int) -> int:
        """What A can be to C, where A is to B one of `first`, and B to C one of `second`."""
        return reduce(or_, (self._row(bit, second) for bit in bits(first)), 0)

    def _compose_base(self, bit: int, second: int) -> int:
        if self.table is None:
            return self.family.everything
        return reduce(or_, (self.table[bit][other] for other in bits(second)), 0)


@cache
def calculus(family: Family, tolerance: float = 0) -> Calculus:
    if family.name not in _MODELS:
        return Calculus(family, None)
    measured = RELATIONS["along_x", 2] if _MODELS[family.name] is _intervals else family
    return Calculus(family, _table(measured, _MODELS[family.name], tolerance))


def _table(family: Family, model: Callable[[], Model], tolerance: float) -> list[list[int]]:
    numbers, anchors = model()
    count, size = len(numbers["x"]), len(family.bases)
    anchors, zeros = anchors or count, np.zeros(count, dtype=np.int64)
    position = np.column_stack([numbers.pop("x"), numbers.pop("y")])
    scene = Scene("", ("",) * count, Clock(0, 1, 1), np.arange(count), zeros, position, numbers=numbers)
    pairs = list(np.indices((anchors, count)).reshape(2, -1))
    codes = Geometry(Samples([scene])).measure(family, (False, False), pairs, pairs[0] * 0, tolerance)
    related = codes.astype(np.int32).reshape(anchors, count)
    occurs = np.zeros(size**3, dtype=bool)
    for middle in range(anchors):
        occurs[(related[:, middle, None] * size + related[middle]) * size + related] = True
    return [[sum(1 << int(bit) for bit in np.flatnonzero(cell)) for cell in row] for row in occurs.reshape((size,) * 3)]


def _boxes(across: Floats, up: Floats) -> dict[str, Floats]:
    left, right, bottom, top = np.array([[*one, *other] for one in across for other in up]).T
    return {"x": (left + right) / 2, "y": (bottom + top) / 2, "width": right - left, "height": top - bottom}


def _intervals() -> Model:
    return _boxes(_STRETCHES, _STRETCHES[:1]), None


def _points() -> Model:
    spots = np.repeat(np.arange(6.0), 2).reshape(-1, 2)
    return _boxes(spots, spots), None


def _boxes_and_points() -> Model:
    boxes, (points, _) = _boxes(_STRETCHES, _STRETCHES), _points()
    return {name: np.append(boxes[name], points[name]) for name in boxes}, None


def _sizes() -> Model:
    widths = 1.04 ** np.arange(8)
    return {"x": widths * 0, "y": widths * 0, "width": widths, "height": widths**0}, None


def _triangles(granularity: int) -> Model:
    """Every triangle on the side from 0 to 1 whose angles are in quarter sectors, with headings twice as fine."""
    headings = np.arange(16 * granularity) * np.pi / (8 * granularity)
    corners = [
        np.sin(outer) / np.sin(outer - inner) * np.exp(1j * inner * side)
        for inner, outer in combinations(headings[2 : 8 * granularity : 2], 2)
        for side in (1, -1)
    ]
    place, heading = np.array(list(product([0, 1, -1, 0.5, 2, *corners], headings))).T
    return {"x": place.real, "y": place.imag, "heading": heading.real}, 2 * len(headings)


_MODELS: dict[str, Callable[[], Model]] = {
    "topology": _boxes_and_points,
    **dict.fromkeys(("along_x", "along_y", "along_z", "time"), _intervals),
    "cardinal": _points,
    "size": _sizes,
    "opra1": partial(_triangles, 1),
    "opra2": partial(_triangles, 2),
}
