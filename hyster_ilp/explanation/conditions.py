"""A proof as lines for a person: each condition, with its measured value against its threshold."""

from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass, replace
from typing import cast

from hyster_ilp.explanation.answers import SOME_TIME, Answers
from hyster_ilp.explanation.clauses import ORDERINGS, PEAKS, WINDOWS, Operation, bound, positive_atoms
from hyster_ilp.explanation.proofs import ProvableRules, Step
from hyster_ilp.explanation.quantities import FAILS, comparison_in, paper_rule, quantities_in, values_in
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.explanation.wording.naming import RELATION_WORDS, TIME_WORDS, is_bookkeeping
from hyster_ilp.explanation.wording.operators import deciding_step
from hyster_ilp.logic.ground import Binding, is_true, object_term
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.statements import HAPPENS, HOLDS
from hyster_ilp.logic.terms import MIRRORED, OPPOSITE, Compare, Fn, Literal, Term, Var, substituted, variables

_FEW_OBJECTS = 6  # in a scene with more, it is no news that some are out of view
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
    answers: Answers

    def of(self, step: Step, constants: Binding) -> Iterator[Condition]:
        """`constants` has the names of the thresholds that the step's clause was given as arguments."""
        if step.clause is None:
            return
        values = self.program.meanings(step.clause)
        given = {**{var: own for var, own in step.binding.items() if var not in values}, **constants}
        context = tuple(bound(item, step.binding) for item in step.clause.body)
        words = replace(self.words, context=context)
        clauses = self.program.clauses
        aggregates = filter(clauses.is_aggregate, positive_atoms(step.clause.body))
        totals = dict(pair for atom in aggregates for pair in values_in(atom, clauses))
        attributes = list(filter(clauses.is_attribute, positive_atoms(step.clause.body)))
        uses = Counter[Term](atom.args[-1] for atom in attributes if isinstance(atom.args[-1], Var))
        alike = [Literal(atom) for atom in attributes if uses[atom.args[-1]] > 1]  # as two of one team are
        for place, own in enumerate(step.because):
            if own.written is None:
                continue
            if comparison := comparison_in(own.written, values, clauses):
                yield self._compared(own, bound(comparison, given), False)
            elif isinstance(own.claim, Compare) and (total := totals.get(cast(Compare, own.written).left)):
                meaning = cast(Compare, bound(Compare(total, "=", own.claim.right), given))
                yield Condition(True, words.comparison(meaning)) if own.holds else self._compared(own, meaning, False)
            elif isinstance(own.claim, Compare):
                if own.holds and is_bookkeeping(own.written):
                    continue
                is_time = isinstance(own.written, Compare) and own.written.left in clauses.times_in(step.clause.body)
                yield self._timed(own) if is_time else self._compared(own, bound(own.written, constants), False)
            elif own.claim.negated:
                said = [one.claim for one in step.because[:place] if not is_bookkeeping(one.written or one.claim)]
                yield from self._negation(
                    own, own.claim.atom, words.after(*said) if len(said) == 1 else words, constants
                )
            elif own.holds and own.written in alike:
                yield Condition(True, words.atom(own.claim.atom, True))
            else:
                yield from self._positive(own, own.claim.atom, words, constants)

    def _positive(self, step: Step, atom: Fn, words: Words, constants: Binding) -> Iterator[Condition]:
        clauses = self.program.clauses
        gives_values = isinstance(step.written, Literal) and any(
            isinstance(value, Var) for value, _ in values_in(step.written.atom, clauses)
        )
        names_the_event = clauses.is_attribute(atom) and isinstance(atom.args[-1], Fn) and atom.args[-1] in words.pair
        if operation := clauses.operation(atom):
            yield from self._operator(step, atom, operation, words)
        elif is_bookkeeping(step.claim):
            if not step.holds:
                yield Condition(
                    False, words.atom(atom, False) if atom.args[1:] == () else "the scene has no next sample"
                )
        elif gives_values and not (step.holds and names_the_event):
            if not step.holds:
                yield Condition(False, words.atom(atom, False) + self._untracked(atom))
        elif not step.holds and (asked := as_relation(atom)) and (actual := self._actual_relation(atom)):
            wanted = f"{'not ' * asked.negated}be {words.term(asked.relation)}"
            yield Condition(False, f"{words.relation(atom)}{words.when(asked.time)} is {actual}, but must {wanted}")
        elif step.clause and step.clause.body and clauses.is_helper(atom):
            if step.clause.is_choice:
                yield Condition(step.holds, f"{words.term(atom)} is {'' if step.holds else 'not '}chosen")
            yield from self.of(step, self._passed(step, constants))
        else:
            remark = self._since(step) if step.holds else self._untracked(atom)
            yield Condition(step.holds, words.atom(atom, step.holds) + remark)

    def _part(self, step: Step, opening: str = "") -> Iterator[Condition]:
        """The lines for one of an operator's conditions."""
        assert isinstance(step.claim, Literal)
        for line in self._positive(step, step.claim.atom, self.words, {}):
            yield replace(line, text=opening + line.text)

    def _operator(self, step: Step, atom: Fn, operation: Operation, words: Words) -> Iterator[Condition]:
        name, because = operation.name, step.because
        if name == "points":
            yield from [] if step.holds else [Condition(False, words.atom(atom, False))]
            yield from self._scorecard(step)
        elif not because or name == "during":
            is_short = name == "bout" and not step.holds
            remark = ": one starts here, but is too short" if is_short else self._since(step)
            yield Condition(step.holds, words.atom(atom, step.holds) + remark)
        elif name in WINDOWS:
            opening = f"{deciding_step(operation, False)} {words.window(operation)}, " if operation.offsets[1:] else ""
            lines = list(self._part(because[0], opening))
            has_news = not step.holds or any(line.value is not None for line in lines)
            yield from lines if has_news else [Condition(True, words.atom(atom, True))]
        elif name in PEAKS:
            yield from (line for own in because[:2] for line in self._part(own))
            for rival in because[2:]:
                line = self._compared(rival, rival.written or rival.claim, False)
                yield replace(line, text=f"to be the {name} {words.window(operation)}, {line.text}")
            if step.holds and not because[2:]:
                yield Condition(True, f"there is no other such moment {words.window(operation)}")
        elif step.holds or not because[0].holds:
            yield from self._part(because[0], "to start a bout, ")
        else:
            line = self._decisive(step, {}, False) or Condition(False, " and ".join(words.condition(because[0].claim)))
            yield replace(
                line,
                text=f"for the bout not to end, {line.text}"
                if line.value is not None
                else f"the bout ends, since {line.text}",
            )

    def _scorecard(self, step: Step) -> Iterator[Condition]:
        """What is earned at the step itself. None of that has to hold, so no line fails."""
        for earning in step.because:
            assert isinstance(earning.claim, Literal)
            lines = [line for line in self.of(earning, {}) if line.holds == earning.holds]
            worth, text = self.words.earning(earning.claim.atom.args[2]), "; ".join(line.text for line in lines)
            opening = f"it {worth}" if earning.holds else f"it misses the line that {worth}"
            yield replace(
                lines[0] if len(lines) == 1 else Condition(True, ""),
                holds=True,
                text=opening + f": {text}" * bool(text),
            )

    def _negation(self, step: Step, atom: Fn, words: Words, constants: Binding) -> Iterator[Condition]:
        clauses, inner = self.program.clauses, step.because[0] if step.because else None
        operation = clauses.operation(atom)
        if not clauses.is_helper(atom) and not (operation and "condition" in operation.parts):
            yield Condition(step.holds, words.atom(atom, not step.holds) + (self._since(inner) if inner else ""))
            return
        written = step.written.atom if isinstance(step.written, Literal) else atom
        if inner and (rule := paper_rule(written, clauses)):
            given = {var: own for var, own in zip(written.args, atom.args, strict=True) if isinstance(var, Var)}
            yield self._compared(inner, bound(rule.meaning, {**given, **constants}), flipped=True)
            return
        is_repeat = clauses.repeats(atom, words.context)
        opening = words.among(atom) or f"not {atom.name}: " * (not atom.name.startswith("_"))
        if not is_repeat and (decisive := self._decisive(step, constants, False)):
            yield replace(decisive, holds=step.holds, text=opening + decisive.text)
        elif step.holds and inner and not operation and (lacking := self._lacking(inner)):
            yield Condition(True, opening + lacking)
        elif text := " and ".join(words.condition(step.claim)):
            yield Condition(step.holds, text if step.holds else f"it needs that {text}")

    def _lacking(self, step: Step) -> str:
        """What a helper fails for, where no threshold decides that."""
        lines = self.of(step, {})
        return "; ".join(line.text for line in lines if not line.holds and line.value is None)

    def _actual_relation(self, atom: Fn) -> str:
        """For a `holds_in`, the base relation of its family that does hold. Empty if that is not known."""
        asked = as_relation(atom)
        if not asked or variables(atom):
            return ""
        options = ((name, asked._replace(relation=Fn(name), negated=False).atom) for name in asked.family.bases)
        return next((name for name, option in options if self.answers.like(option)), "")

    def _untracked(self, atom: Fn) -> str:
        """For a fact that the scene lacks, the gaps in tracking that may be why."""
        clauses, scene = self.program.clauses, self.answers.scene
        times = [atom.args[place] for place in clauses.time_places(atom)]
        measure = clauses.measures.get(atom.name)
        subjects = atom.args[
            : measure.objects if measure else int(atom.name == "on_camera" or clauses.is_attribute(atom))
        ]
        if not (times and isinstance(time := times[0], int) and 0 <= time < scene.clock.count):
            return ""
        is_open = bool(variables(*subjects)) and len(scene.objects) <= _FEW_OBJECTS
        gaps = []
        for name in (own for own in map(object_term, scene.objects) if is_open or own in subjects):
            if not self.answers.like(Fn("on_camera", (name, time))):
                gap = self.answers.stretch(Fn("on_camera", (name, SOME_TIME)), time)
                first, last = scene.clock.frame(gap[0]), scene.clock.frame(gap[-1])
                frames = f"frames {first} to {last}" if gap[1:] else f"frame {first}"
                gaps.append(f"{self.words.object(name)} is not tracked in {frames}")
        return f": {', and '.join(gaps)}" if gaps else ""

    def _timed(self, step: Step) -> Condition:
        """A comparison of one of the rule's times."""
        claim, written, clock = cast(Compare, step.claim), cast(Compare, step.written), self.answers.scene.clock
        if not (isinstance(claim.left, int) and isinstance(claim.right, int)):
            return self._compared(step, written, False)
        limit = f"{TIME_WORDS[claim.operator]}frame {clock.frame(claim.right)}"
        text = f"{self.words.term(written.left)} is frame {clock.frame(claim.left)}"
        return Condition(step.holds, f"{text}, {'as it' if step.holds else 'but'} must be {limit}")

    def _decisive(self, step: Step, constants: Binding, flipped: bool) -> Condition | None:
        """The comparison that is nearest to turning the step, within a negation."""
        if isinstance(step.claim, Literal) and step.claim.negated:
            inner = replace(step.because[0], written=step.written) if step.because else None
            return self._decisive(inner, constants, not flipped) if inner else None
        if step.clause is None and step.because and self.program.clauses.operation(cast(Literal, step.claim).atom):
            inner = next((one for one in step.because if one.holds == step.holds), step.because[0])
            return self._decisive(inner, {}, flipped != (inner.holds != step.holds))
        if step.clause is None or not (own := [one for one in step.because if one.holds == step.holds]):
            return None
        nearest = (min if step.holds else max)(own, key=lambda one: one.margin)
        if nearest.margin >= FAILS or nearest.written is None:
            return None
        values, constants = self.program.meanings(step.clause), self._passed(step, constants)
        if comparison := comparison_in(nearest.written, values, self.program.clauses):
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
            wanted = f"{RELATION_WORDS[relation]}{words.found(limit, unit)}"
            return Condition(
                holds, f"{subject} is {words.found(value, unit)}, {'as it' if holds else 'but'} must be {wanted}"
            )

        digits = next((own for own in range(3, 10) if unit.text(value, own) != unit.text(limit, own)), 3)
        name, real, threshold = self._name(meaning.right), float(unit.real(value)), float(unit.real(limit))
        is_fixed = not quantities_in(meaning.right) and not variables(meaning.right)
        source = name or ("" if is_fixed else words.quantity(meaning.right))
        text = f"{subject} is {unit.text(value, digits)}, {'' if holds else 'but must be '}"
        text += f"{RELATION_WORDS[relation]}{unit.text(limit, digits)}" + f" ({source})" * bool(source)
        needed = value + _JUST_PAST[relation] if is_fixed and not holds else None
        if not holds:
            text += f": off by {unit.written(abs(real - threshold))}" * (value != limit)
        if name and needed is not None:
            text += f"; {unit.rounded(needed, up='<' in relation, digits=digits)} would pass"
        return Condition(holds, text, real, threshold, name, needed)

    def _since(self, step: Step) -> str:
        if not (isinstance(step.claim, Literal) and step.holds and step.because):
            return ""
        operation = self.program.clauses.operation(step.claim.atom)
        if step.claim.atom.signature != HOLDS and not (operation and operation.name == "during"):
            return ""
        origin = step.because[0].claim
        if not isinstance(origin, Literal) or step.clause:
            return ""
        if origin.atom.signature != HAPPENS:
            return ", since the start"
        event, time = origin.atom.args
        cause = (
            ""
            if not operation and self.words.only_cause(step.claim.atom.args[0])
            else f" since {self.words.event(event)}"
        )
        return f",{cause}{replace(self.words, now=None).when(time)}"
