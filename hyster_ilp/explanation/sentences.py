"""Rules and their conditions in plain words, in the user's units."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import cast

from hyster_ilp.explanation.clauses import PEAKS, WINDOWS, Body, Clause, Clauses, Item, Operation, positive_atoms
from hyster_ilp.explanation.quantities import (
    AGGREGATE,
    POINTS,
    Unit,
    Units,
    comparison_in,
    meanings,
    quantities_in,
    quantity_of,
    values_in,
)
from hyster_ilp.explanation.spans import THE_EVENTS_TIME, Span, span_of, spread
from hyster_ilp.logic.bodies import Aggregate, changed, terms_in
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.operators import EARNS
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES
from hyster_ilp.logic.terms import (
    OPPOSITE,
    Compare,
    Fn,
    Literal,
    Op,
    Term,
    Var,
    is_interval,
    lasting_part,
    plain_text,
    substituted,
    variables,
)
from hyster_ilp.scene.scene import Clock

RELATION_WORDS = {"<": "under ", "<=": "at most ", ">": "over ", ">=": "at least ", "=": "", "!=": "not "}
TIME_WORDS = {"<": "before ", "<=": "no later than ", ">": "after ", ">=": "no earlier than ", "=": "", "!=": "not "}
_BOOKKEEPING = {("time", 1), ("object", 1), ("number", 1)}
_TIMES, _CONSECUTIVE = ("time", 3), Fn("consecutive")
_OWN_WORDS = (_TIMES, ("in_region", 3), ("named", 2))  # built in as logic, but not spelled out
_ROOTS = {"squared speed": "speed", "squared distance": "distance"}
_AGGREGATES = {"#count": "the number of", "#min": "the least of", "#max": "the greatest of"}  # any other is a sum
_OF_NOTHING: dict[Term, str] = {
    Fn("#inf"): "minus infinity",
    Fn("#sup"): "infinity",
}
_THEN = Var("#then")  # a time at which an operator looks


@dataclass(frozen=True)
class Sentence:
    event: str  # its name in labels and output; empty for a rule about a fluent
    text: str
    where: str


def sentences(clauses: Clauses, units: Units) -> list[Sentence]:
    """One for each rule about an event, a fluent or a scorecard. Helpers are spelled out where they are used."""
    words, label = Words(clauses, units), clauses.rules.assumptions.label
    found = []
    for clause in clauses.stated:
        if text := words.rule(clause):
            events = [clause.event.name] if clause.event else clauses.events_scored_by(clause)
            found += [Sentence(label(event), text, clause.where) for event in events] or [
                Sentence("", text, clause.where)
            ]
    return found


def deciding_step(window: Operation, negated: bool) -> str:
    """Which of a window's steps has the last word."""
    if window.name == "for_share":
        return f"at the edge of its best {window.number('share') / 10:g}%"
    return "at its best" if (window.name == "sometime") != negated else "at its worst"


@dataclass(frozen=True)
class Words:
    """Times are counted from the event's own. With a clock, they are the user's frames, and `now` goes unsaid."""

    clauses: Clauses
    units: Units
    clock: Clock | None = None
    now: int | None = None
    names: Mapping[str, str] = field(default_factory=dict)  # what to call objects, if not by their ids
    pair: frozenset[Term] = frozenset()  # the two objects that "their" stands for
    context: Body = ()  # the conditions around those being put into words
    spans: Mapping[Var, Span] = field(default_factory=dict)
    reckoned: frozenset[Var] = frozenset()  # those of the spans that the innermost body gave
    values: Mapping[Var, Term] = field(default_factory=dict)
    first: Fn | None = None  # the helper that was spelled out first, if it can be referred to
    called: str = "the above"  # the words that refer to it
    quantifier: str = "at some time"

    def rule(self, clause: Clause) -> str:
        head, body, spans = clause.head, clause.body, dict[Var, Span]()
        if head.signature == HAPPENS:
            event, time = head.args
            spread(self._resolved(time), THE_EVENTS_TIME, spans)
            opening = f"{self._happening(event, 'happens', 'starts', 'ends')}{self.when(time) * (not spans)} when"
            if clause.event and (lasting := self.clauses.lasts_while(clause.event.signature)):
                if isinstance(event, Fn) and event.name == "end":
                    return ""
                opening, body = f"{self.event(clause.event)} lasts while", lasting.body
        elif head.signature == EARNS:
            card, _, points, time = head.args
            spread(self._resolved(time), THE_EVENTS_TIME, spans)
            opening = f"{self.event(card)} {self.earning(points)} when"
        elif head.signature == INITIALLY:
            opening = f"{self.event(head.args[0])} holds from the start if"
        elif head.signature in (INITIATES, TERMINATES):
            effect = "true" if head.signature == INITIATES else "false"
            opening = f"{self.event(head.args[0])} makes {self.event(head.args[1])} {effect} if"
        else:
            return ""
        pair = frozenset(subject.args if isinstance(subject := clause.event or head.args[0], Fn) else ())
        conditions = replace(self, spans=spans, context=(Literal(head),), pair=pair).conditions(body)
        if not conditions:
            return opening.rpartition(" ")[0] + (" at every step." if spans else ".")
        return f"{opening} {_joined(conditions)}."

    def around(self, clause: Clause, context: Body) -> "Words":
        """For conditions within a rule about an event."""
        spans: dict[Var, Span] = {}
        spread(self._resolved(clause.head.args[-1]), THE_EVENTS_TIME, spans)
        return replace(self, spans=spans).inside(context)

    def earning(self, points: Term) -> str:
        if not isinstance(number := self._resolved(points), int):
            return f"earns {self.term(points)} points"
        return f"{'loses' if number < 0 else 'earns'} {abs(number)} point{'s' * (abs(number) != 1)}"

    def inside(self, body: Body) -> "Words":
        context, spans = (*self.context, *body), dict(self.spans)
        equalities = [(item.left, item.right) for item in body if isinstance(item, Compare) and item.operator == "="]
        steps = [atom.args[-2:] for atom in positive_atoms(body) if _is_next(atom)]
        equalities += [(later, Op("+", (earlier, 1))) for earlier, later in steps]
        for one, other in equalities * len(equalities):
            for term, known in ((one, other), (other, one)):
                if span := span_of(self._resolved(known), spans):
                    spread(self._resolved(term), span, spans)
        values = {**meanings(body, self.clauses), **self.values}
        return replace(self, context=context, spans=spans, reckoned=frozenset(spans.keys() - self.spans), values=values)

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
        if is_interval(right) and isinstance(right, Op):
            bound = " to ".join(self.value(end, self.units.of_term(left)) for end in right.args)
            return f"{self.quantity(left)} is from {bound}"
        predicate = f"is {RELATION_WORDS[comparison.operator]}{self.value(right, self.units.of_term(left))}"
        if isinstance(left, Fn) and quantities_in(left) and self.quantifier in self._time_of(left):
            return f"{self.quantity(left, timed=False)} {predicate}{self._time_of(left)}"
        return f"{self.quantity(left)} {predicate}"

    def value(self, term: Term, unit: Unit) -> str:
        """Of a term as the rule has it."""
        return self.found(number if isinstance(number := self._resolved(term), int) else term, unit)

    def found(self, value: Term, unit: Unit) -> str:
        """Of a value from the scene, which is never the name of a constant."""
        return unit.text(value) if isinstance(value, int) else _OF_NOTHING.get(value) or self.quantity(value)

    def quantity(self, term: Term, timed: bool = True) -> str:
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
            return (
                f"{score} averaged {self.window(operation)}" if operation.offsets[1:] else score + self._step(operation)
            )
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
            return f"{self.object(args[0])} is {no}in view{self.when(args[1])}"
        if atom.signature == ("in_region", 3):
            return f"{self.object(args[0])} is {no}in the region {self.term(args[1])}{self.when(args[2])}"
        if atom.signature == ("named", 2):
            return f"{self.object(args[0])} is {no}named {self.term(args[1])}"
        if atom.signature == ("time", 1):
            return f"the scene has {'a' if true else 'no'} sample{self.when(args[0])}"
        if atom.signature == HAPPENS:
            verbs = ("happens", "starts", "ends") if true else ("does not happen", "does not start", "does not end")
            return self._happening(args[0], *verbs) + self.when(args[1])
        if atom.signature == HOLDS:
            if past := self.only_cause(args[0]):
                return f"{self.event(past)} has {no}happened before{self.when(args[1])}"
            return f"{self.event(args[0])} {'holds' if true else 'does not hold'}{self.when(args[1])}"
        if asked := as_relation(atom):
            verb = ("is " if true else "is not known to be ") + "other than " * asked.negated
            return f"{self.relation(atom)} {verb}{self.term(asked.relation)}{self.when(asked.time)}"
        if atom.signature == _TIMES:
            return f"{self.quantity(args[1])} is {no}{self.term(args[0])} {self.quantity(args[2])}"
        if (operation := self.clauses.operation(atom)) and operation.name != "points":
            return self._operator(operation, true)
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

    def when(self, time: Term) -> str:
        """With a space before it, or empty."""
        span = span_of(self._resolved(time), self.spans)
        if span is None:
            if isinstance(time, Var) and time.anonymous:
                return " at some time"
            return f" at {self.term(time)}" if variables(time) else ""
        if span.low < span.high:
            return f" {self.quantifier} {self._stretch(span)}"
        if not span.nows:
            return "" if span.low == self.now else f" at {self._moment(span.low)}"
        return f" {self._offset(span.low)}" if span.low else ""

    def object(self, term: Term) -> str:
        if isinstance(term, Fn) and term.signature == ("center", 1):
            return f"the centre of {self.object(term.args[0])}"
        return self.names.get(text := self.term(term), text)

    def event(self, term: Term) -> str:
        if not isinstance(term, Fn):
            return self.term(term)
        if part := lasting_part(term):
            return f"the {term.name} of {self.event(part)}"
        objects = (", " if self.names else ",").join(map(self.object, term.args))
        return self.clauses.rules.assumptions.label(term.name) + f"({objects})" * bool(term.args)

    def term(self, term: Term) -> str:
        if isinstance(term, Var):
            return "Other" if term.anonymous else term.name.partition("#")[0].lstrip("_")
        if isinstance(term, Fn) and term.args:
            return f"{term.name}({','.join(map(self.term, term.args))})"
        if isinstance(term, Op):
            return term.operator.join(map(self.term, term.args)) if term.args[1:] else str(term)
        return plain_text(term)

    # ---- Operators and aggregates

    def _operator(self, operation: Operation, true: bool) -> str:
        name, no, when = operation.name, "" if true else "not ", self.when(operation.time)
        if name in WINDOWS:
            return self._throughout(operation, true)
        if name in PEAKS:
            both = _joined([self._then(operation, "condition"), self.peak(operation)])
            return both if true else f"it is not so that ({both})"
        if name == "during":
            return f"{self.event(operation.arguments['fluent'])} is {no}under way{when}"
        if name == "bout":
            return f"{'a' if true else 'no'} bout is under way{when} that {self.bout(operation)}"
        event, found = operation.arguments["event"], operation.arguments["result"]
        kind = (
            self.event(Fn(part.name if (part := lasting_part(event)) else event.name)) if isinstance(event, Fn) else ""
        )
        kind = f"{event.name} of {kind}" if isinstance(event, Fn) and part else kind
        at = "" if isinstance(found, Var) and found.anonymous else self.when(found)
        which = "next {} after" if name == "next_event" else "last {} before"
        return f"the {which.format(kind)} {self._time(operation.time)} is {no}{self.event(event)}{at}"

    def _then(self, operation: Operation, role: str) -> str:
        """One of its conditions, with the time left unsaid."""
        part = operation.part(role, _THEN)
        if self._is_the_first(part):
            return f"{self.called} holds"
        texts = replace(self, spans={**self.spans, _THEN: THE_EVENTS_TIME}).conditions((Literal(part),))
        inner = self.clauses.operation(part)
        is_plain = len(texts) == 1 and not texts[0].startswith("either ") and not (inner and inner.name != "during")
        return texts[0] if is_plain else f"({_joined(texts)})" if texts else "there is a sample"

    def _throughout(self, operation: Operation, true: bool) -> str:
        condition, name = self._then(operation, "condition"), operation.name
        if not operation.offsets[1:]:
            return f"{'' if true else 'it is not so that '}{condition}{self._step(operation)}"
        if name == "for_share":
            how = f"for {'at least' if true else 'less than'} {operation.number('share') / 10:g}% of the time"
        elif name == "sometime":
            how = "at some time" if true else "at no time"
        else:
            how, condition = "all the time", condition if true else f"it is not so that {condition}"
        return f"{condition} {how} {self.window(operation)}"

    def peak(self, operation: Operation) -> str:
        measured = self.quantity(quantity_of(operation.part("quantity", operation.time), self.clauses))
        extreme = "greatest" if operation.name == "peak" else "least"
        return f"{measured} is the {extreme} of such moments {self.window(operation)}"

    def bout(self, operation: Operation) -> str:
        least, gap = operation.number("least"), operation.number("gap")
        parts = [f"starts when {self._then(operation, 'condition')}", f"ends when {self._then(operation, 'ending')}"]
        parts += [f"bridges gaps of up to {self.units.duration(gap)}"] * (gap > 0)
        return _joined(parts + [f"lasts at least {self.units.duration(least)}"] * (least > 1))

    def window(self, operation: Operation) -> str:
        offsets, time = Span(0, operation.offsets.start, operation.offsets.stop - 1), operation.time
        if (span := span_of(self._resolved(time), self.spans)) and span.low == span.high:
            return self._stretch(span.plus(offsets))
        return f"{self._stretch(THE_EVENTS_TIME.plus(offsets))}, counted{self.when(time)}"

    def _step(self, operation: Operation) -> str:
        """For a window of one step."""
        offset = operation.offsets.start
        return self.when(Op("+", (operation.time, offset)) if offset else operation.time)

    def _aggregate(self, total: Aggregate) -> str:
        kinds = []
        for element in total.elements:
            body = cast(Body, element.condition)
            inner, terms = self.inside(body), element.terms[: None if total.function == "#count" else 1]
            what = ",".join(inner.quantity(substituted(term, inner.values)) for term in terms)
            conditions = _joined(self.conditions(body))
            kinds.append(what + f" for which {conditions}" * bool(conditions))
        return f"{_AGGREGATES.get(total.function, 'the sum of')} ({'; and '.join(kinds)})"

    # ---- Helper predicates

    def _one_of(self, options: Sequence[Body]) -> list[str]:
        if len(options) == 1:
            return self.conditions(options[0])
        cores = [self._core(option) for option in options]
        if len(cores) == 2 and all(len(core) == 1 for core in cores):
            one, other = (positive_atoms(core) for core in cores)
            if one and other and one[0].name == other[0].name and one[0].args[1::-1] == other[0].args[:2]:
                pair = " and ".join(map(self.object, one[0].args[:2]))
                return [f"{_joined(self.conditions(options[0]))} (with {pair} in either order)"]
        alternatives = [_joined(self.conditions(option)) for option in options]
        return ["either " + "; or ".join(alternatives)] if all(alternatives) else []

    def _is_the_first(self, atom: Fn) -> bool:
        """Whether it is the helper that was spelled out first, at whatever time."""
        return bool(atom.args and self.first and (self.first.name, self.first.args[:-1]) == (atom.name, atom.args[:-1]))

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
        conditions = _joined(self.conditions(tuple(item for item in body if not (others and _is_view(item)))))
        if others:
            yield f"there is no other object {' or '.join(map(self.term, others))} for which {conditions}"
        elif conditions.count(" is ") == 1 and not re.search(r"\b(not|either|time|holds?|happens?)\b", conditions):
            yield conditions.replace(" is ", " is not ")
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
            terms = (self._resolved(term) for item in body if isinstance(item, Literal) for term in item.atom.args)
            for span in (span_of(term, inner.spans) for term in terms):
                if span and span.low < span.high:
                    return f"at its worst {self._stretch(span)}, "
            if self._others(body):
                return "at its worst over all other objects, "
        return ""

    # ---- Small words

    def _goes_unsaid(self, comparison: Compare) -> bool:
        """Whether it gives a time its range, which `when` says, or only tells two objects apart."""
        own = variables(comparison.left, comparison.right)
        if comparison.operator == "=" or not own:
            return not own or any(var in self.reckoned or var in self.values for var in own)
        timed = self.clauses.times_in(self.context).union(self.spans)
        return is_bookkeeping(comparison) and timed.isdisjoint(own)

    def _resolved(self, term: Term) -> Term:
        return value_of(self.clauses.rules.resolve(term), {})

    def _time_of(self, quantity: Fn) -> str:
        measure = self.clauses.measures.get(quantity.name[1:])
        return "" if measure and measure.steady else self.when(quantity.args[0])

    def _happening(self, event: Term, happens: str, starts: str, ends: str) -> str:
        if isinstance(event, Fn) and (part := lasting_part(event)):
            return f"{self.event(part)} {starts if event.name == 'start' else ends}"
        return f"{self.event(event)} {happens}"

    def only_cause(self, fluent: Term) -> Fn | None:
        """The event, if the fluent does nothing but remember that it happened."""
        if not isinstance(fluent, Fn) or fluent.signature in self.clauses.rules.lasting:
            return None
        heads = [
            clause.head
            for predicate in (INITIATES, TERMINATES, INITIALLY)
            for clause in self.clauses.by_head.get(predicate, ())
            if not isinstance(own := clause.head.args[-1], Fn) or own.signature == fluent.signature
        ]
        causes = {head.args[0].name if isinstance(head.args[0], Fn) else "" for head in heads}
        if len(causes) != 1 or any(head.signature != INITIATES for head in heads):
            return None
        cause, effect = heads[0].args
        same = isinstance(cause, Fn) and isinstance(effect, Fn) and cause.args == effect.args
        return Fn(causes.pop(), fluent.args) if same else None

    def _time(self, time: Term) -> str:
        if isinstance(time, int):
            return self._moment(time)
        return self.when(time).removeprefix(" at").strip() or "this moment"

    def _moment(self, time: int) -> str:
        if self.clock:
            return f"frame {self.clock.frame(time)}"
        return f"{self.units.duration(time)} after " * bool(time) + "the start"

    def _offset(self, steps: int) -> str:
        return f"{self.units.duration(abs(steps))} {'earlier' if steps < 0 else 'later'}"

    def _stretch(self, span: Span) -> str:
        low, high, duration = span.low, span.high, self.units.duration
        if not span.nows:
            last = self.clock.count - 1 if self.clock else high
            return f"from {self._moment(max(low, 0))} to {self._moment(min(high, last))}"
        if low == -high:
            return f"within {duration(high)}"
        if low < 0 and high in (-1, 0):
            return f"in the last {duration(-low)}"
        if low in (0, 1):
            return f"in the next {duration(high)}"
        return f"from {self._offset(low)} to {self._offset(high)}"


def is_bookkeeping(item: Item) -> bool:
    """Whether it only gives a time its range, or tells objects apart."""
    if isinstance(item, Literal):
        return (item.atom.signature in _BOOKKEEPING or _is_next(item.atom)) and not item.negated
    both_variables = isinstance(item.left, Var) and isinstance(item.right, Var)
    is_sum = any(isinstance(side, Op) and side.operator in ("+", "-", "..") for side in (item.left, item.right))
    return both_variables or (item.operator == "=" and is_sum)


def _is_next(atom: Fn) -> bool:
    return atom.signature == ("next_time", 2) or (atom.signature == _TIMES and atom.args[0] == _CONSECUTIVE)


def _is_view(item: Item) -> bool:
    return isinstance(item, Literal) and not item.negated and item.atom.name == "on_camera"


def _is_sum(part: Term, whole: Op) -> bool:
    return isinstance(part, Op) and len(part.args) == 2 and whole.operator != "abs"


def _joined(parts: Sequence[str]) -> str:
    return ", ".join([*parts[:-1], f"and {parts[-1]}"]) if parts[2:] else " and ".join(parts)
