"""Dividing a rule set into parts that share no event, fluent, helper or constant."""

from dataclasses import replace

from hyster_ilp.logic.program import Program, in_use
from hyster_ilp.logic.statements import (
    SUBJECT_COUNTS,
    Statement,
    lasting_part,
)
from hyster_ilp.logic.terms import Fn
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS, NUMBER


def thresholds_of(rules: Program) -> dict[str, int]:
    """The constants that can be tuned, with their values."""
    used = in_use(rules.constants, rules.statements)
    return {name: constant.value for name, constant in used.items() if isinstance(constant.value, int)}


def independent_parts(rules: Program) -> list[Program]:
    parts: list[tuple[set[str], set[int]]] = []
    for index, statement in enumerate(rules.statements):
        if (topics := _topics(statement, rules)) is None:
            return [rules]
        linked = [part for part in parts if part[0] & topics]
        joined = topics.union(*(part[0] for part in linked)), {index}.union(*(part[1] for part in linked))
        parts = [*(part for part in parts if part not in linked), joined]
    members = sorted(sorted(indices) for _, indices in parts)
    return [replace(rules, statements=tuple(rules.statements[index] for index in indices)) for indices in members]


def _topics(statement: Statement, rules: Program) -> set[str] | None:
    """None if the statement may bear on anything."""
    helpers = set().union(*(rule.defines for rule in rules.statements)) - EVENT_CALCULUS
    topics = {f"#const {name}" for name in in_use(rules.constants, [statement])}
    for atom in (*statement.heads, *statement.atoms):
        if atom.signature == NUMBER:
            return None
        if atom.signature in helpers:
            topics.add(str(atom.signature))
        elif atom.signature in EVENT_CALCULUS:
            for subject in atom.args[: SUBJECT_COUNTS.get(atom.signature, 1)]:
                if not isinstance(subject, Fn):
                    return None
                topics.add((lasting_part(subject) or subject).name)
    return topics
