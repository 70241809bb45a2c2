"""Lengths of time, in steps or in seconds, and how far in time a measure looks."""

import math
from collections.abc import Iterable
from dataclasses import dataclass

from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import Scene

_ROUNDING = 1e-9  # so that 0.1 s at 25 steps a second is two and a half steps, and no less


@dataclass(frozen=True)
class Duration:
    amount: float
    in_seconds: bool = False

    def __str__(self) -> str:
        return f"{self.amount:.12g} {'s' if self.in_seconds else 'step' if abs(self.amount) == 1 else 'steps'}"

    def steps(self, rate: float) -> int:
        """The nearest whole number of steps, at so many steps a second."""
        return int(math.copysign(abs(self.amount) * (rate if self.in_seconds else 1) + 0.5 + _ROUNDING, self.amount))


def seconds(amount: float) -> Duration:
    return Duration(amount, in_seconds=True)


def steps(amount: int) -> Duration:
    return Duration(amount)


def rate_of(scene: Scene) -> float:
    """Steps a second, or 0 if the scene has no frame rate."""
    return (scene.clock.fps or 0) / scene.clock.step


def require_rate(scenes: Iterable[Scene], purpose: object) -> None:
    for scene in scenes:
        if not scene.clock.fps:
            raise HysterError(
                f"{purpose} counts in seconds, but scene {scene.name} has no frame rate. Give it with read.fps=N."
            )


@dataclass(frozen=True)
class Reach:
    """No sample further from T than this changes the value at T. Each way it is so many steps and so many seconds."""

    back: float = 0
    ahead: float = 0
    seconds_back: float = 0
    seconds_ahead: float = 0
    whole: bool = False  # whether any sample of the recording may matter

    def widened(self, *offsets: Duration) -> "Reach":
        """The reach of looking at these offsets from T, and from each of them as far as this."""

        def furthest(sign: int, in_seconds: bool) -> float:
            return max([0, *(sign * own.amount for own in offsets if own.in_seconds == in_seconds)])

        # Seconds are rounded to the nearest step, which may be half a step further.
        back, ahead = (max(furthest(sign, False), 0.5 * (furthest(sign, True) > 0)) for sign in (-1, 1))
        return Reach(
            self.back + back,
            self.ahead + ahead,
            self.seconds_back + furthest(-1, True),
            self.seconds_ahead + furthest(1, True),
            self.whole,
        )

    def __or__(self, other: "Reach") -> "Reach":
        """A reach that covers both."""
        return Reach(
            max(self.back, other.back),
            max(self.ahead, other.ahead),
            max(self.seconds_back, other.seconds_back),
            max(self.seconds_ahead, other.seconds_ahead),
            self.whole or other.whole,
        )

    @property
    def in_seconds(self) -> bool:
        """Whether it depends on the frame rate."""
        return bool(self.seconds_back or self.seconds_ahead)

    def in_steps(self, rate: float = 0) -> tuple[float, float]:
        """Whole steps back and ahead, at so many steps a second. They are infinite for the whole recording."""
        if self.whole:
            return math.inf, math.inf
        back, ahead = self.back + self.seconds_back * rate, self.ahead + self.seconds_ahead * rate
        return math.floor(back + 100 * _ROUNDING), math.floor(ahead + 100 * _ROUNDING)


WHOLE_RECORDING = Reach(whole=True)
