"""What a reader is given, and what it gives back."""

import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hyster_ilp.base.files import read_text
from hyster_ilp.io.json_file import read_json
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

TABLES = (".csv", ".tsv", ".txt")
Notes = Counter[tuple[str, str]]  # how many of a thing, and what to say of them


@dataclass(eq=False)
class InputFile:
    """A file that is read at most once, however many formats look at it."""

    path: Path
    settings: ReadingSettings = field(default_factory=ReadingSettings)
    space: str = "3d"  # for the formats that can give either
    notes: Notes = field(default_factory=Counter)

    @cached_property
    def text(self) -> str:
        return unicodedata.normalize("NFC", read_text(self.path))  # macOS may store an accent as a letter of its own

    @cached_property
    def json(self) -> Any:
        return read_json(self.path)

    def has_keys(self, *keys: str) -> bool:
        return isinstance(self.json, dict) and all(key in self.json for key in keys)

    def release(self) -> None:
        """Free the text, once its values have been taken."""
        vars(self).pop("text", None)

    def note(self, count: float, noun: str, remark: str) -> None:
        """Something to tell the user. Equal notes on many files become one warning."""
        if count:
            self.notes[noun, remark] += int(count)

    def note_spellings(self, names: Iterable[str], noun: str) -> None:
        first: dict[str, str] = {}
        for name in sorted(set(names)):
            if (other := first.setdefault(name.casefold(), name)) != name:
                self.note(
                    2, noun, f"that differ only in letter case, {other} and {name}. If they are one, respell them"
                )
                return


class Label(NamedTuple):
    """A label as its file gives it, before it is paired with a scene."""

    line: int
    event: str
    object: str = ""
    other: str = ""
    start: float | None = None  # None: for as long as its objects are in view
    end: float | None = None
    third: str = ""
    # The frames of its start and end, where the file gives them as well. They count from 0 in each video.
    frames: tuple[int | None, int | None] = (None, None)
    unread: tuple[str, ...] = ()  # its cells in the coding's `unread` columns

    @property
    def objects(self) -> tuple[str, ...]:
        return tuple(name for name in (self.object, self.other, self.third) if name)


class Video(NamedTuple):
    name: str
    length: float | None = None  # seconds
    fps: float | None = None


@dataclass(frozen=True)
class Coding:
    """The labels that one file has for one recording."""

    path: Path
    names: tuple[str, ...]  # what the file calls the recording, if anything
    labels: list[Label]
    seconds: bool = False
    fps: float | None = None
    own_subjects: bool = False  # whether the coder named the subjects without seeing the tracks
    unread: tuple[str, ...] = ()  # the file's other columns, any of which might name a further object
    period: str = ""  # the half or quarter, where the file has a column for it
    playlists: tuple[tuple[Video, ...], ...] = ()  # for each player, the videos that the times run on through
    length: float | None = None  # of all that was played, in seconds


@dataclass(frozen=True)
class Contents:
    scenes: list[Scene] = field(default_factory=list)
    labels: Events = field(default_factory=list)  # for those scenes
    codings: list[Coding] = field(default_factory=list)  # for scenes in other files
    companions: list[Path] = field(default_factory=list)  # other files that were read with it


@dataclass(frozen=True)
class Format:
    name: str
    suffixes: tuple[str, ...]
    recognises: Callable[[InputFile], object]
    read: Callable[[InputFile], Contents]
    has_tracks: bool = True
    has_labels: bool = False
    companions: Callable[[Path], list[Path]] | None = None  # the other files that it reads, if they are there
