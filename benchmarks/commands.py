"""Every command and its Python call, on an input and on ten times as much, beside a baseline from the same run."""

import argparse
import json
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import HYSTER, Run, run

SEED = 2718  # nothing was tuned on it
QUESTION = "How many collisions happen?"
SET_UP = """
import sys, time, warnings
from pathlib import Path
import hyster_ilp as hyster
from hyster_ilp.api import answering, comparison, converting, facts, jobs, tuning
from hyster_ilp.api.settings import load_settings
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.domains.clevrer.formats.questions import read_questions
warnings.simplefilter("ignore")
data, size = Path(sys.argv[1]), int(sys.argv[2])
scenes, labels = hyster.read_labelled(data / "tracks")
events, rules = [label for own in labels for label in own], hyster.load_rules("refined")
rival = hyster.load_rules("hyster0")
started = time.perf_counter()
"""
IMPORTS = ("import numpy, clingo", [sys.executable, "-c", "import numpy, clingo"])
PARSING = "import json, pathlib, sys; [json.loads(p.read_text()) for p in pathlib.Path(sys.argv[1]).iterdir()]"


@dataclass(frozen=True)
class Job:
    command: list[object]
    call: str  # on scenes that are already read
    baseline: tuple[str, list[object]]
    grows: bool = True


def jobs(data: Path, size: int) -> Iterator[Job]:
    tracks, one, out = data / "tracks", min((data / "tracks").iterdir()), data / "out"
    detect = [*HYSTER, "detect", tracks]
    parse, detecting = ("json.loads", [sys.executable, "-c", PARSING, tracks]), ("detect", detect)
    yield Job(["--help"], "", IMPORTS, grows=False)
    yield Job(["ask", one, QUESTION], f"hyster.ask(scenes[0], {QUESTION!r})", IMPORTS, grows=False)
    yield Job(["facts", one], "jobs.facts(scenes[0], rules)", IMPORTS, grows=False)
    yield Job(["demo", "--out", data / "demo"], "", IMPORTS, grows=False)
    yield Job(["simulate", "--scenes", size, "--out", data / "again"], "simulate(size, seed=0)", IMPORTS)
    yield Job(
        ["convert", tracks, "--out", f"{out}.csv"], "converting.convert([data / 'tracks'], data / 'own.csv')", parse
    )
    yield Job(
        ["detect", tracks, "--out", f"{out}.csv"],
        "hyster.detect(scenes, rules)",
        ("fast=false", [*detect, "fast=false"]),
    )
    yield Job(
        ["answer", tracks, "--questions", data / "questions.json"],
        "answering.answer(scenes, read_questions(data / 'questions.json'), rules)",
        detecting,
    )
    yield Job(["learn", tracks, "--event", "collision"], "jobs.learn(scenes, events, ['collision'])", detecting)
    yield Job(
        ["tune", tracks, "--out", f"{out}.lp", "tuning=tpe", "tuning.tpe_trials=30"],
        "tuning.tune(scenes, rules, labels=events, settings=load_settings(['tuning=tpe', 'tuning.tpe_trials=30']))",
        detecting,
    )
    yield Job(
        ["compare", tracks, "--against", "hyster0"],
        "comparison.compare({'a': rules, 'b': rival}, lambda _: scenes, events, [], hyster.Settings())",
        detecting,
    )
    yield Job(
        ["report", tracks, "--out", f"{out}.html"],
        "hyster.write_report(data / 'own.html', scenes, rules, labels)",
        detecting,
    )
    yield Job(["check", data / "facts.lp"], "facts.check(data / 'facts.lp')", IMPORTS)


def write_inputs(data: Path, size: int) -> None:
    run(*HYSTER, "simulate", "--scenes", size, "--seed", SEED, "--out", data)
    lines = []
    for frame in range(size):  # a box somewhere else in each frame, with a chain of others inside it
        lines.append(f"holds_in(entity(a, rectangle(point({frame},0),9,9)), {frame}).")
        lines += [f"holds_in(topology(pp,{inner},{outer}), {frame})." for outer, inner in pairwise("abcd")]
    (data / "facts.lp").write_text("\n".join([*(f"entity({name}, rectangle)." for name in "bcd"), *lines]))


def python_seconds(job: Job, data: Path, size: int) -> str:
    if not job.call:
        return ""
    script = f"{SET_UP}\n{job.call}\nprint(time.perf_counter() - started)"
    return f"{json.loads(run(sys.executable, '-c', script, data, size).output):.2f}"


def best(command: list[object], times: int) -> Run:
    return min((run(*command) for _ in range(times)), key=lambda result: result.seconds)


def main(folder: Path, small: int, only: list[str]) -> None:
    print("| Command | Size | Command, s | Peak MB | Growth | Python call, s | Baseline | Times the baseline |")
    print("| --- " * 8 + "|")
    sizes = small, 10 * small
    for size in sizes:
        write_inputs(folder / str(size), size)
    baselines: dict[tuple[str, int], Run] = {}
    for pair in zip(*(jobs(folder / str(size), size) for size in sizes), strict=True):
        first = None
        for size, job in zip(sizes[: 1 + pair[0].grows], pair, strict=False):
            if only and job.command[0] not in only:
                continue
            name, baseline = job.baseline
            repeats = 5 if not job.grows and job.command[0] != "demo" else 1
            own = best([*HYSTER, *job.command], repeats)
            if (name, size) not in baselines or repeats > 1:
                baselines[name, size] = best(baseline, repeats)
            cells = [f"`{job.command[0]}`", f"{size:,}" * job.grows, f"{own.seconds:.2f}", f"{own.megabytes:.0f}"]
            cells += [
                f"{own.seconds / first.seconds:.1f}" if first else "",
                python_seconds(job, folder / str(size), size),
            ]
            print(f"| {' | '.join(cells)} | `{name}` | {own.seconds / baselines[name, size].seconds:.2f} |", flush=True)
            first = own


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="*")
    parser.add_argument("--scenes", type=int, default=100, help="in the small input")
    arguments = parser.parse_args()
    subprocess.run([sys.executable, "-m", "compileall", "-q", "hyster_ilp"], check=True)  # as an installed package is
    with TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.scenes, arguments.commands)
