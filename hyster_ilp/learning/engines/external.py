"""What every external engine does alike: pose the task, write it, run, read the rules, and cross-validate."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar, Self

import numpy as np

from hyster_ilp.base.arrays import Bools
from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.files import new_folder, read_text, write_text
from hyster_ilp.base.progress import reporting
from hyster_ilp.learning.bias.modes import Modes, Setting
from hyster_ilp.learning.direction import with_direction
from hyster_ilp.learning.engines.aleph_settings import AlephSettings
from hyster_ilp.learning.engines.first_order import FirstOrder
from hyster_ilp.learning.engines.options import check_option, given, options_of
from hyster_ilp.learning.engines.posing import Deadline, Fit, OutOfTime, Posing, Sampling, score_of
from hyster_ilp.learning.engines.sheet import Sheet
from hyster_ilp.learning.engines.shortlist import Shortlist
from hyster_ilp.learning.engines.theories import NoTheory, Rule, read_theory
from hyster_ilp.learning.engines.thinning import Thinning
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.problem import Parts, Problem
from hyster_ilp.learning.search.settings import require_positive
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.validation import CutShort
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.folds import folds_of
from hyster_ilp.scoring.matching import Score, total


@dataclass
class External(Thinning, Sampling, ABC):
    title: ClassVar[str]
    output: ClassVar[str]  # the file of a kept task that holds the engine's theory
    shortlist_conditions: ClassVar[int]  # the default of `max_conditions` for a shortlist
    first_order_conditions: ClassVar[int] = 5

    shortlist: bool | None = None  # by default, only where there are neither modes nor facts
    max_conditions: int | None = None  # in a clause
    folds: int = 0  # for cross-validation
    time_limit: float = 600.0  # seconds
    keep: str | None = None  # a folder in which to leave each event's task
    theory: str | None = None  # a file or a kept folder, whose theory is read in place of running the engine

    def __post_init__(self) -> None:
        sizes = [*vars(Thinning()), "sample", "rounds", "time_limit", "max_conditions"]
        require_positive(self, *(name for name in sizes if getattr(self, name) is not None))
        if self.folds < 0 or self.folds == 1:
            raise HysterError("learner.folds must be 2 or more, or 0 for no cross-validation.")
        if self.theory and self.folds:
            raise HysterError("A theory that is read back cannot be cross-validated. Leave out learner.folds.")
        for name, value in given(self):
            check_option(options_of(self), name, value, "learner.")

    @abstractmethod
    def check(self) -> None:
        """Raise EngineMissing if the engine cannot run here."""

    @abstractmethod
    def version(self) -> str | None:
        """None if the engine is not installed."""

    @abstractmethod
    def files(self, sheet: Sheet) -> dict[str, str]:
        """The task, by file name."""

    @abstractmethod
    def run(self, folder: Path, deadline: Deadline) -> str:
        """The engine's rules for the task in the folder."""

    def with_settings(self, settings: Sequence[Setting]) -> Self:
        """With those that a mode file sets."""
        pass_over(settings, self.title)
        return self

    def conditions(self, first_order: bool) -> int:
        return self.max_conditions or (self.first_order_conditions if first_order else self.shortlist_conditions)

    def induce(self, problem: Problem) -> Hypothesis:
        return _Job(self, problem.task, problem.modes).finish(problem)

    def solve(self, task: Task, modes: Modes | None, parts: Parts | None) -> tuple[Task, Hypothesis]:
        """As `induce`, but the order of a pair is settled too: for a first-order task, by the engine itself."""
        job = _Job(self, task, modes)
        problem = with_direction(task, modes, parts, judge=job.f1 if job.is_first_order else None)
        return problem.task, job.finish(problem)


def pass_over(settings: Sequence[Setting], learner: str) -> None:
    """For a learner other than Aleph. A mode file may serve several, so Aleph's settings are only checked."""
    for name, value, where in settings:
        check_option(options_of(AlephSettings), name, value, f"{where}: ")
    if settings:
        warn(f"{settings[0].where}: set(...) is for Aleph, and has no effect on {learner}.")


class _Job:
    """One event's, under one time limit."""

    def __init__(self, learner: External, task: Task, modes: Modes | None) -> None:
        self._deadline = Deadline(learner.title, learner.time_limit)
        self._learner, self._event = learner.with_settings(modes.settings if modes else ()), task.name
        has_facts = any(scene.known or _has_no_numbers(scene) for scene in task.scenes)
        self.is_first_order = bool(modes or has_facts) if learner.shortlist is None else not learner.shortlist
        self._kept = Path(learner.keep).absolute() / task.name if learner.keep else None
        self._said: dict[int, tuple[Sheet, str]] = {}  # what the engine returned, by the identity of its sheet
        self._seconds = 0.0
        self._fitted = cache(self._fit)
        if self._kept:  # the task is worth having even where the engine is not
            new_folder(self._kept)
        elif not learner.theory:
            learner.check()

    def f1(self, problem: Problem) -> float:
        posing, fit = self._fitted(problem)
        return 0 if isinstance(fit, HysterError) else score_of(posing.examples, fit.events, _all(posing)).f1

    def finish(self, problem: Problem) -> Hypothesis:
        posing, fit = self._fitted(problem)
        if isinstance(fit, HysterError):
            raise fit
        hypothesis = replace(fit.hypothesis, search_seconds=self._seconds)
        if self._kept:  # the round that was best, which need not be the last
            self._write(self._kept, fit.sheet)
            write_text(self._kept / self._learner.output, self._said[id(fit.sheet)][1])
            self._kept = None
        if self._learner.theory:
            return replace(hypothesis, remarks=("The theory was read back from a task that was run by hand.",))
        try:
            return replace(hypothesis, cross_validated=self._cross_validated(posing) if self._learner.folds else None)
        except CutShort as reason:
            remark = f"Cross-validation was cut short: {reason}."
            warn(f"The rule for {problem.task.event} has no held-out score. {remark}")
            return replace(hypothesis, remarks=(*hypothesis.remarks, remark))

    def _fit(self, problem: Problem) -> tuple[Posing, Fit | HysterError]:
        """A failure is kept, since the other order of a pair may have done better."""
        learner = self._learner
        posing: Posing
        if self.is_first_order:
            sampling = Sampling(learner.sample, 1 if learner.theory else learner.rounds, learner.complements)
            posing = FirstOrder(problem, sampling, learner.bounds, self._deadline)
        else:
            posing = Shortlist(problem, learner, learner.conditions(first_order=False), self._deadline)
        try:
            return posing, posing.fit(self._ask, _all(posing))
        except (NoTheory, OutOfTime) as failure:
            return posing, failure

    def _cross_validated(self, posing: Posing) -> Score:
        examples, folds, scores = posing.examples, self._learner.folds, []
        fold = folds_of(examples.scene, examples.time, examples.label, folds)
        for held in reporting(range(folds), "Cross-validating", folds):
            if not (examples.label[fold != held] >= 0).any():
                raise CutShort(f"the labels are too few for {folds} folds")
            try:
                events = posing.fit(self._ask, fold != held).events
                self._deadline.left()
            except NoTheory:
                events = np.empty(0, dtype=np.int64)
            except OutOfTime:
                raise CutShort(f"the time limit came after {held} of {folds} folds. Raise learner.time_limit") from None
            scores.append(score_of(examples, events, fold == held))
        return total([*scores, Score(misses=examples.unreachable)])

    def _ask(self, sheet: Sheet) -> list[Rule]:
        learner, source = self._learner, f"{self._learner.title} returned"
        if learner.theory:
            path = _theory_file(Path(learner.theory), self._event, learner.output)
            text, source = read_text(path), f"{path}: holds"
        else:
            with self._folder() as folder:
                self._write(folder, sheet)
                learner.check()
                started = time.perf_counter()
                text = learner.run(folder, self._deadline)
                self._seconds += time.perf_counter() - started
        if self._kept:
            self._said[id(sheet)] = sheet, text
            write_text(self._kept / learner.output, text)
        return read_theory(text, sheet, source)

    def _write(self, folder: Path, sheet: Sheet) -> None:
        for name, text in self._learner.files(sheet).items():
            write_text(folder / name, text)

    @contextmanager
    def _folder(self) -> Iterator[Path]:
        if self._kept:
            (self._kept / self._learner.output).unlink(missing_ok=True)
            yield self._kept
        else:
            with TemporaryDirectory(prefix="hyster-") as folder:
                yield Path(folder)


def _has_no_numbers(scene: Scene) -> bool:
    return bool(len(scene.time) and np.isnan(scene.position).all())


def _all(posing: Posing) -> Bools:
    return np.ones(len(posing.examples), dtype=bool)


def _theory_file(named: Path, event: str, output: str) -> Path:
    if not named.is_dir():
        return named
    if found := next((path for path in (named / event / output, named / output) if path.is_file()), None):
        return found
    raise HysterError(f"{named}: has no {event}/{output}. Run the kept task by hand, as its first lines say.")
