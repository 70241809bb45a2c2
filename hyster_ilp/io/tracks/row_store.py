"""A table's rows, kept by scene in a temporary file, so that memory holds only one scene at a time."""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from functools import cached_property
from tempfile import SpooledTemporaryFile, gettempdir
from typing import IO, Any

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Ints, changes
from hyster_ilp.base.errors import HysterError

Columns = dict[str, NDArray[Any]]
_IN_MEMORY = 16_000_000  # bytes: more go to the disk


class RowStore:
    """Every piece is added before any scene is taken. All pieces have the same columns."""

    def __init__(self, stream: IO[bytes]) -> None:
        self._stream = stream
        self._record: np.dtype[np.void] = np.dtype([])
        self._runs: list[Ints] = []  # for each piece: the scene, first row and length of each run of rows
        self.count = 0

    def add(self, scene: NDArray[np.int32], columns: Mapping[str, NDArray[Any]]) -> None:
        order = slice(None) if (scene[1:] >= scene[:-1]).all() else np.argsort(scene, kind="stable")
        scene = scene[order]
        self._record = np.dtype([(name, values.dtype) for name, values in columns.items()])
        records = np.empty(len(scene), self._record)
        for name, values in columns.items():
            records[name] = values[order]
        try:
            self._stream.write(records.view(np.uint8).data)
            self._stream.flush()
        except OSError as error:
            raise HysterError(
                f"{gettempdir()}: cannot hold the table's rows ({error.strerror}). Set TMPDIR to a folder with room."
            ) from None
        starts = np.flatnonzero(changes(scene.astype(np.int64)))
        self._runs.append(np.array([scene[starts], self.count + starts, np.diff(starts, append=len(scene))]))
        self.count += len(scene)

    @cached_property
    def _index(self) -> Ints:
        runs = np.concatenate(self._runs, axis=1)
        self._runs.clear()
        return np.ascontiguousarray(runs[:, np.argsort(runs[0], kind="stable")])

    def scenes(self) -> list[int]:
        return list(map(int, np.unique(self._index[0])))

    def rows_of(self, scene: int, names: Sequence[str] = ()) -> Columns:
        """The named columns, or all, in the order in which the rows were added."""
        _, starts, lengths = self._index[:, slice(*np.searchsorted(self._index[0], [scene, scene + 1]))]
        count, done = lengths.sum(), 0
        columns = {name: np.empty(count, self._record[name]) for name in names or self._record.names or ()}
        for start, length in zip(starts.tolist(), lengths.tolist(), strict=True):
            self._stream.seek(start * self._record.itemsize)
            records = np.frombuffer(self._stream.read(length * self._record.itemsize), self._record)
            for name, values in columns.items():
                values[done : done + length] = records[name]
            done += length
        return columns


@contextmanager
def row_store() -> Iterator[RowStore]:
    with SpooledTemporaryFile(_IN_MEMORY) as stream:
        yield RowStore(stream)
