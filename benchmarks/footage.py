"""People in a real street against their true boxes: our linker, and those of the `trackers` package if it is installed.

python -m benchmarks.footage BOXES.npz [KEY=VALUE]...

Finding the boxes takes minutes, so they are kept in that file, and read from it if it exists.
"""

import os
import sys
import time
from dataclasses import dataclass, replace
from importlib.util import find_spec
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
from scipy.optimize import linear_sum_assignment

from hyster_ilp.api.settings import load_settings
from hyster_ilp.perception.boxes import Boxes, overlaps, pixel_tracks
from hyster_ilp.scene.scene import Clock

FPS = 10
FOUND = 0.5  # the overlap with a true box that counts, as in the MOT Challenge
PEERS = {"OCSORTTracker": {}, "ByteTrackTracker": {}, "BoTSORTTracker": {"enable_cmc": False}, "CBIoUTracker": {}}


@dataclass(frozen=True)
class Score:
    precision: float
    recall: float
    f1: float
    idf1: float  # the F1 when each true person is paired with one track for the whole video

    def __str__(self):
        return ", ".join(f"{name} {value:.3f}" for name, value in vars(self).items())


def true_rows(street):
    """A *row* is a frame, an identity and the corners of a box."""
    rows = []
    for frame in ElementTree.parse(street / "PETS2009-S2L1.xml").getroot():
        for person in frame.iter("object"):
            x, y, width, height = (float(person[0].get(key)) for key in ("xc", "yc", "w", "h"))
            corners = x - width / 2, y - height / 2, x + width / 2, y + height / 2
            rows.append([int(frame.get("number")), int(person.get("id")), *corners])
    return np.array(rows)


def people_in(scene):
    half = np.column_stack([scene.numbers["width"], scene.numbers["height"]]) / 2
    rows = np.column_stack([scene.clock.frames(scene.time), scene.owner, scene.position - half, scene.position + half])
    return rows[np.array(scene.attributes["class"])[scene.owner] == "person"]


def score(found, truth):
    own, true = (np.unique(rows[:, 1], return_inverse=True)[1] for rows in (found, truth))
    together, hits = np.zeros((own.max() + 1, true.max() + 1)), 0
    for frame in np.unique(truth[:, 0]):
        here, there = found[:, 0] == frame, truth[:, 0] == frame
        agree = overlaps(found[here, 2:], truth[there, 2:]) >= FOUND
        together[np.ix_(own[here], true[there])] += agree
        hits += best_pairing(agree)
    mean = (len(found) + len(truth)) / 2
    return Score(hits / len(found), hits / len(truth), hits / mean, best_pairing(together) / mean)


def best_pairing(gains):
    return gains[linear_sum_assignment(gains, maximize=True)].sum()


def find_people(street, settings, path):
    from hyster_ilp.perception.footage import found_boxes
    from hyster_ilp.perception.pretrained import load_model
    from hyster_ilp.perception.video import open_video

    model, started = load_model(settings.model, settings.device), time.process_time()
    frames = list(found_boxes(open_video(street / "vtest.avi"), model, replace(settings, classes=["person"], step=1)))
    print(f"{(time.process_time() - started) / len(frames):.2f} s of processor time for each frame")
    np.savez(path, *(np.column_stack([frame.corners, frame.confidence]) for frame in frames))


def peer_rows(name, frames, step, patience):
    """With the peer's own defaults, but for our patience. Its gaps are bridged, as ours are."""
    import supervision
    import trackers

    tracker = getattr(trackers, name)(frame_rate=FPS / step, lost_track_buffer=round(30 * patience), **PEERS[name])
    tracks = {}
    for index, frame in enumerate(frames):
        tracked = tracker.update(supervision.Detections(frame.corners, confidence=frame.confidence))
        for identity, corners in zip(tracked.tracker_id, tracked.xyxy, strict=True):
            tracks.setdefault(identity, []).append([index * step, identity, *corners])
    tracks.pop(-1, None)  # boxes of no track
    bridged = []
    for rows in map(np.array, tracks.values()):
        times = np.arange(rows[0, 0], rows[-1, 0] + 1, step)
        bridged.append(np.column_stack([np.interp(times, rows[:, 0], column) for column in rows.T]))
    return np.concatenate(bridged)


def main(path, *overrides):
    street = Path(os.environ["HYSTER_DATA"], "street")
    settings = load_settings(["perception.detector=coco", *overrides]).perception
    if not Path(path).exists():
        find_people(street, settings, path)
    frames = [Boxes(table[:, :4], table[:, 4], np.zeros(len(table), int)) for table in np.load(path).values()]
    everyone = true_rows(street)
    for step in (1, 2, 5):
        sampled, truth = frames[::step], everyone[everyone[:, 0] % step == 0]
        scene = pixel_tracks("street", sampled, Clock(0, step, len(sampled), FPS), settings.patience, {0: "person"})
        print(f"Step {step}\n  ours: {score(people_in(scene), truth)}")
        for name in PEERS if find_spec("trackers") else ():
            print(f"  {name}: {score(peer_rows(name, sampled, step, settings.patience), truth)}")


if __name__ == "__main__":
    main(*sys.argv[1:])
