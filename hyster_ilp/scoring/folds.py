"""Splitting scenes and examples into those that are fitted and those that are held out."""

import hashlib
from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.arrays import Ints, changes
from hyster_ilp.scene.scene import Scene


def hold_out(scenes: Sequence[Scene], share: float, seed: int) -> tuple[list[Scene], list[Scene]]:
    """The scenes to fit, and those held out. The split depends on their names and the seed, not on their order."""
    shuffled = sorted(scenes, key=lambda scene: hashlib.sha256(f"{seed} {scene.name}".encode()).digest())
    held = min(max(round(share * len(scenes)), share > 0), len(scenes) - 1)
    return shuffled[held:], shuffled[:held]


def folds_of(scene: Ints, time: Ints, label: Ints, folds: int) -> Ints:
    """A fold for each example, given its scene, its time, and the label that it hits or else -1.

    Folds are whole scenes or, where too few scenes have labels, stretches of time with as many labels in each.
    """
    positive = label >= 0
    labelled = np.unique(scene[positive])
    if len(labelled) >= folds:
        return np.asarray(np.searchsorted(labelled, scene) % folds)
    moment = scene * (time.max() + 1) + time
    firsts = np.sort(moment[positive][changes(label[positive])])
    return np.asarray(np.searchsorted(firsts[np.arange(1, folds) * len(firsts) // folds], moment, side="right"))
