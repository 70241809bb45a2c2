"""Scores equal those of a plain restatement of the method: sets of frames, and a greedy pairing of instants."""

import math
import warnings
from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.api.jobs import learn
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError, HysterWarning
from hyster_ilp.learning.native import Native
from hyster_ilp.scene.events import Event, is_lasting, is_near_spelling
from hyster_ilp.scene.scene import Clock
from hyster_ilp.scoring.matching import FALSE_ALARM, MISS, Matching, Score, total
from hyster_ilp.scoring.scorer import Scorer
from tests.helpers import rules_of, scene_of
from tests.learning.planting import labels_from, wandering

TOLERANCE = 3
SCENES = [replace(scene_of(dict.fromkeys("abc", [0] * 12), step=4), name=name) for name in "st"]
MEET = "happens(meet(A,B),T) :- distance(A,B,T,D), D < 1, A < B."


def plainly(found, true, coded):
    if 2 * sum(row.end > row.start for row in true) > len(true):
        said, labelled = (
            {(row.scene, row.objects, frame) for row in rows for frame in range(row.start, row.end + 1)}
            for rows in (found, true)
        )
        said = {cell for cell in said if cell[2] <= coded}
        return Score(len(said & labelled), len(said - labelled), len(labelled - said))
    waiting = sorted(true, key=lambda row: row.start)
    for row in sorted(found, key=lambda row: row.start):
        same = (label for label in waiting if (label.scene, label.objects) == (row.scene, row.objects))
        if near := [label for label in same if abs(label.start - row.start) <= TOLERANCE]:
            waiting.remove(near[0])
    hits = len(true) - len(waiting)
    return Score(hits, len(found) - hits, len(waiting))


def rows(orders):
    def event(scene, objects, start, length):
        return Event.of(scene, "e", objects, start, start + length)

    lengths = st.sampled_from([0, 0, 1, 4, 9])
    one = st.builds(event, st.sampled_from("st"), st.sampled_from(orders), st.integers(0, 30), lengths)
    return st.lists(one, max_size=10, unique=True)


def sides(*orders):
    return st.one_of(st.tuples(rows(own), rows(own)) for own in orders)


def coded_until(frame):
    return [Event(scene.name, "labelled", "", "", 0, frame) for scene in SCENES]


@given(sides([""], ["a", "b"], ["ab", "ba", "ac"], ["abc", "acb", "bac"]), st.integers(0, 45))
def test_a_score_is_that_of_the_plain_method(both, coded):
    found, true = both
    labels = [*true, *coded_until(coded if is_lasting(true) else 45)]
    matching, expected = Matching("e", TOLERANCE), plainly(found, true, coded)
    assert matching.score(found, labels, SCENES) == expected
    mistakes = matching.mistakes(found, labels, SCENES)
    assert [sum(own.samples for own in mistakes if own.kind == kind) for kind in (FALSE_ALARM, MISS)] == [*expected[1:]]


@given(rows(["ab", "ac"]), rows(["ab", "ac"]), rows(["ba"]))
def test_symmetry_changes_nothing_for_labels_in_the_rules_order_and_merges_none(found, true, reversed_too):
    matching, coded = Matching("e", TOLERANCE, symmetric=True), coded_until(45)
    assert matching.score(found, [*true, *coded], SCENES) == plainly(found, true, 45)
    score, ordered = (
        matching.score(found, [*true, *reversed_too, *coded], SCENES),
        plainly(found, true + reversed_too, 45),
    )
    assert score.hits + score.misses == ordered.hits + ordered.misses
    assert score.hits + score.false_alarms == ordered.hits + ordered.false_alarms


@given(st.integers(0, 50), st.integers(0, 9), st.booleans(), st.sampled_from([1, 2.5, 4]))
def test_the_steps_that_hit_are_those_that_score(start, length, lasting, step):
    matching, clock = Matching("e", TOLERANCE, lasting=lasting), Clock(2, step, 12)
    label = Event("s", "e", "a", "", start, start + length)
    at = [label._replace(start=2 + time * step, end=2 + time * step) for time in range(12)]
    assert [*matching.steps_that_hit(label, clock)] == [
        time for time, event in enumerate(at) if matching.score([event], [label], SCENES).hits
    ]


@pytest.mark.parametrize(
    "rule",
    [
        "happens(e(A,B),T) :- near(A,B,T), not near(A,B,T-1), speed(A,T,S), S > 100.",
        "happens(start(e(A,B)),T) :- near(A,B,T), A < B. happens(end(e(A,B)),T) :- distance(A,B,T,D), D > 900, A < B.",
    ],
)
def test_the_score_in_a_learned_file_is_that_of_the_plain_method(rule):
    scenes, settings = wandering(0, 4), Settings(tolerance=TOLERANCE, learner=Native(folds=0), jobs=1)
    planted = labels_from(f"near(A,B,T) :- distance(A,B,T,D), D < 600. {rule}", scenes)
    labels = [label for index, label in enumerate(planted) if index % 7 or label.event == "labelled"]
    learned = learn(scenes, labels, ["e"], settings=settings)
    found = settings.engine.detect(scenes, learned.rules)
    expected = plainly(found, [label for label in labels if label.event == "e"], math.inf)
    assert 0.5 < expected.f1 < 1
    assert str(expected) in learned.text


def meets(objects="ab", event="meet", scene="s"):
    return [Event.of(scene, event, objects, frame, frame) for frame in (0, 12, 24)]


def test_one_long_label_does_not_make_instants_last_in_any_scene():
    labels = [*meets(), Event("t", "meet", "a", "b", 10, 30)]
    scorer, found = Scorer(rules_of(MEET), labels, SCENES, TOLERANCE), [*meets(), Event("t", "meet", "a", "b", 12, 12)]
    parts = [scorer.truths(name)["meet"].score([own for own in found if own.scene == name]) for name in "st"]
    assert scorer.score(found)["meet"] == total(parts) == Score(4, 0, 0)
    assert scorer.score_in_chunks([found[3:], found[:2]])["meet"] == Score(3, 0, 1)


def test_pairs_in_the_other_order_are_named_or_matched():
    with pytest.warns(HysterWarning, match=r"another order.*F1 would be 1\.000.*symmetric\(meet\)"):
        assert Scorer(rules_of(MEET), meets("ba"), SCENES[:1], 0).score(meets()) == {"meet": Score(0, 3, 3)}
    symmetric = rules_of(f"assumes(symmetric(meet),true). {MEET}")
    with warnings.catch_warnings(action="error"):
        assert Scorer(symmetric, meets("ba"), SCENES[:1], 0).score(meets()) == {"meet": Score(3, 0, 0)}
    with pytest.warns(HysterWarning, match="both orders at once"):
        assert Scorer(symmetric, meets("ba") + meets(), SCENES[:1], 0).score(meets()) == {"meet": Score(3, 0, 3)}


def test_scoring_scenes_that_were_fitted_on_says_so():
    with pytest.warns(HysterWarning, match="learned or tuned on 1 of these 2 scenes"):
        Scorer(rules_of(MEET).fitted_on(SCENES[:1]), meets() + meets(scene="t"), SCENES, 0).score(meets())


def test_letter_case_is_merged_beside_the_rules_spelling_and_refused_in_its_place():
    with pytest.warns(HysterWarning, match="Meet is read as meet"):
        scorer = Scorer(rules_of(MEET), meets()[:1] + meets(event="Meet")[1:], SCENES[:1], 0)
    assert scorer.score(meets()) == {"meet": Score(3, 0, 0)}
    with pytest.raises(HysterError, match=r"read.events=\[Meet:meet\]"):
        Scorer(rules_of(MEET), meets(event="Meet"), SCENES[:1], 0)


def test_near_spellings():
    near = ["collision colision", "collision collisions", "head_dip Head-Dip", "offense ofense"]
    apart = ["attack attach", "coupling uncoupling", "approach_a approach_b", "walking talking", "phase10 phase11"]
    near += ["offense offence", "grey gray", "walk wlak"]
    apart += ["male female", "offense defense", "h11 h12", "push pull", "run rub"]
    assert [pair for pair in near + apart if is_near_spelling(*pair.split())] == near
