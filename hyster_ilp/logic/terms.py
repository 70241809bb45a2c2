"""Terms and literals as plain Python values. Each prints as logic."""

import operator
import re
from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, NamedTuple

from hyster_ilp.scene.names import as_logic, is_identifier, is_integer

COMPARE: dict[str, Callable[[Any, Any], Any]] = {
    "=": operator.eq,
    "!=": operator.ne,
    "<": operator.lt,
    "<=": operator.le,
    ">": operator.gt,
    ">=": operator.ge,
}
OPPOSITE = {">": "<=", "<": ">=", "<=": ">", ">=": "<", "!=": "=", "=": "!="}  # what holds where it does not
MIRRORED = {">": "<", "<": ">", "<=": ">=", ">=": "<=", "!=": "!=", "=": "="}  # with its two sides exchanged
_TIGHTNESS = {"..": 0, "+": 1, "-": 1, "*": 2, "/": 2, "\\": 2}


_VARIABLES: dict[str, "Var"] = {}


@dataclass(frozen=True, eq=False)
class Var:
    """There is one for each name. They are the keys of the engine's tables, and identity is far quicker to hash."""

    name: str

    def __new__(cls, name: str) -> "Var":
        return _VARIABLES.setdefault(name, super().__new__(cls))

    def __reduce__(self) -> tuple[type, tuple[str]]:
        return Var, (self.name,)

    def __str__(self) -> str:
        return "_" if self.anonymous else self.name

    @property
    def anonymous(self) -> bool:
        """Each `_` is given a name of its own, which no variable in a file can have."""
        return self.name.startswith("?")


@dataclass(frozen=True, slots=True)
class Fn:
    """A compound term, or a tuple if it has no name. With no arguments it is a constant, or a quoted string."""

    name: str
    args: "tuple[Term, ...]" = ()

    def __str__(self) -> str:
        if not self.args:
            return self.name or "()"
        return f"{self.name}({','.join(map(str, self.args))}{'' if self.name or self.args[1:] else ','})"

    @property
    def signature(self) -> "Signature":
        return Signature(self.name, len(self.args))


@dataclass(frozen=True)
class Op:
    """Arithmetic. The operators are clingo's, with `abs` for the bars and `..` for an interval."""

    operator: str
    args: "tuple[Term, ...]"

    def __str__(self) -> str:
        if self.operator == "abs":
            return f"|{self.args[0]}|"
        if len(self.args) == 1:
            return f"{self.operator}{self._operand(self.args[0], first=False)}"
        return f"{self._operand(self.args[0], first=True)}{self.operator}{self._operand(self.args[1], first=False)}"

    def _operand(self, operand: "Term", first: bool) -> str:
        """In brackets, unless the usual order of operations makes them needless."""
        if isinstance(operand, int):
            is_plain = operand >= 0 or self.operator == ".."
        elif not isinstance(operand, Op) or operand.operator == "abs":
            is_plain = True
        elif len(self.args) == len(operand.args) == 2 and {self.operator, operand.operator} <= _TIGHTNESS.keys():
            inner, outer = _TIGHTNESS[operand.operator], _TIGHTNESS[self.operator]
            is_plain = inner > outer or (first and inner == outer and self.operator != "..")
        else:
            is_plain = False
        return str(operand) if is_plain else f"({operand})"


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


def substituted(term: Term, binding: Mapping[Var, Term]) -> Term:
    return rewrite(term, lambda leaf: binding.get(leaf, leaf) if isinstance(leaf, Var) else leaf)


def is_interval(term: Term) -> bool:
    return isinstance(term, Op) and term.operator == ".."


def is_ground(term: Term) -> bool:
    """Whether it is a value: it has no variables, and no sums that are still to be done."""
    return isinstance(term, int) or (isinstance(term, Fn) and all(map(is_ground, term.args)))


def lasting_part(event: Fn) -> Fn | None:
    """The F of `start(F)` or `end(F)`."""
    if event.name in ("start", "end") and len(event.args) == 1 and isinstance(event.args[0], Fn):
        return event.args[0]
    return None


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


@lru_cache(maxsize=4096)
def plain_text(term: Term) -> str:
    """The inverse of `as_term`: a name as the user's data has it, without the quotes that logic needs."""
    if isinstance(term, Fn) and term.name.startswith('"'):
        return re.sub(r"\\(.)", lambda escape: "\n" if escape[1] == "n" else escape[1], term.name[1:-1])
    return str(term)
