"""The registry of relations, which rules, learners and the reference page all draw on."""

import inspect
from collections.abc import Callable, Mapping
from typing import Any, TypeVar

from hyster_ilp.space.families import Family, Margins
from hyster_ilp.space.shapes import Kind

Definition = TypeVar("Definition", bound=Callable[..., Margins | None])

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
