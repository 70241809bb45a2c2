"""Unfolding helper predicates, the physics rules among them, down to the scene's own predicates."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from itertools import count, islice

from hyster_ilp.logic.completion import completed
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import RelationAtom, as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, Statement
from hyster_ilp.logic.terms import (
    Compare,
    Fn,
    Literal,
    Op,
    Signature,
    Term,
    Var,
    as_name,
    rewrite,
    rewrite_arguments,
    subterms,
    variables,
)
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS, NUMBER, OPERATORS, layout_of, physics
from hyster_ilp.scene.names import is_identifier
from hyster_ilp.space.geometry import Asked

_MOST_ALTERNATIVES = 256
_ARITHMETIC = {"+", "-", "*", "/", "\\", "**", "abs"}


class DoesNotSplit(Exception):
    """The logic is beyond the NumPy evaluator, so clingo has to run it on a fact for each sample."""


@dataclass(frozen=True)
class Lookup:
    """One of the scene's predicates. It keeps the rows where it holds, and binds its values."""

    predicate: Signature
    objects: tuple[Var, ...]
    time: Term | None
    values: tuple[Var, ...]
    about: Asked | tuple[str, ...] = ()  # a relation, or the body parts of a measure


@dataclass(frozen=True)
class Negation:
    """None of the alternatives may hold."""

    alternatives: "tuple[Conjunction, ...]"
    needs: tuple[Var, ...]


Conjunction = tuple[Compare | Lookup | Negation | Literal, ...]  # a Literal is about events or fluents


class Unfolder:
    def __init__(self, rules: Program) -> None:
        self._rules = rules
        self.statements = completed(rules)
        self._definitions: dict[Signature, list[Statement]] = {}
        # A learner may ask about a built-in predicate that no rule uses yet.
        for statement in dict.fromkeys([*physics(), *self.statements]):
            for predicate in statement.defines:
                self._definitions.setdefault(predicate, []).append(statement)
        self._serial = count()
        facts = [rule.heads[0] for rule in self._definitions.get(NUMBER, []) if rule.normal and not rule.body]
        self._numbers = {rules.resolve(fact) for fact in facts}

    def unfold(self, body: Sequence[Literal | Compare], within: tuple[Signature, ...] = ()) -> list[Conjunction]:
        conjunctions: list[Conjunction] = [()]
        for item in body:
            options = self._item(item, within)
            combined = (done + option for done in conjunctions for option in options)
            conjunctions = list(islice(combined, _MOST_ALTERNATIVES + 1))
            if len(conjunctions) > _MOST_ALTERNATIVES:
                raise DoesNotSplit
        return conjunctions

    def _fresh(self) -> Var:
        return Var(f"#{next(self._serial)}")

    def _item(self, item: Literal | Compare, within: tuple[Signature, ...]) -> list[Conjunction]:
        if isinstance(item, Compare):
            return _comparison(
                as_name(self._rules.resolve(item.left)), item.operator, as_name(self._rules.resolve(item.right))
            )
        atom = Fn(item.atom.name, tuple(map(self._rules.resolve, item.atom.args)))
        if atom.signature in (HAPPENS, HOLDS):
            return [(Literal(atom, item.negated),)]
        if atom in self._numbers and not item.negated:
            return [()]
        if (
            atom.signature in EVENT_CALCULUS | OPERATORS
            or (atom.name[0] == "-" and atom.name != "-holds_in")
            or atom.signature in within
        ):
            raise DoesNotSplit
        # Arithmetic is done outside any negation, so that an undefined result drops the instance, as in clingo.
        arguments = [self._fresh() if isinstance(arg, Op) else arg for arg in atom.args]
        sums = tuple(Compare(new, "=", old) for new, old in zip(arguments, atom.args, strict=True) if new is not old)
        options = list(self._atom(Fn(atom.name, tuple(arguments)), within))
        if item.negated:
            named = tuple(var for var in variables(*arguments) if not var.anonymous)
            options = [(Negation(tuple(options), named),)]
        return [_checked(sums) + option for option in options]

    def _atom(self, atom: Fn, within: tuple[Signature, ...]) -> Iterator[Conjunction]:
        if atom.signature in self._definitions:
            for clause in self._definitions[atom.signature]:
                yield from self.unfold(self._instance(clause, atom), (*within, atom.signature))
        elif asked := as_relation(atom):
            yield from self._relations(asked)
        elif atom.signature not in self._rules.declared and atom.signature != NUMBER:
            yield self._lookup(atom.signature, layout_of(atom.signature), atom.args)

    def _relations(self, asked: RelationAtom) -> Iterator[Conjunction]:
        is_open = isinstance(asked.relation, Var)
        if variables(asked.relation) and not (is_open and all(map(is_identifier, asked.family.masks))):
            raise DoesNotSplit
        layout, arguments = "o" * len(asked.objects) + "t", (*asked.objects, asked.time)
        for option in asked.options:
            binding = (Compare(asked.relation, "=", Fn(option.relation)),) * is_open
            yield binding + self._lookup(asked.atom.signature, layout, arguments, option)

    def _instance(self, clause: Statement, call: Fn) -> list[Literal | Compare]:
        """The clause's body, for this call of its head."""
        if not clause.normal:
            raise DoesNotSplit
        serial, bound, unmatched = next(self._serial), {}, []
        for formal, actual in zip(clause.heads[0].args, call.args, strict=True):
            if isinstance(formal, Var) and formal not in bound:
                # The body may mention it twice, so there it is no longer anonymous.
                bound[formal] = self._fresh() if isinstance(actual, Var) and actual.anonymous else actual
            else:
                unmatched.append((formal, actual))

        def local(leaf: Var | Fn) -> Term:
            return bound.get(leaf, Var(f"{leaf.name}#{serial}")) if isinstance(leaf, Var) else leaf

        equalities = [Compare(actual, "=", rewrite(formal, local)) for formal, actual in unmatched]
        return [*equalities] + [
            Literal(rewrite_arguments(item.atom, local), item.negated)
            if isinstance(item, Literal)
            else Compare(rewrite(item.left, local), item.operator, rewrite(item.right, local))
            for item in clause.conditions
        ]

    def _lookup(
        self, predicate: Signature, layout: str, arguments: Sequence[Term], relation: Asked | None = None
    ) -> Conjunction:
        roles: dict[str, list[Var]] = {"o": [], "v": []}
        time, equalities, parts = None, [], []
        for role, argument in zip(layout, map(as_name, arguments), strict=True):
            if role == "t":
                time = argument
            elif role == "c":
                if variables(argument):
                    raise DoesNotSplit
                parts.append(str(argument))
            elif role == "o" and isinstance(argument, Var):
                roles[role].append(argument)
            else:
                roles[role].append(self._fresh())
                equalities.append(Compare(argument, "=", roles[role][-1]))
        if isinstance(time, Fn):
            raise DoesNotSplit
        lookup = Lookup(predicate, tuple(roles["o"]), time, tuple(roles["v"]), relation or tuple(parts))
        return (lookup, *_checked(equalities))


def _comparison(left: Term, operator: str, right: Term) -> list[Conjunction]:
    if operator == "=" and all(
        isinstance(side, int) or (isinstance(side, Fn) and is_identifier(str(side))) for side in (left, right)
    ):
        return [()] if left == right else []
    return [_checked([Compare(left, operator, right)])]


def _checked(comparisons: Sequence[Compare]) -> Conjunction:
    """Only numbers, names and whole-number arithmetic; an interval only as `X = From..To`."""
    for comparison in comparisons:
        sides = [comparison.left, comparison.right]
        if comparison.operator == "=" and isinstance(right := comparison.right, Op) and right.operator == "..":
            if not isinstance(comparison.left, Var):
                raise DoesNotSplit
            sides = [Op("+", right.args)]
        for term in subterms(*sides):
            if isinstance(term, Fn) and (term.args or term.name[:1] in ("", "#", "@")):
                raise DoesNotSplit
            if isinstance(term, Op) and (
                term.operator not in _ARITHMETIC
                or any(isinstance(arg, Fn) for arg in term.args)
                or (term.operator == "**" and term.args[1] != 2)
            ):
                raise DoesNotSplit
    return tuple(comparisons)
