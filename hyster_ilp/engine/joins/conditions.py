"""The conditions that are left of a body once its helpers are unfolded."""

from collections.abc import Iterator
from dataclasses import dataclass

from hyster_ilp.engine.topics import Topic
from hyster_ilp.logic.terms import Compare, Parameter, Signature, Term, Var, subterms, variables
from hyster_ilp.space.geometry import Asked

FIRST, LAST = Var("#first"), Var("#last")  # of a run


@dataclass(frozen=True)
class Lookup:
    """One of the scene's predicates. It keeps the rows where it holds, and binds its values."""

    predicate: Signature
    objects: tuple[Var, ...]
    time: Term | None
    values: tuple[Var, ...] = ()
    parts: tuple[Term, ...] = ()  # the body parts or the region of a measure
    relation: Asked | None = None


@dataclass(frozen=True)
class Stored:
    """The result of a stratum. No variable occurs twice in it."""

    topic: Topic
    keys: tuple[Var, ...]
    time: Var | None
    whole_runs: bool = False  # whether to bind FIRST and LAST, and not the time


@dataclass(frozen=True)
class Negation:
    """None of the alternatives may hold."""

    alternatives: "tuple[Conjunction, ...]"
    needs: tuple[Var, ...]


@dataclass(frozen=True)
class Aggregation:
    """It binds `result`. Each alternative gives a tuple wherever it holds."""

    function: str
    alternatives: "tuple[tuple[tuple[Var, ...], Conjunction], ...]"
    needs: tuple[Var, ...]
    result: Var


Condition = Compare | Lookup | Stored | Negation | Aggregation
Conjunction = tuple[Condition, ...]


def terms_of(condition: Condition) -> list[Term]:
    """Those that it shares with the rest of its conjunction."""
    match condition:
        case Compare():
            return [condition.left, condition.right]
        case Lookup() | Stored():
            time = [] if condition.time is None else [condition.time]
            if isinstance(condition, Stored):
                return [*condition.keys, *time]
            return [*condition.objects, *condition.parts, *time, *condition.values]
        case Negation():
            return [*condition.needs]
        case _:
            return [*condition.needs, condition.result]


def mentioned(*conditions: Condition) -> set[Var]:
    return set(variables(*(term for condition in conditions for term in terms_of(condition))))


def all_within(*conditions: Condition) -> Iterator[Condition]:
    """The conditions, and those inside their negations and aggregates."""
    for condition in conditions:
        yield condition
        if isinstance(condition, Negation):
            yield from all_within(*(inner for own in condition.alternatives for inner in own))
        elif isinstance(condition, Aggregation):
            yield from all_within(*(inner for _, own in condition.alternatives for inner in own))


def parameters_in(*conditions: Condition) -> set[str]:
    terms = subterms(*(term for condition in all_within(*conditions) for term in terms_of(condition)))
    return {term.name for term in terms if isinstance(term, Parameter)}


def topics_in(*conditions: Condition) -> set[Topic]:
    return {condition.topic for condition in all_within(*conditions) if isinstance(condition, Stored)}
