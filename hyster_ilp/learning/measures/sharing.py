"""One table of constructed measures for all the events that are learned together."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property

import numpy as np

from hyster_ilp.learning.lookahead import allowance
from hyster_ilp.learning.measures.grid import bout_lengths, build_grid
from hyster_ilp.learning.measures.table import Table
from hyster_ilp.learning.measures.vocabulary import Vocabulary
from hyster_ilp.learning.measures.windows import lengths_for
from hyster_ilp.learning.task import Task
from hyster_ilp.space import Samples


class Tables:
    def __init__(self, tasks: Sequence[Task]) -> None:
        """The tasks differ only in their event."""
        self._tasks = tasks
        self._tables: dict[tuple[int, bool], Table] = {}

    @cached_property
    def samples(self) -> Samples:
        return Samples(self._tasks[0].scenes)

    def of(self, task: Task) -> Table:
        """For an event that lasts. It is shared by those of as many objects, taken in order or not as these are."""
        if (key := (len(task.objects), task.symmetric)) not in self._tables:
            alike = (own for own in self._tasks if own.lasting and own.objects == task.objects)
            self._tables[key] = self._table([replace(own, symmetric=task.symmetric) for own in alike])
        return self._tables[key]

    def _table(self, tasks: Sequence[Task]) -> Table:
        task = tasks[0]
        in_view = np.quantile(seen := self.samples.times_seen, 0.5, weights=seen + 1, method="inverted_cdf")
        lengths = lengths_for([float(np.median(bout_lengths(own))) for own in tasks], task.rate, in_view)
        ahead = allowance(task).measures
        grid = build_grid(tasks, self.samples, margin=lengths[-1].steps(task.rate))
        return Table(grid, Vocabulary(task.scenes, len(task.objects), task.symmetric), lengths, task.rate, ahead)
