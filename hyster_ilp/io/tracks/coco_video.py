"""COCO's JSON for video: an annotation for each box (CocoVID, TAO), or for each track (YouTube-VIS)."""

import unicodedata
from collections import defaultdict
from collections.abc import Iterator
from typing import Any

import numpy as np

from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.json_file import expecting
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.detections import Detections, Names, attribute_columns, build_scene, from_boxes
from hyster_ilp.scene.scene import Scene

Item = dict[str, Any]
_FLAGS = ("iscrowd", "occluded", "truncated")


def _read(file: InputFile) -> Contents:
    with expecting(file.path, "COCO video annotations"):
        videos = {video["id"]: video for video in file.json["videos"]}
        frames, boxes = defaultdict(list), defaultdict(list)
        for image in file.json.get("images", ()):
            frames[image["video_id"]].append(_frame(image))
        for video, box in _boxes(file.json):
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


def _boxes(content: Item) -> Iterator[tuple[Any, Item]]:
    """Each box's video, and its annotation with its frame."""
    images = {image["id"]: image for image in content.get("images", ())}
    for item in content["annotations"]:
        if "bboxes" in item:
            for frame, box in enumerate(item["bboxes"]):
                yield item["video_id"], {**item, "frame": frame, "bbox": box, "track_id": item["id"]}
        elif image := images.get(item["image_id"]):
            yield image["video_id"], {**item, "frame": _frame(image)}
        else:
            raise ValueError(f"annotation {item.get('id')} is for image {item['image_id']}, which is not listed")


def _scene(file: InputFile, video: Item, frames: list[int], boxes: list[Item], categories: dict[Any, Item]) -> Scene:
    ignored = [bool(box.get("ignore")) or box["bbox"] is None for box in boxes]
    file.note(sum(ignored), "annotation", "with no box, or marked to ignore. There the object counts as not seen")
    corners = [[np.nan] * 4 if ignore else box["bbox"] for box, ignore in zip(boxes, ignored, strict=True)]
    for box, own in zip(boxes, corners, strict=True):
        if len(own) != 4 or not all(isinstance(value, int | float) for value in own):
            raise ValueError(f"the bbox of annotation {box.get('id')} is not four numbers")
    position, numbers = from_boxes(*np.array(corners, dtype=float).reshape(-1, 4).T)
    for name, key in (("confidence", "score"), ("visibility", "visibility")):
        numbers[name] = np.array([box.get(key) for box in boxes], dtype=float)
    ids, attributes = [], []
    for row, box in enumerate(boxes):
        identity = box.get("track_id", box.get("instance_id"))
        ids.append("" if identity == -1 else _name(identity))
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
    name = _name(video.get("name") or video.get("file_name") or video["id"])
    return build_scene(file, name, rows, space="2d", fps=max(float(video.get("fps") or 0), 0), frames=frames)


FORMAT = Format("COCO video", (".json",), lambda file: file.has_keys("videos", "annotations"), _read)
