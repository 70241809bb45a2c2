"""Ground terms: reading them, working them out, and matching patterns against them."""

import re
from collections.abc import Mapping
from functools import lru_cache

from hyster_ilp.logic.arithmetic import calculate, fits, is_defined
from hyster_ilp.logic.parsing import order_key
from hyster_ilp.logic.terms import COMPARE, Fn, Op, Term, Var, as_term, is_ground, is_interval, variables

Binding = Mapping[Var, Term]
_TOKENS = re.compile(r'(-?[0-9]+)|([^(),"]*)\(|("(?:\\.|[^"\\])*"|[^(),"]+)|(\))')
_constant = lru_cache(maxsize=1024)(Fn)  # the same few come again and again


def read_ground(text: str) -> list[Term]:
    """Terms as clingo prints them, with commas between."""
    open_terms: list[tuple[str, list[Term]]] = []
    terms: list[Term] = []
    for number, function, constant, closing in _TOKENS.findall(text):
        if number:
            terms.append(int(number))
        elif constant:
            terms.append(_constant(constant))
        elif closing:
            name, outer = open_terms.pop()
            outer.append(Fn(name, tuple(terms)))
            terms = outer
        else:
            open_terms.append((function, terms))
            terms = []
    return terms


@lru_cache(maxsize=4096)
def object_term(name: str) -> Term:
    """A name from the user's data. A numbered one, such as `person(1)`, is compound, as it is in a rule."""
    return read_ground(str(as_term(name)))[0]


def value_of(term: Term, binding: Binding) -> Term:
    """The term with its variables replaced and its sums done, as far as they are known and defined."""
    if isinstance(term, Var):
        return binding.get(term, term)
    if isinstance(term, Fn):
        return atom_of(term, binding) if term.args else term
    if not isinstance(term, Op):
        return term
    args = tuple(value_of(arg, binding) for arg in term.args)
    is_sum = not is_interval(term) and all(isinstance(arg, int) for arg in args) and is_defined(term.operator, *args)
    if is_sum and fits(result := calculate(term.operator, *args)):
        return int(result)
    return Op(term.operator, args)


def atom_of(atom: Fn, binding: Binding) -> Fn:
    return Fn(atom.name, tuple(value_of(arg, binding) for arg in atom.args))


def is_true(left: Term, relation: str, right: Term) -> bool:
    if isinstance(right, Op) and is_interval(right):
        low, high = right.args
        return isinstance(left, int) and isinstance(low, int) and isinstance(high, int) and low <= left <= high
    if not (is_ground(left) and is_ground(right)):
        return False
    if relation in ("=", "!=") or (isinstance(left, int) and isinstance(right, int)):
        return bool(COMPARE[relation](left, right))
    return bool(COMPARE[relation](order_key(str(left)), order_key(str(right))))


def matched(pattern: Term, value: Term, binding: dict[Var, Term], sums: list[tuple[Term, Term]]) -> bool:
    """Extend the binding so that the pattern is the value. Sums that cannot be done yet are added to `sums`."""
    if isinstance(pattern, Var):
        return not is_ground(value) or binding.setdefault(pattern, value) == value
    if isinstance(value, Var | Op):
        return True
    if isinstance(pattern, Op):
        sums.append((pattern, value))
        return True
    if isinstance(pattern, Fn) and isinstance(value, Fn) and pattern.signature == value.signature:
        return all(matched(*pair, binding, sums) for pair in zip(pattern.args, value.args, strict=True))
    return pattern == value


def solved(term: Term, value: Term) -> dict[Var, Term] | None:
    """The binding that gives the term this value, if it is a pattern or is linear in one unknown."""
    binding: dict[Var, Term] = {}
    if not isinstance(term, Op):
        sums: list[tuple[Term, Term]] = []
        return binding if matched(term, value, binding, sums) and not sums else None
    if len(unknowns := variables(term)) != 1:
        return None
    at_zero, at_one = (value_of(term, {unknowns[0]: guess}) for guess in (0, 1))
    if not (isinstance(at_zero, int) and isinstance(at_one, int) and isinstance(value, int)):
        return None
    binding[unknowns[0]] = (value - at_zero) // (at_one - at_zero or 1)
    return binding if value_of(term, binding) == value else None
