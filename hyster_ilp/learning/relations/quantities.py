"""Quantities of one moment: measures, attributes, comparisons, places, and counts of other objects."""

from abc import abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from itertools import chain

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Ints, changes, ranges
from hyster_ilp.engine.joins.evaluation import SCENE
from hyster_ilp.learning.hypothesis import OBJECTS, T, V
from hyster_ilp.learning.relations.logic import Body
from hyster_ilp.learning.relations.world import OTHER, PLACES, Condition, Quantity, Rows, World
from hyster_ilp.learning.table.extensions import MISSING, Extensions
from hyster_ilp.learning.writing.conditions import with_terms
from hyster_ilp.logic.bodies import Aggregate, Element, Item
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, as_term, variables
from hyster_ilp.scene.scene import FALSE, TRUE, attribute_values, each_value, has_several
from hyster_ilp.space import Samples
from hyster_ilp.space.measures import Expression
from hyster_ilp.space.measures.cells import Cells

Array = NDArray[np.floating]
_A, _B, _ = PLACES
_OUT_OF_REACH = 2**30  # the distance to an object that is not there
_LARGEST_KEPT = 500_000  # distances
_STEPS_ACROSS = 2000  # of the grid on which squares are taken, so that they fit clingo's integers
_NUDGES = (0.003, 0.015, 0.05)  # of the width, by which a middle is moved


class Number(Quantity):
    """A quantity that a body binds to a term, and then compares."""

    has_lags = True

    @abstractmethod
    def value(self, body: Body, objects: Sequence[Term], time: Term) -> tuple[list[Item], Term]: ...

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        items, value = self.value(body, objects, time)
        return [*items, Compare(value, operator, bound)]


@dataclass(eq=False)
class Measure(Number):
    name: str
    expression: Expression
    scale: float
    kind: str = ""
    is_known: bool = False  # whether rules have it under this name without defining it
    variants: Sequence[Quantity] = ()
    rate: float = 0  # steps a second, for windows that are in seconds
    has_windows = True

    def __post_init__(self) -> None:
        self.arity, self.price = len(self.expression.variables), 1.1 if self.kind else 1
        self.steps_ahead = self.expression.reach.in_steps(self.rate)[1]

    def compute(self, world: World, rows: Rows) -> Array:
        return np.rint(self.expression.values(Cells(world.samples, rows.scene, rows.time, rows.tracks)) * self.scale)

    def predicate(self, body: Body) -> str:
        return self.name if self.is_known else body.section.measure(self.name, self.expression, self.scale)

    def value(self, body: Body, objects: Sequence[Term], time: Term) -> tuple[list[Item], Term]:
        literal, value = body.value(self.predicate(body), (*objects, time))
        return [literal], value

    def nearby(self) -> Sequence[Quantity]:
        return self.variants


@dataclass(eq=False)
class Excess(Number):
    """A measure of some objects, less the same of others."""

    measure: Measure
    ours: tuple[int, ...]  # places among the objects
    theirs: tuple[int, ...]
    kind, price = "comparison", 1.1

    def __post_init__(self) -> None:
        self.arity, self.name = len({*self.ours, *self.theirs}), f"excess_{self.measure.name}"
        self.scale, self.steps_ahead = self.measure.scale, self.measure.steps_ahead

    def compute(self, world: World, rows: Rows) -> Array:
        sides = (tuple(PLACES[place] for place in side) for side in (self.ours, self.theirs))
        return np.subtract(*(world.at(self.measure, side, rows) for side in sides))

    def value(self, body: Body, objects: Sequence[Term], time: Term) -> tuple[list[Item], Term]:
        sides = ([objects[place] for place in side] for side in (self.ours, self.theirs))
        (first, ours), (second, theirs) = (self.measure.value(body, side, time) for side in sides)
        return [*first, *second], Op("-", (ours, theirs))


@dataclass(eq=False)
class FromMiddle(Number):
    """How far an object is from a fixed point: along one axis, or as the square of the distance on a coarse grid."""

    axes: tuple[Measure, ...]
    middle: tuple[int, ...]
    width: float  # of the scenes, at the axes' scale
    kind, price = "place", 1.5

    def __post_init__(self) -> None:
        self.arity, self.scale = self.axes[0].arity, self.axes[0].scale if len(self.axes) == 1 else 0
        self.name = f"{self.axes[0].name}_off_middle" if len(self.axes) == 1 else "squared_off_middle"
        self._grain = 10 ** max(int(np.ceil(np.log10(self.width / _STEPS_ACROSS))), 0)

    def compute(self, world: World, rows: Rows) -> Array:
        objects = PLACES[: self.arity]
        offsets = [abs(world.at(axis, objects, rows) - at) for axis, at in zip(self.axes, self.middle, strict=True)]
        return offsets[0] if len(offsets) == 1 else np.sum([(own // self._grain) ** 2 for own in offsets], axis=0)

    def value(self, body: Body, objects: Sequence[Term], time: Term) -> tuple[list[Item], Term]:
        items, offsets = list[Item](), list[Term]()
        for axis, middle in zip(self.axes, self.middle, strict=True):
            read, value = axis.value(body, objects, time)
            constant = body.section.constant(f"middle_{axis.name}", middle, f"{middle / axis.scale:g}")
            items += read
            offsets.append(Op("abs", (Op("-", (value, constant)),)))
        squares = tuple(Op("**", (Op("/", (own, self._grain)), 2)) for own in offsets)
        return items, offsets[0] if len(offsets) == 1 else Op("+", squares)

    def nearby(self) -> Sequence[Quantity]:
        moves = [sign * float(f"{nudge * self.width:.1g}") for nudge in _NUDGES for sign in (-1, 1)]
        return [
            replace(self, middle=(*self.middle[:axis], round(at + move), *self.middle[axis + 1 :]))
            for axis, at in enumerate(self.middle)
            for move in moves
        ]


@dataclass(eq=False)
class Attribute:
    """An attribute's values as numbers. One that is not known is NaN, and so is neither equal nor different."""

    predicate: str
    column: str
    samples: Samples
    values: list[str] = field(init=False)

    def __post_init__(self) -> None:
        scenes, column = self.samples.scenes, self.column
        self.changes = any(column in scene.states for scene in scenes)
        self.has_several = has_several(scenes, column)
        self.values = sorted(map(str, attribute_values(scenes, column)))
        self.is_flag = not self.changes and {TRUE, FALSE}.issuperset(self.values)

    def has(self, rows: Rows, wanted: Ints | int) -> Array:
        """Whether the first object's value, or one of its values, is the one with that number."""
        if not self.has_several and not self.is_flag:
            return np.asarray(1 - np.sign(abs(self.of(rows, _A) - wanted)))
        return np.isin(rows.tracks[_A] * (len(self.values) + 1) + wanted, self._pairs).astype(np.float32)

    @cached_property
    def _pairs(self) -> list[int]:
        """One number for each track and value. No value has the number -1."""
        code = {value: number for number, value in enumerate(self.values)}
        by_scene = (own.attributes.get(self.column, [""] * len(own.objects)) for own in self.samples.scenes)
        texts = enumerate(chain.from_iterable(by_scene))
        return [track * (len(code) + 1) + code[value] for track, text in texts for value in each_value(text)]

    @cached_property
    def _codes(self) -> Floats:
        """By slot if it changes, and otherwise by track."""
        code, codes = {value: float(number) for number, value in enumerate(self.values)}, []
        for scene in self.samples.scenes:
            texts = scene.states.get(self.column, scene.attributes.get(self.column, [""] * len(scene.objects)))
            own = np.array([code.get(str(text), np.nan) for text in texts])
            codes.append(own[scene.owner] if self.changes and self.column not in scene.states else own)
        return self.samples.by_slot(codes) if self.changes else np.concatenate(codes)

    def of(self, rows: Rows, name: str) -> Floats:
        return self._codes.take(self.samples.slot(rows.tracks[name], rows.time) if self.changes else rows.tracks[name])

    def arguments(self, owner: Term, time: Term) -> tuple[Term, ...]:
        return (owner, time) if self.changes else (owner,)


@dataclass(eq=False)
class HasValue(Quantity):
    attribute: Attribute
    value: str
    arity, is_flag, price = 1, True, 0.8

    def __post_init__(self) -> None:
        self.name, self.has_lags = self.value, self.attribute.changes

    def compute(self, world: World, rows: Rows) -> Array:
        return self.attribute.has(rows, self.attribute.values.index(self.value))

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        predicate, arguments = self.attribute.predicate, self.attribute.arguments(objects[0], time)
        if self.attribute.is_flag:
            return [Literal(Fn(predicate, arguments), negated=operator == "<")]
        if operator == ">=" or self.attribute.has_several:
            return [Literal(Fn(predicate, (*arguments, as_term(self.value))), negated=operator == "<")]
        literal, value = body.value(predicate, arguments)
        return [literal, Compare(value, "!=", as_term(self.value))]


@dataclass(eq=False)
class SameValue(Quantity):
    attribute: Attribute
    arity, is_flag, kind, price = 2, True, "comparison", 0.8

    def __post_init__(self) -> None:
        self.name, self.has_lags = f"same_{self.attribute.predicate}", self.attribute.changes

    def compute(self, world: World, rows: Rows) -> Array:
        return np.asarray(1 - np.sign(abs(self.attribute.of(rows, _A) - self.attribute.of(rows, _B))))

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        predicate, (ours, theirs) = self.attribute.predicate, (self.attribute.arguments(own, time) for own in objects)
        first, value = body.value(predicate, ours)
        if operator == ">=":
            return [first, Literal(Fn(predicate, (*theirs, value)))]
        second, other = body.value(predicate, theirs)
        return [first, second, Compare(value, "!=", other)]


@dataclass(eq=False)
class Link(Quantity):
    """That the first object's attribute is the name of the second."""

    attribute: Attribute
    arity, is_flag, kind, price = 2, True, "comparison", 0.5

    def __post_init__(self) -> None:
        self.name, self.has_lags = self.attribute.predicate, self.attribute.changes
        codes = {value: code for code, value in enumerate(self.attribute.values)}
        self._names = np.array([codes.get(name, -1) for name in self.attribute.samples.names])

    def compute(self, world: World, rows: Rows) -> Array:
        return np.nan_to_num(self.attribute.has(rows, self._names.take(rows.tracks[_B])))

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        arguments = self.attribute.arguments(objects[0], time)
        return flag(Fn(self.name, (*arguments, objects[1])), time, operator)


@dataclass(eq=False)
class IsNamed(Quantity):
    name: str
    arity, is_flag, kind, price = 1, True, "named", 0.5

    def compute(self, world: World, rows: Rows) -> Array:
        return np.asarray(world.samples.named(self.name).take(rows.scene) == rows.tracks[_A], dtype=np.float32)

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        return [Literal(Fn("named", (objects[0], as_term(self.name))), negated=operator == "<")]


@dataclass(eq=False)
class Given(Quantity):
    """An atom of the background, or a relation in space. Its objects are the first of A, B and X."""

    atom: Fn
    extensions: Extensions
    scale = 0

    def __post_init__(self) -> None:
        named = variables(self.atom)
        self.name, self.arity = self.atom.name, len(set(named) & set(OBJECTS))
        self.is_flag, self.has_lags = V not in named, T in named

    def compute(self, world: World, rows: Rows) -> Array:
        time = np.clip(rows.time, 0, world.samples.steps.take(rows.scene) - 1)
        table = {SCENE: rows.scene, T: time} | dict(zip(OBJECTS, rows.tracks.values(), strict=False))
        found = [own.greatest for own in self.extensions.of([self.atom], table)] or [np.full(len(rows), MISSING)]
        return np.where(found[0] == MISSING, 0 if self.is_flag else np.nan, found[0])

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        value = body.variable(self.name)
        atom = with_terms(self.atom, {T: time, V: value} | dict(zip(OBJECTS, objects, strict=False)))
        return flag(atom, time, operator) if self.is_flag else [Literal(atom), Compare(value, operator, bound)]


def flag(atom: Fn, time: Term, operator: str) -> list[Item]:
    """Nothing fails outside the scene, either."""
    if operator == ">=":
        return [Literal(atom)]
    return [*([] if time == T else [Literal(Fn("time", (time,)))]), Literal(atom, negated=True)]


@dataclass(eq=False)
class _Around(Quantity):
    """About the other objects around a centre, which is the first object, a named one, or a landmark."""

    distance: Measure  # of two objects, or of one to the landmark
    centre: str = ""
    among: Condition | None = None  # a flag of OTHER, or of the centre and OTHER
    variants: Sequence[Quantity] = ()
    has_lags = True

    def nearby(self) -> Sequence[Quantity]:
        return self.variants

    def _distances(self, world: World, rows: Rows) -> Array:
        """For each row, to each of the others, with the nearest first. It is all NaN if the centre is out of view."""
        if (key := (self.distance, self.centre, self.among)) in rows.remembered:
            return rows.remembered[key]
        around = Rows(np.arange(len(rows)), rows.scene, rows.time, {})
        if self.distance.arity == 2:
            centre = world.samples.named(self.centre).take(rows.scene) if self.centre else rows.tracks[_A]
            around = replace(around, tracks={_A: centre}).where(
                world.samples.seen.take(world.samples.slot(centre, rows.time))
            )
        table = np.full((len(rows), world.samples.most_in_view), np.nan, dtype=np.float32)
        table[around.cell] = _OUT_OF_REACH
        for pairs in world.with_others(around):
            if self.among:
                pairs = pairs.where(world.strength(self.among, pairs) >= self.among.is_high)
            first = np.flatnonzero(changes(pairs.cell))
            place = ranges(np.zeros_like(first), np.diff(first, append=len(pairs)))[1]
            table[pairs.cell, place] = np.fmin(world.at(self.distance, (*around.tracks, OTHER), pairs), _OUT_OF_REACH)
        table.sort(axis=1)
        if table.size <= _LARGEST_KEPT:  # every count reads the same table
            rows.remembered[key] = table
        return table

    def _count(self, body: Body, centre: Term, time: Term, within: Term, operator: str, count: Term) -> Aggregate:
        other = body.variable("other")
        meets = self.distance.items(body, (centre, other)[-self.distance.arity :], time, "<", within)
        if self.among:
            objects = [other if name == OTHER else centre for name in self.among.objects]
            meets += self.among.quantity.items(body, objects, time, ">=" if self.among.is_high else "<", 1)
        return Aggregate("#count", (Element((other,), tuple(meets)),), ((operator, count),))


@dataclass(eq=False)
class Crowd(_Around):
    """The distance within which there are so many others. So one threshold finds the best radius for a count."""

    count: int = 1
    kind, name = "count", "radius"

    def __post_init__(self) -> None:
        self.arity, self.scale, self.price = int(not self.centre), self.distance.scale, 1.6 if self.among else 1.2

    def compute(self, world: World, rows: Rows) -> Array:
        return self._distances(world, rows)[:, self.count - 1]

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        centre = objects[0] if objects else as_term(self.centre)
        count = body.section.constant("crowd", self.count, "others")
        counted = self._count(body, centre, time, bound, ">=" if operator == "<" else "<", count)
        is_landmark = self.distance.arity == 1
        return [Literal(Fn("time", (time,)) if is_landmark else Fn("on_camera", (centre, time))), counted]


@dataclass(eq=False)
class Closer(_Around):
    """How many others of some sort are closer to the centre than the last object is."""

    kind, name, price, scale = "nearest", "closer_others", 1.5, 1

    def __post_init__(self) -> None:
        self.arity = 1 if self.centre else 2

    def compute(self, world: World, rows: Rows) -> Array:
        named = world.samples.named(self.centre).take(rows.scene) if self.centre else rows.tracks[_A]
        pair = Rows(rows.cell, rows.scene, rows.time, {_A: named, _B: rows.tracks[PLACES[self.arity - 1]]})
        own = np.where(named == pair.tracks[_B], np.nan, self.distance.compute(world, pair))
        return np.where(np.isnan(own), np.nan, (self._distances(world, rows) < own[:, None]).sum(axis=1))

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        centre = as_term(self.centre) if self.centre else objects[0]
        read, own = self.distance.value(body, (centre, objects[-1]), time)
        return [*read, self._count(body, centre, time, own, operator, bound)]
