"""Compiling the learner's hottest loops. numba takes a while to load, so it waits until one of them runs.

The compiled functions are plain loops that fill arrays which they are given. Those compile in a tenth of the time that
array expressions take, and a user's first command waits for it.
"""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """On its first call. The machine code is kept beside the bytecode, or in the user's cache folder."""

    @cache
    def machine_code() -> Any:
        import numba

        try:
            return numba.njit(function, cache=True, error_model="numpy")
        except RuntimeError:  # neither can be written to, as in many containers
            return numba.njit(function, error_model="numpy")

    return cast(Function, wraps(function)(lambda *arguments: machine_code()(*arguments)))
