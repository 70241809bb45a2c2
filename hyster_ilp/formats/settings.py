"""Settings for reading files."""

from dataclasses import dataclass, field
from math import inf

from hyster_ilp.base.errors import HysterError


@dataclass
class ReadingSettings:
    columns: dict[str, str] = field(default_factory=dict)  # our name for a column, and the heading in the user's files
    fps: float | None = None  # for tracks that state no frame rate
    seconds: bool = False  # whether the labels' start and end are seconds
    scenes: dict[str, str] = field(default_factory=dict)  # what the labels call a recording, and its scene
    skip_unpaired: bool = False  # whether to pass over the labels of recordings that are not among the tracks
    leave_out: list[str] = field(default_factory=list)  # attributes and numbers
    keep: list[str] = field(default_factory=list)  # attributes that a format leaves out by default

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < inf:
            raise HysterError("read.fps must be more than 0.")
