"""Unknowns that NumPy's ufuncs accept, so that the relations' own definitions become polynomial constraints."""

from dataclasses import dataclass, replace
from decimal import Decimal
from typing import Any

import numpy as np
import z3
from numpy.lib.mixins import NDArrayOperatorsMixin


@dataclass(frozen=True, eq=False)
class Symbolic(NDArrayOperatorsMixin):
    """A root or a quotient is a new unknown with a constraint. Often only a sign is wanted, which needs neither."""

    value: Any
    needs: tuple[Any, ...] = ()
    square: "Symbolic | None" = None  # if it is a root
    same_sign: "Symbolic | None" = None

    @property
    def sign(self) -> "Symbolic":
        return self.same_sign.sign if self.same_sign else self

    def __bool__(self) -> bool:
        return True

    def __array_ufunc__(self, ufunc: np.ufunc, method: str, *inputs: Any, **_: Any) -> "Symbolic":
        a, b = symbolic(inputs[0]), symbolic(inputs[-1])
        needs = tuple({id(need): need for need in a.needs + b.needs}.values())
        match ufunc.__name__:
            case "add":
                return Symbolic(a.value + b.value, needs)
            case "subtract":
                return Symbolic(a.value - b.value, needs, same_sign=_sign_of_difference(a, b))
            case "multiply":
                if any(not isinstance(own, Symbolic) and own == 0 for own in inputs):
                    return symbolic(0)
                return Symbolic(a.value * b.value, needs)
            case "divide":  # only ever by a length or a size
                quotient = z3.FreshReal()
                return Symbolic(quotient, (*needs, quotient * b.value == a.value), same_sign=a)
            case "negative":
                return Symbolic(-a.value, needs)
            case "absolute":
                return Symbolic(z3.If(a.value < 0, -a.value, a.value), needs)
            case "minimum" | "maximum" as name:
                first = a.value < b.value if name == "minimum" else a.value > b.value
                return Symbolic(z3.If(first, a.value, b.value), needs)
            case "sqrt":
                root = z3.FreshReal()
                return Symbolic(root, (*needs, root >= 0, root * root == a.value), square=a, same_sign=a)
        raise TypeError(ufunc)


def symbolic(number: Any) -> Symbolic:
    """A float stands for the decimal that was typed."""
    return number if isinstance(number, Symbolic) else Symbolic(z3.RealVal(f"{Decimal(repr(float(number))):f}"))


def _sign_of_difference(a: Symbolic, b: Symbolic) -> Symbolic | None:
    if not (a.square or b.square):
        return None
    left, right = (own.square or own * np.abs(own) for own in (a, b))
    difference: Symbolic = replace(left, square=None) - replace(right, square=None)
    return difference
