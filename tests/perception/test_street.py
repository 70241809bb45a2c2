"""The default model on a few seconds of a real street. `python -m benchmarks.footage` scores all of it."""

import csv
import re
from itertools import islice
from pathlib import Path

import numpy as np

from benchmarks.footage import people_in, score, true_rows
from hyster_ilp.api.reading import read_tracks
from hyster_ilp.perception.boxes import overlaps

FIRST, FRAMES, STEP = 25, 25, 3
COUPLE = {11, 12}  # in the true boxes: two people who come in from the right, side by side


def test_people_are_tracked_and_the_manuals_rule_finds_two_who_walk_together(hyster, vision, clevrer, monkeypatch):
    from hyster_ilp.perception.pretrained import Model
    from hyster_ilp.perception.video import open_video, write_video

    street = clevrer.with_name("street")
    whole = open_video(street / "vtest.avi")
    write_video(Path("part.mp4"), islice(whole.frames(), FIRST, FIRST + FRAMES), whole.size, whole.fps)
    truth = true_rows(street)
    truth[:, 0] -= FIRST
    truth = truth[np.isin(truth[:, 0], range(0, FRAMES, STEP))]
    manual = (Path(__file__).parents[2] / "docs" / "video.md").read_text(encoding="utf-8")
    Path("together.lp").write_text(re.search(r"(% together.lp\n.*?)```", manual, re.DOTALL)[1])

    detect, seen = Model.detect, {}

    def detect_once(model, picture, *settings):
        """The two commands share the work, since a frame takes a second."""
        if picture.tobytes() not in seen:
            seen[picture.tobytes()] = detect(model, picture, *settings)
        return seen[picture.tobytes()]

    monkeypatch.setattr(Model, "detect", detect_once)
    settings = "perception.detector=coco", f"perception.step={STEP}"
    hyster("detect", "part.mp4", "--rules", "together.lp", "--out", "events.csv", "interpolate=true", *settings)
    hyster("perceive", "part.mp4", "--out", "tracks.csv", *settings)

    (scene,) = read_tracks(["tracks.csv"]).scenes
    found = people_in(scene)
    result = score(found, truth)
    assert result.f1 >= 0.85  # under the whole video's: here three of the people crowd round a signpost
    assert result.idf1 >= 0.65
    (event,) = csv.DictReader(Path("events.csv").read_text().splitlines())
    pair = found[
        (found[:, 0] == 0) & np.isin(found[:, 1], [scene.objects.index(event[key]) for key in ("object", "other")])
    ]
    at_first = truth[truth[:, 0] == 0]
    assert set(at_first[overlaps(pair[:, 2:], at_first[:, 2:]).argmax(axis=1), 1]) == COUPLE


def test_a_swap_of_identities_costs_idf1_and_not_f1():
    truth = np.array(
        [[frame, who, 50 * who, 0, 50 * who + 10, 10] for frame in range(4) for who in (0, 1)], dtype=float
    )
    found = truth.copy()
    found[-2:, 1] = 1, 0
    result = score(found, truth)
    assert (result.f1, result.idf1) == (1, 0.75)
