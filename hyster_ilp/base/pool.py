"""Workers on this machine, which loky starts. Unlike multiprocessing, it does not run the user's script again.

An executor gives up all its work when one of its workers dies, so each worker has an executor to itself.
"""

import multiprocessing
import os
import signal
import threading
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager
from queue import SimpleQueue
from typing import Any

from joblib.externals import loky

from hyster_ilp.base.errors import HysterWarning, WorkersDied
from hyster_ilp.base.processes import collect_seldom, end_with_pipe
from hyster_ilp.base.tasks import Outcome, Task

_REPLACED = "A worker process ended early. Another took its place, and nothing was lost."
_task: Task  # in a worker


class Pool:
    """A thread waits on each worker, and gives it the next piece."""

    def __init__(self, task: Task, size: int) -> None:
        task.pack()
        self.size, self._task = size, task
        self._lifeline, self._held = multiprocessing.Pipe(duplex=False)  # the workers end when `_held` is closed
        self._starting = threading.Lock()
        self._executors: dict[int, Any] = {}
        self._idle: SimpleQueue[int] = SimpleQueue()
        for index in range(size):
            self._idle.put(index)
        self._threads = ThreadPoolExecutor(size)

    def submit(self, piece: object) -> Future[Outcome[Any]]:
        return self._threads.submit(self._run, piece)

    def result(self, future: Future[Outcome[Any]]) -> Outcome[Any]:
        return future.result()

    def _run(self, piece: object) -> Outcome[Any]:
        index = self._idle.get()
        try:
            for remarks in ([], [(_REPLACED, HysterWarning)]):
                try:
                    outcome: Outcome[Any] = self._hand_to(index, piece).result()
                    return Outcome(outcome.value, [*remarks, *outcome.warnings])
                except (loky.BrokenProcessPool, BrokenPipeError):
                    with self._starting:
                        self._executors.pop(index).shutdown()
            raise WorkersDied
        finally:
            self._idle.put(index)

    def _hand_to(self, index: int, piece: object) -> Any:
        with self._starting, _worker_environment():
            if self._held.closed:
                raise WorkersDied
            if index not in self._executors:
                arguments = (self._task, self._lifeline)
                self._executors[index] = loky.ProcessPoolExecutor(1, initializer=_begin, initargs=arguments)
            return self._executors[index].submit(_work, piece)

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._starting:
            self._held.close()
        self._threads.shutdown()
        for executor in self._executors.values():
            executor.shutdown(kill_workers=True)
        self._lifeline.close()


@contextmanager
def _worker_environment() -> Iterator[None]:
    """A file such as `random.py` in the user's folder must not stand in for a module while a process starts."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


def _begin(task: Task, lifeline: Any) -> None:
    global _task
    _task = task
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the owner
    collect_seldom()
    end_with_pipe(lifeline.recv_bytes)


def _work(piece: object) -> Outcome[Any]:
    return _task(piece)
