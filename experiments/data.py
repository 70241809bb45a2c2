"""The four splits that experiments use, from real data or from the simulator."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path

import numpy as np

from hyster_ilp.api.reading import files_in, read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.domains.clevrer.formats.questions import Question, read_questions
from hyster_ilp.domains.clevrer.simulator import simulate, with_noise
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.scene import Scene

from .config import RunSettings

# Rules are learned on the first and tuned on the second. Events are scored on the third, and answers on the last.
SPLITS = ("learn", "tune", "score", "dev")


@dataclass(frozen=True)
class Split:
    scenes: Sequence[Scene]
    labels: Events
    questions: Sequence[Question]

    def only(self, scenes: Sequence[Scene]) -> "Split":
        names = {scene.name for scene in scenes}
        labels = [label for label in self.labels if label.scene in names]
        return Split(scenes, labels, [question for question in self.questions if question.scene in names])

    def with_noise(self, noise: float, seed: int) -> "Split":
        random = np.random.default_rng(seed)
        return replace(self, scenes=[with_noise(scene, noise, random) for scene in self.scenes])


def load_split(name: str, settings: RunSettings, space: str | None = None) -> Split:
    data, space = settings.data, space or settings.space or "3d"
    size = data.learn_scenes if name in SPLITS[:2] else data.test_scenes
    if data.root:
        return _read(Path(data.root), name, size, space).with_noise(data.noise, settings.seed)
    return _simulated(settings.seed * len(SPLITS) + SPLITS.index(name), size, data.noise, space)


@lru_cache(maxsize=8)
def _simulated(seed: int, size: int, noise: float, space: str) -> Split:
    made = simulate(size, seed=seed, noise=noise, space=space)
    return Split(made.scenes, made.labels, made.questions)


def _read(root: Path, name: str, size: int, space: str) -> Split:
    folder = (root / "clevrer" if (root / "clevrer").is_dir() else root) / name
    if not folder.is_dir():
        raise HysterError(f"{root}: has no folder {name}. data.root must hold {', '.join(SPLITS)}.")
    asked = folder / "questions.json"
    tracks = read_tracks(
        list(files_in([folder / "tracks" if asked.exists() else folder]))[:size], Settings(space=space)
    )
    return Split(tracks.scenes, tracks.labels, read_questions(asked) if asked.exists() else []).only(tracks.scenes)
