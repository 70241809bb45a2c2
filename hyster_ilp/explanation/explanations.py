"""Why an event was detected, or why it was not, from proofs around its time."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from itertools import permutations
from math import ceil, floor
from pathlib import PurePath
from typing import cast

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.engine.detection import batches
from hyster_ilp.engine.history import History
from hyster_ilp.engine.model import Model
from hyster_ilp.engine.scene_facts import SceneFacts
from hyster_ilp.explanation.answers import Answers
from hyster_ilp.explanation.clauses import Clause, Clauses, positive_atoms
from hyster_ilp.explanation.conditions import Condition, Lines
from hyster_ilp.explanation.proofs import ProvableRules, Prover, Step
from hyster_ilp.explanation.quantities import Units
from hyster_ilp.explanation.wording.conditions import Words
from hyster_ilp.logic.ground import object_term
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.statements import HAPPENS
from hyster_ilp.logic.terms import Fn, Literal, Signature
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
        self.rules, self.clauses = rules, Clauses(rules, prepared)
        self._scenes = {scene.name: (scene, own) for scene, own in zip(prepared, histories, strict=True)}
        self._program = ProvableRules(self.clauses)
        self._lasts_while = cache(self.clauses.lasts_while)
        self._events = cache(lambda name: self._scenes[name][1].events(self._scenes[name][0], rules))
        self._answers: Answers | None = None
        self._places: dict[str, tuple[list[Scene], int]] = {}
        self.focus_on(prepared)

    def focus_on(self, scenes: Sequence[Scene]) -> None:
        """Say which scenes are next. Short scenes are run together, so leaving the others out saves time."""
        self._places |= {scene.name: (own, place) for own in batches(scenes) for place, scene in enumerate(own)}
        self._answers = None

    def answer_from(self, model: Model) -> None:
        """For a caller that has a `model` of the scenes already, so that they are not run again."""
        scenes = list(model.facts.samples.scenes)
        self._places |= {scene.name: (scenes, place) for place, scene in enumerate(scenes)}
        self._answers = Answers(self.clauses, model, 0)

    def model(self, scenes: Sequence[Scene]) -> Model:
        return Model(self.clauses.program, SceneFacts(scenes, self.rules.assumptions, self.rules.symbols))

    def _answers_in(self, scene: str) -> Answers:
        """The latest scene's are kept, and so is the model of those that were run with it."""
        if self._answers is None or self._answers.scene.name != scene:
            batch, place = self._places[scene]
            is_run = self._answers and self._places[self._answers.scene.name][0] is batch
            model = self._answers.model if self._answers and is_run else self.model(batch)
            self._answers = Answers(self.clauses, model, place)
        return self._answers

    def why(self, event: Event, names: Mapping[str, str] | None = None) -> Explanation:
        """For an event as `detect` gives it."""
        clock = self._scenes[event.scene][0].clock
        times = times_between(clock, event.start, event.end)
        first, last = times[0], times[-1]
        reasons = [self._reason(event, "start", range(first, first + 1), names or {})]
        if self._signature(event) in self.rules.lasting and last + 1 < clock.count:
            ending = self._reason(event, "end", range(last + 1, last + 2), names or {})
            reasons += [ending] * ending.proof.holds
        return Explanation(event, reasons[0].proof.holds, tuple(reasons))

    def at(self, event: Event, slack: float = 0) -> Explanation:
        """Why the event is detected within `slack` frames of these, or else how it comes nearest to it."""
        clock, signature = self._scenes[event.scene][0].clock, self._signature(event)
        times = times_between(clock, event.start - slack, event.end + slack)
        if signature not in self.rules.lasting:
            reason = self._reason(event, "start", times, {})
        elif self._lasts_while(signature):
            reason = self._reason(event, "during", times, {})
        else:
            for found in self._events(event.scene):
                same = sorted if self.rules.is_symmetric(found.event) else list
                overlaps = found.start <= event.end + slack and event.start - slack <= found.end
                if overlaps and found.event == event.event and same(found.objects) == same(event.objects):
                    return self.why(found)
            reason = self._reason(event, "start", times, {})
            if reason.proof.holds:  # so its end came at once
                tie = times_between(clock, reason.frame, reason.frame)
                return Explanation(event, False, (reason, self._reason(event, "end", tie, {})))
        return Explanation(event._replace(start=reason.frame, end=reason.frame), reason.proof.holds, (reason,))

    def _signature(self, event: Event) -> Signature:
        known = signatures_of(self.rules, event.event)
        if not (fitting := [own for own in known if own.arity == len(event.objects)]):
            raise HysterError(f"The rules give {event.event} {known[0].arity} objects, not {len(event.objects)}.")
        return fitting[0]

    def _reason(self, event: Event, part: str, times: range, names: Mapping[str, str]) -> Reason:
        answers, signature = self._answers_in(event.scene), self._signature(event)
        prover, objects = Prover(self._program, answers), tuple(map(object_term, event.objects))
        orders = list(permutations(objects)) if self.rules.assumptions.is_symmetric(signature.name) else [objects]
        clock, middle = answers.scene.clock, (event.start + event.end) / 2
        central = sorted(times, key=lambda time: abs(clock.frame(time) - middle))  # the first wins a tie
        goals = {self._goal(Fn(signature.name, own), part, time): time for time in central for own in orders}
        if lasting := self._clause_for(signature, part):
            step = min(
                (prover.explain_by(lasting, goal) for goal in goals), key=lambda own: (not own.holds, own.margin)
            )
        else:
            true = next(filter(answers.like, goals), None)
            step = prover.explain(true) if true else prover.nearest(list(goals))
        time = goals[cast(Literal, step.claim).atom]

        words = Words(self.clauses, Units.of(self.clauses, answers.scene), clock, time, names, frozenset(objects))
        verb = _VERBS[part if signature in self.rules.lasting else "instant"][not step.holds]
        conditions = list(dict.fromkeys(Lines(self._program, words, answers).of(step, {})))
        if not step.holds and not step.clause:
            conditions.append(Condition(False, "no rule is about these objects at this time"))
        if len(conditions) > _MOST_LINES:
            conditions.sort(key=lambda condition: condition.holds)
            rest = conditions[_MOST_LINES:]
            conditions[_MOST_LINES:] = [Condition(all(own.holds for own in rest), f"{len(rest)} more conditions")]
        heading = f"{words.event(Fn(signature.name, objects))} {verb} at frame {clock.frame(time)}"
        place = PurePath(step.clause.where if step.clause else "")  # rules that are in no file have no line to cite
        return Reason(heading, clock.frame(time), place.name if place.suffix else "", tuple(conditions), step)

    def _clause_for(self, event: Signature, part: str) -> Clause | None:
        """For an event that lasts while a condition holds, one that says only that it does, or that it does not."""
        lasting = self._lasts_while(event) if part != "start" else None
        if not lasting or part == "during":
            return lasting
        (end,) = (own for own in self.clauses.stated if own.event == lasting.event and own.head != lasting.head)
        return replace(end, body=tuple(Literal(atom, negated=True) for atom in positive_atoms(lasting.body)))

    def _goal(self, event: Fn, part: str, time: int) -> Fn:
        if event.signature not in self.rules.lasting:
            return Fn(HAPPENS.name, (event, time))
        return Fn(HAPPENS.name, (Fn("end" if part == "end" else "start", (event,)), time))
