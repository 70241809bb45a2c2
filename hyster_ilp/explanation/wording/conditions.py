"""Words for a rule's conditions, with its helper predicates spelled out."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from typing import cast

from hyster_ilp.explanation.clauses import PEAKS, WINDOWS, Body, Item, Operation, positive_atoms
from hyster_ilp.explanation.quantities import (
    AGGREGATE,
    POINTS,
    Unit,
    comparison_in,
    meanings,
    quantities_in,
    values_in,
)
from hyster_ilp.explanation.spans import THE_EVENTS_TIME, span_of
from hyster_ilp.explanation.wording.claims import Bound, claim
from hyster_ilp.explanation.wording.idioms import ORDERINGS, as_circle, how_far, nearness
from hyster_ilp.explanation.wording.naming import RELATION_WORDS, TIME_WORDS, TIMES, is_bookkeeping, listed
from hyster_ilp.explanation.wording.operators import OperatorWords, deciding_step
from hyster_ilp.logic.bodies import Aggregate, changed, terms_in
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS
from hyster_ilp.logic.terms import (
    OPPOSITE,
    Compare,
    Fn,
    Literal,
    Op,
    Term,
    Var,
    is_interval,
    variables,
)
from hyster_ilp.space.measures.defined import DefinedMeasure
from hyster_ilp.space.measures.expression import VARIABLES

_OWN_WORDS = (TIMES, ("in_region", 3), ("named", 2))  # built in as logic, but not spelled out
_ROOTS = {"squared speed": "speed", "squared distance": "distance"}
# With one of these words, putting "not" after "is" would not deny the whole.
_MORE_THAN_ONE_CLAIM = re.compile(r"\b(not|either|or|time|holds?|happens?|someone|everyone|pair|objects? is)\b")
_OF_NOTHING: dict[Term, str] = {
    Fn("#inf"): "minus infinity",
    Fn("#sup"): "infinity",
}


class Words(OperatorWords):
    def conditions(self, body: Body) -> list[str]:
        inner, texts, opening = self.inside(body), list[str](), list[str]()
        for item in body:
            new = [text for text in dict.fromkeys(inner.condition(item)) if text not in texts]
            if new and not texts and not self.first:
                inner, opening = inner.after(item), new
            elif new and not self.first:
                inner = replace(inner, first=inner.first if len(opening) == 1 else None, called="the first condition")
            texts += new
        return [f"({text})" if texts[1:] and text.startswith("either ") else text for text in texts]

    def after(self, item: Item) -> "Words":
        """For what follows the first condition, and may refer back to it."""
        atoms = (own for own in positive_atoms((item,)) if own.signature not in self.clauses.built_in)
        return replace(self, first=next(filter(self.clauses.is_definition, atoms), None), called="the above")

    def condition(self, item: Item) -> list[str]:
        """Nothing for one that only names a value or orders objects."""
        if comparison := comparison_in(item, self.values, self.clauses):
            return [self.comparison(comparison)]
        if isinstance(item, Compare):
            return [] if self._goes_unsaid(item) else [self.comparison(item)]
        atom = item.atom
        if is_bookkeeping(Literal(atom)):
            return [self.atom(atom, False)] * item.negated
        if item.negated and (comparison := comparison_in(Literal(atom), {}, self.clauses)):
            return [self.comparison(replace(comparison, operator=OPPOSITE[comparison.operator]))]
        given = list(values_in(atom, self.clauses))
        if given and not item.negated and all(isinstance(value, Var) for value, _ in given):
            # A value is said where it is compared, unless it is one of the event's arguments or is found twice.
            known = (
                (own, value if value in self.pair else self.values.get(cast(Var, value), own)) for value, own in given
            )
            pairs = (pair for pair in known if self.quantity(pair[0]) != self.quantity(pair[1]))
            return [self.comparison(Compare(own, "=", other)) for own, other in pairs]
        if self._is_the_first(atom) and (when := self.when(atom.args[-1])):
            return [f"{self.called} {'does not hold' if item.negated else 'also holds'}{when}"]
        if not given and self.clauses.is_definition(atom) and atom.signature not in _OWN_WORDS:
            options = list(self.clauses.instances(atom))
            return [text for own in options for text in self._not(own)] if item.negated else self._one_of(options)
        if (operation := self.clauses.operation(atom)) and operation.name in PEAKS and not item.negated:
            return [*self.conditions((Literal(operation.part("condition", operation.time)),)), self.peak(operation)]
        return [self.atom(atom, not item.negated)]

    def comparison(self, comparison: Compare) -> str:
        left, right = comparison.left, comparison.right
        if self.clauses.times_in(self.context).difference(self.spans).intersection((left, right)) and not is_interval(
            right
        ):
            return f"{self._time(left)} is {TIME_WORDS[comparison.operator]}{self._time(right)}"
        if (wait := self._wait(left)) and isinstance(steps := self.resolved(right), int):
            return f"{wait[0]} is {RELATION_WORDS[comparison.operator]}{self.units.duration(steps)} {wait[1]}"
        if is_interval(right) and isinstance(right, Op):
            bound = " to ".join(self.value(end, self.units.of_term(left)) for end in right.args)
            return f"{self.quantity(left)} is from {bound}"
        if comparison.operator in ORDERINGS and (idiom := self._idiom(left, comparison.operator, right)):
            return idiom
        predicate = f"is {RELATION_WORDS[comparison.operator]}{self.value(right, self.units.of_term(left))}"
        if isinstance(left, Fn) and quantities_in(left) and self.quantifier in self._time_of(left):
            return f"{self.quantity(left, timed=False)} {predicate}{self._time_of(left)}"
        return f"{self.quantity(left)} {predicate}"

    def _idiom(self, left: Term, operator: str, right: Term) -> str:
        bound = self.value(right, self.units.of_term(left))
        match left:
            case Op("abs", (Op("-", (Fn() as measured, middle)),)) if isinstance(self.resolved(middle), int):
                place = self.value(middle, self.units.of_term(measured))
                return f"{self.quantity(measured)} is {how_far(operator, bound)} {place}"
            case Op("+") if circle := as_circle(left, self.resolved(right)):
                unit, (x, y) = self.units.of_term(circle.axes[0]), map(self.quantity, circle.axes)
                centre = ", ".join(self.value(own, unit) for own in circle.centre)
                return f"({x}, {y}) is {how_far(operator, unit.text(circle.radius))} ({centre})"
            case Fn(name) if quantities_in(left):
                if isinstance(measure := self.clauses.measures.get(name[1:]), DefinedMeasure):
                    return self._of_expression(measure, left, operator, right)
        return ""

    def _of_expression(self, measure: DefinedMeasure, left: Fn, operator: str, right: Term) -> str:
        names = dict(zip(VARIABLES, map(self.object, left.args[1:]), strict=False))
        bound, when = self.value(right, self.units.of_term(left)), self._time_of(left)
        scale = self.clauses.rules.assumptions.scale(measure.name)
        number = found if isinstance(found := self.resolved(right), int) else None
        if words := nearness(measure.expression, names, operator, bound, number if scale == 1 else None):
            return words + when
        if when or number is None:  # a time at the end of a claim would seem to belong to its window
            return ""
        return claim(measure.expression, names, Bound(operator, bound, number / scale))

    def _wait(self, term: Term) -> tuple[str, str] | None:
        """For the difference between the event's time and another, that one's name and which way it lies."""
        match term:
            case Op("-", (Var() as later, Var() as earlier)):
                others = self.clauses.times_in(self.context).difference(self.spans)
                for other, now, way in ((later, earlier, "later"), (earlier, later, "earlier")):
                    if other in others and self.spans.get(now) == THE_EVENTS_TIME:
                        return self.term(other), way
        return None

    def value(self, term: Term, unit: Unit) -> str:
        """Of a term as the rule has it."""
        return self.found(number if isinstance(number := self.resolved(term), int) else term, unit)

    def found(self, value: Term, unit: Unit) -> str:
        """Of a value from the scene, which is never the name of a constant."""
        return unit.text(value) if isinstance(value, int) else _OF_NOTHING.get(value) or self.quantity(value)

    def quantity(self, term: Term, timed: bool = True) -> str:
        match term:
            case Op("abs", (Op("-", (Fn() as measured, middle)),)) if isinstance(self.resolved(middle), int):
                return (
                    f"the gap between {self.quantity(measured)} and {self.value(middle, self.units.of_term(measured))}"
                )
        if isinstance(term, Op):
            parts = [f"({self.quantity(arg)})" if _is_sum(arg, term) else self.quantity(arg) for arg in term.args]
            if len(parts) == 2:
                return f" {term.operator} ".join(parts)
            return f"|{parts[0]}|" if term.operator == "abs" else term.operator + parts[0]
        if not isinstance(term, Fn) or not quantities_in(term):
            return "the step" if isinstance(term, Var) and self.spans.get(term) == THE_EVENTS_TIME else self.term(term)
        name, subjects = term.name[1:], term.args[1:]
        when, measure = self._time_of(term) * timed, self.clauses.measures.get(name)
        if name == AGGREGATE:
            return self._aggregate(cast(Aggregate, self.clauses.aggregate(cast(Fn, subjects[0]))))
        if name == POINTS:
            operation = cast(Operation, self.clauses.operation(cast(Fn, subjects[0])))
            score = f"the score of {self.event(operation.arguments['card'])}"
            return score + (self._averaged(operation) if operation.offsets[1:] else self._step(operation))
        objects, noun = list(map(self.object, subjects)), _ROOTS.get(name, name).replace("_", " ")
        whose = f" between {' and '.join(objects)}" if objects[1:] else "".join(f" of {own}" for own in objects)
        phrase = (
            measure.phrase(objects[: measure.objects], objects[measure.objects :]) if measure else f"the {noun}{whose}"
        )
        is_theirs = len(self.pair) == 2 and self.pair == set(subjects) and phrase == f"the {noun}{whose}"
        return (f"their {noun}" if is_theirs else phrase) + when

    def atom(self, atom: Fn, true: bool) -> str:
        """That it is so, or that it is not."""
        name, args, no = atom.name, atom.args, "" if true else "not "
        if atom.signature == ("on_camera", 2):
            if not true and self.clock and variables(args[0]):
                return f"no other object is in view{self.when(args[1])}"
            if isinstance(args[0], Var) and args[0].anonymous:
                return f"{'something' if true else 'nothing'} is in view{self.when(args[1])}"
            return f"{self.object(args[0])} is {no}in view{self.when(args[1])}"
        if atom.signature == ("in_region", 3):
            return f"{self.object(args[0])} is {no}in the region {self.term(args[1])}{self.when(args[2])}"
        if atom.signature == ("named", 2):
            return f"{self.object(args[0])} is {no}named {self.term(args[1])}"
        if atom.signature == ("time", 1):
            return f"the scene has {'a' if true else 'no'} sample{self.when(args[0])}"
        if atom.signature == HAPPENS:
            verbs = ("happens", "starts", "ends") if true else ("does not happen", "does not start", "does not end")
            return self.happening(args[0], *verbs) + self.when(args[1])
        if atom.signature == HOLDS:
            if past := self.only_cause(args[0]):
                return f"{self.event(past)} has {no}happened before{self.when(args[1])}"
            return f"{self.event(args[0])} {'holds' if true else 'does not hold'}{self.when(args[1])}"
        if asked := as_relation(atom):
            verb = ("is " if true else "is not known to be ") + "other than " * asked.negated
            return f"{self.relation(atom)} {verb}{self.term(asked.relation)}{self.when(asked.time)}"
        if atom.signature == TIMES:
            return f"{self.quantity(args[1])} is {no}{self.term(args[0])} {self.quantity(args[2])}"
        if (operation := self.clauses.operation(atom)) and operation.name != "points":
            return self._operator(operation, true)
        if operation and not true and variables(atom.args[-1]):  # a scorecard has a value wherever a line is earned
            when = f" {self.window(operation)}" if operation.offsets[1:] else self._step(operation)
            return f"{self.event(operation.arguments['card'])} earns no points{when}"
        if (written := self.clauses.aggregate(atom)) and not any(values_in(atom, self.clauses)):
            return f"{'' if true else 'it is not so that '}{changed(written, lambda term: Fn(self.term(term)))}"
        for value, meaning in values_in(atom, self.clauses):
            if variables(value) or (
                not true and not self.clauses.is_attribute(atom) and name not in self.clauses.measures
            ):
                return f"{self.quantity(meaning)} is {no}known"
            if self.clock and isinstance(value, Fn):
                return f"{self.quantity(meaning)} is {no}{self.term(value)}"
            return self.comparison(Compare(meaning, "=" if true else "!=", value))
        return f"{self.term(atom)} {'holds' if true else 'does not hold'}"

    def relation(self, atom: Fn) -> str:
        """What a `holds_in` is about."""
        family = atom.args[0] if isinstance(atom.args[0], Fn) else atom
        first, *others = map(self.object, family.args[1:])
        return f"the {family.name.replace('_', ' ')} of {first}" + f" to {' and '.join(others)}" * bool(others)

    def _one_of(self, options: Sequence[Body]) -> list[str]:
        if len(options) == 1:
            return self.conditions(options[0])
        cores = [self._core(option) for option in options]
        if len(cores) == 2 and all(len(core) == 1 for core in cores):
            one, other = (positive_atoms(core) for core in cores)
            if one and other and one[0].name == other[0].name and one[0].args[1::-1] == other[0].args[:2]:
                pair = " and ".join(map(self.object, one[0].args[:2]))
                return [f"{listed(self.conditions(options[0]))} (with {pair} in either order)"]
        alternatives = [listed(self.conditions(option)) for option in options]
        return ["either " + "; or ".join(alternatives)] if all(alternatives) else []

    def _core(self, body: Body) -> Body:
        """Without the conditions that only give times their ranges, or tell objects apart."""
        values = meanings(body, self.clauses)
        return tuple(item for item in body if not is_bookkeeping(item) or comparison_in(item, values, self.clauses))

    def _not(self, body: Body) -> Iterator[str]:
        inner, core = self.inside(body), self._core(body)
        last = core[-1] if core else None
        if isinstance(last, Literal) and last.negated and all(_is_view(item) for item in core[:-1]):
            yield from replace(inner, quantifier="all the time").condition(Literal(last.atom))
            return
        others = self._others(body)
        conditions = listed(self.conditions(tuple(item for item in body if not (others and _is_view(item)))))
        if others:
            yield f"there is no other object {' or '.join(map(self.term, others))} for which {conditions}"
        elif conditions.count(" is ") == 1 and not _MORE_THAN_ONE_CLAIM.search(conditions):
            yield conditions.replace(" is ", " is not ")
        elif event := re.fullmatch(r"(\S+) happens", conditions):
            yield f"{event[1]} does not happen"
        else:
            yield f"it is not so that ({conditions})" if conditions else "never"

    def _others(self, body: Body) -> list[Var]:
        """The objects that only this body mentions."""
        known = variables(*terms_in(*self.context))
        subjects = [own for value in quantities_in(*meanings(body, self.clauses).values()) for own in value.args[1:]]
        subjects += [atom.args[0] for atom in positive_atoms(body) if atom.name in ("on_camera", "object")]
        subjects += [own for atom in positive_atoms(body) if (asked := as_relation(atom)) for own in asked.objects]
        return [var for var in variables(*subjects) if var not in known or var.anonymous]

    def among(self, atom: Fn) -> str:
        """What a negated helper ranges over, as the opening of a remark on the case that decides it."""
        if (operation := self.clauses.operation(atom)) and operation.name in WINDOWS:
            return f"{deciding_step(operation, negated=True)} {self.window(operation)}, "
        for body in self.clauses.instances(atom):
            inner = self.inside(body)
            terms = (self.resolved(term) for item in body if isinstance(item, Literal) for term in item.atom.args)
            for span in (span_of(term, inner.spans) for term in terms):
                if span and span.low < span.high:
                    return f"at its worst {self._stretch(span)}, "
            if self._others(body):
                return "at its worst over all other objects, "
        return ""

    def _goes_unsaid(self, comparison: Compare) -> bool:
        """Whether it gives a time its range, which `when` says, or only tells two objects apart."""
        own = variables(comparison.left, comparison.right)
        if comparison.operator == "=" or not own:
            return not own or any(var in self.reckoned or var in self.values for var in own)
        timed = self.clauses.times_in(self.context).union(self.spans)
        return is_bookkeeping(comparison) and timed.isdisjoint(own)

    def _time_of(self, quantity: Fn) -> str:
        measure = self.clauses.measures.get(quantity.name[1:])
        return "" if measure and measure.steady else self.when(quantity.args[0])


def _is_view(item: Item) -> bool:
    return isinstance(item, Literal) and not item.negated and item.atom.name == "on_camera"


def _is_sum(part: Term, whole: Op) -> bool:
    return isinstance(part, Op) and len(part.args) == 2 and whole.operator != "abs"
