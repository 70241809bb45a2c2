"""Putting a scene on another time step, and bridging its gaps."""

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints, changes, ranges
from hyster_ilp.scene.scene import Scene

_ROUNDING = 1e-9
_TOO_FAST = 2  # times the object's greatest speed
_NOT_BLENDED = ("heading", "rotation", "outline")  # the mean of two angles may point the opposite way


def resample(
    scene: Scene,
    step: float,
    bridge: int = 0,
    cuts: Bools | None = None,
    too_far: Callable[[Scene, Ints, float], Bools] | None = None,
) -> Scene:
    """The scene every `step` frames. Between two samples objects move in straight lines.

    An object stays in view across a gap of up to `bridge` steps. It is out of view for at least a step before each
    row in `cuts`, so that nothing is measured across there. `too_far` takes the place of `to_a_stray`.
    """
    ratio, (usual, longest) = step / scene.clock.step, scene.spacing
    adjacent = (1.5 * usual if usual > 1 else 1) + _ROUNDING
    reach = max((bridge + 1) * ratio + _ROUNDING if bridge else 1, adjacent)
    if ratio == 1 and (longest == 1 or scene.shortest_gap > reach) and cuts is None:
        return scene
    order = scene.track_order()
    owner, seen = scene.owner[order], scene.time[order]
    opens = changes(owner) | (np.diff(seen, prepend=0) > reach)
    if bridge and longest > adjacent:
        opens |= (too_far or to_a_stray)(scene, order, adjacent)
    if cuts is not None:
        opens |= cuts[order]
    first = np.ceil(seen[opens] / ratio - _ROUNDING).astype(np.int64)
    last = np.floor(seen[np.roll(opens, -1)] / ratio + _ROUNDING).astype(np.int64)
    if cuts is not None:
        first += cuts[order][opens] & (first == np.roll(last, 1) + 1)
    run, time = ranges(first, np.maximum(last - first + 1, 0))

    # Runs are laid end to end on one line, where each new time finds the sample before it.
    starts = np.cumsum(np.where(opens, 1, np.diff(seen, prepend=0)))
    moment = np.round(time * ratio - seen[opens][run], 9)
    row = np.searchsorted(starts, starts[opens][run] + np.floor(moment).astype(np.int64), side="right") - 1
    past = moment - (starts[row] - starts[opens][run])
    before, after = order[row], order[row + (past > 0)]
    share = past / np.maximum(scene.time[after] - scene.time[before], 1)

    count, grain = int((scene.clock.count - 1) / ratio + _ROUNDING) + 1, scene.clock.grain or scene.clock.step

    blended = np.flatnonzero(past > 0)

    def between(values: Floats) -> Floats:
        new: Floats = values.take(before, axis=0)
        new[blended] += ((values[after[blended]] - new[blended]).T * share[blended]).T
        return new

    filled = {name: rows[before] for name, rows in scene.filled.items()}
    if (bridged := scene.time[after] - scene.time[before] > adjacent).any():
        filled[""] = bridged | filled.get("", False)
    return replace(
        scene,
        clock=replace(scene.clock, step=step, count=count, grain=grain if grain < step else None),
        owner=owner[opens][run],
        time=time,
        position=between(scene.position),
        numbers={
            name: values[before] if name in _NOT_BLENDED else between(values) for name, values in scene.numbers.items()
        },
        states={name: values[before] for name, values in scene.states.items()},
        filled=filled,
    )


def to_a_stray(scene: Scene, order: Ints, adjacent: float) -> Bools:
    """The rows after a gap with a lone sample on one side, further off than the object could have gone.

    That sample is a false detection, and a bridge to it would be a dash across the scene. `order` is that of the
    tracks, and the result is in it too.
    """
    position, owner, time = scene.position[order], scene.owner[order], scene.time[order]
    steps = np.diff(time, prepend=0)
    follows = ~changes(owner) & (steps <= adjacent)
    lone = ~follows & ~np.roll(follows, -1)
    speed = np.linalg.norm(position - np.roll(position, 1, axis=0), axis=1) / np.maximum(steps, 1)
    fastest = np.full(owner.max() + 1, np.nan)
    np.fmax.at(fastest, owner[follows], speed[follows])
    return np.asarray(~follows & (lone | np.roll(lone, 1)) & (speed > _TOO_FAST * fastest[owner]))
