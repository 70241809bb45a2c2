"""Which column of a table is which, and what its ids, clocks and coordinates mean."""

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.settings import Columns
from hyster_ilp.io.timing import frames_at
from hyster_ilp.io.tracks.tracks_csv import read_tracks_csv
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.cleaning import clean
from hyster_ilp.scene.scene import REGION, Cleaning
from tests.io.test_convert import content
from tests.io.test_tracks import one


def table(header, rows):
    return "".join(",".join(map(str, row)) + "\n" for row in ([header], *rows))


def scenes_in(path):
    return read_tracks_csv(InputFile(path)).scenes


def paths(scene):
    return {
        name: scene.position[rows, 0].tolist() for name, rows in zip(scene.objects, scene.rows_by_object(), strict=True)
    }


def test_other_names_work_beside_our_own(save):
    rows = [(video, at, "a", at, 1, 0.5, 2, 3, at / 10) for video in "uv" for at in range(3)]
    first, second = scenes_in(save("a.csv", table("video,frame,object,x,y,likelihood,w,h,t", rows)))
    assert (first.name, second.name, first.clock.fps) == ("u", "v", 10)
    assert set(first.numbers) == {"confidence", "width", "height"}


def test_a_column_that_only_sounds_like_one_of_ours_is_an_attribute(save):
    rows = [(at, "a", at, 1, 0, 7, "noon", 0.5) for at in range(3)]
    scene = one(save("a.csv", table("frame,object,x,y,score,h,timestamp,conf", rows)), keep=["conf"])
    assert (set(scene.attributes), scene.numbers) == ({"score", "h", "timestamp", "conf"}, {})


@pytest.mark.parametrize(("column", "names"), [("mouse", "12"), ("Tier", "uv")])
def test_a_row_counter_is_no_identity(save, quietly, column, names):
    rows = [(2 * at + who, at, names[who], at + 9 * who, 0.5) for at in range(3) for who in (0, 1)]
    scene = one(save("a.csv", table(f"id,frame,{column},x,y", rows)))
    assert (paths(scene), scene.states) == ({names[0]: [0, 1, 2], names[1]: [9, 10, 11]}, {})


def test_a_counter_beside_one_track(save):
    with pytest.warns(HysterWarning, match="column id was left out"):
        assert paths(one(save("a.csv", table("id,frame,x,y", [(at, at, at, 1) for at in range(3)])))) == {
            "1": [0, 1, 2]
        }


@pytest.mark.parametrize("nobody", ["-1", "-1.0", "None", "NaN", "null", ""])
@pytest.mark.parametrize("seed", range(2))
def test_detections_with_no_identity_join_the_track_that_they_continue(save, nobody, seed):
    rows = [(at, nobody if at < 2 else 7, 100 + at, 9) for at in range(9)]
    rows += [(at, nobody if at in (2, 3, 6) else 8, 500 + at, 9) for at in range(2, 9)]
    rows += [(at, nobody, x, 9) for at in (7, 8) for x in (900, 1300)]
    np.random.default_rng(seed).shuffle(rows)
    with pytest.warns(HysterWarning, match="9 detections with no identity"):
        found = paths(one(save("a.csv", table("frame,tracker_id,x,y", rows))))
    assert found == {"7": [*range(100, 109)], "8": [*range(502, 509)], "9": [900, 900], "10": [1300, 1300]}


def test_such_an_id_can_be_kept(save):
    assert one(save("a.csv", "frame,id,x,y\n0,-1,5,5\n"), keep=["-1"]).objects == ("-1",)


def test_numbered_points_are_objects_or_parts_and_no_box(save):
    rows = [(at, 1, 5, 30, 9, 20 + at, 7) for at in range(2)]
    assert paths(one(save("a.csv", table("time,x1,y1,x2,y2,x3,y3", rows)))) == {
        "1": [1, 1],
        "2": [30, 30],
        "3": [20, 21],
    }
    scene = one(save("b.csv", table("id,frame,x1,y1,x2,y2,x3,y3", [("a", *rows[0])])))
    assert (paths(scene), scene.numbers["p3_x"].tolist()) == ({"a": [17]}, [20])


def test_two_numbered_points(save):
    def read(second, **settings):
        return paths(
            one(
                save("a.csv", table("frame,x1,y1,x2,y2", [(at, at + 4, 1, x, 9) for at, x in enumerate(second)])),
                **settings,
            )
        )

    assert read([8, 9]) == {"1": [6, 7]}
    assert read([9, 8], wide=False) == {"1": [6.5, 6.5]}
    assert read([8, 2]) == {"1": [4, 5], "2": [8, 2]}
    assert read([9, 8], wide=True) == {"1": [4, 5], "2": [9, 8]}
    with pytest.raises(HysterError, match=r"read\.wide=true"):
        read([9, 8])


@pytest.mark.parametrize("east", [10, 179.9995])
@pytest.mark.parametrize("chosen", [{}, {"x": "Longitude", "y": "Latitude"}])
def test_degrees_become_metres(save, tmp_path, east, chosen):
    rows = [(0, east, 60), (1, (east + 180.001) % 360 - 180, 60), (2, east, 60.001)]
    scene = one(save("a.csv", table("frame,Longitude,Latitude", rows)), columns=Columns(**chosen))
    # At 60 degrees north on WGS 84, a degree is 55,800 m eastwards and 111,412 m northwards.
    np.testing.assert_allclose(scene.position[1:] - scene.position[0], [[55.8, 0], [0, 111.412]], atol=0.01)
    assert (scene.unit, scene.space) == ("m", "3d")
    write_tracks(tmp_path / "t.csv", [scene])
    nest = clean(one(tmp_path / "t.csv"), 1, Cleaning(regions={"nest": (east, 60, 5)})).numbers[f"{REGION}nest"]
    np.testing.assert_allclose(nest, [-5, 50.8, 106.41], atol=0.01)


def test_lengths_called_long_and_lat(save):
    path = save("a.csv", "frame,long,lat\n0,500,3\n")
    with pytest.raises(HysterError, match=r":2: long is '500'.*read.unit=m"):
        one(path)
    assert one(path, unit="m").position.tolist() == [[500, 3]]


@pytest.mark.parametrize(("header", "unit"), [("x_cm,y_cm", "cm"), ("X (px),Y (px)", "px"), ("x,y", None)])
def test_a_heading_states_the_unit(save, header, unit):
    assert one(save("a.csv", f"frame,{header}\n0,5,3\n")).unit == unit


@pytest.mark.parametrize("unit", [1e-5, 1, 1e4])
def test_no_digit_is_lost_whatever_the_unit_or_order(save, tmp_path, unit):
    random = np.random.default_rng(0)
    points = (random.normal(0, 1, (50, 2)) + 1e6) * unit
    scene = one(save("a.csv", table("frame,x,y", [(at, *points[at].tolist()) for at in random.permutation(50)])))
    write_tracks(tmp_path / "t.csv", [scene])
    assert scene.position.tolist() == points.tolist()
    assert content(one(tmp_path / "t.csv")) == content(scene)


def test_a_heading_of_many_turns_is_in_degrees(save):
    path = save("a.csv", "frame,x,y,heading\n0,5,3,180\n")
    with pytest.warns(HysterWarning, match="read as degrees"):
        assert one(path).numbers["heading"].tolist() == [np.pi]
    assert one(path, columns=Columns(heading="heading")).numbers["heading"].tolist() == [180]


@pytest.mark.parametrize("clock", ["frame", "time"])
def test_periods_that_start_again_are_scenes(save, clock):
    rows = [(half, at, "a", 100 * half + at, 1) for half in (1, 2) for at in range(3)]
    scenes = scenes_in(save("match.csv", table(f"half,{clock},id,x,y", rows)))
    assert [(scene.name, scene.position[0, 0]) for scene in scenes] == [("match_half_1", 100), ("match_half_2", 200)]


def test_periods_whose_times_never_quite_agree(save):
    rows = [(half, at / 10 + half / 30, "a", at, 1) for half in (1, 2) for at in range(30)]
    assert [len(scene.time) for scene in scenes_in(save("a.csv", table("period,time,id,x,y", rows)))] == [30, 30]


def test_a_half_of_the_pitch_is_no_period(save):
    rows = [(("left", "right")[at // 5 % 2], at, "a", at, 1) for at in range(30)]
    assert list(one(save("a.csv", table("half,frame,id,x,y", rows))).states) == ["half"]


def test_a_clock_that_starts_again_with_no_column_to_say_so(save):
    rows = [(at / 10 + half / 30, "a", 100 * half + at, 1) for half in (0, 1) for at in range(30)]
    with pytest.raises(HysterError, match=":32: the clock starts again"):
        one(save("a.csv", table("time,id,x,y", rows)))


def test_a_clock_that_starts_again_while_the_frames_run_on(save):
    rows = [(at, 1 + (at >= 30), (at - 30 * (at >= 30)) / 10, at, 1) for at in range(80)]
    scene = one(save("a.csv", table("frame,half,time,x,y", rows)))
    assert (scene.clock.fps, frames_at(scene, np.array([[4.0]]), 10).tolist()) == (10, [[70]])
    with pytest.raises(HysterError, match="shows 2 seconds more than once"):
        frames_at(scene, np.array([[2.0]]), 10)


def test_a_value_among_blanks_is_a_state_unless_it_is_only_in_the_first_row(save):
    rows = [(at, "a", at, 1, "snap" * (at == 7), "cat" * (at == 0), "tom" * (at != 3)) for at in range(20)]
    scene = one(save("a.csv", table("frame,object,x,y,tag,kind,name", rows)))
    assert (list(scene.states), scene.attributes) == (["tag"], {"kind": ("cat",), "name": ("tom",)})
