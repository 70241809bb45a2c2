"""Columns of the tracks that say what the labels say, under another name. A rule that read one would learn nothing."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Sequence
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Ints, changes, ranges
from hyster_ilp.base.errors import warn
from hyster_ilp.scene.columns import without_columns
from hyster_ilp.scene.events import Events, coded_stretches, is_lasting
from hyster_ilp.scene.scene import Scene

_COINCIDES = 0.95  # the least agreement each way. Two coders of one behaviour seldom reach it, and a copy does.
_MOST_CATEGORIES = 32  # a column with more is a measurement, or else it numbers the bouts
_ROWS_TO_JUDGE_BY = 2000  # of each scene, in telling a measurement from a category at a glance


class _Coverage(NamedTuple):
    """Where the labels lie among the rows of all the scenes, laid end to end."""

    rows: Ints  # those under a label, or in reach of an instant
    unit: Ints  # for each of them, what must be flagged at least once: the row itself, or its instant
    far: Bools  # for every row, whether it was coded and is clear of the labels and their edges


def without_restated_labels(
    scenes: Sequence[Scene], labels: Events, events: Collection[str], tolerance: float, keep: Collection[str] = ()
) -> list[Scene]:
    """Leave out, with a warning, each changing category or flag that coincides with the labels of one of the events.

    A column that only goes with an event more often than not stays, and so do measurements and the columns in `keep`.
    """
    coded = coded_stretches(labels)
    labelled = [scene for scene in scenes if scene.name in coded]
    names = sorted({name for scene in labelled for name in (*scene.states, *scene.numbers)}.difference(keep))
    candidates = [name for name in names if _may_be_category(name, labelled)]
    restating: dict[str, str] = {}
    for event in events if candidates else ():
        positives = [label for label in labels if label.event == event]
        coverages = list(_coverages(labelled, positives, coded, tolerance)) if positives else []
        for name in candidates:
            if name not in restating and _restates(name, labelled, coverages, len(positives)):
                restating[name] = event
    for name, event in restating.items():
        warn(
            f"Left out the column {name}, which coincides with the labels for {event}. "
            f"If it is known before anyone has labelled the tracks, add read.keep=[{name}]."
        )
    return [without_columns(scene, restating) if restating else scene for scene in scenes]


def _may_be_category(name: str, scenes: Sequence[Scene]) -> bool:
    """Text, whole numbers, or numbers with few values."""
    for values in (scene.numbers[name] for scene in scenes if name in scene.numbers):
        distinct = np.unique(values[:: len(values) // _ROWS_TO_JUDGE_BY + 1])
        if len(distinct) > _MOST_CATEGORIES and (distinct % 1 > 0).any():
            return False
    return True


def _restates(name: str, scenes: Sequence[Scene], coverages: Sequence[_Coverage], labels: int) -> bool:
    category, is_text = _categories(name, scenes)
    count = int(category.max()) + 1
    if count > max(_MOST_CATEGORIES, labels + 1) or not _ever_changes(category, scenes):
        return False
    for coverage in coverages:
        near, far = (np.bincount(category[rows], minlength=count) for rows in (coverage.rows, coverage.far))
        # With many categories, choosing each for its side would fit any labels. One of them must mean "no".
        is_on = near > far if count <= _MOST_CATEGORIES else np.arange(count) != far.argmax()
        if not is_text and min(is_on.sum(), (~is_on).sum()) > 1:
            continue  # a threshold on a count is a measurement
        found = len(np.unique(coverage.unit[is_on[category[coverage.rows]]]))
        recall = found / max(len(np.unique(coverage.unit)), 1)
        precision = near[is_on].sum() / max(near[is_on].sum() + far[is_on].sum(), 1)
        if min(recall, precision, far[~is_on].sum() / max(far.sum(), 1)) >= _COINCIDES:
            return True
    return False


def _categories(name: str, scenes: Sequence[Scene]) -> tuple[Ints, bool]:
    """For each row a number from 0 for its value, and whether any value is text. `1` is the same as text or number."""
    numbers: dict[object, int] = {}
    found = []
    for scene in scenes:
        values, inverse = np.unique(_by_row(name, scene), return_inverse=True)
        own = [numbers.setdefault(_as_value(value), len(numbers)) for value in values.tolist()]
        found.append(np.array(own, dtype=np.int64)[inverse])
    return np.concatenate(found), any(isinstance(value, str) and value for value in numbers)


def _by_row(name: str, scene: Scene) -> NDArray[Any]:
    if name in scene.numbers:
        return scene.numbers[name]
    if name in scene.states:
        return scene.states[name].astype(str)
    return np.array(scene.attributes.get(name) or [""] * len(scene.objects), dtype=str)[scene.owner]


def _as_value(cell: str | float) -> str | float:
    try:
        return "" if np.isnan(number := float(cell)) else number
    except ValueError:
        return cell


def _ever_changes(category: Ints, scenes: Sequence[Scene]) -> bool:
    """What never changes for an object, such as its kind, may well be why it does something."""
    scene = np.repeat(np.arange(len(scenes)), [len(own.owner) for own in scenes])
    owner = np.concatenate([own.owner for own in scenes])
    order = np.lexsort([owner, scene])
    return bool((changes(category[order]) & ~changes(scene[order], owner[order])).any())


def _coverages(
    scenes: Sequence[Scene], positives: Events, coded: dict[str, list[tuple[float, float]]], tolerance: float
) -> Iterator[_Coverage]:
    """One for each way to flag an event: on the rows of one of its objects, of all of them, or of everyone in view."""
    lasting, by_scene = is_lasting(positives), defaultdict(list)
    for label in positives:
        by_scene[label.scene].append(label)
    arity = max(len(label.objects) for label in positives)
    roles = [slice(role, role + 1) for role in range(arity)] + [slice(None)] * (arity > 1)
    for role in [*roles, None]:
        rows, units, far, rows_before, units_before = [], [], [], 0, 0
        for scene in scenes:
            spans = [
                (scene.objects.index(name), label.start, label.end if lasting else label.start)
                for label in by_scene[scene.name]
                for name in (scene.objects if role is None else label.objects[role])
                if name in scene.objects
            ]
            # A copy may be a step off at its edges, and a flag for an instant may stay on around it.
            edge = scene.clock.step if lasting else max(tolerance, scene.clock.step)
            unit, near = _rows_in(scene, spans, edge)
            under = np.unique(_rows_in(scene, spans, 0)[1]) if lasting else near
            is_far = np.zeros(len(scene.time), dtype=bool)
            is_far[_rows_in(scene, _for_everyone(scene, coded[scene.name]), 0)[1]] = True
            is_far[near] = False
            rows.append(under + rows_before)
            units.append(under + rows_before if lasting else unit + units_before)
            far.append(is_far)
            rows_before, units_before = rows_before + len(is_far), units_before + len(spans)
        yield _Coverage(np.concatenate(rows), np.concatenate(units), np.concatenate(far))


def _for_everyone(scene: Scene, stretches: list[tuple[float, float]]) -> list[tuple[int, float, float]]:
    return [(owner, *stretch) for owner, stretch in product(range(len(scene.objects)), stretches)]


def _rows_in(scene: Scene, spans: Sequence[tuple[int, float, float]], margin: float) -> tuple[Ints, Ints]:
    """The rows that lie in each span of an object, a first frame and a last: which span it is, and the row."""
    clock, (owner, first, last) = scene.clock, np.array(spans, dtype=float).reshape(-1, 3).T
    line = scene.owner * clock.count + scene.time
    order = np.argsort(line)
    low = np.clip((first - margin - clock.first) / clock.step, 0, clock.count - 0.5)
    high = np.clip((last + margin - clock.first) / clock.step, -0.5, clock.count - 1)
    start = np.searchsorted(line[order], owner * clock.count + low)
    stop = np.searchsorted(line[order], owner * clock.count + high, side="right")
    span, place = ranges(start, np.maximum(stop - start, 0))
    return span, order[place]
