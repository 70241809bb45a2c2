"""Ground terms: clingo's arithmetic and order, and looking atoms up in an answer set."""

from collections import defaultdict
from collections.abc import Iterable

from hyster_ilp.logic.ground import matched
from hyster_ilp.logic.relations import as_relation, name_apart
from hyster_ilp.logic.terms import Fn, Term, is_ground


class AnswerSet:
    """A predicate's atoms are parsed and indexed only when it is first asked about."""

    def __init__(self, atoms: Iterable[Term]) -> None:
        self._atoms: defaultdict[str, list[Fn]] = defaultdict(list)
        for atom in atoms:
            if isinstance(atom, Fn):
                self._atoms[atom.name].append(atom)
        self._indices: dict[tuple[object, ...], dict[tuple[Term, ...], list[Fn]]] = {}

    def like(self, pattern: Fn) -> list[Fn]:
        """The atoms that the pattern may stand for. Its sums with unknowns are not checked."""
        if (asked := as_relation(pattern)) and any(asked.centres):
            apart = _with_family(pattern, name_apart(asked.family.name, asked.centres))
            return [_with_family(atom, asked.family.name) for atom in self.like(apart)]
        places = [place for place, arg in enumerate(pattern.args) if is_ground(arg)]
        if (key := (pattern.signature, *places)) not in self._indices:
            index = self._indices[key] = {}
            for atom in sorted(self._atoms[pattern.name], key=str):
                if len(atom.args) == len(pattern.args):
                    index.setdefault(tuple(atom.args[place] for place in places), []).append(atom)
        found = self._indices[key].get(tuple(pattern.args[place] for place in places), [])
        return found if len(places) == len(pattern.args) else [own for own in found if matched(pattern, own, {}, [])]


def _with_family(atom: Fn, name: str) -> Fn:
    relation, time = atom.args
    return Fn(atom.name, (Fn(name, relation.args) if isinstance(relation, Fn) else relation, time))
