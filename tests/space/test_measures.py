from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import shipped
from hyster_ilp.space import MEASURES, Samples, Track, measure
from tests.helpers import both_ways, random_scene, rules_of, scene_of

PLAIN = {name: entry for name, entry in MEASURES.items() if not entry.parts}
# A moving ball hands all its speed to one at rest.
STRIKE = scene_of({"a": [-2, 0, 0], "b": [1, 1, 3]})


def values(scene, name, objects=(0, 1), scale=1000):
    samples, time = Samples([scene]), np.arange(scene.clock.count)
    tracks = [Track(samples, np.full(len(time), index), time) for index in objects]
    return MEASURES[name].scaled(tracks[: MEASURES[name].objects], scale)


@pytest.mark.parametrize(
    ("name", "expected"),
    {
        "distance": 1,
        "closest_approach": 1,
        "projected_approach": 0,
        "imminent_approach": 0,
        "hidden_approach": 0,
        "closing_speed": 2,
        "parting_speed": 2,
        "relative_speed": 2,
        "push": 4,
        "mutual_push": 2,
        "push_alignment": 1,
        "speed": 0,
        "acceleration": 2,
        "speed_gain": -2,
    }.items(),
)
def test_values_at_a_strike(name, expected):
    assert values(STRIKE, name)[1] == 1000 * expected


def test_closest_approach_sees_between_the_samples():
    assert values(scene_of({"a": [(-3, 1), (4, 1)], "b": [0, 0]}), "closest_approach").tolist() == [1000, 1000]


@given(st.integers(0, 1000), st.floats(0, 6), st.sampled_from(sorted(PLAIN.keys() - {"x", "y"})))
def test_turning_and_moving_a_scene_changes_no_measure(seed, angle, name):
    scene = random_scene(seed)
    rotation = np.array([[np.cos(angle), np.sin(angle)], [-np.sin(angle), np.cos(angle)]])
    moved = replace(scene, position=scene.position @ rotation + 40)
    np.testing.assert_allclose(values(moved, name), values(scene, name), atol=1)


@given(st.integers(0, 1000), st.sampled_from([name for name, entry in PLAIN.items() if entry.symmetric]))
def test_a_symmetric_measure_is_exactly_so(seed, name):
    scene = random_scene(seed)
    np.testing.assert_array_equal(values(scene, name, (0, 1)), values(scene, name, (1, 0)))


def test_a_users_measure_is_one_function(monkeypatch):
    monkeypatch.setitem(MEASURES, "lead", None)  # so that it is taken out again

    @measure("length")
    def lead(a, b):
        return a.position()[0] - b.position()[0]

    assert both_ways(STRIKE, rules_of("happens(e(A),T) :- lead(A,_,T,1000).")) == [("e", "b", "", 1, 1)]


def test_the_reference_lists_every_measure():
    page = (shipped("background").parent / "docs" / "measures.md").read_text()
    for entry in MEASURES.values():
        objects = ",".join("AB"[: entry.objects] + "PQ"[: entry.parts])
        reach = "all" if entry.reach.whole else "{}, {}".format(*entry.reach.in_steps())
        assert f"| `{entry.name}({objects},T,V)` | {entry.unit} | {entry.scale} | {reach} | {entry.meaning} |" in page


def test_a_huge_frame_number_is_refused_without_allocating():
    scene = scene_of({"a": [0, 1]})
    scene = replace(scene, time=np.array([0, 10**12]), clock=replace(scene.clock, count=10**12 + 1))
    with pytest.raises(HysterError, match="too long"):
        Samples([scene])
