"""Detecting and answering, beside the paper's literal program."""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import HYSTER, clevrer, run
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.base.files import shipped
from hyster_ilp.domains.clevrer.formats.questions import write_questions
from hyster_ilp.domains.clevrer.formats.tracks import write_sim
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.io.tracks_writing import write_tracks
from hyster_ilp.scene.resampling import resample
from hyster_ilp.scene.scene import Scene

EVERY_FRAME = {"stirring": 16, "resting": 4, "contact": 200_000, "jolt": 20, "other_jolt": 20}
MIRRORED_SAMPLES = 126
FORMS = {"as printed": [], "with T+1": ["--t-plus-1"]}  # of the literal program. Arguments choose among them


def mirrored(scene: Scene) -> Scene:
    """The scene at its own step, played forwards and backwards in turn, which makes it rich in events."""
    last = scene.clock.count - 1
    shown = last - np.abs(np.arange(MIRRORED_SAMPLES) % (2 * last) - last)
    time, rows = np.nonzero(shown[:, None] == scene.time)
    return replace(scene.rows(rows), time=time, clock=replace(scene.clock, count=MIRRORED_SAMPLES), variants={})


def write_inputs(folder: Path) -> None:
    rules = f'#include "{shipped("background", "clevrer/hyster2.lp")}".\n'
    (folder / "rules.lp").write_text(
        rules + "".join(f"#const {name} = {value}.\n" for name, value in EVERY_FRAME.items())
    )
    simulation = simulate(1000, seed=7, step=1)
    sampled = read_tracks([clevrer() / "learn"]).scenes[:1000]
    write_tracks(folder / "mirrored.csv", list(map(mirrored, sampled)))
    real = [resample(scene, 1) for scene in sampled]
    for name, scenes in {"real": real, "simulated": simulation.scenes}.items():
        for scene in scenes:
            write_sim(folder / name / f"sim_{scene.name}.json", replace(scene, variants={}), [])
    asked = [question for question in simulation.questions if question.kind in ("descriptive", "explanatory")]
    write_questions(folder / "questions.json", asked)
    print(f"{len(asked):,} descriptive and explanatory questions on the simulated scenes")


def main(folder: Path, forms: list[str]) -> None:
    with ProcessPoolExecutor(1) as apart:  # a command's peak memory would otherwise start from ours
        apart.submit(write_inputs, folder).result()
    ours, theirs, questions = folder / "ours", folder / "theirs", folder / "questions.json"
    for title, tracks, command, rules in (
        ("real scenes, mirrored, in one CSV", "mirrored.csv", "detect", "hyster2"),
        ("real scenes, every frame", "real", "detect", folder / "rules.lp"),
        ("simulated scenes, every frame", "simulated", "detect", folder / "rules.lp"),
        ("simulated scenes, every frame", "simulated", "answer", folder / "rules.lp"),
    ):
        own = ["--questions", questions, "answers.abduction=false"] if command == "answer" else []
        unbridged = ["clean.bridge=0"] if rules == "hyster2" else []  # the literal program fills no gaps
        arguments = [folder / tracks, "--rules", rules, "--out", ours, *own, *unbridged]
        runs = [run(*HYSTER, command, *arguments) for _ in range(3)]
        fast = min(own.processor_seconds for own in runs)
        print(f"1,000 {title}: hyster {command} {fast:.2f} s of processor time, {runs[0].megabytes:,.0f} MB")
        constants = load_rules([rules]).constants
        thresholds = [f"{name}={constants[name].value}" for name in EVERY_FRAME]
        for form in forms:
            options = [*FORMS[form], *(["--answer", rules, questions] if own else [])]
            slow = run(sys.executable, "-m", "benchmarks.literal", folder / tracks, theirs, *thresholds, *options)
            same = sorted(ours.read_text().splitlines()) == sorted(theirs.read_text().splitlines())
            seconds = slow.processor_seconds
            print(f"  literal program {form}: {seconds:.2f} s; {seconds / fast:.1f}×; same results: {same}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch), sys.argv[1:] or list(FORMS))
