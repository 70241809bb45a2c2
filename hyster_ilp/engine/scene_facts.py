"""The predicates that scenes supply, as integers that NumPy can compare."""

from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import combinations

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.codes import Codes
from hyster_ilp.engine.runs import Index, Runs, numbered
from hyster_ilp.logic.assumptions import POSITION, Assumptions
from hyster_ilp.logic.terms import Fn, Signature, as_term, plain_text
from hyster_ilp.logic.vocabulary import attribute_columns
from hyster_ilp.scene.names import LARGEST
from hyster_ilp.scene.scene import TRUE, Scene, Several, each_value, has_several
from hyster_ilp.space import Measure, Samples, Track
from hyster_ilp.space.geometry import Asked, Geometry


class SceneFacts:
    """Values are given as their `codes`, and objects as their tracks in `samples`."""

    def __init__(
        self,
        scenes: Sequence[Scene],
        assumptions: Assumptions,
        symbols: Iterable[str] = (),
        layout: type[Samples] = Samples,
    ) -> None:
        """`symbols` are the names that the rules mention."""
        self.samples = layout(scenes)
        self._assumptions = assumptions
        self._rule_symbols = set(symbols)
        self._attributes: dict[str, Floats] = {}
        self._named: dict[int, Ints] = {}  # by the code of a name, its track in each scene
        self._several: dict[Signature, tuple[Ints, Ints] | None] = {}

    @cached_property
    def codes(self) -> Codes:
        texts = set(self.samples.names)
        for scene in self.samples.scenes:
            texts.update(*scene.attributes.values(), *scene.states.values())
        texts.update(*(text.values for text in list(texts) if isinstance(text, Several)))
        return Codes({term.name for term in map(as_term, texts) if isinstance(term, Fn)} | self._rule_symbols | {TRUE})

    @cached_property
    def measures(self) -> Mapping[str, Measure]:
        """With the rules' own, and one for each numeric column."""
        return self._assumptions.measures_in(self.samples.scenes)

    @cached_property
    def object_codes(self) -> Ints:
        return np.array([self.codes.code(as_term(name)) for name in self.samples.names], dtype=np.int64)

    def tracks_named(self, scene: Ints, name: Ints) -> Ints:
        """For each row, the track of its scene's object with that code, or -1. One name may serve all the rows."""
        if not name.ndim:
            if (code := int(name)) not in self._named:
                scenes = np.arange(len(self.samples.scenes))
                self._named[code] = self.tracks_named(scenes, np.full(len(scenes), code))
            return self._named[code].take(scene)
        start, count = self._by_name.overlapping([scene, name], 0, 0)
        return np.append(self._by_name.source, -1)[np.where(count, start, -1)]

    @cached_property
    def _by_name(self) -> Index:
        untimed = np.zeros_like(self.object_codes)
        return Runs((self.samples.scene_of, self.object_codes), untimed, untimed).index()

    def part_codes(self, measure: str) -> Ints:
        """Of the body parts or regions that the measure can take."""
        names = self.measures[measure].names(self.samples.scenes)
        return np.array([self.codes.code(as_term(name)) for name in names], dtype=np.int64)

    def look_up(
        self, predicate: Signature, scene: Ints, tracks: list[Ints], time: Ints | None, parts: Sequence[Ints] = ()
    ) -> tuple[Bools, list[Ints]]:
        """For each row, whether the predicate holds and, if so, its values."""
        name, samples = predicate.name, self.samples
        if time is None:
            if predicate == ("object", 1):
                return np.ones(len(scene), dtype=bool), []
            values = self._for_each_track(name)[tracks[0]]
            return _defined(values) if predicate.arity > 1 else (values == self.codes.code(Fn(TRUE)), [])
        if predicate == ("time", 1):
            return (time >= 0) & (time < samples.steps[scene]), []
        if name == POSITION:
            slot = samples.slot(tracks[0], time)
            return self._placed.take(slot), [axis.take(slot) for axis in self._positions]
        if name == "on_camera":
            return samples.seen[samples.slot(tracks[0], time)], []
        if name in self.measures:
            return _defined(self._with_any_parts(name, scene, tracks, time, parts))
        return _defined(self._for_each_slot(name)[samples.slot(tracks[0], time)])

    def several(self, predicate: Signature) -> tuple[Ints, Ints] | None:
        """If some object has several values of this attribute: all the values, and how many are each track's."""
        if predicate not in self._several:
            column, scenes = self.columns.get(predicate.name, ""), self.samples.scenes
            self._several[predicate] = None
            if predicate.arity == 2 and has_several(scenes, column):
                values = [each_value(text) for text in self._texts(column)]
                codes = self._coded([value for own in values for value in own]).astype(np.int64)
                self._several[predicate] = codes, np.array([len(own) for own in values])
        return self._several[predicate]

    def _with_any_parts(self, name: str, scene: Ints, tracks: list[Ints], time: Ints, parts: Sequence[Ints]) -> Floats:
        """A measure takes the same parts for all its rows, so rows with different ones are measured apart."""
        if any(part.ndim for part in parts):
            values, columns = np.empty(len(time)), np.broadcast_arrays(*parts)
            choices = numbered(columns)
            for rows in (np.flatnonzero(choices == choice) for choice in np.unique(choices)):
                chosen = [np.asarray(column[rows[0]]) for column in columns]
                values[rows] = self._with_any_parts(
                    name, scene[rows], [own[rows] for own in tracks], time[rows], chosen
                )
            return values
        followed = [Track(self.samples, track, time) for track in tracks] or [Track.nobody(self.samples, scene, time)]
        values = self.measured(name, followed, [str(self.codes.term(int(part))) for part in parts])
        for one, other in combinations(tracks, 2):
            values[one == other] = np.nan
        return values

    def related(self, questions: Sequence[Asked], tracks: list[Ints], time: Ints) -> list[Bools]:
        """For relations of one family, between the same objects."""
        return self._geometry.hold(questions, tracks, time, self._assumptions.tolerance(questions[0].family))

    @cached_property
    def _geometry(self) -> Geometry:
        return Geometry(self.samples, self._assumptions.space)

    def measured(self, name: str, tracks: list[Track], parts: Sequence[str] = ()) -> Floats:
        """`parts` are written as in logic."""
        scale = self._assumptions.scale(name, None)
        values = self._scaled(name, tracks, scale, [plain_text(Fn(part)) for part in parts])
        if (np.abs(values) > LARGEST).any():
            raise HysterError(
                f"{name} reaches {np.nanmax(np.abs(values)) / scale:g}, which at the scale {scale} is past "
                f"clingo's integers. Add assumes(scale({name}),Scale) with a smaller scale to the rules."
            )
        return values

    def _scaled(self, name: str, tracks: list[Track], scale: float, parts: Sequence[str]) -> Floats:
        return self.measures[name].scaled(tracks, scale, parts)

    @cached_property
    def _placed(self) -> Bools:
        return np.asarray(~np.isnan(self.samples.position[0]))

    @cached_property
    def _positions(self) -> list[Ints]:
        """Counted from each scene's own origin, the whole-numbered corner below its least coordinates."""
        samples = self.samples
        axes = np.zeros((3, samples.position.shape[1]), dtype=np.int64)
        for scene, slots in zip(samples.scenes, samples.slots_of_scenes, strict=True):
            scale, position = self._assumptions.scale(POSITION, scene.space), samples.position[:, slots]
            least = np.fmin.reduce(position, axis=1, initial=np.nan)
            origin = np.rint(np.floor(least) * scale)
            # Rounding comes first, so that no distance depends on where the origin is. Unseen slots get 0.
            position = np.fmax(np.rint(position * scale) - origin[:, None], 0)
            widths = position.max(axis=1, initial=0) - np.fmax(np.rint(least * scale) - origin, 0)
            if widths @ widths > LARGEST:
                raise HysterError(
                    f"Scene {scene.name} is {widths.max() / scale:g} units wide, so at the "
                    f"scale {scale} its squared distances are past clingo's integers. "
                    "Use rules for these units, or set a smaller assumes(scale(position),Scale)."
                )
            axes[: len(position), slots] = position
        return list(axes)

    def _coded(self, texts: Sequence[str]) -> Floats:
        codes = {text: self.codes.code(as_term(text)) if text else np.nan for text in set(texts)}
        return np.fromiter(map(codes.__getitem__, texts), float, len(texts))

    @cached_property
    def columns(self) -> dict[str, str]:
        """For each attribute predicate, the column that it comes from."""
        return attribute_columns(self.samples.scenes)

    def _texts(self, column: str) -> list[str]:
        """Of an attribute, by track."""
        return [
            text for scene in self.samples.scenes for text in scene.attributes.get(column, [""] * len(scene.objects))
        ]

    def _for_each_track(self, name: str) -> Floats:
        if name not in self._attributes:
            self._attributes[name] = self._coded(self._texts(self.columns.get(name, "")))
        return self._attributes[name]

    def _for_each_slot(self, name: str) -> Floats:
        if (key := f"{name} by slot") not in self._attributes:
            column, lasting = self.columns.get(name, ""), self._for_each_track(name)
            rows = [
                self._coded(scene.states[column].tolist()) if column in scene.states else lasting[first + scene.owner]
                for scene, first in zip(self.samples.scenes, self.samples.first_track, strict=True)
            ]
            self._attributes[key] = self.samples.by_slot(rows)
        return self._attributes[key]


def _defined(values: Floats) -> tuple[Bools, list[Ints]]:
    holds = ~np.isnan(values)
    return holds, [np.where(holds, values, 0).astype(np.int64)]
