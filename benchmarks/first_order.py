"""Each learner that is installed, unaided, on the same first-order tasks: F1 on unseen scenes, and time."""

import json
import os
import sys
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import HYSTER, run
from hyster_ilp.api.loading import load_rules
from hyster_ilp.io.labels.events_csv import write_events
from hyster_ilp.io.tracks_writing import write_tracks
from tests.learning.first_order_tasks import NAMES, first_order_task

TIME_LIMIT = 120  # seconds


def measure(name: str, learners: list[str], folder: Path) -> None:
    task, out = first_order_task(name, folder), folder / "rule.lp"
    write_tracks(folder / "tracks.csv", task.seen[0])
    write_events(folder / "labels.csv", task.seen[1])
    inputs = [folder / "tracks.csv", "--labels", folder / "labels.csv", "--modes", task.modes]
    options = ["--background", task.background, "--event", task.event, "--out", out, "tolerance=0", "learner.folds=0"]
    options.append(f"learner.time_limit={TIME_LIMIT}")
    for learner in learners:
        before = os.times()
        try:
            learned = run(*HYSTER, "learn", *inputs, "--learner", learner, *options, "--json", one_core=False)
        except SystemExit:
            print(f"{name}, {learner}: no rule", flush=True)
            continue
        processor = sum(os.times()[2:4]) - sum(before[2:4])
        size = json.loads(learned.output)["events"][task.event]["conditions"]
        f1 = task.f1(load_rules([out]))
        print(f"{name}, {learner}: F1 {f1:.3f}; {size} conditions; {processor:.1f} processor s; {learned}", flush=True)


if __name__ == "__main__":
    findings = [] if sys.argv[1:] else json.loads(run(*HYSTER, "doctor", "--json").output)
    for task_name in NAMES:
        with TemporaryDirectory() as scratch:
            measure(
                task_name,
                sys.argv[1:] or [own["learner"] for own in findings if own["status"] == "working"],
                Path(scratch),
            )
