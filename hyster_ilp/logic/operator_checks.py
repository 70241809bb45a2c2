"""Uses of the operators over time that have no meaning, or that reach too far."""

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.operators import NUMBERS, Use, core_of, named_in, thresholds_in
from hyster_ilp.logic.program import MILLISECONDS
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, Op, Term, subterms, variables

FURTHEST = 10_000  # steps that an operator may look back or ahead
_EXAMPLES = {
    "condition": "close(A,B) or below(speed(A),100)",
    "ending": "far(A,B) or no(close(A,B))",
    "quantity": "speed(A)",
    "event": "catch(P)",
    "card": "fight(A,B)",
    "fluent": "moving(A)",
}


def check_operators(statement: Statement) -> None:
    """The statement has its constants' values in their places."""
    for term in subterms(*statement.terms):
        if isinstance(term, Fn) and term.signature == MILLISECONDS:
            raise HysterError(
                f"{statement.where}: {term} needs the length of a step. For 25 steps a second, add "
                "assumes(step_microseconds,40000)."
            )
    for use in statement.operators:
        if problem := _in_numbers(use) or _in_conditions(use):
            raise HysterError(f"{statement.where}: in {use.name}, {problem}.")


def _in_numbers(use: Use) -> str:
    numbers = {}
    for role, term in use.arguments.items():
        if role in NUMBERS:
            if not isinstance(value := value_of(term, {}), int):
                return f"{term} must be a whole number or a #const"
            numbers[role] = value
    if not 0 < numbers.pop("share", 1) <= 1000:
        return "the share is in thousandths, from 1 to 1000"
    if (furthest := max(map(abs, numbers.values()), default=0)) > FURTHEST:
        return f"{furthest:,} steps is past the limit of {FURTHEST:,}. Use a coarser step for the rules"
    if numbers.pop("from", 0) > numbers.pop("to", 0):
        return "the window ends before it starts. Steps before T are negative, as in -10,0"
    return "a number of steps cannot be negative" if min(numbers.values(), default=0) < 0 else ""


def _in_conditions(use: Use) -> str:
    for role, term in use.arguments.items():
        if role in _EXAMPLES and (problem := _in_condition(term, role)):
            return problem
    if "ending" in use.arguments:
        for name in variables(use.arguments["ending"]):
            if name not in variables(use.arguments["condition"]):
                return f"the end names {name}, and the start does not"
    return ""


def _in_condition(term: Term, role: str) -> str:
    core = core_of(term)
    if not isinstance(core, Fn) or not core.name[:1].isalpha():
        return "" if role == "fluent" else f"{term} stands where something like {_EXAMPLES[role]} belongs"
    if unknown := variables(*thresholds_in(term)):
        return f"the threshold {unknown[0]} must be a whole number or a #const"
    if any(isinstance(part, Op) and variables(part) for part in subterms(core)):
        return f"{term} has arithmetic on a variable. Put that in a rule of its own, and name its head here"
    opposites = (part for part in subterms(term) if isinstance(part, Fn) and part.signature == ("no", 1))
    if any(name.anonymous for opposite in opposites for name in variables(*named_in(opposite))):
        return f"{term} has _ inside no(...). Put that in a rule of its own, and name its head here"
    return ""
