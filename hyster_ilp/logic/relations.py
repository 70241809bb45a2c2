"""Relations as rules write them: `holds_in(topology(ntpp,A,B),T)`, or `-holds_in(...)` if known to fail."""

from collections.abc import Sequence
from typing import NamedTuple

from hyster_ilp.logic.terms import Fn, Signature, Term, variables
from hyster_ilp.space import family_named
from hyster_ilp.space.families import Family
from hyster_ilp.space.geometry import Asked

HOLDS_IN, FAILS_IN = Signature("holds_in", 2), Signature("-holds_in", 2)
RELATIONAL = {HOLDS_IN, FAILS_IN}
CENTRE = Signature("center", 1)


class RelationAtom(NamedTuple):
    family: Family
    relation: Term
    objects: tuple[Term, ...]
    centres: tuple[bool, ...]
    time: Term
    negated: bool = False

    @property
    def options(self) -> list[Asked]:
        """The one relation that it names, or all of them if a variable stands there."""
        names = self.family.masks if variables(self.relation) else [str(self.relation)]
        return [Asked(self.family, name, self.centres, self.negated) for name in names]

    @property
    def atom(self) -> Fn:
        entities = (
            Fn(CENTRE.name, (own,)) if flag else own for own, flag in zip(self.objects, self.centres, strict=True)
        )
        return Fn(
            (FAILS_IN if self.negated else HOLDS_IN).name, (Fn(self.family.name, (self.relation, *entities)), self.time)
        )


def as_relation(atom: Fn) -> RelationAtom | None:
    if atom.signature not in RELATIONAL or not isinstance(inner := atom.args[0], Fn):
        return None
    if (family := family_named(inner.name, len(inner.args) - 1)) is None:
        return None
    parts = [
        (own.args[0], True) if isinstance(own, Fn) and own.signature == CENTRE else (own, False)
        for own in inner.args[1:]
    ]
    objects, centres = zip(*parts, strict=True)
    return RelationAtom(family, inner.args[0], objects, centres, atom.args[1], atom.signature == FAILS_IN)


def name_apart(family: str, centres: Sequence[bool]) -> str:
    """In clingo, facts about centres get a name of their own, so that no variable takes one for an object."""
    return family + "".join(f"_c{place}" for place, flag in enumerate(centres, start=1) if flag)


def with_centres_apart(atom: Fn) -> Fn:
    if not (asked := as_relation(atom)) or not isinstance(relation := atom.args[0], Fn):
        return atom
    return Fn(atom.name, (Fn(name_apart(asked.family.name, asked.centres), relation.args), asked.time))
