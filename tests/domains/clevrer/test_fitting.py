from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.dynamics.fitting import fit
from hyster_ilp.domains.clevrer.dynamics.physics import FRICTION, coasted
from tests.domains.clevrer.scenes import drawn, rolled


@given(st.floats(1, 2), st.floats(0, 6.3), st.sampled_from(list(FRICTION)), st.none() | st.integers(2, 10))
def test_velocities_are_recovered_even_across_a_jump(speed, heading, shape, jump):
    velocity = speed * np.exp(1j * heading)
    scene = rolled((-2 - 0.7 * velocity, velocity), shapes=(shape,))
    if jump:
        scene.position[scene.time >= jump] += 0.2
    fitted = fit(scene)
    true = coasted(np.array([velocity]), np.array([FRICTION[shape]]), fitted.frames[:, None])
    np.testing.assert_allclose(fitted.velocity, true, atol=0.02)


def test_each_objects_friction_is_its_own():
    scene = rolled((-3 - 2j, 2j), (-1 + 1.5j, -2j), shapes=("cube", "cube"), friction=np.array([[0.004, 0.012]]))
    np.testing.assert_allclose(fit(scene).friction, [0.004, 0.012], atol=3e-4)


@pytest.mark.parametrize("restitution", [0.1, 0.8])
def test_a_scenes_restitution_is_measured(restitution):
    fitted = fit(rolled((-2 - 2j, 2j), (-2.1, 0), restitution=restitution))
    ((closing, _),) = fitted.blows
    assert fitted.restitution + fitted.liveliness * closing == pytest.approx(restitution, abs=0.04)


def test_only_exact_tracks_are_taken_as_exact():
    scene = rolled((-2 - 2j, 2j))
    noisy = replace(scene, position=scene.position + np.random.default_rng(0).normal(0, 0.005, scene.position.shape))
    assert (fit(scene).looseness, fit(noisy).looseness) == (0, 1)


def test_a_stray_sample_is_ignored():
    fitted = fit(drawn([(-2, 0.1 * time) for time in range(5)] + [None, None, (1, 1), None]))
    assert np.isnan(fitted.position[5:]).all()


LINE = [(-2, 0.1 * time) for time in range(12)]
TURNS = np.arange(20) * 0.3


@pytest.mark.parametrize(
    ("scene", "message"),
    [
        (drawn(LINE[:3]), "too few samples"),
        (drawn(LINE, step=20), "too few samples"),
        (drawn([0.0, None, 0.1, None, 0.2]), "no object is seen twice"),
        (drawn(LINE, attributes={}), "each object's shape"),
        (drawn(LINE, shapes=("person",)), "each object's shape"),
        (drawn([0.0] * 300), "up to 12 objects and 40 seconds"),
        (drawn([(100 + x, y) for x, y in LINE]), "outside CLEVRER's view"),
        (drawn(LINE, LINE), "pass through one another"),
        (drawn([-3.0, 0.0] * 5), "faster than"),
        (drawn(list(zip(np.cos(TURNS) - 2, np.sin(TURNS), strict=True))), "do not slide"),
        (drawn([-4 + 0.02 * time**2 for time in range(14)]), "do not slide"),
        (drawn(list(map(tuple, np.random.default_rng(0).uniform(-1, 0, (26, 2))))), "do not slide"),
    ],
)
def test_a_scene_that_the_physics_does_not_describe_is_refused(scene, message):
    with pytest.raises(HysterError, match=message):
        fit(scene)
