"""The statements of a program, as values that can be built, edited and printed."""

import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property

from hyster_ilp.logic.bodies import Body, Item, Option, Verbatim, changed, terms_in, walk
from hyster_ilp.logic.operators import Use, use_of, uses_in
from hyster_ilp.logic.terms import Compare, Fn, Literal, Signature, Term, Var, rewrite, symbols, variables
from hyster_ilp.logic.terms import lasting_part as lasting_part

HAPPENS, HOLDS = Signature("happens", 2), Signature("holdsAt", 2)
INITIALLY = Signature("initially", 1)
INITIATES, TERMINATES = Signature("initiates", 2), Signature("terminates", 2)
# How many of each predicate's first arguments are events or fluents.
SUBJECT_COUNTS = {HAPPENS: 1, HOLDS: 1, INITIALLY: 1, INITIATES: 2, TERMINATES: 2}
_RULE = "{head} :- {body}."
_COMMENT_OR_STRING = re.compile(r'%\*.*?\*%|%[^\n]*|"(?:\\.|[^"\\])*"', re.DOTALL)
_WIDTH = 100  # of a line, past which a rule is written with a condition on each


@dataclass(frozen=True)
class Statement:
    """A rule, a fact or a constraint."""

    head: Fn | Verbatim
    body: Body = ()
    where: str = ""  # file and line
    source: str = ""  # as it was typed, with its comments
    form: str = _RULE  # another for a weak constraint and for #external

    def __str__(self) -> str:
        return self.text

    @cached_property
    def text(self) -> str:
        """On one line."""
        if self.form == _RULE and not self.body:
            return f"{self.head}."
        # A conditional literal would take what follows a comma for part of its condition.
        separator = "; " if any(isinstance(item, Verbatim) for item in self.body) else ", "
        return self.form.format(head=self.head, body=separator.join(map(str, self.body)))

    @property
    def typed(self) -> str:
        """As it goes into a file."""
        if self.source:
            return self.source
        if len(self.text) <= _WIDTH or not self.body or not self.normal:
            return self.text
        lines: list[list[Item]] = []
        for item in self.body:
            if lines and _tests_the_value_of(item, lines[-1][0]):
                lines[-1].append(item)
            else:
                lines.append([item])
        return f"{self.head} :-\n    " + ",\n    ".join(", ".join(map(str, line)) for line in lines) + "."

    @property
    def normal(self) -> bool:
        """Whether it has one atom for a head, and only literals and comparisons in its body."""
        return isinstance(self.head, Fn) and all(isinstance(item, Literal | Compare) for item in self.body)

    @property
    def restricts(self) -> bool:
        """Whether it can add answer sets or rule them out, even if nothing reads what it derives."""
        return isinstance(self.head, Verbatim) or self.head.name.startswith("-")

    @cached_property
    def heads(self) -> tuple[Fn, ...]:
        """The atoms that it may derive."""
        if isinstance(self.head, Fn):
            return (self.head,)
        return tuple(part.atom for part in self.head.parts if isinstance(part, Option))

    @cached_property
    def conditions(self) -> list[Literal | Compare]:
        """Every literal and comparison, with those inside aggregates and choices."""
        parts = walk([*self.body] if isinstance(self.head, Fn) else [self.head, *self.body])
        return [part for part in parts if isinstance(part, Literal | Compare)]

    @cached_property
    def operators(self) -> list[Use]:
        return uses_in(item.atom for item in self.conditions if isinstance(item, Literal))

    @cached_property
    def atoms(self) -> list[Fn]:
        """Those that it reads, with those that the conditions of its operators stand for."""
        written = [item.atom for item in self.conditions if isinstance(item, Literal)]
        return written + [atom for use in self.operators for atom in use.atoms]

    @cached_property
    def defines(self) -> set[Signature]:
        return {head.signature for head in self.heads}

    @cached_property
    def uses(self) -> set[Signature]:
        return {atom.signature for atom in self.atoms}

    @cached_property
    def terms(self) -> list[Term]:
        return terms_in(Literal(self.head) if isinstance(self.head, Fn) else self.head, *self.body)

    @property
    def symbols(self) -> set[str]:
        return symbols(*self.terms)

    def subjects(self, predicate: Signature) -> list[Fn]:
        """The events or fluents in the head: what `happens`, or what holds `initially`."""
        firsts = [head.args[0] for head in self.heads if head.signature == predicate]
        return [term for term in firsts if isinstance(term, Fn)]

    def commented(self, comment: str) -> "Statement":
        """With these lines of comment above it."""
        above = "".join(f"% {line}\n" for line in comment.splitlines())
        return replace(self, source=above + replace(self, source="").typed)

    def with_body(self, body: Iterable[Item]) -> "Statement":
        """Its comments stay: one after its last line stays there, and all others go above it."""
        comments = [found[0].rstrip() for found in _COMMENT_OR_STRING.finditer(self.source) if found[0][0] == "%"]
        last = comments.pop() if comments and self.source.rstrip().endswith(comments[-1]) else ""
        new = replace(self, body=tuple(body), source="")
        return replace(new, source="\n".join([*comments, f"{new.typed}  {last}".rstrip()]))

    def changed(self, change: Callable[[Term], Term], atom: Callable[[Fn], Fn] | None = None) -> "Statement":
        """With each of its `terms` changed. If `atom` is given, that changes whole atoms instead."""
        if isinstance(self.head, Fn):
            head: Fn | Verbatim = changed(Literal(self.head), change, atom).atom
        else:
            head = changed(self.head, change, atom)
        body = tuple(changed(item, change, atom) for item in self.body)
        return self if (head, body) == (self.head, self.body) else replace(self, head=head, body=body, source="")


def renamed(statement: Statement, predicates: Mapping[Signature, str], constants: Mapping[str, str]) -> Statement:
    def predicate_name(predicate: Signature) -> str:
        return predicates.get(predicate, predicate.name)

    def constant(leaf: Var | Fn) -> Term:
        return Fn(constants[leaf.name]) if isinstance(leaf, Fn) and leaf.name in constants else leaf

    def atom(old: Fn) -> Fn:
        if old.signature not in predicates and (use := use_of(old)):
            old = use.with_predicates(predicate_name)
        return Fn(predicate_name(old.signature), tuple(rewrite(arg, constant) for arg in old.args))

    return statement.changed(lambda term: rewrite(term, constant), atom) if predicates or constants else statement


def _tests_the_value_of(item: Item, previous: Item) -> bool:
    is_pair = isinstance(item, Compare) and isinstance(previous, Literal)
    return is_pair and not set(variables(*terms_in(item))).isdisjoint(terms_in(previous)[-1:])
