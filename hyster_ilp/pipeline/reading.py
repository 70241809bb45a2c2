"""The first stage: the scenes in a file or a data frame."""

from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.base.errors import HysterError, some, suggest
from hyster_ilp.base.files import read_text
from hyster_ilp.io.binary import refuse_binary
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile, Notes, NoTracks
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.adjusting import adjusted, other_names, renamed_objects
from hyster_ilp.io.workbook import WORKBOOKS
from hyster_ilp.pipeline.formats import Formats
from hyster_ilp.pipeline.sources import A_TABLE, Source, report
from hyster_ilp.scene.columns import column_names, without_columns
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

_FACTS = (".lp", ".pl")
_LARGEST_NUMBER = 1e50  # measures multiply a few of them, which must stay within a float


@dataclass(frozen=True)
class Loaded:
    """What one file gave, or one portion of a large file."""

    path: str
    contents: Contents = field(default_factory=Contents)
    notes: Notes = field(default_factory=Counter)
    columns: frozenset[str] = frozenset()  # with those that were then left out
    failure: str = ""

    def renamed(self, names: Iterator[str]) -> "Loaded":
        """Its scenes take the next names."""
        new = {scene.name: next(names) for scene in self.contents.scenes}
        if all(old == name for old, name in new.items()):
            return self
        scenes = [replace(scene, name=new[scene.name]) for scene in self.contents.scenes]
        labels = [label._replace(scene=new[label.scene]) for label in self.contents.labels]
        return replace(self, contents=replace(self.contents, scenes=scenes, labels=labels))


@dataclass(frozen=True)
class Reader:
    formats: Formats
    settings: ReadingSettings
    space: str | None = None  # as the user states it
    usual_space: str = "3d"  # for the formats that can give either, where the user states none
    videos: tuple[str, ...] = ()  # how the names of videos end
    perceive: Callable[[Path, str], Scene] | None = None  # a video's tracks, in a space

    def load(self, path: str, named: bool) -> Loaded:
        """A file that the user `named` must hold tracks. One that was found in a folder may hold anything."""
        file = self._file(path)
        try:
            with _numbers_in_range(file):
                return self._loaded(path, self._contents(file, named), file.notes)
        except HysterError as error:
            return Loaded(path, failure="" if isinstance(error, NoTracks) and not named else naming(path, error))

    def can_stream(self, path: str, named: bool) -> bool:
        return self._streaming_format(self._file(path), named) is not None

    def portions(self, path: str, named: bool) -> Iterator[Loaded]:
        """The scenes that `load` gives, a few at a time. The last portion has no scenes, but the notes or a failure."""
        file = self._file(path)
        known = self._streaming_format(file, named)
        assert known
        assert known.stream
        stream = known.stream(file)
        try:
            while True:
                with _numbers_in_range(file):
                    if (contents := next(stream, None)) is None:
                        break
                    portion = self._loaded(path, contents, Counter())
                yield portion
        except HysterError as error:
            yield Loaded(path, failure=naming(path, error))
        else:
            yield Loaded(path, notes=file.notes)

    def scenes_in_table(self, table: "pl.DataFrame", name: str) -> list[Scene]:
        """A data frame of tracks, or a `movement` dataset. `name` is its scene's, unless it has a column for that."""
        from hyster_ilp.io.tracks import movement, tracks_csv

        file = self._file(A_TABLE)
        with _numbers_in_range(file):
            if movement.is_dataset(table):
                scenes = [movement.scene_in_dataset(file, table, name)]
            else:
                scenes = tracks_csv.scenes_in_frame(file, table, name)
            loaded = self._loaded(name, Contents(scenes), file.notes)
        report([(file.path, file.notes)])
        self.check_left_out(loaded.columns)
        return loaded.contents.scenes

    def as_settings_say(self, piece: Scene) -> Scene:
        """A piece of a stream, with what the settings change in any tracks."""
        return self._loaded(piece.name, Contents([piece]), Counter()).contents.scenes[0]

    def is_video(self, path: str) -> bool:
        return path.lower().endswith(self.videos)

    def check_left_out(self, columns: Iterable[str]) -> None:
        """`columns` are those of all the job's scenes."""
        if unknown := sorted(set(map(heading, self.settings.leave_out)).difference(columns)):
            raise HysterError(
                f"read.leave_out: the tracks have no attribute {unknown[0]}.{suggest(unknown[0], columns)}"
            )

    def no_tracks(self, sources: Sequence[Source]) -> HysterError:
        formats = ", ".join(known.name for known in self.formats if known.has_tracks)
        return HysterError(f"{some(list(map(str, sources)))}: no tracks there. Files may be {formats}.")

    def _file(self, path: Source) -> InputFile:
        return InputFile(Path(path), self.settings, self.space or self.usual_space)

    def _streaming_format(self, file: InputFile, named: bool) -> Format | None:
        if file.path.suffix.lower() not in TABLES:  # other formats are read whole just to be recognised
            return None
        try:
            known = self.formats.of(file, named)
        except HysterError:  # `load` will say so
            return None
        return known if known and known.has_tracks and known.stream else None

    def _contents(self, file: InputFile, named: bool) -> Contents:
        suffix = file.path.suffix.lower()
        if self.perceive and self.is_video(file.path.name):
            return Contents([self.perceive(file.path, file.space)])
        if suffix in _FACTS and (facts := _facts_in(file.path, named)):
            return facts
        known = self.formats.of(file, named)
        if known and known.has_tracks:
            return known.read(file)
        if known and named:
            raise HysterError(f"{file.path}: holds labels, and no tracks. Name it after --labels.")
        if not known and (suffix in TABLES or (named and (suffix in WORKBOOKS or suffix not in self.formats.suffixes))):
            from hyster_ilp.io.tracks.tracks_csv import refuse_header

            refuse_header(file, named)
        if named:
            refuse_binary(file.path)
            possible = " or ".join(known.name for known in self.formats if suffix in known.suffixes)
            raise HysterError(f"{file.path}: not {possible}. Name a file of tracks.")
        return Contents()

    def _loaded(self, path: str, contents: Contents, notes: Notes) -> Loaded:
        scenes = contents.scenes
        arrays = (values for scene in scenes for values in (scene.position, *scene.numbers.values()))
        if any((np.abs(values) > _LARGEST_NUMBER).any() for values in arrays):
            raise FloatingPointError
        scenes = [adjusted(scene, self.settings) for scene in scenes]
        columns = frozenset(name for scene in scenes for name in column_names(scene))
        if left_out := set(map(heading, self.settings.leave_out)):
            scenes = [without_columns(scene, left_out) for scene in scenes]
        scenes = [replace(scene, space=self.space) if self.space and not scene.space else scene for scene in scenes]
        if names := other_names(self.settings):
            contents = replace(
                contents, labels=[own._replace(**renamed_objects(own, names)) for own in contents.labels]
            )
        return Loaded(path, replace(contents, scenes=scenes), notes, columns)


@contextmanager
def _numbers_in_range(file: InputFile) -> Iterator[None]:
    try:
        with np.errstate(over="raise"):
            yield
    except FloatingPointError:
        raise HysterError(
            f"{file.path}: holds a number too large to compute with. Leave a missing value empty."
        ) from None


def _facts_in(path: Path, named: bool) -> Contents | None:
    """A scene that is given as logic facts. In a folder, a file of rules or modes is passed over."""
    from hyster_ilp.io.tracks.facts_file import holds_facts, parse_facts_file
    from hyster_ilp.space.entailment import as_scene

    text = read_text(path)
    if not (named or holds_facts(text)):
        return None
    file = parse_facts_file(text, str(path), path.stem)
    return Contents([as_scene(path.stem, file.facts, file.attributes)], file.labels)


def naming(path: str, error: HysterError) -> str:
    """The message, with the file's name if it lacks it."""
    return str(error) if Path(path).name in str(error) else f"{path}: {error}"
