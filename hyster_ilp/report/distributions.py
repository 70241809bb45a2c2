"""For each threshold, the values that it is compared with: at an event's labels, and everywhere else."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import permutations

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes, ranges
from hyster_ilp.engine.joins.evaluation import SCENE, Table, joined
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.runs import numbered
from hyster_ilp.explanation.margins import Threshold, rows_of
from hyster_ilp.explanation.thresholds import NOW, Thresholds, Way
from hyster_ilp.scene.events import Event, Events, coded_stretches
from hyster_ilp.scene.stretches import Stretch, united, within
from hyster_ilp.scoring.matching import Matching

MOST_LABELLED, MOST_UNLABELLED = 200_000, 50_000  # cells; past that, they are sampled


@dataclass(frozen=True)
class Distribution:
    """In the rule's own integers, with NaN where there is no value."""

    way: Way
    threshold: Threshold
    labelled: Floats
    weights: Floats  # how much of what the score counts each of the labelled values stands for
    unlabelled: Floats
    is_sample: bool  # of the labelled ones


class Moments:
    """An event's labelled and unlabelled *cells*: a time, with objects for the event."""

    def __init__(self, thresholds: Thresholds, model: Model, labels: Events, matching: Matching) -> None:
        scenes, matching = model.facts.samples.scenes, matching.settled(labels)
        self.thresholds, self._model = thresholds, model
        self._coded, self._random = coded_stretches(labels), np.random.default_rng(0)
        places, arguments = {scene.name: place for place, scene in enumerate(scenes)}, thresholds.arguments
        own = [label for label in labels if label.event == matching.event and len(label.objects) == len(arguments)]
        rows, earlier = [], 0  # `earlier` numbers what a score counts: labels, or the steps of those that last
        for label in _as_counted([label for label in own if label.scene in places], bool(matching.lasting)):
            times = matching.steps_that_hit(label, clock := scenes[place := places[label.scene]].clock)
            frames = min(label.end, clock.last) - max(label.start, clock.first) + 1
            for order in permutations(label.objects) if matching.symmetric else [label.objects]:
                codes = [thresholds.coded(model, own, place, name) for own, name in zip(arguments, order, strict=True)]
                rows += [[earlier, frames, place, times.start, len(times), *codes]] * (-1 not in codes)
            earlier += len(times)
        table = np.array(rows, dtype=np.int64).reshape(-1, 5 + len(arguments))
        counted, in_frames, scene, starts, lengths, *columns = table.T
        source, time = ranges(starts, lengths)
        self._near = rows_of({SCENE: scene, **dict(zip(arguments, columns, strict=True))}, source) | {NOW: time}
        self._label = np.unique(
            counted[source] + (time - starts[source]) * bool(matching.lasting), return_inverse=True
        )[1]
        self._weight = in_frames[source] / lengths[source] if matching.lasting else np.ones(len(source))
        self._stride = len(source) // MOST_LABELLED + 1

    def labelled(self, way: Way) -> Table:
        """For each label, or each sample of one that lasts, the cell that comes nearest to the thresholds."""
        return rows_of(self._near, self._best_rows(way))

    def _best_rows(self, way: Way) -> Ints:
        rows = np.flatnonzero(self._label % self._stride == 0)
        rows = rows[self.thresholds.is_about(way, rows_of(self._near, rows), self._model)]
        if len(np.unique(self._label[rows])) == len(rows):
            return rows
        margins = self.thresholds.margins(way, rows_of(self._near, rows), self._model, only_thresholds=True)
        rows = rows[np.lexsort([margins, self._label[rows]])]
        return rows[changes(self._label[rows])]

    def unlabelled(self, way: Way) -> Table:
        """In the coded stretches, and only with objects that the rule is about."""
        samples = self._model.facts.samples
        scene, time = samples.times()
        coded = np.concatenate(
            [
                within(own.clock.frames(np.arange(own.clock.count)), self._coded.get(own.name, []))
                for own in samples.scenes
            ]
        )
        total = self.thresholds.cells_at(self._model, scene[coded], time[coded]).sum()
        kept = coded & (self._random.random(len(time)) * total < MOST_UNLABELLED)
        cells = joined(self.thresholds.cells(self._model, scene[kept], time[kept], way.lead), self._near)
        keys = numbered(list(joined([cells, self._near], self._near).values()))
        cells = rows_of(cells, ~np.isin(keys[: len(cells[SCENE])], keys[len(cells[SCENE]) :]))
        return rows_of(cells, self.thresholds.is_about(way, cells, self._model))

    def distributions(self) -> Iterator[Distribution]:
        """A threshold that comes more than once is drawn where it is under the fewest negations."""
        ways = self.thresholds.branches
        everywhere = sorted((own for way in ways for own in way.margin.thresholds), key=lambda own: own.depth)
        shown = {threshold.key: threshold for threshold in reversed(everywhere)}
        for way in ways:
            if not (thresholds := [own for own in way.margin.thresholds if shown[own.key] is own]):
                continue
            rows = self._best_rows(way)
            cells = joined([rows_of(self._near, rows), self.unlabelled(way)], self._near)
            for threshold in thresholds:
                labelled, others = np.split(self.thresholds.values(way, threshold, cells, self._model), [len(rows)])
                yield Distribution(
                    way, threshold, labelled, self._weight[rows] * self._stride, others, self._stride > 1
                )


def _as_counted(labels: Events, lasting: bool) -> Events:
    """A score counts a repeated label once, and so a frame in which two overlap."""
    if not lasting:
        return list(dict.fromkeys(labels))
    bouts: dict[Event, list[Stretch]] = {}
    for label in labels:
        bouts.setdefault(label._replace(start=0, end=0), []).append((label.start, label.end))
    return [like._replace(start=first, end=last) for like, own in bouts.items() for first, last in united(own)]
