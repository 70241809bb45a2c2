"""Labels on a clock that may restart with each half, period or quarter."""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints
from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.io.format import Coding
from hyster_ilp.io.pairing import paired, place_of
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import heading
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Clock, Scene

PERIODS = ("period", "half", "quarter", "period_id", "match_period")  # what their column is called
_PERIOD_IN_A_NAME = re.compile(r"(.*?)[ _-]*(?:match_)?(?:period(?:_id)?|half|quarter)[ _-]*([^\W_]+)", re.IGNORECASE)
_ORDINALS = {"first": 1, "second": 2, "third": 3, "fourth": 4}
_SHORTEST_PERIOD = 0.8  # of the mean: periods are about as long as each other


class _Period(NamedTuple):
    number: int
    first: int  # the frame at which its first label starts
    last: int
    coding: Coding
    clock: Clock


def period_number(name: object) -> int | None:
    """`2`, `2H`, `2nd` and `SecondHalf` are all 2."""
    text = heading(str(name))
    if digits := re.search(r"\d+", text):
        return int(digits[0])
    return next((number for word, number in _ORDINALS.items() if text.startswith(word)), None)


def paired_by_period(codings: Sequence[Coding], names: Sequence[str], settings: ReadingSettings) -> list[str | None]:
    """As `paired`, but where `match` has the scenes `match_half_1` and `match_half_2`, the period chooses."""
    recordings: dict[str, dict[int | None, str]] = defaultdict(dict)
    for name in names:
        if split := _PERIOD_IN_A_NAME.fullmatch(name):
            recordings[split[1] or "recording"][period_number(split[2])] = name
    if not recordings:
        return paired(codings, names, settings)
    of_a_period = {name for periods in recordings.values() for name in periods.values()}
    chooses = [bool(coding.period) and of_a_period.isdisjoint(coding.names) for coding in codings]
    mapped = {pair.partition(":")[2] for pair in settings.scenes}
    whole = list(dict.fromkeys([*recordings, *(name for name in names if name not in of_a_period or name in mapped)]))
    advice = {True: "", False: "If the clock restarts, give the labels a column period. "}
    found = {
        kind: iter(
            paired(
                [own for own, does in zip(codings, chooses, strict=True) if does == kind], among, settings, advice[kind]
            )
        )
        for kind, among in ((True, whole), (False, names))
        if kind in chooses
    }
    scenes = []
    for coding, kind in zip(codings, chooses, strict=True):
        scene = next(found[kind])
        if kind and scene and (periods := recordings.get(scene)):
            scene = periods.get(period_number(coding.period))
            if not (scene or settings.skip_unpaired):
                raise HysterError(
                    f"{place_of(coding)}: a label is in period {coding.period}, and the tracks have only "
                    f"{some(list(periods.values()))}. Pass over such labels with read.skip_unpaired=true."
                )
        scenes.append(scene)
    return scenes


def frames_of_period(scene: Scene, period: str) -> tuple[int, int] | None:
    """Its first and last frame, in tracks that run on through the periods and have a column for them."""
    column = next((own[name] for name in PERIODS for own in (scene.states, scene.numbers) if name in own), None)
    if column is None or (number := period_number(period)) is None:
        return None
    values, which = np.unique(column.astype(str), return_inverse=True)
    rows: Bools = np.array([period_number(value) == number for value in values])[which]
    times: Ints = scene.time[rows]
    return (scene.clock.frame(int(times.min())), scene.clock.frame(int(times.max()))) if len(times) else None


def on_running_clock(coding: Coding, scene: Scene, frames: Ints) -> Ints:
    """Move frames that count from the start of their period to where that period is in the tracks."""
    if not (len(frames) and coding.period and (span := frames_of_period(scene, coding.period))):
        return frames
    first, last = span
    for shifted in (frames, frames + first - scene.clock.zero):
        if ((shifted[:, 1] >= first - scene.clock.step) & (shifted[:, 0] <= last + scene.clock.step)).all():
            return shifted
    raise HysterError(
        f"{place_of(coding)}: the labels of period {coding.period} do not all fall in its frames, {first} to {last}, "
        "whether its clock restarts or runs on. Give their times on the tracks' clock."
    )


def refuse_restarts(placed: Iterable[tuple[Coding, Scene, Events]]) -> None:
    """A clock that restarts cannot be laid on tracks that do not say where. It puts later periods too early."""
    by_scene = defaultdict(list)
    for coding, scene, labels in placed:
        if (number := period_number(coding.period)) and not frames_of_period(scene, coding.period):
            starts = [label.start for label in labels]
            by_scene[scene.name].append(_Period(number, min(starts), max(starts), coding, scene.clock))
    for name, periods in by_scene.items():
        periods.sort(key=lambda period: period.number)
        for earlier, later in pairwise(periods):
            share_before = (later.number - periods[0].number) / (periods[-1].number - periods[0].number + 1)
            soonest = later.clock.first + _SHORTEST_PERIOD * share_before * (later.clock.last - later.clock.first)
            if earlier.number != later.number and later.first < max(earlier.last, soonest):
                raise HysterError(
                    f"{place_of(later.coding)}: the clock restarts in period {later.coding.period}, it seems, and "
                    f"scene {name} does not say where that begins. Give the tracks a column period. If the times "
                    "run on, delete that column from the labels."
                )
