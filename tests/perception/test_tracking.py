import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.vision.solids import shows
from hyster_ilp.domains.clevrer.vision.tracking import floor_tracks
from hyster_ilp.domains.clevrer.vocabulary import LOOKS
from hyster_ilp.perception.detections import Detections
from hyster_ilp.perception.smoothing import smoothed
from hyster_ilp.perception.tracking import Sightings
from hyster_ilp.scene.scene import Clock

FRAMES = 60
RED_CUBE, RED_BALL, BLUE_BALL = ("red", "metal", "cube"), ("red", "rubber", "sphere"), ("blue", "metal", "sphere")


def sightings(rows):
    """From rows of frame, class and pixel."""
    rows = sorted(rows, key=lambda row: row[0])
    belief = np.eye(len(LOOKS))[[LOOKS.index(kind) for _, kind, _ in rows]] * 0.9 + 0.1 / len(LOOKS)
    ones = np.ones(len(rows))
    found = Detections(
        np.reshape([pixel for *_, pixel in rows], (-1, 2)), np.full((len(rows), 2), 40.0), ones, belief, ones / 2
    )
    return Sightings(np.array([row[0] for row in rows], dtype=int), found, FRAMES)


def tracked(rows, patience=1):
    seen = sightings([(frame, look, CAMERA.to_pixels(np.array(point, dtype=float))) for frame, look, point in rows])
    return floor_tracks("scene", seen, Clock(0, 1, FRAMES, 25), patience)


def test_an_occlusion_is_bridged_and_a_flicker_outvoted():
    flickering = ("red", "rubber", "cylinder")
    rows = [(t, flickering if t % 7 == 0 else RED_CUBE, (0, t / 50)) for t in range(FRAMES) if not 20 <= t < 35]
    scene = tracked(rows)
    assert scene.objects == ("red_metal_cube",)
    assert scene.time.tolist() == list(range(FRAMES))
    assert np.abs(scene.position[:, 1] - scene.time / 50).max() < 0.02


def test_slivers_doubles_and_phantoms_are_dropped():
    rows = [(t, RED_CUBE, (0, 0)) for t in range(FRAMES)]
    rows += [(t, BLUE_BALL, (0, 2.4)) for t in (10, 11)] + [(t, BLUE_BALL, (0.1, 0)) for t in range(30, 40)]
    rows += [(t, RED_BALL, (1, 0)) for t in range(20, 28)]
    assert tracked(rows).objects == ("red_metal_cube",)


def test_objects_of_one_colour_keep_their_identities_through_a_collision():
    rows = [(t, RED_CUBE, (0, -0.4 - 0.05 * max(30 - t, 0))) for t in range(FRAMES)]
    rows += [(t, RED_BALL, (0, 0.05 * max(t - 30, 0))) for t in range(FRAMES)]
    scene = tracked(rows)
    cube, ball = (
        scene.position[scene.owner == scene.objects.index("_".join(look)), 1] for look in (RED_CUBE, RED_BALL)
    )
    assert np.argmax(ball - cube < 0.42) == 30


def test_twins_are_two_objects():
    scene = tracked([(t, RED_CUBE, (0, y)) for t in range(FRAMES) for y in (-1, 1)])
    assert scene.objects == ("red_metal_cube", "red_metal_cube_2")


def test_an_object_is_in_view_until_the_last_of_it_has_left():
    path = np.column_stack([np.zeros(FRAMES), 1 + 0.05 * np.arange(FRAMES)])
    scene = tracked([(t, RED_BALL, path[t]) for t in np.flatnonzero(CAMERA.sees(path))])
    assert CAMERA.sees(path).sum() + 3 < len(scene.time) == pytest.approx(shows(path, "sphere").sum(), abs=1)


@given(
    st.lists(
        st.tuples(st.integers(0, 55), st.integers(1, 20), st.sampled_from([RED_CUBE, RED_BALL]), st.floats(-2, 2)),
        max_size=6,
    ),
    st.sampled_from([0, 0.2, 2]),
)
def test_any_detections_give_a_well_formed_scene(stretches, patience):
    rows = [
        (t, look, (0, y)) for start, length, look, y in stretches for t in range(start, min(start + length, FRAMES))
    ]
    scene = tracked(rows, patience)
    assert len(set(zip(scene.owner, scene.time, strict=True))) == len(scene.time) == len(scene.position)
    assert set(scene.owner) == set(range(len(set(scene.objects))))
    assert np.isfinite(scene.position).all()
    assert ((scene.time >= 0) & (scene.time < FRAMES)).all()


@given(st.integers(10, 50), st.floats(0.02, 0.08), st.integers(0, 100))
def test_smoothing_takes_the_noise_and_leaves_the_corner(corner, speed, seed):
    time = np.arange(FRAMES)
    truth = speed * np.maximum(time - corner, 0)
    noisy = truth + np.random.default_rng(seed).normal(0, 0.01, FRAMES)
    path = smoothed(time, noisy, np.full(FRAMES, 0.01), 0.002, 0.02)
    assert np.std(path - truth) < 0.8 * np.std(noisy - truth)
    assert abs(np.argmax(np.diff(path) > speed / 2) - corner) <= 1
