"""The black box that rules are measured against: boosted trees on the same examples and measures."""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, ranges, runs
from hyster_ilp.engine.joins.evaluation import SCENE
from hyster_ilp.learning.bias.modes import NAMED
from hyster_ilp.learning.decoding.counting import Suppression, unsuppressed
from hyster_ilp.learning.hypothesis import OTHERS, T
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.table.examples import Examples, count_labels, every_cell
from hyster_ilp.learning.table.extensions import MISSING, Extensions, is_measure
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.terms import Fn, variables
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene

_FOLDS = 3


def boosted_trees(seen: Problem, unseen: Sequence[Scene], seed: int) -> Events:
    """The events in scenes that are on the task's step.

    For instants, the cut and the reach of peak picking are chosen out of fold. What lasts is cut at a half.
    """
    from sklearn.ensemble import HistGradientBoostingClassifier
    from sklearn.model_selection import GroupKFold, cross_val_predict

    task = replace(seen.task, scenes=unseen)
    extensions = Extensions(task, _atoms(seen, 0) + _atoms(seen, 1))
    if not len(cells := every_cell(task, extensions.facts.samples)):
        return []
    examples, inputs = seen.examples, _inputs(seen, seen.extensions, seen.examples)
    used = [key for key, values in inputs.items() if not np.isnan(values).all()]
    values = np.column_stack([inputs[key] for key in used])
    trees = HistGradientBoostingClassifier(
        learning_rate=0.05, max_iter=200, max_features=0.3, l2_regularization=1, early_stopping=False, random_state=seed
    )
    target, coded, cut, reach = examples.label >= 0, examples.weight > 0, 0.5, 0
    if not task.lasting:
        groups = examples.scene if examples.scene[-1] >= _FOLDS else np.arange(len(examples)) * _FOLDS // len(examples)
        out_of_fold = cross_val_predict(
            trees, values, target, groups=groups, cv=GroupKFold(_FOLDS), method="predict_proba"
        )[:, 1]

        def f1(option: tuple[float, int]) -> float:
            peaks = _peaks(examples, out_of_fold, *option)
            return 2 * count_labels(examples.label[peaks]) / (examples.labels + int(coded[peaks].sum()))

        cut, reach = max(((tenths / 10, reach) for tenths in range(1, 10) for reach in (0, 1, 2, 4, 8, 32)), key=f1)

    trees.fit(values[coded], target[coded])
    inputs = _inputs(seen, extensions, cells)
    probability = trees.predict_proba(np.column_stack([inputs.get(key, np.full(len(cells), np.nan)) for key in used]))
    return _as_events(task, extensions.facts.samples.names, cells, _peaks(cells, probability[:, 1], cut, reach))


def _atoms(problem: Problem, others: int) -> list[Fn]:
    atoms = problem.language.atoms(problem.task.objects, others) if others <= problem.language.others else []
    return [
        atom
        for atom in atoms
        if is_measure(atom, problem.task.measures) or (not others and (T in variables(atom) or atom.name == NAMED.name))
    ]


def _inputs(problem: Problem, extensions: Extensions, cells: Examples) -> dict[tuple[Fn, int], Floats]:
    """By atom and step from T. A measure of another object is the least over those in view."""
    rows = {SCENE: cells.scene} | dict(zip(problem.task.objects, cells.tracks, strict=True))
    inputs = {
        (item.atom, shift): np.where(
            item.greatest == MISSING, np.nan if is_measure(item.atom, problem.task.measures) else 0, item.greatest
        )
        for shift in (0, *(() if problem.task.lasting else problem.language.shifts))
        for item in extensions.of(_atoms(problem, 0), rows | {T: cells.time + shift})
    }
    if atoms := _atoms(problem, 1):
        tracks, starts, lengths = extensions.facts.samples.in_view(cells.scene, cells.time)
        cell, position = ranges(starts, lengths)
        others = {name: column[cell] for name, column in (rows | {T: cells.time}).items()} | {
            OTHERS[0]: tracks[position]
        }
        is_other = np.all([others[name] != others[OTHERS[0]] for name in problem.task.objects], axis=0)
        for item in extensions.of(atoms, others):
            inputs[item.atom, 0] = least = np.full(len(cells), np.nan)
            np.fmin.at(least, cell, np.where((item.least != MISSING) & is_other, item.least, np.nan))
    return inputs


def _peaks(examples: Examples, probability: Floats, cut: float, reach: int) -> Ints:
    return unsuppressed(examples, np.flatnonzero(probability > cut), Suppression(reach, probability.take))


def _as_events(task: Task, names: Sequence[str], cells: Examples, chosen: Ints) -> Events:
    keys, first = [column[chosen] for column in (cells.scene, *cells.tracks)], cells.time[chosen]
    keys, first, last = runs(keys, first) if task.lasting else (keys, first, first)
    events = []
    for start, end, index, *tracks in zip(first.tolist(), last.tolist(), *keys, strict=True):
        scene, objects = task.scenes[index], [names[track] for track in tracks]
        frames = scene.clock.span(start, end) if task.lasting else (scene.clock.frame(start),) * 2
        orders = [objects, objects[::-1]] if task.both_orders else [objects]
        events += [Event.of(scene.name, task.event, order, *frames) for order in orders]
    return events
