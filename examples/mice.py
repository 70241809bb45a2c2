"""Simulate recordings of two mice, for docs/walk-through-pose.md: python examples/mice.py FOLDER.

The tracks are written as DeepLabCut writes them, with jitter and lost keypoints. The labels are the bouts that the
simulator acted out, with their ends a little off, so no rule fits them exactly.
"""

import csv
import sys
from dataclasses import dataclass
from pathlib import Path

import numpy as np

FPS = 30
FRAMES = 60 * FPS
CAGE = 600  # pixels across
FOLLOWING = 50  # pixels from one mouse to the other that it chases or sniffs
ANIMALS = ("resident", "intruder")
# Each keypoint's place on the body, in pixels forwards and to the side.
BODY = {"nose": 30, "left_ear": 16 + 9j, "right_ear": 16 - 9j, "back": 0, "tail_base": -30}


@dataclass
class Mouse:
    """Places are complex numbers, x + iy, so that a product turns them."""

    name: str
    place: complex
    goal: complex
    heading: float = 0.0
    speed: float = 0.0

    def head_for(self, goal: complex, speed: float) -> None:
        turn = np.angle((goal - self.place) * np.exp(-1j * self.heading))
        self.heading += np.clip(turn, -0.2, 0.2)
        self.speed += 0.2 * (speed - self.speed)
        self.place += self.speed * np.exp(1j * self.heading)

    def wander(self, speed: float, random: np.random.Generator) -> None:
        if abs(self.place - self.goal) < 50:
            self.goal = anywhere(random)
        self.head_for(self.goal, speed)

    def keypoints(self) -> np.ndarray:
        return self.place + np.array(list(BODY.values())) * np.exp(1j * self.heading)


def anywhere(random: np.random.Generator) -> complex:
    return complex(*random.uniform(60, CAGE - 60, 2))


def simulate(random: np.random.Generator) -> tuple[np.ndarray, list[tuple[str, str, str, int, int]]]:
    """Return the keypoints, by frame, animal and part, and each bout with its animals and its first and last frame."""
    mice = [Mouse(name, anywhere(random), anywhere(random)) for name in ANIMALS]
    poses, bouts = [], []

    def move(actor: Mouse, other: Mouse, pace: float, follow_at: float | None = None) -> None:
        """Advance one frame. The actor wanders too, unless it is to follow the other at some distance."""
        other.wander(pace, random)
        if follow_at is None:
            actor.wander(pace, random)
        else:
            actor.head_for(other.place, np.clip(0.2 * (abs(actor.place - other.place) - follow_at), 0, pace + 3))
        poses.append([mouse.keypoints() for mouse in mice])

    while len(poses) < FRAMES:
        actor, other = mice if random.random() < 0.6 else reversed(mice)
        # They also rest and run by themselves, so that neither speed nor distance alone tells a behaviour.
        pace = random.choice([0.2, 2, 6])
        for _ in range(random.integers(2 * FPS, 5 * FPS)):
            move(actor, other, pace)
        while abs(actor.place - other.place) > FOLLOWING + 25:
            move(actor, other, 1, FOLLOWING)
        behaviour, pace = ("chase", 7) if random.random() < 0.5 else ("sniff", 0.3)
        start = len(poses) + random.integers(-4, 5)
        for _ in range(random.integers(1 * FPS, 4 * FPS)):
            move(actor, other, pace, FOLLOWING)
        if start < FRAMES:
            bouts.append(
                (behaviour, actor.name, other.name, start, min(len(poses) + random.integers(-4, 5), FRAMES - 1))
            )
    return np.array(poses[:FRAMES]), bouts


def write_deeplabcut(path: Path, poses: np.ndarray, random: np.random.Generator) -> None:
    lost = random.random(poses.shape) < 0.02
    jitter = np.where(lost, 40, 1) * random.normal(size=(2, *poses.shape))
    likelihood = np.where(lost, 0.05, random.uniform(0.9, 1, poses.shape))
    values = np.stack([poses.real + jitter[0], poses.imag + jitter[1], likelihood], axis=-1).reshape(len(poses), -1)
    columns = [
        ("DLC", animal, part, value) for animal in ANIMALS for part in BODY for value in ("x", "y", "likelihood")
    ]
    with path.open("w", newline="") as file:
        writer = csv.writer(file)
        writer.writerows(zip(("scorer", "individuals", "bodyparts", "coords"), *columns, strict=True))
        writer.writerows([frame, *row] for frame, row in enumerate(values.round(2).tolist()))


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    for part, days in (("learn", range(1, 7)), ("new", range(7, 9))):
        (folder / part).mkdir(parents=True, exist_ok=True)
        labels = [("scene", "event", "object", "other", "start", "end")]
        for day in days:
            poses, bouts = simulate(random)
            write_deeplabcut(folder / part / f"day{day}.csv", poses, random)
            labels += [(f"day{day}", *bout) for bout in bouts]
        with (folder / f"{part}_labels.csv").open("w", newline="") as file:
            csv.writer(file, lineterminator="\n").writerows(labels)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
