"""Settings for answering questions."""

from dataclasses import dataclass

from hyster_ilp.base.errors import HysterError

MOST_RUNS = 1000  # time grows with them, and chances are given only in whole per cent


@dataclass
class AnswerSettings:
    abduction: bool = True  # assume the cheapest near miss that a question needs
    choices: bool = False  # also draw on which choices are offered, as CLEVRER's questions were made
    given_roll_outs: bool = True  # use those in the track files, where there are any
    runs: int = 33  # of each simulation, over the fit's uncertainty

    def __post_init__(self) -> None:
        if not 1 <= self.runs <= MOST_RUNS:
            raise HysterError(f"answers.runs must be from 1 to {MOST_RUNS:,}.")
        if self.choices and not self.abduction:
            raise HysterError("answers.choices=true is a kind of abduction, so it needs answers.abduction=true.")
