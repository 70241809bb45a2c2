"""Settings for reading files."""

from dataclasses import dataclass


@dataclass
class ReadingSettings:
    pass
