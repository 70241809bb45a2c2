"""The operators of `background/operators.lp`, on runs. None takes longer for a longer window."""

from collections.abc import Mapping
from functools import cached_property

import numpy as np

from hyster_ilp.base.arrays import Ints, sorted_set
from hyster_ilp.engine.codes import is_number
from hyster_ilp.engine.joins.database import Database
from hyster_ilp.engine.joins.evaluation import number_of
from hyster_ilp.engine.runs import Runs, inertia, merged, no_runs, on_one_line
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.topics import Topic
from hyster_ilp.logic.arithmetic import calculate, fits, overflow
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.operators import NUMBERS, Use
from hyster_ilp.logic.terms import Parameter, subterms

_THOUSANDTHS = 1000
_BEYOND_ALL = 2**62  # on the line that holds every key's times


class Operation(Stage):
    """Its keys are the variables of the use's subject, and then its result, if it has one."""

    def __init__(self, use: Use, inputs: Mapping[str, Topic], where: str) -> None:
        self.name, self.inputs, self._where = use.name, inputs, where
        self._numbers = {role: term for role, term in use.arguments.items() if role in NUMBERS}

    @property
    def reads(self) -> set[Topic]:
        return set(self.inputs.values())

    @property
    def parameters(self) -> set[str]:
        return {term.name for term in subterms(*self._numbers.values()) if isinstance(term, Parameter)}

    @property
    def is_in_the_past(self) -> bool:
        """Whether its window ends before the time, whatever values the constants being tuned are given."""
        return isinstance(end := value_of(self._numbers["to"], {}), int) and end < 0

    @property
    def is_in_the_future(self) -> bool:
        return isinstance(end := value_of(self._numbers["to"], {}), int) and end > 0

    @cached_property
    def fixed_numbers(self) -> dict[str, int]:
        """Those that do not depend on a constant being tuned."""
        return {role: value for role, term in self._numbers.items() if isinstance(value := value_of(term, {}), int)}

    def numbers(self, database: Database) -> dict[str, int]:
        return {
            role: self.fixed_numbers[role] if role in self.fixed_numbers else number_of(term, database, self._where)
            for role, term in self._numbers.items()
        }

    def run(self, database: Database, topic: Topic) -> dict[Topic, Runs]:
        return {topic: self._result(database, self.numbers(database), database.facts.samples.steps)}

    def _result(self, database: Database, numbers: Mapping[str, int], steps: Ints) -> Runs:
        given, *more = (database[topic] for topic in self.inputs.values())
        window = numbers.get("from", 0), numbers.get("to", 0)
        match self.name:
            case "sometime":
                return _sometime(given, *window, steps)
            case "always":
                return merged(given.keys, given.first - window[0], given.last - window[1]).within(steps)
            case "for_share":
                keys, time, count = _sums(given, np.ones_like(given.first), *window, steps)
                enough = count * _THOUSANDTHS >= numbers["share"] * (window[1] - window[0] + 1)
                return merged([key[enough] for key in keys], time[enough], time[enough])
            case "points":
                return self._points(given, *window, steps)
            case "next_event" | "last_event":
                return _adjacent(given, steps, ahead=self.name == "next_event")
            case "peak" | "trough":
                *keys, value = given.keys
                rank = database.facts.codes.in_order(value) if len(value) else value
                ranked = Runs((*keys, rank if self.name == "peak" else -rank), given.first, given.last)
                return _peaks(ranked, numbers["reach"])
        on = inertia(given, more[0], steps)
        bridged = merged(on.keys, on.first, on.last, gap=max(numbers["gap"], 0))
        return bridged.rows(bridged.last - bridged.first + 1 >= numbers["least"])

    def _points(self, earned: Runs, start: int, end: int, steps: Ints) -> Runs:
        *card, _, points = earned.keys
        lines = Runs(tuple(card), earned.first, earned.last)
        keys, time, total = _sums(lines, points * is_number(points), start, end, steps)
        if len(total) and not fits(int(np.abs(total).max()) * _THOUSANDTHS):
            raise overflow(self._where)
        seen = np.minimum(time + end, steps[keys[0]] - 1) - np.maximum(time + start, 0) + 1
        return merged([*keys, calculate("/", _THOUSANDTHS * total, seen)], time, time)


def _sometime(given: Runs, start: int, end: int, steps: Ints) -> Runs:
    if start > end:
        return no_runs(len(given.keys) - 1)
    return merged(given.keys, given.first - end, given.last - start).within(steps)


def _sums(given: Runs, weights: Ints, start: int, end: int, steps: Ints) -> tuple[list[Ints], Ints, Ints]:
    """Wherever the window meets a run: the keys, the time, and the sum over its steps of the weights of their runs."""
    keys, time = _sometime(given, start, end, steps).moments()
    lines = on_one_line([np.concatenate(pair) for pair in zip(given.keys, keys, strict=True)])
    line, asked = lines[: len(given)], lines[len(given) :] + time
    # The total up to a time rises in straight lines, whose slope changes at the runs' ends.
    corners = np.concatenate([[-_BEYOND_ALL], line + given.first, line + given.last + 1])
    order = np.argsort(corners, kind="stable")
    corners, slopes = corners[order], np.cumsum(np.concatenate([[0], weights, -weights])[order])
    totals = np.concatenate([[0], np.cumsum(slopes[:-1] * np.diff(corners))])

    def total_before(place: Ints) -> Ints:
        corner = np.searchsorted(corners, place, side="right") - 1
        return np.asarray(totals[corner] + slopes[corner] * (place - corners[corner]))

    return keys, time, total_before(asked + end + 1) - total_before(asked + start)


def _adjacent(events: Runs, steps: Ints, ahead: bool) -> Runs:
    """An event is the next one from the time of the one before it, and the last one up to that of the one after."""
    keys, time = events.moments()
    line = on_one_line(keys[:1])
    moments = sorted_set(np.concatenate([[-_BEYOND_ALL, _BEYOND_ALL], line + time]))
    place = np.searchsorted(moments, line + time)
    if ahead:
        return merged([*keys, time], np.maximum(moments[place - 1] - line, 0), time - 1)
    return merged([*keys, time], time + 1, np.minimum(moments[place + 1] - line, steps[keys[0]] - 1))


def _peaks(measured: Runs, reach: int) -> Runs:
    """The last key is the value."""
    (*keys, value), time = measured.moments()
    place = on_one_line(keys) + time
    order = np.argsort(place, kind="stable")
    place, value = place[order], value[order]
    is_beaten = np.zeros(len(place), dtype=bool)
    # Each row meets its neighbours in turn. Most lose to one of the first few, and are not looked at again.
    rows, apart = np.arange(len(place)), 1
    while len(rows):
        is_open = np.zeros(len(rows), dtype=bool)
        for rival, wins in ((rows - apart, np.greater_equal), (rows + apart, np.greater)):
            exists = (rival >= 0) & (rival < len(place))
            rival = np.where(exists, rival, rows)
            is_near = exists & (np.abs(place[rival] - place[rows]) <= reach)
            is_beaten[rows] |= is_near & wins(value[rival], value[rows])
            is_open |= is_near
        rows, apart = rows[is_open & ~is_beaten[rows]], apart + 1
    winners = order[~is_beaten]
    return merged([key[winners] for key in keys], time[winners], time[winners])
