"""The two points whose distance a condition measures, for drawing on the scene."""

from typing import NamedTuple, cast

from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.quantities import quantities_in
from hyster_ilp.explanation.thresholds import Way
from hyster_ilp.logic.terms import Fn, Term, Var, plain_text
from hyster_ilp.scene.scene import body_parts
from hyster_ilp.space import Measure
from hyster_ilp.space.measures.defined import DefinedMeasure
from hyster_ilp.space.measures.expression import Point
from hyster_ilp.space.measures.primitives import Measured
from hyster_ilp.space.measures.registry import LENGTH


class End(NamedTuple):
    owner: int | str | None  # which of the event's objects, or an object's name, or None for any object
    part: str = ""


class Link(NamedTuple):
    one: End
    other: End
    is_one_object: bool  # as from an animal's nose to its own tail


def link_of(quantity: Term, way: Way, clauses: Clauses) -> Link | None:
    arguments = cast(Fn, way.clause.event).args

    def owner(term: Term) -> int | str | None:
        return arguments.index(term) if term in arguments else None if isinstance(term, Var) else plain_text(term)

    def end(point: Point, subjects: tuple[Term, ...]) -> End:
        given = dict(zip("AB", map(owner, subjects), strict=False))
        return End(point.owner if point.is_named else given.get(point.owner), point.keypoint)

    for own in quantities_in(quantity):
        measure, subjects = clauses.measures.get(own.name[1:]), own.args[1:]
        if isinstance(measure, DefinedMeasure):
            for part in measure.expression.walk():
                if isinstance(part, Measured) and _is_distance(part.measure):
                    one, other = part.points
                    return Link(end(one, subjects), end(other, subjects), one.centre == other.centre)
        elif own.name == "#squared distance" or (measure and _is_distance(measure)):
            parts = [*map(plain_text, subjects[2:]), "", ""]
            return Link(
                End(owner(subjects[0]), parts[0]), End(owner(subjects[1]), parts[1]), subjects[0] == subjects[1]
            )
    return None


def _is_distance(measure: Measure) -> bool:
    is_length = measure.unit == LENGTH or "distance" in measure.name
    return measure.objects == 2 and measure.names is body_parts and is_length
