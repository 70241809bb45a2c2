"""A rule set completed into a program: the physics that it uses, and the clauses that it implies."""

from functools import lru_cache

from hyster_ilp.logic.checks import thresholds
from hyster_ilp.logic.program import Program, depended_on
from hyster_ilp.logic.statements import Statement, parse_statement
from hyster_ilp.logic.terms import Fn, Op, Parameter, Signature, Term, subterms, variables
from hyster_ilp.logic.vocabulary import NUMBER, physics

_TIMES = Signature("time", 3)


def completed(rules: Program) -> list[Statement]:
    statements = [*rules.statements, *(rule for event in sorted(rules.lasting) for rule in _closing(event))]
    needed = depended_on(statements, physics())
    asked = {atom.args[0] for rule in statements for atom in rule.atoms if atom.signature == _TIMES}

    def is_needed(rule: Statement) -> bool:  # most relations between times have a quadratic number of instances
        is_asked = _TIMES not in rule.defines or variables(*asked) or rule.heads[0].args[0] in asked
        return bool(rule.defines & needed and is_asked)

    return [*filter(is_needed, physics()), *_numbers(rules), *statements]


@lru_cache(maxsize=256)
def _closing(event: Signature) -> list[Statement]:
    """An event with a duration ends when one of its objects leaves."""
    objects = "AB"[: event.arity]
    fluent = Fn(event.name, tuple(map(Fn, objects)))
    return [
        parse_statement(
            f"happens(end({fluent}),T) :- holdsAt({fluent},T), on_camera({name},T-1), not on_camera({name},T).",
            f"the end of {event}",
        )
        for name in objects
    ]


def _numbers(rules: Program) -> list[Statement]:
    """Where a variable stands for a threshold, any number that the rules state may be its value."""
    values = [term for statement in rules.statements for term in thresholds(statement)]
    if variables(*values):
        stated = subterms(*(term for statement in rules.statements for term in statement.terms))
        values += [term for term in stated if _is_number(rules.resolve(term))]
    distinct = {rules.resolve(term): term for term in values if not variables(term)}
    heads = [Fn(NUMBER.name, (term,)) for term in distinct.values()]
    return [Statement(f"{head}.", "a threshold", (head,), (), (), normal=True) for head in heads]


def _is_number(term: Term) -> bool:
    return all(isinstance(part, int | Op | Parameter) for part in subterms(term))
