"""What the shipped rule set `learned` must do, however the learner words it."""

import pytest

from hyster_ilp.api import answering
from hyster_ilp.api.jobs import detect
from hyster_ilp.api.loading import load_rules
from tests.domains.clevrer.scenes import drawn

RULES = load_rules(["learned"])


def along(*places):
    return drawn([None if place is None else (-2, place) for place in places])


def frames(scene, event):
    return [own.start for own in detect([scene], RULES) if own.event == event]


def test_each_start_and_end_of_motion_is_a_move_and_a_stop():
    scene = along(0, 0, 0, 0.1, 0.2, 0.3, 0.3, 0.3, 0.3, 0.3, 0.4, 0.5, 0.6, 0.6, 0.6, 0.6)
    assert frames(scene, "move") == frames(scene, "motion") == [10, 45]
    assert len(frames(scene, "stop")) == 2


def test_an_object_that_is_under_way_at_first_is_moving_and_does_not_start():
    scene = along(0, 0.1, 0.2, 0.3, 0.4, 0.5)
    assert answering.ask(scene, "How many objects are moving when the video begins?", RULES).answer == "1"
    assert frames(scene, "move") == frames(scene, "stop") == []


def test_a_trackers_jump_is_no_motion():
    assert frames(along(0, 0, 0, 0, 0.08, 0.08, 0.08, 0.08), "move") == []


@pytest.mark.parametrize(
    ("places", "entries"), [((None, None, None, None, None, 0), [20]), ((None, None, 0, None, None, None), [])]
)
def test_one_sample_is_an_entry_only_at_the_end(places, entries):
    assert frames(along(*places), "entry") == entries
