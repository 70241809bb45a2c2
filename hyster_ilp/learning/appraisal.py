"""What theories cost, within the limits of one search."""

import math
import time
from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.binning import LEVELS, Levels
from hyster_ilp.learning.cost import Cost
from hyster_ilp.learning.counting import Suppression, count_events
from hyster_ilp.learning.coverage import Conjunction, Coverage, Theory
from hyster_ilp.learning.examples import Examples, count_labels
from hyster_ilp.learning.features import Features

_SMOOTHING = 50  # levels, for one label


@dataclass
class SearchSettings:
    max_clauses: int = 3
    max_conditions: int = 5
    miss_weight: float = 1.0  # what a miss costs, in false alarms
    beam: int = 3
    time_limit: float = 600.0  # seconds

    def __post_init__(self) -> None:
        require_positive(self, "max_clauses", "max_conditions", "miss_weight", "beam", "time_limit")


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not 0 < getattr(settings, name) < math.inf:
            raise HysterError(f"learner.{name} must be more than 0.")


class Appraisal(Coverage):
    def __init__(
        self, examples: Examples, tables: Sequence[Features], settings: SearchSettings, bouts: int | None = None
    ) -> None:
        """`bouts` is the number of labelled events, where they last and each of their cells is a label."""
        super().__init__(examples, tables)
        self._settings, self._lasting = settings, bouts is not None
        self.deadline = time.monotonic() + settings.time_limit
        self._cost = Cost(examples, tables, settings.miss_weight, bouts)
        self._smoothing = _smoothing(_SMOOTHING / math.sqrt(self._cost.observations))

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    def costed(self, theory: Theory) -> Theory:
        events = self.events(theory)
        hits = count_labels(self.examples.label[events])
        errors = self._cost.of_errors(
            np.array(hits, dtype=float), np.array(self.examples.weights(events, theory.way.reach).sum())
        )
        return replace(theory, cost=float(errors) + self._price(theory))

    def _price(self, theory: Theory) -> float:
        tests = sum(self._cost.of_test[clause.table][test.column] for clause in theory.clauses for test in clause.tests)
        others = sum(self.tables[clause.table].others for clause in theory.clauses)
        return float(tests) + self._cost.of_structure(
            len(theory.clauses), others, theory.way.reach, theory.way.rank is not None
        )

    def _count(
        self,
        table: int,
        columns: Ints | None,
        examples: Examples,
        cells: Ints,
        levels: Levels,
        suppression: Suppression,
    ) -> list[Floats]:
        """With few labels, the best bound is mostly luck. So counts are averaged over neighbouring bounds."""
        counts = count_events(examples, cells, levels, suppression)
        fine = self._cost.top_level[table][slice(None) if columns is None else columns] > LEVELS // 4
        if self._smoothing is not None:
            for own in counts:
                own[fine] = own[fine] @ self._smoothing
        return list(counts)

    def _worth_trying(self, clause: Conjunction) -> Ints | None:
        columns = self.tables[clause.table].meaning.worth_trying([test.column for test in clause.tests])
        return columns if columns is not None and len(columns) else None


def _smoothing(spread: float) -> Floats | None:
    levels = np.arange(LEVELS)
    weights = np.exp(-(((levels[:, None] - levels) / spread) ** 2) / 2)
    weights[0, 1:] = weights[1:, 0] = 0  # level 0 is no test at all
    return weights / weights.sum(axis=0) if spread > 1 else None


def cost_of(theory: Theory) -> float:
    return theory.cost


def middle_of_best(costs: Floats) -> int:
    """Of equally good levels, the one with the widest margin."""
    best = np.flatnonzero(costs <= costs.min() + 1e-9)
    return int(best[len(best) // 2])
