"""Putting a scene on another time step."""

from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats, ranges, runs
from hyster_ilp.scene.scene import Scene

_ROUNDING = 1e-9
_NOT_BLENDED = ("heading", "rotation", "outline")  # the mean of two angles may point the opposite way


def resample(scene: Scene, step: float) -> Scene:
    """The scene every `step` frames. Between two consecutive samples objects move in straight lines."""
    if step == scene.clock.step:
        return scene
    ratio = step / scene.clock.step
    order = np.lexsort([scene.time, scene.owner])
    (owners,), starts, ends = runs([scene.owner], scene.time)
    first = np.ceil(starts / ratio - _ROUNDING).astype(np.int64)
    last = np.floor(ends / ratio + _ROUNDING).astype(np.int64)
    run, time = ranges(first, last - first + 1)

    into_run = np.round(time * ratio - starts[run], 9)
    lengths = ends - starts + 1
    run_row = (np.cumsum(lengths) - lengths)[run]
    before = order[run_row + np.floor(into_run).astype(np.int64)]
    after = order[run_row + np.ceil(into_run).astype(np.int64)]

    def between(values: Floats) -> Floats:
        return np.transpose(values[before].T + (values[after] - values[before]).T * (into_run % 1))

    return replace(
        scene,
        clock=replace(scene.clock, step=step, count=int((scene.clock.count - 1) / ratio + _ROUNDING) + 1),
        owner=owners[run],
        time=time,
        position=between(scene.position),
        numbers={
            name: values[before] if name in _NOT_BLENDED else between(values) for name, values in scene.numbers.items()
        },
        states={name: values[before] for name, values in scene.states.items()},
    )
