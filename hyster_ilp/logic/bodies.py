"""What a statement is made of besides literals and comparisons, and walking through all of it."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from typing import Any, TypeVar, cast

from hyster_ilp.logic.terms import MIRRORED, Compare, Fn, Literal, Term


@dataclass(frozen=True)
class Element:
    """Of an aggregate: a tuple of terms for each way in which the condition holds."""

    terms: tuple[Term, ...]
    condition: "Body"

    def __str__(self) -> str:
        return f"{','.join(map(str, self.terms))} : {', '.join(map(str, self.condition))}"


@dataclass(frozen=True)
class Aggregate:
    function: str  # #count, #sum, #sum+, #min or #max
    elements: tuple[Element, ...]
    bounds: tuple[tuple[str, Term], ...]  # at most two. (">=", 2) says that the result is at least 2
    negated: bool = False

    def __str__(self) -> str:
        text = f"{self.function} {{ {'; '.join(map(str, self.elements))} }}"
        for place, (relation, bound) in enumerate(self.bounds, start=1):
            on_the_left = place < len(self.bounds) or (place == 1 and relation == "=")
            text = f"{bound} {MIRRORED[relation]} {text}" if on_the_left else f"{text} {relation} {bound}"
        return f"not {text}" if self.negated else text


@dataclass(frozen=True)
class Option:
    """An atom that a choice or a disjunction may derive."""

    atom: Fn
    condition: "Body" = ()

    def __str__(self) -> str:
        return f"{self.atom} : {', '.join(map(str, self.condition))}" if self.condition else str(self.atom)


@dataclass(frozen=True)
class Verbatim:
    """Syntax that only clingo runs, such as a choice. Its parts are known, so that they can be checked and renamed."""

    template: str  # with %s for each part
    parts: "tuple[Term | Literal | Compare | Aggregate | Option, ...]" = ()

    def __str__(self) -> str:
        return self.template % self.parts


Item = Literal | Compare | Aggregate | Verbatim
Body = tuple[Item, ...]
Part = Term | Item | Element | Option
SomePart = TypeVar("SomePart", bound=Part)


def walk(parts: Iterable[Part]) -> Iterator[Part]:
    """Each part and all within it, down to literals, comparisons and the terms that stand outside those."""
    for part in parts:
        yield part
        match part:
            case Aggregate(_, elements, bounds):
                yield from walk([*elements, *(bound for _, bound in bounds)])
            case Element(terms, condition):
                yield from walk([*terms, *condition])
            case Option(_, condition):
                yield from walk(condition)
            case Verbatim(_, inner):
                yield from walk(inner)


def terms_in(*parts: Part) -> list[Term]:
    """The arguments of atoms, the sides of comparisons, and the terms that stand by themselves."""
    found: list[Term] = []
    for part in walk(parts):
        if isinstance(part, Literal | Option):
            found += part.atom.args
        elif isinstance(part, Compare):
            found += [part.left, part.right]
        elif not isinstance(part, Aggregate | Element | Verbatim):
            found.append(part)
    return found


def changed(part: SomePart, change: Callable[[Term], Term], atom: Callable[[Fn], Fn] | None = None) -> SomePart:
    """The part with each of its `terms_in` changed. If `atom` is given, that changes whole atoms instead."""

    def all_of(parts: Iterable[Part]) -> tuple[Any, ...]:
        return tuple(changed(own, change, atom) for own in parts)

    def new_atom(old: Fn) -> Fn:
        return atom(old) if atom else Fn(old.name, tuple(map(change, old.args)))

    result: Part
    if isinstance(part, Literal):
        result = Literal(new_atom(part.atom), part.negated)
    elif isinstance(part, Compare):
        result = Compare(change(part.left), part.operator, change(part.right))
    elif isinstance(part, Aggregate):
        bounds = tuple((relation, change(bound)) for relation, bound in part.bounds)
        result = Aggregate(part.function, all_of(part.elements), bounds, part.negated)
    elif isinstance(part, Element):
        result = Element(all_of(part.terms), all_of(part.condition))
    elif isinstance(part, Option):
        result = Option(new_atom(part.atom), all_of(part.condition))
    elif isinstance(part, Verbatim):
        result = Verbatim(part.template, all_of(part.parts))
    else:
        result = change(cast(Term, part))
    return cast(SomePart, result)
