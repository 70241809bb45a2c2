"""Trying each learner on a tiny task."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np

from hyster_ilp.api.jobs import learn
from hyster_ilp.api.settings import Settings, learners
from hyster_ilp.base.errors import HysterError
from hyster_ilp.learning.engines.processes import EngineMissing
from hyster_ilp.learning.learner import Learner
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Clock, Scene

_TIME_LIMIT = 60.0


@dataclass(frozen=True)
class Finding:
    learner: str
    status: str  # working, missing or broken
    detail: str = ""
    remedy: Sequence[str] = ()


def doctor() -> Iterator[Finding]:
    for name, learner in learners().items():
        yield _try(name, learner(time_limit=_TIME_LIMIT))


def _try(name: str, learner: Learner) -> Finding:
    scene, labels = _sprints()
    try:
        score = learn([scene], labels, ["sprint"], settings=Settings(tolerance=0, learner=learner)).scores["sprint"]
    except EngineMissing as error:
        return Finding(name, "missing", error.problem, error.remedy)
    except HysterError as error:
        return Finding(name, "broken", str(error))
    if score.f1 < 1:
        return Finding(name, "broken", f"It ran, but did not find the one rule that fits: {score}.")
    return Finding(name, "working")


def _sprints() -> tuple[Scene, Events]:
    fast = np.random.default_rng(0).random(80) < 0.25
    time = np.arange(len(fast) + 1)
    position = np.column_stack([np.concatenate([[0], np.cumsum(1.0 + fast)]), np.zeros(len(time))])
    scene = Scene("track", ("runner",), Clock(0, 1, len(time)), np.zeros_like(time), time, position)
    return scene, [Event("track", "sprint", "runner", "", frame, frame) for frame in np.flatnonzero(fast).tolist()]
