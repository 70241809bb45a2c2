"""Ground terms: clingo's arithmetic and order, and looking atoms up in an answer set."""

import operator
from collections import defaultdict
from collections.abc import Callable, Iterable
from functools import lru_cache
from math import fmod

import clingo

from hyster_ilp.explain.clauses import Binding
from hyster_ilp.logic.relations import as_relation, name_apart
from hyster_ilp.logic.terms import COMPARE, Fn, Op, Term, Var, as_term, as_text, variables

_ARITHMETIC: dict[tuple[str, int], Callable[..., int]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): lambda left, right: int(left / right),
    ("\\", 2): lambda left, right: int(fmod(left, right)),
    ("**", 2): lambda left, right: pow(left, right, 2**32) if right >= 0 else 0,
    ("&", 2): operator.and_,
    ("?", 2): operator.or_,
    ("^", 2): operator.xor,
    ("-", 1): operator.neg,
    ("~", 1): operator.invert,
    ("abs", 1): abs,
}


def value_of(term: Term, binding: Binding) -> Term:
    """The term with its variables replaced and its sums done, as far as they are known and defined."""
    if isinstance(term, Var):
        return binding.get(term, term)
    if isinstance(term, Fn):
        return atom_of(term, binding) if term.args else term
    if not isinstance(term, Op):
        return term
    args = tuple(value_of(arg, binding) for arg in term.args)
    calculate = _ARITHMETIC.get((term.operator, len(args)))
    if calculate and all(isinstance(arg, int) for arg in args) and (term.operator not in "/\\" or args[1]):
        return (calculate(*args) + 2**31) % 2**32 - 2**31
    return Op(term.operator, args)


def atom_of(atom: Fn, binding: Binding) -> Fn:
    return Fn(atom.name, tuple(value_of(arg, binding) for arg in atom.args))


def is_ground(term: Term) -> bool:
    return isinstance(term, int) or (isinstance(term, Fn) and all(map(is_ground, term.args)))


def is_true(left: Term, relation: str, right: Term) -> bool:
    if isinstance(right, Op) and right.operator == "..":
        low, high = right.args
        return isinstance(left, int) and isinstance(low, int) and isinstance(high, int) and low <= left <= high
    if not (is_ground(left) and is_ground(right)):
        return False
    if relation in ("=", "!=") or (isinstance(left, int) and isinstance(right, int)):
        return bool(COMPARE[relation](left, right))
    return bool(COMPARE[relation](clingo.parse_term(str(left)), clingo.parse_term(str(right))))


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
    unknown, *others = variables(term)
    at_zero, at_one = (value_of(term, {unknown: guess}) for guess in (0, 1))
    if others or not (isinstance(at_zero, int) and isinstance(at_one, int) and isinstance(value, int)):
        return None
    binding[unknown] = (value - at_zero) // (at_one - at_zero or 1)
    return binding if value_of(term, binding) == value else None


@lru_cache(maxsize=4096)
def plain_text(term: Term) -> str:
    """A name as the user's data has it, without the quotes that logic needs."""
    return as_text(clingo.parse_term(term.name)) if isinstance(term, Fn) and term.name[:1] == '"' else str(term)


@lru_cache(maxsize=4096)
def object_term(name: str) -> Term:
    """The inverse of `plain_text`. A numbered name, such as `person(1)`, is compound, as it is in a rule."""
    return _term(clingo.parse_term(str(as_term(name))))


class AnswerSet:
    """A predicate's atoms are parsed and indexed only when it is first asked about."""

    def __init__(self, atoms: Iterable[clingo.Symbol]) -> None:
        self._texts: defaultdict[str, list[str]] = defaultdict(list)
        for text in map(str, atoms):
            self._texts[text.partition("(")[0]].append(text)
        self._atoms: dict[str, list[Fn]] = {}
        self._indices: dict[tuple[object, ...], dict[tuple[Term, ...], list[Fn]]] = {}

    def like(self, pattern: Fn) -> list[Fn]:
        """The atoms that the pattern may stand for. Its sums with unknowns are not checked."""
        if (asked := as_relation(pattern)) and any(asked.centres):
            apart = _with_family(pattern, name_apart(asked.family.name, asked.centres))
            return [_with_family(atom, asked.family.name) for atom in self.like(apart)]
        places = [place for place, arg in enumerate(pattern.args) if is_ground(arg)]
        if (key := (pattern.signature, *places)) not in self._indices:
            if pattern.name not in self._atoms:
                self._atoms[pattern.name] = list(map(_parsed, sorted(self._texts[pattern.name])))
            index = self._indices[key] = {}
            for atom in self._atoms[pattern.name]:
                if len(atom.args) == len(pattern.args):
                    index.setdefault(tuple(atom.args[place] for place in places), []).append(atom)
        found = self._indices[key].get(tuple(pattern.args[place] for place in places), [])
        return found if len(places) == len(pattern.args) else [own for own in found if matched(pattern, own, {}, [])]


def _with_family(atom: Fn, name: str) -> Fn:
    relation, time = atom.args
    return Fn(atom.name, (Fn(name, relation.args) if isinstance(relation, Fn) else relation, time))


def _parsed(text: str) -> Fn:
    name, _, rest = text.partition("(")
    if "(" in rest or '"' in rest:
        return Fn(name, tuple(map(_term, clingo.parse_term(text).arguments)))
    words = rest[:-1].split(",") if rest else []
    return Fn(name, tuple(int(word) if word.lstrip("-").isdigit() else Fn(word) for word in words))


def _term(symbol: clingo.Symbol) -> Term:
    if symbol.type == clingo.SymbolType.Number:
        return symbol.number
    if symbol.type == clingo.SymbolType.Function and symbol.arguments:
        return Fn("-" * symbol.negative + symbol.name, tuple(map(_term, symbol.arguments)))
    return Fn(str(symbol))
