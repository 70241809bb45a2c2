"""A reply to a question, and what it rests on."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import TYPE_CHECKING

from hyster_ilp.domains.clevrer.formats.questions import Answer, Question

if TYPE_CHECKING:
    from hyster_ilp.explanation.conditions import Condition

OBSERVED, ASSUMED, SIMULATED = "observed", "assumed", "simulated"


@dataclass(frozen=True)
class Ground:
    """One thing that an answer rests on. An assumed event has the conditions that kept it from being detected."""

    text: str
    status: str = OBSERVED
    frame: int | None = None
    where: str = ""
    conditions: "tuple[Condition, ...]" = ()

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


@dataclass(frozen=True)
class Reply:
    question: Question
    kind: str
    answer: Answer | None = None
    problem: str = ""  # why there is no answer
    assumed: tuple[str, ...] = ()  # what the answer takes for granted, against or beyond the tracks
    simulated: Mapping[str, int] = field(default_factory=dict)  # the frame from which each object may be simulated
    chances: Mapping[str, float] = field(default_factory=dict)  # by choice or listed event, its share of the runs
    why: Grounds | None = None  # if it was asked for

    @property
    def is_right(self) -> bool:
        return self.answer is not None and self.answer == self.question.truth
