"""What the library raises and warns of."""

import difflib
import warnings
from collections.abc import Iterable, Sequence


class HysterError(Exception):
    """A problem that the user can fix. The message gives the place, the cause and what to do."""


class Incomplete(HysterError):
    """Some files of a batch failed, and the rest were done."""

    def __init__(self, message: str, failures: dict[str, str]) -> None:
        super().__init__(message)
        self.failures = failures


class WorkersDied(HysterError):
    def __init__(self) -> None:
        super().__init__("Several workers in turn died on the same work. If memory ran out, use fewer jobs.")


class HysterWarning(UserWarning):
    """Something that the user should know of a result."""


def warn(message: str) -> None:
    warnings.warn(message, HysterWarning, stacklevel=2)


def suggest(name: str, known: Iterable[str]) -> str:
    """A sentence to append to a message, with the nearest known name or else a few of them."""
    names = sorted(set(known))
    if nearest := difflib.get_close_matches(name, names, n=1):
        return f" Did you mean {nearest[0]}?"
    return f" Known: {some(names, 10)}." if names else ""


def some(names: Sequence[str], most: int = 5) -> str:
    """The first few names, and how many more there are."""
    rest = f" and {len(names) - most:,} more" if len(names) > most else ""
    return ", ".join(names[:most]) + rest


def counted(number: int, noun: str) -> str:
    return f"{number:,} {noun}{'' if number == 1 else 's'}"
