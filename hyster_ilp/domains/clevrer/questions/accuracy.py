"""Scoring replies as CLEVRER does."""

from collections.abc import Iterable, Mapping
from dataclasses import dataclass

from hyster_ilp.domains.clevrer.questions.replies import Reply
from hyster_ilp.domains.clevrer.vocabulary import KINDS


@dataclass
class Accuracy:
    """A question with choices is right only if every choice is. One with no answer is wrong."""

    questions: int = 0
    unanswered: int = 0
    scored: int = 0  # those that come with an answer
    right: int = 0
    options: int = 0
    right_options: int = 0

    @property
    def per_question(self) -> float | None:
        return self.right / self.scored if self.scored else None

    @property
    def per_option(self) -> float | None:
        return self.right_options / self.options if self.options else None

    def add(self, reply: Reply) -> None:
        truth = reply.question.truth
        self.questions += 1
        self.unanswered += reply.answer is None
        self.scored += truth is not None
        self.right += reply.is_right
        if isinstance(truth, Mapping):
            marks = reply.answer if isinstance(reply.answer, Mapping) else {}
            self.options += len(truth)
            self.right_options += sum(marks.get(choice) == mark for choice, mark in truth.items())


def accuracy_by_kind(replies: Iterable[Reply]) -> dict[str, Accuracy]:
    tallies = {kind: Accuracy() for kind in KINDS}
    for reply in replies:
        tallies.setdefault(reply.kind or "unknown", Accuracy()).add(reply)
    return {kind: tally for kind, tally in tallies.items() if tally.questions}
