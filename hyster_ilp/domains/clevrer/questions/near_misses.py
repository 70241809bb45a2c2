"""What perception nearly saw, or saw only faintly: the facts that `abduction.lp` reads."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import combinations

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes, ranges
from hyster_ilp.domains.clevrer.dynamics.fitting import STRIDE, floor_points, frames_per_step
from hyster_ilp.domains.clevrer.dynamics.physics import FRAME, as_coordinates
from hyster_ilp.domains.clevrer.dynamics.view import crossing, margins
from hyster_ilp.domains.clevrer.questions.moments import collision_moments
from hyster_ilp.domains.clevrer.questions.world import World, event_term, frame_of, moment_of
from hyster_ilp.space import Samples, Track
from hyster_ilp.space.measures.named import closest_approach, distance, hidden_approach, mutual_push, push, speed

# The log-odds of a collision, from 1 and `collision_signs`. Fitted by `python -m benchmarks.dynamics constants`.
COLLISION_ODDS = np.array([7.8, -4.9, -12.1, -0.2, 79.3])
_LONGEST_ODDS = -15  # below these log-odds a collision is not assumed
# A detected collision with these log-odds, 9 to 1, is well supported and is never assumed away. On learn/, 99% of such
# pairs are labelled. A push alone is no support: between objects that stay apart it is nearly always a tracker's jump.
_SURE_ODDS = 2.2
_CLEAR_PUSH = 0.05  # floor units per step: a harder push is no further evidence
_STEPS_TO_THE_EDGE = 3  # an object that is further from it did not nearly enter or exit
_GLIMPSE = 2  # samples
_COST = 10  # of a factor e in probability
_GHOST, _HIDDEN, _PASSAGE = 20, 60, 20  # costs: of each sample of a false object, an unseen one, a missed passage

Repair = tuple[int, str, float]  # its scene, its term and its cost


def near_miss_facts(worlds: Sequence[World], about_motion: Sequence[int]) -> Iterator[str]:
    """Scenes and objects are numbered as `world_facts` does. Speeds are given for the scenes `about_motion`."""
    samples = Samples(
        [replace(world.scene, position=as_coordinates(floor_points(world.scene)), space="3d") for world in worlds]
    )
    yield from _paces(samples, about_motion)
    repairs = [*_collisions(worlds, samples), *_passages(worlds, samples), *_objects(samples)]
    yield from (f"near_miss({scene},{term},{max(round(cost), 1)})" for scene, term, cost in repairs)
    terms: list[list[str]] = [[] for _ in worlds]
    for scene, term, _ in repairs:
        terms[scene].append(term)
    for track, scene in enumerate(samples.scene_of.tolist()):
        terms[scene] += [f"{way}({state}({track}))" for way in ("holds", "fails") for state in ("present", "moving")]
    for scene, own in enumerate(terms):
        yield from (f"number({scene},{term},{number})" for number, term in enumerate(own, start=1))


def _paces(samples: Samples, wanted: Sequence[int]) -> Iterator[str]:
    """The lesser of the speeds on either side of a sample is not raised by a jump."""
    rows = np.isin(samples.scene_of[samples.row_track], wanted)
    tracks, times = samples.row_track[rows], samples.row_time[rows]
    steady = np.fmin(*(speed(Track(samples, tracks, times - back)) for back in (0, 1)))
    for track, time, pace in zip(tracks.tolist(), times.tolist(), np.nan_to_num(steady).tolist(), strict=True):
        scene = samples.scenes[samples.scene_of[track]]
        hundredths = min(round(100 * pace / (frames_per_step(scene) * FRAME)), 100)
        yield f"pace({track},{frame_of(scene, time - 0.5)},{frame_of(scene, time + 0.5)},{hundredths})"


def collision_signs(samples: Samples) -> tuple[Ints, Floats]:
    """For each pair that is seen together: its tracks and the time of its nearest approach, and the evidence there."""
    pairs = [
        pair
        for first, size in zip(samples.first_track.tolist(), samples.track_count.tolist(), strict=True)
        for pair in combinations(range(first, first + size), 2)
    ]
    one, other = np.array(pairs, dtype=np.int64).reshape(-1, 2).T
    pair, time = ranges(*samples.shared_span([one, other]))
    both = Track(samples, one[pair], time), Track(samples, other[pair], time)
    nearest = closest_approach(*both)
    order = np.lexsort([distance(*both), nearest.round(6), pair])
    best = order[changes(pair[order])]
    best = best[np.isfinite(nearest[best])]
    rows = np.column_stack([one[pair[best]], other[pair[best]], time[best]])
    return rows, _signs_at(samples, *rows.T)


def _signs_at(samples: Samples, a: Ints, b: Ints, time: Ints) -> Floats:
    """1, the hidden and the closest approach, the push between the two, and the lesser of the pushes on each."""
    before, now, after = ((Track(samples, a, time + step), Track(samples, b, time + step)) for step in (-1, 0, 1))
    pace = np.array([STRIDE / frames_per_step(scene) for scene in samples.scenes])[samples.scene_of[a]]
    with np.errstate(invalid="ignore", divide="ignore"):
        pushed = np.nansum([push(*both) for both in (before, now, after)], axis=0) * pace
        both_pushed = np.nan_to_num(np.fmax.reduce([mutual_push(*both) for both in (before, now, after)])) * pace
    # A tracker's jump pushes at one step and pulls back at the next, so only a push that lasts counts.
    both_pushed = np.minimum(both_pushed, pushed / 2)
    approaches = hidden_approach(*now), closest_approach(*now)
    return np.column_stack([np.ones(len(a)), *approaches, pushed, both_pushed.clip(0, _CLEAR_PUSH)])


def _times_of(world: World, event: str, *offsets: int) -> list[int]:
    names = [world.scene.objects[offset] for offset in offsets]
    return sorted(
        {time for order in (names, names[::-1]) for time in world.history.occurrences.get((event, *order), ())}
    )


def _collisions(worlds: Sequence[World], samples: Samples) -> Iterator[Repair]:
    rows, signs = collision_signs(samples)
    moments = collision_moments(samples, rows[:, 0], rows[:, 1], rows[:, 2]).tolist()
    for (a, b, time), odds, moment in zip(rows.tolist(), (signs @ COLLISION_ODDS).tolist(), moments, strict=True):
        index = int(samples.scene_of[a])
        scene, first, event = samples.scenes[index], samples.first_track[index], event_term("collision", (a, b))
        if detected_at := _times_of(worlds[index], "collision", a - first, b - first):
            if not _is_well_supported(samples, a, b, [time, *detected_at]):
                yield index, f"spurious({event})", _COST * np.logaddexp(0, odds)
        elif odds > _LONGEST_ODDS:
            term = f"missed({event},{frame_of(scene, time)},{moment_of(scene, moment)})"
            yield index, term, _COST * np.logaddexp(0, -odds)


def _is_well_supported(samples: Samples, a: int, b: int, times: Sequence[int]) -> bool:
    """At any of these times. A pair may drift nearest long after it collides."""
    signs = _signs_at(samples, np.full(len(times), a), np.full(len(times), b), np.array(times))
    return bool((signs @ COLLISION_ODDS >= _SURE_ODDS).any())


def _passages(worlds: Sequence[World], samples: Samples) -> Iterator[Repair]:
    """A track that begins or ends at the edge, or while the scene goes on."""
    tracks = np.flatnonzero(samples.times_seen)
    (first, length), scenes = samples.shared_span([tracks]), samples.scene_of[tracks]
    for event, time, inner in (("entry", first, 1), ("exit", first + length - 1, -1)):
        depth, gain = crossing(samples, tracks, time, inner)
        steps = ((depth + margins(samples)[scenes]).clip(0.01) / np.fmax(gain, 1e-6)).min(axis=1)
        steps[(time - inner >= 0) & (time - inner < samples.steps[scenes])] = 0
        for row in np.flatnonzero(steps < _STEPS_TO_THE_EDGE).tolist():
            index, track = int(scenes[row]), int(tracks[row])
            if not _times_of(worlds[index], event, track - samples.first_track[index]):
                scene, then = samples.scenes[index], max(time[row] - inner / 2, 0)
                when = f"{frame_of(scene, int(then))},{moment_of(scene, min(then, scene.clock.count - 1))}"
                yield index, f"missed({event}({track}),{when})", _PASSAGE + _COST * steps[row]


def _objects(samples: Samples) -> Iterator[Repair]:
    for track in np.flatnonzero(samples.times_seen <= _GLIMPSE).tolist():
        seen, scene = int(samples.times_seen[track]), int(samples.scene_of[track])
        yield (scene, f"ghost({track})", _GHOST * seen) if seen else (scene, f"hidden({track})", _HIDDEN)
