"""Random CLEVRER-like episodes, and the truth about them."""

from collections.abc import Iterator
from dataclasses import dataclass
from itertools import count
from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats
from hyster_ilp.domains.clevrer.camera import CAMERA, FRAMES
from hyster_ilp.domains.clevrer.dynamics.physics import FRAME, FRICTION, RADII, Bodies, Motion, roll
from hyster_ilp.domains.clevrer.vocabulary import LOOKS

ROLL_OUT_FRAMES = 176  # the video, and the two seconds more that CLEVRER simulates
MOVING = 0.1  # the least speed that counts
_MOST_OBJECTS = 6  # as in CLEVRER
_EPISODES_AT_ONCE = 48  # stepped together as one array


class Happening(NamedTuple):
    event: str
    objects: tuple[int, ...]
    frame: int


@dataclass(frozen=True)
class Run:
    """One course of events, by frame and object."""

    position: Floats
    in_view: Bools
    collisions: list[Happening]

    def happenings(self, until: int, step: int = 1) -> list[Happening]:
        """In order. As in the paper, an event is at the last sample before the change that it makes."""
        seen, moving = self.in_view[: until + 1 : step], self.moving(step)[: until // step + 1]
        stays = seen[:-1] & seen[1:]
        changes = {
            "entry": ~seen[:-1] & seen[1:],
            "exit": seen[:-1] & ~seen[1:],
            "move": stays & ~moving[:-1] & moving[1:],
            "stop": stays & moving[:-1] & ~moving[1:],
        }
        found = [
            Happening(event, (index,), time * step)
            for event, at in changes.items()
            for time, index in np.argwhere(at).tolist()
        ]
        shown = [hit for hit in self.collisions if hit.frame <= until and self.shows(hit)]
        return sorted([*shown, *found], key=lambda happening: happening.frame)

    def moving(self, step: int = 1) -> Bools:
        """Whether each object's true speed since the last sample counts as motion. At the start, until the next."""
        speed = np.linalg.norm(np.diff(self.position[::step], axis=0), axis=-1) / (step * FRAME)
        return np.concatenate([speed[:1], speed]) > MOVING

    def shows(self, collision: Happening) -> bool:
        return bool(self.in_view[min(collision.frame, len(self.in_view) - 1), list(collision.objects)].all())


@dataclass(frozen=True)
class Episode:
    looks: list[tuple[str, str, str]]  # each object's color, material and shape
    actual: Run
    without: list[Run]  # by the object that is removed


def episodes(seed: int) -> Iterator[Episode]:
    """An endless supply. As in CLEVRER, a pair collides at most once, and no object comes back into view."""
    for batch in count():
        random = np.random.default_rng([seed, batch])
        drafts = [_draft(random) for _ in range(_EPISODES_AT_ONCE)]
        # Each draft is run as it is, and then without each of its objects in turn.
        removed = np.where(np.eye(_MOST_OBJECTS + 1, _MOST_OBJECTS, k=-1), np.inf, 0)
        position, velocity, radius, friction, launch = (
            np.repeat(np.stack(column), len(removed), axis=0)
            for column in zip(*(start for _, start in drafts), strict=True)
        )
        launch = launch + np.tile(removed, (len(drafts), 1))
        motion = roll(Bodies(position, velocity, radius, friction, launch), ROLL_OUT_FRAMES)
        for number, (looks, _) in enumerate(drafts):
            first = number * len(removed)
            if _is_like_clevrer(actual := _run(motion, first, len(looks))):
                yield Episode(
                    looks, actual, [_run(motion, first + 1 + index, len(looks)) for index in range(len(looks))]
                )


def _draft(random: np.random.Generator) -> tuple[list[tuple[str, str, str]], tuple[np.ndarray, ...]]:
    """A few objects at rest, and others that are launched towards them."""
    size, resting = random.integers(4, _MOST_OBJECTS + 1), random.integers(2, 4)
    looks = [LOOKS[index] for index in random.choice(len(LOOKS), _MOST_OBJECTS, replace=False)]
    position = random.uniform(-2.2, 1.2, _MOST_OBJECTS) + 1j * random.uniform(-1.5, 1.5, _MOST_OBJECTS)
    velocity, launch = np.zeros(_MOST_OBJECTS, dtype=complex), np.zeros(_MOST_OBJECTS)
    for index in range(resting, _MOST_OBJECTS):
        target = position[random.integers(resting)] + 0.2 * complex(*random.normal(size=2))
        heading = np.exp(2j * np.pi * random.random())
        on_the_way = target - heading * np.arange(1.5, 9, 0.1)
        outside = np.argmin(CAMERA.sees(np.column_stack([on_the_way.real, on_the_way.imag])))
        from_the_start = index == resting and random.random() < 0.6
        position[index] = on_the_way[0] if from_the_start else on_the_way[outside] - 0.3 * heading
        velocity[index] = heading * random.uniform(2, 3)
        launch[index] = 0 if from_the_start else random.integers(0, 105)
    launch[size:] = np.inf
    radius, friction = (np.array([table[shape] for *_, shape in looks]) for table in (RADII, FRICTION))
    return looks[:size], (position, velocity, radius, friction, launch)


def _run(motion: Motion, world: int, size: int) -> Run:
    position = motion.position[world, :, :size]
    rows = motion.collisions[motion.collisions[:, 0] == world].tolist()
    return Run(
        position,
        CAMERA.sees(position) & motion.active[world, :, :size],
        [Happening("collision", (a, b), frame) for _, frame, a, b in rows],
    )


def _is_like_clevrer(run: Run) -> bool:
    seen = run.in_view[:FRAMES]
    hits = [hit for hit in run.collisions if hit.frame < FRAMES]
    start = run.position[0, seen[0]]
    apart = np.linalg.norm(start[:, None] - start, axis=-1) + np.eye(len(start)) > 0.6
    appearances = (seen[1:] & ~seen[:-1]).sum(axis=0) + seen[0]
    return bool(
        len({hit.objects for hit in hits}) == len(hits) >= 2
        and all(map(run.shows, hits))
        and apart.all()
        and (appearances == 1).all()
        and (seen.sum(axis=0) >= 15).all()
    )
