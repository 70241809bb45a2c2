"""CLEVRER's `proposal_N.json`: the released Mask R-CNN detections, which have masks and no identities."""

from collections import Counter
from typing import Any

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.domains.clevrer.camera import CAMERA, FPS
from hyster_ilp.domains.clevrer.formats.tracks import scene_name
from hyster_ilp.domains.clevrer.vocabulary import ATTRIBUTES
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.json_file import expecting
from hyster_ilp.io.tracks.rows import Detections, Names

_MAX_PIXELS = 10**9  # of a mask; a larger size is a damaged file's


def _read(file: InputFile) -> Contents:
    from hyster_ilp.io.tracks.building import build_scene
    from hyster_ilp.io.tracks.identities import linked

    with expecting(file.path, "CLEVRER detections"):
        frames = [int(step["frame_index"]) for step in file.json["frames"]]
        found = [
            (frame, item) for frame, step in zip(frames, file.json["frames"], strict=True) for item in step["objects"]
        ]
        frame = np.array([frame for frame, _ in found], dtype=np.int64)
        pixels = np.array([_centre(item["mask"]) for _, item in found]).reshape(-1, 2)
        score = np.array([item.get("score") for _, item in found], dtype=float)
        looks = {name: [item[name].strip().lower() for _, item in found] for name in ATTRIBUTES}
    shown = ~np.isnan(pixels[:, 0])
    file.note((~shown).sum(), "detection", "with an empty mask, left out")

    # A sliver at the image's edge is often given the wrong shape or material, so each track votes on them.
    owner = np.full(len(frame), -1)
    owner[shown] = linked(file, frame[shown], pixels[shown], Names.of(looks["color"]).codes[shown].astype(int))
    texts = {name: _by_vote(values, owner) for name, values in looks.items()}
    owner[shown] = _joined(owner[shown], frame[shown], np.column_stack([own.codes[shown] for own in texts.values()]))
    rows = Detections(
        frame,
        Names.of([str(index) if index >= 0 else "" for index in owner]),
        CAMERA.to_floor(pixels) if file.space == "3d" else pixels,
        lambda row: f"{file.path}: frame {frame[row]}",
        {"confidence": score},
        texts,
    )
    return Contents([build_scene(file, scene_name(file.path.stem), rows, space=file.space, fps=FPS, frames=frames)])


def _by_vote(values: list[str], owner: Ints) -> Names:
    winners: dict[int, str] = {}
    for (index, value), _ in Counter(zip(owner.tolist(), values, strict=True)).most_common():
        winners.setdefault(index, value)
    return Names.of([winners[index] for index in owner.tolist()])


def _joined(owner: Ints, frame: Ints, look: Ints) -> Ints:
    """No two of a video's objects look the same, so tracks that do, and are never seen together, are one."""
    objects: list[tuple[list[int], set[int]]] = []
    joined = np.zeros_like(owner)
    for track in np.unique(owner):
        rows = np.flatnonzero(owner == track)
        own, frames = look[rows[0]].tolist(), set(frame[rows].tolist())
        fitting = (index for index, (other, taken) in enumerate(objects) if other == own and not taken & frames)
        joined[rows] = index = next(fitting, len(objects))
        if index == len(objects):
            objects.append((own, set()))
        objects[index][1].update(frames)
    return joined


def _centre(mask: dict[str, Any]) -> tuple[float, float]:
    """The mean column and row of a COCO mask, whose runs of off and on go down each column in turn."""
    height, width = map(int, mask["size"])
    lengths = np.array(_run_lengths(mask["counts"]) if isinstance(mask["counts"], str) else mask["counts"], np.int64)
    if not 0 < height * width <= _MAX_PIXELS or (lengths < 0).any() or lengths.sum() != height * width:
        raise ValueError("a mask's runs do not add up to its size")
    if not (area := lengths[1::2].sum()):
        return np.nan, np.nan
    # The sums of the columns and rows of all the pixels before each boundary.
    whole, rest = np.divmod(np.cumsum(lengths)[: len(lengths) // 2 * 2], height)
    columns = height * whole * (whole - 1) // 2 + rest * whole
    rows = whole * (height * (height - 1) // 2) + rest * (rest - 1) // 2
    return (columns[1::2] - columns[::2]).sum() / area, (rows[1::2] - rows[::2]).sum() / area


def _run_lengths(text: str) -> list[int]:
    """Each character holds five bits and whether more follow. Later runs are relative to the one two before."""
    lengths: list[int] = []
    value = shift = 0
    for bits in (ord(char) - 48 for char in text):
        value, shift = value | (bits & 31) << shift, shift + 5
        if shift > 40:
            raise ValueError("a mask's run is too long")
        if not bits & 32:
            signed = value - (1 << shift) if bits & 16 else value
            lengths.append(signed + (lengths[-2] if len(lengths) > 2 else 0))
            value = shift = 0
    return lengths


FORMAT = Format("CLEVRER proposals", (".json",), lambda file: file.has_keys("video_index", "frames"), _read)
