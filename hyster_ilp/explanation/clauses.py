"""A program as clauses that can be read a condition at a time, whatever its statements look like.

Each operator and aggregate becomes one atom of a new predicate, a *stand-in*. `Clauses.program` defines those, so the
engine can say where they hold.
"""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count
from typing import cast

from hyster_ilp.logic import bodies
from hyster_ilp.logic.bodies import Aggregate, Element, Option, Part, Verbatim, changed, terms_in
from hyster_ilp.logic.completion import closings, numbers
from hyster_ilp.logic.ground import Binding, atom_of, value_of
from hyster_ilp.logic.inlining import body_for
from hyster_ilp.logic.operators import EARNS, LINE, ROLES, TIME, VALUE, Use, body_of, use_of
from hyster_ilp.logic.parsing import is_safe
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import RELATIONAL
from hyster_ilp.logic.statements import HAPPENS, HOLDS, Statement
from hyster_ilp.logic.terms import (
    OPPOSITE,
    Compare,
    Fn,
    Literal,
    Op,
    Signature,
    Term,
    Var,
    is_interval,
    lasting_part,
    substituted,
    variables,
)
from hyster_ilp.logic.vocabulary import SHARED, built_in, layout_of, physics
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import Measure, column_measure

Item = Literal | Compare
Body = tuple[Item, ...]
ORDERINGS = ("<", "<=", ">", ">=")
WINDOWS, PEAKS = ("sometime", "always", "for_share"), ("peak", "trough")
_AT, _RESULT = Var("_At"), Var("_Result")
_NONE = {("=", 0), ("<", 1), ("<=", 0)}  # the bounds with which a #count says that there is none


@dataclass(frozen=True, eq=False)
class Clause:
    """An interval appears only as `X = From..To`."""

    head: Fn
    body: Body
    where: str
    is_choice: bool = False  # whether the body only allows the head

    @property
    def event(self) -> Fn | None:
        """What it makes happen, start or end."""
        subject = self.head.args[0] if self.head.signature == HAPPENS else None
        return (lasting_part(subject) or subject) if isinstance(subject, Fn) else None


@dataclass(frozen=True)
class Operation:
    """One call of an operator, in the caller's terms."""

    name: str
    arguments: Mapping[str, Term]  # by role. Those that are numbers have their values
    parts: Mapping[str, Fn]  # by role, the atom which says that a condition holds, or has a value, at TIME

    @property
    def time(self) -> Term:
        return self.arguments["time"]

    def number(self, role: str) -> int:
        return cast(int, self.arguments[role])

    def part(self, role: str, time: Term) -> Fn:
        return atom_of(self.parts[role], {TIME: time})

    @property
    def offsets(self) -> range:
        """Of the steps that it looks at, from its own time."""
        if "reach" in self.arguments:
            return range(-self.number("reach"), self.number("reach") + 1)
        return range(self.number("from"), self.number("to") + 1)

    @property
    def steps_needed(self) -> int:
        """At how many steps of a window the condition has to hold."""
        thousandths = self.number("share") if "share" in self.arguments else 1000 * (self.name == "always")
        return max(-(-thousandths * len(self.offsets) // 1000), 1)


def bound(item: Item, binding: Binding) -> Item:
    return changed(item, lambda term: substituted(term, binding))


def positive_atoms(body: Body) -> list[Fn]:
    return [item.atom for item in body if isinstance(item, Literal) and not item.negated]


def named_variables(*parts: Part) -> list[Var]:
    return [var for var in variables(*terms_in(*parts)) if not var.anonymous]


class Clauses:
    def __init__(self, rules: Program, scenes: Sequence[Scene] = ()) -> None:
        """The scenes say which columns are measures."""
        self.rules, self.built_in = rules, built_in()
        self.by_head: dict[Signature, list[Clause]] = {}
        self._serial = count()
        self._definitions: list[Statement] = []
        self._stand_ins: dict[Fn, Fn] = {}  # by the operator's own atom
        self._operators: dict[str, tuple[Fn, Use, dict[str, Fn]]] = {}
        self._aggregates: dict[str, tuple[Fn, Aggregate | Verbatim]] = {}
        self._time_places: dict[Signature, list[int]] = {}
        self.stated = [clause for statement in rules.statements for clause in self._clauses(statement)]
        implied = [*physics(), *numbers(rules), *closings(rules)]
        for clause in [*self.stated, *(clause for statement in implied for clause in self._clauses(statement))]:
            self.by_head.setdefault(clause.head.signature, []).append(clause)
        self.program = (
            replace(rules, statements=(*rules.statements, *self._definitions)) if self._definitions else rules
        )
        self.measures: Mapping[str, Measure] = rules.assumptions.measures_in(scenes)
        if not scenes:
            self.measures = {name: column_measure(name) for name in self._compared_columns()} | self.measures

    # ---- What an atom is

    def operation(self, call: Fn) -> Operation | None:
        if call.name not in self._operators:
            return None
        head, use, parts = self._operators[call.name]
        given = dict(zip(variables(head), call.args, strict=True))
        arguments = {role: value_of(self.rules.resolve(term), given) for role, term in use.arguments.items()}
        return Operation(
            use.name,
            arguments,
            {
                role: atom_of(Fn(own.name, tuple(map(self.rules.resolve, own.args))), given)
                for role, own in parts.items()
            },
        )

    def aggregate(self, call: Fn) -> Aggregate | Verbatim | None:
        """What the atom stands for, in its terms. An aggregate with no bounds has its value for a last argument."""
        if call.name not in self._aggregates:
            return None
        head, item = self._aggregates[call.name]
        given = dict(zip(variables(head), call.args, strict=False))
        return changed(item, lambda term: substituted(term, given))

    def is_aggregate(self, atom: Fn) -> bool:
        return atom.name in self._aggregates

    def is_helper(self, atom: Fn) -> bool:
        return atom.signature in self.by_head and atom.signature not in SHARED

    def is_attribute(self, atom: Fn) -> bool:
        """Whether it can only be a column of the tracks, or a measure that the rules define."""
        is_stand_in = atom.name in self._operators or atom.name in self._aggregates
        is_known = atom.signature in self.built_in or atom.signature in self.by_head
        return len(atom.args) in (2, 3) and not (is_stand_in or is_known or atom.signature in self.rules.declared)

    def is_definition(self, atom: Fn) -> bool:
        """Whether it is a helper that says no more than its bodies do."""
        own = self.by_head[atom.signature] if self.is_helper(atom) and not self.is_recursive(atom) else []
        return bool(own) and all(clause.body and not clause.is_choice for clause in own)

    def is_recursive(self, atom: Fn) -> bool:
        return atom.signature in self._dependencies.get(atom.signature, ())

    def repeats(self, atom: Fn, body: Body) -> bool:
        """Whether it is about a helper that the body also needs, at other times, and adds no threshold of its own."""
        needed = {own.signature for own in map(self._subject, positive_atoms(body)) if self.is_helper(own)}
        needed, subject = needed - self.built_in, self._subject(atom).signature
        if subject in needed or needed.isdisjoint(self._dependencies.get(subject, ())):
            return subject in needed
        tests = (item for clause in self.by_head[subject] for item in clause.body if isinstance(item, Compare))
        return all(item.operator == "=" or (variables(item.left) and variables(item.right)) for item in tests)

    def _subject(self, atom: Fn) -> Fn:
        """The condition of an operator, or else the atom itself."""
        return self._operators[atom.name][2].get("condition", atom) if atom.name in self._operators else atom

    @cached_property
    def _dependencies(self) -> dict[Signature, set[Signature]]:
        """For each helper and operator, those that it uses, directly or not."""
        uses = {
            head.signature: {own.signature for own in parts.values()} for head, _, parts in self._operators.values()
        }
        for name in self.by_head.keys() - SHARED:
            items = (item for clause in self.by_head[name] for item in clause.body)
            uses[name] = {item.atom.signature for item in items if isinstance(item, Literal)}
        for found in uses.values():
            while more := set().union(*(uses.get(name, ()) for name in found)) - found:
                found |= more
        return uses

    def time_places(self, atom: Fn) -> list[int]:
        """Which of its arguments are times, as far as the rules show."""
        if (name := atom.signature) not in self._time_places:
            self._time_places[name] = []  # while it is being worked out, for a helper that calls itself
            if name in (HAPPENS, HOLDS, EARNS, *RELATIONAL):
                places = [name.arity - 1]
            elif name.name in self._operators:
                head, use, _ = self._operators[name.name]
                times = (_AT, _RESULT) if "event" in use.arguments else (_AT,)
                places = [place for place, arg in enumerate(head.args) if arg in times]
            elif name in self.by_head:
                clause = self.by_head[name][0]
                known = self.times_in(clause.body)
                places = [place for place, arg in enumerate(clause.head.args) if known.intersection(variables(arg))]
            else:
                layout = layout_of(name, self.rules.assumptions) if name.name not in self._aggregates else ""
                places = [place for place, role in enumerate(layout) if role == "t"]
            self._time_places[name] = places
        return self._time_places[name]

    def times_in(self, body: Body) -> set[Var]:
        """The variables that stand for times. In `T+K`, only T does."""
        terms = (atom.args[place] for atom in positive_atoms(body) for place in self.time_places(atom))
        return {var for term in terms for var in variables(term)[:1]}

    def instances(self, call: Fn) -> Iterator[Body]:
        """Each body that defines the call, in its terms."""
        for clause in self.by_head.get(call.signature, ()):
            serial = next(self._serial)
            others = {var: Var(f"Other#{serial}#{var.name}") for var in variables(call) if var.anonymous}
            yield cast(
                Body, tuple(body_for(clause.head, clause.body, atom_of(call, others) if others else call, serial))
            )

    def scorecard(self, earning: Fn) -> Iterator[tuple[Fn, Body]]:
        """For an `earns` atom with a card and a time, each line of that card: its own `earns` atom, and its body."""
        card, _, _, time = earning.args
        for clause in self.by_head.get(EARNS, ()):
            own, line, points, when = clause.head.args
            if isinstance(own, Fn) and isinstance(card, Fn) and own.signature == card.signature:
                head, call = Fn("", (*own.args, when)), Fn("", (*card.args, time))
                body = cast(Body, tuple(body_for(head, clause.body, call, next(self._serial))))
                yield Fn(EARNS.name, (card, *map(self.rules.resolve, (line, points)), time)), body

    def events_scored_by(self, line: Clause) -> list[str]:
        """If the clause is a line of a scorecard, the names of the events that use that."""
        card = line.head.args[0] if line.head.signature == EARNS else None
        scores = {
            head.signature
            for head, use, _ in self._operators.values()
            if isinstance(card, Fn)
            and isinstance(own := use.arguments.get("card"), Fn)
            and own.signature == card.signature
        }
        found = []
        for clause in self.stated:
            used = {item.atom.signature for item in clause.body if isinstance(item, Literal)}
            if clause.event and scores & used.union(*(self._dependencies.get(name, ()) for name in used)):
                found.append(clause.event.name)
        return list(dict.fromkeys(found))

    def lasts_while(self, event: Signature) -> Clause | None:
        """If the event starts and ends exactly when one condition does, its start with only that for a body."""
        own = [clause for clause in self.stated if clause.event and clause.event.signature == event]
        bounds = {cast(Fn, clause.head.args[0]).name: clause for clause in own}
        if len(own) != 2 or bounds.keys() != {"start", "end"} or not (atoms := positive_atoms(bounds["start"].body)):
            return None
        (start, time), now = bounds["start"].head.args, atoms[0]
        if not isinstance(time, Var) or not isinstance(start, Fn):
            return None
        before = cast(Fn, substituted(now, {time: Op("-", (time, 1))}))
        mirrored = (
            set(bounds["start"].body) == {Literal(now), Literal(before, negated=True)}
            and set(bounds["end"].body) - {Literal(Fn("time", (time,)))} == {Literal(before), Literal(now, True)}
            and bounds["end"].head.args == (Fn("end", start.args), time)
        )
        return replace(bounds["start"], body=(Literal(now),)) if mirrored else None

    def _compared_columns(self) -> Iterator[str]:
        """With no scene to ask, a changing column that is held against a threshold is taken to have numbers."""
        for clause in (clause for own in self.by_head.values() for clause in own):
            tests = (item for item in clause.body if isinstance(item, Compare) and item.operator in ORDERINGS)
            compared = named_variables(*tests)
            columns = (atom for atom in positive_atoms(clause.body) if self.is_attribute(atom) and atom.args[2:])
            yield from (atom.name for atom in columns if atom.args[-1] in compared)

    # ---- From statements to clauses

    def _clauses(self, statement: Statement) -> Iterator[Clause]:
        """One for each atom that the statement may derive."""
        is_choice = not isinstance(statement.head, Fn)
        parts = [Option(statement.head)] if isinstance(statement.head, Fn) else statement.head.parts
        for option in (part for part in parts if isinstance(part, Option) and statement.form.startswith("{head}")):
            rule = Statement(option.atom, (*statement.body, *option.condition), statement.where)
            yield self._clause(option.atom, self._plain(rule.body, rule), rule.where, is_choice)

    def _clause(self, head: Fn, body: Body, where: str, is_choice: bool = False) -> Clause:
        intervals: list[Item] = []

        def named(term: Term) -> Term:
            if is_interval(term):
                intervals.append(Compare(name := Var(f"K#{next(self._serial)}"), "=", term))
                return name
            return replace(term, args=tuple(map(named, term.args))) if isinstance(term, Fn | Op) else term

        head, body = cast(Fn, named(head)), tuple(item if _is_range(item) else changed(item, named) for item in body)
        return Clause(head, (*body, *intervals), where, is_choice)

    def _plain(self, body: bodies.Body, rule: Statement) -> Body:
        """The body, or a part of it, with stand-ins."""
        found: list[Item] = []
        for item in body:
            if isinstance(item, Aggregate | Verbatim):
                found += self._for_aggregate(item, rule)
            elif isinstance(item, Literal) and (use := use_of(item.atom)):
                found.append(replace(item, atom=self._for_operator(use, rule.where)))
            else:
                found.append(item)
        return tuple(found)

    def _for_operator(self, use: Use, where: str) -> Fn:
        own = {_AT: use.arguments["time"]} | ({_RESULT: use.arguments["result"]} if "result" in use.arguments else {})
        about = use.atom.args[: ROLES[use.atom.signature].index("time")]
        keys = variables(*about)
        names = {var: Var(f"Other{place}") if var.anonymous else var for place, var in enumerate(keys)}
        general = Use(Fn(use.name, (*(substituted(term, names) for term in about), *own)))
        if general.atom not in self._stand_ins:
            head = Fn(f"_{use.name}{next(self._serial)}", (*names.values(), *own))
            self._stand_ins[general.atom] = head
            self._definitions.append(Statement(head, (Literal(general.atom),), where))
            self._operators[head.name] = head, general, dict(self._parts(general, where))
        return Fn(self._stand_ins[general.atom].name, (*keys, *own.values()))

    def _parts(self, use: Use, where: str) -> Iterator[tuple[str, Fn]]:
        for role, term in use.arguments.items():
            if role == "card":
                yield role, Fn(EARNS.name, (term, LINE, VALUE, TIME))
            elif role == "quantity" and isinstance(term, Fn):
                measured = (Literal(Fn(term.name, (*term.args, TIME, VALUE))),)
                yield role, positive_atoms(self._plain(measured, Statement(term, measured, where)))[0]
            elif role in ("condition", "ending"):
                head = Fn(f"_condition{next(self._serial)}", (*variables(term), TIME))
                rule = Statement(head, body_of(term, TIME), where)
                body = self._plain(rule.body, rule)
                if len(body) == len(positive_atoms(body)) == 1:
                    yield role, positive_atoms(body)[0]
                    continue
                # An ending may name objects that only the start gives values to, and so may a threshold.
                self._define(head, rule.body, replace(rule, body=(Literal(use.atom), Literal(Fn("time", (TIME,))))))
                self.by_head[head.signature] = [self._clause(head, body, where)]
                yield role, head

    def _for_aggregate(self, item: Aggregate | Verbatim, rule: Statement) -> Body:
        outside = [replace(own, elements=()) if isinstance(own, Aggregate) else own for own in rule.body]
        known = named_variables(Literal(rule.heads[0]), *(own for own in outside if not isinstance(own, Verbatim)))
        has_value = isinstance(item, Aggregate) and not (item.negated and len(item.bounds) != 1)
        inside = item.elements if isinstance(item, Aggregate) and has_value else (item,)
        shared = tuple(var for var in named_variables(*inside) if var in known)
        head = Fn(f"_aggregate{next(self._serial)}", shared)
        if not (isinstance(item, Aggregate) and has_value):
            self._define(head, (item,), rule)
            self._aggregates[head.name] = head, item
            return (Literal(head),)
        bounds = [(OPPOSITE[relation] if item.negated else relation, limit) for relation, limit in item.bounds]
        elements = tuple(Element(own.terms, self._plain(own.condition, rule)) for own in item.elements)
        if item.function == "#count" and len(bounds) == 1 and bounds[0] in _NONE:
            self.by_head[head.signature] = [
                self._clause(head, cast(Body, own.condition), rule.where) for own in elements
            ]
            for element in item.elements:
                self._define(head, element.condition, rule)
            return (Literal(head, negated=True),)
        value = Var(f"_Total{next(self._serial)}")
        head = Fn(head.name, (*shared, value))
        self._define(head, (Aggregate(item.function, item.elements, (("=", value),)),), rule)
        self._aggregates[head.name] = head, Aggregate(item.function, elements, ())
        return (Literal(head), *(Compare(value, relation, limit) for relation, limit in bounds))

    def _define(self, head: Fn, body: bodies.Body, rule: Statement) -> None:
        """With as little of the rule around it as gives its variables values, so that it holds where the rule fails."""
        atoms = tuple(item for item in rule.body if isinstance(item, Literal) and not item.negated)
        ranges = tuple(item for item in rule.body if isinstance(item, Compare) and item.operator == "=")
        contexts = [(), *((atom,) for atom in atoms), atoms, atoms + ranges, rule.body]
        options = [Statement(head, (*context, *body), rule.where) for context in contexts]
        self._definitions.append(next(filter(is_safe, options), options[-1]))


def _is_range(item: Item) -> bool:
    return isinstance(item, Compare) and item.operator == "=" and isinstance(item.left, Var) and is_interval(item.right)
