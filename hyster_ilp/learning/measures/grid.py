"""The times and objects at which measures are sampled.

A *piece* is a stretch of time of one choice of objects, with a margin on each side for windows to look into. Pieces lie
end to end on one line of *samples*, a few steps apart. Every few samples, one in view is a *row*: an example.
"""

from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges
from hyster_ilp.learning.table.cells import Stretches, stretches_in_view
from hyster_ilp.learning.table.sampling import chances
from hyster_ilp.learning.task import Task
from hyster_ilp.scene.events import coded_stretches
from hyster_ilp.scene.scene import Scene, body_parts
from hyster_ilp.scene.stretches import united, within
from hyster_ilp.space import Samples
from hyster_ilp.space.measures.cells import Cells

# Neighbouring steps say much the same, so rows are spaced out while there are this many, and this many in a bout.
_ENOUGH_ROWS, ROWS_IN_A_BOUT = 15_000, 4
_SAMPLES_IN_A_ROW = 3
MOST_ROWS = 60_000  # past this, pieces are sampled: first those with no label
_SCENES_FOR_JITTER, _ROWS_FOR_JITTER, _RUN_FOR_JITTER = 10, 5000, 50  # the rows of a scene are taken in runs
_JITTERY = 0.8  # smooth motion gives 0.5, and pure noise 1
_RIGID = 0.01  # of the centre's moves. A keypoint that moves less about the centre shows only rounding
_MOST_SAMPLES_OF_JITTER = 240_000  # each measure keeps a value for each
_UNLABELLED_SHARE = 0.4  # of the room is always theirs
_MARGINS_IN_A_PIECE, _FEWEST_ROWS_IN_A_PIECE = 16, 256


@dataclass(frozen=True, eq=False)
class Grid:
    cells: Cells  # of the samples
    spacing: int  # steps from one sample to the next
    stride: int  # steps from one row to the next
    sample: Ints  # this and the rest are by row
    weight: Floats  # 0 in margins and where nothing was coded, and over 1 where pieces were sampled
    labelled: dict[str, Bools]  # by event
    share_in_view: dict[str, float]  # of each event's labelled steps

    @cached_property
    def scene(self) -> Ints:
        return self.cells.scene[self.sample]

    @cached_property
    def time(self) -> Ints:
        return self.cells.time[self.sample]

    @cached_property
    def place(self) -> Ints:
        """Rows that follow each other in time have consecutive places, and pieces are a margin apart."""
        return self.sample // (self.stride // self.spacing)


def bout_lengths(task: Task) -> Floats:
    """In steps."""
    step = {scene.name: scene.clock.step for scene in task.scenes}
    return np.array([(label.end - label.start) / step[label.scene] + 1 for label in task.positives])


def build_grid(tasks: Sequence[Task], samples: Samples, margin: int) -> Grid:
    """For lasting events of the same objects. `margin` is in steps."""
    task = tasks[0]
    seen, line = stretches_in_view(samples, len(task.objects), task.symmetric), _Line(task, samples)
    spans = _spans(seen, margin)
    shortest = min(np.median(bout_lengths(own)) for own in tasks)
    stride = max(int(min(spans.lengths.sum() / _ENOUGH_ROWS, shortest / ROWS_IN_A_BOUT)), 1)
    spacing = -(-stride // _SAMPLES_IN_A_ROW)
    if spacing > 1 and _is_jittery(task.scenes):
        spacing = min(spacing, -(-min(int(spans.lengths.sum()), MOST_ROWS * stride) // _MOST_SAMPLES_OF_JITTER))
    per_row = round(stride / spacing)
    stride, margin = per_row * spacing, -(-margin // (per_row * spacing)) + 1  # from here the margin is in rows

    pieces = spans.cut(stride * max(_MARGINS_IN_A_PIECE * margin, _FEWEST_ROWS_IN_A_PIECE))
    bouts = {own.event: line.bouts(own, pieces) for own in tasks}
    starts, ends = (line.of(pieces.binding, time) for time in (pieces.first, pieces.last))
    labelled_steps = {event: _covered(own, ends + 1) - _covered(own, starts) for event, own in bouts.items()}
    counts = -(-pieces.lengths // stride)
    weights = _sampled(samples, pieces, counts, list(labelled_steps.values()))
    kept = np.flatnonzero(weights)

    piece, index = ranges(np.full(len(kept), -margin * per_row), (counts[kept] + 2 * margin) * per_row)
    piece = kept[piece]
    time = pieces.first[piece] + index * spacing
    tracks = {variable: own[piece] for variable, own in zip("AB", pieces.tracks, strict=False)}
    cells = Cells(samples, pieces.scene[piece], time, tracks)
    sample = np.flatnonzero(index % per_row == 0)
    sample = sample[_in_view(cells[sample])]
    piece, time = piece[sample], time[sample]
    is_inside = (pieces.first[piece] <= time) & (time <= pieces.last[piece])
    weight = weights[piece] * is_inside * _coded(task, pieces.scene[piece], time)
    places = line.of(pieces.binding[piece], time)
    labelled = {event: (_covered(own, places + 1) > _covered(own, places)) & is_inside for event, own in bouts.items()}
    weight = np.where(np.any(list(labelled.values()), axis=0), weights[piece], weight)
    return Grid(
        cells, spacing, stride, sample, weight, labelled, {own.event: _share_in_view(own, seen, line) for own in tasks}
    )


def _is_jittery(scenes: Sequence[Scene]) -> bool:
    """Whether objects, or some keypoint about its object's centre, seem to move nearly as far in one step as in two.

    That is noise, or a quick beat such as a grooming paw's. A window needs most of its steps to see through either.
    """
    moves: defaultdict[str, Floats] = defaultdict(lambda: np.zeros(2))
    for scene in scenes[:: len(scenes) // _SCENES_FOR_JITTER + 1]:
        rows = scene.track_order()
        rows = rows[np.arange(len(rows)) // _RUN_FOR_JITTER % (len(rows) // _ROWS_FOR_JITTER + 1) == 0]
        centre, owner, time = scene.position[rows, :2].T, scene.owner[rows], scene.time[rows]
        are_in_a_row = (owner[2:] == owner[:-2]) & (time[2:] == time[:-2] + 2)
        for part in ("", *body_parts([scene])):
            path = [scene.numbers[f"{part}_{axis}"][rows] for axis in "xy"] - centre if part else centre
            in_one_and_two = np.abs([path[:, 1:-1] - path[:, :-2], path[:, 2:] - path[:, :-2]]).sum(axis=1)
            moves[part] += in_one_and_two[:, are_in_a_row & np.isfinite(in_one_and_two).all(axis=0)].sum(axis=1)
    least = _RIGID * moves[""][0]
    return any(in_one > max(_JITTERY * in_two, least) for in_one, in_two in moves.values())


def _spans(stretches: Stretches, gap: int) -> Stretches:
    """With the stretches of the same objects joined across short gaps."""
    opens = changes(stretches.binding)
    opens[1:] |= stretches.first[1:] > stretches.last[:-1] + gap + 1
    return stretches.take(np.flatnonzero(opens))._replace(last=stretches.last[np.roll(opens, -1)])


def _sampled(samples: Samples, pieces: Stretches, rows: Ints, labelled_steps: Sequence[Ints]) -> Floats:
    """A weight for each piece, which is 0 for those left out. Each event has its own room, so a rare one keeps all."""
    room = MOST_ROWS * (1 - _UNLABELLED_SHARE) / len(labelled_steps)
    share = MOST_ROWS * _UNLABELLED_SHARE / rows.sum() if rows.sum() > MOST_ROWS else 1
    chance = chances(samples, pieces, np.any(labelled_steps, axis=0), share)
    for has_label in (own > 0 for own in labelled_steps):
        chance[has_label] = np.maximum(chance[has_label], min(room / max(rows[has_label].sum(), 1), 1))
    return np.asarray((np.random.default_rng(0).random(len(rows)) < chance) / chance)


def _in_view(cells: Cells) -> Bools:
    samples = cells.samples
    if not cells.tracks:
        return samples.in_view(cells.scene, cells.time)[2] > 0
    return np.asarray(np.all([samples.seen[samples.slot(own, cells.time)] for own in cells.tracks.values()], axis=0))


def _coded(task: Task, scene: Ints, time: Ints) -> Bools:
    coded, stretches = np.ones(len(time), dtype=bool), coded_stretches(task.labels)
    bounds = np.searchsorted(scene, np.arange(len(task.scenes) + 1)).tolist()
    for recording, first, stop in zip(task.scenes, bounds, bounds[1:], strict=False):
        coded[first:stop] = within(recording.clock.frames(time[first:stop]), stretches[recording.name])
    return coded


class _Line:
    """One number for each choice of objects and time."""

    def __init__(self, task: Task, samples: Samples) -> None:
        self._length = int(samples.steps.max()) + 1
        self._scenes = {scene.name: index for index, scene in enumerate(task.scenes)}
        self._tracks = {
            key: track for track, key in enumerate(zip(samples.scene_of.tolist(), samples.names, strict=True))
        }

    def of(self, binding: Ints, time: Ints) -> Ints:
        return binding * self._length + time

    def bouts(self, task: Task, stretches: Stretches) -> Ints:
        """Where each bout starts and stops, in order. Those of objects that are never in view are before all others."""
        keys = np.column_stack([stretches.scene, *stretches.tracks]).tolist()
        bindings = dict(zip(map(tuple, keys), stretches.binding.tolist(), strict=True))
        found: list[tuple[int, int]] = []
        for label in task.positives:
            scene = self._scenes[label.scene]
            tracks = [self._tracks[scene, name] for name in label.objects]
            mirrored = bindings.get((scene, *tracks[::-1])) if task.symmetric else None
            binding = bindings.get((scene, *tracks), -1 - len(found) if mirrored is None else mirrored)
            if hit := task.matching.steps_that_hit(label, task.scenes[scene].clock):
                found.append((binding * self._length + hit[0], binding * self._length + hit[-1]))
        return np.array([(first, last + 1) for first, last in united(found)], dtype=np.int64).reshape(-1, 2)


def _covered(bouts: Ints, places: Ints) -> Ints:
    """How many labelled steps come before each place."""
    if not len(bouts):
        return np.zeros_like(places)
    totals, bout = np.cumsum(bouts[:, 1] - bouts[:, 0]), np.searchsorted(bouts[:, 0], places) - 1
    return np.where(bout < 0, 0, totals[bout] - np.maximum(bouts[bout, 1] - places, 0))


def _share_in_view(task: Task, seen: Stretches, line: _Line) -> float:
    bouts = line.bouts(task, seen)
    starts, ends = (line.of(seen.binding, time) for time in (seen.first, seen.last))
    return float((_covered(bouts, ends + 1) - _covered(bouts, starts)).sum() / max(np.diff(bouts).sum(), 1))
