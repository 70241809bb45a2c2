"""From an atom's values to columns of a byte for each row.

A byte is a *level*. A condition with the n-th bound of its column holds where the level is at least n.
"""

from collections.abc import Container, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import combinations

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.learning.bias.language import mirrored
from hyster_ilp.learning.hypothesis import Condition, T, V
from hyster_ilp.learning.table.extensions import MISSING, Extension, Values
from hyster_ilp.logic.relations import RELATIONAL
from hyster_ilp.logic.terms import Fn, Signature, variables
from hyster_ilp.space.measures import Measure

Levels = NDArray[np.uint8]
LEVELS = 128
EVENLY = np.linspace(0, 1, LEVELS // 2 - 6)  # where quantiles are taken
# Of the other objects in view, the one that matters is usually the nearest, the fastest, or some such.
IN_THE_TAILS = 1 / (1 + np.exp(-np.linspace(-6, 6, len(EVENLY))))
_HANDFUL = range(3, 7)
_SAMPLE = 4000  # values from which quantiles are taken


@dataclass(frozen=True, eq=False)
class Column:
    condition: Condition
    bounds: Sequence[int | Fn]
    values: Values | None = None  # of a measure in each cell, by which repeats can be ranked

    def at(self, level: int) -> Condition:
        return replace(self.condition, bound=self.bounds[level - 1])


Binned = tuple[Column, Levels]


def binned(
    found: Sequence[Extension],
    positive: Ints,
    in_scene: Bools,
    attributes: Container[Signature],
    measures: Mapping[str, Measure],
    shares: Floats,
) -> Iterator[Binned]:
    """A column for each way in which an atom can be a condition."""
    yield from _either_value(found, attributes)
    by_atom = {extension.atom: extension for extension in found}

    @cache
    def is_known(attribute: Fn) -> Bools:
        values = [own.greatest for own in found if _any_value(own.atom) == attribute]
        return np.asarray((np.array(values) != MISSING).any(axis=0))

    for atom, extension in by_atom.items():
        if V in variables(atom):
            # Both orders of a pair get the same bounds, so that their levels can be compared.
            twin = by_atom.get(mirrored(atom, measures), extension)
            yield from _thresholds(extension, _bounds([extension.greatest, twin.greatest], positive, shares))
            continue
        holds = extension.greatest != MISSING
        yield Column(Condition(atom), [0]), holds.view(np.uint8)
        if atom.signature in RELATIONAL:
            continue  # it is negated only as -holds_in, which is an atom of its own
        if atom.signature not in attributes:
            yield Column(Condition(atom, "not"), [0]), (~holds & in_scene).view(np.uint8)
        elif isinstance(value := atom.args[-1], int | Fn):
            # An attribute that is not known is not known to differ, either.
            differs = is_known(_any_value(atom)) & ~holds
            yield Column(Condition(_any_value(atom), "!=", value), [value]), differs.view(np.uint8)


def _either_value(found: Sequence[Extension], attributes: Container[Signature]) -> Iterator[Binned]:
    """For a state with a handful of values, that it has one of two."""
    states: dict[Fn, list[Extension]] = {}
    for extension in found:
        if extension.atom.signature in attributes and T in extension.atom.args and V not in extension.atom.args:
            states.setdefault(_any_value(extension.atom), []).append(extension)
    for atom, values in states.items():
        for pair in combinations(values, 2) if len(values) in _HANDFUL else ():
            options = Fn("", tuple(extension.atom.args[-1] for extension in pair))
            holds = (pair[0].greatest != MISSING) | (pair[1].greatest != MISSING)
            yield Column(Condition(atom, "either", options), [options]), holds.view(np.uint8)


def _any_value(atom: Fn) -> Fn:
    return Fn(atom.name, (*atom.args[:-1], V))


def _bounds(columns: list[Values], positive: Ints, shares: Floats) -> Ints:
    """Round numbers between the quantiles of the values, half of them taken where the labels are."""
    everywhere = slice(None, None, len(columns[0]) // _SAMPLE + 1)
    at_labels = positive[:: len(positive) // _SAMPLE + 1]
    samples = (np.concatenate([column[rows] for column in columns]) for rows in (everywhere, at_labels))
    quantiles = np.unique(
        np.concatenate(
            [*(_quantiles(sample, shares) for sample in samples), *(_edges(column, positive) for column in columns)]
        )
    )
    if len(quantiles) < 2:
        return quantiles
    above, up_to = quantiles[:-1], quantiles[1:]
    bounds = up_to
    for grid in (5, *(base * 10**power for power in range(1, 9) for base in (1, 5))):
        rounded = (above + up_to + grid) // (2 * grid) * grid
        bounds = np.where((above < rounded) & (rounded <= up_to), rounded, bounds)
    return np.concatenate([quantiles[:1], bounds, quantiles[-1:] + 1])


def _edges(values: Values, positive: Ints) -> Ints:
    """The least and greatest labelled value, and the next beyond each. Exact labels have their threshold there."""
    labelled = values[positive][values[positive] != MISSING]
    if not len(labelled):
        return np.empty(0, dtype=np.int64)
    low, high = labelled.min(), labelled.max()
    below, above = values.compress((values < low) & (values != MISSING)), values.compress(values > high)
    return np.array([below.max() if len(below) else low, low, high, above.min() if len(above) else high], np.int64)


def _quantiles(values: Values, shares: Floats) -> Ints:
    known = np.sort(values[values != MISSING]).astype(np.int64)
    return np.take(known, (shares * (len(known) - 1) + 1e-9).astype(int)) if len(known) else known


def _thresholds(extension: Extension, bounds: Ints) -> Iterator[Binned]:
    if not len(bounds):
        return
    at_least = _count_up_to(bounds, extension.greatest)
    below = at_least if extension.least is extension.greatest else _count_up_to(bounds, extension.least)
    yield Column(Condition(extension.atom, ">="), bounds.tolist()), at_least
    yield (
        Column(Condition(extension.atom, "<"), bounds[::-1].tolist()),
        (len(bounds) - below) * (extension.least != MISSING),
    )


def _count_up_to(bounds: Ints, values: Values) -> Levels:
    """How many bounds each value reaches. A look-up table is much faster than bisection, where it is small."""
    low, high = int(bounds[0]) - 1, int(bounds[-1])
    if high - low > len(values) or low <= MISSING:
        return np.searchsorted(bounds, values, side="right").astype(np.uint8)
    table = np.searchsorted(bounds, np.arange(low, high + 1), side="right").astype(np.uint8)
    return np.asarray(table.take(values.clip(low, high) - low))
