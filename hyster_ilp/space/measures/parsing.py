"""Reading an expression from a rule file. The text is parsed, and never run."""

import math
import re
from collections.abc import Callable

from hyster_ilp.base.errors import suggest
from hyster_ilp.space.measures.arithmetic import COMBINATIONS, Absolute, Change, Combined, Shifted
from hyster_ilp.space.measures.expression import VARIABLES, Expression, Malformed, Point, called
from hyster_ilp.space.measures.others import COMPARISONS, Count, Extreme, Rank
from hyster_ilp.space.measures.primitives import Altitude, Angle, Bearing, Column, Lost, Measured, State, Swing
from hyster_ilp.space.measures.reach import Duration
from hyster_ilp.space.measures.registry import MEASURES
from hyster_ilp.space.measures.rolling import STATISTICS, Rolling

DEEPEST = 10  # operators inside each other; each `change` doubles the work
_NUMBER, _WORD, _QUOTED = r"-?[0-9]+(?:\.[0-9]+)?(?:e[-+]?[0-9]+)?", r"[^\W\d]\w*", r"'(?:[^']|'')*'"
_TOKEN = re.compile(rf"{_NUMBER}|{_WORD}|{_QUOTED}|[<>]=?|\S")
_OF_POINTS: dict[str, Callable[[tuple[Point, ...]], Expression]] = {
    "angle": Angle,
    "swing": Swing,
    "bearing": Bearing,
    "lost": Lost,
    "altitude": Altitude,
}
_OF_ONE: dict[str, Callable[[Expression], Expression]] = {"change": Change, "absolute": Absolute}
OPERATORS = (*_OF_POINTS, "column", "is", *_OF_ONE, "at", *COMBINATIONS, *STATISTICS, "count", "rank")


def parse(text: str) -> Expression:
    """The inverse of `str`. It raises `Malformed`."""
    parser = _Parser(text)
    expression = parser.expression(depth=1)
    if parser.next:
        raise parser.unexpected("nothing more")
    return expression


class _Parser:
    def __init__(self, text: str) -> None:
        self._tokens: list[str] = _TOKEN.findall(text)[::-1]

    @property
    def next(self) -> str:
        return self._tokens[-1] if self._tokens else ""

    def unexpected(self, wanted: str) -> Malformed:
        return Malformed(f"expected {wanted}, but found {f'`{self.next}`' if self.next else 'the end'}")

    def _take(self, pattern: str, wanted: str) -> str:
        if not re.fullmatch(pattern, self.next):
            raise self.unexpected(wanted)
        return self._tokens.pop()

    def _skip(self, token: str) -> bool:
        return self.next == token and bool(self._tokens.pop())

    def _expect(self, token: str, then: str = "") -> None:
        self._take(re.escape(token), f"`{token}`{f' and {then}' if then else ''}")

    def expression(self, depth: int) -> Expression:
        if depth > DEEPEST:
            raise Malformed(f"operators may be at most {DEEPEST} deep")
        name = self._take(_WORD, "a measure or an operator")
        if name not in (known := (*OPERATORS, *MEASURES)):
            raise Malformed(f"there is no measure or operator {name}.{suggest(name, known)}")
        self._expect("(")
        if name in _OF_POINTS or name in ("column", "is") or name not in OPERATORS:
            expression = self._primitive(name)
        else:
            expression = self._operation(name, self.expression(depth + 1), depth)
        self._expect(")")
        return expression

    def _primitive(self, name: str) -> Expression:
        most = math.inf if name in _OF_POINTS else 1 if name in ("column", "is") else MEASURES[name].objects
        points, names = [self._point()], []
        while self._skip(","):
            if len(points) < most:
                points.append(self._point())
            else:
                names.append(self._name())
        if name in _OF_POINTS:
            return _OF_POINTS[name](tuple(points))
        if name == "is":
            if len(names) != 2:
                raise Malformed("is takes an object, an attribute's name and a value")
            return State(tuple(points), *names)
        if name != "column":
            return Measured(tuple(points), MEASURES[name], tuple(names))
        if len(names) != 1:
            raise Malformed("column takes an object and the column's name")
        return Column(tuple(points), names[0])

    def _operation(self, name: str, operand: Expression, depth: int) -> Expression:
        if name in _OF_ONE:
            return _OF_ONE[name](operand)
        if name in COMBINATIONS:
            self._expect(",", "a second value")
            return Combined(name, operand, self.expression(depth + 1))
        if name == "count":
            return Count(operand, self._take("|".join(COMPARISONS), "a comparison such as `< 5`"), self._number())
        if name == "rank":
            self._expect(",", "the variable to rank")
            return Rank(operand, self._point())
        if name in ("least", "greatest") and self.next == ")":
            return Extreme(operand, name)
        self._expect(",", "a time such as `2 s`")
        first = self._duration()
        if name == "at":
            return Shifted(operand, first)
        return Rolling(name, operand, first, self._duration() if self._skip(",") else None)

    def _point(self) -> Point:
        if self.next[:1].isupper():
            point = Point(self._take("|".join(VARIABLES), "A, B, One, Other, or an object's name in single quotes"))
        else:
            point = called(self._name())
        return point[self._name()] if self._skip(".") else point

    def _name(self) -> str:
        token = self._take(f"{_WORD}|{_QUOTED}|[0-9]+", "a name")
        return token[1:-1].replace("''", "'") if token.startswith("'") else token

    def _number(self) -> float:
        if not math.isfinite(number := float(self._take(_NUMBER, "a number"))):
            raise Malformed("a number is too large")
        return number

    def _duration(self) -> Duration:
        amount, unit = self._number(), self._take("s|ms|steps?", "`s`, `ms` or `steps`")
        if unit.startswith("step") and not amount.is_integer():
            raise Malformed(f"{amount:g} is no whole number of steps")
        return Duration(amount / 1000 if unit == "ms" else amount, in_seconds=not unit.startswith("step"))
