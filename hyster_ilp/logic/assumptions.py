"""What rules assume of the data, as their `assumes(Key,Value)` facts say, and making the data fit."""

import math
import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cached_property
from itertools import groupby
from urllib.parse import quote, unquote

from hyster_ilp.base.errors import HysterError
from hyster_ilp.logic.assumption_facts import Assumption, numbers_in, read_assumption, sizes_in
from hyster_ilp.logic.terms import identifier
from hyster_ilp.scene.cleaning import clean
from hyster_ilp.scene.scene import UNITS, Cleaning, Scene
from hyster_ilp.space.families import Family
from hyster_ilp.space.measures import MEASURES, Measure, column_measure, define, numeric_columns, parse
from hyster_ilp.space.measures.registry import USUAL_SCALE
from hyster_ilp.space.sizes import METRES, magnified, typical_sizes

__all__ = ["CONFIRMED", "POSITION", "Assumption", "Assumptions", "provenance", "read_assumption", "unit_of"]

POSITION = "position"
CONFIRMED = "confirmed"  # the unit of a scene that `clean.magnify` has put in the rules' own
_SAME_STEP = 0.02  # frame rates such as 29.97 and 30 count as one
_MOST_MAGNIFIED = 1e15  # no two units are further apart, and far more would overflow the measures
_LONGEST_RANGE = 10_000_000  # of scene numbers in fitted_on


class Assumptions:
    """Those of one rule file, or of several that run together."""

    def __init__(self, stated: Iterable[Assumption] = ()) -> None:
        self._stated: dict[tuple[str, str], Assumption] = {}
        self.fitted_on: set[str] = set()  # the scenes that the rules were learned or tuned on
        for new in stated:
            if new.key == "fitted_on":
                self.fitted_on.update(_scene_names(str(new.value), new.where))
                continue
            # Each layer has typical sizes of its own, and the tracks must suit them all.
            old = self._stated.setdefault((new.key, str(new.value) if new.key == "typical" else new.subject), new)
            if old != new:
                raise HysterError(
                    f"{new.where}: assumes that {new.about} is {new.value}, but {old.where} assumes {old.value}. "
                    "These rules cannot run together."
                    + f" Learn one again with clean.step={old.value}."
                    * (new.key == "step")
                )

    def __iter__(self) -> Iterator[Assumption]:
        return iter(self._stated.values())

    def text(self) -> str:
        """`magnify` is left out. It is about one set of tracks, and would silently distort the next."""
        return "".join(f"{assumption}\n" for assumption in self if assumption.key != "magnify")

    def get(self, key: str, subject: str = "") -> Assumption | None:
        return self._stated.get((key, subject))

    def _value(self, key: str, subject: str = "") -> float | str | None:
        stated = self._stated.get((key, subject))
        return stated.value if stated else None

    @property
    def space(self) -> str | None:
        return str(self._value("space") or "") or None

    @property
    def unit(self) -> str | None:
        return str(self._value("unit") or "") or None

    @cached_property
    def _own_measures(self) -> dict[str, Measure]:
        stated = (own for own in self if own.key == "measure")
        return {own.subject: define(own.subject, parse(str(own.value)), own.where) for own in stated}

    @property
    def measures(self) -> Mapping[str, Measure]:
        """The built-in measures, and over them those that the rules define."""
        return MEASURES | self._own_measures if self._own_measures else MEASURES

    def measures_in(self, scenes: Sequence[Scene]) -> dict[str, Measure]:
        """The same, with one for each numeric column. If a column's name is taken, it gets `given_` in front."""
        measures = dict(self.measures)
        for column in numeric_columns(scenes):
            name = identifier(column, "given")
            while name in measures:
                name = f"given_{name}"
            measures[name] = column_measure(column, name)
        return measures

    def scale(self, measure: str, space: str | None = None) -> float:
        """What values are multiplied by before they are rounded. It is an `int` unless it is below 1."""
        if (stated := self._value("scale", measure)) is not None:
            return float(stated) if float(stated) < 1 else int(stated)
        if measure == POSITION:  # in thousandths of a pixel, squared distances would not fit clingo's integers
            return 10 if space == "2d" else 1000
        return own.scale if (own := self._own_measures.get(measure) or MEASURES.get(measure)) else USUAL_SCALE

    @cached_property
    def typical(self) -> list[tuple[str, dict[str, float]]]:
        """For each learned or tuned layer, where it records the sizes of its scenes, and those sizes."""
        return [(own.where, sizes_in(str(own.value))) for own in self if own.key == "typical"]

    def tolerance(self, family: Family) -> float:
        stated = self._value("tolerance", family.tolerance_name)
        return family.tolerance if stated is None else int(stated) / 1000

    def is_symmetric(self, event: str) -> bool | None:
        value = self._value("symmetric", event)
        return None if value is None else value == "true"

    def label(self, event: str) -> str:
        """What the user calls an event whose name logic cannot spell."""
        return str(self._value("name", event) or event)

    def overridden(self, stated: Iterable[Assumption]) -> "Assumptions":
        """Thresholds are per step, so that cannot be overridden."""
        kept = [own for own in self if own.key == "step"]
        new = Assumptions([*kept, *(self._stated | Assumptions(stated)._stated).values()])
        new.fitted_on = self.fitted_on
        return new

    @cached_property
    def cleaning(self) -> Cleaning:
        keys = ("confidence", "bridge", "smooth", "leap")
        confidence, bridge, smooth, leap = (int(self._value(key) or 0) for key in keys)
        regions = {own.subject: numbers_in(own.value) for own in self if own.key == "region"}
        return Cleaning(confidence / 1000, bridge, smooth, numbers_in(self._value("homography")), regions, leap=leap)

    def conform(self, scene: Scene, interpolate: bool = False) -> Scene:
        """The scene as the rules expect it, or a refusal."""
        step = self.step_for(scene, interpolate)
        return clean(self.in_own_unit(scene), step, self.cleaning)

    def step_for(self, scene: Scene, interpolate: bool) -> float:
        """The frames from one of the rules' steps to the next. A scene that is too coarse is refused."""
        if self.space and scene.space and self.space != ("3d" if self.cleaning.homography else scene.space):
            raise HysterError(
                f"{self._stated['space', ''].where}: these rules are for space={self.space}, "
                f"but the tracks were read with space={scene.space}."
            )
        own, wanted = scene.usual_step, self.frames_per_step(scene)
        if math.isclose(wanted / own, multiple := round(wanted / own), rel_tol=_SAME_STEP):
            wanted = multiple * own
        # Uneven samples are only about so far apart.
        if wanted < (own if own == scene.clock.step else own / 1.5) and not interpolate:
            raise HysterError(
                f"Scene {scene.name} has a sample every {own:g} frames, but the rules need one every {wanted:.3g}. "
                "Use finer tracks, or add interpolate=true to fill in straight lines."
            )
        return wanted

    def in_own_unit(self, scene: Scene) -> Scene:
        if (factor := self._value("magnify")) is not None:
            if not 1 / _MOST_MAGNIFIED <= float(factor) <= _MOST_MAGNIFIED:
                raise HysterError(f"clean.magnify must be a number above 0, from 1e-15 to 1e15, not {factor}.")
            return scene if scene.unit == CONFIRMED else magnified(scene, float(factor), CONFIRMED)
        if self.unit in METRES and scene.unit in METRES and self.unit != scene.unit:
            return magnified(scene, METRES[scene.unit] / METRES[self.unit], self.unit)
        return scene

    def frames_per_step(self, scene: Scene) -> float:
        microseconds = self._value("step_microseconds")
        if microseconds and scene.clock.fps:
            return int(microseconds) * scene.clock.fps / 1e6
        return float(self._value("step") or scene.usual_step)

    def fitted_to(self, scenes: Sequence[Scene]) -> "Assumptions":
        """With a record of the scenes that thresholds were fitted to: their names, unit, rate and typical sizes."""
        kept = [own for own in self if own.key not in ("typical", "needs_rate")]
        if not self.unit and not self.get("magnify") and not self.get("homography"):
            kept += unit_of(scenes)
        in_unit = Assumptions(kept)
        sizes = typical_sizes([in_unit.conform(scene, interpolate=True) for scene in scenes])
        typical = " ".join(f"{name} {size:g}" for name, size in sizes.items())
        new = Assumptions([*kept, *self._rate_of(scenes), *([Assumption("typical", "", typical)] if typical else [])])
        new.fitted_on = self.fitted_on | {scene.name for scene in scenes}
        return new

    def _rate_of(self, scenes: Sequence[Scene]) -> Iterator[Assumption]:
        """What is not yet said of the step. Scenes that differ in it were taken as they are, and still will be."""
        if self.get("step_microseconds"):
            if not all(scene.clock.fps for scene in scenes):
                yield Assumption("needs_rate", "", "false")
            return
        frames = [self.frames_per_step(scene) for scene in scenes]
        if not self.get("step") and len(set(frames)) == 1 and frames[0] == round(frames[0]):
            yield Assumption("step", "", round(frames[0]))
        seconds = [step / scene.clock.fps for step, scene in zip(frames, scenes, strict=True) if scene.clock.fps]
        if seconds and len(seconds) == len(scenes) and math.isclose(min(seconds), max(seconds), rel_tol=_SAME_STEP):
            yield Assumption("step_microseconds", "", max(round(1e6 * max(seconds)), 1))


def unit_of(scenes: Iterable[Scene]) -> list[Assumption]:
    """The unit to fit rules in, if any scene states one. Of several it is the smallest; the rest are converted."""
    stated = {scene.unit: scene.name for scene in scenes if scene.unit in UNITS}
    if "px" in stated and len(stated) > 1:
        other = next(unit for unit in stated if unit != "px")
        raise HysterError(
            f"Scene {stated['px']} is in px and scene {stated[other]} is in {other}, so no threshold suits both. "
            "Convert one of them, or give the files' true unit with read.unit."
        )
    smallest = min(map(str, stated), key=lambda unit: METRES.get(unit, 0), default=None)
    return [Assumption("unit", "", smallest, "the tracks")] if smallest else []


def provenance(scenes: Iterable[str]) -> str:
    """The closing lines of a rule file. Consecutive numbers are shortened to `first:last`."""
    names = set(scenes)
    numbers = sorted(int(name) for name in names if re.fullmatch(r"0|[1-9][0-9]{0,17}", name))
    spans = [[number for _, number in run] for _, run in groupby(enumerate(numbers), lambda pair: pair[1] - pair[0])]
    words = [f"{span[0]}:{span[-1]}" if span[1:] else str(span[0]) for span in spans]
    words += sorted(quote(name, safe="") for name in names - set(map(str, numbers)))
    fact = Assumption("fitted_on", "", " ".join(words))
    return f"\n% The scenes that these rules were learned or tuned on.\n{fact}\n" if words else ""


def _scene_names(text: str, where: str) -> Iterator[str]:
    for word in text.split():
        if not (span := re.fullmatch(r"([0-9]{1,18}):([0-9]{1,18})", word)):
            yield unquote(word)
        elif len(numbers := range(int(span[1]), int(span[2]) + 1)) > _LONGEST_RANGE:
            raise HysterError(f"{where}: {word} is more than {_LONGEST_RANGE:,} scenes.")
        else:
            yield from map(str, numbers)
