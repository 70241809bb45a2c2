"""Reading and writing JSON, with errors that name the file."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import orjson

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_bytes, write_text


def read_json(path: Path) -> Any:
    content = read_bytes(path)
    try:
        encoding = json.detect_encoding(content)
        return orjson.loads(content if encoding == "utf-8" and content.isascii() else content.decode(encoding))
    except UnicodeDecodeError:
        raise HysterError(f"{path}: is not Unicode text, which JSON must be. Save it as UTF-8.") from None
    except orjson.JSONDecodeError as error:
        raise HysterError(
            f"{path}:{error.lineno}: not valid JSON at column {error.colno} ({error.msg}). Is the file cut short?"
        ) from None


def write_json(path: Path, content: object) -> None:
    write_text(path, orjson.dumps(content, option=orjson.OPT_APPEND_NEWLINE).decode())


@contextmanager
def expecting(path: Path, layout: str) -> Iterator[None]:
    """Report a missing key or a value of the wrong type as a fault in the file."""
    try:
        yield
    except KeyError as error:
        raise HysterError(f"{path}: not {layout}: {error} is missing.") from None
    except (TypeError, ValueError, IndexError, AttributeError, OverflowError) as error:
        raise HysterError(f"{path}: not {layout}: {error}.") from None
