"""One `assumes(Key,Value)` fact: which there are, reading them and writing them."""

import math
import re
from dataclasses import dataclass, field

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.terms import Fn, Term, plain_text
from hyster_ilp.scene.names import LARGEST, is_identifier
from hyster_ilp.scene.places import homography_problem, region_problem
from hyster_ilp.scene.scene import SPACES, UNITS
from hyster_ilp.space.measures import Malformed, define, parse
from hyster_ilp.space.relations import RELATIONS
from hyster_ilp.space.sizes import SIZES

_FURTHEST = 10_000  # steps that cleaning may look across
_POWERS = range(-15, 19)  # of ten, for scales
_STRINGS = ("space", "unit", "typical", "name", "measure", "fitted_on", "homography", "region")
_WITH_SUBJECT = ("scale", "tolerance", "region", "symmetric", "name", "measure")
_KEYS = {
    "space": '"3d" or "2d"',
    "unit": "one of " + ", ".join(f'"{unit}"' for unit in UNITS),
    "typical": 'a string of sizes, such as "width 120 speed 1.5"',
    "step": "a number of frames",
    "step_microseconds": "a whole number",
    "needs_rate": "true or false",
    "measure": 'a string such as "mean(speed(A), 2 s)"',
    "scale": 'a power of ten, such as 100, "1e-2" or "1e12"',
    "tolerance": "a whole number of thousandths",
    "confidence": "thousandths, 0 or more",
    "bridge": f"from 0 to {_FURTHEST:,} steps",
    "smooth": f"from 0 to {_FURTHEST:,} steps",
    "leap": f"from 0 to {_FURTHEST:,} times",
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
    value: float | str
    where: str = field(default="", compare=False)

    @property
    def about(self) -> str:
        return f"{self.key}({self.subject})" if self.subject else self.key

    def __str__(self) -> str:
        value = str(self.value)
        if self.key == "scale":  # clingo has no fractions, and no integers past 2**31
            scale = float(self.value)
            value = str(int(scale)) if 1 <= scale <= LARGEST else f'"1e{round(math.log10(scale))}"'
        elif self.key in _STRINGS:
            value = '"' + re.sub(r'(["\\])', r"\\\1", value).replace("\n", r"\n") + '"'
        return f"assumes({self.about},{value})."


def read_assumption(key: Term, value: Term, where: str) -> Assumption:
    if not isinstance(key, Fn) or key.name not in _KEYS:
        raise HysterError(f"{where}: unknown assumption {key}.{suggest(str(key), _KEYS)}")
    subject = ",".join(map(str, key.args))
    plain = plain_text(value) if isinstance(value, Fn) and not value.args else value
    match key.name, len(key.args), plain:
        case "scale", 1, int() | str() if scale := _power_of_ten(str(plain)):
            return Assumption(key.name, subject, scale, where)
        case "measure", 1, str(text) if is_identifier(subject):
            try:
                return Assumption(key.name, subject, str(define(subject, parse(text)).expression), where)
            except Malformed as problem:
                ending = "" if str(problem).endswith((".", "?")) else "."
                raise HysterError(f"{where}: in the measure {subject}, {problem}{ending}") from None
        case "tolerance", 1, int(thousandths) if thousandths >= 0:
            if subject not in (known := [own.tolerance_name for own in RELATIONS.values() if own.tolerance_unit]):
                raise HysterError(f"{where}: there is no tolerance for {subject}.{suggest(subject, known)}")
            return Assumption(key.name, subject, thousandths, where)
        case (("confidence" | "bridge" | "smooth" | "leap"), 0, int(number)) if (
            0 <= number <= (LARGEST if key.name == "confidence" else _FURTHEST)
        ):
            return Assumption(key.name, subject, number, where)
        case ("homography", 0, str(text)) | ("region", 1, str(text)):
            if fault := (region_problem if subject else homography_problem)(numbers_in(text)):
                raise HysterError(f"{where}: {fault}.")
            return Assumption(key.name, subject, text, where)
        case (("step" | "step_microseconds"), 0, int(step)) if step > 0:
            return Assumption(key.name, subject, step, where)
        case (("space" | "unit"), 0, str(text)) if text in (SPACES if key.name == "space" else UNITS):
            return Assumption(key.name, subject, text, where)
        case "typical", 0, str(text) if sizes_in(text):
            return Assumption(key.name, subject, text, where)
        case ("symmetric", 1, "true" | "false" as text) | ("needs_rate", 0, "true" | "false" as text):
            return Assumption(key.name, subject, text, where)
        case ("name", 1, str(text)) | ("fitted_on", 0, str(text)):
            return Assumption(key.name, subject, text, where)
    form = f"{key.name}(Name)" if key.name in _WITH_SUBJECT else key.name
    raise HysterError(f"{where}: write assumes({form},Value), where Value is {_KEYS[key.name]}.")


def numbers_in(text: float | str | None) -> tuple[float, ...]:
    """None, if the text has anything but numbers."""
    try:
        return tuple(map(float, str(text or "").split()))
    except ValueError:
        return ()


def sizes_in(text: str) -> dict[str, float]:
    """From names and numbers in turn. None, if the text has anything else."""
    names, sizes = text.split()[::2], numbers_in(" ".join(text.split()[1::2]))
    is_sound = len(names) == len(sizes) and {*SIZES, "leeway"} >= {*names} and all(0 < own < math.inf for own in sizes)
    return dict(zip(names, sizes, strict=True)) if is_sound else {}


def _power_of_ten(text: str) -> float | None:
    powers = (10**power if power >= 0 else float(f"1e{power}") for power in _POWERS)
    return next((power for power in powers if numbers_in(text) == (power,)), None)
