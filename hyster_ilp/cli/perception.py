"""The commands that read video and train its networks."""

from collections.abc import Callable

COMMANDS: tuple[Callable[..., None], ...] = ()
