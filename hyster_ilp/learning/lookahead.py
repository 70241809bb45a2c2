"""Sharing out how far a rule may look ahead among its parts, whose reaches add up."""

import math
from typing import NamedTuple

from hyster_ilp.learning.task import Task


class Allowance(NamedTuple):
    """Steps, which are infinite where there is no limit."""

    measures: float  # with their own windows
    window: float  # of a condition, or of a scorecard's points
    decoding: float  # a peak's reach, or a bout's least length and gap


def allowance(task: Task) -> Allowance:
    """Measures get half, since even a speed looks one step ahead."""
    if task.steps_ahead == math.inf:
        return Allowance(math.inf, math.inf, math.inf)
    steps = max(task.steps_ahead - task.lead, 0)
    measures = math.ceil(steps / 2)
    window = math.ceil((steps - measures) / 2)
    return Allowance(measures, window, steps - measures - window)
