"""Where cells are too many, the weighted sample stands for them all."""

from functools import cache

import numpy as np
import pytest

from hyster_ilp.learning.fitting import with_unseen_alarms
from hyster_ilp.learning.hypothesis import Hypothesis, Option
from hyster_ilp.learning.relations.coverage import Coverage
from hyster_ilp.learning.relations.targets import target_for
from hyster_ilp.learning.relations.world import World
from hyster_ilp.learning.table.cells import stretches_in_view
from hyster_ilp.learning.table.sampling import chances
from hyster_ilp.learning.task import make_task
from hyster_ilp.logic.rule_file import RuleFile
from hyster_ilp.scene.events import Event
from hyster_ilp.scoring.matching import Score
from hyster_ilp.space import Samples
from tests.helpers import scene_of

WALKERS, STEPS, NEAR = 20, 1500, 2.5


@cache
def crowd():
    """Walkers who swing to and fro along a line, and a label wherever one of the first three passes another."""
    random = np.random.default_rng(0)
    phase = random.uniform(0.005, 0.02, (WALKERS, 1)) * np.arange(STEPS) + random.uniform(0, 6, (WALKERS, 1))
    x = 3 * np.arange(WALKERS)[:, None] + 4 * np.sin(phase)
    scene = scene_of({f"w{number}": path.tolist() for number, path in enumerate(x)})
    passes = np.nonzero(np.diff((x[:3, None] > x).astype(int)) == 1)
    labels = [Event("s", "pass", f"w{a}", f"w{b}", int(t) + 1, int(t) + 1) for a, b, t in zip(*passes, strict=True)]
    task = make_task("pass", [scene], labels, RuleFile(""), [], 1, False)
    return task, World(Samples(task.scenes)), x


def gaps(most):
    task, world, x = crowd()
    target = target_for(task, world, most=most)
    (one, other), time = target.examples.tracks, target.examples.time
    return target, x[one, time] - x[other, time]


def test_pairs_that_are_as_near_as_labelled_ones_are_kept_in_preference():
    (whole, all_gaps), (sample, some_gaps) = gaps(10**9), gaps(40_000)
    assert len(sample.examples) < 45_000 < len(whole.examples) / 10
    assert sample.positive.sum() == whole.positive.sum()
    assert sample.weight.sum() == pytest.approx(whole.weight.sum(), rel=0.2)
    is_near = np.abs(some_gaps) < NEAR
    assert is_near.mean() > 3 * (np.abs(all_gaps) < NEAR).mean()
    assert sample.weight[is_near].sum() == pytest.approx(whole.weight[np.abs(all_gaps) < NEAR].sum(), rel=0.25)


def test_objects_that_come_as_near_to_the_ball_as_labelled_ones_are_kept_in_preference():
    """The ball visits players 0 to 3 in turn, of whom only the first is labelled."""
    paths = {f"p{number}": [10.0 * number] * 200 for number in range(40)}
    samples = Samples([scene_of(paths | {"ball": np.repeat([0.0, 10, 20, 30], 50).tolist()})])
    stretches = stretches_in_view(samples, 1, False)
    names = np.array(samples.names)[stretches.tracks[0]]
    chance = chances(samples, stretches, names == "p0", 0.2)
    assert set(names[chance == 1]) == {"ball", "p0", "p1", "p2", "p3"}
    assert chance[names != "p0"].mean() == pytest.approx(0.2)


def test_a_condition_that_goes_on_holding_does_not_start_anew_with_each_stretch_of_a_sample():
    sample, some_gaps = gaps(40_000)
    is_counted = sample.onsets(some_gaps > 0) & (sample.weight > 0) & (sample.examples.time > 0)
    assert is_counted.any()
    assert some_gaps[is_counted].max() < 0.2  # each is a real passing, and no pair that was far apart already


def test_a_rule_from_a_thin_sample_is_scored_on_a_fuller_one():
    task, world, _ = crowd()
    coverage = Coverage(world, gaps(10_000)[0])
    assert len(coverage.for_scoring().target.examples) > 5 * len(coverage.target.examples)
    whole = Coverage(world, target_for(task, world, most=10**9))
    assert whole.for_scoring() is whole


def test_a_fuller_sample_is_cut_into_the_folds_of_the_thin_one():
    thin, fuller = gaps(10_000)[0], gaps(80_000)[0]
    own, others = thin.folds(3, fuller.examples)
    fold_at = dict(zip(thin.examples.time.tolist(), own.tolist(), strict=True))
    assert set(own) == {0, 1, 2}
    assert all(fold_at.get(time, fold) == fold for time, fold in zip(fuller.examples.time, others, strict=True))


@pytest.mark.parametrize(
    ("on_own_labels", "checked"),
    [
        (Score(900, 1100, 100), Score(80, 115, 20)),  # one more for each label than the search saw
        (Score(900, 120, 100), Score(80, 15, 20)),
        (Score(500, 50, 500), Score(80, 15, 20)),
    ],
)
def test_false_alarms_that_a_sample_hid_count_against_the_held_out_score(on_own_labels, checked):
    searched = Option("clauses", 2, Score(90, 10, 10), Score(80, 15, 20), is_chosen=True)
    found = Hypothesis((), cross_validated=searched.cross_validated, options=(searched,))
    assert with_unseen_alarms(found, on_own_labels).cross_validated == checked
