"""Checking a file of facts: a verdict, with a layout or a conflict."""

import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.scene.names import as_logic
from hyster_ilp.space.consistency.deciding import Decision, Status, carried_over, decide
from hyster_ilp.space.consistency.puzzles import Layout, Node, Puzzle, puzzle_of
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.facts import Fact, Facts, possible_between
from hyster_ilp.space.families import Family, bits
from hyster_ilp.space.shapes import Kind

MAX_ENTITIES = 1000  # that depend on each other
_SHRINKING = 0.25  # the share of the time limit for making a conflict smaller


@dataclass(frozen=True)
class Verdict:
    status: Status
    layout: Layout = field(default_factory=dict)  # where the entities have types
    conflict: Sequence[tuple[str, str]] = ()  # facts that cannot all hold, each with its file and line

    @property
    def witness(self) -> list[str]:
        """The layout as facts."""
        return [_as_fact(node, entity) for node, entity in self.layout.items()]


def check(facts: Facts, time_limit: float, explain: bool = True) -> Verdict:
    whole, axes, deadline = puzzle_of(facts), 2 + facts.solid, time.monotonic() + time_limit
    parts = sorted(whole.parts(), key=lambda part: len(part.constraints))
    if parts and (largest := max(len(part.entities) for part in parts)) > MAX_ENTITIES:
        raise HysterError(f"{facts.name}: {largest:,} entities depend on each other. The limit is {MAX_ENTITIES:,}.")
    named = {node for part in parts for node in part.entities}
    parts += [Puzzle({node: entity}, ()) for node, entity in whole.entities.items() if node not in named and explain]
    layout: dict[Node, Entity] = {}
    status: Status = "consistent"
    solved: dict[object, tuple[Decision, list[Node]]] = {}
    latest: dict[object, list[Entity]] = {}  # by the form of a puzzle, the last layout that was found
    outlines: dict[str, str] = {}  # for each entity, its type in the first layout that had it
    for left, part in zip(range(len(parts), 0, -1), parts, strict=True):
        # Frames often pose the same puzzle, or one that differs only in its numbers.
        number = {node: place for place, node in enumerate(part.entities)}
        relations = tuple((*fact.meaning, *map(number.get, nodes)) for fact, nodes in part.constraints)
        form = (*((own.type, len(own.numbers), bool(own.where)) for own in part.entities.values()), relations)
        key = (*part.entities.values(), form)
        if key not in solved:
            share = time.monotonic() + (deadline - time.monotonic()) / min(left, 2)
            found = (
                (form in latest and carried_over(part, latest[form]))
                or _with_outlines_kept(part, outlines, axes, share)
                or decide(part, axes, share, explain)
            )
            for (name, _), placed in (found.layout or {}).items():
                outlines.setdefault(name, placed.type)
            solved[key] = found, list(number)
            if found.layout and not all(map(part.is_fixed, part.entities)):
                latest[form] = [found.layout[node] for node in number]
        decision, nodes = solved[key]
        if decision.status == "inconsistent":
            stop = time.monotonic() + _SHRINKING * time_limit
            return Verdict("inconsistent", conflict=_listing(_shrink(part, axes, stop)) if explain else ())
        status = "unknown" if decision.status == "unknown" else status
        layout |= {node: decision.layout[twin] for node, twin in zip(number, nodes, strict=True) if decision.layout}
    return Verdict(status, {node: layout[node] for node in whole.entities if node in layout and status == "consistent"})


def _with_outlines_kept(puzzle: Puzzle, outlines: dict[str, str], axes: int, deadline: float) -> Decision | None:
    """A file gives an entity one type, so a region that was a circle at one frame is best a circle at the others."""
    kept = {
        node: replace(Entity.unknown(outlines[node[0]], entity.where), facing=entity.facing)
        for node, entity in puzzle.entities.items()
        if entity.kind == Kind.REGION and node[0] in outlines
    }
    if not kept:
        return None
    found = decide(Puzzle({**puzzle.entities, **kept}, puzzle.constraints), axes, (time.monotonic() + deadline) / 2)
    return found if found.layout else None


def _shrink(puzzle: Puzzle, axes: int, deadline: float) -> Puzzle:
    """Drop constraints, many at a time and then one by one, for as long as the rest still conflict."""
    kept, size = list(puzzle.constraints), len(puzzle.constraints)
    while size > 1:
        size, start = (size + 1) // 2, 0
        while start < len(kept) and (now := time.monotonic()) < deadline:
            rest = kept[:start] + kept[start + size :]
            decisions = (decide(part, axes, now + (deadline - now) / 4, False) for part in puzzle.only(rest).parts())
            if any(decision.status == "inconsistent" for decision in decisions):
                kept = rest
            else:
                start += size
    return puzzle.only(kept)


def _listing(puzzle: Puzzle) -> list[tuple[str, str]]:
    declared = [(_as_fact(node, entity), entity.where) for node, entity in puzzle.entities.items() if entity.where]
    return list(dict.fromkeys([*declared, *((f"{fact.text}.", fact.where) for fact, _ in puzzle.constraints)]))


def _as_fact(node: Node, entity: Entity) -> str:
    fact = f"entity({as_logic(node[0])}, {entity})"
    return f"{fact}." if node[1] is None else f"holds_in({fact}, {node[1]})."


def still_possible(
    facts: Facts, family: Family, pair: tuple[str, str], frame: int | None, time_limit: float
) -> dict[str, Status]:
    """For each base relation, whether it can hold between the two, together with the facts."""
    for name in pair:
        if name not in facts.entities:
            raise HysterError(f"{facts.name}: has no entity {name}.{suggest(name, facts.entities)}")
    if frame is None and len(facts.frames) > 1:
        raise HysterError(f"{facts.name}: has several frames. Choose one with --frame.")
    frame = facts.frames[0] if frame is None else frame
    kinds: list[Kind] = [facts.at(name, frame).kind for name in pair]
    options = list(bits(possible_between(family, kinds)))
    deadline, found = time.monotonic() + time_limit, {}
    for left, bit in zip(range(len(options), 0, -1), options, strict=True):
        text = f"{family.name}({family.bases[bit]},{','.join(pair)})"
        extra = Fact(family, 1 << bit, pair, (False, False), frame, text, facts.name)
        more = replace(facts, declared=facts.entities, relations=[*facts.relations, extra])
        found[family.bases[bit]] = check(more, (deadline - time.monotonic()) / min(left, 3), explain=False).status
    return found
