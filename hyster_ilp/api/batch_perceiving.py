"""Tracking any number of videos. Their tracks wait on disk until all are done."""

from collections.abc import Iterator, Sequence
from dataclasses import astuple, dataclass, replace
from pathlib import Path
from typing import Any

import numpy as np

from hyster_ilp.api.detecting import long_batch
from hyster_ilp.api.reading import reader
from hyster_ilp.api.settings import Settings
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.pipeline.batch import Batch
from hyster_ilp.pipeline.pieces import Files
from hyster_ilp.pipeline.sources import Source
from hyster_ilp.pipeline.worker import Job, Parts
from hyster_ilp.scene.scene import Clock, Scene


@dataclass(frozen=True)
class Perceived:
    """The scenes of a batch that is still open. They are read afresh in each pass."""

    batch: Batch

    def __iter__(self) -> Iterator[Scene]:
        return (_scene(*fields) for fields in self.batch.parts("scene"))


def video_batch(sources: Sequence[Source], paths: Sequence[Path], settings: Settings, out: Path) -> Batch:
    """Each of the `paths` is taken for a video, whatever its name."""
    return long_batch(Files(sources, replace(reader(settings), videos=("",)), paths), settings, out, "Perceiving")


def perceive_batch(batch: Batch) -> Perceived:
    batch.run(Job("Perceiving", _stored))
    if batch.destination:
        write_tracks(batch.destination, Perceived(batch))
    return Perceived(batch)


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
