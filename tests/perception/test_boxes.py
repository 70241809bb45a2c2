import numpy as np

from hyster_ilp.perception.boxes import Boxes, pixel_tracks
from hyster_ilp.scene.scene import Clock

FRAMES = 60
CLASSES = {1: "person", 3: "car", 8: "truck", 18: "dog", 34: "frisbee"}
LABELS = {name: index for index, name in CLASSES.items()}


def tracked(rows):
    """From rows of frame, class, centre and side."""
    frames = []
    for frame in range(FRAMES):
        own = [row[1:] for row in rows if row[0] == frame]
        corners = [[x - side / 2, y - side / 2, x + side / 2, y + side / 2] for _, (x, y), side in own]
        labels = np.array([LABELS[name] for name, *_ in own], dtype=int)
        frames.append(Boxes(np.reshape(corners, (-1, 4)), np.ones(len(own)), labels))
    return pixel_tracks("street", frames, Clock(0, 1, FRAMES, 25), 1, CLASSES)


def test_people_and_vehicles_are_tracked_in_pixels():
    rows = [(t, "person", (100 + 2 * t, 50), 40) for t in range(FRAMES) if t not in (30, 31)]
    rows += [(t, "truck" if t % 9 == 0 else "car", (400 - 6 * t, 52), 40) for t in range(5, FRAMES)]
    scene = tracked([*rows, (9, "car", (9, 300), 40)])
    assert (scene.objects, scene.attributes["class"], scene.space) == (("person_1", "car_1"), ("person", "car"), "2d")
    assert scene.position[scene.owner == 0, 0].tolist() == list(range(100, 220, 2))
    assert tracked([]).objects == ()


def test_a_track_does_not_pass_to_a_class_that_the_model_tells_apart():
    rows = [(t, "frisbee", (100 + 2 * t, 50), 12) for t in range(30)]
    rows += [(t, "dog", (100 + 2 * t, 50), 60) for t in range(30, FRAMES)]
    assert tracked(rows).objects == ("frisbee_1", "dog_1")


def test_small_things_do_not_shorten_the_reach_of_large_ones():
    rows = [(t, "frisbee", (x, 500), 8) for t in range(FRAMES) for x in (0, 100, 200)]
    rows += [(t, "car", (40 * t, 50), 200) for t in range(FRAMES)]
    assert tracked(rows).objects == ("frisbee_1", "frisbee_2", "frisbee_3", "car_1")
