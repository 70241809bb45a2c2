"""Rules meet tracks unlike their own: those are converted or refused, and ordinary variation is not."""

from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.detection import Engine
from hyster_ilp.logic.assumptions import Assumption, Assumptions, unit_of
from hyster_ilp.logic.rule_file import parse_rule_file
from tests.helpers import both_ways, random_scene, rules_of, scene_of

NEAR = "happens(meet(A,B),T) :- distance(A,B,T,D), D < 20000, A < B."
FAST = "happens(run(A),T) :- speed(A,T,V), V >= 2000."
SHARP = "happens(veer(A),T) :- turn(A,T,V), V >= 30."
AS_RELEASED = 'assumes(step,1). assumes(fitted_on,"s0"). '  # a learned file that records no sizes


def walk(seed, arena=100, pace=2, count=200, objects=3, corner=0, **fields):
    """Objects that wander in a square and bounce off its walls."""
    random = np.random.default_rng(seed)
    heading = random.uniform(0, 7, (objects, 1)) + random.normal(0, 0.3, (objects, count)).cumsum(axis=1)
    moves = pace * random.uniform(0.5, 1.5, (objects, count, 1)) * np.stack([np.cos(heading), np.sin(heading)], axis=2)
    free = random.uniform(0, arena, (objects, 1, 2)) + moves.cumsum(axis=1)
    points = corner + arena - np.abs(free % (2 * arena) - arena)
    return scene_of({f"o{own}": list(map(tuple, path)) for own, path in enumerate(points)}, f"s{seed}", **fields)


def times(factor, scene, **fields):
    numbers = {name: factor * values for name, values in scene.numbers.items()}
    return replace(scene, position=factor * scene.position, numbers=numbers, **fields)


def with_body(scene, length=10):
    x, y = scene.position.T
    return replace(scene, numbers={"nose_x": x + length / 2, "nose_y": y, "tail_x": x - length / 2, "tail_y": y})


def jittering(place, objects=1):
    noise = np.random.default_rng(0).normal(place, 0.02, (objects, 300, 2))
    return scene_of({f"o{own}": list(map(tuple, path)) for own, path in enumerate(noise)})


def fitted(text, scenes=None, **fields):
    """As read back from the file that learning or tuning would write."""
    return rules_of(rules_of(text).fitted_on(scenes or [walk(seed, **fields) for seed in range(3)]).text())


def magnifying(rules, factor):
    return replace(rules, assumptions=rules.assumptions.overridden([Assumption("magnify", "", factor)]))


def detect(scene, rules):
    return Engine().detect([scene], rules)


@pytest.mark.parametrize("factor", [1e-5, 1e-3, 0.02, 0.1, 10, 50, 1e3])
@pytest.mark.parametrize("seed", [10, 11, 12])
def test_another_unit_is_refused_until_it_is_converted(factor, seed):
    rules, scene = fitted(NEAR), walk(seed)
    with pytest.raises(HysterError, match=rf"layer1.lp:\d+: scene s{seed} .* another unit.* clean.magnify"):
        detect(times(factor, scene), rules)
    assert detect(times(factor, scene), magnifying(rules, 1 / factor)) == detect(scene, rules) != []


@pytest.mark.parametrize(
    "scene",
    [
        walk(5, pace=0),
        walk(5, pace=0, arena=1),
        jittering(0),
        jittering(50, objects=2),
        walk(5, count=1),
        walk(5, count=4, objects=1, arena=5),
        walk(5, arena=5),
        walk(5, arena=5, pace=0.1, corner=50),
        walk(5, arena=5000),
        walk(5, arena=5000, pace=0),
        walk(5, arena=400, pace=8),
        walk(5, corner=4e6),
        walk(5).rows(np.zeros(600, dtype=bool)),
    ],
    ids="still huddled jitter jitters one-frame clip small corner large large-still large-fast offset empty".split(),  # noqa: SIM905
)
def test_ordinary_variation_is_accepted(scene):
    assert detect(scene, fitted(NEAR)) == detect(scene, rules_of(NEAR))
    assert detect(scene, rules_of(AS_RELEASED + NEAR)) == detect(scene, rules_of(NEAR))


def test_a_body_tells_the_unit_even_of_a_still_animal():
    rules = fitted(NEAR, [with_body(walk(seed)) for seed in range(3)])
    assert detect(with_body(walk(5, arena=5, pace=0.1)), rules)
    for factor in (0.01, 100):
        with pytest.raises(HysterError, match="another unit"):
            detect(times(factor, with_body(walk(5, pace=0))), rules)


def test_the_scenes_that_rules_were_fitted_on_are_never_refused():
    scenes = [times(factor, walk(seed)) for seed, factor in enumerate([1, 1, 1, 0.02, 30])]
    assert Engine().detect(scenes, fitted(NEAR, scenes))


def test_the_verdict_on_a_scene_is_the_same_in_any_company():
    rules, usual, odd = fitted(NEAR), [walk(seed) for seed in range(10, 15)], times(0.01, walk(9))
    for scenes in ([odd], [*usual, odd], [odd, *usual]):
        with pytest.raises(HysterError, match="scene s9 "):
            Engine().detect(scenes, rules)


def test_each_layer_is_held_to_its_own_sizes():
    layers = [fitted(NEAR).text(), fitted(FAST, arena=300, pace=5).text()]
    assert detect(walk(7), rules_of(*layers))
    with pytest.raises(HysterError, match=r"layer2\.lp"):
        detect(times(0.25, walk(7)), rules_of(*layers))


@pytest.mark.parametrize(("unit", "in_a_centimetre"), [("m", 0.01), ("mm", 10), ("in", 1 / 2.54)])
def test_a_stated_length_is_converted(unit, in_a_centimetre):
    rules = fitted(
        FAST + "happens(sniff(A,B),T) :- part_distance(A,B,nose,tail,T,D), D < 20000.", [with_body(walk(0, unit="cm"))]
    )
    scene = with_body(walk(7, unit="cm"))
    assert detect(times(in_a_centimetre, scene, unit=unit), rules) == detect(scene, rules) != []


def test_pixels_and_lengths_are_not_taken_for_each_other():
    for own, other in (("px", "mm"), ("mm", "px")):
        with pytest.raises(HysterError, match=f"rules are in {own}, but scene s7 is in {other}.*clean.magnify"):
            detect(walk(7, unit=other), fitted(NEAR, unit=own))
    assert detect(walk(7, unit="mm"), magnifying(fitted(NEAR, unit="px"), 1))
    with pytest.raises(HysterError, match="s0 is in px and scene s1 is in m"):
        unit_of([walk(0, unit="px"), walk(1, unit="m")])


def test_a_conversion_is_made_once_and_never_saved():
    rules = magnifying(fitted(NEAR), 50)
    once = rules.assumptions.conform(times(0.02, walk(7)))
    np.testing.assert_allclose(rules.assumptions.conform(once).position, walk(7).position)
    assert "magnify" not in rules.text()
    with pytest.raises(HysterError, match="above 0"):
        detect(walk(7), magnifying(rules, 0))


def test_a_rule_about_angles_suits_any_unit():
    rules = fitted(SHARP, unit="px")
    assert detect(times(0.001, walk(7), unit="m"), rules) == detect(walk(7), rules) != []


@pytest.mark.parametrize(
    "text",
    [
        FAST,
        SHARP,
        "happens(e(A,B),T) :- distance(A,B,T-5,D), D < 20000, time(T).",
        "near(A,T) :- distance(A,_,T,D), D < 20000. happens(e(A),T) :- object(A), always(near(A),0,9,T).",
    ],
)
def test_a_rule_that_depends_on_the_rate_asks_for_it(text):
    rules = fitted(text, fps=10)
    with pytest.raises(HysterError, match=r"10 frames a second, but scene s7 has no frame rate.*read.fps"):
        detect(walk(7), rules)
    assert detect(walk(7, fps=30), rules)


def test_other_rules_do_not_ask_for_the_rate():
    lasting = "near(A,T) :- distance(A,_,T,D), D < 20000. happens(e(A),T) :- near(A,T), not near(A,T-1)."
    by_hand = "assumes(step,1). assumes(step_microseconds,100000). " + FAST
    for rules in (fitted(lasting, fps=10), fitted(FAST), rules_of(by_hand), fitted(by_hand)):
        assert detect(walk(7), rules)


def test_a_file_with_no_record_is_judged_by_its_thresholds():
    with pytest.raises(HysterError, match="threshold of 20 for distance is far beyond"):
        detect(times(0.02, walk(7)), rules_of(AS_RELEASED + NEAR))
    with pytest.raises(HysterError, match="threshold of 20 for distance is a small part"):
        detect(times(50, walk(7)), rules_of(AS_RELEASED + NEAR))
    assert detect(times(0.02, walk(7)), rules_of(NEAR))  # nobody says what it was written for


@pytest.mark.parametrize(("unit", "scale"), [(1e-5, 1e8), (1e-9, 1e12), (1e4, 0.1), (1e8, 1e-5)])
def test_scales_cover_very_small_and_very_large_units(unit, scale):
    fact = Assumption("scale", "distance", scale)
    assert Assumptions(parse_rule_file(str(fact), "r.lp").assumptions).scale("distance") == scale
    assert both_ways(times(unit, walk(7)), rules_of(f"{fact} {NEAR}")) == both_ways(walk(7), rules_of(NEAR))


@pytest.mark.parametrize(
    ("fact", "message"),
    [
        ("scale(distance),25", "a power of ten"),
        ('scale(distance),"1e99"', "a power of ten"),
        ("scale(distanse),10", "no measure distanse. Did you mean distance"),
        ('unit,"furlong"', 'one of "px"'),
        ('typical,"width"', "a string of sizes"),
        ('typical,"width nan"', "a string of sizes"),
    ],
)
def test_a_wrong_record_is_refused_with_its_line(fact, message):
    with pytest.raises(HysterError, match=f"layer1.lp:1: .*{message}"):
        detect(walk(7), rules_of(f"assumes({fact}). {NEAR}"))


def test_y_points_as_the_rules_say_where_the_tracks_do_not():
    rules = rules_of('assumes(space,"2d"). happens(e(A,B),T) :- holds_in(cardinal(n,A,B),T).')
    scene = scene_of({"a": [(0, 0)], "b": [(0, 5)]})
    assert both_ways(scene, rules) == both_ways(replace(scene, space="2d"), rules) != []


@pytest.mark.parametrize("factor", [1e300, 1e-300, 0])
def test_a_factor_that_no_two_units_have_is_refused(factor):
    with pytest.raises(HysterError, match=r"clean\.magnify must be"):
        detect(random_scene(1), magnifying(rules_of("happens(e(A),T) :- speed(A,T,S), S > 9."), factor))
