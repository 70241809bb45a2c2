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
_FITTED_IN_A_CARD = 3  # its points, window and cuts flatter it as much as so many conditions more
_WORTH_READING = 0.002  # of F1: the least that a condition must add, however many labels there are
# A smaller rule is as good if it is within so many standard errors of the best, or this many over the number of
# recordings: a few say little about the next one, and the smaller rule has less to go wrong there.
_STANDARD_ERRORS, _WITH_FEW_RECORDINGS = 0.25, 4
_MOST_GIVEN_UP = 0.015  # of F1, for a smaller rule; or one label's worth, if that is more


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
    return max(_FLATTERY / labels, _WORTH_READING / 2)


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
        self._rivals, self._labels, self._miss_weight = rivals, labels, miss_weight
        self._sizes = np.array([own.hypothesis.size for own in rivals])
        self._is_card = np.array([bool(own.hypothesis.card) for own in rivals])

    def _f_score(self, counts: Floats) -> tuple[float, Floats]:
        """With how far each recording pulls it. The squares of those add up to its variance."""
        hits, alarms, misses = counts.reshape(-1, 3).T
        earned = (1 + self._miss_weight) * hits
        possible = earned + alarms + self._miss_weight * misses
        score = earned.sum() / max(possible.sum(), 1)
        return float(score), (earned - score * possible) / max(possible.sum(), 1)

    def by_fit(self) -> int:
        scores = np.array([self._f_score(np.array(own.fitted, dtype=float))[0] for own in self._rivals])
        fitted = self._sizes + _FITTED_IN_A_CARD * self._is_card
        return int(np.argmax(scores - price_of_a_condition(self._labels) * fitted))

    def by_held_out(self, held: Sequence[Floats]) -> int:
        scores, pulls = map(np.array, zip(*map(self._f_score, held), strict=True))
        # Of so many scorecards one is lucky. A larger one has its lines too, and so is a second opinion on it.
        is_card = self._is_card
        with_larger = is_card[:, None] & is_card & (self._sizes > self._sizes[:, None]) | np.eye(len(held), dtype=bool)
        scores = np.minimum(scores, with_larger @ scores / with_larger.sum(axis=1))
        best = int(np.argmax(scores))
        recordings = max(int(np.count_nonzero(held[best][..., 0] + held[best][..., 2])), 1)
        margin = max(_STANDARD_ERRORS, _WITH_FEW_RECORDINGS / recordings) * np.sqrt(
            ((pulls - pulls[best]) ** 2).sum(axis=1)
        )
        as_good = np.flatnonzero(
            scores >= scores[best] - np.clip(margin, _WORTH_READING, max(_MOST_GIVEN_UP, 1 / self._labels))
        )
        return int(
            min(
                as_good,
                key=lambda index: (self._sizes[index], is_card[index], -scores[index]),
            )
        )
