"""RCC-8 and its coarser relations, and points in regions."""

from typing import Any

import numpy as np

from hyster_ilp.space.families import Margins
from hyster_ilp.space.relations.registry import relation
from hyster_ilp.space.shapes import (
    BODIES,
    SOLIDS,
    Kind,
    Number,
    Shape,
    Vector,
    between,
    cross,
    dot,
    greatest,
    least,
    length,
)

_ROUND = (Kind.POINT, Kind.CIRCLE, Kind.SPHERE)
# The relations that there can be, by whether A and B are points.
BY_POINTS = {
    (False, False): ["dc", "ec", "po", "tpp", "ntpp", "tppi", "ntppi", "eq"],
    (True, False): ["inside", "boundary", "outside"],
    (False, True): ["contains", "bounded_by", "excludes"],
    (True, True): ["coincides", "apart"],
}


@relation(
    (BODIES, BODIES),
    # Whether A and B are points; the gap between them; the room that A has in B, and that B has in A.
    {
        "dc": "00+--",
        "ec": "000--",
        "po": "00---",
        "tpp": "00.0-",
        "ntpp": "00.+-",
        "tppi": "00.-0",
        "ntppi": "00.-+",
        "eq": "00.>>",
        "inside": "+0-",
        "boundary": "+00",
        "outside": "+0+",
        "contains": "0+-",
        "bounded_by": "0+0",
        "excludes": "0++",
        "coincides": "++<",
        "apart": "+++",
    },
    unions={
        "dr": "dc ec",
        "pp": "tpp ntpp",
        "ppi": "tppi ntppi",
        "p": "tpp ntpp eq",
        "pi": "tppi ntppi eq",
        "o": "po tpp ntpp tppi ntppi eq",
        "c": "ec po tpp ntpp tppi ntppi eq",
    },
    converses={"tpp": "tppi", "ntpp": "ntppi", "inside": "contains", "boundary": "bounded_by", "outside": "excludes"},
    tolerance_unit="length",
)
def topology(a: Shape, b: Shape, tolerance: float) -> Margins | None:
    """RCC-8 between regions. RCC-5 is `dr`, `po`, `pp`, `ppi` and `eq`. A point is `inside` a region, on its
    `boundary` or `outside`, and the region `contains` it, is `bounded_by` it or `excludes` it."""
    if not comparable(a, b):
        return None
    points = [int(shape.kind == Kind.POINT) for shape in (a, b)]
    return Margins([*points, gap(a, b), *(() if any(points) else (_room(a, b), _room(b, a)))], tolerance)


def comparable(a: Shape, b: Shape) -> bool:
    kinds = {a.kind, b.kind} - {Kind.POINT}
    return Kind.REGION not in kinds and len({kind in SOLIDS for kind in kinds}) < 2


def gap(a: Shape, b: Shape) -> Number:
    """Above 0 if they are apart, and below if they overlap."""
    if b.kind in _ROUND and a.kind not in _ROUND:
        a, b = b, a
    if b.kind in _ROUND:
        return length(between(a, b)) - (a.radius + b.radius)
    if a.kind in _ROUND:
        return _clearance(a, b)
    if Kind.POLYGON in (a.kind, b.kind):
        import shapely

        one, other = _outline(a), _outline(b)
        return shapely.distance(one, other) - _width(shapely.intersection(one, other))
    # Two boxes are apart if and only if an axis of one of them parts them.
    sides = [(a, b), (b, a)] if Kind.RECTANGLE in (a.kind, b.kind) else [(a, b)]
    return greatest(offset - (half + spread) for one, other in sides for offset, half, spread in _seen_from(one, other))


def _room(a: Shape, b: Shape) -> Number:
    """Above 0 if A is clear of B's edge on the inside, and below if it sticks out."""
    if b.kind in _ROUND:
        if a.kind in _ROUND:
            return (b.radius - a.radius) - length(between(a, b))
        if a.kind == Kind.POLYGON:
            import shapely

            return b.radius - shapely.hausdorff_distance(_point(b), a.outline)
        return b.radius - length(tuple(offset + half for offset, half, _ in _seen_from(a, b)))
    if b.kind == Kind.POLYGON and a.kind in _ROUND:
        return -_to_polygon(a, b) - a.radius
    if Kind.POLYGON in (a.kind, b.kind):
        import shapely

        one, other = _outline(a), _outline(b)
        out = _width(shapely.difference(one, other))
        return np.where(out > 0, -out, shapely.distance(shapely.boundary(one), shapely.boundary(other)))
    return least(half - spread - offset for offset, half, spread in _seen_from(b, a))


def _seen_from(box: Shape, other: Shape) -> list[tuple[Number, Number, Number]]:
    """Along each of the box's axes: how far off the other's centre is, and how far each reaches from its own."""
    offsets = box.own(between(box, other))
    spread: Vector = other.half
    if other.kind in _ROUND:
        spread = (other.radius,) * 3
    elif Kind.RECTANGLE in (box.kind, other.kind):
        along, across = np.abs(dot(box.axis, other.axis)), np.abs(cross(box.axis, other.axis))
        spread = dot(other.half, (along, across)), dot(other.half, (across, along))
    return [(np.abs(offset), box.half[axis], spread[axis]) for axis, offset in enumerate(offsets)]


def _clearance(ball: Shape, other: Shape) -> Number:
    if other.kind == Kind.POLYGON:
        return _to_polygon(ball, other) - ball.radius
    past = [offset - half for offset, half, _ in _seen_from(other, ball)]
    if ball.kind == Kind.POINT:
        return greatest(past)
    return length(tuple(np.maximum(distance, 0) for distance in past)) - ball.radius


def _to_polygon(a: Shape, polygon: Shape) -> Number:
    """From A's centre to the edge: below 0 on the inside."""
    import shapely

    distance = shapely.distance(_point(a), shapely.boundary(polygon.outline))
    return np.where(shapely.contains_xy(polygon.outline, *a.centre[:2]), -distance, distance)


def _point(a: Shape) -> Any:
    import shapely

    return shapely.points(*np.broadcast_arrays(*a.centre[:2]))


def _outline(a: Shape) -> Any:
    import shapely

    if a.kind == Kind.POLYGON:
        return a.outline
    corners = [np.stack(np.broadcast_arrays(*corner), axis=-1) for corner in a.corners]
    return shapely.polygons(np.stack(corners, axis=-2))


def _width(piece: Any) -> Number:
    """About that of a thin piece."""
    import shapely

    return 2 * shapely.area(piece) / np.maximum(shapely.length(piece), 1e-300)
