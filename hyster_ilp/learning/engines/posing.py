"""What the two ways of posing a task have in common."""

import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import NamedTuple, Protocol

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.engines.sheet import Sheet
from hyster_ilp.learning.engines.theories import Rule
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.table.examples import Examples, count_labels
from hyster_ilp.scoring.matching import Score

Ask = Callable[[Sheet], list[Rule]]  # runs the engine


class OutOfTime(HysterError):
    pass


class Deadline:
    """The time limit, which runs from the start of an event's preparation."""

    def __init__(self, engine: str, seconds: float) -> None:
        self._engine, self._seconds, self._end = engine, seconds, time.monotonic() + seconds

    def left(self) -> float:
        """Seconds. It raises OutOfTime if there are none."""
        if (left := self._end - time.monotonic()) <= 0:
            raise self.missed("its task was still being prepared")
        return left

    def missed(self, state: str = "was stopped") -> OutOfTime:
        return OutOfTime(
            f"{self._engine} did not finish in {self._seconds:g} s, and {state}. "
            "Raise learner.time_limit, or give it fewer modes or examples: see docs/engines.md."
        )


class Fit(NamedTuple):
    hypothesis: Hypothesis
    events: Ints  # the cells where it has one, among all of them
    sheet: Sheet  # what the engine was given


class Posing(Protocol):
    @property
    def examples(self) -> Examples: ...

    def fit(self, ask: Ask, among: Bools) -> Fit:
        """From the labels of those cells alone."""


@dataclass
class Sampling:
    """How much of a first-order task an engine sees."""

    sample: int = 100  # positives
    rounds: int = 5
    complements: bool = True  # whether it may say that a relation is known to fail, or that an attribute differs


def score_of(examples: Examples, events: Ints, among: Bools) -> Score:
    """Labels that no cell can hit are left out."""
    label, events = np.where(among, examples.label, -1), events[among[events]]
    hits = count_labels(label[events])
    return Score(hits, round(examples.weight[events].sum()) - hits, count_labels(label) - hits)
