"""Splitting each clause into conditions for NumPy and guards for clingo."""

from dataclasses import dataclass, field
from itertools import count

from hyster_ilp.engine.planning import Plan, mentioned, plan
from hyster_ilp.engine.unfolding import Conjunction, DoesNotSplit, Lookup, Unfolder
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES, Statement, lasting_part
from hyster_ilp.logic.terms import Compare, Fn, Literal, Signature, Term, Var, rewrite, variables
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS

NOW = Var("#now")
_OBJECT = Signature("object", 1)
_GUARDS = {(HOLDS, False): "needs", (HOLDS, True): "forbids", (HAPPENS, False): "with", (HAPPENS, True): "without"}


@dataclass(frozen=True)
class Conditions:
    """Its runs reach clingo as `name(Scene,Objects...,From,To)`."""

    name: str
    plan: Plan
    objects: tuple[Var, ...]
    where: str
    first_only: bool = False  # whether nothing after the first time that they hold for some objects can matter


@dataclass
class SplitRules:
    """In `logic`, events and fluents are renamed `tN(Scene,Objects...)`, so that scenes can share a call."""

    conditions: list[Conditions] = field(default_factory=list)
    initially: list[Conditions] = field(default_factory=list)  # each is named for its fluent
    logic: list[str] = field(default_factory=list)
    names: dict[Signature, str] = field(default_factory=dict)
    symbols: set[str] = field(default_factory=set)
    # Whether an event can change, or be bound by, a fluent that has none of the event's objects.
    acts_at_a_distance: bool = False


def split(rules: Program) -> SplitRules | None:
    """None if some rule has to run in clingo as it is."""
    try:
        return _Splitter(rules).result
    except DoesNotSplit:
        return None


class _Splitter:
    def __init__(self, rules: Program) -> None:
        self._rules, self._unfolder = rules, Unfolder(rules)
        self._clauses = count()
        self.result = SplitRules(symbols=rules.symbols)
        for statement in self._unfolder.statements:
            if not statement.normal:
                raise DoesNotSplit
            head = statement.heads[0]
            if head.signature in (INITIATES, TERMINATES):
                self._effect(statement)
            elif head.signature in (HAPPENS, INITIALLY):
                for conjunction in self._unfolder.unfold(statement.conditions):
                    (self._clause if head.signature == HAPPENS else self._initially)(statement, conjunction)
            elif head.signature in EVENT_CALCULUS:
                raise DoesNotSplit

    def _term(self, term: Term, names: dict[Var, str]) -> str:
        """An event or fluent whose arguments are all variables."""
        term = self._rules.resolve(term)
        if isinstance(term, Fn) and (part := lasting_part(term)):
            if part.signature not in self._rules.lasting:
                raise DoesNotSplit
            return f"{term.name}({self._term(part, names)})"
        if not isinstance(term, Fn) or not term.name[:1].isalpha():
            raise DoesNotSplit
        arguments = [names.setdefault(arg, f"V{len(names)}") for arg in term.args if isinstance(arg, Var)]
        if len(arguments) < len(term.args):
            raise DoesNotSplit
        name = self.result.names.setdefault(term.signature, f"t{len(self.result.names)}")
        return f"{name}({','.join(['S', *arguments])})"

    def _effect(self, statement: Statement) -> None:
        """Table 5's form: the body says only that the variables are objects."""
        head = statement.heads[0]
        of_event, of_fluent = (set(variables(term)) for term in head.args)
        if set(statement.conditions) != {Literal(Fn(_OBJECT.name, (variable,))) for variable in of_event | of_fluent}:
            raise DoesNotSplit
        names: dict[Var, str] = {}
        event, fluent = (self._term(term, names) for term in head.args)
        domain = f"_event({event})"
        if not of_fluent <= of_event:
            if head.signature == INITIATES:
                raise DoesNotSplit
            domain += f", _fluent({fluent})"
            self.result.acts_at_a_distance |= of_fluent.isdisjoint(of_event)
        self.result.logic.append(f"{head.name}({event},{fluent}) :- {domain}.")

    def _initially(self, statement: Statement, conjunction: Conjunction) -> None:
        fluent = self._rules.resolve(statement.heads[0].args[0])
        name = self._term(fluent, {}).partition("(")[0]
        if not isinstance(fluent, Fn) or lasting_part(fluent):
            raise DoesNotSplit
        objects = tuple(arg for arg in fluent.args if isinstance(arg, Var))
        self.result.initially.append(Conditions(name, self._plan(conjunction, objects), objects, statement.where))

    def _clause(self, statement: Statement, conjunction: Conjunction) -> None:
        event, time = statement.heads[0].args
        guards = [item for item in conjunction if isinstance(item, Literal)]
        conditions: Conjunction = tuple(item for item in conjunction if not isinstance(item, Literal))
        time = self._rules.resolve(time)
        if any(guard.atom.args[1] != time for guard in guards):
            raise DoesNotSplit
        conditions += self._unfolder.unfold([Compare(NOW, "=", time)])[0]

        subjects = [guard.atom.args[0] for guard in guards]
        positive = [guard.atom for guard in guards if not guard.negated]
        in_terms, in_conditions = variables(event, *subjects), mentioned(conditions)
        measured = tuple(variable for variable in in_terms if variable in in_conditions)
        bound_by_guards = variables(*(atom.args[0] for atom in positive))
        if not set(in_terms) <= {*measured, *bound_by_guards}:
            raise DoesNotSplit
        # An argument of a fluent or an event can only be an object, since every clause here has that form.
        looked_up = {variable for item in conditions if isinstance(item, Lookup) for variable in item.objects}
        unbound = [variable for variable in measured if variable in bound_by_guards and variable not in looked_up]
        conditions += tuple(Lookup(_OBJECT, (variable,), None, ()) for variable in unbound)

        number = next(self._clauses)
        self.result.conditions.append(
            Conditions(
                f"r{number}",
                self._plan(conditions, measured),
                measured,
                statement.where,
                self._happens_once(event, guards),
            )
        )
        names = {variable: f"V{index}" for index, variable in enumerate(in_terms)}
        clause = f"c{number}({','.join(['S', *names.values()])})"
        domain = [f"r{number}({','.join(['S', *(names[variable] for variable in measured)])},From,To)"]
        for atom in positive:
            if not (own := set(variables(atom.args[0]))) <= set(measured):
                domain.append(
                    f"{'_fluent' if atom.signature == HOLDS else '_event'}({self._term(atom.args[0], names)})"
                )
                self.result.acts_at_a_distance |= own.isdisjoint(measured)
        parts = [
            ("head", event),
            *((_GUARDS[guard.atom.signature, guard.negated], guard.atom.args[0]) for guard in guards),
        ]
        self.result.logic += [
            f"run({clause},From,To) :- {', '.join(domain)}.",
            *(f"{role}({clause},{self._term(term, names)}) :- run({clause},_,_)." for role, term in parts),
        ]

    def _happens_once(self, event: Term, guards: list[Literal]) -> bool:
        """Whether the only guard is that a fluent does not hold, which the event initiates and nothing ends."""
        if len(guards) != 1 or not guards[0].negated or guards[0].atom.signature != HOLDS:
            return False
        fluent, heads = guards[0].atom.args[0], [head for rule in self._rules.statements for head in rule.heads]
        ended = {
            head.args[1].signature for head in heads if head.signature == TERMINATES and isinstance(head.args[1], Fn)
        }
        if not isinstance(fluent, Fn) or fluent.signature in ended | self._rules.lasting:
            return False
        return any(_numbered(*head.args) == _numbered(event, fluent) for head in heads if head.signature == INITIATES)

    def _plan(self, conditions: Conjunction, objects: tuple[Var, ...]) -> Plan:
        steps = plan(conditions, given=[NOW], objects=(), wanted=[NOW, *objects])
        if not steps.objects.issuperset(objects):
            raise DoesNotSplit
        return steps


def _numbered(*terms: Term) -> list[Term]:
    """The terms, with each variable replaced by its place among them."""
    names = variables(*terms)
    return [rewrite(term, lambda leaf: names.index(leaf) if isinstance(leaf, Var) else leaf) for term in terms]
