"""Each condition's values over time, for the objects that a scene's labels and detections are about."""

from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.report.findings import Findings
from hyster_ilp.report.packing import reading_codes
from hyster_ilp.report.readings import Request
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Clock
from hyster_ilp.scene.stretches import within

_REACH = 400  # steps around a label or detection that are traced, where a whole scene is too much
_CLOSE = 3  # steps around an explained frame, which are never thinned
_VALUES_IN_A_PLACE = 3  # besides those of the rows: the time, and each clause's order and whether it holds


class Trace(NamedTuple):
    event: str
    objects: tuple[str, ...]
    times: Ints
    stride: int  # between most of the times


def planned(
    findings: Findings, place: int, events: Events, explained: Events, most_values: int
) -> tuple[list[Trace], int]:
    """The traces of one scene, thinned to about the limit, and how many values they have."""
    clock, about = findings.scenes[place].clock, _by_subject(findings, events)
    about = {(event, ()): [] for event, arity in findings.readers if not arity} | about
    width = {
        key: sum(len(rows) + _VALUES_IN_A_PLACE for rows in findings.readers[key[0], len(key[1])].rows) for key in about
    }
    every = np.arange(clock.count)
    is_small = sum(width.values()) * clock.count <= most_values
    times = {key: every if is_small or not key[1] else _around(own, clock, _REACH) for key, own in about.items()}
    stride = (sum(width[key] * len(times[key]) for key in about) - 1) // most_values + 1
    if stride > 1:
        close = _by_subject(findings, explained)
        times = {
            key: np.union1d(own[::stride], _around(close.get(key, []), clock, _CLOSE)) for key, own in times.items()
        }
    traces = [Trace(*key, own, stride) for key, own in times.items() if len(own)]
    return traces, sum(width[key] * len(times[key]) for key in about)


def columns(findings: Findings, traces: Mapping[int, Sequence[Trace]]) -> Iterator[tuple[int, Trace, list[Ints]]]:
    """By scene. The columns are the times, and then for each clause its order, whether it holds, and its rows."""
    for key, reader in findings.readers.items():
        own = [(place, one) for place, all_ in traces.items() for one in all_ if (one.event, len(one.objects)) == key]
        if not own:
            continue
        found: list[Ints] = []
        readings = reader.read([Request(place, trace.objects, trace.times) for place, trace in own])
        for reading, rows in zip(readings, reader.rows, strict=True):
            found += [reading.order, (reading.margin < 0).astype(np.int64)]
            found += [
                reading_codes(row.unit.real(values), passes)
                for row, values, passes in zip(rows, reading.values, reading.passes, strict=True)
            ]
        start = 0
        for place, trace in own:
            yield place, trace, [trace.times, *(column[start : start + len(trace.times)] for column in found)]
            start += len(trace.times)


def _by_subject(findings: Findings, events: Events) -> dict[tuple[str, tuple[str, ...]], list[Event]]:
    groups: dict[tuple[str, tuple[str, ...]], list[Event]] = {}
    for event in events:
        if reader := findings.readers.get((event.event, len(event.objects))):
            objects = tuple(sorted(event.objects)) if reader.orders[1:] else event.objects
            groups.setdefault((event.event, objects), []).append(event)
    return groups


def _around(events: Events, clock: Clock, reach: int) -> Ints:
    stretches = [
        ((own.start - clock.first) / clock.step - reach, (own.end - clock.first) / clock.step + reach) for own in events
    ]
    if not stretches:
        return np.zeros(0, dtype=np.int64)
    first, last = min(own for own, _ in stretches), max(own for _, own in stretches)
    times = np.arange(max(int(first), 0), min(int(last) + 1, clock.count))
    return times[within(times, stretches)]
