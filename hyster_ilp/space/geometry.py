"""The shapes of tracked objects, and the relations between them."""

from collections.abc import Sequence
from dataclasses import replace
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import Scene
from hyster_ilp.space.families import UNKNOWN, Family
from hyster_ilp.space.samples import Samples
from hyster_ilp.space.shapes import SOLIDS, TIMES, Kind, Shape

_NONE = len(Kind)  # the kind of an object that is not seen, or has no numbers
_SIZES = ("width", "height", "depth", "radius")


class Asked(NamedTuple):
    """What a rule asks: whether a relation is known to hold between its objects, or known not to."""

    family: Family
    relation: str
    centres: tuple[bool, ...]
    negated: bool = False

    @property
    def mask(self) -> int:
        mask = self.family.masks[self.relation]
        return self.family.everything ^ mask if self.negated else mask


def kinds_of(scene: Scene) -> NDArray[np.int8]:
    """For each row. What an object is follows from the numbers that it has."""
    absent = np.broadcast_to(np.nan, len(scene.time))
    width, height, depth, radius, rotation, heading, outline = (
        scene.numbers.get(name, absent) for name in (*_SIZES, "rotation", "heading", "outline")
    )
    if (wrong := (radius <= 0) | (np.fmin(np.fmin(width, height), depth) < 0)).any():
        row = int(wrong.argmax())
        raise HysterError(
            f"Scene {scene.name}, frame {scene.clock.frame(int(scene.time[row]))}: {scene.objects[scene.owner[row]]} "
            "has a radius of 0, or a size below 0. Leave the sizes of a point empty."
        )
    solid, placed, flat = scene.position.shape[1] == 3, ~np.isnan(scene.position[:, 0]), (width > 0) & (height > 0)
    cases = {
        _NONE: ~placed & np.isnan(heading),
        Kind.VECTOR: ~placed,
        Kind.POLYGON: outline >= 0,
        Kind.CUBOID: flat & (depth > 0) & solid,
        Kind.RECTANGLE: flat & (np.abs(rotation) > 0),
        Kind.BOX: flat,
        Kind.SEGMENT: width + height > 0,
        Kind.SPHERE if solid else Kind.CIRCLE: radius > 0,
    }
    return np.select(list(cases.values()), list(map(int, cases)), int(Kind.POINT)).astype(np.int8)


class Geometry:
    def __init__(self, samples: Samples, space: str | None = None) -> None:
        """`space` is the rules' own. It says which way y points in the scenes that state none."""
        self._samples, self._space = samples, space
        self._known: dict[tuple[object, ...], tuple[Ints, Ints, list[int]]] = {}

    def hold(self, questions: Sequence[Asked], tracks: Sequence[Ints], time: Ints, tolerance: float) -> list[Bools]:
        """For relations of one family, with the same centres: where the numbers or the given facts say so."""
        family, _, centres, _ = questions[0]
        codes = self.measure(family, centres, tracks, time, tolerance)
        masks = [1 << bit for bit in range(len(family.bases))]
        keys, stated, more = self._given(family, centres)
        if len(keys):
            wanted = self._key(tracks, time)
            place = np.minimum(np.searchsorted(keys, wanted), len(keys) - 1)
            seen = np.all([self._samples.seen[self._samples.slot(track, time)] for track in tracks], axis=0)
            codes = np.where((codes == UNKNOWN) & seen & (keys[place] == wanted), len(masks) + stated[place], codes)
        for place_of_one, one in enumerate(tracks):
            for other in tracks[:place_of_one]:
                codes[one == other] = UNKNOWN
        masks += [*more, -1]  # the last is for UNKNOWN
        return [np.array([not mask & ~asked.mask for mask in masks]).take(codes) for asked in questions]

    def measure(
        self, family: Family, centres: Sequence[bool], tracks: Sequence[Ints], time: Ints, tolerance: float
    ) -> NDArray[np.int16]:
        """The base relation that the numbers give in each row, or UNKNOWN."""
        times = (time, time - 1)[: 1 + family.moves]
        slots = [self._samples.slot(track, moment) for moment in times for track in tracks]
        combination = np.zeros(len(time), dtype=np.int32)
        for slot in slots:
            combination = combination * (_NONE + 1) + self._kinds.take(slot)
        codes = np.full(len(time), UNKNOWN, dtype=np.int16)
        alike = bool((combination == combination[:1]).all())
        for chosen in combination[:1] if alike else np.flatnonzero(np.bincount(combination)):
            rows: Any = slice(None) if alike else np.flatnonzero(combination == chosen)
            kinds = [int(kind) for kind in np.unravel_index(chosen, (_NONE + 1,) * len(slots))]
            if _NONE in kinds:
                continue
            if family.takes[0] == TIMES:
                shapes = [self._span(track[rows]) for track in tracks]
            else:
                only_centre = [
                    own or place >= family.arity - family.centred for place, own in enumerate(centres[: family.arity])
                ]
                shapes = [
                    self._shape(Kind(kind), slot[rows], family.directed > 0, only_centre[place % family.arity])
                    for place, (kind, slot) in enumerate(zip(kinds, slots, strict=True))
                ]
            if all(own.kind in family.takes[place % family.arity] for place, own in enumerate(shapes)):
                codes[rows] = family.classify(shapes, tolerance)
        return codes

    # ---- Shapes

    @cached_property
    def _kinds(self) -> NDArray[np.int8]:
        kinds = self._samples.by_slot([kinds_of(scene).astype(float) for scene in self._samples.scenes])
        return np.nan_to_num(kinds, nan=_NONE).astype(np.int8)

    @cached_property
    def _centres(self) -> list[Floats]:
        x, y, *z = self._samples.position
        return [x, y * self._up, *z]

    @cached_property
    def _halves(self) -> list[Floats]:
        return [self._samples.numbers(name) / 2 for name in _SIZES[: len(self._centres)]]

    @cached_property
    def _up(self) -> Floats | float:
        """The sign of y that points up."""
        scenes = self._samples.scenes
        signs = [-1.0 if (scene.space or self._space) == "2d" else 1.0 for scene in scenes]
        if len(set(signs)) == 1:
            return signs[0]
        return self._samples.by_slot(
            [np.full(len(scene.time), sign) for scene, sign in zip(scenes, signs, strict=True)]
        )

    def _shape(self, kind: Kind, slots: Ints, directed: bool, only_centre: bool) -> Shape:
        up = self._up if isinstance(self._up, float) else self._up[slots]

        def number(name: str) -> Floats:
            return self._samples.numbers(name).take(slots)

        def towards(angle: Floats) -> tuple[Floats, Floats]:
            return np.cos(angle), np.sin(angle) * up

        axes = 3 if kind in SOLIDS or kind == Kind.POINT else 2
        centre, fields = tuple(axis.take(slots) for axis in self._centres[:axes]), dict[str, Any]()
        if kind in (Kind.RECTANGLE, Kind.SEGMENT):
            fields["axis"] = towards(np.nan_to_num(number("rotation")) + np.pi / 2 * (number("width") == 0))
        if directed:
            stated, own = towards(number("heading")), fields.get("axis", (np.nan, np.nan))
            fields["heading"] = tuple(
                np.where(np.isnan(one), other, one) for one, other in zip(stated, own, strict=True)
            )
        if only_centre and kind != Kind.VECTOR:
            kind = Kind.POINT
        elif kind in (Kind.BOX, Kind.RECTANGLE, Kind.CUBOID):
            fields["half"] = tuple(half.take(slots) for half in self._halves[:axes])
        elif kind == Kind.SEGMENT:
            fields["half"] = (number("width") + number("height")) / 2, 0
        elif kind in (Kind.CIRCLE, Kind.SPHERE):
            fields["radius"] = number("radius")
        shape = Shape(kind, centre, **fields)
        return (
            self._polygon(shape, self._outline_numbers[slots].astype(np.int64), up) if kind == Kind.POLYGON else shape
        )

    def _polygon(self, shape: Shape, numbers: Ints, up: Floats | float) -> Shape:
        import shapely

        places, back = np.unique(
            np.column_stack(np.broadcast_arrays(numbers, *shape.centre, up)), axis=0, return_inverse=True
        )
        outlines = [self._outlines[int(number)] * (1, sign) for number, _, _, sign in places]
        polygons = np.array([shapely.Polygon(own + place[1:3]) for own, place in zip(outlines, places, strict=True)])
        reach = np.array([np.hypot(*own.T).max() for own in outlines])
        return replace(shape, outline=polygons[back], area=shapely.area(polygons)[back], radius=reach[back])

    @cached_property
    def _outlines(self) -> list[Floats]:
        return [outline for scene in self._samples.scenes for outline in scene.outlines]

    @cached_property
    def _outline_numbers(self) -> Floats:
        scenes = self._samples.scenes
        before = np.cumsum([0, *(len(scene.outlines) for scene in scenes)])
        offsets = [np.full(len(scene.time), float(count)) for scene, count in zip(scenes, before, strict=False)]
        return self._samples.numbers("outline") + self._samples.by_slot(offsets)

    def _span(self, track: Ints) -> Shape:
        first, steps = self._samples.shared_span([track])
        return Shape(Kind.INTERVAL, (first + steps / 2,), (steps / 2,))

    # ---- Given facts

    def _key(self, tracks: Sequence[Ints], time: Ints) -> Ints:
        samples = self._samples
        key = samples.slot(tracks[0], time)
        for track in tracks[1:]:
            key = key * samples.track_count.max() + track - samples.first_track[samples.scene_of[track]]
        return key

    def _given(self, family: Family, centres: Sequence[bool]) -> tuple[Ints, Ints, list[int]]:
        """The keys that facts say something of, in order; and for each, an index into the masks."""
        form, samples = (family.name, family.marked(centres)), self._samples
        if form not in self._known:
            masks: dict[int, int] = {}
            rows = [
                (int(time), masks.setdefault(mask, len(masks)), *(first + own for own in objects))
                for scene, first in zip(samples.scenes, samples.first_track.tolist(), strict=True)
                for (frame, *objects), mask in scene.known.get(form, {}).items()
                if (time := (frame - scene.clock.first) / scene.clock.step).is_integer()
            ]
            times, stated, *tracks = np.array(rows, dtype=np.int64).reshape(-1, family.arity + 2).T
            order = np.argsort(keys := self._key(tracks, times))
            self._known[form] = keys[order], stated[order], list(masks)
        return self._known[form]
