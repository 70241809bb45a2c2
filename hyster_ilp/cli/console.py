"""What a person sees: tables on standard output; warnings and progress on standard error."""

import json
import sys
import time
import warnings
from collections.abc import Iterable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterWarning, Incomplete
from hyster_ilp.base.progress import listener

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

_QUIET_FOR = 1.0  # seconds


def complain(message: str) -> None:
    print(message, file=sys.stderr)


def print_json(content: object) -> None:
    print(json.dumps(content, indent=2))


def incompleteness(error: Incomplete | None) -> dict[str, object]:
    """For a summary in JSON."""
    return {"failed": error.failures} if error else {}


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """The first column is a name, and the others are numbers."""
    lines = [list(header), *([_cell(value) for value in row] for row in rows)]
    widths = [max(len(line[column]) for line in lines) for column in range(len(header))]
    for name, *numbers in lines:
        print("  ".join([name.ljust(widths[0]), *map(str.rjust, numbers, widths[1:])]).rstrip())


def _cell(value: object) -> str:
    if isinstance(value, float):
        return f"{value:.3f}" if abs(value) <= 1 else f"{value:.1f}"
    return f"{value:,}" if isinstance(value, int) else "" if value is None else str(value)


def percent(share: float | None) -> str | None:
    return None if share is None else f"{share:.1%}"


@contextmanager
def for_a_person() -> Iterator[None]:
    """Show each warning once as a line, and progress bars once work on a terminal has taken a while."""
    shown = set()

    def show(message: Warning | str, *_: object, **__: object) -> None:
        if str(message) not in shown:
            shown.add(str(message))
            complain(f"warning: {message}")

    with warnings.catch_warnings(action="always", category=HysterWarning), ExitStack() as stack:
        warnings.showwarning = show
        if sys.stderr.isatty():
            bars = _Bars()
            stack.callback(bars.close)
            stack.callback(listener.reset, listener.set(bars.update))
        yield


class _Bars:
    def __init__(self) -> None:
        self._started = time.monotonic()
        self._progress: Progress | None = None
        self._tasks: dict[str, TaskID] = {}

    def update(self, what: str, finished: int, total: int) -> None:
        if finished >= total:
            if self._progress and what in self._tasks:
                self._progress.remove_task(self._tasks.pop(what))
            if not self._tasks:
                self.close()
        elif time.monotonic() - self._started > _QUIET_FOR:
            from rich.console import Console
            from rich.progress import Progress

            if self._progress is None:
                self._progress = Progress(console=Console(stderr=True), transient=True, redirect_stdout=False)
                self._progress.start()
            if what not in self._tasks:
                self._tasks[what] = self._progress.add_task(what)
            self._progress.update(self._tasks[what], completed=finished, total=total)

    def close(self) -> None:
        if self._progress:
            self._progress.stop()
        self._progress = None
