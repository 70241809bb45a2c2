"""Files as other tools wrote them, against the counts that they state or that their text shows."""

import json
import re
from collections import Counter

import pytest

from hyster_ilp.api.reading import read_labels, read_tracks, with_labels
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.labels import boris
from hyster_ilp.scene.scene import body_parts
from tests.helpers import scene_of

pytestmark = pytest.mark.usefixtures("quietly")


def each(folder, pattern, count):
    paths = sorted(folder.rglob(pattern))
    assert len(paths) == count
    return [(path, path.read_text()) for path in paths]


def test_cvat(data):
    for path, text in each(data / "formats", "*.xml", 7):
        (scene,) = read_tracks([path]).scenes
        assert scene.clock.count == int(re.search(r"<size>(\d+)", text)[1])
        assert (len(scene.objects), len(scene.time)) == (text.count("<track "), text.count('outside="0"'))


def test_coco_video(data):
    for path, text in each(data / "formats", "*.json", 2):
        (scene,), stated = read_tracks([path]).scenes, json.loads(text)
        assert (scene.clock.count, len(scene.time)) == (len(stated["images"]), len(stated["annotations"]))
        assert len(scene.objects) == len({item["instance_id"] for item in stated["annotations"]})


def test_mot(data):
    for path, text in each(data / "formats", "*.txt", 2):
        (scene,), rows = read_tracks([path]).scenes, [line.split(",") for line in text.split()]
        assert (scene.clock.last, len(scene.time), set(scene.objects)) == (71, len(rows), {row[1] for row in rows})


def test_deeplabcut(data):
    for path, text in each(data / "formats/deeplabcut", "*.csv", 2):
        (scene,) = read_tracks([path]).scenes
        assert (len(scene.time), len(scene.numbers)) == (len(text.splitlines()) - 3, 12)


def test_boris(data):
    for path, text in each(data / "formats/boris", "*sv", 5):
        (coding,) = boris.FORMAT.read(InputFile(path)).codings
        assert len(coding.labels) == len(re.findall(r"\b(START|POINT|STATE)\b", text))
        if durations := re.findall(r"STATE\t\S+\t\S+\t(\S+)", text):
            assert sum(label.end - label.start for label in coding.labels) == pytest.approx(sum(map(float, durations)))


def test_caviar(data):
    tracks = read_tracks([data / "caviar"])
    frames = Counter()
    for label in tracks.labels:
        frames[label.event] += label.end - label.start + 1
    assert (len(tracks.scenes), frames["interacting"], frames["moving"]) == (28, 1791, 3136)
    assert {name for scene in tracks.scenes for name in (*scene.attributes, *scene.states)} == {"movement"}


def test_pedestrians(data):
    tracks = read_tracks([data / "pedestrians"])
    rates = {scene.name: scene.clock.fps for scene in tracks.scenes}
    assert rates == {"seq_eth": 15, "seq_hotel": 25, "zara01": 25, "zara02": 25}
    assert {path.name for path in tracks.skipped} == {"H.txt", "info.txt"}
    assert {label.scene for label in tracks.labels if label.event == "group"} == set(rates)


def test_gaze_with_the_other_coders_labels(data):
    tracks = read_tracks(sorted((data / "gaze/video").glob("*RA.mat")))
    assert Counter(scene.clock.fps for scene in tracks.scenes) == {500: 8, 200: 1}
    _, labels = with_labels(tracks, sorted((data / "gaze/video").glob("*MN.mat")), ["saccade"])
    assert {label.scene for label in labels} == {scene.name for scene in tracks.scenes}
    assert labels != tracks.labels


def test_mice(data):
    (scene,), labels = with_labels(read_tracks([data / "mice"]), [data / "mice"], ["interact"])
    assert (scene.objects, scene.clock.count, scene.clock.fps, len(labels)) == (("adult", "juvenile"), 5700, 30, 10)
    assert labels[0] == (scene.name, "interact", "adult", "", 896, 1042)


def test_proposals(data):
    (path,) = (data / "clevrer").glob("proposal_*.json")
    (scene,), (frame,) = read_tracks([path]).scenes, json.loads(path.read_text())["frames"]
    assert sorted(scene.attributes["color"]) == sorted(item["color"] for item in frame["objects"])


@pytest.mark.parametrize(
    ("name", "objects", "rows", "parts"),
    [
        ("deeplabcut/testDLC_square_arena.h5", ("animal",), 451, 14),
        ("nwb/sample.nwb", ("ind1",), 2330, 4),
        ("simba/Tvideo_8_trim.csv", ("1", "2"), 202, 8),
        ("sleap/sample_sleap.h5", ("track_0", "track_1"), 6000, 13),
    ],
)
def test_pose_files(data, name, objects, rows, parts):
    (scene,) = read_tracks([data / "more-formats" / name]).scenes
    assert (scene.objects, len(scene.time), len(body_parts([scene]))) == (objects, rows, parts)


@pytest.mark.parametrize("part", ["learn", "score"])
def test_the_caltech_annotator_s_files_give_the_labels_that_were_converted_from_them(data, part):
    names = [path.stem for path in (data / "rats" / part).iterdir()]
    scenes = [scene_of({"rat": [0] * 2}, name, step=20_000) for name in names]
    own, converted = (read_labels([data / "rats" / name], scenes) for name in ("annotations", f"{part}_labels.csv"))
    assert sorted(own) == sorted(converted)
