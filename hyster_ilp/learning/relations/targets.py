"""The cells that a rule must tell apart, and how well some events among them fit the labels."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes
from hyster_ilp.learning.relations.world import PLACES, Rows, Test, World
from hyster_ilp.learning.table.cells import stretches_in_view
from hyster_ilp.learning.table.examples import Examples, count_labels, examples_among
from hyster_ilp.learning.task import Task
from hyster_ilp.scoring.folds import folds_of
from hyster_ilp.scoring.matching import Score

MOST_CELLS = 200_000  # past this, stretches with no label are sampled


@dataclass(frozen=True, eq=False)
class Target:
    """An instant has one positive cell: of those that would hit its label, the nearest in time."""

    task: Task
    examples: Examples
    rows: Rows  # a cell of a symmetric event has one for each order of its objects
    gate: Test | None  # what all the cells pass
    positive: Bools
    weight: Floats  # of a false alarm. It is 0 in positive cells, and in those that are not to be learned from
    counts_runs: bool = False  # whether a run of false alarms is one error, and nothing else is suppressed

    @property
    def head(self) -> tuple[str, ...]:
        return PLACES[: len(self.task.objects)]

    @cached_property
    def row_of_each_cell(self) -> Rows:
        """With the objects of a symmetric event in one order only."""
        return self.rows[::2] if self.task.symmetric else self.rows

    @cached_property
    def follows(self) -> Bools:
        """Whether the cell before is the same objects' previous step."""
        return ~changes(self.examples.binding, self.examples.time - np.arange(len(self.examples)))

    @cached_property
    def suppresses(self) -> Bools:
        """Whether the cell before, if it fires, keeps this one from being an onset."""
        return self.follows & (self.weight > 0) & (np.roll(self.weight, 1) > 0) if self.counts_runs else self.follows

    @property
    def is_sampled(self) -> bool:
        return bool(self.examples.weight.max() > 1)

    def onsets(self, fired: Bools) -> Bools:
        return fired & ~(self.suppresses & np.roll(fired, 1))

    def folds(self, count: int, others: Examples) -> list[Ints]:
        """The fold of each cell, and then that of each of some other cells of the same scenes."""
        own = self.examples
        label = np.append(np.where(self.positive, own.label, -1), np.full(len(others), -1))
        fold = folds_of(np.append(own.scene, others.scene), np.append(own.time, others.time), label, count)
        return np.split(fold, [len(own)])

    def only(self, cells: Bools) -> "Target":
        return replace(self, positive=self.positive & cells, weight=self.weight * cells)

    def score(self, events: Bools) -> Score:
        """As the scorer would, within the tolerance."""
        examples = self.examples
        hits = count_labels(examples.label[events])
        labels = round(examples.labels / examples.share_in_view) if examples.bouts else examples.labels
        return Score(hits, round(examples.weight[events].sum()) - hits, labels - hits)


def target_for(task: Task, world: World, gate: Test | None = None, most: int = MOST_CELLS) -> Target | None:
    """None if no label can be hit. A gate is about one of the event's objects."""
    admitted = None
    if gate:
        (name,) = gate.condition.objects
        holds = world.strength(gate.condition._replace(objects=PLACES[:1]), world.seen) >= gate.least
        admitted = PLACES.index(name), holds
    stretches = stretches_in_view(world.samples, len(task.objects), task.symmetric, admitted)
    if not len(stretches.scene):
        return None
    examples, offset = examples_among(task, world.samples, stretches, most)
    positive = examples.label >= 0
    if not positive.any():
        return None
    if not task.lasting:
        near = np.flatnonzero(positive)
        near = near[np.lexsort([abs(offset[near]), examples.label[near]])]
        positive[near[~changes(examples.label[near])]] = False
    cell: Ints = np.arange(len(examples))
    rows = Rows(cell, examples.scene, examples.time, dict(zip(PLACES, examples.tracks, strict=False)))
    if task.symmetric:
        first, second = examples.tracks
        tracks = {
            PLACES[0]: np.column_stack([first, second]).ravel(),
            PLACES[1]: np.column_stack([second, first]).ravel(),
        }
        rows = Rows(cell.repeat(2), rows.scene.repeat(2), rows.time.repeat(2), tracks)
    return Target(task, examples, rows, gate, positive, examples.weight * ~positive)
