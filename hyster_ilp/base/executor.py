"""The one place where independent pieces of work are handed out: to this process, to a pool, or to a cluster."""

import os
import time
from collections import deque
from collections.abc import Callable, Generator, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import chain, islice
from typing import Any, Generic, Protocol, Self, TypeVar

from hyster_ilp.base.progress import reporting
from hyster_ilp.base.tasks import CannotTravel, Outcome, Task, in_worker

Piece = TypeVar("Piece")
Result = TypeVar("Result")
MOST_BY_DEFAULT = 4  # processes
_WORTH_A_PROCESS = 1.5  # seconds of work; a worker takes about half a second to start
_AHEAD = 3  # pieces that are out for each worker. So results do not pile up, however many pieces there are


@dataclass(frozen=True)
class Cluster:
    scheduler: str


Jobs = int | Cluster | None  # a number of processes; with None, as many as pay


class _Workers(Protocol):
    size: int

    def submit(self, piece: object) -> Any: ...
    def result(self, future: Any) -> Outcome[Any]: ...
    def close(self) -> None: ...


def run_all(
    work: Callable[[Piece], Result], pieces: Sequence[Piece], what: str, jobs: Jobs = 1
) -> Generator[Result, None, None]:
    """The result of each piece, in order."""
    with Executor(work, jobs) as executor:
        yield from executor.map(pieces, what)


class Executor(Generic[Piece, Result]):
    """Workers start when they are first needed, and each keeps its own copy of `work` until the end."""

    def __init__(self, work: Callable[[Piece], Result], jobs: Jobs, most_by_default: int = MOST_BY_DEFAULT) -> None:
        self._most_by_default = most_by_default
        self._work, self._jobs = work, 1 if in_worker.get() else jobs
        self._workers: _Workers | None = None
        self._warned: set[object] = set()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        if self._workers:
            self._workers.close()

    def map(self, pieces: Iterable[Piece], what: str, expected: int | None = None) -> Iterator[Result]:
        """Pieces are taken only as they are needed. If they are no sequence, say about how many are `expected`."""
        if expected is None:
            pieces = list(pieces)
            expected = len(pieces)
        return reporting(self._results(iter(pieces), expected), what, expected)

    def _results(self, pieces: Iterator[Piece], expected: int) -> Iterator[Result]:
        pace = 0.0
        for done, piece in enumerate(pieces):
            if workers := self._workers or self._start(expected - done, pace):
                self._workers = workers
                yield from self._handed_out(workers, chain([piece], pieces))
                return
            started = time.perf_counter()
            result = self._work(piece)
            pace = (time.perf_counter() - started) / (1 if done else 2)  # the first also pays for imports and caches
            yield result

    def _start(self, left: int, pace: float) -> _Workers | None:
        if isinstance(self._jobs, Cluster):
            from hyster_ilp.base.cluster import DaskWorkers

            return DaskWorkers(Task(self._work), self._jobs.scheduler)
        wanted = min(self._jobs or min(int(left * pace / _WORTH_A_PROCESS), self._most_by_default, cores()), left)
        if wanted < 2:
            return None

        from multiprocessing import current_process

        from hyster_ilp.base.pool import Pool

        try:
            if not current_process().daemon:  # a worker of the user's own pool may start no processes
                return Pool(Task(self._work), wanted)
        except CannotTravel:
            if self._jobs:
                raise
        self._jobs = 1
        return None

    def _handed_out(self, workers: _Workers, pieces: Iterable[Piece]) -> Iterator[Result]:
        waiting: deque[Any] = deque()
        while True:
            waiting.extend(map(workers.submit, islice(pieces, max(_AHEAD * workers.size - len(waiting), 0))))
            if not waiting:
                return
            outcome = workers.result(waiting.popleft())
            new = [warning for warning in outcome.warnings if warning not in self._warned]
            self._warned.update(new)
            yield replace(outcome, warnings=new).result()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
