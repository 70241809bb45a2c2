"""A proof as lines for a person: each condition, with its measured value against its threshold."""

from collections.abc import Callable, Iterator
from dataclasses import dataclass, replace

from hyster_ilp.explanation.clauses import Binding, bound, substituted
from hyster_ilp.explanation.proofs import FAILS, ProvableRules, Step
from hyster_ilp.explanation.quantities import (
    MIRRORED,
    OPPOSITE,
    ORDERINGS,
    comparison_in,
    quantities_in,
    values_in,
)
from hyster_ilp.explanation.sentences import RELATION_WORDS, Words, is_bookkeeping
from hyster_ilp.logic.ground import is_true
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS
from hyster_ilp.logic.terms import Compare, Fn, Literal, Term, Var, is_ground, variables

_JUST_PAST = {"<": 1, "<=": 0, ">=": 0, ">": -1}


@dataclass(frozen=True)
class Condition:
    """`value` and `threshold` are in the user's units. `needed` is the rule's own integer."""

    holds: bool
    text: str
    value: float | None = None
    threshold: float | None = None
    constant: str = ""  # the threshold's name
    needed: int | None = None  # the nearest threshold under which a failed condition would hold

    def __str__(self) -> str:
        return f"{'ok' if self.holds else 'NO'}  {self.text}"


@dataclass(frozen=True)
class Lines:
    """A proof's conditions, with those of its helper predicates in their place."""

    program: ProvableRules
    words: Words
    actual_relation: Callable[[Fn], str]

    def of(self, step: Step, constants: Binding) -> Iterator[Condition]:
        """`constants` has the names of the thresholds that the step's clause was given as arguments."""
        if step.clause is None:
            return
        values = self.program.meanings(step.clause)
        given = {**{var: own for var, own in step.binding.items() if var not in values}, **constants}
        context = tuple(bound(item, step.binding) for item in step.clause.body)
        words = replace(self.words, context=context)
        for own in step.because:
            if own.written is None:
                continue
            if comparison := comparison_in(own.written, values):
                yield self._compared(own, bound(comparison, given), False)
            elif isinstance(own.claim, Compare):
                if not own.holds or not is_bookkeeping(own.written):
                    yield self._compared(own, bound(own.written, constants), False)
            elif own.claim.negated:
                yield from self._negation(own, own.claim.atom, words, constants)
            else:
                yield from self._positive(own, own.claim.atom, words, constants)

    def _positive(self, step: Step, atom: Fn, words: Words, constants: Binding) -> Iterator[Condition]:
        clauses = self.program.clauses
        gives_values = isinstance(step.written, Literal) and any(
            isinstance(value, Var) for value, _ in values_in(step.written.atom, clauses)
        )
        if is_bookkeeping(step.claim):
            if not step.holds:
                yield Condition(
                    False, words.atom(atom, False) if atom.args[1:] == () else "the scene has no next sample"
                )
        elif gives_values:
            if not step.holds:
                yield Condition(False, words.atom(atom, False))
        elif not step.holds and (asked := as_relation(atom)) and (actual := self.actual_relation(atom)):
            wanted = f"{'not ' * asked.negated}be {words.term(asked.relation)}"
            yield Condition(False, f"{words.relation(atom)}{words.when(asked.time)} is {actual}, but must {wanted}")
        elif step.clause and step.clause.body and clauses.is_helper(atom):
            if step.clause.is_choice:
                yield Condition(step.holds, f"{words.term(atom)} is {'' if step.holds else 'not '}chosen")
            yield from self.of(step, self._passed(step, constants))
        else:
            values = "".join(f", with {own}" for own in self._counts(step)) if atom.name in clauses.aggregates else ""
            yield Condition(step.holds, words.atom(atom, step.holds) + values + self._since(step))

    def _counts(self, step: Step) -> Iterator[str]:
        if isinstance(step.written, Literal) and isinstance(step.claim, Literal):
            pairs = zip(step.written.atom.args, step.claim.atom.args, strict=True)
            if known := [f"{name} = {self.words.object(value)}" for name, value in pairs if is_ground(value)]:
                yield ", ".join(known)

    def _negation(self, step: Step, atom: Fn, words: Words, constants: Binding) -> Iterator[Condition]:
        inner = step.because[0] if step.because else None
        if not self.program.clauses.is_helper(atom):
            yield Condition(step.holds, words.atom(atom, not step.holds) + (self._since(inner) if inner else ""))
            return
        written = step.written.atom if isinstance(step.written, Literal) else atom
        if inner and (meaning := comparison_in(Literal(written), {})):
            given = {var: own for var, own in zip(written.args, atom.args, strict=True) if isinstance(var, Var)}
            yield self._compared(inner, bound(meaning, {**given, **constants}), flipped=True)
            return
        repeats = self.program.clauses.only_repeats(atom, words.context)
        if not repeats and (decisive := self._decisive(step, constants, False)):
            yield replace(decisive, holds=step.holds, text=(words.among(atom) or f"not {atom.name}: ") + decisive.text)
        elif text := " and ".join(words.condition(step.claim)):
            yield Condition(step.holds, text if step.holds else f"it needs that {text}")

    def _decisive(self, step: Step, constants: Binding, flipped: bool) -> Condition | None:
        """The comparison that is nearest to turning the step, within a negation."""
        if isinstance(step.claim, Literal) and step.claim.negated:
            inner = replace(step.because[0], written=step.written) if step.because else None
            return self._decisive(inner, constants, not flipped) if inner else None
        if step.clause is None or not (own := [one for one in step.because if one.holds == step.holds]):
            return None
        nearest = (min if step.holds else max)(own, key=lambda one: one.margin)
        if nearest.margin >= FAILS or nearest.written is None:
            return None
        values, constants = self.program.meanings(step.clause), self._passed(step, constants)
        if comparison := comparison_in(nearest.written, values):
            given = {**{var: one for var, one in step.binding.items() if var not in values}, **constants}
            return self._compared(nearest, bound(comparison, given), flipped)
        return self._decisive(nearest, constants, flipped)

    def _passed(self, step: Step, constants: Binding) -> dict[Var, Term]:
        if step.clause is None or not isinstance(step.written, Literal):
            return {}
        arguments = (substituted(arg, constants) for arg in step.written.atom.args)
        pairs = zip(step.clause.head.args, arguments, strict=True)
        return {var: own for var, own in pairs if isinstance(var, Var) and self._name(own)}

    def _name(self, term: Term) -> str:
        return term.name if isinstance(term, Fn) and term.name in self.program.clauses.rules.constants else ""

    def _compared(self, step: Step, meaning: Compare | Literal, flipped: bool) -> Condition:
        """With `flipped`, the rule needs the comparison to fail."""
        assert isinstance(meaning, Compare)
        words, claim = self.words, step.claim
        if isinstance(claim, Literal):  # one of Rules 6 to 9, whose own comparison has the value
            parts = [
                own.claim for own in step.because if isinstance(own.claim, Compare) and own.claim.operator in ORDERINGS
            ]
            if not parts:
                return Condition(flipped, f"{words.quantity(meaning.left)} is not known")
            claim = parts[0]
        if claim.operator != meaning.operator:
            claim = Compare(claim.right, MIRRORED[claim.operator], claim.left)
        value, limit = claim.left, claim.right
        relation = OPPOSITE[meaning.operator] if flipped else meaning.operator
        holds, unit = is_true(value, relation, limit), words.units.of_term(meaning.left)
        subject = words.quantity(meaning.left)
        if not (isinstance(value, int) and isinstance(limit, int) and relation in ORDERINGS):
            wanted = f"{RELATION_WORDS[relation]}{words.value(limit, unit)}"
            return Condition(
                holds, f"{subject} is {words.value(value, unit)}, {'as it' if holds else 'but'} must be {wanted}"
            )

        digits = next((own for own in range(3, 10) if unit.text(value, own) != unit.text(limit, own)), 3)
        name, real, threshold = self._name(meaning.right), float(unit.real(value)), float(unit.real(limit))
        is_fixed = not quantities_in(meaning.right) and not variables(meaning.right)
        source = f"{name} = {limit}" if name else "" if is_fixed else words.quantity(meaning.right)
        text = f"{subject} is {unit.text(value, digits)}, {'' if holds else 'but must be '}"
        text += f"{RELATION_WORDS[relation]}{unit.text(limit, digits)}" + f" ({source})" * bool(source)
        needed = value + _JUST_PAST[relation] if is_fixed and not holds else None
        if not holds:
            text += f": off by {unit.written(abs(real - threshold))}" + f"; {needed} would pass" * bool(name)
        return Condition(holds, text, real, threshold, name, needed)

    def _since(self, step: Step) -> str:
        if not (isinstance(step.claim, Literal) and step.claim.atom.signature == HOLDS and step.because):
            return ""
        origin = step.because[0].claim
        if not isinstance(origin, Literal) or step.clause:
            return ""
        if origin.atom.signature != HAPPENS:
            return ", since the start"
        event, time = origin.atom.args
        cause = "" if self.words.only_cause(step.claim.atom.args[0]) else f" since {self.words.event(event)}"
        return f",{cause}{replace(self.words, now=None).when(time)}"
