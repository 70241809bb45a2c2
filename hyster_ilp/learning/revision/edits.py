"""Single changes to a program, each of which gives a new one."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

from hyster_ilp.logic.bodies import Item, terms_in
from hyster_ilp.logic.parsing import is_safe
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.rule_file import Constant
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Var, variables


class Edit(NamedTuple):
    description: str
    rules: Program
    size: float = 1  # in edits of one condition


def with_threshold(rules: Program, name: str, value: int) -> Edit:
    return Edit(f"{name} is {value}, not {rules.constants[name].value}", rules.with_constants({name: value}))


def with_statements(rules: Program, statements: Sequence[Statement], constants: Mapping[str, Constant]) -> Program:
    """The names that are added must be free in the rules."""
    return replace(rules, statements=(*rules.statements, *statements), constants={**rules.constants, **constants})


def with_condition(rules: Program, clause: Statement, items: Sequence[Item]) -> Edit:
    stricter = _with_clause(rules, clause, clause.with_body([*clause.body, *items]))
    return Edit(f"{_event_of(clause)} also needs {', '.join(map(str, items))}", stricter)


def with_one_condition_less(rules: Program, clause: Statement) -> Iterator[Edit]:
    for item in clause.body:
        rest = [other for other in clause.body if other is not item]
        bodies = (_without_unread(item, rest, clause), rest)
        if safe := next(filter(is_safe, (clause.with_body(body) for body in bodies if body)), None):
            yield Edit(f"{_event_of(clause)} no longer needs {item}", _with_clause(rules, clause, safe))


def without_clause(rules: Program, clause: Statement) -> Edit:
    return Edit(f"the clause for {_event_of(clause)} at {clause.where} is gone", _with_clause(rules, clause))


def _with_clause(rules: Program, old: Statement, *new: Statement) -> Program:
    place = rules.statements.index(old)
    return replace(rules, statements=(*rules.statements[:place], *new, *rules.statements[place + 1 :]))


def _without_unread(dropped: Item, rest: list[Item], clause: Statement) -> list[Item]:
    """A measure whose value only the dropped comparison read goes with it."""

    def names(item: Item) -> set[Var]:
        return set(variables(*terms_in(item)))

    if not isinstance(dropped, Compare):
        return rest
    local = names(dropped).difference(variables(*clause.heads))
    unread = {name for name in local if sum(name in names(item) for item in rest) == 1}
    return [item for item in rest if unread.isdisjoint(names(item))]


def _event_of(clause: Statement) -> str:
    return str(clause.heads[0].args[0])
