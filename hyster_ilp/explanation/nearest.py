"""Finding where an event most nearly happens: NumPy shortlists the moments, and proofs rank them."""

from collections.abc import Iterator, Sequence
from heapq import nsmallest
from math import inf

import numpy as np

from hyster_ilp.base.arrays import Floats, changes
from hyster_ilp.engine.detection import batches
from hyster_ilp.engine.evaluation import SCENE, Table
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.splitting import NOW
from hyster_ilp.explanation.explanations import Explainer, Explanation, times_between
from hyster_ilp.explanation.gauges import Gauges
from hyster_ilp.explanation.proofs import FAILS
from hyster_ilp.logic.terms import Signature
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene

_SHORTLIST = 100  # choices of objects
_FOR_EACH = 4  # moments of one choice, so that a pair which a fluent blocks cannot fill the list
_LOOKED_AT = 200  # moments of one choice in each piece, of which most may be next to a detection
_UNRANKED = 2000  # moments to prove, where NumPy cannot rank them

Ranked = list[tuple[float, Event]]


class NearestMiss:
    """More than `tolerance` frames from any detection. With `objects` or a `frame`, only for those."""

    def __init__(
        self,
        explainer: Explainer,
        signature: Signature,
        detected: Events,
        objects: Sequence[str],
        frame: int | None,
        tolerance: float,
    ) -> None:
        self._explainer, self._objects, self._frame, self._tolerance = explainer, objects, frame, tolerance
        self._label = explainer.rules.assumptions.label(signature.name)
        self._symmetric = explainer.rules.is_symmetric(self._label)
        self._gauges = Gauges(explainer.rules, signature)
        self._ways = [way for way in self._gauges.ways if way.part != "end"]
        self._detected: dict[object, Events] = {}
        for event in (event for event in detected if event.event == self._label):
            self._detected.setdefault(self._key(event), []).append(event)

    def among(self, prepared: Sequence[Scene]) -> Explanation | None:
        best, least = None, inf
        for misfit, event in self._ranked(prepared) if self._ways else self._unranked(prepared):
            if misfit >= least:  # a proof can only find more that fails
                break
            found = self._explainer.at(event)
            if not found.detected and found.reasons[0].proof.margin < least:
                best, least = found, found.reasons[0].proof.margin
        return best

    def _ranked(self, prepared: Sequence[Scene]) -> Ranked:
        """Where every measured condition holds, an event or a fluent is in the way, and that counts as `FAILS`."""
        best: dict[object, Ranked] = {}
        limit = inf
        for facts, cells in self._cells(prepared):
            misfit = np.min([self._gauges.misfit(way, cells, facts, limit) for way in self._ways], axis=0)
            misfit[misfit == 0] = FAILS
            rows, seen = self._best_rows(cells, misfit, limit), set()
            for row, event in zip(rows, self._events(facts, cells, rows), strict=True):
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
        keys = [column[rows] for column in (cells[SCENE], *self._gauges.tracks(cells))]
        order, places = np.lexsort([misfit[rows], *keys]), np.arange(len(rows))
        firsts = np.maximum.accumulate(places * changes(*(key[order] for key in keys)))
        rows = rows[order[places - firsts < _LOOKED_AT]]
        return list(map(int, rows[np.argsort(misfit[rows], kind="stable")]))

    def _unranked(self, prepared: Sequence[Scene]) -> Ranked:
        pieces = list(self._cells(prepared))
        stride = sum(len(cells[SCENE]) for _, cells in pieces) // _UNRANKED + 1
        spread = (self._events(facts, cells, range(0, len(cells[SCENE]), stride)) for facts, cells in pieces)
        return [(0, event) for events in spread for event in events if self._is_new(event)]

    def _cells(self, prepared: Sequence[Scene]) -> Iterator[tuple[SceneFacts, Table]]:
        rules = self._explainer.rules
        for batch in batches(prepared):
            facts = SceneFacts(batch, rules.assumptions, rules.symbols)
            scene, time = facts.samples.times()
            if (frame := self._frame) is not None:
                near = [times_between(own.clock, frame - self._tolerance, frame + self._tolerance) for own in batch]
                starts, stops = np.array([(own.start, own.stop) for own in near])[scene].T
                scene, time = (column[(starts <= time) & (time < stops)] for column in (scene, time))
            named = [np.array([own == name for own in facts.samples.names]) for name in self._objects]
            for cells in self._gauges.cells(facts, scene, time, self._ways[0].lead if self._ways else 0):
                tracks, wanted = self._gauges.tracks(cells), np.ones(len(cells[SCENE]), dtype=bool)
                anywhere = self._symmetric or len(named) < len(tracks)
                for place, is_it in enumerate(named):
                    wanted &= np.any([is_it[own] for own in (tracks if anywhere else [tracks[place]])], axis=0)
                if wanted.any():
                    yield facts, {name: column[wanted] for name, column in cells.items()} if named else cells

    def _events(self, facts: SceneFacts, cells: Table, rows: Sequence[int]) -> Iterator[Event]:
        for row in rows:
            scene = facts.samples.scenes[cells[SCENE][row]]
            first, other, *_ = *(facts.samples.names[tracks[row]] for tracks in self._gauges.tracks(cells)), "", ""
            frame = scene.clock.frame(int(cells[NOW][row]))
            yield Event(scene.name, self._label, first, other, frame, frame)

    def _key(self, event: Event) -> object:
        return event.scene, frozenset(event.objects) if self._symmetric else event.objects

    def _is_new(self, event: Event) -> bool:
        near = self._detected.get(self._key(event), ())
        return not any(own.start - self._tolerance <= event.start <= own.end + self._tolerance for own in near)
