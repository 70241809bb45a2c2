"""Floors under the figures in docs/results.md and docs/questions.md."""

import json

import pytest

from hyster_ilp.api import answering, jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.domains.clevrer.formats.questions import read_questions
from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind
from hyster_ilp.domains.clevrer.questions.queries import kind_of, parse


@pytest.fixture(scope="module")
def collision_rule(clevrer, tmp_path_factory):
    tracks, path = read_tracks([clevrer / "learn"]), tmp_path_factory.mktemp("rules") / "collision.lp"
    with pytest.warns(HysterWarning, match="not in view"):
        path.write_text(jobs.learn(tracks.scenes, tracks.labels, ["collision"]).text)
    return path


@pytest.mark.parametrize("split", ["dev", "tune"])
def test_every_question_and_choice_parses(clevrer, split):
    for question in read_questions(clevrer / split / "questions.json"):
        assert kind_of(parse(question.text)) == question.kind
        assert all(parse(choice, "choice") for choice in question.choices.values())


def test_accuracy_on_dev(clevrer, collision_rule):
    scenes, questions = (
        read_tracks([clevrer / "dev" / "tracks"]).scenes,
        read_questions(clevrer / "dev" / "questions.json"),
    )
    accuracy = accuracy_by_kind(answering.answer(scenes, questions, load_rules(["refined"])))
    floors = {"descriptive": 0.96, "explanatory": 0.96, "predictive": 0.91, "counterfactual": 0.86}
    assert not {kind: accuracy[kind] for kind, floor in floors.items() if accuracy[kind].per_question < floor}

    observed = [question for question in questions if question.kind in ("descriptive", "explanatory")]
    for layers, explanatory in ((["hyster2"], 0.94), (["hyster2", collision_rule], 0.92)):
        accuracy = accuracy_by_kind(answering.answer(scenes, observed, load_rules(layers)))
        assert accuracy["descriptive"].per_question >= 0.95
        assert accuracy["explanatory"].per_question >= explanatory


def test_the_learned_rule_on_unseen_scenes(clevrer, collision_rule):
    tracks, rules = read_tracks([clevrer / "score"]), load_rules([collision_rule])
    assert (
        jobs.score_events(jobs.detect(tracks.scenes, rules), tracks.labels, tracks.scenes, rules)["collision"].f1
        >= 0.89
    )


def test_three_measures_need_a_second_clause_and_the_search_finds_it(clevrer):
    tracks = read_tracks(sorted((clevrer / "learn").iterdir())[:500])
    learned = jobs.learn(tracks.scenes, tracks.labels, ["collision"], modes="collision")
    assert learned.scores["collision"].f1 > 0.895  # the best single clause has 0.886


def test_the_labels_in_track_files_change_no_detection_and_no_answer(clevrer, hyster, tmp_path):
    (tmp_path / "bare").mkdir()
    for path in (clevrer / "dev" / "tracks").iterdir():
        content = json.loads(path.read_text())
        del content["predictions"][0]["collisions"]
        (tmp_path / "bare" / path.name).write_text(json.dumps(content))
    for name, tracks in (("with", clevrer / "dev" / "tracks"), ("without", "bare")):
        hyster("detect", tracks, "--out", f"{name}.csv")
        hyster("answer", tracks, "--questions", clevrer / "dev" / "questions.json", "--out", f"{name}.json")
    for suffix in ("csv", "json"):
        assert (tmp_path / f"with.{suffix}").read_bytes() == (tmp_path / f"without.{suffix}").read_bytes()
