"""Why an event was detected, or why it was not, from proofs around its time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from functools import cache
from math import ceil, floor
from pathlib import PurePath

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.engine.history import History
from hyster_ilp.explanation.clauses import Clauses
from hyster_ilp.explanation.conditions import Condition, Lines
from hyster_ilp.explanation.proofs import ProvableRules, Prover, Step
from hyster_ilp.explanation.quantities import (
    Units,
)
from hyster_ilp.explanation.sentences import Words
from hyster_ilp.explanation.vicinity import Course, Vicinity
from hyster_ilp.logic.ground import atom_of, object_term
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HAPPENS
from hyster_ilp.logic.terms import Fn, Signature, Var
from hyster_ilp.scene.events import Event
from hyster_ilp.scene.scene import Clock, Scene

_MOST_LINES = 30
_VERBS = {
    "instant": ("happens", "does not happen"),
    "start": ("starts", "does not start"),
    "end": ("ends", "does not end"),
    "during": ("is under way", "is not under way"),
}


@dataclass(frozen=True)
class Reason:
    """One rule at one frame."""

    heading: str
    frame: int
    where: str
    conditions: tuple[Condition, ...]
    proof: Step = field(compare=False, repr=False)

    def __str__(self) -> str:
        return "\n".join(
            [self.heading + f"  [{self.where}]" * bool(self.where), *(f"  {own}" for own in self.conditions)]
        )


@dataclass(frozen=True)
class Explanation:
    """Why an event was detected, or else its nearest miss. One that lasts has a reason for its start and its end."""

    event: Event
    detected: bool
    reasons: tuple[Reason, ...]

    @property
    def conditions(self) -> list[Condition]:
        return [condition for reason in self.reasons for condition in reason.conditions]

    def as_data(self) -> dict[str, object]:
        reasons = [
            {"heading": own.heading, "frame": own.frame, "rule": own.where, "conditions": [*map(vars, own.conditions)]}
            for own in self.reasons
        ]
        return {**self.event._asdict(), "detected": self.detected, "reasons": reasons}

    def __str__(self) -> str:
        return "\n".join(map(str, self.reasons))

    __repr__ = __str__


def signatures_of(rules: Program, label: str) -> list[Signature]:
    found = sorted(
        own for own in rules.instants | rules.lasting if label in (rules.assumptions.label(own.name), own.name)
    )
    if not found:
        raise HysterError(f"The rules do not define the event {label}.{suggest(label, rules.events)}")
    return found


def times_between(clock: Clock, first: float, last: float) -> range:
    """The steps whose frames lie between these, or else the nearest one."""
    low, high = ceil((first - 0.5 - clock.first) / clock.step), floor((last + 0.49 - clock.first) / clock.step)
    if low > high:
        low = high = round(((first + last) / 2 - clock.first) / clock.step)
    return range(min(max(low, 0), clock.count - 1), min(max(high, 0), clock.count - 1) + 1)


class Explainer:
    def __init__(self, rules: Program, prepared: Sequence[Scene], histories: Sequence[History]) -> None:
        self.rules, self.clauses = rules, Clauses(rules)
        self._scenes = {scene.name: (scene, own) for scene, own in zip(prepared, histories, strict=True)}
        self._program = ProvableRules(self.clauses)
        self._vicinity = cache(lambda event: Vicinity(rules, event))
        self._lasts_while = cache(self.clauses.lasts_while)
        self._course: Course | None = None

    def course(self, scene: str) -> Course:
        if self._course is None or self._course.scene.name != scene:
            self._course = Course(self.clauses, *self._scenes[scene])
        return self._course

    def why(self, event: Event, names: Mapping[str, str] | None = None) -> Explanation:
        """For an event as `detect` gives it."""
        clock = self.course(event.scene).scene.clock
        times = times_between(clock, event.start, event.end)
        first, last = times[0], times[-1]
        reasons = [self._reason(event, "start", range(first, first + 1), names or {})]
        if self._signature(event) in self.rules.lasting and last + 1 < clock.count:
            ending = self._reason(event, "end", range(last + 1, last + 2), names or {})
            reasons += [ending] * ending.proof.holds
        return Explanation(event, reasons[0].proof.holds, tuple(reasons))

    def at(self, event: Event, slack: float = 0) -> Explanation:
        """Why the event is detected within `slack` frames of these, or else how it comes nearest to it."""
        course, signature = self.course(event.scene), self._signature(event)
        times = times_between(course.scene.clock, event.start - slack, event.end + slack)
        if signature not in self.rules.lasting:
            reason = self._reason(event, "start", times, {})
        elif self._lasts_while(signature):
            reason = self._reason(event, "during", times, {})
        else:
            for found in course.history.events(course.scene, self.rules):
                same = sorted if self.rules.is_symmetric(found.event) else list
                overlaps = found.start <= event.end + slack and event.start - slack <= found.end
                if overlaps and found.event == event.event and same(found.objects) == same(event.objects):
                    return self.why(found)
            reason = self._reason(event, "start", times, {})
            if reason.proof.holds:  # so its end came at once
                tie = times_between(course.scene.clock, reason.frame, reason.frame)
                return Explanation(event, False, (reason, self._reason(event, "end", tie, {})))
        return Explanation(event._replace(start=reason.frame, end=reason.frame), reason.proof.holds, (reason,))

    def _signature(self, event: Event) -> Signature:
        known = signatures_of(self.rules, event.event)
        if not (fitting := [own for own in known if own.arity == len(event.objects)]):
            raise HysterError(f"The rules give {event.event} {known[0].arity} objects, not {len(event.objects)}.")
        return fitting[0]

    def _reason(self, event: Event, part: str, times: range, names: Mapping[str, str]) -> Reason:
        course, signature = self.course(event.scene), self._signature(event)
        atoms = self._vicinity(signature).answer_set(course, event.objects, times)
        prover = Prover(self._program, atoms, course.origin)
        objects = tuple(map(object_term, event.objects))
        orders = [objects, objects[::-1]] if self.rules.assumptions.is_symmetric(signature.name) else [objects]
        goals = [(self._goal(Fn(signature.name, own), part, time), time) for time in times for own in orders]
        true = [(goal, time) for goal, time in goals if atoms.like(goal)][:1]
        steps = ((prover.explain(goal), time) for goal, time in true or goals)
        step, time = min(steps, key=lambda found: found[0].margin)

        clock = course.scene.clock
        words = Words(
            self.clauses, Units.of(self.rules.assumptions, course.scene), clock, time, names, frozenset(objects)
        )
        verb = _VERBS[part if signature in self.rules.lasting else "instant"][not step.holds]
        conditions = list(dict.fromkeys(Lines(self._program, words, course.actual_relation).of(step, {})))
        if len(conditions) > _MOST_LINES:
            conditions.sort(key=lambda condition: condition.holds)
            rest = conditions[_MOST_LINES:]
            conditions[_MOST_LINES:] = [Condition(all(own.holds for own in rest), f"{len(rest)} more conditions")]
        heading = f"{words.event(Fn(signature.name, objects))} {verb} at frame {clock.frame(time)}"
        place = PurePath(step.clause.where if step.clause else "")  # rules that are in no file have no line to cite
        return Reason(heading, clock.frame(time), place.name if place.suffix else "", tuple(conditions), step)

    def _goal(self, event: Fn, part: str, time: int) -> Fn:
        if event.signature not in self.rules.lasting:
            return Fn(HAPPENS.name, (event, time))
        if part == "during" and (lasting := self._lasts_while(event.signature)):
            written, helper, now = lasting
            given = zip(written.args, event.args, strict=True)
            return atom_of(helper, {var: value for var, value in given if isinstance(var, Var)} | {now: time})
        return Fn(HAPPENS.name, (Fn(part, (event,)), time))
