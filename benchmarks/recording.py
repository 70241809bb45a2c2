"""Learning and detecting on one long recording, and on a tenth of it."""

import json
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
import polars as pl

from benchmarks.measuring import HYSTER, run

IN_VIEW, LIFE = 30, 6400
TRUE_RULES = """close(A,B,T) :- distance(A,B,T,D), D < 800, A < B.
happens(start(meet(A,B)),T) :- close(A,B,T), not close(A,B,T-1).
happens(end(meet(A,B)),T) :- close(A,B,T-1), time(T), not close(A,B,T).
"""


def write_recording(path: Path, frames: int) -> None:
    """30 objects wander with some jitter. In 100,000 frames there are 500."""
    random, tracks = np.random.default_rng(0), []
    for number, start in enumerate(range(-LIFE + LIFE // IN_VIEW, frames, LIFE // IN_VIEW + 1)):
        own = np.arange(max(start, 0), min(start + LIFE, frames))
        phases = np.outer(own, random.uniform(0.001, 0.004, 2)) + random.uniform(0, 7, 2)
        x, y = (10 * np.sin(phases) + random.normal(0, 0.002, phases.shape)).T
        tracks.append(pl.DataFrame({"frame": own, "object": number, "x": x, "y": y}))
    pl.concat(tracks).write_csv(path, float_precision=4)


def main(folder: Path) -> None:
    true, learned, labels = folder / "true.lp", folder / "learned.lp", folder / "labels.csv"
    true.write_text(TRUE_RULES)
    for frames in (10_000, 100_000):
        tracks = folder / f"{frames}.csv"
        with ProcessPoolExecutor(1) as apart:  # a command's peak memory would otherwise start from ours
            apart.submit(write_recording, tracks, frames).result()
        run(*HYSTER, "detect", tracks, "--rules", true, "--out", labels)
        learning = run(*HYSTER, "learn", tracks, "--labels", labels, "--event", "meet", "--out", learned, "--json")
        detecting = run(*HYSTER, "detect", tracks, "--rules", learned, "--out", folder / "events.csv")
        f1, bouts = json.loads(learning.output)["events"]["meet"]["f1"], len(labels.read_text().splitlines()) - 1
        print(f"{frames:,} frames, {bouts:,} bouts: learn {learning}, F1 {f1:.3f}; detect {detecting}", flush=True)


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
