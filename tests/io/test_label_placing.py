"""Labels land on the right video, frame and objects."""

import csv
import shutil
import warnings

import polars as pl
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api.reading import label_reader, tracks_from_table
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.io.labels.events_csv import write_detections, write_events
from hyster_ilp.io.settings import Columns, ReadingSettings
from hyster_ilp.scene.events import Event


def scenes_of(lengths, **columns):
    rows = [(name, frame, who, frame, 1) for name, count in lengths.items() for frame in range(count) for who in "abc"]
    table = pl.DataFrame(rows, ["scene", "frame", "object", "x", "y"], orient="row")
    return tracks_from_table(table.with_columns(**columns)).scenes


def read(source, scenes, /, events=(), **settings):
    reader = label_reader(Settings(read=ReadingSettings(**settings)))
    return reader.for_events(events, scenes, [], source and [source])[1]


def spans(source, scenes, /, **settings):
    return [(label.scene, label.start, label.end) for label in read(source, scenes, **settings)]


AGGREGATED = (
    "Observation id,Observation type,Source,Time offset (s),Media duration (s),FPS (frame/s),Subject,Behavior,"
    "Behavior type,Start (s),Stop (s),Duration (s),"
    "Media file name,Image index start,Image index stop,Image file path start\n"
)
PLAYLIST = {"source": "player #1:v/one.mp4;v/two.mp4", "lengths": "5.000;20.000", "rates": "10.000;10.000"}
TWO_VIDEOS = scenes_of({"one": 50, "two": 200})


def boris(*bouts, source="player #1:two.mp4", offset=0, lengths="20", rates="10", kind="Media file", picture="NA"):
    before = f"day,{kind},{source},{offset},{lengths},{rates},a,rear,STATE"
    rows = ((*bout, "NA", "NA")[:4] for bout in bouts)
    return AGGREGATED + "".join(
        f"{before},{a},{b},1,Not found,{first},{last},{picture}\n" for a, b, first, last in rows
    )


@given(st.integers(0, 240), st.integers(1, 9), st.sampled_from([0, 10, -3.5]))
def test_a_bout_in_a_playlist_keeps_its_frames_whatever_the_offset(tmp_path_factory, first, length, offset):
    path = tmp_path_factory.mktemp("boris") / "labels.csv"
    path.write_text(
        boris((f"{first / 10 + offset:.3f}", f"{(first + length) / 10 + offset:.3f}"), offset=offset, **PLAYLIST)
    )
    starts = {"one": 0, "two": 50}
    found = [starts[name] + frame for name, a, b in spans(path, TWO_VIDEOS) for frame in range(a, b + 1)]
    # A bout that stops just as the next video begins has nothing in it.
    assert found == [*range(first, first + length + (first + length != 50))]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        (boris((8, 9, 65, 75)), [("two", 65, 75)]),  # the video dropped frames
        (boris((7, 9, 19, 39), (4, 6, 40, 9), **PLAYLIST), [("one", 40, 49), ("two", 19, 39), ("two", 0, 9)]),
        (boris((2, 3, 20, 30), source="player #1:two.mp4|player #2:one.mp4", rates="10|25"), [("two", 20, 30)]),
        (boris((2, 3, 50, 75), source="player #1:top.mp4|player #2:two.mp4", rates="25|10"), [("two", 20, 30)]),
        (boris(("NA", "NA", 1, 9), source="/d/two; ", kind="From pictures", picture="/d/two/0.png"), [("two", 0, 8)]),
    ],
)
def test_boris_frames(save, content, expected):
    assert spans(save("labels.csv", content), TWO_VIDEOS) == expected


def test_an_offset_that_is_no_number_is_refused(save):
    with pytest.raises(HysterError, match=":2: time_offset_s is 'about 2'"):
        read(save("labels.csv", boris((8, 9), offset="about 2")), TWO_VIDEOS)


def test_tracks_at_another_rate_take_boris_times_and_not_its_frames(save):
    assert spans(save("labels.csv", boris((8, 9, 80, 90))), TWO_VIDEOS, fps=5) == [("two", 40, 45)]


def test_a_playlist_fits_tracks_of_the_joined_videos_but_not_of_an_unknown_one(save):
    path = save("labels.csv", boris((7, 9, 20, 40), **PLAYLIST))
    assert spans(path, scenes_of({"day": 250})) == [("day", 70, 90)]
    with pytest.raises(HysterError, match=r"too short.*read.scenes=\[two:day\]"):
        read(path, scenes_of({"day": 200}))
    assert spans(path, scenes_of({"day": 200}), scenes=["two:day"]) == [("day", 20, 40)]


def older(*rows):
    lines = "".join(f"{time},{video}.avi,{total},10,a,peck,POINT\n" for time, video, total in rows)
    return f"Time,Media file path,Total length,FPS,Subject,Behavior,Status\n{lines}"


def test_an_older_export_names_a_video_on_each_row(save):
    path = save("run_on.csv", older((1, "one", 25), (7, "two", 25)))
    assert spans(path, TWO_VIDEOS) == [("one", 10, 10), ("two", 20, 20)]
    with pytest.raises(HysterError, match="whose lengths it does not give"):
        read(path, scenes_of({"one": 20, "two": 200}))
    pasted = save("pasted.csv", older((1, "one", 5), (7, "two", 20)))
    assert spans(pasted, TWO_VIDEOS) == [("one", 10, 10), ("two", 70, 70)]


def test_a_table_may_name_a_video_by_its_path(save):
    path = save("labels.csv", "video,event,start,end\nC:\\films\\two.mp4,peck,1,1\n/films/one.mp4,peck,2,2\n")
    assert spans(path, TWO_VIDEOS) == [("two", 1, 1), ("one", 2, 2)]


BY_HALF = "period,event,start_s,end_s\n1,goal,3,3\n2,goal,{0},{0}\n"


def test_a_clock_that_restarts_each_half(save):
    restarting, running = save("a/match.csv", BY_HALF.format(1)), save("b/match.csv", BY_HALF.format(6))
    halves = scenes_of({"match_half_1": 50, "match_half_2": 50})
    assert spans(restarting, halves, fps=10) == [("match_half_1", 30, 30), ("match_half_2", 10, 10)]
    with pytest.raises(HysterError, match=":3: no label of period 2"):
        read(running, halves, fps=10)
    with pytest.raises(HysterError, match="give the labels a column period"):
        read(save("c/match.csv", "event,start_s,end_s\ngoal,3,3\n"), halves, fps=10)
    whole = scenes_of({"match": 100}, half=pl.col("frame") // 50 + 1)
    assert spans(restarting, whole, fps=10) == spans(running, whole, fps=10) == [("match", 30, 30), ("match", 60, 60)]
    assert spans(running, scenes_of({"match": 100}), fps=10) == [("match", 30, 30), ("match", 60, 60)]
    for path in (restarting, save("d/match.csv", BY_HALF.format(3.5))):
        with pytest.raises(HysterError, match=":3: the clock restarts in period 2"):
            read(path, scenes_of({"match": 100}), fps=10)


def test_a_tag_on_every_row_of_a_frame_is_one_label():
    scenes = scenes_of({"play": 20}, tag=pl.when(pl.col("frame") == 7).then(pl.lit("snap")))
    assert read(None, scenes, ["snap"])[1:] == [Event("play", "snap", "", "", 7, 7)]


def test_a_third_object_is_read_and_written_only_if_there_is_one(save, tmp_path):
    path = save("one.csv", "event,object1,object2,object3,start,end\npass,a,b,C,1,2\nrun,a,,,3,4\n")
    labels = read(path, TWO_VIDEOS)
    assert [label.objects for label in labels] == [("a", "b", "c"), ("a",)]
    write_events(tmp_path / "both.csv", labels)
    write_events(tmp_path / "run.csv", labels[1:])
    assert (tmp_path / "run.csv").read_text() == "scene,event,object,other,start,end\none,run,a,,3,4\n"
    assert read(tmp_path / "both.csv", TWO_VIDEOS) == labels


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("event,object,other,third,start,end\npass,a,,c,1,2\n", ":2: third is 'c'"),
        ("event,object,other,third,start,end\npass,a,b,z,1,2\n", ":2: the pass names the object z"),
        ("event,object,other,third,fourth,start,end\npass,a,b,c,d,1,2\n", ":2: fourth is 'd'.*at most three"),
    ],
)
def test_a_fault_in_the_objects_is_named(save, content, message):
    with pytest.raises(HysterError, match=message):
        read(save("one.csv", content), TWO_VIDEOS)


def test_a_column_that_names_further_tracks_is_not_dropped_in_silence(save):
    path = save("one.csv", "event,object,other,past,winner,note,start,end\npass,a,b,c,a,neat,1,2\n")
    with pytest.warns(HysterWarning, match="read.columns.third=past") as said:
        read(path, TWO_VIDEOS)
    assert len(said) == 1
    assert read(path, TWO_VIDEOS, columns=Columns(third="past"))[0].objects == ("a", "b", "c")
    path = save("two.csv", "FPS,Subject,Behavior,Modifier #1,Behavior type,Time\n10,a,bite,b,POINT,1\n")
    with pytest.warns(HysterWarning, match="read.columns.other=modifier_1"):
        read(path, TWO_VIDEOS)
    assert read(path, TWO_VIDEOS, columns=Columns(other="modifier_1"))[0].objects == ("a", "b")


def test_one_behaviour_in_two_letter_cases_across_files(save, tmp_path):
    save("one.csv", "event,start,end\nFreezing,1,2\n")
    save("two.csv", "event,start,end\nfreezing,1,2\nfreezing,5,6\n")
    with pytest.warns(HysterWarning, match="freezing is read as Freezing"):
        assert [label.event for label in read(tmp_path, TWO_VIDEOS, ["Freezing"])] == ["Freezing"] * 3
    reader = label_reader(Settings(read=ReadingSettings(events=["freezing:still"])))
    assert {label.event for label in reader.in_files([tmp_path], TWO_VIDEOS)[1]} == {"still"}


def test_detections_are_labels_only_when_their_file_is_named(tmp_path):
    label, detection = Event("one", "run", "a", "", 1, 2), Event("one", "run", "b", "", 5, 9)
    (folder := tmp_path / "folder").mkdir()
    write_detections(tmp_path / "events.csv", [[detection]], has_third=False)
    copy = shutil.copyfile(tmp_path / "events.csv", folder / "renamed.csv")
    with copy.open(newline="") as stream:
        assert list(csv.reader(stream)) == [list(Event._fields), list(map(str, detection))]
    assert pl.read_csv(copy).columns == list(Event._fields)
    with pytest.raises(HysterError, match="holds detections"):
        read(folder, TWO_VIDEOS)
    write_events(folder / "labels.csv", [label])
    with pytest.warns(HysterWarning, match="Passed over the detections in renamed.csv"):
        assert read(folder, TWO_VIDEOS) == [label]
    assert read(copy, TWO_VIDEOS) == [detection]
    copy.write_text(copy.read_text(), newline="\r\n")  # as a spreadsheet saves it
    assert read(folder, TWO_VIDEOS) == [label, detection]


def test_unrelated_files_beside_the_labels_change_nothing(save, tmp_path):
    alone = read(save("one.csv", "event,start,end\nfall,1,2\n"), TWO_VIDEOS)
    unrelated = {
        "rota.csv": "name,start,end\nmonday,9,17\n",
        "notes.txt": "The behaviour of day 2 was odd.\n",
        "empty.csv": "",
        "config.json": "{not json",
        "page.xml": "<html><p></html>",
        "binary.txt": "\0\x01\x02\x81\x8d",
    }
    for name, content in unrelated.items():
        save(name, content, "latin-1")
    with warnings.catch_warnings(action="ignore"):
        assert read(tmp_path, TWO_VIDEOS) == alone
    save("two.json", "{cut short")
    with pytest.raises(HysterError, match=r"two\.json"):
        read(tmp_path, TWO_VIDEOS)
