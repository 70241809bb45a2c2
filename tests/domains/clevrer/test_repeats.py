"""A pair collides once in a clip of CLEVRER's, but may do so again in a longer recording."""

from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.settings import Settings
from hyster_ilp.domains.clevrer.simulator import simulate
from tests.domains.clevrer.scenes import drawn
from tests.helpers import both_ways

PAUSE = 14  # steps between the showings of a clip, with nothing in view


def shown_again(scene, times):
    period = scene.clock.count + PAUSE
    order = np.argsort(np.tile(scene.owner, times), kind="stable")
    return replace(
        scene,
        clock=replace(scene.clock, count=period * times - PAUSE),
        owner=np.tile(scene.owner, times)[order],
        time=np.concatenate([scene.time + period * showing for showing in range(times)])[order],
        position=np.tile(scene.position, (times, 1))[order],
    )


def counts(scene, rules):
    return Counter(event[0] for event in both_ways(scene, rules))


@pytest.mark.parametrize("space", ["3d", "2d"])
@pytest.mark.parametrize("name", ["refined", "learned"])
def test_each_showing_of_a_clip_has_its_events(name, space):
    rules = load_rules([name], Settings(space=space))
    for scene in simulate(3, seed=1, space=space).scenes:
        twice, thrice, four_times = (counts(shown_again(scene, times), rules) for times in (2, 3, 4))
        assert set(thrice - twice) >= {"collision", "entry", "exit"}
        assert four_times - thrice == thrice - twice
        # In pixels, a pair that passes one behind the other can look like a further collision.
        assert 0 <= (thrice - twice)["collision"] - counts(scene, rules)["collision"] <= (space == "2d")


def bouncing(period, speed, bounces):
    """Two balls that meet in the middle of each period."""
    gaps = [0.2 + speed * abs(time % period - period // 2) for time in range(period * bounces + 1)]
    return drawn([(-2, -gap) for gap in gaps], [(-2, gap) for gap in gaps])


@pytest.mark.parametrize(("period", "speed"), [(6, 0.15), (10, 0.1), (20, 0.03), (40, 0.05)])
def test_a_pair_that_keeps_bouncing_collides_each_time(period, speed):
    assert counts(bouncing(period, speed, bounces=8), load_rules(["refined"]))["collision"] == 8


@pytest.mark.parametrize(("period", "speed"), [(10, 0.1), (40, 0.1)])
def test_the_learned_rules_find_bounces_that_are_further_apart_than_their_gap(period, speed):
    assert counts(bouncing(period, speed, bounces=8), load_rules(["learned"]))["collision"] == 8


@pytest.mark.parametrize("name", ["refined", "learned"])
def test_a_pair_that_stays_in_contact_collides_once(name):
    gaps = [max(0.2, 1 - 0.1 * time) for time in range(100)]
    scene = drawn([(-2, -gap) for gap in gaps], [(-2, gap) for gap in gaps])
    assert counts(scene, load_rules([name]))["collision"] == 1


def test_the_papers_rules_find_one_collision_for_each_pair():
    assert counts(bouncing(10, 0.1, bounces=8), load_rules(["hyster2"]))["collision"] <= 1
