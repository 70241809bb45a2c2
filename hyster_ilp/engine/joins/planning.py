"""Ordering a conjunction into steps, so that each has the variables that it needs and filters come early."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from enum import IntEnum, auto

from hyster_ilp.engine.joins.conditions import (
    FIRST,
    LAST,
    Aggregation,
    Condition,
    Conjunction,
    Lookup,
    Negation,
    Stored,
    mentioned,
    parameters_in,
)
from hyster_ilp.engine.joins.steps import Aggregate, Assign, Exclude, Identify, Join, Match, Parts, Plan, Step, reads
from hyster_ilp.engine.topics import IN_SCENE, CannotCompile, Kind
from hyster_ilp.logic.terms import MIRRORED, Compare, Op, Term, Var, is_interval, substituted, variables

_FOLDED = 1000  # larger sums are left as they are, so that an overflow is still seen


class _Cost(IntEnum):
    """Of the steps that are ready, the first of these is taken."""

    COMPARISON = auto()
    ASSIGNMENT = auto()
    LOOK_UP = auto()
    NEGATION = auto()
    AGGREGATE = auto()
    FEW_MATCHES = auto()  # the events at a known time
    OBJECTS_IN_VIEW = auto()
    THRESHOLD_BEING_TUNED = auto()  # what comes before it is computed once for all trials
    MANY_MATCHES = auto()  # the fluents at a known time
    TIMES_OF_AN_EVENT = auto()
    FIRST_TIME = auto()
    INTERVAL = auto()
    TIMES_NEARBY = auto()
    ALL_OBJECTS = auto()
    ALL_TIMES_AGAIN = auto()
    TIMES_OF_A_FLUENT = auto()


@dataclass(frozen=True)
class _Offer:
    cost: _Cost
    step: Step | None  # None for a step with plans of its own, which are made only once it is chosen
    settles: Conjunction  # the conditions that it takes care of


def plan(conjunction: Conjunction, given: Iterable[Var], objects: Iterable[Var], wanted: Iterable[Var] = ()) -> Plan:
    """`given` are bound at the start, and `objects` are those among them that hold tracks."""
    keep = [frozenset(wanted)]
    planner = _Planner(conjunction, set(given), set(objects), keep[0])
    steps = list(_without_repeats(planner.steps(), keep[0], planner.objects))
    if not keep[0] <= planner.bound:
        raise CannotCompile("only solving an equation would give one of its variables a value")
    for step in reversed(steps):
        keep.append(keep[-1].union(reads(step)))
    return Plan(tuple(steps), tuple(reversed(keep)), frozenset(planner.objects))


class _Planner:
    def __init__(self, conjunction: Conjunction, given: set[Var], objects: set[Var], wanted: frozenset[Var]) -> None:
        self._pending, self._wanted = list(conjunction), wanted
        lookups = [item for item in conjunction if isinstance(item, Lookup)]
        self.bound = set(given)
        self.objects = objects | {variable for lookup in lookups for variable in lookup.objects}
        self._given_as_codes = sorted((given & self.objects) - objects, key=lambda var: var.name)
        results = (item.result for item in conjunction if isinstance(item, Aggregation))
        self._never_assigned = {*results}.union(*(lookup.values for lookup in lookups))
        self._has_a_time = False
        self._compared = {id(own): variables(own.left, own.right) for own in conjunction if isinstance(own, Compare)}
        self._is_tuned = {id(own): bool(parameters_in(own)) for own in conjunction}

    def steps(self) -> list[Step]:
        steps: list[Step] = [Identify(variable, None) for variable in self._given_as_codes]
        while self._pending:
            offers = [(offer, item) for item in self._pending if (offer := self._offer(item))]
            if not offers:
                raise CannotCompile("only solving an equation would give one of its variables a value")
            offer, item = min(offers, key=lambda pair: self._rank(*pair))
            step = offer.step or self._with_plans(item)
            for settled in offer.settles:
                self._pending.remove(settled)
            self.bound.update(_binds(step))
            self._has_a_time |= isinstance(step, Lookup | Join | Match) and _time_of(step) is not None
            steps.append(step)
        return steps

    def _rank(self, offer: _Offer, item: Condition) -> _Cost:
        return (
            max(offer.cost, _Cost.THRESHOLD_BEING_TUNED) if offer.settles and self._is_tuned[id(item)] else offer.cost
        )

    def _with_plans(self, item: Condition) -> Step:
        assert isinstance(item, Negation | Aggregation)
        needs, objects = item.needs, self.objects.intersection(item.needs)
        if isinstance(item, Negation):
            return Exclude(tuple(plan(own, needs, objects) for own in item.alternatives), needs)
        plans = tuple((terms, plan(own, needs, objects, terms)) for terms, own in item.alternatives)
        return Aggregate(item.function, plans, needs, item.result)

    def _offer(self, item: Condition) -> _Offer | None:
        """How the condition could be evaluated now, or be brought nearer to that."""
        match item:
            case Compare():
                return self._comparison(item)
            case Lookup():
                return self._lookup(item)
            case Stored():
                return self._stored(item)
        cost = _Cost.NEGATION if isinstance(item, Negation) else _Cost.AGGREGATE
        return _Offer(cost, None, (item,)) if self.bound.issuperset(item.needs) else None

    def _comparison(self, item: Compare) -> _Offer | None:
        free = [variable for variable in self._compared[id(item)] if variable not in self.bound]
        if not free:
            return _Offer(_Cost.COMPARISON, item, (item,))
        if item.operator != "=" or len(free) > 1 or free[0] in self._never_assigned:
            return None
        for side, other in ((item.left, item.right), (item.right, item.left)):
            if free[0] not in variables(other) and (solution := _solve(free[0], side, other)) is not None:
                if is_interval(solution):
                    return _Offer(_Cost.INTERVAL, Assign(free[0], solution), (item,))
                step = Identify(free[0], solution) if free[0] in self.objects else Assign(free[0], solution)
                return _Offer(_Cost.ASSIGNMENT, step, (item,))
        return None

    def _lookup(self, item: Lookup) -> _Offer:
        if isinstance(item.time, Var) and item.time not in self.bound:
            step, bounds = self._match(Stored(IN_SCENE, (), item.time))
            if step.lows and step.highs:
                return _Offer(_Cost.TIMES_NEARBY, step, bounds)
            return _Offer(_Cost.ALL_TIMES_AGAIN if self._has_a_time else _Cost.FIRST_TIME, step, bounds)
        for variable in item.objects:
            if variable not in self.bound:
                cost = _Cost.ALL_OBJECTS if item.time is None else _Cost.OBJECTS_IN_VIEW
                return _Offer(cost, Join(variable, item.time), ())
        for variable in variables(*item.parts):
            if variable not in self.bound:
                return _Offer(_Cost.MANY_MATCHES, Parts(variable, item.predicate.name), ())
        return _Offer(_Cost.LOOK_UP, item, (item,))

    def _stored(self, item: Stored) -> _Offer:
        step, bounds = self._match(item)
        rest = [other for other in self._pending if other is not item and other not in bounds]
        used = (mentioned(item) - self.bound) & (mentioned(*rest) | self._wanted)
        is_dense = item.topic.kind in (Kind.STATE, Kind.STEPS) or item.topic.name.startswith(("next_", "last_"))
        if item.whole_runs:
            cost = _Cost.FEW_MATCHES
        elif not used:
            cost = _Cost.LOOK_UP
        elif item.time in used:
            cost = _Cost.TIMES_OF_A_FLUENT if is_dense else _Cost.TIMES_OF_AN_EVENT
        elif item.time in self.bound:
            cost = _Cost.MANY_MATCHES if is_dense else _Cost.FEW_MATCHES
        else:
            cost = _Cost.FEW_MATCHES if any(step.is_bound) else _Cost.ALL_OBJECTS
        return _Offer(cost, step, (item, *bounds))

    def _match(self, item: Stored) -> tuple[Match, Conjunction]:
        """A time that is not yet known is searched for within what comparisons allow, which settles those."""
        is_bound, time = tuple(key in self.bound for key in item.keys), item.time
        if time is not None and time in self.bound:
            return Match(item, is_bound, ((time, False),), ((time, False),), binds_time=False), ()
        lows: list[tuple[Term, bool]] = []
        highs: list[tuple[Term, bool]] = []
        settled = []
        for other in (own for own in self._pending if isinstance(own, Compare) and time in (own.left, own.right)):
            for left, relation, right in (
                (other.left, other.operator, other.right),
                (other.right, MIRRORED[other.operator], other.left),
            ):
                if left == time and relation not in ("=", "!=") and self.bound.issuperset(variables(right)):
                    (lows if ">" in relation else highs).append((right, "=" not in relation))
                    settled.append(other)
        return Match(item, is_bound, tuple(lows), tuple(highs), binds_time=time is not None), tuple(settled)


def _binds(step: Step) -> Sequence[Var]:
    match step:
        case Assign() | Identify() | Join() | Parts():
            return [step.variable]
        case Lookup():
            return step.values
        case Aggregate():
            return [step.result]
        case Match(stored):
            return [*mentioned(stored), *[FIRST, LAST] * stored.whole_runs]
    return []


def _time_of(step: Lookup | Join | Match) -> Term | None:
    return step.stored.time if isinstance(step, Match) else step.time


def _solve(unknown: Var, side: Term, value: Term) -> Term | None:
    """The unknown, where `side` is the unknown itself or is it plus or minus something."""
    if side == unknown:
        return value
    if isinstance(side, Op) and side.operator in ("+", "-") and len(side.args) == 2:
        left, right = side.args
        if unknown not in variables(right):
            return _solve(unknown, left, Op("-" if side.operator == "+" else "+", (value, right)))
        if unknown not in variables(left):
            return _solve(unknown, right, Op("-", (value, left) if side.operator == "+" else (left, value)))
    return None


def _without_repeats(steps: Sequence[Step], wanted: frozenset[Var], objects: set[Var]) -> Iterator[Step]:
    """Unfolding gives one value many names, and looks it up for each. Here it is computed once."""
    kept = wanted.union(*(reads(step) for step in steps if isinstance(step, Exclude | Aggregate | Match)))
    kept = kept.union(*(variables(*step.parts) for step in steps if isinstance(step, Lookup)))
    times = set(variables(*(step.time for step in steps if isinstance(step, Lookup) and step.time is not None)))
    aliases: dict[Var, Term] = {}
    known: dict[object, tuple[Var, ...]] = {}

    def resolved(term: Term) -> Term:
        return _folded(substituted(term, aliases))

    def naming(variable: Var, term: Term) -> Iterator[Step]:
        aliases[variable] = term
        yield from [Assign(variable, term)] if variable in kept else ()

    for step in steps:
        match step:
            case Assign(variable, term) if not is_interval(term := resolved(term)):
                if (isinstance(term, Var) and term not in objects) or (variable in times and _is_shift(term, objects)):
                    yield from naming(variable, term)
                elif (first := known.setdefault(term, (variable,))[0]) != variable:
                    yield from naming(variable, first)
                else:
                    yield Assign(variable, term)
            case Assign(_, term) | Identify(_, term) if term is not None:
                yield replace(step, term=resolved(term))
            case Lookup(time=time) if time is not None:
                step = replace(step, time=resolved(time))
                if (key := replace(step, values=())) not in known:
                    known[key] = step.values
                    yield step
                else:
                    yield from (own for pair in zip(step.values, known[key], strict=True) for own in naming(*pair))
            case Compare(left, relation, right):
                yield Compare(resolved(left), relation, resolved(right))
            case Join(variable, time) if time is not None:
                yield Join(variable, resolved(time))
            case _:
                yield step


def _is_shift(term: Term, objects: set[Var]) -> bool:
    """As T+1 is."""
    is_sum = isinstance(term, Op) and term.operator == "+" and isinstance(term.args[1], int)
    return is_sum and isinstance(term, Op) and isinstance(term.args[0], Var) and term.args[0] not in objects


def _folded(term: Term) -> Term:
    """(T+1)-2 becomes T+(-1), so that equal times are written alike."""
    match term:
        case Op("+" | "-" as sign, (Var() | Op("+", (Var(), int())) as base, int(step))) if 0 < abs(step) < _FOLDED:
            start, before = base.args if isinstance(base, Op) else (base, 0)
            if isinstance(before, int) and abs(before) < _FOLDED:
                shift = before + (step if sign == "+" else -step)
                return Op("+", (start, shift)) if shift else start
    return term
