"""What one clause needs of the tracks and of other topics, before it can be settled at a time."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import dataclass, field
from math import inf
from typing import NamedTuple, Protocol

from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.joins.conditions import (
    Aggregation,
    Condition,
    Conjunction,
    Lookup,
    Negation,
    Stored,
    all_within,
    mentioned,
)
from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.live.offsets import Offsets
from hyster_ilp.engine.stages.clause import Clause
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic
from hyster_ilp.logic.terms import Compare, Term, Var, is_ground, plain_text

TRACKS = Topic(Kind.STEPS, "the tracks", 0)  # stands for all that the scene supplies
_READ_AT = Var("#read at")


class NotLive(HysterError):
    def __init__(self, where: str, reason: str) -> None:
        super().__init__(f"{where}: this rule cannot run live, since {reason}.")


class Read(NamedTuple):
    """To settle a time, the topic is read from `back` steps before it to `ahead` steps after."""

    topic: Topic
    back: float
    ahead: float


class Wait(NamedTuple):
    """A use of `next_event`. It is settled when one of the `events` comes, or once one would be too late."""

    events: Topic
    ahead: float  # of the time from which it looks
    latest: float  # the most steps after the head's time at which the event can count
    then: list[tuple[Topic, float, float]]  # what is read near the event: how far ahead of it, and of the head's time


class Recall(NamedTuple):
    """A topic that is read near the result of a `last_event`, and so must be kept from there on."""

    read: Read  # its `back` counts from that event
    last_event: Read


class Surroundings(Protocol):
    """What a clause's demands depend on in the rest of the program."""

    def reach(self, lookup: Lookup, where: str) -> tuple[float, float]:
        """How far back and ahead of its time it looks."""

    def time_of(self, stored: Stored) -> Var | None: ...

    def unseen_objects(self, stored: Stored) -> list[Var] | None:
        """If its results do not depend on time: its keys that range over the objects, whether in view or not."""

    def adjacent_events(self, topic: Topic, operator: str) -> Topic | None:
        """The events, if the topic is a use of this operator."""


@dataclass
class Demand:
    reads: list[Read] = field(default_factory=list)
    waits: list[Wait] = field(default_factory=list)
    recalls: list[Recall] = field(default_factory=list)
    first_step: int = -1  # one that must have come, as where a rule asks whether the scene has `time(40)`
    unseen: set[Var] = field(default_factory=set)  # variables for objects that need never have been in view
    named: set[str] = field(default_factory=set)  # the objects that it speaks of by name
    at_given_times: Clause | None = None  # the clause, for a table that has its times
    before_waiting: Clause | None = None  # what is left of it without its waits. Where that fails, the clause does


def demand_of(
    clause: Clause, time: Var, surroundings: Surroundings, given: Sequence[Compare] = (), seen: Iterable[Var] = ()
) -> Demand:
    """`time` is the variable for the head's time, and `given` what else is known of it.

    `seen` are the variables that something outside the clause ties to objects that have been in view.
    """
    analysis = _Analysis(time, clause.where, surroundings)
    analysis.visit(clause.conjunction, list(given), [], set(seen), None)
    demand, keys = analysis.demand, tuple(key for key in clause.keys if key != time)
    demand.named = _named_objects(clause.conjunction)
    if time in mentioned(*clause.conjunction):
        demand.at_given_times = _at_given_times(clause.conjunction, keys, time, clause.where)
    if demand.waits:
        with suppress(CannotCompile):
            known = _decidable([own for own in clause.conjunction if own not in analysis.waiting], time)
            demand.before_waiting = _at_given_times(known, (), time, clause.where)
    return demand


def _at_given_times(conjunction: Conjunction, keys: tuple[Var, ...], time: Var, where: str) -> Clause:
    return Clause(plan(conjunction, [time], (), [*keys, time]), keys, (time, time), where)


class _Analysis:
    def __init__(self, time: Var, where: str, surroundings: Surroundings) -> None:
        self._time, self._where, self._surroundings = time, where, surroundings
        self.demand = Demand()
        self.waiting: list[Condition] = []  # the outermost conditions that depend on a next event
        self._waits: dict[Stored, Wait] = {}
        self._last_events: dict[Stored, Read] = {}

    def visit(
        self, body: Conjunction, known: list[Compare], adjacent: list[Stored], seen: set[Var], outer: Condition | None
    ) -> None:
        """`known`, `adjacent` and `seen` are from the bodies around it, of which `outer` is the outermost part."""
        own = [item for item in body if isinstance(item, Stored) and self._order_of(item)]
        known = [*known, *(item for item in body if isinstance(item, Compare))]
        known += [order for item in own if (order := self._order_of(item))]
        adjacent, seen = [*adjacent, *own], self._seen(body, seen)
        for item in [*own, *(item for item in body if item not in own)]:
            if isinstance(item, Lookup | Stored):
                self._read(item, known, adjacent, outer or item)
                objects = item.objects if isinstance(item, Lookup) else self._surroundings.unseen_objects(item)
                self.demand.unseen |= set(objects or ()) - seen
            elif isinstance(item, Negation | Aggregation):
                ways = item.alternatives if isinstance(item, Negation) else [way for _, way in item.alternatives]
                for way in ways:
                    self.visit(way, known, adjacent, seen, outer or item)

    def _order_of(self, stored: Stored) -> Compare | None:
        """What a use of `next_event` or `last_event` says of its result."""
        for operator, relation in (("next_event", ">"), ("last_event", "<")):
            if stored.time and self._surroundings.adjacent_events(stored.topic, operator):
                return Compare(stored.keys[-1], relation, stored.time)
        return None

    def _seen(self, body: Conjunction, outer: set[Var]) -> set[Var]:
        """The variables that are a name, or something that has been in view by the time that the body is settled."""
        seen = set(outer)
        for item in body:
            if isinstance(item, Lookup) and item.time is not None:
                seen.update(item.objects)
            elif isinstance(item, Stored) and self._surroundings.unseen_objects(item) is None:
                seen.update(item.keys)
            elif isinstance(item, Aggregation):
                seen.add(item.result)
        equal = [(item.left, item.right) for item in body if isinstance(item, Compare) and item.operator == "="]
        for _ in equal:
            for sides in equal:
                if any(side in seen or is_ground(side) for side in sides):
                    seen.update(side for side in sides if isinstance(side, Var))
        return seen

    def _read(self, item: Lookup | Stored, known: list[Compare], adjacent: list[Stored], outer: Condition) -> None:
        time: Term | None
        if isinstance(item, Lookup):
            topic, time, (back, ahead) = TRACKS, item.time, self._surroundings.reach(item, self._where)
        else:
            topic, time, back, ahead = item.topic, self._surroundings.time_of(item), 0, 0
            if topic.kind == Kind.INITIALLY or (topic.kind == Kind.INPUT and time == Var("?")):
                time = self._time  # these only list keys: what held at first, and the bouts that have a start
        if time is None or (isinstance(item, Stored) and topic.kind == Kind.STEPS):
            return

        def from_the(origin: Var) -> Read:
            offsets = Offsets([*known, Compare(_READ_AT, "=", time)], origin)
            return Read(topic, offsets.back(_READ_AT) + back, offsets.ahead(_READ_AT) + ahead)

        read = from_the(self._time)
        for use, wait in ((use, self._waits[use]) for use in adjacent if use in self._waits and use != item):
            if (near := from_the(use.keys[-1]).ahead) < inf and near + wait.latest <= read.ahead:
                wait.then.append((topic, near, read.ahead))
                self.waiting.append(outer)
                self._keep(read._replace(ahead=-inf))
                return
        if read.ahead == inf and isinstance(step := Offsets(known, self._time).fixed(time), int):
            if not (isinstance(item, Lookup) and item.predicate == ("time", 1)):
                raise NotLive(self._where, f"it reads step {step} for ever after. Remember that in a fluent")
            self.demand.first_step = max(self.demand.first_step, step)
            return
        if read.ahead == inf:
            raise NotLive(
                self._where, "it may look any distance ahead. Bound that time, as in U <= T+50, or use next_event"
            )
        if isinstance(item, Stored) and (events := self._surroundings.adjacent_events(topic, "next_event")):
            self._waits[item] = wait = Wait(events, read.ahead, Offsets(known, self._time).ahead(item.keys[-1]), [])
            self.demand.waits.append(wait)
            self.waiting.append(outer)
            self.demand.reads += [Read(topic, read.back, -inf), Read(events, read.back, -inf)]
            return
        if isinstance(item, Stored) and self._surroundings.adjacent_events(topic, "last_event"):
            self._last_events[item] = read
        for use in (use for use in adjacent if use in self._last_events and use != item):
            if read.back == inf and (since := from_the(use.keys[-1])).back < inf:
                self.demand.recalls.append(Recall(since, self._last_events[use]))
                read = read._replace(back=-inf)
        self._keep(read)

    def _keep(self, read: Read) -> None:
        if read.back == inf and read.topic == TRACKS:
            raise NotLive(
                self._where,
                "it may read the tracks any distance back. Bound that time, as in U >= T-50, or use a fluent",
            )
        self.demand.reads.append(read)


def _decidable(conditions: Sequence[Condition], time: Var) -> Conjunction:
    """Those that need no variable which only the conditions left out would give."""
    kept: list[Condition] = [own for own in conditions if isinstance(own, Stored | Lookup) and own.time is not None]
    bound = {time, *mentioned(*kept)}
    for _ in conditions:
        for own in conditions:
            if own not in kept and len(_needs(own) - bound) <= _is_an_alias(own):
                kept.append(own)
                bound |= mentioned(own)
    return tuple(kept)


def _needs(condition: Condition) -> set[Var]:
    if isinstance(condition, Lookup):
        return set(condition.objects)
    return set(condition.needs) if isinstance(condition, Aggregation) else mentioned(condition)


def _is_an_alias(condition: Condition) -> bool:
    return isinstance(condition, Compare) and condition.operator == "="


def _named_objects(conjunction: Conjunction) -> set[str]:
    conditions = list(all_within(*conjunction))
    lookups = [own for own in conditions if isinstance(own, Lookup)]
    # To ask whether a name is an object is not to say so, and `no(...)` asks that of every name in its condition.
    doubted = {name for own in lookups if own.predicate == ("object", 1) for name in own.objects}
    objects = {name for own in lookups for name in own.objects} - doubted

    def names() -> Iterator[str]:
        for own in conditions:
            if isinstance(own, Compare) and own.operator == "=" and own.left in objects and is_ground(own.right):
                yield plain_text(own.right)

    return set(names())
