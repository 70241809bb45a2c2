"""Terms and literals as plain Python values. Each prints as logic."""

import operator
import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

import clingo

from hyster_ilp.scene.names import as_logic, is_identifier, is_integer

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}


@dataclass(frozen=True)
class Var:
    name: str

    def __str__(self) -> str:
        return self.name

    @property
    def anonymous(self) -> bool:
        """Each `_` is given a name of its own, which no variable in a file can have."""
        return self.name.startswith("?")


@dataclass(frozen=True)
class Fn:
    """A compound term. With no arguments it is a constant, or a string if its name is in quotes."""

    name: str
    args: "tuple[Term, ...]" = ()

    def __str__(self) -> str:
        return f"{self.name}({','.join(map(str, self.args))})" if self.args else self.name

    @property
    def signature(self) -> "Signature":
        return Signature(self.name, len(self.args))


@dataclass(frozen=True)
class Op:
    """Arithmetic. The operators are clingo's, with `abs` for the bars and `..` for an interval."""

    operator: str
    args: "tuple[Term, ...]"

    def __str__(self) -> str:
        if len(self.args) == 2:
            return f"({self.args[0]}{self.operator}{self.args[1]})"
        return f"|{self.args[0]}|" if self.operator == "abs" else f"({self.operator}{self.args[0]})"


@dataclass(frozen=True)
class Parameter:
    """A `#const` whose value is given only when a plan is evaluated."""

    name: str


Term = int | Var | Fn | Op | Parameter


class Signature(NamedTuple):
    name: str
    arity: int

    def __str__(self) -> str:
        return f"{self.name}/{self.arity}"


@dataclass(frozen=True)
class Literal:
    atom: Fn
    negated: bool = False

    def __str__(self) -> str:
        return f"not {self.atom}" if self.negated else str(self.atom)


@dataclass(frozen=True)
class Compare:
    left: Term
    operator: str
    right: Term

    def __str__(self) -> str:
        return f"{self.left} {self.operator} {self.right}"


def subterms(*terms: Term) -> Iterator[Term]:
    for term in terms:
        yield term
        if isinstance(term, Fn | Op):
            yield from subterms(*term.args)


def variables(*terms: Term) -> list[Var]:
    return list(dict.fromkeys(term for term in subterms(*terms) if isinstance(term, Var)))


def symbols(*terms: Term) -> set[str]:
    """The constants and strings."""
    return {term.name for term in map(as_name, subterms(*terms)) if isinstance(term, Fn) and not term.args}


def as_name(term: Term) -> Term:
    """A numbered name, such as `person(1)`, is one constant. Any other term stays as it is."""
    is_numbered = isinstance(term, Fn) and len(term.args) == 1 and isinstance(term.args[0], int)
    return Fn(str(term)) if is_numbered and as_logic(str(term)) == str(term) else term


def rewrite(term: Term, leaf: Callable[[Var | Fn], Term]) -> Term:
    """Replace each variable and constant."""
    if isinstance(term, int | Parameter):
        return term
    if isinstance(term, Op):
        return Op(term.operator, tuple(rewrite(arg, leaf) for arg in term.args))
    if isinstance(term, Fn) and term.args:
        return rewrite_arguments(term, leaf)
    return leaf(term)


def rewrite_arguments(atom: Fn, leaf: Callable[[Var | Fn], Term]) -> Fn:
    return Fn(atom.name, tuple(rewrite(arg, leaf) for arg in atom.args))


def identifier(text: str, fallback: str) -> str:
    """A name that logic accepts for a user's column or event, as near to theirs as it can be."""
    if is_identifier(text):
        return text
    name = re.sub(r"[^a-z0-9]+", "_", text.lower()).strip("_")
    return name if is_identifier(name) else f"{fallback}_{name or text.encode().hex()}"


@lru_cache(maxsize=4096)
def as_term(text: str) -> int | Fn:
    """A name from the user's data: a number or a constant where it reads as one, and otherwise a string."""
    return int(text) if is_integer(text) else Fn(as_logic(text))


def as_text(symbol: clingo.Symbol) -> str:
    """The inverse of `as_term`."""
    return symbol.string if symbol.type == clingo.SymbolType.String else str(symbol)
