"""Conditions as the items of a rule's body."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import combinations

from hyster_ilp.learning.bias.language import mirror_image
from hyster_ilp.learning.hypothesis import OBJECTS, OTHERS, A, B, Clause, Condition, T, V
from hyster_ilp.learning.table.extensions import is_measure
from hyster_ilp.learning.task import Task
from hyster_ilp.learning.writing.names import Names
from hyster_ilp.logic.bodies import Aggregate, Element, Item
from hyster_ilp.logic.operators import BOUNDS
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.rule_file import Constant
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, Var, identifier, plain_text, substituted, variables

WHERE = "the learned rules"
_BOUND_NAMES = {operator: name for name, operator in BOUNDS.items()}
_ANYTHING = Var("?anything")


class ConditionWriter:
    """It collects the constants and the helper rules that the items need."""

    def __init__(self, task: Task, names: Names) -> None:
        self._task, self._names = task, names
        self.constants: dict[str, Constant] = {}
        self.helpers: list[Statement] = []
        self._thresholds: dict[Condition, Fn] = {}
        self._choices: dict[tuple[str, tuple[Term, ...]], str] = {}

    def constant(self, wanted: str, value: Term, comment: str) -> Fn:
        name = self._names.new(wanted)
        self.constants[name] = Constant(value, WHERE, comment)
        return Fn(name)

    def body(self, clause: Clause) -> list[Item]:
        """With what a clause takes for granted: that its objects are in view, and are different."""
        stated = [condition for condition in clause if condition.scope != "nobody"]
        others = [name for name in OTHERS if name in variables(*(condition.atom for condition in stated))]
        order = [Compare(A, "<", B)] if self._task.matching.symmetric and is_symmetric(self._task, clause) else []
        now = [condition for condition in stated if condition.steps == (0, 0)]
        named = [*self._task.objects, *others]
        # Where nothing is tracked nothing is known, so a clause of negations alone must not hold there.
        in_view = _in_view(self._task, named, now) if named else [Literal(Fn("on_camera", (_ANYTHING, T)))]
        distinct = _distinct(self._task, combinations(named, 2), now, ordered=bool(order))
        return [*in_view, *distinct, *self.items(clause), *order]

    def items(self, conditions: Sequence[Condition]) -> list[Item]:
        """For conditions that stand in one body."""
        names, values = Names(map(str, (T, *OBJECTS, *OTHERS)), separator=""), dict[Fn, Var]()
        items: list[Item] = []
        for condition in conditions:
            if condition.scope == "nobody":
                items.append(self._nobody(condition, names))
            elif condition.is_momentary:
                items += self._momentary(condition, names, values)
            else:
                items.append(self._window(condition))
        return items

    def _momentary(self, condition: Condition, names: Names, values: dict[Fn, Var]) -> list[Item]:
        """`values` has the variable of each measure that the body already reads."""
        time = shifted(T, condition.steps[0])
        atom = with_terms(self._either(condition) if condition.operator == "either" else condition.atom, {T: time})
        if condition.operator in ("", "either"):
            return [Literal(atom)]
        if condition.operator == "not":
            in_scene = [] if time == T else [Literal(Fn("time", (time,)))]
            return [*in_scene, Literal(atom, negated=True)]
        bound = condition.bound if condition.operator == "!=" else self._threshold(condition)
        if atom in values:
            return [Compare(values[atom], condition.operator, bound)]
        value = Var(names.new(_variable_name(atom.name)))
        if is_measure(condition.atom, self._task.measures):  # it has one value, which two bounds can share
            values[atom] = value
        return [Literal(with_terms(atom, {V: value})), Compare(value, condition.operator, bound)]

    def _nobody(self, condition: Condition, names: Names) -> Aggregate:
        other = Var(names.new("Other"))
        now = replace(condition, atom=with_terms(condition.atom, {OTHERS[0]: other}), scope="sometime")
        distinct = _distinct(self._task, [(name, other) for name in self._task.objects], [now])
        meets = (*_in_view(self._task, [other], [now]), *distinct, *self._momentary(now, names, {}))
        return Aggregate("#count", (Element((other,), meets),), (("=", 0),))

    def _window(self, condition: Condition) -> Literal:
        """That something fails sometime is that it does not always hold, and the other way round."""
        negated = condition.operator == "not"
        operator = {"sometime": "always", "always": "sometime"}[condition.scope] if negated else condition.scope
        inner = self._as_term(replace(condition, operator="") if negated else condition)
        return Literal(Fn(operator, (inner, *condition.steps, T)), negated)

    def _as_term(self, condition: Condition) -> Fn:
        """As an operator takes it. What operators have no words for gets a predicate of its own."""
        atom = condition.atom
        if condition.operator == "either":
            return without_last(self._either(condition), 1)
        if condition.operator == "" and atom.args[-1:] == (T,):
            return without_last(atom, 1)
        if condition.operator == "" and len(atom.args) > 2 and atom.args[-2] == T:
            return Fn("has", (without_last(atom, 2), atom.args[-1]))
        if condition.operator in _BOUND_NAMES and len(atom.args) > 2 and atom.args[-2:] == (T, V):
            return Fn(_BOUND_NAMES[condition.operator], (without_last(atom, 2), self._threshold(condition)))
        wanted = f"{atom.name}_not_{plain_text(condition.bound)}" if condition.operator == "!=" else f"has_{atom.name}"
        now = replace(condition, steps=(0, 0), scope="sometime")
        return without_last(self._helper(wanted, atom, [self.items([now])]), 1)

    def _either(self, condition: Condition) -> Fn:
        assert isinstance(condition.bound, Fn)
        atom, options = condition.atom, condition.bound.args
        if (key := (atom.name, options)) not in self._choices:  # one predicate serves every object
            wanted = f"{atom.name}_{'_or_'.join(map(plain_text, options))}"
            bodies = [[Literal(with_terms(atom, {V: option}))] for option in options]
            self._choices[key] = self._helper(wanted, atom, bodies).name
        return Fn(self._choices[key], (atom.args[0], T))

    def _helper(self, wanted: str, about: Fn, bodies: Sequence[Sequence[Item]]) -> Fn:
        objects = [name for name in variables(about) if name not in (T, V)]
        head = Fn(self._names.new(identifier(wanted, "condition")), (*objects, T))
        self.helpers += [Statement(head, tuple(body), WHERE) for body in bodies]
        return head

    def _threshold(self, condition: Condition) -> Fn:
        """What is asked of both objects alike has one threshold."""
        twin = mirror_image(condition, self._task.measures)
        if self._task.symmetric and twin != condition and twin in self._thresholds:
            return self._thresholds[twin]
        atom, side = condition.atom, "min" if condition.operator == ">=" else "max"
        comment = in_real_units(self._task, condition) if is_measure(atom, self._task.measures) else ""
        self._thresholds[condition] = self.constant(f"{side}_{atom.name}", condition.bound, comment)
        return self._thresholds[condition]


def in_real_units(task: Task, condition: Condition) -> str:
    """A bound on a measure, such as `speed(A) >= 0.2 at T+1`."""
    assert isinstance(condition.bound, int)
    real = condition.bound / task.assumptions.scale(condition.atom.name)
    when = f" at {shifted(T, condition.steps[0])}" if condition.is_momentary and condition.steps[0] else ""
    return f"{without_last(condition.atom, 2)} {condition.operator} {real:g}{when}"


def is_symmetric(task: Task, clause: Clause) -> bool:
    return {mirror_image(condition, task.measures) for condition in clause} == set(clause)


def shifted(time: Term, steps: int) -> Term:
    return Op("+" if steps > 0 else "-", (time, abs(steps))) if steps else time


def with_terms(atom: Fn, terms: dict[Var, Term]) -> Fn:
    return Fn(atom.name, tuple(substituted(argument, terms) for argument in atom.args))


def without_last(atom: Fn, arguments: int) -> Fn:
    return Fn(atom.name, atom.args[:-arguments])


def _seen_together(task: Task, now: Sequence[Condition]) -> list[set[Var]]:
    """The variables of each condition that holds only of different objects which are in view."""
    positive = (condition.atom for condition in now if condition.operator != "not")
    return [
        set(variables(atom))
        for atom in positive
        if is_measure(atom, task.measures) or atom.name == "on_camera" or as_relation(atom)
    ]


def _in_view(task: Task, objects: Sequence[Var], now: Sequence[Condition]) -> list[Literal]:
    seen = set().union(*_seen_together(task, now))
    return [Literal(Fn("on_camera", (name, T))) for name in objects if name not in seen]


def _distinct(
    task: Task, pairs: Iterable[tuple[Var, Var]], now: Sequence[Condition], ordered: bool = False
) -> list[Compare]:
    together = [*_seen_together(task, now), *([{A, B}] if ordered else [])]
    return [Compare(one, "!=", other) for one, other in pairs if not any({one, other} <= names for names in together)]


def _variable_name(predicate: str) -> str:
    """`Speed` for speed, and `HA` for hidden_approach."""
    words = [word for word in predicate.split("_") if word]
    return "".join(word[0] for word in words).upper() if words[1:] else words[0].capitalize()
