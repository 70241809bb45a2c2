"""Reading from clingo's answer set why an atom is in it, or how nearly it was."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import islice
from math import inf
from typing import cast

from hyster_ilp.explanation.answers import SOME_TIME, Answers
from hyster_ilp.explanation.clauses import (
    ORDERINGS,
    PEAKS,
    WINDOWS,
    Body,
    Clause,
    Clauses,
    Item,
    Operation,
    positive_atoms,
)
from hyster_ilp.explanation.quantities import FAILS, comparison_in, meanings, quantity_of, shortfall
from hyster_ilp.logic.assumptions import POSITION
from hyster_ilp.logic.bodies import changed, terms_in
from hyster_ilp.logic.ground import Binding, atom_of, is_true, matched, solved, value_of
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, Var, is_ground, is_interval, variables

_UNSEEN = 3.0  # the margin of a value that the scene lacks, so that a miss with values to show is preferred
_OUT_OF_ORDER = 100.0  # of `A < B` and the like, which the other order of the objects satisfies
_MOST_INSTANCES = 2000  # of one clause that are compared
_MOST_TIMES = 10  # that are tried, the nearest first, where a condition could be met at any time
_DEEPEST = 24  # rules, which only recursion reaches

Option = tuple[Binding, list[tuple[Term, Term]]]  # values for some variables, and sums that they have to satisfy


@dataclass(frozen=True)
class Step:
    """A condition with its values filled in, and the reasons why it holds or fails.

    With a `clause`, `because` are the conditions of that clause under `binding`. For `not Atom`, it is the step for
    the atom. For a fluent, it is the event that initiated it, or `initially`. For an operator, they are
    its conditions at the times that decide it. Any other step is a fact, the lack of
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

    @property
    def tells_apart(self) -> bool:
        """As `A != B` and `U > T` do. It says what a variable may stand for, and is no cause of a miss."""
        is_plain = isinstance(self.item, Compare) and self.item.operator != "=" and not self.measured
        return is_plain and all(isinstance(term, Var) for term in terms_in(self.item))


class ProvableRules:
    """What proofs need to know of each clause, worked out once."""

    def __init__(self, clauses: Clauses) -> None:
        self.clauses = clauses
        self.conditions = cache(self._conditions)
        self.meanings = cache(lambda clause: meanings(clause.body, clauses))
        self.repeats = cache(lambda atom, clause: clauses.repeats(atom, clause.body))
        self.head = cache(lambda clause: Fn(clause.head.name, tuple(map(clauses.rules.resolve, clause.head.args))))

    def _conditions(self, clause: Clause) -> list[_Condition]:
        return [
            _Condition(
                item,
                changed(item, self.clauses.rules.resolve),
                frozenset(var for var in variables(*terms_in(item)) if not (var.anonymous and _is_negation(item))),
                bool(comparison_in(item, self.meanings(clause), self.clauses))
                or not all(map(variables, terms_in(item))),
            )
            for item in clause.body
        ]


class Prover:
    def __init__(self, program: ProvableRules, answers: Answers) -> None:
        self._program, self._clauses, self._atoms = program, program.clauses, answers
        self._known: dict[Fn, Step] = {}
        self._path: list[Fn] = []

    def explain(self, atom: Fn) -> Step:
        """A proof if the atom, which may have variables, is in the answer set. Otherwise the nearest miss."""
        return self._atom(atom) or Step(Literal(atom), True, FAILS)

    def nearest(self, atoms: Sequence[Fn]) -> Step:
        """The nearest miss among atoms that are all false. The first wins a tie."""
        best = None
        for atom in atoms:
            self._path.append(atom)
            best = self._nearest_instance(atom, best)
            self._path.pop()
        return best or Step(Literal(atoms[0]), False, FAILS)

    def explain_by(self, clause: Clause, atom: Fn) -> Step:
        """The same, if the atom had only this clause. It need not be one of the program's."""
        self._path.append(atom)
        steps = list(self._instances(atom, [clause], relaxed=True))
        self._path.pop()
        return min(steps, key=lambda step: (not step.holds, step.margin), default=Step(Literal(atom), False, FAILS))

    def _atom(self, pattern: Fn) -> Step | None:
        """None if its only proofs are circular."""
        found = self._atoms.like(pattern)
        atom = found[0] if found else pattern
        if atom in self._known:
            return self._known[atom]
        if found and atom in self._path:
            return None
        self._path.append(atom)
        if (operation := self._clauses.operation(atom)) and isinstance(operation.time, int):
            step: Step | None = self._operator(atom, operation, operation.time, bool(found))
        else:
            step = self._proof(atom) if found else self._nearest_miss(atom)
        self._path.pop()
        if step:
            self._known[atom] = step
        return step

    def _proof(self, atom: Fn) -> Step | None:
        if atom.signature == HOLDS and (origin := self._origin(*atom.args)):
            return Step(Literal(atom), True, FAILS, (Step(Literal(origin), True, FAILS),))
        if atom.signature not in self._clauses.by_head or len(self._path) > _DEEPEST:
            return Step(Literal(atom), True, inf)
        proofs = (
            step for step in self._instances(atom, self._clauses.by_head[atom.signature], relaxed=False) if step.holds
        )
        firmest = max(islice(proofs, 1 if self._clauses.is_recursive(atom) else None), key=_margin, default=None)
        return firmest or (None if self._clauses.is_recursive(atom) else Step(Literal(atom), True, FAILS))

    def _origin(self, fluent: Term, time: Term) -> Fn | None:
        """Why the fluent holds at this time, by Axioms 1 to 4: `initially(F)` or `happens(E,T)`."""
        if not (isinstance(fluent, Fn) and isinstance(time, int)):
            return None
        since = self._atoms.stretch(Fn(HOLDS.name, (fluent, SOME_TIME)), time).start - 1
        if since < 0:
            return Fn(INITIALLY.name, (fluent,))
        causes: list[Term] = [Fn("start", (fluent,))] * (fluent.signature in self._clauses.rules.lasting)
        for clause in self._clauses.by_head.get(INITIATES, ()):
            (event, effect), binding = self._program.head(clause).args, dict[Var, Term]()
            causes += [value_of(event, binding)] if matched(effect, fluent, binding, []) else []
        return next((own for cause in causes for own in self._atoms.like(Fn(HAPPENS.name, (cause, since)))), None)

    def _nearest_miss(self, atom: Fn) -> Step:
        is_measure = atom.name in self._clauses.measures or atom.name == POSITION
        leaf = Step(Literal(atom), False, _UNSEEN if is_measure else FAILS)
        within_itself = self._clauses.is_recursive(atom) and any(own.name == atom.name for own in self._path[:-1])
        if within_itself or len(self._path) > _DEEPEST:
            return leaf
        return self._nearest_instance(atom, None) or leaf

    def _nearest_instance(self, atom: Fn, best: Step | None) -> Step | None:
        """One that is nearer than the best so far, or else that. Each is given up as soon as it cannot be."""
        for clause in self._clauses.by_head.get(atom.signature, ()):
            for binding, lacking in self._choices(atom, clause, relaxed=True):
                step = self._instance(atom, clause, binding, lacking, best.margin if best else inf)
                best = step if step and not step.holds else best
        return best

    def _instances(self, atom: Fn, clauses: Sequence[Clause], relaxed: bool) -> Iterator[Step]:
        choices = ((clause, *choice) for clause in clauses for choice in self._choices(atom, clause, relaxed))
        return filter(None, (self._instance(atom, *choice) for choice in choices))

    def _choices(self, atom: Fn, clause: Clause, relaxed: bool) -> Iterator[tuple[Binding, Body]]:
        given: dict[Var, Term] = {}
        sums: list[tuple[Term, Term]] = []
        if matched(self._program.head(clause), atom, given, sums):
            pending = [*_equalities(sums), *self._program.conditions(clause)]
            yield from islice(self._bindings(pending, given, relaxed), _MOST_INSTANCES)

    def _instance(self, atom: Fn, clause: Clause, binding: Binding, lacking: Body, limit: float = inf) -> Step | None:
        """None if it is circular, or fails by as much as the limit."""
        judged = [
            own for own in self._program.conditions(clause) if own.needs <= binding.keys() or own.written in lacking
        ]
        steps, missed = {}, 0.0
        for place, own in sorted(enumerate(judged), key=lambda pair: isinstance(pair[1].item, Literal)):  # cheap first
            if not (step := self._condition(own, binding, clause)):
                return None
            steps[place] = step = _as_lacking(step, binding) if own.written in lacking else step
            if not step.holds and (missed := missed + step.margin) >= limit:
                return None
        because = tuple(steps[place] for place in range(len(judged)))
        return Step(Literal(atom), all(step.holds for step in because), _together(because), because, clause, binding)

    def _condition(self, condition: _Condition, binding: Binding, clause: Clause) -> Step | None:
        item = condition.item
        if isinstance(item, Compare):
            left, right = value_of(item.left, binding), value_of(item.right, binding)
            holds = is_true(left, item.operator, right)
            if condition.measured and item.operator in ORDERINGS and isinstance(left, int) and isinstance(right, int):
                margin = shortfall(left, right)
            else:
                margin = inf if holds else _OUT_OF_ORDER if condition.tells_apart else FAILS
            return Step(Compare(left, item.operator, right), holds, margin, written=condition.written)
        atom = atom_of(item.atom, binding)
        if not item.negated:
            step = self._atom(atom)
            return step and replace(step, written=condition.written)
        holds = not self._atoms.like(atom)
        repeats = self._program.repeats(item.atom, clause)
        inner = None if holds and repeats else self._atom(atom)
        margin = inner.margin if inner and not repeats else inf
        because = (inner,) if inner else ()
        return Step(
            Literal(atom, True), holds, margin if holds else min(margin, FAILS), because, written=condition.written
        )

    # ---- Operators

    def _operator(self, atom: Fn, operation: Operation, time: int, holds: bool) -> Step:
        because: list[Step] = []
        if operation.name in WINDOWS:
            because = [self._deciding(operation, time)]
        elif operation.name in PEAKS:
            because = self._peak(operation, time)
        elif operation.name == "bout":
            return self._bout(atom, operation, time, holds)
        elif operation.name == "points":
            lines = dict(self._clauses.scorecard(operation.part("card", time)))
            return Step(Literal(atom), holds, inf if holds else FAILS, tuple(map(self._part, lines)))
        elif operation.name == "during" and holds and (origin := self._origin(operation.arguments["fluent"], time + 1)):
            return Step(Literal(atom), True, FAILS, (Step(Literal(origin), True, FAILS),))
        if not because or all(step.holds for step in because) != holds:  # as when each step has another object
            return Step(Literal(atom), holds, FAILS)
        return Step(Literal(atom), holds, _together(because), tuple(because))

    def _part(self, atom: Fn) -> Step:
        return replace(self.explain(atom), written=Literal(atom))

    def _deciding(self, operation: Operation, time: int) -> Step:
        """With the steps of a window ranked from best to worst, the last of as many as it needs."""
        times, scene = [time + offset for offset in operation.offsets], range(self._atoms.scene.clock.count)
        parts = {own: operation.part("condition", own) if own in scene else Fn("time", (own,)) for own in times}
        true = {own: part for own, part in parts.items() if self._atoms.like(part)}
        if (lacking := operation.steps_needed - len(true)) <= 0:
            return sorted(map(self._part, true.values()), key=_margin, reverse=True)[operation.steps_needed - 1]
        failing = (self._part(part) for own, part in parts.items() if own not in true)
        return sorted(failing, key=_margin)[:lacking][-1]

    def _peak(self, operation: Operation, time: int) -> list[Step]:
        """Its condition, its value, and how that compares with the strongest rival's."""
        because = [self._part(operation.part(role, time)) for role in ("condition", "quantity")]
        if not all(step.holds for step in because):
            return because
        sign, ranked = 1 if operation.name == "peak" else -1, []
        for own in (time + offset for offset in operation.offsets):
            if self._atoms.like(operation.part("condition", own)):
                values = (
                    atom for atom in self._atoms.like(operation.part("quantity", own)) if isinstance(atom.args[-1], int)
                )
                ranked += [(sign * cast(int, atom.args[-1]), -own, atom) for atom in values]
        ranked.sort(key=lambda found: found[:2], reverse=True)
        mine, rival = (next((own for own in ranked if (own[1] == -time) == side), None) for side in (True, False))
        if not (mine and rival):
            return because
        relation = (">" if sign > 0 else "<") + "=" * (rival[1] < mine[1])  # the earlier wins a tie
        claim, holds = Compare(sign * mine[0], relation, sign * rival[0]), mine[:2] > rival[:2]
        written = Compare(quantity_of(mine[2], self._clauses), relation, quantity_of(rival[2], self._clauses))
        return [*because, Step(claim, holds, inf if holds else FAILS, written=written)]

    def _bout(self, atom: Fn, operation: Operation, time: int, holds: bool) -> Step:
        """What started it. Or else what ended it, or how nearly it starts. With no reason, it is too short."""
        at_any_time = Fn(atom.name, (*atom.args[:-1], SOME_TIME))
        if holds:
            start = self._part(operation.part("condition", self._atoms.stretch(at_any_time, time).start))
            return Step(Literal(atom), True, start.margin, (start,))
        start, end = (self._part(operation.part(role, time)) for role in ("condition", "ending"))
        was_on = self._atoms.like(Fn(atom.name, (*atom.args[:-1], time - 1)))
        if end.holds and (was_on or start.holds):
            return Step(Literal(atom), False, min(end.margin, FAILS), (end,))
        return Step(Literal(atom), False, FAILS) if start.holds else Step(Literal(atom), False, start.margin, (start,))

    # ---- Values for a clause's variables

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
        if relaxed and isinstance(chosen.item, Literal):
            options = [own for own in options if self._is_allowed(rest, {**binding, **own[0]})]
        tried = 0
        nearest_first = self._by_nearness(chosen.item, options, binding)
        for more, sums in nearest_first or options:
            found = self._bindings([*_equalities(sums), *rest], {**binding, **more}, relaxed, lacking)
            if first := next(found, None):
                yield from (first, *islice(found, _MOST_INSTANCES))
                if nearest_first and (tried := tried + 1) >= (_MOST_TIMES if relaxed else 1):
                    return
        if relaxed and not options and chosen.written is not _IMPLIED:
            unknown = chosen.needs - binding.keys()
            independent = [condition for condition in rest if condition.needs.isdisjoint(unknown)]
            yield from self._bindings(independent, binding, relaxed, (*lacking, chosen.written))

    def _is_allowed(self, conditions: list[_Condition], binding: Binding) -> bool:
        ready = (own for own in conditions if own.tells_apart and own.needs <= binding.keys())
        return all(self._is_met(own.item, binding) for own in ready)

    def _by_nearness(self, item: Item, options: list[Option], binding: Binding) -> list[Option]:
        """If the options are many times, those in order of their distance from the time that is being explained."""
        times = self._clauses.times_in((item,)) - binding.keys() if len(options) > _MOST_TIMES else ()
        now = self._path[0].args[-1] if self._path[0].args else 0
        known = [(more.get(var), place) for var in islice(times, 1) for place, (more, _) in enumerate(options)]
        if not (isinstance(now, int) and all(isinstance(time, int) for time, _ in known)):
            return []
        return [options[place] for _, place in sorted((abs(cast(int, time) - now), place) for time, place in known)]

    def _is_met(self, item: Item, binding: Binding) -> bool:
        if isinstance(item, Compare):
            return is_true(value_of(item.left, binding), item.operator, value_of(item.right, binding))
        atom = atom_of(item.atom, binding)
        is_undefined = any(isinstance(arg, Op) for arg in atom.args)
        return not is_undefined and bool(self._atoms.like(atom)) != item.negated

    def _next(self, conditions: list[_Condition], binding: Binding) -> tuple[_Condition, list[Option]] | None:
        """The condition that best gives values next, and each way in which it does."""
        ranges, atoms = [], []
        literals = positive_atoms(tuple(condition.item for condition in conditions))
        # An aggregate gives its own value, so that one which falls short can say what that is.
        totals = {atom.args[-1:] for atom in literals if self._clauses.is_aggregate(atom)}
        for condition in conditions:
            item = condition.item
            if isinstance(item, Literal) and not item.negated:
                is_last = self._clauses.is_aggregate(item.atom)
                places = self._clauses.time_places(item.atom)
                is_timeless = bool(places) and not any(
                    is_ground(value_of(item.atom.args[at], binding)) for at in places
                )
                atoms.append(((is_last, is_timeless, len(condition.needs - binding.keys())), condition, item.atom))
            elif isinstance(item, Compare) and item.operator == "=" and (item.left,) not in totals:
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


def _as_lacking(step: Step, binding: Binding) -> Step:
    """An atom that gave no values fails, even if it holds for some that the rule excludes, as `A != B` does."""
    if not (step.holds and isinstance(step.written, Literal)):
        return step
    return Step(Literal(atom_of(step.written.atom, binding)), False, FAILS, written=step.written)


def _together(steps: Sequence[Step]) -> float:
    """The margin of conditions that all have to hold."""
    return sum(step.margin for step in steps if not step.holds) or min(map(_margin, steps), default=inf)


def _margin(step: Step) -> float:
    return step.margin
