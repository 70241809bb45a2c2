"""Two workers beside one, a long batch's memory beside a short one's, and one large table.

It wants two idle cores.
"""

import filecmp
import os
import subprocess
import time
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from tempfile import TemporaryDirectory

import psutil

from benchmarks.measuring import HYSTER
from hyster_ilp.domains.clevrer.formats.questions import write_questions
from hyster_ilp.domains.clevrer.formats.tracks import write_sim
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.io.tracks_writing import write_tracks

DISTINCT = 100  # scenes; a batch repeats them under new names, and nothing is cached from one to the next


@dataclass(frozen=True)
class Cost:
    seconds: float
    processor: float  # seconds, in all its processes
    serial: float  # of those, in the first process
    megabytes: float  # the peak of the sum over its processes, which counts shared pages in each


def cost_of(*arguments: object) -> Cost:
    started, memory, serial = time.perf_counter(), 0, 0.0
    with subprocess.Popen([*HYSTER, *map(str, arguments)], stdout=subprocess.DEVNULL) as process:
        first = psutil.Process(process.pid)
        while not (ended := os.wait4(process.pid, os.WNOHANG))[0]:
            with suppress(psutil.Error):
                memory = max(memory, sum(own.memory_info().rss for own in (first, *first.children())))
                serial = sum(first.cpu_times()[:2])
            time.sleep(0.05)
    if ended[1]:
        raise SystemExit(f"Failed: {arguments}")
    return Cost(time.perf_counter() - started, ended[2].ru_utime + ended[2].ru_stime, serial, memory / 1e6)


def write_batches(folder: Path, counts: list[int], step: int) -> None:
    """A folder of tracks for each count, and questions about the first."""
    simulation = simulate(DISTINCT, seed=11, step=step)
    for scene in simulation.scenes:
        labels = [label for label in simulation.labels if label.scene == scene.name]
        write_sim(folder / f"{scene.name}.json", replace(scene, variants={}), labels)
    names = [scene.name for scene in simulation.scenes]
    for count in counts:
        (folder / str(count)).mkdir()
        for number in range(count):
            (folder / str(count) / f"sim_{number}.json").hardlink_to(folder / f"{names[number % DISTINCT]}.json")
    asked = [
        replace(question, scene=str(number))
        for question in simulation.questions
        for number in range(names.index(question.scene), counts[0], DISTINCT)
    ]
    write_questions(folder / "questions.json", sorted(asked, key=lambda question: int(question.scene)))


def write_one_table(path: Path, scenes: int) -> None:
    """The same scenes, every fifth frame, in one CSV file."""
    made = simulate(DISTINCT, seed=11, step=5).scenes
    write_tracks(path, [replace(scene, variants={}) for scene in made])
    header, *rows = path.read_text().splitlines(keepends=True)
    with path.open("w") as stream:
        stream.write(header)
        for copy in range(scenes // DISTINCT):
            stream.writelines(f"{copy}_{row}" for row in rows)  # the scene is the first column


def compare(what: str, scenes: int, folder: Path, *arguments: object) -> Cost:
    one, two = (cost_of(*arguments, "--out", folder / f"out_{jobs}", f"jobs={jobs}") for jobs in (1, 2))
    # Were the cores idle, and the first process's work never done beside the workers'.
    allowed = one.processor / (two.serial + (two.processor - two.serial) / 2)
    same = filecmp.cmp(folder / "out_1", folder / "out_2", shallow=False)
    print(
        f"{what}, {scenes:,} scenes: {one.seconds:.1f} s with one worker, {two.seconds:.1f} s with two: "
        f"{one.seconds / two.seconds:.2f}×, and {allowed:.2f}× by processor time; same results: {same}\n"
        f"  processor time for a scene: {1000 * one.processor / scenes:.2f} ms, "
        f"and with two workers {1000 * two.serial / scenes:.2f} ms in the first process\n"
        f"  memory: {one.megabytes:.0f} MB with one, {two.megabytes:.0f} MB in all with two",
        flush=True,
    )
    return one


def main(folder: Path) -> None:
    dense, sparse = folder / "every_frame", folder / "every_fifth"
    write_batches(dense, [1000], step=1)
    write_batches(sparse, [2000, 20_000], step=5)
    compare("detect, every frame", 1000, folder, "detect", dense / "1000")
    compare("answer, every frame", 1000, folder, "answer", dense / "1000", "--questions", dense / "questions.json")
    short, long = (compare("detect, every fifth", n, folder, "detect", sparse / str(n)) for n in (2000, 20_000))
    print(f"Ten times the scenes take {long.processor / short.processor:.1f} times the processor time.")
    write_one_table(table := folder / "all.csv", 20_000)
    compare(f"detect, one CSV of {table.stat().st_size / 1e6:.0f} MB", 20_000, folder, "detect", table, "space=3d")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
