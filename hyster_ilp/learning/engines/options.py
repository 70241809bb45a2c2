"""Settings that are passed through to an engine. Each is checked, so what the engine gets is data."""

import math
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field, fields
from typing import Any

from hyster_ilp.base.errors import HysterError, suggest

_OPTION = "option"


@dataclass(frozen=True)
class Option:
    """A number in a range, one of some words, or else true or false."""

    kind: type
    least: float = 0
    most: float = math.inf
    words: tuple[str, ...] = ()

    def allows(self, value: object) -> bool:
        if self.kind in (bool, str):
            return value in self.words if self.words else isinstance(value, bool)
        if isinstance(value, bool) or not isinstance(value, int if self.kind is int else int | float):
            return False
        return self.least <= value <= self.most and math.isfinite(value)

    def __str__(self) -> str:
        if self.kind in (bool, str):
            *first, last = self.words or ("true", "false")
            return f"{', '.join(first)} or {last}"
        kind = "a whole number" if self.kind is int else "a number"
        if self.most < math.inf:
            return f"{kind} from {self.least:g} to {self.most:g}"
        return f"{kind}, {self.least:g} or more" if self.least > -math.inf else kind


def whole(least: int = 0) -> Any:
    return _setting(Option(int, least))


def real(least: float = 0, most: float = math.inf) -> Any:
    return _setting(Option(float, least, most))


def flag() -> Any:
    return _setting(Option(bool))


def one_of(words: str) -> Any:
    return _setting(Option(str, words=tuple(words.split())))


def _setting(option: Option) -> Any:
    """A field of a dataclass, which is None until the user sets it."""
    return field(default=None, metadata={_OPTION: option})


def options_of(settings: Any) -> dict[str, Option]:
    return {own.name: own.metadata[_OPTION] for own in fields(settings) if _OPTION in own.metadata}


def given(settings: Any) -> Iterator[tuple[str, Any]]:
    return ((name, value) for name in options_of(settings) if (value := getattr(settings, name)) is not None)


def check_option(options: Mapping[str, Option], name: str, value: object, where: str) -> None:
    """`where` comes straight before the name in a message."""
    if name not in options:
        raise HysterError(f"{where}{name} is no setting that can be passed to Aleph.{suggest(name, options)}")
    if not options[name].allows(value):
        raise HysterError(f"{where}{name} must be {options[name]}.")
