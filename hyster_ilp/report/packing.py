"""Columns of integers as short text, which the page's `unpacked` reads."""

import zlib
from base64 import b64encode
from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints

_FAST = 1  # zlib's level. Higher ones take three times as long, to save a twentieth
_LEAST_EXPONENT = -20  # of a value that is told from 0


class Pack:
    """Neighbours are alike, so it holds their differences, with the bytes of like significance together."""

    def __init__(self) -> None:
        self._columns: list[Ints] = [np.zeros(0, dtype=np.int64)]
        self._size = 0

    def add(self, columns: Sequence[Ints]) -> list[int]:
        """Columns of one length. The result says where they are: their start, that length, and how many they are."""
        place = [self._size, len(columns[0]), len(columns)]
        self._columns += columns
        self._size += sum(map(len, columns))
        return place

    def text(self) -> str:
        steps = np.diff(np.concatenate(self._columns), prepend=0).astype(np.int32)
        unsigned = ((steps << 1) ^ (steps >> 31)).astype("<i4")
        return b64encode(zlib.compress(unsigned.view(np.uint8).reshape(-1, 4).T.tobytes(), _FAST)).decode()


def reading_codes(values: Floats, passes: Bools) -> Ints:
    """Each value to three digits, with whether it passes in the lowest bit. The page's `readingOf` undoes this."""
    size = np.abs(np.nan_to_num(values, posinf=0, neginf=0))
    is_zero = size < 10.0**_LEAST_EXPONENT
    exponent = np.floor(np.log10(np.where(is_zero, 1, size)))
    level = 900 * (exponent - _LEAST_EXPONENT) + np.rint(size / 10 ** (exponent - 2)) - 98
    signed = np.where(is_zero, 1, np.copysign(level, values))
    return np.asarray(2 * np.where(np.isfinite(values), signed, 0).astype(np.int64) + passes)
