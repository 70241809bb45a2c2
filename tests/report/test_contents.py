import json
import re
import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import hyster_ilp
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.thresholds import Thresholds
from hyster_ilp.logic.terms import Signature
from hyster_ilp.report import page, player, proofs
from hyster_ilp.report.distributions import Moments
from hyster_ilp.report.footage import video_links
from hyster_ilp.report.tracks import skeleton
from hyster_ilp.scene.events import Event
from hyster_ilp.scoring.matching import FALSE_ALARM, MISS, Matching
from tests.helpers import random_scene, rules_of, scene_of


def data_of(path):
    return json.loads(re.search(r'type="application/json">(.*?)</script>', path.read_text(encoding="utf-8"))[1])


def distributions(rules, event, scenes, labels, tolerance=0):
    clauses = Clauses(rules, scenes)
    model = Model(clauses.program, SceneFacts(scenes, rules.assumptions, rules.symbols))
    matching = Matching(event.name, tolerance, rules.is_symmetric(event.name))
    return list(Moments(Thresholds(clauses, event, labels, scenes), model, labels, matching).distributions())


def known(values):
    return values[~np.isnan(values)]


def events(longest):
    rows = st.tuples(st.sampled_from(["ab", "ba", "ac"]), st.integers(0, 30), st.integers(0, longest))
    return st.lists(rows.map(lambda row: Event("s", "e", *row[0], row[1], row[1] + row[2])), max_size=8)


@given(st.sampled_from([0, 6]).flatmap(lambda n: st.tuples(events(n), events(n))), st.booleans(), st.integers(0, 40))
def test_the_mistakes_are_those_that_the_score_counts(sides, symmetric, coded_until):
    detected, labels = sides[0], [*sides[1], Event("s", "labelled", "", "", 0, coded_until)]
    scenes, matching = [scene_of(dict.fromkeys("abc", [0] * 20), step=2)], Matching("e", 3, symmetric)
    found, score = matching.mistakes(detected, labels, scenes), matching.score(detected, labels, scenes)
    counts = [sum(own.samples for own in found if own.kind == kind) for kind in (FALSE_ALARM, MISS)]
    assert counts == [score.false_alarms, score.misses]


def test_a_threshold_has_the_values_at_labels_and_elsewhere():
    rules = rules_of(
        "#const near = 500. close(A,T) :- distance(A,b,T,D), D < near. lapse(A,T) :- on_camera(A,T), K = 0..1, "
        "not close(A,T+K). happens(e(A),T) :- x(A,T,X), X >= 200, not lapse(A,T)."
    )
    scene = scene_of({"a": [0.9, 0.3, 0.4, 0.1, 0.7, 0.8], "b": [0] * 6})
    labels = [Event("s", "e", "a", "", 1, 1), Event("s", "labelled", "", "", 0, 4)]
    place, distance = distributions(rules, Signature("e", 1), [scene], labels)
    assert (place.labelled.tolist(), sorted(place.unlabelled)) == ([300], [0] * 5 + [100, 400, 700, 900])
    # Throughout two steps, it is the greater distance that decides.
    assert (distance.threshold.name, distance.threshold.relation) == ("near", "<")
    assert (distance.labelled.tolist(), sorted(known(distance.unlabelled))) == ([400], [400, 700, 800, 900])


def test_a_threshold_that_comes_again_under_a_negation_is_drawn_as_it_first_comes(simulation):
    rules = hyster_ilp.load_rules("refined")
    found = distributions(rules, Signature("collision", 2), simulation.scenes, simulation.labels, 5)
    drawn = [(own.threshold.name, own.threshold.meaning.left.name, own.threshold.relation) for own in found]
    assert sorted(drawn) == [
        ("close", "#closest_approach", "<="),
        ("close", "#distance", ">"),
        ("contact", "#hidden_approach", "<="),
        ("jolt", "#mutual_push", ">="),
        ("near", "#imminent_approach", "<="),
    ]
    assert all(own.threshold.passes(own.labelled).mean() > 0.7 for own in found if own.threshold.name != "close")


@pytest.mark.parametrize(
    ("condition", "relation", "value"),
    [
        ("sometime(below(x(A),near),-1,2,T)", "<", 100),
        ("always(below(x(A),near),-1,2,T)", "<", 700),
        ("for_share(below(x(A),near),750,-1,2,T)", "<", 400),
        ("not sometime(below(x(A),near),-1,2,T)", ">=", 100),
        ("always(sometime(at_least(x(A),near),0,1),0,1,T)", ">=", 400),
        ("always(no(above(x(A),near)),-1,0,T)", "<=", 400),
        ("peak(speed(A),at_most(x(A),near),2,T)", "<=", 400),
        ("bout(below(x(A),near),on_camera(A),1,0,T)", "<", 400),
        ("points(card(A),0,1,T,P), P > 0", "<", 400),
        ("#count { B : distance(A,B,T,D), D < near } = 0", ">=", 400),
        ("#sum { D,B : distance(A,B,T,D) } < near", "<", 400),
    ],
)
def test_a_threshold_inside_an_operator_has_the_value_that_decides(condition, relation, value):
    rules = rules_of(
        f"#const near = 500. earns(card(A),1,2,T) :- x(A,T,X), X < near.happens(e(A),T) :- on_camera(A,T), {condition}."
    )
    scene = scene_of({"a": [0.9, 0.3, 0.4, 0.1, 0.7, 0.8], "b": [0] * 6})
    found = distributions(rules, Signature("e", 1), [scene], [Event("s", "e", "a", "", 2, 2)])
    (near,) = (own for own in found if own.threshold.name == "near")
    assert (near.threshold.relation, near.labelled.tolist()) == (relation, [value])


def test_each_mistake_is_explained_as_what_it_is(simulation, tmp_path):
    scenes = simulation.scenes[:6]
    labels = [label for label in simulation.labels if label.scene in {scene.name for scene in scenes}]
    hyster_ilp.write_report(tmp_path / "r.html", scenes, {"old": "hyster0", "new": "hyster2"}, labels)
    data = data_of(tmp_path / "r.html")
    explained = {str(row[:-1]): row[-1] for row in data["explanations"]}
    assert {row[1] for row in data["mistakes"]} == {MISS, FALSE_ALARM}
    for row in data["mistakes"]:
        (reason,) = explained[str(row[:-1])]
        assert all(holds for holds, _ in reason[3]) == (row[1] == FALSE_ALARM)


def test_a_large_report_says_what_it_left_out(simulation, tmp_path, monkeypatch):
    for module, name, limit in [(player, "BYTES", 20_000), (page, "LISTED", 5), (proofs, "EXPLAINED", 3)]:
        monkeypatch.setattr(module, f"MOST_{name}", limit)
    monkeypatch.setattr("hyster_ilp.report.trials._MOST_EACH", 2)
    notes = hyster_ilp.write_report(tmp_path / "r.html", simulation.scenes, "hyster2", simulation.labels)
    data = data_of(tmp_path / "r.html")
    assert (len(data["mistakes"]), len(data["explanations"])) == (5, 3)
    assert {row[2] for row in data["mistakes"]} <= {scene["name"] for scene in data["scenes"]}
    assert f"{len(data['scenes'])} of the 40 scenes" in notes[1]
    assert len(notes) == 3
    assert all(note in (tmp_path / "r.html").read_text(encoding="utf-8") for note in notes)


def causes_of(path, *arguments, **options):
    hyster_ilp.write_report(path, *arguments, **options)
    return {(row[1], row[5]): row[-1][:2] for row in data_of(path)["mistakes"]}


NEAR = """#const near = 500. close(A,T) :- distance(A,B,T,D), D < near, A != B, named(A,a).
    happens(start(e(A)),T) :- close(A,T), not close(A,T-1).
    happens(end(e(A)),T) :- close(A,T-1), time(T), not close(A,T)."""


def test_each_wrong_stretch_has_its_cause(tmp_path):
    scene = scene_of({"a": [0] * 40, "b": [9] * 4 + [0.1] * 8 + [9] * 8 + [None] * 5 + [9] * 10 + [0.4] * 2 + [9] * 3})
    labels = [Event("s", "e", "a", "", *ends) for ends in [(2, 8), (15, 17), (20, 24)]]
    assert causes_of(tmp_path / "r.html", scene, rules_of(NEAR), labels) == {
        (MISS, 2): ["late", "it starts late by 2 frames"],
        (FALSE_ALARM, 9): ["late", "it ends late by 3 frames"],
        (MISS, 15): ["a condition", "it fails: distance between A and B: under 0.5 units"],
        (MISS, 20): ["tracking lost", "b is not tracked"],
        (FALSE_ALARM, 35): ["a condition", "it passes: distance between A and B: under 0.5 units"],
    }


def test_a_wrong_instant_may_be_early_or_of_another_object(tmp_path):
    scene = scene_of({"a": [0, 0, 1, *[0] * 17, 1, 0], "b": [0] * 22})
    labels = [Event("s", "e", "a", "", 4, 4), Event("s", "e", "b", "", 20, 20)]
    rules = rules_of("happens(e(A),T) :- x(A,T,X), X > 500.")
    assert causes_of(tmp_path / "r.html", scene, rules, labels, settings=["tolerance=1"]) == {
        (FALSE_ALARM, 2): ["early", "it is detected early by 2 frames"],
        (MISS, 4): ["early", "it is detected early by 2 frames"],
        (FALSE_ALARM, 20): ["wrong object", "it is labelled for b"],
        (MISS, 20): ["wrong object", "it is detected for a"],
    }


@pytest.mark.parametrize("seed", range(6))
def test_no_explanation_breaks_the_rule_and_what_it_blames_fails(seed):
    scene = random_scene(seed, names="abc")
    rules = rules_of(NEAR)
    where = {
        (scene.objects[own], time): at for own, time, at in zip(scene.owner, scene.time, scene.position, strict=True)
    }
    for frame in range(scene.clock.count):
        apart = [
            np.hypot(*where["a", frame] - where[own, frame])
            for own in "bc"
            if {("a", frame), (own, frame)} <= where.keys()
        ]
        found = hyster_ilp.why_not(scene, rules, "e", objects=["a"], frame=frame)
        blamed = [own for own in found.conditions if not own.holds]
        assert found.detected == (min(apart, default=9) < 0.4995) == (not blamed)
        assert "between a and a" not in str(found)
        for condition in blamed:
            if apart:
                assert condition.value == pytest.approx(min(apart), abs=0.001)
            else:
                name, first, last = re.search(
                    r"(\w) is not tracked in frames? (\d+)(?: to (\d+))?", condition.text
                ).groups()
                assert int(first) <= frame <= int(last or first)
                assert not any((name, time) in where for time in range(int(first), int(last or first) + 1))


def test_the_cross_validated_score_stands_beside_the_training_one(tmp_path):
    heading = "% ---- e\n% On those scenes: F1 0.808.\n% Cross-validated: precision 0.468, recall 0.647, F1 0.543.\n"
    (rules := tmp_path / "e.lp").write_text(f"% ---- f\n% Learned.\n\n{heading}{NEAR}", encoding="utf-8")
    scene = scene_of({"a": [0] * 4, "b": [0.1] * 4})
    hyster_ilp.write_report(tmp_path / "r.html", scene, rules, [Event("s", "e", "a", "", 0, 3)])
    assert "1.00</b> (cross-validated 0.54)" in (tmp_path / "r.html").read_text(encoding="utf-8")


def test_a_skeleton_joins_each_part_to_its_neighbours():
    nose, tail, neck, unseen = (np.full((3, 2), [x, 0.0]) for x in (0, 5, 1, np.nan))
    assert sorted(skeleton([nose, tail, neck, unseen])) == [(0, 2), (1, 2)]


def test_videos_go_with_the_scenes_that_they_are_named_after(tmp_path):
    for name in ("trial1.mp4", "trial12.mp4", "video 007.webm", "notes.txt"):
        (tmp_path / name).touch()
    assert video_links([tmp_path], ["trial1DLC_resnet50", "trial12", "7"], tmp_path / "out" / "r.html") == {
        "trial1DLC_resnet50": "../trial1.mp4",
        "trial12": "../trial12.mp4",
        "7": "../video%20007.webm",
    }
    for source, message in [
        ("", "No video is named after"),
        ("notes.txt", "is no video"),
        ("x.mp4", "There is no video"),
    ]:
        with pytest.raises(hyster_ilp.HysterError, match=message):
            video_links([tmp_path / source], ["yard"], tmp_path / "r.html")


def test_an_unknown_threshold_cannot_be_tried(tmp_path):
    with pytest.raises(hyster_ilp.HysterError, match="no threshold naer"):
        hyster_ilp.write_report(tmp_path / "r.html", scene_of({"a": [0, 1]}), rules_of(NEAR), tried=["naer"])


def test_explanations_cost_nothing_unless_they_are_asked_for(simulated):
    command = [sys.executable, "-X", "importtime", "-m", "hyster_ilp", "detect", simulated / "tracks"]
    imported = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    assert "engine.detection" in imported
    assert not re.search(r"explanation\.(proofs|clauses|sentences)|jinja2|sklearn", imported)


def test_a_miss_of_an_object_that_is_not_the_nearest_blames_that(tmp_path):
    rules = rules_of(
        "near(P,T,D) :- distance(P,ball,T,D), D < 900, P != ball. "
        "happens(has(P),T) :- near(P,T,D), D = #min { E : near(_,T,E) }."
    )
    scene = scene_of({"a": [0.5, 5], "b": [0.1, 5], "ball": [0, 0]})
    labels = [Event("s", "has", "a", "", 0, 0), Event("s", "has", "b", "", 0, 0)]
    kind, detail = causes_of(tmp_path / "r.html", scene, rules, labels, settings=["tolerance=0"])[MISS, 0]
    assert (kind, "the least of" in detail) == ("a condition", True), detail


def test_a_scorecard_that_earns_nothing_still_has_values_for_its_lines():
    rules = rules_of("earns(c(A),1,3,T) :- x(A,T,X), X > 500. happens(e(A),T) :- points(c(A),0,1,T,P), P >= 1000.")
    scene = scene_of({"a": [0.1, 0.2, 0.3]})
    score, line = distributions(rules, Signature("e", 1), [scene], [Event("s", "e", "a", "", 1, 1)])
    assert (known(score.labelled).tolist(), line.labelled.tolist()) == ([], [200])
    found = hyster_ilp.why_not(scene, rules, "e", objects=["a"], frame=1, settings=["tolerance=0"])
    assert "NO  c(a) earns no points from frame 1 to frame 2" in str(found)
