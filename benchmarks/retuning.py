"""Tuning hyster2 on tune/ from thresholds that are wrong by a factor of 3, and scoring it on dev/."""

import time
import warnings

from benchmarks.measuring import clevrer
from hyster_ilp.api import answering
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.tuning import tune
from hyster_ilp.domains.clevrer.formats.questions import read_questions
from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind
from hyster_ilp.logic.parts import thresholds_of


def split(name):
    return read_tracks([clevrer() / name / "tracks"]).scenes, read_questions(clevrer() / name / "questions.json")


def on_dev(rules):
    accuracy = accuracy_by_kind(answering.answer(*split("dev"), rules))
    return ", ".join(f"{kind} {accuracy[kind].per_question:.2%}" for kind in ("descriptive", "explanatory"))


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    (scenes, questions), shipped = split("tune"), load_rules(["hyster2"])
    for factor in (3, 1 / 3):
        wrong = shipped.with_constants({name: round(factor * value) for name, value in thresholds_of(shipped).items()})
        started = time.perf_counter()
        tuned = tune(scenes, wrong, questions=questions)
        print(f"×{factor:.2f}: {tuned.trials} trials in {time.perf_counter() - started:.0f} s gave {tuned.values}")
        print(f"  before: {on_dev(wrong)}\n  after: {on_dev(tuned.rules)}", flush=True)
