"""A scene's tracks, packed for the page's player."""

from base64 import b64encode

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.scene.scene import Scene, body_parts

UNKNOWN = 2**16 - 1  # lengths are 16-bit shares of the scene's extent, and this one is not known
_MOST_PARTS = 12


def packed_size(scene: Scene) -> int:
    """In bytes, at most."""
    return len(scene.time) * (16 + 4 * len(body_parts([scene])[:_MOST_PARTS])) * 4 // 3


def packed(scene: Scene, stride: int = 1) -> dict[str, object]:
    """Every `stride`-th step, in order of time. Each column is little-endian integers in base64."""
    rows = np.flatnonzero((scene.time % stride == 0) & ~np.isnan(scene.position[:, 0]))
    rows = rows[np.argsort(scene.time[rows], kind="stable")]
    centres = scene.position[rows, :2]
    sizes = [scene.numbers[name][rows] for name in ("width", "height") if {"width", "height"} <= scene.numbers.keys()]
    parts = [
        np.column_stack([scene.numbers[f"{name}_{axis}"][rows] for axis in "xy"])
        for name in body_parts([scene])[:_MOST_PARTS]
    ]
    halves = np.nan_to_num(np.column_stack(sizes)) / 2 if sizes else 0
    points = np.concatenate([centres - halves, centres + halves, *parts]) if len(rows) else np.zeros((1, 2))
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    extent = float((high - low).max()) or 1

    def lengths(values: Floats) -> str:
        shares = np.nan_to_num(np.rint(values / extent * (UNKNOWN - 1)), nan=UNKNOWN)
        return b64encode(shares.clip(0, UNKNOWN).astype("<u2").tobytes()).decode()

    blank = ("",) * len(scene.objects)
    return {
        "name": scene.name,
        "objects": scene.objects,
        "colors": scene.attributes.get("color", blank),
        "shapes": scene.attributes.get("shape", blank),
        **vars(scene.clock),
        "stride": stride,
        "yUp": scene.space == "3d",
        "size": ((high - low) / extent).round(4).tolist(),
        "owner": b64encode(scene.owner[rows].astype("<u4").tobytes()).decode(),
        "time": b64encode(scene.time[rows].astype("<u4").tobytes()).decode(),
        "centres": lengths(centres - low),
        "boxes": lengths(np.column_stack(sizes)) if sizes else "",
        "parts": [lengths(part - low) for part in parts],
    }
