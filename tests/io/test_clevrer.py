import json

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.formats.questions import read_questions
from hyster_ilp.domains.clevrer.formats.tracks import read_clevrer_tracks

RED, BLUE = ({"color": color, "material": "metal", "shape": "cube"} for color in ("red", "blue"))


def sim(*seen):
    steps = [{"frame_index": 5 * time, "objects": objects} for time, objects in enumerate(seen)]
    return {"objects": [{"id": 4, **RED}], "predictions": [{"what_if": -1, "trajectory": steps}]}


def read(tmp_path, content, space="3d"):
    path = tmp_path / "sim_00012.json"
    path.write_text(content if isinstance(content, str) else json.dumps(content))
    return read_clevrer_tracks(path, space)


def test_x_is_the_row_and_y_the_column(tmp_path):
    content = sim([], [{"x": 50, "y": 75, **RED}])
    scene, labels = read(tmp_path, content, "2d")
    assert (scene.name, scene.objects, scene.time.tolist(), labels) == ("12", ("4",), [1], [])
    np.testing.assert_allclose(scene.position, [[240, 160]])
    np.testing.assert_allclose(read(tmp_path, content)[0].position, [[0.3464, 0]], atol=1e-9)


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ('{"objects": [{"id', "not valid JSON"),
        ("[1, 2]", "not CLEVRER tracks"),
        ({"predictions": []}, "'objects' is missing"),
        (sim(), "no frames"),
        (sim([{"x": 1, "y": 1, **BLUE}]), "blue metal cube is not in its list"),
        (sim([{"x": None, "y": 1, **RED}]), "not a number"),
        (sim([{"x": "far", "y": 1, **RED}]), "not CLEVRER tracks"),
        (sim([{"x": 1, "y": 1, **RED}] * 2), "in one frame twice"),
    ],
)
def test_a_fault_is_named(tmp_path, content, message):
    with pytest.raises(HysterError, match=f"sim_00012.json.*{message}"):
        read(tmp_path, content)


def test_simulated_data_reads_back(simulation, simulated):
    assert read_questions(simulated / "questions.json") == simulation.questions
    original = simulation.scenes[0]
    scene, labels = read_clevrer_tracks(simulated / "tracks" / f"sim_{original.name}.json", "3d")
    for read_back, written in (
        (scene, original),
        (scene.variants["future"], original.variants["future"]),
        (scene.variants["without 1"], original.variants["without 1"]),
    ):
        assert read_back.clock == written.clock
        np.testing.assert_allclose(read_back.position, written.position, atol=1e-3)
    assert labels[1:] == [label for label in simulation.labels if label[:2] == (scene.name, "collision")]


def test_real_tracks_lie_on_the_annotated_positions(clevrer):
    truth, labels = read_clevrer_tracks(clevrer / "annotations" / "annotation_10000.json", "3d")
    tracks, _ = read_clevrer_tracks(clevrer / "tune" / "tracks" / "sim_10000.json", "3d")
    assert [label[1:5] for label in labels[1:]] == [("collision", "0", "1", 34), ("collision", "1", "3", 84)]

    def places(scene):
        looks = [scene.attributes["color"][owner] for owner in scene.owner]
        return dict(zip(zip(looks, scene.clock.frames(scene.time).tolist(), strict=True), scene.position, strict=True))

    true = places(truth)
    assert np.median([np.linalg.norm(point - true[key]) for key, point in places(tracks).items() if key in true]) < 0.1
