"""Aleph runs for real. So does FastLAS where it is installed; elsewhere its recorded output is replayed."""

import json
import os
import re
import shutil
import signal
import subprocess
import sys
import time
from dataclasses import replace
from pathlib import Path

import clingo
import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.engines.aleph import Aleph
from hyster_ilp.learning.engines.las import FastLas, Ilasp
from hyster_ilp.learning.engines.processes import EngineMissing
from hyster_ilp.learning.native import Native
from tests.learning.planting import labels_from, recovery, wandering

RECORDED = Path(__file__).with_name("recorded")
# The second needs an aggregate, so its facts have to come from clingo.
BACKGROUND = """
#const reach = 700.
close(A,B,T) :- distance(A,B,T,D), D < reach.
crowded(A,T) :- on_camera(A,T), #count { B : close(A,B,T) } >= 2.
"""
PLANTED = {
    "background": BACKGROUND + "happens(e(A),T) :- crowded(A,T), color(A,red).",
    "pair": BACKGROUND + "happens(e(A,B),T) :- close(A,B,T), speed(A,T,S), S >= 100.",
    "duration": BACKGROUND
    + "happens(start(e(A)),T) :- crowded(A,T). happens(end(e(A)),T) :- on_camera(A,T), not crowded(A,T).",
}


@pytest.fixture(scope="module")
def aleph():
    try:
        jobs.learn(
            wandering(0, 3), labels_from(PLANTED["pair"], wandering(0, 3)), ["e"], settings=Settings(learner=Aleph())
        )
    except EngineMissing as error:
        pytest.skip(f"needs Aleph: {error}")
    return Aleph()


@pytest.fixture
def fastlas():
    try:
        FastLas().check()
    except EngineMissing as error:
        pytest.skip(f"needs FastLAS: {error}")
    return FastLas()


@pytest.fixture
def native():
    return Native()


@pytest.fixture
def background(tmp_path):
    (tmp_path / "background.lp").write_text(BACKGROUND)
    return [tmp_path / "background.lp"]


@pytest.fixture
def stand_in(tmp_path, monkeypatch):
    """Put a shell script on the PATH in place of a program. The stand-in for clingo has Lua."""
    monkeypatch.setenv("PATH", f"{tmp_path / 'bin'}{os.pathsep}{os.environ['PATH']}")
    for variable in ("HYSTER_FASTLAS", "HYSTER_ILASP"):
        monkeypatch.delenv(variable, raising=False)
    (tmp_path / "bin").mkdir()

    def install(name, script):
        (tmp_path / "bin" / name).write_text(f"#!/bin/sh\n{script}\n")
        (tmp_path / "bin" / name).chmod(0o755)

    install("clingo", "echo 'Configuration: without Python, with Lua 5.4'")
    return install


ENGINES = ["aleph", pytest.param("fastlas", marks=pytest.mark.not_installable)]


@pytest.mark.parametrize("planted", PLANTED)
@pytest.mark.parametrize("engine", ["native", *ENGINES])
def test_a_rule_that_needs_the_background_is_recovered(request, background, engine, planted):
    assert recovery(PLANTED[planted], request.getfixturevalue(engine), background=background) >= 0.95


@pytest.mark.parametrize("planted", PLANTED)
def test_recorded_output_of_fastlas(stand_in, background, planted):
    """tests/learning/record.py records it again. A rule that does not fit today's task is refused."""
    stand_in("FastLAS", f"cat '{RECORDED / planted}.out'")
    assert recovery(PLANTED[planted], FastLas(), background=background) >= 0.95


def test_the_learned_file_holds_its_background(background, tmp_path):
    scenes = wandering(0)
    labels = labels_from(PLANTED["background"], scenes)
    (tmp_path / "rule.lp").write_text(
        jobs.learn(scenes, labels, ["e"], background=background, settings=Settings(tolerance=0)).text
    )
    background[0].unlink()
    assert jobs.detect(scenes, load_rules([tmp_path / "rule.lp"])) == [label for label in labels if label.event == "e"]


@pytest.mark.parametrize("engine", ENGINES)
def test_real_collisions(request, clevrer, hyster, engine):
    request.getfixturevalue(engine)
    hyster(
        "learn",
        *sorted((clevrer / "learn").iterdir())[:100],
        "--event",
        "collision",
        "--learner",
        engine,
        "--out",
        "r.lp",
    )
    tracks, rules = read_tracks([clevrer / "score"]), load_rules(["r.lp"])
    assert (
        jobs.score_events(jobs.detect(tracks.scenes, rules), tracks.labels, tracks.scenes, rules)["collision"].f1
        >= 0.87
    )
    dev = clevrer / "dev"
    answered = hyster(
        "answer",
        dev / "tracks",
        "--questions",
        dev / "questions.json",
        "--rules",
        "hyster2",
        "--rules",
        "r.lp",
        "--json",
    )
    assert json.loads(answered.out)["accuracy"]["descriptive"]["per_question"] > 0.9


def test_two_aleph_runs_do_not_affect_each_other(aleph, background):
    def learned(planted):
        labels = labels_from(PLANTED[planted], wandering(0))
        return jobs.learn(wandering(0), labels, ["e"], background=background, settings=Settings(learner=aleph)).text

    first, other, again = map(learned, ("pair", "background", "pair"))
    assert first == again != other


@pytest.mark.parametrize("engine", ENGINES)
def test_names_from_the_data_stay_data(request, engine):
    value, event = 'O\'Brien "Ré". halt. :- %', "Big. Event'"
    renamed = [
        replace(
            scene,
            objects=tuple(f"{value} {name}" for name in scene.objects),
            attributes={
                "Coat's Colour": tuple(value if color == "red" else color for color in scene.attributes["color"])
            },
        )
        for scene in wandering(0)
    ]
    labels = [
        label._replace(event=event, object=f"{value} {label.object}") if label.event == "e" else label
        for label in labels_from("happens(e(A),T) :- color(A,red), speed(A,T,S), S >= 100.", wandering(0))
    ]
    learned = jobs.learn(
        renamed, labels, [event], settings=Settings(tolerance=0, learner=request.getfixturevalue(engine))
    )
    assert learned.scores[event].f1 > 0.95
    assert "halt" in learned.text


def test_a_kept_task_runs_with_aleph_alone(aleph, hyster, simulated, tmp_path):
    outcome = hyster("learn", simulated / "tracks", "--event", "collision", "--learner", "aleph", "--keep", "kept")
    assert "The task was thinned" in outcome.out
    theory = tmp_path / "kept" / "collision" / "theory.lp"
    through_hyster = theory.read_text()
    theory.unlink()
    goal = f"run('{os.environ.get('HYSTER_ALEPH', 'pack')}')"
    subprocess.run(["swipl", "-g", goal, "-t", "halt", "run.pl"], cwd=theory.parent, check=True, capture_output=True)
    assert theory.read_text() == through_hyster


def test_aleph_that_only_memorises_is_no_result(aleph):
    with pytest.raises(HysterError, match="memorised"):
        recovery(PLANTED["pair"], Aleph(minpos=10_000), scenes=2)


def test_aleph_that_fails_but_exits_well_is_no_result(aleph, tmp_path, monkeypatch):
    (tmp_path / "aleph.pl").write_text("read_all(_).")
    monkeypatch.setenv("HYSTER_ALEPH", str(tmp_path / "aleph.pl"))
    with pytest.raises(HysterError, match=r"stopped before it had a theory.*induce"):
        recovery(PLANTED["pair"], aleph, scenes=2)


def test_the_ilasp_dialect_means_what_was_asked(stand_in, background, tmp_path):
    """ILASP cannot be had here. Its task is checked under clingo instead, with output in the form that it prints."""
    rule = (RECORDED / "pair.out").read_text().strip().replace(", ", "; ")
    stand_in("ILASP", f"cat <<END\n{rule}\n\n%%%%%%%%\n%% Total : 0.1s\n%%%%%%%%\nEND")
    assert recovery(PLANTED["pair"], Ilasp(keep=str(tmp_path / "kept")), background=background) >= 0.95

    lines = (tmp_path / "kept" / "e" / "task.las").read_text().splitlines()
    for name, bound in re.findall(r"(\w+)\((-?\d+)\)", rule):
        assert {f"#modeb(1, {name}(const({name}_bound)), (positive)).", f"#constant({name}_bound, {bound})."} <= {
            *lines
        }
    logic, wrong, total = "\n".join(line for line in lines if not line.startswith("#")), 0, 0
    for penalty, wanted, context in re.findall(r"#pos\(e\d+@(\d+), \{(\w*)\}, \{\w*\}, \{(.*)\}\)\.", "\n".join(lines)):
        control = clingo.Control(["--warn=none"])
        control.add(f"{logic}\n{rule}\n{context}")
        control.ground([("base", [])])
        wrong += int(penalty) * (bool(control.symbolic_atoms[clingo.Function("event")]) != bool(wanted))
        total += int(penalty)
    assert wrong < 0.02 * total


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("true", "an empty theory"),
        ("echo UNSATISFIABLE", "its set-up"),
        ("echo 'event :- not speed(X).'", "an unsafe rule"),
        ("echo 'event :- teleports.'", "outside its task"),
        ("echo 'event.'", "no conditions"),
        ("echo 'Usage: FastLAS'", "not a rule"),
        ("echo 'out of memory' >&2; exit 3", "crashed, with exit status 3: out of memory"),
        ("kill -SEGV $$", "crashed, with signal 11"),
    ],
)
def test_a_fault_is_no_result(stand_in, hyster, simulated, tmp_path, script, message):
    stand_in("FastLAS", script)
    (tmp_path / "rule.lp").write_text("old")
    outcome = hyster(
        "learn", simulated / "tracks", "--event", "collision", "--learner", "fastlas", "--out", "rule.lp", fails=True
    )
    assert message in outcome.err
    assert (tmp_path / "rule.lp").read_text() == "old"


def test_a_clingo_without_lua(stand_in, hyster):
    stand_in("FastLAS", "true")
    stand_in("clingo", "echo 'Configuration: with Python 3.11, without Lua'")
    assert "FastLAS needs a clingo with Lua" in hyster("doctor").out


def test_doctor_says_how_to_install_what_is_missing(hyster, monkeypatch, simulated):
    monkeypatch.setenv("PATH", "")
    for variable in ("HYSTER_FASTLAS", "HYSTER_ILASP"):
        monkeypatch.delenv(variable, raising=False)
    findings = json.loads(hyster("doctor", "--json").out)
    assert [(item["status"], bool(item["remedy"])) for item in findings] == [
        ("working", False),
        *[("missing", True)] * 3,
    ]
    assert (
        "apt-get install swi-prolog-nox"
        in hyster("learn", simulated / "tracks", "--event", "collision", "--learner", "aleph", fails=True).err
    )


def test_doctor_runs_aleph(aleph, hyster):
    assert "aleph    working" in hyster("doctor").out


def is_running(pid):
    state = subprocess.run([shutil.which("ps"), "-o", "stat=", "-p", pid], capture_output=True, text=True).stdout
    return bool(state.strip()) and not state.strip().startswith("Z")


@pytest.mark.parametrize("stop", [None, signal.SIGINT, signal.SIGTERM])
def test_no_process_outlives_a_time_out_or_an_interrupt(stand_in, simulated, tmp_path, stop):
    pids, out = tmp_path / "pids", tmp_path / "rule.lp"
    stand_in("FastLAS", f"sleep 100 & echo $$ $! > '{pids}.new'; mv '{pids}.new' '{pids}'; wait")
    out.write_text("old")
    arguments = ["learn", simulated / "tracks", "--event", "collision", "--learner", "fastlas", "--out", out]
    arguments += ["--modes", "collision"]  # so that preparing the task takes little of the time limit
    with subprocess.Popen(
        [sys.executable, "-m", "hyster_ilp", *arguments, f"learner.time_limit={60 if stop else 2}"],
        stderr=subprocess.PIPE,
        text=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as process:
        while stop and not pids.exists() and process.poll() is None:
            time.sleep(0.05)
        if stop:
            process.send_signal(stop)
        errors = process.communicate()[1]
    assert process.returncode
    assert "Traceback" not in errors
    assert stop or "did not finish in 2 s, and was stopped" in errors
    assert not any(map(is_running, pids.read_text().split()))
    assert out.read_text() == "old"
