"""clingo's aggregates, for many sets of tuples at once."""

from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.arrays import Ints, changes
from hyster_ilp.engine.codes import Codes, is_number
from hyster_ilp.engine.runs import numbered
from hyster_ilp.logic.terms import Fn

_OF_NOTHING = {"#min": Fn("#sup"), "#max": Fn("#inf")}


def aggregated(function: str, tuples: Sequence[Sequence[Ints]], sets: int, codes: Codes) -> Ints:
    """The result for each set. Each piece of `tuples` has a column for the set, and then one for each term."""
    results = np.full(sets, codes.code(_OF_NOTHING.get(function, 0)), dtype=np.int64)
    if function in _OF_NOTHING:
        if tuples:
            owner, value = (np.concatenate([piece[place] for piece in tuples]) for place in (0, 1))
            rank = codes.in_order(value) * (1 if function == "#min" else -1)
            best = np.full(sets, np.iinfo(np.int64).max)
            np.minimum.at(best, owner, rank)
            results[owner[rank == best[owner]]] = value[rank == best[owner]]
        return results
    for length in {len(piece) for piece in tuples}:  # tuples of different lengths are different
        columns = [
            np.concatenate(own) for own in zip(*(piece for piece in tuples if len(piece) == length), strict=True)
        ]
        numbers = numbered(columns)
        order = np.argsort(numbers, kind="stable")
        distinct = order[changes(numbers[order])]
        weights: Ints | int = 1
        if function != "#count":
            weights = columns[1][distinct] * is_number(columns[1][distinct])
            weights = np.maximum(weights, 0) if function == "#sum+" else weights
        np.add.at(results, columns[0][distinct], weights)
    return results
