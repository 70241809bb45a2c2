"""Reading text, and writing output whole or not at all."""

import os
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from importlib.resources import files
from os.path import samestat
from pathlib import Path
from typing import TextIO

from hyster_ilp.base.errors import HysterError

MAX_BYTES = 4 * 10**9
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def shipped(folder: str, name: str = "") -> Path:
    """A file or folder that is installed with the package, such as `shipped("background", "physics.lp")`."""
    return Path(str(files(f"hyster_ilp.{folder}"))) / name


def read_bytes(path: Path) -> bytes:
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HysterError(
                f"{path}: is larger than {MAX_BYTES // 10**9} GB, which is the most that is read. Split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise HysterError(f"{path}: cannot be read ({error.strerror}).") from None


def read_text(path: Path) -> str:
    from charset_normalizer import from_bytes

    # With nothing to judge the language by, the first encoding that fits wins. A guess would garble short files.
    decoded = from_bytes(
        read_bytes(path), steps=1, chunk_size=1, threshold=99, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise HysterError(f"{path}: is not a text file. Save it as UTF-8.")
    return str(decoded).replace("\r\n", "\n").replace("\r", "\n")


def check_output(path: Path, inputs: Iterable[Path]) -> None:
    """Refuse, before any work is done, an output that cannot be written or is one of the inputs."""
    if path.is_dir():
        raise HysterError(f"{path}: is a folder. Name a file to write.")
    if path.exists():
        status = path.stat()
        for source in inputs:
            with suppress(OSError):
                if samestat(status, source.stat()):
                    raise HysterError(f"{path}: is an input of this command. Choose another output file.")


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """Open a file that replaces `path` only once it is complete."""
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("w", encoding="utf-8", newline="") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{target.name}.{os.getpid()}.partial")
        try:
            with partial.open("w", encoding="utf-8", newline="") as stream:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                yield stream
            partial.replace(target)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise HysterError(f"{path}: cannot be written ({error.strerror}).") from None


def write_text(path: Path, text: str) -> None:
    with writing(path) as stream:
        stream.write(text)


def new_folder(path: Path) -> None:
    """Make a folder for output, unless it would mix with files that are already there."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        occupied = any(path.iterdir())
    except OSError as error:
        raise HysterError(f"{path}: cannot be used as a folder ({error.strerror}).") from None
    if occupied:
        raise HysterError(f"{path}: is not empty. Name a new folder.")
