"""The examples of a task: its cells, the labels that they would hit, and what a false alarm in each weighs."""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges
from hyster_ilp.base.errors import HysterError, counted, warn
from hyster_ilp.learning.table.cells import Stretches, stretches_in_view, track_ranks
from hyster_ilp.learning.table.sampling import sampled
from hyster_ilp.learning.task import Task
from hyster_ilp.scene.events import coded_stretches
from hyster_ilp.scene.scene import body_parts
from hyster_ilp.scene.stretches import within
from hyster_ilp.space import Samples

MAX_CELLS = 1_000_000  # past this, stretches are sampled: first those with no label
_WIDER_TABLE = 3  # times the conditions, for an event that lasts or has three objects
_WIDER_FOR_POSES = 10  # likewise, for an instant of several objects that have keypoints
# Before the cells of an instant are sampled, stretches are cut short, so that those with a label leave room for others.
_STEPS_IN_A_PIECE, _MOST_PIECES = 32, 500_000
_STEPS_AROUND_A_LABEL = 8  # are kept with it, to show whether a clause already held
# Neighbours in a bout say much the same, so cells are spaced out while there are this many, and this many in a bout.
_ENOUGH_CELLS, _CELLS_IN_A_BOUT = 15_000, 4
_MISTIMED, _MISTIMED_WITHIN = 0.25, 4  # the share of a false alarm, and how many tolerances off it may be


@dataclass(frozen=True, eq=False)
class Examples:
    """Cells are in the order of their objects, then of time. A symmetric event has each pair once.

    For an event that lasts, each cell of a bout is a label of its own.
    """

    scene: Ints
    tracks: list[Ints]
    time: Ints
    binding: Ints  # the same number for cells with the same objects
    label: Ints  # which label the cell would hit, or -1
    weight: Floats  # of a false alarm here: 0 where nothing was coded, over 1 where cells were sampled
    labels: int  # for an instant, with those that no cell can hit
    mistimed: Bools  # near a label, but not within its tolerance
    mistimed_reach: int  # the most steps from such a cell to the label's own
    bouts: int | None = None  # how many the labelled cells belong to, if the event lasts
    share_in_view: float = 1  # of the labelled steps of an event that lasts

    def __len__(self) -> int:
        return len(self.time)

    @cached_property
    def place(self) -> Ints:
        """The time on one line for all cells, on which cells with different objects are out of any reach."""
        return self.binding * 2**32 + self.time

    @property
    def reachable(self) -> int:
        """How many labels some cell can hit."""
        return count_labels(self.label)

    @property
    def unreachable(self) -> int:
        """The misses that no rule can avoid, in proportion to these cells."""
        return round(self.labels / self.share_in_view) - self.reachable

    def only(self, cells: Ints) -> "Examples":
        labels = count_labels(self.label[cells])
        return replace(
            self,
            scene=self.scene[cells],
            tracks=[track[cells] for track in self.tracks],
            time=self.time[cells],
            binding=self.binding[cells],
            label=self.label[cells],
            weight=self.weight[cells],
            labels=labels,
            mistimed=self.mistimed[cells],
            bouts=self.bouts and max(round(self.bouts * labels / self.labels), 1),
        )

    def weights(self, cells: Ints, reach: float) -> Floats:
        """A mistimed event already costs a miss, and so is only part of a false alarm.

        That holds only where repeats are suppressed so far around it that the label cannot be hit as well.
        """
        return (self.weight if reach < self.mistimed_reach else self._eased_weight).take(cells)

    @cached_property
    def _eased_weight(self) -> Floats:
        return self.weight * np.where(self.mistimed, _MISTIMED, 1)

    def without_labels(self, labels: Ints) -> "Examples":
        """As if the cells of these labels had not been coded."""
        gone = np.isin(self.label, labels[labels >= 0])
        return replace(self, label=np.where(gone, -1, self.label), weight=self.weight * ~gone)


def count_labels(label: Ints) -> int:
    """How many different labels there are among some cells' `label`."""
    return int(changes(np.sort(label[label >= 0])).sum())


class _Targets(NamedTuple):
    """Where each label can be hit, on one number line for all cells: `binding * span + time`."""

    low: Ints
    high: Ints
    time: Floats  # the label's own, in steps
    span: int

    def widened(self, steps: int) -> "_Targets":
        origin = self.low // self.span * self.span
        return self._replace(
            low=np.maximum(self.low - steps, origin), high=np.minimum(self.high + steps, origin + self.span - 1)
        )

    def cells(self, line: Ints) -> tuple[Ints, Ints]:
        """Each label with each of the cells on the line that would hit it."""
        first, stop = np.searchsorted(line, self.low), np.searchsorted(line, self.high, side="right")
        return ranges(first, np.maximum(stop - first, 0))


def build_examples(task: Task, samples: Samples) -> Examples:
    stretches = stretches_in_view(samples, len(task.objects), task.symmetric)
    if not len(stretches.scene):
        raise HysterError(f"The tracks never show {counted(max(len(task.objects), 1), 'object')} at once.")
    targets = _targets(task, samples, stretches)
    _report_unreachable(task, _overlaps(stretches, targets)[1] == 0)
    most = MAX_CELLS // (_WIDER_TABLE if task.lasting or len(task.objects) > 2 else 1)
    if not task.lasting and len(task.objects) > 1 and body_parts(task.scenes):
        most = MAX_CELLS // _WIDER_FOR_POSES
    examples, _ = _labelled(task, samples, stretches, targets, most)
    return _spaced_out(examples, examples.bouts) if examples.bouts else examples


def examples_among(task: Task, samples: Samples, stretches: Stretches, most: int) -> tuple[Examples, Floats]:
    """About `most` cells of these stretches at most, and for each the steps from its label's own time."""
    return _labelled(task, samples, stretches, _targets(task, samples, stretches), most)


def _labelled(
    task: Task, samples: Samples, stretches: Stretches, targets: _Targets, most: int
) -> tuple[Examples, Floats]:
    labelled, steps_in_view = _overlaps(stretches, targets)
    if not task.lasting and (count := int(stretches.lengths.sum())) > most:
        stretches = stretches.cut(max(_STEPS_IN_A_PIECE, count // _MOST_PIECES))
        labelled, _ = _overlaps(stretches, targets.widened(_STEPS_AROUND_A_LABEL))
    weights, share_kept = sampled(samples, stretches, labelled, most, task.lasting)
    kept = np.flatnonzero(weights)
    cells, source = _cells_of(stretches, kept)
    line = cells.binding * targets.span + cells.time

    which, hitting = targets.cells(line)
    label = np.full(len(cells), -1)
    if task.lasting:
        hitting = np.unique(hitting)
        label[hitting] = np.arange(len(hitting))
    else:
        nearest_last = np.argsort(-np.abs(cells.time[hitting] - targets.time[which]), kind="stable")
        label[hitting[nearest_last]] = which[nearest_last]
    weight = np.where(label >= 0, 1.0, weights[source] * _coded(task, cells.scene, cells.time))
    if not task.lasting:  # after a stretch that is left out, a clause that goes on holding would seem to start anew
        weight[(label < 0) & changes(source) & stretches.follow_one_of(weights == 0)[source]] = 0
    examples = replace(cells, label=label, weight=weight)

    if task.lasting:
        share_in_view = steps_in_view.sum() / np.maximum(targets.high - targets.low + 1, 0).sum()
        bouts = max(round(len(targets.low) * share_kept), 1)
        return replace(examples, labels=len(hitting), bouts=bouts, share_in_view=share_in_view), np.zeros(len(cells))
    margin = int(np.ceil(_MISTIMED_WITHIN * task.tolerance / task.scenes[0].clock.step))
    mistimed = np.zeros(len(cells), dtype=bool)
    mistimed[targets.widened(margin).cells(line)[1]] = True
    reach = margin + int(steps_in_view.max()) - 1
    examples = replace(examples, labels=len(targets.low), mistimed=mistimed & (label < 0), mistimed_reach=reach)
    return examples, cells.time - targets.time[label]


def every_cell(task: Task, samples: Samples) -> Examples:
    """With no labels, and none left out."""
    stretches = stretches_in_view(samples, len(task.objects), task.symmetric)
    return _cells_of(stretches, np.arange(len(stretches.scene)))[0]


def _cells_of(stretches: Stretches, kept: Ints) -> tuple[Examples, Ints]:
    """The cells of some stretches, with no labels, and the stretch that each is from."""
    source, time = ranges(stretches.first[kept], stretches.lengths[kept])
    source, nothing = kept[source], np.zeros(len(time))
    scene, tracks, binding = stretches.scene[source], [own[source] for own in stretches.tracks], stretches.binding
    return Examples(scene, tracks, time, binding[source], np.full(len(time), -1), nothing, 0, nothing > 0, 0), source


def _targets(task: Task, samples: Samples, stretches: Stretches) -> _Targets:
    keys = np.column_stack([stretches.scene, *stretches.tracks]).tolist()
    bindings = dict(zip(map(tuple, keys), stretches.binding.tolist(), strict=True))
    scenes = {scene.name: index for index, scene in enumerate(task.scenes)}
    tracks = {key: track for track, key in enumerate(zip(samples.scene_of.tolist(), samples.names, strict=True))}
    ranks, span, rows = track_ranks(samples).tolist(), int(samples.steps.max()) + 1, []
    for label in task.positives:
        scene = scenes[label.scene]
        objects, clock = [tracks[scene, name] for name in label.objects], task.scenes[scene].clock
        if task.symmetric:
            if task.both_orders and ranks[objects[0]] > ranks[objects[1]]:
                continue  # its mirror image stands for it
            objects.sort(key=ranks.__getitem__)
        delay = round(task.lead * clock.step)
        steps = task.matching.steps_that_hit(label._replace(start=label.start + delay, end=label.end + delay), clock)
        low, high = (steps[0], steps[-1]) if steps else (0, -1)
        origin = bindings.get((scene, *objects), -1) * span
        rows.append((origin + low, origin + high, (label.start + delay - clock.first) / clock.step))
    lows, highs, times = zip(*sorted(rows), strict=True)
    return _Targets(np.array(lows), np.array(highs), np.array(times), span)


def _overlaps(stretches: Stretches, targets: _Targets) -> tuple[Bools, Ints]:
    """Which stretches can hit a label, and for each label in how many cells."""
    starts, ends = (stretches.binding * targets.span + time for time in (stretches.first, stretches.last))
    first = np.searchsorted(ends, targets.low)
    label, stretch = ranges(first, np.maximum(np.searchsorted(starts, targets.high, side="right") - first, 0))
    shared = np.minimum(ends[stretch], targets.high[label]) - np.maximum(starts[stretch], targets.low[label]) + 1
    cell_counts = np.bincount(label, shared, len(targets.low)).astype(np.int64)
    return np.bincount(stretch, minlength=len(starts)) > 0, cell_counts


def _spaced_out(examples: Examples, bouts: int) -> Examples:
    """Every so many cells of an event that lasts, where there are many."""
    stride = int(min(len(examples) / _ENOUGH_CELLS, examples.labels / bouts / _CELLS_IN_A_BOUT))
    if stride < 2:
        return examples
    spaced = examples.only(np.flatnonzero((examples.time + examples.binding) % stride == 0))
    return replace(spaced, bouts=bouts) if spaced.labels else examples


def _coded(task: Task, scene: Ints, time: Ints) -> Floats:
    """1 for the cells in which an event would have been labelled, and 0 for the rest."""
    coded, stretches = np.ones(len(time)), coded_stretches(task.labels)
    bounds = np.searchsorted(scene, np.arange(len(task.scenes) + 1)).tolist()
    for recording, first, stop in zip(task.scenes, bounds, bounds[1:], strict=False):
        clock, marked = recording.clock, stretches[recording.name]
        if not any(start <= clock.first and clock.last <= end for start, end in marked):
            # Near the edge of what was coded, an event may belong to a label that was never made.
            frames, slack = clock.frames(time[first:stop]), 0 if task.lasting else int(task.tolerance)
            around = (np.clip(frames + step, clock.first, clock.last) for step in (-slack, 0, slack))
            coded[first:stop] = np.all([within(near, marked) for near in around], axis=0)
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
