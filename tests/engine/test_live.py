"""A scene that arrives in pieces gives the events of the whole scene."""

import re
from dataclasses import replace
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.engine.detection import Engine
from hyster_ilp.engine.live.announcer import News
from hyster_ilp.engine.live.demands import NotLive
from hyster_ilp.engine.live.schedule import Delay, schedule_of
from hyster_ilp.pipeline.live import LiveScene
from tests.engine import programs
from tests.helpers import random_scene, rules_of, scene_of

pytestmark = pytest.mark.filterwarnings("ignore:Judging by the tracks so far")
NAMES = ("9", "b", "10", "Zoë d")  # in the order that a file gives them
# These need all the objects or all the times, and are refused.
OF_THE_WHOLE = ("ever_lively", "color(_,K)", "not seen_by")
SEQUENCES = [
    "next_event(q(OX),T,NUX), near(X,OX,NUX)",
    "next_event(p(OX),T,NUX), NUX <= T+4, lively(OX,NUX+1)",
    "not next_event(p(X),T,_)",
    "last_event(p(OX),T,LUX), lively(X,LUX-1)",
    "bout(lively(X),no(lively(X)),4,3,T)",
    "happens(p(X),BX), BX < T-2",
    "busy(X,T-1)",
    "lively(X,T), time(20)",
]
BUSY = "".join(f"busy(A,T) :- speed(A,T+{k},S), S > {200 + 30 * k}.\n" for k in range(-2, 3))  # too long to unfold
KINDS = [
    [text for text in kind if not any(word in text for word in OF_THE_WHOLE)]
    for kind in (programs.OF_THE_SCENE, programs.AGGREGATES, programs.OPERATORS, programs.OF_FLUENTS)
]


@st.composite
def live_programs(draw, *kinds):
    """As `programs`, with each object tied to a time."""
    text = draw(programs.programs(*kinds))
    text = text.replace("initially(f(A)) :- color(A,red)", "initially(f(A)) :- color(A,red), on_camera(A,1)")
    text = text.replace("color(A,C), color(B,C)", "color(A,C), color(B,C), on_camera(B,T0), T0 < 0")
    lines = [line for line in text.split("\n") if "T0" not in line and not starts_the_unseen(line)]
    shift = draw(st.sampled_from(["", "-1", "+2"]))
    tied = (re.sub(r"object\((\w)\)", rf"on_camera(\1,T{shift})", own) if "time(T)" in own else own for own in lines)
    return BUSY + "\n".join(tied)


def starts_the_unseen(line):
    effect = re.match(r"initiates\((.*),(f|g|pair)(\(.*?\))\)", line)
    return bool(effect and set(re.findall("[AB]", effect[3])) - set(effect[1]))


def pieces_of(scene, cuts):
    """Each has only the objects that are in it."""
    scene = scene.rows(np.argsort(scene.time, kind="stable"))
    for start, stop in pairwise(
        [0, *sorted(cut for cut in set(cuts) if 0 < cut < scene.clock.count), scene.clock.count]
    ):
        piece = scene.rows((scene.time >= start) & (scene.time < stop))
        present, owner = np.unique(piece.owner, return_inverse=True)
        yield replace(
            piece,
            clock=replace(scene.clock, count=stop),
            objects=tuple(scene.objects[index] for index in present),
            attributes={name: tuple(own[index] for index in present) for name, own in scene.attributes.items()},
            owner=owner,
        )


def live_news(scene, rules, cuts):
    """All the news, and for each start and event the number of steps that had arrived."""
    pieces, news, arrived = list(pieces_of(scene, cuts)), News(), {}
    live = LiveScene(pieces[0], rules, interpolate=True)
    for piece in pieces:
        news.extend(new := live.add(piece, is_last=piece is pieces[-1]))
        arrived |= dict.fromkeys([*new.started, *new.events], piece.clock.count)
    return news, arrived, live.delays


def assert_live_equals_batch(scene, rules, cuts):
    news, *_ = live_news(scene, rules, cuts)
    prepared = rules.assumptions.conform(scene, interpolate=True)
    (history,) = Engine().histories([prepared], rules)
    assert sorted(news.events) == sorted(history.events(prepared, rules))
    lasting = [event for event in news.events if (event.event, len(event.objects)) in rules.lasting]
    assert sorted(news.started) == sorted((own.scene, own.event, own.objects, own.start) for own in lasting)
    return news.events


@st.composite
def cut_scenes(draw, longest=70):
    steps = draw(st.integers(1, longest))
    scene = random_scene(draw(st.integers(0, 10**6)), "s", draw(st.integers(2, 4)), steps, NAMES)
    scene = scene.rows(
        scene.time >= np.array(draw(st.lists(st.sampled_from([0, 0, 3, 30]), min_size=4, max_size=4)))[scene.owner]
    )
    return scene, draw(st.sets(st.integers(1, steps), max_size=8) | st.just(range(min(steps, 25))))


@settings(max_examples=settings().max_examples // 2)
@given(cut_scenes(), live_programs(*KINDS, SEQUENCES, programs.OF_EVENTS))
def test_live_events_equal_batch_events_however_the_input_is_cut(cut_scene, text):
    (scene, cuts), rules = cut_scene, rules_of(text)
    try:
        schedule_of(rules, 0)
    except NotLive as refusal:
        assert re.search("solved by clingo|any distance back|any distance ahead", str(refusal))  # noqa: PT017
        return
    assert_live_equals_batch(scene, rules, cuts)


PASSES = """
fast(A,T) :- speed(A,T,S), S > 300.
happens(throw(A),T) :- fast(A,T), not fast(A,T-1).
happens(catch(A),T) :- distance(A,b,T,D), D < 900.
happens(pass(A,B),T) :- happens(throw(A),T), next_event(catch(B),T,_).
happens(quick(A),T) :- happens(throw(A),T), next_event(catch(_),T,U), U <= T+5.
happens(start(rush(A)),T) :- bout(fast(A),no(fast(A)),3,2,T).
happens(end(rush(A)),T) :- on_camera(A,T), not bout(fast(A),no(fast(A)),3,2,T).
happens(best(A),T) :- peak(speed(A),fast(A),4,T).
"""


def test_nothing_is_later_than_its_stated_delay():
    scene, rules = random_scene(5, objects=3, steps=90, names=NAMES), rules_of(PASSES)
    news, arrived, delays = live_news(scene, rules, range(90))
    assert delays.events == {
        "throw": Delay(1),
        "catch": Delay(0),
        "pass": Delay(1, frozenset(["catch"])),
        "quick": Delay(5),
        "rush": Delay(5),
        "best": Delay(5),
    }
    assert {event.event for event in news.events} == set(delays.events)
    catches = sorted(event.start for event in news.events if event.event == "catch")
    for item, steps in arrived.items():
        time = item.start if item in news.started else item.end + (item.event == "rush")
        time = next(own for own in catches if own > time) if item.event == "pass" else time
        assert steps - 1 <= time + delays.events[item.event].steps


def test_a_rule_that_waits_holds_nothing_back_while_no_event_is_waiting():
    scene = scene_of({"a": [5] * 200, "b": [0] * 200})
    live = LiveScene(next(pieces_of(scene, [])), rules_of(PASSES), interpolate=False)
    for piece in pieces_of(scene, range(0, 200, 20)):
        live.add(piece)
    assert len(live._model.facts.samples.row_time) < 2 * 60


@pytest.mark.parametrize(
    ("text", "reason"),
    [
        ("happens(e(A),T) :- mean_speed(A,T,S), S > 5.", "mean_speed needs the whole recording"),
        ("happens(e(A),T) :- on_camera(A,T), on_camera(A,U), U > T.", "any distance ahead"),
        ("happens(e(A),T) :- on_camera(A,T), on_camera(A,U), U < T.", "any distance back"),
        ("ever(A) :- speed(A,_,S), S > 10. happens(e(A),T) :- on_camera(A,T), ever(A).", "any distance ahead"),
        ("happens(e(A),T) :- object(A), time(T), not on_camera(A,T).", "have not appeared yet"),
        ("happens(e,T) :- time(T), #count { A : color(A,red) } > 1.", "have not appeared yet"),
        ("happens(e(A),T) :- position(A,X,_,_,T), X > 500.", "corner of the whole recording"),
        ("happens(e(A),T) :- on_camera(A,T), not happens(e(A),T+1).", "solved by clingo"),
    ],
)
def test_rules_that_need_the_whole_recording_are_refused_with_their_line(text, reason):
    with pytest.raises(NotLive, match=rf"^layer1\.lp:2: this rule cannot run live, since .*{reason}"):
        schedule_of(rules_of(f"happens(fine(A),T) :- on_camera(A,T).\n{text}"), 0)


def test_differences_of_positions_do_not_depend_on_the_origin():
    rules = rules_of("happens(e(A,B),T) :- position(A,X1,_,_,T), position(B,X2,_,_,T), X1-X2 > 300.")
    assert assert_live_equals_batch(random_scene(3, steps=60, names=NAMES), rules, range(0, 60, 7))


def walk(seed, steps=120):
    """Three objects at a steady pace, with gaps of many lengths."""
    random = np.random.default_rng(seed)
    turns = random.normal(0, 0.4, (3, steps)).cumsum(axis=1)
    points = np.stack([np.cos(turns), np.sin(turns)], axis=2).cumsum(axis=1) * 0.1 + random.uniform(0, 3, (3, 1, 2))
    seen = np.repeat(random.random((3, steps // 2)) < 0.75, 2, axis=1)
    return points, seen


def walking(points, seen):
    paths = zip(NAMES, points, seen, strict=False)
    return scene_of(
        {name: [tuple(p) if s else None for p, s in zip(*own, strict=True)] for name, *own in paths}, fps=30
    )


# Every cleaned position is an event.
TRACE = "happens(at(A,X,Y),T) :- x(A,T,X), y(A,T,Y). happens(start(seen(A)),T) :- on_camera(A,T).\n"
STEPS = ["", "assumes(step,3).", "assumes(step_microseconds,40000).", "assumes(step_microseconds,25000)."]


@settings(max_examples=settings().max_examples // 4)
@given(st.integers(0, 99), st.sampled_from(STEPS), st.integers(0, 6), st.integers(0, 2), st.integers(1, 40))
def test_bridging_resampling_and_smoothing_equal_batch(seed, step, bridge, smooth, length):
    rules = rules_of(f"{TRACE}{step} assumes(bridge,{bridge}). assumes(smooth,{smooth}).")
    assert assert_live_equals_batch(walking(*walk(seed)), rules, range(0, 120, length))


@pytest.mark.parametrize("length", [1, 7, 200])
def test_leaps_swaps_and_strays_are_cut_as_in_batch(length):
    points, seen = walk(1)
    seen[:] = True
    points[0, 30:32] += 40  # a false detection
    points[1, 50:] += 25  # a track that is taken over
    points[[0, 2], 80:] = points[[2, 0], 80:]
    points[1, 103] += 3  # a lone sample in a gap
    seen[1, [101, 102, 104, 105]] = False
    scene, bridged = walking(points, seen), f"{TRACE}assumes(bridge,3)."
    events = assert_live_equals_batch(scene, rules_of(f"{bridged} assumes(leap,10)."), range(0, 120, length))
    ends = [(own.object, own.end) for own in events if own.event == "seen" and own.end < 119]
    assert sorted(ends) == [("10", 79), ("9", 79), ("b", 49), ("b", 100)]
    events = assert_live_equals_batch(scene.rows(scene.time > 90), rules_of(bridged), range(0, 120, length))
    assert [own.end for own in events if (own.event, own.object) == ("seen", "b")] == [100, 103, 119]


def posed(lost_for):
    scene = walking(walk(2)[0], np.ones((3, 120), bool))
    offset = 0.2 * np.column_stack([np.cos(scene.time / 9), np.sin(scene.time / 9)])
    numbers = {"nose_confidence": np.where(scene.time % 40 - 10 - lost_for < 0, 0.1, 0.9)}
    numbers["nose_confidence"][scene.time % 40 < 10] = 0.9
    for part, sign in (("nose", 1), ("tail", -1)):
        numbers |= dict(zip((f"{part}_x", f"{part}_y"), (scene.position + sign * offset).T, strict=True))
    return replace(scene, numbers=numbers)


@pytest.mark.filterwarnings("ignore:Left out the points")
def test_a_lost_keypoint_is_bridged_as_in_batch_or_else_keeps_its_offset():
    rules = rules_of(f"{TRACE}assumes(bridge,4). assumes(confidence,300).")
    assert assert_live_equals_batch(posed(lost_for=4), rules, range(120))
    events, *others = (sorted(live_news(posed(20), rules, range(0, 120, size))[0].events) for size in (1, 13, 120))
    assert others == [events, events]
    xs = [
        int(own.other) for own in sorted(events, key=lambda own: own.start) if own.event == "at" and own.object == "b"
    ]
    assert np.abs(np.diff(xs[:30])).max() < 130  # a step is 100, and the mean of the parts in view would jump by 200


def test_slow_rules_are_run_on_several_steps_at_once_and_the_delay_says_so():
    scene = scene_of({"a": range(60)})
    news, arrived, delays = live_news(scene, rules_of("happens(e,T) :- always(on_camera(a),0,24,T)."), range(60))
    assert len(news.events) == 36
    assert {steps - 1 - event.start for event, steps in arrived.items()} == {24, 25, 26, delays.events["e"].steps}
    assert delays.events["e"].steps == 27
