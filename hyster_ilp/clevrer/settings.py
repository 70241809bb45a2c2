"""Settings for answering questions."""

from dataclasses import dataclass


@dataclass
class AnswerSettings:
    pass
