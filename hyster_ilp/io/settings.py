"""Settings for reading files."""

from dataclasses import dataclass, field
from math import inf

from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.scene import UNITS


@dataclass
class Columns:
    """The heading that a column has in the user's tables, where it is not one that we know."""

    scene: str = ""
    frame: str = ""
    time: str = ""
    object: str = ""
    x: str = ""
    y: str = ""
    z: str = ""
    left: str = ""
    top: str = ""
    right: str = ""
    bottom: str = ""
    width: str = ""
    height: str = ""
    heading: str = ""
    heading_degrees: str = ""
    confidence: str = ""
    keypoint: str = ""
    event: str = ""
    other: str = ""
    third: str = ""
    start: str = ""
    end: str = ""


@dataclass
class ReadingSettings:
    columns: Columns = field(default_factory=Columns)
    fps: float | None = None  # for tracks that state no frame rate
    seconds: bool = False  # whether the labels' start and end are seconds
    scenes: list[str] = field(default_factory=list)  # NAME:SCENE, where NAME is what the labels call a recording
    events: list[str] = field(default_factory=list)  # NAME:EVENT, where NAME is what the labels call an event
    skip_unpaired: bool = False  # whether to pass over the labels of recordings that are not among the tracks
    leave_out: list[str] = field(default_factory=list)  # attributes, numbers, body parts and landmarks
    keep: list[str] = field(default_factory=list)  # attributes, columns, parts and ids to take just as they are
    unit: str | None = None  # of the coordinates, for tracks that state none
    frames_from: int | None = None  # the number of the frame that is shown at 0 seconds
    wide: bool | None = None  # whether pairs of columns are objects, and not the corners or parts of one
    pixels_per_cm: float | None = None
    size: list[float] = field(default_factory=list)  # the width and height that coordinates are fractions of
    position: str = ""  # the body part that is an animal's position
    names: list[str] = field(default_factory=list)  # OLD:NEW, for body parts, landmarks, objects and subjects

    def __post_init__(self) -> None:
        if self.fps is not None and not 0 < self.fps < inf:
            raise HysterError("read.fps must be more than 0.")
        if self.pixels_per_cm is not None and not 0 < self.pixels_per_cm < inf:
            raise HysterError("read.pixels_per_cm must be more than 0.")
        if self.size and not (len(self.size) == 2 and all(0 < length < inf for length in self.size)):
            raise HysterError("read.size is a width and a height, as in read.size=[1920,1080].")
        if not all(all(pair.rpartition(":")) for pair in self.names):
            raise HysterError("read.names gives a part or a subject another name, as in read.names=[l_ear:left_ear].")
        if self.unit is not None and self.unit not in UNITS:
            raise HysterError(f"read.unit must be one of {', '.join(UNITS)}.")
        if not all(":" in pair for pair in self.scenes):
            raise HysterError("read.scenes pairs a name in the labels with a scene, as in read.scenes=[day_1:yard].")
        if not all(all(pair.rpartition(":")) for pair in self.events):
            raise HysterError("read.events gives an event in the labels another name, as in read.events=[hit:bump].")
