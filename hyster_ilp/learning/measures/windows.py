"""The lengths of time over which measures are summarised."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from hyster_ilp.space.measures import Duration, Expression, seconds, steps
from hyster_ilp.space.measures.rolling import Rolling

# Round lengths, each about three times the last.
_SECONDS = (0.02, 0.06, 0.2, 0.6, 2, 6, 20, 60, 200)
_STEPS = (2, 6, 20, 60, 200, 600, 2000)
_SHORTEST, _LONGEST = 1 / 6, 2.5  # times the usual length of a bout
_FEWEST_LENGTHS, _MOST_LENGTHS = 3, 4


class Window(NamedTuple):
    """Offsets from T."""

    first: Duration
    last: Duration

    def in_steps(self, rate: float) -> tuple[int, int]:
        return self.first.steps(rate), self.last.steps(rate)

    def of(self, statistic: str, operand: Expression) -> Expression:
        if self.first.amount != -self.last.amount:
            return Rolling(statistic, operand, self.first, self.last)
        return Rolling(statistic, operand, Duration(2 * self.last.amount, self.last.in_seconds))


def lengths_for(bouts: Sequence[float], rate: float, longest: float) -> list[Duration]:
    """From a part of the shortest of these usual bouts to a few of the longest. All are given in steps."""
    ladder = [seconds(own) for own in _SECONDS] if rate else [steps(own) for own in _STEPS]
    ladder = [own for own in ladder if own.steps(rate) >= 2] or [steps(2)]
    ladder = [own for own in ladder if own.steps(rate) >= _SHORTEST * min(bouts)] or ladder[-1:]
    suited = sum(own.steps(rate) <= _LONGEST * max(bouts) for own in ladder)
    possible = max(sum(own.steps(rate) <= longest for own in ladder), 1)
    return ladder[: min(max(suited, _FEWEST_LENGTHS), possible)][-_MOST_LENGTHS:]


def around(length: Duration, rate: float, ahead: float = math.inf) -> Window:
    """As nearly centred on T as it can be without looking more than so many steps ahead."""
    half = Duration(length.amount / 2, length.in_seconds)
    if half.steps(rate) + 1 <= ahead:  # seconds may round up to a further step
        return Window(Duration(-half.amount, half.in_seconds), half)
    last = max(math.floor(ahead), 0)
    return Window(steps(min(last - length.steps(rate), 0)), steps(last)) if last else before(length)


def before(length: Duration) -> Window:
    return Window(Duration(-length.amount, length.in_seconds), Duration(0, length.in_seconds))


def after(length: Duration) -> Window:
    return Window(Duration(0, length.in_seconds), length)
