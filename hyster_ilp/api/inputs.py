"""The forms that arguments may take in Python, each turned into the one that the jobs need."""

from collections.abc import Iterable, Sequence
from os import PathLike, fspath
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from hyster_ilp.api.settings import Settings, is_override, load_settings
from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.scene.events import LABELLED, Event, Events, of_one_width
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

Kind = TypeVar("Kind")
Path = str | PathLike[str]
Paths = Path | Sequence[Path]
Scenes = Scene | Sequence[Scene]
Options = Settings | Sequence[str] | None


class WrongArgument(HysterError, TypeError, ValueError):
    """It is also what scikit-learn and NumPy would raise."""

    def __init__(self, message: str, given: object = ...) -> None:
        super().__init__(message if given is ... else f"{message}, not {type(given).__name__}.")


class Labels(list[Events | None]):
    """The events of each scene in turn, so that scikit-learn splits them with the scenes. None if nobody coded it."""

    @classmethod
    def of(cls, events: Events, scenes: Sequence[Scene], all_coded: bool = False) -> "Labels":
        by_scene: dict[str, Events] = {scene.name: [] for scene in scenes if all_coded}
        for event in of_one_width(events):
            by_scene.setdefault(event.scene, []).append(event)
        return cls(by_scene.get(scene.name) for scene in scenes)

    @property
    def events(self) -> Events:
        """As one list, without the rows that mark what was coded."""
        return of_one_width([event for own in self for event in own or () if event.event != LABELLED])

    def __array__(self, dtype: object = None, copy: object = None) -> NDArray[np.object_]:
        return np.fromiter(self, object, len(self))


def checked(name: str, value: Kind, kind: Any, what: str) -> Kind:
    if not isinstance(value, kind):
        raise WrongArgument(f"{name} must be {what}", value)
    return value


def listed(name: str, value: Any, kind: Any, what: str) -> list[Any]:
    """One of a kind, or several."""
    several = isinstance(value, Iterable) and not isinstance(value, str | dict | Event) and not is_table(value)
    items = list(value) if several else [value]
    return [checked(name, item, kind, what) for item in items]


def as_paths(name: str, value: object, what: str = "a path or a list of paths") -> list[str]:
    return list(map(fspath, listed(name, value, str | PathLike, what)))


def as_scenes(value: object) -> list[Scene]:
    scenes: list[Scene] = listed("scenes", value, Scene, "a Scene or a list of them, as read_scenes gives")
    if not scenes:
        raise WrongArgument("scenes is empty.")
    seen: set[str] = set()
    for scene in scenes:
        if scene.name in seen:
            raise WrongArgument(f"scenes has two that are named {scene.name}. Give each its own name.")
        seen.add(scene.name)
    return scenes


def as_settings(value: object) -> Settings:
    if isinstance(value, Settings):
        value.note_inputs()
        return value
    overrides = listed("settings", value or (), str, 'a Settings, or a list such as ["space=2d"]')
    if wrong := [text for text in overrides if not is_override(text)]:
        raise WrongArgument(f"settings has {some(wrong)}, where each must be KEY=VALUE.")
    return load_settings(overrides)


def is_table(value: object) -> bool:
    return hasattr(type(value), "columns")


def as_table(name: str, value: Any) -> "pl.DataFrame":
    """From pandas or polars. Cells go through Python, so that pyarrow is not needed."""
    import polars as pl

    if isinstance(value, pl.DataFrame | pl.LazyFrame):
        return value.lazy().collect()
    if not hasattr(value, "reset_index"):
        raise WrongArgument(f"{name} must be a pandas or polars data frame", value)
    frame = value.reset_index(drop=not any(own and own not in value.columns for own in value.index.names))
    if frame.columns.nlevels > 1 or not frame.columns.is_unique:
        raise WrongArgument(f"{name} must have one row of column names, all different.")

    def column(cells: Any) -> "pl.Series":
        if isinstance(cells.dtype, np.dtype) and cells.dtype.kind in "biuf":
            return pl.Series(cells.to_numpy(), nan_to_null=True)
        return pl.Series(cells.astype("string").to_numpy(object, na_value=None).tolist(), dtype=pl.String)

    return pl.DataFrame({str(heading): column(frame[heading]) for heading in frame.columns})


def table_of_array(positions: ArrayLike, objects: Sequence[object] | None, frames: ArrayLike | None) -> "pl.DataFrame":
    import polars as pl

    points = _numbers("positions", positions)
    points = points[:, None] if points.ndim == 2 else points
    if points.ndim != 3 or points.shape[2] not in (2, 3) or not points.size:
        raise WrongArgument(f"positions must have the shape (frames, objects, 2 or 3), not {np.shape(positions)}.")
    names = [str(own) for own in listed("objects", range(points.shape[1]) if objects is None else objects, object, "")]
    if len(set(names)) != points.shape[1] or len(names) != points.shape[1]:
        raise WrongArgument(f"objects must have {points.shape[1]} different names, one for each object of positions.")
    numbers = np.arange(len(points)) if frames is None else _numbers("frames", frames)
    if numbers.shape != points.shape[:1] or not np.isfinite(numbers).all() or (numbers % 1).any():
        raise WrongArgument(f"frames must have {len(points)} whole numbers, one for each frame of positions.")
    time, owner = np.nonzero(~np.isnan(points).any(axis=2))
    if not len(time):
        raise WrongArgument("positions has nothing but NaN.")
    columns = dict(zip("xyz", points[time, owner].T, strict=False))
    return pl.DataFrame({"frame": numbers[time].astype(np.int64), "object": pl.Series(names).gather(owner), **columns})


def _numbers(name: str, value: ArrayLike) -> NDArray[np.float64]:
    try:
        return np.asarray(value, dtype=float)
    except (TypeError, ValueError):
        raise WrongArgument(f"{name} must be an array of numbers, with rows of one length.") from None


def as_events(labels: Any, scenes: Sequence[Scene], settings: Settings) -> Events:
    """Labels in any form, as one list. In a list for each scene, an empty one says that nothing happened."""
    from hyster_ilp.api import reading

    if is_table(labels):
        return reading.labels_from_table(as_table("labels", labels), scenes, settings)
    what = "a list of events for each scene, one list of events, a data frame or a path"
    items = listed("labels", labels, str | PathLike | Event | list | tuple | None, what)
    if items and all(isinstance(item, str | PathLike) for item in items):
        return reading.read_labels(as_paths("labels", items), scenes, settings)
    if all(isinstance(item, Event) for item in items):
        return list(map(tidy, items))
    if labels is None or len(items) != len(scenes):
        raise WrongArgument(f"labels must be {what}. There are {len(scenes):,} scenes.")
    events = []
    for scene, own in zip(scenes, items, strict=True):
        found = [] if own is None else list(map(tidy, listed("labels", own, Event, what)))
        if stray := [event.scene for event in found if event.scene != scene.name]:
            raise WrongArgument(f"labels has events of scene {stray[0]} in the place of scene {scene.name}.")
        events += found or [Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last)] * (
            own is not None
        )
    return events


def tidy(event: Event) -> Event:
    """Names are text, however they were typed."""
    scene, name, first, other = ("" if own is None else str(own) for own in event[:4])
    if not all(isinstance(own, int | np.integer) for own in (event.start, event.end)) or event.end < event.start:
        raise WrongArgument(f"{event} must have whole frame numbers, with its start no later than its end.")
    return Event(scene, name, first, other, int(event.start), int(event.end), event.third or None)


def as_event(value: Event) -> Event:
    return tidy(checked("event", value, Event, "an Event, from detect or from the labels"))
