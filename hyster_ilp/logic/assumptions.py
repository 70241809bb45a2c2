"""What rules assume of the data, as their `assumes(Key,Value)` facts say, and making the data fit."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from itertools import groupby
from math import isclose
from urllib.parse import quote, unquote

import clingo

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.terms import Fn, Term, as_text
from hyster_ilp.scene.cleaning import Cleaning, clean
from hyster_ilp.scene.names import LARGEST
from hyster_ilp.scene.places import homography_problem, region_problem
from hyster_ilp.scene.scene import SPACES, Scene
from hyster_ilp.space import MEASURES, RELATIONS
from hyster_ilp.space.families import Family

POSITION = "position"
_SAME_STEP = 0.02  # frame rates such as 29.97 and 30 count as one
_LONGEST_RANGE = 10_000_000
_FURTHEST = 10_000
_STRINGS = ("space", "name", "fitted_on", "homography", "region")
_KEYS = {
    "space": '"3d" or "2d"',
    "step": "a number of frames",
    "step_microseconds": "a whole number",
    "scale": "a power of ten",
    "tolerance": "a whole number of thousandths",
    "confidence": "thousandths, 0 or more",
    "bridge": f"from 0 to {_FURTHEST:,} steps",
    "smooth": f"from 0 to {_FURTHEST:,} steps",
    "homography": "a string of nine numbers",
    "region": "a string of numbers",
    "symmetric": "true or false",
    "name": "a string",
    "fitted_on": "a string of scene names",
}


@dataclass(frozen=True)
class Assumption:
    key: str
    subject: str  # the measure or event in a key such as scale(distance)
    value: int | str
    where: str = field(default="", compare=False)

    @property
    def about(self) -> str:
        return f"{self.key}({self.subject})" if self.subject else self.key

    def __str__(self) -> str:
        value = clingo.String(str(self.value)) if self.key in _STRINGS else self.value
        return f"assumes({self.about},{value})."


def read_assumption(key: Term, value: Term, where: str) -> Assumption:
    if not isinstance(key, Fn) or key.name not in _KEYS:
        raise HysterError(f"{where}: unknown assumption {key}.{suggest(str(key), _KEYS)}")
    subject = ",".join(map(str, key.args))
    plain = as_text(clingo.parse_term(value.name)) if isinstance(value, Fn) and not value.args else value
    match key.name, len(key.args), plain:
        case "scale", 1, int(scale) if str(scale).rstrip("0") == "1":
            if subject not in (known := [POSITION, *MEASURES]):
                raise HysterError(f"{where}: there is no measure {subject}.{suggest(subject, known)}")
            return Assumption(key.name, subject, scale, where)
        case "tolerance", 1, int(thousandths) if thousandths >= 0:
            if subject not in (known := [own.tolerance_name for own in RELATIONS.values() if own.tolerance_unit]):
                raise HysterError(f"{where}: there is no tolerance for {subject}.{suggest(subject, known)}")
            return Assumption(key.name, subject, thousandths, where)
        case (("confidence" | "bridge" | "smooth"), 0, int(number)) if (
            0 <= number <= (LARGEST if key.name == "confidence" else _FURTHEST)
        ):
            return Assumption(key.name, subject, number, where)
        case ("homography", 0, str(text)) | ("region", 1, str(text)):
            if problem := (region_problem if subject else homography_problem)(_numbers(text)):
                raise HysterError(f"{where}: {problem}.")
            return Assumption(key.name, subject, text, where)
        case (("step" | "step_microseconds"), 0, int(step)) if step > 0:
            return Assumption(key.name, subject, step, where)
        case ("space", 0, str(text)) if text in SPACES:
            return Assumption(key.name, subject, text, where)
        case ("symmetric", 1, "true" | "false" as text) | ("name", 1, str(text)) | ("fitted_on", 0, str(text)):
            return Assumption(key.name, subject, text, where)
    form = f"{key.name}(Name)" if key.name in ("scale", "tolerance", "region", "symmetric", "name") else key.name
    raise HysterError(f"{where}: write assumes({form},Value), where Value is {_KEYS[key.name]}.")


def _numbers(text: int | str | None) -> tuple[float, ...]:
    try:
        return tuple(map(float, str(text or "").split()))
    except ValueError:
        return ()


class Assumptions:
    def __init__(self, stated: Iterable[Assumption] = ()) -> None:
        self._stated: dict[tuple[str, str], Assumption] = {}
        self.fitted_on: set[str] = set()  # the scenes that the rules were learned or tuned on
        for new in stated:
            if new.key == "fitted_on":
                self.fitted_on.update(_scene_names(str(new.value), new.where))
                continue
            old = self._stated.setdefault((new.key, new.subject), new)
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
        return "".join(f"{assumption}\n" for assumption in self)

    def _value(self, key: str, subject: str = "") -> int | str | None:
        stated = self._stated.get((key, subject))
        return stated.value if stated else None

    @property
    def space(self) -> str | None:
        return str(self._value("space") or "") or None

    def scale(self, measure: str, space: str | None) -> int:
        # In thousandths of a pixel, squared distances would not fit clingo's integers.
        usual = (10 if space == "2d" else 1000) if measure == POSITION else MEASURES[measure].scale
        return int(self._value("scale", measure) or usual)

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
        confidence, bridge, smooth = (int(self._value(key) or 0) for key in ("confidence", "bridge", "smooth"))
        regions = {own.subject: _numbers(own.value) for own in self if own.key == "region"}
        return Cleaning(confidence / 1000, bridge, smooth, _numbers(self._value("homography")), regions)

    def conform(self, scene: Scene, interpolate: bool = False) -> Scene:
        """The scene as the rules expect it, or a refusal."""
        if self.space and scene.space and self.space != ("3d" if self.cleaning.homography else scene.space):
            raise HysterError(
                f"{self._stated['space', ''].where}: these rules are for space={self.space}, "
                f"but the tracks were read with space={scene.space}."
            )
        own, wanted = scene.usual_step, self.frames_per_step(scene)
        if isclose(wanted / own, multiple := round(wanted / own), rel_tol=_SAME_STEP):
            wanted = multiple * own
        # Uneven samples are only about so far apart.
        if wanted < (own if own == scene.clock.step else own / 1.5) and not interpolate:
            raise HysterError(
                f"Scene {scene.name} has a sample every {own:g} frames, but the rules need one every {wanted:.3g}. "
                "Use finer tracks, or add interpolate=true to fill in straight lines."
            )
        return clean(scene, wanted, self.cleaning)

    def frames_per_step(self, scene: Scene) -> float:
        microseconds = self._value("step_microseconds")
        if microseconds and scene.clock.fps:
            return int(microseconds) * scene.clock.fps / 1e6
        return float(self._value("step") or scene.usual_step)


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
