"""The fast path, the plain path and the paper's literal program all give the same events."""

import clingo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.literal import AS_PRINTED, WITH_T_PLUS_1, literal_events
from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.base.files import shipped
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.solver import NotOneAnswerSet
from hyster_ilp.engine.splitting import split
from tests.helpers import random_scene, rules_of, scene_lists

thresholds = st.fixed_dictionaries(
    {
        "stirring": st.integers(0, 40_000),
        "resting": st.integers(0, 40_000),
        "contact": st.integers(0, 1_000_000),
        "jolt": st.integers(0, 30_000),
        "other_jolt": st.integers(0, 30_000),
    }
)


@given(scene_lists(), thresholds, st.integers(1, 30), st.sampled_from([AS_PRINTED, WITH_T_PLUS_1]))
def test_hyster2_equals_the_literal_program(scenes, values, window, program):
    constants = "".join(f"#const {name} = {value}.\n" for name, value in values.items())
    rules = rules_of(f'#include "{shipped("background", "clevrer/hyster2.lp")}".\n{constants}')
    assert split(rules)
    expected = set().union(*(literal_events(scene, values, program) for scene in scenes))
    assert sorted(Engine(window=window).detect(scenes, rules)) == sorted(expected)


def test_the_two_forms_of_the_literal_program_differ():
    assert "T1+1" in WITH_T_PLUS_1
    assert "T1+1" not in AS_PRINTED


HELPERS = """
#const limit = 500.
near(A,B,T) :- distance(A,B,T,D), D <= limit.
lively(A,T) :- speed(A,T,S), S > 150.
lively(A,T) :- acceleration(A,T,K), K > 250.
lately(A,T+K) :- lively(A,T), K = 1..3.
alone(A,T) :- on_camera(A,T), not near(A,_,T).
ready(A,T) :- holdsAt(f(A),T), on_camera(A,T).
"""
ABOUT_ONE = [
    "on_camera(X,T)",
    "not on_camera(X,T-1)",
    "on_camera(X,T+2)",
    "lively(X,T)",
    "not lively(X,T+1)",
    "lately(X,T)",
    "not lately(X,T)",
    "alone(X,T)",
    "ready(X,T)",
    "color(X,red)",
    "not color(X,_)",
    "color(X,T-1,CX), CX != blue",
    "X != b",
    "X < 10",
    "disp_greater(9000,X,T,UX), next_time(T,UX)",
    "velocity_change(limit*20,X,T)",
    "speed_gain(X,T,GX), GX/40 = -1",
    "x(X,T,PX), (PX-500)\\7 < -2",
    "holdsAt(f(X),T)",
    "not holdsAt(f(X),T)",
    "holdsAt(g(X),T)",
    "not holdsAt(g(X),T)",
    "not holdsAt(span(X),T)",
    "holdsAt(pair(X,OX),T)",
    "happens(p(X),T)",
    "not happens(q(X),T)",
    "near(X,NX,T), not holdsAt(f(NX),T)",
]
ABOUT_TWO = ["near(A,B,T)", "A < B", "euc_distance(400000,A,B,T)", "not near(A,B,T-1)", "not holdsAt(pair(A,B),T)"]
ABOUT_NONE = ["T > 3", "T\\3 = 0", "holdsAt(flag,T)", "not holdsAt(flag,T)", "lively(Z,T)", "holdsAt(g(Y),T)"]
HEADS = {
    "p(A)": "A",
    "q(A)": "A",
    "start(span(A))": "A",
    "end(span(A))": "A",
    "r(A,B)": "AB",
    "start(meeting(A,B))": "AB",
    "end(meeting(A,B))": "AB",
    "tick": "",
}
EFFECTS = [
    f"{effect}({event},{fluent}) :- {', '.join(f'object({name})' for name in 'AB' if name in event + fluent)}.".replace(
        " :- .", "."
    )
    for effect in ("initiates", "terminates")
    for event in ("p(A)", "q(A)", "r(A,B)", "tick")
    for fluent in ("f(A)", "g(A)", "pair(A,B)", "flag")
    if effect == "terminates" or all(name in event for name in "AB" if name in fluent)
]
# Every event and fluent that a clause may mention is defined, though these clauses never apply.
DEFINITIONS = """
happens(p(A),T) :- on_camera(A,T), T < 0.  happens(q(A),T) :- on_camera(A,T), T < 0.
happens(start(span(A)),T) :- on_camera(A,T), T < 0.
initially(f(A)) :- color(A,red).  initially(g(A)) :- lively(A,0).
initially(pair(A,B)) :- near(A,B,0).  initially(flag) :- on_camera(b,0).
"""


@st.composite
def clauses(draw):
    head = draw(st.sampled_from(list(HEADS)))
    names = HEADS[head]
    options = (
        [text.replace("X", name) for name in names for text in ABOUT_ONE] + ABOUT_NONE + ABOUT_TWO * (len(names) // 2)
    )
    body = draw(st.lists(st.sampled_from(options), min_size=1, max_size=3, unique=True))
    return f"happens({head},T) :- {', '.join(['time(T)', *(f'object({name})' for name in names), *body])}."


def outcome(engine, scenes, rules):
    try:
        prepared = engine.prepare(scenes, rules)
        return [
            (history.events(scene, rules), {fluent: sorted(times) for fluent, times in history.switches.items()})
            for scene, history in zip(prepared, engine.histories(prepared, rules), strict=True)
        ]
    except NotOneAnswerSet:
        return "not one answer set"


@settings(max_examples=max(150, settings().max_examples))
@given(
    scene_lists(),
    st.lists(clauses(), min_size=1, max_size=6),
    st.sets(st.sampled_from(EFFECTS), max_size=8),
    st.integers(1, 30),
)
def test_the_fast_path_equals_the_plain_one(scenes, rule_texts, effects, window):
    rules = rules_of("\n".join([HELPERS, DEFINITIONS, *rule_texts, *sorted(effects)]))
    assert split(rules)
    assert outcome(Engine(window=window), scenes, rules) == outcome(Engine(fast=False), scenes, rules)


@pytest.mark.parametrize(
    "text",
    [
        "happens(crowd,T) :- time(T), #count { A : on_camera(A,T) } >= 2.",
        "happens(e(A),T) :- on_camera(A,T), not happens(e(A),T-1).",
        "happens(e(A,kitchen),T) :- on_camera(A,T).",
        "seen(A,T) :- on_camera(A,T). seen(A,T+1) :- seen(A,T), time(T). happens(e(A),T) :- seen(A,T).",
        "ever(A) :- speed(A,_,S), S > 10. happens(e(A),0) :- ever(A).",
        "-still(A,T) :- speed(A,T,S), S > 10. happens(e(A),T) :- -still(A,T).",
    ],
)
def test_rules_that_do_not_split_still_run(text):
    rules = rules_of(text)
    assert split(rules) is None
    assert Engine().detect([random_scene(1)], rules)


def test_facts_is_a_program_for_stock_clingo(simulation):
    scene, rules, messages = simulation.scenes[0], load_rules(["hyster2"]), []
    control = clingo.Control(["0"], logger=lambda _, message: messages.append(message))
    control.add(jobs.facts(scene, rules))
    control.ground([("base", [])])
    with control.solve(yield_=True) as models:
        (atoms,) = [model.symbols(shown=True) for model in models]
    derived = {(atom.arguments[0].name, 5 * atom.arguments[1].number) for atom in atoms}
    assert derived == {(event.event, event.start) for event in jobs.detect([scene], rules)}
    assert not messages


@pytest.mark.parametrize("fast", [True, False])
def test_division_by_zero_is_reported_with_its_line(fast):
    rules = rules_of("\nhappens(e(A),T) :- speed(A,T,S), 1000/S > 1.")
    with pytest.warns(HysterWarning, match=r"layer1\.lp:2"):
        assert Engine(fast=fast).detect([random_scene(1)], rules)


def test_a_pool_gives_the_same_events(simulation):
    scenes, rules = simulation.scenes * 2, load_rules(["hyster2"])
    assert Engine(jobs=2).detect(scenes, rules) == Engine().detect(scenes, rules)
