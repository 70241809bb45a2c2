"""The one record of the files that a job reads and means to write, so that no output ever replaces an input.

Files are compared by what they are on disk, so a link, a hard link or another spelling of a path is the same file.
Either may come first: an output is refused if it has been read, and a file is not read if it is to be replaced.
"""

import os
import stat
from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass, field
from pathlib import Path

from hyster_ilp.base.errors import HysterError

FilePath = str | os.PathLike[str]
_Identity = tuple[int, int]  # a file's device and number


@dataclass
class Ledger:
    inputs: set[str] = field(default_factory=set)  # absolute paths
    outputs: dict[_Identity, Path] = field(default_factory=dict)  # only those that exist can be lost
    written: set[str] = field(default_factory=set)  # what the job made itself, and so may read back and make again


# A command has its own. A Python program has one for all its calls, since what one call reads another may overwrite.
in_use: ContextVar[Ledger] = ContextVar("ledger", default=Ledger())  # noqa: B039


@contextmanager
def own_ledger(inputs: Iterable[str] = ()) -> Iterator[None]:
    token = in_use.set(Ledger(set(inputs)))
    try:
        yield
    finally:
        in_use.reset(token)


def note_input(path: FilePath) -> None:
    """Call it before opening any file of the user's. `read_bytes` and `read_text` do so themselves."""
    if output := as_output(path):
        raise _is_an_input(output)
    in_use.get().inputs.add(os.path.abspath(path))  # noqa: PTH100


def note_written(path: FilePath) -> None:
    in_use.get().written.add(os.path.abspath(path))  # noqa: PTH100


def as_output(path: FilePath) -> Path | None:
    """The name under which the job means to replace this file, if it does."""
    outputs = in_use.get().outputs
    output = outputs.get(identity) if outputs and (identity := _identity(path)) else None
    return output if output and _identity(output) == identity else None  # a deleted file's number is used again


def check_output(path: Path, inputs: Iterable[Path] = ()) -> None:
    """Announce an output before the work begins, so that the job stops as soon as it turns out to be an input."""
    for source in inputs:
        note_input(source)
    check_replaceable(path)
    if identity := _identity(path):
        in_use.get().outputs[identity] = path


def check_outputs(*paths: Path | None) -> None:
    """The same for all of a job's outputs, of which no two may be one file."""
    places = set()
    for path in filter(None, paths):
        check_output(path)
        if (place := _identity(path) or path.resolve()) in places and (path.is_file() or not path.exists()):
            raise HysterError(f"{path}: is named for two outputs. Give each its own file.")
        places.add(place)


def check_replaceable(path: Path) -> None:
    """Refuse a folder, an input, a write-protected file, and a place where no file can be made."""
    try:
        mode = path.stat().st_mode
    except FileNotFoundError:
        mode = None
    except OSError as error:
        raise HysterError(f"{path}: cannot be written ({error.strerror}).") from None
    if mode is not None and stat.S_ISDIR(mode):
        raise HysterError(f"{path}: is a folder. Name a file to write.")
    if mode is not None and not stat.S_ISREG(mode):  # a pipe or a device is written to, and loses nothing
        return
    if mode is not None:
        ledger = in_use.get()
        if _identity(path) in map(_identity, ledger.inputs - ledger.written):
            raise _is_an_input(path)
        # Renaming would replace it whatever its permissions, and to an administrator every file is accessible.
        if not (mode & (stat.S_IWUSR | stat.S_IWGRP | stat.S_IWOTH) and os.access(path, os.W_OK)):
            raise HysterError(f"{path}: is write-protected. Choose another output file, or allow writing to it.")
    folder = next(parent for parent in path.resolve().parents if parent.exists())
    if not os.access(folder, os.W_OK):
        raise HysterError(f"{path}: cannot be written, since the folder {folder} is write-protected.")


def _identity(path: FilePath) -> _Identity | None:
    try:
        status = os.stat(path)  # noqa: PTH116
    except (OSError, ValueError):
        return None
    return (status.st_dev, status.st_ino) if stat.S_ISREG(status.st_mode) else None


def _is_an_input(output: Path) -> HysterError:
    return HysterError(f"{output}: is an input of this job, and would be replaced. Choose another output file.")
