"""Popper with `--noisy` beside the whole `learn` command, on the collisions of 500 real scenes.

    python -m benchmarks.popper PYTHON POPPER_FOLDER

POPPER_FOLDER holds Popper 4.4. PYTHON is an interpreter that has its requirements, with its SWI-Prolog beside it
or on the PATH.

Popper knows no numbers and no time, so it is given a table. A row is a pair of objects at a step, and a predicate is a
bound on one of the three measures of `--modes collision`. Making the table is not in Popper's time. Its clauses then
become a rule file that drops repeats as ours does, and both are scored on `score/` by `hyster detect`.
"""

import argparse
import json
import os
import re
import shutil
from collections.abc import Sequence
from itertools import combinations
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

from benchmarks.measuring import HYSTER, clevrer, run
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.base.arrays import Floats
from hyster_ilp.space import MEASURES, Samples, Track

SCENES = 500
RELATIONS = {"distance": "<=", "closest_approach": "<=", "push": ">="}  # Popper is spared the other direction
TOLERANCE, GAP = 1, 8  # steps: between a detection and its label, and in which a repeat is dropped
NEGATIVES_FOR_EACH = 3  # positive, as Aleph and FastLAS get by default
BOUNDS = (4, 8, 12, 16)  # for each measure. Aleph and FastLAS get 8 by default, and the native learner has up to 255


def examples(files: Sequence[Path]) -> tuple[Floats, Floats]:
    """The measures of each label's step of hardest push, and of the closest pairs that are near no label."""
    tracks, positives, negatives = read_tracks(files), [], []
    for scene in tracks.scenes:
        samples, time = Samples([scene]), np.arange(scene.clock.count)
        labels = [own for own in tracks.labels if own.scene == scene.name and own.event == "collision"]
        for pair in combinations(range(len(scene.objects)), 2):
            followed = [Track(samples, np.full_like(time, own), time) for own in pair]
            table = np.column_stack([MEASURES[name].scaled(followed, 1000) for name in RELATIONS])
            is_known = ~np.isnan(table[:, 0])
            is_negative = is_known.copy()
            for label in (own for own in labels if {*own.objects} == {scene.objects[index] for index in pair}):
                late = time - (label.start - scene.clock.first) / scene.clock.step
                is_negative &= (late < -TOLERANCE) | (late > GAP)
                if len(near := table[is_known & (np.abs(late) <= TOLERANCE)]):
                    positives.append(near[np.nan_to_num(near[:, 2], nan=-np.inf).argmax()])
            negatives += list(table[is_negative])
    return np.array(positives), np.array(
        sorted(negatives, key=lambda row: row[0])[: NEGATIVES_FOR_EACH * len(positives)]
    )


def pose(folder: Path, positives: Floats, negatives: Floats, bounds: int) -> dict[str, str]:
    """Write Popper's three files. The result has each predicate as a condition of our rules."""
    rows, conditions, facts = np.concatenate([positives, negatives]), {}, []
    for column, (name, relation) in enumerate(RELATIONS.items()):
        # Each bound lets through most of the positives, and they lie closer together where it is nearly all.
        lost = np.geomspace(0.01, 0.5, bounds)
        for index, bound in enumerate(np.nanquantile(positives[:, column], lost if relation == ">=" else 1 - lost)):
            predicate, value, bound = f"{name}_{index}", f"V{column}_{index}", round(bound)
            conditions[predicate] = f"{name}(A,B,T,{value}), {value} {relation} {bound}"
            holds = rows[:, column] >= bound if relation == ">=" else rows[:, column] <= bound
            facts += [f"{predicate}(r{row})." for row in np.flatnonzero(holds)]
    signs = (f"{'pos' if row < len(positives) else 'neg'}(collision(r{row}))." for row in range(len(rows)))
    bias = ["head_pred(collision,1).", "max_vars(1).", "max_body(3).", *(f"body_pred({own},1)." for own in conditions)]
    for name, lines in {"bk": facts, "exs": signs, "bias": bias}.items():
        (folder / f"{name}.pl").write_text("\n".join(lines) + "\n")
    return conditions


def as_rules(output: str, conditions: dict[str, str]) -> str:
    bodies = re.findall(r"\bcollision\(\w+\) ?:- ?(.*)\.$", output.rpartition("SOLUTION")[2], re.MULTILINE)
    clauses = (", ".join(conditions[name] for name in re.findall(r"(\w+)\(", body)) for body in bodies)
    return (
        "assumes(symmetric(collision),true).\n"
        + "".join(f"sign(A,B,T) :- {body}, A < B.\n" for body in clauses)
        + f"happens(collision(A,B),T) :- sign(A,B,T), not sometime(sign(A,B),-{GAP},-1,T).\n"
    )


def f1_of(rules: Path) -> float:
    scored = json.loads(run(*HYSTER, "detect", clevrer() / "score", "--rules", rules, "--json").output)
    return float(scored["events"]["collision"]["f1"])


def main(folder: Path, python: str, popper: Path, all_bounds: Sequence[int]) -> None:
    os.environ["PATH"] = os.pathsep.join([str(Path(shutil.which(python) or python).parent), os.environ["PATH"]])
    files, rules = sorted((clevrer() / "learn").iterdir())[:SCENES], folder / "rules.lp"
    learn = [
        *HYSTER,
        "learn",
        *files,
        "--event",
        "collision",
        "--modes",
        "collision",
        "learner.folds=0",
        "--out",
        rules,
    ]
    ours = min(run(*learn).processor_seconds for _ in range(3))
    print(f"hyster: {ours:.2f} s of processor time, F1 {f1_of(rules):.3f}", flush=True)
    positives, negatives = examples(files)
    for bounds in all_bounds:
        conditions = pose(folder, positives, negatives, bounds)
        theirs = run(python, popper / "popper.py", folder, "--noisy")
        rules.write_text(as_rules(theirs.output, conditions))
        seconds = theirs.processor_seconds
        print(f"Popper, {bounds} bounds: {seconds:.2f} s, F1 {f1_of(rules):.3f}; {seconds / ours:.1f}×", flush=True)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("python")
    parser.add_argument("popper", type=Path)
    parser.add_argument("--bounds", type=int, nargs="+", default=BOUNDS)
    arguments = parser.parse_args()
    with TemporaryDirectory() as scratch:
        main(Path(scratch), arguments.python, arguments.popper, arguments.bounds)
