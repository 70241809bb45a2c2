"""Spatial facts about one scene: entities, with or without numbers, and relations between them."""

import math
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from functools import cached_property

from hyster_ilp.base.errors import HysterError
from hyster_ilp.space.entities import SOLID_TYPES, Entity
from hyster_ilp.space.families import UNKNOWN, Family
from hyster_ilp.space.relations.intervals import POINT_ALGEBRA
from hyster_ilp.space.relations.topology import BY_POINTS
from hyster_ilp.space.shapes import SOLIDS, TIMES, Kind, Shape

# An entity with no declared type is the first of these that its facts allow.
_IMPLIED_TYPES = ("region", "point", "oriented_point", "rectangle", "cuboid", "segment", "interval", "instant")


@dataclass(frozen=True)
class Fact:
    family: Family
    mask: int
    entities: tuple[str, ...]
    centres: tuple[bool, ...]
    frame: int | None = None  # None is at all times
    text: str = ""
    where: str = ""
    consecutive: bool = False  # an instant that is not only before another, but just before

    @property
    def meaning(self) -> tuple[object, ...]:
        """What it says of its entities, whichever they are and whenever that is."""
        return self.family, self.mask, self.centres, self.consecutive

    def fits(self, shapes: Sequence[Shape], exactly: bool = False) -> bool:
        """Whether measured shapes bear it out, exactly or within the usual tolerance. Earlier shapes come last."""
        if self.consecutive:
            return bool(shapes[0].centre[0] + 1 == shapes[1].centre[0])
        tolerances = {0, 0 if exactly else self.family.tolerance}
        codes = (self.family.classify(self.about(shapes), tolerance).item() for tolerance in tolerances)
        return any(code != UNKNOWN and self.mask >> code & 1 for code in codes)

    def about(self, shapes: Sequence[Shape]) -> list[Shape]:
        return [own.as_centre if self.centres[place % len(self.centres)] else own for place, own in enumerate(shapes)]


@dataclass
class Facts:
    name: str
    # Each entity at each frame where it is detected, or at None for all times.
    declared: dict[str, dict[int | None, Entity]] = field(default_factory=dict)
    relations: list[Fact] = field(default_factory=list)

    @cached_property
    def frames(self) -> list[int]:
        mentioned = {
            *(fact.frame for fact in self.relations),
            *(frame for own in self.declared.values() for frame in own),
        }
        return sorted(frame for frame in mentioned if frame is not None) or [0]

    @cached_property
    def step(self) -> int:
        return math.gcd(*(frame - self.frames[0] for frame in self.frames)) or 1

    @cached_property
    def solid(self) -> bool:
        """Whether space has three axes."""
        found = {
            entity.type in SOLID_TYPES: (name, entity) for name, entity in self._all_declared() if _has_axes(entity)
        }
        if len(found) > 1:
            raise HysterError(
                f"{found[True][1].where}: {found[True][0]} has three axes, but {found[False][0]} has two. "
                "One file cannot hold both."
            )
        return True in found or any(fact.family.name == "along_z" for fact in self.relations)

    def _all_declared(self) -> Iterator[tuple[str, Entity]]:
        return ((name, entity) for name, own in self.declared.items() for entity in own.values())

    @cached_property
    def entities(self) -> dict[str, dict[int | None, Entity]]:
        """Those that are declared, and those that only relations name. The relations are checked against them."""
        uses: dict[str, list[tuple[Fact, int]]] = {}
        for fact in self.relations:
            for place, name in enumerate(fact.entities):
                uses.setdefault(name, []).append((fact, place))
        found = {name: dict(own) for name, own in self.declared.items()}
        for name, own in uses.items():
            options = [*found[name].values()][:1] if name in found else [*map(Entity.unknown, _IMPLIED_TYPES)]
            for fact, place in own:
                if not (left := [entity for entity in options if _can_be(entity, fact, place)]):
                    raise HysterError(_misfit(fact, name, options[0], place))
                options = left
            found.setdefault(name, {None: options[0]})
        self._make_instants(found)
        for timeless in found.values() if self.solid else ():
            if (bare := timeless.get(None)) and bare.type in ("point", "rectangle") and not _has_axes(bare):
                timeless[None] = Entity.unknown("point_3d" if bare.type == "point" else "cuboid", bare.where)
        for fact in self.relations:
            _check_together(fact, [next(iter(found[name].values())) for name in fact.entities])
        return found

    def _make_instants(self, found: dict[str, dict[int | None, Entity]]) -> None:
        """An undeclared time that is related to an instant is one."""
        pairs = [fact.entities for fact in self.relations if fact.family.takes[0] == TIMES]
        while more := {
            name
            for pair in pairs
            for name in pair
            if name not in self.declared and {found[own][None].type for own in pair} == {"instant", "interval"}
            if found[name][None].type == "interval"
        }:
            found.update({name: {None: Entity.unknown("instant")} for name in more})

    def at(self, name: str, frame: int) -> Entity:
        """Where it is not detected, only its type is known."""
        own = self.entities[name]
        first = next(iter(own.values()))
        return own.get(frame) or own.get(None) or Entity.unknown(first.type, first.where)

    def frames_of(self, fact: Fact, frames: Sequence[int]) -> list[int]:
        """A fact with no frame holds whenever its entities are there."""
        if fact.frame is not None:
            return [fact.frame]
        tracked = [own for name in fact.entities if None not in (own := self.entities[name])]
        steps = (0, self.step)[: 1 + fact.family.moves]
        return [frame for frame in frames if all(frame - step in own for own in tracked for step in steps)]


def possible_between(family: Family, kinds: Sequence[Kind]) -> int:
    """The base relations that entities of these kinds can have."""
    if family.name == "topology":
        return family.mask(BY_POINTS[kinds[0] == Kind.POINT, kinds[1] == Kind.POINT])
    return family.mask(POINT_ALGEBRA) if Kind.INSTANT in kinds else family.everything


def _has_axes(entity: Entity) -> bool:
    return (
        entity.kind not in TIMES | {Kind.REGION} and (entity.type != "point" or entity.is_placed) and bool(entity.where)
    )


def _can_be(entity: Entity, fact: Fact, place: int) -> bool:
    family = fact.family
    if fact.centres[place] and entity.kind in TIMES | {Kind.VECTOR}:
        return False
    kind = Kind.POINT if fact.centres[place] else entity.kind
    if kind not in family.takes[place] or (place < family.directed and not entity.can_face):
        return False
    if fact.consecutive:
        return kind == Kind.INSTANT
    partners = [(kind, other)[:: -1 if place else 1] for other in (Kind.POINT, Kind.REGION)]
    return not fact.mask or any(fact.mask & possible_between(family, kinds) for kinds in partners)


def _misfit(fact: Fact, name: str, entity: Entity, place: int) -> str:
    what = _article(entity.type) + ("" if entity.where else ", by the facts before")
    hint = ""
    if fact.family.name == "topology" and entity.kind in fact.family.takes[place]:
        is_point = entity.kind == Kind.POINT or fact.centres[place]
        hint = (
            " A point is inside, outside or on the boundary." if is_point else f" Write center({name}), or use RCC-8."
        )
    return f"{fact.where}: {fact.text} cannot hold of {name}, which is {what}.{hint}"


def _check_together(fact: Fact, entities: Sequence[Entity]) -> None:
    """Some families need kinds that go together, such as two lengths or two areas."""
    kinds = [Kind.POINT if centre else entity.kind for entity, centre in zip(entities, fact.centres, strict=True)]
    if {Kind.REGION, Kind.POLYGON} & set(kinds) and Kind.SEGMENT not in kinds:
        return
    samples = [Shape(kind, (0.0,) * (2 + (kind in SOLIDS)), (1.0,) * 3, 1.0) for kind in kinds] * (
        1 + fact.family.moves
    )
    if fact.family.margins(*samples, 0) is None or (fact.mask and not fact.mask & possible_between(fact.family, kinds)):
        described = (f"{name}, {_article(entity.type)}" for name, entity in zip(fact.entities, entities, strict=True))
        raise HysterError(f"{fact.where}: {fact.text} cannot hold between {', and '.join(described)}.")


def _article(name: str) -> str:
    return f"{'an' if name[0] in 'io' else 'a'} {name.removesuffix('_3d').replace('_', ' ')}"
