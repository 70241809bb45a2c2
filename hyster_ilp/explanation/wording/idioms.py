"""Shorter words for what rules often say, where putting each part into words would bury it."""

import math
import re
from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from hyster_ilp.explanation.wording.naming import RELATION_WORDS, listed
from hyster_ilp.logic.terms import Op, Term
from hyster_ilp.space.measures.arithmetic import Combined
from hyster_ilp.space.measures.expression import OTHER, Expression, Names, Point
from hyster_ilp.space.measures.others import Extreme, Rank
from hyster_ilp.space.measures.primitives import Measured

ORDERINGS = ("<", "<=", ">", ">=")
_NEXT_OR_LAST = re.compile(r"(the (?:next|last) .+ this moment) is (.+) at (\w+)")
_TOP_SCORE = "the highest score of anyone"


class Circle(NamedTuple):
    axes: tuple[Term, Term]
    centre: tuple[Term, Term]
    radius: int


def as_circle(squares: Term, bound: Term) -> Circle | None:
    """For the sum of two squared offsets, each on the same coarse grid so that it fits clingo's integers."""
    offsets = []
    for square in squares.args if isinstance(squares, Op) else ():
        match square:
            case Op("**", (Op("/", (Op("abs", (Op("-", (axis, middle)),)), int(grain))), 2)):
                offsets.append((axis, middle, grain))
    match offsets, bound:
        case [(x, middle_x, grain), (y, middle_y, same)], int(square) if grain == same and square >= 0:
            return Circle((x, y), (middle_x, middle_y), round(math.sqrt(square) * grain))
    return None


def how_far(operator: str, distance: str) -> str:
    return f"within {distance} of" if "<" in operator else f"{RELATION_WORDS[operator]}{distance} from"


def nearness(expression: Expression, names: Names, operator: str, bound: str, rank: int | None) -> str:
    """For a measure of how near an object is to being the closest, that it compares so with a bound. Or else nothing.

    `rank` is the bound as a plain count, if it is one.
    """
    is_low = operator in ("<", "<=")
    match expression:
        case Combined("difference", own, Extreme(others, "least")):
            for point in own.mentions:
                if own.renamed({point: OTHER}) == others and (goal := _goal(own, point, names)):
                    if is_low:
                        return f"{point.phrase(names)} is within {bound} of being the closest to {goal}"
                    further = f"{RELATION_WORDS[operator]}{bound} further from {goal}"
                    return f"{point.phrase(names)} is {further} than the closest object"
        case Rank(own, point) if rank is not None and (goal := _goal(own, point, names)):
            if (count := rank - (operator in ("<", ">="))) >= 1:
                place = "the closest" if count == 1 else f"among the {count} closest"
                return f"{point.phrase(names)} is {'' if is_low else 'not '}{place} to {goal}"
    return ""


def _goal(distance: Expression, start: Point, names: Names) -> str:
    """What a distance from this point is to. It is empty for any other measure."""
    if not isinstance(distance, Measured) or distance.measure.name not in ("distance", "region_distance"):
        return ""
    goals = [*(own.phrase(names) for own in distance.points if own != start), *distance.parts]
    return goals[0] if len(goals) == 1 else ""


def joined(conditions: Sequence[str]) -> list[str]:
    """With the conditions that belong together said as one."""
    return _with_top_score(_with_waits(_with_views(conditions)))


def _with_views(conditions: Sequence[str]) -> list[str]:
    """That the objects are in view is said once."""
    seen = [own for own in conditions if re.fullmatch(r"\w+ is in view", own)]
    together = f"{listed([own.split()[0] for own in seen])} are in view"
    return list(dict.fromkeys(together if own in seen and seen[1:] else own for own in conditions))


def _with_waits(conditions: list[str]) -> list[str]:
    """The time of a next or last event needs no name if all that is said of it is how soon it is."""
    for found in filter(None, map(_NEXT_OR_LAST.fullmatch, conditions)):
        which, event, time = found.groups()
        others = [own for own in conditions if own != found[0] and re.search(rf"\b{time}\b", own)]
        if others and all(own.startswith(f"{time} is ") for own in others):
            is_anyones = re.fullmatch(r"[^(]+(\((anyone,?)+\))?", event) and f" {event.partition('(')[0]} " in which
            claims = [*([] if is_anyones else [event]), *(own.removeprefix(f"{time} is ") for own in others)]
            whole = f"{which} is {' and is '.join(claims)}"
            conditions = [whole if own == found[0] else own for own in conditions if own not in others]
    return conditions


def _with_top_score(conditions: list[str]) -> list[str]:
    """That a score is anyone's highest, and that the highest is at its peak."""
    peak, holder = f"{_TOP_SCORE} is the greatest of such moments ", f"{_TOP_SCORE} is the score of "
    for first, second in pairwise(conditions):
        if first.startswith(peak) and second.startswith(holder):
            whole = f"nobody has a higher score {first.removeprefix(peak)}"
            return [whole if own == first else own for own in conditions if own != second]
    return conditions
