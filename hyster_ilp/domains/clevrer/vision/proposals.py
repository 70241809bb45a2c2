"""CLEVRER's own frames as stills, marked by the detections that its authors released."""

import warnings
from pathlib import Path
from typing import Any

import numpy as np
from pycocotools.mask import decode

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.progress import reporting
from hyster_ilp.domains.clevrer.camera import CAMERA
from hyster_ilp.domains.clevrer.vision.stills import Still, marked
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES, LOOKS
from hyster_ilp.io.json_file import expecting, read_json
from hyster_ilp.perception.detections import Picture, centroids
from hyster_ilp.perception.video import open_video

_FRAMES_OF_A_VIDEO = 4  # its frames are much alike, so more videos teach more
_SURE = 0.9  # the least score of a released detection that is taken as true


def proposal_stills(folder: Path, frames: int, test_frames: int, seed: int) -> tuple[list[Still], list[Still]]:
    """Those to learn from, and those to score on, which are of other videos: every fifth, until there are enough."""
    videos = {path.stem.split("_")[1]: path for path in folder.rglob("video_*.mp4")}
    proposals = {path.stem.split("_")[1]: path for path in sorted(folder.rglob("proposal_*.json"))}
    numbers = sorted(videos.keys() & proposals.keys())
    if len(numbers) < 2:
        raise HysterError(f"{folder}: needs video_N.mp4 and proposal_N.json for two videos or more, in any subfolders.")
    random = np.random.default_rng(seed)
    numbers = random.permutation(numbers).tolist()
    unseen = numbers[::5][: -(-test_frames // _FRAMES_OF_A_VIDEO)]
    seen = [number for number in numbers if number not in unseen][: -(-frames // _FRAMES_OF_A_VIDEO)]

    def stills(chosen: list[str]) -> list[Still]:
        chosen_files = ((videos[number], proposals[number]) for number in reporting(chosen, "Reading", len(chosen)))
        return [still for video, marks in chosen_files for still in _stills(video, marks, random)]

    return stills(seen)[:frames], stills(unseen)[:test_frames]


def _stills(video: Path, proposal: Path, random: np.random.Generator) -> list[Still]:
    content: Any = read_json(proposal)
    with expecting(proposal, "CLEVRER proposals"):
        listed = {frame["frame_index"]: frame["objects"] for frame in content["frames"]}
        chosen = set(random.permutation(list(listed))[:_FRAMES_OF_A_VIDEO].tolist())
        pictures = enumerate(open_video(video).frames(size=CAMERA.size))
        return [_still(picture, listed[number]) for number, picture in pictures if number in chosen]


def _still(picture: Picture, objects: list[dict[str, Any]]) -> Still:
    objects = sorted((item for item in objects if item["score"] >= _SURE), key=lambda item: item["score"])
    owners = np.zeros(picture.shape[:2], dtype=np.uint8)
    for number, item in enumerate(objects, start=1):
        if tuple(item["mask"]["size"]) != owners.shape:
            raise ValueError("a mask is not of the frame's size")
        with warnings.catch_warnings(action="ignore", category=DeprecationWarning):  # its own use of NumPy
            owners[decode(item["mask"]) > 0] = number
    looks = np.array([LOOKS.index(tuple(item[key] for key in ATTRIBUTES)) for item in objects], dtype=np.int64)
    centres = centroids(owners == np.arange(1, len(objects) + 1)[:, None, None])
    return marked(picture, owners, looks, CAMERA.to_floor(centres))
