"""Reading whatever the user names: tracks in any format, and labels."""

import re
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from os import PathLike
from pathlib import Path

from hyster_ilp.api.facts import FACTS, read_facts
from hyster_ilp.api.perceiving import VIDEOS, on_perceived_objects, read_video
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.base.executor import run_all
from hyster_ilp.formats.clevrer_tracks import read_clevrer_tracks, scene_name
from hyster_ilp.formats.events_csv import read_events
from hyster_ilp.formats.table import MissingColumns
from hyster_ilp.formats.tracks_csv import read_tracks_csv
from hyster_ilp.reasoning.rule_set import RuleSet
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

Source = str | PathLike[str]
_TABLES = (".csv", ".tsv", ".txt")
_FILES_IN_A_PIECE = 100


@dataclass(frozen=True)
class Tracks:
    scenes: list[Scene]
    labels: Events  # those that the track files hold
    paths: list[Path]  # every file that was looked at


def read_tracks(sources: Sequence[Source], settings: Settings | None = None, rules: RuleSet | None = None) -> Tracks:
    """Files and folders of tracks. A file in a folder that holds something else is skipped, with a warning.

    CLEVRER's files are read in the space that the settings name, or else in the one that the rules assume.
    """
    settings = settings or Settings()
    space = settings.space or (rules and rules.assumptions.space) or "3d"
    read = partial(_read_piece, replace(settings, space=space), set(map(Path, sources)))
    paths = list(files_in(sources))
    pieces = [paths[start : start + _FILES_IN_A_PIECE] for start in range(0, len(paths), _FILES_IN_A_PIECE)]
    results = (result for piece in run_all(read, pieces, "Reading", settings.jobs) for result in piece)
    tracks, skipped = Tracks([], [], paths), []
    origins: dict[str, Path] = {}
    for path, result in zip(paths, results, strict=True):
        if result is None:
            skipped.append(path.name)
            continue
        for scene in result[0]:
            if origins.setdefault(scene.name, path) != path:
                raise HysterError(
                    f"{path}: scene {scene.name} is also in {origins[scene.name]}. Rename or leave out one."
                )
        tracks.scenes.extend(scene if scene.space else replace(scene, space=settings.space) for scene in result[0])
        tracks.labels.extend(result[1])
    if not tracks.scenes:
        raise HysterError(f"{some(list(map(str, sources)))}: no tracks there. They are CSV or CLEVRER's JSON files.")
    if skipped:
        warn(f"Skipped {counted(len(skipped), 'file')} with no tracks: {some(skipped)}.")
    return tracks


def files_in(sources: Iterable[Source]) -> Iterator[Path]:
    """In the order of their numbers, and each only once."""
    seen = set()
    for source in map(Path, sources):
        if not source.exists():
            raise HysterError(f"{source}: no such file or folder.")
        inside = [path for path in source.rglob("*") if path.is_file()] if source.is_dir() else [source]
        visible = [path for path in inside if not any(part[0] == "." for part in path.parts[len(source.parts) :])]
        root = source.resolve()
        for path in sorted(visible, key=lambda path: re.sub(r"\d+", lambda digits: digits[0].zfill(20), str(path))):
            if (key := (*root.parts, *path.parts[len(source.parts) :])) not in seen:
                seen.add(key)
                yield path


def _read_piece(settings: Settings, named: set[Path], paths: list[Path]) -> list[tuple[list[Scene], Events] | None]:
    return [_read_file(path, settings, required=path in named) for path in paths]


def _read_file(path: Path, settings: Settings, required: bool) -> tuple[list[Scene], Events] | None:
    suffix = path.suffix.lower()
    if suffix in FACTS and (found_facts := read_facts(path, required)):
        return [found_facts[0]], found_facts[1]
    if suffix in VIDEOS:
        return [read_video(path, settings)], []
    if suffix == ".json":
        if found := read_clevrer_tracks(path, settings.space or "3d"):
            return [found[0]], found[1]
        if required:
            raise HysterError(f"{path}: not CLEVRER tracks: it has no predictions and no motion_trajectory.")
    elif suffix in _TABLES or required:
        try:
            return read_tracks_csv(path), []
        except MissingColumns as error:
            if required or {"frame", "x", "y"} & set(error.headings):
                raise
    return None


def read_labels(sources: Sequence[Source], scenes: Sequence[Scene]) -> Events:
    """Labels that name no scene are for the one named like their file, or for the only one."""
    names = {scene.name for scene in scenes}
    labels: Events = []
    references: list[Scene] = []
    for path in files_in(sources):
        if path.suffix.lower() == ".json" and (found := read_clevrer_tracks(path, scenes[0].space or "3d")):
            references.append(found[0])
            labels += found[1]
            continue
        for label in read_events(path):
            name = label.scene or (scenes[0].name if len(scenes) == 1 else path.stem)
            labels.append(label._replace(scene=name if name in names else scene_name(name)))
    if not labels:
        raise HysterError(f"{some(list(map(str, sources)))}: holds no labels.")
    return on_perceived_objects(labels, scenes, references)
