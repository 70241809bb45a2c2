"""Left and right, OPRA, and the points of the compass."""

import math
from functools import cache, partial

import numpy as np

from hyster_ilp.space.families import Family, Margins
from hyster_ilp.space.relations.registry import relation
from hyster_ilp.space.shapes import PLACED, SPATIAL, Kind, Number, Shape, Vector, between, cross, dot, length, per

FINEST_OPRA = 16  # the number of relations grows with the square of the granularity
# How far left of the line the point is, how far past the start, and how far past the end.
_LR = {"left": "+", "right": "-", "back": "0-", "start": "00", "on": "0+-", "end": "0+0", "front": "0++"}
_COLLINEAR = {"collinear": "back start on end front"}
_OPPOSITES = {"n": "s", "ne": "sw", "e": "w", "se": "nw"}


@relation((PLACED, frozenset({Kind.SEGMENT})), _LR, unions=_COLLINEAR, tolerance_unit="length")
def orientation(a: Shape, b: Shape, tolerance: float) -> Margins:
    """The LR calculus: where A's centre is, for someone who walks along the segment B."""
    along, across = b.own(between(b, a))
    return Margins([across, along + b.half[0], along - b.half[0]], tolerance)


@relation(
    (PLACED,) * 3,
    {name: f"+{pattern}" for name, pattern in _LR.items()} | {"no_line": "<"},
    unions=_COLLINEAR,
    centred=3,
    tolerance_unit="length",
)
def lr(a: Shape, b: Shape, c: Shape, tolerance: float) -> Margins:
    """The same for three centres: where C is, on the way from A to B. It is `no_line` if A and B coincide."""
    way = between(a, b)[:2]
    far = length(way)
    products = cross(way, between(a, c)), dot(way, between(a, c)), dot(way, between(b, c))
    return Margins([far, *(per(product, far) for product in products)], tolerance)


def _quadrant(heading: Vector, other: Vector) -> Margins:
    ahead, aside = dot(heading, other), np.abs(cross(heading, other))
    return Margins([ahead - aside, -ahead - aside])


@relation((PLACED, PLACED), {"towards": "+", "away": "<+", "aside": "<<"}, centred=2, directed=1)
def facing(a: Shape, b: Shape, tolerance: float) -> Margins:
    """Whether A faces within 45° of B's centre, within 45° of straight away from it, or neither."""
    return _quadrant(a.heading, between(a, b))


@relation((SPATIAL, SPATIAL), {"same": "+", "opposite": "<+", "across": "<<"}, converses={}, centred=2, directed=2)
def direction(a: Shape, b: Shape, tolerance: float) -> Margins:
    """Whether the ways that A and B face are within 45° of the same, within 45° of opposite, or neither."""
    return _quadrant(a.heading, b.heading)


@relation(
    (PLACED, PLACED),
    {"n": "0+", "ne": "++", "e": "+0", "se": "+-", "s": "0-", "sw": "--", "w": "-0", "nw": "-+", "eq": "00"},
    unions={"north": "nw n ne", "east": "ne e se", "south": "se s sw", "west": "sw w nw"},
    converses=_OPPOSITES,
    centred=2,
    tolerance_unit="length",
)
def cardinal(a: Shape, b: Shape, tolerance: float) -> Margins:
    """Where A's centre is from B's, by projection: `n` is straight up, and `ne` is the whole quarter."""
    return Margins(between(b, a)[:2], tolerance)


@relation(
    (PLACED, PLACED),
    # Whether they are apart, and which side A is of the lines at 22.5°, 67.5°, 112.5° and 157.5°.
    {
        "n": "+.>-",
        "ne": "+>-",
        "e": "+-..<",
        "se": "+..<+",
        "s": "+.<+",
        "sw": "+<+",
        "w": "++..>",
        "nw": "+..>-",
        "eq": "<",
    },
    converses=_OPPOSITES,
    centred=2,
)
def compass(a: Shape, b: Shape, tolerance: float) -> Margins:
    """Where A's centre is from B's, in eight equal cones."""
    offset = between(b, a)[:2]
    return Margins([length(offset), *(cross(_unit((line + 0.5) / 4), offset) for line in range(4))])


@cache
def opra(granularity: int) -> Family:
    rays = 2 * granularity

    def sector(index: int) -> str:
        """Over the margins of `_against_lines`."""
        signs = ["."] * rays

        def put(ray: int, place: int, sign: str) -> None:  # a ray past the half turn is its line, backwards
            backwards = ray % rays >= granularity
            signs[2 * (ray % granularity) + place] = {"+": "-", "-": "+"}.get(sign, sign) if backwards else sign

        if index % 2:
            put(index // 2, 0, "+")
            put(index // 2 + 1, 0, "-")
        else:
            put(index // 2, 0, "0")
            put(index // 2, 1, "+")
        return "".join(signs)

    sectors = range(2 * rays)
    patterns = {f"sectors({one},{other})": f"+{sector(one)}{sector(other)}" for one in sectors for other in sectors}
    patterns |= {f"same({one})": f"<{'.' * 2 * rays}{sector(one)}" for one in sectors}
    converses = {f"sectors({one},{other})": f"sectors({other},{one})" for one in sectors for other in range(one)}
    converses |= {f"same({one})": f"same({2 * rays - one})" for one in range(1, rays)}
    meaning = (
        f"OPRA, here with {granularity} lines through each entity; `opra1` to `opra{FINEST_OPRA}` all exist. Rays and "
        "the sectors between them are numbered anticlockwise from 0, straight ahead. In `sectors(I,J)`, B is in A's "
        "sector I, and A in B's sector J. In `same(I)` they are in one place, and B faces A's sector I."
    )
    return Family(
        f"opra{granularity}",
        meaning,
        partial(_opra, granularity),
        (PLACED, PLACED),
        patterns,
        converses=converses,
        centred=2,
        directed=2,
        rational=granularity in (1, 2, 4),
    )


def _opra(granularity: int, a: Shape, b: Shape, tolerance: float) -> Margins:
    views = (a.heading, between(a, b)), (b.heading, between(b, a)), (a.heading, b.heading)
    sides = [margin for heading, other in views for margin in _against_lines(granularity, heading, other)]
    return Margins([length(between(a, b)[:2]), *sides])


def _against_lines(granularity: int, heading: Vector, other: Vector) -> list[Number]:
    """For each line, how far the other vector is to its left, and how far along it."""
    own = dot(heading, other), cross(heading, other)
    return [product(_unit(line / granularity), own) for line in range(granularity) for product in (cross, dot)]


def _unit(half_turns: float) -> Vector:
    """Rounded, so that right angles and diagonals are exact."""
    return round(math.cos(half_turns * math.pi), 15), round(math.sin(half_turns * math.pi), 15)
