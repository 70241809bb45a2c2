"""Simulate a passing drill, for docs/walk-through-sports.md: python examples/drill.py FOLDER.

Two teams of five pass a ball, and sometimes lose it. The positions have a tracker's jitter. The labels are
what the simulator acted out, and come from no rule.
"""

import csv
import sys
from pathlib import Path

import numpy as np

FPS = 10
FRAMES = 20 * FPS
PITCH = (40, 25)  # metres
TEAMS = np.array(["home"] * 5 + ["away"] * 5)
PLAYERS = [f"{team}{index % 5 + 1}" for index, team in enumerate(TEAMS)]


def runs(random: np.random.Generator) -> np.ndarray:
    """Each player's position in each frame: a smooth run around a place of their own."""
    seconds = np.arange(FRAMES)[:, None, None] / FPS
    shape = (len(PLAYERS), 2)
    places = random.uniform(4, np.subtract(PITCH, 4), shape)
    return places + 4 * np.sin(random.uniform(0.2, 0.8, shape) * seconds + random.uniform(0, 2 * np.pi, shape))


def play(players: np.ndarray, random: np.random.Generator) -> tuple[np.ndarray, list[tuple[str, str, str, int]]]:
    """Return the ball's position in each frame, and each event with its players and its frame."""
    ball, events = np.empty((FRAMES, 2)), []
    holder, frame = 0, 0
    while True:
        ball[frame:] = players[frame:, holder] + random.normal(0, 0.3, 2)
        kicked = frame + random.integers(FPS, 2 * FPS)
        if kicked > FRAMES - 4 * FPS:
            return ball, events
        completed = random.random() < 0.7
        distances = np.linalg.norm(players[kicked] - ball[kicked], axis=1)
        wanted = ((TEAMS[holder] == TEAMS) == completed) & (np.arange(len(PLAYERS)) != holder)
        receiver = random.choice(np.flatnonzero(wanted))
        frame = kicked + max(3, round(distances[receiver] / random.uniform(12, 18) * FPS))
        ball[kicked : frame + 1] = np.linspace(ball[kicked], players[frame, receiver], frame + 1 - kicked)
        events += [("kick", PLAYERS[holder], "", kicked), ("receive", PLAYERS[receiver], "", frame)]
        if completed:
            events.append(("pass", PLAYERS[holder], PLAYERS[receiver], kicked))
        holder = receiver


def main(folder: Path) -> None:
    random = np.random.default_rng(0)
    folder.mkdir(parents=True, exist_ok=True)
    for part, numbers in (("learn", range(1, 17)), ("new", range(17, 23))):
        tracks = [("scene", "frame", "object", "x_m", "y_m", "team", "fps")]
        labels = [("scene", "event", "object", "other", "start", "end")]
        for number in numbers:
            scene, players = f"play{number}", runs(random)
            ball, events = play(players, random)
            positions = np.concatenate([players, ball[:, None]], axis=1)
            positions = (positions + random.normal(0, 0.05, positions.shape)).round(2)
            for frame, places in enumerate(positions.tolist()):
                for name, team, (x, y) in zip([*PLAYERS, "ball"], [*TEAMS, ""], places, strict=True):
                    tracks.append((scene, frame, name, x, y, team, FPS))
            labels += [(scene, *event, frame, frame) for *event, frame in events]
        for name, rows in ((f"{part}.csv", tracks), (f"{part}_labels.csv", labels)):
            with (folder / name).open("w", newline="") as file:
                csv.writer(file, lineterminator="\n").writerows(rows)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
