"""Experiments on learning, and on noise."""

import time
from statistics import fmean

import numpy as np

from hyster_ilp.base.errors import HysterError, suggest
from hyster_ilp.logic.program import Program
from hyster_ilp.report.figures import plot_lines
from hyster_ilp.scoring.matching import Score

from .bench import Bench, Result, Row, percentage
from .tables import SECONDS

_TREES = "boosted trees"


def learn(bench: Bench) -> Result:
    """Each learned rule takes the place of its event's rule in the last of the hand-written sets, for CLEVRER."""
    seen, over = bench.split("learn"), [] if bench.settings.data.tracks else bench.settings.rules.sets[-1:]
    rows = [
        _scores(bench, bench.learned(learner, seen, learner.name, over), learner.name) for learner in bench.learners()
    ]
    return Result({bench.settings.experiment.event: rows})


def learned_vs_handwritten(bench: Bench) -> Result:
    hand_written = [_scores(bench, bench.hand_written(source, source), source) for source in bench.settings.rules.sets]
    ((event, learned),) = learn(bench).tables.items()
    started = time.perf_counter()
    trees = _of_events(_TREES, bench.trees(bench.split("learn"), bench.split("score"), _TREES))
    trees[SECONDS] = time.perf_counter() - started
    return Result({event: [*hand_written, *learned, trees]})


def data_efficiency(bench: Bench) -> Result:
    experiment, pool, unseen = bench.settings.experiment, bench.split("learn"), bench.split("score")
    sizes = [size for size in experiment.sizes if 0 < size <= len(pool.scenes)]
    if not sizes or experiment.repeats < 1:
        raise HysterError(
            f"experiment.sizes needs a size from 1 to {len(pool.scenes)}, and experiment.repeats 1 or more."
        )
    random, learners = np.random.default_rng(bench.settings.seed), list(bench.learners())
    f1: dict[tuple[str, int], list[float]] = {}
    for size in sizes:
        for repeat in range(experiment.repeats if size < len(pool.scenes) else 1):
            seen = pool.only(
                [pool.scenes[index] for index in sorted(random.choice(len(pool.scenes), size, replace=False))]
            )
            for learner in learners:
                name = f"{learner.name} {size} {repeat}"
                scores = bench.events(bench.learned(learner, seen, name), unseen, name)
                f1.setdefault((learner.name, size), []).append(scores[experiment.event].f1)
            f1.setdefault((_TREES, size), []).append(bench.trees(seen, unseen, f"{_TREES} {size} {repeat}").f1)
    lines = {name: (sizes, [fmean(f1[name, size]) for size in sizes]) for name, _ in f1}
    plot_lines(bench.folder / "data_efficiency.png", lines, "Labelled scenes", f"F1 for {experiment.event}", log_x=True)
    rows: list[Row] = [
        {"method": name, "scenes": size, "F1": fmean(own), "least": min(own), "greatest": max(own)}
        for (name, size), own in f1.items()
    ]
    return Result({experiment.event: rows})


def noise(bench: Bench) -> Result:
    noises, clean = bench.settings.experiment.noises, bench.split("dev")
    if not noises or not all(0 <= level <= 0.25 for level in noises):
        raise HysterError("experiment.noises needs levels from 0 to 0.25.")
    rule_sets = {source: bench.hand_written(source, source) for source in bench.settings.rules.sets}
    rows: list[Row] = []
    for level in noises:
        split = clean.with_noise(level, bench.settings.seed)
        for source, rules in rule_sets.items():
            name = f"{source} {level}"
            scores, accuracy = bench.events(rules, split, name), bench.answers(rules, split, name)
            of_events = {f"{event} F1": scores[event].f1 for event in ("entry", "move", "collision") if event in scores}
            rows.append(
                {"rules": source, "noise": str(level), **of_events, "descriptive": percentage(accuracy, "descriptive")}
            )
    lines = {
        source: (noises, [float(row["descriptive"] or 0) for row in rows if row["rules"] == source])
        for source in rule_sets
    }
    plot_lines(bench.folder / "noise.png", lines, "Noise, in floor units", "Descriptive questions right, %")
    note = "Rule 18 (hyster1) ignores an object that is seen only once, and Rule 19 (hyster2) a move of only one step."
    return Result({"noise": rows}, [note])


def _of_events(name: str, score: Score) -> Row:
    return {"method": name, "precision": score.precision, "recall": score.recall, "F1": score.f1}


def _scores(bench: Bench, rules: Program, name: str) -> Row:
    event, scores = bench.settings.experiment.event, bench.events(rules, bench.split("score"), name)
    if event not in scores:
        raise HysterError(f"{name} cannot be scored on the event {event}.{suggest(event, scores)}")
    row = _of_events(name, scores[event])
    if not bench.settings.data.tracks:  # only CLEVRER has questions
        accuracy = bench.answers(rules, bench.split("dev"), name)
        row |= {kind: percentage(accuracy, kind) for kind in ("descriptive", "explanatory")}
    return row | bench.costs.get(name, {})
