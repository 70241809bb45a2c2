"""The native learner's F1 on score/, with few, wrong or partly coded labels, and revision under noise."""

import warnings
from random import Random
from statistics import fmean

from benchmarks.measuring import clevrer
from hyster_ilp.api import jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import Settings
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.learning.native import Native
from hyster_ilp.logic.parts import thresholds_of
from hyster_ilp.scene.events import LABELLED, Event

SETTINGS = Settings(learner=Native(folds=0))


def a_tenth_wrong(scenes, labels, random):
    """Each wrong label names a random pair of its scene at a random frame."""
    objects = {scene.name: scene.objects for scene in scenes}
    return [
        Event(label.scene, label.event, *random.sample(objects[label.scene], 2), *[random.randrange(126)] * 2)
        if label.event != LABELLED and random.random() < 0.1
        else label
        for label in labels
    ]


def half_coded(scenes, labels, random):
    starts = {scene.name: random.choice([0, 64]) for scene in scenes}
    coded = [Event(name, LABELLED, "", "", start, start + 63) for name, start in starts.items()]
    return coded + [
        label for label in labels if label.event != LABELLED and 0 <= label.start - starts[label.scene] < 64
    ]


def f1(rules, scenes, labels, event):
    return jobs.score_events(jobs.detect(scenes, rules), labels, scenes, rules)[event].f1


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    seen, unseen = read_tracks([clevrer() / "learn"]), read_tracks([clevrer() / "score"])
    for size, draws, spoil in ((20, 20, None), (500, 6, None), (500, 6, a_tenth_wrong), (500, 6, half_coded)):
        scores = []
        for start in range(0, size * draws, size):
            scenes = seen.scenes[start : start + size]
            names = {scene.name for scene in scenes}
            labels = [label for label in seen.labels if label.scene in names]
            labels = spoil(scenes, labels, Random(start)) if spoil else labels
            rules = jobs.learn(scenes, labels, ["collision"], settings=SETTINGS).rules
            scores.append(f1(rules, unseen.scenes, unseen.labels, "collision"))
        print(
            f"{size} scenes, {spoil.__name__ if spoil else 'as labelled'}: first {scores[0]:.3f}, "
            f"mean of {draws} {fmean(scores):.3f}, from {min(scores):.3f} to {max(scores):.3f}",
            flush=True,
        )

    noisy, other = (simulate(200, seed=seed, noise=0.008) for seed in (1, 2))
    rule_sets = {name: load_rules([name]) for name in ("hyster0", "hyster2")}
    rule_sets["hyster2 with hyster0's thresholds"] = rule_sets["hyster2"].with_constants(
        thresholds_of(rule_sets["hyster0"])
    )
    revision = jobs.revise(noisy.scenes, noisy.labels, ["entry", "move"], rule_sets["hyster0"])
    print("Revising hyster0:", *revision.edits, sep="\n  ")
    for name, rules in (rule_sets | {"revised": revision.rules}).items():
        print(name, *(f"{event} F1 {f1(rules, other.scenes, other.labels, event):.3f}" for event in ("entry", "move")))
