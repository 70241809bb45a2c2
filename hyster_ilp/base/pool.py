"""Workers on this machine.

The standard library's pool gives up all its work when one worker dies, and cannot stop those that are busy.
"""

import os
from concurrent.futures import Future, ThreadPoolExecutor
from functools import partial
from queue import SimpleQueue
from typing import Any

from hyster_ilp.base.child import Child, Died
from hyster_ilp.base.errors import HysterWarning, WorkersDied
from hyster_ilp.base.tasks import Outcome, Task

_REPLACED = "A worker process ended early. Another took its place, and nothing was lost."


class Pool:
    """A thread waits on each process."""

    def __init__(self, task: Task, size: int) -> None:
        self.size, self._closed = size, False
        self._new = partial(Child, task, may_fork=True)
        self._children = [self._new() for _ in range(size)]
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
                    outcome: Outcome[Any] = self._children[index](piece)
                    return Outcome(outcome.value, [*remarks, *outcome.warnings])
                except Died:
                    self._replace(index)
            raise WorkersDied
        finally:
            self._idle.put(index)

    def _replace(self, index: int) -> None:
        if not self._closed:
            dead, self._children[index] = self._children[index], self._new()
            dead.close()
        if self._closed:
            raise Died

    def close(self) -> None:
        self._closed = True
        self._threads.shutdown(wait=False, cancel_futures=True)
        for child in self._children:
            child.kill()
        self._threads.shutdown()
        for child in self._children:
            child.close()


def cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
