"""The user's statements, rewritten so that clingo tells which one it is grounding, and when arithmetic overflows.

`guard.py` supplies the functions that they call.
"""

from collections.abc import Iterator, Sequence
from functools import cached_property, lru_cache

import clingo
from clingo import ast
from clingo.ast import AST, ASTType

from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.limits import PastLimit, stopped
from hyster_ilp.engine.guard import OVERFLOW, solve_guarded
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import with_centres_apart
from hyster_ilp.logic.statements import Statement, parse_node, term_of
from hyster_ilp.logic.terms import variables
from hyster_ilp.scene.names import LARGEST

_CHECKED = {
    ast.BinaryOperator.Plus: "plus",
    ast.BinaryOperator.Minus: "minus",
    ast.BinaryOperator.Multiplication: "times",
    ast.BinaryOperator.Power: "power",
}
_SMALL = 10_000  # adding no more than this, as in T+1, is left alone: clingo can solve such a term for its variable
_SUMS = (ast.AggregateFunction.Sum, ast.AggregateFunction.SumPlus)
_COARSER = 256


class WatchedLogic:
    """A statement to a line, so that whatever goes wrong can be traced to the user's file."""

    def __init__(self, rules: Program, statements: Sequence[Statement]) -> None:
        self._places = {line: statement.where for line, statement in enumerate(statements, start=1)}
        self.lines = [with_centres_apart(rules.resolved_text(statement)) for statement in statements]
        self._own = [statement in rules.statements for statement in statements]  # the physics cannot overflow

    @cached_property
    def _text(self) -> str:
        return "\n".join(map(_watched, self.lines, self._places, self._own))

    def solve(self, rest: str, scene: str) -> Sequence[clingo.Symbol]:
        """What is shown when the statements run with the rest of a program, under the limits in force."""
        report = solve_guarded(f"{self._text}\n{rest}")
        if report.limit and report.busiest:
            raise stopped(self._places[report.busiest], report.limit, scene)
        if report.limit:
            raise PastLimit(
                f"clingo passed limits.{report.limit} before it found an answer set for scene {scene}, and was "
                "stopped. Look for choice rules and weak constraints with many instances, or raise the limit."
            )
        if line := report.overflowed:
            raise HysterError(
                f"{self._places[line]}: a result is past clingo's largest integer, {LARGEST}. "
                "Divide earlier, or use a smaller scale."
            )
        for where in (where for line, where in self._places.items() if line in report.undefined):
            warn(f"{where}: an operation is undefined for some values, where the rule does not apply.")
        return report.checked(scene)


@lru_cache(maxsize=1024)
def _watched(text: str, line: int, arithmetic: bool) -> str:
    """On one line, and with the same answer sets."""
    node = parse_node(text)
    checks = list(filter(_is_safe, _sum_checks(node, line))) if arithmetic and "#sum" in text else []
    if arithmetic:  # where clingo has to solve a term for a variable, it cannot be a call
        attempts = (_Checking(line, in_atoms)(node) for in_atoms in (True, False))
        node = next((own for own in attempts if own == node or _is_safe(str(own))), node)
    (mark,) = parse_node(f":- @grounding({line}) = 0.").body
    return " ".join([str(node.update(body=[mark, *node.body])), *checks])


class _Checking(ast.Transformer):
    def __init__(self, line: int, in_atoms: bool) -> None:
        self._line, self._in_atoms = line, in_atoms

    def visit_SymbolicAtom(self, node: AST) -> AST:
        return node.update(**self.visit_children(node)) if self._in_atoms else node

    def visit_BinaryOperation(self, node: AST) -> AST:
        name = _CHECKED.get(node.operator_type)
        is_step = name in ("plus", "minus") and any(
            isinstance(side, int) and abs(side) <= _SMALL for side in map(term_of, (node.left, node.right))
        )
        node = node.update(**self.visit_children(node))
        if not name or is_step:
            return node
        line = ast.SymbolicTerm(node.location, clingo.Number(self._line))
        return ast.Function(node.location, name, [line, node.left, node.right], external=1)


def _sum_checks(node: AST, line: int) -> Iterator[str]:
    """Each sum again in coarser units, wherever the conditions that do not depend on it hold."""
    for total in (item.atom for item in node.body if item.ast_type == ASTType.Literal):
        if total.ast_type == ASTType.BodyAggregate and total.function in _SUMS:
            guards = [term_of(guard.term) for guard in (total.left_guard, total.right_guard) if guard]
            results = set(map(str, variables(*guards)))
            others = [str(item) for item in node.body if results.isdisjoint(_variables(item))]
            weights = (f"({own.terms[0]})/{_COARSER},{own}" for own in total.elements if own.terms)
            name, most = "#sum+" if total.function == _SUMS[1] else "#sum", LARGEST // _COARSER
            past = f"not {-most} <= {name} {{ {'; '.join(weights)} }} <= {most}"
            yield f"#show {OVERFLOW}({line}) : {'; '.join([*others, past])}."


def _variables(node: AST) -> set[str]:
    found = set()

    class Finder(ast.Transformer):
        def visit_Variable(self, variable: AST) -> AST:
            found.add(variable.name)
            return variable

    Finder()(node)
    return found


def _is_safe(text: str) -> bool:
    control = clingo.Control(logger=lambda *_: None)
    try:
        control.add(text)
        control.ground([])
    except RuntimeError:
        return False
    return True
