"""Time budgets, agreement and ethogram plots from events, with or without their tracks."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from math import inf
from os import PathLike
from pathlib import Path as FilePath
from typing import TYPE_CHECKING, Any

from hyster_ilp.api import reading
from hyster_ilp.api.inputs import (
    Options,
    Path,
    Scenes,
    WrongArgument,
    as_events,
    as_paths,
    as_scenes,
    as_settings,
    as_table,
    is_table,
    listed,
    tidy,
)
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, some, suggest, warn
from hyster_ilp.io.format import Coding
from hyster_ilp.io.labels.untracked import without_tracks
from hyster_ilp.io.tracks.rows import natural
from hyster_ilp.scene.events import LABELLED, Event, Events, with_one_spelling
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.scoring.agreement import Agreement, agreements
from hyster_ilp.scoring.budgets import Budget, Ethogram, Recording, budgets, ethograms
from hyster_ilp.scoring.matching import grouped_by_scene
from hyster_ilp.scoring.scorer import tolerance_for

if TYPE_CHECKING:
    import polars as pl


@dataclass(frozen=True, repr=False)
class Summary:
    """What `summary` gives. Times are in `unit`: seconds if every recording has a frame rate, and else frames."""

    unit: str
    budget_rows: list[Budget]
    agreement_rows: list[Agreement]
    _found: list[Ethogram]
    _labelled: list[Ethogram]

    @cached_property
    def budgets(self) -> "pl.DataFrame":
        """A row for each recording, event, set of objects and bin."""
        import polars as pl

        kinds = dict.fromkeys(Budget._fields, pl.Float64()) | dict.fromkeys(Budget._fields[:5], pl.String())
        table = pl.DataFrame(self.budget_rows, kinds | {"count": pl.Int64()}, orient="row")
        table = table if any(row.third for row in self.budget_rows) else table.drop("third")
        return table.with_columns(unit=pl.lit(self.unit))

    @cached_property
    def agreement(self) -> "pl.DataFrame":
        """A row for each labelled recording and event. It has none if no labels were given."""
        import polars as pl

        kinds = [pl.String] * 2 + [pl.Int64] * 3 + [pl.Float64] * 4
        return pl.DataFrame(self.agreement_rows, list(zip(Agreement._fields, kinds, strict=True)), orient="row")

    def plot(self, path: Path) -> None:
        """Draw the ethogram.

        Parameters
        ----------
        path : path
            A file whose name ends in .png, .svg or .pdf.
        """
        from hyster_ilp.report.ethogram import plot_ethograms

        (name,) = as_paths("path", [path], "a path")
        plot_ethograms(FilePath(name), self._found, self._labelled, self.unit == "seconds")

    def __repr__(self) -> str:
        return str(self.budgets)


def summary(
    events: Any,
    scenes: Scenes | None = None,
    labels: Any = None,
    *,
    bin_seconds: float | None = None,
    symmetric: str | Sequence[str] = (),
    settings: Options = None,
) -> Summary:
    """Count events, and measure how long they last and how soon they come.

    Parameters
    ----------
    events : list, data frame or path
        Detections or labels: a list of events, a list of them for each scene, or a table, file or folder.
    scenes : Scene or list of Scene, optional
        Their tracks, which give each recording's length, frame rate and objects.
    labels : list, data frame or path, optional
        Other events, in any of the same forms, to measure the agreement with.
    bin_seconds : float, optional
        The length of each time bin. By default a recording is one bin.
    symmetric : str or list of str, optional
        Events whose objects may be in either order in the labels.
    settings : Settings or list of str, optional
        Settings, or overrides such as ``["read.fps=30"]``.

    Returns
    -------
    Summary
        ``budgets`` and ``agreement`` are polars data frames, and ``plot(path)`` draws the ethogram.
    """
    options, either_order = as_settings(settings), listed("symmetric", symmetric, str, "a name or a list of names")
    if bin_seconds is not None and not (isinstance(bin_seconds, int | float) and 0 < bin_seconds < inf):
        raise WrongArgument("A bin must be a number of seconds that is more than 0.")
    tracked = [] if scenes is None else as_scenes(scenes)
    found, given, recordings = (_on_tracks if tracked else _on_their_own)(events, labels, tracked, options)
    found = with_one_spelling(found)
    if not (names := {event.event for event in found} - {LABELLED}):
        raise HysterError("There are no events to summarise.")
    if unknown := sorted(set(either_order) - names):
        raise HysterError(f"There is no event {unknown[0]} to be symmetric.{suggest(unknown[0], names)}")
    given, mentioned = with_one_spelling(given, names), {event.scene for event in found}
    if any(event.event == LABELLED for event in found):  # they are labels, which say nothing of other recordings
        recordings = [recording for recording in recordings if recording.name in mentioned]
    elif not tracked and (absent := [own.name for own in recordings if own.name not in mentioned]):
        warn(f"The events do not mention {some(absent)}. Nothing counts as having been found there.")
    in_seconds, own = all(recording.clock.fps for recording in recordings), ethograms(found, recordings)
    tolerance = tolerance_for(tracked, options.tolerance) if tracked else options.tolerance
    return Summary(
        "seconds" if in_seconds else "frames",
        [budget for ethogram in own for budget in budgets(ethogram, in_seconds, bin_seconds)],
        [] if labels is None else list(agreements(found, given, recordings, tolerance, either_order)),
        own,
        ethograms(given, recordings),
    )


Read = tuple[Events, Events, list[Recording]]  # the events, the labels, and what they are of


def _on_tracks(events: Any, labels: Any, scenes: list[Scene], settings: Settings) -> Read:
    read: list[Events] = []
    for value in (events, () if labels is None else labels):
        if _are_paths(value):  # which may give the scenes their frame rates
            scenes, own = reading.label_reader(settings).in_files(as_paths("events", value), scenes)
        else:
            own = as_events(value, scenes, settings)
        read.append(own)
    if strays := sorted({event.scene for own in read for event in own} - {scene.name for scene in scenes}):
        raise WrongArgument(f"There are events of scene {strays[0]}, which is not among the scenes.")
    return read[0], read[1], [Recording(scene.name, scene.objects, scene.clock, True) for scene in scenes]


def _on_their_own(events: Any, labels: Any, _: list[Scene], settings: Settings) -> Read:
    (main, found), (others, given) = _unplaced("events", events, settings), _unplaced("labels", labels, settings)
    known = list(dict.fromkeys(event.scene for event in found + given))
    more_found, more_given, rates = without_tracks(main, others, known, settings.read)
    reader = reading.label_reader(settings)
    found, given = found + reader.renamed(more_found), given + reader.renamed(more_given)
    by_scene, zero, recordings = grouped_by_scene(found + given), settings.read.frames_from or 0, []
    for name, fps in rates.items():
        own = by_scene.get(name, [])
        objects = sorted({one for event in own for one in event.objects}, key=natural)
        first = min([zero, *(event.start for event in own)])
        recordings.append(Recording(name, objects, Clock(first, 1, 1, fps, zero=zero), False))
    return found, given, recordings


def _unplaced(name: str, value: Any, settings: Settings) -> tuple[list[Coding], Events]:
    """What has still to be put in frames, and what is in frames already."""
    reader = reading.label_reader(settings)
    if is_table(value):
        return reader.codings_in_table(as_table(name, value)), []
    if _are_paths(value):
        return reader.codings_in_files(as_paths(name, value)), []
    what = "a list of events, a list of them for each scene, a data frame or a path"
    lists = listed(name, value, Event | list | None, what)
    return [], [tidy(event) for own in lists if own is not None for event in listed(name, own, Event, what)]


def _are_paths(value: object) -> bool:
    items = value if isinstance(value, list | tuple) else [value]
    return bool(items) and not isinstance(value, Event) and all(isinstance(item, str | PathLike) for item in items)
