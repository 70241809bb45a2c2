"""Statistics over a window of time, at a cost that does not grow with the window.

Time is cut into blocks as long as the window, so each window is the tail of one block and the head of the next. One
running total from each end of each block then serves every window (van Herk, 1992; Gil and Werman, 1993). Unlike a
difference of running sums, the result is made of the window's own values alone. So it loses no digits on a long
recording, and does not depend on which other times are asked for.
"""

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cached_property, partial

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.space.measures.cells import AT_ONCE, Cells, distinct, pieces
from hyster_ilp.space.measures.expression import Expression, Malformed, Names
from hyster_ilp.space.measures.primitives import Lost, State
from hyster_ilp.space.measures.reach import Duration, Reach
from hyster_ilp.space.measures.series import keep_series, stretches, whole_series


@dataclass(frozen=True)
class _Windows:
    """Where windows lie in a matrix that has a block in each row."""

    length: int
    start: Ints  # in the flattened matrix

    def tails(self, operation: np.ufunc, blocks: Floats) -> Floats:
        """Over the part of each window that is in its first block."""
        totals = np.empty_like(blocks)
        operation.accumulate(blocks[:, ::-1], axis=1, out=totals[:, ::-1])
        return totals.take(self.start)

    def heads(self, operation: np.ufunc, blocks: Floats, nothing: float) -> Floats:
        """Over the rest, which is empty for a window that is a whole block."""
        totals = operation.accumulate(blocks, axis=1)
        totals[:, -1] = nothing
        return np.asarray(totals.take(self.start + self.length - 1))

    @cached_property
    def block(self) -> Ints:
        return self.start // self.length


def _extreme(operation: np.ufunc, blocks: Floats, windows: _Windows) -> Floats:
    return np.asarray(operation(windows.tails(operation, blocks), windows.heads(operation, blocks, np.nan)))


def _counts(missing: np.ndarray, windows: _Windows) -> tuple[Ints, Ints]:
    """How many values each window has in its tail and in its head."""
    known, border = np.zeros(missing.size + 1, dtype=np.int64), (windows.block + 1) * windows.length
    np.cumsum(~missing, out=known[1:])
    start, middle, stop = map(known.take, (windows.start, border, windows.start + windows.length))
    return middle - start, stop - middle


def _mean(blocks: Floats, windows: _Windows) -> Floats:
    missing = np.isnan(blocks)
    blocks[missing] = 0
    return (windows.tails(np.add, blocks) + windows.heads(np.add, blocks, 0)) / np.add(*_counts(missing, windows))


def _spread(blocks: Floats, windows: _Windows) -> Floats:
    """The standard deviation, merged from that of the tail and that of the head (Chan, Golub and LeVeque, 1979)."""
    missing, rows = np.isnan(blocks), np.arange(len(blocks))

    def moments(origin: Floats, block: Ints, count: Ints, total: Callable[[Floats], Floats]) -> tuple[Floats, Floats]:
        """The mean, and the sum of squares about it. Squares are taken from a value nearby, or digits are lost."""
        deviations = blocks - origin[:, None]
        deviations[missing] = 0
        sums, squares = total(deviations), total(deviations * deviations)
        shift = sums / np.maximum(count, 1)
        return origin[block] + shift, squares - sums * shift

    # A tail that has any value has its block's last one, and a head has the first.
    last, first = blocks[rows, -1 - missing[:, ::-1].argmin(axis=1)], blocks[rows, missing.argmin(axis=1)]
    in_tail, in_head = _counts(missing, windows)
    tail_mean, tail_squares = moments(last, windows.block, in_tail, partial(windows.tails, np.add))
    head_mean, head_squares = moments(first, windows.block + 1, in_head, partial(windows.heads, np.add, nothing=0))
    weight = in_tail * in_head / (in_tail + in_head)
    between = np.where(weight > 0, weight * (tail_mean - head_mean) ** 2, 0)
    return np.asarray(np.sqrt(np.maximum(tail_squares + head_squares + between, 0) / (in_tail + in_head)))


# For each name, what computes it and what says it.
STATISTICS: dict[str, tuple[Callable[[Floats, _Windows], Floats], str]] = {
    "mean": (_mean, "the mean"),
    "spread": (_spread, "the spread"),
    "least": (partial(_extreme, np.fmin), "the least value"),
    "greatest": (partial(_extreme, np.fmax), "the greatest value"),
}


@dataclass(frozen=True)
class Rolling(Expression):
    """A statistic of the values that the operand has in a window. It has none if the window has none."""

    statistic: str  # one of STATISTICS
    operand: Expression
    window: Duration  # its length, around T; or its first offset from T, if there is a last
    last: Duration | None = None

    def __post_init__(self) -> None:
        first, last = self.offsets
        if first.amount * last.amount and first.in_seconds != last.in_seconds:
            raise Malformed("a window's two ends are both in steps or both in seconds")
        if first.amount > last.amount or not (self.last or self.window.amount > 0):
            raise Malformed(f"the window {self._window_phrase} is empty")

    @property
    def offsets(self) -> tuple[Duration, Duration]:
        """Of the window's first and last time from T."""
        if self.last:
            return self.window, self.last
        half = self.window.amount / 2 if self.window.in_seconds else self.window.amount // 2
        return replace(self.window, amount=-half), replace(self.window, amount=half)

    @property
    def _window_phrase(self) -> str:
        if not self.last:
            return f"over {self.window}"
        if self.window.amount < 0 == self.last.amount:
            return f"over the past {replace(self.window, amount=-self.window.amount)}"
        return f"over the next {self.last}" if not self.window.amount else f"from {self.window} to {self.last}"

    def __str__(self) -> str:
        return f"{self.statistic}({self.operand}, {self.window}{f', {self.last}' if self.last else ''})"

    def phrase(self, names: Names) -> str:
        if self.statistic == "mean" and isinstance(self.operand, Lost | State):
            return f"{self.operand.phrase(names)}, {self._window_phrase}"
        return f"{STATISTICS[self.statistic][1]} {self._window_phrase} of {self.operand.phrase(names)}"

    @property
    def reach(self) -> Reach:
        return self.operand.reach.widened(*self.offsets)

    def values(self, cells: Cells) -> Floats:
        """Cells are not cut into pieces here, since each piece would compute the blocks that they share again."""
        return self.compute(cells) if len(cells) else np.empty(0)

    def compute(self, cells: Cells) -> Floats:
        cells, values = cells.only(self.variables), np.full(len(cells), np.nan)
        if (series := whole_series(self.operand, cells)) is not None:
            return self._along(series, cells)
        # A window is cut to about the scene's length: to a power of two, so that most scenes still share one.
        furthest = 2 ** np.ceil(np.log2(cells.samples.steps + 1)).astype(np.int64)
        bounds = [np.clip(cells.in_steps(offset, self), -furthest, furthest) for offset in self.offsets]
        windows, window_of_scene = np.unique(bounds, axis=1, return_inverse=True)
        window = np.where(cells.in_scene, window_of_scene.take(cells.scene), -1)
        for index, (first, last) in enumerate(windows.T.tolist()):
            if (chosen := window == index).any():
                rows = slice(None) if chosen.all() else chosen
                values[rows] = self._over(cells[rows], first, last - first + 1)
        return values

    def _along(self, series: Floats, cells: Cells) -> Floats:
        """The same for cells that are all in this one series, as those of a long recording are, with less to sort."""
        furthest = 2 ** math.ceil(math.log2(len(series) + 1))
        first, last = (
            min(max(int(cells.in_steps(own, self)[cells.scene[0]]), -furthest), furthest) for own in self.offsets
        )
        length = last - first + 1
        before = -(min(first, 0) // length) * length
        padded = np.full(before + ((len(series) + max(first, 0)) // length + 2) * length, np.nan)
        padded[before : before + len(series)] = series
        return STATISTICS[self.statistic][0](
            padded.reshape(-1, length), _Windows(length, cells.time + (before + first))
        )

    def _over(self, cells: Cells, first: int, length: int) -> Floats:
        block, into = np.divmod(cells.time + first, length)
        series = cells.series()
        number = distinct(series)[1] * (np.ptp(block) + 2) + block  # the next block of a series has the next number
        rows, places = distinct(number)
        starts, numbers, values = cells[rows].at(block[rows] * length), number[rows], np.empty(len(cells))
        keep_series(self.operand, starts, len(starts) * length)
        for piece, members in pieces(places, len(rows), max(AT_ONCE // length, 1)):
            # Each block that starts a window is followed by the next in time, if that is not there already.
            copies = 1 + (np.diff(numbers[piece], append=numbers[piece][-1]) != 1)
            place = np.cumsum(copies) - copies
            blocks = starts[piece][np.repeat(np.arange(len(copies)), copies)]
            blocks.time[place[copies == 2] + 1] += length
            windows = _Windows(length, place.take(places[members] - piece.start) * length + into[members])
            values[members] = STATISTICS[self.statistic][0](stretches(self.operand, blocks, length), windows)
        return values
