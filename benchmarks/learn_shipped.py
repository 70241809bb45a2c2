"""Learns the shipped rule set `learned` again, and writes it to background/clevrer/.

python -m benchmarks.learn_shipped 3d|2d
"""

import re
import sys
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any

import numpy as np

from benchmarks.measuring import clevrer
from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import Settings, load_settings
from hyster_ilp.api.tuning import tune
from hyster_ilp.base.files import shipped
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.dynamics.physics import FRAME
from hyster_ilp.domains.clevrer.episodes import MOVING
from hyster_ilp.domains.clevrer.formats.questions import read_questions
from hyster_ilp.domains.clevrer.simulator import simulate, with_noise
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene

_LAST_TIME, _MOTION = (shipped("background", f"clevrer/{name}.lp") for name in ("last_time", "motion"))
_LAST_TIME_MODE = ":- modeb(1, last_time(+time)).\n"
_ANY_RATE = """
% As in the other shipped sets, tracks that state no frame rate are taken to have CLEVRER's.
assumes(needs_rate,false).
"""
# The files cut no leaps, as the other shipped sets do not, so that any of them can be layered.
_SETTINGS = ("jobs=1", "learner.folds=0", "clean.leap=0")
_MISS_WEIGHT = 2  # a missed collision breaks a chain of causes, so for questions it is worse than a false one
_PASSAGE = ("tolerance=0", "learner.miss_weight=0.5")  # a false entry adds an object to every answer
_MOTION_FORM = ("learner.form=start_end", "learner.max_clauses=2", "learner.max_conditions=2")
_FACTORS = (0.7, 1, 1.4)  # by which the tuner may change a threshold of motion
_SIMULATED, _SEED = 1200, 9
_ENOUGH_FOR_ONE_OBJECT = 400  # scenes, for the events that are not about pairs
_NOISE = 0.002  # floor units, about that of perceived tracks
_JUMP_CHANCE, _JUMP = 0.02, 0.03  # at each sample, and in floor units: a tracker that corrects itself
_SHORTEST = 14  # steps in a clip that is cut short

# Measures over neighbouring samples, for the modes. A jump cancels in them, and they have a value at a clip's ends.
_WINDOWS = {"before": "-1 steps, 0 steps", "after": "0 steps, 1 steps", "around": "-1 steps, 1 steps"}
_SUMMARIES = {
    "distance(A,B)": ("greatest",),
    "hidden_approach(A,B)": ("mean",),
    "imminent_approach(A,B)": ("least",),
    "push(A,B)": ("mean",),
    "mutual_push(A,B)": ("greatest",),
}
WINDOWED = {
    f"{summary}_{measure.partition('(')[0]}_{side}": f"{summary}({measure}, {window})"
    for measure, summaries in _SUMMARIES.items()
    for summary in summaries
    for side, window in _WINDOWS.items()
}
_OF_PAIRS = ("distance", "closest_approach", "hidden_approach", "imminent_approach", "push", "mutual_push")
_COLLISION_MODES = ":- modeh(1, happens(collision(+object,+object), +time)).\n" + "".join(
    f":- modeb(1, {name}(+object,+object,+time,-value)).\n" for name in (*_OF_PAIRS, *WINDOWED)
)
_MOTION_MODES = """
:- modeh(1, happens(motion(+object), +time)).
:- modeb(1, speed(+object,+time,-value)).
:- modeb(1, kind(lags)).
:- modeb(1, kind(cases)).
"""


def motion_labels(scene: Scene) -> Iterator[Event]:
    """From exact tracks. An object is in motion if it moves to its next sample, or has moved to its last."""
    for index, name in enumerate(scene.objects):
        rows = scene.owner == index
        speeds = np.linalg.norm(np.diff(scene.position[rows], axis=0), axis=1) / (scene.clock.step * FRAME)
        moves, times = np.append(speeds, speeds[-1:]) > MOVING, scene.time[rows].tolist()
        for first, after in np.flatnonzero(np.diff(moves, prepend=False, append=False)).reshape(-1, 2).tolist():
            yield Event(scene.name, "motion", name, "", *map(scene.clock.frame, (times[first], times[after - 1])))


def as_tracked(scene: Scene, space: str, random: np.random.Generator) -> Scene:
    jumps = np.zeros((scene.clock.count, len(scene.objects), 2))
    jumps += random.normal(0, _JUMP, jumps.shape) * (random.random(jumps.shape[:2]) < _JUMP_CHANCE)[..., None]
    floor = scene.position + jumps.cumsum(axis=0)[scene.time, scene.owner]
    position = floor if space == "3d" else CAMERA.to_pixels(floor)
    return with_noise(replace(scene, position=position, space=space), _NOISE, random)


def simulated(space: str) -> tuple[list[Scene], Events]:
    """With a tracker's faults, and cut at any moment, so that events fall in a clip's last frames too."""
    made, random = simulate(_SIMULATED, seed=_SEED), np.random.default_rng(_SEED)
    scenes, labels, ends = [], [], {}
    for whole in made.scenes:
        steps = int(random.integers(_SHORTEST, whole.clock.count + 1))
        scene = replace(whole.rows(whole.time < steps), clock=replace(whole.clock, count=steps), variants={})
        labels += [Event(scene.name, LABELLED, "", "", 0, scene.clock.last), *motion_labels(scene)]
        scenes.append(as_tracked(scene, space, random))
        ends[scene.name] = scene.clock.last
    return scenes, [*labels, *(label for label in made.labels if label.start < ends[label.scene])]


def learn(scenes: list[Scene], labels: Events, events: list[str], modes: Path, *settings: str, **more: Any) -> str:
    names = {scene.name for scene in scenes}
    own = [label for label in labels if label.scene in names]
    text = jobs.learn(scenes, own, events, modes=modes, settings=load_settings([*_SETTINGS, *settings]), **more).text
    print(*(line for line in text.splitlines() if line.startswith("% On those")), sep="\n", flush=True)
    return text


def main(space: str, scratch: Path) -> None:
    """CLEVRER's tracks label only collisions. The other events come from simulated scenes, whose labels are exact."""

    def saved(name: str, text: str) -> Path:
        (scratch / name).write_text(text)
        return scratch / name

    def settings(*more: str) -> Settings:
        return load_settings([*_SETTINGS, f"space={space}", *more])

    scenes, labels = simulated(space)
    some, real = scenes[:_ENOUGH_FOR_ONE_OBJECT], read_tracks([clevrer() / "learn"], settings())

    modes = saved("passage.pl", shipped("mode_declarations", "passage.pl").read_text() + _LAST_TIME_MODE)
    passage = learn(some, labels, ["entry", "exit"], modes, *_PASSAGE, background=[_LAST_TIME])
    motion = learn(some, labels, ["motion"], saved("motion.pl", _MOTION_MODES), *_MOTION_FORM)

    measures = "".join(f'assumes(measure({name}),"{expression}").\n' for name, expression in WINDOWED.items())
    collision = learn(
        [*real.scenes, *scenes],
        [*real.labels, *labels],
        ["collision"],
        saved("collision.pl", _COLLISION_MODES),
        f"learner.miss_weight={_MISS_WEIGHT}",
        background=[saved("measures.lp", measures)],
    )

    # Motion was learned from simulated scenes alone, so its thresholds are tuned on real ones.
    ranges = [
        f"+tuning.ranges.{name}={[round(int(value) * factor) for factor in _FACTORS]}"
        for name, value in re.findall(r"#const (\w+) = (\d+)", motion)
    ]
    layers = [saved("passage.lp", passage), saved("motion.lp", motion), saved("collision.lp", collision)]
    questions = [item for item in read_questions(clevrer() / "tune" / "questions.json") if item.kind == "descriptive"]
    scenes = read_tracks([clevrer() / "tune" / "tracks"], settings()).scenes
    tuned = tune(scenes, load_rules([_MOTION, *layers], settings()), questions=questions, settings=settings(*ranges))
    shipped("background", f"clevrer/{space}/learned.lp").write_text(tuned.text + _ANY_RATE)


if __name__ == "__main__":
    if sys.argv[1:] not in (["3d"], ["2d"]):
        raise SystemExit("Name the space, 3d or 2d.")
    with TemporaryDirectory() as folder:
        main(sys.argv[1], Path(folder))
