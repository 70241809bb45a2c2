"""What a scene has besides positions, by name, and leaving some of it out."""

from collections.abc import Collection
from dataclasses import replace

from hyster_ilp.scene.pose import part_columns, with_parts
from hyster_ilp.scene.scene import Scene, body_parts


def column_names(scene: Scene) -> set[str]:
    """Its attributes, numbers, body parts and landmarks."""
    return {*scene.attributes, *scene.states, *scene.numbers, *body_parts([scene]), *scene.landmarks}


def without_columns(scene: Scene, names: Collection[str]) -> Scene:
    """A body part that is left out no longer counts towards its animal's position."""
    parts = body_parts([scene])
    gone = {*names, *(column for part in parts if part in names for column in part_columns(part))}
    numbers = {name: values for name, values in scene.numbers.items() if name not in gone}
    loses_a_part = any(not gone.isdisjoint((f"{part}_x", f"{part}_y")) for part in parts)
    scene = with_parts(scene, numbers) if loses_a_part else replace(scene, numbers=numbers)
    return replace(
        scene,
        attributes={name: values for name, values in scene.attributes.items() if name not in names},
        states={name: values for name, values in scene.states.items() if name not in names},
        landmarks={name: place for name, place in scene.landmarks.items() if name not in names},
        variants={name: without_columns(variant, names) for name, variant in scene.variants.items()},
    )
