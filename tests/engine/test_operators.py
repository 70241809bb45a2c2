"""Each operator equals its definition in background/operators.lp, and means what the manual says."""

import clingo
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.plain import PlainProgram
from tests.helpers import both_ways, rules_of, scene_lists, scene_of

HELPERS = """
lively(A,T) :- speed(A,T,S), S > 120.
happens(dash(A),T) :- lively(A,T), not lively(A,T-1).
happens(start(up(A)),T) :- lively(A,T).  happens(end(up(A)),T) :- speed(A,T,0).
earns(card(A),fast,5,T) :- lively(A,T).  earns(card(A),B,-3,T) :- distance(A,B,T,D), D < 500.
earns(card(A),seen,0,T) :- on_camera(A,T).
"""
conditions = st.sampled_from(
    [
        "lively(A)",
        "no(lively(A))",
        "below(x(A),600)",
        "no(above(speed(A),50))",
        "at_most(distance(A,b),700)",
        "no(at_least(distance(A,b),400))",
        "has(color(A),red)",
        "happens(dash(A))",
        "holdsAt(up(A))",
        "no(sometime(lively(A),0,1))",
        "above(points(card(A),-1,1),0)",
    ]
)
steps = st.integers(0, 6)
windows = st.tuples(st.integers(-8, 8), steps).map(lambda pair: f"{pair[0]},{sum(pair)}")
quantities = st.sampled_from(["speed(A)", "y(A)", "distance(A,_)"])
USES = {
    "sometime": ("sometime({},{},T), R = 0", conditions, windows),
    "always": ("always({},{},T), R = 0", conditions, windows),
    "for_share": ("for_share({},{},{},T), R = 0", conditions, st.integers(1, 1000), windows),
    "next_event": ("next_event({},T,R)", st.sampled_from(["dash(A)", "start(up(A))"])),
    "last_event": ("last_event({},T,R)", st.sampled_from(["dash(A)", "end(up(A))"])),
    "peak": ("peak({},{},{},T), R = 0", quantities, conditions, steps),
    "trough": ("trough({},{},{},T), R = 0", quantities, conditions, steps),
    "bout": ("bout({},{},{},{},T), R = 0", conditions, conditions, steps, steps),
    "points": ("points(card(A),{},T,R)", windows),
    "during": ("during(up(A),T), R = 0",),
}


@pytest.mark.parametrize("operator", USES)
@settings(max_examples=max(25, settings().max_examples // 4))
@given(scene_lists(most=2), st.data())
def test_an_operator_equals_its_definition_in_stock_clingo(operator, scenes, data):
    template, *arguments = USES[operator]
    rules = rules_of(f"{HELPERS} happens(e(A,R),T) :- {template.format(*map(data.draw, arguments))}, time(T).")
    assert not Engine().fallbacks(rules)
    for scene, history in zip(scenes, Engine().histories(scenes, rules), strict=True):
        control = clingo.Control(["0", "--warn=none"])
        control.add(PlainProgram(rules).text(scene, "#show. #show (A,R,T) : happens(e(A,R),T)."))
        control.ground([("base", [])])
        with control.solve(yield_=True) as models:
            (shown,) = [model.symbols(shown=True) for model in models]
        expected = {tuple(str(part).strip('"') for part in atom.arguments) for atom in shown}
        found = {(*key[1:], str(time)) for key, times in history.occurrences.items() if key[0] == "e" for time in times}
        assert found == expected


#          0  1  2  3  4  5  6  7  8  9  10
HEIGHTS = [0, 2, 3, 0, 2, 0, 0, 0, 1, 3, 0]


@pytest.mark.parametrize(
    ("body", "times"),
    [
        ("sometime(high(A),1,2,T)", [0, 1, 2, 3, 7, 8]),
        ("always(high(A),-1,0,T)", [2]),
        ("always(no(high(A)),0,2,T)", [5, 6]),
        ("for_share(high(A),600,-1,1,T)", [1, 2, 3]),
        ("peak(x(A),high(A),2,T)", [2, 9]),
        ("trough(x(A),high(A),3,T)", [1, 9]),
        ("bout(high(A),below(x(A),1000),1,0,T)", [1, 2, 4, 9]),
        ("bout(high(A),no(high(A)),2,1,T)", [1, 2, 3, 4]),
        ("bout(at_least(x(A),1000),at_least(x(A),3000),1,0,T)", [1, 4, 5, 6, 7, 8]),
        ("next_event(top(A),T,9)", [2, 3, 4, 5, 6, 7, 8]),
        ("last_event(top(A),T,2)", [3, 4, 5, 6, 7, 8, 9]),
        ("points(card(A),-1,0,T,P), P >= 1500", [2, 3, 9, 10]),
        ("during(up(A),T)", [1, 2, 4, 9]),
        ("holdsAt(up(A),T)", [2, 3, 5, 10]),
        ("sometime(happens(top(A)),ms(-240),ms(-100),T)", [3, 4, 10]),
    ],
)
def test_what_each_operator_means(body, times):
    rules = rules_of(f"""
        assumes(step_microseconds,100000).
        high(A,T) :- x(A,T,X), X >= 2000.
        happens(top(A),T) :- x(A,T,3000).
        happens(start(up(A)),T) :- high(A,T).  happens(end(up(A)),T) :- on_camera(A,T), not high(A,T).
        earns(card(A),1,2,T) :- high(A,T).  earns(card(A),2,1,T) :- x(A,T,3000).
        happens(e(A),T) :- {body}.
    """)
    events = both_ways(scene_of({"a": HEIGHTS}, fps=10), rules)
    assert [start for name, _, _, start, _ in events if name == "e"] == times


def test_a_helper_with_an_operators_name_keeps_its_own_meaning():
    rules = rules_of("peak(A,top,X,T) :- x(A,T,X), X > 2000. happens(e(A),T) :- peak(A,top,_,T).")
    assert [event[3] for event in both_ways(scene_of({"a": HEIGHTS}), rules)] == [2, 9]


def test_the_condition_of_an_operator_is_its_own_layers_helper():
    layer = "high(A,T) :- x(A,T,X), X >= {}. happens({}(A),T) :- always(high(A),0,0,T)."
    events = both_ways(scene_of({"a": HEIGHTS}), rules_of(layer.format(2000, "e"), layer.format(3000, "f")))
    assert [event[3] for event in events if event[0] == "f"] == [2, 9]
