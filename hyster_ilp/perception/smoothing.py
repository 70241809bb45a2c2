"""A path through noisy positions that keeps its corners, since a corner is a collision."""

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints

_ROUNDS = 25  # of reweighting


def smoothed(time: Ints, values: Floats, errors: Floats, bend: float, creep: float) -> Floats:
    """One coordinate at every time from the first to the last, gaps included.

    This is L1 trend filtering, by reweighted least squares. A change of velocity of `bend`, or a move of `creep`,
    costs as much as missing a measurement by its error.
    """
    from scipy.linalg import solveh_banded

    time = time - time[0]
    path: Floats = np.interp(np.arange(time[-1] + 1), time, values)
    for _ in range(_ROUNDS if len(path) > 2 else 0):
        trust = 1 / (errors * np.maximum(np.abs(path[time] - values), errors))
        bands, wanted = np.zeros((3, len(path))), np.zeros(len(path))
        bands[0, time], wanted[time] = trust, trust * values
        for stencil, scale in (((-1, 1), creep), ((1, -2, 1), bend)):
            stiffness = 1 / (scale * np.maximum(np.abs(np.diff(path, len(stencil) - 1)), 1e-3 * bend))
            for row, column in zip(*np.tril_indices(len(stencil)), strict=True):
                bands[row - column, column : column + len(stiffness)] += stiffness * stencil[row] * stencil[column]
        path = solveh_banded(bands, wanted, lower=True)
    return path


def extended(path: Floats, before: int, after: int, basis: int) -> Floats:
    """Carried on at each end, at the mean velocity of the `basis` steps next to it."""
    steps = min(basis, len(path) - 1)
    backward, forward = (path[0] - path[steps]) / max(steps, 1), (path[-1] - path[-1 - steps]) / max(steps, 1)
    earlier, later = np.outer(np.arange(before, 0, -1), backward), np.outer(np.arange(1, after + 1), forward)
    return np.concatenate([path[0] + earlier, path, path[-1] + later])
