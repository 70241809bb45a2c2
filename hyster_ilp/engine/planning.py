"""Ordering a conjunction into steps, so that each has the variables that it needs and filters come early."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property

from hyster_ilp.engine.unfolding import Conjunction, DoesNotSplit, Lookup, Negation
from hyster_ilp.logic.terms import Compare, Literal, Op, Parameter, Term, Var, rewrite, subterms, variables
from hyster_ilp.logic.vocabulary import scene_layouts

_FOLDED = 1000  # larger sums are left as they are, so that an overflow is still seen


@dataclass(frozen=True)
class Assign:
    variable: Var
    term: Term  # an interval gives a row for each of its values


@dataclass(frozen=True)
class Join:
    """Give each row a copy for each object in view at `time`, or for each of the scene's objects."""

    variable: Var
    time: Term | None


@dataclass(frozen=True)
class Exclude:
    plans: "tuple[Plan, ...]"
    needs: tuple[Var, ...]


Step = Compare | Assign | Lookup | Join | Exclude


@dataclass(frozen=True)
class Plan:
    steps: tuple[Step, ...]
    keep: tuple[frozenset[Var], ...]  # before each step and at the end, the variables that are still needed
    objects: frozenset[Var]

    @cached_property
    def leaves_duplicates(self) -> list[bool]:
        """For each step, whether it drops what told the copies of a row apart."""
        copied: set[Var] = set()
        flags = []
        for step, before, after in zip(self.steps, self.keep, self.keep[1:], strict=False):
            if isinstance(step, Join) or (isinstance(step, Assign) and _is_interval(step.term)):
                copied.add(step.variable)
            flags.append(not copied <= after and not isinstance(step, Assign | Join) and not before <= after)
        return flags

    def cut(self) -> "tuple[Plan, Plan]":
        """The steps before the first that has a parameter, whose result can be kept, and the rest."""
        place = next((index for index, step in enumerate(self.steps) if parameters(step)), len(self.steps))
        return (
            Plan(self.steps[:place], self.keep[: place + 1], self.objects),
            Plan(self.steps[place:], self.keep[place:], self.objects),
        )


def parameters(step: Step | Negation | Literal) -> set[str]:
    match step:
        case Compare(left, _, right):
            terms = [left, right]
        case Assign(_, term) | Lookup(_, _, term) | Join(_, term) if term is not None:
            terms = [term]
        case Exclude(plans):
            return set().union(*(parameters(inner) for plan in plans for inner in plan.steps))
        case Negation(alternatives):
            return set().union(*(parameters(inner) for conjunction in alternatives for inner in conjunction))
        case _:
            terms = []
    return {term.name for term in subterms(*terms) if isinstance(term, Parameter)}


def plan(conjunction: Conjunction, given: Iterable[Var], objects: Iterable[Var], wanted: Iterable[Var] = ()) -> Plan:
    """`given` are bound at the start, and `objects` are those among them that stand for objects."""
    planner = _Planner(conjunction, set(given), set(objects))
    keep = [frozenset(wanted)]
    steps = list(_without_repeats(planner.steps(), keep[0], planner.objects))
    if not keep[0] <= planner.bound:
        raise DoesNotSplit
    for step in reversed(steps):
        keep.append(keep[-1].union(_reads(step)))
    return Plan(tuple(steps), tuple(reversed(keep)), frozenset(planner.objects))


def _without_repeats(steps: Sequence[Step], wanted: frozenset[Var], objects: set[Var]) -> Iterator[Step]:
    """Unfolding gives one value many names, and looks it up for each. Here it is computed once."""
    kept = wanted.union(*(step.needs for step in steps if isinstance(step, Exclude)))
    times = set(variables(*(step.time for step in steps if isinstance(step, Lookup) and step.time is not None)))
    aliases: dict[Var, Term] = {}
    known: dict[object, tuple[Var, ...]] = {}

    def resolved(term: Term) -> Term:
        return _folded(rewrite(term, lambda leaf: aliases.get(leaf, leaf) if isinstance(leaf, Var) else leaf))

    def naming(variable: Var, term: Term) -> Iterator[Step]:
        aliases[variable] = term
        yield from [Assign(variable, term)] if variable in kept else ()

    for step in steps:
        match step:
            case Assign(variable, term) if not _is_interval(term := resolved(term)):
                if (isinstance(term, Var) and term not in objects) or (variable in times and _is_shift(term, objects)):
                    yield from naming(variable, term)
                elif (first := known.setdefault(term, (variable,))[0]) != variable:
                    yield from naming(variable, first)
                else:
                    yield Assign(variable, term)
            case Assign(variable, term):
                yield Assign(variable, resolved(term))
            case Lookup(time=time) if time is not None:
                step = replace(step, time=resolved(time))
                if (key := replace(step, values=())) not in known:
                    known[key] = step.values
                    yield step
                else:
                    yield from (own for pair in zip(step.values, known[key], strict=True) for own in naming(*pair))
            case Compare(left, relation, right):
                yield Compare(resolved(left), relation, resolved(right))
            case Join(variable, time) if time is not None:
                yield Join(variable, resolved(time))
            case _:
                yield step


def _is_shift(term: Term, objects: set[Var]) -> bool:
    """As T+1 is."""
    is_sum = isinstance(term, Op) and term.operator == "+" and isinstance(term.args[1], int)
    return is_sum and isinstance(term, Op) and isinstance(term.args[0], Var) and term.args[0] not in objects


def _folded(term: Term) -> Term:
    """(T+1)-2 becomes T+(-1), so that equal times are written alike."""
    match term:
        case Op("+" | "-" as sign, (Var() | Op("+", (Var(), int())) as base, int(step))) if abs(step) < _FOLDED:
            start, before = base.args if isinstance(base, Op) else (base, 0)
            if isinstance(before, int) and abs(before) < _FOLDED:
                shift = before + (step if sign == "+" else -step)
                return Op("+", (start, shift)) if shift else start
    return term


def mentioned(conjunction: Conjunction) -> set[Var]:
    return {variable for item in conjunction if not isinstance(item, Literal) for variable in _reads(item)}


def _reads(step: Step | Negation) -> Sequence[Var]:
    match step:
        case Compare():
            return variables(step.left, step.right)
        case Assign():
            return variables(step.term)
        case Lookup():
            return [*step.objects, *_in_time(step.time)]
        case Join():
            return _in_time(step.time)
        case _:
            return step.needs


def _in_time(time: Term | None) -> list[Var]:
    return [] if time is None else variables(time)


def _is_interval(term: Term) -> bool:
    return isinstance(term, Op) and term.operator == ".."


class _Planner:
    def __init__(self, conjunction: Conjunction, given: set[Var], objects: set[Var]) -> None:
        self._pending = [item for item in conjunction if not isinstance(item, Literal)]
        lookups = [item for item in conjunction if isinstance(item, Lookup)]
        self.bound = set(given)
        self.objects = objects | {variable for lookup in lookups for variable in lookup.objects}
        self._looked_up = self.objects.union(*(lookup.values for lookup in lookups))  # never assigned
        if len(self._pending) < len(conjunction) or (given & self.objects) - objects:
            raise DoesNotSplit
        self._check_arithmetic(lookups)

    def _check_arithmetic(self, lookups: list[Lookup]) -> None:
        """Objects and attribute values need not be numbers, so sums of them are left to clingo."""
        built_in = scene_layouts()
        names = self.objects.union(*(item.values for item in lookups if item.predicate not in built_in))
        comparisons = [item for item in self._pending if isinstance(item, Compare)]
        aliases = [{item.left, item.right} for item in comparisons if item.operator == "="]
        while more := {var for pair in aliases if pair & names for var in pair if isinstance(var, Var)} - names:
            names |= more
        sides = [side for item in comparisons for side in (item.left, item.right)]
        sums = [term for term in subterms(*sides) if isinstance(term, Op)]
        if not names.isdisjoint(variables(*sums, *(item.time for item in lookups if item.time is not None))):
            raise DoesNotSplit

    def steps(self) -> list[Step]:
        steps: list[Step] = []
        while self._pending:
            ready = [(*offer, index) for index, item in enumerate(self._pending) if (offer := self._offer(item))]
            if not ready:
                raise DoesNotSplit
            _, step, index = min(ready, key=lambda offer: (bool(parameters(self._pending[offer[2]])), offer[0]))
            item = self._pending[index]
            if isinstance(item, Negation):
                needs = item.needs
                step = Exclude(tuple(plan(part, needs, self.objects & {*needs}) for part in item.alternatives), needs)
            if not isinstance(step, Join):
                del self._pending[index]
            if isinstance(step, Assign | Join):
                self.bound.add(step.variable)
            elif isinstance(step, Lookup):
                self.bound.update(step.values)
            steps.append(step)
        return steps

    def _offer(self, item: Compare | Lookup | Negation) -> tuple[int, Step] | None:
        """How the item could be evaluated now, and how dear that is."""
        free = [variable for variable in _reads(item) if variable not in self.bound]
        if isinstance(item, Negation):
            return None if free else (3, Exclude((), item.needs))
        if isinstance(item, Lookup):
            if not free:
                return 2, item
            if self.bound.issuperset(_in_time(item.time)):
                return 6 if item.time is None else 4, Join(free[0], item.time)
            return None
        if not free:
            return 0, item
        if item.operator != "=" or len(free) > 1 or free[0] in self._looked_up:
            return None
        for side, other in ((item.left, item.right), (item.right, item.left)):
            if free[0] not in variables(other) and (solution := _solve(free[0], side, other)) is not None:
                return 5 if _is_interval(solution) else 1, Assign(free[0], solution)
        return None


def _solve(unknown: Var, side: Term, value: Term) -> Term | None:
    """The unknown, where `side` is the unknown itself or is it plus or minus something."""
    if side == unknown:
        return value
    if isinstance(side, Op) and side.operator in ("+", "-") and len(side.args) == 2:
        left, right = side.args
        if unknown not in variables(right):
            return _solve(unknown, left, Op("-" if side.operator == "+" else "+", (value, right)))
        if unknown not in variables(left) and side.operator == "+":
            return _solve(unknown, right, Op("-", (value, left)))
    return None
