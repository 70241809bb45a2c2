"""Running clingo on the user's own rules, under limits.

Nothing can interrupt clingo while it grounds, so it runs in a process of its own, which is kept for the next call.
"""

import re
import threading
from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass, field

import clingo

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.limits import Budget, Limits, in_force
from hyster_ilp.base.processes import Died, call_apart
from hyster_ilp.engine.solver import NotOneAnswerSet, solve
from hyster_ilp.logic.arithmetic import calculate, fits, is_defined
from hyster_ilp.logic.ground import read_ground
from hyster_ilp.logic.terms import Term

OVERFLOW = "_sum_overflows"  # shown, with its line, if a #sum is too large
_LOOK_EVERY = 0.02  # seconds


@dataclass
class Report:
    """Statements are given by their lines."""

    shown: str = ""
    answer_sets: int = 1
    undefined: set[int] = field(default_factory=set)  # where an operation had no value
    overflowed: int | None = None
    limit: str | None = None  # the one that was passed
    busiest: int | None = None  # where most of the time went; None if that was in the search for an answer set
    failure: str = ""

    def checked(self, scene: str) -> Sequence[clingo.Symbol]:
        self.terms(scene)
        return clingo.parse_term(f"shown({self.shown})").arguments

    def terms(self, scene: str) -> list[Term]:
        """What the one answer set shows."""
        if self.failure:
            raise HysterError(f"clingo cannot run these rules in scene {scene}: {self.failure.splitlines()[0]}")
        if self.answer_sets != 1:
            raise NotOneAnswerSet(self.answer_sets, scene)
        return read_ground(self.shown)


def solve_guarded(program: str) -> Report:
    try:
        return call_apart(_attempt, (program, in_force.get()), keep=lambda report: not report.limit)
    except Died:
        raise HysterError("clingo's process ended early. If memory ran out, lower limits.megabytes.") from None


def _attempt(request: tuple[str, Limits]) -> Report:
    program, limits = request
    with limits.applied():
        run, budget = _Run(), Budget()
    thread = threading.Thread(target=run.solve, args=(program,), daemon=True)
    thread.start()
    seen: Counter[int | None] = Counter()
    while thread.join(_LOOK_EVERY) or thread.is_alive():  # type: ignore[func-returns-value]
        seen[run.line] += 1
        if limit := budget.exceeded():
            return Report(limit=limit, busiest=seen.most_common(1)[0][0])
    return run.report


class _Run:
    """The watched statements call `grounding`, and the arithmetic."""

    def __init__(self) -> None:
        self.report = Report()
        self.line: int | None = None

    def solve(self, program: str) -> None:
        try:
            shown = list(map(str, solve(program, "", self)))
            self.report.shown = ",".join(shown)
            for atom in (atom for atom in shown if atom.startswith(OVERFLOW)):
                self.report.overflowed = clingo.parse_term(atom).arguments[0].number
        except NotOneAnswerSet as error:
            self.report.answer_sets = error.found
        except Exception as error:
            self.report.failure = str(error) or type(error).__name__

    def note(self, code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.OperationUndefined and (line := re.match(r"<\w+>:(\d+).*undefined", message)):
            self.report.undefined.add(int(line[1]))

    def grounded(self) -> None:
        self.line = None

    def grounding(self, line: clingo.Symbol) -> clingo.Symbol:
        self.line = line.number
        return clingo.Number(0)

    def calculated(self, line: clingo.Symbol, operation: clingo.Symbol, *sides: clingo.Symbol) -> list[clingo.Symbol]:
        numbers = [side.number for side in sides if side.type == clingo.SymbolType.Number]
        if len(numbers) < len(sides) or not is_defined(operation.string, *numbers):
            self.report.undefined.add(line.number)
            return []
        if not fits(result := calculate(operation.string, *numbers)):
            self.report.overflowed = line.number
            raise OverflowError
        return [clingo.Number(result)]
