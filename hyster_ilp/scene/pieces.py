"""Joining and trimming the pieces of a scene that is still arriving. Their times all count from the scene's start."""

from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.scene.scene import Scene


def joined(earlier: Scene, later: Scene) -> Scene:
    """With the later piece's clock. Both have the same columns, and an object keeps the first value of an attribute."""
    owner = later.owner
    if later.objects != earlier.objects or later.attributes != earlier.attributes:
        earlier = with_objects(earlier, later.objects)
        index = {name: place for place, name in enumerate(earlier.objects)}
        places = [index[name] for name in later.objects]
        owner = np.array(places, dtype=np.int64)[owner]
        attributes = {name: list(values) for name, values in earlier.attributes.items()}
        for name, values in attributes.items():
            for place, value in zip(places, later.attributes[name], strict=True):
                values[place] = values[place] or value
        earlier = replace(earlier, attributes={name: tuple(values) for name, values in attributes.items()})
    return replace(
        later,
        objects=earlier.objects,
        attributes=earlier.attributes,
        owner=np.concatenate([earlier.owner, owner]),
        time=np.concatenate([earlier.time, later.time]),
        position=np.concatenate([earlier.position, later.position]),
        numbers={name: np.concatenate([earlier.numbers[name], own]) for name, own in later.numbers.items()},
        states={name: np.concatenate([earlier.states[name], own]) for name, own in later.states.items()},
        filled={
            name: np.concatenate([own.filled.get(name, np.zeros(len(own.time), bool)) for own in (earlier, later)])
            for name in {*earlier.filled, *later.filled}
        },
    )


def with_objects(scene: Scene, names: Sequence[str]) -> Scene:
    """With these objects too. Nothing is known yet of those that are new."""
    known = set(scene.objects)
    if not (new := tuple(name for name in names if name not in known)):
        return scene
    attributes = {name: (*values, *[""] * len(new)) for name, values in scene.attributes.items()}
    return replace(scene, objects=scene.objects + new, attributes=attributes)


def since(scene: Scene, time: int, kept: Collection[str] = ()) -> Scene:
    """The rows from this time on. An object that has none there is forgotten, unless it is to be `kept`."""
    scene = scene.rows(scene.time >= time)
    stays = np.array([name in kept for name in scene.objects], dtype=bool)
    stays[scene.owner] = True
    if stays.all():
        return scene
    places = np.flatnonzero(stays).tolist()
    return replace(
        scene,
        objects=tuple(scene.objects[place] for place in places),
        attributes={name: tuple(values[place] for place in places) for name, values in scene.attributes.items()},
        owner=(np.cumsum(stays) - 1)[scene.owner],
    )
