from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.api.perceiving import on_perceived_objects
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Clock, Scene


def scene(names, looks, places, step=1):
    time, owner = np.indices((20 // step, len(names))).reshape(2, -1)
    attributes = dict(zip(("color", "material", "shape"), zip(*map(str.split, looks), strict=True), strict=False))
    position = np.column_stack([np.array(places)[owner], 0.1 * time * step])
    return Scene("s", names, Clock(0, step, 20 // step), owner, time, position, "3d", attributes=attributes)


PERCEIVED = scene(("a", "b", "c"), ["red metal cube", "red rubber sphere", "gray metal sphere"], [0, 1, 2])


def matched(first, second, *references):
    labels = on_perceived_objects([Event("s", "collision", first, second, 3, 3)], [PERCEIVED], references)
    return [label.objects for label in labels]


def test_ids_are_matched_by_attributes_or_by_position():
    assert matched("0", "1", scene(("0", "1"), ["gray metal sphere", "red metal cube"], [7, 9])) == [("c", "a")]
    assert matched("0", "1", scene(("0", "1"), ["", ""], [1.1, 0.05], step=5)) == [("b", "a")]
    misread = scene(("0", "1"), ["gray rubber sphere", "red metal cube"], [2, 0])
    assert matched("0", "1", misread) == [("c", "a")]


def test_a_name_may_be_a_description():
    assert matched("the Grey ball", "red_cube") == [("c", "a")]
    assert matched("b", "green cube") == [("b", "green cube")]
    with pytest.raises(HysterError, match="red could be any of a, b"):
        matched("red", "c")


def test_an_object_that_was_not_perceived_is_reported():
    with pytest.warns(HysterWarning, match="no perceived object matches the labels' 1"):
        assert matched("0", "1", scene(("0", "1"), ["red metal cube", "blue metal cube"], [0, 5])) == []


def test_labels_that_name_the_tracks_are_left_alone():
    assert matched("a", "b", replace(PERCEIVED, objects=("b", "a", "c"))) == [("a", "b")]
