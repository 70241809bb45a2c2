import os
import signal
import time
import warnings
from functools import partial

import psutil
import pytest

from hyster_ilp.base import executor, pool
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
    assert set(psutil.Process().children()) <= before


def test_by_default_only_long_work_leaves_this_process(monkeypatch):
    monkeypatch.setattr(pool, "cores", lambda: 2)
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
