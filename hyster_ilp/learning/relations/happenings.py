"""Quantities about other events: that one happens, and who takes part in the next or the last."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import ClassVar

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, ranges
from hyster_ilp.learning.hypothesis import OBJECTS, A, T
from hyster_ilp.learning.relations.logic import Body
from hyster_ilp.learning.relations.quantities import Array, Measure, flag
from hyster_ilp.learning.relations.world import PLACES, Quantity, Rows, World
from hyster_ilp.learning.writing.conditions import shifted
from hyster_ilp.logic.bodies import Item
from hyster_ilp.logic.terms import Compare, Fn, Literal, Op, Term, as_term
from hyster_ilp.scene.events import Events

_RADIUS_FACTORS = (0.7, 0.85, 0.94, 0.98, 1.02, 1.06, 1.18, 1.4)


@dataclass(eq=False)
class Source:
    """An event, and each step at which it happens or is under way."""

    name: str
    arity: int
    rows: Rows
    aspect: str = ""  # of an event that lasts: during, start or end
    is_learned: ClassVar[bool] = True  # if so, its rule may look ahead as far as any is allowed to

    def term(self, body: Body, places: tuple[int, ...], objects: Sequence[Term]) -> Fn:
        given = dict(zip(places, objects, strict=True))
        event = Fn(self._name_in(body), tuple(given.get(place) or body.anything() for place in range(self.arity)))
        return Fn(self.aspect, (event,)) if self.aspect in ("start", "end") else event

    def _name_in(self, body: Body) -> str:
        return self.name

    def nearby(self) -> Sequence["Source"]:
        return ()


class Reaching(Source):
    """An invented event: an object comes within some distance of a named one, or is within it."""

    is_learned = False

    def __init__(self, world: World, distance: Measure, named: str, radius: int, on_arrival: bool) -> None:
        self.name, self.arity = f"{'reaches' if on_arrival else 'at'}_{named}", 1
        self._world, self._distance, self._named = world, distance, named
        self._radius, self._on_arrival = radius, on_arrival

    @cached_property
    def rows(self) -> Rows:  # type: ignore[override]  # most neighbours are never asked about
        world, subject = self._world, PLACES[:1]
        near = world.seen.where(world.at(self._distance, subject, world.seen) < self._radius)
        near = near.where(near.tracks[PLACES[0]] != world.samples.named(self._named).take(near.scene))
        if not self._on_arrival:
            return near
        # Whoever is there when first seen has arrived too, as a player has who starts with the ball.
        return near.where(~(world.at(self._distance, subject, near, -1) < self._radius))

    def _name_in(self, body: Body) -> str:
        section, radius = body.section, self._radius

        def state(name: str) -> None:
            own, bound = (
                section.body(),
                section.constant(f"{name}_radius", radius, f"{radius / self._distance.scale:g}"),
            )
            now = self._distance.items(own, [A], T, "<", bound)
            is_object = self._named in self._world.samples.names  # and not a landmark
            apart = [Literal(Fn("named", (A, as_term(self._named))), negated=True)] * is_object
            event, why = Fn("happens", (Fn(name, (A,)), T)), "An invented sub-event."
            if not self._on_arrival:
                section.rule(event, *now, *apart, comment=why)
                return
            near = section.name(f"near_{self._named}")
            section.rule(Fn(near, (A, T)), *now, *apart)
            was_near = Literal(Fn(near, (A, shifted(T, -1))), negated=True)
            section.rule(event, Literal(Fn(near, (A, T))), was_near, comment=why)

        return section.once((self.name, radius), self.name, state)

    def nearby(self) -> Sequence[Source]:
        options = [(int(float(f"{self._radius * factor:.3g}")), self._on_arrival) for factor in _RADIUS_FACTORS]
        options.append((self._radius, not self._on_arrival))
        return [Reaching(self._world, self._distance, self._named, *option) for option in options]


def sources_of(world: World, name: str, events: Events, lasts: bool) -> Iterator[Source]:
    """`name` is the events' own in logic."""
    samples = world.samples
    scenes = {scene.name: number for number, scene in enumerate(samples.scenes)}
    tracks = {key: track for track, key in enumerate(zip(samples.scene_of.tolist(), samples.names, strict=True))}
    table = []
    for event in events:
        clock = samples.scenes[scene := scenes[event.scene]].clock
        times = (round((frame - clock.first) / clock.step) for frame in (event.start, event.end))
        table.append((scene, *times, *(tracks.get((scene, own), -1) for own in event.objects)))
    if not table or len(set(map(len, table))) > 1 or np.min(table) < 0:  # its arguments are not all objects
        return
    scene_of, first, last, *objects = np.array(table).T
    each = np.arange(len(first))
    aspects = {"during": ranges(first, last - first + 1), "start": (each, first), "end": (each, last + 1)}
    for aspect, (which, time) in (aspects if lasts else {"": (each, first)}).items():
        rows = Rows(which, scene_of[which], time, {PLACES[place]: own[which] for place, own in enumerate(objects)})
        yield Source(name, len(objects), rows.where(time < samples.steps[rows.scene]), aspect)


@dataclass(eq=False)
class OfEvent(Quantity):
    source: Source
    places: tuple[int, ...]  # of the event's arguments, those that are the objects. The rest may be anything

    def __post_init__(self) -> None:
        self.arity, self.name = len(self.places), self.source.name

    def _moments(self, world: World, rows: Rows) -> Ints:
        """Scenes lie end to end, far enough apart that no lag reaches from one into the next."""
        return rows.scene * (3 * int(world.samples.steps.max())) + rows.time

    def _happens(self, world: World, moments: Ints, rows: Rows) -> Bools:
        """To the rows' objects, at these moments."""
        own, width = self.source.rows, int(world.samples.track_count.max())
        wanted, known = moments, self._moments(world, own)
        for name, place in zip(PLACES, self.places, strict=False):
            wanted = wanted * width + world.place_in_scene.take(rows.tracks[name])
            known = known * width + world.place_in_scene.take(own.tracks[PLACES[place]])
        known = np.append(np.sort(known), np.iinfo(np.int64).max)
        return np.asarray(known.take(np.searchsorted(known, wanted)) == wanted)


class Happens(OfEvent):
    kind, is_flag, has_lags, has_windows, price = "events", True, True, True, 0.8

    def compute(self, world: World, rows: Rows) -> Array:
        return self._happens(world, self._moments(world, rows), rows).astype(np.float32)

    def atom(self, body: Body, objects: Sequence[Term], time: Term) -> Fn:
        """An event with an argument to spare gets a predicate, since `_` means nothing inside an operator."""
        predicate = "during" if self.source.aspect == "during" else "happens"
        if self.arity == self.source.arity:
            return Fn(predicate, (self.source.term(body, self.places, objects), time))

        def state(name: str) -> None:
            own = OBJECTS[: self.arity]
            event = self.source.term(body.section.body(), self.places, own)
            body.section.rule(Fn(name, (*own, T)), Literal(Fn(predicate, (event, T))))

        roles = "_".join(("by", "to", "with")[place] for place in self.places)
        wanted = "_".join(filter(None, ("some", self.name, self.source.aspect, roles)))
        return Fn(body.section.once(self, wanted, state), (*objects, time))

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        return flag(self.atom(body, objects, time), time, operator)


@dataclass(eq=False)
class StepsTo(OfEvent):
    """The steps to the next such event, or since the last, where that one has these objects."""

    is_next: bool
    kind, scale = "next_last", 1

    def __post_init__(self) -> None:
        self.arity, self.name = len(self.places), f"steps_{'to' if self.is_next else 'since'}_{self.source.name}"
        self.steps_ahead = np.inf if self.is_next else -1
        self.price = 1.6 if isinstance(self.source, Reaching) else 0.9

    def compute(self, world: World, rows: Rows) -> Array:
        now, far = self._moments(world, rows), np.iinfo(np.int32).max * 2**8
        times = np.concatenate([[-far], np.sort(self._moments(world, self.source.rows)), [far]])
        then = times.take(np.searchsorted(times, now, "right") if self.is_next else np.searchsorted(times, now) - 1)
        in_scene = abs(then - now) < world.samples.steps.take(rows.scene)
        return np.where(in_scene & self._happens(world, np.where(in_scene, then, now), rows), abs(then - now), np.nan)

    def items(self, body: Body, objects: Sequence[Term], time: Term, operator: str, bound: Term) -> list[Item]:
        """With no bound, it says only whose turn it is."""
        then = body.variable("next" if self.is_next else "last")
        event = self.source.term(body, self.places, objects)
        turn = Literal(Fn("next_event" if self.is_next else "last_event", (event, time, then)))
        steps = Op("-", (then, time) if self.is_next else (time, then))
        return [turn] if bound == 1 else [turn, Compare(steps, operator, bound)]

    def nearby(self) -> Sequence[Quantity]:
        return [replace(self, source=source) for source in self.source.nearby()]
