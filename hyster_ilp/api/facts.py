"""Whether spatial facts can all hold."""

from math import inf
from os import PathLike
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError, suggest

if TYPE_CHECKING:
    from hyster_ilp.space.consistency.checking import Verdict
    from hyster_ilp.space.consistency.deciding import Status

TIME_LIMIT = 30.0  # seconds


def check(path: str | PathLike[str], time_limit: float = TIME_LIMIT) -> "Verdict":
    """Whether the facts in the file can all hold."""
    from hyster_ilp.io.tracks.facts_file import read_facts_file
    from hyster_ilp.space.consistency import checking

    return checking.check(read_facts_file(Path(path)).facts, _checked(time_limit))


def still_possible(
    path: str | PathLike[str],
    pair: tuple[str, str],
    family: str | None = None,
    frame: int | None = None,
    time_limit: float = TIME_LIMIT,
) -> dict[str, "Status"]:
    """For each base relation of the family, whether the two can have it. By default it is topology, or time."""
    from hyster_ilp.io.tracks.facts_file import read_facts_file
    from hyster_ilp.space import RELATIONS, family_named
    from hyster_ilp.space.consistency import checking
    from hyster_ilp.space.shapes import TIMES

    facts = read_facts_file(Path(path)).facts
    is_time = pair[0] in facts.entities and facts.at(pair[0], 0).kind in TIMES
    if (chosen := family_named(family := family or ("time" if is_time else "topology"), 2)) is None:
        known = [name for name, entities in RELATIONS if entities == 2]
        raise HysterError(f"There is no relation {family} between two entities.{suggest(family, known)}")
    return checking.still_possible(facts, chosen, pair, frame, _checked(time_limit))


def _checked(time_limit: float) -> float:
    if not 0 < time_limit < inf:
        raise HysterError("The time limit must be a number of seconds above 0.")
    return time_limit
