"""Planted relational rules: python -m benchmarks.planted [--noise 0.05] [--seeds 5] [KIND ...]

Each kind of relation has a rule with random parameters. Its labels are worked out here with NumPy, and not by the
engine. The rule is learned from 30 scenes of six objects with default settings, and scored on 30 others: frame by
frame or at the exact frame, and with the objects in order.
"""

import argparse
import time
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from hyster_ilp.api import jobs
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Clock, Scene

OBJECTS, STEPS, SIDE = 6, 100, 10.0
NAMES = ("ball", "p1", "p2", "p3", "p4", "p5")
COLOURS, SHAPES = ("red", "green", "blue"), ("cube", "sphere")
EVENT = "e"


@dataclass(frozen=True)
class Play:
    """Objects that wander in a square. Arrays have an axis for each object, and then one for time."""

    position: np.ndarray
    colour: np.ndarray
    shape: np.ndarray
    team: np.ndarray

    @cached_property
    def distance(self) -> np.ndarray:
        apart = np.linalg.norm(self.position[:, None] - self.position, axis=-1)
        apart[np.arange(OBJECTS), np.arange(OBJECTS)] = np.nan
        return np.asarray(apart)

    @cached_property
    def speed(self) -> np.ndarray:
        by_axis = self.position.swapaxes(1, 2)
        return np.asarray(np.linalg.norm(later(by_axis, 1) - by_axis, axis=1))

    @property
    def feeder(self) -> np.ndarray:
        """A place that has nothing to do with where any object goes."""
        return np.asarray(self.position[:, 0].sum(axis=0) * 37 % (SIDE - 2) + 1).round(3)

    def scene(self, name: str, has_feeder: bool = False) -> Scene:
        owner, step = np.indices((OBJECTS, STEPS)).reshape(2, -1)
        columns = {"colour": self.colour, "shape": self.shape, "team": self.team}
        attributes = {column: tuple(values.tolist()) for column, values in columns.items()}
        clock = Clock(0, 1, STEPS, 10)
        landmarks = {"feeder": tuple(self.feeder.tolist())} if has_feeder else {}
        return Scene(
            name, NAMES, clock, owner, step, self.position.reshape(-1, 2), attributes=attributes, landmarks=landmarks
        )


def random_play(random: np.random.Generator) -> Play:
    velocity = random.normal(0, 0.2, (OBJECTS, STEPS, 2))
    for step in range(1, STEPS):
        velocity[:, step] = 0.93 * velocity[:, step - 1] + 0.37 * velocity[:, step]
    free = random.uniform(0, SIDE, (OBJECTS, 1, 2)) + velocity.cumsum(axis=1)
    position = np.abs((free + SIDE) % (2 * SIDE) - SIDE).round(3)  # they bounce off the walls
    teams = [f"club{number}" for number in random.choice(1000, 2, replace=False)]
    return Play(
        position, random.choice(COLOURS, OBJECTS), random.choice(SHAPES, OBJECTS), random.permutation(teams * 3)
    )


def later(values: np.ndarray, steps: int) -> np.ndarray:
    """The values so many steps later, or earlier if that is below 0. Outside the scene they are NaN."""
    times = np.arange(STEPS) + steps
    return np.where((times >= 0) & (times < STEPS), values[..., times % STEPS], np.nan)


def onsets(holds: np.ndarray) -> np.ndarray:
    return np.asarray(holds & (later(holds, -1) != 1))


def turns(happens: np.ndarray, way: int) -> np.ndarray:
    """For each object and time, whether the next such event (`way` 1) or the last (-1) happens to it."""
    found = np.zeros_like(happens)
    for step in range(STEPS - 1)[::-1] if way > 0 else range(1, STEPS):
        found[:, step] = happens[:, step + way] if happens[:, step + way].any() else found[:, step + way]
    return found


class Planted(NamedTuple):
    """`holds` gives where each event happens. `EVENT` is the one that is scored."""

    holds: Callable[[Play], dict[str, np.ndarray]]
    lasts: bool = False
    has_feeder: bool = False


def _either(random: np.random.Generator, holds: Callable[[Play], np.ndarray]) -> Planted:
    """As an event that lasts while something holds, or as the instant when that starts."""
    lasts = bool(random.integers(2))
    return Planted(lambda play: {EVENT: holds(play) if lasts else onsets(holds(play))}, lasts)


def named(random: np.random.Generator) -> Planted:
    radius, fast = random.uniform(1.5, 3), random.uniform(0.15, 0.3)
    return _either(random, lambda play: (play.distance[0] < radius) & (play.speed[0] > fast))


def nearest(random: np.random.Generator) -> Planted:
    radius = random.uniform(2, 4)
    return _either(
        random, lambda play: (play.distance == np.nanmin(play.distance, 1)[:, None]) & (play.distance < radius)
    )


def nearly_nearest(random: np.random.Generator) -> Planted:
    margin = random.uniform(0.4, 1.2)
    return _either(random, lambda play: play.distance[0] - np.nanmin(play.distance[0], 0) < margin)


def count(random: np.random.Generator) -> Planted:
    others = random.integers(2, 5)
    radius = random.uniform(0.9, 1.2) * (1 + 0.6 * others)
    return _either(random, lambda play: (play.distance < radius).sum(axis=1) >= others)


def landmark(random: np.random.Generator) -> Planted:
    """A is fast, and is the nearest to the feeder, or is near it, or several are. It stands elsewhere in each scene."""
    radius, fast, which = random.uniform(2, 3), random.uniform(0.15, 0.3), random.integers(3)

    def holds(play: Play) -> np.ndarray:
        apart = np.linalg.norm(play.position - play.feeder, axis=-1)
        there = apart == apart.min(axis=0), apart < radius, (apart < radius).sum(axis=0) >= 2
        return np.asarray(there[which] & (play.speed > fast))

    return _either(random, holds)._replace(has_feeder=True)


def comparison(random: np.random.Generator) -> Planted:
    radius = random.uniform(1.2, 2.5)
    return _either(random, lambda play: (play.distance < radius) & (play.speed[:, None] > play.speed))


def equality(random: np.random.Generator) -> Planted:
    radius, fast = random.uniform(1.5, 2.5), random.uniform(0.15, 0.3)

    def holds(play: Play) -> np.ndarray:
        return np.asarray((play.distance < radius) & (play.team[:, None] == play.team)[..., None] & (play.speed > fast))

    return _either(random, holds)


def _handing(random: np.random.Generator) -> Callable[[Play], np.ndarray]:
    """By A, B and X: a red X was with A, and is now with B."""
    radius, lag = random.uniform(1, 1.5), int(random.integers(4, 10))

    def holds(play: Play) -> np.ndarray:
        was, now = later(play.distance, -lag)[:, None] < radius, play.distance[None] < radius
        return np.asarray(was & now & (play.colour == "red")[:, None] & ~np.eye(OBJECTS, dtype=bool)[..., None, None])

    return holds


def third_in_head(random: np.random.Generator) -> Planted:
    return _either(random, _handing(random))


def third_in_body(random: np.random.Generator) -> Planted:
    holds = _handing(random)
    return _either(random, lambda play: np.asarray(holds(play).any(axis=2)))


def order(random: np.random.Generator) -> Planted:
    """Far, then contact, then far again. A is the cube."""
    near, far, (before, after) = random.uniform(0.8, 1.3), random.uniform(1.8, 2.4), random.integers(5, 11, 2)

    def holds(play: Play) -> np.ndarray:
        apart = (later(play.distance, -before) > far) & (later(play.distance, after) > far)
        return np.asarray((play.distance < near) & apart & (play.shape == "cube")[:, None, None])

    return _either(random, holds)


def window(random: np.random.Generator) -> Planted:
    """Close, and A was fast a while ago."""
    radius, fast, (first, last) = (
        random.uniform(1.2, 2),
        random.uniform(0.35, 0.45),
        -np.sort(random.choice(12, 2, False))[::-1],
    )

    def holds(play: Play) -> np.ndarray:
        lately = np.any([later(play.speed, lag) > fast for lag in range(first, last + 1)], axis=0)
        return np.asarray((play.distance < radius) & lately[:, None])

    return _either(random, holds)


def _dash_and_touch(random: np.random.Generator) -> Callable[[Play], tuple[np.ndarray, np.ndarray]]:
    fast, radius = random.uniform(0.45, 0.55), random.uniform(1, 1.6)
    return lambda play: (onsets(play.speed > fast), onsets(play.distance[0] < radius))


def next_event(random: np.random.Generator) -> Planted:
    """A dashes, and the next touch, or the last, is a team-mate's."""
    parts, way = _dash_and_touch(random), random.choice([-1, 1])

    def holds(play: Play) -> dict[str, np.ndarray]:
        dash, touch = parts(play)
        mates = (play.team[:, None] == play.team) & ~np.eye(OBJECTS, dtype=bool)
        return {EVENT: dash[:, None] & turns(touch, way) & mates[..., None], "touch": touch, "dash": dash}

    return Planted(holds)


def last_touch(random: np.random.Generator) -> Planted:
    """The ball starts to fly, and A was the last to touch it. Nobody labelled the touches."""
    parts = _dash_and_touch(random)
    return Planted(lambda play: {EVENT: parts(play)[0][0] & turns(parts(play)[1], -1)})


def events(random: np.random.Generator) -> Planted:
    """A touches the ball soon after a dash."""
    parts, soon = _dash_and_touch(random), random.integers(8, 20)

    def holds(play: Play) -> dict[str, np.ndarray]:
        dash, touch = parts(play)
        lately = np.any([later(dash, -lag) == 1 for lag in range(1, soon)], axis=0)
        return {EVENT: touch & lately, "touch": touch, "dash": dash}

    return Planted(holds)


def start_and_end(random: np.random.Generator) -> Planted:
    high, low = random.uniform(0.38, 0.5), random.uniform(0.1, 0.2)

    def holds(play: Play) -> dict[str, np.ndarray]:
        state = play.speed > high
        for step in range(1, STEPS):
            state[:, step] |= state[:, step - 1] & ~(play.speed[:, step] < low)
        return {EVENT: state}

    return Planted(holds, lasts=True)


def exception(random: np.random.Generator) -> Planted:
    radius, colour, shape = random.uniform(1, 2), random.choice(COLOURS), random.choice(SHAPES)
    return _either(
        random,
        lambda play: (play.distance < radius) & ~((play.colour == colour)[:, None] & (play.shape == shape))[..., None],
    )


def one_of_two(random: np.random.Generator) -> Planted:
    radius, fast = random.uniform(1.2, 2), random.uniform(0.2, 0.3)

    def holds(play: Play) -> np.ndarray:
        is_one = np.where((play.shape == "cube")[:, None], (play.speed < fast)[:, None], (play.speed >= fast)[:, None])
        return np.asarray((play.distance < radius) & is_one)

    return _either(random, holds)


def four_clauses(random: np.random.Generator) -> Planted:
    radii, fast = random.permutation([0.7, 1.3, 2]) * random.uniform(0.9, 1.1), random.uniform(0.5, 0.55)

    def holds(play: Play) -> np.ndarray:
        cases = [
            (play.colour == colour)[:, None, None] & (play.distance < own)
            for colour, own in zip(COLOURS, radii, strict=True)
        ]
        return np.asarray(np.any(cases, axis=0) | ((play.speed > fast) & (play.distance < 4)))

    return _either(random, holds)


def place(random: np.random.Generator) -> Planted:
    """Fast, and near the middle, near one of two edges, or in one part."""
    reach, fast, which = random.uniform(2, 3.5), random.uniform(0.15, 0.3), random.integers(3)

    def holds(play: Play) -> np.ndarray:
        offset = play.position - SIDE / 2
        there = np.linalg.norm(offset, axis=-1) < reach, abs(offset[..., 1]) > reach, offset[..., 0] > reach
        return np.asarray(there[which] & (play.speed > fast))

    return _either(random, holds)


KINDS = {
    kind.__name__: kind
    for kind in (
        *(
            named,
            landmark,
            nearest,
            nearly_nearest,
            count,
            comparison,
            equality,
            third_in_head,
            third_in_body,
            order,
            window,
        ),
        *(next_event, last_touch, events, start_and_end, exception, one_of_two, four_clauses, place),
    )
}


def labelled(planted: Planted, random: np.random.Generator, scenes: int, prefix: str) -> tuple[list[Scene], Events]:
    made, labels = [], []
    for number in range(scenes):
        made.append((play := random_play(random)).scene(name := f"{prefix}{number}", planted.has_feeder))
        labels.append(Event(name, LABELLED, "", "", 0, STEPS - 1))
        for event, holds in planted.holds(play).items():
            firsts = np.argwhere(onsets(holds) if planted.lasts else holds).tolist()
            lasts = np.argwhere(holds & (later(holds, 1) != 1) if planted.lasts else holds)[:, -1].tolist()
            for (*objects, first), last in zip(firsts, lasts, strict=True):
                labels.append(Event.of(name, event, [NAMES[own] for own in objects], first, last))
    return made, labels


def with_mistakes(labels: Events, share: float, random: np.random.Generator) -> Events:
    """That share of the labels is moved to other objects and another time."""

    def moved(label: Event) -> Event:
        start = int(random.integers(STEPS - (length := label.end - label.start)))
        objects = random.choice(NAMES, len(label.objects), replace=False).tolist()
        return Event.of(label.scene, label.event, objects, start, start + length)

    return [moved(own) if own.event != LABELLED and random.random() < share else own for own in labels]


def exact_f1(found: Events, true: Events) -> float:
    ours, theirs = (
        {
            (own.scene, own.objects, frame)
            for own in events
            if own.event == EVENT
            for frame in range(own.start, own.end + 1)
        }
        for events in (found, true)
    )
    return 2 * len(ours & theirs) / max(len(ours) + len(theirs), 1)


class Recovery(NamedTuple):
    f1: float
    seconds: float  # of the processor, for learning
    text: str


def recover(kind: str, seed: int, noise: float = 0, scenes: int = 30, settings: Settings | None = None) -> Recovery:
    random = np.random.default_rng([seed, *kind.encode()])
    planted = KINDS[kind](random)
    (seen, labels), (unseen, true) = labelled(planted, random, scenes, "seen"), labelled(planted, random, 30, "new")
    labels, started = with_mistakes(labels, noise, random), time.process_time()
    try:
        learned = jobs.learn(seen, labels, sorted({own.event for own in labels} - {LABELLED}), settings=settings)
    except HysterError as refusal:
        return Recovery(0, time.process_time() - started, str(refusal))
    seconds = time.process_time() - started
    return Recovery(exact_f1(jobs.detect(unseen, learned.rules), true), seconds, learned.logic)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("kinds", nargs="*", default=list(KINDS))
    parser.add_argument("--noise", type=float, default=0, help="the share of the labels that are wrong")
    parser.add_argument("--seeds", type=int, default=5)
    parser.add_argument("--first-seed", type=int, default=0)
    parser.add_argument("--show", type=float, default=0, help="print the rules that score under this")
    asked = parser.parse_args()
    for kind in asked.kinds:
        results = [recover(kind, asked.first_seed + seed, asked.noise) for seed in range(asked.seeds)]
        scores = " ".join(f"{own.f1:.3f}" for own in results)
        print(f"{kind:15} F1 {scores}   at most {max(own.seconds for own in results):.1f} s", flush=True)
        print(*(own.text for own in results if own.f1 < asked.show), sep="\n", end="")


if __name__ == "__main__":
    main()
