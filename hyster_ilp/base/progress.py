"""Progress of long work. The library only reports it; whoever listens decides what to show."""

from collections.abc import Callable, Iterable, Iterator
from contextvars import ContextVar
from typing import TypeVar

Item = TypeVar("Item")
Listener = Callable[[str, int, int], None]  # what is being done, steps finished, steps in all

listener: ContextVar[Listener | None] = ContextVar("listener", default=None)


def reporting(items: Iterable[Item], what: str, total: int) -> Iterator[Item]:
    """`total` may be an estimate."""
    tell = listener.get()
    for finished, item in enumerate(items, start=1):
        yield item
        if tell:
            tell(what, min(finished, total), total)
    if tell:
        tell(what, total, total)
