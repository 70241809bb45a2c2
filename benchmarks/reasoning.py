"""Detecting and answering, beside the paper's literal program."""

import sys
from concurrent.futures import ProcessPoolExecutor
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.measuring import HYSTER, clevrer, run
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.base.files import shipped
from hyster_ilp.domains.clevrer.formats.questions import write_questions
from hyster_ilp.domains.clevrer.formats.tracks import write_sim
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.scene.resampling import resample

EVERY_FRAME = {"stirring": 16, "resting": 4, "contact": 200_000, "jolt": 20, "other_jolt": 20}


def write_inputs(folder: Path) -> None:
    rules = f'#include "{shipped("background", "clevrer/hyster2.lp")}".\n'
    (folder / "rules.lp").write_text(
        rules + "".join(f"#const {name} = {value}.\n" for name, value in EVERY_FRAME.items())
    )
    simulation = simulate(1000, seed=7, step=1)
    real = [resample(scene, 1) for scene in read_tracks([clevrer() / "learn"]).scenes[:1000]]
    for name, scenes in {"real": real, "simulated": simulation.scenes}.items():
        for scene in scenes:
            write_sim(folder / name / f"sim_{scene.name}.json", replace(scene, variants={}), [])
    asked = [question for question in simulation.questions if question.kind in ("descriptive", "explanatory")]
    write_questions(folder / "questions.json", asked)
    print(f"{len(asked):,} descriptive and explanatory questions on the simulated scenes")


def main(folder: Path) -> None:
    with ProcessPoolExecutor(1) as apart:  # a command's peak memory would otherwise start from ours
        apart.submit(write_inputs, folder).result()
    ours, theirs, rules = folder / "ours.csv", folder / "theirs.csv", folder / "rules.lp"
    thresholds = [f"{name}={value}" for name, value in EVERY_FRAME.items()]
    questions = folder / "questions.json"
    for name, command in (("real", "detect"), ("simulated", "detect"), ("simulated", "answer")):
        own = ["--questions", questions, "answers.abduction=false"] if command == "answer" else []
        fast = min(
            (run(*HYSTER, command, folder / name, "--rules", rules, "--out", ours, *own) for _ in range(3)),
            key=lambda result: result.seconds,
        )
        print(f"1,000 {name} scenes, every frame: hyster {command} {fast}")
        for form, options in (("as printed", []), ("with T+1", ["--t-plus-1"])):
            options += ["--answer", rules, questions] if own else []
            slow = run(sys.executable, "-m", "benchmarks.literal", folder / name, theirs, *thresholds, *options)
            same = sorted(ours.read_text().splitlines()) == sorted(theirs.read_text().splitlines())
            print(f"  literal program {form}: {slow}; {slow.seconds / fast.seconds:.1f}×; same results: {same}")


if __name__ == "__main__":
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
