"""What a reader is given, and what it gives back."""

import re
import unicodedata
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_text
from hyster_ilp.base.ledger import note_input
from hyster_ilp.io.binary import binary_kind, refuse_binary
from hyster_ilp.io.json_file import read_json
from hyster_ilp.io.parquet import PARQUET, parquet_blocks
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

TABLES = (".csv", ".tsv", ".txt", *PARQUET)
HEADER_WITHIN = 50  # lines
Notes = Counter[tuple[str, str]]  # how many of a thing, and what to say of them
_HEAD = 1_000_000  # characters: enough for any header
_LARGE = 4_000_000  # bytes: a larger file is not held as text unless its format asks for that


class NoTracks(HysterError):
    """A file of a format of tracks that holds something else. In a folder it is passed over."""


@dataclass(eq=False)
class InputFile:
    """A file that several formats may look at, and what its reader has to tell the user."""

    path: Path
    settings: ReadingSettings = field(default_factory=ReadingSettings)
    space: str = "3d"  # for the formats that can give either
    notes: Notes = field(default_factory=Counter)
    content: str | None = None  # the text, where it is not the file's own, as for a sheet of a workbook

    @cached_property
    def text(self) -> str:
        if self.content is None and self._is_parquet:
            return "".join(self.blocks(_LARGE))
        text = read_text(self.path) if self.content is None else self.content
        return unicodedata.normalize("NFC", text)  # macOS may store an accent as a letter of its own

    @cached_property
    def _is_parquet(self) -> bool:
        """No other binary file has any text."""
        if not (kind := binary_kind(self.path)):
            return False
        if PARQUET[0] not in kind.suffixes:
            refuse_binary(self.path)
        return True

    @cached_property
    def head(self) -> str:
        """The first lines, by which a table is recognised."""
        return next(self.blocks(_HEAD), "")

    def mentions(self, pattern: str) -> bool:
        """Whether the lines that may be a header have it, in any letter case. It is a quick first test of a format."""
        return re.search(pattern, self._top) is not None

    @cached_property
    def _top(self) -> str:
        return "\n".join(self.head.split("\n", HEADER_WITHIN)[:HEADER_WITHIN]).lower()

    def blocks(self, size: int) -> Iterator[str]:
        """The text in whole lines, about `size` characters at a time."""
        if self.content is None and self._is_parquet:
            yield from (unicodedata.normalize("NFC", block) for block in parquet_blocks(self.path, size))
            return
        if self.content is None and self._large_encoding:
            with self.path.open(encoding=self._large_encoding) as stream:
                while block := stream.read(size) + stream.readline():
                    yield unicodedata.normalize("NFC", block)
            return
        text, start = self.text, 0
        while start < len(text):
            end = text.find("\n", start + size) + 1 or len(text)
            yield text[start:end]
            start = end

    @cached_property
    def _large_encoding(self) -> str | None:
        """The first encoding that fits a large file. None for a small one, and for one whose fault `text` names."""
        for encoding in ("utf-8-sig", "utf-16", "cp1252"):
            with suppress(UnicodeError, OSError):
                if self.path.stat().st_size <= _LARGE:
                    return None
                note_input(self.path)
                with self.path.open(encoding=encoding, newline="") as stream:
                    while stream.read(_HEAD):
                        pass
                return encoding
        return None

    @cached_property
    def json(self) -> Any:
        try:
            return read_json(self.path)
        except HysterError:
            refuse_binary(self.path)
            raise

    def has_keys(self, *keys: str) -> bool:
        return isinstance(self.json, dict) and all(key in self.json for key in keys)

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
    delay: float = 0  # seconds by which its player starts after the first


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
    is_one_of_many: bool = False  # whether its format keeps a whole study's labels together, in a folder or a file
    fault: str = ""  # why it cannot be used, which matters only if its recording has tracks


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
    # For a format that spreads a recording over files: the name that this file shares with the others, if it is one.
    # Only the first is given to `read`, and the others are its companions.
    recording: Callable[[str], str | None] | None = None
    stream: Callable[[InputFile], Iterator[Contents]] | None = None  # what `read` gives, a few scenes at a time
