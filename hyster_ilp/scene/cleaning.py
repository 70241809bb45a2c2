"""Making dirty tracks fit to measure: doubtful points, leaps, uneven timing, gaps and jitter."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, beside, changes, run_bounds
from hyster_ilp.base.errors import counted, warn
from hyster_ilp.scene.leaps import find_leaps
from hyster_ilp.scene.places import on_the_floor, with_landmark_distances, with_regions
from hyster_ilp.scene.pose import hidden, with_parts
from hyster_ilp.scene.resampling import resample
from hyster_ilp.scene.scene import Cleaning as Cleaning
from hyster_ilp.scene.scene import Scene, body_parts

_UNEVEN = 0.1  # of a step: less is taken for rounding in the file
_MUCH_DOUBT = 0.1  # of a scene's points
NO_CONFIDENCE = -1  # what a tracker that has none writes in every row


def clean(scene: Scene, step: float, cleaning: Cleaning) -> Scene:
    """The scene every `step` frames. What has already been done to it is not done again."""
    done = scene.cleaning or Cleaning()
    is_raw = "time" in scene.numbers or (scene.landmarks and not scene.cleaning)
    if cleaning == done and step == scene.clock.step and not is_raw:
        return scene
    if cleaning.confidence > done.confidence:
        scene = _without_doubtful(scene, cleaning.confidence)
    cuts = None
    if cleaning.leap and not done.leap:
        scene, cuts = _without_leaps(scene, cleaning.leap)
    if cleaning.bridge > done.bridge:
        bridged = with_parts_bridged(scene, (cleaning.bridge + 1) * step / scene.clock.step, cuts)
        scene = scene if bridged is scene else with_parts(replace(scene, filled=bridged.filled), bridged.numbers)
    scene = resample(_evenly_timed(scene, cuts), step, cleaning.bridge, cuts)
    if cleaning.smooth and not done.smooth:
        scene = smoothed(scene, cleaning.smooth)
    return placed(scene, cleaning, done)


def smoothed(scene: Scene, reach: int) -> Scene:
    return _moved(scene, lambda values: _averaged(values, _on_a_line(scene), reach))


def placed(scene: Scene, cleaning: Cleaning, done: Cleaning) -> Scene:
    """The last part of cleaning, which takes each row by itself: the floor, the landmarks and the regions."""
    homography = cleaning.homography if scene.space != "3d" else ()
    if homography:
        scene = on_the_floor(scene, homography)
    if scene.landmarks:
        scene = with_landmark_distances(scene)
    if cleaning.regions and (cleaning.regions != done.regions or scene.landmarks):
        scene = with_regions(scene, cleaning.regions, homography)
    return replace(scene, cleaning=cleaning)


def _moved(scene: Scene, change: Callable[[Floats], Floats]) -> Scene:
    """With each coordinate changed: the centre's, and each body part's."""
    parts = {name: change(scene.numbers[name]) for part in body_parts([scene]) for name in (f"{part}_x", f"{part}_y")}
    position = np.column_stack([change(axis) for axis in scene.position.T])
    return replace(scene, position=position, numbers={**scene.numbers, **parts})


def _without_doubtful(scene: Scene, least: float) -> Scene:
    def is_low(column: str) -> Bools:
        confidence = scene.numbers.get(column, np.full(len(scene.time), np.nan))
        return np.asarray((confidence < least) & (confidence[~np.isnan(confidence)] != NO_CONFIDENCE).any())

    parts, whole = {part: is_low(f"{part}_confidence") for part in body_parts([scene])}, is_low("confidence")
    if not (count := int(whole.sum() + sum(rows.sum() for rows in parts.values()))):
        return scene
    # Most scenes lose a few, and a command shows each message once. So only one that loses many is named.
    is_much = count > _MUCH_DOUBT * len(scene.time) * max(len(parts), 1)
    which = f"Scene {scene.name}: left out {counted(count, 'point')}" if is_much else "Left out the points"
    warn(f"{which} with a confidence below {least:g}.")
    scene = scene.rows(~whole) if whole.any() else scene
    return with_parts(scene, hidden(scene, {part: rows[~whole] for part, rows in parts.items()})) if parts else scene


def _without_leaps(scene: Scene, ratio: float) -> tuple[Scene, Bools | None]:
    """The scene without its stray samples, and the rows before which a track must be cut, if there are any."""
    leaps = find_leaps(scene, ratio)
    cuts, kept = np.zeros(len(scene.time), dtype=bool), np.ones(len(scene.time), dtype=bool)
    cuts[leaps.cuts], kept[leaps.strays] = True, False
    return scene if kept.all() else scene.rows(kept), cuts[kept] if cuts.any() else None


def _on_a_line(scene: Scene, cuts: Bools | None = None, gap: int = 1) -> Ints:
    """For each row, a place on a line along which the tracks lie end to end, with more than `gap` between them."""
    track = scene.owner
    if cuts is not None:
        order, track = scene.track_order(), np.empty_like(track)
        track[order] = np.cumsum(changes(scene.owner[order]) | cuts[order])
    return track * int(scene.time.max(initial=0) + gap + 1) + scene.time


def with_parts_bridged(scene: Scene, reach: float, cuts: Bools | None) -> Scene:
    """A part moves in a straight line between two sightings that are no further apart than `reach`. Positions stay."""
    gappy = [part for part in body_parts([scene]) if np.isnan(scene.numbers[f"{part}_x"]).any()]
    if not gappy:
        return scene
    line = _on_a_line(scene, cuts, int(reach))
    order, numbers, filled = np.argsort(line), dict(scene.numbers), dict(scene.filled)
    for part in gappy:
        lost = np.isnan(numbers[f"{part}_x"])
        is_lost = lost[order]
        known = order[~is_lost & beside(is_lost)]  # no other sighting bears on a gap
        edges, bridged = np.concatenate([[-np.inf], line[known], [np.inf]]), lost.copy()
        after = np.searchsorted(edges, line[lost])
        bridged[lost] = edges[after] - edges[after - 1] <= reach
        if bridged.any():
            filled[part] = bridged | filled.get(part, False)
            for name in numbers.keys() & {f"{part}_{axis}" for axis in "xyz"}:
                numbers[name] = numbers[name].copy()
                numbers[name][bridged] = np.interp(line[bridged], line[known], numbers[name][known])
    return replace(scene, filled=filled, numbers=numbers)


def _evenly_timed(scene: Scene, cuts: Bools | None) -> Scene:
    """Where samples were taken a little early or late, positions are put back on the even clock."""
    if "time" not in scene.numbers:
        return scene
    seconds, scene = (
        scene.numbers["time"],
        replace(scene, numbers={key: values for key, values in scene.numbers.items() if key != "time"}),
    )
    if not scene.clock.fps or not len(seconds):
        return scene
    late = seconds * scene.clock.fps / scene.clock.step - scene.time
    late -= np.median(late)
    if not _UNEVEN < np.abs(late).max() < 1:
        return scene
    order = np.argsort(line := _on_a_line(scene, cuts))
    taken, opens = (line + late)[order], changes(line[order] - np.arange(len(order)))
    # Each sample is moved along the line to the neighbour in whose direction its time lies, or else the other.
    first, last = run_bounds(opens)
    before = np.clip(np.arange(len(order)) - (late[order] > 0), first, np.maximum(last - 1, first))
    after = np.minimum(before + 1, last)
    share = (line[order] - taken[before]) / np.maximum(taken[after] - taken[before], _UNEVEN)

    def on_time(values: Floats) -> Floats:
        moved, ordered = np.empty_like(values), values[order]
        moved[order] = ordered[before] + (ordered[after] - ordered[before]) * share
        return moved

    return _moved(scene, on_time)


def _averaged(values: Floats, line: Ints, reach: int) -> Floats:
    """The window narrows near the ends of a run, so that steady motion is left as it is."""
    order = np.argsort(line)
    order = order[~np.isnan(values[order])]
    row, opens = np.arange(len(order)), changes(line[order] - np.arange(len(order)))
    first, last = run_bounds(opens)
    half = np.minimum(np.minimum(row - first, last - row), reach)
    ordered = values[order]
    sums = np.concatenate([[0], np.cumsum(ordered - ordered[first])])  # or map coordinates lose digits
    averaged = values.copy()
    averaged[order] = ordered[first] + (sums[row + half + 1] - sums[row - half]) / (2 * half + 1)
    return averaged
