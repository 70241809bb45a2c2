"""Small scenes and rule sets for tests."""

import numpy as np
from hypothesis import strategies as st

from hyster_ilp.engine.detection import Engine
from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.rule_file import background_file, parse_rule_file
from hyster_ilp.scene.scene import Clock, Scene


def rules_of(*texts):
    layers = [parse_rule_file(text, f"layer{number}.lp") for number, text in enumerate(texts, start=1)]
    return merge(layers, [background_file("clevrer/effects.lp")])


def scene_of(paths, name="s", first=0, step=1, **fields):
    """Each object's path has an x, an (x, y) or None for each time."""
    rows = [
        (owner, time, *(point if isinstance(point, tuple) else (point, 0)))
        for owner, path in enumerate(paths.values())
        for time, point in enumerate(path)
        if point is not None
    ]
    table = np.array(rows, dtype=float).reshape(-1, 4)
    clock = Clock(first, step, max(map(len, paths.values())), fields.pop("fps", None))
    return Scene(name, tuple(paths), clock, table[:, 0].astype(int), table[:, 1].astype(int), table[:, 2:], **fields)


def both_ways(scenes, rules, window=128):
    """The events, without their scene, once the compiled engine and clingo alone have agreed on them."""
    scenes = scenes if isinstance(scenes, list) else [scenes]
    events = Engine(window=window).detect(scenes, rules)
    assert events == Engine(fast=False).detect(scenes, rules)
    return [event[1:] for event in events]


def random_scene(seed, name="s", objects=3, steps=14, names=("10", "b", "9", "Zoë d", "e", "f")):
    """Objects that stop and go at close quarters, and flicker in and out of view."""
    random = np.random.default_rng(seed)
    moves = random.normal(0, 0.15, (objects, steps, 2)) * (random.random((objects, steps, 1)) < 0.6)
    points = random.uniform(0, 1, (objects, 1, 2)) + moves.cumsum(axis=1)
    seen = ((random.random((objects, steps)) < 0.15).cumsum(axis=1) + (random.random((objects, 1)) < 0.3)) % 2 == 0
    paths = {
        label: [tuple(point) if visible else None for point, visible in zip(path, view, strict=True)]
        for label, path, view in zip(names, points, seen, strict=False)
    }
    return scene_of(paths, name, attributes={"color": tuple(random.choice(["red", "blue", ""], objects).tolist())})


@st.composite
def scene_lists(draw, most=3):
    sizes = draw(
        st.lists(st.tuples(st.integers(0, 10**6), st.integers(1, 4), st.integers(1, 24)), min_size=1, max_size=most)
    )
    return [random_scene(seed, f"s{number}", objects, steps) for number, (seed, objects, steps) in enumerate(sizes)]
