"""The one place where clingo solves."""

import re
from collections.abc import Sequence
from typing import Protocol

import clingo

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.logic.ground import read_ground
from hyster_ilp.logic.terms import Term


class Watcher(Protocol):
    """It is told of a program that `watching.py` has rewritten. Statements are given by their lines."""

    def grounding(self, line: int | None) -> None:
        """None once grounding is over."""

    def undefined(self, line: int) -> None: ...

    def calculated(self, line: int, operation: str, left: int, right: int) -> int | None: ...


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


def shown_terms(program: str, scene: str = "", facts: Sequence[str] = ()) -> list[Term]:
    """What the one answer set of one of our own programs shows. Users' rules go through `guard.py`."""
    return read_ground(shown_text(program, scene, facts=facts))


def shown_text(program: str, scene: str = "", watcher: Watcher | None = None, facts: Sequence[str] = ()) -> str:
    """With commas between its terms. With weak constraints, the one answer set is the one optimal answer set.

    `facts` are ground atoms with no full stop. clingo takes them in half the time that it needs for statements.
    """
    calls = _Calls(watcher) if watcher else None
    options = ["--models=2", "--opt-mode=optN", "--warn=no-atom-undefined" if calls else "--warn=none"]
    control = clingo.Control(options, logger=calls.note if calls else None, message_limit=2**31 - 1)
    control.add(program)
    if facts:
        with control.backend() as backend:
            for atom in clingo.parse_term(f"({','.join(facts)},)").arguments:
                backend.add_rule([backend.add_atom(atom)])
    control.ground([("base", [])], calls)
    if watcher:
        watcher.grounding(None)
    models: list[Sequence[clingo.Symbol]] = []

    def collect(model: clingo.Model) -> None:
        if model.optimality_proven or not model.cost:
            models.append(model.symbols(shown=True))

    control.solve(on_model=collect)
    if len(models) != 1:
        raise NotOneAnswerSet(len(models), scene)
    return str(clingo.Function("shown", models[0]))[len("shown(") : -1]  # one call prints them all


class _Calls:
    """What a watched program calls as `@grounding(...)` and `@calculated(...)`."""

    def __init__(self, watcher: Watcher) -> None:
        self._watcher = watcher

    def note(self, code: clingo.MessageCode, message: str) -> None:
        if code == clingo.MessageCode.OperationUndefined and (line := re.match(r"<\w+>:(\d+).*undefined", message)):
            self._watcher.undefined(int(line[1]))

    def grounding(self, line: clingo.Symbol) -> clingo.Symbol:
        self._watcher.grounding(line.number)
        return clingo.Number(0)

    def calculated(self, line: clingo.Symbol, operation: clingo.Symbol, *sides: clingo.Symbol) -> list[clingo.Symbol]:
        result = None
        if all(side.type == clingo.SymbolType.Number for side in sides):
            result = self._watcher.calculated(line.number, operation.string, sides[0].number, sides[1].number)
        if result is None:
            self._watcher.undefined(line.number)
        return [] if result is None else [clingo.Number(result)]
