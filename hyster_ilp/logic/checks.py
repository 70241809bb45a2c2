"""Mistakes that clingo would run without complaint, deriving nothing or the wrong thing."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cache, partial

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.bodies import terms_in
from hyster_ilp.logic.operator_checks import check_operators
from hyster_ilp.logic.operators import thresholds_in
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relation_checks import Cast, check_applies, spelt_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, Statement, lasting_part
from hyster_ilp.logic.terms import Compare, Fn, Op, Signature, Var, subterms, variables
from hyster_ilp.logic.value_checks import check_values, text_for_a_number, value_signature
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
from hyster_ilp.scene.scene import Scene, has_several
from hyster_ilp.space import MEASURES, Measure


def check_rules(rules: Program, scenes: Sequence[Scene], are_whole: bool = True) -> None:
    """The scenes say which objects, attributes and measures there are. If they have only begun, more may come."""
    attributes, measures = attribute_predicates(scenes), rules.assumptions.measures_in(scenes)
    layouts = scene_layouts(measures)
    defined = rules.declared.union(*(statement.defines for statement in rules.statements))
    cast = cache(partial(Cast, scenes))
    for statement in rules.statements:
        resolved = rules.resolved(statement)
        check_operators(resolved)
        for atom in (atom for atom in resolved.atoms if atom.args and atom.signature not in defined):
            _check_choices(atom, statement.where, scenes)
            if (asked := spelt_relation(atom, statement.where)) and are_whole:
                check_applies(asked, cast(), rules.assumptions, statement.where)
        _check_predicates(statement, built_in() | attributes | defined | layouts.keys())
        _check_attributes(statement, attributes - defined - layouts.keys(), scenes)
        _check_constants(statement, rules, layouts)
        _check_events(statement, rules)
    for measure in _measures_read(rules):
        measure.check(scenes, are_whole)
    if are_whole:
        check_values(rules, scenes)


def sort_of(rules: Program, scene: Scene) -> str:
    """Equal for two scenes that `check_rules` cannot tell apart. A large job is checked on one scene of each sort."""
    named = {str(own) for asked in rules.relations for own in asked.objects}
    kinds = Cast([scene]).kinds if rules.relations else {}
    shapes = {(name * (name in named), kind) for name, own in kinds.items() for kind in own}
    columns = [
        sorted(map(str, own))
        for own in (scene.attributes, scene.states, scene.numbers, scene.landmarks, scene.known, shapes)
    ]
    stated = [str(own.value) for own in rules.assumptions if own.key == "measure"]
    in_measures = sorted(name for name in scene.objects if any(name in expression for expression in stated))
    return str([*columns, in_measures, value_signature(rules, scene)])


def _measures_read(rules: Program) -> list[Measure]:
    names = {predicate.name for statement in rules.statements for predicate in statement.uses}
    return [measure for name, measure in rules.assumptions.measures.items() if name in names]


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
        if arity == 3 and has_several(scenes, column):
            raise HysterError(f"{statement.where}: {column} does not change over time. Write {name}(Object,Value).")


def _check_constants(statement: Statement, rules: Program, layouts: Mapping[Signature, str]) -> None:
    """clingo orders every number before every name, so `D <= contcat` would always hold."""
    numeric = thresholds(statement)
    for threshold in numeric:
        if isinstance(threshold, Var) and list(subterms(*statement.terms)).count(threshold) == numeric.count(threshold):
            raise HysterError(f"{statement.where}: the threshold {threshold} has no value. Use a #const.")
    measured = [atom.args[-1] for atom in statement.atoms if layouts.get(atom.signature, "").endswith("tv")]
    numeric += measured
    for use in statement.operators:
        numeric += thresholds_in(use.atom)
    numeric += [arg for term in subterms(*statement.terms) if isinstance(term, Op) for arg in term.args]
    for item in statement.conditions:
        if isinstance(item, Compare):
            of_measure = not set(variables(item.left, item.right)).isdisjoint(measured)
            if of_measure or item.operator not in ("=", "!="):
                numeric += [item.left, item.right]
    for term in map(rules.resolve, numeric):
        if isinstance(term, Fn) and term.name.startswith('"') and not _orders_names(term, statement, rules):
            raise text_for_a_number(term, statement.where)
        if isinstance(term, Fn) and not term.args and is_identifier(term.name):
            raise HysterError(
                f"{statement.where}: {term} is used as a number, but no #const in its file defines it."
                f"{suggest(term.name, rules.constants)}"
            )


def _orders_names(text: Fn, statement: Statement, rules: Program) -> bool:
    """As in `A < "m"`. What A is decides whether that is a mistake, and `check_values` knows."""
    comparisons = (item for item in rules.resolved(statement).conditions if isinstance(item, Compare))
    return any({type(item.left), type(item.right)} == {Var, Fn} and text in terms_in(item) for item in comparisons)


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
