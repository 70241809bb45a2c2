"""A pool, and a real Dask cluster on loopback, give the results of one process."""

import json
import os
import signal
import socket
import subprocess
import sys
from functools import partial
from itertools import islice
from pathlib import Path

import pytest
from numpy.random import default_rng

import hyster_ilp
from hyster_ilp.api.settings import load_settings
from hyster_ilp.base import cluster
from hyster_ilp.base.executor import Cluster, run_all
from hyster_ilp.engine import detection
from hyster_ilp.learning.table import extensions
from hyster_ilp.pipeline import pieces
from hyster_ilp.space import MEASURES
from tests.perception.conftest import vision  # noqa: F401

_CLUSTER = """
import logging, sys
from distributed import LocalCluster
with LocalCluster(
    n_workers=2, threads_per_worker=1, host="127.0.0.1", dashboard_address=None, silence_logs=logging.CRITICAL,
    scheduler_kwargs={"dashboard": False, "dashboard_address": "127.0.0.1:0"}, worker_dashboard_address=None,
    local_directory=".",
) as cluster:
    print(cluster.scheduler_address, flush=True)
    sys.stdin.read()
"""


@pytest.fixture(scope="module")
def scheduler(tmp_path_factory):
    """In a process and a folder of its own, as a user's would be."""
    with subprocess.Popen(
        [sys.executable, "-c", _CLUSTER],
        cwd=tmp_path_factory.mktemp("cluster"),
        stdin=subprocess.PIPE,
        stdout=subprocess.PIPE,
        text=True,
    ) as process:
        yield process.stdout.readline().strip()


@pytest.fixture(params=["pool", "dask"])
def workers(request, monkeypatch):
    """Settings. The pieces are made small, so that little data is shared out."""
    monkeypatch.setattr(pieces, "FILES_IN_A_PIECE", 7)
    monkeypatch.setattr(detection, "_SCENES_IN_A_BATCH", 7)
    monkeypatch.setattr(extensions, "_WORTH_SHARING", 1)
    monkeypatch.setattr(extensions, "_ROWS_AT_ONCE", 2000)
    return (
        ["jobs=2"]
        if request.param == "pool"
        else ["executor=dask", f"scheduler={request.getfixturevalue('scheduler')}"]
    )


@pytest.mark.parametrize(
    "command",
    [
        "detect data/tracks",
        "answer data/tracks --questions few.json",
        "learn data/tracks --event collision --modes modes.pl --background crowd.lp",
        "tune data/tracks --rules hyster2 tuning.only=[contact] tuning.rounds=1",
    ],
    ids=lambda command: command.split()[0],
)
def test_workers_change_no_result(hyster, simulated, workers, command):
    Path("data").symlink_to(simulated)
    Path("few.json").write_text(json.dumps(json.loads((simulated / "questions.json").read_text())[::5]))
    Path("crowd.lp").write_text("crowded(T) :- time(T), #count { A : on_camera(A,T) } > 3.")
    Path("modes.pl").write_text(
        ":- modeh(1, happens(collision(+object,+object), +time)).\n:- modeb(1, crowded(+time)).\n"
        ":- modeb(1, distance(+object,+object,+time,-value)).\n:- modeb(1, push(+object,+object,+time,-value))."
    )
    hyster(*command.split(), "--out", "alone", "jobs=1")
    hyster(*command.split(), "--out", "shared", *workers)
    assert Path("shared").read_text() == Path("alone").read_text()


def test_workers_know_the_users_measures_and_pass_on_warnings(simulation, workers, tmp_path, request):
    request.addfinalizer(partial(MEASURES.pop, "process"))

    @hyster_ilp.measure("", scale=1)
    def process(track):
        return 0 * track.position()[0] + os.getpid()

    rules = tmp_path / "r.lp"
    rules.write_text(
        f"happens(elsewhere(A),0) :- process(A,0,P), P != {os.getpid()}.\nhappens(e,T) :- time(T), 1/T > 5."
    )
    with pytest.warns(hyster_ilp.HysterWarning, match="r.lp:2: an operation is undefined") as caught:
        found = hyster_ilp.detect(simulation.scenes, rules, settings=load_settings(workers))
    assert len(caught) == 1
    assert {event.scene for event in found} == {scene.name for scene in simulation.scenes}


def test_videos_are_shared_out_and_resumed(hyster, vision, simulation, workers):  # noqa: F811
    from hyster_ilp.domains.clevrer.vision.filming import film
    from hyster_ilp.perception.video import write_video

    for number, scene in enumerate(simulation.scenes[:2]):
        Path("videos").mkdir(exist_ok=True)
        write_video(Path(f"videos/{number}.mp4"), islice(film(scene, default_rng(0)), 6), (480, 320), 25)
    hyster("perceive", "videos", "--out", "alone.csv")
    Path("videos/2.mp4").write_text("Not a video.")
    assert "2.mp4" in hyster("perceive", "videos", "--out", "shared.csv", *workers, fails=True).err
    Path("videos/2.mp4").unlink()
    assert "Resumed: 2 files" in hyster("perceive", "videos", "--out", "shared.csv").err
    assert Path("shared.csv").read_text() == Path("alone.csv").read_text()


def test_dask_survives_a_killed_worker(scheduler, tmp_path):
    def work(number):
        if number == 3 and not (tmp_path / "mark").exists():
            (tmp_path / "mark").touch()
            os.kill(os.getpid(), signal.SIGKILL)
        return number

    assert list(run_all(work, range(12), "", Cluster(scheduler))) == list(range(12))
    assert (tmp_path / "mark").exists()


def test_a_scheduler_that_is_not_there_is_named(hyster, simulated, monkeypatch):
    monkeypatch.setattr(cluster, "PATIENCE", 0.3)
    with socket.socket() as ours:  # it is bound, and does not listen
        ours.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{ours.getsockname()[1]}"
        outcome = hyster("detect", simulated / "tracks", "executor=dask", f"scheduler={address}", fails=True)
    assert outcome.err.startswith(f"error: The Dask scheduler at {address} cannot be used")
    assert "takes both" in hyster("detect", simulated / "tracks", "executor=dask", fails=True).err
