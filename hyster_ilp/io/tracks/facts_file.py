"""One scene as logic facts, in the style of the second paper."""

import re
from collections import defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from pathlib import Path

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.base.files import read_text
from hyster_ilp.io.tracks.ground_terms import Term, parse_facts
from hyster_ilp.scene.events import LABELLED, MOST_OBJECTS, Event, Events
from hyster_ilp.scene.scene import FALSE, TRUE, Several
from hyster_ilp.space import RELATIONS, family_named
from hyster_ilp.space.entities import TYPES, Entity, places
from hyster_ilp.space.facts import Fact, Facts
from hyster_ilp.space.families import Family

LARGEST_NUMBER = 1e15
_OTHER_NAMES = {"axis_aligned_rectangle": "rectangle", "box": "rectangle", "line": "segment", "ball": "sphere"}
_OWN = ("entity", "detection", "gazepoint", "holds_in", "pos", "neg")
_ORDINARY = 2  # the turn of facts that are not about space


@dataclass
class FactsFile:
    facts: Facts
    attributes: dict[str, dict[str, str]] = field(default_factory=dict)  # by name, then by entity
    labels: Events = field(default_factory=list)


def holds_facts(text: str) -> bool:
    """Whether logic is about a scene, and is not rules or modes."""
    names = "|".join({*_OWN, *(name for name, _ in RELATIONS), r"opra\d+"})
    code = re.sub(r"%.*", "", text)
    return ":-" not in code and re.search(rf"\b({names})\s*\(", code) is not None


def read_facts_file(path: Path) -> FactsFile:
    return parse_facts_file(read_text(path), str(path), path.stem)


def parse_facts_file(text: str, file: str, scene: str) -> FactsFile:
    reader = _Reader(file, scene, list(parse_facts(text, file)))
    if not reader.result.facts.entities:
        raise HysterError(f"{file}: holds no entity and no relation.")
    return reader.result


class _Reader:
    def __init__(self, file: str, scene: str, terms: list[tuple[Term, str]]) -> None:
        self.result, self._scene = FactsFile(Facts(file)), scene
        self._facts = self.result.facts
        self._by_id: dict[str, set[str]] = {}
        self._moments = _named_moments(terms)
        self._ordinary: dict[tuple[str, int], dict[tuple[str, ...], str]] = {}  # by predicate, where each fact is
        if all(
            _turn(term) >= _ORDINARY for term, _ in terms
        ):  # with no geometry, whatever facts are about is an entity
            for term, where in (pair for pair in terms if _turn(pair[0]) == _ORDINARY and pair[0].args):
                self._declare(self._name(term.args[0], where), None, [Term("region")], where)
        for term, where in sorted(terms, key=lambda pair: _turn(pair[0])):
            self._read(term, where)
        for (name, arity), facts in self._ordinary.items():
            (self._property if arity == 1 else self._binary)(name, facts)
        for name in self._facts.entities:
            if numbered := re.fullmatch(r"([a-z]\w*)\([0-9]+\)", name):
                self.result.attributes.setdefault("class", {}).setdefault(name, numbered[1])

    def _read(self, term: Term, where: str) -> None:
        match term.name, term.args:
            case "detection", (identity, frame, kind, *geometry) if len(geometry) in (1, 2):
                number, category = _inner(identity, "id").text, _inner(kind, "class").text
                self._by_id.setdefault(number, set()).add(name := f"{category}({number})")
                self.result.attributes.setdefault("class", {})[name] = category
                self._declare(name, self._frame(frame, where), geometry, where)
            case "gazepoint", (frame, point):
                self._declare("gaze", self._frame(frame, where), [point], where)
            case "entity", (name, *geometry) if len(geometry) <= 2:
                self._declare(self._name(name, where), None, geometry or [Term("region")], where)
            case "holds_in", (Term("entity", (name, *geometry)), frame) if len(geometry) in (1, 2):
                self._declare(self._name(name, where), self._frame(frame, where), geometry, where)
            case (("holds_in" | "-holds_in"), (relation, frame)):
                self._relation(relation, self._frame(frame, where), term, where)
            case (("pos" | "neg"), (event, *frames)) if len(frames) <= 2:
                self._label(event, frames, term.name == "pos", where)
            case "time", (_, one, other) if {one.text, other.text} <= self._moments.keys():
                pass  # these have become frames
            case name, _ if name in _OWN:
                raise HysterError(f"{where}: {name} has the wrong arguments. docs/spatial.md lists the forms.")
            case name, (_, *entities) if family_named(name.lstrip("-"), len(entities)) or entities[1:]:
                self._relation(term, None, term, where)
            case name, (entity, value) if name[:1].isalpha() and not _is_family(name):
                self._note(name, (self._name(entity, where), value.text), where)
            case name, (entity,) if name[:1].isalpha() and not _is_family(name):
                self._note(name, (self._name(entity, where),), where)
            case _:
                self._relation(term, None, term, where)

    def _name(self, term: Term, where: str) -> str:
        if re.match(r"[A-Z_]", term.name):
            raise HysterError(f'{where}: {term} is a variable. Begin a name in lower case, or write "{term}".')
        named = self._by_id.get(_inner(term, "id").text, {term.text})
        if len(named) > 1:
            raise HysterError(f"{where}: {term} could be {' or '.join(sorted(named))}. Write which.")
        return next(iter(named))

    def _frame(self, term: Term, where: str) -> int:
        number = self._moments.get(term.text, _inner(term, "frame").number)
        if number is None or not float(number).is_integer() or abs(number) > LARGEST_NUMBER:
            raise HysterError(
                f"{where}: {term} is not a frame. Write a whole number, or chain all the named times "
                "with time(consecutive,A,B)."
            )
        return int(number)

    def _declare(self, name: str, frame: int | None, geometry: list[Term], where: str) -> None:
        entity = _entity(name, geometry[0], where)
        if geometry[1:]:
            facing = _entity(name, geometry[1], where)
            if (
                facing.type != "vector"
                or not facing.is_placed
                or entity.type in ("vector", "oriented_point", "segment")
            ):
                raise HysterError(f"{where}: only a region or a point can face some way, written as vector(X,Y).")
            is_point = entity.type == "point"
            entity = (
                Entity("oriented_point", entity.numbers + facing.numbers, where=where)
                if is_point
                else replace(entity, facing=facing.numbers)
            )
        if entity.problem:
            raise HysterError(f"{where}: {name} cannot exist: {entity.problem}.")
        by_frame = self._facts.declared.setdefault(name, {})
        old = by_frame.get(frame) or next(iter(by_frame.values()), entity)
        if (
            by_frame.setdefault(frame, entity) != entity
            or (None in by_frame and len(by_frame) > 1)
            or old.kind != entity.kind
        ):
            raise HysterError(f"{where}: {name} is already something else, at {old.where}.")

    def _relation(self, relation: Term, frame: int | None, whole: Term, where: str) -> None:
        name, (asked, *entities) = relation.name.lstrip("-"), relation.args or (relation,)
        if (family := family_named(name, len(entities))) is None:
            known = [f"{relation_name}/{arity + 1}" for relation_name, arity in (*RELATIONS, ("opra2", 2))]
            signature = f"{name}/{len(relation.args)}"
            raise HysterError(f"{where}: there is no relation {signature}.{suggest(signature, [*known, *_OWN])}")
        centres = tuple(entity.is_a("center", 1) or entity.is_a("centre", 1) for entity in entities)
        names = [
            self._name(entity.args[0] if centre else entity, where)
            for entity, centre in zip(entities, centres, strict=True)
        ]
        negated = whole.name.startswith("-")
        consecutive = family.name == "time" and asked.name == "consecutive" and not negated
        mask = _mask(family, Term("before") if consecutive else asked, where)
        mask = family.everything ^ mask if negated else mask
        self._facts.relations.append(Fact(family, mask, tuple(names), centres, frame, str(whole), where, consecutive))

    def _note(self, name: str, arguments: tuple[str, ...], where: str) -> None:
        if (entity := arguments[0]) not in (known := self._facts.entities):
            raise HysterError(f"{where}: {entity} is in no entity fact and no relation.{suggest(entity, known)}")
        self._ordinary.setdefault((name, len(arguments)), {}).setdefault(arguments, where)

    def _property(self, name: str, facts: Mapping[tuple[str, ...], str]) -> None:
        """`short(c1)` is an attribute that is true or false. An entity's only such fact is its class too."""
        values = {entity: TRUE if (entity,) in facts else FALSE for entity in self._facts.entities}
        self.result.attributes[name] = values | self.result.attributes.get(name, {})
        for (entity,) in facts:
            if sum((entity,) in own for own in self._ordinary.values()) == 1:
                self.result.attributes.setdefault("class", {}).setdefault(entity, name)

    def _binary(self, name: str, facts: Mapping[tuple[str, ...], str]) -> None:
        values = defaultdict(list)
        for entity, value in facts:
            values[entity].append(value)
        self.result.attributes.setdefault(name, {}).update({entity: Several.of(own) for entity, own in values.items()})

    def _label(self, event: Term, frames: list[Term], positive: bool, where: str) -> None:
        if event.is_a("happens", 2):
            event, frames = event.args[0], [event.args[1]]
        objects, known = list(event.args), self._facts.entities
        if objects and not frames and self._name(objects[-1], where) not in known and self._is_moment(objects[-1]):
            frames = [objects.pop()]  # as the paper writes att_switch(427)
        names = [self._name(term, where) for term in objects]
        for name in names:
            if name not in known:
                raise HysterError(f"{where}: the label names {name}, which no other fact does.{suggest(name, known)}")
        whole = self._facts.frames[0], self._facts.frames[-1]
        first, last = [self._frame(frames[place], where) for place in (0, -1)] if frames else whole
        if len(names) > MOST_OBJECTS or last < first:
            raise HysterError(f"{where}: a label has at most three objects, and cannot end before it starts.")
        label = Event.of(self._scene, Term(event.name).text, names, first, last)
        if not positive:
            alike = (old for old in self.result.labels if (old.event, old.objects) == (label.event, label.objects))
            if any(old.start <= last and first <= old.end for old in alike):
                raise HysterError(f"{where}: {event} is labelled as both pos and neg.")
            label = Event(self._scene, LABELLED, "", "", *whole)
        if label not in self.result.labels:
            self.result.labels.append(label)

    def _is_moment(self, term: Term) -> bool:
        return _inner(term, "frame").number is not None or term.text in self._moments


def _turn(term: Term) -> int:
    """Detections come first, since other facts may name them by id. Attributes and labels need all the entities."""
    name = term.name.lstrip("-")
    usual = 1 if name in _OWN or len(term.args) > 2 or _is_family(name) else _ORDINARY
    return {"detection": 0, "pos": 3, "neg": 4}.get(name, usual)


@cache
def _is_family(name: str) -> bool:
    return any(family_named(name, entities) for entities in (1, 2, 3))


def _inner(term: Term, wrapper: str) -> Term:
    return term.args[0] if term.is_a(wrapper, 1) else term


def _named_moments(terms: list[tuple[Term, str]]) -> dict[str, int]:
    """Frames from 0 for times that have names, if they form one chain."""
    used = {term.args[1].text for term, _ in terms if term.name.lstrip("-") == "holds_in" and len(term.args) == 2}
    links = [term.args for term, _ in terms if term.is_a("time", 3)]
    following = {one.text: other.text for relation, one, other in links if relation.name == "consecutive"}
    named = {name for name in used if re.fullmatch(r"[a-z]\w*", name)}
    for start in sorted(following.keys() - following.values()) or sorted(named):
        chain = {start: 0}
        while (start := following.get(start, start)) not in chain:
            chain[start] = len(chain)
        signs: dict[str, Sequence[int]] = {
            "consecutive": [1],
            "equals": [0],
            "before": range(1, len(chain)),
            "after": range(-len(chain), 0),
        }
        among = [
            (relation.name, chain[other.text] - chain[one.text])
            for relation, one, other in links
            if {one.text, other.text} <= chain.keys()
        ]
        if named and named <= chain.keys() and all(steps in signs.get(name, ()) for name, steps in among):
            return chain
    return {}


def _mask(family: Family, term: Term, where: str) -> int:
    names = [str(part) for part in (term.args if term.name in ("any", "") else [term])]
    for name in names:
        if name not in family.masks:
            raise HysterError(f"{where}: {family.name} has no relation {name}.{suggest(name.lower(), family.masks)}")
    return family.mask(names)


def _entity(name: str, term: Term, where: str) -> Entity:
    kind = _OTHER_NAMES.get(term.name, term.name)
    if not term.args and kind in TYPES:
        return Entity.unknown(kind, where)
    forms = _forms()
    if kind == "polygon":
        term = Term(kind, term.args[0].args if not term.args[0].name else term.args)
        forms = {kind: Term(kind, (forms["point"],) * len(term.args))}
    for type_name, form in forms.items():
        if kind in (type_name, form.name) and (numbers := _fill(form, term._replace(name=form.name))) is not None:
            if any(abs(number) > LARGEST_NUMBER for number in numbers if number):
                raise HysterError(f"{where}: {name} has a number past {LARGEST_NUMBER:g}.")
            return Entity(type_name, tuple(numbers), where=where)
    if written := [str(form) for type_name, form in forms.items() if kind in (type_name, form.name)]:
        raise HysterError(f"{where}: write {name} as {' or '.join(written)[:200]}, with a number for each n.")
    raise HysterError(f"{where}: {name} has the unknown type {term.name}.{suggest(term.name, TYPES)}")


@cache
def _forms() -> dict[str, Term]:
    written = {name: re.sub(r"[#+]", "n", form) for name, (_, form) in TYPES.items() if places(name)}
    return {name: next(parse_facts(f"{form}.", ""))[0] for name, form in written.items()}


def _fill(form: Term, term: Term) -> list[float | None] | None:
    """The numbers in the form's places, if the term has that form. `_` leaves a number or a point open."""
    if term.name == "_":
        return [None for _ in _leaves(form)]
    if not form.args:
        return None if term.number is None else [term.number]
    if not term.is_a(form.name, len(form.args)):
        return None
    parts = [_fill(*pair) for pair in zip(form.args, term.args, strict=True)]
    return None if None in parts else [number for part in parts for number in part or ()]


def _leaves(term: Term) -> Iterator[Term]:
    yield from (leaf for part in term.args for leaf in _leaves(part)) if term.args else [term]
