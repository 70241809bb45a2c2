"""SLEAP, DeepLabCut's H5, NWB, SimBA and `movement`, in small files laid out as their exporters write them."""

import json
import pickle
import sys

import h5py
import numpy as np
import pytest
import sleap_io

from hyster_ilp import HysterError, read_labelled, read_scenes
from hyster_ilp.io.hdf5 import tuples_in_pickle

pytestmark = pytest.mark.usefixtures("quietly")
PARTS = ["nose", "Left ear", "tail"]
# Frames by animals by parts by axes. No two sizes are equal, so that axes in the wrong order cannot fit.
POINTS = 100 + np.random.default_rng(0).normal(size=(6, 4, 3, 2)).cumsum(axis=0) + 50 * np.arange(4)[:, None, None]
POINTS[2, 1, 0] = np.nan
ANIMALS = ["a", "b", "c", "d"]
SCORES = np.random.default_rng(1).uniform(0.7, 1, POINTS.shape[:3])


def by_part(scene, suffixes=("x", "y")):
    found = np.full((*POINTS.shape[:3], len(suffixes)), np.nan)
    for place, part in enumerate(["nose", "left_ear", "tail"]):
        for axis, suffix in enumerate(suffixes):
            found[scene.time, scene.owner, place, axis] = scene.numbers[f"{part}_{suffix}"]
    return found


def check(source, settings=()):
    (scene,) = read_scenes(source, settings=settings)
    assert scene.objects == tuple(ANIMALS)
    np.testing.assert_array_equal(by_part(scene), POINTS)
    seen = ~np.isnan(POINTS[..., 0])
    np.testing.assert_allclose(by_part(scene, ["confidence"])[seen, 0], SCORES[seen], rtol=1e-6)
    np.testing.assert_allclose(scene.position[scene.owner == 0], POINTS[:, 0].mean(axis=1))
    return scene


def project(frames=range(6), videos=("C:\\cages\\day1.mp4",)):
    skeleton, tracks = sleap_io.Skeleton([*PARTS], name="mouse"), [sleap_io.Track(name) for name in ANIMALS]

    def instances(row):
        return [
            sleap_io.PredictedInstance.from_numpy(points, skeleton, point_scores=scores, score=0.9, track=track)
            for points, scores, track in zip(POINTS[row], SCORES[row], tracks, strict=True)
        ]

    opened = [sleap_io.Video(name, open_backend=False) for name in videos]
    return sleap_io.Labels(
        [sleap_io.LabeledFrame(video, frame, instances(row)) for video in opened for row, frame in enumerate(frames)]
    )


WRITERS = {
    "a.slp": lambda path: project().save(path),
    "a.analysis.h5": lambda path: sleap_io.save_analysis_h5(project(), path),
    "frames_first.h5": lambda path: sleap_io.save_analysis_h5(project(), path, preset="standard"),
    "a.analysis.csv": lambda path: sleap_io.save_csv(project(), path),
    "long.csv": lambda path: sleap_io.save_csv(project(), path, format="points"),
}


@pytest.mark.parametrize("name", WRITERS)
def test_what_sleap_writes_reads_back(tmp_path, name):
    WRITERS[name](str(tmp_path / name))
    check(tmp_path / name)


def test_a_sleap_project_has_a_scene_for_each_video_and_corrections_win(tmp_path):
    labels = project(videos=["C:\\cages\\day1.mp4", "/data/day2.avi"])
    first = labels[0].instances[0]
    labels[0].instances.append(sleap_io.Instance.from_numpy(POINTS[0, 0] + 1, first.skeleton, track=first.track))
    labels.save(tmp_path / "a.slp")
    one, two = read_scenes(tmp_path / "a.slp")
    assert (one.name, two.name) == ("day1", "day2")
    np.testing.assert_allclose(by_part(one)[0, 0], by_part(two)[0, 0] + 1)


def test_frames_for_training_are_refused_and_in_a_folder_passed_over(tmp_path, save):
    project(frames=[0, 40, 95, 200, 330, 500]).save(tmp_path / "labels.v001.slp")
    rows = "scorer,,,me,me\nbodyparts,,,nose,nose\ncoords,,,x,y\nlabeled-data,day1,img004.png,3,4\n"
    by_hand = project()
    for frame in by_hand:
        frame.instances = [sleap_io.Instance.from_numpy(one.numpy(), one.skeleton) for one in frame.instances]
    by_hand.save(tmp_path / "untracked.slp")
    for path in (tmp_path / "labels.v001.slp", tmp_path / "untracked.slp", save("CollectedData_me.csv", rows)):
        with pytest.raises(HysterError, match="marked by hand for training"):
            read_scenes(path)
    deeplabcut_table(tmp_path / "day1.h5")
    assert [scene.name for scene in read_scenes(tmp_path)] == ["day1"]


def test_a_missing_extra_is_named(tmp_path, monkeypatch):
    project().save(tmp_path / "a.slp")
    monkeypatch.setitem(sys.modules, "sleap_io", None)
    with pytest.raises(HysterError, match=r"hyster-ilp\[pose\]"):
        read_scenes(tmp_path / "a.slp")


COLUMNS = [("net", animal, part, coord) for animal in ANIMALS for part in PARTS for coord in ("x", "y", "likelihood")]
VALUES = np.concatenate([POINTS, SCORES[..., None]], axis=3).reshape(len(POINTS), -1)


def deeplabcut_table(path, names=None):
    """As pandas' `to_hdf(format="table")`."""
    records = np.zeros(len(VALUES), [("index", "i8"), ("values_block_0", "f8", VALUES.shape[1])])
    records["index"], records["values_block_0"] = range(len(VALUES)), VALUES
    with h5py.File(path, "w") as root:
        group = root.create_group("df_with_missing")
        levels = {1: {"names": ["scorer", "individuals", "bodyparts", "coords"]}}
        group.attrs.update(pandas_type=np.bytes_("frame_table"), info=np.bytes_(pickle.dumps(levels, 0)))
        group["table"] = records
        group["table"].attrs["values_block_0_kind"] = np.bytes_(names or pickle.dumps(COLUMNS, 0))
    return path


def test_deeplabcut_h5_in_both_of_pandas_formats(tmp_path):
    check(deeplabcut_table(tmp_path / "table.h5"))
    with h5py.File(tmp_path / "fixed.h5", "w") as root:
        group = root.create_group("tracks")
        group.attrs.update(pandas_type=np.bytes_("frame"), nblocks=1)
        group["axis1"], group["block0_values"] = np.arange(len(VALUES)), VALUES
        for level, name in enumerate(["scorer", "individuals", "bodyparts", "coords"]):
            values, codes = np.unique([column[level].encode() for column in COLUMNS], return_inverse=True)
            for axis in ("axis0", "block0_items"):
                group[f"{axis}_level{level}"], group[f"{axis}_label{level}"] = values, codes
                group[f"{axis}_level{level}"].attrs["name"] = np.bytes_(name)
    check(tmp_path / "fixed.h5")


@pytest.mark.parametrize("protocol", range(pickle.HIGHEST_PROTOCOL + 1))
def test_column_names_come_out_of_a_pickle_of_any_protocol(protocol):
    columns = [*COLUMNS, ("net", "näse", "x"), ("net", 7, "y")]
    assert tuples_in_pickle(pickle.dumps(columns, protocol)) == columns


def test_a_pickle_that_would_run_code_is_refused_unrun(tmp_path):
    path = deeplabcut_table(tmp_path / "a.h5", f"cos\nmkdir\n(V{tmp_path / 'ran'}\ntR.".encode())
    with pytest.raises(HysterError, match="pickles are never run"):
        read_scenes(path)
    assert not (tmp_path / "ran").exists()


def test_an_h5_beside_its_csv_is_not_a_second_scene(tmp_path, save):
    deeplabcut_table(tmp_path / "day1.h5")
    save("day1.csv", "scorer,n,n\nbodyparts,nose,nose\ncoords,x,y\n0,3,4\n1,4,4\n")
    assert [scene.objects for scene in read_scenes(tmp_path)] == [("animal",)]


def nwb(path, animals, times):
    with h5py.File(path, "w") as root:
        root["session_start_time"], root["identifier"] = "2024-01-01", "a"
        for owner, animal in enumerate(ANIMALS):
            for place, part in enumerate(PARTS):
                container, name, description = animals(animal, part)
                series = root.create_group(f"processing/behavior/{container}/{name}")
                series.attrs.update(neurodata_type="PoseEstimationSeries", description=description)
                seen = np.flatnonzero(~np.isnan(POINTS[:, owner, place, 0]))
                series["data"], series["confidence"] = POINTS[seen, owner, place], SCORES[seen, owner, place]
                series["data"].attrs["unit"] = "pixels"
                if len(seen) < len(POINTS):
                    series["timestamps"] = seen / times
                else:
                    series["starting_time"] = 0.0
                    series["starting_time"].attrs["rate"] = float(times)
    return path


def test_nwb_as_sleap_and_deeplabcut_write_it(tmp_path):
    by_sleap = nwb(tmp_path / "a.nwb", lambda animal, part: (f"track={animal}", part, ""), 30)
    assert check(by_sleap).clock.fps == 30

    def in_one_container(animal, part):
        return "PoseEstimation", f"{animal}_{part}", f"Keypoint {part} from individual {animal}."

    assert check(nwb(tmp_path / "b.nwb", in_one_container, 1)).clock.fps is None  # these seconds are frames


def test_simba_has_animals_by_their_numbers_and_labels_but_no_features(save):
    poses = [f"{part}_{animal}_{coord}" for animal in (1, 2) for part in ("Nose", "Tail_base") for coord in "xyp"]
    header = ["", *poses, "Is_near", "Low_prob_detections_0.75", "Attack", "Probability_Sniff", "Sniff"]
    rows = [[frame, 12, 5, 0.9, 10, 5, 0.8, 32, 9, 1, 30, 9, 1, 1, 0, int(frame > 1), 0.7, 1] for frame in range(4)]
    path = save("a.csv", "".join(",".join(map(str, row)) + "\n" for row in [header, *rows]))
    (scene,), labels = read_labelled(path)
    assert scene.objects == ("1", "2")
    assert scene.position[[0, -1]].tolist() == [[11, 5], [31, 9]]
    assert set(scene.numbers) == {f"{part}_{own}" for part in ("nose", "tail_base") for own in ("x", "y", "confidence")}
    assert [event[1:] for event in labels.events] == [("attack", "", "", 2, 3)]


@pytest.mark.parametrize("plural", ["s", ""])
def test_a_movement_dataset(plural):
    import xarray

    animal, part = f"individual{plural}", f"keypoint{plural}"
    dataset = xarray.Dataset(
        {
            "position": (("time", "space", part, animal), POINTS.transpose(0, 3, 2, 1)),
            "confidence": (("time", part, animal), SCORES.transpose(0, 2, 1)),
        },
        {"time": np.arange(len(POINTS)) / 25, "space": ["x", "y"], part: PARTS, animal: ANIMALS},
        {"fps": 25, "time_unit": "seconds", "source_file": "cages/day1.h5"},
    )
    scene = check(dataset)
    assert (scene.name, scene.clock.fps, scene.clock.last) == ("day1", 25, 5)
    assert check(dataset.to_dataframe()).clock.fps == 25
    (centres,) = read_scenes(dataset.sel({part: "tail"}, drop=True))
    np.testing.assert_array_equal(centres.position[centres.owner == 3], POINTS[:, 3, 2])


def test_a_truncated_h5_says_so(tmp_path):
    path = deeplabcut_table(tmp_path / "a.h5")
    path.write_bytes(path.read_bytes()[:3000])
    with pytest.raises(HysterError, match="HDF5 file that is cut short"):
        read_scenes(path)


def test_declared_sizes_and_other_files_are_refused_before_they_are_read(tmp_path):
    def analysis(**tracks):
        with h5py.File(tmp_path / "a.h5", "w") as root:
            root["node_names"], root["track_names"] = [b"nose"], [b"a"]
            root.create_dataset("tracks", dtype="f8", **tracks)
        return tmp_path / "a.h5"

    with pytest.raises(HysterError, match="would take 16,000 GB"):
        read_scenes(analysis(shape=(1, 2, 1, 10**12), chunks=(1, 2, 1, 1000)))
    with pytest.raises(HysterError, match="kept in another file"):
        read_scenes(analysis(shape=(1, 2, 1, 4), external=[(str(tmp_path / "other"), 0, 64)]))
    with pytest.raises(HysterError, match="names 1 body parts, which its points do not fit"):
        read_scenes(analysis(data=np.ones((1, 2, 3, 4))))


@pytest.mark.parametrize(
    ("content", "kind"),
    [
        (pickle.dumps([1]), "a Python pickle"),
        (b"\x93NUMPY\x01\x00", "a NumPy array"),
        (b"\x1f\x8b\x08\x00", "a gzip archive"),
        (b"\x89PNG\r\n\x1a\n", "a picture"),
        (b"SQLite format 3\0", "an SQLite database"),
        (None, "an HDF5 file"),
    ],
)
@pytest.mark.parametrize("name", ["a.csv", "a.dat", "a.json", "a.h5"])
def test_a_binary_file_is_named_for_what_it_is(tmp_path, save, content, kind, name):
    if content:
        (tmp_path / name).write_bytes(content)
    else:
        with h5py.File(tmp_path / name, "w") as root:
            root["weights"] = json.dumps([1])
    with pytest.raises(HysterError, match=f"is {kind},"):
        read_scenes(tmp_path / name)
    with pytest.raises(HysterError, match=f"is {kind},"):
        read_labelled(save("t.csv", "frame,x,y\n0,1,1\n"), tmp_path / name)
