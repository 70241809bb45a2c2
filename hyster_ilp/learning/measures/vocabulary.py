"""The measures of one moment that the tracks support.

A *theme* is an expression about one object, A, or about two, A and B. What it becomes depends on whom the event's
labels name: where they name nobody, `pace(A.nose)` becomes the least and the greatest such pace among those in view.
"""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, combinations_with_replacement

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.learning.cast import FEW_VALUES, outstanding_names, usual_names
from hyster_ilp.scene.scene import Scene, body_parts, region_names
from hyster_ilp.space.measures import MEASURES, ONE, OTHER, A, B, Expression, build, called, numeric_columns
from hyster_ilp.space.measures.others import Count
from hyster_ilp.space.measures.primitives import NAME, Altitude, Column, Lost, Measured, Primitive, State, have_altitude

# The named measures that say something of more than an instant's motion.
_OF_ONE = (
    "speed",
    "pace",
    "long_pace",
    "acceleration",
    "turn",
    "forward_speed",
    "burst",
    "cruising_pace",
    "mean_speed",
)
_OF_TWO = (
    *("distance", "relative_distance", "relative_speed", "relative_pace", "approach_speed", "course_difference"),
    *("mean_distance", "least_distance", "greatest_distance", "mean_relative_speed", "shared_view"),
)
_MAIN_KEYPOINTS = 4  # every pair of these is measured from the start; other pairs only once a relative helps
_MOST_FOR_ALL_PAIRS = 12  # keypoints
_MOST_NAMED = 2  # more than this are a group whose members all have names
_ROWS_SAMPLED, _SCENES_SAMPLED = 200, 50  # to learn the shape of the body


class Vocabulary:
    def __init__(self, scenes: Sequence[Scene], objects: int, symmetric: bool) -> None:
        """For an event of so many objects, which may be at most two."""
        self._scenes, self._objects, self._symmetric = scenes, objects, symmetric
        self._sample = scenes[:: len(scenes) // _SCENES_SAMPLED + 1]
        self._keypoints = sorted(set.intersection(*(set(body_parts([scene])) for scene in scenes)))
        self._most_objects = max(len(scene.objects) for scene in scenes)

    @cached_property
    def first_themes(self) -> list[Expression]:
        """Their number grows in step with the keypoints and the columns, and not with their pairs."""
        themes = [*self._of_one(), *self._of_columns(), *(self._of_two() if self._most_objects > 1 else ())]
        if self._objects < 2 <= self._most_objects:  # how many are tracked, and how many are in view at all
            themes += [build.count(build.lost(OTHER), comparison, 1) for comparison in ("<", "<=")]
        return list(dict.fromkeys(map(_usual_form, themes)))

    def _of_one(self) -> Iterator[Expression]:
        yield from (build.of(name, A) for name in _OF_ONE)
        yield from (build.of("region_distance", A, region) for region in region_names(self._scenes))
        if have_altitude(self._scenes):
            yield from (build.altitude(A), build.change(build.altitude(A)))
            yield from (build.altitude(A[name]) for name in self._main)
        if any(scene.filled for scene in self._scenes):
            yield build.lost(A)
        if self._keypoints:
            yield from (build.of("body_motion", A), build.of("visibility", A))
        for point in map(A.__getitem__, self._keypoints):
            yield from (build.of("pace", point), build.lost(point))
            if point.keypoint not in self._main:
                yield build.of("distance", point, A)
        main = [A[name] for name in self._main]
        yield from (build.of("distance", *pair) for pair in combinations(main, 2))
        yield from (build.angle(*joint) for joint in zip(main, main[1:], main[2:], strict=False))
        for end, inner in self._ends:
            yield from (build.swing(A[end], A[inner]), build.bearing(A[inner], A[end]))

    def _of_two(self) -> Iterator[Expression]:
        has_boxes = any("height" in scene.numbers for scene in self._scenes)
        yield from (build.of(name, A, B) for name in _OF_TWO if has_boxes or not MEASURES[name].needs)
        if 0 < len(self._keypoints) <= _MOST_FOR_ALL_PAIRS:
            yield build.of("body_gap", A, B)
        for one, other in combinations_with_replacement(self._main, 2):
            yield build.of("distance", A[one], B[other])
        yield from (build.of("distance", A[name], B) for name in self._keypoints if name not in self._main)
        for end, inner in self._ends:
            yield from (build.angle(A[end], A[inner], B), build.angle(A[inner], A[end], B[inner], B[end]))

    def _of_columns(self) -> Iterator[Expression]:
        yield from (build.column(A, name) for name in numeric_columns(self._scenes) if self._all_have(name))
        values: dict[str, set[str]] = {NAME: set(usual_names(self._scenes)) if self._objects else set()}
        for scene in self._sample:
            for name in (*scene.attributes, *scene.states):
                values.setdefault(name, set()).update(scene.attributes.get(name, ()), scene.states.get(name, ()))
        for name, known in sorted(values.items()):
            if 1 < len(known := known - {""}) <= FEW_VALUES:
                yield from (build.state(A, name, str(value)) for value in sorted(known, key=str))

    def _all_have(self, column: str) -> bool:
        """One that only some recordings have would tell those apart, and not their bouts."""
        return all(column in scene.numbers for scene in self._scenes)

    def never_changes(self, theme: Expression) -> bool:
        """Whether it is about an attribute that each object keeps, so that no window could say more."""
        return isinstance(theme, State) and not any(theme.attribute in scene.states for scene in self._sample)

    def relatives(self, theme: Expression) -> list[Expression]:
        """The theme with one of its points moved to another keypoint. The shortest moves come first."""
        if not isinstance(theme, Primitive) or not _takes_keypoints(theme):
            return []
        names, moves = [*self._keypoints, ""], []
        for place, point in enumerate(theme.points):
            for name, distance in zip(names, self._distances[names.index(point.keypoint)], strict=True):
                points = (*theme.points[:place], point[name], *theme.points[place + 1 :])
                if point[name] not in theme.points:
                    moves.append((distance, _usual_form(replace(theme, points=points))))
        return list(dict.fromkeys(moved for _, moved in sorted(moves, key=lambda move: move[0])))

    def measures(self, theme: Expression) -> list[Expression]:
        """What the theme says of the event's own objects."""
        if isinstance(theme, Count):
            return [theme]
        is_pair, named = "B" in theme.variables, list(map(called, self._named))
        if self._objects == 2:
            if not is_pair:
                return [*self._both_ways(theme), *(theme.renamed({A: name}) for name in named)]
            return [own for other in (B, *named) for own in self._both_ways(theme.renamed({B: other}))]
        if self._objects == 1 and is_pair:
            ways = [theme] if theme.symmetric else [theme, theme.renamed({A: B, B: A})]
            nearest = [build.least(way.renamed({B: OTHER})) for way in ways]
            return [*nearest, *(theme.renamed({B: name}) for name in named)]
        of_named = [] if is_pair else [theme.renamed({A: name}) for name in named]
        anyone = theme.renamed({A: ONE, B: OTHER} if is_pair else {A: OTHER})
        if self._objects == 1:
            is_fixed = isinstance(theme, State) and theme.attribute == NAME
            of_partner = self._most_objects == 2 and not is_fixed
            return [theme, *of_named, *([build.greatest(anyone)] if of_partner else [])]
        has_one_value = self._most_objects == 1 or (self._most_objects == 2 and theme.symmetric)
        return [*of_named, build.least(anyone), *([] if has_one_value else [build.greatest(anyone)])]

    def _both_ways(self, measure: Expression) -> list[Expression]:
        """For an event of a pair."""
        if measure.symmetric:
            return [measure]
        ways = [measure, measure.renamed({A: B, B: A})]
        return [build.lesser(*ways), build.greater(*ways)] if self._symmetric else ways

    @cached_property
    def _named(self) -> list[str]:
        """Objects that stand out from a crowd, as a ball does."""
        names = outstanding_names(self._scenes)
        return sorted(names) if len(names) <= _MOST_NAMED < self._most_objects else []

    # ---- The shape of the body

    @cached_property
    def _poses(self) -> Floats:
        """Some rows' keypoints, and then their centre: by point, row and axis."""
        poses = []
        for scene in self._sample:
            rows = slice(None, None, len(scene.time) // _ROWS_SAMPLED + 1)
            columns = [[scene.numbers[f"{name}_{axis}"][rows] for axis in "xy"] for name in self._keypoints]
            poses.append([*map(np.column_stack, columns), scene.position[rows, :2]])
        return np.concatenate(poses, axis=1)

    @cached_property
    def _distances(self) -> Floats:
        """The mean distance between each two of the points."""
        lengths = np.array([np.linalg.norm(self._poses - own, axis=2) for own in self._poses])
        return np.asarray(np.nansum(lengths, axis=2) / np.maximum((~np.isnan(lengths)).sum(axis=2), 1))

    @cached_property
    def _main(self) -> list[str]:
        """Keypoints that are well tracked and far apart, in their order along the body."""
        if not self._keypoints:
            return []
        trust, distances = np.array([self._share_tracked(name) for name in self._keypoints]), self._distances[:-1, :-1]
        chosen = [int(np.argmax(trust))]
        while len(chosen) < min(_MAIN_KEYPOINTS, len(trust)):
            worth = distances[chosen].min(axis=0) * trust**2
            worth[chosen] = -1
            chosen.append(int(np.argmax(worth)))
        end = max(chosen, key=lambda index: distances[index, chosen].sum())
        return [self._keypoints[index] for index in sorted(chosen, key=lambda index: distances[end, index])]

    @property
    def _ends(self) -> list[tuple[str, str]]:
        """Each end of the body, with the keypoint next to it. Nothing says which is the head."""
        return [(main[0], main[1]) for main in (self._main, self._main[::-1]) if main[1:]]

    def _share_tracked(self, keypoint: str) -> float:
        seen = sum(
            np.sum(~np.isnan(own.numbers[f"{keypoint}_x"]) & ~own.filled.get(keypoint, np.False_))
            for own in self._sample
        )
        return float(seen / max(sum(len(scene.time) for scene in self._sample), 1))


def _takes_keypoints(theme: Primitive) -> bool:
    if isinstance(theme, Measured):
        return not (theme.measure.parts or theme.measure.needs or theme.measure.steady)
    return isinstance(theme, Lost | Altitude) or len(theme.points) > 1


def _usual_form(theme: Expression) -> Expression:
    """One form for themes that differ only in which object is called A."""
    forms = [theme, theme.renamed({A: B, B: A})] if "B" in theme.variables else [theme]
    return min((form.canonical() for form in forms), key=str)


def is_steady(measure: Expression) -> bool:
    """Whether it has one value for a whole recording."""
    return any(isinstance(own, Measured) and own.measure.steady for own in measure.walk())


def short_name(expression: Expression) -> str:
    """Such as `nose tail distance`."""
    primitive = next(own for own in expression.walk() if isinstance(own, Primitive))
    if isinstance(primitive, Column):
        return primitive.name
    if isinstance(primitive, State):
        return primitive.value
    keypoints = dict.fromkeys(point.keypoint for point in primitive.points if point.keypoint)
    return " ".join([*keypoints, str(primitive).partition("(")[0]])
