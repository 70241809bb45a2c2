import json
import subprocess
import sys
import time
from dataclasses import replace
from unittest.mock import patch

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.api.tuning import tune
from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.engine import kept_rows
from hyster_ilp.engine.detection import Engine, events_of
from hyster_ilp.engine.replay import Replay
from hyster_ilp.logic.parts import independent_parts, thresholds_of
from hyster_ilp.tuning.search import TuningSettings
from tests.helpers import rules_of, scene_lists
from tests.learning.planting import labels_from, wandering

EVERY_USE = """
#const a = 1. #const b = 1. #const c = 1. #const gap = 1. #const twice = 2*b.
near(A,B,T) :- distance(A,B,T,D), D < a.
lately(A,B,T+K) :- near(A,B,T), K = 1..gap.
happens(meet(A,B),T) :- near(A,B,T), not lately(A,B,T).
happens(move(A),T) :- disp_greater(c*c,A,T,T+1), not holdsAt(moving(A),T).
happens(stop(A),T) :- speed(A,T,S), twice >= S, holdsAt(moving(A),T).
initially(moving(A)) :- speed(A,0,S), S > c.
happens(collision(A,B),T) :- euc_distance(a*a,A,B,T), not holdsAt(collided(A,B),T).
"""
NOT_SPLIT = "happens(crowd,T) :- time(T), #count { A : near(A,_,T) } > gap."
trials = st.fixed_dictionaries(
    {
        "a": st.sampled_from([200, 500, 900]),
        "b": st.integers(0, 90),
        "c": st.sampled_from([50, 200]),
        "gap": st.integers(1, 3),
    }
)


@given(
    scene_lists(),
    st.lists(trials, min_size=2, max_size=5),
    st.sampled_from(["", NOT_SPLIT]),
    st.integers(2, 30),
    st.sampled_from([kept_rows.MAX_KEPT_ROWS, 20]),
)
def test_replaying_equals_running_afresh(scenes, sequence, more, window, most_kept):
    rules, engine = rules_of(EVERY_USE + more), Engine(window=window)
    replay = Replay(scenes, rules, engine)
    for values in sequence:
        with patch.object(kept_rows, "MAX_KEPT_ROWS", most_kept):
            replayed = events_of(scenes, replay.histories(values), rules)
        assert replayed == engine.detect(scenes, rules.with_constants(values))


@pytest.mark.parametrize("condition", ["D < limit", "D <= limit", "limit < D", "D >= limit"])
def test_of_too_many_rows_those_that_are_kept_serve_the_strict_trials(monkeypatch, condition):
    monkeypatch.setattr(kept_rows, "MAX_KEPT_ROWS", 40)
    scenes = wandering(0)[:1]
    rules = rules_of(f"#const limit = 1. happens(e(A,B),T) :- distance(A,B,T,D), {condition}.")
    replay = Replay(scenes, rules, Engine())
    measured = sorted(set(replay.bounded_by("limit").tolist()))
    assert len(measured) > 40
    for limit in (*measured[:8], *measured[-8:]):
        replayed = events_of(scenes, replay.histories({"limit": limit}), rules)
        assert replayed == Engine().detect(scenes, rules.with_constants({"limit": limit}))


def test_thresholds_that_do_not_interact_are_searched_apart():
    groups = [set(thresholds_of(part)) for part in independent_parts(load_rules(["hyster2"]))]
    assert sorted(groups, key=len) == [{"stirring", "resting"}, {"contact", "jolt", "other_jolt"}]


PLANTED = (
    "#const near = {}. #const fast = {}. happens(e(A,B),T) :- distance(A,B,T,D), D < near, speed(A,T,S), S > fast."
)


@pytest.mark.parametrize("sampler", ["grid", "tpe"])
def test_thresholds_that_are_wrong_threefold_are_put_right(sampler):
    scenes = wandering(0)
    labels, settings = (
        labels_from(PLANTED.format(500, 120), scenes),
        Settings(tolerance=0, tuning=TuningSettings(sampler, tpe_trials=80)),
    )
    tuned = tune(scenes, rules_of(PLANTED.format(1500, 40)), labels=labels, settings=settings)
    assert tuned.held_out.before < 0.5 < 0.9 < tuned.held_out.after
    written = rules_of(tuned.text)
    assert thresholds_of(written) == tuned.values
    assert len(written.assumptions.fitted_on) == tuned.searched.scenes == len(scenes) - tuned.held_out.scenes


def test_an_event_of_three_objects_is_tuned_on_all_three():
    chain = "#const near = {}. happens(e(A,B,C),T) :- distance(A,B,T,D), D < 500, distance(B,C,T,E), E < near, A != C."
    scenes, settings = wandering(0, 4), Settings(tolerance=0, tuning=TuningSettings(ranges={"near": [400, 800, 1600]}))
    labels = labels_from(chain.format(800), scenes)
    tuned = tune(scenes, rules_of(chain.format(1600)), labels=labels, settings=settings)
    assert any(label.third for label in labels)
    assert tuned.searched.before < tuned.searched.after == 1
    assert tuned.values == {"near": 800}


def test_tuning_says_when_the_held_out_scenes_were_fitted_on():
    scenes, settings = wandering(0, 4), Settings(tuning=TuningSettings(ranges={"near": [400, 500]}))
    rules = rules_of(PLANTED.format(400, 120)).fitted_on(scenes)
    with pytest.warns(HysterWarning, match="learned or tuned on 4 of these 4 scenes"):
        tuned = tune(scenes, rules, labels=labels_from(PLANTED.format(500, 120), scenes), settings=settings)
    assert "already been fitted on 1 of the held-out scenes" in tuned.text


def test_the_score_of_a_trial_is_that_of_answering_afresh(simulation):
    settings = Settings(tuning=TuningSettings(ranges={"contact": [100_000, 400_000]}, holdout=0))
    tuned = tune(simulation.scenes, load_rules(["hyster2"]), questions=simulation.questions, settings=settings)
    replies = answering.answer(simulation.scenes, simulation.questions, tuned.rules)
    assert (tuned.values["contact"], tuned.searched.after) == (
        400_000,
        sum(reply.is_right for reply in replies) / len(replies),
    )


def test_stored_trials_are_used_only_for_the_same_rules_and_data(tmp_path):
    scenes = wandering(0, 4)
    labels, settings = (
        labels_from(PLANTED.format(500, 120), scenes),
        Settings(tuning=TuningSettings(ranges={"near": [400, 500]}, holdout=0)),
    )

    def resumed(scenes=scenes, text=PLANTED, labels=labels):
        return tune(
            scenes, rules_of(text.format(400, 120)), labels=labels, storage=tmp_path / "trials", settings=settings
        ).resumed

    assert [resumed(), resumed()] == [0, 2]
    with (tmp_path / "trials").open("a") as stream:
        stream.write('{"op_code": 4, "torn')
    assert resumed(text=PLANTED.replace("S > fast", "S >= fast")) == 0
    assert resumed(scenes=[replace(scenes[0], position=scenes[0].position * 2), *scenes[1:]]) == 0
    assert resumed(labels=labels[:-1]) == 0
    assert resumed() == 2


def test_a_killed_search_resumes_to_the_same_result(hyster, simulated, tmp_path):
    arguments = [
        "tune",
        simulated / "tracks",
        "--labels",
        simulated / "events.csv",
        "tuning.rounds=1",
        "--json",
        "--out",
    ]
    hyster(*arguments, "whole.lp")
    trials = tmp_path / "resumed.lp.trials"
    with subprocess.Popen(
        [sys.executable, "-m", "hyster_ilp", *arguments, "resumed.lp"], stdout=subprocess.DEVNULL
    ) as process:
        while process.poll() is None and not (trials.exists() and trials.read_text().count("\n") > 20):
            time.sleep(0.01)
        process.kill()
    summary = json.loads(hyster(*arguments, "resumed.lp").out)
    assert 0 < summary["resumed"] < summary["trials"]
    assert (tmp_path / "resumed.lp").read_text() == (tmp_path / "whole.lp").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("+tuning.ranges.contcat=[1,2]", "no threshold contcat. Did you mean contact?"),
        ("tuning.only=[jlot]", "Did you mean jolt?"),
        ("+tuning.ranges.jolt=[]", "range of jolt is empty"),
        ("+tuning.ranges.jolt={low:9,high:1}", "range of jolt is empty"),
        ("+tuning.ranges.jolt=[0.5]", "whole numbers"),
        (
            "+tuning.ranges.jolt={low:1,high:1000,step:1} +tuning.ranges.contact={low:1,high:1000,step:1}",
            "1,000,000 points",
        ),
        ("tuning.holdot=0.1", "Did you mean holdout?"),
        ("tuning=tpi", "Did you mean tpe?"),
        ("tuning.storage=fixed.lp", "cannot be used to store trials"),
        ("--rules fixed.lp", "nothing to tune"),
        ("--questions bare.json", "no answers"),
    ],
)
def test_a_mistake_is_named(hyster, simulated, tmp_path, arguments, message):
    (tmp_path / "fixed.lp").write_text("happens(collision(A,B),T) :- distance(A,B,T,D), D < 600.")
    (tmp_path / "bare.json").write_text('[{"scene_index": 1, "questions": [{"question_id": 0, "question": "?"}]}]')
    assert message in hyster("tune", simulated / "tracks", "--out", "tuned.lp", *arguments.split(), fails=True).err
    assert (tmp_path / "fixed.lp").read_text().endswith("600.")
