"""A rule of a recursive stratum, divided into what arrays can settle beforehand and the *guards* that they cannot.

A guard is a condition on the stratum's own topics, a fixed number of steps before the head or in the same step.
"""

from collections.abc import Collection, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace

from hyster_ilp.engine.joins.conditions import Condition, Conjunction, Negation, Stored, mentioned, topics_in
from hyster_ilp.engine.joins.planning import plan
from hyster_ilp.engine.stages.clause import Clause, says_in_scene
from hyster_ilp.engine.topics import AROUND_SCENE, CannotCompile, Topic
from hyster_ilp.logic.terms import Compare, Op, Term, Var


@dataclass(frozen=True)
class Guard:
    topic: Topic
    keys: tuple[Var, ...]
    delay: int
    negated: bool


@dataclass(frozen=True, eq=False)
class Gate:
    """For each key of its clause's runs, it is open while the run lasts and the guards hold."""

    head: Topic
    head_keys: tuple[Var, ...]
    guards: tuple[Guard, ...]
    clause: Clause
    # If the clause has no time: for each `time(...)` in the rule, by how many steps it is later than the head.
    in_scene: tuple[int, ...] = ()
    is_limited_to_margin: bool = False  # whether it would miss what happens far outside the scene


def gate_of(head: Topic, names: Sequence[Var], conjunction: Conjunction, own: Collection[Topic], where: str) -> Gate:
    """`names` are the head's arguments, and `own` the topics of its stratum."""
    *head_keys, time = names
    offsets, links = _offsets(conjunction, time)
    settled = [condition for condition in conjunction if topics_in(condition).isdisjoint(own)]
    guards = [_guard(condition, offsets) for condition in conjunction if condition not in settled]
    named = (key for guard in guards for key in guard.keys if not (guard.negated and key.anonymous))
    keys = tuple(dict.fromkeys([*head_keys, *named]))
    needed = [guard for guard in guards if not guard.negated]
    possible = tuple(Stored(guard.topic.possible, guard.keys, None) for guard in needed)

    def gate(body: Conjunction, when: Var | None) -> Gate:
        steps = plan(body, (), (), [*keys, when] if when else keys)
        clause = Clause(steps, keys, (when, when) if when else None, where, conjunction=body, head_time=when)
        return Gate(head, tuple(head_keys), tuple(guards), clause)

    in_scene = {item: offset for item in settled for var, offset in offsets.items() if says_in_scene(item, var)}
    timeless = tuple(item for item in settled if item not in links and item not in in_scene)
    if needed and offsets.keys().isdisjoint([*mentioned(*timeless), *keys]):
        return replace(gate((*timeless, *possible), None), in_scene=tuple(in_scene.values()))
    with suppress(CannotCompile):
        return gate(tuple(settled), time)
    try:
        return gate((*settled, *possible), time)
    except CannotCompile:
        if not needed:
            raise
    # Only a guard says what the time is, so any time has to be allowed for.
    anytime = Stored(AROUND_SCENE, (), next(var for var, offset in offsets.items() if offset == -needed[0].delay))
    return replace(gate((*settled, *possible, anytime), time), is_limited_to_margin=True)


def _guard(condition: Condition, offsets: dict[Var, int]) -> Guard:
    match condition:
        case Stored() as stored:
            negated = False
        case Negation(((Stored() as stored,),)):
            negated = True
        case _:
            raise CannotCompile("it depends on itself through an aggregate, or through a condition of several parts")
    if stored.time is None or stored.time not in offsets:
        raise CannotCompile("it depends on itself at a time that is not a fixed number of steps before its own")
    if offsets[stored.time] > 0:
        raise CannotCompile("it depends on itself at a later time")
    return Guard(stored.topic, stored.keys, -offsets[stored.time], negated)


def _offsets(conjunction: Conjunction, time: Var) -> tuple[dict[Var, int], list[Condition]]:
    """The variables that are a fixed number of steps after the time, and the equations that say so."""
    offsets, links = {time: 0}, list[Condition]()
    equations = [item for item in conjunction if isinstance(item, Compare) and item.operator == "="]
    for _ in equations:
        for equation in equations:
            left, right = _shifted(equation.left), _shifted(equation.right)
            for known, unknown in ((left, right), (right, left)):
                if known and unknown and known[0] in offsets and unknown[0] not in offsets:
                    offsets[unknown[0]] = offsets[known[0]] + known[1] - unknown[1]
                    links.append(equation)
    return offsets, links


def _shifted(term: Term) -> tuple[Var, int] | None:
    """The T and the -3 of `T-1-2`."""
    match term:
        case Var():
            return term, 0
        case Op("+" | "-" as sign, (inner, int(steps))) if found := _shifted(inner):
            return found[0], found[1] + (steps if sign == "+" else -steps)
        case Op("+", (int(steps), inner)) if found := _shifted(inner):
            return found[0], found[1] + steps
    return None
