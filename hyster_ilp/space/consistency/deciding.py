"""Deciding one puzzle, from the cheapest method to the dearest."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from typing import Literal, NamedTuple

from hyster_ilp.space.consistency.puzzles import Layout, Puzzle
from hyster_ilp.space.consistency.tables import Tables
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.networks import OutOfTime
from hyster_ilp.space.shapes import TIMES, Kind, minus

Status = Literal["consistent", "inconsistent", "unknown"]
_GLANCE = 0.5  # seconds for z3's first tries, which settle most linear puzzles


class Decision(NamedTuple):
    status: Status
    layout: Layout | None = None


def decide(puzzle: Puzzle, axes: int, deadline: float, wants_layout: bool = True) -> Decision:
    if all(map(puzzle.is_fixed, puzzle.entities)):
        return (
            Decision("consistent", puzzle.entities) if puzzle.is_met_by(puzzle.entities) else Decision("inconsistent")
        )
    try:
        tables = Tables(puzzle, deadline)
    except OutOfTime:
        return Decision("unknown")
    if not tables.allow:
        return Decision("inconsistent")
    typed = any(entity.where and entity.kind != Kind.REGION for entity in puzzle.entities.values())
    if tables.decide and not (wants_layout and typed):
        return Decision("consistent")
    for attempt in _attempts(puzzle, tables, axes, deadline):
        if time.monotonic() > deadline:
            break
        if (found := attempt()) is not None:
            return found
    return Decision("consistent" if tables.decide else "unknown")


def carried_over(puzzle: Puzzle, earlier: Sequence[Entity]) -> Decision | None:
    """The layout of the same relations at another frame often serves, as it is or moved along with a placed entity."""
    pairs = dict(zip(puzzle.entities, zip(puzzle.entities.values(), earlier, strict=True), strict=True))
    anchors = ((now.shape.centre, then.shape.centre) for now, then in pairs.values() if now.is_placed)
    shifts = [minus(now, then) for now, then in anchors if len(now) > 1]
    for shift in [*shifts[:1], (0, 0)]:
        layout = {node: _completed(now, then.moved(shift)) for node, (now, then) in pairs.items()}
        if puzzle.is_met_by(layout):
            return Decision("consistent", layout)
    return None


def _completed(entity: Entity, guess: Entity) -> Entity:
    """With the guess's numbers where it has none."""
    if not entity.numbers:
        return replace(guess, facing=entity.facing or guess.facing)
    numbers = tuple(other if own is None else own for own, other in zip(entity.numbers, guess.numbers, strict=True))
    return replace(entity, numbers=numbers, facing=entity.facing or guess.facing)


def _attempts(puzzle: Puzzle, tables: Tables, axes: int, deadline: float) -> Iterator[Callable[[], Decision | None]]:
    from hyster_ilp.space.consistency.descent import Descent
    from hyster_ilp.space.consistency.polynomials import Polynomials

    simple = _with_stand_ins(puzzle, "cuboid" if axes == 3 else "rectangle", upright=True)
    is_exact = simple == puzzle

    def until(share: float, most: float = float("inf")) -> float:
        return time.monotonic() + min(share * (deadline - time.monotonic()), most)

    def accept(layout: Layout | bool | None) -> Decision | None:
        if layout is None or isinstance(layout, bool) or not puzzle.is_met_by(layout):
            return None
        return Decision("consistent", {node: _as_declared(puzzle.entities[node], own) for node, own in layout.items()})

    def prove(limit: float) -> Decision | None:
        outlined = {node for node, entity in puzzle.entities.items() if entity.kind in (Kind.REGION, Kind.POLYGON)}
        implied = tables.implied if outlined else []
        found = Polynomials(
            puzzle, [*(own for own in puzzle.constraints if own.fact.family.rational), *implied], axes
        ).solve(limit)
        return Decision("inconsistent") if found is False else accept(found)

    def descend(own: Puzzle, share: float) -> Decision | None:
        return accept(Descent(own, tables.scenario).search(until(share)))

    yield lambda: accept(Polynomials(simple, tables.scenario, axes).solve(until(0.1, _GLANCE)))
    yield lambda: prove(until(0.1, _GLANCE))
    if not {entity.kind for entity in puzzle.entities.values()} <= TIMES:
        yield lambda: descend(_with_stand_ins(puzzle, "sphere" if axes == 3 else "circle"), 0.2 if is_exact else 0.1)
        if not is_exact:
            yield lambda: descend(_with_stand_ins(puzzle, "cuboid" if axes == 3 else "oriented_rectangle"), 0.15)
    yield lambda: accept(
        Polynomials(simple, tables.scenario if is_exact else puzzle.constraints, axes).solve(until(0.25))
    )
    yield lambda: prove(deadline)


def _with_stand_ins(puzzle: Puzzle, region: str, upright: bool = False) -> Puzzle:
    """A narrower puzzle: its layouts serve, but it may have none where the puzzle has."""

    def narrowed(entity: Entity) -> Entity:
        if entity.kind in (Kind.REGION, Kind.POLYGON) and not entity.numbers:
            polygon = "rectangle" if upright else "oriented_rectangle"
            return replace(Entity.unknown(region if entity.kind == Kind.REGION else polygon), facing=entity.facing)
        if upright and entity.kind == Kind.RECTANGLE and entity.numbers[2:4] == (None, None):
            return replace(entity, numbers=(*entity.numbers[:2], 1.0, 0.0, *entity.numbers[4:]))
        return entity

    return Puzzle({node: narrowed(entity) for node, entity in puzzle.entities.items()}, puzzle.constraints)


def _as_declared(declared: Entity, found: Entity) -> Entity:
    if declared.type != "polygon" or declared.numbers:
        return found
    return Entity("polygon", tuple(float(value) for corner in found.shape.corners for value in corner), found.facing)
