"""What a learner is. Every command loads this with its settings, so the search is imported only for its types."""

from typing import TYPE_CHECKING, Protocol

if TYPE_CHECKING:
    from hyster_ilp.learning.hypothesis import Hypothesis
    from hyster_ilp.learning.problem import Problem


class Learner(Protocol):
    @property
    def name(self) -> str: ...

    def induce(self, problem: "Problem") -> "Hypothesis": ...
