"""COCO's JSON for video: an annotation for each box (CocoVID, TAO), or for each track (YouTube-VIS)."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

import numpy as np

from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.json_file import expecting
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.identities import identity
from hyster_ilp.io.tracks.rows import Detections, Names, attribute_columns, from_boxes
from hyster_ilp.scene.scene import Scene

Item = dict[str, Any]
_FLAGS = ("iscrowd", "occluded", "truncated")


def _read(file: InputFile) -> Contents:
    with expecting(file.path, "COCO video annotations"):
        videos = {video["id"]: video for video in file.json["videos"]}
        frames, boxes = defaultdict(list), defaultdict(list)
        for image in file.json.get("images", ()):
            frames[image["video_id"]].append(_frame(image))
        frames |= {key: listed for key, video in videos.items() if not frames[key] and (listed := _listed(video))}
        for video, box in _boxes(file.json, frames):
            if video not in videos:
                raise ValueError(f"annotation {box.get('id')} is for video {video}, which is not listed")
            boxes[video].append(box)
        categories = {category["id"]: category for category in file.json.get("categories", ())}
        shown = [key for key in videos if frames[key] or boxes[key]]
        file.note(len(videos) - len(shown), "video", "with no frames, which were left out")
        return Contents([_scene(file, videos[key], frames[key], boxes[key], categories) for key in shown])


def _name(value: object) -> str:
    whole = int(value) if isinstance(value, float) and value.is_integer() else value
    return "" if value is None else unicodedata.normalize("NFC", str(whole).strip())


def _frame(image: Item) -> int:
    """TAO annotates every 30th frame or so: `frame_index` counts the video's frames, and `frame_id` only those."""
    return int(image["frame_index"] if "frame_index" in image else image["frame_id"])


def _listed(video: Item) -> list[int]:
    """YouTube-VIS lists a video's images, as in `0043f083b5/00005.jpg`. Their names are their frames, if they rise."""
    names = [re.search(r"(\d{1,15})\.\w+$", name) for name in video.get("file_names", ())]
    numbers = [int(found[1]) for found in names if found]
    return numbers if len(numbers) == len(names) and numbers == sorted(set(numbers)) else list(range(len(names)))


def _boxes(content: Item, frames: dict[Any, list[int]]) -> Iterator[tuple[Any, Item]]:
    """Each box's video, and its annotation with its frame."""
    images = {image["id"]: image for image in content.get("images", ())}
    for item in content["annotations"]:
        if "bboxes" in item:
            listed = frames.get(item["video_id"]) or range(len(item["bboxes"]))
            if len(item["bboxes"]) > len(listed):
                raise ValueError(f"annotation {item['id']} has more boxes than its video has images")
            for frame, box in zip(listed, item["bboxes"], strict=False):
                yield item["video_id"], {**item, "frame": frame, "bbox": box, "track_id": item["id"]}
        elif image := images.get(item["image_id"]):
            yield image["video_id"], {**item, "frame": _frame(image)}
        else:
            raise ValueError(f"annotation {item.get('id')} is for image {item['image_id']}, which is not listed")


def _scene(file: InputFile, video: Item, frames: list[int], boxes: list[Item], categories: dict[Any, Item]) -> Scene:
    ignored = [bool(box.get("ignore")) or box["bbox"] is None for box in boxes]
    file.note(sum(ignored), "annotation", "with no box, or marked to ignore. There the object counts as not seen")
    corners = [[np.nan] * 4 if ignore else box["bbox"] for box, ignore in zip(boxes, ignored, strict=True)]
    for box, bbox in zip(boxes, corners, strict=True):
        if len(bbox) != 4 or not all(isinstance(value, int | float) for value in bbox):
            raise ValueError(f"the bbox of annotation {box.get('id')} is not four numbers")
    position, numbers = from_boxes(*np.array(corners, dtype=float).reshape(-1, 4).T)
    for name, key in (("confidence", "score"), ("visibility", "visibility")):
        numbers[name] = np.array([box.get(key) for box in boxes], dtype=float)
    ids, attributes = [], []
    for row, box in enumerate(boxes):
        ids.append(identity(_name(box.get("track_id", box.get("instance_id"))), file.settings.keep))
        category = categories.get(box.get("category_id"), {})
        flags = {flag: str(bool(box[flag])).lower() for flag in _FLAGS if flag in box}
        attributes.append({"category": _name(category.get("name") or box.get("category_id")), **flags})
        points = np.reshape(box.get("keypoints") or [], (-1, 3))
        for part, (x, y, labelled) in zip(category.get("keypoints", ()), points, strict=False):
            for name, value in {f"{heading(part)}_x": x, f"{heading(part)}_y": y}.items() if labelled else ():
                if name not in numbers:
                    numbers[name] = np.full(len(boxes), np.nan)
                numbers[name][row] = value
    rows = Detections(
        np.array([box["frame"] for box in boxes], dtype=np.int64),
        Names.of(ids),
        position,
        lambda row: f"{file.path}: annotation {boxes[row].get('id')}",
        numbers,
        attribute_columns(attributes),
    )
    folder = PureWindowsPath(next(iter(video.get("file_names", ())), "")).parent.name  # it takes both slashes
    name = _name(video.get("name") or video.get("file_name") or folder or video["id"])
    fps, zero = max(float(video.get("fps") or 0), 0), int(min(frames, default=0) == 1)
    return build_scene(file, name, rows, space="2d", fps=fps, frames=frames, zero=zero)


FORMAT = Format("COCO video", (".json",), lambda file: file.has_keys("videos", "annotations"), _read)
