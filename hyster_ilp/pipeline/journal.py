"""Finished work, kept on disk so that it takes no memory and survives an interruption."""

import hashlib
import os
import sqlite3
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from hyster_ilp.base.errors import HysterError

# With a write-ahead log a record need not wait for the disk, and a power cut can lose only the latest ones.
_SETUP = """
pragma locking_mode = exclusive; pragma journal_mode = wal; pragma synchronous = normal;
create table if not exists parts (key text, part text, content blob, primary key (key, part));
"""


def stamp(path: str | Path) -> str:
    """It differs once the file has changed. The time of the last change of status cannot be set back."""
    try:
        status = os.stat(path)  # noqa: PTH116
    except OSError:
        return f"{path} is missing"
    return f"{path} {status.st_size} {status.st_mtime_ns} {status.st_ctime_ns}"


def digest(*things: object) -> str:
    return hashlib.sha256(repr(things).encode()).hexdigest()[:32]


class Journal:
    """Records with named parts. A record is stored whole or not at all. With no path, it lasts only until closed."""

    def __init__(self, path: Path | None) -> None:
        self.path = path
        with self._errors():
            if path:
                path.parent.mkdir(parents=True, exist_ok=True)
            self._database = sqlite3.connect(path or "", timeout=0)
            try:
                self._database.executescript(_SETUP)
            except sqlite3.Error:
                self._database.close()
                raise

    def __bool__(self) -> bool:
        with self._errors():
            return self._database.execute("select 1 from parts").fetchone() is not None

    def put(self, records: Mapping[str, Mapping[str, bytes]]) -> None:
        rows = [(key, *part) for key, parts in records.items() for part in parts.items()]
        with self._errors(), self._database:
            self._database.executemany("delete from parts where key=?", zip(records))
            self._database.executemany("insert into parts values (?,?,?)", rows)

    def get(self, key: str, part: str) -> bytes | None:
        with self._errors():
            row = self._database.execute("select content from parts where key=? and part=?", (key, part)).fetchone()
        return bytes(row[0]) if row else None

    def close(self, keep: bool) -> None:
        self._database.close()
        if self.path and not keep:
            for path in (self.path, Path(f"{self.path}-wal")):
                path.unlink(missing_ok=True)

    @contextmanager
    def _errors(self) -> Iterator[None]:
        where = self.path or "A temporary file"
        try:
            yield
        except (OSError, sqlite3.OperationalError) as error:
            if getattr(error, "sqlite_errorcode", None) == sqlite3.SQLITE_BUSY:
                raise HysterError(
                    f"{where}: another run is using it. Wait for that, or choose another --out."
                ) from None
            cause = error.strerror if isinstance(error, OSError) else error
            raise HysterError(f"{where}: cannot be written ({cause}). Is the disk full or read-only?") from None
        except sqlite3.DatabaseError:
            raise HysterError(f"{where}: the record of finished work is damaged. Delete it to start afresh.") from None
