"""Scenes that are given as logic facts."""

from pathlib import Path

from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

FACTS = (".lp", ".pl")


def read_facts(path: Path, required: bool) -> tuple[Scene, Events] | None:
    return None
