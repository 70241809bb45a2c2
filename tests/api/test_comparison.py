import json

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from hyster_ilp.logic.assumptions import provenance
from hyster_ilp.scoring.bootstrap import paired_difference
from tests.helpers import rules_of


def test_a_poor_rule_is_clearly_worse_only_where_it_differs(hyster, simulated, tmp_path):
    (tmp_path / "poor.lp").write_text("#const far = 900. happens(collision(A,B),T) :- distance(A,B,T,D), D < far.")
    arguments = [
        "compare",
        simulated / "tracks",
        "--rules",
        "hyster2",
        "--labels",
        simulated / "events.csv",
        "--questions",
        simulated / "questions.json",
    ]
    result = json.loads(hyster(*arguments, "--against", "poor.lp", "--against", "hyster2", "--json").out)
    differences = {(row["subject"], row["measure"]): row["differences"] for row in result["scores"]}
    for key in (("collision", "F1"), ("descriptive", "accuracy")):
        poor = differences[key]["poor.lp"]
        assert poor["low"] < poor["value"] < poor["high"] < 0
        assert set(differences[key]["hyster2 (again)"].values()) == {0}
    assert set(differences["entry", "F1"]["poor.lp"].values()) == {0}
    assert [len(scenes) for scenes in result["disagreements"].values()] == [40, 0]
    assert [(own["clauses"], own["thresholds"]) for own in result["rule_sets"].values()] == [(7, 5), (7, 3), (7, 5)]
    assert all(
        part in hyster(*arguments, "--against", "poor.lp").out
        for part in ("D < far", "collision F1", "disagree in 40 scenes")
    )


def test_scoring_on_the_scenes_that_were_learned_from_is_flagged(hyster, simulated):
    files = sorted((simulated / "tracks").iterdir())
    hyster("learn", *files[:20], "--event", "collision", "--out", "rule.lp", "space=2d")
    assert "rule.lp was learned or tuned on 5 of these 25" in hyster("compare", *files[15:], "--against", "rule.lp").err
    assert not hyster("compare", *files[20:], "--against", "rule.lp").err


@given(st.sets(st.integers(0, 30).map(str) | st.text(st.sampled_from('01:% "é'), min_size=1)))
def test_a_rule_file_remembers_any_scene_names(names):
    assert rules_of(provenance(names)).assumptions.fitted_on == names


def test_the_interval_is_paired():
    base = np.random.default_rng(0).normal(0, 100, (400, 1))
    gain = np.random.default_rng(1).normal(1, 1, (400, 1))
    difference = paired_difference(base, base + gain, lambda sums: sums[0] / 400, seed=0)
    np.testing.assert_allclose([difference.low, difference.high], gain.mean() + np.array([-0.098, 0.098]), atol=0.02)
