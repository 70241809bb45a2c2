"""Splitting facts into puzzles that share no unknown, and so can be decided apart."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.facts import Fact, Facts
from hyster_ilp.space.shapes import TIMES

MAX_CONSTRAINTS = 1_000_000  # over all frames, to bound memory
Node = tuple[str, int | None]  # an entity at a frame; None if it is the same at all of them
Layout = Mapping[Node, Entity]


class Constraint(NamedTuple):
    """A fact at one frame. If it is about a step, the nodes of the frame before come last."""

    fact: Fact
    nodes: tuple[Node, ...]


@dataclass(frozen=True)
class Puzzle:
    entities: Layout
    constraints: Sequence[Constraint]

    @cached_property
    def directed(self) -> set[Node]:
        """The nodes that need a direction, and have none among their numbers."""
        wanted = {
            node
            for fact, nodes in self.constraints
            for place, node in enumerate(nodes)
            if place % fact.family.arity < fact.family.directed
        }
        return {node for node in wanted if not self.entities[node].has_direction}

    def is_fixed(self, node: Node) -> bool:
        return self.entities[node].is_placed and node not in self.directed

    def only(self, constraints: Sequence[Constraint]) -> "Puzzle":
        return Puzzle({node: self.entities[node] for _, nodes in constraints for node in nodes}, constraints)

    def is_met_by(self, layout: Layout) -> bool:
        if any(entity.problem for entity in layout.values()):
            return False
        shapes = {node: entity.shape for node, entity in layout.items()}
        return all(
            fact.fits([shapes[node] for node in nodes], exactly=not all(map(self.is_fixed, nodes)))
            for fact, nodes in self.constraints
        )

    def parts(self) -> Iterator["Puzzle"]:
        group: dict[Node, list[Node]] = {node: [node] for node in self.entities if not self.is_fixed(node)}
        for _, nodes in self.constraints:
            joined = sorted({id(group[node]): group[node] for node in nodes if node in group}.values(), key=len)
            for smaller in joined[:-1]:
                joined[-1] += smaller
                group.update(dict.fromkeys(smaller, joined[-1]))
        shares: dict[int, list[Constraint]] = {}
        for constraint in self.constraints:
            own = next((group[node] for node in constraint.nodes if node in group), constraint)
            shares.setdefault(id(own), []).append(constraint)
        return map(self.only, shares.values())


def puzzle_of(facts: Facts) -> Puzzle:
    """With every entity that has a type, even if no relation names it."""
    stepped = {frame for fact in facts.relations if fact.family.moves for frame in facts.frames_of(fact, facts.frames)}
    frames = sorted({*facts.frames, *(frame - facts.step for frame in stepped)})
    if sum(len(frames) if fact.frame is None else 1 for fact in facts.relations) > MAX_CONSTRAINTS:
        raise HysterError(f"{facts.name}: over all its frames, it has more than {MAX_CONSTRAINTS:,} relations.")
    entities: dict[Node, Entity] = {}

    def node(name: str, frame: int) -> Node:
        entity = facts.at(name, frame)
        lasts = None in facts.entities[name] and (entity.kind in TIMES or entity.is_placed or len(frames) == 1)
        entities[key := (name, None if lasts else frame)] = entity
        return key

    constraints = {
        Constraint(fact, tuple(node(name, frame - step) for step in steps for name in fact.entities)): None
        for fact in facts.relations
        for steps in [(0, facts.step)[: 1 + fact.family.moves]]
        for frame in facts.frames_of(fact, facts.frames if fact.family.moves else frames)
    }
    named = {name for name, _ in entities}
    for name, own in facts.declared.items():
        for frame in own if name not in named or None not in own else ():
            node(name, frames[0] if frame is None else frame)
    return Puzzle(entities, list(constraints))
