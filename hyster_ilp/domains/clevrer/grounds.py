"""Why an answer is what it is: the events behind it, the rule for each, and the causal chain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from itertools import groupby

from clingo import Symbol

from hyster_ilp.domains.clevrer import wording
from hyster_ilp.domains.clevrer.solving import Reply
from hyster_ilp.domains.clevrer.vocabulary import name_of
from hyster_ilp.domains.clevrer.world import RollOut, World
from hyster_ilp.engine.history import History
from hyster_ilp.explanation.conditions import Condition
from hyster_ilp.explanation.explanations import Explainer, Reason
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import Event

OBSERVED, ASSUMED, SIMULATED = "observed", "assumed", "simulated"
_STATES = {  # the words for each, and the events that bring it about
    "present": ("in view", ()),
    "absent": ("out of view", ("exit",)),
    "moving": ("moving", ("entry", "move")),
    "stationary": ("stationary", ("stop",)),
}
_OFFERS = {
    "cause": "is a cause: it is in the chain",
    "apart": "is not a cause: it is in no chain that leads there",
    "undetected": "is not a cause: no rule detects it",
}


@dataclass(frozen=True)
class Ground:
    """One thing that an answer rests on. An assumed event has the conditions that kept it from being detected."""

    text: str
    status: str = OBSERVED
    frame: int | None = None
    where: str = ""
    conditions: tuple[Condition, ...] = ()

    def __str__(self) -> str:
        heading = f"[{self.status}] " * (self.status != OBSERVED) + self.text + f"  [{self.where}]" * bool(self.where)
        return "\n".join([heading, *(f"  {condition}" for condition in self.conditions)])


@dataclass(frozen=True)
class Grounds:
    steps: tuple[Ground, ...]
    chain: tuple[tuple[str, str], ...]  # each cause and its effect

    def as_data(self) -> dict[str, object]:
        steps = [vars(step) | {"conditions": list(map(vars, step.conditions))} for step in self.steps]
        return {"steps": steps, "chain": self.chain}

    def __str__(self) -> str:
        lines = list(map(str, self.steps)) or ["No object or detected event fits the question."]
        links = [f"  {cause} -> {effect}" for cause, effect in self.chain]
        return "\n".join([*lines, *["", "The causal chain:"] * bool(links), *links])


def grounds_of(reply: Reply, shown: Sequence[Symbol], world: World, rules: Program) -> Grounds:
    """`shown` is what `grounds.lp` says of a question about the only world."""

    def of_kind(kind: str) -> list[list[Symbol]]:
        return sorted(list(own.arguments) for own in shown if own.name == kind)

    reader = _Reader(world, rules)
    kinds: dict[str, Callable[..., Ground]] = {
        "event": reader.event,
        "state": reader.state,
        "offered": reader.offered,
        "foreseen": reader.foreseen,
        "never": reader.never,
    }
    steps = [
        *(Ground(text, ASSUMED) for text in reply.assumed),
        *_simulated(reply),
        *(read(*own) for kind, read in kinds.items() for own in of_kind(kind)),
    ]
    occurrences = {(event, moment): reader.at(event, frame) for moment, event, frame, _ in of_kind("event")}
    links = sorted(of_kind("link"), key=lambda link: [own.arguments[1] for own in link])
    chain = [[occurrences[own.arguments[0], own.arguments[1]] for own in link] for link in links]
    return Grounds(tuple(dict.fromkeys(steps)), tuple((cause, effect) for cause, effect in chain))


def _simulated(reply: Reply) -> Iterator[Ground]:
    for frame, names in groupby(reply.simulated, reply.simulated.__getitem__):
        yield Ground(f"from frame {frame}, the path of the {', the '.join(names)}", SIMULATED, frame)


class _Reader:
    """A method for each kind of term in `grounds.lp`."""

    def __init__(self, world: World, rules: Program) -> None:
        self._world, self._rules, self._scene = world, rules, world.scene
        self._names = [name_of(world.scene, index) for index in range(len(world.scene.objects))]
        self._explainers: dict[History, Explainer] = {}

    def at(self, event: Symbol, frame: Symbol) -> str:
        return f"{wording.the(event, self._names)} at frame {self._scene.clock.first + frame.number}"

    def event(self, _: Symbol, event: Symbol, frame: Symbol, status: Symbol) -> Ground:
        return self._proved(event, frame, status.name, "", self._world)

    def state(self, number: Symbol, state: Symbol, low: Symbol, high: Symbol, status: Symbol) -> Ground:
        name, clock, history = self._scene.objects[number.number], self._scene.clock, self._world.history
        (words, events), first, last = _STATES[state.name], clock.first + low.number, clock.first + high.number
        within = "at some time in" if state.name in ("present", "moving") else "throughout"
        when = f"at frame {first}" if first == last else f"{within} frames {first} to {last}"
        ground = Ground(f"the {self._names[number.number]} is {words} {when}", status.name)

        found = sorted((time, event) for event in events for time in history.occurrences.get((event, name), ()))
        causes = [own for own in found if clock.frame(own[0]) <= first][-1:]
        if state.name == "moving":
            spans = history.spans(("moving", name), clock.count)
            since = next((on - 1 for on, off in spans if first < clock.frame(off + 1)), None)
            causes = [own for own in found if own[0] == since]
            ground = replace(ground, text=ground.text + ", as it is from the start" * (since == -1))
        if not causes or status.name == ASSUMED:
            return ground
        time, event = causes[0]
        reason = self._reason(self._world, event, [name], time)
        text = f"{ground.text}, by its {event} at frame {reason.frame}"
        return Ground(text, OBSERVED, reason.frame, reason.where, reason.conditions)

    def offered(self, _: Symbol, subject: Symbol, verdict: Symbol) -> Ground:
        return Ground(f"{wording.the(subject, self._names)} {_OFFERS[verdict.name]}")

    def foreseen(self, frame: Symbol, event: Symbol, label: Symbol, percent: Symbol, how: Symbol) -> Ground:
        share = f", in {percent.number}% of the runs" * (percent.number < 100)
        if how.name == "kept":
            return self._proved(event, frame, OBSERVED, f", which the change does not reach{share}", self._world)
        roll_out = [own for several in self._world.roll_outs.values() for own in several][label.number]
        remark = ", in the roll-out that came with the tracks" if how.name == "given" else share
        return self._proved(event, frame, SIMULATED, remark, roll_out)

    def never(self, event: Symbol) -> Ground:
        return Ground(f"{wording.the(event, self._names)} is in no roll-out", SIMULATED)

    def _proved(self, event: Symbol, frame: Symbol, status: str, remark: str, course: World | RollOut) -> Ground:
        objects = [self._scene.objects[own.number] for own in event.arguments]
        time = round(frame.number / self._scene.clock.step)
        reasons = [self._reason(course, event.name, order, time) for order in (objects, objects[::-1])]
        reason = min(reasons, key=lambda own: (not own.proof.holds, own.proof.margin * (not own.proof.holds)))
        status = ASSUMED if status == OBSERVED and not reason.proof.holds else status
        text = f"{wording.the(event, self._names)} at frame {reason.frame}{remark}"
        return Ground(text, status, reason.frame, reason.where, reason.conditions)

    def _reason(self, course: World | RollOut, event: str, objects: list[str], time: int) -> Reason:
        scene, history = course.scene, course.history
        if history not in self._explainers:
            self._explainers[history] = Explainer(self._rules, [scene], [history])
        first, other, *_ = *objects, ""
        asked = Event(scene.name, event, first, other, scene.clock.frame(time), scene.clock.frame(time))
        called = {name: f"the {look}" for name, look in zip(self._scene.objects, self._names, strict=True)}
        return self._explainers[history].why(asked, called).reasons[0]
