"""The Caltech Behavior Annotator, BENTO, BORIS projects and a column for each behaviour; and writing events."""

import json

import pandas as pd
import pytest
from python_calamine import CalamineWorkbook
from typer.testing import CliRunner

from hyster_ilp import HysterError, read_labelled
from hyster_ilp.base.ledger import own_ledger
from hyster_ilp.cli.main import app

pytestmark = pytest.mark.usefixtures("quietly")


@pytest.fixture
def tracks(save):
    rows = "".join(
        f"{frame},{name},{frame * (name == 'a')},{(name == 'b') * 5},10\n" for frame in range(100) for name in "ab"
    )
    return save("day1.csv", f"frame,object,x,y,fps\n{rows}")


def read(tracks, labels, *settings):
    (found,) = read_labelled(tracks, labels, settings=settings)[1]
    return sorted(event[1:] for event in found)


def annotator(default, *streams):
    text = f"Caltech Behavior Annotator - Annotation File\n\nConfiguration file:\n{default} z\nsniff s\nbite b\n"
    for number, stream in enumerate(streams, start=1):
        text += f"\nS{number}: start    end     type\n-----------------------------\n"
        text += "".join(f"{first:8}  {last:6}    {name}\n" for first, last, name in stream)
    return text


def test_the_annotator_s_default_is_no_event_and_its_frames_count_from_one(tracks, save):
    streams = [(1, 10, "other"), (11, 20, "sniff"), (21, 90, "other")], [(1, 1, "bite"), (2, 90, "other")]
    assert read(tracks, save("day1_annot.txt", annotator("other", *streams))) == [
        ("bite", "", "", 0, 0),
        ("labelled", "", "", 0, 89),
        ("sniff", "", "", 10, 19),
    ]


def test_a_default_that_coding_never_goes_back_to_was_not_coded(tracks, save):
    bouts = [(11 + 10 * number, 20 + 10 * number, ("sniff", "bite")[number % 2]) for number in range(6)]
    path = save("day1.txt", annotator("base", [(1, 10, "base"), *bouts, (71, 100, "base")]))
    assert ("labelled", "", "", 10, 69) in read(tracks, path)
    assert {("labelled", "", "", 0, 99), ("base", "", "", 0, 9)} < set(read(tracks, path, "read.keep=[base]"))


def test_a_study_s_other_recordings_are_passed_over_only_if_every_scene_has_labels(tracks, save, tmp_path):
    text = annotator("other", [(1, 10, "sniff")])
    save("study/day2_annot.txt", text), save("study/day3_annot.txt", text)
    with pytest.raises(HysterError, match="day2_annot, which has no tracks"):
        read(tracks, tmp_path / "study")
    save("study/day1_annot.txt", text)
    assert read(tracks, tmp_path / "study") == [("labelled", "", "", 0, 9), ("sniff", "", "", 0, 9)]


@pytest.mark.parametrize("bout", ["11\t20\t10", "1.1\t2\t1"])
def test_bento_in_frames_or_seconds_with_a_channel_for_each_animal(tracks, save, bout):
    text = (
        "Bento annotation file\nMovie file(s):  D:\\my videos\\day1.seq D:\\side.seq\n\nStimulus name: \n"
        "Annotation start frame: 6\nAnnotation stop frame: 95\nAnnotation framerate: 10.000000\n\n"
        "List of channels:\na\nb\n\nList of annotations:\nsniff\n\n"
        f"a----------\n>sniff\nStart\t Stop\t Duration \n{bout}\n\n\n"
        "b----------\n>sniff\nStart\tStop\tDuration\n1\t3\t3\n"
    )
    assert read(tracks, save("x.annot", text)) == [
        ("labelled", "", "", 5, 94),
        ("sniff", "a", "", 10, 19),
        ("sniff", "b", "", 0, 2),
    ]


def boris_project(**observations):
    kinds = {"sniff": "State event", "bite": "Point event"}
    ethogram = {str(number): {"code": code, "type": kind} for number, (code, kind) in enumerate(kinds.items())}
    return json.dumps({"behaviors_conf": ethogram, "observations": observations})


def observation(events, *videos, offset=0, delay=0):
    info = {"length": dict.fromkeys(videos, 10), "fps": dict.fromkeys(videos, 10), "offset": {"1": 0, "2": delay}}
    players = {str(number): [video] for number, video in enumerate(videos, start=1)}
    return {"type": "MEDIA", "file": players, "time offset": offset, "events": events, "media_info": info}


def test_a_boris_project_pairs_events_by_their_modifiers_and_takes_off_the_offset(tracks, save):
    events = [
        [101.0, "a", "sniff", "b", ""],
        [101.5, "a", "sniff", "None", ""],
        [102.0, "a", "sniff", "b", ""],
        [103.0, "a", "sniff", "None", ""],
        [104.0, "b", "bite", "", "", 38],  # the frame that was on the screen
    ]
    unfinished = observation([[1, "", "sniff", "", ""]], "day2.mp4")
    path = save("p.boris", boris_project(one=observation(events, "C:\\day1.mp4", offset=100), two=unfinished))
    assert read(tracks, path, "read.columns.other=modifier_1") == [
        ("bite", "b", "", 38, 38),
        ("sniff", "a", "", 15, 30),
        ("sniff", "a", "b", 10, 20),
    ]
    with pytest.raises(HysterError, match="observation two has a sniff from 1 that never stops"):
        read(tracks, path, "read.scenes=[day2:day1]")


@pytest.mark.parametrize(("delay", "frame"), [(2, 30), (-2, 70)])
def test_a_second_player_s_delay_is_taken_off(tracks, save, delay, frame):
    project = boris_project(one=observation([[5, "", "bite", "", ""]], "side.mp4", "day1.mp4", delay=delay))
    assert read(tracks, save("p.boris", project)) == [("bite", "", "", frame, frame)]


@pytest.mark.parametrize(
    "text",
    [
        ",background,Sniff\n0,1,0\n1,0,1\n2,0,1\n3,1,0\n4,-1,-1\n",
        "Sniff;background\n0,0;1\n1,0;0\n1,0;0\n0,0;1\n-1;-1\n",
        "time\tSniff\n0.0\tFalse\n0.1\tTrue\n0.2\tTrue\n0.3\tFalse\n",
        "frame,Sniff,notes\n0,0,dark\n1,1,\n2,1,\n3,0,\n",
        "frame,Sniff\n3,0\n2,1\n1,1\n0,0\n",
    ],
)
def test_a_column_for_each_behaviour(tracks, save, text):
    assert read(tracks, save("l.csv", text)) == [("Sniff", "", "", 1, 2), ("labelled", "", "", 0, 3)]


def test_a_cell_that_is_no_flag_is_named(tracks, save):
    with pytest.raises(HysterError, match=r"l\.csv:7: sniff is 'x', which is neither 0 nor 1"):
        read(tracks, save("l.csv", "frame,sniff\n0,0\n1,1\n2,1\n3,0\n4,0\n5,x\n"))


def test_columns_in_a_data_frame_and_with_a_gap(tracks):
    table = pd.DataFrame({"frame": [0, 1, 2, 50, 51], "sniff": [0, 1, 1, 1, 0]})
    assert [event[3:] for event in read(tracks, table)] == [(0, 2), (50, 51), (1, 2), (50, 50)]


def run(*arguments):
    with own_ledger():
        CliRunner().invoke(app, list(map(str, arguments)), catch_exceptions=False)


EVENTS = (
    "event,object,other,start,end\nlabelled,,,5,90\nsniff,a,b,10,19\nsniff,a,b,30,30\nsniff,b,a,15,40\n=bite,b,,7,7\n"
)


def test_events_written_as_columns_read_back_the_same(tracks, save, tmp_path):
    labels = save("l.csv", EVENTS)
    run("convert", tracks, "--labels", labels, "--labels-out", tmp_path / "c.csv", "--format", "columns")
    assert (
        (tmp_path / "c.csv")
        .read_text()
        .startswith("scene,frame,object,other,labelled,sniff,'=bite\nday1,0,a,b,0,0,0\n")
    )
    assert read(tracks, tmp_path / "c.csv") == read(tracks, labels)


def test_the_sheet_for_boris_has_two_rows_for_a_bout_and_no_formulas(tracks, save, tmp_path):
    run("convert", tracks, "--labels", save("l.csv", EVENTS), "--labels-out", tmp_path / "b.xlsx", "--format", "boris")
    header, *rows = (
        CalamineWorkbook.from_path(tmp_path / "b.xlsx").get_sheet_by_index(0, load_merged_cells=False).to_python()
    )
    assert header == ["time", "subject", "code", "modifier", "comment"]
    assert [row[:4] for row in rows] == [
        [0.7, "b", "=bite", ""],
        [1.0, "a", "sniff", "b"],
        [1.5, "b", "sniff", "a"],
        [1.9, "a", "sniff", "b"],
        [3.0, "a", "sniff", "b"],
        [3.025, "a", "sniff", "b"],
        [4.0, "b", "sniff", "a"],
    ]


def test_detections_as_columns_have_one_for_an_event_that_never_happens(tracks, save, tmp_path):
    rules = save("r.lp", "happens(first(A),0) :- on_camera(A,0).\nhappens(never(A),T) :- on_camera(A,T), T < 0.")
    run("detect", tracks, "--rules", rules, "--out", tmp_path / "c.csv", "--format", "columns")
    table = pd.read_csv(tmp_path / "c.csv")
    assert (len(table), table["first"].tolist()[:2], table["first"].sum(), table["never"].sum()) == (200, [1, 0], 2, 0)


@pytest.mark.parametrize(
    "arguments",
    [
        "detect --out x.boris",
        "detect --out x.xlsx",
        "detect --format boris --out x.csv",
        "convert --out x.parquet",
        "convert --labels-out x.json",
        "learn --event a --out x.csv",
        "tune --out x.html",
        "facts --out x.csv",
        "report --out x.pdf",
        "answer --questions q.json --out x.csv",
        "perceive --out x.h5",
        "summary --out x.xlsx",
    ],
)
def test_a_suffix_that_is_not_written_is_refused_before_any_work(tmp_path, monkeypatch, arguments):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(HysterError, match=r"files are not written here\. End the name in"):
        run(*arguments.split(), "absent")
