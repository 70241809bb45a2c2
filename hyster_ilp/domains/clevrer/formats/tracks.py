"""CLEVRER's tracks: the `sim_N.json` of NS-DR's layout, and the ground truth in `annotation_N.json`."""

import re
from collections.abc import Sequence
from dataclasses import replace
from operator import itemgetter
from pathlib import Path
from typing import Any

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.camera import CAMERA, FPS, FRAMES
from hyster_ilp.domains.clevrer.variants import FUTURE, removals, without
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.json_file import expecting, write_json
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Clock, Scene

_PIXELS_PER_CELL = 3.2  # sim files give the row as x and the column as y, in an image of 100 by 150
_VIDEO = -1  # the what_if of the video itself; any other is the id of a removed object
_look = itemgetter(*ATTRIBUTES)


def scene_name(name: str) -> str:
    """`sim_00013`, `video_00013` and `annotation_00013` are all scene `13`."""
    numbered = re.fullmatch(r"(?:sim|video|annotation|proposal)_(\d+)", name)
    return str(int(numbered[1])) if numbered else name


def read_clevrer_tracks(path: Path, space: str) -> tuple[Scene, Events]:
    """The scene and its collision labels."""
    contents = _read(InputFile(path, space=space))
    return contents.scenes[0], contents.labels


def _recognises(file: InputFile) -> bool:
    named = file.path.name.startswith(("sim_", "annotation_"))
    return named or file.has_keys("predictions") or file.has_keys("motion_trajectory")


def _read(file: InputFile) -> Contents:
    path = file.path
    if file.has_keys("motion_trajectory"):
        with expecting(path, "a CLEVRER annotation"):
            scene, labels = _read_annotation(file.json, scene_name(path.stem), file.space)
    elif file.has_keys("predictions") or file.has_keys("objects"):
        with expecting(path, "CLEVRER tracks"):
            scene, labels = _read_sim(file.json, scene_name(path.stem), file.space)
    else:
        raise HysterError(f"{path}: not CLEVRER tracks: it has no predictions and no motion_trajectory.")
    return Contents([scene], labels)


def _read_sim(content: dict[str, Any], name: str, space: str) -> tuple[Scene, Events]:
    listed = content["objects"]
    ids = tuple(str(int(item["id"])) for item in listed)
    index = {_look(item): number for number, item in enumerate(listed)}
    if len(index) < len(ids):
        raise ValueError("two objects have the same color, material and shape, so their tracks are ambiguous")

    def scene(steps: list[dict[str, Any]]) -> Scene:
        seen = [item for step in steps for item in step["objects"]]
        owner = _owners(seen, index)
        cells = [np.fromiter(map(itemgetter(axis), seen), float, len(seen)) for axis in "yx"]
        pixels = np.column_stack(cells) * _PIXELS_PER_CELL
        frames, counts = [int(step["frame_index"]) for step in steps], [len(step["objects"]) for step in steps]
        position = CAMERA.to_floor(pixels) if space == "3d" else pixels
        return _scene(name, ids, listed, frames, counts, owner, position, space)

    worlds = {int(world["what_if"]): world for world in content["predictions"]}
    if _VIDEO not in worlds:
        raise ValueError("no prediction has what_if -1, which is the video itself")
    video = worlds.pop(_VIDEO)
    shown = [step for step in video["trajectory"] if step["frame_index"] < FRAMES]
    future = {FUTURE: scene(video["trajectory"])} if len(shown) < len(video["trajectory"]) else {}
    others = {without(str(removed)): scene(world["trajectory"]) for removed, world in worlds.items()}
    observed = replace(scene(shown), variants=future | others)
    if "collisions" not in video:
        return observed, []
    collisions = [
        (collision["frame"], *(ids[owner] for owner in _owners(collision["objects"], index)))
        for collision in video["collisions"]
    ]
    return observed, _labels(observed, collisions)


def _owners(items: list[dict[str, Any]], index: dict[tuple[str, ...], int]) -> Ints:
    try:
        return np.fromiter(map(index.__getitem__, map(_look, items)), np.int64, len(items))
    except KeyError as error:
        raise ValueError(f"the {' '.join(error.args[0])} is not in its list of objects") from None


def _read_annotation(content: dict[str, Any], name: str, space: str) -> tuple[Scene, Events]:
    listed, steps = content["object_property"], content["motion_trajectory"]
    ids = tuple(str(int(item["object_id"])) for item in listed)
    in_view = [[item for item in step["objects"] if item["inside_camera_view"]] for step in steps]
    seen = [item for items in in_view for item in items]
    owner = np.array([ids.index(str(int(item["object_id"]))) for item in seen], dtype=np.int64)
    floor = np.array([item["location"][:2] for item in seen], dtype=float).reshape(len(seen), 2)
    frames, counts = [int(step["frame_id"]) for step in steps], list(map(len, in_view))
    position = floor if space == "3d" else CAMERA.to_pixels(floor)
    scene = _scene(name, ids, listed, frames, counts, owner, position, space)
    if "collision" not in content:
        return scene, []
    collisions = [(item["frame_id"], *map(str, map(int, item["object_ids"]))) for item in content["collision"]]
    return scene, _labels(scene, collisions)


def _scene(
    name: str,
    ids: tuple[str, ...],
    listed: list[dict[str, Any]],
    frames: list[int],
    counts: list[int],
    owner: Ints,
    position: Floats,
    space: str,
) -> Scene:
    if not frames:
        raise ValueError("a trajectory has no frames")
    if len(set(ids)) < len(ids):
        raise ValueError("two objects have the same id")
    if not np.isfinite(position).all():
        raise ValueError("a position is not a number")
    first, last = min(frames), max(frames)
    if max(-first, last) >= 2**53:
        raise ValueError("a frame is not a whole number of at most 15 digits")
    elapsed = np.array(frames) - first
    step = int(np.gcd.reduce(elapsed)) or 1
    time = np.repeat(elapsed // step, counts)
    if not np.diff(np.sort(time * len(ids) + owner)).all():
        raise ValueError("an object is in one frame twice")
    clock = Clock(first, step, (last - first) // step + 1, FPS)
    attributes = {key: tuple(str(item[key]) for item in listed) for key in ATTRIBUTES}
    return Scene(name, ids, clock, owner, time, position, space, attributes=attributes)


def _labels(scene: Scene, collisions: Sequence[tuple[Any, ...]]) -> Events:
    shown = [(int(frame), a, b) for frame, a, b in collisions if frame < FRAMES]
    coded = Event(scene.name, LABELLED, "", "", scene.clock.first, FRAMES - 1)
    return [coded, *(Event(scene.name, "collision", a, b, frame, frame) for frame, a, b in shown)]


def write_sim(path: Path, scene: Scene, labels: Events) -> None:
    """Write a CLEVRER-like scene, its roll-outs and its collisions as `sim_N.json`."""
    looks = [{key: scene.attributes[key][index] for key in ATTRIBUTES} for index in range(len(scene.objects))]

    def trajectory(world: Scene) -> list[dict[str, Any]]:
        steps: list[dict[str, Any]] = [
            {"frame_index": world.clock.frame(time), "objects": []} for time in range(world.clock.count)
        ]
        pixels = CAMERA.to_pixels(world.position) if world.space == "3d" else world.position
        cells = np.round(pixels / _PIXELS_PER_CELL, 3).tolist()
        for time, owner, (column, row) in zip(world.time.tolist(), world.owner.tolist(), cells, strict=True):
            steps[time]["objects"].append({"x": row, "y": column, **looks[owner]})
        return steps

    collisions = [
        {"frame": label.start, "objects": [looks[scene.objects.index(name)] for name in label.objects]}
        for label in labels
        if label.event == "collision"
    ]
    video = {"what_if": _VIDEO, "trajectory": trajectory(scene.variants.get(FUTURE, scene)), "collisions": collisions}
    others = [{"what_if": int(name), "trajectory": trajectory(world)} for name, world in removals(scene).items()]
    objects = [{"id": int(name), **look} for name, look in zip(scene.objects, looks, strict=True)]
    write_json(path, {"objects": objects, "predictions": [video, *others]})


FORMAT = Format("CLEVRER tracks", (".json",), _recognises, _read, has_labels=True)
