import os
import signal
import subprocess
import sys
import threading
import time
import warnings
from functools import partial

import psutil
import pytest

from hyster_ilp.base import executor
from hyster_ilp.base.errors import HysterError, HysterWarning, warn
from hyster_ilp.base.executor import run_all


def slowly(number):
    time.sleep(0.02)
    return number, os.getpid()


def complain(number):
    warn("Of every piece.")
    warnings.warn("From the user's own code.", FutureWarning, stacklevel=1)
    if number == 5:
        raise HysterError("Of the last.")
    return number


def die(mark, number):
    """Without a mark to leave, it dies every time."""
    if number == 3 and not (mark and mark.exists()):
        if mark:
            mark.touch()
        os.kill(os.getpid(), signal.SIGKILL)
    return number


@pytest.fixture(autouse=True)
def no_process_is_left():
    before = set(psutil.Process().children())
    yield
    left = set(psutil.Process().children()) - before
    assert all("resource_tracker" in " ".join(child.cmdline()) for child in left)  # loky's, which end with us


def test_by_default_only_long_work_leaves_this_process(monkeypatch):
    monkeypatch.setattr(executor, "cores", lambda: 2)
    assert {pid for _, pid in run_all(slowly, range(3), "", None)} == {os.getpid()}
    monkeypatch.setattr(executor, "_WORTH_A_PROCESS", 0.02)
    numbers, pids = zip(*run_all(slowly, range(20), "", None), strict=True)
    assert numbers == tuple(range(20))
    assert len(set(pids)) == 3


def test_workers_warn_once_and_their_errors_come_in_order():
    found = []
    with warnings.catch_warnings(record=True, action="always") as caught, pytest.raises(HysterError, match="the last"):
        found.extend(run_all(complain, range(6), "", 2))
    assert found == [0, 1, 2, 3, 4]
    assert [item.category for item in caught] == [HysterWarning, FutureWarning]


def test_a_killed_worker_is_replaced(tmp_path):
    with pytest.warns(HysterWarning, match="nothing was lost"):
        assert list(run_all(partial(die, tmp_path / "mark"), range(9), "", 2)) == list(range(9))


def test_work_that_kills_every_worker_is_an_error():
    with pytest.raises(HysterError, match="died on the same work"):
        list(run_all(partial(die, None), range(9), "", 2))


def test_busy_workers_are_stopped_when_the_caller_gives_up():
    results = run_all(time.sleep, [0, 600, 600, 600], "", 2)
    assert next(results) is None
    results.close()


# It has no guard, and starts its processes through a launcher, as a virtual environment does on Windows.
SCRIPT = """
import os, sys, threading, time
sys.executable = os.path.abspath("launcher")
from hyster_ilp.base.executor import run_all
from hyster_ilp.base.processes import call_apart
print("once", call_apart(abs, -3), *run_all(lambda number: number * 2, range(4), "", 2), flush=True)
threading.Thread(target=call_apart, args=(exec, "import os, time; os.mkdir('apart'); time.sleep(600)")).start()
list(run_all(lambda number: (os.mkdir(str(number)), time.sleep(600)), range(2), "", 2))
"""


def test_processes_work_behind_a_launcher_and_end_with_a_killed_script(tmp_path):
    (tmp_path / "launcher").write_text(f'#!/bin/sh\n"{sys.executable}" "$@"\nexit $?\n')
    (tmp_path / "launcher").chmod(0o755)
    (tmp_path / "script.py").write_text(SCRIPT)
    (tmp_path / "random.py").write_text("raise SystemExit('taken for the standard module')")
    with subprocess.Popen(
        [sys.executable, "-P", "script.py"], cwd=tmp_path, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True
    ) as script:
        while script.poll() is None and not all((tmp_path / mark).exists() for mark in ("apart", "0", "1")):
            time.sleep(0.02)
        script.kill()
        printed, said = script.communicate(timeout=30)  # the pipes close only when every process has ended
    assert printed == "once 3 0 2 4 6\n"
    assert "Traceback" not in said


def die_while_replying(mark, number):
    """The first time, it is killed once its long reply is under way."""
    if number == 1 and not mark.exists():
        mark.touch()
        me = psutil.Process()
        size = me.io_counters().write_chars

        def kill():
            while me.io_counters().write_chars == size:  # the reply's length is written first
                pass
            me.kill()

        threading.Thread(target=kill).start()
        return bytes(200_000_000)
    return number


def test_a_worker_that_dies_halfway_through_its_reply_is_replaced(tmp_path):
    with pytest.warns(HysterWarning, match="nothing was lost"):
        assert list(run_all(partial(die_while_replying, tmp_path / "mark"), range(3), "", 2)) == [0, 1, 2]
