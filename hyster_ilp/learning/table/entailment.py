"""What the relations in a clause imply, so that the search need not try what they settle."""

from collections.abc import Sequence
from functools import cache

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.learning.table.binning import Column
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.space.calculi import calculus
from hyster_ilp.space.families import Family
from hyster_ilp.space.networks import Network

Topic = tuple[Family, int]  # a family, at a step from T
Entities = tuple[tuple[str, bool], ...]


class Entailment:
    """Composition is used only for families that are measured exactly."""

    def __init__(self, columns: Sequence[Column], inexact: frozenset[str] = frozenset()) -> None:
        self._count, self._inexact = len(columns), inexact
        self._claims: dict[int, tuple[Topic, Entities, int]] = {}
        for index, column in enumerate(columns):
            if (asked := as_relation(column.condition.atom)) and column.condition.is_momentary:
                entities = tuple(zip(map(str, asked.objects), asked.family.marked(asked.centres), strict=True))
                self._claims[index] = (asked.family, column.condition.steps[0]), entities, asked.options[0].mask
        self._open = cache(self._unsettled)

    def worth_trying(self, used: Sequence[int]) -> Ints:
        """The columns that those in use neither entail nor contradict."""
        stated = frozenset(column for column in used if column in self._claims)
        return self._open(stated)

    def _unsettled(self, stated: frozenset[int]) -> Ints:
        possible: dict[tuple[Topic, Entities], int] = {}
        for topic in {self._claims[column][0] for column in stated}:
            claims = [self._claims[column][1:] for column in stated if self._claims[column][0] == topic]
            possible |= {(topic, entities): mask for entities, mask in self._closed(topic[0], claims).items()}
        keep = np.ones(self._count, dtype=bool)
        for column, (topic, entities, mask) in self._claims.items():
            if (left := possible.get((topic, entities))) is not None:
                keep[column] = left & mask not in (0, left)
        # A clause that settles everything has no test to gain, but the search needs one to find that out.
        return np.flatnonzero(keep) if keep.any() else np.arange(self._count)

    def _closed(self, family: Family, claims: list[tuple[Entities, int]]) -> dict[Entities, int]:
        possible: dict[Entities, int] = {}
        for entities, mask in claims:
            possible[entities] = possible.get(entities, mask) & mask
        if family.arity != 2 or family.converses is None or family.name in self._inexact:
            return possible
        nodes = sorted({node for entities in possible for node in entities})
        network = Network(calculus(family, family.tolerance), len(nodes), lambda *_: family.everything)
        network.state((nodes.index(one), nodes.index(other), mask) for (one, other), mask in possible.items())
        return {
            (one, other): label
            for one, row in zip(nodes, network.labels, strict=True)
            for other, label in zip(nodes, row, strict=True)
        }
