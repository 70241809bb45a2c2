"""Relations that could never hold: misspelt ones, and those that the tracks' objects cannot have."""

from collections.abc import Iterator, Sequence

import numpy as np

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.assumptions import Assumptions
from hyster_ilp.logic.relations import RELATIONAL, RelationAtom, as_relation
from hyster_ilp.logic.terms import Fn, variables
from hyster_ilp.scene.names import as_logic
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space import RELATIONS
from hyster_ilp.space.facts import possible_between
from hyster_ilp.space.families import Family
from hyster_ilp.space.geometry import kinds_of
from hyster_ilp.space.shapes import TIMES, Kind

_DIRECTED = {Kind.VECTOR, Kind.SEGMENT, Kind.RECTANGLE}


class Cast:
    """What kinds of entity the scenes' objects are."""

    def __init__(self, scenes: Sequence[Scene]) -> None:
        self.stated = {(name, len(centres)) for scene in scenes for name, centres in scene.known}
        self._has_headings = any("heading" in scene.numbers for scene in scenes)
        self.kinds: dict[str, set[Kind]] = {}
        for scene in scenes:
            owners, kinds = np.divmod(np.flatnonzero(np.bincount(scene.owner * 16 + kinds_of(scene))), 16)
            for owner, kind in zip(owners.tolist(), kinds.tolist(), strict=True):
                self.kinds.setdefault(as_logic(scene.objects[owner]), set()).add(
                    Kind(kind) if kind < len(Kind) else Kind.REGION
                )

    def possible(self, asked: RelationAtom, assumptions: Assumptions) -> int:
        """The base relations that can hold between the objects that the atom may be about."""
        family = asked.family
        if (family.name, family.arity) in self.stated or family.takes[0] == TIMES:
            return family.everything
        options = [set(self._options(asked, place)) for place in range(family.arity)]
        only_points = set().union(*options) == {Kind.POINT}
        if not all(options) or (_needs_a_size(family) and only_points and not assumptions.tolerance(family)):
            return 0
        mask = 0
        for pair in ((one, other) for one in options[0] for other in options[-1]):
            mask |= possible_between(family, pair)
        return mask

    def _options(self, asked: RelationAtom, place: int) -> Iterator[Kind]:
        for kind in self.kinds.get(str(asked.objects[place])) or set().union(*self.kinds.values()):
            if place >= asked.family.directed or self._has_headings or kind in _DIRECTED:
                yield from {Kind.POINT if asked.centres[place] else kind} & asked.family.takes[place]

    def described(self, asked: RelationAtom) -> str:
        names = [str(own) for own in asked.objects if str(own) in self.kinds] or list(self.kinds)[:1]
        return " and ".join(f"{name} is a {min(self.kinds[name]).name.lower()}" for name in names)


def _needs_a_size(family: Family) -> bool:
    return (family.name, family.arity) == ("distance", 2)


def spelt_relation(atom: Fn, where: str) -> RelationAtom | None:
    """None if the atom is about something else."""
    if atom.signature not in RELATIONAL:
        return None
    if (asked := as_relation(atom)) is None:
        known = [f"{name}/{arity + 1}" for name, arity in (*RELATIONS, ("opra2", 2))]
        written = str(atom.args[0].signature if isinstance(atom.args[0], Fn) else atom.args[0])
        raise HysterError(f"{where}: there is no family of relations {written}.{suggest(written, known)}")
    if isinstance(asked.relation, int):
        raise HysterError(
            f"{where}: a number stands for the relation in {asked.family.name}. Is its name a #const too?"
        )
    name = str(asked.relation)
    if isinstance(asked.relation, Fn) and not variables(asked.relation) and name not in asked.family.masks:
        raise HysterError(f"{where}: {asked.family.name} has no relation {name}.{suggest(name, asked.family.masks)}")
    return asked


def check_applies(asked: RelationAtom, cast: Cast, assumptions: Assumptions, where: str) -> None:
    family, possible = asked.family, cast.possible(asked, assumptions)
    if not cast.kinds or any(possible & family.masks[option.relation] for option in asked.options):
        return
    if family.directed:
        fix = "Give the tracks a heading"
    elif _needs_a_size(family):
        fix = "Give points a size with assumes(tolerance(distance),Thousandths)"
    else:
        fix = (
            f"They can have {', '.join(family.names(possible))}"
            if possible
            else "See docs/relations.md for what it takes"
        )
    raise HysterError(
        f"{where}: {asked.atom.args[0]} cannot hold in these tracks, where {cast.described(asked)}. {fix}."
    )
