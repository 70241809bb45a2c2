import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api.reading import read_tracks
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.io.labels.events_csv import read_events, write_events
from hyster_ilp.scene.events import Event

CLEAN = (
    "frame,object,x,y,kind,pose\n10,Zoë,0.5,1.25,cat,sit\n15,Zoë,1.5,-2,cat,run\n25,Zoë,2,3,cat,run\n15,7,4,4,dog,\n"
)


def read(tmp_path, content, encoding="utf-8"):
    path = tmp_path / "yard.csv"
    path.write_bytes(content.encode(encoding))
    return read_tracks([path]).scenes


@pytest.mark.parametrize(
    ("content", "encoding"),
    [
        (CLEAN, "utf-8"),
        (CLEAN, "utf-8-sig"),
        (CLEAN, "utf-16"),
        (CLEAN.replace("\n", "\r\n"), "cp1252"),
        (CLEAN.replace("\n", "\r"), "utf-8"),
        (CLEAN.replace(",", ";").replace(".", ","), "utf-8"),
        (CLEAN.replace(",", "\t"), "utf-8"),
        (CLEAN.replace(",", " , "), "utf-8"),
        (CLEAN.replace("frame,object,x", "Frame,OBJECT,X"), "utf-8"),
        (CLEAN.replace("\n", ",,\n\n,,,\n"), "utf-8"),
        (CLEAN.replace("15,", "15.0,"), "utf-8"),
        (f"My tracks, second try\n\n{CLEAN}", "utf-8"),
    ],
)
def test_tracks_as_people_save_them(tmp_path, content, encoding):
    (scene,) = read(tmp_path, content, encoding)
    assert (scene.name, scene.objects, scene.clock.first, scene.clock.step) == ("yard", ("7", "Zoë"), 10, 5)
    assert (scene.owner.tolist(), scene.time.tolist()) == ([0, 1, 1, 1], [1, 0, 1, 3])
    assert scene.position.tolist() == [[4, 4], [0.5, 1.25], [1.5, -2], [2, 3]]
    assert scene.attributes == {"kind": ("dog", "cat")}
    assert scene.states["pose"].tolist() == ["", "sit", "run", "run"]


def test_a_row_with_no_position_is_reported(tmp_path):
    with pytest.warns(HysterWarning, match="1 row with no x and y"):
        (scene,) = read(tmp_path, f"{CLEAN}20,7,NaN,,dog,")
    assert len(scene.time) == 4


def test_scenes_times_and_numbers(tmp_path):
    one, two = read(
        tmp_path, "scene,frame,time,object,x,y,z,nose_x\nb,0,0,m,1,2,3,4\nb,2,0.08,m,1,2,3,\na,9,1,m,0,0,0,1\n"
    )
    assert (one.name, two.name, two.clock.fps, two.position.shape, two.numbers["nose_x"][0]) == (
        "a",
        "b",
        25,
        (2, 3),
        4,
    )


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "has no column"),
        ("frame,object,x\n1,a,2\n", "has no column y"),
        ("frame,object,x,y\n", "no rows"),
        ("frame,object,x,y,X\n", "two columns are named x"),
        ("frame,object,x,y\n1,a,1,1\n\n2,a,one,1\n", r"yard\.csv:4: x is 'one'"),
        ("frame,object,x,y\n1,a,inf,1\n", ":2: x is 'inf'"),
        ("frame,object,x,y\n1.5,a,1,1\n", ":2: frame is '1.5'"),
        ("frame;object;x;y\n1.000;a;1;1\n", "thousands separator"),
        ("frame,object,x,y\n1,a,1,1\n1,a,2,2\n", ":3: a second row for object a in frame 1"),
        ("frame,object,x,y\n1,a,1,1\n2,a,1", ":3: .*cut short"),
        ("frame,object,x,y\n1,a,1,1\n2,a", ":3: .*cut short"),
        ("frame,object,x,y\n1,a,1,5,2,5\n", ":2: has more cells"),
        ('frame,object,x,y\n1,"a,1,1\n2,a,1,1\n', "quotation mark"),
    ],
)
def test_a_fault_in_tracks_is_named(tmp_path, content, message):
    with pytest.raises(HysterError, match=message):
        read(tmp_path, content)


names = st.text(st.sampled_from("ab1 ,;\"'=+-@é猫"), min_size=1, max_size=6).filter(lambda text: text == text.strip())


@given(
    st.lists(st.builds(Event, names, names, names, st.just(""), st.integers(-5, 0), st.integers(0, 10**6)), max_size=4)
)
def test_events_read_back_unchanged(tmp_path_factory, events):
    tmp_path = tmp_path_factory.mktemp("example")
    write_events(tmp_path / "events.csv", events)
    assert read_events(tmp_path / "events.csv") == events


def test_a_name_stays_text_in_a_spreadsheet(tmp_path):
    write_events(tmp_path / "events.csv", [Event("s", "e", "=1+1", "-3", 0, 0)])
    assert (tmp_path / "events.csv").read_text().splitlines()[1] == "s,e,'=1+1,-3,0,0"


def test_a_label_that_ends_before_it_starts(tmp_path):
    (tmp_path / "labels.csv").write_text("event,start,end\nfall,9,3\n")
    with pytest.raises(HysterError, match=":2: the event ends at frame 3"):
        read_events(tmp_path / "labels.csv")
