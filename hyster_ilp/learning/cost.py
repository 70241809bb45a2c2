"""The description length of a theory: its errors, and the bits that it takes to state it. The unit is one error."""

import math
from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.arrays import Floats, changes
from hyster_ilp.learning.binning import Column
from hyster_ilp.learning.examples import Examples
from hyster_ilp.learning.extensions import is_measure
from hyster_ilp.learning.features import Features
from hyster_ilp.learning.modes import NAMED
from hyster_ilp.space import MEASURES

_ENOUGH_TO_TELL = 20  # labels
_DEPENDENCE = 2 / 3  # a bout of n samples counts as n ** (1 - this) observations
_TYPICAL_TEST = 12  # bits
_BOUND_BITS = 5  # neighbouring bounds say nearly the same thing
# However much data there is, a condition is not worth reading unless it puts this share of the labels right.
_WORTH_READING = 0.002


class Cost:
    def __init__(self, examples: Examples, tables: Sequence[Features], miss_weight: float, bouts: int | None) -> None:
        self._labels, self._miss_weight = examples.labels, miss_weight
        error_bits = 1 + math.log2(max(examples.weight.sum() / examples.labels, 2))  # to say which cell is wrong
        # The samples of a bout are neither one observation nor all independent.
        samples_per_observation = (examples.labels / bouts) ** _DEPENDENCE if bouts else 1
        self.observations = examples.labels / samples_per_observation
        self._bit = max(samples_per_observation / error_bits, _WORTH_READING * examples.labels / _TYPICAL_TEST)
        positive = examples.label >= 0
        reached = changes(examples.label[positive]).sum()
        self._never_repeats = _ENOUGH_TO_TELL <= reached == changes(examples.binding[positive]).sum()
        self.of_typical_test = self._bit * _TYPICAL_TEST
        most = max(len(table.columns) for table in tables)
        self.of_test = [np.array([self._bit * _bits(column, most) for column in table.columns]) for table in tables]
        self.top_level = [np.array([len(column.bounds) for column in table.columns]) for table in tables]

    def of_errors(self, hits: Floats, events: Floats) -> Floats:
        """Near the number of misses and false alarms where they are few, and least where the F-score is best."""
        f_score = (1 + self._miss_weight) * hits / (self._miss_weight * self._labels + events)
        return 2 * self._labels * (1 - f_score)

    def of_structure(self, clauses: int, others: int, reach: float, ranked: bool) -> float:
        repeats = (reach > 0) + (1 < reach < math.inf) * 2 + (reach == math.inf) + 6 * ranked
        if self._never_repeats and 0 < reach < math.inf:  # it leaves unexplained why no label comes twice
            repeats += 8
        return self._bit * (4 * clauses + 4 * others + repeats)


def _bits(column: Column, columns: int) -> float:
    first, last = column.condition.steps
    atom = column.condition.atom
    if atom.signature == NAMED.signature:  # whom the labels name is there to be seen
        return 2
    parts = MEASURES[atom.name].parts if is_measure(atom) else 0
    in_time, negation = 4 * (first != 0) + (first != last), 6 * (column.condition.scope == "nobody")
    negation += column.condition.operator == "!="  # it would also admit values that no label had
    return math.log2(columns) + min(math.log2(len(column.bounds)), _BOUND_BITS) + in_time + negation + 3 * parts
