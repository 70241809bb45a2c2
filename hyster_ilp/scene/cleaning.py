"""Making dirty tracks fit to measure: doubtful points, uneven timing, gaps and jitter."""

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, run_bounds
from hyster_ilp.base.errors import counted, warn
from hyster_ilp.scene.places import on_the_floor, with_regions
from hyster_ilp.scene.resampling import resample
from hyster_ilp.scene.scene import Scene, body_parts

_UNEVEN = 0.1  # of a step: less is taken for rounding in the file


@dataclass(frozen=True)
class Cleaning:
    confidence: float = 0  # points below it count as not seen
    bridge: int = 0  # the longest gap to fill, in steps
    smooth: int = 0  # how many steps either way each position is averaged over
    homography: tuple[float, ...] = ()  # from pixels to the floor, by rows
    regions: Mapping[str, tuple[float, ...]] = field(default_factory=dict)
    leap: int = 0  # how many times faster than all around it a step must be to count as a fault; 0 keeps every step


def clean(scene: Scene, step: float, cleaning: Cleaning) -> Scene:
    """The scene every `step` frames. What has already been done to it is not done again."""
    done = scene.cleaning or Cleaning()
    if cleaning == done and step == scene.clock.step and "time" not in scene.numbers:
        return scene
    if cleaning.confidence > done.confidence:
        scene = _without_doubtful(scene, cleaning.confidence)
    if cleaning.bridge > done.bridge:
        scene = _with_parts_bridged(scene, (cleaning.bridge + 1) * step / scene.clock.step)
    scene = resample(_evenly_timed(scene), step, cleaning.bridge)
    if cleaning.smooth and not done.smooth:
        scene = _moved(scene, lambda values: _averaged(values, scene.owner, scene.time, cleaning.smooth))
    homography = cleaning.homography if scene.space != "3d" else ()
    if homography:
        scene = on_the_floor(scene, homography)
    if cleaning.regions and cleaning.regions != done.regions:
        scene = with_regions(scene, cleaning.regions, homography)
    return replace(scene, cleaning=cleaning)


def _moved(scene: Scene, change: Callable[[Floats], Floats]) -> Scene:
    """With each coordinate changed: the centre's, and each body part's."""
    parts = {name: change(scene.numbers[name]) for part in body_parts([scene]) for name in (f"{part}_x", f"{part}_y")}
    position = np.column_stack([change(axis) for axis in scene.position.T])
    return replace(scene, position=position, numbers={**scene.numbers, **parts})


def _without_doubtful(scene: Scene, least: float) -> Scene:
    def is_low(column: str) -> Bools:  # trackers write -1 where they have no confidence to give
        confidence = scene.numbers.get(column, np.full(len(scene.time), np.nan))
        return (confidence >= 0) & (confidence < least)

    doubtful, dropped = {part: is_low(f"{part}_confidence") for part in body_parts([scene])}, is_low("confidence")
    if not (count := int(dropped.sum() + sum(own.sum() for own in doubtful.values()))):
        return scene
    warn(f"Scene {scene.name}: left out {counted(count, 'point')} with a confidence below {least:g}.")
    hidden = {
        name: np.where(low, np.nan, scene.numbers[name])
        for part, low in doubtful.items()
        for name in (f"{part}_x", f"{part}_y")
    }
    scene = _with_parts(scene, hidden)
    return scene.rows(~dropped & ~np.isnan(scene.position[:, 0]))


def _with_parts(scene: Scene, columns: Mapping[str, Floats]) -> Scene:
    """A centre that was the mean of the body parts stays so."""
    changed = replace(scene, numbers={**scene.numbers, **columns})
    follows = columns and np.allclose(_middle(scene), scene.position[:, :2], rtol=1e-9, atol=1e-6)
    return replace(changed, position=np.column_stack([_middle(changed), scene.position[:, 2:]])) if follows else changed


def _middle(scene: Scene) -> Floats:
    parts = np.array([[scene.numbers[f"{part}_{axis}"] for axis in "xy"] for part in body_parts([scene])])
    with np.errstate(invalid="ignore"):
        return np.transpose(np.nansum(parts, axis=0) / (~np.isnan(parts)).sum(axis=0))


def _with_parts_bridged(scene: Scene, reach: float) -> Scene:
    """Otherwise the centre would jump whenever a part is lost."""
    gappy = [
        name
        for part in body_parts([scene])
        for name in (f"{part}_x", f"{part}_y")
        if np.isnan(scene.numbers[name]).any()
    ]
    if not gappy:
        return scene
    line = scene.owner * (scene.clock.count + int(reach) + 1) + scene.time
    order, filled = np.argsort(line), {}
    for name in gappy:
        values = scene.numbers[name]
        if len(known := order[~np.isnan(values[order])]):
            edges, after = np.concatenate([[-np.inf], line[known], [np.inf]]), np.searchsorted(line[known], line) + 1
            is_short = edges[after] - edges[after - 1] <= reach
            filled[name] = np.where(np.isnan(values) & is_short, np.interp(line, line[known], values[known]), values)
    return _with_parts(scene, filled)


def _evenly_timed(scene: Scene) -> Scene:
    """Where samples were taken a little early or late, positions are put back on the even clock."""
    if "time" not in scene.numbers:
        return scene
    seconds, scene = (
        scene.numbers["time"],
        replace(scene, numbers={key: own for key, own in scene.numbers.items() if key != "time"}),
    )
    if not scene.clock.fps or not len(seconds):
        return scene
    late = seconds * scene.clock.fps / scene.clock.step - scene.time
    late -= np.median(late)
    if not _UNEVEN < np.abs(late).max() < 1:
        return scene
    order, line = _on_a_line(scene.owner, scene.time)
    taken, opens = (line + late)[order], changes(line[order] - np.arange(len(order)))
    # Each sample is moved along the line to the neighbour in whose direction its time lies, or else the other.
    first, last = run_bounds(opens)
    before = np.clip(np.arange(len(order)) - (late[order] > 0), first, np.maximum(last - 1, first))
    after = np.minimum(before + 1, last)
    share = (line[order] - taken[before]) / np.maximum(taken[after] - taken[before], _UNEVEN)

    def on_time(values: Floats) -> Floats:
        moved, own = np.empty_like(values), values[order]
        moved[order] = own[before] + (own[after] - own[before]) * share
        return moved

    return _moved(scene, on_time)


def _on_a_line(owner: Ints, time: Ints) -> tuple[Ints, Ints]:
    """The order of the rows by object and time, and for each a number that is consecutive only within a run."""
    line = owner * (time.max(initial=0) + 2) + time
    return np.argsort(line), line


def _averaged(values: Floats, owner: Ints, time: Ints, reach: int) -> Floats:
    """The window narrows near the ends of a run, so that steady motion is left as it is."""
    order, line = _on_a_line(owner, time)
    order = order[~np.isnan(values[order])]
    row, opens = np.arange(len(order)), changes(line[order] - np.arange(len(order)))
    first, last = run_bounds(opens)
    half = np.minimum(np.minimum(row - first, last - row), reach)
    own = values[order]
    sums = np.concatenate([[0], np.cumsum(own - own[first])])  # from the run's start, or map coordinates lose digits
    averaged = values.copy()
    averaged[order] = own[first] + (sums[row + half + 1] - sums[row - half]) / (2 * half + 1)
    return averaged
