"""Turning a body into conjunctions that arrays can answer. Helpers, the physics among them, are put in its place."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import count
from typing import Protocol

from hyster_ilp.engine.joins.conditions import Aggregation, Conjunction, Lookup, Negation, Stored
from hyster_ilp.engine.topics import CannotCompile, Kind, Topic, topic_of
from hyster_ilp.logic.bodies import Aggregate, Item, Verbatim, changed, terms_in
from hyster_ilp.logic.inlining import body_for
from hyster_ilp.logic.operators import Use, use_of
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import RelationAtom, as_relation
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import (
    Compare,
    Fn,
    Literal,
    Op,
    Signature,
    Term,
    Var,
    is_ground,
    is_interval,
    substituted,
    variables,
)
from hyster_ilp.logic.vocabulary import layout_of
from hyster_ilp.scene.names import is_identifier
from hyster_ilp.space.geometry import Asked

_WORTH_STORING = 32  # alternatives, past which a helper's stored result is used, and not its clauses
_MOST_ALTERNATIVES = 1024


class Definitions(Protocol):
    """What the unfolder has to know of the rest of the program."""

    def clauses(self, predicate: Signature) -> Sequence[Statement] | None:
        """Those to put in the predicate's place, if it is one to unfold."""

    def is_stored(self, predicate: Signature) -> bool:
        """Whether a stratum defines it."""

    def is_timed(self, topic: Topic) -> bool:
        """Whether its last argument is kept as runs of time."""

    def operator(self, use: Use, where: str) -> Topic: ...


class Unfolder:
    def __init__(self, rules: Program, definitions: Definitions) -> None:
        self._rules, self._definitions = rules, definitions
        self._serial = count()

    def unfold(
        self, body: Sequence[Item | Stored], results: Sequence[Term], where: str
    ) -> tuple[list[Var], list[Conjunction]]:
        """A variable of its own for each of the results, and the ways in which the body can hold."""
        items = [item if isinstance(item, Stored) else changed(item, self._rules.resolve) for item in body]
        names, equalities = self._as_variables([self._rules.resolve(term) for term in results])
        ways = self._body(self._with_local_names(items, results), where)
        return names, [(*way, *equalities) for way in ways]

    def _fresh(self) -> Var:
        return Var(f"#{next(self._serial)}")

    def _with_local_names(self, body: Sequence[Item | Stored], head: Sequence[Term]) -> list[Item | Stored]:
        """A variable that occurs only inside an aggregate's elements is each element's own."""
        outside = (replace(own, elements=()) if isinstance(own, Aggregate) else own for own in body)
        shared = set(variables(*head, *terms_in(*(own for own in outside if not isinstance(own, Stored)))))

        def localised(total: Aggregate) -> Aggregate:
            elements = []
            for element in total.elements:
                own = (var for var in variables(*terms_in(element)) if var not in shared and not var.anonymous)
                names = {var: Var(f"!{var.name}#{next(self._serial)}") for var in own}
                elements.append(changed(element, lambda term, names=names: substituted(term, names)))  # type: ignore[misc]
            return replace(total, elements=tuple(elements))

        return [localised(item) if isinstance(item, Aggregate) else item for item in body]

    def _body(self, body: Sequence[Item | Stored], where: str) -> list[Conjunction]:
        ways: list[Conjunction] = [()]
        for item in body:
            options = self._item(item, where)
            is_helper = isinstance(item, Literal) and self._definitions.is_stored(item.atom.signature)
            if isinstance(item, Literal) and is_helper and len(ways) * len(options) > _WORTH_STORING:
                options = self._stored_literal(item, where)
            if len(ways) * len(options) > _MOST_ALTERNATIVES:
                raise CannotCompile(f"its conditions can hold in over {_MOST_ALTERNATIVES:,} ways")
            ways = [way + option for way in ways for option in options]
        return ways

    def _item(self, item: Item | Stored, where: str) -> list[Conjunction]:
        match item:
            case Stored():
                return [(item,)]
            case Verbatim():
                raise CannotCompile(f"it has the condition {item}")
            case Aggregate():
                return [self._aggregate(item, where)]
            case Compare(left, "=", right) if is_ground(left) and is_ground(right):
                return [()] if left == right else []
            case Compare():
                return [self._comparison(item)]
        if self._is_kept(item.atom):
            return self._stored_literal(item, where)
        # Arithmetic is done outside any negation, so that an undefined result drops the instance, as in clingo.
        arguments = [self._fresh() if isinstance(arg, Op) else arg for arg in item.atom.args]
        pairs = (pair for pair in zip(arguments, item.atom.args, strict=True) if pair[0] is not pair[1])
        sums = tuple(own for new, old in pairs for own in self._comparison(Compare(new, "=", old)))
        options = list(self._atom(Fn(item.atom.name, tuple(arguments)), where))
        if item.negated:
            options = [(Negation(tuple(options), _named(*arguments)),)]
        return [sums + option for option in options]

    def _is_kept(self, atom: Fn) -> bool:
        """Whether it is answered from a stored result."""
        found = topic_of(atom)
        if found is None or found[0].kind != Kind.HELPER or use_of(atom):
            return True
        return self._definitions.is_stored(atom.signature) and self._definitions.clauses(atom.signature) is None

    def _stored_literal(self, literal: Literal, where: str) -> list[Conjunction]:
        topic, arguments = self._topic(literal.atom, where)
        names, equalities = self._as_variables(arguments)
        is_timed = self._definitions.is_timed(topic)
        stored = Stored(topic, tuple(names[:-1] if is_timed else names), names[-1] if is_timed else None)
        return [(*equalities, Negation(((stored,),), _named(*names)) if literal.negated else stored)]

    def _topic(self, atom: Fn, where: str) -> tuple[Topic, Sequence[Term]]:
        use = use_of(atom)
        if use and "fluent" not in use.arguments:
            result = [use.arguments["result"]] if "result" in use.arguments else []
            return self._definitions.operator(use, where), [*use.keys, *result, use.arguments["time"]]
        found = topic_of(Fn("holdsAt", atom.args) if use else atom)
        if found is None:
            raise CannotCompile(f"a variable stands for the event or fluent in {atom}")
        topic, arguments = found
        return topic, [*arguments[:-1], atom.args[-1]] if use else arguments  # `during` is the state itself

    def _as_variables(self, terms: Sequence[Term]) -> tuple[list[Var], Conjunction]:
        names: list[Var] = []
        equalities: Conjunction = ()
        for term in terms:
            names.append(term if isinstance(term, Var) and term not in names else self._fresh())
            if names[-1] != term:
                equalities += self._comparison(Compare(names[-1], "=", term))
        return names, equalities

    def _aggregate(self, total: Aggregate, where: str) -> Conjunction:
        alternatives = []
        for element in total.elements:
            if not element.terms and total.function != "#count":
                raise CannotCompile(f"its {total.function} has an element with no value")
            names, equalities = self._as_variables(element.terms)
            alternatives += [(tuple(names), way + equalities) for way in self._body(element.condition, where)]
        shared = tuple(var for var in _named(*terms_in(*total.elements)) if not var.name.startswith("!"))
        bounds, sums = self._as_variables([bound for _, bound in total.bounds])
        result = self._fresh()
        tests = (Compare(result, relation, bound) for (relation, _), bound in zip(total.bounds, bounds, strict=True))
        conditions: Conjunction = (Aggregation(total.function, tuple(alternatives), shared, result), *tests)
        return sums + ((Negation((conditions,), _named(*shared, *bounds)),) if total.negated else conditions)

    def _atom(self, atom: Fn, where: str) -> Iterator[Conjunction]:
        if (clauses := self._definitions.clauses(atom.signature)) is not None:
            # A threshold is among the numbers whatever value it is given, and whichever others it may equal.
            if any(not clause.body and self._rules.resolved(clause).head == atom for clause in clauses):
                yield ()
                return
            for clause in clauses:
                yield from self._body(self._instance(clause, atom), clause.where)
        elif asked := as_relation(atom):
            yield from self._relations(asked)
        elif layout := layout_of(atom.signature, self._rules.assumptions):
            yield self._lookup(atom.signature, layout, atom.args)

    def _instance(self, clause: Statement, call: Fn) -> list[Item | Stored]:
        """The clause's body, for this call of its head."""
        clause, serial = self._rules.resolved(clause), next(self._serial)
        head = clause.heads[0].args
        body = [item for item in self._with_local_names(clause.body, head) if not isinstance(item, Stored)]
        return [*body_for(clause.heads[0], body, call, serial)]

    def _relations(self, asked: RelationAtom) -> Iterator[Conjunction]:
        is_open = isinstance(asked.relation, Var)
        if variables(asked.relation) and not (is_open and all(map(is_identifier, asked.family.masks))):
            raise CannotCompile(f"a variable stands for a relation of {asked.family.name}, or for a part of one")
        layout, arguments = "o" * len(asked.objects) + "t", (*asked.objects, asked.time)
        for option in asked.options:
            binding = (Compare(asked.relation, "=", Fn(option.relation)),) * is_open
            yield binding + self._lookup(asked.atom.signature, layout, arguments, option)

    def _lookup(
        self, predicate: Signature, layout: str, arguments: Sequence[Term], relation: Asked | None = None
    ) -> Conjunction:
        plain: list[Term] = []
        equalities: Conjunction = ()
        for role, argument in zip(layout, arguments, strict=True):
            if (role != "v" and isinstance(argument, Var)) or (role in "ct" and is_ground(argument)):
                plain.append(argument)
            else:
                plain.append(self._fresh())
                equalities += self._comparison(Compare(plain[-1], "=", argument))
        return (replace(lookup_of(predicate, layout, plain), relation=relation), *equalities)

    def _comparison(self, comparison: Compare) -> Conjunction:
        """Of numbers, symbols and arithmetic. An interval is left only in `X = From..To`."""
        intervals: list[Compare] = []

        def plain(term: Term, may_be_interval: bool = False) -> Term:
            if isinstance(term, Fn):
                return _as_value(term)
            if not isinstance(term, Op):
                return term
            if term.operator == "**" and term.args[1] != 2:
                raise CannotCompile(f"{term} is a power other than a square")
            term = Op(term.operator, tuple(map(plain, term.args)))
            if is_interval(term) and not may_be_interval:
                intervals.append(Compare(name := self._fresh(), "=", term))
                return name
            return term

        is_range = comparison.operator == "=" and isinstance(comparison.left, Var)
        result = Compare(plain(comparison.left), comparison.operator, plain(comparison.right, is_range))
        return (*intervals, result)


def lookup_of(predicate: Signature, layout: str, arguments: Sequence[Term]) -> Lookup:
    """Its objects and values must be variables."""
    roles = {role: [own for its, own in zip(layout, arguments, strict=True) if its == role] for role in "octv"}
    objects, values = (tuple(own for own in roles[role] if isinstance(own, Var)) for role in "ov")
    return Lookup(predicate, objects, next(iter(roles["t"]), None), values, tuple(roles["c"]))


def _named(*terms: Term) -> tuple[Var, ...]:
    return tuple(var for var in variables(*terms) if not var.anonymous)


def _as_value(term: Fn) -> Fn:
    """A compound term with no variables, such as `person(1)`, is a value like any other."""
    if not is_ground(term) or "@" in term.name[:1]:
        raise CannotCompile(f"it builds or takes apart the compound term {term}")
    return term
