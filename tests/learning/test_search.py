"""Properties of the native search."""

from dataclasses import replace
from itertools import combinations

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.detection import Engine
from hyster_ilp.learning.bias.language import language_of
from hyster_ilp.learning.bias.modes import parse_modes
from hyster_ilp.learning.decoding.counting import count_covered, count_events
from hyster_ilp.learning.decoding.decoders import WHOLE_SCENE, Decoding, EveryStep
from hyster_ilp.learning.hypothesis import Condition
from hyster_ilp.learning.induction import induce
from hyster_ilp.learning.native import Native
from hyster_ilp.learning.problem import Parts, Problem
from hyster_ilp.learning.search import theory as table_terms
from hyster_ilp.learning.search.clauses import search_clauses
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.polishing import with_best_test
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Conjunction, Theory
from hyster_ilp.learning.table import examples
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.learning.table.features import Features, build_features
from hyster_ilp.learning.task import make_task
from hyster_ilp.learning.writing.events import rules_for
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.program import as_source
from hyster_ilp.logic.rule_file import parse_rule_file
from hyster_ilp.logic.terms import Fn
from hyster_ilp.scene.events import Event
from tests.helpers import random_scene, rules_of
from tests.learning.planting import labels_from, wandering

BACKGROUND = "gap(A,T,D) :- distance(A,_,T,D). lively(A,T) :- speed(A,T,S), S > 150."
MODES = """
:- modeb(1, speed(+object,+time,-value)).           :- modeb(1, distance(+object,+object,+time,-value)).
:- modeb(1, distance(+object,-object,+time,-value)). :- modeb(1, approach_speed(+object,-object,+time,-value)).
:- modeb(1, color(+object,#color)).                 :- modeb(1, on_camera(+object,+time)).
:- modeb(1, gap(+object,+time,-value)).             :- modeb(1, lively(+object,+time)).
:- modeb(1, mean_distance(+object,+object,+time,-value)).
:- modeb(2, next_time(+time,-time)). :- modeb(1, next_time(-time,+time)). :- modeb(1, window(-2,1)).
"""
SCENES = [random_scene(seed, f"s{seed}", objects=5, steps=16) for seed in range(3)]


@pytest.fixture(scope="module", params=["none", "one", "directed", "symmetric", "lasting"])
def problem(request):
    objects = {"none": ("", ""), "one": ("b", "")}.get(request.param, ("b", "9"))
    length = 2 * (request.param == "lasting")
    labels = [Event(scene.name, "e", *objects, frame, frame + length) for scene in SCENES for frame in (1, 8)]
    task = make_task("e", SCENES, labels, parse_rule_file(BACKGROUND, "background"), [], 1, False)
    made = Problem(replace(task, symmetric=request.param in ("symmetric", "lasting")), parse_modes(MODES, "modes"))
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(examples, "warn", lambda message: None)  # some of these labels are out of view
        assert made.tables
    return made


def theories(data, problem):
    def clause():
        table = data.draw(st.sampled_from([index for index, own in enumerate(problem.tables) if own.columns]))
        columns = problem.tables[table].columns
        chosen = data.draw(st.lists(st.integers(0, len(columns) - 1), min_size=1, max_size=2, unique=True))
        return Conjunction(
            table,
            tuple(table_terms.Test(index, data.draw(st.integers(1, len(columns[index].bounds)))) for index in chosen),
        )

    base = problem.tables[0]
    ranks = [
        index for index, column in enumerate(base.columns) if column.values is not None and base.mirror[index] == index
    ]
    ways = [Decoding(0), Decoding(1), Decoding(3), Decoding(WHOLE_SCENE), *(Decoding(2, rank) for rank in ranks)]
    return Theory(
        tuple(clause() for _ in range(data.draw(st.integers(1, 2)))),
        Decoding() if problem.task.lasting else data.draw(st.sampled_from(ways)),
    )


@given(st.data())
def test_the_coverage_that_the_learner_counts_is_clingos(problem, data):
    objective, theory, task = problem.objective(SearchSettings()), theories(data, problem), problem.task
    written = rules_for(task, objective.hypothesis(theory), Names(["gap", "lively"]))
    text = as_source(written.statements, written.constants, ())
    rules = rules_of(f"assumes(symmetric(e),{str(task.symmetric).lower()}). {BACKGROUND}\n{text}")
    cells, names, own = objective.events(theory), problem.extensions.facts.samples.names, problem.examples

    def key(scene, objects, time):
        return scene, tuple(sorted(objects) if task.symmetric else objects), time

    counted = {
        key(SCENES[own.scene[cell]].name, [names[track[cell]] for track in own.tracks], own.time[cell])
        for cell in cells
    }
    assert not Engine().fallbacks(rules), text
    detected = Engine().detect(task.scenes, rules)
    assert counted == {
        key(event.scene, event.objects, time) for event in detected for time in range(event.start, event.end + 1)
    }, text


@given(st.data())
def test_the_histograms_count_the_events_of_each_bound(problem, data):
    objective, theory = problem.objective(SearchSettings()), theories(data, problem)
    clause = theory.clauses[0]
    column, level = clause.tests[0]
    _, _, cells, levels = objective.coverage.candidates(clause.without(0), theory.clauses[1:], column)
    hits, events = count_events(problem.examples, cells, levels, objective.decoder.suppression(theory.decoding))
    assert events[0, level] == problem.examples.weights(objective.events(theory), theory.decoding.reach).sum()
    if not theory.decoding.reach:
        assert hits[0, level] == objective.score(theory).hits
    assert hits[0, level] <= objective.score(theory).hits

    fired = objective.coverage.fired(theory.clauses)
    label = problem.examples.label[fired]
    covered, alarms = count_covered(problem.examples, cells, levels)
    assert covered[0, level] == len(set(label.tolist()) - {-1})
    assert alarms[0, level] == problem.examples.weights(fired[label < 0], np.inf).sum()


@given(st.data())
def test_decodings_that_are_tried_together_cost_what_each_does_alone(problem, data):
    objective, theory = problem.objective(SearchSettings()), theories(data, problem)
    examples, options = problem.examples, objective.decoder.options(True)
    objective.costed(theory, options)
    for decoding in options:
        events = objective.events(own := replace(theory, decoding=decoding))
        hits, weight = len(set(examples.label[events].tolist()) - {-1}), examples.weights(events, decoding.reach).sum()
        assert objective.errors(own) == pytest.approx(objective.cost.of_errors(hits, weight))


def small_task(seed, limits, noise):
    """What the search finds, and the least cost of all, with three columns of two bounds each and a random rule."""
    random, size = np.random.default_rng(seed), 120
    levels = random.integers(0, 3, (3, size)).astype(np.uint8)
    truth = (levels[0] >= random.integers(1, 3)) & (levels[1] >= 1) | (levels[2] >= random.integers(1, 4)) & (
        levels[0] >= 1
    )
    positive = truth ^ (random.random(size) < noise)
    label = np.where(positive, np.cumsum(positive) - 1, -1)
    cells = examples.Examples(
        np.zeros(size, int),
        [],
        np.arange(size),
        np.arange(size),
        label,
        np.ones(size),
        int(positive.sum()),
        np.zeros(size, bool),
        1,
    )
    table = Features([Column(Condition(Fn(name)), [1, 2]) for name in "pqr"], levels)
    objective = Objective(cells, [table], EveryStep(), SearchSettings(*limits))

    tests = [table_terms.Test(column, level) for column in range(3) for level in (1, 2)]
    clauses = [Conjunction(0, chosen) for count in range(1, limits[1] + 1) for chosen in combinations(tests, count)]
    every = (Theory(chosen, Decoding()) for count in range(limits[0] + 1) for chosen in combinations(clauses, count))
    return search_clauses(objective).cost, min(objective.costed(theory).cost for theory in every)


@pytest.mark.parametrize("noise", [0, 0.1])
@pytest.mark.parametrize("limits", [(1, 3), (2, 1), (2, 2)])
def test_on_small_tasks_the_search_finds_what_brute_force_does(limits, noise):
    found, least = np.transpose([small_task(seed, limits, noise) for seed in range(40)])
    assert found == pytest.approx(least)


NOISY = r"happens(e(A),T) :- speed(A,T,S), S >= 100 + 25 * (T \ 5)."


def learned_with(labels=None, **options):
    scenes, settings = wandering(0), Settings(tolerance=0, learner=Native(**options))
    return jobs.learn(scenes, labels or labels_from(NOISY, scenes), ["e"], settings=settings)


def test_each_part_of_the_learner_can_be_replaced():
    def only_speed(task, modes):
        return language_of(task, parse_modes(":- modeb(1, speed(+object,+time,-value)).", "modes"))

    def upper_bounds(*arguments):
        (table,) = build_features(*arguments)
        kept = [index for index, column in enumerate(table.columns) if column.condition.operator == "<"]
        return [Features([table.columns[index] for index in kept], table.levels[kept])]

    def one_test(objective):
        empty = Conjunction(0, ())
        return with_best_test(objective, Theory((empty,), objective.decoder.start), 0, empty)

    scenes = wandering(0)
    labels = labels_from("happens(e(A),T) :- speed(A,T,S), S >= 30, S < 100.", scenes)
    task = make_task("e", scenes, labels, parse_rule_file("", ""), [], 0, False)
    parts = Parts(only_speed, upper_bounds, one_test, lambda task, table: EveryStep())
    text = induce([task], None, Native(folds=0), Engine(), parts).text
    assert "happens(e(A),T) :- speed(A,T,Speed), Speed < max_speed.\n" in text


def test_more_folds_than_events_leave_one_out_each():
    scenes = wandering(0, 3)
    labels = labels_from("happens(e(A),T) :- speed(A,T,S), S >= 300.", scenes)
    learned = jobs.learn(
        scenes, labels, ["e"], settings=Settings(tolerance=0, learner=Native(folds=999_999, time_limit=60))
    )
    assert learned.hypotheses["e"].cross_validated


def test_misses_can_be_weighed_against_false_alarms():
    eager, wary = (learned_with(miss_weight=weight, folds=0).scores["e"] for weight in (10, 0.1))
    assert eager.recall > wary.recall
    assert eager.precision < wary.precision


def test_the_size_can_be_capped():
    assert learned_with(max_clauses=1, max_conditions=1).hypotheses["e"].size == 1


def test_a_time_limit_returns_the_best_so_far():
    learned = learned_with(time_limit=1e-9, folds=0)
    assert "The time limit ended the search" in learned.text
    assert learned.scores["e"].f1 > 0.5


@pytest.mark.parametrize("scenes", [wandering(0), wandering(0, scenes=1, steps=600)], ids=["by scene", "by time"])
def test_the_cross_validated_score_is_reported(scenes):
    learned = jobs.learn(
        scenes, labels_from("happens(e(A),T) :- speed(A,T,S), S >= 150.", scenes), ["e"], settings=Settings(tolerance=0)
    )
    checked = learned.hypotheses["e"].cross_validated
    assert checked.f1 > 0.95
    assert checked.hits + checked.misses == learned.scores["e"].hits + learned.scores["e"].misses
    assert f"Cross-validated: {checked}" in learned.text


def test_what_was_not_coded_is_no_negative():
    scenes = wandering(0)
    labels = [
        label._replace(end=14) if label.event != "e" else label
        for label in labels_from("happens(e(A),T) :- speed(A,T,S), S >= 150.", scenes)
        if label.start < 15
    ]
    detected = jobs.detect(scenes, learned_with(labels).rules)
    assert sum(event.start >= 15 for event in detected) > 0.3 * len(detected)


def test_past_the_limit_negatives_are_sampled(monkeypatch):
    monkeypatch.setattr(examples, "MAX_CELLS", 2000)
    scenes, settings = wandering(0), Settings(tolerance=0)
    labels = labels_from("happens(e(A,B),T) :- distance(A,B,T,D), D < 200.", scenes)
    built = Problem(make_task("e", scenes, labels, parse_rule_file("", ""), [], 0, False)).examples
    assert len(built) < built.weight.sum() / 2
    assert jobs.learn(scenes, labels, ["e"], settings=settings).scores["e"].f1 > 0.95


@pytest.mark.parametrize(("count", "message"), [(2, "2 labels for e: too few"), (150, "No condition separates")])
def test_when_nothing_is_found_it_says_why(count, message):
    random = np.random.default_rng(0)
    labels = [
        Event(f"s{index % 30}", "e", str(random.choice(list("abcd"))), "", *[int(random.integers(15))] * 2)
        for index in range(count)
    ]
    coded = [Event(scene.name, "labelled", "", "", 0, 29) for scene in wandering(0)]
    with pytest.raises(HysterError, match=f"(?s){message}.*The nearest is .*precision"):
        learned_with(labels + coded)


def test_a_search_space_past_the_limit_is_refused(tmp_path):
    (tmp_path / "modes.pl").write_text(
        ":- modeb(1,speed(+object,+time,-value)). :- modeb(5000,next_time(+time,-time))."
    )
    with pytest.raises(HysterError, match="at most 100 steps"):
        jobs.learn(wandering(0), labels_from(NOISY, wandering(0)), ["e"], modes=tmp_path / "modes.pl")


def test_an_attribute_that_only_tells_tracks_apart_is_not_offered():
    scenes = [
        replace(own, attributes={**own.attributes, "tag": tuple(f"{own.name}{name}" for name in own.objects)})
        for own in wandering(0)
    ]
    task = make_task("e", scenes, [Event("s0", "e", "a", "", 3, 3)], parse_rule_file("", ""), [], 0, False)
    offered = {mode.atom.name for mode in Problem(task).language.modes}
    assert "color" in offered
    assert "tag" not in offered
