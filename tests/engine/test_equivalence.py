"""The compiled engine, clingo alone and the paper's literal program all give the same events."""

import clingo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from benchmarks.literal import AS_PRINTED, WITH_T_PLUS_1, literal_events
from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.base.files import shipped
from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.solver import NotOneAnswerSet
from tests.engine import programs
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
    assert not Engine().fallbacks(rules)
    expected = set().union(*(literal_events(scene, values, program) for scene in scenes))
    assert sorted(Engine(window=window).detect(scenes, rules)) == sorted(expected)


def test_the_two_forms_of_the_literal_program_differ():
    assert "T1+1" in WITH_T_PLUS_1
    assert "T1+1" not in AS_PRINTED


def outcome(engine, scenes, rules):
    try:
        histories = zip(scenes, engine.histories(scenes, rules), strict=True)
        return [(history.events(scene, rules), history.switches) for scene, history in histories]
    except NotOneAnswerSet:
        return "not one answer set"


def assert_equals_clingo(scenes, rules, window=128):
    assert outcome(Engine(window=window), scenes, rules) == outcome(Engine(fast=False), scenes, rules)


COMPILED = (programs.OF_THE_SCENE, programs.AGGREGATES, programs.OPERATORS, programs.OF_FLUENTS)


@settings(max_examples=max(150, settings().max_examples))
@given(scene_lists(), programs.programs(*COMPILED), st.integers(1, 30))
def test_compiled_rules_equal_clingo(scenes, text, window):
    rules = rules_of(text)
    assert not Engine().fallbacks(rules)
    assert_equals_clingo(scenes, rules, window)


@settings(max_examples=max(100, settings().max_examples))
@given(scene_lists(), programs.programs(*COMPILED, programs.OF_EVENTS, programs.OF_EVENTS), st.integers(1, 30))
def test_events_on_events_equal_clingo_whichever_strata_are_compiled(scenes, text, window):
    assert_equals_clingo(scenes, rules_of(text), window)


@given(scene_lists(), programs.programs(*COMPILED), programs.programs(*COMPILED, programs.OF_EVENTS))
def test_layers_equal_clingo(scenes, lower, upper):
    assert_equals_clingo(scenes, rules_of(lower, upper))


@pytest.mark.parametrize(
    "text",
    [
        "happens(crowd,T) :- time(T), #count { A : on_camera(A,T) } >= 2.",
        "happens(e(A),T) :- on_camera(A,T), not happens(e(A),T-1).",
        "happens(e(A,kitchen),T) :- on_camera(A,T).",
        "seen(A,T) :- on_camera(A,T). seen(A,T+1) :- seen(A,T), time(T). happens(e(A),T) :- seen(A,T).",
        "ever(A) :- speed(A,_,S), S > 10. happens(e(A),0) :- ever(A).",
        "happens(start(lead(C)),T) :- speed(A,T,S), S > 50, color(A,C). happens(end(lead(C)),T) :- color(_,C), T = 9.",
        "happens(a(A),T) :- speed(A,T,S), S > 50. happens(b(A,B),T) :- happens(a(A),T), next_event(a(B),T,_).",
        "happens(late(A),T) :- on_camera(A,T), time(12), time(before,3,T).",
    ],
)
def test_these_are_compiled(text):
    rules, scenes = rules_of(text), [random_scene(1)]
    assert not Engine().fallbacks(rules)
    assert Engine().detect(scenes, rules)
    assert_equals_clingo(scenes, rules)


SEEN = "happens(start(up(A)),T) :- speed(A,T,S), S > 100. happens(end(up(A)),T) :- speed(A,T,0).\n"


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("-still(A,T) :- speed(A,T,S), S > 10. happens(e(A),T) :- -still(A,T).", "classical negation"),
        ("1 { happens(e,T) : holdsAt(up(_),T) } 1. :~ happens(e,T). [T]", "a choice"),
        ("{ happens(e,0..3) }. :- happens(e,T), T != 2. :- not happens(e,2).", "a choice"),
        ("happens(e,T) :- time(T), holdsAt(up(A),T) : on_camera(A,T).", "it has the condition"),
        ("happens(e(A),T) :- during(up(A),T), not happens(e(A),T+1).", "at a later time"),
        ("happens(e(A),T) :- speed(A,T,S), S**3 > 9, not happens(start(up(A)),T).", "other than a square"),
        ("n(4). happens(e,T) :- n(2*T).", "solving an equation"),
        ("p(f(A,T)) :- on_camera(A,T). happens(e(X),3) :- p(X), X < f(b,2).", "compound term"),
        ("happens(e,T) :- time(T), holdsAt(_,T).", "a variable stands for"),
        ("happens(E,T) :- happens(start(E),T).", "a variable stands for"),
        (
            "l(A,B,T) :- distance(A,B,T,D), D < 400. l(A,C,T) :- l(A,B,T), l(B,C,T). happens(e(A),T) :- l(A,b,T).",
            "one step",
        ),
    ],
)
def test_what_cannot_be_compiled_goes_to_clingo_and_is_named(text, reason):
    rules, scenes = rules_of(SEEN + text), [random_scene(1), random_scene(2, "t")]
    fallback, *_ = Engine().fallbacks(rules)
    assert fallback.where == "layer1.lp:2"
    assert reason in fallback.reason
    assert any(event.event != "up" for event in Engine().detect(scenes, rules)) or "start(E)" in text
    assert_equals_clingo(scenes, rules)


@pytest.mark.parametrize(
    "text",
    [
        "other(A,T) :- color(A,T,C), -C != C. happens(e(A),T) :- sometime(other(A),0,1,T).",
        "p(A,never) :- object(A). p(A,T) :- on_camera(A,T), not p(A,T-1). happens(e(A),T) :- p(A,T), time(T).",
    ],
)
def test_clingo_takes_over_where_only_the_data_shows_that_arrays_cannot_do(text):
    rules, scenes = rules_of(text), [random_scene(seed, f"s{seed}") for seed in range(3)]
    assert Engine().detect(scenes, rules)
    assert_equals_clingo(scenes, rules)


def test_clingo_is_given_only_what_its_stratum_reads(monkeypatch):
    monkeypatch.setattr("hyster_ilp.engine.plain.MAX_FACTS", 14)  # the times, and no distances
    rules = rules_of(
        "near(T) :- distance(_,_,T,D), D < 400. 1 { happens(first,T) : near(T) } 1. :~ happens(first,T). [T]"
        "happens(after(A),T+1) :- happens(first,T), on_camera(A,T)."
    )
    assert {event.event for event in Engine().detect([random_scene(1)], rules)} == {"first", "after"}
    with pytest.raises(HysterError, match="more than 14 facts"):
        Engine(fast=False).detect([random_scene(1)], rules)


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
