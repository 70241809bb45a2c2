"""The one place where clingo solves."""

from collections.abc import Sequence
from typing import Protocol

import clingo

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.logic.ground import read_ground
from hyster_ilp.logic.terms import Term


class Watcher(Protocol):
    """The program can call its other methods, as `@name(...)`."""

    def note(self, code: clingo.MessageCode, message: str) -> None: ...
    def grounded(self) -> None: ...


class NotOneAnswerSet(HysterError):
    def __init__(self, found: int, scene: str = "", suspects: Sequence[str] = ()) -> None:
        problem, cause = (
            ("several answer sets", "a choice rule, or two rules that each need the other not to hold")
            if found
            else ("no answer set", "a constraint that fails, or a rule that needs its own head not to hold")
        )
        place = f"{some(suspects, 3)}: the" if suspects else "The"
        super().__init__(f"{place} rules have {problem} in scene {scene}. They must have one: look for {cause}.")
        self.found, self.scene, self.suspects = found, scene, suspects

    def __reduce__(self) -> tuple[type, tuple[int, str, Sequence[str]]]:
        return NotOneAnswerSet, (self.found, self.scene, self.suspects)


def shown_terms(program: str, scene: str = "") -> list[Term]:
    """What the one answer set of one of our own programs shows. Users' rules go through `guard.py`."""
    return read_ground(",".join(map(str, solve(program, scene))))


def solve(program: str, scene: str = "", watcher: Watcher | None = None) -> Sequence[clingo.Symbol]:
    """What the program's one answer set shows. With weak constraints, that is its one optimal answer set."""
    options = ["--models=2", "--opt-mode=optN", "--warn=no-atom-undefined" if watcher else "--warn=none"]
    control = clingo.Control(options, logger=watcher.note if watcher else None, message_limit=2**31 - 1)
    control.add(program)
    control.ground([("base", [])], watcher)
    if watcher:
        watcher.grounded()
    models: list[Sequence[clingo.Symbol]] = []

    def collect(model: clingo.Model) -> None:
        if model.optimality_proven or not model.cost:
            models.append(model.symbols(shown=True))

    control.solve(on_model=collect)
    if len(models) != 1:
        raise NotOneAnswerSet(len(models), scene)
    return models[0]
