"""Constants with which a rule could never hold, or would always hold, in these scenes."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from functools import lru_cache

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.program import Program
from hyster_ilp.logic.sorts import NUMBER, OBJECT, Mention, Role, mentions
from hyster_ilp.logic.terms import Fn, Term, as_term, plain_text
from hyster_ilp.logic.vocabulary import attribute_columns
from hyster_ilp.scene.events import is_near_spelling
from hyster_ilp.scene.names import as_logic, is_integer
from hyster_ilp.scene.scene import Scene, attribute_values

_EXTREMES = (Fn("#inf"), Fn("#sup"))  # what #max and #min give for nothing


def check_values(rules: Program, scenes: Sequence[Scene]) -> None:
    """A value that these recordings simply lack is no mistake, but one that they spell another way is."""
    numeric = rules.assumptions.measures_in(scenes).keys() - attribute_columns(scenes).keys() | {NUMBER}
    for mention in _mentions(rules):
        if mention.sort in numeric:
            _check_number(mention)
        elif mention.role == Role.BOUND:
            _check_ordered(mention, _values(mention.sort, scenes))
        elif str(mention.value) not in map(as_logic, values := _values(mention.sort, scenes)):
            _check_absent(mention, values, rules)


def value_signature(rules: Program, scene: Scene) -> list[object]:
    """All that `check_values` can tell of the scene."""
    found: list[object] = []
    for mention in (own for own in _mentions(rules) if own.sort != NUMBER):
        values = _values(mention.sort, [scene])
        if mention.role == Role.BOUND:
            found.append(mention.sort != OBJECT and all(map(is_integer, values)))
        else:
            found.append((str(mention.value) in map(as_logic, values), next(_spellings(mention, values), None) is None))
    return found


@lru_cache(maxsize=4)
def _mentions(rules: Program) -> list[Mention]:
    found = (own for own in mentions(rules) if own.role != Role.GIVEN and own.value not in _EXTREMES)
    return [own for own in dict.fromkeys(found) if own.sort != NUMBER or not isinstance(own.value, int)]


def _values(sort: str, scenes: Sequence[Scene]) -> set[str]:
    if sort == OBJECT:
        return set().union(*(scene.objects for scene in scenes))
    return attribute_values(scenes, attribute_columns(scenes).get(sort, ""))


def text_for_a_number(text: Term, where: str) -> HysterError:
    return HysterError(
        f"{where}: {text} is text, and stands for a number. To clingo every number is less than any text. "
        "Write a whole number with no quotes, in the measure's scale: 1.5 in thousandths is 1500."
    )


def _check_number(mention: Mention) -> None:
    if not isinstance(mention.value, int):
        raise text_for_a_number(mention.value, mention.where)


def _check_ordered(mention: Mention, values: Collection[str]) -> None:
    if mention.sort == OBJECT or not values:
        return
    if not isinstance(mention.value, int):
        if all(map(is_integer, values)):
            _check_number(mention)
    elif text := min((value for value in values if not is_integer(value)), default=None):
        raise HysterError(
            f"{mention.where}: {mention.sort} is compared with a number, but its value {as_logic(text)} is text to "
            "clingo, which has only whole numbers. Give the column whole numbers, and leave unknown ones empty."
        )


def _check_absent(mention: Mention, values: Collection[str], rules: Program) -> None:
    what = "no scene has an object" if mention.sort == OBJECT else f"{mention.sort} is never"
    # Rules that name both spellings know that they are different things.
    if meant := next((own for own in _spellings(mention, values) if as_logic(own) not in rules.symbols), None):
        raise HysterError(f"{mention.where}: {what} {mention.value}. Did you mean {as_term(meant)}?")
    if mention.sort == OBJECT and mention.role == Role.NEEDED and values:
        raise HysterError(
            f"{mention.where}: {what} {mention.value}.{suggest(str(mention.value), map(as_logic, values))}"
        )


def _spellings(mention: Mention, values: Iterable[str]) -> Iterator[str]:
    """The values that may be what was meant."""
    text = plain_text(mention.value)
    return (value for value in sorted(values) if value == text or is_near_spelling(text, value))
