"""A puzzle as polynomial constraints, for z3."""

import operator
import time
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import Any

import z3

from hyster_ilp.space.consistency.puzzles import Constraint, Layout, Node, Puzzle
from hyster_ilp.space.consistency.symbolic import Symbolic, symbolic
from hyster_ilp.space.entities import Entity, places, shape_of
from hyster_ilp.space.facts import Fact
from hyster_ilp.space.shapes import Kind, Shape

_TESTS = {"-": operator.lt, "0": operator.eq, "+": operator.gt, "<": operator.le, ">": operator.ge}
_DIRECTIONS = {"vector": 0, "oriented_point": 2, "oriented_rectangle": 2}  # where among the numbers


class Polynomials:
    """Of a region or a polygon, only the centre and the size are known. So with those, only `unsat` is a proof."""

    def __init__(self, puzzle: Puzzle, constraints: Sequence[Constraint], axes: int) -> None:
        self._puzzle, self._axes = puzzle, axes
        self._required: list[Any] = []
        self._numbers: dict[Node, list[Symbolic]] = {}
        shapes = {node: self._shape(node, entity) for node, entity in puzzle.entities.items()}
        for fact, nodes in constraints:
            self._required += _formulas(fact, fact.about([shapes[node] for node in nodes]))

    def solve(self, deadline: float) -> Layout | bool | None:
        """A layout; False if there is none; True if one may exist, but has unknown outlines; None if out of time."""
        solver = z3.Solver()
        solver.set(timeout=max(min(int(1000 * (deadline - time.monotonic())), 2**31), 1))
        solver.add(*self._required)
        if (verdict := solver.check()) != z3.sat:
            if verdict == z3.unknown and "interrupted" in solver.reason_unknown():  # z3 catches Ctrl-C itself
                raise KeyboardInterrupt
            return None if verdict == z3.unknown else False
        if any(
            entity.kind in (Kind.REGION, Kind.POLYGON) and not entity.numbers
            for entity in self._puzzle.entities.values()
        ):
            return True
        model = solver.model()
        return {
            node: entity.filled([_real(model.eval(own.value, True)) for own in self._numbers[node]])
            for node, entity in self._puzzle.entities.items()
        }

    def _shape(self, node: Node, entity: Entity) -> Shape:
        given = entity.numbers + ((None, None) if node in self._puzzle.directed else entity.facing)
        fresh = (lambda: z3.ToReal(z3.FreshInt())) if entity.kind == Kind.INSTANT else z3.FreshReal
        self._numbers[node] = every = [Symbolic(fresh()) if own is None else symbolic(own) for own in given]
        numbers, facing = every[: len(entity.numbers)], every[len(entity.numbers) :]
        self._required += [
            own.value > 0 for own, place in zip(numbers, places(entity.type), strict=False) if place == "+"
        ]
        if entity.type == "interval":
            self._required.append(numbers[0].value < numbers[1].value)
        directions = [facing] * bool(facing)
        if entity.type in _DIRECTIONS:
            directions.append(numbers[_DIRECTIONS[entity.type] :][:2])
        elif entity.type == "segment":
            directions.append([numbers[2] - numbers[0], numbers[3] - numbers[1]])
        self._required += [z3.Or(x.value != 0, y.value != 0) for x, y in directions]
        if entity.kind not in (Kind.REGION, Kind.POLYGON):
            shape = shape_of(entity.type, numbers, facing)
        elif entity.numbers:
            known = entity.shape  # rounded, so that what is equal as typed stays equal
            *centre, reach, area = (symbolic(f"{own:.12g}") for own in (*known.centre, known.radius, known.area))
            shape = Shape(Kind.REGION, tuple(centre), radius=reach, area=area)
        else:
            *centre, reach, area = (Symbolic(z3.FreshReal()) for _ in range(self._axes + 2))
            self._required += [reach.value > 0, area.value > 0]
            shape = Shape(Kind.REGION, tuple(centre), radius=reach, area=area)
        # No margin's sign depends on how long a heading is, and z3 is much faster without the root.
        return replace(shape, heading=tuple(directions[0])) if directions else shape


def _formulas(fact: Fact, shapes: Sequence[Shape]) -> Iterator[Any]:
    family = fact.family
    if fact.consecutive:
        yield shapes[0].centre[0].value + 1 == shapes[1].centre[0].value
    if (margins := family.margins(*shapes, 0)) is None:
        if family.name == "topology":
            yield _of_any_regions(fact, *shapes)
        return
    signs = [symbolic(value).sign for value in margins.values]
    patterns = [own for own in family.alternatives(fact.mask) if all(place < len(signs) for place, _ in own)]
    yield from (need for place in {place for own in patterns for place, _ in own} for need in signs[place].needs)
    yield z3.Or([z3.And([_TESTS[sign](signs[place].value, 0) for place, sign in own]) for own in patterns])


def _of_any_regions(fact: Fact, a: Shape, b: Shape) -> Any:
    """What RCC-8 says of sizes and centres, whatever the outlines."""
    one, other = symbolic(a.size), symbolic(b.size)
    if one.needs or other.needs:
        return True
    same = [
        own.value == 0 for own in (symbolic(x - y) for x, y in zip(a.centre, b.centre, strict=False)) if not own.needs
    ]
    follows = {
        **dict.fromkeys(("tpp", "ntpp"), one.value < other.value),
        **dict.fromkeys(("tppi", "ntppi"), one.value > other.value),
        "eq": z3.And(one.value == other.value, *same),
    }
    return z3.Or([follows.get(name, z3.BoolVal(True)) for name in fact.family.names(fact.mask)])


def _real(value: Any) -> float:
    return float((value.approx(30) if z3.is_algebraic_value(value) else z3.simplify(value)).as_fraction())
