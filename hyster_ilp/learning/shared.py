"""What the events that are learned together have in common."""

from collections.abc import Sequence
from typing import NamedTuple

from hyster_ilp.base.arrays import Bools
from hyster_ilp.learning.hypothesis import Hypothesis, Scorecard
from hyster_ilp.learning.measures.sharing import Tables
from hyster_ilp.learning.measures.table import Table
from hyster_ilp.learning.task import Task


class Detections(NamedTuple):
    """Where a scorecard holds among a table's rows: as learned from all of them, and from the other folds."""

    table: Table
    fitted: Bools
    held_out: Bools


class Shared:
    def __init__(self, tasks: Sequence[Task]) -> None:
        self.tables = Tables(tasks)
        self.detections: dict[tuple[str, Scorecard | None], Detections] = {}  # by event, for each card considered
        self.learned: dict[str, Hypothesis] = {}  # by event, so far

    def excluding(self, task: Task) -> list[Detections]:
        """Those of the events that this one yields to, as far as they are known on its own table."""
        learned = (event for event in task.yields_to if event in self.learned)
        found = (self.detections.get((event, self.learned[event].card)) for event in learned)
        return [own for own in found if own and own.table is self.tables.of(task)]
