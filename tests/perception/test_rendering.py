import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.formats.tracks import read_clevrer_tracks
from hyster_ilp.domains.clevrer.vision.rendering import Studio
from hyster_ilp.domains.clevrer.vision.solids import apparent_radius, outline, shows
from hyster_ilp.domains.clevrer.vision.stills import rendered_stills
from hyster_ilp.domains.clevrer.vocabulary import LOOKS
from hyster_ilp.perception.detections import centroids


@settings(max_examples=25)
@given(st.integers(70, 410), st.integers(20, 250), st.integers(0, len(LOOKS) - 1), st.floats(0, 1.5))
def test_an_object_is_drawn_where_the_camera_formula_puts_it(column, row, look, angle):
    floor = CAMERA.to_floor(np.array([[column, row]], dtype=float))
    _, owners = Studio(np.random.default_rng(look)).render(floor, np.array([angle]), np.array([look]))
    radius = apparent_radius(floor)[0]
    assert np.linalg.norm(centroids(owners[None] == 1)[0] - (column, row)) < 0.1 * radius
    rows, columns = np.nonzero(owners)
    drawn = [[[columns.min(), rows.min()]], [[columns.max() + 1, rows.max() + 1]]]
    assert np.abs(np.subtract(outline(floor, LOOKS[look][2]), drawn)).max() < 0.35 * radius


def test_a_near_object_hides_a_far_one():
    studio, floor = Studio(np.random.default_rng(0)), np.array([[0, 0], [-0.45, 0.05]])
    both, alone = (studio.render(floor[first:], np.zeros(2 - first), np.zeros(2 - first, int))[1] for first in (0, 1))
    assert 0.2 < (both == 2).sum() / (alone == 1).sum() < 0.8


def test_a_still_depends_only_on_its_seed_and_number():
    first, second = rendered_stills(range(2), 0, 6)
    assert rendered_stills(range(1, 2), 0, 6)[0].jpeg == second.jpeg != first.jpeg
    assert rendered_stills(range(1, 2), 1, 6)[0].jpeg != second.jpeg
    assert first.masks.any(axis=(1, 2)).all()


def test_being_in_view_means_what_it_does_in_the_annotations(clevrer):
    for path in sorted((clevrer / "annotations").glob("*.json")):
        scene, _ = read_clevrer_tracks(path, "3d")
        for index, shape in enumerate(scene.attributes["shape"]):
            assert shows(scene.position[scene.owner == index], shape).mean() > 0.97
