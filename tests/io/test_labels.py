import polars as pl
import pytest

from hyster_ilp.api.reading import labels_from_table, read_labels, read_tracks, tracks_from_table, with_labels
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.io.settings import Columns, ReadingSettings
from hyster_ilp.scene.events import Event


def reading(**values):
    return Settings(read=ReadingSettings(**values))


def tracks(*names, first=0, **more):
    rows = [(name, first + frame, who, frame, 1) for name in names for frame in range(100) for who in ("tom", "jerry")]
    table = pl.DataFrame(rows, ["scene", "frame", "object", "x", "y"], orient="row")
    return tracks_from_table(table.with_columns(**more))


@pytest.mark.parametrize(
    ("file", "scenes", "expected"),
    [
        ("b.csv", ["a", "b"], "b"),
        ("Trial_01_labels.csv", ["trial1_tracks", "trial10_tracks", "trial_1_2"], "trial1_tracks"),
        ("m-12_reencode.csv", ["m-12DLC_resnet50_shuffle1_6000", "m-1DLC_x"], "m-12DLC_resnet50_shuffle1_6000"),
        ("day1.csv", ["day1_cropped", "day2_cropped"], "day1_cropped"),
        ("b/labels.csv", ["a", "b"], "b"),
        ("whatever.csv", ["only"], "only"),
    ],
)
def test_labels_find_their_scene(save, file, scenes, expected):
    (label,) = read_labels([save(file, "event,start,end\nfall,1,2\n")], tracks(*scenes).scenes)
    assert label.scene == expected


@pytest.mark.parametrize(
    ("file", "scenes"),
    [("trial_1.csv", ["trial_2", "trial_10"]), ("cage.csv", ["cage_a", "cage_b"]), ("cage_a.csv", ["cage_b", "pen"])],
)
def test_a_doubtful_pairing_asks_for_a_map(save, file, scenes):
    path, name = save(file, "event,start,end\nfall,1,2\n"), file.removesuffix(".csv")
    with pytest.raises(HysterError, match=rf"(?s){file}:2: .*read.scenes=\[{name}:SCENE\]"):
        read_labels([path], tracks(*scenes).scenes)
    assert read_labels([path], tracks(*scenes).scenes, reading(scenes=[f"{name}:{scenes[1]}"]))[0].scene == scenes[1]


def test_the_only_scene_does_not_take_the_labels_of_the_next_in_its_series(save):
    with pytest.raises(HysterError, match="scene trial_2, which has no tracks"):
        read_labels([save("trial_2.csv", "event,start,end\nfall,1,2\n")], tracks("trial_1DLC_resnet50").scenes)


def test_two_recordings_are_not_merged_into_the_only_scene(save):
    path = save("l.csv", "scene,event,start,end\ncage_a,fall,1,2\ncage_b,fall,1,2\n")
    with pytest.raises(HysterError, match="both cage_a and cage_b"):
        read_labels([path], tracks("cage").scenes)
    with pytest.raises(HysterError, match=":3: a label is for scene cage_b"):
        read_labels([path], tracks("cage_a").scenes)
    with pytest.warns(HysterWarning, match="1 recording with no tracks: cage_b"):
        assert len(read_labels([path], tracks("cage_a").scenes, reading(skip_unpaired=True))) == 1


def test_a_file_with_no_events_still_codes_its_scene(save):
    assert read_labels([save("b.csv", "event,start,end\n")], tracks("a", "b").scenes) == [
        ("b", "labelled", "", "", 0, 99)
    ]


@pytest.mark.parametrize(
    ("content", "settings"),
    [
        ("event,start_s,end_s\nfall,1,2.5\n", {}),
        ("Behavior;Start (s);Stop (s)\nfall;1,0;2,5\n", {}),
        ("event,start,end\nfall,0:01,0:00:02.5\n", {}),
        ("event,onset_ms,offset_ms\nfall,1000,2500\n", {}),
        ("event,start,end\nfall,1.000,2.500\n", {"seconds": True}),
        ("was,von,bis\nfall,1,2.5\n", {"seconds": True, "columns": Columns(event="was", start="von", end="bis")}),
    ],
)
def test_labels_in_seconds(save, content, settings):
    path = save("l.csv", content)
    for first in (0, 1):
        (label,) = read_labels([path], tracks("a", first=first).scenes, reading(fps=10, **settings))
        assert (label.start, label.end) == (10 + first, 25 + first)


def test_seconds_are_on_the_tracks_own_clock():
    scenes = tracks("a", time=pl.col("frame") / 10 + 500).scenes
    table = pl.DataFrame({"event": ["fall"], "object": ["Tom"], "start_time": [501.0], "end_time": [502.5]})
    assert labels_from_table(table, scenes) == [Event("a", "fall", "tom", "", 10, 25)]


HEADER = "Time,Media file path,Total length,FPS,Subject,Behavior,Comment,Status\n"


def tabular(*rows, preamble=""):
    lines = (f"{time},C:\\v\\b.avi,10,10,{subject},groom,,{status}\n" for time, subject, status in rows)
    return f"Observation id,first\n{preamble}{HEADER}{''.join(lines)}"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("event,start\nfall,1\n", r"l\.csv:1: has no column end.*read\.columns\.end"),
        ("event,start,end\nfall,soon,2\n", ":2: start is 'soon'"),
        ("event,start,end\nfall,1.5,2\n", ":2: start is '1.5'.*read.seconds=true"),
        ("event,start_s,end_s\nfall,1,2\n", ":2: the labels are in seconds.*read.fps="),
        ("event,start_s,end_s\nfall,3,2\n", ":2: the event ends at 2 s, before it starts at 3 s"),
        ('event,object,start,end,note\nfall,tom,1,2,"a\nb"\nfall,tim,1,2\n', ":4: .* object tim.*Did you mean tom"),
        (tabular((1, "tom", "START")), ":3: groom starts and has no STOP"),
        (tabular((1, "tom", "START"), (2, "tom", "START"), (3, "tom", "STOP")), ":3: groom starts and has no STOP"),
        (tabular((1, "tom", "STOP"), (2, "tom", "START")), ":3: groom stops with no START"),
        (tabular((1, "tom", "POINT"), (2, "jery", "POINT")), ":4: .*Did you mean jerry"),
    ],
)
def test_a_fault_in_labels_is_named(save, content, message):
    with pytest.raises(HysterError, match=message):
        read_labels([save("l.csv", content)], tracks("b").scenes)


def test_boris_tabular(save):
    preamble = "Time offset (s),1.0\n" + "variable,value\n" * 80
    rows = [(4, "tom", "STOP"), (2, "tom", "START"), (3, "jerry", "START"), (5, "jerry", "STOP")]
    path = save("x.csv", tabular(*rows, (6, "No focal subject", "POINT"), preamble=preamble))
    scenes, labels = with_labels(tracks("a", "b"), [path], ["groom"])
    assert sorted(labels) == [
        ("b", "groom", who, "", *span) for who, *span in (("", 50, 50), ("jerry", 20, 40), ("tom", 10, 30))
    ]
    assert [scene.clock.fps for scene in scenes] == [None, 10]


def test_boris_aggregated_with_subjects_that_are_no_tracks(save):
    header = "Observation id\tFPS (frame/s)\tSubject\tBehavior\tBehavior type\tStart (s)\tStop (s)\n"
    path = save("x.tsv", f"{header}a\t10\tmouse\tgroom\tSTATE\t1\t2\nb\t20\tmouse\tgroom\tPOINT\t1\t1\n")
    with pytest.warns(HysterWarning, match="2 labels by mouse.*naming nobody"):
        labels = read_labels([path], tracks("a", "b").scenes)
    assert labels == [("a", "groom", "", "", 10, 20), ("b", "groom", "", "", 20, 20)]


def test_labels_beyond_the_tracks_are_reported(save):
    with pytest.warns(HysterWarning, match="1 label before or after"):
        read_labels([save("l.csv", "event,start,end\nfall,1000,1001\n")], tracks("a").scenes)


def crossing(on, off):
    during = pl.col("frame").is_between(10, 19) & (pl.col("object") == "tom")
    return tracks("a", cross=pl.when(during).then(pl.lit(on)).otherwise(pl.lit(off)), kind=pl.col("object"))


@pytest.mark.parametrize(
    ("event", "on", "off"),
    [("cross", "crossing", "not-crossing"), ("Cross", "True", "False"), ("cross", "1", "0"), ("run", "run", "sit")],
)
def test_an_attribute_becomes_the_label_and_is_left_out(event, on, off):
    (scene,), labels = with_labels(crossing(on, off), None, [event])
    assert labels == [("a", "labelled", "", "", 0, 99), ("a", event, "tom", "", 10, 19)]
    assert (list(scene.attributes), list(scene.states)) == (["kind"], [])


def test_an_attribute_named_like_the_event_is_left_out_whatever_the_labels(save):
    with pytest.warns(HysterWarning, match="Left out the attribute cross"):
        (scene,), labels = with_labels(
            crossing("yes", "no"), [save("a.csv", "event,start,end\ncross,1,2\n")], ["cross"]
        )
    assert (scene.states, len(labels)) == ({}, 1)


def test_an_attribute_that_is_never_off_needs_a_value():
    with pytest.raises(HysterError, match="Name one as the event: run, sit"):
        with_labels(crossing("run", "sit"), None, ["cross"])


def test_leaving_attributes_out(save):
    path = save("a.csv", "frame,object,x,y,kind,pose\n0,a,1,1,cat,sit\n1,a,1,1,cat,run\n")
    (scene,) = read_tracks([path], reading(leave_out=["Pose"])).scenes
    assert (list(scene.attributes), scene.states) == (["kind"], {})
    with pytest.raises(HysterError, match="Did you mean pose"):
        read_tracks([path], reading(leave_out=["poes"]))


def test_seconds_taken_for_frames_are_reported(save):
    with pytest.warns(HysterWarning, match="3 labels all at the very start.*read.seconds=true"):
        read_labels([save("l.csv", "event,start,end\na,1,2\na,4,5\na,8,9\n")], tracks("a", fps=10).scenes)


def test_an_event_in_two_spellings(save):
    path = save("l.csv", "event,start,end\nfl\u00e9e,1,2\nfle\u0301e,4,5\nFl\u00e9e,8,9\n")
    with pytest.warns(HysterWarning, match="Fl\u00e9e is read as fl\u00e9e"):
        assert [label.event for label in with_labels(tracks("a"), [path], [])[1]] == ["fl\u00e9e"] * 3


@pytest.mark.parametrize("span", ["1,2.5", "2023-11-14 22:13:21,2023-11-14 22:13:22.5"])
def test_dated_tracks_take_dates_or_seconds_from_their_start(save, span):
    scenes = tracks("a", time=pl.col("frame") / 10 + 1.7e9).scenes
    assert read_labels([save("l.csv", f"event,start_time,end_time\nfall,{span}\n")], scenes)[0][4:] == (10, 25)


def test_a_cvat_file_gives_its_attribute_as_labels_for_other_tracks(save):
    box = '<box frame="{}" xtl="0" ytl="0" xbr="4" ybr="2"><attribute name="cross">{}</attribute></box>'
    boxes = "".join(map(box.format, range(4), ["false", "true", "true", "false"]))
    path = save("b/annotations.xml", f'<annotations><track id="tom">{boxes}</track></annotations>')
    _, labels = with_labels(tracks("a", "b"), [path], ["cross"])
    assert labels == [("b", "labelled", "", "", 0, 3), ("b", "cross", "tom", "", 1, 2)]
    with pytest.raises(HysterError, match="name it with --event"):
        read_labels([path], tracks("a", "b").scenes)


def test_an_object_may_be_named_by_its_look(save):
    color = pl.when(pl.col("object") == "tom").then(pl.lit("red")).otherwise(pl.lit("blue"))
    scenes = tracks("a", color=color, material=pl.lit("metal"), shape=pl.lit("cube")).scenes
    assert read_labels([save("a.csv", "event,object,start,end\nfall,red cube,1,2\n")], scenes)[0].object == "tom"
