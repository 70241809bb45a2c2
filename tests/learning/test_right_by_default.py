"""Ordinary inputs on which a learner can go wrong without a word."""

from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp import RuleLearner
from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.learning.native import Native
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Clock, Scene
from tests.helpers import rules_of, scene_of
from tests.learning.planting import labels_from, lasting, wandering

QUICK = Settings(tolerance=0, learner=Native(folds=0))
NEAR, FAST = "distance(A,B,T,D), D < 700", "speed(A,T,S), S >= 200"


def learned_from(scenes, labels, settings=QUICK, event="e"):
    return jobs.learn(scenes, labels, [event], settings=settings)


def frames(events):
    return {
        (own.scene, own.objects, frame) for own in events if own.event == "e" for frame in range(own.start, own.end + 1)
    }


def ordered_f1(found, labels):
    """Frame by frame, with objects in the order given, and with none of the product's scoring."""
    said, true = frames(found), frames(labels)
    return 2 * len(said & true) / (len(said) + len(true))


def shuffled(labels):
    random = np.random.default_rng(0)
    return [own._replace(object=own.other, other=own.object) if random.random() < 0.5 else own for own in labels]


ORDERS = {
    "directed": f"on(A,B,T) :- {NEAR}, color(A,red), color(B,blue).",
    "often both orders": f"on(A,B,T) :- {NEAR}, color(A,C), C != red.",
    "always both orders": f"on(A,B,T) :- {NEAR}, color(A,red). on(A,B,T) :- on(B,A,T).",
}


@pytest.mark.parametrize("lasts", [False, True])
@pytest.mark.parametrize("order", ORDERS)
def test_the_score_in_the_file_is_that_of_the_events_against_the_labels_as_given(order, lasts):
    scenes = wandering(0)
    labels = labels_from(ORDERS[order] + (lasting("A,B") if lasts else "happens(e(A,B),T) :- on(A,B,T)."), scenes)
    learned = learned_from(scenes, labels)
    f1 = ordered_f1(jobs.detect(scenes, rules_of(learned.text)), labels)
    assert "assumes(symmetric(e),false)" in learned.text
    assert f"F1 {f1:.3f}" in learned.text
    assert f1 > 0.97


def test_pairs_that_are_labelled_in_no_particular_order_are_symmetric():
    scenes = wandering(0)
    learned = learned_from(scenes, shuffled(labels_from(f"happens(e(A,B),T) :- {NEAR}, A < B.", scenes)))
    assert learned.rules.is_symmetric("e")
    assert "in either order: precision 1.000, recall 1.000" in learned.text


def test_pairs_that_are_listed_by_number_are_symmetric_though_low_numbers_move_less():
    clips = simulate(60, seed=0)
    settings = Settings(learner=Native(folds=0))
    assert learned_from(clips.scenes, clips.labels, settings, "collision").rules.is_symmetric("collision")


def test_an_event_called_collision_may_be_directed():
    scenes = wandering(0)
    labels = labels_from(f"happens(e(A,B),T) :- {NEAR}, {FAST}.", scenes)
    labels = [own._replace(event="collision") if own.event == "e" else own for own in labels]
    learned = learned_from(scenes, labels, event="collision")
    assert not learned.rules.is_symmetric("collision")
    assert "collided" not in learned.rules.text()


def test_labelled_frames_with_no_track_count_against_the_cross_validated_score():
    speeds = np.tile(np.repeat([0.1, 1.0], 20), 10)
    path = [None if time % 40 >= 32 else x for time, x in enumerate(speeds.cumsum())]
    labels = [Event("s", "e", "a", "", start, start + 19) for start in range(19, 380, 40)]
    learned = learned_from([scene_of({"a": path})], labels, Settings(clean=replace(QUICK.clean, bridge=0)))
    assert learned.scores["e"].recall < 0.7
    assert learned.hypotheses["e"].cross_validated.recall == pytest.approx(learned.scores["e"].recall, abs=0.1)


def test_a_cross_validation_that_is_cut_short_is_reported():
    scenes = wandering(0)
    labels = labels_from(f"happens(e(A),T) :- {FAST}.", scenes)
    with pytest.warns(HysterWarning, match="no held-out score"):
        text = learned_from(scenes, labels, Settings(tolerance=0, learner=Native(time_limit=1e-9))).text
    assert "Cross-validation was cut short: the time limit came after 0 of 3 folds" in text


def test_a_column_that_restates_the_labels_is_not_the_rule():
    scenes = wandering(0)
    labels = labels_from(f"on(A,T) :- speed(A,T,S), S >= 100. {lasting('A')}", scenes)
    labelled = frames(labels)

    def with_tag(scene):
        rows = zip(scene.owner, scene.time, strict=True)
        tags = ["on" if (scene.name, (scene.objects[owner],), time) in labelled else "off" for owner, time in rows]
        return replace(scene, states={"tag": np.array(tags, dtype=object)})

    with pytest.warns(HysterWarning, match="Left out the column tag"):
        text = RuleLearner("e", settings=QUICK).fit(list(map(with_tag, scenes)), labels).text_
    assert "speed(" in text
    assert "tag(" not in text


def repeated(scene, times):
    steps = scene.clock.count
    return Scene(
        scene.name,
        scene.objects,
        replace(scene.clock, count=steps * times),
        np.tile(scene.owner, times),
        np.concatenate([scene.time + steps * turn for turn in range(times)]),
        np.tile(scene.position, (times, 1)),
        scene.space,
        attributes=scene.attributes,
    )


@pytest.mark.parametrize("seed", [0, 1])
def test_a_rule_from_clips_finds_the_repeats_in_a_longer_recording(seed):
    clips = simulate(60, seed=seed)
    rules = learned_from(clips.scenes, clips.labels, Settings(learner=Native(folds=0)), "collision").rules
    once, longer = (jobs.detect([repeated(scene, times) for scene in clips.scenes[:10]], rules) for times in (1, 5))
    assert len(longer) >= 0.95 * 5 * len(once) > 0


def test_what_clips_show_only_once_is_held_back_for_no_longer_than_a_clip():
    scenes = wandering(0)
    planted = f"happens(e(A),T) :- {FAST}, not holdsAt(did(A),T). initiates(e(A),did(A)) :- object(A)."
    rules = learned_from(scenes, labels_from(planted, scenes)).rules
    dashes = scene_of({"a": np.tile([0.3] * 3 + [0.01] * 47, 4).cumsum().tolist()}, attributes={"color": ("red",)})
    assert len(jobs.detect([dashes], rules)) == 4


def test_one_label_with_a_duration_leaves_the_others_instants():
    scenes = wandering(0)
    labels = labels_from(f"near(A,B,T) :- {NEAR}. happens(e(A,B),T) :- near(A,B,T), not near(A,B,T-1).", scenes)
    odd = [*labels[:-1], labels[-1]._replace(end=labels[-1].end + 3)]
    assert learned_from(scenes, odd).text == learned_from(scenes, labels).text


@pytest.mark.parametrize("interpolate", [False, True])
def test_one_short_coarse_scene_does_not_set_the_step(interpolate):
    short = replace(scene_of({"a": [0.0, 0.1, 0.2]}, "short"), clock=Clock(0, 10, 3))
    labels = [*labels_from(f"happens(e(A),T) :- {FAST}.", wandering(0)), Event("short", "labelled", "", "", 0, 20)]
    scenes, settings = [*wandering(0), short], replace(QUICK, interpolate=interpolate)
    if interpolate:
        learned = learned_from(scenes, labels, settings)
    else:
        with pytest.warns(HysterWarning, match="Left out 1 scene with samples further apart.*short"):
            learned = learned_from(scenes, labels, settings)
    assert "assumes(step,1)." in learned.text
    assert learned.scores["e"].f1 == 1


def test_no_rule_fires_where_nothing_is_tracked():
    scenes = wandering(0)
    planted = f"busy(T) :- {FAST}. on(T) :- on_camera(_,T), not busy(T). {lasting()}"
    learned = learned_from(scenes, labels_from(planted, scenes))
    assert learned.scores["e"].f1 > 0.97
    late = scene_of(
        {"a": [None] * 20 + [0.0] * 10, "b": [None] * 20 + [1.0] * 10}, attributes={"color": ("red", "red")}
    )
    assert [(event.start, event.end) for event in jobs.detect([late], learned.rules)] == [(20, 29)]


def test_a_trackers_leaps_are_not_learned_as_motion():
    random = np.random.default_rng(0)
    moves = np.tile([0.01] * 40 + [0.1] * 10, 8) * random.uniform(0.9, 1.1, 400)
    labels = [Event("s", "e", "a", "", start, start + 9) for start in range(39, 390, 50)]
    rules = learned_from([scene_of({"a": moves.cumsum().tolist()})], labels).rules
    paths = {
        name: (np.arange(60) * 0.01 + np.repeat(places, 30)).tolist() for name, places in (("a", [0, 5]), ("b", [5, 0]))
    }
    assert not jobs.detect([scene_of(paths, "swapped")], rules)


def test_leaps_that_are_labelled_can_be_learned():
    random, scenes, labels = np.random.default_rng(0), [], []
    for name in "pqrstuvw":
        moves, frame = random.uniform(0.005, 0.015, 100), int(random.integers(20, 80))
        moves[frame + 1] = 2
        scenes.append(scene_of({"a": moves.cumsum().tolist()}, name))
        labels.append(Event(name, "e", "a", "", frame, frame))
    assert learned_from(scenes, labels).scores["e"].f1 == 1


# ---- What learning must not depend on

NOISY = f"happens(e(A,B),T) :- {NEAR}, {FAST}, T \\ 7 > 0."


def with_rows_reversed(scene):
    last = len(scene.objects) - 1
    colors = {"color": scene.attributes["color"][::-1]}
    rows = {"owner": last - scene.owner[::-1], "time": scene.time[::-1], "position": scene.position[::-1]}
    return replace(scene, objects=scene.objects[::-1], attributes=colors, **rows)


def test_the_order_of_rows_and_scenes_changes_nothing():
    scenes, labels = wandering(0), labels_from(NOISY, wandering(0))
    turned = [with_rows_reversed(scene) for scene in reversed(scenes)]
    assert learned_from(turned, labels[::-1]).text == learned_from(scenes, labels).text


def test_the_names_of_the_objects_and_the_event_change_nothing():
    scenes, labels = wandering(0), labels_from(NOISY, wandering(0))
    names = {"a": "9", "b": "Zoë", "c": "10", "d": "a", "": "", "e": "entry", "labelled": "labelled"}
    renamed = learned_from(
        [replace(scene, objects=tuple(map(names.get, scene.objects))) for scene in scenes],
        [own._replace(event=names[own.event], object=names[own.object], other=names[own.other]) for own in labels],
        event="entry",
    )
    assert renamed.hypotheses["entry"] == learned_from(scenes, labels).hypotheses["e"]


@pytest.mark.parametrize(
    ("unit", "offset"), [(1e-5, 0), (1e-7, 0), (3e-3, 0), (0.1, 0), (3.28, 0), (1e4, 0), (1e7, 0), (1, 5e6), (1e-5, 60)]
)
def test_the_unit_and_the_origin_change_nothing(unit, offset):
    def learned_in(unit, offset):
        seen, unseen = (
            [replace(scene, position=scene.position * unit + offset) for scene in wandering(seed)] for seed in (0, 1)
        )
        learned = learned_from(seen, labels_from(f"happens(e(A,B),T) :- {NEAR}, {FAST}.", wandering(0)))
        (clause,) = learned.hypotheses["e"].clauses
        return {(own.atom, own.operator, own.steps) for own in clause}, jobs.detect(unseen, rules_of(learned.text))

    (conditions, events), (usual_conditions, usual_events) = learned_in(unit, offset), learned_in(1, 0)
    assert conditions == usual_conditions
    assert ordered_f1(events, usual_events) > 0.98  # each unit has round numbers of its own


def test_unrelated_files_beside_the_inputs_change_nothing(hyster, tmp_path):
    hyster("simulate", "--out", "data", "--scenes", 12)
    learn = ["learn", "data/tracks", "--labels", "data/events.csv", "--event", "collision", "learner.folds=0"]
    before = hyster(*learn).out
    for folder in (tmp_path, tmp_path / "data", tmp_path / "data" / "tracks"):
        (folder / "notes.txt").write_text("Recorded on the second floor.\n")
        (folder / "budget.csv").write_text("item,price\ncamera,300\n")
    assert hyster(*learn).out == before
