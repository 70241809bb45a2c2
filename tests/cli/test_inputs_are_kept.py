"""No output replaces an input, whichever the command, the input and the name that it is reached by."""

import shutil
from pathlib import Path

import pytest

import hyster_ilp

ROWS = [f"{frame},a,{max(min(frame % 20, 10) - 5, 0) + frame // 20 * 5},0" for frame in range(200)]
FILES = {
    "d/t.csv": "\n".join(["frame,object,x,y", *ROWS]),
    "d/notes.md": "Mine.",
    "l/t.csv": "\n".join(["event,object,start,end", *(f"go,a,{at + 6},{at + 10}" for at in range(0, 200, 20))]),
    "mot/gt/gt.txt": "1,1,0,0,2,2,1,-1,-1,-1\n2,1,1,0,2,2,1,-1,-1,-1\n",
    "mot/seqinfo.ini": "frameRate=10",
    "r.lp": '#include "more.lp".\n#const least = 500.\nhappens(go(A),T) :- speed(A,T,S), S > least.',
    "more.lp": "known(1).",
    "m.pl": ":- modeh(1, happens(go(+object), +time)).\n:- modeb(1, speed(+object,+time,-value)).",
    "c.yaml": "seed: 1",
    "H.txt": "1 0 0\n0 1 0\n0 0 1",
    "w.safetensors": "weights",
}
SETTINGS = "config=c.yaml clean.homography=H.txt perception.weights=w.safetensors learner.folds=0"
COMMANDS = {
    "detect d --labels l --rules r.lp --out": "r.lp more.lp l/t.csv",
    "detect d --rules r.lp --why --out": "more.lp",
    "detect d mot/gt/gt.txt --rules r.lp --out": "mot/seqinfo.ini",
    "learn d --labels l --event go --modes m.pl --background more.lp --out": "m.pl more.lp l/t.csv",
    "tune d --labels l --rules r.lp tuning.rounds=1 --out": "more.lp l/t.csv",
    "report d --labels l --rules r.lp --out": "more.lp l/t.csv",
    "facts d --rules r.lp --out": "more.lp",
    "convert d mot/gt/gt.txt --out": "mot/seqinfo.ini",
    "convert d --labels l --labels-out": "l/t.csv",
}


@pytest.fixture(autouse=True)
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, text in FILES.items():
        Path(name).parent.mkdir(parents=True, exist_ok=True)
        Path(name).write_text(text)
    yield
    assert {name: Path(name).read_text() for name in FILES} == FILES


@pytest.mark.parametrize("command", COMMANDS)
def test_no_command_replaces_an_input(hyster, command):
    for name in [*COMMANDS[command].split(), "d/t.csv", "d/notes.md", "c.yaml", "H.txt", "w.safetensors"]:
        # Under its own name it may be refused for its suffix, before the question arises.
        Path("out").hardlink_to(name)
        assert "out: is an input" in hyster(*command.split(), "out", *SETTINGS.split(), fails=True).err
        Path("out").unlink()


@pytest.mark.parametrize("link", [Path.symlink_to, Path.hardlink_to])
def test_another_name_for_an_input_is_refused(hyster, link):
    link(Path("other"), "more.lp")
    assert "other: is an input" in hyster("detect", "d", "--rules", "r.lp", "--out", "other", fails=True).err


def test_the_files_beside_an_output_are_no_inputs_either(hyster):
    shutil.copy("d/t.csv", "e.csv.partial")
    assert "is an input" in hyster("detect", "e.csv.partial", "--rules", "r.lp", "--out", "e.csv", fails=True).err
    assert Path("e.csv.partial").exists()


def test_a_write_protected_file_is_kept(hyster):
    Path("H.txt").chmod(0o444)
    assert "write-protected" in hyster("detect", "d", "--rules", "r.lp", "--out", "H.txt", fails=True).err


@pytest.mark.parametrize(
    "command",
    [
        "learn d --labels l --event go learner.folds=0 --out d/go.lp",
        "tune d --labels l --rules r.lp tuning.rounds=1 --out d/tuned.lp",
        "detect d l --labels l --rules r.lp --out l/events.csv",
        "report d --rules r.lp --out d/report.html",
        "facts d --rules r.lp --out d/facts.lp",
        "convert d --out all.csv",
    ],
)
def test_a_command_can_be_run_again_over_its_own_output(hyster, command):
    hyster(*command.split())
    first = Path(command.split()[-1]).read_text()
    hyster(*command.split())
    assert Path(command.split()[-1]).read_text() == first


def test_python_keeps_what_earlier_calls_have_read():
    scenes = hyster_ilp.read_scenes("d/t.csv", settings=["config=c.yaml"])
    rules = hyster_ilp.load_rules("r.lp")
    for name in ("d/t.csv", "c.yaml", "r.lp", "more.lp"):
        with pytest.raises(hyster_ilp.HysterError, match="is an input"):
            hyster_ilp.save_rules(rules, name)
        with pytest.raises(hyster_ilp.HysterError, match="is an input"):
            hyster_ilp.write_report(name, scenes, rules)
    for _ in range(2):  # as a notebook's cell is run again
        hyster_ilp.save_rules(rules, "saved.lp")
        assert hyster_ilp.detect(scenes, "saved.lp") == hyster_ilp.detect(scenes, rules)


def test_a_script_can_be_run_again_with_its_results_beside_its_tracks():
    for _ in range(2):
        with pytest.warns(hyster_ilp.HysterWarning, match="1 file with no tracks: notes.md"):
            scenes, labels = hyster_ilp.read_labelled("d", "l")
        rules = hyster_ilp.RuleLearner(settings=["learner.folds=0"]).fit(scenes, labels).rules_
        hyster_ilp.save_rules(rules, "d/go.lp")
        hyster_ilp.write_report("d/report.html", scenes, rules)
    assert hyster_ilp.detect(scenes, "d/go.lp")
