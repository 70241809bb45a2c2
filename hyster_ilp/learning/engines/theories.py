"""Reading an engine's rules, in Prolog's syntax or clingo's. They are parsed, never executed."""

from collections.abc import Iterator
from functools import cache
from typing import TYPE_CHECKING, Any, NamedTuple

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.learning.engines.sheet import HEAD, Sheet
from hyster_ilp.learning.hypothesis import OTHERS

if TYPE_CHECKING:
    from lark import Lark

_GRAMMAR = r"""
start: rule*
rule: atom (":-" literal (("," | ";") literal)*)? "."
literal: NOT? atom
atom: NAME ("(" ARGUMENT ("," ARGUMENT)* ")")?
NOT.2: /not\s/ | "\\+"
NAME: /[a-z][A-Za-z0-9_]*/
ARGUMENT: /-?[0-9]{1,10}|[A-Za-z_][A-Za-z0-9_]*/
%ignore /\s+/
%ignore /%[^\n]*/
"""
# What a LAS rule says of its variables goes without saying here: all objects are different, and in view.
_IMPLIED = ("object", "a", "different")


class Use(NamedTuple):
    """A predicate of the sheet, in a rule's body. The event's objects are numbered first, and then the others."""

    predicate: str
    objects: tuple[int, ...]
    moment: int
    bound: int | None


Rule = tuple[Use, ...]


class NoTheory(HysterError):
    """The engine ran well, and found no rule."""


class _Atom(NamedTuple):
    name: str
    args: tuple[str, ...]
    negated: bool = False

    def __str__(self) -> str:
        return "not " * self.negated + (f"{self.name}({','.join(self.args)})" if self.args else self.name)


def read_theory(text: str, sheet: Sheet, source: str) -> list[Rule]:
    """`source` begins a message, as `Aleph returned` does. An example that comes back as a fact is no rule."""
    clauses = list(_clauses(text, source))
    general = [(head, body) for head, body in clauses if body or not head.args or _is_variable(head.args[0])]
    if not general:
        found = f"only {len(clauses):,} of its own examples, memorised" if clauses else "an empty theory"
        raise NoTheory(
            f"{source} {found}. No rule within its limits fits the labels well enough. "
            "Offer other conditions with --modes or --background, or label more events."
        )
    return sorted({_rule(head, body, sheet, source) for head, body in general}, key=str)


def _rule(head: _Atom, body: list[_Atom], sheet: Sheet, source: str) -> Rule:
    def outside(why: str) -> HysterError:
        return HysterError(f"{source} a rule that is outside its task: {head} :- {', '.join(map(str, body))}.\n{why}")

    own, times = head.args[: sheet.objects], head.args[sheet.objects :]
    if head.name != HEAD or len(own) < sheet.objects or len(times) not in (0, len(sheet.moments)):
        raise outside(f"Its head must be the task's {HEAD}. Give predicates of your own with --background.")
    if not all(map(_is_variable, head.args)) or len({*head.args} - {"_"}) < len(head.args) - head.args.count("_"):
        raise outside("Its head must have a different variable in each place.")
    moments = {name: number for names in (sheet.moments, times) for number, name in enumerate(names)}
    predicates, objects, uses = {each.name: each for each in sheet.predicates}, list(own), []
    for atom in (atom for atom in body if atom.name not in _IMPLIED or atom.negated):
        if atom.negated:
            raise outside("It may be an unsafe rule. What can be negated is offered as a predicate of its own.")
        if not (predicate := predicates.get(atom.name)):
            hint = suggest(atom.name, predicates) or " Give predicates of your own with --background."
            raise outside(f"The task has no predicate {atom.name}, so it cannot be run.{hint}")
        named, rest = atom.args[: predicate.objects], list(atom.args[predicate.objects :])
        bound = rest.pop() if predicate.bounds and rest else ""
        moment = moments.get(rest[0]) if len(rest) == 1 else None if rest or sheet.moments[1:] else 0
        has_bound = bound.lstrip("-").isdigit() == bool(predicate.bounds)
        if len({*filter(_is_variable, named)}) != predicate.objects or moment is None or not has_bound:
            raise outside(f"{atom} does not fit the mode that the task declares for it.")
        places = []
        for name in named:
            if name == "_" or name not in objects:
                objects.append(name)
            places.append(len(objects) - 1 if name == "_" else objects.index(name))
        uses.append(Use(atom.name, tuple(places), moment, int(bound) if bound else None))
    if len(objects) - sheet.objects > len(OTHERS):
        raise outside(f"A rule can bring in at most {len(OTHERS)} other objects.")
    if not uses:
        raise NoTheory(f"{source} a rule with no conditions, which would hold at every time.")
    return tuple(uses)


def _is_variable(argument: str) -> bool:
    return argument[0].isupper() or argument[0] == "_"


def _clauses(text: str, source: str) -> Iterator[tuple[_Atom, list[_Atom]]]:
    from lark import UnexpectedInput

    try:
        tree: Any = _parser().parse(text)
    except UnexpectedInput as error:
        line = text.split("\n")[error.line - 1].strip() if error.line > 0 else ""
        raise HysterError(
            f"{source} something that is not a rule over its task's predicates, at line {error.line}: {line[:200]}"
        ) from None
    for head, *literals in (rule.children for rule in tree.children):
        yield _atom(head), [_atom(own.children[-1], len(own.children) > 1) for own in literals]


def _atom(tree: Any, negated: bool = False) -> _Atom:
    name, *arguments = map(str, tree.children)
    return _Atom(name, tuple(arguments), negated)


@cache
def _parser() -> "Lark":
    from lark import Lark

    return Lark(_GRAMMAR, parser="lalr")
