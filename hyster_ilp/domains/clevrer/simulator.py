"""Simulated data: tracks as a detector would report them, with true events and questions."""

from dataclasses import dataclass, replace
from itertools import islice
from random import Random

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.progress import reporting
from hyster_ilp.domains.clevrer.camera import CAMERA, FPS, FRAMES
from hyster_ilp.domains.clevrer.episodes import Episode, Run, episodes
from hyster_ilp.domains.clevrer.formats.questions import Question
from hyster_ilp.domains.clevrer.question_writer import write_questions_about
from hyster_ilp.domains.clevrer.variants import FUTURE, without
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES
from hyster_ilp.scene.events import Event, Events
from hyster_ilp.scene.scene import Clock, Scene

MAX_SCENES = 100_000  # all are held in memory
_GHOSTS_PER_NOISE = 2  # at the noise 0.01, an absent object is falsely seen in 2% of the samples


@dataclass(frozen=True)
class Simulation:
    scenes: list[Scene]
    labels: Events
    questions: list[Question]


def simulate(count: int, *, seed: int = 0, noise: float = 0, step: int = 5, space: str = "3d") -> Simulation:
    """`noise` is the standard deviation of each coordinate, in floor units; an object's radius is 0.2.

    The seed alone decides what happens, so the same scenes can be had at any noise, step and count.
    """
    if not (1 <= count <= MAX_SCENES and seed >= 0 and 0 <= noise <= 0.25 and 1 <= step <= 25):
        raise HysterError(
            f"A simulation has 1 to {MAX_SCENES:,} scenes, a seed of 0 or more, a noise of 0 to 0.25, "
            "and a step of 1 to 25 frames."
        )
    simulation = Simulation([], [], [])
    for number, episode in enumerate(reporting(islice(episodes(seed), count), "Simulating", count)):
        name = str(seed * MAX_SCENES + number)
        scene = _observe(episode, name, step, space, noise, np.random.default_rng([seed, number, 1]))
        simulation.scenes.append(scene)
        for event, objects, frame in episode.actual.happenings(scene.clock.last, step):
            first, other, *_ = *map(str, objects), ""
            simulation.labels.append(Event(name, event, first, other, frame, frame))
        simulation.questions.extend(write_questions_about(episode, name, Random(name)))
    return simulation


def _observe(episode: Episode, name: str, step: int, space: str, noise: float, random: np.random.Generator) -> Scene:
    objects = tuple(map(str, range(len(episode.looks))))
    attributes = dict(zip(ATTRIBUTES, zip(*episode.looks, strict=True), strict=True))

    def sampled(run: Run) -> Scene:
        seen = run.in_view[::step]
        time, owner = np.nonzero(seen)
        floor = run.position[::step][seen]
        points = floor if space == "3d" else CAMERA.to_pixels(floor)
        scene = Scene(name, objects, Clock(0, step, len(seen), FPS), owner, time, points, space, attributes=attributes)
        return with_noise(scene, noise, random)

    future = sampled(episode.actual)
    steps = len(range(0, FRAMES, step))
    others = {without(name): sampled(run) for name, run in zip(objects, episode.without, strict=True)}
    return replace(
        future.rows(future.time < steps),
        clock=replace(future.clock, count=steps),
        variants={FUTURE: future} | others,
    )


def with_noise(scene: Scene, noise: float, random: np.random.Generator) -> Scene:
    """As a worse detector would see it: positions jitter, and a sliver at the edge is taken for an absent object."""
    if not noise:
        return scene
    absent = np.ones((scene.clock.count, len(scene.objects)), dtype=bool)
    absent[scene.time, scene.owner] = False
    time, owner = np.nonzero(absent & (random.random(absent.shape) < _GHOSTS_PER_NOISE * noise))
    edge = np.column_stack(
        [random.choice([0, CAMERA.size[0]], len(time)), random.uniform(0, CAMERA.size[1], len(time))]
    )
    floor = scene.position if scene.space == "3d" else CAMERA.to_floor(scene.position)
    floor = np.concatenate([floor + random.normal(0, noise, floor.shape), CAMERA.to_floor(edge)])
    position = floor if scene.space == "3d" else CAMERA.to_pixels(floor)
    return replace(scene, owner=np.append(scene.owner, owner), time=np.append(scene.time, time), position=position)
