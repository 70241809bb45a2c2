"""The registry of measures and relations, which rules, learners and the reference page all draw on."""

import inspect
import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.scene.scene import Scene, body_parts
from hyster_ilp.space.families import Family, Margins
from hyster_ilp.space.shapes import Kind
from hyster_ilp.space.track import Track

Function = TypeVar("Function", bound=Callable[..., Floats])
Definition = TypeVar("Definition", bound=Callable[..., Margins | None])


@dataclass(frozen=True)
class Measure:
    """In rules it is `name(Objects..., Parts..., T, Value)`."""

    name: str
    objects: int
    symmetric: bool
    steady: bool  # whether it has one value for as long as its objects are in view
    unit: str
    scale: int
    meaning: str
    function: Callable[..., Floats]
    parts: int = 0  # how many names it takes: of body parts, unless `names` lists others
    names: Callable[[Sequence[Scene]], list[str]] = body_parts
    needs: str = ""  # the end of the name of a column, without which it has no value
    slow: bool = False  # whether it looks far in time, and so is offered by default only for events that last

    def scaled(self, tracks: list[Track], scale: int, parts: Sequence[str] = ()) -> Floats:
        """The whole numbers that rules compare. This is the one place where a measure is rounded."""
        with np.errstate(invalid="ignore", divide="ignore"):
            values = np.rint(self.function(*tracks, *parts) * scale)
        values[np.isinf(values)] = np.nan
        for track in tracks:
            values[np.isnan(track.position()[0])] = np.nan
        return values


MEASURES: dict[str, Measure] = {}


def measure(
    unit: str, *, scale: int = 1000, symmetric: bool = False, steady: bool = False, **more: Any
) -> Callable[[Function], Function]:
    """Register a function of one or two `Track`s under its own name. It returns NaN where it has no value.

    Further parameters of the type `str` are names of body parts.
    """

    def register(function: Function) -> Function:
        name, parameters = function.__name__, inspect.signature(function).parameters.values()
        parts = sum(parameter.annotation in (str, "str") for parameter in parameters)
        meaning = inspect.getdoc(function) or name
        MEASURES[name] = Measure(
            name, len(parameters) - parts, symmetric, steady, unit, scale, meaning, function, parts, **more
        )
        return function

    return register


RELATIONS: dict[tuple[str, int], Family] = {}  # by name and number of entities


def relation(
    takes: tuple[frozenset[Kind], ...], patterns: Mapping[str, str], *, name: str = "", **more: Any
) -> Callable[[Definition], Definition]:
    """Register a function that gives a family's margins. `Family` explains the arguments."""

    def register(function: Definition) -> Definition:
        meaning = " ".join((inspect.getdoc(function) or "").split())
        family = Family(name or function.__name__, meaning, function, takes, patterns, **more)
        RELATIONS[family.name, family.arity] = family
        return function

    return register


def family_named(name: str, entities: int) -> Family | None:
    from hyster_ilp.space.relations.orientation import FINEST_OPRA, opra

    if (granularity := re.fullmatch(r"opra([1-9][0-9]?)", name)) and entities == 2:
        return opra(int(granularity[1])) if int(granularity[1]) <= FINEST_OPRA else None
    return RELATIONS.get((name, entities))
