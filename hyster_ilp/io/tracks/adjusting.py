"""What the user's settings change in tracks of any format: names, the point that is the position, and the scale."""

from dataclasses import replace
from typing import Any

import numpy as np

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.io.format import Label
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.rows import in_unit
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.pose import part_columns, part_points
from hyster_ilp.scene.scene import Scene, body_parts
from hyster_ilp.space.sizes import magnified


def adjusted(scene: Scene, settings: ReadingSettings) -> Scene:
    if settings.names:
        scene = _renamed(scene, other_names(settings))
    if settings.position:
        scene = _at_part(scene, heading(settings.position))
    if settings.size:
        scene = _from_fractions(scene, settings)
    if settings.pixels_per_cm:
        if scene.unit not in (None, "px") or scene.space == "3d":
            raise HysterError(f"read.pixels_per_cm is for pixels, which scene {scene.name} is not in. Leave it out.")
        scene = in_unit(magnified(scene, 1 / settings.pixels_per_cm, "cm"), "cm")
    return scene


def other_names(settings: ReadingSettings) -> dict[str, str]:
    """The new name for each old one, which is in the form of a heading."""
    return {heading(old): new for old, _, new in (pair.rpartition(":") for pair in settings.names)}


def renamed_objects(label: Label | Event, names: dict[str, str]) -> dict[str, Any]:
    """The fields of the label that change."""
    roles = {"object": label.object, "other": label.other, "third": label.third}
    return {role: names[heading(name)] for role, name in roles.items() if name and heading(name) in names}


def _renamed(scene: Scene, names: dict[str, str]) -> Scene:
    old_parts = body_parts([scene])
    objects = [names.get(heading(name), name) for name in scene.objects]
    parts, places = ([heading(names.get(name, name)) for name in own] for own in (old_parts, scene.landmarks))
    for new in (objects, parts, places):
        if len(set(new)) < len(new):
            raise HysterError(f"read.names: scene {scene.name} would have {max(new, key=new.count)} twice.")
    columns = {
        before: after
        for old, new in zip(old_parts, parts, strict=True)
        for before, after in zip(part_columns(old), part_columns(new), strict=True)
    }
    return replace(
        scene,
        objects=tuple(objects),
        numbers={columns.get(name, name): values for name, values in scene.numbers.items()},
        landmarks=dict(zip(places, scene.landmarks.values(), strict=True)),
        variants={name: _renamed(variant, names) for name, variant in scene.variants.items()},
    )


def _at_part(scene: Scene, part: str) -> Scene:
    """An animal is then seen when that part is, and as surely. An object that never has it, such as a ball, stays."""
    if part not in (parts := body_parts([scene])):
        raise HysterError(f"read.position: scene {scene.name} has no body part {part}.{suggest(part, parts)}")
    points = part_points(scene, part, np.arange(len(scene.time)))
    seen = ~np.isnan(points).any(axis=1)
    position, numbers = scene.position.copy(), dict(scene.numbers)
    position[seen, : points.shape[1]] = points[seen]
    if (confidence := numbers.get(f"{part}_confidence")) is not None:
        numbers["confidence"] = np.where(seen, confidence, numbers.get("confidence", np.nan))
    return replace(scene, position=position, numbers=numbers).rows(seen | ~np.isin(scene.owner, scene.owner[seen]))


def _from_fractions(scene: Scene, settings: ReadingSettings) -> Scene:
    if len(scene.time) and np.median(np.abs(scene.position[:, :2])) > 1:
        raise HysterError(f"read.size is for fractions of a picture or a pitch, which scene {scene.name} is not in.")
    (width, height), unit = settings.size, settings.unit or "px"
    scene, stretch = magnified(scene, width, unit), np.array([1, height / width, 1])
    upright = {"height", *(f"{part}_y" for part in body_parts([scene]))}
    return replace(
        in_unit(scene, unit),
        position=scene.position * stretch[: scene.position.shape[1]],
        numbers={name: own * stretch[1] if name in upright else own for name, own in scene.numbers.items()},
        landmarks={
            name: tuple(np.multiply(own, stretch[: len(own)]).tolist()) for name, own in scene.landmarks.items()
        },
    )
