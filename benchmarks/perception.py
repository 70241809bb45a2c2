"""The video parser: on the real clips, through the whole chain on rendered videos, and its speed and memory.

python -m benchmarks.perception clips|chain|speed|memory [KEY=VALUE]...
"""

import sys
import time
import warnings
from itertools import chain as joined
from itertools import islice
from pathlib import Path
from tempfile import TemporaryDirectory

import torch

from benchmarks.measuring import HYSTER, clevrer, run
from hyster_ilp.api import answering, jobs
from hyster_ilp.api.loading import load_rules
from hyster_ilp.api.perceiving import on_perceived_objects, perceive, render
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.api.settings import load_settings
from hyster_ilp.domains.clevrer.questions.accuracy import accuracy_by_kind
from hyster_ilp.domains.clevrer.simulator import simulate
from hyster_ilp.domains.clevrer.vision.mask_rcnn import ClevrerMaskRcnn
from hyster_ilp.domains.clevrer.vision.parser import load_trained
from hyster_ilp.domains.clevrer.vision.scoring import score_tracks
from hyster_ilp.perception.video import open_video, write_video

RULES = ("refined", "hyster2", "learned")


def collisions(scenes, labels, rules):
    score = jobs.score_events(jobs.detect(scenes, rules), labels, scenes, rules)["collision"]
    return f"{score.f1:.3f} ({score.hits} found, {score.misses} missed, {score.false_alarms} false)"


def report(name, scenes, truth, labels):
    tally = score_tracks(zip(scenes, truth, strict=True))
    print(
        f"{name}: {len(scenes)} videos, {len(tally.errors) + tally.missed:,} sightings; F1 {tally.f1:.3f} "
        f"({tally.missed} missed, {tally.false} false), median position error {tally.median_error:.3f}"
    )
    own = on_perceived_objects(labels, scenes, truth)
    for rules in RULES:
        loaded = load_rules([rules])
        print(
            f"  collision F1 of {rules}: {collisions(scenes, own, loaded)}; "
            f"on the reference tracks {collisions(truth, labels, loaded)}"
        )


def clips(settings):
    folder = clevrer().with_name("clevrer-clips")
    annotated = [clevrer() / "annotations" / f"annotation_{number:05}.json" for number in (0, 1000, 2000, 10000)]
    tracked = [folder / f"sim_{number}.json" for number in (12176, 15000)]
    videos = [folder / f"video_{path.stem.split('_')[1]}.mp4" for path in annotated + tracked]
    scenes = perceive(videos, settings)
    for name, part in (("Annotated", slice(4)), ("With tracks only", slice(4, 6)), ("All", slice(6))):
        truth = read_tracks((annotated + tracked)[part])
        report(name, scenes[part], truth.scenes, truth.labels)


def chain(settings):
    seen, unseen = (simulate(30, seed=seed, step=1) for seed in (1, 2))
    with TemporaryDirectory() as scratch:
        # The rule is to be layered on the shipped rules, so it is learned at their step.
        learning = perceive(render(seen.scenes, Path(scratch, "seen")), load_settings(["perception.step=5"]))
        testing = perceive(render(unseen.scenes, Path(scratch, "unseen")), settings)
        learned = jobs.learn(learning, on_perceived_objects(seen.labels, learning, seen.scenes), ["collision"])
        Path(scratch, "rule.lp").write_text(learned.text)
        rule_sets = {name: load_rules([name]) for name in RULES}
        rule_sets["refined with the new rule"] = load_rules(["refined", Path(scratch, "rule.lp")])
    print(learned.logic)
    labels = on_perceived_objects(unseen.labels, testing, unseen.scenes)
    for name, rules in rule_sets.items():
        for source, scenes, own in (("perceived", testing, labels), ("true", unseen.scenes, unseen.labels)):
            accuracy = accuracy_by_kind(answering.answer(scenes, unseen.questions, rules))
            answers = (f"{kind} {tally.per_question:.1%} of {tally.questions}" for kind, tally in accuracy.items())
            print(f"{name}, {source} tracks: collision F1 {collisions(scenes, own, rules)};", ", ".join(answers))


def speed(settings):
    """Mask R-CNN runs with random weights, unless perception.weights gives some. They change its time little."""
    torch.set_num_threads(1)
    pictures = list(islice(open_video(clevrer().with_name("clevrer-clips") / "video_10000.mp4").frames(), 40, 104))
    weights = settings.perception.weights
    networks = {
        "fast": (load_trained("fast", None, "cpu"), 64),
        "mask_rcnn": (load_trained("mask_rcnn", weights, "cpu") if weights else ClevrerMaskRcnn().eval(), 8),
    }
    rates = {}
    with torch.inference_mode():
        for name, (network, count) in networks.items():
            network.detect(pictures[0])
            started = time.process_time()
            for picture in pictures[:count]:
                network.detect(picture)
            rates[name] = count / (time.process_time() - started)
            print(f"{name}: {rates[name]:.2f} frames a second; fast is {rates['fast'] / rates[name]:.0f} times that")


def memory(_):
    clip = open_video(clevrer().with_name("clevrer-clips") / "video_10000.mp4")
    pictures = list(clip.frames())
    with TemporaryDirectory() as scratch:
        for repeats in (1, 8, 32):
            path = Path(scratch, "long.mp4")
            there_and_back = (pictures[:: (-1) ** turn] for turn in range(repeats))
            write_video(path, joined.from_iterable(there_and_back), clip.size, clip.fps)
            print(
                f"{repeats * len(pictures):,} frames:", run(*HYSTER, "perceive", path, "--out", Path(scratch, "t.csv"))
            )


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    {job.__name__: job for job in (clips, chain, speed, memory)}[sys.argv[1]](load_settings(sys.argv[2:]))
