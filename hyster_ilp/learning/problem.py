"""A task put through the learner's four parts. What they build is kept, for whichever learner asks."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property

from hyster_ilp.base.arrays import Ints
from hyster_ilp.learning.bias.language import Language, language_of
from hyster_ilp.learning.bias.modes import Modes
from hyster_ilp.learning.decoding.decoders import Decoder, decoder_for
from hyster_ilp.learning.search.clauses import search_clauses
from hyster_ilp.learning.search.objective import Objective
from hyster_ilp.learning.search.settings import SearchSettings
from hyster_ilp.learning.search.theory import Theory
from hyster_ilp.learning.shared import Shared
from hyster_ilp.learning.table.examples import Examples, build_examples
from hyster_ilp.learning.table.extensions import Extensions
from hyster_ilp.learning.table.features import Features, build_features
from hyster_ilp.learning.task import Task


@dataclass(frozen=True)
class Parts:
    bias: Callable[[Task, Modes | None], Language] = language_of
    table: Callable[[Task, Language, Examples, Extensions], list[Features]] = build_features
    search: Callable[[Objective], Theory] = search_clauses
    decoder: Callable[[Task, Features], Decoder] = decoder_for


@dataclass(frozen=True, eq=False)
class Problem:
    task: Task
    modes: Modes | None = None
    parts: Parts = field(default_factory=Parts)
    shared: Shared | None = None  # with the events that are learned beside this one

    @cached_property
    def language(self) -> Language:
        return self.parts.bias(self.task, self.modes)

    @cached_property
    def extensions(self) -> Extensions:
        language, objects = self.language, self.task.objects
        return Extensions(self.task, language.atoms(objects) + language.atoms(objects, language.others))

    @cached_property
    def examples(self) -> Examples:
        return build_examples(self.task, self.extensions.facts.samples)

    @cached_property
    def tables(self) -> list[Features]:
        return self.parts.table(self.task, self.language, self.examples, self.extensions)

    def objective(self, settings: SearchSettings, cells: Ints | None = None) -> Objective:
        """On all the cells, or on some. The time limit runs from now."""
        examples = self.examples if cells is None else self.examples.only(cells)
        tables = self.tables if cells is None else [table.only(cells) for table in self.tables]
        return Objective(examples, tables, self.parts.decoder(self.task, tables[0]), settings)
