"""Finding where an event most nearly happens: NumPy shortlists the moments, and proofs rank them."""

from collections.abc import Iterator, Sequence

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.reasoning.detection import batches
from hyster_ilp.reasoning.evaluation import SCENE
from hyster_ilp.reasoning.explanations import Explainer, Explanation, signatures_of, times_between
from hyster_ilp.reasoning.gauges import Gauges
from hyster_ilp.reasoning.scene_facts import SceneFacts
from hyster_ilp.reasoning.splitting import NOW
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene

_SHORTLIST = 24
_UNRANKED = 2000  # moments to prove, where NumPy cannot rank them
_LOOKED_AT = 400  # of each piece's best cells, of which most may be next to a detection


def nearest_miss(
    explainer: Explainer,
    prepared: Sequence[Scene],
    detected: Events,
    label: str,
    objects: Sequence[str],
    tolerance: float,
    frame: int | None = None,
) -> Explanation | None:
    """More than `tolerance` frames from any detection of it. With `objects` or a `frame`, only for those."""
    rules = explainer.rules
    signatures = signatures_of(rules, label)
    signature = next((own for own in signatures if own.arity == len(objects)), signatures[0])
    label = rules.assumptions.label(signature.name)
    key = frozenset if rules.is_symmetric(label) else tuple
    known: dict[object, Events] = {}
    for event in detected:
        if event.event == label:
            known.setdefault((event.scene, key(event.objects)), []).append(event)

    def is_new(event: Event) -> bool:
        near = known.get((event.scene, key(event.objects)), ())
        return not any(own.start - tolerance <= event.start <= own.end + tolerance for own in near)

    gauges = Gauges(rules, signature)
    search = _Search(gauges, label, objects, key is frozenset, frame, tolerance)
    found: dict[Event, float] = {}
    for batch in batches(prepared):
        for misfit, event in search.candidates(SceneFacts(batch, rules.assumptions, rules.symbols)):
            if is_new(event):
                found[event] = misfit
    if gauges.ways:
        ranked = sorted(found, key=found.__getitem__)
        # Where every measured condition holds, only a proof can say how much an event or a fluent is in the way.
        shortlist = [own for own in ranked if found[own]][:_SHORTLIST] + [own for own in ranked if not found[own]][
            :_SHORTLIST
        ]
    else:
        shortlist = list(found)[:: len(found) // _UNRANKED + 1]
    misses = (own for own in map(explainer.at, sorted(shortlist)) if not own.detected)
    return min(misses, key=lambda own: own.reasons[0].proof.margin, default=None)


class _Search:
    def __init__(
        self,
        gauges: Gauges,
        label: str,
        objects: Sequence[str],
        symmetric: bool,
        frame: int | None,
        tolerance: float,
    ) -> None:
        self._gauges, self._label, self._objects, self._symmetric = gauges, label, objects, symmetric
        self._frames = None if frame is None else (frame - tolerance, frame + tolerance)
        self._ways = [way for way in gauges.ways if way.part != "end"]

    def candidates(self, facts: SceneFacts) -> Iterator[tuple[float, Event]]:
        gauges, samples = self._gauges, facts.samples
        scene, time = samples.times()
        if self._frames:
            near = np.array(
                [(own.start, own.stop) for own in (times_between(one.clock, *self._frames) for one in samples.scenes)]
            )
            inside = (near[scene, 0] <= time) & (time < near[scene, 1])
            scene, time = scene[inside], time[inside]
        names = np.array(samples.names, dtype=object)
        for cells in gauges.cells(facts, scene, time, self._ways[0].lead if self._ways else 0):
            own = [names[tracks] for tracks in gauges.tracks(cells)]
            wanted = np.ones(len(cells[SCENE]), dtype=bool)
            for place, name in enumerate(self._objects):
                anywhere = self._symmetric or len(self._objects) < len(own)
                wanted &= np.any([column == name for column in (own if anywhere else own[place : place + 1])], axis=0)
            if not wanted.any():
                continue
            cells = {name: column[wanted] for name, column in cells.items()}
            misfit: Floats = np.zeros(wanted.sum())
            rows = np.arange(len(misfit))
            if self._ways:
                misfit = np.min([gauges.misfit(way, cells, facts) for way in self._ways], axis=0)
                order = np.argsort(misfit, kind="stable")
                met = order[misfit[order] == 0]
                rows = np.concatenate([met[:: len(met) // _LOOKED_AT + 1], order[len(met) :][:_LOOKED_AT]])
            for row in rows.tolist():
                where = samples.scenes[cells[SCENE][row]]
                first, other, *_ = *(names[tracks[row]] for tracks in gauges.tracks(cells)), "", ""
                frame = where.clock.frame(int(cells[NOW][row]))
                yield float(misfit[row]), Event(where.name, self._label, first, other, frame, frame)
