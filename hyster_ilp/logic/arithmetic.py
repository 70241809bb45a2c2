"""clingo's arithmetic. Each function takes Python's integers or NumPy's arrays alike."""

import operator
from collections.abc import Callable
from typing import Any

from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.names import LARGEST

_SURE_TO_OVERFLOW = 64  # an exponent, for any base but -1, 0 and 1


def _quotient(left: Any, right: Any) -> Any:
    """clingo rounds towards zero, and Python down."""
    return abs(left) // abs(right) * (1 - 2 * ((left < 0) != (right < 0)))


def _remainder(left: Any, right: Any) -> Any:
    return left - right * _quotient(left, right)


def _power(base: Any, exponent: Any) -> Any:
    """The exponent is one number. A huge one is cut short, and keeps its parity."""
    return base ** min(exponent, _SURE_TO_OVERFLOW + exponent % 2) if exponent >= 0 else base * 0


_OPERATIONS: dict[tuple[str, int], Callable[..., Any]] = {
    ("+", 2): operator.add,
    ("-", 2): operator.sub,
    ("*", 2): operator.mul,
    ("/", 2): _quotient,
    ("\\", 2): _remainder,
    ("**", 2): _power,
    ("&", 2): operator.and_,
    ("?", 2): operator.or_,
    ("^", 2): operator.xor,
    ("-", 1): operator.neg,
    ("~", 1): operator.invert,
    ("abs", 1): abs,
}


def calculate(name: str, *operands: Any) -> Any:
    """The exact result, for operands on which the operation `is_defined`."""
    return _OPERATIONS[name, len(operands)](*operands)


def is_defined(name: str, *operands: Any) -> Any:
    if name in ("/", "\\"):
        return operands[1] != 0
    return (operands[0] != 0) | (operands[1] >= 0) if name == "**" else True


def fits(number: int) -> bool:
    """Whether clingo can hold it."""
    return -LARGEST - 1 <= number <= LARGEST


def overflow(where: str) -> HysterError:
    return HysterError(
        f"{where}: a result is past clingo's largest integer, {LARGEST}. Divide earlier, or use a smaller scale."
    )


def undefined(where: str) -> str:
    return f"{where}: an operation is undefined for some values, as dividing by zero is. The rule does not apply there."
