"""Writing our tracks CSV, so that it reads back as the same scenes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import writing
from hyster_ilp.io.table import guarded
from hyster_ilp.io.tracks.identities import guarded_identity
from hyster_ilp.io.tracks.rows import OF_THE_SCENE, Names, common_step
from hyster_ilp.scene.scene import Scene, has_several

Columns = dict[str, Any]  # an array, or one value for all the rows
_ROWS_AT_ONCE = 50_000


def write_tracks(path: Path, scenes: Iterable[Scene]) -> None:
    """The scenes are gone through twice, one at a time. So those of an iterator, which can be only once, are held."""
    scenes = list(scenes) if isinstance(scenes, Iterator) else scenes
    schema = _schema(world for scene in scenes for world in _worlds(scene))
    with writing(path) as stream:
        stream.write(",".join(schema) + "\n")
        waiting: list[Columns] = []
        rows = 0
        for piece in (piece for scene in scenes for world in _worlds(scene) for piece in _rows(*world)):
            waiting.append(piece)
            if (rows := rows + len(piece["frame"])) >= _ROWS_AT_ONCE:
                stream.write(_as_text(waiting, schema))
                waiting, rows = [], 0
        stream.write(_as_text(waiting, schema) if waiting else "")


def _as_text(pieces: list[Columns], schema: dict[str, type]) -> str:
    """Many pieces at once, since a call to polars costs as much as hundreds of rows."""
    import polars as pl

    def column(name: str, kind: type) -> pl.Series:
        absent, dtype = (None, object) if kind is str else (np.nan, kind)
        values: NDArray[Any] = np.concatenate(
            [np.broadcast_to(np.asarray(piece.get(name, absent), dtype), len(piece["frame"])) for piece in pieces]
        )
        return pl.Series(name, values.tolist(), pl.String) if kind is str else pl.Series(name, values, nan_to_null=True)

    return pl.DataFrame([column(name, kind) for name, kind in schema.items()]).write_csv(include_header=False)


def _worlds(scene: Scene) -> Iterator[tuple[str, str, Scene]]:
    yield scene.name, "", scene
    yield from ((scene.name, name, variant) for name, variant in scene.variants.items())


def _schema(worlds: Iterable[tuple[str, str, Scene]]) -> dict[str, type]:
    """The columns. Those that no scene needs are left out, but for `space`, by which our own files are known."""
    numbers: dict[str, type] = {}
    texts: dict[str, type] = {}
    needed = dict.fromkeys(("roll_out", "z", "landmark", *OF_THE_SCENE.keys() - {"space"}), False)
    for _, roll_out, scene in worlds:
        _check_fits_a_table(scene)
        numbers |= dict.fromkeys(scene.numbers, float)
        texts |= dict.fromkeys((*scene.attributes, *scene.states), str)
        needed["roll_out"] |= bool(roll_out)
        needed["z"] |= scene.position.shape[1] > 2
        needed["landmark"] |= bool(scene.landmarks)
        needed["unit"] |= scene.unit not in (None, "px" if scene.space == "2d" else None)
        needed["frames_from"] |= bool(scene.clock.zero) or scene.clock.first == 1
        needed["geographic_origin"] |= bool(scene.origin)
        needed["fps"] |= bool(scene.clock.fps)
        needed["frame_step"] = needed["frame_step"] or not _shows_its_step(scene)
    if both := sorted(set(numbers) & set(texts)):
        raise HysterError(
            f"{both[0]} is a number in one scene and an attribute in another. "
            f"Convert them separately, or add read.leave_out=[{both[0]}]."
        )
    first = {"scene": str, "roll_out": str, "frame": int, "object": str, "x": float, "y": float, "z": float}
    last = {"landmark": str} | dict.fromkeys(OF_THE_SCENE, str)
    kinds: dict[str, type] = {**first, **numbers, **texts, **last} | numbers | texts
    held = {*numbers, *texts}
    return {name: kind for name, kind in kinds.items() if needed.get(name, True) or name in held}


def _check_fits_a_table(scene: Scene) -> None:
    if scene.clock.step % 1:
        raise HysterError(
            f"Scene {scene.name} was resampled to fractions of a frame. Write the tracks that it came from."
        )
    has_facts = scene.known or any(has_several([scene], column) for column in scene.attributes)
    if scene.outlines or has_facts or np.isnan(scene.position).any():
        raise HysterError(
            f"Scene {scene.name} has polygons or given facts, which a table cannot hold. Use its file as it is."
        )


def _shows_its_step(scene: Scene) -> bool:
    times = np.union1d(scene.time, [0, scene.clock.count - 1])
    return len(times) > 2 and common_step([times]) == 1


def _rows(name: str, roll_out: str, scene: Scene) -> Iterator[Columns]:
    """Rows with no position keep the objects that are never seen, and the first and last frames if they are empty."""
    clock = scene.clock
    stated = {
        "scene": guarded(name),
        "roll_out": roll_out,
        "space": scene.space,
        "unit": scene.unit,
        "fps": clock.fps and repr(float(clock.fps)),
        "frame_step": str(int(clock.step)),
        "frames_from": str(clock.zero),
        "geographic_origin": scene.origin and "{}E {}N".format(*scene.origin),
    }
    held = {*scene.numbers, *scene.attributes, *scene.states}
    stated = {key: value for key, value in stated.items() if value and key not in held}
    objects = np.array([guarded_identity(name) or guarded(name) for name in scene.objects], dtype=object)

    def text(column: Names) -> NDArray[np.object_]:
        return np.array([guarded(value) or None for value in column.values], dtype=object)[column.codes]

    def table(columns: Columns, owner: Any = None) -> Columns:
        if owner is None:
            return stated | columns
        attributes = {key: text(Names.of(values))[owner] for key, values in scene.attributes.items()}
        return stated | columns | {"object": objects[owner]} | attributes

    for landmark, place in scene.landmarks.items():
        yield table({"frame": [clock.first], "landmark": guarded(landmark), **dict(zip("xyz", place, strict=False))})
    if not (scene.time == 0).any():
        yield table({"frame": [clock.first]})
    if len(never := np.setdiff1d(np.arange(len(scene.objects)), scene.owner)):
        yield table({"frame": np.full(len(never), clock.first)}, never)
    order = np.lexsort([scene.owner, scene.time])
    for start in range(0, len(order), _ROWS_AT_ONCE):
        rows = order[start : start + _ROWS_AT_ONCE]
        columns = {
            "frame": clock.frames(scene.time[rows]),
            **dict(zip("xyz", scene.position[rows].T, strict=False)),
            **{key: values[rows] for key, values in scene.numbers.items()},
            **{key: text(Names.of(values[rows].tolist())) for key, values in scene.states.items()},
        }
        yield table(columns, scene.owner[rows])
    if clock.count > 1 and not (scene.time == clock.count - 1).any():
        yield table({"frame": [clock.last]})
