"""Time budgets: how often, how long and how soon each event happens in each recording."""

from bisect import bisect_right
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import pairwise
from math import ceil, inf
from statistics import fmean, median
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.events import LABELLED, Events, is_lasting
from hyster_ilp.scene.scene import Clock
from hyster_ilp.scene.stretches import united
from hyster_ilp.scoring.matching import Objects, grouped_by_scene

Span = tuple[float, float]  # in frames, up to and without its end
MOST_BINS = 100_000  # of one recording


@dataclass(frozen=True)
class Recording:
    name: str
    objects: Sequence[str]
    clock: Clock
    has_length: bool  # whether the clock's last frame is the recording's, as it is with tracks


class Budget(NamedTuple):
    """One event of one set of objects, in a recording or a bin of it. An instant has no total, share or bout."""

    scene: str
    event: str
    object: str
    other: str
    third: str
    start: float
    end: float | None
    coded: float | None  # how much of the time from start to end
    count: int  # type: ignore[assignment]  # a tuple has a method of this name
    total: float | None
    share: float | None  # of the coded time
    mean: float | None
    median: float | None
    latency: float | None  # from `start` to the first


@dataclass(frozen=True)
class Ethogram:
    """One recording's bouts by event and objects. Each is a list of its pieces that lie in the coded time."""

    recording: Recording
    coded: list[Span]  # the last has no end if nothing says when the recording does
    bouts: dict[tuple[str, Objects], list[list[Span]]]
    lasting: dict[str, bool]  # whether each event is bouts, and not instants

    def time(self, frame: float, in_seconds: bool) -> float:
        clock = self.recording.clock
        return (frame - clock.zero) / clock.fps if in_seconds and clock.fps else frame


def ethograms(events: Events, recordings: Sequence[Recording]) -> list[Ethogram]:
    """Every event has a row in every recording, so that one that never happens there counts as 0."""
    by_event = defaultdict(list)
    for event in dict.fromkeys(events):
        by_event[event.event].append(event)
    by_event.pop(LABELLED, None)
    lasting = {name: is_lasting(by_event[name]) for name in sorted(by_event)}
    of_one = {name for name, own in by_event.items() if all(len(event.objects) == 1 for event in own)}
    by_scene, made = grouped_by_scene(dict.fromkeys(events)), []
    for recording in recordings:
        own = by_scene.get(recording.name, [])
        step = _step(recording.clock, own)
        coded = _coded(recording, own, step)
        spans: dict[str, dict[Objects, list[Span]]] = {
            name: {(one,): [] for one in recording.objects if name in of_one} for name in lasting
        }
        for event in own:
            if event.event != LABELLED:
                last = event.end if lasting[event.event] else event.start
                spans[event.event].setdefault(event.objects, []).append((event.start, last + step))
        bouts = {
            (name, objects): [pieces for bout in _joined(found) if (pieces := _pieces(bout, coded))]
            for name, by_objects in spans.items()
            for objects, found in sorted(by_objects.items()) or [((), [])]
        }
        made.append(Ethogram(recording, coded, bouts, lasting))
    return made


def _step(clock: Clock, events: Events) -> float:
    """What an event's last frame stands for: a whole step if the events were found on the tracks' samples."""
    frames = (frame for event in events if event.event != LABELLED for frame in (event.start, event.end))
    return 1 if any((frame - clock.first) % clock.step for frame in frames) else clock.step


def _coded(recording: Recording, events: Events, step: float) -> list[Span]:
    marked = united((event.start, event.end + step - 1) for event in events if event.event == LABELLED)
    clock = recording.clock
    return [(first, last + 1) for first, last in marked] or [
        (clock.first, clock.last + clock.step if recording.has_length else inf)
    ]


def _joined(spans: list[Span]) -> list[Span]:
    """Bouts that overlap are one. Those that only touch stay two."""
    bouts: list[Span] = []
    for start, end in sorted(spans):
        if bouts and start < bouts[-1][1]:
            bouts[-1] = (bouts[-1][0], max(end, bouts[-1][1]))
        else:
            bouts.append((start, end))
    return bouts


def _pieces(span: Span, coded: list[Span]) -> list[Span]:
    first, stop = (bisect_right(coded, (edge, inf)) for edge in span)
    pieces = ((max(span[0], start), min(span[1], end)) for start, end in coded[max(first - 1, 0) : stop])
    return [(start, end) for start, end in pieces if start < end]


def _length(spans: list[Span]) -> float:
    return sum(end - start for start, end in spans)


def budgets(ethogram: Ethogram, in_seconds: bool, bin_seconds: float | None = None) -> Iterator[Budget]:
    """A bout's time is shared out among the bins that it crosses. It counts, whole, in the one where it starts."""
    name, fps = ethogram.recording.name, ethogram.recording.clock.fps
    rate, bins = fps if in_seconds and fps else 1, _bins(ethogram, bin_seconds)
    starts = [start for start, _ in bins]
    coded = [_length(_pieces(own, ethogram.coded)) if ethogram.coded[-1][1] < inf else None for own in bins]
    for (event, objects), bouts in ethogram.bouts.items():
        begun: list[list[list[Span]]] = [[] for _ in bins]
        totals = [0.0] * len(bins)
        for bout in bouts:
            begun[bisect_right(starts, bout[0][0]) - 1].append(bout)
            for start, end in (part for piece in bout for part in _pieces(piece, bins)):
                totals[bisect_right(starts, start) - 1] += end - start
        lasts, (first, other, third, *_) = ethogram.lasting[event], (*objects, "", "", "")
        for (start, end), time, total, own in zip(bins, coded, totals, begun, strict=True):
            lengths = [_length(bout) / rate for bout in own if lasts]
            yield Budget(
                *(name, event, first, other, third),
                start=ethogram.time(start, in_seconds),
                end=ethogram.time(end, in_seconds) if end < inf else None,
                coded=None if time is None else time / rate,
                count=len(own),
                total=total / rate if lasts else None,
                share=total / time if lasts and time else None,
                mean=fmean(lengths) if lengths else None,
                median=median(lengths) if lengths else None,
                latency=(own[0][0][0] - start) / rate if own else None,
            )


def _bins(ethogram: Ethogram, seconds: float | None) -> list[Span]:
    """From where the coding starts to where it ends, or else past the last bout."""
    first, end, recording = ethogram.coded[0][0], ethogram.coded[-1][1], ethogram.recording
    if seconds is None:
        return [(first, end)]
    if not recording.clock.fps:
        raise HysterError(f"Bins are in seconds, and {recording.name} has no frame rate. Give it, as in read.fps=30.")
    ends = (own[-1][-1][1] for own in ethogram.bouts.values() if own)
    width = seconds * recording.clock.fps
    count = ((end if end < inf else max(ends, default=first)) - first) / width
    if count > MOST_BINS:
        raise HysterError(f"{recording.name} would have over {MOST_BINS:,} bins of {seconds:g} s. Make them longer.")
    edges = [round(first + width * number, 6) for number in range(max(ceil(round(count, 9)), 1) + 1)]
    return [(start, min(stop, end)) for start, stop in pairwise(edges)]
