"""A grid of 512 trials over 500 scenes, beside detecting and answering afresh in each trial."""

import resource
import time
import warnings
from itertools import product
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory

import optuna
from optuna.storages.journal import JournalFileBackend, JournalStorage

from benchmarks.measuring import clevrer
from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.api.tuning import tune
from hyster_ilp.domains.clevrer.formats.questions import read_questions
from hyster_ilp.tuning.search import TuningSettings

JOLTS = [10, 30, 60, 100, 200, 400, 800, 1500]
GRID = {"contact": [distance**2 for distance in range(500, 851, 50)], "jolt": JOLTS, "other_jolt": JOLTS}
SAMPLE = 12

if __name__ == "__main__":
    warnings.simplefilter("ignore")
    folder, rules = clevrer() / "tune", load_rules(["hyster2"])
    questions = [item for item in read_questions(folder / "questions.json") if item.kind != "counterfactual"]
    asked = {item.scene for item in questions}
    scenes = [scene for scene in read_tracks([folder / "tracks"]).scenes if scene.name in asked][:500]
    questions = [item for item in questions if item.scene in {scene.name for scene in scenes}]

    with TemporaryDirectory() as scratch:
        path, started = Path(scratch, "trials"), time.process_time()
        tune(
            scenes,
            rules,
            questions=questions,
            storage=path,
            settings=Settings(jobs=1, tuning=TuningSettings(ranges=GRID, holdout=0)),
        )
        tuning = time.process_time() - started
        stored = optuna.load_study(study_name=None, storage=JournalStorage(JournalFileBackend(str(path)))).trials
    size = len(list(product(*GRID.values())))

    started, same = time.process_time(), True
    for trial in Random(0).sample(stored, SAMPLE):
        replies = answering.answer(scenes, questions, rules.with_constants(trial.params))
        same &= sum(reply.is_right for reply in replies) / len(replies) == trial.value
    afresh = (time.process_time() - started) / SAMPLE * size
    megabytes = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024
    print(f"{size} trials over {len(scenes)} scenes: {tuning:.1f} s of processor time, {megabytes:.0f} MB")
    print(f"Afresh, from {SAMPLE} of them: {afresh:.0f} s; {afresh / tuning:.1f}×; same scores: {same}")
