"""A program: statements, constants and assumptions that run together. Users know it as a rule set."""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from typing import ClassVar, NamedTuple

from hyster_ilp.logic.assumptions import Assumptions, provenance
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.relations import RelationAtom, as_relation
from hyster_ilp.logic.rule_file import Constant
from hyster_ilp.logic.statements import HAPPENS, INITIATES, TERMINATES, Statement, lasting_part
from hyster_ilp.logic.terms import Fn, Op, Signature, Term, symbols, variables
from hyster_ilp.scene.scene import Scene

MILLISECONDS = Signature("ms", 1)  # ms(500) is the number of steps that is nearest to half a second


class Size(NamedTuple):
    clauses: int
    conditions: int
    thresholds: int


@dataclass(frozen=True, eq=False)
class Program:
    statements: tuple[Statement, ...]
    constants: Mapping[str, Constant]
    assumptions: Assumptions
    declared: frozenset[Signature] = frozenset()
    paths: tuple[Path, ...] = ()
    # Sentences are made by a layer above this one, which the Python API loads and which sets this.
    html_writer: ClassVar["Callable[[Program], str] | None"] = None

    def __str__(self) -> str:
        return self.logic()

    def __repr__(self) -> str:
        return f"<RuleSet for {', '.join(self.events)}>"

    def _repr_html_(self) -> str | None:
        """For notebooks, which take None to mean that there is only the text."""
        return Program.html_writer(self) if Program.html_writer else None

    @cached_property
    def instants(self) -> set[Signature]:
        return {event.signature for event in self._heads() if not lasting_part(event)}

    @cached_property
    def lasting(self) -> set[Signature]:
        return {part.signature for event in self._heads() if (part := lasting_part(event))}

    def _heads(self) -> list[Fn]:
        return [event for statement in self.statements for event in statement.subjects(HAPPENS)]

    @property
    def events(self) -> list[str]:
        """The names of the events that the rules define."""
        return sorted({self.assumptions.label(event.name) for event in self.instants | self.lasting})

    def is_symmetric(self, label: str) -> bool:
        names = (event.name for event in self.instants | self.lasting if self.assumptions.label(event.name) == label)
        return any(map(self.assumptions.is_symmetric, names))

    @cached_property
    def symbols(self) -> set[str]:
        """The names and strings that the rules mention."""
        terms = symbols(*(self.resolve(term) for statement in self.statements for term in statement.terms))
        relations = {name for asked in self.relations for name in asked.family.masks if variables(asked.relation)}
        return {name for name in terms | relations if name[:1] not in ("", "@")}

    @property
    def relations(self) -> list[RelationAtom]:
        """The conditions that ask about a built-in relation."""
        return relations_in(self.statements)

    def resolve(self, term: Term) -> Term:
        """The term with each constant's value in its place, and with times in steps."""
        if isinstance(term, Op):
            return Op(term.operator, tuple(map(self.resolve, term.args)))
        if not isinstance(term, Fn):
            return term
        if not term.args:
            return self.resolve(self.constants[term.name].value) if term.name in self.constants else term
        if term.signature == MILLISECONDS and (step := self._step_microseconds):
            # Division rounds towards zero, so this is the nearest whole number.
            twice, once = (Op("/", (Op("*", (self.resolve(term.args[0]), unit)), step)) for unit in (2000, 1000))
            return value_of(Op("-", (twice, once)), {})
        return Fn(term.name, tuple(map(self.resolve, term.args)))

    @cached_property
    def _step_microseconds(self) -> int | None:
        return next((int(stated.value) for stated in self.assumptions if stated.key == "step_microseconds"), None)

    def resolved(self, statement: Statement) -> Statement:
        """A `#const` would also replace any object or attribute value of the same name, so clingo is given values."""
        return statement.changed(self.resolve)

    def resolved_text(self, statement: Statement) -> str:
        return self.resolved(statement).text

    def text(self) -> str:
        """One complete rule file."""
        logic = as_source(self.statements, self.constants, self.declared)
        return f"{self.assumptions.text()}\n{logic}{provenance(self.assumptions.fitted_on)}"

    def logic(self, unless_in: "Program | None" = None) -> str:
        """The clauses for events and their helpers, but for those that another rule set has with the same values."""
        shared = set(map(unless_in.resolved_text, unless_in.statements)) if unless_in else set()
        return as_source(
            [rule for rule in self._clauses() if self.resolved_text(rule) not in shared], self.constants, ()
        )

    def _clauses(self) -> list[Statement]:
        return [rule for rule in self.statements if rule.defines.isdisjoint({INITIATES, TERMINATES})]

    @property
    def size(self) -> Size:
        clauses = self._clauses()
        return Size(len(clauses), sum(len(rule.conditions) for rule in clauses), len(in_use(self.constants, clauses)))

    def fitted_on(self, scenes: Iterable[Scene]) -> "Program":
        """The same rules, recording that they were fitted on these scenes too."""
        return replace(self, assumptions=self.assumptions.fitted_to(list(scenes)))

    def with_constants(self, values: Mapping[str, Term]) -> "Program":
        changed = {
            name: Constant(value, self.constants[name].where) for name, value in values.items()
        }  # any comment is stale
        return replace(self, constants={**self.constants, **changed})


RuleSet = Program  # what the Python API calls it


def in_use(constants: Mapping[str, Constant], statements: Iterable[Statement]) -> dict[str, Constant]:
    used = set().union(*(statement.symbols for statement in statements))
    while more := symbols(*(constants[name].value for name in used & constants.keys())) - used:
        used |= more
    return {name: constant for name, constant in constants.items() if name in used}


def as_source(statements: Sequence[Statement], constants: Mapping[str, Constant], declared: Iterable[Signature]) -> str:
    """With only the constants that the statements use."""
    lines = [
        f"#const {name} = {constant.value}." + (f"  % {constant.comment}" if constant.comment else "")
        for name, constant in in_use(constants, statements).items()
    ]
    lines += [f"#defined {predicate}." for predicate in sorted(declared)]
    lines += [""] * bool(statements and not statements[0].source.startswith("%"))
    for statement in statements:
        source = statement.typed
        lines += [""] * source.startswith("%") + [source]
    return "\n".join(lines).strip() + "\n"


def depended_on(roots: Iterable[Statement], definitions: Sequence[Statement]) -> set[Signature]:
    """The predicates that the roots use, directly or through the definitions."""
    needed = set().union(*(rule.uses for rule in roots))
    while more := set().union(*(rule.uses for rule in definitions if rule.defines & needed)) - needed:
        needed |= more
    return needed


def relations_in(statements: Iterable[Statement]) -> list[RelationAtom]:
    return [asked for statement in statements for atom in statement.atoms if (asked := as_relation(atom))]
