"""Scenes made by the physics, or by hand, whose objects are named by their colors."""

import numpy as np

from hyster_ilp.domains.clevrer.dynamics.physics import FRICTION, RADII, Bodies, roll
from hyster_ilp.domains.clevrer.vocabulary import COLORS
from tests.helpers import scene_of


def drawn(*paths, shapes=None, **fields):
    """Objects are gray, red, blue, green and so on, and spheres unless `shapes` says otherwise."""
    count = len(paths)
    attributes = {"color": COLORS[:count], "material": ("rubber",) * count, "shape": shapes or ("sphere",) * count}
    fields = {"step": 5, "space": "3d", "attributes": attributes} | fields
    return scene_of(dict(zip(map(str, range(count)), paths, strict=True)), **fields)


def rolled(*starts, frames=61, shapes=None, step=5, **physics):
    """Each start is a position and a velocity, as complex numbers."""
    shapes = shapes or ("sphere",) * len(starts)
    position, velocity = np.array([starts], dtype=complex).transpose(2, 0, 1)
    tables = {"radius": RADII, "friction": FRICTION}
    usual = {name: np.array([[table[shape] for shape in shapes]]) for name, table in tables.items()}
    motion = roll(Bodies(position, velocity, launch=np.zeros(position.shape), **usual | physics), frames)
    paths = motion.position[0, ::step].transpose(1, 0, 2).tolist()
    return drawn(*([tuple(point) for point in path] for path in paths), shapes=shapes, step=step)
