"""Single changes to a rule set, each of which gives a new one."""

import re
from collections.abc import Iterator
from dataclasses import replace
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.rule_file import parse_rule_file
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Literal, variables


class Edit(NamedTuple):
    description: str
    rules: Program


def with_threshold(rules: Program, name: str, value: int) -> Edit:
    return Edit(f"{name} is {value}, not {rules.constants[name].value}", rules.with_constants({name: value}))


def with_logic(rules: Program, text: str, instead_of: Statement | None = None) -> Program:
    """The names in the text must be free in the rules."""
    added = parse_rule_file(text, "a revised rule")
    place = rules.statements.index(instead_of) if instead_of else len(rules.statements)
    statements = (*rules.statements[:place], *added.statements, *rules.statements[place + 1 :])
    return replace(rules, statements=statements, constants={**rules.constants, **added.constants})


def with_condition(rules: Program, clause: Statement, literals: str, constant: str) -> Edit:
    """The clause keeps its comments and layout."""
    typed = clause.source or clause.text
    # The last full stop that is outside a comment or a string.
    end = [match.start() for match in re.finditer(r'%.*|"(?:\\.|[^"\\])*"|\.', typed) if match[0] == "."][-1]
    text = f"{typed[:end]}{',' if clause.body else ' :-'}\n    {literals}{typed[end:]}"
    return Edit(f"{clause.heads[0].args[0]} also needs {literals}", with_logic(rules, f"{constant}\n\n{text}", clause))


def with_one_condition_less(rules: Program, clause: Statement) -> Iterator[Edit]:
    for item in clause.body:
        rest = [other for other in clause.body if other is not item]
        if isinstance(item, Compare):  # a measure whose value nothing else reads goes with it
            unread = [
                name
                for name in variables(item.left, item.right)
                if _mentions(name.name, [*rest, Literal(clause.heads[0])]) == 1
            ]
            lighter = [other for other in rest if not any(_mentions(name.name, [other]) for name in unread)]
            options = [lighter, rest]
        else:
            options = [rest]
        for body in filter(None, options):
            try:
                text = re.sub(r"\?\d+", "_", f"{clause.heads[0]} :- {', '.join(map(str, body))}.")
                yield Edit(f"{clause.heads[0].args[0]} no longer needs {item}", with_logic(rules, text, clause))
                break
            except HysterError:  # the clause would be unsafe
                continue


def without_clause(rules: Program, clause: Statement) -> Edit:
    return Edit(f"the clause for {clause.heads[0].args[0]} at {clause.where} is gone", with_logic(rules, "", clause))


def _mentions(name: str, items: list[Literal | Compare]) -> int:
    terms = ([item.atom] if isinstance(item, Literal) else [item.left, item.right] for item in items)
    return sum(name in map(str, variables(*own)) for own in terms)
