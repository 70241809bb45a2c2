"""The examples of a task: a *cell* for each choice of the event's objects and each time when they are in view."""

from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges
from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.engine.planning import plan
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.engine.splitting import NOW, Conditions
from hyster_ilp.engine.unfolding import Conjunction, Lookup
from hyster_ilp.engine.windows import find_runs
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.terms import Compare, Signature
from hyster_ilp.scene.events import coded_stretches
from hyster_ilp.scoring.matching import within

MAX_CELLS = 1_000_000  # past this, stretches are sampled: first those with no label
_ENOUGH_CELLS, _CELLS_IN_A_BOUT = 15_000, 4
_STRETCH = 256  # steps
_MISTIMED, _MISTIMED_WITHIN = 0.25, 4  # the share of a false alarm, and how many tolerances off it may be
_ON_CAMERA = Signature("on_camera", 2)


@dataclass(frozen=True, eq=False)
class Examples:
    """Cells are in the order of their objects, then of time. A symmetric event has each pair once."""

    scene: Ints
    tracks: list[Ints]
    time: Ints
    binding: Ints  # the same number for cells with the same objects
    label: Ints  # which label the cell would hit, or -1
    weight: Floats  # of a false alarm here: 0 where nothing was coded, over 1 where cells were sampled
    labels: int  # with those that no cell can hit
    mistimed: Bools  # near a label, but not within its tolerance
    mistimed_reach: int  # the most steps from such a cell to the label's own

    share: float = 1  # of the labelled stretches, those that were kept

    def __len__(self) -> int:
        return len(self.time)

    @property
    def reachable(self) -> int:
        """How many labels some cell can hit."""
        return count_labels(self.label)

    def only(self, cells: Ints) -> "Examples":
        label = self.label[cells]
        tracks, labels = [track[cells] for track in self.tracks], count_labels(label)
        return Examples(
            self.scene[cells],
            tracks,
            self.time[cells],
            self.binding[cells],
            label,
            self.weight[cells],
            labels,
            self.mistimed[cells],
            self.mistimed_reach,
            self.share,
        )

    def weights(self, cells: Ints, reach: float) -> Floats:
        """A mistimed event already costs a miss, and so is only part of a false alarm.

        That holds only where repeats are suppressed so far around it that the label cannot be hit as well.
        """
        if reach < self.mistimed_reach:
            return self.weight[cells]
        return self.weight[cells] * np.where(self.mistimed[cells], _MISTIMED, 1)

    def without_labels(self, labels: Ints) -> "Examples":
        """As if the cells of these labels had not been coded."""
        gone = np.isin(self.label, labels[labels >= 0])
        return replace(self, label=np.where(gone, -1, self.label), weight=self.weight * ~gone)


def spaced_out(examples: Examples, bouts: int) -> Examples:
    """Every so many cells of an event that lasts, where there are many. Neighbours in a bout say much the same."""
    stride = int(min(len(examples) / _ENOUGH_CELLS, examples.labels / (bouts * examples.share) / _CELLS_IN_A_BOUT))
    if stride < 2:
        return examples
    spaced = examples.only(np.flatnonzero((examples.time + examples.binding) % stride == 0))
    return spaced if spaced.labels else examples


def count_labels(label: Ints) -> int:
    """How many different labels there are among some cells' `label`."""
    return int(changes(np.sort(label[label >= 0])).sum())


def build_examples(task: Task, facts: SceneFacts) -> Examples:
    samples = facts.samples
    if not len(stretches := _stretches(task, facts)):
        raise HysterError(f"The tracks never show {counted(len(task.objects), 'object')} at once.")
    keys, first, last = stretches[:, :-2], stretches[:, -2], stretches[:, -1]
    binding = np.cumsum(changes(*keys.T)) - 1
    # One number line for all cells, on which labels find theirs by bisection.
    span = int(samples.steps.max()) + 1
    low, high, centre = _label_ranges(task, facts, keys, binding, span)

    starts, ends = binding * span + first, binding * span + last
    labelled = np.zeros(len(stretches), dtype=bool)
    touched = np.searchsorted(ends, low)
    labelled[ranges(touched, np.maximum(np.searchsorted(starts, high, side="right") - touched, 0))[1]] = True
    most = MAX_CELLS // (3 if task.lasting else 1)  # what lasts has several times the conditions
    weights = _sample(last - first + 1, labelled, most)
    share = min(most / max((last - first + 1)[labelled].sum(), 1), 1) if task.lasting else 1
    if share < 1:  # the labelled stretches alone are too many, so all are thinned alike
        weights = np.where(labelled, np.random.default_rng(1).random(len(labelled)) < share, weights * share)
    kept = np.flatnonzero(weights)
    source, time = ranges(first[kept], (last - first + 1)[kept])
    source = kept[source]

    line = binding[source] * span + time
    from_cell = np.searchsorted(line, low)
    cell_counts = np.maximum(np.searchsorted(line, high, side="right") - from_cell, 0)
    _report_unreachable(
        task, cell_counts == 0 if share == 1 else np.searchsorted(starts, high, side="right") <= touched
    )
    which, cells = ranges(from_cell, cell_counts)
    label = np.full(len(time), -1)
    if task.lasting:
        cells = np.unique(cells)
        label[cells] = np.arange(len(cells))
    else:
        nearest_last = np.argsort(-np.abs(time[cells] - centre[which]), kind="stable")
        label[cells[nearest_last]] = which[nearest_last]

    scene, *tracks = (column[source] for column in keys.T)
    weight = np.where(label >= 0, 1.0, weights[source] * _coded(task, scene, time))
    mistimed = np.zeros(len(time), dtype=bool)
    margin = int(np.ceil(_MISTIMED_WITHIN * task.tolerance / task.scenes[0].clock.step))
    if not task.lasting:
        first_near = np.searchsorted(line, np.maximum(low - margin, low // span * span))
        stop_near = np.searchsorted(line, np.minimum(high + margin, low // span * span + span - 1), side="right")
        near = ranges(first_near, np.maximum(stop_near - first_near, 0))[1]
        mistimed[near[label[near] < 0]] = True
    total = len(cells) if task.lasting else len(low)
    return Examples(
        scene, tracks, time, binding[source], label, weight, total, mistimed, margin + int(cell_counts.max()) - 1, share
    )


def every_cell(task: Task, facts: SceneFacts) -> Examples:
    """With no labels, and none left out."""
    stretches = _stretches(task, facts)
    source, time = ranges(stretches[:, -2], stretches[:, -1] - stretches[:, -2] + 1)
    scene, *tracks = stretches[source, :-2].T
    binding, nothing = np.cumsum(changes(scene, *tracks), dtype=np.int64), np.zeros(len(time))
    return Examples(scene, tracks, time, binding, np.full(len(time), -1), nothing, 0, nothing > 0, 0)


def in_view(task: Task) -> Conjunction:
    seen = tuple(Lookup(_ON_CAMERA, (variable,), NOW, ()) for variable in task.objects)
    if len(task.objects) < 2:
        return seen
    return (*seen, Compare(task.objects[0], "<" if task.symmetric else "!=", task.objects[1]))


def _stretches(task: Task, facts: SceneFacts) -> Ints:
    """Rows of a scene, tracks, and the first and last time that they are in view, cut to a bounded length."""
    domain = Conditions("", plan(in_view(task), [NOW], (), [NOW, *task.objects]), task.objects, task.name)
    starts = range(0, int(facts.samples.steps.max()), _STRETCH)
    rows = np.concatenate([find_runs(domain, facts, start, start + _STRETCH, _STRETCH) for start in starts])
    rows[:, -2:] += rows[:, :1] * _STRETCH
    return rows[np.lexsort(rows[:, :0:-1].T), 1:]


def _label_ranges(task: Task, facts: SceneFacts, keys: Ints, binding: Ints, span: int) -> tuple[Ints, Ints, Floats]:
    """For each label, where on the number line it can be hit, and its own time in steps."""
    samples = facts.samples
    bindings = dict(zip(map(tuple, keys.tolist()), binding.tolist(), strict=True))
    scenes = {scene.name: index for index, scene in enumerate(task.scenes)}
    tracks = {key: track for track, key in enumerate(zip(samples.scene_of.tolist(), samples.names, strict=True))}
    codes = facts.object_codes.tolist()
    rows = set()
    for label in task.positives:
        scene = scenes[label.scene]
        own = [tracks[scene, name] for name in label.objects]
        if task.symmetric:
            own.sort(key=codes.__getitem__)
        clock = task.scenes[scene].clock
        rows.add(
            (
                bindings.get((scene, *own), -1),
                label.start - clock.first,
                label.end - clock.first,
                clock.step,
                scene,
                *own,
            )
        )
    number, start, end, step = np.array([row[:4] for row in sorted(rows)], dtype=float).T
    start, end = start + task.lead * step, end + task.lead * step
    slack = 1e-9 + (0 if task.lasting else task.tolerance)
    low = np.clip(np.ceil((start - slack) / step), 0, span - 1).astype(np.int64)
    high = np.clip(np.floor((end + slack) / step), -1, span - 2).astype(np.int64)
    offset = number.astype(np.int64) * span
    return offset + low, offset + high, start / step


def _sample(lengths: Ints, labelled: Bools, most: int) -> Floats:
    """A weight for each stretch. It is 0 for those that are left out."""
    room = max(most - lengths[labelled].sum(), most // 4)
    share = min(room / max(lengths[~labelled].sum(), 1), 1)
    chosen = np.random.default_rng(0).random(len(lengths)) < share
    return np.where(labelled, 1.0, chosen / share)


def _coded(task: Task, scene: Ints, time: Ints) -> Floats:
    coded, stretches = np.ones(len(time)), coded_stretches(task.labels)
    bounds = np.searchsorted(scene, np.arange(len(task.scenes) + 1)).tolist()
    for own, first, stop in zip(task.scenes, bounds, bounds[1:], strict=False):
        if not any(start <= own.clock.first and own.clock.last <= end for start, end in stretches[own.name]):
            # Near the edge of what was coded, an event may belong to a label that was never made.
            frames, slack = own.clock.frames(time[first:stop]), 0 if task.lasting else int(task.tolerance)
            around = (np.clip(frames + step, own.clock.first, own.clock.last) for step in (-slack, 0, slack))
            coded[first:stop] = np.all([within(near, stretches[own.name]) for near in around], axis=0)
    return coded


def _report_unreachable(task: Task, unreachable: Bools) -> None:
    if unreachable.all():
        raise HysterError(
            f"No label for {task.event} falls in frames where its objects are in view. "
            "Do the labels and the tracks count the same frames?"
        )
    if unreachable.any():
        warn(
            f"{unreachable.sum():,} of {counted(len(unreachable), 'label')} for {task.event} fall where their "
            "objects are not in view. No rule can find those."
        )
