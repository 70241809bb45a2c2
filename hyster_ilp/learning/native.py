"""The embedded learner. Every command loads this with its settings, so the search is imported only when it runs."""

from dataclasses import dataclass
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.search.settings import SearchSettings

if TYPE_CHECKING:
    from hyster_ilp.learning.hypothesis import Hypothesis
    from hyster_ilp.learning.problem import Problem


@dataclass
class Native(SearchSettings):
    name: str = "native"
    folds: int = 3  # for cross-validation; 0 turns it off

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.folds < 0 or self.folds == 1:
            raise HysterError("learner.folds must be 2 or more, or 0 for no cross-validation.")

    def induce(self, problem: "Problem") -> "Hypothesis":
        from hyster_ilp.learning.fitting import fit

        return fit(problem, self, self.folds)
