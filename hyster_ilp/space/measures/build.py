"""Expressions written in Python, with the words that a rule file uses.

`mean(lesser(of("speed", A), of("speed", B)), seconds(2))` prints as `mean(lesser(speed(A),speed(B)), 2 s)`.
"""

from hyster_ilp.space.measures.arithmetic import Absolute, Change, Combined, Shifted
from hyster_ilp.space.measures.expression import Expression, Point
from hyster_ilp.space.measures.others import Count, Extreme, Rank
from hyster_ilp.space.measures.primitives import Altitude, Angle, Bearing, Column, Lost, Measured, State, Swing
from hyster_ilp.space.measures.reach import Duration
from hyster_ilp.space.measures.registry import MEASURES
from hyster_ilp.space.measures.rolling import Rolling


def of(measure: str, *arguments: Point | str) -> Expression:
    """A named measure of some points, and of the body parts or regions that it takes."""
    points = tuple(own for own in arguments if isinstance(own, Point))
    return Measured(points, MEASURES[measure], tuple(own for own in arguments if isinstance(own, str)))


def angle(*points: Point) -> Expression:
    return Angle(points)


def swing(start: Point, end: Point) -> Expression:
    return Swing((start, end))


def bearing(mover: Point, goal: Point) -> Expression:
    return Bearing((mover, goal))


def altitude(point: Point) -> Expression:
    return Altitude((point,))


def column(owner: Point, name: str) -> Expression:
    return Column((owner,), name)


def state(owner: Point, attribute: str, value: str) -> Expression:
    """A rule file writes this as `is`."""
    return State((owner,), attribute, value)


def lost(point: Point) -> Expression:
    return Lost((point,))


def change(operand: Expression) -> Expression:
    return Change(operand)


def absolute(operand: Expression) -> Expression:
    return Absolute(operand)


def at(operand: Expression, offset: Duration) -> Expression:
    return Shifted(operand, offset)


def difference(left: Expression, right: Expression) -> Expression:
    return Combined("difference", left, right)


def lesser(left: Expression, right: Expression) -> Expression:
    return Combined("lesser", left, right)


def greater(left: Expression, right: Expression) -> Expression:
    return Combined("greater", left, right)


def mean(operand: Expression, window: Duration, last: Duration | None = None) -> Expression:
    return Rolling("mean", operand, window, last)


def spread(operand: Expression, window: Duration, last: Duration | None = None) -> Expression:
    return Rolling("spread", operand, window, last)


def least(operand: Expression, window: Duration | None = None, last: Duration | None = None) -> Expression:
    """Over a window or, if there is none, over the other objects."""
    return Rolling("least", operand, window, last) if window else Extreme(operand, "least")


def greatest(operand: Expression, window: Duration | None = None, last: Duration | None = None) -> Expression:
    """Over a window or, if there is none, over the other objects."""
    return Rolling("greatest", operand, window, last) if window else Extreme(operand, "greatest")


def count(operand: Expression, comparison: str, bound: float) -> Expression:
    return Count(operand, comparison, bound)


def rank(operand: Expression, ranked: Point) -> Expression:
    return Rank(operand, ranked)
