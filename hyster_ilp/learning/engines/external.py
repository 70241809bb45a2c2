"""What every external engine does alike: thin the problem, write it, run, read the rules, and suppress repeats."""

import time
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from hyster_ilp.base.files import new_folder, write_text
from hyster_ilp.learning.decoding.decoders import Decoding
from hyster_ilp.learning.engines.sheet import Sheet
from hyster_ilp.learning.engines.thinning import Thinning
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.problem import Problem
from hyster_ilp.learning.search.polishing import with_best_decoding
from hyster_ilp.learning.search.settings import SearchSettings, require_positive
from hyster_ilp.learning.search.theory import Theory


@dataclass
class External(Thinning, ABC):
    title: ClassVar[str]

    time_limit: float = 600.0  # seconds
    keep: str | None = None  # a folder in which to leave each event's task

    def __post_init__(self) -> None:
        require_positive(self, *(name for name, value in vars(self).items() if isinstance(value, int | float)))

    @abstractmethod
    def check(self) -> None:
        """Raise EngineMissing if the engine cannot run here."""

    @abstractmethod
    def files(self, sheet: Sheet) -> dict[str, str]:
        """The task, by file name."""

    @abstractmethod
    def run(self, folder: Path) -> str:
        """The engine's rules for the task in the folder."""

    def induce(self, problem: Problem) -> Hypothesis:
        if not self.keep:  # with --keep, the task is worth having even where the engine is not
            self.check()
        sheet = Sheet(problem, self)
        with self._folder(problem.task.name) as folder:
            for name, text in self.files(sheet).items():
                write_text(folder / name, text)
            self.check()
            started = time.perf_counter()
            rules = self.run(folder)
            seconds = time.perf_counter() - started
        objective = problem.objective(SearchSettings())
        theory = objective.costed(Theory(tuple(sheet.read_rules(self.title, rules)), Decoding()))
        hypothesis = objective.hypothesis(with_best_decoding(objective, theory, ranked=True))
        return replace(hypothesis, remarks=sheet.remarks, search_seconds=seconds)

    @contextmanager
    def _folder(self, event: str) -> Iterator[Path]:
        if self.keep:
            new_folder(Path(self.keep) / event)
            yield Path(self.keep).absolute() / event
        else:
            with TemporaryDirectory(prefix="hyster-") as folder:
                yield Path(folder)
