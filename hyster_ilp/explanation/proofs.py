"""Reading from clingo's answer set why an atom is in it, or how nearly it was."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from math import inf

from hyster_ilp.explanation.clauses import (
    Binding,
    Body,
    Clause,
    Clauses,
    Item,
    bound,
    changed,
    is_interval,
    positive_atoms,
    terms_of,
)
from hyster_ilp.explanation.ground import AnswerSet
from hyster_ilp.explanation.quantities import ORDERINGS, comparison_in, meanings, shortfall
from hyster_ilp.logic.assumptions import POSITION
from hyster_ilp.logic.ground import atom_of, is_true, matched, solved, value_of
from hyster_ilp.logic.statements import HOLDS
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, Var, is_ground, variables
from hyster_ilp.space import MEASURES

FAILS = 1.2  # the margin of a condition that no threshold decides: more than any `shortfall`
_UNSEEN = 3.0  # of a value that the scene lacks, so that a miss with values to show is preferred
_OUT_OF_ORDER = 100.0  # of `A < B` and the like, which the other order of the objects satisfies
_MOST_INSTANCES = 2000
_DEEPEST = 24


@dataclass(frozen=True)
class Step:
    """A condition with its values filled in, and the reasons why it holds or fails.

    With a `clause`, `because` are the conditions of that clause under `binding`. For `not Atom`, it is the step for
    the atom. For a fluent, it is the event that initiated it, or `initially`. Any other step is a fact, the lack of
    one, a comparison, or lies deeper than proofs go.
    """

    claim: Item
    holds: bool
    margin: float  # how far it is from failing if it holds, and from holding if it fails
    because: "tuple[Step, ...]" = ()
    clause: Clause | None = None
    binding: Binding = field(default_factory=dict)
    written: Item | None = None  # the condition, as the clause above has it


@dataclass(frozen=True)
class _Condition:
    written: Item
    item: Item  # with the constants' values
    needs: frozenset[Var]
    measured: bool


class ProvableRules:
    """What proofs need to know of each clause, worked out once."""

    def __init__(self, clauses: Clauses) -> None:
        self.clauses = clauses
        self.conditions = cache(self._conditions)
        self.meanings = cache(lambda clause: meanings(clause.body, clauses))
        self.head = cache(lambda clause: Fn(clause.head.name, tuple(map(clauses.rules.resolve, clause.head.args))))

    def _conditions(self, clause: Clause) -> list[_Condition]:
        return [
            _Condition(
                item,
                changed(item, self.clauses.rules.resolve),
                frozenset(var for var in variables(*terms_of(item)) if not (var.anonymous and _is_negation(item))),
                bool(comparison_in(item, self.meanings(clause))) or not all(map(variables, terms_of(item))),
            )
            for item in clause.body
        ]


class Prover:
    def __init__(self, program: ProvableRules, atoms: AnswerSet, origin: Callable[[Term, int], Fn | None]) -> None:
        self._program, self._clauses, self._atoms, self._origin = program, program.clauses, atoms, origin
        self._known: dict[Fn, Step] = {}
        self._path: list[Fn] = []

    def explain(self, atom: Fn) -> Step:
        """A proof if the atom, which may have variables, is in the answer set. Otherwise the nearest miss."""
        return self._atom(atom) or Step(Literal(atom), True, FAILS)

    def _atom(self, pattern: Fn) -> Step | None:
        """None if its only proofs are circular."""
        found = self._atoms.like(pattern)
        atom = found[0] if found else pattern
        if atom in self._known:
            return self._known[atom]
        if found and atom in self._path:
            return None
        self._path.append(atom)
        step = self._proof(atom) if found else self._nearest_miss(atom)
        self._path.pop()
        if step:
            self._known[atom] = step
        return step

    def _proof(self, atom: Fn) -> Step | None:
        if atom.signature == HOLDS and isinstance(time := atom.args[1], int):  # noqa: SIM102
            if origin := self._origin(atom.args[0], time):
                return Step(Literal(atom), True, FAILS, (Step(Literal(origin), True, FAILS),))
        if atom.signature not in self._clauses.by_head or len(self._path) > _DEEPEST:
            return Step(Literal(atom), True, inf)
        proofs = (step for step in self._instances(atom, relaxed=False) if step.holds)
        firmest = max(islice(proofs, 1 if self._clauses.is_recursive(atom) else None), key=_margin, default=None)
        return firmest or (None if self._clauses.is_recursive(atom) else Step(Literal(atom), True, FAILS))

    def _nearest_miss(self, atom: Fn) -> Step:
        leaf = Step(Literal(atom), False, _UNSEEN if atom.name in MEASURES or atom.name == POSITION else FAILS)
        within_itself = self._clauses.is_recursive(atom) and any(own.name == atom.name for own in self._path[:-1])
        if within_itself or len(self._path) > _DEEPEST:
            return leaf
        return min((step for step in self._instances(atom, relaxed=True) if not step.holds), key=_margin, default=leaf)

    def _calls(self, atom: Fn) -> Iterator[tuple[Clause, list[_Condition], Binding]]:
        for clause in self._clauses.by_head.get(atom.signature, ()):
            given: dict[Var, Term] = {}
            sums: list[tuple[Term, Term]] = []
            if matched(self._program.head(clause), atom, given, sums):
                yield clause, [*_equalities(sums), *self._program.conditions(clause)], given

    def _instances(self, atom: Fn, relaxed: bool) -> Iterator[Step]:
        for clause, pending, given in self._calls(atom):
            conditions = self._program.conditions(clause)
            for binding, lacking in islice(self._bindings(pending, given, relaxed), _MOST_INSTANCES):
                judged = [own for own in conditions if own.needs <= binding.keys() or own.written in lacking]
                steps = [self._condition(own, binding, clause.body) for own in judged]
                if len(because := tuple(filter(None, steps))) == len(steps):
                    failures = [step.margin for step in because if not step.holds]
                    margin = sum(failures) or min(map(_margin, because), default=inf)
                    yield Step(Literal(atom), not failures, margin, because, clause, binding)

    def _condition(self, condition: _Condition, binding: Binding, body: Body) -> Step | None:
        item = condition.item
        if isinstance(item, Compare):
            left, right = value_of(item.left, binding), value_of(item.right, binding)
            holds = is_true(left, item.operator, right)
            if condition.measured and item.operator in ORDERINGS and isinstance(left, int) and isinstance(right, int):
                margin = shortfall(left, right)
            else:
                margin = inf if holds else FAILS if condition.measured else _OUT_OF_ORDER
            return Step(Compare(left, item.operator, right), holds, margin, written=condition.written)
        atom = atom_of(item.atom, binding)
        if not item.negated:
            step = self._atom(atom)
            return step and replace(step, written=condition.written)
        holds = not self._atoms.like(atom)
        repeats = self._clauses.only_repeats(atom, body)
        if holds and self._clauses.repeats(atom, body) and self._would_hold(atom, binding, body):
            return Step(Literal(atom, True), False, FAILS, written=condition.written)
        inner = None if holds and (repeats or not self._clauses.is_helper(atom)) else self._atom(atom)
        margin = inner.margin if inner and not repeats else inf
        because = (inner,) if inner else ()
        return Step(
            Literal(atom, True), holds, margin if holds else min(margin, FAILS), because, written=condition.written
        )

    def _would_hold(self, atom: Fn, binding: Binding, body: Body) -> bool:
        """Whether it is kept from holding only by what the body lacks. Mending that would not help."""
        needed = (atom_of(own, binding) for own in positive_atoms(body) if self._clauses.is_helper(own))
        lacking = {Literal(own) for own in needed if not self._atoms.like(own)}
        for _, conditions, given in self._calls(atom) if lacking else ():
            rest = [own for own in conditions if bound(own.item, given) not in lacking]
            if len(rest) < len(conditions) and next(self._bindings(rest, given, relaxed=False), None):
                return True
        return False

    def _bindings(
        self, pending: list[_Condition], binding: Binding, relaxed: bool, lacking: Body = ()
    ) -> Iterator[tuple[Binding, Body]]:
        """Values for the variables, and the atoms that could give none. If `relaxed`, conditions may fail."""
        open_ = []
        for condition in pending:
            if not condition.needs <= binding.keys():
                open_.append(condition)
            elif (not relaxed or condition.written is _IMPLIED) and not self._is_met(condition.item, binding):
                return
        if not (choice := self._next(open_, binding)):
            if relaxed or not open_:
                yield binding, lacking
            return
        chosen, options = choice
        rest = [condition for condition in open_ if condition is not chosen]
        for more, sums in options:
            yield from self._bindings([*_equalities(sums), *rest], {**binding, **more}, relaxed, lacking)
        if relaxed and not options and chosen.written is not _IMPLIED:
            unknown = chosen.needs - binding.keys()
            independent = [condition for condition in rest if condition.needs.isdisjoint(unknown)]
            yield from self._bindings(independent, binding, relaxed, (*lacking, chosen.written))

    def _is_met(self, item: Item, binding: Binding) -> bool:
        if isinstance(item, Compare):
            return is_true(value_of(item.left, binding), item.operator, value_of(item.right, binding))
        atom = atom_of(item.atom, binding)
        is_undefined = any(isinstance(arg, Op) for arg in atom.args)
        return not is_undefined and bool(self._atoms.like(atom)) != item.negated

    def _next(
        self, conditions: list[_Condition], binding: Binding
    ) -> tuple[_Condition, list[tuple[Binding, list[tuple[Term, Term]]]]] | None:
        """The condition that best gives values next, and each way in which it does."""
        ranges, atoms = [], []
        for condition in conditions:
            item = condition.item
            if isinstance(item, Literal) and not item.negated:
                is_aggregate = item.atom.name in self._clauses.aggregates
                atoms.append(((is_aggregate, len(condition.needs - binding.keys())), condition, item.atom))
            elif isinstance(item, Compare) and item.operator == "=":
                left, right = value_of(item.left, binding), value_of(item.right, binding)
                for term, value in ((left, right), (right, left)):
                    if is_ground(value) and (more := solved(term, value)):
                        return condition, [(more, [])]
                if isinstance(left, Var) and isinstance(right, Op) and is_interval(right):
                    ranges.append((condition, left, right.args))
        for condition, var, (low, high) in ranges:
            if isinstance(low, int) and isinstance(high, int) and (high - low < _MOST_INSTANCES or not atoms):
                return condition, [({var: value}, []) for value in range(low, high + 1)[:_MOST_INSTANCES]]
        simplest = [own for own in atoms if own[0] == min(rank for rank, _, _ in atoms)]
        for _, condition, atom in simplest:
            pattern = atom_of(atom, binding)
            if found := self._atoms.like(pattern):
                options = [(dict[Var, Term](), list[tuple[Term, Term]]()) for _ in found]
                return condition, [own for own, one in zip(options, found, strict=True) if matched(pattern, one, *own)]
        return (simplest[0][1], []) if simplest else None


_IMPLIED = Literal(Fn("implied"))  # an equality that matching gave, which may never fail


def _equalities(sums: list[tuple[Term, Term]]) -> list[_Condition]:
    return [_Condition(_IMPLIED, Compare(term, "=", value), frozenset(variables(term)), False) for term, value in sums]


def _is_negation(item: Item) -> bool:
    return isinstance(item, Literal) and item.negated


def _margin(step: Step) -> float:
    return step.margin
