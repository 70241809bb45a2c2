"""Names for new constants, predicates and variables."""

from collections.abc import Callable, Hashable, Iterable
from itertools import count

from hyster_ilp.logic.statements import Statement
from hyster_ilp.logic.terms import Fn, subterms


class Names:
    """Hands out names that are not yet in use."""

    def __init__(self, taken: Iterable[str] = (), separator: str = "_") -> None:
        self._taken, self._separator = set(taken), separator
        self._given: dict[Hashable, str] = {}

    def once(self, key: Hashable, wanted: str, state: Callable[[str], object]) -> str:
        """A new name, to which `state` gives its meaning; or the name that this key already has."""
        if key not in self._given:
            self._given[key] = self.new(wanted)
            state(self._given[key])
        return self._given[key]

    def new(self, wanted: str) -> str:
        candidates = (f"{wanted}{self._separator}{number}" if number > 1 else wanted for number in count(1))
        name = next(candidate for candidate in candidates if candidate not in self._taken)
        self._taken.add(name)
        return name


def names_in(statements: Iterable[Statement]) -> set[str]:
    """Of their predicates, functions and constants."""
    terms = (term for rule in statements for term in (*rule.heads, *rule.atoms, *rule.terms))
    return {term.name for term in subterms(*terms) if isinstance(term, Fn)}
