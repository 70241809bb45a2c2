"""Reading whatever the user names: tracks in any format, and labels."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.api.facts import FACTS, read_facts
from hyster_ilp.api.formats import FORMATS
from hyster_ilp.api.labelling import labels_from_table as labels_from_table
from hyster_ilp.api.labelling import labels_in_files
from hyster_ilp.api.labelling import read_labels as read_labels
from hyster_ilp.api.perceiving import VIDEOS, has_videos, read_video, workers_for
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, counted, some, suggest, warn
from hyster_ilp.base.executor import run_all
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile, Notes
from hyster_ilp.io.labels.attribute_labels import attributes_as_labels
from hyster_ilp.io.labels.events_csv import is_detections
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks import tracks_csv
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.sources import A_TABLE, distinct_names, listed, report
from hyster_ilp.pipeline.sources import Source as Source
from hyster_ilp.pipeline.sources import files_in as files_in
from hyster_ilp.scene.columns import column_names, without_columns
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

_FILES_IN_A_PIECE = 100
_LARGEST_NUMBER = 1e50


@dataclass(frozen=True)
class Tracks:
    scenes: list[Scene]
    labels: Events  # those that the track files hold
    paths: list[Path]  # every file that was looked at
    skipped: list[Path] = field(default_factory=list)  # those of them that hold no tracks


def read_tracks(sources: Sequence[Source], settings: Settings | None = None, rules: Program | None = None) -> Tracks:
    """Files and folders of tracks. A file in a folder that holds something else is skipped, with a warning.

    CLEVRER's files are read in the space that the settings name, or else in the one that the rules assume.
    """
    settings = settings or Settings()
    space = settings.space or (rules and rules.assumptions.space) or "3d"
    read = partial(_read_piece, replace(settings, space=space), set(map(Path, sources)))
    paths = list(files_in(sources))
    # Tracks that are wanted here are read here, even if there is a cluster.
    size, jobs = (1, workers_for(paths, settings)) if has_videos(paths) else (_FILES_IN_A_PIECE, settings.jobs)
    pieces = [paths[start : start + size] for start in range(0, len(paths), size)]
    results = [result for piece in run_all(read, pieces, "Reading", jobs) for result in piece]
    found = {path: contents for path, (contents, _) in zip(paths, results, strict=True) if contents.scenes}
    if not found:
        raise no_tracks(sources)

    names = iter(distinct_names([(path, scene.name) for path, contents in found.items() for scene in contents.scenes]))
    named = [renamed(contents, names) for contents in found.values()]
    scenes = [scene for contents in named for scene in contents.scenes]
    companions = [path for contents in found.values() for path in contents.companions]
    report((path, notes) for path, (_, notes) in zip(paths, results, strict=True))
    skipped = warn_of_skipped([path for path in paths if path not in found], companions)
    check_left_out(columns_of(scenes), settings)
    labels = [label for contents in named for label in contents.labels]
    return Tracks(as_asked(scenes, settings), labels, list(dict.fromkeys([*paths, *companions])), skipped)


def renamed(contents: Contents, names: Iterator[str]) -> Contents:
    """Its scenes take the next names."""
    new = {scene.name: next(names) for scene in contents.scenes}
    if all(old == name for old, name in new.items()):
        return contents
    return replace(
        contents,
        scenes=[replace(scene, name=new[scene.name]) for scene in contents.scenes],
        labels=[label._replace(scene=new[label.scene]) for label in contents.labels],
    )


def warn_of_skipped(trackless: Sequence[Path], companions: Sequence[Path]) -> list[Path]:
    """Those that were read with another file were not skipped."""
    read = {path.resolve() for path in companions}
    if skipped := [path for path in trackless if path.resolve() not in read and not is_detections(path)]:
        warn(f"Skipped {counted(len(skipped), 'file')} with no tracks: {listed(skipped)}.")
    return skipped


def tracks_from_table(table: "pl.DataFrame", settings: Settings | None = None, name: str = "table") -> Tracks:
    """A data frame with the columns of a tracks CSV. `name` is its scene's, unless it has a column for that."""
    settings = settings or Settings()
    file = InputFile(A_TABLE, settings.read)
    scenes = tracks_csv.scenes_in_frame(file, table, name)
    report([(file.path, file.notes)])
    check_left_out(columns_of(scenes), settings)
    return Tracks(as_asked(scenes, settings), [], [])


def no_tracks(sources: Sequence[Source]) -> HysterError:
    formats = ", ".join(known.name for known in FORMATS if known.has_tracks)
    return HysterError(f"{some(list(map(str, sources)))}: no tracks there. Files may be {formats}.")


def _read_piece(settings: Settings, named: set[Path], paths: list[Path]) -> list[tuple[Contents, Notes]]:
    files = (InputFile(path, settings.read, settings.space or "3d") for path in paths)
    return [(tracks_in(file, settings, file.path in named), file.notes) for file in files]


def tracks_in(file: InputFile, settings: Settings, named: bool) -> Contents:
    suffix = file.path.suffix.lower()
    if suffix in FACTS and (found_facts := read_facts(file.path, named)):
        return Contents([found_facts[0]], found_facts[1])
    if suffix in VIDEOS:
        return Contents([read_video(file.path, replace(settings, space=file.space))])
    known = FORMATS.of(file, named)
    if known and known.has_tracks:
        return _in_range(known, file)
    if known and named:
        raise HysterError(f"{file.path}: holds labels, and no tracks. Name it after --labels.")
    if not known and (suffix in TABLES or (named and suffix not in FORMATS.suffixes)):
        tracks_csv.refuse_header(file, named)
    if named:
        possible = " or ".join(known.name for known in FORMATS if suffix in known.suffixes)
        raise HysterError(f"{file.path}: not {possible}. Name a file of tracks.")
    return Contents()


def _in_range(known: Format, file: InputFile) -> Contents:
    """What the file holds, unless it has numbers on which arithmetic would overflow."""
    with suppress(FloatingPointError), np.errstate(over="raise"):
        contents = known.read(file)
        arrays = (values for scene in contents.scenes for values in (scene.position, *scene.numbers.values()))
        if not any((np.abs(values) > _LARGEST_NUMBER).any() for values in arrays):
            return contents
    raise HysterError(f"{file.path}: holds a number too large to compute with. Leave a missing value empty.")


def columns_of(scenes: Iterable[Scene]) -> set[str]:
    return {name for scene in scenes for name in column_names(scene)}


def check_left_out(known: set[str], settings: Settings) -> None:
    if unknown := sorted(set(map(heading, settings.read.leave_out)) - known):
        raise HysterError(f"read.leave_out: the tracks have no attribute {unknown[0]}.{suggest(unknown[0], known)}")


def as_asked(scenes: list[Scene], settings: Settings) -> list[Scene]:
    if left_out := set(map(heading, settings.read.leave_out)):
        scenes = [without_columns(scene, left_out) for scene in scenes]
    return [scene if scene.space else replace(scene, space=settings.space) for scene in scenes]


def with_labels(
    tracks: Tracks, sources: Sequence[Source] | None, events: Sequence[str], settings: Settings | None = None
) -> tuple[list[Scene], Events]:
    """The scenes and labels to learn the events from, or to score them on.

    The labels are those in `sources`, or else the tracks' own. An event with no labels takes them from the attribute
    that has its name, or has it as a value. Such an attribute is always left out of the scenes. A scene with no frame
    rate takes the one that its labels state.
    """
    scenes, labels = tracks.scenes, tracks.labels
    if sources:
        scenes, labels = labels_in_files(sources, scenes, events, settings or Settings())
    scenes, labels = attributes_as_labels(scenes, labels, events)
    return scenes, list(dict.fromkeys(labels))
