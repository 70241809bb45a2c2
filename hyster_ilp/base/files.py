"""Reading text, and writing output whole or not at all."""

import os
from collections.abc import Iterator
from contextlib import contextmanager
from importlib.resources import files
from pathlib import Path
from typing import TextIO

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.ledger import check_output as check_output
from hyster_ilp.base.ledger import check_replaceable, note_written
from hyster_ilp.base.ledger import note_input as note_input

MAX_BYTES = 4 * 10**9
_ENCODINGS = ["utf_8", "utf_16", "cp1252"]


def shipped(folder: str, name: str = "") -> Path:
    """A file or folder that is installed with the package, such as `shipped("background", "physics.lp")`."""
    path = Path(str(files(f"hyster_ilp.{folder}"))) / name
    note_input(path)
    return path


def read_bytes(path: Path) -> bytes:
    note_input(path)
    try:
        if path.stat().st_size > MAX_BYTES:
            raise HysterError(
                f"{path}: is larger than {MAX_BYTES // 10**9} GB, which is the most that is read. Split it."
            )
        return path.read_bytes()
    except OSError as error:
        raise HysterError(f"{path}: cannot be read ({error.strerror}).") from None
    except ValueError:
        raise HysterError(f"{path!r}: cannot be the name of a file.") from None


def read_text(path: Path) -> str:
    content = read_bytes(path)
    text = content.decode() if content.isascii() and b"\0" not in content else _decoded(content, path)
    return text.replace("\r\n", "\n").replace("\r", "\n") if "\r" in text else text


def _decoded(content: bytes, path: Path) -> str:
    from charset_normalizer import from_bytes

    # With nothing to judge the language by, the first encoding that fits wins. A guess would garble short files.
    decoded = from_bytes(
        content, steps=1, chunk_size=1, threshold=99, cp_isolation=_ENCODINGS, preemptive_behaviour=False
    ).best()
    if decoded is None:
        raise HysterError(f"{path}: is not a text file. Save it as UTF-8.")
    return str(decoded)


@contextmanager
def writing(path: Path) -> Iterator[TextIO]:
    """Open a file that replaces `path` only once it is complete, and never if that is an input or write-protected."""
    check_replaceable(path)
    try:
        if path.exists() and not path.is_file():  # a pipe or a device must not be replaced
            with path.open("w", encoding="utf-8", newline="") as stream:
                yield stream
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        partial = target.with_name(f".{os.urandom(8).hex()}.partial")  # its own name may be as long as names can be
        try:
            with partial.open("x", encoding="utf-8", newline="") as stream:
                if target.exists():
                    partial.chmod(target.stat().st_mode)
                yield stream
            partial.replace(target)
            note_written(path)
        finally:
            partial.unlink(missing_ok=True)
    except OSError as error:
        raise HysterError(f"{path}: cannot be written ({error.strerror}).") from None


def exists(name: str | os.PathLike[str]) -> bool:
    """Text that could not name a file, such as a long setting, names none."""
    return os.path.exists(name)  # noqa: PTH110  # Path.exists raises for such text


def write_text(path: Path, text: str) -> None:
    with writing(path) as stream:
        stream.write(text)


def write_bytes(path: Path, content: bytes) -> None:
    with writing(path) as stream:
        stream.buffer.write(content)


def new_folder(path: Path) -> None:
    """Make a folder for output, unless it would mix with files that are already there."""
    try:
        path.mkdir(parents=True, exist_ok=True)
        occupied = any(path.iterdir())
    except OSError as error:
        raise HysterError(f"{path}: cannot be used as a folder ({error.strerror}).") from None
    if occupied:
        raise HysterError(f"{path}: is not empty. Name a new folder.")
