"""Scorecards over constructed measures, on animals whose behaviour shows only in noisy, slow signs."""

import re
from dataclasses import replace
from functools import cache

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api import jobs, library
from hyster_ilp.api.comparison import compare
from hyster_ilp.api.settings import Settings
from hyster_ilp.api.tuning import tune
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.engine.detection import Engine
from hyster_ilp.learning.bias.relevance import relevant
from hyster_ilp.learning.choice import Candidate, choose
from hyster_ilp.learning.exclusion import in_order_of_precedence
from hyster_ilp.learning.hypothesis import Condition, Hypothesis
from hyster_ilp.learning.measures.bins import LEVELS, Binned, bounds_for, levels_of
from hyster_ilp.learning.measures.calibration import Calibration, bound_with_rank
from hyster_ilp.learning.measures.grid import build_grid
from hyster_ilp.learning.measures.sharing import Tables
from hyster_ilp.learning.measures.summaries import Series
from hyster_ilp.learning.measures.vocabulary import Vocabulary
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.occlusion import frames_to_bridge
from hyster_ilp.learning.scorecards import search
from hyster_ilp.learning.scorecards.averaging import AS_THEY_ARE, over_rows
from hyster_ilp.learning.scorecards.histograms import best_tests
from hyster_ilp.learning.scorecards.teacher import soft_labels
from hyster_ilp.learning.summary import summary
from hyster_ilp.learning.task import make_task
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.logic.terms import Fn
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.scene.stretches import united
from hyster_ilp.scoring.matching import Score
from hyster_ilp.space import Samples
from hyster_ilp.space.measures import parse
from hyster_ilp.space.measures.cells import Cells
from hyster_ilp.tuning.search import TuningSettings
from tests.helpers import rules_of, scene_of

STATES = ("rest", "sniff", "fight")


def recording(seed, steps=1200, keypoints=("nose", "paw", "tail"), objects=()):
    """Two animals, whose names differ between recordings. They sniff when near, and fight if one also waves a paw."""
    random = np.random.default_rng(seed)
    lengths = random.integers(25, 70, steps)
    kinds = np.cumsum(random.integers(1, 3, steps)) % 3
    state, ends = np.repeat(kinds, lengths)[:steps], np.cumsum(lengths)
    first = np.cumsum(random.normal(0, 1, (steps, 2)), axis=0)
    second = first + np.column_stack([np.where(state > 0, 30, 55), np.zeros(steps)]) + random.normal(0, 12, (steps, 2))
    centre, numbers = np.concatenate([first, second]), {}
    for place, name in enumerate(keypoints):
        shaking = np.concatenate([np.where((state == 2) & (name == "paw"), 4.0, 1.5), np.full(steps, 1.5)])
        point = centre + np.array([0, 10 * place]) + random.normal(0, 1, centre.shape) * shaking[:, None]
        numbers |= {f"{name}_x": point[:, 0], f"{name}_y": point[:, 1]}
    names = (f"m{seed}", f"n{seed}")
    owner, time = np.repeat([0, 1], steps), np.tile(np.arange(steps), 2)
    scene = Scene(f"s{seed}", names, Clock(0, 1, steps, 30), owner, time, centre, numbers=numbers)
    labels = [
        Event.of(scene.name, STATES[kind], [names[own] for own in objects], int(end - length), int(min(end, steps) - 1))
        for kind, end, length in zip(kinds, ends, lengths, strict=True)
        if end - length < steps
    ]
    return scene, labels


def recordings(seeds, **options):
    made = [recording(seed, **options) for seed in seeds]
    return [scene for scene, _ in made], [label for _, labels in made for label in labels]


def cards(**limits):
    return Settings(jobs=1, learner=Native(**{"form": "scorecard", "folds": 0, "max_clauses": 1} | limits))


def frames(events, name):
    return {(own.scene, frame) for own in events if own.event == name for frame in range(own.start, own.end + 1)}


def f1(found, labels, name):
    said, true = frames(found, name), frames(labels, name)
    return 2 * len(said & true) / (len(said) + len(true))


def task_for(event, scenes, labels):
    return make_task(event, scenes, labels, RuleFile(""), [], 5, False)


@cache
def all_three():
    return jobs.learn(*recordings(range(3)), STATES, settings=cards(folds=3))


def test_cards_carry_over_count_bouts_and_score_as_cross_validation_said():
    learned, (scenes, labels) = all_three(), recordings(range(10, 14))
    found = jobs.detect(scenes, rules_of(learned.text))
    for name in STATES:
        assert f1(found, labels, name) > 0.88
        assert f1(found, labels, name) == pytest.approx(learned.hypotheses[name].cross_validated.f1, abs=0.05)
        assert 0.7 < sum(own.event == name for own in found) / sum(own.event == name for own in labels) < 1.4
    assert sum(len(frames(found, name)) for name in STATES) == len(
        set().union(*(frames(found, name) for name in STATES))
    )


def test_a_behaviour_that_is_what_the_others_leave_needs_no_condition():
    learned = all_three()
    assert learned.hypotheses["sniff"].size == 0
    assert re.search(r"sniff lasts while .*fight is not under way.*rest is not under way", summary(learned))


def test_the_learner_counts_what_the_engine_finds_and_clingo_agrees():
    learned = all_three()
    for name, hypothesis in learned.hypotheses.items():
        (chosen,) = (option for option in hypothesis.options if option.is_chosen)
        assert chosen.fitted.f1 == pytest.approx(learned.scores[name].f1, abs=0.01)
    rules, scenes = rules_of(learned.text), recordings([20], steps=150)[0]
    assert not Engine().fallbacks(rules)
    assert Engine().detect(scenes, rules) == Engine(fast=False).detect(scenes, rules) != []


def test_a_card_is_said_in_seconds_with_its_trade_off_and_is_explained():
    learned, scenes = all_three(), recordings([20], steps=300)[0]
    said = summary(learned)
    assert re.search(r"fight earns 9 points when .* over [\d.]+ s .*paw", said)
    assert re.search(r"against cross-validated F1:\n +scorecard +1: 0\.\d\d.*\*", said)
    fight, rest = (
        next(own for own in jobs.detect(scenes, learned.rules) if own.event == name) for name in STATES[::-2]
    )
    assert "paw" in str(library.explain(scenes, learned.rules, fight))
    assert "points" in str(library.why_not(scenes[0], learned.rules, "fight", frame=(rest.start + rest.end) // 2))


@pytest.mark.parametrize("objects", [(0,), (0, 1)])
def test_the_one_keypoint_that_matters_is_found_among_many(objects):
    keypoints = (*(f"k{number}" for number in range(6)), "paw", *(f"k{number}" for number in range(6, 11)))
    learned = jobs.learn(
        *recordings(range(2), keypoints=keypoints, objects=objects), ["fight"], settings=cards(conditions=2)
    )
    scenes, labels = recordings([10], keypoints=keypoints, objects=objects)
    found = jobs.detect(scenes, learned.rules)
    assert learned.hypotheses["fight"].size == 2
    assert {own.objects for own in found} == {own.objects for own in labels}
    assert f1(found, labels, "fight") > 0.88


def test_rearing_is_told_by_the_altitude_of_a_keypoint():
    def rearing(seeds):
        scenes, labels = recordings(seeds, objects=(0,))
        for index, scene in enumerate(scenes):
            rears = np.isin(scene.time, [frame for name, frame in frames(labels, "rest") if name == scene.name])
            noise = np.random.default_rng(index).normal(size=(2, len(rears)))
            # Upright, its nose is as far from its centre as when it crouches, so only the altitude tells.
            nose = {"nose_z": 20 + np.where(rears & (scene.owner == 0), 4, -4) + noise[0]}
            ground = np.random.default_rng(index).permutation(scene.position)
            shifts = {f"{part}_{axis}": ground[:, "xy".index(axis)] for part in ("nose", "tail") for axis in "xy"}
            scenes[index] = replace(scene, position=np.column_stack([ground, 20 + noise[1]]), numbers=shifts | nose)
        return scenes, labels

    learned = jobs.learn(*rearing(range(3)), ["rest"], settings=cards(conditions=2))
    scenes, labels = rearing([7])
    assert "altitude(A.nose)" in learned.text
    assert f1(jobs.detect(scenes, learned.rules), labels, "rest") > 0.95


def test_no_two_lines_of_a_card_say_much_the_same():
    values = np.random.default_rng(0).normal(size=4000)
    bounds = bounds_for([values])
    own = search.Search(np.arange(4000), values > 0.5, np.ones(4000) / 20, AS_THEY_ARE)
    own.offer([Binned(bounds, levels_of(values, bounds))])
    first, *others = own.extended(own.fit(), 4, 0, np.inf).tests
    assert bounds[first.bound] == pytest.approx(0.5, abs=0.1)
    assert all(abs(bounds[test.bound] - 0.5) > 0.5 for test in others)


def test_first_measures_grow_in_step_with_the_keypoints():
    few, more, most = (
        len(Vocabulary([recording(0, 50, [f"k{own}" for own in range(count)])[0]], 0, False).first_themes)
        for count in (15, 25, 35)
    )
    assert more - few == most - more <= 40


def test_a_tables_columns_are_what_their_expressions_give():
    task = task_for("fight", *recordings(range(2), steps=300, objects=(0,)))
    table = Tables([task]).of(task)
    first = table.first_columns([parse("distance(A.nose,B)")])[0]
    for column in [first, *table.further_columns(first)]:
        values = column.expression.values(table.grid.cells[table.grid.sample])
        assert (levels_of(values, column.bounds) == column.levels).mean() > 0.995, column.expression


@pytest.mark.parametrize("form", ["scorecard", "clauses"])
def test_with_a_lookahead_later_tracks_change_nothing(form):
    scenes, labels = recordings(range(2), steps=600, keypoints=("paw",), objects=(0, 1))
    rules = jobs.learn(scenes, labels, ["rest"], settings=cards(lookahead=0.2, form=form, max_conditions=2)).rules
    whole = frames(jobs.detect(scenes[:1], rules), "rest")
    assert len(whole) > 100
    for end in range(100, 600, 45):
        elsewhere = scenes[0].position + 500 * (scenes[0].time > end + 6)[:, None] * scenes[0].owner[:, None]
        changed = frames(jobs.detect([replace(scenes[0], position=elsewhere)], rules), "rest")
        assert {own for own in whole if own[1] <= end} == {own for own in changed if own[1] <= end}


def test_a_lookahead_needs_a_frame_rate_and_room_for_cleaning():
    (scene,), labels = recordings([0], steps=200)
    with pytest.raises(HysterError, match=r"learner.lookahead counts in seconds.*read.fps"):
        jobs.learn([replace(scene, clock=Clock(0, 1, 200))], labels, ["rest"], settings=cards(lookahead=1))
    settings = cards(lookahead=0.1)
    with pytest.raises(HysterError, match=r"more than learner.lookahead=0.1"):
        jobs.learn([scene], labels, ["rest"], settings=replace(settings, clean=replace(settings.clean, bridge=30)))


SPOILT = """
assumes(measure(gap),"mean(least(distance(One,Other)), 0.2 s)").
#const near = 25000.
#const cut = 6000.
earns(fight,1,5,T) :- gap(T,V), V < near.
in_fight(T) :- points(fight,-5,5,T,P), P >= cut.
happens(start(fight),T) :- in_fight(T), not in_fight(T-1).
happens(end(fight),T) :- in_fight(T-1), time(T), not in_fight(T).
"""


def test_revising_a_card_adds_the_line_that_it_lacks():
    revision = jobs.revise(*recordings(range(2)), ["fight"], rules_of(SPOILT), settings=cards())
    assert revision.before["fight"].f1 < 0.1
    assert any("earns" in edit and "paw" in edit for edit in revision.edits)
    scenes, labels = recordings([10])
    assert f1(jobs.detect(scenes, rules_of(revision.text)), labels, "fight") > 0.8


def test_revising_a_card_moves_a_threshold():
    start = rules_of(SPOILT.replace("fight", "rest").replace("V <", "V >=").replace("6000", "2500"))
    revision = jobs.revise(*recordings(range(2)), ["rest"], start, settings=cards())
    assert 38000 < revision.rules.constants["near"].value < 52000


def test_a_spoilt_cut_of_a_card_is_tuned_back_and_compare_shows_it():
    good, (scenes, labels) = all_three().rules, recordings(range(10, 14), steps=600)
    labels = [own for own in labels if own.event == "fight"]
    cuts = [name for name in good.constants if re.fullmatch("fight_(cut|start|stay)", name)]
    spoilt = good.with_constants({name: 3 * good.constants[name].value for name in cuts})
    assert f1(jobs.detect(scenes, spoilt), labels, "fight") < 0.8
    tuned = tune(scenes, spoilt, labels=labels, settings=Settings(jobs=1, tuning=TuningSettings(rounds=1))).rules
    assert f1(jobs.detect(scenes, tuned), labels, "fight") > 0.88
    rule_sets = {"spoilt": spoilt, "tuned": tuned}
    scenes, labels = recordings([20, 21], steps=600)
    compared = compare(rule_sets, lambda _: scenes, labels, [], Settings(jobs=1))
    (row,) = (own for own in compared.rows if (own.subject, own.measure) == ("fight", "F1"))
    for name, rules in rule_sets.items():
        assert row.values[name] == pytest.approx(f1(jobs.detect(scenes, rules), labels, "fight"))


def test_with_keypoints_and_labels_of_nobody_clauses_are_searched_only_if_a_card_is_nearly_exact():
    scenes, labels = recordings(range(2), steps=400)
    noisy = jobs.learn(scenes, labels, ["fight"], settings=cards(form="auto")).hypotheses["fight"]
    assert {own.form for own in noisy.options} == {"scorecard"}
    exact = [
        Event(scene.name, "apart", "", "", first, last)
        for scene in scenes
        for first, last in united((time, time) for time in np.flatnonzero(_gap(scene) > 50).tolist())
    ]
    sharp = jobs.learn(scenes, exact, ["apart"], settings=cards(form="auto")).hypotheses["apart"]
    assert "clauses" in {own.form for own in sharp.options}


def _gap(scene):
    return np.linalg.norm(np.subtract(*np.split(scene.position, 2)), axis=1)


def test_a_line_is_found_where_the_unlabelled_tracks_are_shorter_than_the_window():
    random, lengths = np.random.default_rng(0), np.tile([60, *[3] * 20], 20)
    first, length = (np.repeat(own, lengths) for own in (np.cumsum(lengths) - lengths, lengths))
    rows, labelled, bounds = np.arange(len(first)), length == 60, np.array([-1.0, 0, 1])
    average = over_rows(np.maximum(rows - 10, first), np.minimum(rows + 11, first + length), np.full(len(rows), 21))
    own = search.Search(rows, labelled, np.ones(len(rows)), average)
    own.offer([sign := Binned(bounds, levels_of(random.normal(0.3 * labelled), bounds))])
    assert [(test.column, test.at_least) for test in own.with_best_test(own.fit()).tests] == [(sign, True)]


def test_windows_keep_every_step_where_objects_or_keypoints_jitter():
    def grid(scenes):
        task = make_task(
            "sniff", scenes, [own._replace(end=own.start + 99) for own in labels], RuleFile(""), [], 5, False
        )
        return build_grid([task], Samples(scenes), margin=10)

    scenes, labels = recordings(range(3), steps=40_000, keypoints=())
    smooth = [replace(own, position=np.cumsum(np.sin(own.position / 1000), axis=0)) for own in scenes]

    def with_a_paw(scene, period):
        x, y = scene.position.T
        return replace(scene, numbers={"paw_x": x + 5 * np.sin(2 * np.pi * scene.time / period), "paw_y": y})

    assert grid(scenes).spacing == 1 < grid(smooth).spacing
    assert grid([with_a_paw(own, 3) for own in smooth]).spacing == 1
    assert grid([with_a_paw(own, 60) for own in smooth]).spacing > 1
    assert grid(scenes).weight.max() == 1  # and no part of a recording is left out for it


@pytest.mark.parametrize("statistic", ["least", "greatest", "mean", "spread"])
def test_a_lines_bound_is_met_as_often_by_its_measure_as_by_the_column_that_skips_steps(statistic, monkeypatch):
    monkeypatch.setattr("hyster_ilp.learning.measures.grid._ENOUGH_ROWS", 500)
    monkeypatch.setattr("hyster_ilp.learning.measures.grid._JITTERY", 9)
    task = task_for("fight", *recordings(range(2), steps=4000, objects=(0,)))
    table = Tables([task]).of(task)
    grid, calibration = table.grid, Calibration(table.grid, "fight")
    assert grid.spacing > 2
    columns = table.first_columns([parse("distance(A.nose,B)")])
    column = next(own for own in columns if getattr(own.expression, "statistic", "") == statistic)
    values = column.expression.values(grid.cells[grid.sample])
    for index in (len(column.bounds) // 4, len(column.bounds) // 2):
        share = (values >= calibration.bound(column, index)).mean()
        assert share == pytest.approx((column.levels > index + 1).mean(), abs=0.03)


@given(st.sets(st.integers(1, 10_000), min_size=2, max_size=200), st.data())
def test_a_bound_has_about_the_rank_that_is_asked_for(numbers, data):
    ordered, below = np.array(sorted(numbers), dtype=float), data.draw(st.integers(1, len(numbers) - 1))
    bound = bound_with_rank(ordered, below, data.draw(st.integers(0, 10_000)))
    assert abs((ordered < bound).sum() - below) <= 0.03 * below


@given(st.lists(st.none() | st.integers(-1000, 1000), min_size=12, max_size=30), st.integers(-3, 0), st.integers(0, 3))
def test_a_window_is_summarised_by_the_values_that_it_has(given_values, first, last):
    values, rows = np.array(given_values, dtype=np.float32), np.arange(4, len(given_values) - 3)
    windows = [[own for own in given_values[row + first : row + last + 1] if own is not None] for row in rows]
    for statistic, of in {"mean": np.mean, "spread": np.std, "least": min, "greatest": max}.items():
        expected = [of(own) if own else np.nan for own in windows]
        np.testing.assert_allclose(Series(values, rows).summary(statistic, first, last), expected, atol=1e-3)


def test_soft_labels_rank_rows_better_than_the_noisy_ones():
    random = np.random.default_rng(0)
    truth = random.normal(size=3000)
    levels = np.clip(32 + 6 * (truth + random.normal(0, 2, (40, 3000))), 1, 63).astype(np.uint8)
    labelled = truth + random.normal(0, 1.5, 3000) > 1
    soft = soft_labels(levels, labelled, np.ones(3000), AS_THEY_ARE)
    assert np.corrcoef(soft, truth)[0, 1] > np.corrcoef(labelled, truth)[0, 1] + 0.15


@given(st.integers(0, 1000), st.integers(1, 60))
def test_the_compiled_loops_find_the_test_that_trying_each_does(seed, bounds):
    random = np.random.default_rng(seed)
    values = np.where(random.random(200) < 0.1, np.nan, random.normal(size=200)).astype(np.float32)
    column = Binned(own := np.sort(random.normal(size=bounds)).astype(np.float32), levels_of(values, own))
    assert (column.levels == (np.searchsorted(own, values, side="right") + 1) * ~np.isnan(values)).all()
    slope, curvature = (random.normal(size=200) + values.clip(0) > 1).astype(np.float32) - 0.2, np.ones(200, np.float32)

    def gain(bound, at_least):
        holds = search.Test(column, bound, at_least).holds(np.arange(200))
        return max(slope @ holds, 0) ** 2 / (holds.sum() * (1 - holds.mean()) + 2)

    (best,) = best_tests(column.levels[None], slope, curvature, 2.0)
    most = max(gain(bound, at_least) for bound in range(LEVELS - 2) for at_least in (False, True))
    assert (gain(*best) if best else 0) == pytest.approx(most, rel=1e-3, abs=1e-6)


def test_only_events_whose_labels_never_overlap_exclude_each_other():
    scenes = [scene_of({"a": range(100)})]
    spans = {"rare": (0, 10), "common": (10, 60), "within": (30, 50)}
    task = task_for("rare", scenes, [Event("s", name, "", "", *span) for name, span in spans.items()])
    ordered = in_order_of_precedence([replace(task, event=name) for name in spans])
    assert [(own.event, own.yields_to) for own in ordered] == [
        ("rare", ()),
        ("within", ("rare",)),
        ("common", ("rare",)),
    ]


def test_gaps_are_bridged_as_far_as_the_labelled_objects_are_lost_in_bouts():
    scenes = [scene_of({"a": [None if 100 <= time < 160 else time for time in range(400)], "b": range(400)})]
    for objects, start, expected in ((["a"], 80, 60), ([], 80, 60), (["b"], 80, 15), (["a"], 200, 15)):
        assert frames_to_bridge(scenes, [Event.of("s", "e", objects, start, start + 100)], 15) == expected


def test_recordings_whose_keypoints_differ_name_the_difference():
    (one, labels), (other, more) = recording(0, 300), recording(1, 300, ("snout", "paw", "tail"))
    with pytest.warns(HysterWarning) as said:
        task_for("fight", [one, other], labels + more)
    assert [str(own.message).partition(".")[0] for own in said] == [
        "The keypoint nose is in s0, but not in s1",
        "The keypoint snout is in s1, but not in s0",
    ]
    rules = rules_of(SPOILT.replace("One,", "One.nose,"))
    with pytest.warns(HysterWarning, match="Scene s1 has no keypoint nose"):
        jobs.detect([one, other], rules)


def test_a_few_bouts_of_nothing_get_no_card():
    scenes = recordings([0], keypoints=())[0]
    random = np.random.default_rng(0)
    scenes = [replace(scenes[0], position=random.normal(0, 10, scenes[0].position.shape))]
    labels = [Event("s0", "e", "", "", start, start + 20) for start in range(100, 1200, 190)]
    with pytest.raises(HysterError, match="No scorecard fits"):
        jobs.learn(scenes, labels, ["e"], settings=cards(folds=3))


def test_of_many_columns_clauses_are_offered_those_that_go_with_the_labels():
    (scene,), labels = recordings([0], keypoints=())
    random, inside = np.random.default_rng(0), np.isin(scene.time, [frame for _, frame in frames(labels, "rest")])
    states = {f"a{number}": random.choice(list("xyz"), len(inside)).astype(object) for number in range(30)}
    states["a7"][inside & (random.random(len(inside)) < 0.5)] = "x"
    task = task_for("rest", [replace(scene, states=states)], labels)
    assert relevant(task, {name: name for name in states}) == ["a7"]


def test_a_numeric_column_is_a_condition_of_an_instant():
    angle = np.random.default_rng(0).uniform(0, 100, 600)
    scene = scene_of({"a": [0] * 600}, numbers={"head_angle": angle})
    labels = [Event("s", "nod", "a", "", int(time), int(time)) for time in np.flatnonzero(angle >= 95)]
    learned = jobs.learn([scene], labels, ["nod"], settings=Settings(tolerance=0, learner=Native(folds=0)))
    assert "head_angle" in learned.text
    assert learned.scores["nod"].f1 == 1


def candidate(size, hits_by_fold):
    held_out = np.array([[[hits, 100 - hits, 100 - hits]] * 10 for hits in hits_by_fold], dtype=float)
    return Candidate(Hypothesis(((Condition(Fn("c")),) * size,)), Score(9, 1, 1), held_out)


def test_the_smallest_rule_that_is_as_good_is_chosen_and_the_score_covers_the_choice():
    rivals = [candidate(1, [20, 20, 20]), candidate(2, [90, 60, 75]), candidate(6, [60, 90, 78])]
    chosen = choose(rivals, labels=100).hypothesis
    assert chosen.size == 2
    assert chosen.cross_validated.f1 == pytest.approx((60 + 60 + 75) / 300)  # two folds mislead each other
    assert [choose(rivals, 100, conditions).hypothesis.size for conditions in (1, 5, 6, 9)] == [1, 2, 6, 6]


def test_a_larger_rule_is_chosen_only_if_it_is_better_on_most_recordings():
    def chosen(*hits):
        return choose([candidate(2, [70, 70, 70]), candidate(6, hits)], labels=300).hypothesis.size

    assert chosen(74, 75, 76) == 6
    assert chosen(60, 70, 95) == 2


@pytest.mark.parametrize("count", [3, 6])  # a small cast is taken in turn, and a larger one by time
def test_an_extreme_over_pairs_and_an_attribute_are_as_defined(count):
    random = np.random.default_rng(count)
    paths = {f"o{own}": [random.random() if random.random() < 0.6 else None for _ in range(30)] for own in range(count)}
    samples = Samples([scene_of(paths, attributes={"kind": ("cat", "", *["dog"] * (count - 2))})])
    cells = Cells(samples, np.zeros(30, dtype=int), np.arange(30), {})
    seen = [[path[time] for path in paths.values() if path[time] is not None] for time in range(30)]
    widest = [max(own) - min(own) if own[1:] else np.nan for own in seen]
    np.testing.assert_allclose(parse("greatest(distance(One,Other))").values(cells), widest)
    for name, expected in (("o0", 1), ("o1", np.nan), ("o2", 0)):
        values = parse(f"is({name},kind,cat)").values(cells)
        np.testing.assert_equal(values, [np.nan if own is None else expected for own in paths[name]])
