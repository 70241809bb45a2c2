"""A task with its examples and their features, built once for whichever learner asks."""

from dataclasses import dataclass
from functools import cached_property
from typing import Protocol

from hyster_ilp.learning.default_modes import default_modes
from hyster_ilp.learning.examples import Examples, build_examples, spaced_out
from hyster_ilp.learning.extensions import Extensions
from hyster_ilp.learning.features import Features, build_features
from hyster_ilp.learning.hypothesis import Hypothesis
from hyster_ilp.learning.language import Language, language_of
from hyster_ilp.learning.modes import Modes
from hyster_ilp.learning.task import Task


@dataclass(frozen=True, eq=False)
class Problem:
    task: Task
    modes: Modes | None = None

    @cached_property
    def language(self) -> Language:
        return language_of(self.task, self.modes or default_modes(self.task))

    @cached_property
    def extensions(self) -> Extensions:
        language, objects = self.language, self.task.objects
        return Extensions(self.task, language.atoms(objects) + language.atoms(objects, language.others))

    @cached_property
    def examples(self) -> Examples:
        examples = build_examples(self.task, self.extensions.facts)
        return spaced_out(examples, len(self.task.positives)) if self.task.lasting else examples

    @cached_property
    def tables(self) -> list[Features]:
        return build_features(self.task, self.language, self.examples, self.extensions)

    @property
    def bouts(self) -> int | None:
        return max(round(len(self.task.positives) * self.examples.share), 1) if self.task.lasting else None


class Learner(Protocol):
    @property
    def name(self) -> str: ...

    def induce(self, problem: Problem) -> Hypothesis: ...
