"""For each threshold, the values that it is compared with: at an event's labels, and everywhere else."""

from collections.abc import Iterator
from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges
from hyster_ilp.engine.evaluation import SCENE, Table
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.splitting import NOW
from hyster_ilp.explanation.explanations import times_between
from hyster_ilp.explanation.gauges import Gauge, Gauges, Way
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Signature
from hyster_ilp.scene.events import Events, coded_stretches
from hyster_ilp.scoring.matching import within

MOST_CELLS = 50_000  # on each side; past that, they are sampled


@dataclass(frozen=True)
class Distribution:
    """In the rule's own integers."""

    gauge: Gauge
    part: str  # "start" or "end", for an event that lasts
    labelled: Floats
    unlabelled: Floats


class Moments:
    """An event's labelled and unlabelled *cells*: a time, with objects for the event. The scenes are all coded."""

    def __init__(self, rules: Program, event: Signature, facts: SceneFacts, labels: Events, tolerance: float) -> None:
        self.gauges, self._facts, self._coded = Gauges(rules, event), facts, coded_stretches(labels)
        self._lasts, self._random = event in rules.lasting, np.random.default_rng(0)
        name, samples = rules.assumptions.label(event.name), facts.samples
        places = {scene.name: place for place, scene in enumerate(samples.scenes)}
        slack, rows = 0 if self._lasts else tolerance, []
        for label in (own for own in labels if own.event == name and len(own.objects) == event.arity):
            scene = samples.scenes[place := places[label.scene]]
            times = times_between(scene.clock, label.start - slack, label.end + slack)
            tracks = [samples.first_track[place] + scene.objects.index(own) for own in label.objects]
            rows.append([place, times.start, len(times), *tracks])
        scenes, starts, lengths, *tracks = np.array(rows, dtype=np.int64).reshape(-1, 3 + event.arity).T
        source, time = ranges(starts, lengths)
        orders = [tracks, tracks[::-1]] if rules.is_symmetric(name) and event.arity == 2 else [tracks]
        columns = [np.concatenate([order[place][source] for order in orders]) for place in range(event.arity)]
        self._near = self.gauges.table(np.tile(scenes[source], len(orders)), np.tile(time, len(orders)), columns)
        self._label = np.tile(np.arange(len(source)) if self._lasts else source, len(orders))

    def labelled(self, way: Way) -> Table:
        """For each label, or each sample of one that lasts, the cell that comes nearest to the thresholds."""
        rows = np.flatnonzero(self._label % (len(self._label) // MOST_CELLS + 1) == 0)
        cells = _rows(self._near, rows)
        gauged = replace(way, tests=[test for test in way.tests if test.gauges])
        order = np.lexsort([self.gauges.misfit(gauged, cells, self._facts), self._label[rows]])
        return _rows(cells, order[changes(self._label[rows][order])])

    def unlabelled(self, way: Way) -> Table:
        samples = self._facts.samples
        scene, time = samples.times()
        coded = [within(own.clock.frames(np.arange(own.clock.count)), self._coded[own.name]) for own in samples.scenes]
        cells_at_a_time = samples.in_view(scene, time)[2] ** len(way.objects)
        kept = np.concatenate(coded) & (self._random.random(len(time)) * cells_at_a_time.sum() < MOST_CELLS)
        pieces = list(self.gauges.cells(self._facts, scene[kept], time[kept], way.lead))
        if not pieces:
            return _rows(self._near, np.arange(0))
        cells = {name: np.concatenate([piece[name] for piece in pieces]) for name in self._near}
        return _rows(cells, ~np.isin(self._keys(cells), self._keys(self._near)))

    def distributions(self) -> Iterator[Distribution]:
        shown: set[object] = set()
        for way in self.gauges.ways:
            gauges = {gauge.threshold.key: gauge for gauge in reversed(way.gauges) if gauge.threshold.key not in shown}
            sides = (self.labelled(way), self.unlabelled(way)) if gauges else ()
            shown.update(gauges)
            for gauge in (gauge for gauge in way.gauges if gauge in gauges.values()):
                labelled, unlabelled = (self.gauges.values(gauge, cells, self._facts) for cells in sides)
                yield Distribution(gauge, way.part, labelled[~np.isnan(labelled)], unlabelled[~np.isnan(unlabelled)])

    def _keys(self, cells: Table) -> Ints:
        samples = self._facts.samples
        keys: Ints = cells[SCENE] * samples.steps.max() + cells[NOW]
        for tracks in self.gauges.tracks(cells):
            keys = keys * samples.track_count.max() + tracks - samples.first_track[cells[SCENE]]
        return keys


def _rows(table: Table, rows: Ints | Bools) -> Table:
    return {name: column[rows] for name, column in table.items()}
