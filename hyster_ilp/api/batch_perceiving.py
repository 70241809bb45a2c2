"""Tracking any number of videos. Their tracks wait on disk until all are done."""

from collections.abc import Iterator
from dataclasses import astuple, dataclass
from typing import Any

import numpy as np

from hyster_ilp.api.batch import Batch
from hyster_ilp.api.perceiving import read_video
from hyster_ilp.api.pieces import Parts
from hyster_ilp.api.settings import Settings
from hyster_ilp.io.format import Contents, InputFile
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.scene import Clock, Scene


@dataclass(frozen=True)
class Perceived:
    """The scenes of a batch that is still open. They are read afresh in each pass."""

    batch: Batch

    def __iter__(self) -> Iterator[Scene]:
        return (_scene(*fields) for fields in self.batch.parts("scene"))


def perceive_batch(batch: Batch) -> Perceived:
    batch.run(_stored, read=_read)
    if batch.destination:
        write_tracks(batch.destination, Perceived(batch))
    return Perceived(batch)


def _read(file: InputFile, settings: Settings, _: bool) -> Contents:
    return Contents([read_video(file.path, settings)])


def _stored(scenes: list[Scene], *_: object) -> Parts:
    (scene,) = scenes
    rows = [array.tolist() for array in (scene.owner, scene.time, scene.position)]
    columns = [{name: values.tolist() for name, values in own.items()} for own in (scene.numbers, scene.states)]
    return {"scene": (scene.name, scene.objects, astuple(scene.clock), scene.space, scene.attributes, rows, columns)}


def _scene(name: str, objects: Any, clock: Any, space: str | None, attributes: Any, rows: Any, columns: Any) -> Scene:
    (owner, time, position), (numbers, states) = rows, columns
    return Scene(
        name,
        tuple(objects),
        Clock(*clock),
        np.array(owner, dtype=np.int64),
        np.array(time, dtype=np.int64),
        np.array(position, dtype=float) if position else np.empty((0, 2)),
        space,
        {key: np.array(values, dtype=float) for key, values in numbers.items()},
        {key: tuple(values) for key, values in attributes.items()},
        {key: np.array(values, dtype=object) for key, values in states.items()},
    )
