"""The command that writes a report."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
