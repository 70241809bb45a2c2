"""Running clingo on the user's own rules, under limits.

Nothing can interrupt clingo while it grounds, so it runs in a process of its own, which is kept for the next call.
"""

import threading
from collections import Counter
from dataclasses import dataclass, field

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.limits import Budget, Limits, in_force
from hyster_ilp.base.processes import Died, call_apart
from hyster_ilp.engine.solver import NotOneAnswerSet, shown_text
from hyster_ilp.logic.arithmetic import calculate, fits, is_defined
from hyster_ilp.logic.ground import read_ground
from hyster_ilp.logic.terms import Fn, Term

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
    """The solver's `Watcher`."""

    def __init__(self) -> None:
        self.report = Report()
        self.line: int | None = None

    def solve(self, program: str) -> None:
        try:
            self.report.shown = shown_text(program, "", self)
            shown = read_ground(self.report.shown) if OVERFLOW in self.report.shown else []
            for atom in (atom for atom in shown if isinstance(atom, Fn) and atom.name == OVERFLOW):
                self.report.overflowed = int(str(atom.args[0]))
        except NotOneAnswerSet as error:
            self.report.answer_sets = error.found
        except Exception as error:
            self.report.failure = str(error) or type(error).__name__

    def grounding(self, line: int | None) -> None:
        self.line = line

    def undefined(self, line: int) -> None:
        self.report.undefined.add(line)

    def calculated(self, line: int, operation: str, left: int, right: int) -> int | None:
        if not is_defined(operation, left, right):
            return None
        if not fits(result := calculate(operation, left, right)):
            self.report.overflowed = line
            raise OverflowError
        return int(result)
