"""Reading whatever the user names: tracks in any format, and labels."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.api.facts import FACTS, read_facts
from hyster_ilp.api.perceiving import VIDEOS, on_perceived_objects, read_video
from hyster_ilp.api.settings import Settings
from hyster_ilp.api.sources import Source as Source
from hyster_ilp.api.sources import distinct_names
from hyster_ilp.api.sources import files_in as files_in
from hyster_ilp.base.errors import HysterError, counted, some, suggest, warn
from hyster_ilp.base.executor import run_all
from hyster_ilp.formats import events_csv, tracks_csv
from hyster_ilp.formats.attribute_labels import attribute_values, labels_from, sources_of, without
from hyster_ilp.formats.format import TABLES, Coding, Contents, InputFile, Notes
from hyster_ilp.formats.pairing import paired, placed
from hyster_ilp.formats.registry import FORMATS, SUFFIXES, format_of
from hyster_ilp.formats.table import heading
from hyster_ilp.reasoning.rule_set import RuleSet
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

_FILES_IN_A_PIECE = 100
_A_TABLE = Path("table")  # what messages call a data frame


@dataclass(frozen=True)
class Tracks:
    scenes: list[Scene]
    labels: Events  # those that the track files hold
    paths: list[Path]  # every file that was looked at
    skipped: list[Path] = field(default_factory=list)  # those of them that hold no tracks


def read_tracks(sources: Sequence[Source], settings: Settings | None = None, rules: RuleSet | None = None) -> Tracks:
    """Files and folders of tracks. A file in a folder that holds something else is skipped, with a warning.

    CLEVRER's files are read in the space that the settings name, or else in the one that the rules assume.
    """
    settings = settings or Settings()
    space = settings.space or (rules and rules.assumptions.space) or "3d"
    read = partial(_read_piece, replace(settings, space=space), set(map(Path, sources)))
    paths = list(files_in(sources))
    size = 1 if any(path.suffix.lower() in VIDEOS for path in paths) else _FILES_IN_A_PIECE
    pieces = [paths[start : start + size] for start in range(0, len(paths), size)]
    results = [result for piece in run_all(read, pieces, "Reading", settings.jobs) for result in piece]
    found = {path: contents for path, (contents, _) in zip(paths, results, strict=True) if contents.scenes}
    if not found:
        raise HysterError(f"{some(list(map(str, sources)))}: no tracks there. {_known_formats()}")

    names = iter(distinct_names([(path, scene.name) for path, contents in found.items() for scene in contents.scenes]))
    scenes: list[Scene] = []
    labels: Events = []
    for contents in found.values():
        new = {scene.name: next(names) for scene in contents.scenes}
        scenes += [
            scene if new[scene.name] == scene.name else replace(scene, name=new[scene.name])
            for scene in contents.scenes
        ]
        labels += [label._replace(scene=new[label.scene]) for label in contents.labels]
    companions = {path.resolve(): path for contents in found.values() for path in contents.companions}
    skipped = [path for path in paths if path not in found and path.resolve() not in companions]
    _report((path, notes) for path, (_, notes) in zip(paths, results, strict=True))
    if skipped:
        warn(f"Skipped {counted(len(skipped), 'file')} with no tracks: {_listed(skipped)}.")
    return Tracks(_as_asked(scenes, settings), labels, list(dict.fromkeys([*paths, *companions.values()])), skipped)


def tracks_from_table(table: "pl.DataFrame", settings: Settings | None = None, name: str = "table") -> Tracks:
    """A data frame with the columns of a tracks CSV. `name` is its scene's, unless it has a column for that."""
    settings = settings or Settings()
    file = InputFile(_A_TABLE, settings.read)
    scenes = tracks_csv.scenes_in_frame(file, table, name)
    _report([(file.path, file.notes)])
    return Tracks(_as_asked(scenes, settings), [], [])


def _known_formats() -> str:
    return f"Files may be {', '.join(known.name for known in FORMATS if known.has_tracks)}."


def _read_piece(settings: Settings, named: set[Path], paths: list[Path]) -> list[tuple[Contents, Notes]]:
    files = (InputFile(path, settings.read, settings.space or "3d") for path in paths)
    return [(_tracks_in(file, settings, file.path in named), file.notes) for file in files]


def _tracks_in(file: InputFile, settings: Settings, named: bool) -> Contents:
    suffix = file.path.suffix.lower()
    if suffix in FACTS and (found_facts := read_facts(file.path, named)):
        return Contents([found_facts[0]], found_facts[1])
    if suffix in VIDEOS:
        return Contents([read_video(file.path, settings)])
    known = format_of(file, named)
    if known and known.has_tracks:
        return known.read(file)
    if known and named:
        raise HysterError(f"{file.path}: holds labels, and no tracks. Name it after --labels.")
    if not known and (suffix in TABLES or (named and suffix not in SUFFIXES)):
        tracks_csv.refuse_header(file, named)
    if named:
        possible = " or ".join(known.name for known in FORMATS if suffix in known.suffixes)
        raise HysterError(f"{file.path}: not {possible}. Name a file of tracks.")
    return Contents()


def _as_asked(scenes: list[Scene], settings: Settings) -> list[Scene]:
    if left_out := set(map(heading, settings.read.leave_out)):
        known = {name for scene in scenes for name in (*scene.attributes, *scene.states, *scene.numbers)}
        if unknown := sorted(left_out - known):
            raise HysterError(f"read.leave_out: the tracks have no attribute {unknown[0]}.{suggest(unknown[0], known)}")
        scenes = [without(scene, left_out) for scene in scenes]
    return [scene if scene.space else replace(scene, space=settings.space) for scene in scenes]


def _report(noted: Iterable[tuple[Path, Notes]]) -> None:
    totals: Notes = Counter()
    files = defaultdict(list)
    for path, notes in noted:
        for key, count in (+notes).items() if notes else ():
            totals[key] += count
            files[key].append(path)
    for (noun, remark), count in totals.items():
        ending = "" if remark.endswith("?") else "."
        warn(f"{_listed(files[noun, remark], 2)}: {counted(count, noun)} {remark}{ending}")


def _listed(paths: list[Path], most: int = 10) -> str:
    names = Counter(path.name for path in paths)
    return some([path.name if names[path.name] == 1 else str(path) for path in dict.fromkeys(paths)], most)


def read_labels(sources: Sequence[Source], scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    """Files and folders of labels, on the scenes that they are for. Track files that hold labels count too."""
    return _read_labels(sources, scenes, settings or Settings())[1]


def labels_from_table(table: "pl.DataFrame", scenes: Sequence[Scene], settings: Settings | None = None) -> Events:
    """A data frame with the columns of a labels CSV."""
    settings = settings or Settings()
    file = InputFile(_A_TABLE, settings.read)
    codings = events_csv.codings_in_frame(file, table)
    _report([(file.path, file.notes)])
    return _on_scenes(codings, scenes, settings)[1]


def with_labels(
    tracks: Tracks, sources: Sequence[Source] | None, events: Sequence[str], settings: Settings | None = None
) -> tuple[list[Scene], Events]:
    """The scenes and labels to learn the events from, or to score them on.

    The labels are those in `sources`, or else the tracks' own. An event with no labels takes them from the attribute
    that has its name, or has it as a value. Such an attribute is always left out of the scenes. A scene with no frame
    rate takes the one that its labels state.
    """
    scenes, labels = (
        _read_labels(sources, tracks.scenes, settings or Settings()) if sources else (tracks.scenes, tracks.labels)
    )
    values = attribute_values(scenes) if events else {}
    labelled, revealing = {label.event for label in labels}, set()
    for event in dict.fromkeys(events):
        attributes = sources_of(event, values)
        revealing.update(attributes)
        if attributes and event not in labelled:
            if len(attributes) > 1:
                raise HysterError(
                    f"{event} is a value of {some(attributes)}. Keep one, as with read.leave_out=[{attributes[1]}]."
                )
            labels = [*labels, *labels_from(event, attributes[0], values[attributes[0]], scenes)]
        elif attributes:
            warn(f"Left out the attribute {some(attributes)}, which would give {event} away.")
    return [without(scene, revealing) for scene in scenes] if revealing else scenes, list(dict.fromkeys(labels))


def _read_labels(sources: Sequence[Source], scenes: Sequence[Scene], settings: Settings) -> tuple[list[Scene], Events]:
    codings: list[Coding] = []
    embedded: list[tuple[Coding, Scene, Events]] = []
    named, skipped, noted = set(map(Path, sources)), [], []
    for path in files_in(sources):
        file = InputFile(path, settings.read, scenes[0].space or "3d")
        contents = _labels_in(file, path in named)
        codings += contents.codings
        for scene in contents.scenes if contents.labels else ():
            coding = Coding(path, () if scene.name == path.stem else (scene.name,), [])
            embedded.append((coding, scene, [label for label in contents.labels if label.scene == scene.name]))
        if contents.codings:
            noted.append((path, file.notes))
        elif not contents.labels:
            skipped.append(path)
    known, labels = _on_scenes(codings, scenes, settings)
    references = []
    names = paired([coding for coding, _, _ in embedded], [scene.name for scene in scenes], settings.read)
    for name, (_, scene, own) in zip(names, embedded, strict=True):
        if name:
            references.append(replace(scene, name=name))
            labels += [label._replace(scene=name) for label in own]
    if not labels:
        raise HysterError(f"{some(list(map(str, sources)))}: holds no labels.")
    _report(noted)
    if skipped:
        warn(f"Skipped {counted(len(skipped), 'file')} with no labels: {_listed(skipped)}.")
    return known, on_perceived_objects(labels, known, references)


def _labels_in(file: InputFile, named: bool) -> Contents:
    known = format_of(file, named, labels_first=True)
    if known and known.has_labels:
        return known.read(file)
    suffix = file.path.suffix.lower()
    if not known and (suffix in TABLES or (named and suffix not in SUFFIXES)):
        events_csv.refuse_header(file, named)
    if named:
        advice = " If an attribute is the label, read the file as tracks and name the attribute with --event."
        raise HysterError(f"{file.path}: holds no labels.{advice if known else ''}")
    return Contents()


def _on_scenes(codings: list[Coding], scenes: Sequence[Scene], settings: Settings) -> tuple[list[Scene], Events]:
    by_name = {scene.name: scene for scene in scenes}
    labels: Events = []
    noted: dict[Path, Notes] = defaultdict(Counter)
    for coding, name in zip(codings, paired(codings, list(by_name), settings.read), strict=True):
        if name is None:
            continue
        scene = by_name[name]
        if not scene.clock.fps and (fps := settings.read.fps or coding.fps):
            by_name[name] = scene = replace(scene, clock=replace(scene.clock, fps=fps))
        labels += placed(coding, scene, noted[coding.path])
    _report(noted.items())
    return list(by_name.values()), labels
