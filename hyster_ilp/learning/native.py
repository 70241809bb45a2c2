"""The embedded learner. Every command loads this with its settings, so the search is imported only when it runs."""

import math
from dataclasses import dataclass
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.search.settings import MOST_CONDITIONS, SearchSettings

if TYPE_CHECKING:
    from hyster_ilp.learning.hypothesis import Hypothesis
    from hyster_ilp.learning.problem import Problem


@dataclass
class Native(SearchSettings):
    name: str = "native"
    folds: int = 3  # for cross-validation; 0 turns it off
    form: str = "auto"  # or "clauses", "scorecard" or "start_end"
    lookahead: float | None = None  # seconds: learn only rules that look no further ahead

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds < 0 or self.folds == 1:
            raise HysterError("learner.folds must be 2 or more, or 0 for no cross-validation.")
        if self.form not in ("auto", "clauses", "scorecard", "start_end"):
            raise HysterError(f"learner.form must be auto, clauses, scorecard or start_end, not {self.form}.")
        if not 0 <= self.conditions <= MOST_CONDITIONS:
            raise HysterError(f"learner.conditions must be from 1 to {MOST_CONDITIONS}, or 0 for the learner's choice.")
        if self.lookahead is not None and not 0 <= self.lookahead < math.inf:
            raise HysterError("learner.lookahead must be a number of seconds, 0 or more.")

    def induce(self, problem: "Problem") -> "Hypothesis":
        from hyster_ilp.learning.fitting import fit

        return fit(problem, self, self.folds, self.form)
