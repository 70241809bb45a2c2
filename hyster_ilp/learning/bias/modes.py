"""Mode declarations, in Aleph's language: what a learned rule may say. They are parsed, never executed."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.statements import HOLDS
from hyster_ilp.logic.terms import Fn, Op, Signature, Term, subterms

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = r"""
start: (declaration | setting | determination)*
declaration: ":-"? KIND "(" RECALL "," compound ")" "."
setting: ":-"? "set" "(" NAME "," (NAME | AMOUNT) ")" "."
determination: ":-"? "determination" "(" NAME "/" number "," NAME "/" number ")" "."
AMOUNT: /-?[0-9]{1,9}(\.[0-9]{1,9})?/
compound: NAME ("(" _argument ("," _argument)* ")")?
_argument: compound | place | number
place: SIGN NAME
number: /-?[0-9]{1,9}/
KIND: "modeh" | "modeb"
RECALL: "*" | /[1-9][0-9]{0,8}/
SIGN: "+" | "-" | "#"
NAME: /[a-z][A-Za-z0-9_]*/
%ignore /\s+/
%ignore /%[^\n]*/
%ignore /\/\*.*?\*\//s
"""


def place(sign: str, kind: str) -> Op:
    """An argument to fill in: `+` with what is known, `-` with something new, `#` with a constant."""
    return Op(sign, (Fn(kind),))


OBJECT, TIME, VALUE = place("+", "object"), place("+", "time"), place("-", "value")
NEW_OBJECT, PART = place("-", "object"), place("#", "part")
LATER, EARLIER = Fn("next_time", (TIME, place("-", "time"))), Fn("next_time", (place("-", "time"), TIME))
NAMED = Fn("named", (OBJECT, place("#", "object")))
ANY_ATTRIBUTE = Signature("any_attribute", 2)
WINDOW = Signature("window", 2)


@dataclass(frozen=True)
class Mode:
    atom: Fn
    recall: int | None = 1  # None is *
    where: str = "the default modes"

    @property
    def places(self) -> list[Op]:
        return [term for term in subterms(self.atom) if isinstance(term, Op)]


class Setting(NamedTuple):
    """One of Aleph's, from `set(Name,Value)`."""

    name: str
    value: bool | int | float | str
    where: str


@dataclass(frozen=True)
class Modes:
    heads: Sequence[Mode]
    body: Sequence[Mode]
    settings: Sequence[Setting] = ()

    @property
    def fluents(self) -> list[Signature]:
        """Those that a rule may ask about with holdsAt."""
        asked = (mode.atom.args[0] for mode in self.body if mode.atom.signature == HOLDS)
        return [fluent.signature for fluent in asked if isinstance(fluent, Fn)]


def parse_modes(text: str, name: str) -> Modes:
    from lark import UnexpectedInput

    try:
        tree = _parser().parse(text)
    except UnexpectedInput as error:
        raise HysterError(
            f"{name}:{error.line}: syntax error at column {error.column}. "
            "A mode file holds only lines such as :- modeb(1, speed(+object,+time,-value)). and :- set(noise,0)."
        ) from None
    declared = list(_declarations(tree, name))
    heads, body = ([mode for kind, mode in declared if kind == wanted] for wanted in ("modeh", "modeb"))
    if not body:
        raise HysterError(f"{name}: has no modeb declaration, so a rule could have no conditions.")
    return Modes(heads, body, list(_settings(tree, name)))


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")


def _declarations(tree: Any, name: str) -> Iterator[tuple[str, Mode]]:
    for kind, recall, atom in (own.children for own in tree.children if own.data == "declaration"):
        yield str(kind), Mode(_compound(atom), None if recall == "*" else int(recall), f"{name}:{kind.line}")


def _settings(tree: Any, name: str) -> Iterator[Setting]:
    for key, value in (own.children for own in tree.children if own.data == "setting"):
        where = f"{name}:{key.line}"
        if value.type == "AMOUNT":
            yield Setting(str(key), float(value) if "." in value else int(value), where)
        else:
            yield Setting(str(key), {"true": True, "false": False}.get(value, str(value)), where)


def _compound(tree: Any) -> Fn:
    name, *arguments = tree.children
    return Fn(str(name), tuple(map(_argument, arguments)))


def _argument(tree: Any) -> Term:
    if tree.data == "number":
        return int(tree.children[0])
    if tree.data != "place":
        return _compound(tree)
    sign, kind = map(str, tree.children)
    return place(sign, "object" if kind in ("ent", "entity") else kind)  # the second paper's word
