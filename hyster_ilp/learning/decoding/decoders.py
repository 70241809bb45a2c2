"""The ways to turn the times where clauses hold into events, and what each costs to state."""

import math
from collections.abc import Sequence
from functools import partial
from statistics import median
from typing import NamedTuple, Protocol

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.learning.decoding.counting import Suppression
from hyster_ilp.learning.hypothesis import Repeats
from hyster_ilp.learning.lookahead import allowance
from hyster_ilp.learning.table.extensions import MISSING, Values
from hyster_ilp.learning.table.features import Features
from hyster_ilp.learning.task import Task

WHOLE_SCENE = math.inf
_REACHES = (1, 2, 4, 8, 16, 32)  # steps
# A clip cannot show whether an event repeats after a gap that is about as long as the clip. So a reach must fit into a
# usual scene this many times, or else the rule would hide the repeats in a longer recording.
_REACHES_IN_A_SCENE = 3
# For the same reason, "only the first in a scene" must put this share of the labels right.
_WHOLE_SCENE_EVIDENCE = 0.05
_LONGEST_CLIP = 1000  # steps. A longer scene is taken for a whole recording
_RANKING_BITS = 6  # to name a measure, and whether its greatest or its least value wins


class Decoding(NamedTuple):
    """Within `reach` steps only the first time is an event, or the best by the column `rank` of the first table."""

    reach: float = 0
    rank: int | None = None


class Price(NamedTuple):
    bits: float = 0
    share_of_labels: float = 0


class Decoder(Protocol):
    @property
    def start(self) -> Decoding:
        """What a search begins with."""

    def options(self, ranked: bool) -> Sequence[Decoding]:
        """What it may change to. Those that rank are many, and so are asked for only late."""

    def price(self, decoding: Decoding) -> Price: ...

    def suppression(self, decoding: Decoding) -> Suppression:
        """The decoding as the table's cells are counted."""

    def repeats(self, decoding: Decoding) -> Repeats:
        """The decoding as a rule says it."""


def decoder_for(task: Task, table: Features) -> Decoder:
    if task.lasting:
        return EveryStep()
    return OneOfEachRun(table, [scene.clock.count for scene in task.scenes], allowance(task).decoding)


class EveryStep:
    """An event that lasts is under way wherever a clause holds."""

    start = Decoding()

    def options(self, ranked: bool) -> Sequence[Decoding]:
        return [self.start]

    def price(self, decoding: Decoding) -> Price:
        return Price()

    def suppression(self, decoding: Decoding) -> Suppression:
        return Suppression()

    def repeats(self, decoding: Decoding) -> Repeats:
        return Repeats()


class OneOfEachRun:
    """The clauses for an instant usually hold at several steps in a row, of which one is the event."""

    start = Decoding(1)

    def __init__(self, table: Features, scene_steps: Sequence[int], ahead: float = math.inf) -> None:
        """The best of a run is known only so many steps `ahead`."""
        self._ahead = ahead
        self._table, self._longest_scene = table, max(scene_steps)
        longest_reach = max(median(scene_steps) / _REACHES_IN_A_SCENE, 1)
        self._reaches = [reach for reach in _REACHES if reach <= longest_reach]
        self._rankings = {
            index: partial(_ranks, column.values, 1.0 if column.condition.operator == ">=" else -1.0)
            for index, column in enumerate(table.columns)
            if column.values is not None and table.mirror[index] == index
        }

    def options(self, ranked: bool) -> Sequence[Decoding]:
        firsts = [Decoding(reach) for reach in (0, *self._reaches, WHOLE_SCENE)]
        if not ranked:
            return firsts
        reaches = [reach for reach in self._reaches if reach <= self._ahead]
        return [*firsts, *(Decoding(reach, rank) for rank in self._rankings for reach in reaches)]

    def price(self, decoding: Decoding) -> Price:
        """A longer reach costs more, so that the shortest that fits is taken."""
        if decoding.reach == WHOLE_SCENE:
            return Price(math.log2(2 * self._longest_scene), _WHOLE_SCENE_EVIDENCE)
        reach_bits = math.log2(2 * decoding.reach) if decoding.reach else 0
        return Price(reach_bits + (0 if decoding.rank is None else _RANKING_BITS))

    def suppression(self, decoding: Decoding) -> Suppression:
        return Suppression(decoding.reach, None if decoding.rank is None else self._rankings[decoding.rank])

    def repeats(self, decoding: Decoding) -> Repeats:
        if decoding.rank is not None:
            return Repeats("best", int(decoding.reach), self._table.columns[decoding.rank].condition)
        if decoding.reach != WHOLE_SCENE:
            return Repeats("first" if decoding.reach else "every", int(decoding.reach))
        # Clips show only that the event does not come again within their own length.
        is_clip = self._longest_scene <= _LONGEST_CLIP
        return Repeats("first", max(self._longest_scene - 1, 1)) if is_clip else Repeats("once")


def _ranks(values: Values, sign: float, cells: Ints) -> Floats:
    own = values[cells]
    return np.where(own == MISSING, np.nan, sign * own)
