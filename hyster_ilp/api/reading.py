"""Reading whatever the user names, with the product's formats and the user's settings."""

from collections.abc import Collection, Sequence
from dataclasses import replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.api.formats import FORMATS
from hyster_ilp.api.perceiving import VIDEOS, read_video
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, some, suggest
from hyster_ilp.base.executor import Jobs
from hyster_ilp.domains.clevrer.vocabulary import described
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.batch import Tracks as Tracks
from hyster_ilp.pipeline.batch import read_all
from hyster_ilp.pipeline.labels import Labelled, LabelReader
from hyster_ilp.pipeline.pieces import Files
from hyster_ilp.pipeline.reading import Reader
from hyster_ilp.pipeline.sources import Source as Source
from hyster_ilp.pipeline.sources import files_in as files_in
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl


def reader(settings: Settings, rules: Program | None = None) -> Reader:
    """Files that can give either space are read in the one that the settings name, or else the rules assume."""
    usual_space = (rules and rules.assumptions.space) or "3d"
    return Reader(FORMATS, settings.read, settings.space, usual_space, VIDEOS, partial(_perceived, settings))


def _perceived(settings: Settings, path: Path, space: str) -> Scene:
    return read_video(path, replace(settings, space=space))


def label_reader(settings: Settings | None = None) -> LabelReader:
    return LabelReader(FORMATS, (settings or Settings()).read, described)


def workers_on(files: Files, settings: Settings) -> Jobs:
    """A network uses every core by itself, so videos get more processes only if the user asks."""
    return settings.workers or (1 if files.has_videos else None)


def read_tracks(sources: Sequence[Source], settings: Settings | None = None, rules: Program | None = None) -> Tracks:
    """Files and folders of tracks. A file in a folder that holds something else is skipped, with a warning."""
    settings = settings or Settings()
    files = Files(sources, reader(settings, rules), streams=False)
    # Tracks that are wanted here are read here, even if there is a cluster.
    return read_all(files, workers_on(files, settings) if files.has_videos else settings.jobs)


def one_scene(scenes: Sequence[Scene], name: str | None) -> Scene:
    by_name = {scene.name: scene for scene in scenes}
    if name is None and len(scenes) > 1:
        raise HysterError(f"The tracks have {len(scenes):,} scenes. Choose one with --scene: {some(list(by_name))}.")
    if name is not None and name not in by_name:
        raise HysterError(f"The tracks have no scene {name}.{suggest(name, by_name)}")
    return scenes[0] if name is None else by_name[name]


def tracks_from_table(table: "pl.DataFrame", settings: Settings | None = None, name: str = "table") -> Tracks:
    return Tracks(reader(settings or Settings()).scenes_in_table(table, name), [])


def read_labels(sources: Sequence[Source], scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    return label_reader(settings).in_files(sources, scenes)[1]


def labels_from_table(table: "pl.DataFrame", scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    return label_reader(settings).in_table(table, scenes)[1]


def with_labels(
    tracks: Tracks, sources: Sequence[Source] | None, events: Sequence[str], settings: Settings | None = None
) -> Labelled:
    """The scenes and labels to learn the events from."""
    return label_reader(settings).for_events(events, tracks.scenes, tracks.labels, sources)


def labelled_for(
    rule_sets: Collection[Program], tracks: Tracks, sources: Sequence[Source] | None, settings: Settings
) -> Labelled:
    """The scenes and labels to score the rules on."""
    return label_reader(settings).for_rules(rule_sets, tracks.scenes, tracks.labels, sources)
