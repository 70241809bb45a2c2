"""Planted rules: labels come from a known rule, and the learner has to find one that does the same."""

from dataclasses import replace

import pytest

from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.scene.events import Event
from tests.helpers import both_ways, rules_of
from tests.learning.planting import labels_from, recovery, wandering

NEAR = "near(A,B,T) :- distance(A,B,T,D), D < 500."
FAST = "fast(A,T) :- speed(A,T,S), S >= 200."
PLANTED = {
    "two thresholds": "happens(e(A,B),T) :- near(A,B,T), fast(A,T).",
    "a band": "happens(e(A),T) :- speed(A,T,S), S >= 100, S < 250.",
    "two clauses": "happens(e(A,B),T) :- near(A,B,T)."
    "happens(e(A,B),T) :- fast(A,T), color(B,red), A != B, on_camera(B,T).",
    "a constant": "happens(e(A),T) :- fast(A,T), color(A,blue).",
    "an attribute that differs": "happens(e(A),T) :- fast(A,T), color(A,C), C != blue.",
    "negation": "happens(e(A),T) :- on_camera(A,T), time(T+1), not on_camera(A,T+1).",
    "symmetric": "assumes(symmetric(e),true). happens(e(A,B),T) :- near(A,B,T), fast(A,T), color(A,red).",
    "neighbouring times": "happens(e(A),T) :- fast(A,T-1), fast(A,T+1), on_camera(A,T).",
    "first of a run": "happens(e(A,B),T) :- near(A,B,T), not near(A,B,T-1).",
    "once": "happens(e(A),T) :- fast(A,T), not holdsAt(did(A),T). initiates(e(A),did(A)) :- object(A).",
    "another object": "happens(e(A),T) :- near(A,C,T), fast(C,T).",
    "nobody near": "happens(e(A),T) :- fast(A,T), not near(A,_,T).",
    "no object in the head": "happens(e,T) :- fast(A,T), color(A,red).",
    "all the time in view": "happens(e(A,B),T) :- mean_distance(A,B,T,D), D < 800, fast(A,T).",
    "best of a run": "happens(e(A),T) :- fast(A,T), speed(A,T,S), not beaten(A,T)."
    "beaten(A,T) :- speed(A,T,S), speed(A,T+K,R), K = -2..2, R > S.",
    "three objects": "happens(e(A,B,X),T) :- near(A,B,T), near(B,X,T), A != X, color(X,red).",
    "a duration": "happens(start(e(A,B)),T) :- near(A,B,T). happens(end(e(A,B)),T) :- distance(A,B,T,D), D >= 500.",
}


@pytest.mark.parametrize("name", PLANTED)
def test_a_planted_rule_is_recovered(name):
    assert recovery(f"{NEAR} {FAST} {PLANTED[name]}") >= 0.95


WITH_MODES = {
    "sometime in a window": ("happens(e(A),T) :- on_camera(A,T), fast(A,T-K), K = 0..3.", "window(-3,0)"),
    "throughout a window": ("happens(e(A),T) :- fast(A,T), fast(A,T-1), fast(A,T-2), fast(A,T-3).", "window(-3,0)"),
    "two other objects": (
        "happens(e(A),T) :- near(A,C,T), fast(C,T), near(A,D,T), C != D.",
        "distance(+object,-object,+time,-value)). :- modeb(1, distance(+object,-object,+time,-value)",
    ),
    "three other objects": (
        "happens(e,T) :- near(C,D,T), near(D,E,T), C != E, fast(D,T).",
        "distance(-object,-object,+time,-value)). :- modeb(1, distance(+object,-object,+time,-value)",
    ),
}
OTHER_EVENTS = """
happens(dash(A),T) :- speed(A,T,S), S > 250.
happens(start(close(A,B)),T) :- distance(A,B,T,D), D < 400. happens(end(close(A,B)),T) :- distance(A,B,T,D), D > 900.
"""


@pytest.mark.parametrize("name", WITH_MODES)
def test_a_planted_rule_is_recovered_with_modes(name, tmp_path):
    planted, mode = WITH_MODES[name]
    (tmp_path / "modes.pl").write_text(f":- modeb(1, speed(+object,+time,-value)). :- modeb(1, {mode}).")
    assert recovery(f"{NEAR} {FAST} {planted}", scenes=120, modes=tmp_path / "modes.pl") >= 0.95


def test_a_planted_rule_about_a_fluent_and_another_event_is_recovered(tmp_path):
    (tmp_path / "events.lp").write_text(OTHER_EVENTS)
    planted = "happens(e(A,B),T) :- holdsAt(close(A,B),T), happens(dash(A),T), distance(A,B,T,_)."
    assert recovery(OTHER_EVENTS + planted, background=[tmp_path / "events.lp"]) >= 0.95


def test_a_learned_file_uses_the_operators_and_means_the_same_to_clingo(tmp_path):
    (tmp_path / "modes.pl").write_text(":- modeb(1, speed(+object,+time,-value)). :- modeb(1, window(-3,0)).")
    scenes = wandering(0)
    labels = labels_from(f"{FAST} {WITH_MODES['sometime in a window'][0]}", scenes)
    learned = jobs.learn(scenes, labels, ["e"], modes=tmp_path / "modes.pl", settings=Settings(tolerance=0))
    assert "happens(e(A),T) :- on_camera(A,T), sometime(at_least(speed(A),min_speed),-3,0,T).\n" in learned.text
    assert len(learned.rules.statements) == 1
    assert both_ways(scenes, rules_of(learned.text)) == [event[1:] for event in jobs.detect(scenes, learned.rules)]


def test_exact_labels_give_their_threshold_back():
    scenes = wandering(0)
    learned = jobs.learn(
        scenes,
        labels_from("happens(e(A,B),T) :- distance(A,B,T,D), D < 1234.", scenes),
        ["e"],
        settings=Settings(tolerance=0),
    )
    assert learned.scores["e"].f1 == 1


def test_the_file_is_commented_named_and_always_the_same(simulation):
    text = jobs.learn(simulation.scenes, simulation.labels, ["collision"], modes="collision").text
    assert all(part in text for part in ("#const m", "precision", "recall", "assumes(step,5).", 'assumes(space,"3d").'))
    assert text == jobs.learn(simulation.scenes, simulation.labels[::-1], ["collision"], modes="collision").text


def test_several_events_with_any_names_go_in_one_file():
    scenes = wandering(0)
    labels = labels_from(f"{NEAR} {FAST} happens(e(A),T) :- fast(A,T). happens(f(A,B),T) :- near(A,B,T).", scenes)
    names = {"e": 'Runs "fast"', "f": "近い", "labelled": "labelled"}
    learned = jobs.learn(
        scenes, [label._replace(event=names[label.event]) for label in labels], [names["e"], names["f"]]
    )
    assert {event.event for event in jobs.detect(scenes, learned.rules)} == {names["e"], names["f"]}
    assert min(score.f1 for score in learned.scores.values()) > 0.97


def test_scenes_that_the_labels_never_mention_are_left_out(simulation):
    labels = [label for label in simulation.labels if label.scene != simulation.scenes[0].name]
    with pytest.warns(HysterWarning, match="Left out 1 scene"):
        assert "in 39 scenes" in jobs.learn(simulation.scenes, labels, ["collision"]).text


@pytest.mark.parametrize(
    ("label", "message"),
    [
        (Event("nowhere", "e", "a", "", 1, 1), "scene nowhere, which has no tracks"),
        (Event("s", "e", "nobody", "", 1, 1), "names the object nobody"),
        (Event("s", "e", "b", "", 9000, 9000), "count the same frames"),
        (Event("s", "other", "b", "", 1, 1), "no labels for the event e"),
    ],
)
def test_labels_that_fit_no_track(label, message):
    with pytest.raises(HysterError, match=message):
        jobs.learn([replace(wandering(0)[0], name="s")], [label], ["e"])


@pytest.mark.parametrize(
    ("modes", "message"),
    [
        (":- modeb(1, speed(+object,+time,-value))", ":1: syntax error"),
        ("\n:- shell('rm x').", ":2: syntax error"),
        ("\n:- modeb(1, sped(+object,+time,-value)).", ":2: nothing defines sped/3. Did you mean speed/3"),
        (":- modeb(1, speed(+time,+object,-value)).", r"speed\(\+object,\+time,-value\)"),
        (":- modeb(1, speed(+thing,+time,-value)).", r"\+thing is none of"),
        (
            ":- modeh(1, happens(collision(+object),+time)). :- modeb(1, color(+object,#color)).",
            "1 objects here, but 2",
        ),
        (":- modeh(1, happens(collision(+object,+object),+time)).", "no modeb"),
    ],
)
def test_a_fault_in_the_modes_is_named(simulation, tmp_path, modes, message):
    (tmp_path / "modes.pl").write_text(modes)
    with pytest.raises(HysterError, match=message):
        jobs.learn(simulation.scenes, simulation.labels, ["collision"], modes=tmp_path / "modes.pl")
