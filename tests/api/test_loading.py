"""CLEVRER's effects reach only those who use them."""

import pytest

import hyster_ilp
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from tests.domains.clevrer.scenes import drawn
from tests.helpers import both_ways, scene_of

STRIKE = "happens(collision(A,B),T) :- distance(A,B,T,D), D < 500, speed(A,T-1,S), S > 0"
ENTRY = "happens(entry(A),T) :- on_camera(A,T), time(T-1), not on_camera(A,T-1).\n"
EXIT = "happens(exit(A),T) :- on_camera(A,T), time(T+1), not on_camera(A,T+1).\n"
MOVING = """
happens(start(moving(A)),T) :- speed(A,T,S), S > 0.
happens(end(moving(A)),T) :- speed(A,T,0), holdsAt(moving(A),T), not happens(start(moving(A)),T), x(A,T,X), X > 0.
"""
B_STRIKES_A = scene_of({"a": [0] * 4, "b": [2, 1, 0.4, 2]})


@pytest.fixture
def load(tmp_path):
    def load(text, *under, background="auto"):
        (tmp_path / "own.lp").write_text(text)
        return load_rules([*under, tmp_path / "own.lp"], Settings(background=background))

    return load


def test_a_users_own_collision_keeps_its_actor(load):
    rules = load(f"{STRIKE}.")
    assert not rules.is_symmetric("collision")
    assert [event[:3] for event in both_ways(B_STRIKES_A, rules)] == [("collision", "b", "a")]


@pytest.mark.parametrize("event", ["entry", "move"])
def test_a_users_own_event_gives_a_still_object_no_moving_bout(load, event):
    rules = load(ENTRY.replace("entry", event) + MOVING)
    assert [found[0] for found in both_ways(scene_of({"a": [None, None, 0, 0, 0, 0]}), rules)] == [event]


def test_a_fluent_that_is_read_and_not_defined_is_clevrers(load):
    rules = load("happens(collision(A,B),T) :- distance(A,B,T,D), D < 500, not holdsAt(collided(A,B),T).")
    assert len(both_ways(scene_of({"a": [0] * 4, "b": [2, 0.4, 0.4, 0.4]}), rules)) == 1


def test_reading_one_fluent_brings_no_effect_on_another(load):
    rules = load(f"{ENTRY}{STRIKE}, holdsAt(present(B),T).")
    assert [event[:3] for event in both_ways(B_STRIKES_A, rules)] == [("collision", "b", "a")]
    assert "moving" not in rules.text()


def test_a_file_that_defines_the_fluent_keeps_its_own_meaning(load):
    effect = "initiates(collision(A,B),collided(A,B)) :- object(A), object(B)."
    assert not load(f"{STRIKE}, not holdsAt(collided(A,B),T). {effect}").is_symmetric("collision")


def test_the_effects_apply_over_a_shipped_rule_set_and_on_request(load):
    assert load(f"{STRIKE}.", "hyster2").is_symmetric("collision")
    assert load(f"{STRIKE}.", background="clevrer").is_symmetric("collision")
    with pytest.raises(HysterError, match="no rule initiates collided"):
        both_ways(B_STRIKES_A, load(f"{STRIKE}, not holdsAt(collided(A,B),T).", background="none"))


def test_questions_have_the_effects_whatever_the_rules(load):
    scene = drawn([0.0] * 6, [None, None, -2.0, -2.0, -2.0, -2.0])
    assert hyster_ilp.ask(scene, "How many objects are there when the video ends?", load(ENTRY + EXIT)).answer == "2"
