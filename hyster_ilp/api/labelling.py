"""Reading labels in any format, for scenes that have been read."""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.api.formats import FORMATS
from hyster_ilp.api.perceiving import on_perceived_objects
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.io.format import TABLES, Coding, Contents, InputFile, Notes
from hyster_ilp.io.labels import events_csv
from hyster_ilp.io.labels.attribute_labels import attributes_as_labels
from hyster_ilp.io.pairing import paired, placed
from hyster_ilp.perception.labels import relabelled
from hyster_ilp.pipeline.sources import A_TABLE, Source, files_in, listed, report
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl


def read_labels(sources: Sequence[Source], scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    """Files and folders of labels, on the scenes that they are for. Track files that hold labels count too."""
    return labels_in_files(sources, scenes, (), settings or Settings())[1]


def labels_from_table(table: "pl.DataFrame", scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    """A data frame with the columns of a labels CSV."""
    settings = settings or Settings()
    file = InputFile(A_TABLE, settings.read)
    codings = events_csv.codings_in_frame(file, table)
    report([(file.path, file.notes)])
    return _on_scenes(codings, scenes, {}, settings)[1]


def labels_in_files(
    sources: Sequence[Source], scenes: Sequence[Scene], events: Sequence[str], settings: Settings
) -> tuple[list[Scene], Events]:
    """The scenes, with any frame rate that the labels state, and the labels. `events` may name attributes."""
    named, skipped, noted = set(map(Path, sources)), [], []
    found: dict[Path, Contents] = {}
    for path in files_in(sources):
        file = InputFile(path, settings.read, scenes[0].space or "3d")
        contents = found[path] = _contents(file, path in named)
        if contents.codings:
            noted.append((path, file.notes))
        elif not contents.scenes:
            skipped.append(path)

    references, embedded = _in_tracks(found, [scene.name for scene in scenes], events, settings)
    codings = [coding for contents in found.values() for coding in contents.codings]
    known, labels = _on_scenes(codings, scenes, {scene.name: scene for scene in references}, settings)
    if not (labels or embedded):
        advice = " If an attribute is the label, name it with --event." if references else ""
        raise HysterError(f"{some(list(map(str, sources)))}: holds no labels.{advice}")
    report(noted)
    if skipped:
        warn(f"Skipped {counted(len(skipped), 'file')} with no labels: {listed(skipped)}.")
    return known, [*labels, *on_perceived_objects(embedded, known, references)]


def need_tracks(sources: Sequence[Source], settings: Settings) -> bool:
    """Labels that are in frames need only the names and clocks of their scenes. Others need the tracks too."""
    named = set(map(Path, sources))
    found = (_contents(InputFile(path, settings.read), path in named) for path in files_in(sources))
    return any(
        contents.scenes
        or any(own.seconds or own.fps or any(label.start is None for label in own.labels) for own in contents.codings)
        for contents in found
    )


def _contents(file: InputFile, named: bool) -> Contents:
    known = FORMATS.of(file, named, labels_first=True)
    if known and known.has_labels:
        return known.read(file)
    suffix = file.path.suffix.lower()
    if not known and (suffix in TABLES or (named and suffix not in FORMATS.suffixes)):
        events_csv.refuse_header(file, named)
    if named:
        raise HysterError(f"{file.path}: holds {'tracks, and ' if known else ''}no labels.")
    return Contents()


def _in_tracks(
    found: dict[Path, Contents], names: list[str], events: Sequence[str], settings: Settings
) -> tuple[list[Scene], Events]:
    """The tracks that were given as labels, and the labels in them, under the names of the scenes that they are for."""
    held = [(path, scene) for path, contents in found.items() for scene in contents.scenes]
    codings = [Coding(path, () if scene.name == path.stem else (scene.name,), []) for path, scene in held]
    references, labels = [], []
    for name, (path, scene) in zip(paired(codings, names, settings.read), held, strict=True):
        if name:
            references.append(replace(scene, name=name))
            labels += [label._replace(scene=name) for label in found[path].labels if label.scene == scene.name]
    labelled = {label.event for label in labels}
    return references, attributes_as_labels(references, labels, [name for name in events if name not in labelled])[1]


def _on_scenes(
    codings: list[Coding], scenes: Sequence[Scene], references: Mapping[str, Scene], settings: Settings
) -> tuple[list[Scene], Events]:
    by_name = {scene.name: scene for scene in scenes}
    labels: Events = []
    noted: dict[Path, Notes] = defaultdict(Counter)
    for coding, name in zip(codings, paired(codings, list(by_name), settings.read), strict=True):
        if name is None:
            continue
        scene = by_name[name]
        if not scene.clock.fps and (fps := settings.read.fps or coding.fps):
            by_name[name] = scene = replace(scene, clock=replace(scene.clock, fps=fps))
        own = relabelled(coding.labels, scene, references.get(name))
        labels += placed(replace(coding, labels=own), scene, noted[coding.path])
    report(noted.items())
    return list(by_name.values()), labels
