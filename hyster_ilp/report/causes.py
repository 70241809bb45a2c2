"""Where each mistake comes from: its clause, and its cause."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.errors import counted
from hyster_ilp.explanation.clauses import positive_atoms
from hyster_ilp.explanation.quantities import FAILS, shortfall
from hyster_ilp.explanation.thresholds import Check
from hyster_ilp.report.findings import Findings
from hyster_ilp.report.readings import Reader, Reading, Request
from hyster_ilp.report.rows import Row
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.matching import FALSE_ALARM, MISS, Matching, Mistake, grouped_by_scene

LOST, WRONG_OBJECT, EARLY, LATE, CONDITION = "tracking lost", "wrong object", "early", "late", "a condition"
FEW_OBJECTS = 6  # in a scene with more, it is no news that some are out of view
_NEARLY = 3  # tolerances, within which a miss and a false alarm are one event at the wrong time
_STEPS_EACH_WAY = 5  # at most, of those within tolerance, among which a missed instant's nearest miss is sought
_LOOKS = 9  # how many of a mistake's steps say whether tracking was lost

Edges = dict[tuple[str, tuple[str, ...], str, int], int]  # by scene, objects, side and frame, an event's length


class Cause(NamedTuple):
    kind: str
    detail: str
    clause: str = ""  # the one that fired, or that came nearest
    condition: str = ""  # where that is the kind


def causes(findings: Findings, event: str) -> list[Cause]:
    """For each of the event's mistakes. Lost tracking goes before a wrong object, and that before a wrong time."""
    mistakes, matching = findings.mistakes[event], findings.matchings[event]
    places = {scene.name: place for place, scene in enumerate(findings.scenes)}
    blamed = _blamed(findings, mistakes, places)
    others = {  # those among which a mistake of each kind may have its counterpart
        MISS: grouped_by_scene(own.event for own in mistakes if own.kind == FALSE_ALARM),
        FALSE_ALARM: grouped_by_scene(own.event for own in mistakes if own.kind == MISS),
    }
    edges = {MISS: _edges(findings.events, matching), FALSE_ALARM: _edges(findings.labels, matching)}
    found = []
    for mistake, (cause, lacks_value) in zip(mistakes, blamed, strict=True):
        own, place = mistake.event, places[mistake.event.scene]
        rivals = others[mistake.kind].get(own.scene, [])
        better = (
            (_lost(findings, place, own, lacks_value) if mistake.kind == MISS else None)
            or _wrong_object(mistake, rivals, matching)
            or (_wrong_edge(mistake, edges[mistake.kind], matching) if matching.lasting else None)
            or (None if matching.lasting else _wrong_time(mistake, rivals, matching, findings.scenes[place]))
        )
        found.append(better._replace(clause=cause.clause) if better else cause)
    return found


# ---- Tracking, objects and times


def _lost(findings: Findings, place: int, event: Event, lacks_value: bool) -> Cause | None:
    """One of its own objects is mostly untracked. So may any other be, if the condition that fails has no value."""
    scene, samples = findings.scenes[place], findings.model.facts.samples
    reader = findings.readers.get((event.event, len(event.objects)))
    frames = np.linspace(event.start, event.end, _LOOKS)
    times = np.rint((frames - scene.clock.first) / scene.clock.step).astype(np.int64)
    times += reader.ways[0].lead if reader and reader.ways else 0
    suspects = scene.objects if lacks_value and len(scene.objects) <= FEW_OBJECTS else ()
    for name in (own for own in (*event.objects, *suspects) if own in scene.objects):
        track = np.full(_LOOKS, samples.first_track[place] + scene.objects.index(name))
        if samples.seen[samples.slot(track, times)].mean() < 0.5:
            return Cause(LOST, f"{name} is not tracked")
    return None


def _wrong_object(mistake: Mistake, rivals: Events, matching: Matching) -> Cause | None:
    own, slack = mistake.event, 0 if matching.lasting else matching.tolerance
    middle = (own.start + own.end) / 2 if matching.lasting else own.start
    for rival in rivals if own.objects else ():
        is_related = len(own.objects) == 1 or not set(own.objects).isdisjoint(rival.objects)
        is_then = rival.start - slack <= middle <= rival.end + slack
        if is_then and is_related and matching.identity(rival) != matching.identity(own):
            verb = "detected" if mistake.kind == MISS else "labelled"
            return Cause(WRONG_OBJECT, f"it is {verb} for {', '.join(rival.objects)}")
    return None


def _edges(events: Events, matching: Matching) -> Edges:
    own = (event for event in events if event.event == matching.event)
    return {
        (event.scene, matching.identity(event), side, frame): event.end - event.start + 1
        for event in own
        for side, frame in (("start", event.start), ("end", event.end))
    }


def _wrong_edge(mistake: Mistake, edges: Edges, matching: Matching) -> Cause | None:
    """The stretch adjoins what the other side has, at one end only, and is no longer than that."""
    own, who = mistake.event, (mistake.event.scene, matching.identity(mistake.event))
    following, preceding = edges.get((*who, "start", own.end + 1), 0), edges.get((*who, "end", own.start - 1), 0)
    if bool(following) == bool(preceding) or mistake.samples > following + preceding:
        return None
    kind = LATE if bool(following) == (mistake.kind == MISS) else EARLY
    return Cause(kind, f"it {'starts' if following else 'ends'} {kind} by {counted(mistake.samples, 'frame')}")


def _wrong_time(mistake: Mistake, rivals: Events, matching: Matching, scene: Scene) -> Cause | None:
    own = mistake.event
    gaps = [rival.start - own.start for rival in rivals if matching.identity(rival) == matching.identity(own)]
    if not gaps or abs(gap := min(gaps, key=abs)) > _NEARLY * max(matching.tolerance, scene.clock.step):
        return None
    kind = LATE if (gap > 0) == (mistake.kind == MISS) else EARLY
    return Cause(kind, f"it is detected {kind} by {counted(abs(gap), 'frame')}")


# ---- Conditions


def _blamed(findings: Findings, mistakes: Sequence[Mistake], places: dict[str, int]) -> list[tuple[Cause, bool]]:
    """For each mistake, the condition that decides it, and whether that has no value."""
    found = [(Cause(CONDITION, "no rule is about these objects"), False)] * len(mistakes)
    for key, reader in findings.readers.items():
        numbers = [number for number, own in enumerate(mistakes) if (own.event.event, len(own.event.objects)) == key]
        if not numbers or all(way.ends for way in reader.ways):
            continue
        requests = [_request(findings, mistakes[number], places, reader) for number in numbers]
        readings = list(reader.read(requests))
        margins = np.array(
            [own.margin + (np.inf if way.ends else 0) for own, way in zip(readings, reader.ways, strict=True)]
        )
        start = 0
        for number, request in zip(numbers, requests, strict=True):
            own = np.nan_to_num(margins[:, start : start + len(request.times)], nan=np.inf)
            way, at = map(int, np.unravel_index(own.argmin(), own.shape))
            found[number] = _deciding(mistakes[number].kind, reader, way, readings[way], start + at)
            start += len(request.times)
    return found


def _request(findings: Findings, mistake: Mistake, places: dict[str, int], reader: Reader) -> Request:
    """A stretch is judged at its middle, and an instant at the nearest steps that would count, the nearest first."""
    event, place = mistake.event, places[mistake.event.scene]
    clock, lasts = findings.scenes[place].clock, findings.lasts(event.event)
    middle = round(((event.start + event.end) // 2 - clock.first) / clock.step)
    reach = 0 if lasts or mistake.kind == FALSE_ALARM else min(int(findings.tolerance / clock.step), _STEPS_EACH_WAY)
    times = np.array(sorted(range(-reach, reach + 1), key=abs)) + middle
    return Request(place, event.objects, times.clip(0, clock.count - 1))


def _deciding(kind: str, reader: Reader, way: int, reading: Reading, at: int) -> tuple[Cause, bool]:
    """For a miss, the condition that fails by most. For a false alarm, the one that holds by least."""
    place, is_miss = reader.places[way], kind == MISS
    if (reading.margin[at] < 0) == is_miss:
        detail = "its conditions hold, but that does not give this event" if is_miss else "it has not ended"
        return Cause(CONDITION, detail, place, detail), False
    options = [
        (_distance(row, values[at], is_miss), row, _lacks_value(row, values[at]))
        for row, values, passes in zip(reader.rows[way], reading.values, reading.passes, strict=True)
        if passes[at] != is_miss and not row.worth and (isinstance(row.source, Check) or not row.source.ends)
    ]
    if not options:
        detail = "its conditions do not hold together" if is_miss else "every condition holds"
        return Cause(CONDITION, detail, place, detail), False
    lacks_value = any(own[2] for own in options)
    _, row, _ = (max if is_miss else min)(options, key=lambda own: own[0])
    return Cause(CONDITION, f"{'it fails' if is_miss else 'it passes'}: {row.text}", place, row.text), lacks_value


def _distance(row: Row, value: float, is_miss: bool) -> float:
    """How far it is from turning. A peak or a bout fails whenever its thresholds do, so it is blamed last."""
    if isinstance(row.source, Check):
        return 0 if row.source.operation and is_miss else np.inf
    return FAILS if np.isnan(value) else float(shortfall(value, row.source.value))


def _lacks_value(row: Row, value: float) -> bool:
    if isinstance(row.source, Check):
        return any(atom.name == "on_camera" for atom in positive_atoms(row.source.body))
    return bool(np.isnan(value)) and not row.is_score
