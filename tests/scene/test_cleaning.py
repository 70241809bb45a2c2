from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.io.labels.events_csv import read_events, write_events
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.cleaning import Cleaning, clean
from hyster_ilp.scene.events import Event
from tests.helpers import both_ways, random_scene, rules_of, scene_of

LEAVES = "happens(exit(A),T) :- on_camera(A,T-1), time(T), not on_camera(A,T)."


def xs(scene):
    return dict(zip(scene.time.tolist(), scene.position[:, 0].round(6).tolist(), strict=True))


def test_a_short_gap_is_no_jump_and_no_exit():
    scene = scene_of({"a": [0, 1, None, None, 4, None, None, None, 8, 9]})
    assert xs(clean(scene, 1, Cleaning(bridge=2))) == {0: 0, 1: 1, 2: 2, 3: 3, 4: 4, 8: 8, 9: 9}
    assert both_ways(scene, rules_of(f"assumes(bridge,2). {LEAVES}")) == [("exit", "a", "", 5, 5)]


def test_a_false_detection_far_off_is_not_joined_to_the_track():
    assert xs(clean(scene_of({"a": [50, None, 2, 3, None, 5]}), 1, Cleaning(bridge=2))) == {
        0: 50,
        2: 2,
        3: 3,
        4: 4,
        5: 5,
    }


def test_the_shipped_rules_bridge_a_missed_detection(simulation):
    rules, scene = load_rules(["refined"]), simulation.scenes[0]
    steady = np.flatnonzero(np.bincount(scene.owner) == scene.clock.count)[0]
    gappy = scene.rows(~((scene.owner == steady) & (scene.time == 12)))
    passages = (
        [own for own in jobs.detect([each], rules) if own.event in ("entry", "exit")] for each in (scene, gappy)
    )
    assert next(passages) == next(passages)


@given(st.integers(0, 10**6), st.integers(0, 4), st.integers(0, 3), st.sampled_from([1, 2, 2.5]))
def test_cleaning_leaves_steady_motion_alone_and_is_done_once(seed, bridge, smooth, step):
    scene = random_scene(seed, steps=20)
    scene = replace(scene, position=np.column_stack([3.0 * scene.time + 5e6, scene.owner]))
    cleaning = Cleaning(bridge=bridge, smooth=smooth)
    once = clean(scene, step, cleaning)
    np.testing.assert_allclose(
        once.position, np.column_stack([3 * step * once.time + 5e6, once.owner]), rtol=0, atol=1e-6
    )
    assert clean(once, step, cleaning) is once
    if step == 1:
        assert {*zip(scene.owner, scene.time, strict=True)} <= {*zip(once.owner, once.time, strict=True)}


def test_smoothing_takes_out_jitter():
    assert xs(clean(scene_of({"a": [0, 3, 0, 3, 0]}), 1, Cleaning(smooth=1))) == {0: 0, 1: 1, 2: 2, 3: 1, 4: 0}


def test_a_doubtful_part_is_bridged_and_does_not_drag_the_centre():
    nose, flat = np.array([1.0, 2, 90, 4]), np.zeros(4)
    numbers = {"nose_x": nose, "nose_y": flat, "nose_confidence": np.array([1, 1, 0.1, 1])}
    numbers |= {"tail_x": np.arange(-1.0, 3), "tail_y": flat}
    scene = scene_of({"a": ((nose + numbers["tail_x"]) / 2).tolist()}, numbers=numbers)
    with pytest.warns(HysterWarning, match="1 point"):
        cleaned = clean(scene, 1, Cleaning(confidence=0.6, bridge=2))
    assert (cleaned.numbers["nose_x"].tolist(), xs(cleaned)) == ([1, 2, 3, 4], {0: 0, 1: 1, 2: 2, 3: 3})
    assert both_ways(cleaned, rules_of("happens(e(A),T) :- body_span(A,nose,P,T,2000), P != nose, T > 2.")) == [
        ("e", "a", "", 3, 3)
    ]


def test_unevenly_picked_frames_have_a_step_of_their_own():
    frames = np.rint(np.arange(40) * 10 / 3).astype(int).tolist()
    scene = scene_of({"a": [frame if frame in frames else None for frame in range(frames[-1] + 1)]})
    assert {own[0] for own in both_ways(scene, rules_of(f"happens(steady(A),T) :- speed(A,T,3000). {LEAVES}"))} == {
        "steady"
    }


def test_samples_taken_early_or_late_give_no_false_speed():
    seconds = (np.arange(30) + np.tile([0.3, 0, -0.3], 10)) / 10
    cleaned = clean(scene_of({"a": (20 * seconds).tolist()}, fps=10, numbers={"time": seconds}), 1, Cleaning())
    np.testing.assert_allclose(np.diff(cleaned.position[:, 0]), 2)


def test_an_event_found_on_a_coarser_step_covers_the_nearest_frames():
    rules = rules_of("assumes(step,5). happens(start(e(A)),2) :- object(A). happens(end(e(A)),4) :- object(A).")
    assert both_ways(scene_of({"a": [0] * 31}), rules) == [("e", "a", "", 8, 17)]


def test_regions_and_a_homography_are_learned_with_and_applied_again(hyster, tmp_path):
    path = 200 + 190 * np.sin(np.arange(900) / 9.3)
    write_tracks(tmp_path / "t.csv", [scene_of({"m": [(x, 50.0) for x in path.tolist()]}, space="2d")])
    edges = np.flatnonzero(np.diff((path >= 100) & (path <= 160))).tolist()
    labels = [
        Event("s", "resting", "m", "", start + 1, end) for start, end in zip(edges[::2], edges[1::2], strict=False)
    ]
    write_events(tmp_path / "l.csv", labels)
    (tmp_path / "H.txt").write_text("0.01 0 0\n0 0.01 0\n0 0 1\n")
    (tmp_path / "cage.yaml").write_text("clean:\n  homography: H.txt\n  regions:\n    nest: [100, 0, 160, 100]\n")
    hyster("learn", "t.csv", "--labels", "l.csv", "--event", "resting", "--out", "r.lp", "config=cage.yaml")
    learned = (tmp_path / "r.lp").read_text()
    assert '"region_distance(A,nest)"' in learned
    assert "distance_to_nest(A,T," in learned
    hyster("detect", "t.csv", "--rules", "r.lp", "--out", "e.csv")
    assert read_events(tmp_path / "e.csv") == labels
    hyster("detect", "t.csv", "--rules", "r.lp", "--out", "e.csv", "clean.regions.nest=[900,50,10]")
    assert (tmp_path / "e.csv").read_text().count("\n") == 1


@pytest.mark.parametrize(
    ("rule", "message"),
    [
        ('assumes(region(nest),"0 0 2 2 2 0 0 2").', "crosses itself"),
        ('assumes(homography,"1 0 0 1 0 0 0 0 1").', "invertible"),
        ("assumes(bridge,-1).", "from 0 to"),
        ('assumes(region(nest),"0 0 1"). happens(e(A),T) :- in_region(A,nset,T).', "Did you mean nest"),
    ],
)
def test_bad_cleaning_is_refused(rule, message):
    with pytest.raises(HysterError, match=message):
        both_ways(scene_of({"a": [0, 1]}), rules_of(rule))
