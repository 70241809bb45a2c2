"""The former place of these names."""

from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.identities import linked
from hyster_ilp.io.tracks.rows import Detections, Names, natural

__all__ = ["Detections", "Names", "build_scene", "linked", "natural"]
