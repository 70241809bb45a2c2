import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp import describe
from tests.engine.programs import AGGREGATES, DEFINITIONS, HELPERS, OF_FLUENTS, OF_THE_SCENE, OPERATORS, clauses
from tests.explanation.test_proofs import UNSPLIT
from tests.helpers import rules_of

TIMED = 'assumes(step_microseconds,100000). assumes(space,"2d").'
SIGN = "sign(A,T) :- speed(A,T,S), S > 500."


@pytest.mark.parametrize(
    ("text", "sentence"),
    [
        (
            "#const near = 620. happens(hit(A,B),T) :- distance(A,B,T,D), near >= D, A < B, color(A,red).",
            "hit(A,B) happens when their distance is at most 0.62 units and the color of A is red.",
        ),
        (
            f"{TIMED} happens(dash(A),T-1) :- acceleration(A,T,K), K > 500, not on_camera(A,T-3).",
            "dash(A) happens when the acceleration of A 0.1 s later is over 50 px/s² "
            "and A is not in view 0.2 s earlier.",
        ),
        (
            "assumes(step,5). happens(go(A),T) :- disp_greater(250000,A,T,U), next_time(T,U).",
            "go(A) happens when the speed of A is over 0.1 units/frame.",
        ),
        (
            "happens(e(A,B),T) :- speed(A,T,S), speed(B,T,R), G = |S-R|, G < 20, size(A,Z), size(B,Z).",
            "e(A,B) happens when |the speed of A - the speed of B| is under 0.02 units/step "
            "and the size of A is the size of B.",
        ),
        (
            f'{TIMED} assumes(name(run),"Fast run"). {SIGN} happens(start(run(A)),T) :- sign(A,T), not sign(A,T-1).'
            "happens(end(run(A)),T) :- sign(A,T-1), time(T), not sign(A,T).",
            "Fast run(A) lasts while the speed of A is over 5 px/s.",
        ),
        (
            f"{SIGN} happens(e(A),T) :- sign(A,T), not sign(A,T-1).",
            "e(A) happens when the speed of A is over 0.5 units/step and the above does not hold 1 step earlier.",
        ),
        (
            f"{TIMED} {SIGN} soon(A,T-K) :- sign(A,T), K = 0..4. happens(e(A),T) :- soon(A,T).",
            "e(A) happens when the speed of A is over 5 px/s at some time in the next 0.4 s.",
        ),
        (
            f"{TIMED} {SIGN} lapse(A,T) :- on_camera(A,T), K = -4..0, not sign(A,T+K)."
            "happens(e(A),T) :- on_camera(A,T), not lapse(A,T).",
            "e(A) happens when A is in view and the speed of A is over 5 px/s all the time in the last 0.4 s.",
        ),
        (
            "near(A,T) :- distance(A,C,T,D), D < 900. happens(alone(A),T) :- on_camera(A,T), not near(A,T).",
            "alone(A) happens when A is in view and there is no other object C for which the distance between A and C "
            "is under 0.9 units.",
        ),
        (
            "odd(A,T) :- turn(A,T,G), G > 90. odd(A,T) :- color(A,T,C), C != red. happens(e(A),T) :- odd(A,T).",
            "e(A) happens when either the turn of A is over 90°; or the color of A is not red.",
        ),
        (
            "happens(crowd,T) :- time(T), #count { A : on_camera(A,T) } >= 2.",
            "crowd happens when the number of (A for which A is in view) is at least 2.",
        ),
        ("happens(tick,T) :- time(T), T\\3 = 0.", "tick happens when the step \\ 3 is 0."),
        ("happens(early,T) :- time(T), T = 2..4.", "early happens when the step is from 2 to 4."),
        (
            f"{SIGN} happens(e(A),T) :- speed(A,_,S), S > 900, on_camera(A,T), not sign(A,T+1).",
            "e(A) happens when the speed of A is over 0.9 units/step at some time, A is in view, "
            "and the speed of A 1 step later is not over 0.5 units/step.",
        ),
        (UNSPLIT[-1], "e(A) happens when best(A,T) holds."),
        (
            "happens(e(A,B),T) :- part_distance(A,B,nose,tail,T,D), D < 9, body_span(A,nose,tail,T,S), S > 5, "
            "in_region(A,nest,T), region_distance(B,nest,T,R), R > 2000.",
            "e(A,B) happens when the part distance between A's nose and B's tail is under 0.009 units, the body span "
            "between A's nose and A's tail is over 0.005 units, A is in the region nest, and the region distance "
            "between B and nest is over 2 units.",
        ),
        (
            f"{SIGN} early(A,T) :- turn(A,T,G), G > 9, sign(A,T+1). happens(e(A),T) :- sign(A,T), not early(A,T).",
            "e(A) happens when the speed of A is over 0.5 units/step and it is not so that (the turn of A is over 9° "
            "and the above also holds 1 step later).",
        ),
        (
            f"{TIMED} happens(e(A),T) :- always(sometime(at_least(speed(A),500),-1,1),ms(-500),0,T).",
            "e(A) happens when (the speed of A is at least 5 px/s at some time within 0.1 s) all the time in the last "
            "0.5 s.",
        ),
        (
            f"{TIMED} happens(e(A),T) :- for_share(has(pose(A),sit),750,0,3,T).",
            "e(A) happens when the pose of A is sit for at least 75% of the time in the next 0.3 s.",
        ),
        (
            f"{TIMED} {SIGN} happens(e(A),T) :- sign(A,T), not sometime(sign(A),-8,-1,T).",
            "e(A) happens when the speed of A is over 5 px/s and the above holds at no time in the last 0.8 s.",
        ),
        (
            f"{TIMED} happens(e(A,B),T) :- trough(distance(A,B),below(distance(A,B),9000),5,T).",
            "e(A,B) happens when their distance is under 9 px and their distance is the least of such moments within "
            "0.5 s.",
        ),
        (
            f"{TIMED} happens(e(A),T) :- bout(above(speed(A),500),below(speed(A),300),5,2,T).",
            "e(A) happens when a bout is under way that lasts from when the speed of A is over 5 px/s until the "
            "speed of A is under 3 px/s (over gaps of up to 0.2 s and for at least 0.5 s).",
        ),
        (
            "happens(e(A),T) :- head_angle(A,T,V), V > 30000.",
            "e(A) happens when the head angle of A is over 30.",
        ),
        (
            f"{SIGN} happens(e(A),T) :- sign(A,T), color(A,red), not sign(A,T-1).",
            "e(A) happens when the speed of A is over 0.5 units/step, the color of A is red, and the first condition "
            "does not hold 1 step earlier.",
        ),
        (
            "some_go(T) :- happens(go(_),T). happens(e(A),T) :- on_camera(A,T), not some_go(T).",
            "e(A) happens when A is in view and go(anyone) does not happen.",
        ),
        ("happens(bell,3).", "bell happens at 3 steps after the start."),
    ],
)
def test_a_rule_reads_as_a_sentence(text, sentence):
    assert describe(rules_of(text)) == [sentence]


def test_a_scorecard_and_a_sequence_read_as_sentences():
    rules = rules_of(
        f"{TIMED} earns(pace(A),1,3,T) :- speed(A,T,S), S > 500. earns(pace(A),2,-1,T) :- turn(A,T,G), G > 90."
        "happens(run(A),T) :- sometime(at_least(points(pace(A),-2,2),1500),0,0,T)."
        "happens(relay(A,B),T) :- happens(run(A),T), next_event(run(B),T,U), U < T+ms(2000)."
    )
    assert describe(rules) == [
        "pace(A) earns 3 points when the speed of A is over 5 px/s.",
        "pace(A) loses 1 point when the turn of A is over 90°.",
        "run(A) happens when the score of pace(A) averaged over 0.4 s is at least 1.5 points.",
        "relay(A,B) happens when run(A) happens and the next run after this moment is run(B) and is before 2 s later.",
    ]


NEARNESS = (
    'assumes(measure(behind),"difference(distance(A,ball),least(distance(Other,ball)))").'
    'assumes(measure(behind_nearest),"difference(distance(A,B),least(distance(A,Other)))").'
    'assumes(measure(slower),"difference(speed(A),least(speed(Other)))").'
    'assumes(measure(place),"rank(distance(A,ball), A)"). happens(run(A),T) :- speed(A,T,S), S > 500.'
)


@pytest.mark.parametrize(
    ("body", "words"),
    [
        ("behind(A,T-2,V), V < 500", "A is within 0.5 px of being the closest to ball 0.2 s earlier"),
        ("behind(A,T,V), V >= 500", "A is at least 0.5 px further from ball than the closest object"),
        ("behind_nearest(A,B,T,V), V <= 500", "B is within 0.5 px of being the closest to A"),
        (
            "slower(A,T,V), V < 500",
            "the excess of the speed of A over the least speed of anyone is under 5 px/s",
        ),
        ("place(A,T,V), V < 2", "A is the closest to ball"),
        ("place(A,T,V), V <= 2", "A is among the 2 closest to ball"),
        ("place(A,T,V), V >= 2", "A is not the closest to ball"),
        ("place(A,T,V), V > 3", "A is not among the 3 closest to ball"),
        ("x(A,T,V), |V-9000| < 2000", "the x of A is within 2 px of 9 px"),
        (
            "x(A,T,X), y(A,T,Y), (|X-9000|/10)**2 + (|Y-4000|/10)**2 < 250000",
            "(the x of A, the y of A) is within 5 px of (9 px, 4 px)",
        ),
        ("x(A,T,V), |V-9000| >= 2000", "the x of A is at least 2 px from 9 px"),
        (
            "on_camera(A,T), last_event(run(_),T,U), T-U < 5",
            "A is in view and the last run before this moment is under 0.5 s earlier",
        ),
        (
            "on_camera(A,T), next_event(run(A),T,U), speed(A,U,S), S > 0",
            "A is in view, the next run after this moment is run(A) at U, and the speed of A at U is over 0 px/s",
        ),
    ],
)
def test_common_relations_have_short_words(body, words):
    assert describe(rules_of(f"{TIMED} {NEARNESS} happens(e(A),T) :- {body}."))[-1] == f"e(A) happens when {words}."


@pytest.mark.parametrize(
    ("expression", "test", "words"),
    [
        ("least(speed(A), 2 s)", "< 500", "at some time within 1 s the speed of A is under 5 px/s"),
        ("least(speed(A), -2 s, 0 s)", ">= 500", "all the time in the last 2 s the speed of A is at least 5 px/s"),
        ("greatest(speed(A), 0 s, 2 s)", "<= 500", "all the time in the next 2 s the speed of A is at most 5 px/s"),
        ("greatest(speed(A), 1 s, 2 s)", "> 500", "at some time from 1 s to 2 s the speed of A is over 5 px/s"),
        ("least(speed(Other))", "< 500", "the speed of someone is under 5 px/s"),
        (
            "greatest(least(distance(Other.nose,Other.tail)), 2 s)",
            ">= 500",
            "at some time within 1 s the distance between everyone's nose and its tail is at least 0.5 px",
        ),
        (
            "greatest(distance(One.nose,Other))",
            "< 500",
            "in every pair the distance between one's nose and the other is under 0.5 px",
        ),
        ("least(distance(A,Other))", ">= 500", "the distance between A and everyone else is at least 0.5 px"),
        ("lesser(speed(A),speed(ball))", "< 500", "the speed of A or the speed of ball is under 5 px/s"),
        ("lesser(speed(A),speed(ball))", "> 500", "the speed of A and the speed of ball are both over 5 px/s"),
        ("greatest(lost(A.nose), 2 s)", "< 500", "all the time within 1 s A's nose is tracked"),
        ("greatest(lost(Other))", ">= 1000", "someone is lost"),
        ("is(A,pose,sit)", "<= 0", "the pose of A is not sit"),
        ("least(count(lost(Other) <= 1), 2 s)", "< 1500", "at some time within 1 s at most 1 object is in view"),
        ("count(lost(Other) < 1)", "> 1", "at least 2 objects are tracked"),
        ("count(lost(Other) < 1)", "< 1", "no object is tracked"),
        # Someone's slowest moment is not a moment at which everyone is slow.
        (
            "greatest(least(speed(Other), 2 s))",
            "< 500",
            "the greatest least value over 2 s of the speed of anyone is under 5 px/s",
        ),
        ("mean(lost(A), 2 s)", ">= 500", "the share of the time that A is lost, over 2 s is at least 0.5"),
    ],
)
def test_a_bound_on_an_extreme_is_said_of_some_or_all(expression, test, words):
    atom = "m(A,T,V)" if re.search(r"\bA\b", expression) else "m(T,V)"
    rules = rules_of(f'{TIMED} assumes(measure(m),"{expression}"). happens(e,T) :- {atom}, V {test}.')
    assert describe(rules) == [f"e happens when {words}."]


@pytest.mark.parametrize("expression", ["least(speed(Other))", "least(distance(One,Other))", "count(lost(Other) < 1)"])
def test_a_claim_about_several_objects_is_denied_as_a_whole(expression):
    rules = rules_of(
        f'{TIMED} assumes(measure(m),"{expression}"). low(T) :- m(T,V), V < 2. happens(e,T) :- time(T), not low(T).'
    )
    assert describe(rules)[0].startswith("e happens when it is not so that (")


def test_a_notebook_shows_the_sentences_and_the_logic():
    shown = rules_of("happens(e(A),T) :- speed(A,T,S), S < 500.")._repr_html_()
    assert "<li>e(A) happens when the speed of A is under 0.5" in shown
    assert "S &lt; 500" in shown


def test_the_shipped_learned_rules_read_plainly():
    assert not any(word in sentence for sentence in describe("learned") for word in ("_", "it is not so that"))


@given(
    st.lists(clauses(OF_THE_SCENE, AGGREGATES, OPERATORS, OF_FLUENTS), min_size=1, max_size=3, unique=True)
    | st.sampled_from(UNSPLIT).map(lambda text: [text])
)
def test_every_rule_has_one_sentence_with_no_inner_names(texts):
    found = describe(rules_of("\n".join([HELPERS, DEFINITIONS, *texts])))
    assert len(found) >= 3 + len(texts)
    assert not any(mark in sentence.replace("#count", "count") for sentence in found for mark in ("#", "?", "  ", " ."))
