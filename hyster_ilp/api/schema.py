"""Checking settings against the types that their dataclasses declare, and saying in plain words what is wanted."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import fields, is_dataclass
from numbers import Integral, Real
from types import NoneType, UnionType
from typing import Any, get_args, get_origin

from hyster_ilp.base.errors import HysterError, suggest

_LARGEST_WHOLE = 2**63 - 1  # NumPy's
_SHOWN = 60  # characters of a value
_WANTED = {bool: "true or false", int: "a whole number", float: "a number", str: "text"}
_IN_A_LIST = {int: "whole numbers", float: "numbers", str: "names"}


def types_in(kind: Any) -> dict[str, Any]:
    return {item.name: item.type for item in fields(kind)}


def check_value(key: str, value: object, kind: Any) -> None:
    """A group of settings may be its dataclass, or a dictionary."""
    if not _fits(value, kind):
        raise wrong_value(key, value, kind)
    if is_dataclass(value) or is_dataclass(kind):
        known = types_in(value if is_dataclass(value) else kind)
        for name, inner in (value if isinstance(value, Mapping) else vars(value)).items():
            inner_key = f"{key}.{name}".lstrip(".")
            if name not in known and isinstance(value, Mapping):
                raise no_setting(inner_key, known)
            check_value(inner_key, inner, known.get(name, Any))


def _fits(value: Any, kind: Any) -> bool:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return any(_fits(value, option) for option in arguments)
    if origin in (list, tuple):
        return isinstance(value, Sequence) and not isinstance(value, str) and all(_fits(v, arguments[0]) for v in value)
    if origin is dict:
        return isinstance(value, Mapping)
    if kind in (int, float) and isinstance(value, Integral):
        return not isinstance(value, bool) and abs(int(value)) <= _LARGEST_WHOLE
    if kind is float:
        return isinstance(value, Real) and not math.isnan(value)
    if kind is str:
        return isinstance(value, str | os.PathLike) and "\0" not in str(value)
    if is_dataclass(kind) and isinstance(value, Mapping):
        return True
    return kind is Any or origin is not None or isinstance(value, kind)


def wrong_value(key: str, value: object, kind: Any) -> HysterError:
    given = {"None": "null", "True": "true", "False": "false", "": "empty"}.get(str(value), shortened(str(value)))
    if isinstance(value, int) and abs(value) > _LARGEST_WHOLE:
        return HysterError(f"{key} cannot be as large as {given}.")
    if is_dataclass(kind):
        example = next(name for name, inner in types_in(kind).items() if not is_dataclass(inner))
        return HysterError(
            f"{key} is a group of settings, and cannot be {given}. Set one, as in {key}.{example}=VALUE."
        )
    return HysterError(f"{key} must be {_wanted(kind)}, not {given}.")


def _wanted(kind: Any) -> str:
    origin, arguments = get_origin(kind), get_args(kind)
    if origin is UnionType:
        return " or ".join(_wanted(option) for option in arguments if option is not NoneType)
    if origin in (list, tuple):
        return f"a list of {_IN_A_LIST.get(arguments[0], 'values')} in square brackets"
    return "names with values, as in {name:VALUE}" if origin is dict else _WANTED.get(kind, "another kind of value")


def no_setting(key: str, known: Mapping[str, object]) -> HysterError:
    return HysterError(f"There is no setting {shortened(key)}.{suggest(key.rpartition('.')[2], known)}")


def shortened(text: str) -> str:
    line = " ".join(text.replace("\0", "\\0").split())
    return line if len(line) <= _SHOWN else f"{line[:_SHOWN]}..."
