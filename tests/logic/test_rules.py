"""What rule files mean: layers, durations, numbers, time, and the mistakes that are refused."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.detection import Engine
from tests.helpers import both_ways, random_scene, rules_of, scene_of

APPROACH = scene_of({"a": [0, 0, 0, 0, 0], "b": [2, 1, 0.5, 0.5, 2]})
NEAR = "#const limit = {}. near(A,B,T) :- distance(A,B,T,D), D <= limit, A < B. happens({}(A,B),T) :- near(A,B,T)."


def frames(events, name):
    return [start for event, _, _, start, _ in events if event == name]


def test_constants_and_helpers_are_private_to_their_file():
    rules = rules_of(NEAR.format(500, "touch"), NEAR.format(1000, "close"))
    for merged in (rules, rules_of(rules.text())):
        events = both_ways(APPROACH, merged)
        assert (frames(events, "touch"), frames(events, "close")) == ([2, 3], [1, 2, 3])


def test_a_later_layer_replaces_the_events_that_it_defines():
    rules = rules_of(NEAR.format(1000, "touch") + "happens(seen(A),0) :- object(A).", NEAR.format(500, "touch"))
    events = both_ways(APPROACH, rules)
    assert (frames(events, "touch"), frames(events, "seen")) == ([2, 3], [0, 0])
    assert "= 1000" not in rules.text()


def test_another_files_helper_is_out_of_reach():
    with pytest.raises(HysterError, match=r"layer2\.lp:1: nothing defines near/3"):
        both_ways(APPROACH, rules_of(NEAR.format(500, "touch"), "happens(e(A),T) :- near(A,_,T)."))


def test_a_constant_does_not_replace_a_name_in_the_data_or_in_another_file():
    scene = replace(APPROACH, attributes={"color": ("red", "blue")})
    rules = rules_of(
        "#const a = 1. #const red = 2. happens(e(A),a+red) :- object(A).", "happens(f(A),0) :- color(A,red)."
    )
    assert both_ways(scene, rules) == [("f", "a", "", 0, 0), ("e", "a", "", 3, 3), ("e", "b", "", 3, 3)]


def test_a_helper_may_have_the_name_of_a_built_in():
    rules = rules_of("speed(A,T,7) :- on_camera(A,T), T = 1. happens(e(A),T) :- speed(A,T,7).")
    assert frames(both_ways(APPROACH, rules), "e") == [1, 1]


def test_rule_17_as_typed_from_the_paper_gives_one_event_for_a_pair():
    rules = rules_of(
        "happens(collision(V1,V2),T) :- euc_distance(D1,V1,V2,T), D1 = 500*500, not holdsAt(collided(V1,V2),T)."
    )
    assert both_ways(APPROACH, rules) == [("collision", "a", "b", 2, 2)]


def test_an_event_with_a_direction_keeps_both_orders():
    events = both_ways(APPROACH, rules_of("happens(sees(A,B),2) :- distance(A,B,2,_)."))
    assert [event[1:3] for event in events] == [("a", "b"), ("b", "a")]


@given(st.lists(st.booleans(), min_size=1, max_size=20), st.integers(1, 8))
def test_labels_turned_into_starts_and_ends_come_back_unchanged(inside, window):
    scene = scene_of({"a": list(map(int, inside))}, first=100, step=2)
    rules = rules_of("happens(start(up(A)),T) :- x(A,T,1000), not holdsAt(up(A),T). happens(end(up(A)),T) :- x(A,T,0).")
    padded = [False, *inside, False]
    starts = [100 + 2 * time for time in range(len(inside)) if padded[time + 1] and not padded[time]]
    ends = [100 + 2 * time for time in range(len(inside)) if padded[time + 1] and not padded[time + 2]]
    assert both_ways(scene, rules, window) == [("up", "a", "", *span) for span in zip(starts, ends, strict=True)]


def test_end_wins_a_tie_and_leaving_ends_an_event():
    scene = scene_of({"a": [0] * 6, "b": [1, 1, 1, 1, None, 1]})
    rules = rules_of(
        "happens(start(talk(A,B)),T) :- distance(A,B,T,_), A < B, T < 2.happens(end(talk(A,B)),0) :- distance(A,B,0,_)."
    )
    assert not Engine().fallbacks(rules)
    assert both_ways(scene, rules) == [("talk", "a", "b", 1, 3)]


def test_moving_a_scene_changes_no_event():
    scene = replace(random_scene(5, steps=40), space="3d")
    scene = replace(scene, clock=replace(scene.clock, step=5), position=scene.position.round(2))
    rules = load_rules(["hyster2"])
    assert both_ways(scene, rules) == both_ways(replace(scene, position=scene.position + 5_000_000), rules) != []


def test_finer_tracks_are_resampled_and_coarser_ones_refused():
    rules = rules_of("assumes(step,2). happens(fast(A),T) :- speed(A,T,2000).")
    assert frames(both_ways(scene_of({"a": [0, 1, 2, 3, 4]}, first=7), rules), "fast") == [7, 9]
    coarse = scene_of({"a": [0, 4]}, step=4)
    with pytest.raises(HysterError, match="interpolate=true"):
        both_ways(coarse, rules)
    assert [event.start for event in Engine(interpolate=True).detect([coarse], rules)] == [0, 2]


def test_a_step_in_seconds_carries_over_to_another_frame_rate():
    rules = rules_of("assumes(step,1). assumes(step_microseconds,100000). happens(e(A),T) :- speed(A,T,3000).")
    assert frames(both_ways(scene_of({"a": list(range(7))}, fps=29.97), rules), "e") == [0, 3]


def test_rules_for_another_space_are_refused():
    scene, rules = scene_of({"a": [0, 1]}, step=5), load_rules(["hyster2"], Settings(space="2d"))
    with pytest.raises(HysterError, match="for space=2d"):
        Engine().detect([replace(scene, space="3d")], rules)


def test_the_scale_can_be_set():
    assert frames(both_ways(APPROACH, rules_of("assumes(scale(distance),10)." + NEAR.format(5, "touch"))), "touch") == [
        2,
        3,
    ]


def test_a_layer_cannot_change_the_scale_under_another():
    with pytest.raises(HysterError, match=r"scale\(distance\)"):
        rules_of(NEAR.format(500, "touch"), "assumes(scale(distance),10)." + NEAR.format(5, "close"))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("happens(e(A,B),T) :- euc_distance(9,A,B,T).", "50 units wide"),
        ("happens(e(A,B),T) :- distance(A,B,T,D), D*D < 9.", "past clingo's largest integer"),
        ("assumes(scale(distance),100000000). happens(e(A,B),T) :- distance(A,B,T,_).", "distance reaches 50"),
    ],
)
def test_numbers_never_wrap_silently(text, message):
    with pytest.raises(HysterError, match=message):
        Engine().detect([scene_of({"a": [0], "b": [50]})], rules_of(text))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("happens(e(A),T) :- on_camera(A,T)\nhappens(f(A),T) :- on_camera(A,T).", r":3: syntax error"),
        ("happens(e(A),T) :- on_camera(A,T)", r":2: .*full stop"),
        ("happens(e(A,B),T) :- distanse(A,B,T,D), D < 3.", r":2: nothing defines distanse/4\. Did you mean distance/4"),
        ("happens(e(A,B),T) :- distance(A,B,T).", "Did you mean distance/4"),
        ("happens(e(A),T) :- on_camera(A,T), not holsdsAt(f(A),T).", "Did you mean holdsAt/2"),
        ("happens(collision(A,B),T) :- distance(A,B,T,_), not holdsAt(colided(A,B),T).", "Did you mean collided/2"),
        ("happens(e(A),T) :- happens(colision(A),T).", "no rule defines the event colision/1"),
        ("happens(e(A),T) :- on_camera(A,T). hapens(f(A),T) :- on_camera(A,T).", "Did you mean happens/2"),
        ("#const contact = 3. happens(e(A),T) :- speed(A,T,S), S < contcat, S > contact.", "Did you mean contact"),
        ("#const contact = 3. happens(e(A),T) :- speed(A,T,S), S < contcat.", "Did you mean contact"),
        ("happens(e(A),T) :- velocity_change(D,A,T).", "the threshold D has no value"),
        ("happens(e(A),T) :- not on_camera(A,T).", "nothing gives A, T a value"),
        ("#const contact = 0.62.", "no decimals"),
        ("#const contact = 3000000000.", "largest integer"),
        ("happens(e(A),T) :- speed(A,T,S), S^2 > 3.", r"\*\*2"),
        ("happens(e(A),T) :- speed(A,T,S), S ≤ 3.", "'≤' is allowed only"),
        ("happens(e(A),T) :- color(A,T,“red”).", "straight double quotes"),
        ("#script (python)\nprint(1)\n#end.", "cannot run scripts"),
        ("#program step(t).", "cannot use #program"),
        ("#const a = 1.\n#const a = 2.", ":3: "),
        ("#const a = b. #const b = a. happens(e,a).", "cyclic"),
        ('#include "absent.lp".', "absent.lp: cannot be read"),
        ("assumes(stepp,5).", "Did you mean step"),
        ("assumes(scale(distance),7).", "power of ten"),
        ("happens(e(A,A,A,A),0) :- object(A).", "more than three objects"),
        ("happens(e,0). initiates(e,f,0).", "there is no initiates/3"),
        ("happens(e,0). :- object(a).", "no answer set in scene s"),
        ("happens(e,T) :- time(T), not happens(e,T).", "no answer set in scene s"),
        ("{ happens(e,0) }.", "several answer sets"),
        (
            "happens(e,T) :- time(T), not happens(f,T). happens(f,T) :- time(T), not happens(e,T).",
            "several answer sets",
        ),
    ],
)
def test_a_mistake_is_named(text, message):
    with pytest.raises(HysterError, match=message):
        Engine().detect([APPROACH], rules_of(f"% A comment, with ≤ and 0.5 in it.\n{text}"))


def test_the_scene_with_no_answer_set_is_the_one_named():
    scenes = [scene_of({"a": [0, 0]}, "calm"), scene_of({"a": [0, 1]}, "busy")]
    rules = rules_of("happens(f,0). happens(e(A),T) :- speed(A,T,1000), not happens(e(A),T).")
    with pytest.raises(HysterError, match="in scene busy"):
        Engine().detect(scenes, rules)


def test_weak_constraints_pick_the_one_best_answer_set():
    rules = rules_of("1 { happens(peak,T) : time(T) } 1. :~ happens(peak,T), distance(a,b,T,D). [D+T]")
    assert frames(both_ways(APPROACH, rules), "peak") == [2]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16", "cp1252"])
def test_a_rule_file_in_any_encoding(tmp_path, encoding):
    path = tmp_path / "rules.lp"
    path.write_bytes(f"% Règle écrite à côté\r\n{NEAR.format(500, 'touch')}\r\n".encode(encoding))
    assert frames(both_ways(APPROACH, load_rules([path])), "touch") == [2, 3]
