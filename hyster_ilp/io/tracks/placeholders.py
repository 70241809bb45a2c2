"""Positions that a tracker writes when it has lost an object."""

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.tracks.rows import Detections

_LEAP = 10  # times the scene's fast steps
_ENOUGH_STEPS = 5  # with fewer, nothing says how fast is fast


def is_placeholder(position: Floats) -> Bools:
    return np.asarray((position[:, 0] == position[:, 1]) & ((position[:, 0] == 0) | (position[:, 0] == -1)))


def without_placeholders(file: InputFile, rows: Detections) -> Detections:
    """(0, 0) or (-1, -1) is no position if its box has no size, or if its object only ever leaps there and back."""
    suspect = is_placeholder(rows.position)
    lost = _leapt_to(rows, suspect) if suspect.any() else suspect
    if "width" in rows.numbers and "height" in rows.numbers:
        size = np.column_stack([rows.numbers["width"], rows.numbers["height"]])
        if (empty := is_placeholder(size)).any():
            has_a_box = np.isin(rows.objects.codes, rows.objects.codes[size[:, 0] > 0])  # or else it is a point
            at_corner = suspect | is_placeholder(rows.position - size / 2)
            lost = lost | (empty & at_corner & (has_a_box | (size[:, 0] < 0)))
    if not lost.any():
        return rows
    file.note(lost.sum(), "row", "at (0, 0) or (-1, -1), far from the track. There the object counts as not seen")
    return rows.without_positions(lost)


def _leapt_to(rows: Detections, suspect: Bools) -> Bools:
    named = np.flatnonzero(rows.seen & (rows.objects.codes > 0))
    order = named[np.lexsort((rows.frame[named], rows.objects.codes[named]))]
    owner, there = rows.objects.codes[order], suspect[order]
    speed = np.hypot(*np.diff(rows.position[order, :2], axis=0).T) / np.maximum(np.diff(rows.frame[order]), 1)
    same = owner[1:] == owner[:-1]
    ordinary = speed[same & ~there[1:] & ~there[:-1] & (speed > 0)]
    if len(ordinary) < _ENOUGH_STEPS:
        return np.zeros_like(suspect)
    crossing = same & (there[1:] != there[:-1])
    walked = crossing & (speed <= _LEAP * np.quantile(ordinary, 0.9))
    return suspect & np.isin(rows.objects.codes, np.setdiff1d(owner[1:][crossing], owner[1:][walked]))
