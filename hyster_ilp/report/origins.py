"""An event's mistakes added up by cause, by clause and by recording."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from hyster_ilp.report.causes import Cause
from hyster_ilp.scoring.matching import FALSE_ALARM, MISS, Mistake

_MOST_LINES = 8  # in a table, besides one for the rest
_GROUPINGS: dict[str, Callable[[Mistake, Cause], str]] = {  # the page's `groupsOf` has the same
    "cause": lambda _, cause: cause.condition or cause.kind,
    "clause": lambda _, cause: cause.clause,
    "recording": lambda mistake, _: mistake.event.scene,
}


@dataclass(frozen=True)
class Origin:
    """In what the score counts: events, or frames."""

    name: str
    misses: int
    false_alarms: int
    is_the_rest: bool = False


def origins(mistakes: Sequence[Mistake], causes: Sequence[Cause]) -> dict[str, list[Origin]]:
    """Each table adds up to the score's counts, and has the greatest first."""
    tables = {}
    for heading, name_of in _GROUPINGS.items():
        counts = {MISS: Counter[str](), FALSE_ALARM: Counter[str]()}
        for mistake, cause in zip(mistakes, causes, strict=True):
            counts[mistake.kind][name_of(mistake, cause)] += mistake.samples
        names = [name for name, _ in (counts[MISS] + counts[FALSE_ALARM]).most_common()]
        shown, rest = (names, []) if len(names) <= _MOST_LINES + 1 else (names[:_MOST_LINES], names[_MOST_LINES:])
        tables[heading] = [Origin(name, counts[MISS][name], counts[FALSE_ALARM][name]) for name in shown]
        if rest:
            misses, alarms = (sum(counts[kind][name] for name in rest) for kind in (MISS, FALSE_ALARM))
            tables[heading].append(Origin(f"{len(rest):,} others", misses, alarms, is_the_rest=True))
    return tables
