"""Choosing among rules of several forms and sizes: the smallest that is as good as any."""

from collections.abc import Sequence
from dataclasses import dataclass, replace

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.hypothesis import Hypothesis, Option
from hyster_ilp.scoring.matching import Score

FEW_LABELS = 5  # some condition fits so few by chance
OUT_OF_TIME = "The time limit ended the search: this is the best rule so far."
_WORTH_KEEPING = 0.15  # of the way from the F1 of guessing to 1
_MOST_GUESSED = 0.9  # of the examples, so that an event that is nearly always under way can still be learned
# With no held-out score, a condition must add this much F1 on the training labels, over the number of labels.
_FLATTERY = 0.25
_FITTED_IN_A_CARD = 3  # beside a threshold and points for each line: its window and its cuts
_WORTH_READING = 0.001  # of F1: the least that a condition must add, however many labels there are
# A fold learns from only part of the labels, which holds a large rule back more than a small one. So the fit to all of
# them has this share in a rule's merit, as in Efron's .632 estimator. It also steadies a choice among few recordings.
_SHARE_OF_THE_FIT = 0.37
_AS_GOOD, _LABELS_AS_GOOD = 0.005, 0.7  # a smaller rule may give up this much F1, or this many labels' worth
# Or so many standard errors of the difference, over the recordings. Clauses get more leeway: with few recordings they
# carry over to new ones better than cards that cross-validate a little above them.
_ERRORS_AS_GOOD, _ERRORS_AS_GOOD_IN_CLAUSES = 0.5, 1.5


class NoRule(HysterError):
    """No rule of some form is worth keeping. The user is told why only if no other form has one."""


@dataclass(frozen=True, eq=False)
class Candidate:
    hypothesis: Hypothesis  # learned from all the labels
    fitted: Score
    # By fold and scene, the hits, false alarms and misses of the rule of this form and size that the other folds gave.
    held_out: Floats | None = None


def as_score(counts: Floats) -> Score:
    return Score(*(round(own) for own in counts.reshape(-1, 3).sum(axis=0).tolist()))


def beats_guessing(score: Score, share_labelled: float) -> bool:
    share = min(share_labelled, _MOST_GUESSED)
    guessing = 2 * share / (1 + share)
    return score.f1 > guessing + _WORTH_KEEPING * (1 - guessing)


def price_of_a_condition(labels: float) -> float:
    """What it must add to the F1 on its own labels, where there is no held-out score."""
    return max(_FLATTERY / labels, _WORTH_READING)


def choose(candidates: Sequence[Candidate], labels: int, conditions: int = 0, miss_weight: float = 1) -> Candidate:
    """With the trade-off, and a cross-validated score that covers the choice. Of equals, the earlier is taken.

    If the user asks for a number of `conditions`, only the rules that come nearest to it without going over compete.
    """
    sizes = [own.hypothesis.size for own in candidates]
    wanted = max((size for size in sizes if size <= conditions), default=min(sizes))
    rivals = [own for own, size in zip(candidates, sizes, strict=True) if not conditions or size == wanted]
    chooser, held = _Chooser(rivals, labels, miss_weight), [own.held_out for own in rivals if own.held_out is not None]
    if len(held) < len(rivals) or len(set(map(np.shape, held))) > 1:
        chosen = rivals[chooser.by_fit()]
        checked = None if chosen.held_out is None else as_score(chosen.held_out)
    else:
        chosen = rivals[chooser.by_held_out(held)]
        # Each fold is scored with the form and size that the other folds would have chosen.
        picks = [chooser.by_held_out([np.delete(own, fold, axis=0) for own in held]) for fold in range(len(held[0]))]
        checked = as_score(np.array([held[pick][fold] for fold, pick in enumerate(picks)]))
    options = tuple(
        Option(
            own.hypothesis.form,
            size,
            own.fitted,
            None if own.held_out is None else as_score(own.held_out),
            own is chosen,
        )
        for own, size in zip(candidates, sizes, strict=True)
    )
    return replace(chosen, hypothesis=replace(chosen.hypothesis, cross_validated=checked, options=options))


class _Chooser:
    def __init__(self, rivals: Sequence[Candidate], labels: int, miss_weight: float) -> None:
        self._labels, self._miss_weight = labels, miss_weight
        self._fits = self._f_scores(np.array([own.fitted for own in rivals], dtype=float))
        self._is_card = np.array([bool(own.hypothesis.card) for own in rivals])
        self._conditions = np.array([own.hypothesis.size for own in rivals])

    def _f_scores(self, counts: Floats) -> Floats:
        """The last axis has hits, false alarms and misses."""
        hits, alarms, misses = np.moveaxis(counts, -1, 0)
        earned = (1 + self._miss_weight) * hits
        return np.asarray(earned / np.maximum(earned + alarms + self._miss_weight * misses, 1))

    def by_fit(self) -> int:
        sizes = self._conditions + _FITTED_IN_A_CARD * self._is_card
        return int(np.argmax(self._fits - price_of_a_condition(self._labels) * sizes))

    def by_held_out(self, held: Sequence[Floats]) -> int:
        counts = np.reshape(held, (len(held), -1, 3))  # by rival, and then by recording or part of one
        merits = (1 - _SHARE_OF_THE_FIT) * self._f_scores(counts.sum(axis=1)) + _SHARE_OF_THE_FIT * self._fits
        errors = self._standard_errors(counts, int(merits.argmax()))
        leeway = errors * np.where(self._is_card, _ERRORS_AS_GOOD, _ERRORS_AS_GOOD_IN_CLAUSES)
        as_good = merits >= merits.max() - np.maximum(leeway, max(_AS_GOOD, _LABELS_AS_GOOD / self._labels))
        numbers_fitted = np.where(self._is_card, 2 * self._conditions + _FITTED_IN_A_CARD, self._conditions)
        return int(min(np.flatnonzero(as_good), key=lambda index: (numbers_fitted[index], -merits[index])))

    def _standard_errors(self, counts: Floats, best: int) -> Floats:
        """Of each rival's difference from the best, by leaving out each recording in turn (the jackknife)."""
        counts = counts[:, counts.any(axis=(0, 2))]
        if counts.shape[1] < 2:
            return np.zeros(len(counts))
        scores = self._f_scores(counts.sum(axis=1, keepdims=True) - counts)
        return np.asarray((scores - scores[best]).std(axis=1) * np.sqrt(counts.shape[1] - 1))
