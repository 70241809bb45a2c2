from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.detection import Engine
from tests.helpers import both_ways, random_scene, rules_of, scene_of
from tests.space.strategies import FAMILIES, scene_from

FILM = """
detection(id(1), frame(426), class(person), rectangle(point(385,66),244,271)).
detection(id(2), frame(426), class(person), rectangle(point(11,68),332,276)).
detection(id(1), frame(427), class(person), rectangle(point(385,66),244,271)).
detection(id(2), frame(427), class(person), rectangle(point(11,68),332,276)).
gazepoint(frame(426), point(400,212)).
gazepoint(frame(427), point(100.5,212)).
"""
NAMED_TIMES = """
holds_in(topology(inside,gaze,face(1)),t1). holds_in(topology(inside,gaze,person(2)),t2). time(consecutive,t1,t2).
topology(ntpp,face(1),person(1)).
"""


@pytest.mark.parametrize(("facts", "frame"), [(FILM, 427), (NAMED_TIMES, 1)])
def test_the_papers_rule_runs_as_it_is_typed(facts, frame):
    rules = rules_of("""happens(att_switch,B) :- holds_in(topology(inside, gaze, person(1)), A),
        holds_in(topology(inside, gaze, person(2)), B), time(consecutive, A, B).""")
    assert not Engine().fallbacks(rules)
    assert both_ways(scene_from(facts), rules) == [("att_switch", "", "", frame, frame)]


def pairs(facts, condition):
    return {
        event[1] + event[2] for event in both_ways(scene_from(facts), rules_of(f"happens(e(A,B),T) :- {condition}."))
    }


def test_what_facts_entail_holds_and_what_they_leave_open_is_not_false():
    facts = "topology(ntpp,a,b). topology(ntpp,b,c). topology(any(dc,ec),c,d). topology(po,c,e)."
    assert pairs(facts, "holds_in(topology(ntpp,A,B),T)") == {"ab", "bc", "ac"}
    assert pairs(facts, "holds_in(topology(dc,A,B),T), A < B") == {"ad", "bd"}
    assert pairs(facts, "holds_in(topology(dr,A,B),T), A < B") == {"ad", "bd", "cd"}
    assert pairs(facts, "-holds_in(topology(po,A,B),T), A < B") == {"ab", "ac", "bc", "ad", "bd", "cd"}


def test_numbers_and_relations_entail_together():
    facts = (
        "entity(a,circle(point(0,0),1)). entity(b,circle(point(0,0),3)). entity(c,circle(point(9,0),1)). "
        "topology(pp,x,a)."
    )
    assert pairs(facts, "holds_in(topology(ntpp,A,B),T)") == {"ab", "xb"}
    assert pairs(facts, "holds_in(topology(dc,A,B),T), A = x") == {"xc"}


def test_a_tolerance_makes_near_enough_count():
    scene = scene_from("entity(a,rectangle(point(0,0),10,10)). entity(b,rectangle(point(10.4,0),10,10)).")
    rule = "happens(e(A,B),T) :- holds_in(topology(ec,A,B),T), A < B."
    assert not both_ways(scene, rules_of(rule))
    assert both_ways(scene, rules_of(f"assumes(tolerance(topology),500). {rule}"))
    with pytest.raises(HysterError, match="cannot run together"):
        rules_of(rule, "assumes(tolerance(topology),500). happens(f,0).")


@settings(max_examples=120)
@given(
    st.integers(0, 10**6),
    st.sampled_from([own for own in FAMILIES if own.name not in ("along_z", "orientation")]),
    st.data(),
)
def test_both_paths_agree_on_relations(seed, family, data):
    scene, random = random_scene(seed, objects=4, steps=5), np.random.default_rng(seed)
    sizes = {name: random.uniform(0.1, 1, len(scene.time)) for name in ("width", "height", "heading")}
    relation = data.draw(st.sampled_from([*family.masks, *["R"] * 3 * (len(family.bases) < 20)]))
    objects = ["A", "B", "C"][: family.arity]
    condition = f"{data.draw(st.sampled_from(['', '-']))}holds_in({family.name}({relation},{','.join(objects)}),T)"
    rules = rules_of(
        f"happens(e(A),T) :- {condition}, not holds_in(topology(inside,center(A),_),T-1).\n"
        "happens(f(A,B),T) :- holds_in(topology(R,A,B),T), R != dc, R != dr."
    )
    assert not Engine().fallbacks(rules)
    try:
        both_ways(replace(scene, numbers=sizes), rules)
    except HysterError as error:
        assert family.name == "topology" or not len(scene.time), error  # noqa: PT017


@pytest.mark.parametrize(
    ("condition", "message"),
    [
        ("holds_in(topology(po,A,B),T)", "cannot hold in these tracks, where a is a point. They can have coincides"),
        ("holds_in(facing(towards,A,B),T)", "Give the tracks a heading"),
        ("holds_in(distance(near,A,B),T)", "Give points a size"),
        ("holds_in(topolgy(po,A,B),T)", "Did you mean topology/3"),
        ("holds_in(motion(toward,A,B),T)", "Did you mean towards"),
        ("distance(A,B,U,_), time(next,U,T)", "no relation between times next"),
    ],
)
def test_a_relation_that_could_never_hold_is_refused(condition, message):
    with pytest.raises(HysterError, match=message):
        both_ways(scene_of({"a": [0, 1], "b": [2, 2]}), rules_of(f"happens(e(A,B),T) :- {condition}."))
