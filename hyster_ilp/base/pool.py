"""Workers on this machine, which loky starts. Unlike multiprocessing, it does not run the user's script again.

Each has a pipe of its own, which closes when either side dies. loky's executor, like the standard one, gives up all
its work when one worker dies, and waits for ever if that worker was halfway through a reply.
"""

import os
import pickle
import signal
from collections.abc import Iterator
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import contextmanager, suppress
from queue import SimpleQueue
from threading import Lock
from typing import Any

from joblib.externals.loky.backend import get_context

from hyster_ilp.base.errors import HysterWarning, WorkersDied
from hyster_ilp.base.processes import collect_seldom, requests_until_closed
from hyster_ilp.base.tasks import Outcome, Task

_REPLACED = "A worker process ended early. Another took its place, and nothing was lost."


class Pool:
    """A thread waits on each worker, and gives it the next piece."""

    def __init__(self, task: Task, size: int) -> None:
        task.pack()
        self.size, self._task = size, task
        self._starting, self._is_closed = Lock(), False
        self._started: list[tuple[Any, Any]] = []  # each process, and our end of its pipe
        self._idle: SimpleQueue[Any] = SimpleQueue()  # pipes; None stands for a worker that is yet to be started
        for _ in range(size):
            self._idle.put(None)
        self._threads = ThreadPoolExecutor(size)

    def submit(self, piece: object) -> Future[Outcome[Any]]:
        return self._threads.submit(self._run, piece)

    def result(self, future: Future[Outcome[Any]]) -> Outcome[Any]:
        return future.result()

    def _run(self, piece: object) -> Outcome[Any]:
        pipe = self._idle.get()
        try:
            for remarks in ([], [(_REPLACED, HysterWarning)]):
                with suppress(EOFError, OSError):
                    pipe = pipe or self._start()
                    pipe.send(piece)
                    outcome: Outcome[Any] = pipe.recv()
                    return Outcome(outcome.value, [*remarks, *outcome.warnings])
                pipe = None
            raise WorkersDied
        finally:
            self._idle.put(pipe)

    def _start(self) -> Any:
        context = get_context("loky")
        with self._starting, _safe_path():
            if self._is_closed:
                raise WorkersDied
            ours, theirs = context.Pipe()
            with theirs:
                process = context.Process(target=_serve, args=(theirs,), daemon=True)
                process.start()
            self._started.append((process, ours))
        ours.send(self._task)
        return ours

    def close(self) -> None:
        self._threads.shutdown(wait=False, cancel_futures=True)
        with self._starting:
            self._is_closed = True
        for process, _ in self._started:
            process.terminate()
        self._threads.shutdown()
        for process, pipe in self._started:
            pipe.close()
            process.join()


@contextmanager
def _safe_path() -> Iterator[None]:
    """A file such as `random.py` in the user's folder must not stand in for a module while a process starts."""
    was_set = "PYTHONSAFEPATH" in os.environ
    os.environ.setdefault("PYTHONSAFEPATH", "1")
    try:
        yield
    finally:
        if not was_set:
            del os.environ["PYTHONSAFEPATH"]


def _serve(pipe: Any) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the owner
    signal.signal(signal.SIGTERM, signal.SIG_DFL)  # the owner may ignore it, and stops us with it
    collect_seldom()
    requests = map(pickle.loads, requests_until_closed(pipe.recv_bytes))
    task = next(requests)
    with suppress(ConnectionError):
        for piece in requests:
            pipe.send(task(piece))
