"""Each format's own way of naming its videos and numbering their frames."""

import json

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.timing import frames_at
from hyster_ilp.io.tracks import cvat
from tests.io.test_tracks import one

TASK = (
    "<task><id>{}</id><name>{}</name><subset>{}</subset><start_frame>{}</start_frame>"
    "<frame_filter>step={}</frame_filter><size>{}</size></task>"
)


def box(frame, left=0, outside=0, keyframe=1):
    corners = f'xtl="{left}" ytl="0" xbr="{left + 2}" ybr="2"'
    return f'<box frame="{frame}" keyframe="{keyframe}" outside="{outside}" {corners}/>'


def annotations(tasks, *tracks):
    listed = "".join(TASK.format(*task) for task in tasks)
    drawn = "".join(f'<track id="{at}" task_id="{task}">{boxes}</track>' for at, (task, boxes) in enumerate(tracks))
    return f"<annotations><meta>{listed}</meta>{drawn}</annotations>"


def frames(scene):
    return scene.clock.frames(scene.time).tolist()


def test_a_cvat_project_numbers_on_within_each_subset(save):
    tasks = [
        (1, "gate", "test", 4, 2, 10),
        (2, "idle", "test", 0, 1, 6),
        (3, "yard", "test", 0, 1, 9),
        (4, "pen", "train", 0, 1, 50),
    ]
    path = save("annotations.xml", annotations(tasks, (1, box(6)), (3, box(35)), (4, box(45))))
    scenes = cvat.FORMAT.read(InputFile(path)).scenes
    assert [(scene.name, frames(scene), scene.clock.last) for scene in scenes] == [
        ("gate", [6], 22),
        ("yard", [5], 8),
        ("pen", [45], 49),
    ]


@pytest.mark.parametrize(("file", "name"), [("annotations.xml", "day1"), ("mine.xml", "mine")])
def test_a_cvat_task_names_its_scene_unless_the_file_was_renamed(save, file, name):
    assert one(save(file, annotations([(1, "day1", "", 0, 1, 9)], (1, box(0))))).name == name


def test_cvat_keyframes_are_joined_but_not_while_outside(save, quietly):
    track = box(0) + box(4, 8) + box(6, 50, outside=1) + box(9)
    scene = one(save("a.xml", annotations([(1, "a", "", 0, 1, 10)], (1, track))))
    assert (frames(scene), scene.position[:, 0].tolist()) == ([0, 1, 2, 3, 4, 5, 9], [1, 3, 5, 7, 9, 30, 1])
    deleted = box(0) + box(1, keyframe=0) + box(4)
    assert frames(one(save("b.xml", annotations([(1, "a", "", 0, 1, 10)], (1, deleted))))) == [0, 1, 4]


@pytest.mark.parametrize(
    ("name", "content", "settings", "frame"),
    [
        ("a.txt", "3,1,0,0,4,4\n4,1,0,0,4,4\n", {}, 26),
        ("a.txt", "0,1,0,0,4,4\n1,1,0,0,4,4\n", {}, 25),
        ("a.csv", "frame,id,bb_left,bb_top,bb_width,bb_height\n3,1,0,0,4,4\n", {}, 26),
        ("a.csv", "frame,x,y\n3,1,1\n", {}, 25),
        ("a.csv", "frame,x,y\n1,1,1\n", {}, 26),
        ("a.csv", "frame,x,y\n1,1,1\n", {"frames_from": 0}, 25),
        ("a.csv", "bodyparts,nose,nose\ncoords,x,y\n1,5,6\n", {}, 25),
    ],
)
def test_the_frame_at_one_second(save, name, content, settings, frame):
    assert frames_at(one(save(name, content), **settings), np.array([1.0]), 25).tolist() == [frame]


@pytest.mark.parametrize(
    ("ends", "classes"),
    [
        (("1", "3"), ("1", "3")),
        (("0,-1,-1", "3,-1,-1"), ("0", "3")),
        (("-1,-1,-1", "-1,-1,-1"), None),
        (("4,5,0", "2,7,0"), None),
        (("4.5,5,0", "2,5,0"), None),
    ],
)
def test_the_eighth_column_of_mot_is_a_class_unless_it_is_a_position(save, ends, classes):
    content = "".join(f"1,{who},5,5,4,4,0.9,{end}\n" for who, end in enumerate(ends))
    assert one(save("a.txt", content)).attributes.get("class") == classes


def test_youtube_vis_names_its_videos_and_frames_by_its_images(save):
    video = {"id": 1, "file_names": [f"00af/{frame:05}.jpg" for frame in (0, 5, 10)]}
    track = {"id": 3, "video_id": 1, "bboxes": [[0, 0, 4, 2]] * 3}
    scene = one(save("a.json", json.dumps({"videos": [video], "annotations": [track]})))
    assert (scene.name, frames(scene)) == ("00af", [0, 5, 10])


def test_a_swap_is_reported(save):
    rows = [f"{at},{who},{at},{300 * (who ^ (at > 9))},4,4\n" for at in range(20) for who in (0, 1)]
    with pytest.warns(HysterWarning, match="2 impossible leaps where two objects swap identities"):
        one(save("a.txt", "".join(rows)))


def test_cvat_holds_the_last_keyframe_until_the_task_ends(save, quietly):
    scene = one(save("a.xml", annotations([(1, "a", "", 0, 1, 7)], (1, box(0) + box(4, 8)))))
    assert scene.position[:, 0].tolist() == [1, 3, 5, 7, 9, 9, 9]
