"""For each threshold, the values that it is compared with: at an event's labels, and everywhere else."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from hyster_ilp.base.arrays import Floats, changes, ranges
from hyster_ilp.engine.joins.evaluation import SCENE, Table, joined
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.runs import numbered
from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.margins import Threshold, rows_of
from hyster_ilp.explanation.thresholds import NOW, Thresholds, Way
from hyster_ilp.logic.terms import Signature
from hyster_ilp.scene.events import Events, coded_stretches
from hyster_ilp.scene.stretches import within
from hyster_ilp.scoring.matching import Matching

MOST_CELLS = 50_000  # on each side; past that, they are sampled


@dataclass(frozen=True)
class Distribution:
    """In the rule's own integers."""

    way: Way
    threshold: Threshold
    labelled: Floats
    unlabelled: Floats


class Moments:
    """An event's labelled and unlabelled *cells*: a time, with objects for the event. The scenes are all coded."""

    def __init__(self, clauses: Clauses, event: Signature, model: Model, labels: Events, matching: Matching) -> None:
        scenes, matching = model.facts.samples.scenes, matching.settled(labels)
        self.thresholds = Thresholds(clauses, event, labels, scenes)
        self._model, self._coded, self._random = model, coded_stretches(labels), np.random.default_rng(0)
        places, arguments = {scene.name: place for place, scene in enumerate(scenes)}, self.thresholds.arguments
        own = [label for label in labels if label.event == matching.event and len(label.objects) == event.arity]
        rows, earlier = [], 0  # `earlier` numbers what a score counts: labels, or the steps of those that last
        for label in (label for label in own if label.scene in places):
            times = matching.steps_that_hit(label, scenes[place := places[label.scene]].clock)
            for order in permutations(label.objects) if matching.symmetric else [label.objects]:
                codes = [
                    self.thresholds.coded(model, column, place, name)
                    for column, name in zip(arguments, order, strict=True)
                ]
                rows += [[earlier, place, times.start, len(times), *codes]] * (-1 not in codes)
            earlier += len(times)
        counted, scene, starts, lengths, *columns = np.array(rows, dtype=np.int64).reshape(-1, 4 + event.arity).T
        source, time = ranges(starts, lengths)
        self._near = rows_of({SCENE: scene, **dict(zip(arguments, columns, strict=True))}, source) | {NOW: time}
        self._label = np.unique(
            counted[source] + (time - starts[source]) * bool(matching.lasting), return_inverse=True
        )[1]

    def labelled(self, way: Way) -> Table:
        """For each label, or each sample of one that lasts, the cell that comes nearest to the thresholds."""
        rows = np.flatnonzero(self._label % (len(self._label) // MOST_CELLS + 1) == 0)
        cells = rows_of(self._near, rows)
        margins = self.thresholds.margins(way, cells, self._model, only_thresholds=True)
        order = np.lexsort([margins, self._label[rows]])
        return rows_of(cells, order[changes(self._label[rows][order])])

    def unlabelled(self, way: Way) -> Table:
        samples = self._model.facts.samples
        scene, time = samples.times()
        coded = [within(own.clock.frames(np.arange(own.clock.count)), self._coded[own.name]) for own in samples.scenes]
        total = self.thresholds.cells_at(self._model, scene, time).sum()
        kept = np.concatenate(coded) & (self._random.random(len(time)) * total < MOST_CELLS)
        cells = joined(self.thresholds.cells(self._model, scene[kept], time[kept], way.lead), self._near)
        keys = numbered(list(joined([cells, self._near], self._near).values()))
        return rows_of(cells, ~np.isin(keys[: len(cells[SCENE])], keys[len(cells[SCENE]) :]))

    def distributions(self) -> Iterator[Distribution]:
        """A threshold that comes more than once is drawn where it is under the fewest negations."""
        ways = self.thresholds.ways
        everywhere = sorted((own for way in ways for own in way.margin.thresholds), key=lambda own: own.depth)
        shown = {threshold.key: threshold for threshold in reversed(everywhere)}
        for way in ways:
            thresholds = [threshold for threshold in way.margin.thresholds if shown[threshold.key] is threshold]
            sides = (self.labelled(way), self.unlabelled(way)) if thresholds else ()
            for threshold in thresholds:
                labelled, unlabelled = (self.thresholds.values(way, threshold, cells, self._model) for cells in sides)
                yield Distribution(way, threshold, labelled[~np.isnan(labelled)], unlabelled[~np.isnan(unlabelled)])
