"""Mistakes that clingo would run without complaint, deriving nothing or the wrong thing."""

from collections.abc import Iterable, Sequence
from functools import cache, partial

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relation_checks import Cast, check_applies, spelt_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, Statement, lasting_part
from hyster_ilp.logic.terms import Compare, Fn, Op, Signature, Var, subterms, variables
from hyster_ilp.logic.vocabulary import (
    attribute_columns,
    attribute_predicates,
    built_in,
    physics,
    scene_layouts,
    thresholds,
)
from hyster_ilp.scene.events import MOST_OBJECTS
from hyster_ilp.scene.names import as_logic, is_identifier
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import MEASURES


def check_rules(rules: Program, scenes: Sequence[Scene]) -> None:
    """The scenes say which attributes there are."""
    attributes = attribute_predicates(scenes)
    defined = rules.declared.union(*(statement.defines for statement in rules.statements))
    cast = cache(partial(Cast, scenes))
    for statement in rules.statements:
        for atom in (rules.resolve(atom) for atom in statement.atoms if atom.args and atom.signature not in defined):
            assert isinstance(atom, Fn)
            _check_choices(atom, statement.where, scenes)
            if asked := spelt_relation(atom, statement.where):
                check_applies(asked, cast(), rules.assumptions, statement.where)
        _check_predicates(statement, built_in() | attributes | defined)
        _check_attributes(statement, attributes - defined, scenes)
        _check_constants(statement, rules)
        _check_events(statement, rules)


def _check_predicates(statement: Statement, known: set[Signature]) -> None:
    for predicate in sorted(statement.uses - known):
        raise HysterError(f"{statement.where}: nothing defines {predicate}.{_nearest(predicate, known)}")


def _check_choices(atom: Fn, where: str, scenes: Sequence[Scene]) -> None:
    """A body part, a region, or a relation between times."""
    if atom.signature == ("in_region", 3):
        atom = Fn("region_distance", (*atom.args, 0))
    if atom.signature == ("time", 3):
        known = [str(rule.heads[0].args[0]) for rule in physics() if atom.signature in rule.defines]
        chosen, what = [atom.args[0]], "relation between times"
    elif atom.name in MEASURES and "c" in (layout := scene_layouts().get(atom.signature, "")):
        known = list(map(as_logic, MEASURES[atom.name].names(scenes)))
        chosen, what = [own for role, own in zip(layout, atom.args, strict=True) if role == "c"], "body part or region"
    else:
        return
    for name in (str(term) for term in chosen if not variables(term)):
        if name not in known:
            raise HysterError(f"{where}: there is no {what} {name}.{suggest(name, known)}")


def _check_attributes(statement: Statement, attributes: set[Signature], scenes: Sequence[Scene]) -> None:
    for name, arity in statement.uses & attributes:
        column = attribute_columns(scenes)[name]
        if arity == 2 and any(column in scene.states for scene in scenes):
            raise HysterError(f"{statement.where}: {column} changes over time. Write {name}(Object,T,Value).")


def _check_constants(statement: Statement, rules: Program) -> None:
    """clingo orders every number before every name, so `D <= contcat` would always hold."""
    numeric = thresholds(statement)
    for threshold in numeric:
        if isinstance(threshold, Var) and list(subterms(*statement.terms)).count(threshold) == numeric.count(threshold):
            raise HysterError(f"{statement.where}: the threshold {threshold} has no value. Use a #const.")
    layouts = scene_layouts()
    measured = [atom.args[-1] for atom in statement.atoms if atom.signature in layouts and atom.name in MEASURES]
    numeric += measured
    numeric += [arg for term in subterms(*statement.terms) if isinstance(term, Op) for arg in term.args]
    for item in statement.conditions:
        if isinstance(item, Compare):
            of_measure = not set(variables(item.left, item.right)).isdisjoint(measured)
            if of_measure or item.operator not in ("=", "!="):
                numeric += [item.left, item.right]
    for term in map(rules.resolve, numeric):
        if isinstance(term, Fn) and not term.args and is_identifier(term.name):
            raise HysterError(
                f"{statement.where}: {term} is used as a number, but no #const in its file defines it."
                f"{suggest(term.name, rules.constants)}"
            )


def _check_events(statement: Statement, rules: Program) -> None:
    for event in statement.subjects(HAPPENS):
        if len((lasting_part(event) or event).args) > MOST_OBJECTS:
            raise HysterError(f"{statement.where}: {event} has more than three objects, which no event can have.")
    for predicate, defined in ((HAPPENS, _possible_events(rules)), (HOLDS, _possible_fluents(rules))):
        for atom in statement.atoms:
            subject = atom.args[0] if atom.signature == predicate else None
            if defined is None or not isinstance(subject, Fn):
                continue
            name = (lasting_part(subject) or subject).signature
            if name not in defined:
                verb = "defines the event" if predicate == HAPPENS else "initiates"
                raise HysterError(f"{statement.where}: no rule {verb} {name}.{_nearest(name, defined)}")


def _possible_events(rules: Program) -> set[Signature] | None:
    return None if _signatures(rules, {HAPPENS: 0}) is None else rules.instants | rules.lasting


def _possible_fluents(rules: Program) -> set[Signature] | None:
    fluents = _signatures(rules, {INITIATES: 1, INITIALLY: 0, HOLDS: 0})
    return None if fluents is None else fluents | rules.lasting


def _signatures(rules: Program, places: dict[Signature, int]) -> set[Signature] | None:
    """Of the terms at these places in heads. None if one is a variable, and so could be anything."""
    heads = [head for statement in rules.statements for head in statement.heads]
    terms = [head.args[places[head.signature]] for head in heads if head.signature in places]
    compound = [term.signature for term in terms if isinstance(term, Fn)]
    return set(compound) if len(compound) == len(terms) else None


def _nearest(predicate: Signature, known: Iterable[Signature]) -> str:
    return suggest(str(predicate), map(str, known))
