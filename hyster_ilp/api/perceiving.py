"""Videos as tracks."""

from collections.abc import Sequence
from pathlib import Path

from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

VIDEOS = (".avi", ".mkv", ".mov", ".mp4", ".webm")


def read_video(path: Path, settings: Settings) -> Scene:
    raise HysterError(f"{path}: a video cannot be read as tracks.")


def on_perceived_objects(labels: Events, scenes: Sequence[Scene], references: Sequence[Scene]) -> Events:
    """`references` are the tracks that came with the labels, if any did."""
    return labels
