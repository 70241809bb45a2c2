from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.scene.cleaning import clean
from hyster_ilp.scene.leaps import USUAL_LEAP, find_leaps
from hyster_ilp.scene.scene import Cleaning
from tests.helpers import scene_of

WALK = np.arange(60.0)
AFTER = WALK >= 31
FAULTS = {
    "leap": {"a": WALK + 300 * AFTER},
    "stray": {"a": WALK + 300 * (WALK == 31)},
    "strays": {"a": WALK + 300 * np.isin(WALK, (20, 22, 31, 32, 33))},
    "wild strays": {"a": WALK + 300 * (WALK == 31) - 200 * (WALK == 32)},
    "swap": {"a": WALK + 300 * AFTER, "b": WALK + 300 * ~AFTER},
    "near swap": {"a": WALK + 8 * AFTER, "b": WALK + 8 * ~AFTER},
    "hidden swap": {"a": np.where(WALK == 30, None, WALK + 300 * AFTER), "b": WALK + 300 * ~AFTER},
}
JITTER = np.random.default_rng(0).normal(0, 0.1, 600)
MOTIONS = {
    "saccade": np.concatenate([np.zeros(300), [20, 90, 160], np.full(297, 180)]) + JITTER,
    "saccades at a low rate": np.repeat(np.arange(20) % 3 * 200.0, 30) + JITTER,
    "throw": np.clip(np.arange(600) - 300, 0, 8) * 50 + JITTER,
    "bounce": np.abs(np.arange(600) - 300) * 50 + JITTER,
    "a piece on a board": np.repeat([0.0, 1], 300),
}


def faulty(name):
    return scene_of({key: path.tolist() for key, path in FAULTS[name].items()})


@pytest.mark.parametrize("step", [1, 2, 2.5])
@pytest.mark.parametrize("name", FAULTS)
def test_a_fault_is_no_motion_at_any_step(name, step):
    scene = clean(faulty(name), step, Cleaning(bridge=5, smooth=1, leap=USUAL_LEAP))
    for rows in scene.rows_by_object():
        np.testing.assert_allclose(np.diff(scene.position[rows, 0])[np.diff(scene.time[rows]) == 1], step)
        assert len(rows) >= scene.clock.count - 2


def test_a_stray_is_bridged_and_marked():
    scene = clean(faulty("stray"), 1, Cleaning(bridge=2, leap=USUAL_LEAP))
    assert (scene.position[:, 0].tolist(), scene.time[scene.filled[""]].tolist()) == (WALK.tolist(), [31])


@pytest.mark.parametrize("name", MOTIONS)
def test_fast_motion_is_no_leap(name):
    assert not len(find_leaps(scene_of({"a": MOTIONS[name].tolist()})).rows)


def test_collisions_are_no_leaps(simulation):
    assert not any(len(find_leaps(scene).rows) for scene in simulation.scenes)


def test_animals_that_keep_still_can_swap():
    scene = scene_of({"a": (300.0 * AFTER).tolist(), "b": (300.0 * ~AFTER).tolist()})
    assert scene.time[find_leaps(scene).swaps].tolist() == [31, 31]


@pytest.mark.parametrize("unit", [1e-5, 1e4])
@pytest.mark.parametrize("name", FAULTS)
def test_cleaning_does_not_depend_on_unit_offset_or_order(name, unit):
    scene, cleaning = faulty(name), Cleaning(bridge=5, smooth=2, leap=USUAL_LEAP)
    other = replace(scene, position=(scene.position + 5e5) * unit)
    other = clean(other.rows(np.random.default_rng(0).permutation(len(scene.time))), 1, cleaning)
    expected, other = (own.rows(own.track_order()) for own in (clean(scene, 1, cleaning), other))
    assert other.time.tolist() == expected.time.tolist()
    np.testing.assert_allclose(other.position / unit - 5e5, expected.position, atol=1e-6)


def test_a_negative_score_is_doubtful_unless_there_are_no_scores():
    scene = scene_of({"a": [0, 1, 2, 3]}, numbers={"confidence": np.array([2.3, -0.45, -1, 0.2])})
    with pytest.warns(HysterWarning, match="3 points"):
        assert clean(scene, 1, Cleaning(confidence=0.3)).time.tolist() == [0]
    unscored = replace(scene, numbers={"confidence": np.full(4, -1.0)})
    assert len(clean(unscored, 1, Cleaning(confidence=0.3)).time) == 4
