"""A relational rule as logic. What its clauses share becomes a predicate, named for what it says."""

from collections.abc import Iterable, Sequence
from itertools import combinations

from hyster_ilp.learning.hypothesis import A, B, T
from hyster_ilp.learning.relations.coverage import Clause, names_other, order_of
from hyster_ilp.learning.relations.forms import Card, Cases, Form, StartAndEnd
from hyster_ilp.learning.relations.happenings import Happens
from hyster_ilp.learning.relations.logic import Body, Section
from hyster_ilp.learning.relations.quantities import Measure
from hyster_ilp.learning.relations.world import OTHER, Test
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.conditions import shifted, with_terms, without_last
from hyster_ilp.learning.writing.events import lasting_rules, onset_rule, yielding
from hyster_ilp.logic.bodies import Aggregate, Element, Item
from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.terms import Compare, Fn, Literal, Term, Var

_THOUSANDTHS = 1000  # in which `points` counts
_WORDS = {"distance": ("near", "far"), "speed": ("slow", "fast"), "radius": ("crowded", "uncrowded")}  # low, high


def write(section: Section, task: Task, form: Form, gate: Test | None) -> None:
    writer = _Writer(section, task, gate)
    if isinstance(form, Card):
        writer.card(form)
    elif isinstance(form, StartAndEnd):
        writer.start_and_end(form)
    else:
        writer.cases(form)


class _Writer:
    def __init__(self, section: Section, task: Task, gate: Test | None) -> None:
        self._section, self._task, self._gate = section, task, gate

    def cases(self, form: Cases) -> None:
        section, task = self._section, self._task
        bodies = [[*body, *yielding(task)] for body in self._bodies(form.clauses)]
        if not task.lasting and not form.at_onsets:
            for body in bodies:
                section.rule(Fn("happens", (task.head, T)), *body)
            return
        holds = self._predicate(f"in_{task.name}" if task.lasting else f"{task.name}_sign", bodies)
        section.file.statements += lasting_rules(task, holds) if task.lasting else [onset_rule(task, holds)]

    def start_and_end(self, form: StartAndEnd) -> None:
        task = self._task
        ends = self._bodies(form.end.clauses) + [[Literal(own.atom)] for own in yielding(task)]
        for edge, bodies in (("start", self._bodies(form.start.clauses)), ("end", ends)):
            for body in bodies:
                self._section.rule(Fn("happens", (Fn(edge, (task.head,)), T)), *body)

    def card(self, form: Card) -> None:
        section, task, points = self._section, self._task, Var("P")
        in_one_order = [Compare(A, "<", B)] if task.symmetric else []
        candidate = self._predicate(
            f"may_{task.name}", [[*self._body([self._gate] if self._gate else []), *in_one_order]]
        )
        for number, (test, worth) in enumerate(form.lines, start=1):
            line = Fn(EARNS.name, (task.head, number, worth, T))
            section.rule(line, Literal(candidate), *self._items(section.body(), test))
        cut = section.constant(f"{task.name}_cut", form.cut * _THOUSANDTHS, f"{form.cut} points")
        reach = section.constant(f"{task.name}_gap", form.reach, "steps")
        total = Fn("points", (task.head, 0, 0))
        peak = Literal(Fn("peak", (total, Fn("at_least", (total, cut)), reach, T)))
        event, why = Fn("happens", (task.head, T)), "It happens where the points reach the cut, and are at their peak."
        if not form.is_alone:
            section.rule(event, peak, comment=why)
            return
        best, sign = Fn(section.name(f"{task.name}_best")), Fn(section.name(f"{task.name}_sign"))
        has, others = (Literal(Fn(total.name, (*total.args, T, own))) for own in (points, Var("Q")))
        section.rule(Fn(sign.name, (T,)), has, Compare(points, ">=", cut))
        most = Aggregate("#max", (Element((Var("Q"), *task.objects), (others,)),), (("=", points),))
        section.rule(Fn(best.name, (T, points)), Literal(Fn(sign.name, (T,))), most)
        at_peak = Literal(Fn("peak", (best, sign, reach, T)))
        why = "It happens to whoever has the most points, where those reach the cut and are at their peak."
        section.rule(event, at_peak, Literal(Fn(best.name, (T, points))), has, comment=why)

    def _predicate(self, wanted: str, bodies: Iterable[Sequence[Item]]) -> Fn:
        head = Fn(self._section.name(wanted), (*self._task.objects, T))
        for body in bodies:
            self._section.rule(head, *body)
        return head

    def _bodies(self, clauses: Sequence[Clause]) -> list[list[Item]]:
        clauses = [self._behind_gate(clause) for clause in clauses]
        shared = frozenset(test for test in frozenset.intersection(*clauses) if not names_other(test))
        if len(clauses) > 1 and len(shared) > 1:
            name = "_and_".join(dict.fromkeys(map(_word_for, sorted(shared, key=order_of))))
            invented = Literal(self._predicate(name, [self._body(shared)]))
            bodies = [[invented, *self._body(clause - shared, is_bound=True)] for clause in clauses]
        else:
            bodies = [self._body(clause) for clause in clauses]
        if not self._task.symmetric:
            return bodies
        one_way = self._predicate(f"{self._task.name}_one_way", bodies)
        return [[Literal(way), Compare(A, "<", B)] for way in (one_way, with_terms(one_way, {A: B, B: A}))]

    def _behind_gate(self, clause: Clause) -> Clause:
        return clause if self._gate is None or any(map(self._implies_gate, clause)) else clause | {self._gate}

    def _implies_gate(self, test: Test) -> bool:
        """Any bound on the wait for someone's turn says that it is their turn."""
        if (gate := self._gate) and gate.condition.quantity.kind == "next_last":
            return test.condition._replace(is_high=True) == gate.condition
        return gate is not None and test.condition == gate.condition and test.least >= gate.least

    def _body(self, tests: Iterable[Test], is_bound: bool = False) -> list[Item]:
        """With what the search takes for granted: that the objects are in view, and are different."""
        body, tests = self._section.body(), sorted(tests, key=order_of)
        head = [own.name for own in self._task.objects]
        names = [*head, *[OTHER] * names_other(*tests)]
        now = [own.condition for own in tests if own.condition.first == own.condition.last == 0]
        together = [set(own.objects) for own in now if isinstance(own.quantity, Measure)]
        seen = set().union(*together, *[head] * is_bound)
        apart = [set(own.objects) for own in now if isinstance(own.quantity, Measure) and own.quantity.is_known]
        apart += [set(head)] * is_bound
        in_view: list[Term] = [Var(name) for name in names if name not in seen]
        in_view += [body.anything()] * (not names and not is_bound)
        gates = list(filter(self._implies_gate, tests))  # first, since it narrows most
        return [
            *(item for test in gates for item in self._items(body, test)),
            *(Literal(Fn("on_camera", (own, T))) for own in in_view),
            *(item for test in tests if test not in gates for item in self._items(body, test)),
            *(
                Compare(Var(one), "!=", Var(other))
                for one, other in combinations(names, 2)
                if not any({one, other} <= own for own in apart)
            ),
        ]

    def _items(self, body: Body, test: Test) -> list[Item]:
        quantity, names, is_high, first, last, always = test.condition
        objects, bound = [Var(name) for name in names], self._bound(test)
        if first == last:
            return quantity.items(body, objects, shifted(T, first), test.operator, bound)
        if isinstance(quantity, Happens):  # that it fails sometime is that it does not always hold
            inner, operator = (
                without_last(quantity.atom(body, objects, T), 1),
                "always" if always == is_high else "sometime",
            )
            return [Literal(Fn(operator, (inner, first, last, T)), negated=not is_high)]
        assert isinstance(quantity, Measure)
        inner = Fn("at_least" if is_high else "below", (Fn(quantity.predicate(body), tuple(objects)), bound))
        if not objects:  # an operator would take a bare name for an object, and not for a measure
            items = quantity.items(self._section.body(), (), T, test.operator, bound)
            inner = Fn(
                self._section.once(test, _word_for(test), lambda name: self._section.rule(Fn(name, (T,)), *items))
            )
        return [Literal(Fn("always" if always else "sometime", (inner, first, last, T)))]

    def _bound(self, test: Test) -> Term:
        quantity = test.condition.quantity
        if quantity.is_flag or test.bound == 0 or (test.bound, test.operator, quantity.kind) == (1, ">=", "next_last"):
            return test.bound
        side = "min" if test.condition.is_high else "max"
        comment = f"{test.bound / quantity.scale:g}" if quantity.scale not in (0, 1) else ""
        return self._section.constant(f"{side}_{quantity.name}", test.bound, comment)


def _word_for(test: Test) -> str:
    name, is_high = test.condition.quantity.name, test.condition.is_high
    if test.condition.quantity.is_flag:
        return name if is_high else f"not_{name}"
    return _WORDS.get(name, (f"low_{name}", f"high_{name}"))[is_high]
