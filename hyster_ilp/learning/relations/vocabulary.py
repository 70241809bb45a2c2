"""The conditions that a search starts from, and the neighbours to which it can refine each."""

import math
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from itertools import combinations, permutations, product

import numpy as np

from hyster_ilp.learning.bias.language import LONGEST_REACH, language_of
from hyster_ilp.learning.bias.modes import ANY_ATTRIBUTE
from hyster_ilp.learning.cast import FEW_VALUES, outstanding_names
from hyster_ilp.learning.hypothesis import OBJECTS, T, V
from hyster_ilp.learning.lookahead import allowance
from hyster_ilp.learning.measures.moments import around_a_moment
from hyster_ilp.learning.relations.happenings import Happens, OfEvent, Reaching, Source, StepsTo
from hyster_ilp.learning.relations.kinds import Allowed
from hyster_ilp.learning.relations.quantities import (
    Attribute,
    Closer,
    Crowd,
    Excess,
    FromMiddle,
    Given,
    HasValue,
    IsNamed,
    Link,
    Measure,
    SameValue,
)
from hyster_ilp.learning.relations.world import OTHER, PLACES, Condition, Quantity, World, roundest
from hyster_ilp.learning.table.extensions import Extensions
from hyster_ilp.learning.task import Task
from hyster_ilp.logic.relations import as_relation
from hyster_ilp.logic.terms import variables
from hyster_ilp.logic.vocabulary import EVENT_CALCULUS, attribute_columns
from hyster_ilp.scene.scene import FALSE, region_names
from hyster_ilp.space import measures
from hyster_ilp.space.measures import A, B, DefinedMeasure, Expression, build, called
from hyster_ilp.space.measures.primitives import have_altitude

_OF_ONE = ("speed", "acceleration", "speed_gain", "turn")
_OF_TWO = ("distance", "closing_speed", "parting_speed", "relative_speed", "approach_speed", "course_difference")
_TO_NAMED = ("distance", "relative_speed", "parting_speed", "approach_speed")
_MOST_ATTRIBUTES, _MOST_COLUMNS = 32, 12  # and of numeric columns. The table's learner sifts more
_LARGEST_COUNT = 8
_SCENES_FOR_A_PLACE = 5  # in fewer, where things are tells the recordings apart and not the events
_ROWS_SAMPLED = 20_000
_FIRST_LAGS, _FIRST_WINDOWS = (1, 3, 6, 12, 24), (4, 12)  # steps. Neighbours reach those between and beyond
_MOVES = (-4, -2, -1, 1, 2, 4)
_CARD_LAGS = (-1, -0.5, -0.3, -0.1, 0, 0.1, 0.2, 0.3, 0.5, 0.8, 1.2)  # seconds, for distances and speeds
_NEAR_CARD_LAGS = (-0.5, -0.3, -0.1, 0.1, 0.2, 0.3, 0.5)  # for all measures
_USUAL_RATE = 10  # steps a second, for tracks that state none
_TOUCHING = (0.015, 0.03, 0.05, 0.08)  # of all distances to a named object: the first guesses at what is being at it
_MOST_LANDMARKS = 8
_DRIFT_STEPS = (2, 4, 10, 20, 40)  # over which a velocity is averaged. A search starts from the middle one


class Vocabulary:
    """One serves all the events that are learned from the same scenes, so that they share what has been measured."""

    def __init__(self, task: Task, world: World, allowed: Allowed) -> None:
        self._task, self.world, self.kinds, self._modes = task, world, allowed.kinds, allowed.modes
        self._cast = world.samples.most_in_view
        self._declared = allowed.modes and {mode.atom.name for mode in allowed.modes.body}
        self._known = {name: self._measure(name, build.of(name, A), is_known=True) for name in (*_OF_ONE, "x", "y")}
        self._known |= {name: self._measure(name, build.of(name, A, B), is_known=True) for name in _OF_TWO}
        self._of_source: dict[Source, list[Quantity]] = {}
        self._constructed_for: dict[int, list[Measure]] = {}

    # ---- Conditions

    def plain(self, head: Sequence[str]) -> list[Condition]:
        """What the table's learner can say too."""
        return self._conditions(self._plain, head, ()) + self._at_lags(self._timed, head, (), (1,), ())

    def wide(self, head: Sequence[str], sources: Sequence[Source]) -> list[Condition]:
        quantities = [*self._plain, *self._of_named, *self._of_others, *self._comparisons, *self._places, *self._turns]
        distances = [*self.to_named.values(), *self._to_landmarks.values()]
        shifted = self._at_lags([*self._timed, *distances, *self._named_speeds.values(), *self._altitudes], head, ())
        now = self._conditions([*quantities, *self._altitudes, *self._drifts], head, ())
        return [*now, *shifted, *self.about_events(head, sources)]

    def with_other(self, head: Sequence[str], sources: Sequence[Source]) -> list[Condition]:
        """Those that name a further object."""
        if "third" not in self.kinds or self._cast <= len(head) or len(head) == len(PLACES):
            return []
        pairs = [own for own in (*self._comparisons, *self._of_others) if own.arity == 2]
        quantities = [*self._plain, *self._identities, *self.to_named.values(), *pairs, *self.of_events(sources)]
        return self._conditions(quantities, head, [OTHER]) + self._at_lags(self._timed, head, [OTHER], windows=())

    def for_card(self, head: Sequence[str], sources: Sequence[Source], is_near_named: bool) -> list[Condition]:
        """Only high ones, since a card tries both sides of a bound. Counts cost too much for all rows.

        An event that is not about a named object has to be told from how its own objects move, by every measure of it.
        """
        plain = self._plain if is_near_named else [*self._plain, *self._finer]
        rate = self._task.rate or _USUAL_RATE
        far, near = ({round(lag * rate) for lag in own} for own in (_CARD_LAGS, _NEAR_CARD_LAGS))
        timed = [*self._timed, *self._card_timed, *self._altitudes, *([] if is_near_named else self._drifts)]
        timed += [own for own in self._places if isinstance(own, FromMiddle) and not own.arity and own.axes[1:] == ()]
        rest = [*plain, *self._of_named, *self._comparisons, *self._places, *self.of_events(sources)]
        rest += [own for own in self._of_others if isinstance(own, Measure)]
        measured = [own for own in (*plain, *self._of_named) if isinstance(own, Measure)]
        shifted = [
            own._replace(first=lag, last=lag)
            for quantities, lags in ((timed, far), (measured, near))
            for own in self._conditions(quantities, head, ())
            for lag in sorted(lags)
        ]
        rest += [] if is_near_named else self._constructed(min(len(head), 2))
        conditions = dict.fromkeys([*self._conditions(rest, head, ()), *shifted])
        return [own for own in conditions if own.is_high and self.allows(own, allowance(self._task).decoding)]

    def of_events_alone(self, head: Sequence[str], sources: Sequence[Source]) -> list[Condition]:
        """With what the objects are, but not where or how they move."""
        return [*self._conditions([*self._values, *self._equalities], head, ()), *self.about_events(head, sources)]

    def about_events(self, head: Sequence[str], sources: Sequence[Source]) -> list[Condition]:
        events = self.of_events(sources)
        return self._conditions(events, head, ()) + self._at_lags([own for own in events if own.has_lags], head, ())

    def neighbours(self, condition: Condition) -> list[Condition]:
        quantity, first, last = condition.quantity, condition.first, condition.last
        found = [condition._replace(quantity=own) for own in quantity.nearby() if first == last or own.has_windows]
        spans = [(first + move, last + move) for move in _MOVES] if quantity.has_lags else []
        if quantity.has_windows:
            spans += [span for move in _MOVES for span in ((first + move, last), (first, last + move))]
            spans += [(first, first), (last, last)]
        for start, end in dict.fromkeys(spans):
            scopes = [False] if start == end else [condition.always] if first < last else [False, True]
            found += [condition._replace(first=start, last=end, always=scope) for scope in scopes if start <= end]
        return [own for own in found if own != condition and self.allows(own)]

    def allows(self, condition: Condition, spared: float = 0) -> bool:
        """`spared` is how many steps of the lookahead are needed for something else."""
        quantity, first, last = condition.quantity, condition.first, condition.last
        ahead = self._task.steps_ahead
        if ahead < math.inf:
            ahead = (0 if isinstance(quantity, OfEvent) and quantity.source.is_learned else ahead) - spared
        return (
            (not quantity.kind or quantity.kind in self.kinds)
            and (first == last == 0 or "lags" in self.kinds)
            and max(-first, last) <= LONGEST_REACH
            and last + quantity.steps_ahead <= ahead
        )

    def _conditions(self, quantities: Iterable[Quantity], head: Sequence[str], must: Sequence[str]) -> list[Condition]:
        found = (
            Condition(quantity, objects, is_high)
            for quantity in quantities
            for objects in (combinations if _is_unordered(quantity) else permutations)((*head, *must), quantity.arity)
            if set(must) <= set(objects)
            for is_high in ((True,) if _cannot_be_low(quantity) else (True, False))
        )
        return list(filter(self.allows, found))

    def _at_lags(
        self,
        quantities: Iterable[Quantity],
        head: Sequence[str],
        must: Sequence[str],
        lags: Sequence[int] = _FIRST_LAGS,
        windows: Sequence[int] = _FIRST_WINDOWS,
    ) -> list[Condition]:
        spans = [(way * lag, way * lag, False) for lag in lags for way in (-1, 1)]
        spans += [(*span, scope) for width in windows for span in ((-width, 0), (0, width)) for scope in (False, True)]
        found = (
            condition._replace(first=first, last=last, always=always)
            for condition in self._conditions(quantities, head, must)
            for first, last, always in spans
        )
        return list(filter(self.allows, found))

    # ---- Quantities

    def _measure(self, name: str, expression: Expression, kind: str = "", is_known: bool = False) -> Measure:
        assumptions, usual = self._task.assumptions, measures.define(name, expression)
        like = name if is_known else "speed" if "/" in usual.unit else "distance"
        scale = assumptions.scale(like) if is_known or usual.unit.startswith("length") else usual.scale
        return Measure(name, expression, scale, kind, is_known, rate=self._task.rate)

    def _is_declared(self, name: str) -> bool:
        return not self._declared or name in self._declared

    @cached_property
    def _columns(self) -> list[Measure]:
        """The numeric columns of the tracks, and the measures that the background defines."""
        known = self._task.assumptions.measures_in(self._task.scenes).items()
        defined = [(name, own) for name, own in known if isinstance(own, DefinedMeasure) and self._is_declared(name)]
        defined = [(name, own) for name, own in defined if "confidence" not in name and not own.reach.in_seconds]
        return [self._measure(name, own.expression, is_known=True) for name, own in defined[:_MOST_COLUMNS]]

    @cached_property
    def _attributes(self) -> list[Attribute]:
        columns = attribute_columns(self._task.scenes).items()
        wanted = [own for own in columns if self._is_declared(own[0]) or self._is_declared(ANY_ATTRIBUTE.name)]
        return [Attribute(*own, self.world.samples) for own in wanted[:_MOST_ATTRIBUTES]]

    @cached_property
    def links(self) -> list[Link]:
        """For the attributes most of whose values are objects."""
        objects = set(self.world.samples.names)
        return [Link(own) for own in self._attributes if 2 * len(objects.intersection(own.values)) > len(own.values)]

    @cached_property
    def _values(self) -> list[HasValue]:
        few = (own for own in self._attributes if 1 < len(own.values) <= FEW_VALUES)
        linking = {own.attribute for own in self.links}
        return [HasValue(own, value) for own in few if own not in linking for value in own.values if value != FALSE]

    @cached_property
    def _equalities(self) -> list[SameValue]:
        return [SameValue(own) for own in self._attributes if len(own.values) > 1 and not own.has_several]

    @cached_property
    def _given(self) -> list[Given]:
        """The background's predicates and the relations in space, each with its objects in order."""
        task = self._task
        own = task.background.defines - EVENT_CALCULUS
        if not own and not self._modes and not any(scene.known for scene in task.scenes):
            return []
        language = language_of(task, self._modes)
        atoms = [
            atom
            for atom in dict.fromkeys(atom for count in (0, 1, 2) for atom in language.atoms(OBJECTS[:count]))
            if atom.signature in own or as_relation(atom)
            if [name for name in variables(atom) if name not in (T, V)] in ([], [*OBJECTS[:1]], [*OBJECTS[:2]])
        ]
        extensions = Extensions(task, atoms)
        return [Given(atom, extensions) for atom in atoms]

    @cached_property
    def _plain(self) -> list[Quantity]:
        usual = [self._known[name] for name in (*_OF_ONE, *_OF_TWO) if self._is_declared(name)]
        return [*usual, *self._columns, *self._values, *self._given]

    @cached_property
    def _finer(self) -> list[Measure]:
        """The other named measures of a moment, such as `push`."""
        return [
            self._measure(name, build.of(name, *(A, B)[: own.objects]), is_known=True)
            for name, own in self._task.measures.items()
            if name not in self._known and self._is_declared(name)
            if not (own.parts or own.needs or own.slow or own.steady)
        ]

    def _constructed(self, objects: int) -> list[Measure]:
        if objects not in self._constructed_for:
            own = () if self._declared else around_a_moment(self._task.scenes, objects, self._task.rate)
            self._constructed_for[objects] = [self._measure(name, expression) for name, expression in own]
        return self._constructed_for[objects]

    @cached_property
    def _timed(self) -> list[Quantity]:
        return [self._known[name] for name in ("distance", "speed") if self._is_declared(name)]

    @cached_property
    def named(self) -> list[str]:
        return outstanding_names(self._task.scenes) if self._cast > 2 else []

    @property
    def of_one_object(self) -> list[Quantity]:
        """The measures that may mark the moment when an object does something."""
        return [*self.to_named.values(), self._known["speed"], self._known["acceleration"]]

    @property
    def has_places(self) -> bool:
        return bool(self._places)

    @cached_property
    def _identities(self) -> list[IsNamed]:
        return [IsNamed(name) for name in self.named]

    @cached_property
    def to_named(self) -> dict[str, Measure]:
        """The distance to each."""
        return {name: self._to(name, "distance") for name in self.named}

    @cached_property
    def _to_landmarks(self) -> dict[str, Measure]:
        """The distance to each place or region that most scenes have."""
        counts = Counter(name for scene in self._task.scenes for name in region_names([scene]))
        usual = [name for name, count in counts.most_common(_MOST_LANDMARKS) if 2 * count > len(self._task.scenes)]
        return {
            name: self._measure(f"distance_to_{name}", build.of("region_distance", A, name), "named") for name in usual
        }

    @cached_property
    def _of_landmarks(self) -> list[Quantity]:
        found: list[Quantity] = []
        for name, distance in self._to_landmarks.items():
            own = distance.expression
            found += [distance, self._measure(f"speed_from_{name}", build.change(own), "named")]
            if self._cast > 1:
                found.append(self._measure(f"rank_by_distance_to_{name}", build.rank(own, A), "nearest"))
                found += [self._behind_nearest(name, distance), *self._crowds(distance, name, [])]
        return found

    def _behind_nearest(self, name: str, distance: Measure) -> Measure:
        nearest = build.least(distance.expression.renamed({A: measures.OTHER}))
        return self._measure(f"behind_nearest_to_{name}", build.difference(distance.expression, nearest), "nearest")

    def _crowds(self, distance: Measure, centre: str, among: Sequence[Condition]) -> list[Crowd]:
        counts = range(1, min(self._cast, _LARGEST_COUNT + 1))
        crowds = [Crowd(distance, centre, own, count=count) for own in (None, *among) for count in counts]
        for crowd in crowds:
            crowd.variants = [
                own for own in crowds if own.among == crowd.among or own.count <= crowd.count <= own.count + 1
            ]
        return crowds

    def _to(self, name: str, measure: str) -> Measure:
        return self._measure(f"{measure}_to_{name}", build.of(measure, A, called(name)), "named")

    def _of(self, name: str, measure: str) -> Measure:
        return self._measure(f"{name}_{measure}", build.of(measure, called(name)), "named")

    @cached_property
    def _named_speeds(self) -> dict[str, Measure]:
        return {name: self._of(name, "speed") for name in self.named}

    @cached_property
    def _card_timed(self) -> list[Quantity]:
        found: list[Quantity] = []
        for name, distance in self.to_named.items():
            behind = self._behind_nearest(name, distance)
            found += [distance, behind, self._to(name, "relative_speed"), self._named_speeds[name]]
        return found

    @cached_property
    def _of_named(self) -> list[Quantity]:
        found: list[Quantity] = [*self._identities, *self._card_timed, *self._of_landmarks]
        for name in self.named:
            found += [self._to(name, measure) for measure in _TO_NAMED[2:]]
            found += [self._of(name, measure) for measure in _OF_ONE[1:]]
        return found

    @cached_property
    def _of_others(self) -> list[Quantity]:
        if self._cast < 3:
            return []
        distance, found = self._known["distance"], list[Quantity]()
        sorts = [Condition(own, (OTHER,), True) for own in self._values]
        sides = [Condition(own, (PLACES[0], OTHER), is_same) for own in self._equalities for is_same in (True, False)]
        for centre in ("", *self.named):
            among = sorts if centre else [*sides, *sorts]
            if centre:
                rank = build.rank(self.to_named[centre].expression, A)
                found.append(self._measure(f"rank_by_distance_to_{centre}", rank, "nearest"))
            else:
                found.append(self._measure("rank_by_distance", build.rank(distance.expression, B), "nearest"))
            ranks: list[Quantity] = [found[-1], *(Closer(distance, centre, own) for own in among)]
            crowds = self._crowds(distance, centre, among)
            for rival in ranks:
                assert isinstance(rival, Measure | Closer)
                rival.variants = ranks
            found += [own for own in crowds if own.among is None or (own.among in sides[:2] and own.count < 4)]
            found += ranks[1:3] if sides and not centre else []
        behind = build.difference(distance.expression, build.least(distance.expression.renamed({B: measures.OTHER})))
        fastest = build.difference(build.of("speed", A), build.greatest(build.of("speed", measures.OTHER)))
        return [
            *found,
            self._measure("behind_nearest", behind, "nearest"),
            self._measure("over_fastest", fastest, "nearest"),
        ]

    @cached_property
    def _comparisons(self) -> list[Quantity]:
        singles = [self._known[name] for name in ("speed", "x", "y")]
        singles += [
            own for own in (*self._columns, *self.to_named.values(), *self._to_landmarks.values()) if own.arity == 1
        ]
        excesses = [Excess(own, (0,), (1,)) for own in singles]
        return [*self.links, *self._equalities, *excesses, Excess(self._known["distance"], (0, 2), (1, 2))]

    @cached_property
    def _places(self) -> list[Quantity]:
        seen = self.world.seen[:: len(self.world.seen) // _ROWS_SAMPLED + 1]
        values = [self._known[axis].compute(self.world, seen) for axis in "xy"]
        if len(self._task.scenes) < _SCENES_FOR_A_PLACE or np.isnan(values).all():
            return []
        low, high = np.nanquantile(values, [0.001, 0.999], axis=1)
        if not (width := float((high - low).max())):
            return []
        middle = tuple(roundest(own - width / 100, own + width / 100) for own in (low + high) / 2)
        found: list[Quantity] = []
        for axes in (
            [replace(self._known[axis], kind="place") for axis in "xy"],
            *([replace(self._of(name, axis), kind="place") for axis in "xy"] for name in self.named),
        ):
            found += [*axes, FromMiddle(tuple(axes), middle, width)]
            found += [FromMiddle((axis,), (own,), width) for axis, own in zip(axes, middle, strict=True)]
        return found

    @cached_property
    def _altitudes(self) -> list[Quantity]:
        """How high an object is, and how fast it rises. Unlike other places, one scene is enough to learn them from."""
        found: list[Quantity] = []
        for prefix, point in [("", A), *((f"{name}_", called(name)) for name in self.named)]:
            found.append(self._measure(f"{prefix}altitude", build.altitude(point), "place"))
            found.append(self._measure(f"{prefix}climb", build.change(build.altitude(point)), "place"))
        return found if have_altitude(self._task.scenes) else []

    @cached_property
    def _drifts(self) -> list[Quantity]:
        """How fast an object moves along each axis, as across the lanes of a road: in one direction, or in either."""
        found: list[Quantity] = []
        for axis, is_signed in product("xy", (True, False)):
            drifts = (build.mean(build.change(build.of(axis, A)), measures.steps(own)) for own in _DRIFT_STEPS)
            variants = [
                self._measure(f"{axis}_velocity_{length}", own, "place")
                if is_signed
                else self._measure(f"{axis}_speed_{length}", build.absolute(own), "place")
                for length, own in zip(_DRIFT_STEPS, drifts, strict=True)
            ]
            for own in variants:
                own.variants = variants
            found.append(variants[len(variants) // 2])
        return found

    @cached_property
    def _turns(self) -> list[Quantity]:
        """Who is the next, or was the last, to be at a named object."""
        found: list[Quantity] = []
        seen = self.world.seen[:: len(self.world.seen) // _ROWS_SAMPLED + 1]
        for name, distance in (self.to_named | self._to_landmarks).items():
            values = distance.compute(self.world, seen)
            for radius in np.quantile(values[values > 0], _TOUCHING) if (values > 0).any() else ():
                source = Reaching(self.world, distance, name, int(float(f"{radius:.2g}")), on_arrival=True)
                found += [StepsTo(source, (0,), is_next) for is_next in (True, False)]
        return found

    def of_events(self, sources: Sequence[Source]) -> list[Quantity]:
        for source in sources:
            if source not in self._of_source:
                self._of_source[source] = list(_of_event(source))
        return [own for source in sources for own in self._of_source[source]]


def _of_event(source: Source) -> Iterator[Quantity]:
    for count in reversed(range(source.arity + 1)):
        for places in combinations(range(source.arity), count):
            yield Happens(source, places)
            if not source.aspect:
                yield from (StepsTo(source, places, is_next) for is_next in (True, False))


def is_the_same_in_either_order(condition: Condition) -> bool:
    """Whether the condition holds just as before when the two objects of a pair are exchanged."""
    quantity = condition.quantity
    return not quantity.arity or (_is_unordered(quantity) and not isinstance(quantity, Excess))


def _is_unordered(quantity: Quantity) -> bool:
    """Whether its objects in another order say nothing new."""
    if isinstance(quantity, Measure):
        return quantity.expression.symmetric
    return isinstance(quantity, SameValue) or (isinstance(quantity, Excess) and quantity.arity == 2)


def _cannot_be_low(quantity: Quantity) -> bool:
    """That a relation is not known to hold is not that it fails."""
    return isinstance(quantity, Given) and as_relation(quantity.atom) is not None
