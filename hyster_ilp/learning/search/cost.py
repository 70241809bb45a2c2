"""The description length of a theory: its errors, and the bits that it takes to state it. The unit is one error."""

import math
from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.learning.bias.modes import NAMED
from hyster_ilp.learning.decoding.decoders import Price
from hyster_ilp.learning.search.theory import Conjunction
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.learning.table.examples import Examples
from hyster_ilp.learning.table.extensions import is_measure
from hyster_ilp.learning.table.features import Features

_DEPENDENCE = 2 / 3  # a bout of n samples counts as n ** (1 - this) observations
# However much data there is, a condition is not worth reading unless it puts this share of the labels right.
_WORTH_READING = 0.002

# In bits.
_TYPICAL_TEST = 12
_CLAUSE, _OTHER_OBJECT = 4, 4
_BOUND = 5  # at most: neighbouring bounds say nearly the same thing
_OTHER_TIME, _WINDOW = 4, 1
_NOBODY = 6  # what no object does is hard to picture, and holds by default wherever objects are lost
_OTHER_VALUE = 1  # != also admits values that no label had
_BODY_PART = 3
_NAMED_OBJECT = 2  # in all: whom the labels name is there to be seen


class Cost:
    def __init__(self, examples: Examples, tables: Sequence[Features], miss_weight: float) -> None:
        self._labels, self._miss_weight, self._tables = examples.labels, miss_weight, tables
        error_bits = 1 + math.log2(max(examples.weight.sum() / examples.labels, 2))  # to say which cell is wrong
        # The samples of a bout are neither one observation nor all independent.
        samples_per_observation = (examples.labels / examples.bouts) ** _DEPENDENCE if examples.bouts else 1
        self.observations = examples.labels / samples_per_observation
        self._bit = max(samples_per_observation / error_bits, _WORTH_READING * examples.labels / _TYPICAL_TEST)
        self.of_typical_test = self._bit * _TYPICAL_TEST
        most = max(len(table.columns) for table in tables) if tables else 0
        self.of_test = [
            np.array([self._bit * _bits(column, table, most) for column in table.columns]) for table in tables
        ]

    def of_errors(self, hits: Floats | float, events: Floats | float) -> Floats:
        """Near the number of misses and false alarms where they are few, and least where the F-score is best."""
        f_score = (1 + self._miss_weight) * hits / (self._miss_weight * self._labels + events)
        return np.asarray(2 * self._labels * (1 - f_score))

    def of_clauses(self, clauses: Sequence[Conjunction]) -> float:
        tests = sum(self.of_test[clause.table][test.column] for clause in clauses for test in clause.tests)
        others = sum(self._tables[clause.table].others for clause in clauses)
        return float(tests) + self._bit * (_CLAUSE * len(clauses) + _OTHER_OBJECT * others)

    def in_errors(self, price: Price) -> float:
        return self._bit * price.bits + self._labels * price.share_of_labels


def _bits(column: Column, table: Features, columns: int) -> float:
    condition = column.condition
    if condition.atom.signature == NAMED.signature:
        return _NAMED_OBJECT
    first, last = condition.steps
    return (
        math.log2(columns)
        + min(math.log2(len(column.bounds)), _BOUND)
        + (_OTHER_TIME if first else 0)
        + (_WINDOW if first != last else 0)
        + (_NOBODY if condition.scope == "nobody" else 0)
        + (_OTHER_VALUE if condition.operator == "!=" else 0)
        + (_BODY_PART * table.measures[condition.atom.name].parts if is_measure(condition.atom, table.measures) else 0)
    )
