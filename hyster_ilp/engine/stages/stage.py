"""What every way of computing a stratum has in common."""

from abc import ABC, abstractmethod
from collections.abc import Sequence

from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.runs import Runs
from hyster_ilp.engine.stages.clause import Clause
from hyster_ilp.engine.topics import Topic


class Stage(ABC):
    clauses: Sequence[Clause] = ()

    @abstractmethod
    def run(self, database: Database, topic: Topic) -> dict[Topic, Runs]:
        """The result for this topic, and for any that come with it."""

    @property
    def reads(self) -> set[Topic]:
        return {topic for clause in self.clauses for topic in clause.plan.topics}

    @property
    def parameters(self) -> set[str]:
        """The constants being tuned that its own rules mention."""
        return {name for clause in self.clauses for name in clause.plan.parameters}
