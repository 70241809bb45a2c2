"""Rules and their conditions in plain words, in the user's units."""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace

from hyster_ilp.explanation.clauses import Body, Clause, Clauses, Item, is_interval, positive_atoms, terms_of
from hyster_ilp.explanation.quantities import (
    OPPOSITE,
    ORDERINGS,
    Unit,
    Units,
    comparison_in,
    is_attribute,
    meanings,
    quantities_in,
    values_in,
)
from hyster_ilp.explanation.spans import THE_EVENTS_TIME, Span, span_of, spread
from hyster_ilp.logic.ground import value_of
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS, INITIALLY, INITIATES, TERMINATES, Statement, lasting_part
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, Var, plain_text, variables
from hyster_ilp.scene.scene import Clock
from hyster_ilp.space import MEASURES

RELATION_WORDS = {"<": "under ", "<=": "at most ", ">": "over ", ">=": "at least ", "=": "", "!=": "not "}
_BOOKKEEPING = {("time", 1), ("object", 1), ("number", 1)}
_TIMES, _CONSECUTIVE = ("time", 3), Fn("consecutive")
_OWN_WORDS = (_TIMES, ("in_region", 3), ("named", 2))  # built in as logic, but not spelled out
_ROOTS = {"squared speed": "speed", "squared distance": "distance"}


@dataclass(frozen=True)
class Sentence:
    event: str  # its name in labels and output; empty for a rule about a fluent
    text: str
    where: str


def sentences(clauses: Clauses, units: Units) -> list[Sentence]:
    """One for each rule about an event or a fluent. Helper predicates are spelled out where they are used."""
    rules, found = clauses.rules, []
    words, places = Words(clauses, units), {rule.where for rule in rules.statements}
    for clause in clauses.all:
        if clause.where in places and (text := words.rule(clause)):
            name = rules.assumptions.label(clause.event.name) if clause.event else ""
            found.append(Sentence(name, text, clause.where))
    return found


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
    said: Body = ()  # within a negation, the conditions that come before it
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
                opening, body = f"{self.event(lasting[0])} lasts while", (Literal(lasting[1]),)
        elif head.signature == INITIALLY:
            opening = f"{self.event(head.args[0])} holds from the start if"
        elif head.signature in (INITIATES, TERMINATES):
            effect = "true" if head.signature == INITIATES else "false"
            opening = f"{self.event(head.args[0])} makes {self.event(head.args[1])} {effect} if"
        else:
            return ""
        pair = frozenset(clause.event.args if clause.event else ())
        conditions = replace(self, spans=spans, context=(Literal(head),), pair=pair).conditions(body)
        if not conditions:
            return opening.rpartition(" ")[0] + (" at every step." if spans else ".")
        return f"{opening} {_joined(conditions)}."

    def around(self, statement: Statement) -> "Words":
        """For a rule on its own. A helper's time is taken to be its last argument, as an event's is."""
        spans: dict[Var, Span] = {}
        for time in statement.heads[0].args[-1:]:
            spread(self._resolved(time), THE_EVENTS_TIME, spans)
        return replace(self, spans=spans).inside(tuple(statement.conditions))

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
        inner = self.inside(body)
        texts = list(dict.fromkeys(text for item in body for text in inner.condition(item)))
        return [f"({text})" if texts[1:] and text.startswith("either ") else text for text in texts]

    def condition(self, item: Item) -> list[str]:
        """Nothing for one that only names a value or orders objects."""
        if comparison := comparison_in(item, dict(self.values)):
            return [self.comparison(comparison)]
        if isinstance(item, Compare):
            return [] if self._goes_unsaid(item) else [self.comparison(item)]
        atom = item.atom
        if is_bookkeeping(Literal(atom)):
            return [self.atom(atom, False)] * item.negated
        if item.negated and (comparison := comparison_in(Literal(atom), {})):
            return [self.comparison(replace(comparison, operator=OPPOSITE[comparison.operator]))]
        given = list(values_in(atom, self.clauses))
        if given and not item.negated and all(isinstance(value, Var) for value, _ in given):
            known = ((meaning, self.values.get(value, meaning)) for value, meaning in given if isinstance(value, Var))
            return [self.comparison(Compare(own, "=", first)) for own, first in known if own != first]
        if not item.negated and (again := self._again(atom)):
            return [again]
        if not given and self.clauses.is_definition(atom) and atom.signature not in _OWN_WORDS:
            options = list(self.clauses.instances(atom))
            return self._none_of(atom, options) if item.negated else self._one_of(options)
        return [self.atom(atom, not item.negated)]

    def comparison(self, comparison: Compare) -> str:
        left, right = comparison.left, comparison.right
        if is_interval(right) and isinstance(right, Op):
            bound = " to ".join(self.value(end, self.units.of_term(left)) for end in right.args)
            return f"{self.quantity(left)} is from {bound}"
        predicate = f"is {RELATION_WORDS[comparison.operator]}{self.value(right, self.units.of_term(left))}"
        if isinstance(left, Fn) and quantities_in(left) and self.quantifier in self._time_of(left):
            return f"{self.quantity(left, timed=False)} {predicate}{self._time_of(left)}"
        return f"{self.quantity(left)} {predicate}"

    def value(self, term: Term, unit: Unit) -> str:
        number = self._resolved(term)
        return unit.text(number) if isinstance(number, int) else self.quantity(term)

    def quantity(self, term: Term, timed: bool = True) -> str:
        if isinstance(term, Op):
            parts = [f"({self.quantity(arg)})" if _is_sum(arg, term) else self.quantity(arg) for arg in term.args]
            if len(parts) == 2:
                return f" {term.operator} ".join(parts)
            return f"|{parts[0]}|" if term.operator == "abs" else term.operator + parts[0]
        if not isinstance(term, Fn) or not quantities_in(term):
            return "the step" if isinstance(term, Var) and self.spans.get(term) == THE_EVENTS_TIME else self.term(term)
        name, subjects = term.name[1:], term.args[1:]
        measure = MEASURES.get(name)
        objects = [self.object(own) for own in subjects[: measure.objects if measure else None]]
        parts = list(map(self.term, subjects[len(objects) :]))
        if name == "region_distance":
            objects += parts
        else:  # the body parts belong to the objects in turn, or all to the only one
            objects *= len(parts) if parts and len(objects) == 1 else 1
            objects[: len(parts)] = [f"{whose}'s {part}" for whose, part in zip(objects, parts, strict=False)]
        mutual = len(objects) == 2 and (measure is None or measure.symmetric or "distance" in name)
        whose = f" between {' and '.join(objects)}" if mutual else f" of {' to '.join(objects)}" * bool(objects)
        noun, when = _ROOTS.get(name, name).replace("_", " "), self._time_of(term) * timed
        return f"their {noun}{when}" if mutual and self.pair == set(subjects) else f"the {noun}{whose}{when}"

    def atom(self, atom: Fn, true: bool) -> str:
        """That it is so, or that it is not."""
        name, args, no = atom.name, atom.args, "" if true else "not "
        if atom.signature == ("on_camera", 2):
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
        if name in self.clauses.aggregates:
            return f"{'' if true else 'it is not so that '}{self.clauses.aggregates[name]}"
        for value, meaning in values_in(atom, self.clauses):
            if variables(value) or (not true and not is_attribute(atom, self.clauses) and name not in MEASURES):
                return f"{self.quantity(meaning)} is {no}known"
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
            return "X" if term.anonymous else term.name.partition("#")[0]
        if isinstance(term, Fn) and term.args:
            return f"{term.name}({','.join(map(self.term, term.args))})"
        if isinstance(term, Op):
            return term.operator.join(map(self.term, term.args)) if term.args[1:] else str(term)
        return plain_text(term)

    # ---- Helper predicates

    def _one_of(self, options: Sequence[Body]) -> list[str]:
        if len(options) == 1:
            return self.conditions(options[0])
        cores = [_core(option) for option in options]
        if len(cores) == 2 and all(len(core) == 1 for core in cores):
            one, other = (positive_atoms(core) for core in cores)
            if one and other and one[0].name == other[0].name and one[0].args[1::-1] == other[0].args[:2]:
                pair = " and ".join(map(self.object, one[0].args[:2]))
                return [f"{_joined(self.conditions(options[0]))} (with {pair} in either order)"]
        alternatives = [_joined(self.conditions(option)) for option in options]
        return ["either " + "; or ".join(alternatives)] if all(alternatives) else []

    def _none_of(self, atom: Fn, options: Sequence[Body]) -> list[str]:
        if self.clauses.repeats(atom, self.context) and (text := self._no_repeat(atom, options)):
            return [text]
        negation = Literal(atom, negated=True)
        said = self.context[: self.context.index(negation)] if negation in self.context else ()
        return [text for option in options for text in replace(self, said=said)._not(option)]

    def _again(self, atom: Fn) -> str:
        """For the only helper that has been spelled out so far, at another time."""
        helpers = [own for own in positive_atoms(self.said) if self.clauses.is_definition(own)]
        same = [(own.name, own.args[:-1]) for own in helpers] == [(atom.name, atom.args[:-1])]
        return f"the above also holds{when}" if same and atom.args and (when := self.when(atom.args[-1])) else ""

    def _not(self, body: Body) -> Iterator[str]:
        inner, core = self.inside(body), _core(body)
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
        known = variables(*(term for item in self.context for term in terms_of(item)))
        subjects = [own for value in quantities_in(*meanings(body, self.clauses).values()) for own in value.args[1:]]
        subjects += [atom.args[0] for atom in positive_atoms(body) if atom.name in ("on_camera", "object")]
        subjects += [own for atom in positive_atoms(body) if (asked := as_relation(atom)) for own in asked.objects]
        return [var for var in variables(*subjects) if var not in known or var.anonymous]

    def among(self, atom: Fn) -> str:
        """What a negated helper ranges over, as the opening of a remark on the case that decides it."""
        for body in self.clauses.instances(atom):
            inner = self.inside(body)
            terms = (self._resolved(term) for item in body if isinstance(item, Literal) for term in item.atom.args)
            for span in (span_of(term, inner.spans) for term in terms):
                if span and span.low < span.high:
                    return f"at its worst {self._stretch(span)}, "
            if self._others(body):
                return "at its worst over all other objects, "
        return ""

    def _no_repeat(self, atom: Fn, options: Sequence[Body]) -> str:
        """The ways of keeping one time of several: the first, the first in a while, or the best."""
        signs = {own.signature: own for own in positive_atoms(self.context) if self.clauses.is_helper(own)}
        spans, rivalries = [], set()
        for body in [(Literal(atom),)] if atom.signature in signs else options:
            inner = self.inside(body)
            others = [own for own in positive_atoms(body) if own.signature in signs and own != signs[own.signature]]
            if len(others) != 1 or others[0].args[:-1] != signs[others[0].signature].args[:-1]:
                return ""
            if not (span := span_of(self._resolved(others[0].args[-1]), inner.spans)):
                return ""
            spans.append(span)
            for item in _core(body):
                if comparison := comparison_in(item, dict(inner.values)):
                    rival, own = comparison.left, comparison.right
                    if not (isinstance(rival, Fn) and isinstance(own, Fn) and rival.name == own.name):
                        return ""
                    is_less = (comparison.operator in ORDERINGS[:2]) == (rival.args[0] == others[0].args[-1])
                    rivalries.add(f"a {'smaller' if is_less else 'greater'} {own.name[1:].replace('_', ' ')}")
                elif not any(own.signature in signs or own.name in MEASURES for own in positive_atoms((item,))):
                    return ""
        span = Span(spans[0].nows, min(own.low for own in spans), max(own.high for own in spans))
        if len(rivalries) > 1:
            return ""
        when = f"at any time {self._stretch(span)}" if span.low < span.high else self._single(span)
        if rivalries:
            return f"no other such moment {self._stretch(span)} has {rivalries.pop()}"
        return f"this {'was' if span.high < (0 if span.nows else self.now or 0) else 'is'} not so {when}"

    # ---- Small words

    def _goes_unsaid(self, comparison: Compare) -> bool:
        """Whether it gives a time its range, which `when` says, or only tells two objects apart."""
        own = variables(comparison.left, comparison.right)
        if comparison.operator == "=" or not own:
            return not own or any(var in self.reckoned or var in self.values for var in own)
        counts = [atom for atom in positive_atoms(self.context) if atom.name in self.clauses.aggregates]
        return is_bookkeeping(comparison) and not any(var in self.spans or var in variables(*counts) for var in own)

    def _resolved(self, term: Term) -> Term:
        return value_of(self.clauses.rules.resolve(term), {})

    def _time_of(self, quantity: Fn) -> str:
        measure = MEASURES.get(quantity.name[1:])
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

    def _single(self, span: Span) -> str:
        return self._offset(span.low) if span.nows else f"at {self._moment(span.low)}"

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


def _core(body: Body) -> Body:
    compared = {side for item in body if isinstance(item, Compare) for side in (item.left, item.right)}
    measured = {atom.args[-1] for atom in positive_atoms(body) if atom.name in MEASURES} & compared
    return tuple(item for item in body if not is_bookkeeping(item) or measured.intersection(terms_of(item)))


def _is_next(atom: Fn) -> bool:
    return atom.signature == ("next_time", 2) or (atom.signature == _TIMES and atom.args[0] == _CONSECUTIVE)


def _is_view(item: Item) -> bool:
    return isinstance(item, Literal) and not item.negated and item.atom.name == "on_camera"


def _is_sum(part: Term, whole: Op) -> bool:
    return isinstance(part, Op) and len(part.args) == 2 and whole.operator != "abs"


def _joined(parts: Sequence[str]) -> str:
    return ", ".join([*parts[:-1], f"and {parts[-1]}"]) if parts[2:] else " and ".join(parts)
