"""Qualitative distance and size."""

import numpy as np

from hyster_ilp.space.families import Margins
from hyster_ilp.space.relations.registry import relation
from hyster_ilp.space.shapes import PLACED, SOLIDS, Kind, Number, Shape, between, length, per


@relation((PLACED, PLACED), {"adjacent": "<", "near": "+<", "far": "++"}, converses={}, tolerance_unit="length")
def distance(a: Shape, b: Shape, tolerance: float) -> Margins | None:
    """`adjacent` if the circles around A and B meet, and `near` up to three times that distance. The tolerance is
    added to the sum of their radii, so two points need one."""
    if a.kind == b.kind == Kind.POINT and not tolerance:
        return None
    apart, touching = length(between(a, b)), a.reach + b.reach + tolerance
    return Margins([apart - touching, apart - 3 * touching])


@relation(
    (PLACED,) * 3,
    {"closer": "-", "equidistant": "0", "farther": "+"},
    name="distance",
    converses={"closer": "farther"},
    centred=2,
    tolerance=0.1,
    tolerance_unit="share",
)
def compared_distance(a: Shape, b: Shape, c: Shape, tolerance: float) -> Margins:
    """Whether B's centre is closer to A than C's is. They are measured to A's centre, or to the line of a segment."""
    first, second = (
        np.abs(a.own(between(a, own))[1]) if a.kind == Kind.SEGMENT else length(between(a, own)) for own in (b, c)
    )
    return Margins([first - second], tolerance * np.maximum(first, second))


@relation(
    (PLACED, PLACED),
    {"smaller": "-", "same": "0", "larger": "+"},
    converses={"smaller": "larger"},
    tolerance=0.1,
    tolerance_unit="share",
)
def size(a: Shape, b: Shape, tolerance: float) -> Margins | None:
    """A's length, area or volume against B's. A point has the size 0."""
    return compared_sizes(a, b, tolerance)


def compared_sizes(a: Shape, b: Shape, tolerance: float) -> Margins | None:
    measured = [own for own in (a, b) if own.kind != Kind.POINT]
    lines = {own.kind == Kind.SEGMENT for own in measured}
    solids = {own.kind in SOLIDS for own in measured if own.kind != Kind.REGION}
    if len(lines) > 1 or len(solids) > 1:
        return None
    return Margins([_share(a.size, b.size)], tolerance)


def _share(one: Number, other: Number) -> Number:
    return per(one - other, np.maximum(one, other))
