"""The command that converts files."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
