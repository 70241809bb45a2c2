"""A column that restates the labels is left out, and one that only informs stays."""

import warnings
from dataclasses import replace

import numpy as np
import pytest

from hyster_ilp.base.errors import HysterWarning
from hyster_ilp.io.labels.restated import without_restated_labels
from hyster_ilp.scene.events import Event
from tests.helpers import scene_of

SCENE = scene_of(dict.fromkeys("abc", [0] * 400))
BOUTS = [Event.of("s", "run", "ab", start, start + 19) for start in range(10, 400, 50)]
INSTANTS = [label._replace(end=label.start) for label in BOUTS]
DURING, BOUT = (SCENE.time % 50 >= 10) & (SCENE.time % 50 < 30), SCENE.time // 50 + 1
RUNS = DURING & (SCENE.owner == 0)
NOISE = np.random.default_rng(0).random(len(RUNS))


def kept(column, labels=BOUTS, keep=()):
    own = {"states": {"c": column.astype(object)}} if column.dtype.kind == "U" else {"numbers": {"c": column * 1.0}}
    (scene,) = without_restated_labels([replace(SCENE, **own)], labels, ["run"], 5, keep)
    return "c" in {*scene.states, *scene.numbers}


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (RUNS, BOUTS),
        (~RUNS, BOUTS),
        (np.where(RUNS, 0.5, np.nan), BOUTS),
        (RUNS * BOUT, BOUTS),
        (RUNS ^ (NOISE < 0.003), BOUTS),
        (np.where(RUNS, np.where(BOUT % 2, "trot", "gallop"), np.where(NOISE < 0.5, "sit", "walk")), BOUTS),
        (DURING & (SCENE.owner == 1), BOUTS),
        (DURING & (SCENE.owner < 2), BOUTS),
        (DURING, BOUTS),
        (np.where((SCENE.time % 50 == 11) & (SCENE.owner == 0), "go", ""), INSTANTS),
    ],
)
def test_a_restatement_is_left_out_unless_it_is_asked_for(column, labels):
    with pytest.warns(HysterWarning, match=r"Left out the column c.*read.keep=\[c\]"):
        assert not kept(column, labels)
    assert kept(column, labels, keep=["c"])


@pytest.mark.parametrize(
    ("column", "labels"),
    [
        (RUNS ^ (NOISE < 0.1), BOUTS),
        (RUNS & (BOUT < 7), BOUTS),
        (RUNS + NOISE / 2, BOUTS),  # a measurement, however well it separates
        (RUNS * 5 + (NOISE * 4).round(), BOUTS),  # a count
        (np.arange(len(RUNS)), BOUTS),
        (RUNS, INSTANTS),  # the event is the moment at which it changes
        (SCENE.owner == 0, [Event("s", "run", "a", "", 0, 399)]),  # a kind of object
    ],
)
def test_what_only_informs_stays(column, labels):
    with warnings.catch_warnings(action="error"):
        assert kept(column, labels)
