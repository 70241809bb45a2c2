import json
from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.learning.native import Native
from hyster_ilp.scene.events import Event
from tests.helpers import rules_of, scene_of

QUICK = Settings(learner=Native(folds=0))


def wandering(seed):
    random, time = np.random.default_rng(seed), np.arange(500)
    paths = (3 * np.sin(np.outer(time, random.uniform(0.02, 0.08, 2)) + random.uniform(0, 6, 2)) for _ in "abc")
    return scene_of({name: list(map(tuple, path)) for name, path in zip("123", paths, strict=True)}, str(seed))


@pytest.mark.parametrize("head", ["close(A)", "close"])
def test_a_label_that_names_one_object_or_none_teaches_a_rule_about_a_pair(head):
    signs = "near(A,T)" if "(" in head else "near(_,T)"
    true = rules_of(f"""near(A,T) :- distance(A,_,T,D), D < 1200.
        happens(start({head}),T) :- {signs}. happens(end({head}),T) :- on_camera(A,T), not {signs}.""")
    seen, unseen = [wandering(seed) for seed in range(3)], [wandering(9)]
    rules = jobs.learn(seen, jobs.detect(seen, true), ["close"], settings=QUICK).rules
    assert jobs.score_events(jobs.detect(unseen, rules), jobs.detect(unseen, true), unseen, rules)["close"].f1 > 0.97


def test_map_coordinates_change_no_event(simulation):
    scenes = simulation.scenes[:15]
    moved = [
        replace(scene, position=scene.position + np.array([5e6, 5e6, 0])[: scene.position.shape[1]]) for scene in scenes
    ]
    labels = [label for label in simulation.labels if label.scene in {scene.name for scene in scenes}]
    learned = jobs.learn(moved, labels, ["collision"], settings=QUICK).rules
    for rules in (learned, load_rules(["refined"]), load_rules(["hyster2"])):
        assert jobs.detect(moved, rules) == jobs.detect(scenes, rules)


def test_an_event_may_have_the_name_of_a_built_in():
    scene = scene_of({"a": np.repeat([0.0, 1] * 8, 10).cumsum().tolist()})
    for name in ("moving", "speed", "distance"):
        labels = [Event("s", name, "a", "", start, start + 9) for start in range(9, 150, 20)]
        assert jobs.detect([scene], jobs.learn([scene], labels, [name], settings=QUICK).rules) == labels


@pytest.mark.parametrize(("folder", "event", "least"), [("caviar", "interacting", 0.8), ("mice", "interact", 0.7)])
def test_real_files_are_learned_from_as_they_are(hyster, clevrer, folder, event, least):
    root = clevrer.parent / folder
    files = [*root.glob("*DLC*.csv"), "--labels", *root.glob("*_reencode.csv")] if folder == "mice" else [root]
    result = hyster("learn", *files, "--event", event, "--out", "r.lp", "--json", "learner.folds=0")
    assert json.loads(result.out)["events"][event]["f1"] >= least


def test_a_state_may_have_either_of_two_values():
    random = np.random.default_rng(0)
    poses = np.repeat(random.choice(["sit", "lie", "walk", "Run off"], 100), 4).astype(object)
    scene = scene_of({"a": random.random(400).tolist()}, states={"pose": poses})
    rule = 'happens(e(A),T) :- pose(A,T,(walk;"Run off")).'
    labels, settings = (
        jobs.detect([scene], rules_of(rule)),
        replace(QUICK, tolerance=0, read=replace(QUICK.read, keep=["pose"])),
    )
    learned = jobs.learn([scene], labels, ["e"], settings=settings)
    assert "happens(e(A),T) :- on_camera(A,T), pose_walk_or_run_off(A,T)." in learned.text
    assert learned.scores["e"].f1 == 1
    loose = rules_of("happens(e(A),T) :- on_camera(A,T).")
    assert jobs.revise([scene], labels, ["e"], loose, settings=settings).after["e"].f1 == 1


@pytest.mark.parametrize("modes", [None, ":- modeb(1, usual_gap(+object,+object,+time,-value))."])
def test_a_rule_may_use_a_measure_that_the_background_defines(tmp_path, modes):
    measures = """assumes(measure(usual_gap),"mean(distance(A,B), 30 steps)").
        assumes(measure(unused),"greatest(x(A), 9 steps)")."""
    true = rules_of(f"""{measures} assumes(symmetric(close),true).
        near(A,B,T) :- usual_gap(A,B,T,D), D < 2500, A < B.
        happens(start(close(A,B)),T) :- near(A,B,T). happens(end(close(A,B)),T) :- near(A,B,T-1), not near(A,B,T).""")
    (tmp_path / "measures.lp").write_text(measures)
    (tmp_path / "modes.pl").write_text(modes or "")
    seen, unseen = [wandering(seed) for seed in range(3)], [wandering(9)]
    given = {"modes": modes and tmp_path / "modes.pl", "background": [tmp_path / "measures.lp"]}
    text = jobs.learn(seen, jobs.detect(seen, true), ["close"], settings=QUICK, **given).text
    assert "% usual_gap(A,B) < 2.5" in text
    assert "unused" not in text
    assert "one_way" not in text  # the measure is known to be symmetric
    rules = rules_of(text)
    assert jobs.score_events(jobs.detect(unseen, rules), jobs.detect(unseen, true), unseen, rules)["close"].f1 > 0.99
