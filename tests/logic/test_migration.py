"""Rule files that the learner wrote in format version 1."""

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.logic.layers import merge
from hyster_ilp.logic.rule_file import read_rule_file
from tests.helpers import both_ways, random_scene, rules_of, scene_of

ONCE = """assumes(symmetric(bump),true).
happens(bump(A,B),T) :- distance(A,B,T,D), D < 500, speed(A,T,S), S > 50, not holdsAt(had_bump(A,B),T).

% It happens only once to each pair.
initiates(bump(A,B),had_bump(A,B)) :- object(A), object(B).
initiates(bump(A,B),had_bump(B,A)) :- object(A), object(B).
assumes(fitted_on,"0:59").
"""
NOBODY = """happens(calm,T) :- time(T), not other_with_high_speed(T).
other_with_high_speed(T) :- speed(C,T,S), S >= 500.
assumes(fitted_on,"yard").
"""
TWO_BUMPS = scene_of({"a": [0, 0.1, 0.2, *[5] * 40, 0.1, 0.2, 5], "b": [0] * 46})


@pytest.fixture(scope="module")
def loaded(tmp_path_factory):
    def load(text):
        path = tmp_path_factory.mktemp("rules") / "old.lp"
        path.write_text(text)
        return merge([read_rule_file(path)])

    return load


def test_an_event_learned_as_happening_once_repeats_in_a_long_recording(loaded):
    rules = loaded(ONCE)
    assert [event[3] for event in both_ways(TWO_BUMPS, rules)] == [0, 43]
    assert both_ways(TWO_BUMPS, loaded(rules.text())) == both_ways(TWO_BUMPS, rules)


@given(st.integers(0, 10**6), st.integers(1, 33))
def test_a_clip_gives_the_events_that_the_file_says(loaded, seed, steps):
    scene = random_scene(seed, steps=steps)
    assert both_ways(scene, loaded(ONCE)) == both_ways(scene, rules_of(ONCE))


@pytest.mark.parametrize("text", [ONCE.replace("had_", "did_"), ONCE.replace('assumes(fitted_on,"0:59").', "")])
def test_a_rule_that_a_person_wrote_stays_as_it_is(loaded, text):
    assert [event[3] for event in both_ways(TWO_BUMPS, loaded(text))] == [0]


def test_a_learned_negation_does_not_hold_where_nothing_is_tracked(loaded):
    scene = scene_of({"a": [None, None, 0, 0, 9]})
    assert [event[3] for event in both_ways(scene, loaded(NOBODY))] == [2, 4]
