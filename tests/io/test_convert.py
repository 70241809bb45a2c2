import json
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api.converting import convert
from hyster_ilp.api.reading import read_labels, read_tracks, with_labels
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.labels.events_csv import write_events
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Clock, Scene

names = st.one_of(
    st.text(st.sampled_from("ab10. ,;\"'=+-@é猫\n"), min_size=1, max_size=5).filter(lambda text: text == text.strip()),
    st.sampled_from(["-1", "1.0", "2.5", ".5", "1e-7", "nan", "007"]),
)
reals = st.one_of(st.floats(-1e7, 1e7), st.sampled_from([0.0, -1.0]))


@st.composite
def scenes(draw, name):
    objects = tuple(draw(st.lists(names, min_size=1, max_size=3, unique=True)))
    fps = draw(st.sampled_from([None, 25.0, 30000 / 1001, 1 / 86400]))
    clock = Clock(draw(st.integers(-3, 10**9)), draw(st.integers(1, 5)), draw(st.integers(1, 7)), fps)
    clock = replace(clock, zero=draw(st.integers(0, 1)))
    rows = draw(st.lists(st.tuples(st.integers(0, len(objects) - 1), st.integers(0, clock.count - 1)), unique=True))
    owner, time = np.array(rows, dtype=np.int64).reshape(-1, 2).T

    def column(values, dtype=float):
        return np.array(draw(st.lists(values, min_size=len(rows), max_size=len(rows))), dtype=dtype)

    position = np.column_stack([column(reals) for _ in range(draw(st.integers(2, 3)) if rows else 2)])
    measured = draw(st.sets(st.sampled_from(["width", "heading", "nose_x", "nose_confidence", "radius", "area"])))
    numbers = {key: column(st.floats(-3, 3) | st.just(np.nan)) for key in sorted(measured)}
    attributes = {"kind": tuple(draw(names | st.just("")) for _ in objects)}
    states = {"pose": column(names, object)} if draw(st.booleans()) else {}
    space = draw(st.sampled_from([None, "2d", "3d"]))
    scene = Scene(name, objects, clock, owner, time, position, space, numbers, attributes, states)
    return replace(
        scene,
        unit="px" if space == "2d" else draw(st.sampled_from([None, "mm"])),
        origin=draw(st.sampled_from([None, (-179.9, 0.0)])),
        landmarks=draw(st.dictionaries(names, st.tuples(*[reals] * position.shape[1]), max_size=2)),
    )


def content(scene):
    """What a scene says, whatever the order of its rows and objects."""
    rows = {}
    for row, (owner, time) in enumerate(zip(scene.owner, scene.time, strict=True)):
        values = {key: own[row] for key, own in (scene.numbers | scene.states).items()}
        values |= {key: own[owner] for key, own in scene.attributes.items()}
        known = {key: value for key, value in values.items() if value == value and value != ""}
        rows[scene.objects[owner], time] = (scene.position[row].tolist(), known)
    kinds = dict(zip(scene.objects, scene.attributes.get("kind", [""] * len(scene.objects)), strict=True))
    worlds = {key: content(world) for key, world in scene.variants.items()}
    return scene.clock, scene.space, scene.unit, scene.origin, scene.landmarks, kinds, rows, worlds


def by_name(scenes):
    return {scene.name: content(scene) for scene in scenes}


@given(st.data(), st.lists(names, min_size=1, max_size=3, unique=True))
def test_scenes_and_labels_read_back_unchanged(tmp_path_factory, data, scene_names):
    tmp_path = tmp_path_factory.mktemp("example")
    written = [data.draw(scenes(name)) for name in scene_names]
    labels = [Event(one.name, data.draw(names), one.objects[0], "", one.clock.first, one.clock.last) for one in written]
    write_tracks(tmp_path / "tracks.csv", written)
    write_events(tmp_path / "labels.csv", labels)
    read = read_tracks([tmp_path / "tracks.csv"]).scenes
    assert by_name(read) == by_name(written)
    assert read_labels([tmp_path / "labels.csv"], read) == labels


def test_roll_outs_and_real_times_read_back(tmp_path, simulation, quietly):
    first, second = simulation.scenes[:2]
    assert first.variants.keys() >= {"future", "without 0"}
    jittery = replace(second, numbers={"time": second.time * 0.2 + np.sin(second.time) / 20})
    write_tracks(tmp_path / "tracks.csv", [first, jittery])
    assert by_name(read_tracks([tmp_path / "tracks.csv"]).scenes) == by_name([first, jittery])


@pytest.mark.parametrize("folder", ["formats", "pedestrians", "caviar/mwt1gt.xml", "gaze/video", "clevrer/annotations"])
def test_real_files_read_back_unchanged(tmp_path, data, folder, quietly):
    events = ["cross"] * (folder == "formats")
    convert([data / folder], tmp_path / "t.csv", events=events, labels_out=tmp_path / "l.csv")
    before = with_labels(read_tracks([data / folder]), None, events)
    after = with_labels(read_tracks([tmp_path / "t.csv"]), [tmp_path / "l.csv"], [])
    assert by_name(after[0]) == by_name(before[0])
    assert sorted(after[1]) == sorted(before[1])


def test_scenes_may_come_from_a_generator(tmp_path, simulation):
    write_tracks(tmp_path / "list.csv", simulation.scenes[:2])
    write_tracks(tmp_path / "generator.csv", (scene for scene in simulation.scenes[:2]))
    assert (tmp_path / "generator.csv").read_text() == (tmp_path / "list.csv").read_text()


def test_a_scene_with_polygons_is_refused(tmp_path, simulation):
    with pytest.raises(HysterError, match="which a table cannot hold"):
        write_tracks(tmp_path / "tracks.csv", [replace(simulation.scenes[0], outlines=[np.eye(3, 2)])])


TRACKS = "Frame;track_id;pos_x;pos_y;kind\n0;=A1;1;2;+cat\n1;=A1;2;2;\n2;=A1;3;2;\n5;=A1;4;2;\n"


def test_the_command_says_what_was_read(hyster, save, tmp_path):
    save("yard.csv", TRACKS)
    save("coded.csv", "event,object,start_s,end_s\nrun,=A1,0.1,0.2\n")
    command = "convert yard.csv --labels coded.csv --out t.csv --labels-out l.csv read.fps=10"
    shown = hyster(*command.split()).out
    assert shown.splitlines()[1].split() == ["yard", "1", "4", "0-5", "1", "10", "1", "not", "stated", "1"]
    assert "Read 1 scene, 1 object, 4 rows, 1 gap, 1 label." in shown
    assert (tmp_path / "t.csv").read_text().splitlines()[1] == "yard,0,'=A1,1.0,2.0,'+cat,,10.0"
    assert (tmp_path / "l.csv").read_text().splitlines()[1] == "yard,run,'=A1,,1,2"
    assert json.loads(hyster("convert", "t.csv", "--labels", "l.csv", "--json").out)["labels"] == {"run": 1}
    assert hyster("convert", "yard.csv", "read.unit=cm").out.splitlines()[1].split()[-2] == "cm"


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("--out yard.csv", "is an input"),
        ("--labels l.csv --labels-out l.csv", "is an input"),
        ("--labels l.csv --out t.csv --labels-out t.csv", "named for two outputs"),
        ("--out t.csv --labels-out e.csv", "no labels to write"),
        ("--out t.csv --event dog", "no labels for the event dog"),
        ("--out t.csv read.columns.objet=a", "Did you mean object?"),
    ],
)
def test_a_refused_conversion_writes_nothing(hyster, save, tmp_path, arguments, message):
    files = {save("yard.csv", TRACKS), save("l.csv", "event,start,end\nrun,0,1\n")}
    assert message in hyster("convert", "yard.csv", *arguments.split(), fails=True).err
    assert set(tmp_path.iterdir()) == files
