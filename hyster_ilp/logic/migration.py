"""Bringing rule files that the learner wrote in format version 1 up to date. The files themselves are not changed.

That learner wrote two things that are right on the scenes that it saw, and wrong on others. Both are known here by the
names that it gave them, so renaming the `had_` fluent or the `other_with_` helper keeps a rule as it is written.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace

from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIATES, Statement
from hyster_ilp.logic.terms import Fn, Literal, Var

# The longest gap over which that learner held back repeats. A scene of no more steps gives the same events as before.
_QUIET_STEPS = 32
_T = Var("T")


def from_version_1(statements: Sequence[Statement]) -> list[Statement]:
    found = [_only_where_something_is_tracked(statement) for statement in statements]
    for effect in statements:
        if isinstance(effect.head, Fn) and effect.defines == {INITIATES} and "% It happens only once" in effect.source:
            event, fluent = effect.head.args
            if isinstance(event, Fn) and fluent == Fn(f"had_{event.name}", event.args):
                found = list(_with_repeats(found, event, Fn(f"had_{event.name}", event.args)))
    return found


def _only_where_something_is_tracked(statement: Statement) -> Statement:
    """That no other object meets a condition also held where the tracker saw nothing at all."""
    literals = [item for item in statement.body if isinstance(item, Literal)]
    says_nobody = any(item.negated and item.atom.name.startswith("other_with_") for item in literals)
    if says_nobody and {item.atom.name for item in literals if not item.negated} == {"time"}:
        return statement.with_body([*statement.body, Literal(Fn("on_camera", (Var("?anyone"), _T)))])
    return statement


def _with_repeats(statements: Sequence[Statement], event: Fn, fluent: Fn) -> Iterator[Statement]:
    """That it happens only once was learned from clips. Now it happens unless its conditions held lately."""

    def is_guard(item: object) -> bool:
        is_holds = isinstance(item, Literal) and item.negated and item.atom.signature == HOLDS
        return is_holds and isinstance(item, Literal) and item.atom.args[0] == fluent

    # The fluent is initiated in each order of the objects that counts as the same event.
    effects = (head.args[1] for own in statements for head in own.heads if head.signature == INITIATES)
    orders = [own.args for own in effects if isinstance(own, Fn) and own.signature == fluent.signature]
    sign = f"{fluent.name}_sign"
    for statement in statements:
        if statement.subjects(HAPPENS) == [event] and any(map(is_guard, statement.body)):
            time = statement.heads[0].args[1]
            conditions = tuple(item for item in statement.body if not is_guard(item))
            lately = (Fn("sometime", (Fn(sign, order), -_QUIET_STEPS, -1, time)) for order in orders)
            yield statement.with_body([*conditions, *(Literal(atom, negated=True) for atom in lately)])
            yield Statement(Fn(sign, (*event.args, time)), conditions, statement.where)
        else:  # the effects stay, for any rule that was added to read them
            yield replace(statement, source="") if "% It happens only once" in statement.source else statement
