"""Scorecards of several sizes for an event that lasts, each with its held-out score."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Singles
from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.choice import FEW_LABELS, OUT_OF_TIME, Candidate, as_score, beats_guessing
from hyster_ilp.learning.hypothesis import Bouts, Hypothesis, Line, Scorecard
from hyster_ilp.learning.lookahead import allowance
from hyster_ilp.learning.measures.calibration import Calibration
from hyster_ilp.learning.measures.table import Column, Table
from hyster_ilp.learning.measures.vocabulary import is_steady
from hyster_ilp.learning.problem import Parts, Problem
from hyster_ilp.learning.scorecards.bouts import Cuts, Timeline, by_scene
from hyster_ilp.learning.scorecards.growth import grow
from hyster_ilp.learning.scorecards.search import FEW_TESTS, Fit, Search, Test, most_lines
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.shared import Detections, Shared
from hyster_ilp.learning.task import Task
from hyster_ilp.scoring.folds import folds_of

_GROWTH_AT = (FEW_TESTS, 9)  # sizes at which the columns are widened
_WORTH_ADDING = 1.0  # in the log of the likelihood. Past a test that gains less, none will cross-validate
_WINDOWS = (0, 0.125, 0.25, 0.5)  # to try for the points, as shares of the usual bout each way. More would merge bouts
_FIRST_WINDOW = 0.25
_ENOUGH_TO_TRUST_A_FIT = 30  # bouts
_WHOLE_TIME_IN_VIEW = 0.5  # where bouts fill this share of their objects' time, whole-recording measures are tried


class _Card(NamedTuple):
    """With no tests, it is for a behaviour that is whatever the ones that exclude it have left."""

    tests: tuple[Test[Column], ...]
    earned: list[int]  # by each test
    window: tuple[int, int]
    cuts: Cuts

    def points(self, timeline: Timeline) -> Singles:
        if not self.tests:
            return timeline.free.astype(np.float32)
        earned = sum(
            test.holds(timeline.rows) * np.float32(own) for test, own in zip(self.tests, self.earned, strict=True)
        )
        return timeline.averaging(*self.window)(np.asarray(earned))

    def detected(self, timeline: Timeline) -> Bools:
        return timeline.detected(self.points(timeline), self.cuts)


def scorecards(problem: Problem, settings: SearchSettings, folds: int, rivals: Sequence[Candidate]) -> list[Candidate]:
    """None where the user has said what a rule may say, by modes or parts: those are about clauses."""
    task, shared = problem.task, problem.shared or Shared([problem.task])
    if not task.lasting or len(task.objects) > 2 or problem.modes:
        return []
    if problem.parts != Parts() or not (table := shared.tables.of(task)).grid.labelled[task.event].any():
        return []
    started, trial = time.perf_counter(), _Trial(task, table, folds, shared.excluding(task))
    learners = [
        _CardLearner(task, table, settings, own) for own in _vocabularies(table, table.grid.labelled[task.event])
    ]
    found = [pair for learner in learners for pair in trial.candidates(learner)]
    shared.detections |= {(task.event, own.hypothesis.card): detections for own, detections in found}
    seconds, remarks = time.perf_counter() - started, (OUT_OF_TIME,) * learners[0].is_out_of_time
    kept = trial.worth_keeping([own for own, _ in found], is_size_given=bool(settings.conditions))
    return [replace(own, hypothesis=replace(own.hypothesis, remarks=remarks, search_seconds=seconds)) for own in kept]


class _Trial:
    """An event's rows, whole and in folds."""

    def __init__(self, task: Task, table: Table, folds: int, excluding: Sequence[Detections]) -> None:
        self._task, self._table, self._calibration = task, table, Calibration(table.grid, task.event)
        grid, labelled = table.grid, table.grid.labelled[task.event]
        nowhere = np.zeros(len(labelled), dtype=bool)
        self._whole = Timeline(grid, task, np.any([nowhere, *(own.fitted for own in excluding)], axis=0))
        self._folds: list[tuple[Timeline, Timeline]] = []  # to learn from, and to score on
        bout = np.cumsum(labelled & ~np.roll(labelled, 1))
        if (folds := min(folds, int(bout[-1]))) > 1:
            fold = folds_of(grid.scene, grid.time, np.where(labelled, bout, -1), folds)
            timeline = partial(Timeline, grid, task, np.any([nowhere, *(own.held_out for own in excluding)], axis=0))
            if all(labelled[fold != held].any() for held in range(folds)):
                self._folds = [(timeline(fold != held), timeline(fold == held)) for held in range(folds)]

    def candidates(self, learner: "_CardLearner") -> Iterator[tuple[Candidate, Detections]]:
        grid, event, whole = self._table.grid, self._task.event, self._whole
        trained = [whole, *(own for own, _ in self._folds)]
        cards, *by_fold = map(learner.cards, reporting(trained, f"Learning {event}", len(trained)))
        for size, card in cards.items():
            fitted = card.detected(whole)
            held_out, counts = np.zeros_like(fitted) if self._folds else fitted, []
            for own, (_, tested) in zip(by_fold, self._folds, strict=True):
                if own:  # it may have run out of useful tests at a smaller size
                    held_out[tested.rows] = own[min(own, key=lambda other: abs(other - size))].detected(tested)
                counts.append(by_scene(grid, event, held_out, tested.rows))
            hypothesis = Hypothesis((), card=_written_out(card, grid.stride, self._calibration))
            score = as_score(by_scene(grid, event, fitted, whole.rows))
            yield (
                Candidate(hypothesis, score, np.array(counts) if counts else None),
                Detections(self._table, fitted, held_out),
            )

    def worth_keeping(self, candidates: list[Candidate], is_size_given: bool) -> list[Candidate]:
        """Those that beat guessing when cross-validated. Failing that, those that fit enough bouts to be no accident.

        Of a common event, a card that nearly always holds has almost the F1 of a good one, and says nothing.
        """
        share, bouts = self._whole.labels / self._whole.weight.sum(), self._whole.bouts
        proven = [
            own for own in candidates if own.held_out is not None and beats_guessing(as_score(own.held_out), share)
        ]
        if (proven and not is_size_given) or bouts < (_ENOUGH_TO_TRUST_A_FIT if self._folds else FEW_LABELS):
            return proven
        return [own for own in candidates if beats_guessing(own.fitted, share)]


def _vocabularies(table: Table, labelled: Bools) -> Iterator[Callable[[Column], bool]]:
    """A whole-recording measure picks out recordings, and not bouts. So cards with one compete with cards without."""
    yield lambda column: not is_steady(column.base)
    grid = table.grid
    series = np.unique(grid.cells[grid.sample].series(), return_inverse=True)[1]
    filled = np.bincount(series, labelled) / np.maximum(np.bincount(series, grid.weight > 0), 1)
    if np.median(filled[filled > 0]) > _WHOLE_TIME_IN_VIEW:
        yield lambda column: True


class _CardLearner:
    def __init__(self, task: Task, table: Table, settings: SearchSettings, allowed: Callable[[Column], bool]) -> None:
        self._task, self._table, self._settings, self._allowed = task, table, settings, allowed
        self._deadline = time.monotonic() + settings.time_limit
        self._most = most_lines(settings)
        self._ahead = allowance(task)

    @property
    def is_out_of_time(self) -> bool:
        return time.monotonic() > self._deadline

    def cards(self, timeline: Timeline) -> dict[int, _Card]:
        """By size."""
        wait, cards = self._ahead.decoding / timeline.stride - 0.5, {}  # a gap is written half a row longer
        remainder = [_Card((), [], (0, 0), Cuts(0, 0))] if self._task.yields_to else []
        for card in [*remainder, *self._searched(timeline.thinned())]:
            cuts = timeline.best_cuts(card.points(timeline), self._settings.miss_weight, wait)
            cards[len(card.tests)] = card._replace(cuts=cuts)
        return dict(sorted(cards.items()))

    def _searched(self, timeline: Timeline) -> list[_Card]:
        """With no cuts yet."""
        window = self._window(timeline, _FIRST_WINDOW)
        search = timeline.search(window)
        search.offer([*filter(self._allowed, self._table.first_columns(self._table.vocabulary.first_themes))])
        fit = search.fit()
        for size in (own for own in _GROWTH_AT if own == _GROWTH_AT[0] or own < self._most):
            if not (fit := self._extended(search, fit, min(size, self._most))).tests:
                return []
            grow(search, fit, self._table, self._allowed)
            if size == _GROWTH_AT[0]:
                windows = dict.fromkeys(self._window(timeline, share) for share in _WINDOWS)
                searches = {own: search.averaged(timeline.averaging(*own)) for own in windows}
                fits = {own: searches[own].fit(fit.tests) for own in windows}
                window = min(fits, key=lambda own: fits[own].loss)
                search = searches[window]
                fit = search.adapt(fits[window], may_teach=timeline.bouts >= _ENOUGH_TO_TRUST_A_FIT)
        fit = self._extended(search, search.with_replacements(self._extended(search, fit, self._most)), self._most)
        return [_Card(own.tests, own.points.tolist(), window, Cuts(0, 0)) for own in search.shortened(fit)]

    def _window(self, timeline: Timeline, share: float) -> tuple[int, int]:
        half = round(share * timeline.usual_bout) * timeline.stride
        return -half, int(min(half, self._ahead.window))

    def _extended(self, search: Search[Column], fit: Fit[Column], size: int) -> Fit[Column]:
        return search.extended(fit, size, 0 if self._settings.conditions else _WORTH_ADDING, self._deadline)


def _written_out(card: _Card, stride: int, calibration: Calibration) -> Scorecard:
    """Lengths of so many rows become the steps that are half way to the next number of rows."""
    cuts = card.cuts
    least, gap = max(cuts.least * stride - stride // 2, 1), cuts.gap and cuts.gap * stride + stride // 2
    lines = lines_of(card.tests, card.earned, calibration)
    return Scorecard(lines, card.window, Bouts(cuts.start, cuts.stay, least, gap))


def lines_of(tests: Sequence[Test[Column]], earned: Sequence[int], calibration: Calibration) -> tuple[Line, ...]:
    """With the most points first."""
    lines = [
        Line(
            column.expression,
            ">=" if at_least else "<",
            float(f"{calibration.bound(column, bound):.12g}"),
            points,
            column.largest,
        )
        for (column, bound, at_least), points in zip(tests, earned, strict=True)
    ]
    return tuple(sorted(lines, key=lambda line: -line.points))
