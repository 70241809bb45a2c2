"""Settings for reading video."""

from dataclasses import dataclass


@dataclass
class PerceptionSettings:
    pass
