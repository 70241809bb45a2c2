"""Which of the user's columns clauses may use. Each costs time and memory, and a hundred are mostly noise."""

import math
from collections.abc import Mapping, Sequence

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints
from hyster_ilp.learning.task import Task
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.stretches import within
from hyster_ilp.scoring.matching import grouped_by_scene

_ALL_KEPT, _MOST_KEPT = 4, 8  # columns
_BEYOND_CHANCE = 4.5  # standard deviations, which one in a hundred columns of noise hardly ever reaches
_ROWS_SAMPLED, _SCENES_SAMPLED = 20_000, 300
_QUANTILES = np.linspace(0, 1, 9)[1:-1]  # at which numbers are cut into kinds


def relevant(task: Task, columns: Mapping[str, str]) -> list[str]:
    """Of predicates, given with their columns, all if they are few. Otherwise those that go most with the labels.

    A fixed attribute is kept while there is room, since it may matter of another object, and costs little.
    """
    if len(columns) <= _ALL_KEPT:
        return list(columns)
    labels = grouped_by_scene(task.positives)
    scenes = [scene for scene in task.scenes if scene.name in labels]
    scenes = scenes[:: len(scenes) // _SCENES_SAMPLED + 1]
    labelled = np.concatenate([_labelled_rows(scene, task, labels[scene.name]) for scene in scenes])
    sample = np.concatenate(
        [rows[:: len(rows) // _ROWS_SAMPLED + 1] for rows in (np.flatnonzero(labelled), np.flatnonzero(~labelled))]
    )
    strength = {
        name: _association(_kinds(scenes, column, sample), labelled[sample]) for name, column in columns.items()
    }
    fixed = {column for scene in scenes for column in scene.attributes}
    worthy = [name for name, column in columns.items() if strength[name] > _BEYOND_CHANCE or column in fixed]
    kept = sorted(worthy, key=lambda name: -strength[name])[:_MOST_KEPT]
    return [name for name in columns if name in kept]


def _labelled_rows(scene: Scene, task: Task, labels: Events) -> Bools:
    frames, found = scene.clock.frames(scene.time), np.zeros(len(scene.time), dtype=bool)
    slack = 0 if task.lasting else scene.clock.step
    for name, rows in zip(scene.objects, scene.rows_by_object(), strict=True):
        own = (label for label in labels if name in label.objects or not label.objects)
        found[rows] = within(frames[rows], [(label.start - slack, label.end + slack) for label in own])
    return found


def _kinds(scenes: Sequence[Scene], column: str, rows: Ints) -> Ints:
    """A number for each different value, or for each range of a numeric column."""
    if any(column in scene.numbers for scene in scenes):
        numbers = np.concatenate([scene.numbers.get(column, np.full(len(scene.time), np.nan)) for scene in scenes])[
            rows
        ]
        return np.searchsorted(np.quantile(np.nan_to_num(numbers), _QUANTILES), numbers)
    values = [
        scene.states[column]
        if column in scene.states
        else np.array(scene.attributes.get(column, [""] * len(scene.objects)), dtype=object)[scene.owner]
        for scene in scenes
    ]
    return np.unique(np.concatenate(values)[rows].astype(str), return_inverse=True)[1]


def _association(kinds: Ints, labelled: Bools) -> float:
    """Pearson's chi-squared, as standard deviations of a normal variable (Wilson and Hilferty, 1931)."""
    total, share = np.bincount(kinds), labelled.mean()
    hits, total = np.bincount(kinds, labelled)[total > 0], total[total > 0]
    if len(total) < 2 or share in (0, 1):
        return 0
    freedom = len(total) - 1
    statistic, variance = ((hits - share * total) ** 2 / (total * share * (1 - share))).sum(), 2 / (9 * freedom)
    return float(((statistic / freedom) ** (1 / 3) - 1 + variance) / math.sqrt(variance))
