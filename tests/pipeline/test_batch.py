"""Batches give what one process gives with all the tracks in hand, whatever goes wrong on the way."""

import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import psutil
import pytest

import hyster_ilp
from hyster_ilp.api.reading import reader
from hyster_ilp.api.settings import Settings
from hyster_ilp.io.tracks import tracks_csv
from hyster_ilp.pipeline import detection, pieces

OUT = ("--out", "events.csv")
PLACED = "happens(home(A),T) :- place(A,yard), x(A,T,X), X > 1500."


@pytest.fixture
def small_pieces(monkeypatch):
    monkeypatch.setattr(pieces, "FILES_IN_A_PIECE", 7)


@pytest.fixture
def tracks(simulated, tmp_path, small_pieces):
    return Path(shutil.copytree(simulated / "tracks", tmp_path / "tracks"))


@pytest.fixture
def as_in_memory(hyster, monkeypatch):
    """Detect in a batch and with all the tracks in hand, and check that the two agree."""

    def run(*arguments):
        streamed = hyster("detect", *arguments, "--json", *OUT), Path("events.csv").read_text()
        with monkeypatch.context() as patch:
            patch.setattr(detection, "tell_of", lambda *_: True)  # as if the labels needed them
            held = hyster("detect", *arguments, "--json", *OUT), Path("events.csv").read_text()
        assert (streamed[0].out, streamed[1]) == (held[0].out, held[1])
        assert sorted(streamed[0].err.splitlines()) == sorted(held[0].err.splitlines())
        return json.loads(streamed[0].out)

    return run


def write_tables(folder, count, name="{}.csv", extra=lambda _: {}):
    for number in range(count):
        path, more = folder / name.format(number), extra(number)
        path.parent.mkdir(parents=True, exist_ok=True)
        rows = [[frame, "a", frame, number, *more.values()] for frame in range(4)]
        path.write_text("\n".join(",".join(map(str, row)) for row in [["frame,object,x,y", *more], *rows]))


def test_a_batch_equals_one_run_in_memory(as_in_memory, tracks, simulated):
    (tracks / "notes.md").write_text("Not tracks.")
    assert as_in_memory(tracks)["events"]["collision"]["hits"] > 40
    assert as_in_memory(tracks, "--labels", simulated / "events.csv")["events"]["entry"]["hits"] > 10
    assert sorted(path.name for path in Path().iterdir()) == ["events.csv", "tracks"]


def test_scores_follow_the_whole_batch(as_in_memory, tracks):
    """One scene's coarser step widens the tolerance for all."""
    content = json.loads((path := min(tracks.iterdir())).read_text())
    content["predictions"][0]["trajectory"] = content["predictions"][0]["trajectory"][::4]
    path.write_text(json.dumps(content))
    Path("r.lp").write_text("happens(collision(A,B),T) :- distance(A,B,T,D), D < 500.")
    assert as_in_memory(tracks, "--rules", "r.lp", "tolerance=0")["events"]["collision"]["hits"]


def test_names_and_attributes_are_those_of_the_whole_batch(as_in_memory, hyster, tmp_path, small_pieces):
    write_tables(tmp_path / "t", 15, "day_{}/cage.csv", lambda number: {"place": "yard"} if number == 9 else {})
    Path("r.lp").write_text(PLACED)
    assert as_in_memory("t", "--rules", "r.lp")["scenes"] == 15
    assert Path("events.csv").read_text().splitlines()[1:] == ["day_9,home,a,,2,2", "day_9,home,a,,3,3"]
    Path("r.lp").write_text(PLACED.replace("place", "plaice"))
    assert (
        "r.lp:1: nothing defines plaice/2. Did you mean place"
        in hyster("detect", "t", "--rules", "r.lp", *OUT, fails=True).err
    )


@pytest.fixture
def large_table(tmp_path, monkeypatch):
    """It is read in several portions. Only one scene has the object that `r.lp` names."""
    monkeypatch.setattr(pieces, "_BYTES_READ_WHOLE", 100)
    monkeypatch.setattr(pieces, "_BYTES_IN_A_PIECE", 100)
    monkeypatch.setattr(tracks_csv, "_ROWS_AT_ONCE", 10)
    rows = [
        f"s{scene},{frame},{'ball' if scene == 9 else 'a'},{frame},0,{'yard' if scene == 5 else ''}"
        for frame in range(4)
        for scene in range(12)
    ]
    (tmp_path / "big.csv").write_text("\n".join(["scene,frame,object,x,y,place", *rows]))
    (tmp_path / "r.lp").write_text(f"{PLACED}\nhappens(kick,T) :- x(ball,T,1000).")
    (tmp_path / "l.csv").write_text("scene,event,object,start,end\ns5,home,a,2,2\ns11,home,a,2,2")


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_large_table_streams_to_the_same_results(as_in_memory, large_table, jobs):
    assert len(list(pieces.Files(["big.csv"], reader(Settings())).pieces(lambda *_: 0))) > 3
    summary = as_in_memory("big.csv", "--rules", "r.lp", "--labels", "l.csv", f"jobs={jobs}")
    assert (summary["scenes"], summary["events"]["kick"]["count"]) == (12, 1)
    assert [summary["events"]["home"][name] for name in ("hits", "false_alarms", "misses")] == [1, 1, 1]


def test_a_large_table_that_fails_late_counts_for_nothing(hyster, large_table):
    Path("small.csv").write_text("frame,object,x,y,place\n1,ball,1,0,yard\n2,ball,2,0,yard")
    Path("big.csv").write_text(Path("big.csv").read_text() + "\ns11,3,a,9e99,0,")
    summary = json.loads(hyster("detect", "big.csv", "small.csv", "--rules", "r.lp", *OUT, "--json", fails=True).out)
    assert (summary["scenes"], list(summary["failed"])) == (1, ["big.csv"])
    assert {line[:5] for line in Path("events.csv.partial").read_text().splitlines()[1:]} == {"small"}


def test_events_of_three_objects_get_a_third_column_only_then(hyster, tmp_path, small_pieces):
    write_tables(tmp_path / "t", 8)
    Path("r.lp").write_text(
        "happens(seen(A),0) :- on_camera(A,0).\n#const near = 1500.\n"
        "happens(row(A,B,C),T) :- distance(A,B,T,D), D < near, distance(B,C,T,E), E < near, A < C."
    )
    hyster("detect", "t", "--rules", "r.lp", *OUT)
    assert Path("events.csv").read_text().splitlines()[:2] == ["scene,event,object,other,start,end", "0,seen,a,,0,0"]
    Path("t/9.csv").write_text("frame,object,x,y\n0,a,0,0\n0,b,1,0\n0,c,2,0")
    hyster("detect", "t", "--rules", "r.lp", *OUT)
    lines = Path("events.csv").read_text().splitlines()
    assert lines[:2] == ["scene,event,object,other,start,end,third", "0,seen,a,,0,0,"]
    assert "9,row,a,b,0,0,c" in lines
    scored = json.loads(hyster("detect", "t", "--rules", "r.lp", "--labels", "events.csv", "--why", "--json").out)
    assert scored["events"]["row"]["hits"] == 1
    assert "NO  " in hyster("detect", "t/9.csv", "--rules", "r.lp", "--why-not", "row(a,c,b)", "--frame", 0).out
    scenes = hyster_ilp.read_scenes("t")
    events = hyster_ilp.detect(scenes, "r.lp")
    assert {len(event) for event in events} == {7}
    assert all(hyster_ilp.explain(scenes, "r.lp", event).detected for event in events[-4:])


def test_answers_do_not_depend_on_how_scenes_are_filed(hyster, tracks, simulated):
    asked = json.loads((simulated / "questions.json").read_text())[:16:2]
    Path("q.json").write_text(json.dumps([*asked, {**asked[0], "scene_index": 1}]))
    hyster("convert", tracks, "--out", "all.csv")
    hyster("convert", *sorted(tracks.iterdir())[:8], "--out", "mixed/first.csv")
    for path in sorted(tracks.iterdir())[8:]:
        shutil.copy(path, "mixed")
    outcomes = [
        (hyster("answer", source, "--questions", "q.json", "--out", "a.json", "--json").out, Path("a.json").read_text())
        for source in ("all.csv", tracks, "mixed")
    ]
    assert outcomes[0] == outcomes[1] == outcomes[2]
    assert {own["scene"] for own in json.loads(outcomes[0][0])["unanswered"]} == {"1"}


@pytest.mark.parametrize("fault", ["cut short", "too wide"])
def test_one_corrupt_file_loses_nothing_else(hyster, tracks, fault):
    hyster("detect", tracks, "--out", "whole.csv")
    whole, bad = Path("whole.csv").read_text(), sorted(tracks.iterdir())[17]
    sound = bad.read_text()
    bad.write_text(sound[:900] if fault == "cut short" else sound.replace('"y":', '"y":99999', 1))
    outcome = hyster("detect", tracks, *OUT, "--json", fails=True)
    assert bad.name in outcome.err.splitlines()[0]
    assert list(json.loads(outcome.out)["failed"]) == [str(bad)]
    assert not Path("events.csv").exists()
    others = [line for line in whole.splitlines() if not line.startswith(bad.stem.removeprefix("sim_"))]
    assert Path("events.csv.partial").read_text().splitlines() == others

    bad.write_text(sound)
    assert "Resumed: 33 files" in hyster("detect", tracks, *OUT).err
    assert Path("events.csv").read_text() == whole
    assert sorted(path.name for path in Path().iterdir()) == ["events.csv", "tracks", "whole.csv"]


def test_answer_keeps_the_rest_too(hyster, tracks, simulated):
    Path("q.json").write_text(json.dumps(json.loads((simulated / "questions.json").read_text())[:2]))
    min(tracks.iterdir()).write_text("{")
    hyster("answer", tracks, "--questions", "q.json", "--out", "a.json", fails=True)
    first, second = (own["questions"][0]["answer"] for own in json.loads(Path("a.json.partial").read_text()))
    assert (bool(first), bool(second), Path("a.json").exists()) == (False, True, False)


@pytest.mark.parametrize("change", ["nothing", "rules", "settings", "input", "companion"])
def test_results_are_reused_only_if_nothing_changed(hyster, tmp_path, small_pieces, change):
    folder, settings = tmp_path / "t", []
    folder.mkdir()
    for number in range(15):
        (folder / f"{number}.txt").write_text("".join(f"{frame},1,{frame},0,2,2,1,-1,-1,-1\n" for frame in (1, 2, 3)))
    (folder / "sim_99.json").write_text("{")
    rule = "happens(start(far(A)),T) :- x(A,T,X), X > 2500."
    Path("r.lp").write_text(rule)
    hyster("detect", "t", "--rules", "r.lp", *OUT, fails=True)
    (folder / "sim_99.json").unlink()
    if change == "rules":
        Path("r.lp").write_text(rule.replace("25", "35"))
    elif change == "settings":
        settings = ["read.fps=10"]
    elif change == "companion":
        (tmp_path / "seqinfo.ini").write_text("frameRate=10")
    elif change == "input":  # to the same size and time
        before = (path := folder / "3.txt").stat()
        path.write_text(path.read_text().replace("1,1,1,", "1,1,9,"))
        os.utime(path, ns=(before.st_atime_ns, before.st_mtime_ns))
    second = hyster("detect", "t", "--rules", "r.lp", *OUT, *settings)
    assert ("Resumed: 14 files" in second.err, "Resumed: 7 files" in second.err) == (
        change == "nothing",
        change == "input",
    )
    assert hyster("detect", "t", "--rules", "r.lp", "--out", "fresh.csv", *settings).out[:-15] == second.out[:-16]
    assert Path("fresh.csv").read_text() == Path("events.csv").read_text()


def test_a_rule_that_explodes_ends_the_batch_at_once(hyster, tracks):
    Path("r.lp").write_text("happens(e,0) :- n(5).\nn(0). n(X+1) :- n(X).")
    outcome = hyster("detect", tracks, "--rules", "r.lp", *OUT, "limits.seconds=0.2", fails=True)
    assert outcome.err.startswith("error: r.lp:2: this rule has too many instances")
    assert sorted(path.name for path in Path().iterdir()) == ["r.lp", "tracks"]


@pytest.fixture(scope="module")
def long_batch(simulated, tmp_path_factory):
    """A command that takes a second or two, and what it should write."""
    folder, sources = tmp_path_factory.mktemp("long"), sorted((simulated / "tracks").iterdir())
    for number in range(600):
        (folder / f"sim_{number}.json").symlink_to(sources[number % len(sources)])
    command = [sys.executable, "-m", "hyster_ilp", "detect", folder]
    subprocess.run([*command, "--out", folder / ".whole.csv", "jobs=1"], check=True, capture_output=True)
    return [*command, *OUT, "jobs=2"], (folder / ".whole.csv").read_text()


def wait_for_a_piece(process, folder):
    log = folder / ".events.csv.resume-wal"
    while process.poll() is None and not (log.exists() and log.stat().st_size > 250_000):
        time.sleep(0.005)


@pytest.mark.parametrize("victim", ["a worker", signal.SIGINT, signal.SIGKILL])
def test_a_killed_batch_loses_nothing(long_batch, tmp_path, victim):
    command, whole = long_batch
    with subprocess.Popen(command, cwd=tmp_path, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True) as run:
        wait_for_a_piece(run, tmp_path)
        workers = [child for child in psutil.Process(run.pid).children() if "--pipe" in child.cmdline()]
        workers[0].kill() if victim == "a worker" else run.send_signal(victim)
        said = run.stderr.read()  # it ends only when the workers have
    assert "Traceback" not in said
    if victim == "a worker":
        assert (run.returncode, "Another took its place" in said) == (0, True)
    else:
        assert run.returncode
        assert not (tmp_path / "events.csv").exists()
        assert "Resumed" in subprocess.run(command, cwd=tmp_path, check=True, capture_output=True, text=True).stderr
    assert (tmp_path / "events.csv").read_text() == whole


def test_a_full_disk_loses_nothing(long_batch, tmp_path):
    command, whole = long_batch
    (tmp_path / "events.csv").write_text("earlier")

    def run(most):
        def limit():
            resource.setrlimit(resource.RLIMIT_FSIZE, (most, most))

        return subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, preexec_fn=limit, check=False)

    full = run(200_000)
    assert (full.returncode, len(full.stderr.splitlines()), "cannot be written" in full.stderr) == (1, 1, True)
    assert (tmp_path / "events.csv").read_text() == "earlier"
    assert "Resumed" in run(resource.RLIM_INFINITY).stderr
    assert (tmp_path / "events.csv").read_text() == whole


def test_output_that_cannot_be_printed_is_an_error(simulated, tmp_path):
    with (tmp_path / "facts.lp").open("w") as stream:
        outcome = subprocess.run(
            [sys.executable, "-m", "hyster_ilp", "facts", min((simulated / "tracks").iterdir())],
            stdout=stream,
            env=os.environ | {"PYTHONUNBUFFERED": ""},
            stderr=subprocess.PIPE,
            preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)),
            check=False,
        )
    assert (outcome.returncode, outcome.stderr) == (1, b"error: Output: File too large.\n")
