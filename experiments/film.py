"""Generated stand-ins for the second paper's film and eye-tracking data, with noise and distractors."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from itertools import combinations, permutations

import numpy as np

from hyster_ilp.space import RELATIONS
from hyster_ilp.space.entities import Entity
from hyster_ilp.space.families import UNKNOWN
from hyster_ilp.space.shapes import Kind

WIDTH, HEIGHT = 1280, 720
AXIS, GAZE = "center_axis", "gaze"
_NOISE = 1.0  # pixels, on every coordinate
_Random = np.random.Generator


@dataclass(frozen=True)
class Shot:
    frames: list[dict[str, Entity]]
    labels: list[str]  # as facts

    def as_facts(self, measured: float, random: _Random) -> str:
        """That share of the entities keep their numbers. Relations say what is known of the others."""
        hidden = {name for name in self.frames[0] if random.random() >= measured}
        lines = [
            f"entity({name}, {Entity.unknown(own.type)})." for name, own in self.frames[0].items() if name in hidden
        ]
        for frame, entities in enumerate(self.frames):
            given = [f"entity({name}, {own})" for name, own in entities.items() if name not in hidden]
            lines += [f"holds_in({fact}, {frame})." for fact in (*given, *_relations(entities, hidden))]
        return "\n".join([*lines, *self.labels, ""])


def _relations(entities: Mapping[str, Entity], hidden: set[str]) -> Iterator[str]:
    """Each in one order only, and of the gaze only what it is in. The rest has to be inferred."""
    shapes = {name: own.shape for name, own in entities.items()}
    boxes = [name for name, own in shapes.items() if own.kind == Kind.BOX]
    asked: list[tuple[str, ...]] = [(name, *pair) for pair in combinations(boxes, 2) for name in ("size", "topology")]
    asked += [("facing", *pair) for pair in permutations(boxes, 2) if entities[pair[0]].facing]
    asked += [("distance", AXIS, *pair) for pair in combinations(boxes, 2) if AXIS in shapes]
    asked += [("topology", GAZE, box) for box in boxes if GAZE in shapes]
    for name, *objects in asked:
        family = RELATIONS[name, len(objects)]
        if hidden.intersection(objects):
            code = family.classify([shapes[own] for own in objects], family.tolerance).item()
            if code != UNKNOWN and family.bases[code] != "outside":
                yield f"{name}({family.bases[code]},{','.join(objects)})"


def _box(random: _Random, x: float, y: float, width: float, height: float, facing: tuple[float, ...] = ()) -> Entity:
    numbers = np.array([x - width / 2, y - height / 2, width, height]) + random.normal(0, _NOISE, 4)
    return Entity("rectangle", tuple(numbers.round(1).tolist()), facing)


def _unlike(random: _Random, count: int, least: float) -> list[float]:
    """Values of which no two are within a fifth of each other."""
    return list(random.permutation(least * np.cumprod(random.uniform(1.3, 1.6, count))))


def symmetry_shot(random: _Random) -> Shot:
    """It is symmetric if two people are equally far from the axis, or equally large. Props may be so too."""
    people, cause = int(random.integers(2, 4)), random.choice(["place", "size", "neither"], p=[0.25, 0.25, 0.5])
    offsets, areas = _unlike(random, people, 120), _unlike(random, people, 25_000)
    sides = [-1, 1, int(random.choice([-1, 1]))][:people]
    if cause != "neither":
        matched = offsets if cause == "place" else areas
        matched[1] = matched[0] * random.uniform(0.97, 1.03)
    entities = {AXIS: Entity("segment", (WIDTH / 2, 0, WIDTH / 2, HEIGHT))}
    for number, side, offset, area in zip(random.permutation(people), sides, offsets, areas, strict=True):
        width, x, y = np.sqrt(area / random.uniform(1.5, 2.5)), WIDTH / 2 + side * offset, random.uniform(280, 440)
        entities[f"person({number})"] = _box(random, x, y, width, area / width)
        face, look = width * random.uniform(0.2, 0.4), random.normal(random.choice([0, np.pi]), 0.4)
        facing = round(float(np.cos(look)), 3), round(float(np.sin(look)), 3)
        entities[f"face({number})"] = _box(
            random, x + width * random.uniform(-0.25, 0.25), y + 0.3 * area / width, face, face, facing
        )
    offset, edge = random.uniform(100, 550), random.uniform(60, 250)
    for number in range(random.integers(0, 3)):
        offset, edge = (own if random.random() < 0.5 else own * random.uniform(0.4, 1.1) for own in (offset, edge))
        entities[f"prop({number})"] = _box(
            random, WIDTH / 2 + offset * (-1) ** number, random.uniform(130, 590), edge, edge
        )
    return Shot([entities], [f"{'neg' if cause == 'neither' else 'pos'}(symmetric)."])


def attention_shot(random: _Random, frames: int = 40) -> Shot:
    """The gaze dwells on people, a prop or the background. Only a jump from one person to another is a switch."""
    names = [f"person({number})" for number in range(random.integers(2, 4))] + ["prop(0)"]
    lanes = (random.permutation(len(names)) + 0.5) * WIDTH / len(names)
    starts = np.column_stack([lanes, random.uniform(250, 350, len(names))])
    drifts, sizes = random.uniform(-0.6, 0.6, (len(names), 2)), random.uniform((120, 200), (240, 380), (len(names), 2))
    shot, target = Shot([], ["neg(att_switch)."]), 0
    for frame in range(frames):
        centres, before = starts + frame * drifts, target
        if random.random() < 0.25:
            target = int(random.integers(len(names) + 1))
        if frame and target != before and max(target, before) < len(names) - 1:
            shot.labels.append(f"pos(att_switch, {frame}).")
        on_background = random.uniform((0, 620), (WIDTH, HEIGHT))
        spot = (
            centres[target] + random.uniform(-0.45, 0.45, 2) * sizes[target] if target < len(names) else on_background
        )
        boxes = {name: _box(random, *centre, *size) for name, centre, size in zip(names, centres, sizes, strict=True)}
        shot.frames.append(boxes | {GAZE: Entity("point", tuple(spot.round(1).tolist()))})
    return Shot(shot.frames, shot.labels[1:] or shot.labels)
