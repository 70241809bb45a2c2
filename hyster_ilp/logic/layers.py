"""Merging rule files in layers, over their background."""

from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import replace
from difflib import SequenceMatcher
from itertools import count

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.assumptions import POSITION, Assumption, Assumptions
from hyster_ilp.logic.program import Program, depended_on, relations_in
from hyster_ilp.logic.relations import RELATIONAL
from hyster_ilp.logic.rule_file import ASSUMES, RuleFile, background_file
from hyster_ilp.logic.statements import HAPPENS, INITIALLY, INITIATES, TERMINATES, Statement, lasting_part, renamed
from hyster_ilp.logic.terms import Fn, Signature, Term, Var, rewrite
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS, SHARED, built_in, physics
from hyster_ilp.space import MEASURES


def merge(
    layers: Sequence[RuleFile],
    background: Sequence[RuleFile] = (),
    space: str | None = None,
    keep: Iterable[Signature] = (),
) -> Program:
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
    return Program(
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
        if statement.defines & RELATIONAL and relations_in(file.statements):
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
    predicates = built_in()
    if any(name.startswith("_") for file in files for name, _ in file.defines):  # as the operators' own helpers do
        predicates |= background_file("operators.lp").defines | background_file("operators.lp").uses
    predicates |= {Signature("_event", 1)}.union(*(file.uses - file.defines for file in files))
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
    needed = wanted | depended_on([rule for rule in statements if rule.restricts or rule.defines & wanted], statements)
    needed |= {Signature(name[1:], arity) for rule in statements for name, arity in rule.defines if name[0] == "-"}
    needed |= depended_on([rule for rule in statements if rule.defines & needed], statements)
    return [rule for rule in statements if rule.restricts or rule.defines & needed]


def _scales_in_use(file: RuleFile, kept: list[Statement], space: str | None) -> list[Assumption]:
    """A file that states no scale or tolerance relies on the usual one, which no other layer may change."""
    own = Assumptions(file.assumptions)
    still_there = [statement for statement in file.statements if statement in kept]
    used = {predicate.name for predicate in depended_on(still_there, physics()) & built_in()}
    families = dict.fromkeys(asked.family for asked in relations_in(still_there) if asked.family.tolerance_unit)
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
