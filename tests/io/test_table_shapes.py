"""Tables in other containers and other shapes, and the settings that adjust tracks of any format."""

from datetime import timedelta

import numpy as np
import polars as pl
import pytest
from xlsxwriter import Workbook

from hyster_ilp import HysterError, detect, read_labelled, read_scenes

pytestmark = pytest.mark.usefixtures("quietly")
TRACKS = [["frame", "object", "x", "y"], [0, 7, 1 / 3, 2], [1, 7, 0.5, 2], [0, 8, 4, 5], [1, 8, 4, 6]]
LABELS = [["event", "object", "start", "end"], ["rest", 8, 0, 1]]
POSE = "frame,object,l_ear.x,l_ear.y,l_ear.score,tail.x,tail.y,tail.score\n0,m,30,10,0.9,10,10,0.8\n1,m,,,,12,10,0.8\n"


def one(path, *settings):
    (scene,) = read_scenes(path, settings=settings)
    return scene


def paths(scene):
    return {
        name: scene.position[rows].tolist() for name, rows in zip(scene.objects, scene.rows_by_object(), strict=True)
    }


def workbook(path, **sheets):
    with Workbook(path) as book:
        for name, rows in sheets.items():
            sheet = book.add_worksheet(name)
            for number, row in enumerate(rows):
                sheet.write_row(number, 0, row)
    return path


def test_parquet_and_excel_hold_tracks_and_labels(tmp_path):
    for name, (header, *rows) in {"a": TRACKS, "labels": LABELS}.items():
        pl.DataFrame(rows, header, orient="row").write_parquet(tmp_path / f"{name}.parquet")
    book = workbook(tmp_path / "a.xlsx", notes=[["Day 1"]], tracks=[["Title"], [], *TRACKS], labels=LABELS)
    for tracks, labels in ((tmp_path / "a.parquet", tmp_path / "labels.parquet"), (book, book)):
        (scene,), found = read_labelled(tracks, labels)
        assert paths(scene) == {"7": [[1 / 3, 2], [0.5, 2]], "8": [[4, 5], [4, 6]]}
        assert found.events == [("a", "rest", "8", "", 0, 1)]


def test_each_sheet_of_tracks_is_a_scene_and_faults_name_it(tmp_path):
    scenes = read_scenes(workbook(tmp_path / "a.xlsx", one=TRACKS, two=TRACKS))
    assert [scene.name for scene in scenes] == ["a [one]", "a [two]"]
    with pytest.raises(HysterError, match=r"b \[two\].xlsx:6: x is 'far'"):
        read_scenes(workbook(tmp_path / "b.xlsx", one=TRACKS, two=[*TRACKS, [2, 8, "far", 1]]))
    with pytest.raises(HysterError, match="has no column y"):
        read_scenes(workbook(tmp_path / "c.xlsx", one=[row[:3] for row in TRACKS]))


def test_damaged_and_vast_containers_are_refused(tmp_path):
    pl.DataFrame(TRACKS[1:], TRACKS[0], orient="row").write_parquet(tmp_path / "a.parquet")
    for path in (tmp_path / "a.parquet", workbook(tmp_path / "a.xlsx", one=TRACKS)):
        path.write_bytes(path.read_bytes()[:-40])
        with pytest.raises(HysterError, match="cut short"):
            read_scenes(path)
    with Workbook(tmp_path / "b.xlsx") as book:
        sheet = book.add_worksheet()
        sheet.write("A1", 1)
        sheet.write("XFD1048576", 1)
    with pytest.raises(HysterError, match="16,384 by 1,048,576 cells"):
        read_scenes(tmp_path / "b.xlsx")


def test_kloppy_has_an_object_for_each_pair_and_a_scene_for_each_period(tmp_path):
    table = pl.DataFrame(
        {
            "period_id": [1, 1, 2, 2],
            "timestamp": [timedelta(seconds=time) for time in (0, 0.04, 0, 0.04)],
            "frame_id": [0, 1, 0, 1],
            "ball_state": ["alive", "dead", "alive", "alive"],
            "ball_x": [1.0, 2, 3, 4],
            "ball_y": [5.0] * 4,
            "ball_z": [0.5, 1.5, 0.5, 0.25],
            **{f"home_{number}_{own}": [number + 0.5, number, number, None] for number in (1, 10) for own in "xys"},
        }
    )
    table.write_parquet(tmp_path / "match.parquet")
    for source in (table, tmp_path / "match.parquet"):
        first, second = read_scenes(source)
        assert paths(second) == {"ball": [[3, 5], [4, 5]], "home_1": [[1, 1]], "home_10": [[10, 10]]}
        assert (first.clock.fps, first.states["ball_state"][:2].tolist()) == (25, ["alive", "dead"])
        np.testing.assert_array_equal(first.numbers["s"], [np.nan, np.nan, 1.5, 1, 10.5, 10])
        assert first.numbers["elevation"][:2].tolist() == [0.5, 1.5]


@pytest.mark.parametrize(
    ("names", "settings", "objects", "parts"),
    [
        ("nose tail", [], ("animal",), 2),
        ("left_ear right_ear left_paw right_paw", [], ("animal",), 4),
        ("m1_nose m1_tail m2_nose m2_tail", [], ("m1", "m2"), 2),
        ("nose_1 tail_1 nose_2 tail_2", [], ("1", "2"), 2),
        ("tom jerry", [], ("tom", "jerry"), 0),
        ("home_1 home_2 away_1 away_2", [], ("away_1", "away_2", "home_1", "home_2"), 0),
        ("nez queue", ["read.wide=false"], ("animal",), 2),
        ("nose tail", ["read.wide=true"], ("nose", "tail"), 0),
    ],
)
def test_pairs_of_columns_are_objects_or_parts_by_their_names(save, names, settings, objects, parts):
    header = ",".join(f"{name}_x,{name}_y" for name in names.split())
    rows = [",".join(f"{frame + at + 1},{at + 2}" for at in range(len(names.split()))) for frame in range(2)]
    scene = one(save("a.csv", f"frame,{header}\n0,{rows[0]}\n1,{rows[1]}\n"), *settings)
    assert (scene.objects, len(scene.numbers)) == (objects, 2 * parts)


@pytest.mark.parametrize("header", ["frame,id,world_x,world_y,image_x,image_y", "frame,a,vel_x,vel_y,acc_x,acc_y"])
def test_pairs_that_are_no_body_and_no_objects_are_not_averaged(save, header):
    with pytest.raises(HysterError, match=r"read\.columns\.x=NAME"):
        read_scenes(save("a.csv", f"{header}\n0,1,2,3,4,5\n"))


def test_a_long_table_of_keypoints_in_any_order_with_trials(save):
    rows = [
        f"{trial},{frame},{animal},{part},{10 * animal + frame + place},{trial},0.{place + 5}"
        for trial in (1, 2)
        for frame in range(3)
        for animal in (1, 2)
        for place, part in enumerate(["snout", "tail base"])
    ]
    text = "\n".join(
        ["trial,frame,individual,bodypart,x,y,likelihood", *np.random.default_rng(0).permutation(rows), ""]
    )
    _, second = read_scenes(save("a.csv", text))
    assert paths(second)["2"] == [[20.5, 2], [21.5, 2], [22.5, 2]]
    assert set(second.numbers["tail_base_confidence"]) == {0.6}
    with pytest.raises(HysterError, match="a second snout"):
        read_scenes(save("b.csv", "frame,id,keypoint,x,y\n0,a,snout,1,1\n0,a,snout,2,2\n"))


def test_metrica_s_two_teams_are_one_scene_with_one_ball(save, tmp_path):
    for team, shirt in (("Home", 11), ("Away", 25)):
        rows = f"1,1,0.04,0.{shirt},0.5,0.4,0.5\n2,2,0.08,0.{shirt},0.25,NaN,NaN\n"
        save(
            f"Game_{team}_Team.csv", f",,,{team},,,\n,,,{shirt},,,\nPeriod,Frame,Time [s],Player{shirt},,Ball,\n{rows}"
        )
    scene = one(tmp_path, "read.size=[100,60]", "read.unit=m")
    assert (scene.name, scene.unit, scene.attributes["team"]) == ("Game", "m", ("", "home", "away"))
    assert paths(scene) == {"ball": [[40, 30]], "player11": [[11, 30], [11, 15]], "player25": [[25, 30], [25, 15]]}


@pytest.mark.parametrize(
    ("text", "expected", "fps"),
    [
        ("time,x1,y1,x2,y2\n0.000,1,2,5,6\n0.040,2,2,nan,nan\n", {"1": [[1, 2], [2, 2]], "2": [[5, 6]]}, 25),
        ("x1,y1,x2,y2\n1,2,5,6\n2,2,6,6\n", {"1": [[1, 2], [2, 2]], "2": [[5, 6], [6, 6]]}, None),
        ("time,trajectories1,trajectories2\n0.000,1,2\n0.040,2,2\n", {"1": [[1, 2], [2, 2]]}, 25),
    ],
)
def test_idtracker_with_two_animals_no_rate_or_one_animal(save, text, expected, fps):
    scene = one(save("trajectories.csv", text))
    assert (paths(scene), scene.clock.fps) == (expected, fps)


def test_trackpy_s_frame_may_be_written_twice_but_not_differ(save):
    text = "frame,y,x,frame,particle\n0,1,2,0,0\n1,1,3,1,0\n"
    for header in ("frame,particle", "frame.1,particle"):
        scene = one(save("a.csv", text.replace("frame,particle", header)))
        assert (paths(scene), scene.states) == ({"0": [[2, 1], [3, 1]]}, {})
    with pytest.raises(HysterError, match="two columns are named frame"):
        read_scenes(save("a.csv", text + "2,1,3,7,0\n"))


SPOTS = """LABEL,ID,TRACK_ID,QUALITY,POSITION_X,POSITION_Y,POSITION_Z,POSITION_T,FRAME
Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame
Label,Spot ID,Track ID,Quality,X,Y,Z,T,Frame
,,,(quality),(micron),(micron),(micron),(min),
ID5,5,7,1.5,13,1,0,4,2
ID1,1,7,1.5,10,1,0,0,0
ID2,2,7,1.5,9,1,0,2,1
ID3,3,7,1.5,11,1,0,2,1
ID4,4,7,1.5,7,1,0,4,2
ID6,6,7,1.5,15,1,0,6,3
"""


def test_a_trackmate_track_that_divides_is_a_mother_and_her_daughters(save, tmp_path):
    scene = one(save("a_spots.csv", SPOTS))
    assert paths(scene) == {"7": [[10, 1]], "7a": [[9, 1], [7, 1]], "7b": [[11, 1], [13, 1], [15, 1]]}
    assert (scene.attributes["parent"], scene.unit, scene.clock.fps) == (("", "7", "7"), "um", pytest.approx(1 / 120))
    # The edges know better than distance does.
    save("a_edges.csv", "LABEL,SPOT_SOURCE_ID,SPOT_TARGET_ID\na,1,2\nb,1,3\nc,2,5\nd,4,3\ne,5,6\n")
    assert paths(one(tmp_path)) == {"7": [[10, 1]], "7a": [[9, 1], [13, 1], [15, 1]], "7b": [[11, 1], [7, 1]]}


@pytest.mark.parametrize(
    ("more", "numbers"),
    [
        ("", []),
        (" 0.9", ["confidence"]),
        (" 0.5 0.2 0.9 0.5 0.3 0.1", ["p1_confidence", "p1_x", "p1_y", "p2_confidence", "p2_x", "p2_y"]),
        (" 0.5 0.2 0.46 0.3 0.54 0.3 0.9", ["confidence", "p1_x", "p1_y", "p2_x", "p2_y", "p3_x", "p3_y"]),
    ],
)
def test_an_ultralytics_folder_is_a_scene_for_each_video(save, tmp_path, more, numbers):
    for video in ("clip", "clip_2"):
        for frame in (1, 2, 10):
            save(f"labels/{video}_{frame}.txt", f"3 0.5 0.25 0.1 0.2{more} 4\n")
    save("labels/clip_3.txt", f"3 0.5 0.25 0.1 0.2{more}\n")
    scene, other = read_scenes(tmp_path, settings=["read.size=[200,100]"])
    assert ({scene.name, other.name}, scene.objects, scene.clock.zero) == ({"clip", "clip_2"}, ("4",), 1)
    assert scene.clock.frames(scene.time).tolist() == [1, 2, 3, 10]
    assert (scene.position[0].tolist(), scene.numbers["height"][0], scene.attributes["class"]) == (
        [100, 25],
        20,
        ("3",),
    )
    assert sorted(set(scene.numbers) - {"width", "height"}) == numbers


def test_turned_boxes_are_not_taken_for_upright_ones(save, tmp_path):
    save("clip_1.txt", "0 0.4 0.4 0.6 0.4 0.6 0.5 0.4 0.5 1\n")
    with pytest.raises(HysterError, match="turned boxes"):
        read_scenes(tmp_path)


def test_a_rule_for_one_name_runs_on_another(save):
    rules = save("r.lp", "happens(seen(A),T) :- on_camera(A,T).")
    (scene,), labels = read_labelled(
        save("a.csv", POSE),
        save("l.csv", "event,object,start,end\nseen,Resident,0,0\n"),
        settings=["read.names=[l_ear:left_ear,m:mouse,resident:mouse]"],
    )
    assert (scene.numbers["left_ear_x"][0], scene.numbers["left_ear_confidence"][0]) == (30, 0.9)
    assert detect(scene, rules)[0] == labels.events[0] == ("a", "seen", "mouse", "", 0, 0)
    with pytest.raises(HysterError, match="would have tail twice"):
        one(save("a.csv", POSE), "read.names=[l_ear:tail]")


def test_the_position_may_be_one_part_and_in_centimetres(save):
    scene = one(save("a.csv", POSE), "read.position=l_ear", "read.pixels_per_cm=10")
    assert (paths(scene), scene.unit) == ({"m": [[3, 1]]}, "cm")
    assert (scene.numbers["tail_x"].tolist(), scene.numbers["confidence"].tolist()) == ([1], [0.9])
    with pytest.raises(HysterError, match=r"no body part tial\. Did you mean tail"):
        one(save("a.csv", POSE), "read.position=tial")
    with pytest.raises(HysterError, match="is for pixels"):
        one(save("a.csv", "frame,x_m,y_m\n0,1,1\n"), "read.pixels_per_cm=10")


def test_a_spreadsheet_s_total_is_no_object_and_one_bad_time_is_named(save):
    rows = [f"a,{frame},{frame / 25},{frame},1\n" for frame in range(8)]
    header = "track,frame,time_s,x,y\n"
    assert one(save("a.csv", "".join([header, *rows, "Total,28,1.12,28,8\n"]))).objects == ("a",)
    with pytest.raises(HysterError, match=r"a\.csv:2: time_s is '#REF!'"):
        one(save("a.csv", "".join([header, "a,9,#REF!,9,1\n", *rows])))
