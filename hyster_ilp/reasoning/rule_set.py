"""A rule set: rule files merged in layers, over their background."""

import re
from collections.abc import Container, Iterable, Mapping, Sequence
from copy import copy
from dataclasses import dataclass, replace
from difflib import SequenceMatcher
from functools import cached_property
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hyster_ilp.base.errors import HysterError
from hyster_ilp.reasoning.assumptions import POSITION, Assumption, Assumptions, provenance
from hyster_ilp.reasoning.relations import RELATIONAL, RelationAtom, as_relation
from hyster_ilp.reasoning.rule_file import ASSUMES, Constant, RuleFile
from hyster_ilp.reasoning.statements import HAPPENS, INITIALLY, INITIATES, TERMINATES, Statement, lasting_part, renamed
from hyster_ilp.reasoning.terms import Fn, Signature, Term, Var, rewrite, symbols, variables
from hyster_ilp.reasoning.vocabulary import EVENT_CALCULUS, SHARED, built_in, physics
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import MEASURES

_WORDS = re.compile(r'"(?:\\.|[^"\\])*"|#?[\w\']+\(?')


class Size(NamedTuple):
    clauses: int
    conditions: int
    thresholds: int


@dataclass(frozen=True, eq=False)
class RuleSet:
    statements: tuple[Statement, ...]
    constants: Mapping[str, Constant]
    assumptions: Assumptions
    declared: frozenset[Signature] = frozenset()
    paths: tuple[Path, ...] = ()

    def __str__(self) -> str:
        return self.logic()

    def __repr__(self) -> str:
        return f"<RuleSet for {', '.join(self.events)}>"

    def _repr_html_(self) -> str:
        from hyster_ilp.reasoning.display import rules_as_html

        return rules_as_html(self)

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

    @property
    def symbols(self) -> set[str]:
        """The names and strings that the rules mention."""
        terms = symbols(*(self.resolve(term) for statement in self.statements for term in statement.terms))
        relations = {name for asked in self.relations for name in asked.family.masks if variables(asked.relation)}
        return {name for name in terms | relations if name[:1] not in ("", "@")}

    @property
    def relations(self) -> list[RelationAtom]:
        """The conditions that ask about a built-in relation."""
        return _relations_in(self.statements)

    def resolve(self, term: Term) -> Term:
        """The term with each constant's value in its place."""

        def value(leaf: Var | Fn) -> Term:
            is_constant = isinstance(leaf, Fn) and leaf.name in self.constants
            return self.resolve(self.constants[leaf.name].value) if is_constant else leaf

        return rewrite(term, value)

    def resolved_text(self, statement: Statement) -> str:
        """A `#const` would also replace any object or attribute value of the same name, so we put in values."""

        def value(word: re.Match[str]) -> str:
            if word[0] not in self.constants:
                return word[0]
            text = str(self.resolve(Fn(word[0])))
            return f"({text})" if text.startswith("-") else text

        return _WORDS.sub(value, statement.text)

    def text(self) -> str:
        """One complete rule file."""
        logic = as_source(self.statements, self.constants, self.declared)
        return f"{self.assumptions.text()}\n{logic}{provenance(self.assumptions.fitted_on)}"

    def logic(self, unless_in: "RuleSet | None" = None) -> str:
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
        return Size(len(clauses), sum(len(rule.body) for rule in clauses), len(in_use(self.constants, clauses)))

    def fitted_on(self, scenes: Iterable[Scene]) -> "RuleSet":
        """The same rules, recording that they were fitted on these scenes too."""
        assumptions = copy(self.assumptions)
        assumptions.fitted_on = assumptions.fitted_on | {scene.name for scene in scenes}
        return replace(self, assumptions=assumptions)

    def with_constants(self, values: Mapping[str, Term]) -> "RuleSet":
        changed = {
            name: Constant(value, self.constants[name].where) for name, value in values.items()
        }  # any comment is stale
        return replace(self, constants={**self.constants, **changed})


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
        source = statement.source or statement.text
        lines += [""] * source.startswith("%") + [source]
    return "\n".join(lines).strip() + "\n"


def merge(
    layers: Sequence[RuleFile],
    background: Sequence[RuleFile] = (),
    space: str | None = None,
    keep: Iterable[Signature] = (),
) -> RuleSet:
    """A later layer replaces the earlier clauses for the events that it defines.

    From the background come the effects of those events, and whatever else it states. Helper
    predicates that no event needs are dropped, but for those in `keep`.
    """
    for layer in layers:
        _check_heads(layer)
    files = _named_apart([*background, *layers])
    statements = _without_idle(_layered(files), SHARED.union(keep))

    stated = [assumption for file in layers for assumption in file.assumptions]
    defaults = [
        default
        for file in background
        for default in file.assumptions
        if all(default.about != assumption.about for assumption in stated)
    ]
    space = space or Assumptions(stated).space
    scales = [scale for file in files for scale in _scales_in_use(file, statements, space)]
    return RuleSet(
        tuple(statements),
        {name: constant for file in files for name, constant in file.constants.items()},
        Assumptions([*stated, *defaults, *scales]),
        frozenset().union(*(file.declared for file in files)),
        tuple(path for file in files for path in file.paths),
    )


def as_one_file(layers: Sequence[RuleFile], without: Container[str] = ()) -> RuleFile:
    """The layers merged with all their helpers, but with no clauses for the events that are named."""
    files = _named_apart(layers)
    return RuleFile(
        files[-1].name,
        [
            rule
            for rule in _layered(files)
            if not any(kind == HAPPENS and name in without for kind, name in _subjects(rule))
        ],
        {name: constant for file in files for name, constant in file.constants.items()},
        [assumption for file in files for assumption in file.assumptions],
        set().union(*(file.declared for file in files)),
        [path for file in files for path in file.paths],
    )


def _layered(files: Iterable[RuleFile]) -> list[Statement]:
    statements: list[Statement] = []
    for file in files:
        redefined = {subject for statement in file.statements for subject in _subjects(statement)}
        statements = [old for old in statements if redefined.isdisjoint(_subjects(old))] + file.statements
    return list({statement.text: statement for statement in statements}.values())


def _check_heads(file: RuleFile) -> None:
    """A misspelt head would pass for a helper that nothing uses, and be dropped."""
    for statement in file.statements:
        if statement.defines & RELATIONAL and _relations_in(file.statements):
            raise HysterError(f"{statement.where}: holds_in is built in. Give your own relations another predicate.")
        for predicate in statement.defines - SHARED - file.uses:
            for reserved in (*EVENT_CALCULUS, ASSUMES):
                if SequenceMatcher(None, predicate.name.lower(), reserved.name.lower()).ratio() > 0.85:
                    raise HysterError(f"{statement.where}: there is no {predicate}. Did you mean {reserved}?")


def _subjects(statement: Statement) -> set[tuple[Signature, str]]:
    events = {(HAPPENS, (lasting_part(event) or event).name) for event in statement.subjects(HAPPENS)}
    return events | {(INITIALLY, fluent.name) for fluent in statement.subjects(INITIALLY)}


def _named_apart(files: Sequence[RuleFile]) -> list[RuleFile]:
    """Rename any constant or helper predicate that would be seen from outside its file."""
    predicates = {*built_in(), Signature("_event", 1)}.union(*(file.uses - file.defines for file in files))
    predicates |= {Signature(name, 0) for file in files for name in file.constants}
    words = {word for file in files for rule in file.statements for word in rule.symbols - file.constants.keys()}
    result = []
    for file in files:
        helpers = _claim(file.defines - SHARED, predicates)
        claimed = _claim([Signature(name, 0) for name in file.constants], {Signature(word, 0) for word in words})
        constants = {old.name: new for old, new in claimed.items()}
        words |= {constants.get(name, name) for name in file.constants}
        result.append(_with_names(file, helpers, constants))
    return result


def _claim(wanted: Iterable[Signature], taken: set[Signature]) -> dict[Signature, str]:
    """New names for those that are taken. All end up in `taken`."""
    clashing = sorted(taken.intersection(wanted))
    taken.update(wanted)
    names = {}
    for old in clashing:
        numbered = (old._replace(name=f"{old.name}_{number}") for number in count(2))
        new = next(candidate for candidate in numbered if candidate not in taken)
        taken.add(new)
        names[old] = new.name
    return names


def _with_names(file: RuleFile, helpers: Mapping[Signature, str], constants: Mapping[str, str]) -> RuleFile:
    def rename(leaf: Var | Fn) -> Term:
        return replace(leaf, name=constants.get(leaf.name, leaf.name))

    return replace(
        file,
        statements=[renamed(statement, helpers, constants) for statement in file.statements],
        constants={
            constants.get(name, name): replace(constant, value=rewrite(constant.value, rename))
            for name, constant in file.constants.items()
        },
        declared={old._replace(name=helpers.get(old, old.name)) for old in file.declared},
    )


def _without_idle(statements: list[Statement], wanted: set[Signature]) -> list[Statement]:
    """Drop the effects of events that nothing defines, and the helpers that nothing uses."""
    events = [head.args[0] for rule in statements for head in rule.heads if head.signature == HAPPENS]

    def is_possible(statement: Statement) -> bool:
        causes = statement.subjects(INITIATES) + statement.subjects(TERMINATES)
        if not causes or not all(isinstance(event, Fn) for event in events):
            return True
        defined = {event.signature for event in events if isinstance(event, Fn)}
        return any(cause.signature in defined or lasting_part(cause) for cause in causes)

    statements = list(filter(is_possible, statements))
    roots = [rule for rule in statements if not rule.normal or rule.defines & wanted]
    needed = wanted | depended_on(roots, statements)
    return [rule for rule in statements if not rule.normal or rule.defines & needed]


def depended_on(roots: Iterable[Statement], definitions: Sequence[Statement]) -> set[Signature]:
    """The predicates that the roots use, directly or through the definitions."""
    needed = set().union(*(rule.uses for rule in roots))
    while more := set().union(*(rule.uses for rule in definitions if rule.defines & needed)) - needed:
        needed |= more
    return needed


def _scales_in_use(file: RuleFile, kept: list[Statement], space: str | None) -> list[Assumption]:
    """A file that states no scale or tolerance relies on the usual one, which no other layer may change."""
    own = Assumptions(file.assumptions)
    still_there = [statement for statement in file.statements if statement in kept]
    used = {predicate.name for predicate in depended_on(still_there, physics()) & built_in()}
    families = dict.fromkeys(asked.family for asked in _relations_in(still_there) if asked.family.tolerance_unit)
    return [
        *(
            Assumption("scale", name, own.scale(name, space), file.name)
            for name in (POSITION, *MEASURES)
            if name in used
        ),
        *(
            Assumption("tolerance", family.tolerance_name, round(1000 * own.tolerance(family)), file.name)
            for family in families
        ),
    ]


def _relations_in(statements: Iterable[Statement]) -> list[RelationAtom]:
    return [asked for statement in statements for atom in statement.atoms if (asked := as_relation(atom))]
