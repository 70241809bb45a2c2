"""Each format of tracks, on small files that show its traps."""

import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.io import savemat

from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.base import files
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.io import sheet
from hyster_ilp.io.settings import Columns, ReadingSettings
from hyster_ilp.io.timing import number_samples
from hyster_ilp.scene.scene import Clock


def one(path, **settings):
    (scene,) = read_tracks([path], Settings(read=ReadingSettings(**settings))).scenes
    return scene


@pytest.mark.parametrize(
    "content",
    [
        "Frame,track_id,pos_x,pos_y,w,h\n4,7,20,30,10,20\n",
        "frameId,trackId,xCenter,yCenter,width,height\n4,7,20,30,10,20\n",
        "frame id xmin ymin xmax ymax\n4  7 15 20 25 40\n",
        "frame,id,bb_left,bb_top,bb_width,bb_height,x,y,z\n4,7,15,20,10,20,-1,-1,-1\n",
        "4,7,15,20,10,20,1,-1,-1,-1\n",
        "Results of my tracker\n\n4;7;15,0;20;10;20\n",
    ],
)
def test_one_box_in_many_layouts(save, content):
    scene = one(save("a.txt", content))
    assert (scene.objects, scene.clock.first, scene.position.tolist()) == (("7",), 4, [[20, 30]])
    assert (scene.numbers["width"][0], scene.numbers["height"][0]) == (10, 20)


def test_other_headings_are_mapped(save):
    path = save("a.csv", "Bild,Tier,Ost,y,Winkel\n1,Bär,2,3,180\n")
    with pytest.raises(HysterError, match=r"a.csv:1: has no column frame, x among bild.*read.columns.frame=NAME"):
        one(path)
    with pytest.raises(HysterError, match=r"no column Teir, which read.columns.object names. Did you mean tier"):
        one(path, columns=Columns(frame="Bild", object="Teir", x="Ost"))
    scene = one(path, columns=Columns(frame="Bild", object="Tier", x="Ost", heading_degrees="winkel"))
    assert (scene.objects, scene.position.tolist(), scene.numbers["heading"][0]) == (("Bär",), [[2, 3]], np.pi)


def test_uneven_frames_are_gaps(save):
    scene = one(save("a.csv", "frame,object,x,y\n" + "".join(f"{frame},a,1,1\n" for frame in (0, 4, 10, 16, 22, 26))))
    assert (scene.clock, scene.time.tolist()) == (Clock(0, 2, 14), [0, 2, 5, 8, 11, 13])


def test_changing_fractions_are_numbers_and_constant_ones_attributes(save):
    scene = one(save("a.csv", "frame,object,x,y,mass,area,lane\n0,a,1,1,1.5,2.5,1\n1,a,1,1,1.5,3,2\n"))
    assert (scene.attributes, list(scene.numbers), list(scene.states)) == ({"mass": ("1.5",)}, ["area"], ["lane"])


@pytest.mark.parametrize(("heading", "form"), [("time", "{:.2f}"), ("Time (s)", "{:.3f}"), ("t", "0:00:{:06.3f}")])
def test_rounded_times_give_a_regular_clock(save, heading, form):
    frames = [frame for frame in range(90) if frame not in (40, 41)]
    scene = one(
        save("a.csv", f"{heading},x,y\n" + "".join(f"{form.format(at / 30)},{at % 2 * 500},1\n" for at in frames))
    )
    assert (scene.clock, scene.time.tolist(), scene.numbers, scene.objects) == (Clock(0, 1, 90, 30), frames, {}, ("1",))


def test_jittery_times_are_kept(save):
    times = np.arange(50) / 10 + np.random.default_rng(0).uniform(0, 0.03, 50)
    scene = one(save("a.csv", "time,id,x,y\n" + "".join(f"{time},a,1,1\n" for time in times)))
    assert (scene.time.tolist(), scene.numbers["time"].tolist()) == (list(range(50)), times.tolist())
    assert scene.clock.fps == pytest.approx(10, rel=0.01)


@given(st.lists(st.tuples(st.integers(0, 2), st.integers(0, 10**5)), min_size=1, unique=True))
def test_numbering_keeps_every_sample_in_order(samples):
    owner, milliseconds = np.array(sorted(samples)).T
    frames = number_samples(milliseconds / 1000, owner)
    assert (np.diff(frames)[np.diff(owner) == 0] > 0).all()
    assert (np.diff(frames[np.argsort(milliseconds)]) >= 0).all()


@pytest.mark.parametrize("lost", [0, -1])
def test_a_placeholder_is_no_position_but_the_origin_is(save, lost):
    jumpy = [(at, "a", lost, lost) if at in (3, 4) else (at, "a", 300 + at, 200) for at in range(9)]
    walking = [(at, "b", at - 4 + lost, lost) for at in range(9)]
    path = save("a.csv", "frame,id,x,y\n" + "".join("{},{},{},{}\n".format(*row) for row in jumpy + walking))
    with pytest.warns(HysterWarning, match=r"2 rows at \(0, 0\)"):
        assert np.bincount(one(path).owner).tolist() == [7, 9]


@pytest.mark.parametrize(("header", "row"), [("frame,x,y\n", "{},{},{}\n"), ("", "{},-1,{},{},2,2,0.9,-1,-1,-1\n")])
def test_detections_with_no_identity_are_linked(save, header, row):
    rows = [row.format(at, at, y) for at in range(1, 20) for y in ((5, 50) if at % 3 else (50, 5))]
    with pytest.warns(HysterWarning) as warned:
        scene = one(save("a.txt", header + "".join(rows)))
    assert any("38 detections with no identity" in str(warning.message) for warning in warned)
    assert [len(set(scene.position[scene.owner == owner, 1])) for owner in range(len(scene.objects))] == [1, 1]


def test_mot_sequences(save, tmp_path):
    for name in ("one", "two"):
        save(f"{name}/seqinfo.ini", "[Sequence]\nframeRate=14\nseqLength=9\n")
        save(f"{name}/gt/gt.txt", "2,1,0,0,4,4,1,1,0.5\n3,1,0,0,4,4,0,1,1\n")
    with pytest.warns(HysterWarning, match="2 rows with conf 0"):
        tracks = read_tracks([tmp_path])
    assert [(scene.name, scene.clock, len(scene.time)) for scene in tracks.scenes] == [
        (name, Clock(1, 1, 9, 14, zero=1), 1) for name in ("one", "two")
    ]
    assert tracks.skipped == []


def test_skipped_files_are_listed(save, tmp_path):
    save("a.csv", "frame,x,y\n0,1,1\n"), save("notes.txt", "One frame was lost."), save("l.csv", "event,start,end\n")
    with pytest.warns(HysterWarning, match="Skipped 2 files with no tracks: l.csv, notes.txt"):
        read_tracks([tmp_path])


def test_deeplabcut(save):
    content = (
        "scorer" + ",DLC" * 9 + "\nindividuals" + ",m1" * 6 + ",m2" * 3 + "\n"
        "bodyparts,Nose,Nose,Nose,tail base,tail base,tail base,Nose,Nose,Nose\ncoords" + ",x,y,likelihood" * 3 + "\n"
        "0,2,2,0.9,4,6,0.8,9,9,1\n1,,,,4,6,0.8,-1,-1,-1\n"
    )
    with pytest.warns(HysterWarning, match="1 row with no x"), pytest.warns(HysterWarning, match="1 body part"):
        scene = one(save("a.csv", content))
    assert (scene.objects, scene.space, scene.position.tolist()) == (("m1", "m2"), "2d", [[3, 4], [3, 4], [9, 9]])
    np.testing.assert_array_equal(scene.numbers["tail_base_confidence"], [0.8, 0.8, np.nan])


def test_pedestrians_and_their_groups(save):
    rows = [(frame, who) for who, frames in {1: (0, 6, 12), 2: (6, 12, 18), 3: (30,)}.items() for frame in frames]
    path = save("eth/obsmat.txt", "".join(f"  {frame:e}  {who:e}  1.5 0 2.5 9 0 9\n" for frame, who in rows))
    save("eth/groups.txt", " 2 1 1\n \n1 2\n3 1")
    with pytest.warns(HysterWarning, match="1 pair in a group but never in view together"):
        tracks = read_tracks([path])
    assert (tracks.scenes[0].clock, tracks.scenes[0].position[0].tolist()) == (Clock(0, 6, 6, 15), [1.5, 2.5])
    assert tracks.labels == [("eth", "labelled", "", "", 0, 30), ("eth", "group", "1", "2", 6, 12)]


def test_gaze(tmp_path):
    samples = [
        [5000 * at, 20, 20, *point, label]
        for at, (point, label) in enumerate([((4, 4), 1), ((5, 4), 1), ((0, 0), 5), ((9, 9), 1)])
    ]
    savemat(tmp_path / "a.mat", {"ETdata": {"pos": np.array(samples, dtype=float), "sampFreq": 500}})
    with pytest.warns(HysterWarning, match="1 sample at"):
        tracks = read_tracks([tmp_path])
    (scene,) = tracks.scenes
    assert (scene.objects, scene.clock.fps, scene.time.tolist(), scene.states) == (("gaze",), 200, [0, 1, 3], {})
    assert [(label.event, label.start, label.end) for label in tracks.labels] == [
        ("labelled", 0, 3),
        ("fixation", 0, 1),
        ("fixation", 3, 3),
        ("blink", 2, 2),
    ]


def caviar(*groups):
    person = '<object id="{}"><box xc="1" yc="2" w="3" h="4"/><movement>active</movement><role>a</role></object>'
    group = "<group><members>{}</members><situation>moving</situation></group>"
    frames = (
        f'<frame number="{at}">{"".join(map(person.format, "123"))}{members and group.format(members)}</frame>'
        for at, members in enumerate(groups)
    )
    return "<dataset>\n" + "\n".join(frames) + "</dataset>"


def test_caviar(save):
    path = save("a.xml", caviar("2,1", "1,2,3", ""))
    pairs = [label[2:] for label in read_tracks([path]).labels]
    assert pairs == [("", "", 0, 2), ("1", "2", 0, 1), ("1", "3", 1, 1), ("2", "3", 1, 1)]
    assert (list(one(path).attributes), list(one(path, keep=["role"]).attributes)) == (
        ["movement"],
        ["movement", "role"],
    )


BOX = '<box frame="{}" outside="{}" xtl="0" ytl="0" xbr="4" ybr="2"><attribute name="Width">wide</attribute></box>\n'


def cvat(*shapes):
    return f'<annotations>\n<track id="5" label="car">\n{"".join(shapes)}</track></annotations>'


def test_cvat(save):
    skeleton = '<skeleton frame="2"><points label="Nose" points="1,1"/><points label="tail" points="3,5"/></skeleton>'
    with pytest.warns(HysterWarning, match="1 shape marked as outside"):
        scene = one(save("a.xml", cvat(BOX.format(0, 0), BOX.format(1, 1), skeleton), "utf-16"))
    assert (scene.time.tolist(), scene.position.tolist(), scene.numbers["nose_x"][1]) == ([0, 2], [[2, 1], [2, 3]], 1)
    assert scene.attributes == {"label": ("car",), "width_attribute": ("wide",)}


def test_youtube_vis(save):
    track = {"id": 3, "video_id": 1, "category_id": 1, "bboxes": [None, [0, 0, 4, 2]]}
    content = {"videos": [{"id": 1}], "annotations": [track], "categories": [{"id": 1, "name": "ape"}]}
    with pytest.warns(HysterWarning, match="1 annotation with no box"):
        scene = one(save("a.json", json.dumps(content)))
    assert (scene.time.tolist(), scene.position.tolist(), scene.attributes) == ([1], [[2, 1]], {"category": ("ape",)})


def detection(column, color, shape="cube"):
    """A square of 2 by 2 pixels, with its corner in row 100."""
    start = column * 320 + 100
    mask = {"size": [320, 480], "counts": [start, 2, 318, 2, 320 * 480 - start - 322]}
    return {"mask": mask, "color": color, "material": "metal", "shape": shape, "score": 0.9}


def test_proposals_are_linked_and_vote_on_their_looks(save):
    frames = [
        {
            "frame_index": at,
            "objects": [
                detection(300, "blue"),
                *[detection(at, "red", "cube" if at else "sphere")] * (not 5 < at < 30),
            ],
        }
        for at in range(40)
    ]
    path = save("proposal_00007.json", json.dumps({"video_index": 7, "frames": frames}))
    with pytest.warns(HysterWarning, match="linked"):
        (scene,) = read_tracks([path], Settings(space="2d")).scenes
    assert (scene.name, scene.attributes["color"], scene.attributes["shape"]) == (
        "7",
        ("blue", "red"),
        ("cube", "cube"),
    )
    assert scene.position[0].tolist() == [300.5, 100.5]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.xml", '<!DOCTYPE a [\n<!ENTITY b "c">]><annotations>&b;</annotations>', ":2: declares an XML entity"),
        ("a.xml", cvat(BOX.format(0, 0))[:-5], ":4: not valid XML"),
        ("a.xml", cvat(BOX.format(0, 0), BOX.format(0, 0)), ":4: a second row for object 5 in frame 0"),
        ("a.xml", cvat(BOX.format(0, 0), BOX.format(1, 0).replace('"4"', '"x"')), ":4: xbr is 'x'"),
        ("a.xml", "<annotations><image/></annotations>", "CVAT for video"),
        ("a.xml", caviar("1,2", "1,9"), ":3: member 9 has no track"),
        ("a.txt", "1,1,0,0,4,4\n2,1,0,wide,4,4\n", ":2: top is 'wide'"),
        ("a.txt", "1,1,0,wide,4,4\n2,1,0,0,4,4\n", ":1: top is 'wide'"),
        ("a.txt", "1,1,0,0,4,4\n2,1,0\n", ":2: has no top"),
        ("a.txt", "1,1,0,0,4,4\n1,1,0,0,4,4\n", ":2: a second row"),
        ("a.csv", "a,b,c,d,e,f\n1,1,0,0,4,4\n", ":1: has no column frame, x, y"),
        ("a.csv", "frame,x,y\n0,1,1\n1,1,1\n1000000000000,1,1\n", ":4: frames 0 to 1,000,000,000,000 are more than"),
        ("a.csv", "time,x,y\n0,1,1\n0.1,1,1\n0.2,1,1\n1e300,1,1\n", ":5: frames 0 to"),
        ("a.csv", "event,start,end\nfall,1,2\n", "after --labels"),
        ("a.csv", "time,x1,y1,x2,y2,x3\n0,1,1,2,2,3\n", "x3, but only half"),
        ("a.mat", "not MATLAB", "cannot be read as a MATLAB file"),
        ("a.json", '{"videos": [], "annotations": [{"id": 4, "image_id": 2}]}', "annotation 4 is for image 2"),
    ],
)
def test_a_fault_is_named(save, name, content, message):
    with pytest.raises(HysterError, match=message):
        read_tracks([save(name, content)])


def test_a_file_past_the_limit_is_refused_unread(save, monkeypatch):
    monkeypatch.setattr(files, "MAX_BYTES", 10)
    with pytest.raises(HysterError, match="is larger than"):
        one(save("a.csv", "frame,x,y\n0,1,1\n"))


@pytest.mark.parametrize("piece", [1, 9, 30])
def test_pieces_change_neither_values_nor_line_numbers(save, monkeypatch, piece):
    monkeypatch.setattr(sheet, "_PIECE", piece)
    content = "frame,object,x,y,note\n" + "".join(f'{at},a,{at},1,"two\n""long""\nlines"\n\n' for at in range(5))
    scene = one(save("a.csv", content))
    assert (scene.position[:, 0].tolist(), scene.attributes) == ([0, 1, 2, 3, 4], {"note": ('two\n"long"\nlines',)})
    with pytest.raises(HysterError, match=":22: x is 'no'"):
        one(save("a.csv", f"{content}9,a,no,1,\n"))


@pytest.mark.parametrize(
    ("times", "clock"),
    [
        (["10", "15", "25", "30"], Clock(10, 5, 5, 1)),
        ([f"1700000000{at}00" for at in range(4)], Clock(0, 1, 4, 10)),
        ([f"2023-11-14T22:13:20.{at}Z" for at in range(4)], Clock(0, 1, 4, 10)),
    ],
)
def test_times_as_counts_and_as_dates(save, times, clock):
    scene = one(save("a.csv", "timestamp,x,y\n" + "".join(f"{time},1,1\n" for time in times)))
    assert scene.clock == clock


def test_map_coordinates_keep_their_precision(save):
    assert one(save("a.csv", "frame;x;y\n0;5000000,001;5000000,002\n")).position.tolist() == [
        [5000000.001, 5000000.002]
    ]


def test_a_box_of_no_size_at_the_origin_is_lost_unless_the_object_is_a_point(save):
    content = "frame,object,x,y,width,height,radius\n0,box,9,9,2,2,\n1,box,0,0,0,0,\n0,dot,0,0,0,0,\n0,disc,1,1,,,3\n"
    with pytest.warns(HysterWarning, match=r"1 row at \(0, 0\)"):
        scene = one(save("a.csv", content))
    assert (scene.objects, scene.owner.tolist(), scene.numbers["radius"][2]) == (("box", "dot", "disc"), [0, 1, 2], 3)
