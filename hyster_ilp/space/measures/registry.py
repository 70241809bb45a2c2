"""What a measure is, and the registry of those that have a name in every rule file."""

import inspect
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.scene.scene import Scene, body_parts
from hyster_ilp.space.measures.reach import WHOLE_RECORDING, Reach
from hyster_ilp.space.track import Track

Function = TypeVar("Function", bound=Callable[..., Floats])

LENGTH, SPEED, ACCELERATION, ANGLE, SHARE = "length", "length/step", "length/step²", "degrees", "share"
USUAL_SCALE = 1000


@dataclass(frozen=True)
class Measure:
    """A number for some objects at a time. In rules it is `name(Objects..., Parts..., T, Value)`."""

    name: str
    function: Callable[..., Floats]
    objects: int
    unit: str
    meaning: str
    scale: int = USUAL_SCALE  # where the rules state none
    reach: Reach = WHOLE_RECORDING
    symmetric: bool = False
    steady: bool = False  # whether it has one value for as long as its objects are in view
    parts: int = 0  # how many names it takes: of body parts, unless `names` lists others
    names: Callable[[Sequence[Scene]], list[str]] = body_parts
    needs: str = ""  # the end of the name of a column, without which it has no value
    slow: bool = False  # whether it looks far in time, and so is offered by default only for events that last

    def values(self, tracks: Sequence[Track], parts: Sequence[str] = ()) -> Floats:
        """NaN where there is none, as when one of the objects is out of view."""
        with np.errstate(invalid="ignore", divide="ignore"):
            values = np.array(self.function(*tracks, *parts), dtype=float)
        missing = np.isinf(values)
        for track in tracks:
            if not track.is_nobody:
                missing |= np.isnan(track.position()[0])
        values[missing] = np.nan
        return values

    def scaled(self, tracks: Sequence[Track], scale: float, parts: Sequence[str] = ()) -> Floats:
        """The whole numbers that rules compare. This is the one place where a measure is rounded."""
        values = self.values(tracks, parts)
        return np.rint(np.multiply(values, scale, out=values), out=values)

    def phrase(self, objects: Sequence[str], parts: Sequence[str] = ()) -> str:
        """A noun phrase for the measure of objects with these names, such as "the distance between A and B"."""
        subjects = list(objects)
        if self.names is not body_parts:
            subjects += parts
        else:  # the body parts belong to the objects in turn, or all to the only one
            subjects *= len(parts) if parts and len(subjects) == 1 else 1
            subjects[: len(parts)] = [f"{whose}'s {part}" for whose, part in zip(subjects, parts, strict=False)]
        is_mutual = len(subjects) == 2 and (self.symmetric or "distance" in self.name)
        whose = f"between {' and '.join(subjects)}" if is_mutual else f"of {' to '.join(subjects)}"
        return f"the {self.name.replace('_', ' ')} {whose}"

    def check(self, scenes: Sequence[Scene], are_whole: bool = True) -> None:
        """Refuse scenes that lack something that the definition names. A plain function names nothing."""

    @property
    def depends_on_length(self) -> bool:
        """Whether its values change with the unit of the coordinates."""
        return self.unit.startswith(LENGTH)


MEASURES: dict[str, Measure] = {}


def measure(unit: str, *, reach: tuple[int, int] | None = None, **traits: Any) -> Callable[[Function], Function]:
    """Register a function of one or two `Track`s as a measure, under the function's name.

    The function returns a value for each object of its tracks, and NaN where it has none. Further parameters of the
    type `str` are names of body parts. Its docstring says what the measure means.

    Parameters
    ----------
    unit : str
        Such as "length", "length/step" or "degrees".
    reach : (int, int), optional
        How many steps back and ahead the function looks. By default it may look at the whole recording.
    **traits
        `scale`, the number that values are multiplied by before rounding (1000); `symmetric`, whether the order of
        the objects makes no difference; and the other fields of `Measure`.

    Returns
    -------
    callable
        A decorator, which returns the function unchanged.
    """

    def register(function: Function) -> Function:
        name, parameters = function.__name__, inspect.signature(function).parameters.values()
        parts = sum(parameter.annotation in (str, "str") for parameter in parameters)
        meaning, looks = inspect.getdoc(function) or name, Reach(*reach) if reach else WHOLE_RECORDING
        objects = len(parameters) - parts
        MEASURES[name] = Measure(name, function, objects, unit, meaning, reach=looks, parts=parts, **traits)
        return function

    return register
