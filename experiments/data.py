"""The four splits that experiments use, from CLEVRER, from the simulator, or from any tracks and labels."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from glob import glob
from pathlib import Path

import numpy as np

from hyster_ilp.api.reading import Source, files_in, read_tracks, with_labels
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import exists
from hyster_ilp.domains.clevrer.formats.questions import Question, read_questions
from hyster_ilp.domains.clevrer.simulator import simulate, with_noise
from hyster_ilp.scene.events import LABELLED, Event, Events, coded_stretches
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scoring.folds import hold_out
from hyster_ilp.scoring.scorer import labelled_scenes, spelt_as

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


def load_split(name: str, settings: RunSettings) -> Split:
    data, space = settings.data, settings.space or "3d"
    size = data.learn_scenes if name in SPLITS[:2] else data.test_scenes
    if data.tracks:
        seen, unseen = _own(settings, data.tracks)
        split = seen if name in SPLITS[:2] else unseen
        return split.only(split.scenes[:size]).with_noise(data.noise, settings.seed)
    if data.root:
        return _read(Path(data.root), name, size, space, settings.seed).with_noise(data.noise, settings.seed)
    return _simulated(settings.seed * len(SPLITS) + SPLITS.index(name), size, data.noise, space)


def _own(settings: RunSettings, tracks: str) -> tuple[Split, Split]:
    """What is learned from and what is scored on, as the seed draws them from the user's labelled scenes."""
    data, event = settings.data, settings.experiment.event
    read = read_tracks(_matching(tracks), settings)
    scenes, labels = with_labels(read, _matching(data.labels) if data.labels else None, [event], settings)
    labels = spelt_as([event], labels)
    whole = Split(labelled_scenes(scenes, labels), labels, [])
    if len(whole.scenes) == 1:
        return _in_time(whole, data.held_out, settings.seed)
    seen, unseen = hold_out(whole.scenes, data.held_out, settings.seed)
    return whole.only(seen), whole.only(unseen)


def _matching(pattern: str) -> list[Source]:
    """A name that matches nothing is left for the reader to refuse."""
    return [pattern] if exists(pattern) else [*sorted(glob(pattern))] or [pattern]  # noqa: PTH207  # it may be absolute


def _in_time(whole: Split, share: float, seed: int) -> tuple[Split, Split]:
    """One stretch of the only scene is held out. In each part, the other counts as not coded."""
    (scene,) = whole.scenes
    clock = scene.clock
    length = round(share * (clock.last - clock.first))
    start = int(np.random.default_rng(seed).integers(clock.first, clock.last - length + 1))
    stretches = coded_stretches(whole.labels)[scene.name]
    coded = [
        Event(scene.name, LABELLED, "", "", int(max(first, clock.first)), int(min(last, clock.last)))
        for first, last in stretches
    ]
    events = [label for label in whole.labels if label.event != LABELLED]

    def part(*stretches: tuple[int, int]) -> Split:
        marks = [Event(scene.name, LABELLED, "", "", first, last) for first, last in stretches if first <= last]
        return replace(whole, labels=clipped([*coded, *events], marks))

    return part((clock.first, start - 1), (start + length + 1, clock.last)), part((start, start + length))


def clipped(events: Events, stretches: Events) -> Events:
    return [
        event._replace(start=max(event.start, own.start), end=min(event.end, own.end))
        for event in events
        for own in stretches
        if own.scene == event.scene and own.start <= event.end and event.start <= own.end
    ]


@lru_cache(maxsize=8)
def _simulated(seed: int, size: int, noise: float, space: str) -> Split:
    made = simulate(size, seed=seed, noise=noise, space=space)
    return Split(made.scenes, made.labels, made.questions)


def _read(root: Path, name: str, size: int, space: str, seed: int) -> Split:
    """The seed draws the scenes. None passes from one folder to another, so what is kept back stays so."""
    folder = (root / "clevrer" if (root / "clevrer").is_dir() else root) / name
    if not folder.is_dir():
        raise HysterError(f"{root}: has no folder {name}. data.root must hold {', '.join(SPLITS)}.")
    asked = folder / "questions.json"
    files = sorted(files_in([folder / "tracks" if asked.exists() else folder]), key=str)
    drawn = np.sort(np.random.default_rng(seed).permutation(len(files))[:size])
    tracks = read_tracks([files[index] for index in drawn], Settings(space=space))
    return Split(tracks.scenes, tracks.labels, read_questions(asked) if asked.exists() else []).only(tracks.scenes)
