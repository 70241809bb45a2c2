"""Relations for 6 objects, beside QSRlib.

QSRlib is written for Python 2. Run 2to3 on its `qsr_lib/src`, delete the imports from `exceptions`, and put that
folder on PYTHONPATH. It needs igraph.
"""

import time
import tracemalloc
from itertools import permutations

import numpy as np

from hyster_ilp.scene.scene import Clock, Scene
from hyster_ilp.space import Samples, family_named
from hyster_ilp.space.geometry import Geometry

OBJECTS = 6
SAME_AS = {"rcc8": ["topology"], "ra": ["along_x", "along_y"], "cardir": ["compass"], "qtcbs": ["qtc"]}


def boxes(frames: int) -> Scene:
    random = np.random.default_rng(0)
    moment, owner = np.divmod(np.arange(frames * OBJECTS), OBJECTS)
    position = random.uniform(0, 10, (OBJECTS, 2)) + random.normal(0, 0.1, (frames, OBJECTS, 2)).cumsum(axis=0)
    sizes = {name: random.uniform(1, 4, OBJECTS)[owner] for name in ("width", "height")}
    return Scene("", tuple("abcdef"), Clock(0, 1, frames), owner, moment, position.reshape(-1, 2), numbers=sizes)


def ours(scene: Scene) -> None:
    """In pieces, as the evaluator asks."""
    geometry, pairs = Geometry(Samples([scene])), np.array(list(permutations(range(OBJECTS), 2))).T
    for start in range(0, scene.clock.count, 500):
        moments = np.arange(start, min(start + 500, scene.clock.count))
        tracks, times = list(np.tile(pairs, len(moments))), np.repeat(moments, pairs.shape[1])
        for name in (name for names in SAME_AS.values() for name in names):
            geometry.measure(family_named(name, 2), (False, False), tracks, times, 0)


def qsrlib_seconds(scene: Scene) -> float:
    from qsrlib.qsrlib import QSRlib, QSRlib_Request_Message
    from qsrlib_io.world_trace import Object_State, World_Trace

    world, library = World_Trace(), QSRlib()
    columns = scene.owner, scene.time, *scene.position.T, scene.numbers["width"], scene.numbers["height"]
    for owner, moment, x, y, width, height in zip(*(column.tolist() for column in columns), strict=True):
        world.add_object_state(Object_State(scene.objects[owner], moment, x, y, xsize=width, ysize=height))
    options = {"qtcbs": {"no_collapse": True, "validate": False}}
    return seconds(lambda: library.request_qsrs(QSRlib_Request_Message(list(SAME_AS), world, options)), repeats=1)


def seconds(work, repeats: int = 5) -> float:
    def once() -> float:
        started = time.process_time()
        work()
        return time.process_time() - started

    return min(once() for _ in range(repeats))


if __name__ == "__main__":
    times = {}
    for frames in (1000, 10_000):
        scene = boxes(frames)
        times[frames] = seconds(lambda scene=scene: ours(scene))
        tracemalloc.start()
        ours(scene)
        print(f"{frames:,} frames: {times[frames]:.4f} s, {tracemalloc.get_traced_memory()[1] / 1e6:.1f} MB")
        tracemalloc.stop()
    theirs = qsrlib_seconds(boxes(1000))
    print(f"QSRlib, 1,000 frames: {theirs:.2f} s, {theirs / times[1000]:.0f} times as long")
