"""A program's stages in the order in which they are settled, with what each demands and the delay that follows."""

from collections.abc import Iterable, Iterator
from functools import lru_cache
from math import inf
from typing import NamedTuple

from hyster_ilp.engine.joins.conditions import Lookup, Stored, all_within
from hyster_ilp.engine.joins.steps import Plan
from hyster_ilp.engine.live.demands import TRACKS, Demand, NotLive, Read, demand_of
from hyster_ilp.engine.live.tasks import Bout, LastEvent, NextEvent, Task
from hyster_ilp.engine.model import compiled_once
from hyster_ilp.engine.stages.clause import Clause
from hyster_ilp.engine.stages.derived import Inertia
from hyster_ilp.engine.stages.feedback import Feedback
from hyster_ilp.engine.stages.operators import Operation
from hyster_ilp.engine.stages.stage import Stage
from hyster_ilp.engine.topics import MARGIN, Kind, Topic
from hyster_ilp.logic.assumptions import POSITION
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Op, Var, subterms
from hyster_ilp.space.shapes import TIMES

_NO_TIME = Var("#no time")  # of a clause whose head has none


class Delay(NamedTuple):
    """How long after its time an event is settled, at most."""

    steps: int
    after: frozenset[str] = frozenset()  # if not empty, the steps count from the next of each of these events
    first_step: int = -1  # nothing is settled until this step has come

    def __or__(self, other: "Delay") -> "Delay":
        return Delay(max(self.steps, other.steps), self.after | other.after, max(self.first_step, other.first_step))

    def later(self, steps: float) -> "Delay":
        return self._replace(steps=int(max(self.steps + steps, 0)))


@lru_cache(maxsize=4)
def schedule_of(rules: Program, rate: float) -> "Schedule":
    return Schedule(rules, rate)


class Schedule:
    def __init__(self, rules: Program, rate: float) -> None:
        """`rate` is in steps a second, for the measures that count in seconds. It raises `NotLive`."""
        self.rules, self._rate, self._program = rules, rate, compiled_once(rules)
        for fallback in self._program.fallbacks:
            raise NotLive(fallback.where, f"it is solved by clingo, a whole recording at a time: {fallback.reason}")
        for statement in rules.statements:
            _check_origin(statement)
        self.tasks: list[Task] = []
        self.demands: dict[Plan, Demand] = {}
        self.time_places: dict[Topic, int] = {}  # for a helper that is stored with its time among its keys
        self.timeless: dict[Topic, list[int]] = {}  # helpers that know no time, and the places of their objects
        self.delays = {TRACKS: Delay(0)}
        self.looked_up: set[str] = set()  # the predicates that are read from the tracks
        self.roots = [
            topic
            for topic in self._program.roots
            if topic.kind == Kind.EVENT or (topic.kind == Kind.STATE and (topic.name, topic.arity) in rules.lasting)
        ]
        for topic in self.roots:
            self._add(topic)
        self.named = sorted({name for demand in self.demands.values() for name in demand.named})
        # Events can be derived outside the scene, and matter within it if they are no further off than this.
        reaches = (abs(steps) for task in self.tasks for read in task.reads for steps in (read.back, read.ahead))
        self.margin = MARGIN + int(sum(steps for steps in reaches if steps < inf))

    def event_delays(self) -> dict[str, Delay]:
        found: dict[str, Delay] = {}
        for topic in self.roots:
            label = self.rules.assumptions.label(topic.name)
            found[label] = found.get(label, Delay(0)) | self.delays[topic]
        return found

    def keys(self, topic: Topic) -> int:
        """How many arguments its results have, without the time."""
        return topic.keys - (topic.kind == Kind.HELPER and self._program.is_timed(topic))

    # ---- What a clause's demands depend on

    def reach(self, lookup: Lookup, where: str) -> tuple[float, float]:
        self.looked_up.add(lookup.predicate.name)
        if lookup.relation:
            if lookup.relation.family.takes[0] == TIMES:
                raise NotLive(where, f"{lookup.relation.family.name} is about all the time that an object is in view")
            return int(lookup.relation.family.moves), 0
        measure = self.rules.assumptions.measures.get(lookup.predicate.name)
        if not measure or lookup.predicate.arity != measure.objects + measure.parts + 2:
            return 0, 0
        if measure.reach.whole:
            raise NotLive(where, f"{measure.name} needs the whole recording. Use a measure over a window of time")
        return measure.reach.in_steps(self._rate)

    def time_of(self, stored: Stored) -> Var | None:
        return stored.keys[self.time_places[stored.topic]] if stored.topic in self.time_places else stored.time

    def unseen_objects(self, stored: Stored) -> list[Var] | None:
        return [stored.keys[place] for place in self.timeless[stored.topic]] if stored.topic in self.timeless else None

    def adjacent_events(self, topic: Topic, operator: str) -> Topic | None:
        stage = self._program.stages.get(topic)
        return next(iter(stage.reads)) if isinstance(stage, Operation) and stage.name == operator else None

    # ---- Tasks

    def _add(self, topic: Topic) -> None:
        if topic in self.delays or topic.kind in (Kind.POSSIBLE, Kind.STEPS):
            return
        stage = self._program.stage(topic)
        own = list(stage.topics) if isinstance(stage, Feedback) else [topic]
        for read in sorted(stage.reads.difference(own), key=str):
            self._add(read)
        if isinstance(stage, Operation):
            task = _operator_task(stage, topic)
        elif isinstance(stage, Feedback):
            task = Task(stage, own, list(self._feedback_demands(stage)))
        elif isinstance(stage, Inertia):
            carried = Demand([Read(topic, 1, -inf), Read(topic.as_a(Kind.INITIALLY), -inf, 0)])
            ending = (self._demand(clause, may_be_unseen=True) for clause in stage.ending)
            task = Task(stage, own, [carried, *map(self._demand, stage.initiating), *ending])
        else:
            task = Task(stage, own, self._derived_demands(stage, topic))
        self.tasks.append(task)
        self.delays |= dict.fromkeys(own, self._delay_of(task))

    def _derived_demands(self, stage: Stage, topic: Topic) -> list[Demand]:
        if topic.kind == Kind.INITIALLY:
            return [self._demand(clause, given=Compare(_NO_TIME, "=", 0)) for clause in stage.clauses]
        if not self._program.is_timed(topic):
            return self._helper_demands(stage, topic)
        demands = [self._demand(clause, may_be_unseen=self._only_ends(topic)) for clause in stage.clauses]
        start = topic.as_a(Kind.START)
        if any(demand.unseen for demand in demands) and topic not in self._program.strata.below(start):
            self._add(start)  # by the time that a start is settled, its objects are known
            demands.append(Demand([Read(start, -inf, 0)]))
        return demands

    def _helper_demands(self, stage: Stage, topic: Topic) -> list[Demand]:
        """A helper does not say which argument is its time. It is the last that all its other times are near."""
        conditions = [own for clause in stage.clauses for own in all_within(*clause.conjunction)]
        lookups = [own for own in conditions if isinstance(own, Lookup)]
        stored = [own for own in conditions if isinstance(own, Stored)]
        if all(own.time is None for own in lookups) and all(own.topic in self.timeless for own in stored):
            places = set[int]()
            for clause in stage.clauses:
                unseen = demand_of(clause, _NO_TIME, self).unseen
                if not unseen <= set(clause.keys):
                    raise _about_the_unseen(clause)
                places.update(map(clause.keys.index, unseen))
            self.timeless[topic] = sorted(places)
            return []
        refusals = []
        for place in reversed(range(topic.arity)):
            try:
                demands = [self._demand(clause, time=clause.keys[place]) for clause in stage.clauses]
            except NotLive as refusal:
                refusals.append(refusal)
            else:
                self.time_places[topic] = place
                return demands
        raise refusals[0] if refusals else NotLive(stage.clauses[0].where, "it is about the whole recording")

    def _feedback_demands(self, stage: Feedback) -> Iterator[Demand]:
        for gate in stage.gates:
            only_ends = gate.head.kind == Kind.TERMINATED or self._only_ends(gate.head)
            guarded = {key for guard in gate.guards if not guard.negated for key in guard.keys}
            yield self._demand(gate.clause, may_be_unseen=only_ends, seen=guarded)
            yield Demand([Read(TRACKS, 0, offset) for offset in gate.in_scene])
        initial = [Read(topic, -inf, 0) for topic in stage.reads if topic.kind == Kind.INITIALLY]
        yield Demand([*initial, *(Read(topic, stage.memory, -inf) for topic in stage.topics)])

    def _demand(
        self,
        clause: Clause,
        *,
        time: Var | None = None,
        given: Compare | None = None,
        may_be_unseen: bool = False,
        seen: Iterable[Var] = (),
    ) -> Demand:
        time = time or clause.head_time or _NO_TIME
        demand = demand_of(clause, time, self, [given] if given else [], seen)
        if demand.unseen and not may_be_unseen:
            raise _about_the_unseen(clause)
        self.demands[clause.plan] = demand
        return demand

    def _only_ends(self, topic: Topic) -> bool:
        """Whether it is an end that no rule reads. To end what no object has started does nothing."""
        return topic.kind == Kind.END and not any(
            topic in self._program.strata.reads(own) for own in self.rules.statements
        )

    def _delay_of(self, task: Task) -> Delay:
        if isinstance(task, NextEvent):
            return self._after(task.events)
        delay = Delay(0, first_step=max((demand.first_step for demand in task.demands), default=-1))
        for read in (read for read in task.reads if read.ahead > -inf):
            delay |= self.delays[read.topic].later(read.ahead)
        for wait in (wait for demand in task.demands for wait in demand.waits):
            is_bounded = wait.latest < inf
            delay |= self.delays[wait.events].later(wait.latest) if is_bounded else self._after(wait.events)
            for topic, near, ahead in wait.then:
                delay |= self.delays[topic].later(ahead if is_bounded else near)
        return delay

    def _after(self, events: Topic) -> Delay:
        (kind,) = (own for own in self._program.stage(events).reads if own.kind != Kind.STEPS)
        label = self.rules.assumptions.label(kind.name)
        name = label if kind.kind == Kind.EVENT else f"{kind.kind.value} of {label}"
        return self.delays[events] | Delay(0, frozenset([name]))


def _operator_task(stage: Operation, topic: Topic) -> Task:
    numbers, inputs = stage.fixed_numbers, tuple(stage.inputs.values())

    def reading(back: float, ahead: float) -> list[Demand]:
        return [Demand([Read(own, back, ahead) for own in inputs])]

    match stage.name:
        case "next_event":
            return NextEvent(stage, [topic], reading(0, -inf), inputs[0])
        case "last_event":
            return LastEvent(stage, [topic], reading(1, -1))
        case "peak" | "trough":
            return Task(stage, [topic], reading(max(numbers["reach"], 0), max(numbers["reach"], 0)))
        case "bout":
            least, gap = max(numbers["least"], 1), max(numbers["gap"], 0)
            return Bout(stage, [topic], reading(least + gap + 1, least - 1 + gap), inputs, least, gap)
    return Task(stage, [topic], reading(-min(numbers["from"], numbers["to"]), max(numbers["from"], numbers["to"])))


def _about_the_unseen(clause: Clause) -> NotLive:
    return NotLive(
        clause.where,
        "it may be about objects that have not appeared yet. Tie each to a time, as with on_camera(A,T)",
    )


def _check_origin(statement: Statement) -> None:
    """`position` counts from a corner of the whole recording. Differences along one axis do not depend on that."""
    atoms = [atom for atom in statement.atoms if atom.signature == (POSITION, 5)]
    terms = list(subterms(*statement.terms))
    for place in (1, 2, 3) if atoms else ():
        axis = [atom.args[place] for atom in atoms]
        pairs = [term.args for term in terms if isinstance(term, Op) and term.operator == "-" and len(term.args) == 2]
        pairs += [(item.left, item.right) for item in statement.conditions if isinstance(item, Compare)]
        harmless = [*axis, *(side for pair in pairs if all(side in axis for side in pair) for side in pair)]
        for own in axis:
            if not isinstance(own, Var) or (not own.anonymous and terms.count(own) > harmless.count(own)):
                raise NotLive(
                    statement.where, "position counts from a corner of the whole recording. Use x(A,T,X) and y(A,T,Y)"
                )
