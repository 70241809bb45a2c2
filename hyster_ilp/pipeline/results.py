"""Where the results of the pieces wait until the job is done."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import orjson

from hyster_ilp.base.files import shipped
from hyster_ilp.pipeline.journal import Journal, digest, stamp
from hyster_ilp.pipeline.pieces import Piece, SceneSource
from hyster_ilp.pipeline.worker import ACCOUNT, Parts

_LENGTH = "length"  # of the stored piece that begins with a file


class Results:
    """In memory, as they are."""

    can_resume = False

    def __init__(self) -> None:
        self._parts: dict[str, Parts] = {}

    @staticmethod
    def encode(part: Any) -> Any:
        return part

    def key(self, piece: Piece) -> str:
        return f"{piece.paths[:1]} {piece.portion}"

    def finished(self, paths: Sequence[str], start: int) -> int:
        """How many of the paths, from `start` on, make a piece that an earlier run did."""
        return 0

    def put(self, key: str, piece: Piece, parts: Parts) -> None:
        self._parts[key] = parts

    def get(self, key: str, name: str) -> Any:
        return self._parts.get(key, {}).get(name)

    def close(self, is_whole: bool) -> None:
        self._parts.clear()


class ResultsOnDisk(Results):
    """They take no memory. They are JSON and not pickles, since reading a file that is left there must run no code."""

    def __init__(self, path: Path | None, source: SceneSource, depends_on: object) -> None:
        """With a `path` they outlast the job. They are then reused only if all that it `depends_on` is the same."""
        self._journal, self._source = Journal(path), source
        self.can_resume, self._had_any = path is not None, bool(self._journal)
        self._has_any = self._had_any
        self._fingerprint = digest(depends_on, str(Path.cwd()), _stamps_of_code()) if path else ""

    @staticmethod
    def encode(part: Any) -> bytes:
        return orjson.dumps(part, list, orjson.OPT_SERIALIZE_NUMPY)  # `list` is for named tuples

    def key(self, piece: Piece) -> str:
        return digest(self._fingerprint, self._source.stamps(piece)) if self.can_resume else super().key(piece)

    def finished(self, paths: Sequence[str], start: int) -> int:
        if not self._had_any:
            return 0
        length = self.get(digest(self._fingerprint, paths[start]), _LENGTH) or 0
        return length if length and self.get(self.key(Piece(paths[start : start + length])), ACCOUNT) else 0

    def put(self, key: str, piece: Piece, parts: Parts) -> None:
        bounds = {digest(self._fingerprint, path): {_LENGTH: self.encode(len(piece.paths))} for path in piece.paths[:1]}
        self._journal.put({key: parts, **bounds})
        self._has_any |= len(parts) > 1

    def get(self, key: str, name: str) -> Any:
        content = self._journal.get(key, name)
        return content and orjson.loads(content)

    def close(self, is_whole: bool) -> None:
        self._journal.close(keep=self._has_any and not is_whole)


def _stamps_of_code() -> list[str]:
    folders = (Path(__file__).parents[1], shipped("background"))
    paths = [f"{folder}/{name}" for top in folders for folder, _, names in os.walk(top) for name in names]
    return [stamp(path) for path in sorted(paths) if "__pycache__" not in path]
