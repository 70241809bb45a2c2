"""Calling a function in a process of its own, for code that may crash or never return.

Small jobs need this too, so it is a plain subprocess: loky's first worker costs 0.4 s of processor time to start.
"""

import atexit
import gc
import os
import pickle
import queue
import subprocess
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import suppress
from typing import Any, TypeVar

Result = TypeVar("Result")
_SERVE = f"import pickle, sys; sys.path[:] = pickle.load(sys.stdin.buffer); from {__name__} import serve; serve()"
_idle: dict[int, list["subprocess.Popen[bytes]"]] = {}  # by owner, since a fork must not use its parent's


class Died(Exception):
    """The process ended before it replied."""


def call_apart(
    function: Callable[[Any], Result], argument: object, keep: Callable[[Result], bool] = lambda _: True
) -> Result:
    """`function(argument)`. Its process is kept for the next call if `keep` says so of the result, or else killed."""
    idle, request = _idle.setdefault(os.getpid(), []), pickle.dumps(pickle.dumps((function, argument)))
    try:
        process = idle.pop()
    except IndexError:
        # In a process group of its own, since Ctrl-C is for the caller.
        command, request = [sys.executable, "-P", "-c", _SERVE], pickle.dumps(sys.path) + request
        process = subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE, process_group=0)
    assert process.stdin
    assert process.stdout
    is_sound = False
    try:
        process.stdin.write(request)
        process.stdin.flush()
        result: Result = pickle.load(process.stdout)
        is_sound = keep(result)
        return result
    except (EOFError, OSError, pickle.UnpicklingError):
        raise Died from None
    finally:
        (idle.append if is_sound else _kill)(process)


def _kill(process: "subprocess.Popen[bytes]") -> None:
    with suppress(OSError), process:
        process.kill()


@atexit.register
def _dismiss() -> None:
    for process in _idle.pop(os.getpid(), []):
        _kill(process)


def serve() -> None:
    """What the other process does, until its caller has gone."""
    collect_seldom()
    replies = os.fdopen(os.dup(1), "wb")
    os.dup2(2, 1)  # what the function prints must not pass for a reply
    with suppress(BrokenPipeError):
        for function, argument in map(pickle.loads, requests_until_closed(lambda: pickle.load(sys.stdin.buffer))):
            replies.write(pickle.dumps(function(argument)))
            replies.flush()


def requests_until_closed(receive: Callable[[], bytes]) -> Iterator[bytes]:
    """This process ends, however busy, when the pipe from its owner closes, as it does even if the owner is killed.

    The parent's process id would not tell: where `python.exe` is a launcher, the parent is not the owner.
    """
    requests = queue.SimpleQueue[bytes]()

    def listen() -> None:
        with suppress(EOFError, OSError, pickle.UnpicklingError):
            while True:
                requests.put(receive())
        os._exit(1)

    threading.Thread(target=listen, daemon=True).start()
    return iter(requests.get, None)


def collect_seldom() -> None:
    """For our own processes only. Reading makes many objects and few cycles, so looking for cycles is mostly waste."""
    gc.set_threshold(200_000, 50, 1000)
