"""Putting a clause's body in the place of a call of its head."""

from collections.abc import Sequence

from hyster_ilp.logic.bodies import Item, changed, terms_in
from hyster_ilp.logic.terms import Compare, Fn, Term, Var, substituted, variables


def body_for(head: Fn, body: Sequence[Item], call: Fn, serial: int) -> list[Item]:
    """The body in the call's terms. Its own variables get `#` and the serial, which no other call may have."""
    names: dict[Var, Term] = {var: Var(f"{var.name}#{serial}") for var in variables(head, *terms_in(*body))}
    passed, unmatched = set(), []
    for formal, actual in zip(head.args, call.args, strict=True):
        if isinstance(formal, Var) and formal not in passed:
            passed.add(formal)
            # The body may mention it twice, so there it is no longer anonymous.
            names[formal] = names[formal] if isinstance(actual, Var) and actual.anonymous else actual
        else:
            unmatched.append((formal, actual))
    equalities = [Compare(actual, "=", substituted(formal, names)) for formal, actual in unmatched]
    return [*equalities, *(changed(item, lambda term: substituted(term, names)) for item in body)]
