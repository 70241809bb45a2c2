"""Filling in what decides which thing is measured: a mode's relation, attribute, parts and named objects."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice, product

from hyster_ilp.learning.bias.modes import ANY_ATTRIBUTE, NAMED, TIME, Mode, place
from hyster_ilp.learning.bias.relevance import relevant
from hyster_ilp.learning.cast import is_identifier, usual_names
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relation_checks import Cast, check_applies, spelt_relation
from hyster_ilp.logic.relations import RelationAtom
from hyster_ilp.logic.terms import Fn, Op, Term, as_term
from hyster_ilp.logic.vocabulary import attribute_columns, scene_layouts
from hyster_ilp.scene.scene import has_several
from hyster_ilp.space import MEASURES

_NAMED_OBJECT = place("#", "object")
_MOST_NAMED = 8


class Choices:
    def __init__(self, task: Task) -> None:
        self._task = task

    @cached_property
    def cast(self) -> Cast:
        return Cast(self._task.scenes)

    @cached_property
    def named(self) -> list[Term]:
        """Objects that are in most scenes under one name."""
        usual = map(as_term, usual_names(self._task.scenes))
        return [*islice((name for name in usual if isinstance(name, Fn)), _MOST_NAMED)]

    def of(self, mode: Mode) -> list[Mode]:
        if mode.atom.signature not in self._task.background.defines and (
            asked := spelt_relation(mode.atom, mode.where)
        ):
            return [replace(mode, atom=own.atom) for own in self._relations(asked, mode.where)]
        if mode.atom.signature == ANY_ATTRIBUTE:
            return [replace(mode, atom=atom) for atom in self._attributes(mode.atom.args[0])]
        if mode.atom == NAMED:
            return [replace(mode, atom=Fn(NAMED.name, (NAMED.args[0], name))) for name in self.named if self.named[1:]]
        layout = scene_layouts().get(mode.atom.signature, "")
        if "c" not in layout:
            return [mode]
        names: list[Term] = list(map(as_term, MEASURES[mode.atom.name].names(self._task.scenes)))
        options = [
            names if role == "c" and isinstance(own, Op) else [own]
            for role, own in zip(layout, mode.atom.args, strict=True)
        ]
        return [
            replace(mode, atom=Fn(mode.atom.name, chosen))
            for chosen in product(*options)
            if not _is_trivial(mode.atom.name, chosen)
        ]

    def _attributes(self, subject: Term) -> Iterator[Fn]:
        scenes, columns = self._task.scenes, attribute_columns(self._task.scenes)
        single = {
            name: own for name, own in columns.items() if not (has_several(scenes, own) or is_identifier(scenes, own))
        }
        for name in relevant(self._task, single):
            changes = any(columns[name] in scene.states for scene in scenes)
            yield Fn(name, (subject, *[TIME] * changes, place("#", name)))

    def _relations(self, asked: RelationAtom, where: str) -> Iterator[RelationAtom]:
        """Each thing that there is to say, once: a relation, or else that it is known to fail."""
        family, is_open = asked.family, isinstance(asked.relation, Op)
        if not is_open:
            check_applies(asked, self.cast, self._task.assumptions, where)
        for objects in product(*(self.named if own == _NAMED_OBJECT else [own] for own in asked.objects)):
            possible = self.cast.possible(asked._replace(objects=objects), self._task.assumptions)
            said = {0, possible}
            for negated, name in product((False, True), family.masks if is_open else [str(asked.relation)]):
                mask = possible & (~family.masks[name] if negated else family.masks[name])
                if mask not in said:
                    said.add(mask)
                    yield asked._replace(relation=Fn(name), objects=objects, negated=negated)


def _is_trivial(measure: str, arguments: tuple[Term, ...]) -> bool:
    """As the distance from a part to itself is."""
    return (MEASURES[measure].objects, MEASURES[measure].parts) == (1, 2) and arguments[1] == arguments[2]
