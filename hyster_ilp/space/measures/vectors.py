"""Arithmetic on many vectors at once. They have the shape (axes, vectors)."""

from functools import reduce

import numpy as np

from hyster_ilp.base.arrays import Floats


def dot(u: Floats, v: Floats) -> Floats:
    return np.asarray(reduce(np.add, u * v))


def length(u: Floats) -> Floats:
    return np.sqrt(dot(u, u))


def along(u: Floats, direction: Floats) -> Floats:
    return dot(u, direction) / length(direction)


def angle_between(u: Floats, v: Floats) -> Floats:
    return np.degrees(np.arccos(np.clip(dot(u, v) / (length(u) * length(v)), -1, 1)))
