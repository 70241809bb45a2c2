"""The values of an event's conditions at many moments, from the engine."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import permutations
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.engine.joins.evaluation import SCENE, Table
from hyster_ilp.engine.model import Model
from hyster_ilp.explanation.thresholds import NOW, Check, Thresholds, Way
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.report.rows import Row, argument_names, place_of, rows_of_way


class Request(NamedTuple):
    scene: int
    objects: tuple[str, ...]
    times: Ints


@dataclass(frozen=True)
class Reading:
    """Of one clause. Each array has an entry for each time that was asked about."""

    margin: Floats  # negative where the clause holds
    order: Ints  # which of `Reader.orders` the objects are taken in: the one that comes nearest to holding
    values: list[Floats]  # for each row, in the rule's integers; NaN where there is none
    passes: list[Bools]


class Reader:
    def __init__(self, thresholds: Thresholds, words: Words, model: Model, symmetric: bool) -> None:
        self.thresholds, self.ways, self._words, self._model = thresholds, thresholds.branches, words, model
        self.rows: list[list[Row]] = [rows_of_way(way, words) for way in self.ways]
        self.places = [place_of(way, number) for number, way in enumerate(self.ways)]
        as_given = tuple(range(len(thresholds.arguments)))
        self.orders = list(permutations(as_given)) if symmetric else [as_given]

    def as_data(self) -> dict[str, object]:
        clauses = [
            {
                "place": place,
                "ends": way.ends,
                "arguments": argument_names(way, self._words),
                "rows": [row.as_data() for row in rows],
            }
            for way, place, rows in zip(self.ways, self.places, self.rows, strict=True)
        ]
        return {"orders": self.orders, "clauses": clauses}

    def read(self, requests: Sequence[Request]) -> Iterator[Reading]:
        """For each clause, with the requests' times end to end."""
        thresholds, model = self.thresholds, self._model
        options = [self._cells(requests, order) for order in self.orders]
        for way, rows in zip(self.ways, self.rows, strict=True):
            margins = np.array([thresholds.margins(way, cells, model) for cells in options])
            order = margins.argmin(axis=0)
            cells = {name: np.choose(order, [own[name] for own in options]) for name in options[0]}
            found = [self._row(way, row, cells) for row in rows]
            yield Reading(margins.min(axis=0), order, [own for own, _ in found], [own for _, own in found])

    def _row(self, way: Way, row: Row, cells: Table) -> tuple[Floats, Bools]:
        if isinstance(row.source, Check):
            holds = self.thresholds.holds(way, row.source, cells, self._model)
            return np.full(len(holds), np.nan), holds
        values = self.thresholds.values(way, row.source, cells, self._model)
        return values, row.source.passes(values)

    def _cells(self, requests: Sequence[Request], order: Sequence[int]) -> Table:
        lengths = [len(own.times) for own in requests]
        cells = {
            SCENE: np.repeat([own.scene for own in requests], lengths),
            NOW: np.concatenate([own.times for own in requests]),
        }
        for argument, place in zip(self.thresholds.arguments, order, strict=True):
            codes = [self.thresholds.coded(self._model, argument, own.scene, own.objects[place]) for own in requests]
            cells[argument] = np.repeat(codes, lengths)
        return cells
