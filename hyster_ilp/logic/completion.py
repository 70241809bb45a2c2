"""The statements that a program implies: the physics that it uses, the ends of its events, and its operators."""

from collections.abc import Iterator, Sequence

from hyster_ilp.logic.bodies import Body
from hyster_ilp.logic.operators import TIME, Use
from hyster_ilp.logic.program import Program, depended_on
from hyster_ilp.logic.rule_file import background_file
from hyster_ilp.logic.statements import HAPPENS, HOLDS, Statement
from hyster_ilp.logic.terms import Fn, Literal, Op, Parameter, Signature, Term, Var, subterms, variables
from hyster_ilp.logic.vocabulary import NUMBER, physics, thresholds

_TIMES = Signature("time", 3)


def completed(rules: Program) -> list[Statement]:
    """All that clingo needs beside the facts of a scene and the Event Calculus."""
    return with_definitions(rules, [*numbers(rules), *rules.statements, *closings(rules)])


def with_definitions(rules: Program, statements: Sequence[Statement]) -> list[Statement]:
    """The statements, and those that define the built-in predicates and operators which they use."""
    needed = depended_on(statements, physics())
    asked = {atom.args[0] for rule in statements for atom in rule.atoms if atom.signature == _TIMES}

    def is_needed(rule: Statement) -> bool:  # most relations between times have a quadratic number of instances
        is_asked = _TIMES not in rule.defines or variables(*asked) or rule.heads[0].args[0] in asked
        return bool(rule.defines & needed and is_asked)

    uses = [(use, rule.where) for rule in statements if rule.operators for use in rules.resolved(rule).operators]
    inputs = {own.text: own for use, where in uses for own in _inputs(use, where)}
    operators = background_file("operators.lp").statements if inputs else []
    needed |= depended_on(statements, operators)
    return [*filter(is_needed, [*physics(), *operators]), *inputs.values(), *statements]


def _inputs(use: Use, where: str) -> Iterator[Statement]:
    """The rules that `operators.lp` expects for one use of an operator."""
    for given in use.inputs:
        subject: tuple[Term, ...] = (use.subject,)
        body: Body = given.body
        if given.role == "_happened":
            subject = (Fn(f'"{use.subject.args[0]}"'), use.subject.args[0])
        elif given.role == "_ends":  # the end need not name all the objects
            body = (Literal(Fn("_holds", (use.subject, Var("?")))), *body)
        yield Statement(Fn(given.role, (*subject, *given.values, TIME)), body, where)


def closings(rules: Program) -> list[Statement]:
    """An event with a duration ends when one of its objects leaves."""
    time, found = Var("T"), []
    for event in sorted(rules.lasting):
        fluent = Fn(event.name, tuple(Var(f"A{place}") for place in range(event.arity)))
        head = Fn(HAPPENS.name, (Fn("end", (fluent,)), time))
        for name in fluent.args:
            body = (Literal(Fn(HOLDS.name, (fluent, time))), Literal(Fn("_leaves", (name, time))))
            found.append(Statement(head, body, f"the end of {event}"))
    return found


def numbers(rules: Program) -> list[Statement]:
    """The facts of `number/1`. Where a variable stands for a threshold, any number that the rules state is one."""
    values = [term for statement in rules.statements for term in thresholds(statement)]
    if variables(*values):
        stated = subterms(*(term for statement in rules.statements for term in statement.terms))
        values += [term for term in stated if _is_number(rules.resolve(term))]
    distinct = {rules.resolve(term): term for term in values if not variables(term)}
    return [Statement(Fn(NUMBER.name, (term,)), where="a threshold") for term in distinct.values()]


def _is_number(term: Term) -> bool:
    return all(isinstance(part, int | Op | Parameter) for part in subterms(term))
