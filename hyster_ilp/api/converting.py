"""Converting any tracks and labels to our CSV files, and saying what they hold."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from hyster_ilp.api.reading import Source, read_tracks, with_labels
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.arrays import changes
from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.base.ledger import check_outputs
from hyster_ilp.io.labels.behaviour_columns import write_behaviour_columns
from hyster_ilp.io.labels.boris_sheet import write_boris_sheet
from hyster_ilp.io.labels.events_csv import write_events
from hyster_ilp.io.suffixes import CSV, check_suffix, event_form
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.events import LABELLED, Events, is_lasting
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space.sizes import METRES

_UNITS = {"2d": "pixels", "3d": "world", None: "not stated"}


@dataclass(frozen=True)
class SceneSummary:
    name: str
    objects: int
    rows: int
    first: int  # frame
    last: int
    step: float
    fps: float | None
    gaps: int  # the times that an object is lost and found again
    units: str
    labels: int


@dataclass(frozen=True)
class Summary:
    scenes: list[SceneSummary]
    labels: dict[str, int]  # for each event
    numbers: list[str]
    attributes: list[str]
    skipped: list[str]


def convert(
    sources: Sequence[Source],
    out: Source | None = None,
    *,
    labels: Sequence[Source] = (),
    events: Sequence[str] = (),
    labels_out: Source | None = None,
    form: str | None = None,
    settings: Settings | None = None,
) -> Summary:
    """Write the tracks to `out` and the labels to `labels_out`, if named. `events` makes labels of attributes."""
    check_suffix(Path(out) if out else None, CSV)
    form = event_form(Path(labels_out) if labels_out else None, form)
    check_outputs(*(Path(path) for path in (out, labels_out) if path))
    tracks = read_tracks(sources, settings)
    scenes, given = with_labels(tracks, labels, events, settings)
    if absent := [event for event in events if not any(label.event == event for label in given)]:
        raise HysterError(f"There are no labels for the event {absent[0]}, and no attribute has that name or value.")
    if labels_out and not given:
        raise HysterError("There are no labels to write. Name them with --labels, or an attribute with --event.")
    summary = summarise(scenes, given, tracks.skipped)
    if out and summary.labels and not labels_out:
        warn(f"The {counted(sum(summary.labels.values()), 'label')} read will not be written. Add --labels-out FILE.")
    if labels_out:
        names = dict.fromkeys(label.event for label in given)
        lasting = {name: is_lasting(label for label in given if label.event == name) for name in names}
        coded = {label.scene for label in given}
        write_in_form(Path(labels_out), form, given, [scene for scene in scenes if scene.name in coded], lasting)
    if out:
        write_tracks(Path(out), scenes)
    return summary


def write_in_form(path: Path, form: str, events: Events, scenes: Sequence[Scene], lasting: Mapping[str, bool]) -> None:
    """`lasting` says of each event whether it is bouts, and has those that never happen too."""
    if form == "boris":
        write_boris_sheet(path, events, scenes, [name for name in lasting if lasting[name]])
    elif form == "columns":
        write_behaviour_columns(path, events, scenes, list(lasting))
    else:
        write_events(path, events)


def summarise(scenes: Sequence[Scene], labels: Events, skipped: Sequence[Path] = ()) -> Summary:
    happenings = [label for label in labels if label.event != LABELLED]
    in_scene = Counter(label.scene for label in happenings)
    return Summary(
        [_summarise(scene, in_scene[scene.name]) for scene in scenes],
        dict(Counter(label.event for label in happenings).most_common()),
        list(dict.fromkeys(name for scene in scenes for name in scene.numbers)),
        list(dict.fromkeys(name for scene in scenes for name in (*scene.attributes, *scene.states))),
        list(map(str, skipped)),
    )


def _summarise(scene: Scene, labels: int) -> SceneSummary:
    order = np.lexsort([scene.time, scene.owner])
    intervals = np.diff(scene.time[order])[~changes(scene.owner[order])[1:]]
    gaps = int((intervals > 1.5 * np.median(intervals)).sum()) if len(intervals) else 0
    clock, space = scene.clock, "2d" if scene.unit == "px" else scene.space
    units = str(scene.unit) if scene.unit in METRES else _UNITS[space]
    return SceneSummary(
        scene.name, len(scene.objects), len(order), clock.first, clock.last, clock.step, clock.fps, gaps, units, labels
    )
