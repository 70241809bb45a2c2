"""The user's statements, rewritten so that clingo tells which one it is grounding, and when arithmetic overflows.

`guard.py` supplies the functions that they call.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property, lru_cache

from hyster_ilp.base.errors import warn
from hyster_ilp.base.limits import PastLimit, stopped
from hyster_ilp.engine.guard import OVERFLOW, solve_guarded
from hyster_ilp.logic.arithmetic import overflow, undefined
from hyster_ilp.logic.bodies import Aggregate, Element, Verbatim, terms_in
from hyster_ilp.logic.parsing import is_safe
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.relations import with_centres_apart
from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Compare, Fn, Op, Term, variables
from hyster_ilp.logic.vocabulary import physics
from hyster_ilp.scene.names import LARGEST

_CAN_OVERFLOW = ("+", "-", "*", "**")
_SMALL = 10_000  # adding no more than this, as in T+1, is left alone: clingo can solve such a term for its variable
_COARSER = 256  # a sum is done again in units of this, where it cannot overflow


class WatchedLogic:
    """A statement to a line, so that whatever goes wrong can be traced to the user's file."""

    def __init__(self, rules: Program, statements: Sequence[Statement]) -> None:
        self._statements = [rules.resolved(own).changed(_same, with_centres_apart) for own in statements]
        self._places = {line: statement.where for line, statement in enumerate(statements, start=1)}
        built_in = set(physics())  # which cannot overflow, since positions are checked
        self._is_checked = [own not in built_in and not own.where.startswith("operators.lp:") for own in statements]

    @property
    def lines(self) -> list[str]:
        """For stock clingo."""
        return [statement.text for statement in self._statements]

    @cached_property
    def _text(self) -> str:
        return "\n".join(map(_watched, self._statements, self._places, self._is_checked))

    def solve(self, rest: str, scene: str) -> list[Term]:
        """What is shown when the statements run with the rest of a program, under the limits in force."""
        report = solve_guarded(f"{self._text}\n{rest}")
        if report.limit and report.busiest:
            raise stopped(self._places[report.busiest], report.limit, scene)
        if report.limit:
            raise PastLimit(
                f"clingo passed limits.{report.limit} before it found an answer set for scene {scene}, and was "
                "stopped. Look for choice rules and weak constraints with many instances, or raise the limit."
            )
        if report.overflowed:
            raise overflow(self._places[report.overflowed])
        for where in (where for line, where in self._places.items() if line in report.undefined):
            warn(undefined(where))
        return report.terms(scene)


def _same(term: Term) -> Term:
    return term


@lru_cache(maxsize=1024)
def _watched(statement: Statement, line: int, is_checked: bool) -> str:
    """On one line, and with the same answer sets."""

    def checked(term: Term) -> Term:
        if not isinstance(term, Fn | Op):
            return term
        term = replace(term, args=tuple(map(checked, term.args)))
        if isinstance(term, Fn) or term.operator not in _CAN_OVERFLOW or len(term.args) < 2 or _is_small_step(term):
            return term
        return Fn("@calculated", (line, Fn(f'"{term.operator}"'), *term.args))

    checks: list[Statement] = []
    if is_checked:
        checks = list(filter(is_safe, _sum_checks(statement, line)))
        # Where clingo has to solve a term in an atom for its variable, that term cannot be a call.
        attempts = (statement.changed(checked), statement.changed(checked, lambda atom: atom))
        statement = next((own for own in attempts if own is statement or is_safe(own)), statement)
    marked = replace(statement, body=(Compare(Fn("@grounding", (line,)), "=", 0), *statement.body))
    return " ".join(own.text for own in (marked, *checks))


def _is_small_step(term: Op) -> bool:
    return term.operator in ("+", "-") and any(isinstance(side, int) and abs(side) <= _SMALL for side in term.args)


def _sum_checks(statement: Statement, line: int) -> Iterator[Statement]:
    """Each sum again in coarser units, wherever the conditions that do not depend on it hold."""
    for total in statement.body:
        if isinstance(total, Aggregate) and total.function.startswith("#sum"):
            results = set(variables(*(bound for _, bound in total.bounds)))
            others = [
                own for own in statement.body if own is not total and results.isdisjoint(variables(*terms_in(own)))
            ]
            coarse = (
                Element((Op("/", (own.terms[0], _COARSER)), *own.terms), own.condition)
                for own in total.elements
                if own.terms
            )
            most = LARGEST // _COARSER
            past = Aggregate(total.function, tuple(coarse), ((">=", -most), ("<=", most)), negated=True)
            yield Statement(Verbatim(f"{OVERFLOW}({line})"), (*others, past), form="#show {head} : {body}.")
