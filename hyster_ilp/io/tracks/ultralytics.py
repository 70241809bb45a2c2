"""ultralytics' `labels` folder: a file `VIDEO_FRAME.txt` for each frame in which something was found.

A row has a class, a box's centre and size as fractions of the picture, any keypoints, any confidence and any id.
"""

import os
import re
from pathlib import Path

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_text
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.sheet import is_number
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.rows import Detections, Names

_NUMBERED = re.compile(r"(.*?)(\d{1,15})\.txt", re.DOTALL)
_FRACTION = r"[ \t]+(0(\.\d+)?|1(\.0+)?|\d(\.\d+)?e-\d+)"
_ROW = re.compile(rf"\ufeff?\s*\d+({_FRACTION}){{4}}(\s|$)")
_BOX = 5  # columns, with the class
_IN_THE_BOX = 0.8  # of the keypoints
_COCO_PARTS = (
    "nose",
    *(
        f"{side}_{part}"
        for part in ("eye", "ear", "shoulder", "elbow", "wrist", "hip", "knee", "ankle")
        for side in ("left", "right")
    ),
)


def _recording(path: str) -> str | None:
    """The path without its frame, if the file begins as these do."""
    if not (path.endswith(".txt") and (found := _NUMBERED.fullmatch(path))):
        return None
    try:
        with Path(path).open(encoding="utf-8", errors="replace") as stream:
            return f"{found[1]}*" if _ROW.match(stream.read(200)) else None
    except OSError:  # whoever reads it will say why
        return None


def _frames(path: Path) -> list[Path]:
    """All the files of its video, in order."""
    if not _recording(str(path)) or not (own := _NUMBERED.fullmatch(path.name)):
        return []
    found = filter(None, map(_NUMBERED.fullmatch, os.listdir(path.parent)))  # noqa: PTH208
    return [path.with_name(one[0]) for one in sorted(found, key=lambda one: int(one[2])) if one[1] == own[1]]


def _read(file: InputFile) -> Contents:
    paths, frames, places, cells = _frames(file.path), [], [], []
    for path in paths:
        frame = int(_NUMBERED.sub(r"\2", path.name))
        for line, text in enumerate(read_text(path).split("\n"), start=1):
            if row := text.split():
                if not (_ROW.match(text) and all(map(is_number, row))):
                    raise HysterError(f"{path}:{line}: is not a class, then a box in fractions. Correct it.")
                frames.append(frame)
                places.append(f"{path}:{line}")
                cells.append(list(map(float, row)))
    values, ids = _without_ids(cells, places)
    numbers = {"width": values[:, 3], "height": values[:, 4], **_further(file, values)}
    texts = {"class": Names.of([f"{kind:.0f}" for kind in values[:, 0]])}
    rows = Detections(np.array(frames), Names.of(ids), values[:, 1:3], places.__getitem__, numbers, texts)

    folder = file.path.absolute().parent
    run = folder.parent if folder.name == "labels" else folder
    name = _NUMBERED.sub(r"\1", file.path.name).rstrip("_-. ") or run.name
    scene = build_scene(file, name, rows, space=None, zero=int(min(frames) > 0))  # a video's frames count from 1
    return Contents([scene], companions=paths)


def _without_ids(cells: list[list[float]], places: list[str]) -> tuple[Floats, list[str]]:
    """Ids count from 1, and come last. In a frame in which the tracker kept no track, rows have none."""
    widest = max(map(len, cells))
    last = np.array([row[-1] for row in cells if len(row) == widest])
    width = widest - int(widest > _BOX and ((last >= 1) & (last % 1 == 0)).all())
    for row, place in zip(cells, places, strict=True):
        if len(row) < width:
            raise HysterError(
                f"{place}: has {len(row)} numbers, where other rows have {widest}. Boxes and poses are read, and not "
                "the outlines of segments."
            )
    return np.array([row[:width] for row in cells]), [f"{row[-1]:.0f}" if len(row) > width else "" for row in cells]


def _further(file: InputFile, values: Floats) -> dict[str, Floats]:
    """The confidence and the keypoints. Whether those have two numbers or three shows in where they would lie."""
    count = values.shape[1] - _BOX
    if count < 2:
        return {"confidence": values[:, -1]} if count else {}
    is_turned = count in (4, 5) and np.allclose(
        values[:, 1:3] + values[:, 5:7], values[:, 3:5] + values[:, 7:9], 0, 1e-4
    )
    fits = []
    for each in () if is_turned else (3, 2):
        if count % each < 2:
            points = values[:, _BOX : _BOX + count // each * each].reshape(len(values), -1, each).copy()
            points[(points[..., :2] == 0).all(axis=2)] = np.nan
            inside = (np.abs(points[..., :2] - values[:, None, 1:3]) <= values[:, None, 3:5]).all(axis=2)
            fits.append((inside.sum() / max(np.isfinite(points[..., 0]).sum(), 1), each, points))
    share, each, points = max(fits, key=lambda fit: fit[:2], default=(0, 0, values))
    if share < _IN_THE_BOX:
        raise HysterError(f"{file.path}: holds turned boxes or outlines. Only upright boxes and poses are read.")
    parts = _COCO_PARTS if points.shape[1] == len(_COCO_PARTS) else [f"p{at + 1}" for at in range(points.shape[1])]
    return {
        f"{part}_{coord}": points[:, index, at]
        for index, part in enumerate(parts)
        for at, coord in enumerate(("x", "y", "confidence")[:each])
    } | ({"confidence": values[:, -1]} if count % each else {})


FORMAT = Format(
    "ultralytics", (".txt",), lambda file: _recording(str(file.path)), _read, companions=_frames, recording=_recording
)
