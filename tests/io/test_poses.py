"""An animal's position from its body parts, and the landmarks that are tracked with them."""

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.cleaning import clean
from hyster_ilp.scene.columns import without_columns
from hyster_ilp.scene.pose import centre
from hyster_ilp.scene.scene import Cleaning, body_parts
from tests.helpers import both_ways, rules_of
from tests.io.test_convert import content
from tests.io.test_tracks import one

TIME = np.arange(40)
WALK = np.column_stack([30 + 3.0 * TIME, np.full(40, 30.0)])
MOUSE = {"nose": WALK + np.array([5, 0]), "tail": WALK - np.array([5, 0])}
CORNERS = {"tl": (10, 10), "br": (410, 410)}


def deeplabcut(animals):
    """Each part has its points, or one for all the time. A third number is the likelihood."""
    names, columns = [], [TIME]
    for animal, parts in animals.items():
        for part, points in parts.items():
            points = np.broadcast_to(points, (len(TIME), np.shape(points)[-1]))
            names += [(animal, part, coord) for coord in ("x", "y", "likelihood")]
            columns += [*points.T, np.ones(len(TIME))][:3]
    header = zip(("individuals", "bodyparts", "coords"), *names, strict=True)
    return "".join(",".join(map(str, row)) + "\n" for row in (*header, *zip(*columns, strict=True)))


@pytest.mark.parametrize("seed", range(20))
def test_losing_parts_does_not_move_a_rigid_animal(seed):
    random = np.random.default_rng(seed)
    unit, offset = 10.0 ** random.integers(-5, 5), random.normal(0, 1000, 2)
    path = random.normal(0, 3, (60, 2)).cumsum(axis=0) * (seed % 2)
    whole = (path + random.normal(0, 50, (4, 1, 2)) + offset) * unit
    lost = np.repeat(random.random((4, 12)) < 0.6, 5, axis=1)
    lost[:, 0] = False
    lost[0] &= not seed % 2  # with no part in common, nothing shows how far it has moved
    shown = ~lost.all(axis=0)
    position = centre(np.where(lost[..., None], np.nan, whole).transpose(0, 2, 1), np.arange(60)).T
    np.testing.assert_allclose(position[shown], whole.mean(axis=0)[shown], rtol=0, atol=1e-8 * unit)
    assert np.isnan(position[~shown]).all()


@pytest.mark.parametrize("lost", [(np.nan, np.nan, np.nan), (7, 9, -1), (7, 9, 0.1)])
def test_a_lost_or_doubtful_tail_is_no_jump(save, quietly, lost):
    tail = np.column_stack([MOUSE["tail"], np.ones(40)])
    tail[5:30] = lost
    scene = clean(one(save("a.csv", deeplabcut({"m": MOUSE | {"tail": tail}}))), 1, Cleaning(confidence=0.3, bridge=2))
    np.testing.assert_allclose(scene.position, WALK)


def test_a_skeleton_that_loses_a_point_does_not_jump(save):
    point = '<points label="{}" points="{},0" outside="{}"/>'
    shapes = "".join(
        f'<skeleton frame="{at}">{point.format("nose", 0, 0)}{point.format("tail", 8, at % 2)}</skeleton>'
        for at in range(4)
    )
    scene = one(save("a.xml", f'<annotations><track id="1">{shapes}</track></annotations>'))
    assert scene.position.tolist() == [[4, 0]] * 4


def test_still_parts_are_landmarks_that_rules_can_use(save, tmp_path):
    with pytest.warns(HysterWarning, match="landmarks and not as body parts: tl, br"):
        scene = one(save("a.csv", deeplabcut({"m": MOUSE | CORNERS})))
    assert (scene.position.tolist(), scene.landmarks, body_parts([scene])) == (WALK.tolist(), CORNERS, ["nose", "tail"])
    rules = rules_of("happens(near(A),T) :- region_distance(A,tl,T,D), D < 30000.")
    assert both_ways(scene, rules) == [("near", "m", "", 0, 0)]
    write_tracks(tmp_path / "t.csv", [scene])
    assert content(one(tmp_path / "t.csv")) == content(scene)


def test_unique_parts_are_landmarks_or_objects_of_their_own(save):
    scene = one(save("a.csv", deeplabcut({"m": MOUSE, "single": {"food": (200, 9), "ball": WALK[::-1]}})))
    assert (scene.objects, scene.landmarks) == (("m", "ball"), {"food": (200, 9)})


@pytest.mark.parametrize(
    ("parts", "landmarks"),
    [
        ({"nose": (9, 9), "body": (50, 9), "tail": WALK}, []),  # it sits and wags its tail
        ({"a": (9, 9), "b": (50, 9), "c": WALK / 9, "d": WALK / 9 + 99}, []),  # it is held, and waves two limbs
        ({"nose": (9, 9), "tail": (50, 9), "corner_1": (400, 400)}, ["corner_1"]),  # it sleeps
        ({"a": WALK, "b": WALK + 5, "c": (400, 400)}, ["c"]),
    ],
)
def test_what_is_on_the_animal(save, quietly, parts, landmarks):
    assert list(one(save("a.csv", deeplabcut({"m": parts}))).landmarks) == landmarks


def test_a_part_can_be_kept_or_left_out(save):
    scene = one(save("a.csv", deeplabcut({"m": MOUSE | CORNERS})), keep=["tl", "br"])
    assert (scene.landmarks, len(body_parts([scene]))) == ({}, 4)
    rest = without_columns(scene, {"tl", "br", "tail"})
    assert (rest.position.tolist(), len(rest.numbers)) == (MOUSE["nose"].tolist(), 3)


@pytest.mark.parametrize("unit", [1e-8, 1, 1e4])
def test_a_position_that_is_not_the_mean_of_the_parts_stays(save, unit):
    rows = "".join(
        f"{at},{at * unit},{unit},{at * unit},{2 * unit},{9 * unit if at else ''},{unit if at else ''}\n"
        for at in range(3)
    )
    scene = one(save("a.csv", f"frame,x,y,nose_x,nose_y,goal_x,goal_y\n{rows}"))
    assert scene.position.tolist() == [[at * unit, unit] for at in range(3)]
