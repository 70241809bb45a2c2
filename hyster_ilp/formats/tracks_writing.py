"""Writing our tracks CSV, so that it reads back as the same scenes."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import writing
from hyster_ilp.formats.detections import Names, common_step
from hyster_ilp.formats.table import guarded
from hyster_ilp.formats.tracks_csv import FUTURE, WITHOUT
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 200_000


def write_tracks(path: Path, scenes: Iterable[Scene]) -> None:
    """The scenes are gone through twice, one at a time."""
    schema = _schema(world for scene in scenes for world in _worlds(scene))
    with writing(path) as stream:
        stream.write(",".join(schema) + "\n")
        for name, roll_out, world in (world for scene in scenes for world in _worlds(scene)):
            for piece in _rows(name, roll_out, world, schema):
                stream.write(piece.write_csv(include_header=False))


def _worlds(scene: Scene) -> Iterator[tuple[str, str, Scene]]:
    yield scene.name, "", scene
    if scene.future:
        yield scene.name, FUTURE, scene.future
    yield from ((scene.name, WITHOUT + removed, world) for removed, world in scene.without.items())


def _schema(worlds: Iterable[tuple[str, str, Scene]]) -> dict[str, type]:
    """The columns. Those that no scene needs are left out, but for `space`, by which our own files are known."""
    numbers: dict[str, type] = {}
    texts: dict[str, type] = {}
    needed = dict.fromkeys(("roll_out", "z", "fps", "frame_step"), False)
    for _, roll_out, scene in worlds:
        _check_fits_a_table(scene)
        numbers |= dict.fromkeys(scene.numbers, float)
        texts |= dict.fromkeys((*scene.attributes, *scene.states), str)
        needed["roll_out"] |= bool(roll_out)
        needed["z"] |= scene.position.shape[1] > 2
        needed["fps"] |= bool(scene.clock.fps)
        needed["frame_step"] = needed["frame_step"] or not _shows_its_step(scene)
    if both := sorted(set(numbers) & set(texts)):
        raise HysterError(
            f"{both[0]} is a number in one scene and an attribute in another. "
            f"Convert them separately, or add read.leave_out=[{both[0]}]."
        )
    first = {"scene": str, "roll_out": str, "frame": int, "object": str, "x": float, "y": float, "z": float}
    last = {"space": str, "fps": float, "frame_step": int}
    kinds: dict[str, type] = {**first, **numbers, **texts, **last} | numbers | texts
    own = {*numbers, *texts}
    return {name: kind for name, kind in kinds.items() if needed.get(name, True) or name in own}


def _check_fits_a_table(scene: Scene) -> None:
    if scene.clock.step % 1:
        raise HysterError(
            f"Scene {scene.name} was resampled to fractions of a frame. Write the tracks that it came from."
        )
    if scene.outlines or scene.known or np.isnan(scene.position).any():
        raise HysterError(
            f"Scene {scene.name} has polygons or given facts, which a table cannot hold. Use its file as it is."
        )


def _shows_its_step(scene: Scene) -> bool:
    times = np.union1d(scene.time, [0, scene.clock.count - 1])
    return len(times) > 2 and common_step([times]) == 1


def _rows(name: str, roll_out: str, scene: Scene, schema: dict[str, type]) -> Iterator["pl.DataFrame"]:
    """Rows with no position keep the objects that are never seen, and the first and last frames if they are empty."""
    import polars as pl

    clock = scene.clock
    stated = {
        "scene": guarded(name),
        "roll_out": roll_out,
        "space": scene.space,
        "fps": clock.fps,
        "frame_step": clock.step,
    }
    for_objects = {"object": scene.objects, **scene.attributes}

    def text(column: Names) -> "pl.Series":
        return pl.Series([guarded(value) or None for value in column.values], dtype=pl.String).gather(column.codes)

    def table(columns: dict[str, Any], owner: Any = None) -> "pl.DataFrame":
        if owner is not None:
            columns |= {key: text(Names.of(values).take(owner)) for key, values in for_objects.items()}
        return pl.DataFrame(columns, nan_to_null=True).select(
            (pl.col(key) if key in columns else pl.lit(stated.get(key) or None)).cast(kind).alias(key)
            for key, kind in schema.items()
        )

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
