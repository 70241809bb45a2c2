"""Relations over the step from T-1 to T: the qualitative trajectory calculus, and space-time histories."""

import math

import numpy as np

from hyster_ilp.space.families import Margins
from hyster_ilp.space.relations.metric import compared_sizes
from hyster_ilp.space.relations.registry import relation
from hyster_ilp.space.relations.topology import comparable, gap
from hyster_ilp.space.shapes import PLACED, REGIONS, SPATIAL, Shape, between, cross, dot, length, minus, per

_PAIR = (PLACED, PLACED)


@relation(
    _PAIR,
    # Whether either moves; whether they move differently; how the distance changes.
    {"towards": "++-", "away": "+++", "parallel": "+<", "circling": "++0", "still": "<"},
    converses={},
    centred=2,
    moves=True,
    tolerance=0.1,
    tolerance_unit="share",
)
def motion(a: Shape, b: Shape, a_was: Shape, b_was: Shape, tolerance: float) -> Margins:
    """`parallel` if their steps are the same, to within a share of their lengths together. Otherwise, whether the
    distance falls, grows, or (`circling`) stays."""
    steps = between(a_was, a), between(b_was, b)
    travelled = length(steps[0]) + length(steps[1])
    change = length(between(a, b)) - length(between(a_was, b_was))
    return Margins([length((*steps[0], *steps[1])), length(minus(*steps)) - tolerance * travelled, change])


@relation(_PAIR, {"towards": "+", "neither": "0", "away": "-"}, centred=2, moves=True, tolerance_unit="length")
def qtc(a: Shape, b: Shape, a_was: Shape, b_was: Shape, tolerance: float) -> Margins:
    """A's own step, along the line to where B was. Both orders together are QTC-B."""
    line = between(a_was, b_was)
    return Margins([per(dot(line, between(a_was, a)), length(line))], tolerance)


@relation(_PAIR, {"left": "+", "neither": "0", "right": "-"}, centred=2, moves=True, tolerance_unit="length")
def qtc_side(a: Shape, b: Shape, a_was: Shape, b_was: Shape, tolerance: float) -> Margins:
    """A's own step, across that line. With `qtc`, both orders together are QTC-C."""
    line = between(a_was, b_was)[:2]
    return Margins([per(cross(line, between(a_was, a)), length(line))], tolerance)


@relation(
    _PAIR,
    {"slower": "-", "same": "0", "faster": "+"},
    converses={"slower": "faster"},
    centred=2,
    moves=True,
    tolerance=0.1,
    tolerance_unit="share",
)
def qtc_speed(a: Shape, b: Shape, a_was: Shape, b_was: Shape, tolerance: float) -> Margins:
    """A's speed against B's."""
    one, other = length(between(a_was, a)), length(between(b_was, b))
    return Margins([one - other], tolerance * np.maximum(one, other))


@relation(
    (REGIONS, REGIONS),
    {"merging": "+<", "splitting": "<+", "together": "<<", "separate": "++"},
    converses={},
    moves=True,
    tolerance_unit="length",
)
def history(a: Shape, b: Shape, a_was: Shape, b_was: Shape, tolerance: float) -> Margins | None:
    """Whether two regions come into contact, lose it, keep it, or stay out of it."""
    if not (comparable(a, b) and comparable(a_was, b_was)):
        return None
    return Margins([gap(a_was, b_was), gap(a, b)], tolerance)


@relation(
    (REGIONS,), {"shrinking": "-", "steady": "0", "growing": "+"}, moves=True, tolerance=0.01, tolerance_unit="share"
)
def growth(a: Shape, a_was: Shape, tolerance: float) -> Margins | None:
    """How A's size changes."""
    return compared_sizes(a, a_was, tolerance)


@relation(
    (SPATIAL,),
    # How far it turns to the left, and whether it still faces the same half of the plane.
    {"left": "+ 0<", "none": "0+", "right": "-"},
    unions={"rotating": "left right"},
    centred=1,
    directed=1,
    moves=True,
    tolerance=1,
    tolerance_unit="degrees",
)
def rotation(a: Shape, a_was: Shape, tolerance: float) -> Margins:
    """Which way A turns. A half turn counts as `left`."""
    return Margins([cross(a_was.heading, a.heading), dot(a_was.heading, a.heading)], math.sin(math.radians(tolerance)))
