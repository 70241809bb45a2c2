"""A process of our own that calls one function, and can be stopped at any moment."""

import atexit
import gc
import os
import pickle
import signal
import subprocess
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from typing import IO, Any, NoReturn, TypeVar

Result = TypeVar("Result")
_kept: dict[tuple[int, object], list["Child"]] = {}  # by process too, since a fork must not use its parent's
_THREADED = {"polars", "pyarrow", "torch"}  # a fork would inherit these libraries' locks without their threads
_BOOT = "import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); import hyster_ilp.base.child as c; c.boot()"


class Died(Exception):
    """The process ended before it replied."""


class Child:
    def __init__(self, function: Callable[[Any], Any], may_fork: bool = False) -> None:
        """A fork starts at once, and shares what is in memory. Otherwise the function is pickled."""
        self._process: _Fork | subprocess.Popen[bytes]
        self._greeting = b""
        if may_fork and can_fork():
            self._process = _Fork(function)
        else:  # unlike multiprocessing, this does not run the user's script again, and works inside a Dask worker
            self._greeting = b"".join(map(pickle.dumps, (sys.path, os.getpid(), function)))
            command = [sys.executable, "-P", "-c", _BOOT]
            self._process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)

    def __call__(self, argument: object) -> Any:
        requests, replies = self._process.stdin, self._process.stdout
        assert requests
        assert replies
        request, self._greeting = self._greeting + pickle.dumps(argument), b""
        try:
            requests.write(request)
            requests.flush()
            return pickle.load(replies)
        except (EOFError, OSError, pickle.UnpicklingError):
            raise Died from None

    def kill(self) -> None:
        """Any thread may call this, to end a call that another is waiting for."""
        self._process.kill()

    def close(self) -> None:
        self.kill()
        self._process.wait()
        for stream in filter(None, (self._process.stdin, self._process.stdout)):
            with suppress(OSError):
                stream.close()


def call_apart(
    function: Callable[[Any], Result], argument: object, keep: Callable[[Result], bool] = lambda _: True
) -> Result:
    """For code that may crash or never return. Its process is kept for the next call, if `keep` says so."""
    idle = _kept.setdefault((os.getpid(), function), [])
    try:
        child = idle.pop()
    except IndexError:
        child = Child(function)
    is_sound = False
    try:
        result: Result = child(argument)
        is_sound = keep(result)
        return result
    finally:
        (idle.append if is_sound else Child.close)(child)


@atexit.register
def _dismiss() -> None:
    for child in (child for (pid, _), idle in _kept.items() if pid == os.getpid() for child in idle):
        child.close()


def can_fork() -> bool:
    return sys.platform == "linux" and threading.active_count() == 1 and _THREADED.isdisjoint(sys.modules)


def collect_seldom() -> None:
    """For our own processes only. Reading makes many objects and few cycles, so looking for cycles is mostly waste."""
    gc.set_threshold(200_000, 50, 1000)


class _Fork:
    """What `Child` needs of `Popen`."""

    def __init__(self, function: Callable[[Any], Any]) -> None:
        (asked, asking), (told, telling), parent = os.pipe(), os.pipe(), os.getpid()
        self._pid: int | None = os.fork()
        if not self._pid:
            try:
                os.setpgid(0, 0)  # Ctrl-C is for the parent
                signal.signal(signal.SIGTERM, signal.SIG_DFL)
                _serve(function, os.fdopen(asked, "rb"), os.fdopen(telling, "wb"), parent)
            finally:
                os._exit(1)
        os.close(asked)
        os.close(telling)
        self.stdin, self.stdout = os.fdopen(asking, "wb"), os.fdopen(told, "rb")

    def kill(self) -> None:
        if self._pid:
            os.kill(self._pid, signal.SIGKILL)

    def wait(self) -> None:
        pid, self._pid = self._pid, None
        if pid:
            os.waitpid(pid, 0)


def boot() -> None:
    collect_seldom()
    requests, replies = sys.stdin.buffer, os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the function prints must not pass for a reply
    parent, function = pickle.load(requests), pickle.load(requests)
    _serve(function, requests, replies, parent)


def _serve(function: Callable[[Any], Any], requests: IO[bytes], replies: IO[bytes], parent: int) -> NoReturn:
    def follow_parent() -> None:
        while os.getppid() == parent:
            time.sleep(0.5)
        os._exit(1)

    threading.Thread(target=follow_parent, daemon=True).start()
    with suppress(EOFError, BrokenPipeError):
        while True:
            replies.write(pickle.dumps(function(pickle.load(requests))))
            replies.flush()
    os._exit(0)
