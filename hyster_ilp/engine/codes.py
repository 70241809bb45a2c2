"""An integer for every value, so that arrays can hold names too."""

from collections.abc import Iterable

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints
from hyster_ilp.logic.parsing import order_key
from hyster_ilp.logic.terms import Fn

_FIRST_SYMBOL = 2**40
_INFIMUM = "#inf"  # the one symbol that comes before the numbers


def is_number(codes: Ints) -> Bools:
    return np.abs(codes) < _FIRST_SYMBOL


class Codes:
    """A number is its own code. Any other value is a symbol, known by its text, and has a code past all numbers."""

    def __init__(self, expected: Iterable[str]) -> None:
        """While only the symbols that are expected turn up, their codes are in clingo's order."""
        self._symbols = sorted(set(expected) - {_INFIMUM}, key=order_key)
        self._codes = {symbol: _FIRST_SYMBOL + place for place, symbol in enumerate(self._symbols)}
        self._codes[_INFIMUM] = -_FIRST_SYMBOL
        self._expected, self._ranks = len(self._symbols), np.empty(0, dtype=np.int64)

    def code(self, term: int | Fn) -> int:
        if isinstance(term, int):
            return term
        if (symbol := str(term)) not in self._codes:
            self._codes[symbol] = _FIRST_SYMBOL + len(self._symbols)
            self._symbols.append(symbol)
        return self._codes[symbol]

    def term(self, code: int) -> int | Fn:
        """A compound value comes back as one name, which prints as the compound does."""
        if abs(code) < _FIRST_SYMBOL:
            return code
        return Fn(self._symbols[code - _FIRST_SYMBOL] if code > 0 else _INFIMUM)

    def in_order(self, codes: Ints) -> Ints:
        """Integers that compare as clingo compares the values."""
        if len(self._symbols) == self._expected or codes.max() < _FIRST_SYMBOL:
            return codes
        if len(self._ranks) < len(self._symbols):
            order = sorted(range(len(self._symbols)), key=lambda place: order_key(self._symbols[place]))
            self._ranks = _FIRST_SYMBOL + np.argsort(order)
        return np.where(codes < _FIRST_SYMBOL, codes, self._ranks[np.maximum(codes - _FIRST_SYMBOL, 0)])
