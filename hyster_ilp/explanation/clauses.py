"""A program as clauses that can be read a condition at a time, whatever its statements look like."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass
from functools import cached_property
from itertools import count

from hyster_ilp.logic.bodies import Aggregate, Option, Part, terms_in
from hyster_ilp.logic.completion import completed
from hyster_ilp.logic.program import Program, depended_on
from hyster_ilp.logic.statements import HAPPENS, Statement, lasting_part
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Signature, Term, Var, rewrite, variables
from hyster_ilp.logic.vocabulary import SHARED, built_in

Item = Literal | Compare
Body = tuple[Item, ...]
Binding = Mapping[Var, Term]


@dataclass(frozen=True, eq=False)
class Clause:
    """An interval appears only as `X = From..To`. One atom stands for all of a rule's aggregates."""

    head: Fn
    body: Body
    where: str
    is_choice: bool = False  # whether the body only allows the head

    @property
    def event(self) -> Fn | None:
        """What it makes happen, start or end."""
        subject = self.head.args[0] if self.head.signature == HAPPENS else None
        return (lasting_part(subject) or subject) if isinstance(subject, Fn) else None


def terms_of(item: Item) -> tuple[Term, ...]:
    return item.atom.args if isinstance(item, Literal) else (item.left, item.right)


def changed(item: Item, change: Callable[[Term], Term]) -> Item:
    if isinstance(item, Compare):
        return Compare(change(item.left), item.operator, change(item.right))
    return Literal(Fn(item.atom.name, tuple(map(change, item.atom.args))), item.negated)


def substituted(term: Term, binding: Binding) -> Term:
    return rewrite(term, lambda leaf: binding.get(leaf, leaf) if isinstance(leaf, Var) else leaf)


def is_interval(term: Term) -> bool:
    return isinstance(term, Op) and term.operator == ".."


def positive_atoms(body: Body) -> list[Fn]:
    return [item.atom for item in body if isinstance(item, Literal) and not item.negated]


class Clauses:
    def __init__(self, rules: Program) -> None:
        self.rules = rules
        self.statements = completed(rules)
        self.aggregates: dict[str, str] = {}  # as they were written, by the predicate that stands for them
        self.aggregate_rules: list[Statement] = []  # which define those predicates
        self._serial, self._built_in = count(), built_in()
        self.all = [clause for statement in self.statements for clause in self._clauses(statement)]
        self.by_head: dict[Signature, list[Clause]] = {}
        for clause in self.all:
            self.by_head.setdefault(clause.head.signature, []).append(clause)

    def is_helper(self, atom: Fn) -> bool:
        return atom.signature in self.by_head and atom.signature not in SHARED

    @cached_property
    def dependencies(self) -> dict[Signature, set[Signature]]:
        """For each helper, the predicates that it uses, directly or through other helpers."""
        helpers = [rule for rule in self.statements if rule.defines.isdisjoint(SHARED)]
        return {
            name: depended_on([rule for rule in helpers if name in rule.defines], helpers)
            for name in self.by_head.keys() - SHARED
        }

    def is_definition(self, atom: Fn) -> bool:
        """Whether it is a helper that says no more than its bodies do."""
        own = self.by_head[atom.signature] if self.is_helper(atom) and not self.is_recursive(atom) else []
        return bool(own) and all(clause.body and not clause.is_choice for clause in own)

    def is_recursive(self, atom: Fn) -> bool:
        return atom.signature in self.dependencies.get(atom.signature, ())

    def repeats(self, atom: Fn, body: Body) -> bool:
        """Whether the atom is about other times at which a helper that the body needs holds."""
        needed = {own.signature for own in positive_atoms(body) if self.is_helper(own)} - self._built_in
        return not needed.isdisjoint({atom.signature, *self.dependencies.get(atom.signature, ())})

    def only_repeats(self, atom: Fn, body: Body) -> bool:
        """The same, and it adds no threshold of its own."""
        own = (
            ()
            if any(atom.signature == other.signature for other in positive_atoms(body))
            else self.by_head.get(atom.signature, ())
        )
        tests = (item for clause in own for item in clause.body if isinstance(item, Compare) and item.operator != "=")
        return self.repeats(atom, body) and all(variables(item.left) and variables(item.right) for item in tests)

    def instances(self, call: Fn) -> Iterator[Body]:
        """Each body that defines the call, in its terms. The body's own variables get a suffix after `#`."""
        for clause in self.by_head.get(call.signature, ()):
            serial = next(self._serial)
            own = variables(*clause.head.args, *(term for item in clause.body for term in terms_of(item)))
            binding: dict[Var, Term] = {var: Var(f"{var.name}#{serial}") for var in own}
            passed, unmatched = set(), []
            for formal, actual in zip(clause.head.args, call.args, strict=True):
                if isinstance(formal, Var) and formal not in passed:
                    passed.add(formal)
                    binding[formal] = actual
                else:
                    unmatched.append((formal, actual))
            yield (
                *(Compare(actual, "=", substituted(formal, binding)) for formal, actual in unmatched),
                *(bound(item, binding) for item in clause.body),
            )

    def lasts_while(self, event: Signature) -> tuple[Fn, Fn, Var] | None:
        """The event, a helper and their time, if it starts and ends exactly when the helper does."""
        own = [rule for rule in self.rules.statements if event in {_lasting(head) for head in rule.subjects(HAPPENS)}]
        bounds = {rule.subjects(HAPPENS)[0].name: rule for rule in own if rule.normal}
        if len(own) != 2 or len(bounds) != 2 or not (atoms := positive_atoms(tuple(bounds["start"].conditions))):
            return None
        (start, time), now = bounds["start"].heads[0].args, atoms[0]
        if not isinstance(time, Var) or not isinstance(start, Fn) or not self.is_helper(now):
            return None
        before = Fn(now.name, tuple(substituted(arg, {time: Op("-", (time, 1))}) for arg in now.args))
        mirrored = (
            set(bounds["start"].body) == {Literal(now), Literal(before, negated=True)}
            and set(bounds["end"].body) - {Literal(Fn("time", (time,)))} == {Literal(before), Literal(now, True)}
            and bounds["end"].heads[0].args == (Fn("end", start.args), time)
        )
        return (lasting_part(start) or start, now, time) if mirrored else None

    def _clauses(self, statement: Statement) -> Iterator[Clause]:
        is_choice = not isinstance(statement.head, Fn) and statement.form.startswith("{head}")
        for plain in [statement] if statement.normal else self._plain(statement):
            intervals: list[Item] = []

            def named(term: Term, intervals: list[Item] = intervals) -> Term:
                if is_interval(term):
                    intervals.append(Compare(name := Var(f"K#{next(self._serial)}"), "=", term))
                    return name
                if isinstance(term, Op):
                    return Op(term.operator, tuple(map(named, term.args)))
                return Fn(term.name, tuple(map(named, term.args))) if isinstance(term, Fn) else term

            head = Fn(plain.heads[0].name, tuple(map(named, plain.heads[0].args)))
            body = [item if _is_range(item) else changed(item, named) for item in plain.conditions]
            yield Clause(head, (*body, *intervals), statement.where, is_choice)

    def _plain(self, statement: Statement) -> Iterator[Statement]:
        """A statement with only literals in its body, for each atom that this one may derive."""
        parts = [Option(statement.head)] if isinstance(statement.head, Fn) else statement.head.parts
        for option in (part for part in parts if isinstance(part, Option) and statement.form.startswith("{head}")):
            items = [*statement.body, *option.condition]
            plain = [item for item in items if isinstance(item, Literal | Compare)]
            body = list(plain)
            if others := [item for item in items if not isinstance(item, Literal | Compare)]:
                guards = [bound for item in others if isinstance(item, Aggregate) for _, bound in item.bounds]
                shared = _names(*others) & _names(option.atom, *plain, *guards)
                atom = Fn(f"_aggregates{len(self.aggregates)}", tuple(sorted(shared, key=str)))
                self.aggregates[atom.name] = " and ".join(map(str, others))
                # Without the tests, so that a count that falls short still has its value.
                binders = [item for item in plain if not _is_test(item)]
                known = _names(*binders, *guards)
                binders += [item for item in plain if _is_test(item) and not _names(item) <= known]
                self.aggregate_rules.append(Statement(atom, (*binders, *others), statement.where))
                body.append(Literal(atom))
            yield Statement(option.atom, tuple(body), statement.where)


def bound(item: Item, binding: Binding) -> Item:
    return changed(item, lambda term: substituted(term, binding))


def _lasting(event: Fn) -> Signature | None:
    return part.signature if (part := lasting_part(event)) else None


def _is_range(item: Item) -> bool:
    return isinstance(item, Compare) and item.operator == "=" and isinstance(item.left, Var) and is_interval(item.right)


def _is_test(item: Item) -> bool:
    return item.operator != "=" if isinstance(item, Compare) else item.negated


def _names(*parts: Part) -> set[Var]:
    return {var for var in variables(*terms_in(*parts)) if not var.anonymous}
