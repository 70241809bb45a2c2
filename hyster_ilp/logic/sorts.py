"""What each constant in a program is compared with: an object, a number, or the values of an attribute.

Variables and the arguments of helpers, events and fluents take their sort from the built-in predicates that they reach.
"""

from collections.abc import Hashable, Iterator
from dataclasses import dataclass
from enum import Enum, auto

from hyster_ilp.logic.operators import ROLES
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import SUBJECT_COUNTS, Statement
from hyster_ilp.logic.terms import Compare, Fn, Op, Term, Var, is_ground, lasting_part, subterms
from hyster_ilp.logic.vocabulary import layout_of, physics, scene_layouts

OBJECT, NUMBER = "an object", "a number"  # any other sort is the name of an attribute's predicate


class Role(Enum):
    NEEDED = auto()  # the rule is about this very value
    EXCLUDED = auto()  # as in A != ball
    BOUND = auto()  # as in D < 500
    GIVEN = auto()  # a head supplies it


@dataclass(frozen=True)
class Mention:
    value: Term  # a constant, or 0 for a number that is worked out
    role: Role
    sort: str
    where: str


def mentions(rules: Program) -> list[Mention]:
    """Those whose sort is beyond doubt, and whose value no head supplies."""
    return list(_Inference(rules).mentions())


class _Inference:
    def __init__(self, rules: Program) -> None:
        self._rules, self._measures = rules, scene_layouts(rules.assumptions.measures)
        statements = [*physics(), *map(rules.resolved, rules.statements)]
        self._defined = rules.declared.union(*(rule.defines for rule in statements))
        self._same_as: dict[Hashable, Hashable] = {}
        self._sorts: list[tuple[Hashable, str]] = []
        self._constants: list[tuple[Hashable, Term, Role, str]] = []
        self._ordered: list[tuple[Hashable, Hashable, str]] = []
        for number, statement in enumerate(statements):
            self._read(statement, number)

    def mentions(self) -> Iterator[Mention]:
        sorts: dict[Hashable, set[str]] = {}
        for place, sort in self._sorts:
            sorts.setdefault(self._group(place), set()).add(sort)
        numeric = (
            (one, 0, Role.BOUND, where)
            for one, other, where in self._ordered
            if sorts.get(self._group(other)) == {NUMBER}
        )
        given = {(self._group(place), value) for place, value, role, _ in self._constants if role == Role.GIVEN}
        for place, value, role, where in (*self._constants, *numeric):
            if len(own := sorts.get(self._group(place), set())) == 1 and (self._group(place), value) not in given:
                yield Mention(value, role, min(own), where)

    def _group(self, place: Hashable) -> Hashable:
        while place in self._same_as:
            place = self._same_as[place]
        return place

    def _join(self, one: Hashable, other: Hashable) -> None:
        if (group := self._group(one)) != self._group(other):
            self._same_as[group] = self._group(other)

    def _read(self, statement: Statement, number: int) -> None:
        def put(term: Term, place: Hashable, role: Role) -> None:
            if isinstance(term, Var):
                self._join((number, term), place)
            elif isinstance(term, Op):
                self._sorts.append((place, NUMBER))
            elif is_ground(term):
                self._constants.append((place, term, role, statement.where))

        sums = (term for term in subterms(*statement.terms) if isinstance(term, Op) and len(term.args) == 2)
        self._sorts += [((number, arg), NUMBER) for term in sums for arg in term.args if isinstance(arg, Var)]
        atoms = [(atom, Role.GIVEN) for atom in statement.heads] + [(atom, Role.NEEDED) for atom in statement.atoms]
        for atom, role in atoms:
            for place, term in self._places(atom):
                put(term, place, role)
        for item in (item for item in statement.conditions if isinstance(item, Compare)):
            for one, other in ((item.left, item.right), (item.right, item.left)):
                if not isinstance(one, Var):
                    continue
                if item.operator == "=":
                    put(other, (number, one), Role.NEEDED)
                elif is_ground(other):
                    put(other, (number, one), Role.EXCLUDED if item.operator == "!=" else Role.BOUND)
                elif item.operator != "!=":
                    self._sorts += [((number, other), NUMBER)] * isinstance(other, Op)
                    self._ordered.append(((number, one), (number, other), statement.where))

    def _places(self, atom: Fn) -> Iterator[tuple[Hashable, Term]]:
        if subjects := SUBJECT_COUNTS.get(atom.signature, 0):
            for subject in (own for own in atom.args[:subjects] if isinstance(own, Fn)):
                subject = lasting_part(subject) or subject
                yield from ((("subject", subject.signature, at), term) for at, term in enumerate(subject.args))
            yield from ((self._of_sort(NUMBER), time) for time in atom.args[subjects:])
        elif atom.signature in ROLES or atom.name.startswith("_"):  # the atoms of its conditions come by themselves
            return
        elif atom.signature in self._defined:
            yield from (((atom.signature, at), term) for at, term in enumerate(atom.args))
        elif asked := as_relation(atom):
            yield from ((self._of_sort(OBJECT), term) for term in asked.objects)
        else:
            value = NUMBER if atom.signature in self._measures else atom.name
            sorts = {"o": OBJECT, "t": NUMBER, "v": value}
            roles = zip(layout_of(atom.signature, self._rules.assumptions), atom.args, strict=False)
            yield from ((self._of_sort(sorts[role]), term) for role, term in roles if role in sorts)

    def _of_sort(self, sort: str) -> Hashable:
        """A place of its own."""
        place = len(self._sorts)
        self._sorts.append((place, sort))
        return place
