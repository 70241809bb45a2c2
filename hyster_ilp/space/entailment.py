"""From facts to a scene: their numbers become tracks, and what they entail is kept beside those."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import combinations, permutations
from math import atan2, nan

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.space.calculi import calculus
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.facts import Fact, Facts, possible_between
from hyster_ilp.space.families import UNKNOWN, Family
from hyster_ilp.space.geometry import Geometry
from hyster_ilp.space.networks import Network
from hyster_ilp.space.samples import Samples
from hyster_ilp.space.shapes import TIMES, Kind

MAX_ROWS = 5_000_000  # entities times frames
Node = tuple[int, bool]  # an object, or its centre
Labels = dict[tuple[Node, ...], int]


def as_scene(name: str, facts: Facts, attributes: Mapping[str, Mapping[str, str]]) -> Scene:
    """`attributes` are by name, then by entity. Facts that contradict each other are refused."""
    scene = _tracks(name, facts)
    geometry = Geometry(Samples([scene]))
    known: dict[tuple[str, tuple[bool, ...]], dict[tuple[int, ...], int]] = {}
    for family in dict.fromkeys(fact.family for fact in facts.relations):
        for frame, labels in _Closure(family, facts, scene, geometry):
            for nodes, mask in labels.items():
                objects, centres = zip(*nodes, strict=True)
                known.setdefault((family.name, centres), {})[frame, *objects] = mask
    columns = {column: tuple(own.get(name, "") for name in scene.objects) for column, own in attributes.items()}
    return replace(scene, attributes=columns, known=known)


def _tracks(name: str, facts: Facts) -> Scene:
    first, last = facts.frames[0], facts.frames[-1]
    clock = Clock(first, facts.step, (last - first) // facts.step + 1)
    if clock.count * max(sum(None in own for own in facts.entities.values()), 1) > MAX_ROWS:
        raise HysterError(f"{facts.name}: its frames run from {first:,} to {last:,}, which is too many. Check them.")
    mentioned: dict[str, set[int | None]] = {name: set(own) for name, own in facts.entities.items()}
    for fact in facts.relations:
        for entity in fact.entities if fact.frame is not None else ():
            mentioned[entity].add(fact.frame)
    outlines: list[Floats] = []
    owners, times, rows = [], [], []
    for owner, (entity, frames) in enumerate(mentioned.items()):
        for frame in [None] if None in facts.entities[entity] else frames:
            own = np.arange(clock.count) if frame is None else np.array([(frame - first) // facts.step])
            owners.append(owner)
            times.append(own)
            rows.append(_row(facts.at(entity, first if frame is None else frame), outlines))
    repeats = [len(own) for own in times]

    def column(key: str) -> Floats:
        return np.repeat([row.get(key, nan) for row in rows], repeats)

    axes = "xyz"[: 2 + facts.solid]
    numbers = {key: column(key) for key in sorted({key for row in rows for key in row} - set("xyz"))}
    position = np.column_stack([column(axis) for axis in axes])
    return Scene(
        name,
        tuple(mentioned),
        clock,
        np.repeat(owners, repeats),
        np.concatenate(times),
        position,
        numbers=numbers,
        outlines=outlines,
    )


def _row(entity: Entity, outlines: list[Floats]) -> dict[str, float]:
    if not entity.is_placed or entity.kind in TIMES:
        return {}
    shape = entity.shape
    row = dict(zip("xyz", shape.centre, strict=False))
    if entity.has_direction:
        row["heading"] = atan2(*shape.heading[::-1])
    if shape.kind in (Kind.BOX, Kind.RECTANGLE, Kind.SEGMENT, Kind.CUBOID):
        row |= dict(zip(("width", "height", "depth"), (2 * half for half in shape.half), strict=False))
    if shape.kind in (Kind.RECTANGLE, Kind.SEGMENT):
        row["rotation"] = atan2(*shape.axis[::-1])
    if shape.kind in (Kind.CIRCLE, Kind.SPHERE):
        row["radius"] = shape.radius
    if shape.kind == Kind.POLYGON:
        row["outline"] = len(outlines)
        outlines.append(np.array(entity.numbers, dtype=float).reshape(-1, 2) - shape.centre)
    return row


class _Closure:
    """What one family's facts entail at each frame, for entities that the numbers say nothing of."""

    def __init__(self, family: Family, facts: Facts, scene: Scene, geometry: Geometry) -> None:
        self._family, self._facts, self._scene, self._geometry = family, facts, scene, geometry
        self._index = {name: number for number, name in enumerate(scene.objects)}
        self._closed: dict[object, Labels] = {}

    def __iter__(self) -> Iterator[tuple[int, Labels]]:
        clock, by_frame = self._scene.clock, dict[int, list[Fact]]()
        for fact in self._facts.relations:
            if fact.family is self._family:
                for frame in self._facts.frames_of(fact, range(clock.first, clock.last + 1, self._facts.step)):
                    by_frame.setdefault(frame, []).append(fact)
        open_facts = {frame: left for frame, own in by_frame.items() if (left := self._unmeasured(own, frame))}
        pairs = self._pairs([fact for own in open_facts.values() for fact in own])
        for (frame, own), codes in zip(open_facts.items(), self._measure(pairs, list(open_facts)), strict=True):
            key = tuple((fact.mask, *self._nodes(fact)) for fact in own), tuple(codes)
            if key not in self._closed:
                measured = {pair: 1 << code for pair, code in zip(pairs, codes, strict=True) if code != UNKNOWN}
                self._closed[key] = self._close(own, measured)
            yield frame, self._closed[key]

    def _nodes(self, fact: Fact) -> tuple[Node, ...]:
        return tuple(zip(map(self._index.__getitem__, fact.entities), fact.family.marked(fact.centres), strict=True))

    def _unmeasured(self, facts: Sequence[Fact], frame: int) -> list[Fact]:
        """The others are checked against the numbers."""
        family, left = self._family, []
        for fact in facts:
            steps = (0, self._facts.step)[: 1 + family.moves]
            entities = [self._facts.at(name, frame - step) for step in steps for name in fact.entities]
            directed = all(own.has_direction for own in entities[: family.directed])
            if not (directed and all(own.is_placed for own in entities)):
                left.append(fact)
            elif not fact.fits([own.shape for own in entities]):
                raise HysterError(f"{fact.where}: {fact.text} contradicts the numbers of {_listed(fact.entities)}.")
        return left

    def _pairs(self, facts: Sequence[Fact]) -> list[tuple[Node, Node]]:
        """Those whose measured relation can bear on the facts."""
        if not facts or self._family.arity != 2 or calculus(self._family, self._family.tolerance).table is None:
            return []
        named = {node for fact in facts for node in self._nodes(fact)}
        nodes = sorted(named | {(number, False) for number in self._index.values()})
        return [pair for pair in combinations(nodes, 2) if named & set(pair)]

    def _measure(self, pairs: Sequence[tuple[Node, Node]], frames: Sequence[int]) -> list[list[int]]:
        family, time = self._family, (np.array(frames, dtype=np.int64) - self._scene.clock.first) // self._facts.step
        codes = np.full((len(frames), len(pairs)), UNKNOWN)
        for centres in {(one[1], other[1]) for one, other in pairs}:
            chosen = [place for place, (one, other) in enumerate(pairs) if (one[1], other[1]) == centres]
            tracks = [np.tile([pairs[place][side][0] for place in chosen], len(time)) for side in (0, 1)]
            found = self._geometry.measure(family, centres, tracks, np.repeat(time, len(chosen)), family.tolerance)
            codes[:, chosen] = found.reshape(len(time), -1)
        for place, pair in enumerate(pairs) if family.takes[0] == TIMES else ():
            spans = [self._entity(node) for node in pair]
            placed = all(own.is_placed and own.kind in TIMES for own in spans)
            codes[:, place] = family.classify([own.shape for own in spans]).item() if placed else UNKNOWN
        return list(codes.tolist())

    def _entity(self, node: Node) -> Entity:
        return next(iter(self._facts.entities[self._scene.objects[node[0]]].values()))

    def _kind(self, node: Node) -> Kind:
        return Kind.POINT if node[1] else self._entity(node).kind

    def _close(self, facts: Sequence[Fact], measured: Mapping[tuple[Node, Node], int]) -> Labels:
        family = self._family
        if family.arity != 2 or family.converses is None:
            return self._intersect(facts)
        nodes = sorted({node for edge in (*map(self._nodes, facts), *measured) for node in edge})
        number, kinds = {node: place for place, node in enumerate(nodes)}, [self._kind(node) for node in nodes]

        def possible(one: int, other: int) -> int:
            return possible_between(family, (kinds[one], kinds[other]))

        network = Network(calculus(family, family.tolerance), len(nodes), possible)
        edges = [*measured.items(), *((self._nodes(fact), fact.mask) for fact in facts)]
        consistent = network.state((number[edge[0]], number[edge[1]], mask) for edge, mask in edges)
        labels: Labels = {
            (nodes[one], nodes[other]): network.labels[one][other]
            for one, other in permutations(range(len(nodes)), 2)
            if network.labels[one][other] != family.everything
        }
        if not (consistent and network.solve()):
            blamed = [nodes[place] for place in network.failed]
            raise self._contradiction(max(facts, key=lambda fact: len({*self._nodes(fact)} & {*blamed})), blamed)
        return labels

    def _intersect(self, facts: Sequence[Fact]) -> Labels:
        labels: Labels = {}
        for fact in facts:
            nodes = self._nodes(fact)
            views = [(nodes, fact.mask)]
            if self._family.converses is not None:
                views.append(((*nodes[:-2], nodes[-1], nodes[-2]), self._family.converse(fact.mask)))
            for key, mask in views:
                labels[key] = labels.get(key, mask) & mask
                if not labels[key]:
                    raise self._contradiction(fact, nodes)
        return labels

    def _contradiction(self, fact: Fact, nodes: Sequence[Node]) -> HysterError:
        names = _listed([self._scene.objects[number] for number, _ in nodes])
        return HysterError(
            f"{fact.where}: the facts leave no {self._family.name} relation that {names} can have. "
            "hyster check shows which of them conflict."
        )


def _listed(names: Sequence[str]) -> str:
    return " and ".join(filter(None, [", ".join(names[:-1]), names[-1]]))
