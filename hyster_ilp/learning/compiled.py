"""Compiling the learner's hottest loops. Only the learner imports numba, which takes a while to load.

The compiled functions are plain loops that fill arrays which they are given. Those compile in a tenth of the time that
array expressions take, and a user's first command waits for it.
"""

from collections.abc import Callable
from typing import TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., object])


def compiled(function: Function) -> Function:
    """The machine code is kept beside the bytecode, or in the user's cache folder."""
    try:
        return cast(Function, numba.njit(function, cache=True, error_model="numpy"))
    except RuntimeError:  # neither can be written to, as in many containers
        return cast(Function, numba.njit(function, error_model="numpy"))
