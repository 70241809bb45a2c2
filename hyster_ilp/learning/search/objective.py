"""What a search makes least: the cost of a theory on some examples."""

import math
import time
from collections.abc import Hashable, Sequence
from copy import copy

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.learning.decoding.counting import count_events, tallies, unsuppressed
from hyster_ilp.learning.decoding.decoders import Decoder, Decoding
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.search.cost import Cost
from hyster_ilp.learning.search.coverage import Candidates, Coverage
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Conjunction, Test, Theory
from hyster_ilp.learning.table.binning import LEVELS
from hyster_ilp.learning.table.examples import Examples, count_labels
from hyster_ilp.learning.table.features import Features
from hyster_ilp.scoring.matching import Score

# With few labels the best bound is mostly luck, so counts are averaged over neighbouring bounds: over this many levels
# for one label, and over fewer as the root of the number of labels grows.
_SMOOTHING_LEVELS = 50
_FEWEST_BOUNDS_TO_SMOOTH = LEVELS // 4  # fewer are categories or counts, whose neighbours are not alike
_WARY = 0.2  # of what a miss usually costs


class Objective:
    def __init__(
        self, examples: Examples, tables: Sequence[Features], decoder: Decoder, settings: SearchSettings
    ) -> None:
        self.examples, self.tables, self.decoder, self.settings = examples, tables, decoder, settings
        self.coverage = Coverage(examples, tables)
        self.cost = Cost(examples, tables, settings.miss_weight)
        self.deadline = time.monotonic() + settings.time_limit
        self._smoothing = _smoothing_matrix(_SMOOTHING_LEVELS / math.sqrt(self.cost.observations))
        # Searches from different starts soon meet, and polishing ends with a round that changes nothing.
        self._tallies: dict[Hashable, dict[Decoding, tuple[int, float]]] = {}
        self._best_tests: dict[Hashable, Test] = {}

    @property
    def out_of_time(self) -> bool:
        return time.monotonic() > self.deadline

    @property
    def is_smoothed(self) -> bool:
        return self._smoothing is not None

    def sharp(self) -> "Objective":
        """The same, with each bound judged by its own counts alone."""
        sharp = copy(self)
        sharp._smoothing, sharp._best_tests = None, {}
        return sharp

    def wary(self) -> "Objective":
        """The same, with a miss costing less, which favours clauses that are exact over those that are broad."""
        wary = copy(self)
        wary.cost = Cost(self.examples, self.tables, self.settings.miss_weight * _WARY)
        wary._best_tests = {}
        return wary

    # ---- Of one theory

    def events(self, theory: Theory) -> Ints:
        """The cells where the theory has an event."""
        fired = self.coverage.fired(theory.clauses)
        return unsuppressed(self.examples, fired, self.decoder.suppression(theory.decoding))

    def errors(self, theory: Theory) -> float:
        return self._errors(theory.clauses, [theory.decoding])[0]

    def costed(self, theory: Theory, decodings: Sequence[Decoding] = ()) -> Theory:
        """With the cheapest of these decodings, if any are given."""
        decodings, of_clauses = decodings or [theory.decoding], self.cost.of_clauses(theory.clauses)
        costs = [
            errors + (of_clauses + self.cost.in_errors(self.decoder.price(decoding)))
            for decoding, errors in zip(decodings, self._errors(theory.clauses, decodings), strict=True)
        ]
        return Theory(theory.clauses, decodings[costs.index(min(costs))], min(costs))

    def _errors(self, clauses: tuple[Conjunction, ...], decodings: Sequence[Decoding]) -> list[float]:
        known = self._tallies.setdefault(_unordered(clauses), {})
        if new := [own for own in decodings if own not in known]:
            found = tallies(self.examples, self.coverage.fired(clauses), [*map(self.decoder.suppression, new)])
            known.update(zip(new, found, strict=True))
        return [float(self.cost.of_errors(*known[own])) for own in decodings]

    def score(self, theory: Theory, among: Bools | None = None) -> Score:
        """On all the cells or on some. Labels that no cell can hit are left out."""
        examples, events = self.examples, self.events(theory)
        label = examples.label if among is None else np.where(among, examples.label, -1)
        events = events if among is None else events[among[events]]
        hits, labels = count_labels(label[events]), count_labels(label)
        return Score(hits, round(examples.weight[events].sum()) - hits, labels - hits)

    def hypothesis(self, theory: Theory) -> Hypothesis:
        return Hypothesis(tuple(map(self.coverage.conditions, theory.clauses)), self.decoder.repeats(theory.decoding))

    # ---- Of every test that could be added to a clause, by column and level

    def best_test(
        self, clause: Conjunction, beside: tuple[Conjunction, ...], decoding: Decoding, column: int | None
    ) -> Test:
        """On one column, or on any."""
        if (key := (_unordered([clause]), _unordered(beside), decoding, column)) not in self._best_tests:
            candidates = self.coverage.candidates(clause, beside, column)
            errors = self.errors_with(candidates, decoding)
            best = int((errors.min(axis=1) + self.prices(candidates)).argmin())
            self._best_tests[key] = Test(int(candidates.columns[best]), middle_of_best(errors[best]))
        return self._best_tests[key]

    def smoothed(self, candidates: Candidates, *counts: Floats) -> tuple[Floats, ...]:
        """The counts are by column and level, and are changed in place."""
        if self._smoothing is not None:
            is_fine = self._top_levels(candidates) > _FEWEST_BOUNDS_TO_SMOOTH
            for count in counts:
                count[is_fine] = count[is_fine] @ self._smoothing
        return counts

    def errors_with(self, candidates: Candidates, decoding: Decoding) -> Floats:
        """A level that has no bound is ruled out."""
        counts = count_events(self.examples, candidates.cells, candidates.levels, self.decoder.suppression(decoding))
        errors = self.cost.of_errors(*self.smoothed(candidates, *counts))
        errors[np.arange(LEVELS) > self._top_levels(candidates)[:, None]] = np.inf
        errors[:, 0] = np.inf
        return errors

    def prices(self, candidates: Candidates) -> Floats:
        return self.cost.of_test[candidates.table][candidates.columns]

    def _top_levels(self, candidates: Candidates) -> Ints:
        return self.tables[candidates.table].top_levels[candidates.columns]


def _unordered(clauses: Sequence[Conjunction]) -> Hashable:
    return frozenset((clause.table, frozenset(clause.tests)) for clause in clauses)


def _smoothing_matrix(spread: float) -> Floats | None:
    levels = np.arange(LEVELS)
    weights = np.exp(-(((levels[:, None] - levels) / spread) ** 2) / 2)
    weights[0, 1:] = weights[1:, 0] = 0  # level 0 is no test at all
    return weights / weights.sum(axis=0) if spread > 1 else None


def middle_of_best(costs: Floats) -> int:
    """Of equally good levels, the one with the widest margin."""
    best = np.flatnonzero(costs <= costs.min() + 1e-9)
    return int(best[len(best) // 2])
