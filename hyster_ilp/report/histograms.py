"""A threshold's two distributions as bars, ready to draw."""

from dataclasses import dataclass, replace
from itertools import pairwise

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.explanation.wording.naming import RELATION_WORDS
from hyster_ilp.report.distributions import Distribution

BINS = 40
_TICKS, _APART = 5, 0.12


@dataclass(frozen=True)
class Side:
    heights: list[float]  # from 0 to 1
    count: int
    passing: float  # the share on the rule's side of the cut


@dataclass(frozen=True)
class Histogram:
    """Places along the axis run from 0 to 1. The axis is linear near the threshold, and logarithmic far from it."""

    title: str
    constant: str
    unit: str
    cut: float
    passes_above: bool
    ticks: list[tuple[float, str]]
    labelled: Side
    unlabelled: Side


def histogram(distribution: Distribution, words: Words) -> Histogram:
    threshold = distribution.threshold
    words = replace(words, quantifier=threshold.which).around(distribution.way.clause, threshold.context)
    unit = words.units.of_term(threshold.meaning.left)
    sides = [distribution.labelled, distribution.unlabelled]
    cut = float(unit.real(threshold.value))
    ends = [np.quantile(unit.real(values), [0.01, 0.5, 0.99]) for values in sides if len(values)]
    reach = abs(cut) or max((abs(float(own[1])) for own in ends), default=0) or 1

    def stretched(real: Floats | float) -> Floats:
        return np.asarray(np.arcsinh(real / reach))

    extent = stretched(np.concatenate([*ends, [cut]]))
    width = (np.ptp(extent) or 1) / (BINS - 2)
    # The cut is at an edge between two bars, and integers that are on it fall on the side that the rule gives them.
    below = int((stretched(cut) - extent.min()) / width) + 1
    low = stretched(cut) - below * width
    passes_above = threshold.relation in (">", ">=")

    def side(values: Floats) -> Side:
        passes = threshold.passes(values)
        bins = np.floor((stretched(unit.real(values)) - low) / width).astype(int)
        bins = np.where(passes == passes_above, np.clip(bins, below, BINS - 1), np.clip(bins, 0, below - 1))
        counts = np.bincount(bins, minlength=BINS)
        return Side(
            np.sqrt(counts / max(counts.max(), 1)).round(3).tolist(), len(values), passes.sum() / max(len(values), 1)
        )

    marks = {float(f"{real:.1g}") for real in np.sinh(low + width * np.linspace(2, BINS - 2, _TICKS)) * reach}
    if len(marks) < _TICKS - 1:
        marks = {float(f"{real:.3g}") for real in np.sinh(low + width * np.linspace(2, BINS - 2, _TICKS)) * reach}
    places = [(float((stretched(mark) - low) / width / BINS), f"{mark + 0:g}") for mark in sorted(marks)]
    quantity = words.quantity(threshold.meaning.left).removeprefix("the ")
    bound = f"{RELATION_WORDS[threshold.relation]}{unit.text(threshold.value)}"
    return Histogram(
        f"{'To end: ' * threshold.ends}{quantity}: {bound}",
        f"{threshold.name} = {threshold.value}" if threshold.name else "",
        unit.symbol,
        below / BINS,
        passes_above,
        [tick for tick, after in pairwise([*places, (2, "")]) if 0 <= tick[0] <= min(after[0] - _APART, 1)],
        *map(side, sides),
    )
