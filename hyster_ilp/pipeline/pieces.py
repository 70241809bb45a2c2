"""The sources of scenes. Each cuts its work into pieces, of which a worker takes one at a time."""

import os
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any, Protocol

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.executor import MOST_BY_DEFAULT
from hyster_ilp.base.ledger import note_input
from hyster_ilp.io.format import Contents
from hyster_ilp.pipeline.journal import stamp
from hyster_ilp.pipeline.reading import Loaded, Reader
from hyster_ilp.pipeline.sources import Source, files_in
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

FILES_IN_A_PIECE = 100  # enough to spread the cost of a clingo call, and few enough to lose little if interrupted
_BYTES_IN_A_PIECE = 8_000_000
# A larger table is read here, a portion at a time. Up to this size a worker reads it whole, which shares out more.
_BYTES_READ_WHOLE = 24_000_000
_FED_BY_ONE_READER = 2  # workers: reading such a table is a third of the work, so more would only wait and take memory

Finished = Callable[[Sequence[str], int], int]  # how many of the paths, from an index on, make a piece that is done


@dataclass(frozen=True)
class Piece:
    paths: Sequence[str]
    loaded: Sequence[Loaded] | None = None  # what they hold, if that has been read already
    portion: int = 0  # counted from 1, if it is only part of its file
    # What the batch adds.
    given: Any = None  # what the job needs for these scenes in particular
    names: Sequence[str] | None = None  # of its scenes, where other pieces have a say in them
    witnesses: Sequence[Scene] = ()  # from other pieces, with what the rules name and these scenes lack


class SceneSource(Protocol):
    expected: int  # about how many pieces there are
    feeds: int  # the most workers that it keeps busy, and so that it gets by default

    def pieces(self, finished: Finished) -> Iterator[Piece]:
        """The same ones each time."""

    def opener(self) -> Callable[[Piece], Sequence[Loaded]]:
        """What reads a piece. It is sent to the workers, so it holds no scenes."""

    def stamps(self, piece: Piece) -> object:
        """It differs once what the piece holds may have changed."""

    def check(self, columns: set[str], has_scenes: bool) -> None:
        """Refuse what only all the pieces together show to be wrong."""


@dataclass
class InMemory:
    """Scenes that have been read. They are one piece, whose scenes the engine shares out."""

    scenes: list[Scene]
    labels: Events = field(default_factory=list)
    expected: int = 1
    feeds: int = 1

    def pieces(self, finished: Finished) -> Iterator[Piece]:
        yield Piece([], [Loaded("", Contents(self.scenes, self.labels))])

    def opener(self) -> Callable[[Piece], Sequence[Loaded]]:
        return lambda piece: piece.loaded or ()

    def stamps(self, piece: Piece) -> object:
        return os.urandom(16)  # nothing tells whether they are the scenes of an earlier run

    def check(self, columns: set[str], has_scenes: bool) -> None:
        if not has_scenes:
            raise HysterError("There are no scenes.")


class Files:
    """The files and folders that the user names. `paths` are those of their files that are meant, if not all are."""

    def __init__(
        self, sources: Sequence[Source], reader: Reader, paths: Sequence[Path] | None = None, streams: bool = True
    ) -> None:
        self._sources, self._reader = sources, reader
        self._named = frozenset(str(Path(source)) for source in sources)
        found = list(map(str, files_in(sources) if paths is None else paths))
        self.paths = reader.formats.to_read(found, self._named)
        for path in self.paths:
            for companion in reader.formats.possible_companions(path):
                note_input(companion)
        sizes = ((path, self._size(path)) for path in self.paths if streams)
        self._large = {
            path: size
            for path, size in sizes
            if size > _BYTES_READ_WHOLE and reader.can_stream(path, path in self._named)
        }
        self._groups = self._cut(self.paths)
        self._is_planned = False
        self.feeds = _FED_BY_ONE_READER if self._large else MOST_BY_DEFAULT
        self.expected = len(self._groups) + sum(size // _BYTES_IN_A_PIECE for size in self._large.values())

    @property
    def has_videos(self) -> bool:
        return any(map(self._reader.is_video, self.paths))

    def pieces(self, finished: Finished) -> Iterator[Piece]:
        if not self._is_planned:
            self._groups, self._is_planned = self._around_finished(finished), True
        for paths in self._groups:
            if paths[0] in self._large:
                portions = self._reader.portions(paths[0], paths[0] in self._named)
                yield from (Piece(paths, [portion], number) for number, portion in enumerate(portions, start=1))
            else:
                yield Piece(paths)

    def opener(self) -> Callable[[Piece], Sequence[Loaded]]:
        reader, named = self._reader, self._named
        return lambda piece: piece.loaded or [reader.load(path, path in named) for path in piece.paths]

    def stamps(self, piece: Piece) -> object:
        companions = [other for path in piece.paths for other in self._reader.formats.possible_companions(path)]
        named = [path in self._named for path in piece.paths]
        return named, piece.portion, list(map(stamp, piece.paths)), list(map(stamp, companions))

    def check(self, columns: set[str], has_scenes: bool) -> None:
        if not has_scenes:
            raise self._reader.no_tracks(self._sources)
        self._reader.check_left_out(columns)

    def _around_finished(self, finished: Finished) -> list[list[str]]:
        """Finished pieces keep their bounds, so that adding or removing a file leaves the others valid."""
        groups: list[list[str]] = []
        start = pending = 0
        while start < len(self.paths):
            if length := finished(self.paths, start):
                groups += [*self._cut(self.paths[pending:start]), self.paths[start : start + length]]
                pending = start + length
            start = max(start + 1, pending)
        return groups + self._cut(self.paths[pending:]) if groups else self._groups

    def _cut(self, paths: Sequence[str]) -> list[list[str]]:
        """A video or a large file is a group by itself."""
        groups: list[list[str]] = []
        room = 0
        for path in paths:
            size = _BYTES_IN_A_PIECE + 1 if self._reader.is_video(path) or path in self._large else self._size(path)
            if not groups or size > room or len(groups[-1]) == FILES_IN_A_PIECE:
                groups.append([])
                room = _BYTES_IN_A_PIECE
            groups[-1].append(path)
            room -= size
        return groups

    @staticmethod
    def _size(path: str) -> int:
        return os.path.getsize(path)  # noqa: PTH202  # a Path for each of a million files would be slow
