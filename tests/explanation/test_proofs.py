"""Proofs and near misses, held against stock clingo on the whole scene."""

import re

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st

from hyster_ilp import describe
from hyster_ilp.api.explaining import Detection
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.plain import PlainProgram
from hyster_ilp.engine.solver import NotOneAnswerSet, shown_terms
from hyster_ilp.logic.completion import completed
from hyster_ilp.logic.terms import Compare
from hyster_ilp.scene.events import Event
from tests.engine.programs import (
    AGGREGATES,
    DEFINITIONS,
    EFFECTS,
    HELPERS,
    OF_FLUENTS,
    OF_THE_SCENE,
    OPERATORS,
    clauses,
)
from tests.helpers import random_scene, rules_of, scene_of
from tests.space.strategies import scene_from

EXACT = Settings(tolerance=0)
UNSPLIT = [
    "happens(crowd,T) :- time(T), #count { A : on_camera(A,T) } >= 2.",
    "happens(crowd,T) :- time(T), N = #count { A : on_camera(A,T) }, M = 2*N, M > 3, not on_camera(b,T+99).",
    "happens(lead(A),T) :- speed(A,T,S), S >= R : speed(_,T,R).",
    "happens(e(A),T) :- on_camera(A,T), not happens(e(A),T-1).",
    "happens(e(A,kitchen),T) :- on_camera(A,T).",
    "seen(A,T) :- on_camera(A,T). seen(A,T+1) :- seen(A,T), time(T). happens(e(A),T) :- seen(A,T), time(T).",
    "ever(A) :- speed(A,_,S), S > 10. happens(e(A),0..1) :- ever(A).",
    "-still(A,T) :- speed(A,T,S), S > 10. happens(e(A),T) :- -still(A,T).",
    "link(A,B,T) :- link(B,A,T). link(A,C,T) :- link(A,B,T), link(B,C,T)."
    "link(A,B,T) :- distance(A,B,T,D), D < 900, A < B."
    "happens(group(A,B),T) :- link(A,B,T), A < B.",
    "1 { best(A,T) : speed(A,T,_) } 1 :- speed(_,T,_). :- best(A,T), speed(B,T,_), B < A.happens(e(A),T) :- best(A,T).",
]


def steps_of(step):
    yield step
    for reason in step.because:
        yield from steps_of(reason)


def check_proofs(scene, rules):
    """clingo decides whether each step is an instance of a rule as it was written, and each leaf is what it claims."""
    detection = Detection([scene], rules, EXACT)
    rules = detection.explainer.clauses.program
    program, checks = PlainProgram(rules), []
    text = program.text(detection.scenes[0], show="")
    facts, written = set(text.splitlines()), completed(rules)
    for event in detection.events[:: len(detection.events) // 6 + 1]:
        explanation = detection.explainer.why(event)
        assert explanation.detected
        assert all(condition.holds for condition in explanation.conditions), explanation
        for step in (step for reason in explanation.reasons for step in steps_of(reason.proof)):
            checks.append([truth_of(step)])
            if step.holds and step.clause:
                assert [own.written for own in step.because] == list(step.clause.body)
                values = [f"{var} = {value}" for var, value in step.binding.items() if var.name.isalnum()]
                own = [rule for rule in written if rule.where == step.clause.where and rule.normal]
                parts = (rules.resolved_text(rule).removesuffix(".").partition(":-") for rule in own)
                if all(rule.normal and not rule.operators for rule in written if rule.where == step.clause.where):
                    checks.append(
                        [
                            f"{body or '#true'}; {'; '.join([*values, f'{head} = {step.claim}'])}"
                            for head, _, body in parts
                            if head.startswith(step.clause.head.name)
                        ]
                    )
            elif step.holds and not step.because and not isinstance(step.claim, Compare) and not step.claim.negated:
                name = step.claim.atom.name
                assert f"{step.claim}." in facts or name in ("happens", "initially") or name.startswith("_")
    rules_to_check = (f"checked({number}) :- {body}." for number, bodies in enumerate(checks) for body in bodies)
    passed = {atom.args[0] for atom in shown_terms("\n".join([text, *rules_to_check, "#show checked/1."]))}
    assert [check for number, check in enumerate(checks) if number not in passed] == []
    return detection


def truth_of(step):
    if isinstance(step.claim, Compare):
        return f"{'' if step.holds else 'not '}{step.claim}"
    atom = re.sub(r"\?\d+|\b_?[A-Z]\w*(#\d+)?(?=[,)+-])", "_", str(step.claim.atom))
    return atom if step.holds != step.claim.negated else f"not {atom}"


@given(
    st.integers(0, 10**6),
    st.lists(clauses(OF_THE_SCENE, AGGREGATES, OPERATORS, OF_FLUENTS), min_size=1, max_size=4),
    st.sets(st.sampled_from(EFFECTS), max_size=8),
)
def test_every_step_is_an_instance_of_a_rule_and_every_leaf_a_fact(seed, rule_texts, effects):
    rules = rules_of("\n".join([HELPERS, DEFINITIONS, *rule_texts, *sorted(effects)]))
    try:
        detection = check_proofs(random_scene(seed, objects=4, steps=20), rules)
    except NotOneAnswerSet:
        assume(False)
    # And anywhere else, the verdict is that of detection.
    random, scene = np.random.default_rng(seed), detection.scenes[0]
    for name, arity in sorted(rules.instants):
        event = Event.of(
            scene.name,
            name,
            random.permutation(scene.objects)[:arity].tolist(),
            frame := int(random.integers(20)),
            frame,
        )
        explanation = detection.explainer.at(event)
        assert explanation.detected == (event in detection.events)
        assert explanation.detected == all(condition.holds for condition in explanation.conditions), explanation


@pytest.mark.parametrize("text", UNSPLIT)
def test_rules_of_any_form_have_proofs_too(text):
    assert check_proofs(random_scene(1), rules_of(text)).events


@pytest.mark.parametrize("name", ["hyster0", "hyster2", "learned"])
def test_the_shipped_rules_have_proofs(simulation, name):
    for scene in simulation.scenes[:2]:
        assert check_proofs(scene, load_rules([name])).events


CONSTANTS = "#const near = 250. #const fast = 200. #const kick = 20000. #const reach = 60000.\n"
THRESHOLDED = [
    "sign(A,B,T) :- distance(A,B,T,_), x(A,T,X), X != 0. early(A,B,T) :- speed(A,T,S), S > fast, sign(A,B,T+1)."
    "happens(e(A,B),T) :- sign(A,B,T), not early(A,B,T).",
    "happens(e(A,B),T) :- distance(A,B,T,D), D < near, speed(A,T-1,S), fast <= S.",
    "happens(e(A,B),T) :- euc_distance(reach,A,B,T), velocity_change(kick,A,T).",
    "within(A,B,T,Most) :- distance(A,B,T,D), D <= Most, bound(Most). bound(near)."
    "happens(e(A,B),T) :- within(A,B,T,near).",
    "quick(A,T) :- speed(A,T,S), S > fast. soon(A,T-K) :- quick(A,T), K = 0..2."
    "happens(e(A,B),T) :- soon(A,T), distance(A,B,T,D), D <= near.",
    "close(A,B,T) :- distance(A,B,T,D), D < near. lapse(A,B,T) :- distance(A,B,T,_), K = -2..0, not close(A,B,T+K)."
    "happens(e(A,B),T) :- distance(A,B,T,_), not lapse(A,B,T).",
    "crowded(A,B,T) :- on_camera(B,T), distance(A,C,T,D), C != B, D < 2*near."
    "happens(e(A,B),T) :- speed(A,T,S), S >= fast, on_camera(B,T), A != B, not crowded(A,B,T).",
    "happens(e(A,B),T) :- on_camera(A,T), on_camera(B,T), always(below(distance(A,B),near),-2,0,T).",
    "happens(e(A),T) :- on_camera(A,T), for_share(at_least(speed(A),fast),600,-2,2,T).",
    "happens(e(A),T) :- on_camera(A,T), for_share(sometime(above(speed(A),fast),0,1),600,-2,2,T).",
    "happens(e(A),T) :- on_camera(A,T), not sometime(at_most(distance(A,_),near),-1,1,T).",
    "happens(e(A),T) :- on_camera(A,T), #count { B : distance(A,B,T,D), D < near } = 0.",
    "happens(e(A),T) :- on_camera(A,T), #max { D : distance(A,_,T,D) } > near.",
]


@pytest.mark.parametrize("text", THRESHOLDED)
@settings(max_examples=settings().max_examples // 12)
@given(st.integers(0, 10**6))
def test_a_near_miss_is_confirmed_by_moving_its_thresholds(text, seed):
    scene, rules = random_scene(seed, objects=4), rules_of(CONSTANTS + text)
    try:
        miss = Detection([scene], rules, EXACT).why_not("e")
    except HysterError:
        assume(False)
    failed = [condition for condition in miss.conditions if not condition.holds]
    assert failed
    assume(all(condition.constant and condition.needed is not None for condition in failed))
    needed = {condition.constant: condition.needed for condition in failed}
    assert miss.event in Detection([scene], rules.with_constants(needed), EXACT).events
    for name, value in needed.items():
        short = value + np.sign(rules.constants[name].value - value).item()
        assert miss.event not in Detection([scene], rules.with_constants(needed | {name: short}), EXACT).events


@pytest.mark.parametrize(
    "text",
    [
        THRESHOLDED[1],
        "both(A,B,T) :- distance(A,B,T,D), D < near, speed(A,T,S), S > fast."
        "happens(e(A,B),T) :- distance(A,B,T,_), for_share(both(A,B),600,-1,1,T).",
    ],
)
@settings(max_examples=settings().max_examples // 12)
@given(st.integers(0, 10**6))
def test_the_nearest_miss_is_the_nearest_of_all(text, seed):
    scene, rules = random_scene(seed, steps=8), rules_of(CONSTANTS + text)
    detection = Detection([scene], rules, EXACT)
    pairs = [(one, other) for one in scene.objects for other in scene.objects if one != other]
    everywhere = (detection.explainer.at(Event("s", "e", *pair, time, time)) for pair in pairs for time in range(8))
    measured = [
        own for own in everywhere if not own.detected and all(line.value is not None for line in own.conditions)
    ]
    assume(measured)
    least = min(own.reasons[0].proof.margin for own in measured)
    assert detection.why_not("e").reasons[0].proof.margin == least


def test_a_pair_that_a_fluent_blocks_does_not_hide_a_nearer_miss():
    rules = rules_of("happens(collision(A,B),T) :- distance(A,B,T,D), D < 500, not holdsAt(collided(A,B),T).")
    scene = scene_of({"a": [0] * 300, "b": [0.4] + [0.501] * 299, "c": [-9] * 299 + [-0.6]})
    assert Detection([scene], rules).why_not("collision").event[2:5] in (("a", "c", 299), ("c", "a", 299))


def test_a_miss_that_a_better_moment_would_beat_says_so():
    rules = rules_of(
        "#const near = 500. sign(A,B,T) :- distance(A,B,T,D), D < near, A < B."
        "lately(A,B,T+K) :- sign(A,B,T), K = 1..3. happens(e(A,B),T) :- sign(A,B,T), not lately(A,B,T)."
    )
    detection = Detection([scene_of({"a": [0] * 9, "b": [2, 0.4, 2, 0.6, 2, 2, 2, 0.6, 2]})], rules, EXACT)
    assert [line.holds for line in detection.why_not("e", "ab", 3).conditions] == [False, False]
    assert str(detection.why_not("e")).splitlines() == [
        "e(a,b) does not happen at frame 7  [layer1.lp:1]",
        "  NO  their distance is 0.6 units, but must be under 0.5 units (near): "
        "off by 0.1 units; 0.601 units would pass",
        "  ok  it is not so that (the above also holds at some time from frame 4 to frame 6)",
    ]


def lines_of(explanation):
    return [str(line) for line in explanation.conditions]


HILL = {"a": [0.1, 0.2, 0.6, 0.9, 0.7, 0.2, 0.6, 0.1], "b": [0] * 8}
CARD = "earns(card(A),1,3,T) :- x(A,T,X), X > high. earns(card(A),2,-1,T) :- on_camera(A,T)."


@pytest.mark.parametrize(
    ("condition", "frame", "line"),
    [
        (
            "always(above(x(A),high),-1,1,T)",
            4,
            "NO  at its worst from frame 3 to frame 5, the x of a at frame 5 is 0.2 units, but must be over 0.5 units "
            "(high): off by 0.3 units; 0.199 units would pass",
        ),
        (
            "peak(x(A),above(x(A),high),1,T)",
            2,
            "NO  to be the peak from frame 1 to frame 3, the x of a is 0.6 units, but must be at least 0.9 units "
            "(the x of a at frame 3): off by 0.3 units",
        ),
        (
            "bout(above(x(A),high),below(x(A),300),1,0,T)",
            4,
            "ok  to start a bout, the x of a at frame 2 is 0.6 units, over 0.5 units (high)",
        ),
        (
            "bout(above(x(A),high),below(x(A),300),1,0,T)",
            5,
            "NO  for the bout not to end, the x of a is 0.2 units, but must be at least 0.3 units: off by 0.1 units",
        ),
        (
            "points(card(A),-1,0,T,P), P >= cut",
            2,
            "NO  the score of card(a) averaged from frame 1 to frame 2 is 0.5 points, but must be at least 2 points "
            "(cut): off by 1.5 points; 0.5 points would pass",
        ),
        (
            "#count { B : on_camera(B,T) } >= 3",
            2,
            "NO  the number of (B for which B is in view) is 2, but must be at least 3: off by 1",
        ),
        ("next_event(top(A),T,U), U < T+2", 0, "NO  U is frame 3, but must be before frame 2"),
    ],
)
def test_an_operator_shows_the_value_that_decides(condition, frame, line):
    rules = rules_of(
        f"#const high = 500. #const cut = 2000. {CARD} happens(top(A),T) :- x(A,T,900)."
        f"happens(e(A),T) :- on_camera(A,T), {condition}."
    )
    found = Detection([scene_of(HILL)], rules).explainer.at(Event("s", "e", "a", "", frame, frame))
    assert lines_of(found)[-1] == line


def test_the_end_of_what_lasts_while_a_condition_holds_shows_what_failed():
    rules = rules_of(
        "up(A,T) :- x(A,T,X), X > 500. happens(start(e(A)),T) :- up(A,T), not up(A,T-1)."
        "happens(end(e(A)),T) :- up(A,T-1), time(T), not up(A,T)."
    )
    ends = [lines_of(proof)[-1] for proof in Detection([scene_of({"a": [0.6, 0.2, 0.6, None, 0]})], rules).proofs()]
    assert ends == [
        "ok  not up: the x of a is 0.2 units, at most 0.5 units",
        "ok  not up: the x of a is not known: a is not tracked in frame 3",
    ]


def test_lost_tracking_is_named_and_no_object_stands_for_two():
    rules = rules_of(
        "happens(e(A),T) :- on_camera(A,T), on_camera(C,T), A != C, sometime(below(distance(A,C),9),-1,1,T)."
    )
    scene = scene_of({"a": [0] * 9, "b": [1, 1, *[None] * 5, 1, 1]})
    assert lines_of(Detection([scene], rules).explainer.at(Event("s", "e", "a", "", 4, 4))) == [
        "ok  a is in view",
        "NO  no other object is in view: b is not tracked in frames 2 to 6",
    ]


def test_an_event_of_three_objects_has_a_proof_and_a_near_miss():
    rules = rules_of("happens(relay(A,B,C),T) :- distance(A,B,T,D), D < 500, distance(B,C,T,E), E < 200, A != C.")
    detection = Detection([scene_of({"a": [0, 9, 9, 9, 0], "b": [0.45] * 5, "c": [0.6, 5, 5, 5, 0.66]})], rules, EXACT)
    (proof,) = detection.proofs()
    assert proof.reasons[0].heading == "relay(a,b,c) happens at frame 0"
    for objects in ("", "c", "abc"):
        miss = detection.why_not("relay", objects)
        assert (miss.event.objects, miss.event.start, miss.conditions[1].needed) == (("a", "b", "c"), 4, 211)


def test_an_argument_need_not_be_an_object_and_a_value_is_not_a_constant():
    rules = rules_of("#const red = 7. #const blue = 8. happens(rush(X),T) :- speed(A,T,S), S > 150, color(A,T,X).")
    detection = Detection([random_scene(3, objects=4, steps=20)], rules, EXACT)
    proof = next(detection.proofs())
    assert describe(rules)[0].endswith("and the color of A is X.")
    assert proof.conditions[-1].text.endswith(f" is {proof.event.object}")
    assert detection.why_not("rush", [proof.event.object]).conditions[0].threshold == 0.15


def test_a_measure_of_the_rules_own_has_its_words_and_its_scale():
    rules = rules_of(
        'assumes(measure(slower),"lesser(speed(A),speed(B))"). assumes(scale(slower),"0.1").'
        "happens(e(A,B),T) :- slower(A,B,T,V), V > 50, A < B."
    )
    miss = Detection([scene_of({"a": [0, 300], "b": [0, 900]})], rules).why_not("e")
    assert lines_of(miss) == [
        "NO  the lesser of the speed of a and the speed of b is 300 units/frame, but must be over 500 units/frame: "
        "off by 200 units/frame"
    ]


FILM = """
detection(id(1), frame(0), class(person), rectangle(point(10,0),5,5)). gazepoint(frame(0), point(11,1)).
detection(id(2), frame(0), class(person), rectangle(point(0,0),5,5)).
detection(id(1), frame(1), class(person), rectangle(point(10,0),5,5)). gazepoint(frame(1), point(1,1)).
detection(id(2), frame(1), class(person), rectangle(point(0,0),5,5)).
"""


@pytest.mark.parametrize("unsplit", ["", "happens(crowd,0) :- #count { A : object(A) } > 9."])
def test_relations_are_explained(unsplit):
    rules = rules_of(
        "happens(switch(P),B) :- holds_in(topology(inside,gaze,person(1)),A), time(consecutive,A,B),"
        f"holds_in(topology(inside,gaze,P),B), -holds_in(topology(inside,center(P),person(1)),B). {unsplit}"
    )
    assert describe(rules)[0] == (
        "switch(P) happens when the topology of gaze to person(1) is inside 1 step earlier, the topology of gaze to P "
        "is inside, and the topology of the centre of P to person(1) is other than inside."
    )
    detection = Detection([scene_from(FILM)], rules, EXACT)
    (proof,) = detection.proofs()
    assert [str(line) for line in proof.conditions] == [
        "ok  the topology of gaze to person(1) is inside at frame 0",
        "ok  the topology of gaze to person(2) is inside",
        "ok  the topology of the centre of person(2) to person(1) is other than inside",
    ]
    miss = detection.why_not("switch", ["person(1)"], 1)
    assert miss.conditions[1].text == "the topology of gaze to person(1) is outside, but must be inside"


def test_a_negated_rule_of_the_paper_shows_its_value():
    rules = rules_of("#const d = 250000. happens(e(A,B),T) :- distance(A,B,T,_), not euc_distance(d,A,B,T).")
    assert describe(rules) == ["e(A,B) happens when their distance is over 0.5 units."]
    (line,) = Detection([scene_of({"a": [0], "b": [0.3]})], rules).why_not("e").conditions
    assert (line.holds, line.value, line.constant, line.needed) == (False, 0.3, "d", 89_999)


@pytest.mark.parametrize("step", [2, 3, 4])
def test_proofs_are_about_the_cleaned_and_resampled_tracks(step):
    rules = rules_of(
        f"assumes(step,{step}). assumes(bridge,2). happens(start(e(A)),T) :- speed(A,T,S), S > 150."
        "happens(end(e(A)),T) :- speed(A,T,S), S <= 150."
    )
    assert len(check_proofs(random_scene(2, steps=60), rules).events) > 3


def test_a_long_scene_needs_no_facts(monkeypatch):
    monkeypatch.setattr("hyster_ilp.engine.plain.MAX_FACTS", 0)
    far = [5.0] * 20_000
    scene = scene_of({"a": [0] * 40_003, "b": [*far, 0.1, 0.2, 0.3, *far]}, fps=10)
    rules = rules_of(
        "happens(start(close(A,B)),T) :- distance(A,B,T,D), D < 500, mean_distance(A,B,T,M), M > 4000, A < B.\n"
        "happens(end(close(A,B)),T) :- distance(A,B,T,D), D > 800, holdsAt(close(A,B),T)."
    )
    (proof,) = Detection([scene], rules).proofs()
    assert str(proof).splitlines() == [
        "close(a,b) starts at frame 20000  [layer1.lp:1]",
        "  ok  their distance is 0.1 units, under 0.5 units",
        "  ok  their mean distance is 5 units, over 4 units",
        "close(a,b) ends at frame 20003  [layer1.lp:2]",
        "  ok  their distance is 5 units, over 0.8 units",
        "  ok  close(a,b) holds, since the start of close(a,b) at frame 20000",
    ]


def test_a_value_that_two_objects_must_share_is_said_of_each():
    rules = rules_of("happens(e(A,B),T) :- distance(A,B,T,D), D < 500, team(A,Team), team(B,Team), A < B.")
    detection = Detection([scene_of({"a": [0], "b": [0.1]}, attributes={"team": ("home", "home")})], rules)
    lines = [own.text for own in next(detection.proofs()).conditions]
    assert lines[1:] == ["the team of a is home", "the team of b is home"]
