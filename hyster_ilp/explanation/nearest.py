"""Finding where an event most nearly happens: NumPy shortlists the moments, and proofs rank them."""

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from math import inf

import numpy as np

from hyster_ilp.base.arrays import Floats, changes
from hyster_ilp.engine.detection import batches
from hyster_ilp.engine.joins.evaluation import SCENE, Table
from hyster_ilp.engine.model import Model
from hyster_ilp.explanation.explanations import Explainer, Explanation, times_between
from hyster_ilp.explanation.margins import rows_of
from hyster_ilp.explanation.quantities import FAILS
from hyster_ilp.explanation.thresholds import NOW, Thresholds
from hyster_ilp.logic.terms import Signature
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene

_SHORTLIST = 100  # choices of objects
_FOR_EACH = 4  # moments of one choice that are proved
_LOOKED_AT = 200  # moments of one choice in each piece, of which most may be next to a detection
_MOST_CELLS = 50_000_000  # in a batch of scenes, which take some seconds. Past that, times are taken at a stride

Ranked = list[tuple[float, Event]]


class NearestMiss:
    """More than `tolerance` frames from any detection. With `objects` or a `frame`, only for those."""

    def __init__(
        self,
        explainer: Explainer,
        prepared: Sequence[Scene],
        signature: Signature,
        detected: Events,
        objects: Sequence[str],
        frame: int | None,
        tolerance: float,
    ) -> None:
        self._explainer, self._prepared = explainer, prepared
        self._objects, self._frame, self._tolerance = objects, frame, tolerance
        self._label = explainer.rules.assumptions.label(signature.name)
        self._symmetric = explainer.rules.is_symmetric(self._label)
        self._thresholds = Thresholds(explainer.clauses, signature, detected, prepared)
        self._ways = [way for way in self._thresholds.ways if not way.ends]
        self._detected: dict[object, Events] = {}
        for event in (event for event in detected if event.event == self._label):
            self._detected.setdefault(self._key(event), []).append(event)

    def found(self) -> Explanation | None:
        best, least, ranked = None, inf, self._ranked()
        shortlisted = {event.scene for _, event in ranked}
        self._explainer.focus_on([scene for scene in self._prepared if scene.name in shortlisted])
        for misfit, event in ranked:
            if misfit >= least:  # a proof can only find more that fails
                break
            found = self._explainer.at(event)
            if not found.detected and found.reasons[0].proof.margin < least:
                best, least = found, found.reasons[0].proof.margin
        return best

    def _ranked(self) -> Ranked:
        """Where every condition holds and yet nothing is detected, something else is in the way: that is `FAILS`."""
        best: dict[object, Ranked] = {}
        limit = inf
        for model, cells in self._cells() if self._ways else ():
            misfit = np.min([self._thresholds.margins(way, cells, model, limit) for way in self._ways], axis=0)
            misfit[misfit <= 0] = FAILS
            seen = set()
            for row in self._best_rows(cells, misfit, limit):
                event = self._event(model, cells, row)
                if self._is_new(event):
                    seen.add(key := self._key(event))
                    best[key] = nsmallest(_FOR_EACH, [*best.get(key, ()), (float(misfit[row]), event)])
                    if len(seen) > _SHORTLIST:
                        break
            if len(best) > _SHORTLIST:
                best = dict(nsmallest(_SHORTLIST, best.items(), key=lambda item: item[1][0]))
                limit = max(own[0][0] for own in best.values())
        return sorted(found for own in best.values() for found in own)

    def _best_rows(self, cells: Table, misfit: Floats, limit: float) -> list[int]:
        """The best first, with only so many for each choice of objects."""
        rows = np.flatnonzero(misfit < limit)
        keys = [cells[name][rows] for name in (SCENE, *self._thresholds.arguments)]
        order, places = np.lexsort([misfit[rows], *keys]), np.arange(len(rows))
        firsts = np.maximum.accumulate(places * changes(*(key[order] for key in keys)))
        rows = rows[order[places - firsts < _LOOKED_AT]]
        return list(map(int, rows[np.argsort(misfit[rows], kind="stable")]))

    def _cells(self) -> Iterator[tuple[Model, Table]]:
        thresholds, arguments = self._thresholds, self._thresholds.arguments
        for batch in batches(self._prepared):
            model = self._explainer.model(batch)
            scene, time = model.facts.samples.times()
            if (frame := self._frame) is not None:
                near = [times_between(own.clock, frame - self._tolerance, frame + self._tolerance) for own in batch]
                starts, stops = np.array([(own.start, own.stop) for own in near])[scene].T
                scene, time = (column[(starts <= time) & (time < stops)] for column in (scene, time))
            stride = int(thresholds.cells_at(model, scene, time).sum()) // _MOST_CELLS + 1
            anywhere = self._symmetric or len(self._objects) < len(arguments)
            named = [  # for each object that is asked about, its columns and its code there in each scene
                {
                    argument: np.array([thresholds.coded(model, argument, own, name) for own in range(len(batch))])
                    for argument in (arguments if anywhere else [arguments[place]])
                }
                for place, name in enumerate(self._objects)
            ]
            for cells in thresholds.cells(model, scene[::stride], time[::stride], self._ways[0].lead):
                for columns in named:
                    is_it = [cells[argument] == codes[cells[SCENE]] for argument, codes in columns.items()]
                    cells = rows_of(cells, np.any(is_it, axis=0))
                if len(cells[SCENE]):
                    yield model, cells

    def _event(self, model: Model, cells: Table, row: int) -> Event:
        scene = model.facts.samples.scenes[cells[SCENE][row]]
        frame = scene.clock.frame(int(cells[NOW][row]))
        return Event.of(scene.name, self._label, self._thresholds.names(model, cells, row), frame, frame)

    def _key(self, event: Event) -> object:
        return event.scene, frozenset(event.objects) if self._symmetric else event.objects

    def _is_new(self, event: Event) -> bool:
        near = self._detected.get(self._key(event), ())
        return not any(own.start - self._tolerance <= event.start <= own.end + self._tolerance for own in near)
