"""Rules that could never fire, or would always, are refused. A value that the recordings lack is not."""

from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.detection import Engine
from hyster_ilp.logic.checks import sort_of
from tests.helpers import both_ways, rules_of, scene_of

PLAY = scene_of(
    {"ball": [0, 1, 2], "Tom": [1, 1, 1], "7": [5, 5, 5]},
    attributes={"team": ("", "offense", "offense"), "age": ("", "31", "24.5"), "shirt": ("", "9", "7")},
    numbers={"head_angle": np.tile([0.5, 1.5, 2.5], 3)},
)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('happens(e(A),T) :- distance(A,ball,T,D), D < "1.5".', '"1.5" is text'),
        ('#const near = "2". happens(e(A),T) :- distance(A,ball,T,D), near > D.', '"2" is text'),
        ('happens(e(A),T) :- speed(A,T,S), S*2 > "1".', "is text"),
        ('happens(e(A),T) :- on_camera(A,T), T = "1".', "is text"),
        ('happens(e(A),T) :- head_angle(A,T,V), V > "1".', "is text"),
        ('gap(A,T,D) :- distance(A,ball,T,D). happens(e(A),T) :- gap(A,T,D), D < "9".', "is text"),
        ('happens(e(A),T) :- sometime(below(speed(A),"9"),0,1,T).', "is text"),
        ('happens(e(A),T) :- on_camera(A,T), shirt(A,N), N > "8".', "is text"),
        ("happens(e(A),T) :- on_camera(A,T), age(A,Y), Y > 30.", 'its value "24.5" is text'),
        ("happens(e(A),T) :- speed(A,T,S), age(A,Y), Y > S.", 'its value "24.5" is text'),
        ("happens(e(A),T) :- distance(A,bal,T,_).", "no scene has an object bal. Did you mean ball"),
        ("happens(e(A),T) :- on_camera(A,T), not on_camera(puck,T).", "no scene has an object puck"),
        ("happens(e(A),T) :- on_camera(A,T), named(A,tom).", 'Did you mean "Tom"'),
        ('happens(e(A),T) :- on_camera(A,T), A = "ball".', "Did you mean ball"),
        ("happens(e(A),T) :- on_camera(A,T), A != balll.", "Did you mean ball"),
        ("happens(e(A),T) :- distance(A,8,T,_).", "no scene has an object 8"),
        ("n(A,B,T) :- distance(A,B,T,_). happens(e(A),T) :- always(n(A,bal),0,1,T).", "an object bal"),
        ("happens(f(A),T) :- on_camera(A,T). happens(e,T) :- happens(f(bal),T).", "an object bal"),
        ("happens(e(A),T) :- on_camera(A,T), team(A,ofense).", "team is never ofense. Did you mean offense"),
        ('happens(e(A),T) :- on_camera(A,T), team(A,X), X != "Offense".', "Did you mean offense"),
        ('happens(e(A),T) :- on_camera(A,T), team(A,T,"offense").', "Did you mean offense"),
        ('happens(e(A),T) :- on_camera(A,T), shirt(A,"9").', "Did you mean 9"),
        ("happens(e(A),T) :- sometime(has(team(A),ofense),0,0,T).", "Did you mean offense"),
        ("happens(e(A),T) :- sometime(on_camera(A),0,10001,T).", "past the limit of 10,000"),
        ("happens(e(A),T) :- bout(on_camera(A),no(on_camera(A)),1,20000,T).", "past the limit"),
        ("happens(e(A),T) :- always(on_camera(A),3,0,T).", "ends before it starts"),
        ("happens(e(A),T) :- always(on_camera(A),0,N,T).", "N must be a whole number"),
        ("happens(e(A),T) :- always(on_camera(A),0,ms(100),T).", "needs the length of a step"),
        ("happens(e(A),T) :- for_share(on_camera(A),0,0,1,T).", "in thousandths"),
        ("happens(e(A),T) :- always(on_camra(A),0,1,T).", "Did you mean on_camera/2"),
        ("happens(e(A),T) :- always(below(speed(A),slow),0,1,T).", "no #const"),
        ("happens(e(A),T) :- always(below(speed(A),S),0,1,T).", "the threshold S"),
        ("happens(e(A),T) :- always(A,0,1,T).", "stands where something like close"),
        ("happens(e(A),T) :- bout(on_camera(A),on_camera(B),1,1,T).", "the end names B"),
        ("happens(e(A),T) :- on_camera(A,T), next_event(catch(A),T,_).", "no rule defines the event catch/1"),
        ("happens(e(A),T) :- points(card(A),0,1,T,P), P > 0.", "nothing defines earns/4"),
        ("happens(e(A,B,C,D),T) :- distance(A,B,T,_), distance(C,D,T,_).", "more than three objects"),
        ("happens(e(A),T) :- time(T), #count { A : on_camera(A,T) } > 1.", "nothing gives A a value.*aggregate"),
        ("happens(e,T) :- time(T), not happens(e,T).", "no answer set"),
        ("a(T) :- time(T), not b(T). b(T) :- time(T), not a(T). happens(e,T) :- a(T).", "several answer sets"),
    ],
)
@pytest.mark.parametrize("fast", [True, False])
def test_it_is_refused_with_its_line(text, message, fast):
    with pytest.raises(HysterError, match=rf"^layer1\.lp:2: .*{message}"):
        Engine(fast=fast).detect([PLAY], rules_of(f"happens(seen(A),0) :- object(A).\n{text}"))


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("happens(e(A),0) :- team(A,defense).", 0),
        ("happens(e(A),0) :- shirt(A,8).", 0),
        ("happens(e(A),0) :- shirt(A,N), N > 8.", 1),
        ("happens(e(A),0) :- object(A), A != referee.", 3),
        ('happens(e(A),0) :- object(A), A < "A".', 2),
        ('goalie(h1). goalie("Tom"). happens(e(A),0) :- goalie(A), object(A).', 1),
        ("happens(f(A,field),0) :- object(A). happens(e(A),T) :- happens(f(A,field),T).", 3),
        ("happens(e(A),0) :- team(A,(offense;offence)).", 2),
        ("happens(e(A),T) :- head_angle(A,T,V), V > 2000.", 3),
        ('assumes(measure(ball_speed),"speed(ball)"). happens(e,T) :- ball_speed(T,1000).', 2),
    ],
)
def test_it_runs(text, count):
    assert sum(event[0] == "e" for event in both_ways(PLAY, rules_of(text))) == count


def test_a_name_that_only_some_scenes_have_is_no_mistake():
    rules, without = rules_of("happens(e(A),0) :- distance(A,ball,0,_)."), replace(PLAY, objects=("a", "b", "c"))
    assert len(Engine().detect([without, PLAY], rules)) == 2
    assert not Engine(witnesses=[PLAY]).detect([without], rules)
    assert sort_of(rules, without) != sort_of(rules, PLAY)
    assert sort_of(rules, without) == sort_of(rules, replace(PLAY, objects=("d", "e", "f")))
