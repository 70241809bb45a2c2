"""How much time and memory one run of the rules may take."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass

from hyster_ilp.base.errors import HysterError

_UNWATCHED = 0.1  # seconds; most work is over by then, and never has its memory looked up


class PastLimit(HysterError):
    """It ends the whole job, since the rule would do the same in scene after scene."""


@dataclass(unsafe_hash=True)
class Limits:
    seconds: float = 60.0  # of processor time, so that a busy machine changes nothing
    megabytes: float = 2000.0

    def __post_init__(self) -> None:
        if not (self.seconds > 0 and self.megabytes > 0):
            raise HysterError("limits.seconds and limits.megabytes must be more than 0.")

    @contextmanager
    def applied(self) -> Iterator[None]:
        token = in_force.set(self)
        try:
            yield
        finally:
            in_force.reset(token)


in_force: ContextVar[Limits] = ContextVar("limits", default=Limits())  # noqa: B039


class Budget:
    """What this process has used since the budget was made."""

    def __init__(self) -> None:
        self._limits, self._started = in_force.get(), time.process_time()
        self._memory: int | None = None

    def exceeded(self) -> str | None:
        """The name of the limit that has been passed, if one has."""
        if (spent := time.process_time() - self._started) > self._limits.seconds:
            return "seconds"
        if spent < _UNWATCHED:
            return None

        from psutil import Process

        memory = Process().memory_info().rss
        self._memory = self._memory or memory
        return "megabytes" if memory - self._memory > self._limits.megabytes * 1e6 else None

    def check(self, where: str) -> None:
        if limit := self.exceeded():
            raise stopped(where, limit)


def stopped(where: str, limit: str, scene: str = "") -> PastLimit:
    return PastLimit(
        f"{where}: this rule has too many instances, and was stopped after {getattr(in_force.get(), limit):,g} {limit}"
        f"{f' in scene {scene}' if scene else ''}.\n"
        f"Bound its recursion, and tie its objects and times to each other. Or raise limits.{limit}."
    )
