"""Why an answer is what it is: the events behind it, the rule for each, and the causal chain."""

from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import Any

from hyster_ilp.domains.clevrer.questions import wording
from hyster_ilp.domains.clevrer.questions.replies import ASSUMED, OBSERVED, SIMULATED, Ground, Grounds, Reply
from hyster_ilp.domains.clevrer.questions.world import RollOut, World
from hyster_ilp.domains.clevrer.vocabulary import name_of
from hyster_ilp.engine.history import History
from hyster_ilp.explanation.explanations import Explainer, Reason
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.terms import Fn
from hyster_ilp.scene.events import Event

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


def grounds_of(reply: Reply, shown: Sequence[Fn], world: World, rules: Program) -> Grounds:
    """`shown` is what `grounds.lp` says of a question about the only world, in clingo's order."""

    def of_kind(kind: str) -> list[tuple[Any, ...]]:
        return [own.args for own in shown if own.name == kind]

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
    links = sorted(of_kind("link"), key=lambda link: [own.args[1] for own in link])
    chain = [[occurrences[own.args] for own in link] for link in links]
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

    def at(self, event: Fn, frame: int) -> str:
        return f"{wording.the(event, self._names)} at frame {self._scene.clock.first + frame}"

    def event(self, _: int, event: Fn, frame: int, status: Fn) -> Ground:
        return self._proved(event, frame, status.name, "", self._world)

    def state(self, number: int, state: Fn, low: int, high: int, status: Fn) -> Ground:
        name, clock, history = self._scene.objects[number], self._scene.clock, self._world.history
        (words, events), first, last = _STATES[state.name], clock.first + low, clock.first + high
        within = "at some time in" if state.name in ("present", "moving") else "throughout"
        when = f"at frame {first}" if first == last else f"{within} frames {first} to {last}"
        ground = Ground(f"the {self._names[number]} is {words} {when}", status.name)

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

    def offered(self, _: int, subject: Fn, verdict: Fn) -> Ground:
        return Ground(f"{wording.the(subject, self._names)} {_OFFERS[verdict.name]}")

    def foreseen(self, frame: int, event: Fn, label: int, percent: int, how: Fn) -> Ground:
        share = f", in {percent}% of the runs" * (percent < 100)
        if how.name == "kept":
            return self._proved(event, frame, OBSERVED, f", which the change does not reach{share}", self._world)
        roll_out = [own for several in self._world.roll_outs.values() for own in several][label]
        remark = ", in the roll-out that came with the tracks" if how.name == "given" else share
        return self._proved(event, frame, SIMULATED, remark, roll_out)

    def never(self, event: Fn) -> Ground:
        return Ground(f"{wording.the(event, self._names)} is in no roll-out", SIMULATED)

    def _proved(self, event: Fn, frame: int, status: str, remark: str, course: World | RollOut) -> Ground:
        objects = [self._scene.objects[number] for number in wording.parts(event)[1]]
        time = round(frame / self._scene.clock.step)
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
