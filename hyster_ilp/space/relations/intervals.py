"""Allen's relations: in time, and along each axis as the rectangle and block algebras."""

from hyster_ilp.space.families import Margins
from hyster_ilp.space.relations.registry import relation
from hyster_ilp.space.shapes import TIMES, Kind, Shape

# The margins are those of ENDPOINTS: an end of A, less an end of B. 0 is the start and 1 the end.
ENDPOINTS = ((0, 0), (1, 1), (1, 0), (0, 1))
ALLEN = {
    "before": "---",
    "meets": "--0",
    "overlaps": "--+",
    "starts": "0-",
    "during": "+-",
    "finishes": "+0",
    "equals": "00",
    "after": "++.+",
    "met_by": "++.0",
    "overlapped_by": "++.-",
    "started_by": "0+",
    "contains": "-+",
    "finished_by": "-0",
}
POINT_ALGEBRA = ["before", "equals", "after"]
_CONVERSES = dict(zip(list(ALLEN)[:6], list(ALLEN)[7:], strict=True))
_UNIONS = {"precedes": "before", "preceded_by": "after"}  # the rectangle algebra's words
_BLOCKS = frozenset({Kind.BOX, Kind.CUBOID})
_CUBOIDS = frozenset({Kind.CUBOID})


def _along(axis: int, a: Shape, b: Shape, tolerance: float) -> Margins:
    first, second = ((own.centre[axis] - own.half[axis], own.centre[axis] + own.half[axis]) for own in (a, b))
    return Margins([first[one] - second[other] for one, other in ENDPOINTS], tolerance)


@relation((_BLOCKS, _BLOCKS), ALLEN, unions=_UNIONS, converses=_CONVERSES, tolerance_unit="length")
def along_x(a: Shape, b: Shape, tolerance: float) -> Margins:
    """Allen's relation between the extents of axis-aligned rectangles or cuboids, from left to right."""
    return _along(0, a, b, tolerance)


@relation((_BLOCKS, _BLOCKS), ALLEN, unions=_UNIONS, converses=_CONVERSES, tolerance_unit="length")
def along_y(a: Shape, b: Shape, tolerance: float) -> Margins:
    """The same from bottom to top. With `along_x`, it is the rectangle algebra."""
    return _along(1, a, b, tolerance)


@relation((_CUBOIDS, _CUBOIDS), ALLEN, unions=_UNIONS, converses=_CONVERSES, tolerance_unit="length")
def along_z(a: Shape, b: Shape, tolerance: float) -> Margins:
    """The same along z, which completes the block algebra."""
    return _along(2, a, b, tolerance)


@relation((TIMES, TIMES), ALLEN, unions=_UNIONS, converses=_CONVERSES, tolerance_unit="steps")
def time(a: Shape, b: Shape, tolerance: float) -> Margins | None:
    """Allen's relation between intervals. A tracked object's runs from its first sample to just after its last.
    Between instants it is the point algebra: `before`, `equals` or `after`."""
    return _along(0, a, b, tolerance) if a.kind == b.kind else None
