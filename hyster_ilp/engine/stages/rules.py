"""Statements in the engine's terms: each derives one topic, and effects are rules like any other."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from typing import NamedTuple

from hyster_ilp.engine.joins.conditions import Stored
from hyster_ilp.engine.strata import EFFECTS
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic, topic_of
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.operators import TIME, Use
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIATES, Statement
from hyster_ilp.logic.terms import Fn, Literal, Term, Var, variables

_WHEN = Var("#when")


@dataclass(frozen=True)
class Rule:
    topic: Topic
    arguments: tuple[Term, ...]  # with any time last
    body: tuple[Item | Stored, ...]
    where: str


class Fallback(NamedTuple):
    """A rule that sends its stratum to clingo."""

    where: str
    rule: str
    reason: str


class Blamed(Exception):
    def __init__(self, statement: Statement, reason: str) -> None:
        self.fallback = Fallback(statement.where, statement.text, reason)


@contextmanager
def blaming(statement: Statement) -> Iterator[None]:
    try:
        yield
    except CannotCompile as reason:
        raise Blamed(statement, str(reason)) from None


def rule_of(statement: Statement) -> Rule:
    head = statement.head
    if not isinstance(head, Fn):
        raise CannotCompile("it is a choice, a disjunction or a constraint")
    if head.name.startswith("-"):
        raise CannotCompile("its head has classical negation")
    if head.signature in EFFECTS:
        return _effect(head, statement)
    return Rule(*_known(head), statement.body, statement.where)


def closing_rule(closing: Statement, with_guard: bool) -> Rule:
    """For one of `closings` that nothing reads. It ends the state itself, or says where it would if that held."""
    (topic, arguments), (holding, leaving) = _known(closing.heads[0]), closing.body
    body = (*_if_possible(topic, arguments[:-1]), leaving, Literal(Fn("time", arguments[-1:])))
    if with_guard:
        return Rule(topic.as_a(Kind.TERMINATED), arguments, (*body, holding), closing.where)
    return Rule(topic.as_a(Kind.LEFT), arguments, body, closing.where)


def input_rules(use: Use, role: str, inputs: Mapping[str, Topic], where: str) -> Iterator[Rule]:
    """For one of an operator's inputs. A bout's end is looked for only where it has a start."""
    keys = tuple(variables(use.subject))
    for given in (given for given in use.inputs if given.role == role):
        started = (Stored(inputs["_holds"], keys, Var("?")),) if role == "_ends" else ()
        yield Rule(inputs[role], (*keys, *given.values, TIME), (*started, *given.body), where)


def _effect(head: Fn, statement: Statement) -> Rule:
    event, fluent = head.args
    state, (*objects, _) = _known(Fn(HOLDS.name, (fluent, _WHEN)))
    body: tuple[Item | Stored, ...] = (
        Literal(Fn(HAPPENS.name, (event, _WHEN))),
        Literal(Fn("time", (_WHEN,))),
        *(item for item in statement.body if not _says_it_happens(item, event)),
    )
    if head.signature == INITIATES:
        return Rule(state.as_a(Kind.INITIATED), (*objects, _WHEN), body, statement.where)
    if not set(variables(fluent)) <= set(variables(event)):
        body = (*body, *_if_possible(state, tuple(objects)))
    return Rule(state.as_a(Kind.TERMINATED), (*objects, _WHEN), body, statement.where)


def _says_it_happens(item: Item, event: Term) -> bool:
    """Whether it is `happens(Event,_)`, which goes without saying in an effect of that event."""
    match item:
        case Literal(Fn(HAPPENS.name, (subject, Var(anonymous=True))), negated=False):
            return subject == event
    return False


def _if_possible(fluent: Topic, arguments: tuple[Term, ...]) -> Iterator[Stored]:
    """Of all the fluents that an event could end, only those matter that something starts."""
    if (names := tuple(variables(*arguments))) == arguments:
        yield Stored(fluent.as_a(Kind.STATE).possible, names, None)


def _known(atom: Fn) -> tuple[Topic, tuple[Term, ...]]:
    found = topic_of(atom)
    assert found, "a program with a variable there is not divided into strata"
    return found
