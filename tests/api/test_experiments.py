import json
from pathlib import Path
from statistics import fmean, stdev

import pytest

from hyster_ilp.api.loading import load_rules
from hyster_ilp.experiments.tables import write_tables
from hyster_ilp.io.labels.events_csv import write_events
from hyster_ilp.io.tracks_writing import write_tracks
from tests.learning.planting import labels_from, wandering

TINY = ["data.learn_scenes=15", "data.test_scenes=15"]


@pytest.fixture
def run(hyster):
    def run(*arguments):
        result = json.loads(hyster("experiment", arguments[0], *TINY, *arguments[1:], "--json").out)
        return result, Path(result["folder"])

    return run


def timeless(result):
    return {
        title: [{key: value for key, value in row.items() if not key.startswith("seconds")} for row in rows]
        for title, rows in result["tables"].items()
    }


def test_the_papers_tables(run):
    result, _ = run("paper")
    measured = [[row["method"] for row in rows if row["source"] == "measured"] for rows in result["tables"].values()]
    assert measured == [[f"hyster{number} ({space})" for space in ("3d", "2d") for number in range(3)]] * 2
    assert "not directly comparable" in result["notes"][0]


def test_real_data_fills_table_9(run, clevrer):
    result, _ = run("paper", "data=clevrer", "space=3d", "rules=hyster2")
    assert result["tables"]["Tables 7 and 8"][0]["descriptive"] > 85
    ours = result["tables"]["Table 9"][0]
    assert ours["source"] == "measured"
    assert min(ours["predictive per option"], ours["counterfactual per option"]) > 80


def test_a_rerun_has_its_own_folder_and_the_seed_decides_its_result(run):
    (first, folder), (again, other_folder), (reseeded, _) = (run("learn", f"seed={seed}") for seed in (1, 1, 2))
    assert folder != other_folder
    assert timeless(first) == timeless(again) != timeless(reseeded)
    files = {str(path.relative_to(folder)) for path in folder.rglob("*.*") if path.parent.name != "tables"}
    assert files == {
        "config.yaml",
        "versions.json",
        "data.json",
        "metrics.json",
        "rules/native.lp",
        "predictions/native.csv",
        "predictions/native.json",
    }
    assert all((folder / name).read_bytes() == (other_folder / name).read_bytes() for name in files)
    assert "seed: 1" in (folder / "config.yaml").read_text()


def test_a_multirun_gives_one_table(run):
    result, folder = run("learn", "--multirun", "learner.max_conditions=1,2", "space=2d,3d")
    rows = result["tables"]["collision"]
    assert [(row["learner.max_conditions"], row["space"]) for row in rows] == [
        ("1", "2d"),
        ("1", "3d"),
        ("2", "2d"),
        ("2", "3d"),
    ]
    assert json.loads((folder / "metrics.json").read_text())["tables"] == timeless(result)


def test_a_seed_draws_real_scenes_and_the_seeds_are_summed_up(run, clevrer):
    result, folder = run("learn", "--multirun", "seed=0,1,2", "data=clevrer", "learner.max_conditions=2")
    rows, (summary,) = result["tables"].values()
    assert len({(row["precision"], row["recall"], row["descriptive"]) for row in rows}) == 3
    scores = [row["F1"] for row in rows]
    assert summary["F1"] == pytest.approx(fmean(scores))
    assert summary["F1 ±"] == pytest.approx(4.3027 * stdev(scores) / 3**0.5, rel=1e-4)
    assert min(summary["conditions"], summary["seconds"]) > 0
    data = [json.loads((folder / str(number) / "data.json").read_text()) for number in range(3)]
    assert len({own["learn"]["sha256"] for own in data}) == 3
    assert not {*data[0]["learn"]["scenes"]} & {name for own in data for name in own["score"]["scenes"]}
    assert f"{summary['F1']:.3f} $\\pm$ " in (folder / "tables" / "collision_over_seeds.tex").read_text()
    assert repr(summary["F1"]) in (folder / "tables" / "collision_over_seeds.csv").read_text()


def test_names_stay_text_in_latex_and_csv(tmp_path):
    write_tables(tmp_path, {"../50% off": [{"method": "=a_b & \\input{c}", "F1": 0.5}]})
    assert r"=a\_b \& \textbackslash{}input\{c\} & 0.500 \\" in (tmp_path / "50_off.tex").read_text()
    assert "\n=" not in (tmp_path / "50_off.csv").read_text()


def test_hydras_folder_and_glob(run, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")  # so that no engine is installed
    for variable in ("HYSTER_FASTLAS", "HYSTER_ILASP"):
        monkeypatch.delenv(variable, raising=False)
    result, folder = run("learn", "--multirun", "learner=glob(*)", "seed=4", "hydra.sweep.dir=mine/${seed}_${now:%Y}")
    assert [row["learner"] for row in result["tables"]["collision"]] == ["native"]
    assert folder.match("mine/4_2???")
    assert {"commit", "engines"} <= json.loads((folder / "0" / "versions.json").read_text()).keys()


@pytest.mark.parametrize("scenes", [1, 8])
def test_learned_beside_hand_written_on_any_tracks(run, tmp_path, scenes):
    planted, tracks = "happens(dash(A),T) :- speed(A,T,S), S >= 150.", wandering(0, scenes, steps=240 // scenes)
    write_tracks(tmp_path / "tracks.csv", tracks)
    write_events(tmp_path / "labels.csv", labels_from(planted, tracks))
    (tmp_path / "mine.lp").write_text(planted)
    own = ["data.tracks=tracks.csv", "data.labels=labels.csv", "experiment.event=dash", "rules.sets=[mine.lp]"]
    rows = run("learned_vs_handwritten", *own, "learner=native", "tolerance=0")[0]["tables"]["dash"]
    assert [row["method"] for row in rows] == ["mine.lp", "native", "boosted trees"]
    assert rows[0]["F1"] == 1
    assert rows[1]["F1"] > 0.9


def test_learned_beside_hand_written_and_trees(run):
    rows = run("learned_vs_handwritten", "learner=native")[0]["tables"]["collision"]
    assert [row["method"] for row in rows] == ["hyster0", "hyster1", "hyster2", "native", "boosted trees"]
    assert min(row["F1"] for row in rows) > 0.75


def test_data_efficiency_has_a_plot(run):
    result, folder = run("data_efficiency", "experiment.sizes=[4,15]", "experiment.repeats=1")
    assert [row["scenes"] for row in result["tables"]["collision"]] == [4, 4, 15, 15]
    assert (folder / "data_efficiency.png").read_bytes().startswith(b"\x89PNG")


def test_noise_shows_what_rules_18_and_19_are_for(run):
    plain, with_18, with_19 = run("noise", "experiment.noises=[0.01]")[0]["tables"]["noise"]
    assert with_18["entry F1"] > plain["entry F1"]
    assert with_19["move F1"] > with_18["move F1"]


def test_a_users_own_rules(run, tmp_path):
    (tmp_path / "mine.lp").write_text("happens(collision(A,B),T) :- distance(A,B,T,D), D < 500.")
    rows = run("noise", "rules.sets=[mine.lp]", "experiment.noises=[0]")[0]["tables"]["noise"]
    assert [(row["rules"], row["collision F1"] > 0.3) for row in rows] == [("mine.lp", True)]


def test_a_users_own_experiment(run, tmp_path):
    (tmp_path / "my conf" / "experiment").mkdir(parents=True)
    (tmp_path / "my conf" / "experiment" / "exits.yaml").write_text(
        "# @package _global_\nexperiment: {kind: learn, event: exit}\n"
    )
    assert run("exits", "--config-dir", "my conf")[0]["tables"]["exit"][0]["F1"] == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("papers", "no experiment papers. Did you mean paper?"),
        ("paper data.rot=x", "no setting data.rot. Did you mean root?"),
        ("paper space=2d,3d", "--multirun"),
        ("paper data.root=nowhere", "has no folder dev"),
        ("paper experiment.kind=nose", "Did you mean noise?"),
        ("paper --config-dir nowhere", "no such folder"),
        ("paper seed", "seed"),
        ("paper hydra.job.chdir=maybe", "must be true or false"),
        ("paper hydra.verbose=true", "would have no effect"),
        ("paper hydra.run.dir=${nothing}", "is no setting"),
        ("paper --multirun learner=glob(x*)", "leaves nothing to run"),
        ("paper --multirun seed=interval(0,1)", "no end of values"),
        ("learn data.labels=x.csv", "needs data.tracks"),
    ],
)
def test_a_mistake_is_named(hyster, arguments, message):
    assert message in hyster("experiment", *arguments.split(), fails=True).err


def test_with_chdir_each_job_works_in_its_own_folder_and_still_finds_its_inputs(run, tmp_path):
    own = ["rules.sets=[mine.lp]", "experiment.noises=[0]", "hydra.job.chdir=true", "hydra.sweep.dir=sweep"]
    tuning = ["experiment.tune=true", "tuning.storage=trials", "+tuning.ranges.stirring=[400,500]"]
    (tmp_path / "mine.lp").write_text(load_rules(["hyster2"]).text())
    result, folder = run("noise", *own, *tuning, "--multirun", "seed=0,1")
    assert [row["collision F1"] > 0.3 for row in result["tables"]["noise"]] == [True, True]
    assert sorted(tmp_path.rglob("trials")) == [tmp_path / folder / job / "trials" for job in "01"]
    assert Path.cwd() == tmp_path
