"""What rules with aggregates, fluent joins and events on events cost, beside one distance rule.

    python -m benchmarks.strata TRACKS RULES...    # whole commands, on these tracks and on a simulated match

The tracks need an object `ball` and an attribute `team`, in yards.
"""

import sys
import tempfile
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import HYSTER, run

ONE_RULE = "happens(near(P),T) :- distance(P,ball,T,D), D < 800."
PLAYERS, FRAMES_A_SECOND, MINUTES = 22, 25, 90


def simulate_match(path: Path, seed: int = 0) -> None:
    """Players wander. One holds the ball for a few seconds, and then it flies to another."""
    random, frames = np.random.default_rng(seed), MINUTES * 60 * FRAMES_A_SECOND
    phases = np.arange(frames)[:, None, None] * random.uniform(0.001, 0.004, (PLAYERS, 2))
    players = np.array([50, 25]) * (1 + np.sin(phases + random.uniform(0, 2 * np.pi, (PLAYERS, 2))))
    ball, frame, holder = np.empty((frames, 2)), 0, 0
    while frame < frames:
        thrown = min(frame + random.integers(25, 125), frames)
        ball[frame:thrown] = players[frame:thrown, holder] + 0.3
        holder = (holder + random.integers(1, PLAYERS)) % PLAYERS
        frame = min(thrown + random.integers(15, 35), frames)
        ball[thrown:frame] = np.linspace(ball[thrown - 1], players[frame - 1, holder] + 0.3, frame - thrown + 1)[1:]
    x, y = np.concatenate([players, ball[:, None]], axis=1).reshape(-1, 2).round(2).T
    names = [f"{side}{number}" for side in "ha" for number in range(PLAYERS // 2)] + ["ball"]
    teams = ["home"] * (PLAYERS // 2) + ["away"] * (PLAYERS // 2) + [None]
    which = np.tile(np.arange(len(names)), frames)
    columns = {"frame": np.arange(frames).repeat(len(names)), "object": pl.Series(names)[which], "x": x, "y": y}
    pl.DataFrame(columns | {"team": pl.Series(teams)[which], "fps": FRAMES_A_SECOND}).write_csv(path)


def main(tracks: Path, rule_files: list[Path]) -> None:
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        (folder / "one_rule.lp").write_text(ONE_RULE)
        with ProcessPoolExecutor(1) as apart:  # or the commands would count this process's memory as theirs
            apart.submit(simulate_match, folder / "match.csv").result()
        for source in (tracks, folder / "match.csv"):
            print(f"{source.name}: seconds, times one distance rule, megabytes")
            least = 0.0
            for rules in (folder / "one_rule.lp", *rule_files):
                cost = run(*HYSTER, "detect", source, "--rules", rules, "--out", folder / "events.csv", "jobs=1")
                least = least or cost.seconds
                print(f"  {rules.name:22} {cost.seconds:6.2f} {cost.seconds / least:5.2f} {cost.megabytes:6.0f}")


if __name__ == "__main__":
    main(Path(sys.argv[1]), list(map(Path, sys.argv[2:])))
