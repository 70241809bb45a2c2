"""Learning behaviour: accuracy, processor time and memory on the rats, and how those grow on generated tracks.

python -m benchmarks.behaviour rats [--peer trees.py]
python -m benchmarks.behaviour growth
"""

import argparse
import json
import os
import resource
import sys
import tempfile
from pathlib import Path

import numpy as np
import polars as pl

from benchmarks.measuring import HYSTER, Run, run

BEHAVIOURS = ("aggression", "social", "nonsocial", "clinch")
USUAL = {"recordings": 6, "keypoints": 3, "attributes": 0}
LARGER = [{}, {"keypoints": 30}, {"attributes": 100}, {"recordings": 60}]
FRAMES = 3000


def timed(what: str, *command: object) -> Run:
    """On one core. Processor time is printed, since it depends less on what else the machine is doing."""
    before = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])
    done = run(*command)
    seconds = sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2]) - before
    print(f"{what}: {seconds:.1f} s, {done.megabytes:,.0f} MB", flush=True)
    return done


def learn(what: str, tracks: Path, labels: Path, events: tuple[str, ...], *settings: object) -> None:
    options = [word for event in events for word in ("--event", event)]
    done = timed(what, *HYSTER, "learn", tracks, "--labels", labels, *options, "read.fps=30", "--json", *settings)
    for event, found in json.loads(done.output)["events"].items():
        checked = f", cross-validated {found['cross_validated']['f1']:.3f}" if found["cross_validated"] else ""
        print(f"  {event}: {found['form']} of {found['conditions']}, F1 {found['f1']:.3f}{checked}")


def rats(folder: Path, peer: Path | None) -> None:
    """Leaves the detections in the folder, for a scorer."""
    data = Path(os.environ["HYSTER_DATA"]) / "rats"
    tracks, labels, rules = data / "learn", data / "learn_labels.csv", folder / "rats.lp"
    learn("learn", tracks, labels, BEHAVIOURS, "--out", rules)
    learn("learn with no folds", tracks, labels, BEHAVIOURS, "learner.folds=0")
    timed("detect", *HYSTER, "detect", data / "score", "--rules", rules, "read.fps=30", "--out", folder / "rats.csv")
    if peer:
        print(timed("peer", sys.executable, peer, "rats", tracks, labels, data / "score", folder / "peer.csv").output)


def write_generated(folder: Path, recordings: int, keypoints: int, attributes: int) -> None:
    """Two animals, which are near each other in every other stretch of 100 frames. All else is noise."""
    random, frame, labels = np.random.default_rng(0), np.tile(np.arange(FRAMES), 2), []
    (folder / "tracks").mkdir(parents=True)
    for scene in (f"r{number}" for number in range(recordings)):
        centre = np.tile(np.cumsum(random.normal(0, 1, (FRAMES, 2)), axis=0), (2, 1))
        centre[FRAMES:, 0] += np.where(frame[FRAMES:] // 100 % 2, 30, 50) + random.normal(0, 15, FRAMES)
        columns = {"frame": frame, "object": np.repeat(["a", "b"], FRAMES), "x": centre[:, 0], "y": centre[:, 1]}
        for number in range(keypoints):
            point = centre + random.normal(number, 2, centre.shape)
            columns |= {f"k{number}_x": point[:, 0], f"k{number}_y": point[:, 1]}
        columns |= {f"a{number}": random.choice(list("vwxyz"), len(frame)) for number in range(attributes)}
        pl.DataFrame(columns).write_csv(folder / "tracks" / f"{scene}.csv", float_precision=2)
        labels += [(scene, "near", "a", "b", start, start + 99) for start in range(100, FRAMES, 200)]
    headings = ["scene", "event", "object", "other", "start", "end"]
    pl.DataFrame(labels, schema=headings, orient="row").write_csv(folder / "labels.csv")


def growth() -> None:
    for larger in LARGER:
        with tempfile.TemporaryDirectory() as name:
            write_generated(Path(name), **USUAL | larger)
            learn(str(USUAL | larger), Path(name, "tracks"), Path(name, "labels.csv"), ("near",))


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("what", choices=["rats", "growth"])
    parser.add_argument("--peer", type=Path, help="a script to time beside ours, given: rats LEARN LABELS SCORE OUT")
    parser.add_argument("--out", type=Path, default=Path(), help="the folder for the rats' rules and detections")
    arguments = parser.parse_args()
    if arguments.what == "rats":
        rats(arguments.out, arguments.peer)
    else:
        growth()
