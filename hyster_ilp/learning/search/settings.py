"""The limits of one search."""

import math
from dataclasses import dataclass

from hyster_ilp.base.errors import HysterError

MOST_CONDITIONS = 50  # of a scorecard
LEAST_TIME = 1e-3  # seconds, so that a search that starts too late still gives its first guess


@dataclass
class SearchSettings:
    max_clauses: int = 4
    max_conditions: int = 5
    miss_weight: float = 1.0  # what a miss costs, in false alarms
    beam: int = 3
    time_limit: float = 600.0  # seconds
    conditions: int = 0  # the size of rule to take; 0 leaves the choice to the learner

    def __post_init__(self) -> None:
        require_positive(self, "max_clauses", "max_conditions", "miss_weight", "beam", "time_limit")


def require_positive(settings: object, *names: str) -> None:
    for name in names:
        if not 0 < getattr(settings, name) < math.inf:
            raise HysterError(f"learner.{name} must be more than 0.")
