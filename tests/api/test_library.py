"""The Python API."""

import pickle
import subprocess
import sys

import numpy as np
import pandas as pd
import polars as pl
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError
from sklearn.model_selection import GridSearchCV, cross_val_predict, cross_val_score

import hyster_ilp as hyster
from hyster_ilp.space import MEASURES
from tests.helpers import rules_of, scene_of
from tests.learning.planting import labels_from, wandering

PLANTED = "happens(e(A),T) :- speed(A,T,S), S > 200."
EXACT = hyster.Settings(tolerance=0)
POINTS = np.array([[[0, 0], [3, 4]], [[1, 0], [np.nan, np.nan]], [[2, 0], [2, 0.4]]])
TABLE = {"frame": [10, 10, 12, 14, 14], "object": list("abaab"), "x": [0, 3, 1, 2, 2], "y": [0, 4, 0, 0, 0.4]}
NEAR = rules_of("#const near = 500. happens(meet(A,B),T) :- distance(A,B,T,D), D < near, A < B.")
SCENE = scene_of({"a": [0, 1, 2], "b": [3, 1.6, 2.4]})


@pytest.fixture(scope="module")
def planted():
    scenes = wandering(0, 6)
    return scenes, hyster.Labels.of(labels_from(PLANTED, scenes), scenes)


def quick(**options):
    return hyster.RuleLearner(max_clauses=1, max_conditions=2, settings=EXACT, **options)


def test_the_learner_follows_scikit_learns_conventions(planted, tmp_path, capsys):
    scenes, labels = planted
    learner = quick()
    assert learner.fit(scenes, labels) is learner
    with pytest.warns(hyster.HysterWarning, match="learned or tuned on 6 of these 6 scenes"):
        assert learner.score(scenes, labels) > 0.95
    assert clone(learner).get_params() == learner.get_params()
    with pytest.raises(NotFittedError):
        clone(learner).predict(scenes)
    assert pickle.loads(pickle.dumps(learner)).predict(scenes) == learner.predict(scenes)
    hyster.save_rules(learner.rules_, tmp_path / "e.lp")
    assert hyster.detect(scenes, tmp_path / "e.lp") == learner.predict(scenes).events
    assert capsys.readouterr() == ("", "")


def test_scikit_learn_splits_the_labels_with_the_scenes(planted):
    scenes, labels = planted
    assert cross_val_score(quick(event="e"), scenes, labels, cv=2, error_score="raise").min() > 0.9
    predicted = cross_val_predict(quick(), scenes, labels, cv=2)
    assert [{event.scene for event in own} for own in predicted] == [{scene.name} for scene in scenes]
    assert (
        GridSearchCV(quick(), {"miss_weight": np.array([2.0])}, cv=2, refit=False).fit(scenes, labels).best_score_ > 0.9
    )


def test_labels_may_take_any_form(tmp_path):
    scenes = [SCENE, scene_of({"a": [0], "b": [0]}, "quiet"), scene_of({"a": [0], "b": [0]}, "uncoded")]
    meet, coded = hyster.Event("s", "meet", "a", "b", 2, 2), hyster.Event("quiet", "labelled", "", "", 0, 0)
    pd.DataFrame([meet, coded]).to_csv(tmp_path / "labels.csv", index=False)
    for labels in ([[meet], [], None], [meet, coded], pd.DataFrame([meet, coded]), tmp_path / "labels.csv"):
        with pytest.warns(hyster.HysterWarning, match="never mention: uncoded"):
            assert hyster.score(scenes, NEAR, labels) == {"meet": (1, 1, 0)}


def test_frames_and_arrays_give_the_same_scene():
    indexed = pd.DataFrame(TABLE).astype({"object": "category", "frame": "Int64"}).set_index(["frame", "object"])
    tables = [pd.DataFrame(TABLE), indexed, pl.DataFrame(TABLE, strict=False)]
    scenes = [scene for table in [*tables, tables[-1].lazy()] for scene in hyster.read_scenes(table)]
    for scene in [*scenes, hyster.scene_from_array(POINTS, objects=["a", "b"], frames=[10, 12, 14], name="table")]:
        assert hyster.detect(scene, NEAR) == [("table", "meet", "a", "b", 14, 14)]


def test_an_attribute_may_be_the_label():
    table = pd.DataFrame(TABLE | {"gait": ["run", "walk", "run", "walk", "walk"]})
    (scene,), labels = hyster.read_labelled(table, event="run")
    assert labels.events == [("table", "run", "a", "", 10, 12)]
    assert "gait" not in scene.states


def test_explain_takes_a_detection_or_a_label():
    (event,) = hyster.detect(SCENE, NEAR)
    assert hyster.explain(SCENE, NEAR, event).conditions[0].value == 0.4
    missed = hyster.explain(SCENE, NEAR, event._replace(start=0, end=0), settings=["tolerance=1"])
    assert (missed.detected, missed.event.start, missed.conditions[0].needed) == (False, 1, 601)
    assert hyster.why_not(SCENE, NEAR, "meet", objects=["a"], settings=EXACT) == missed


def test_a_users_measure_is_explained_in_its_unit(monkeypatch):
    monkeypatch.setitem(MEASURES, "lead", None)

    @hyster.measure("length")
    def lead(a: hyster.Track, b: hyster.Track):
        return a.position()[0] - b.position()[0]

    rules = rules_of("happens(ahead(A,B),T) :- lead(A,B,T,L), L > 2000.")
    (event,) = hyster.detect(SCENE, rules)
    assert "the lead of b to a is 3 units, over 2 units" in str(hyster.explain(SCENE, rules, event))


def test_a_notebook_shows_names_as_text():
    assert "their distance is under 0.5 units" in NEAR._repr_html_()
    assert "D &lt; near" in NEAR._repr_html_()
    assert scene_of({"<i>": [0, 1]}, "<i>")._repr_html_().count("&lt;i&gt;") == 2


@pytest.mark.parametrize(
    ("call", "message"),
    [
        (lambda: hyster.read_scenes(3), "tracks must be a path, .*not int"),
        (lambda: hyster.read_scenes(POINTS), "tracks must be"),
        (lambda: hyster.read_scenes([]), "tracks is empty"),
        (lambda: hyster.read_scenes(pd.DataFrame({"x": [1]})), "table: .*column"),
        (lambda: hyster.read_labelled(pd.DataFrame(TABLE), 3), "labels must be"),
        (lambda: hyster.scene_from_array(np.zeros((3, 2, 5))), r"positions must have the shape .*\(3, 2, 5\)"),
        (lambda: hyster.scene_from_array([[1, 2], [3]]), "positions must be an array"),
        (lambda: hyster.scene_from_array(POINTS * np.nan), "positions has nothing"),
        (lambda: hyster.scene_from_array(POINTS, objects=["a", "a"]), "objects must have 2 different"),
        (lambda: hyster.scene_from_array(POINTS, frames=[0, 0.5, 1]), "frames must have 3 whole"),
        (lambda: hyster.scene_from_array(POINTS, fps="30"), "fps must be a number"),
        (lambda: hyster.load_rules(), "sources must"),
        (lambda: hyster.save_rules("text", "r.lp"), "rules must be a RuleSet"),
        (lambda: hyster.save_rules(NEAR, None), "path must be"),
        (lambda: hyster.detect("tracks.csv", NEAR), "scenes must be a Scene"),
        (lambda: hyster.detect(pd.DataFrame(TABLE), NEAR), "scenes must be .*not DataFrame"),
        (lambda: hyster.detect([], NEAR), "scenes is empty"),
        (lambda: hyster.detect([SCENE, SCENE], NEAR), "scenes has two that are named s"),
        (lambda: hyster.detect(SCENE, None), "rules must be"),
        (lambda: hyster.detect(SCENE, NEAR, settings={"jobs": 2}), "settings must be"),
        (lambda: hyster.score(SCENE, NEAR, [[], []]), "labels must be .*1 scene"),
        (lambda: hyster.score(SCENE, NEAR, [0]), "labels must be"),
        (
            lambda: hyster.score(SCENE, NEAR, [[hyster.Event("t", "meet", "a", "b", 0, 0)]]),
            "labels has events of scene t",
        ),
        (lambda: hyster.explain(SCENE, NEAR, "meet"), "event must be an Event"),
        (lambda: hyster.explain(SCENE, NEAR, hyster.Event("s", "meet", "a", "b", 0.5, 1)), "whole frame numbers"),
        (lambda: hyster.explain(SCENE, NEAR, hyster.Event("s", "meet", "a", "", 0, 0)), "2 objects, not 1"),
        (lambda: hyster.why_not(SCENE, NEAR, "met"), "do not define the event met. Did you mean meet"),
        (lambda: hyster.why_not(SCENE, NEAR, "meet", frame="3"), "frame must be"),
        (lambda: hyster.ask([SCENE], "How many?"), "scene must be one Scene"),
        (lambda: hyster.RuleLearner().fit(SCENE, None), "labels must be"),
        (lambda: hyster.RuleLearner().fit(SCENE, [[]]), "labels has no events"),
        (lambda: hyster.RuleLearner(3).fit(SCENE, [[]]), "event must be"),
        (lambda: hyster.RuleLearner(engine="naive").fit(SCENE, [[]]), "engine: .*Did you mean native"),
        (lambda: hyster.RuleLearner(max_clauses="2").fit(SCENE, [[]]), "max_clauses must be"),
    ],
)
def test_a_wrong_argument_is_named(call, message):
    with pytest.raises(hyster.HysterError, match=message):
        call()


def test_importing_the_package_loads_nothing_heavy():
    code = "import sys, hyster_ilp; print(*{'numpy', 'clingo', 'sklearn'} & set(sys.modules), end='')"
    assert subprocess.run([sys.executable, "-c", code], capture_output=True, check=True).stdout == b""
    assert all(getattr(hyster, name) for name in dir(hyster))
