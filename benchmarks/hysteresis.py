"""The cost of one trial in tuning a pair of thresholds that start and end a bout, on generated tracks."""

import time
import warnings
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np

import hyster_ilp as hyster
from hyster_ilp.api.tuning import tune
from hyster_ilp.scene.scene import Scene

SCENES, FRAMES, OBJECTS = 60, 120, 4
RULES = """
assumes(symmetric(together),true).
#const on = {on}.
#const off = {off}.
happens(start(together(A,B)),T) :- distance(A,B,T,D), D < on, A < B.
happens(end(together(A,B)),T) :- distance(A,B,T,D), D > off, A < B.
"""
PLANTED, START = {"on": 600, "off": 1500}, {"on": 900, "off": 1100}


def wanderers(number: int) -> Scene:
    """Each object swings about the middle of the floor at its own pace, so that pairs meet and part."""
    random = np.random.default_rng(number)
    pace, phase = random.uniform(0.02, 0.12, (OBJECTS, 2)), random.uniform(0, 2 * np.pi, (OBJECTS, 2))
    return hyster.scene_from_array(1.5 * np.sin(np.arange(FRAMES)[:, None, None] * pace + phase), name=f"s{number}")


def main(folder: Path) -> None:
    scenes = list(map(wanderers, range(SCENES)))
    for name, values in (("planted", PLANTED), ("start", START)):
        (folder / f"{name}.lp").write_text(RULES.format(**values))
    labels, rules = hyster.detect(scenes, folder / "planted.lp"), hyster.load_rules(folder / "start.lp")
    started = time.process_time()
    tuned = tune(scenes, rules, labels=labels, storage=folder / "trials")
    seconds = time.process_time() - started
    print(f"{tuned.trials} trials on {SCENES} scenes of {FRAMES} frames: {1000 * seconds / tuned.trials:.1f} ms each")
    print(f"Planted {PLANTED}, found {tuned.values}; {tuned.held_out}")


if __name__ == "__main__":
    warnings.simplefilter("ignore")
    with TemporaryDirectory() as scratch:
        main(Path(scratch))
