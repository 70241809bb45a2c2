"""A scene's tracks, for the page's player."""

from itertools import combinations

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, runs
from hyster_ilp.report.packing import Pack
from hyster_ilp.scene.scene import Scene, body_parts

_MOST_PARTS = 32
_COLOURS = 7  # in the page's palette
_BYTES_IN_A_VALUE = 1.6  # once packed, for tracks that move smoothly
_COARSEST, _FINEST = 2**11, 2**16  # how many places there are across a scene
_POSES_FOR_A_SKELETON = 500


def packed_size(scene: Scene) -> int:
    """In bytes, roughly."""
    points = 1 + _has_boxes(scene) + len(body_parts([scene])[:_MOST_PARTS])
    return int(len(scene.time) * 2 * points * _BYTES_IN_A_VALUE)


def packed(scene: Scene, stride: int, kept: Ints, pack: Pack) -> dict[str, object]:
    """Every `stride`-th step, and the `kept` ones. A length is a whole number of quanta from 1 on, or 0 if unknown."""
    order = scene.track_order()
    order = order[~np.isnan(scene.position[order, 0])]
    (owners,), firsts, lasts = runs([scene.owner[order]], scene.time[order])
    # Each run keeps its first sample, so that none is thinned away.
    is_first = (np.diff(scene.time[order], prepend=-2) != 1) | (np.diff(scene.owner[order], prepend=-1) != 0)
    rows = order[(scene.time[order] % stride == 0) | np.isin(scene.time[order], kept) | is_first]
    names = body_parts([scene])[:_MOST_PARTS]
    centres = scene.position[rows, :2]
    parts = [np.column_stack([scene.numbers[f"{name}_{axis}"][rows] for axis in "xy"]) for name in names]
    boxes = [np.column_stack([scene.numbers[name][rows] for name in ("width", "height")])] if _has_boxes(scene) else []
    halves = np.nan_to_num(boxes[0]) / 2 if boxes else 0
    points = np.concatenate([centres - halves, centres + halves, *parts]) if len(rows) else np.zeros((1, 2))
    low, high = np.nanmin(points, axis=0), np.nanmax(points, axis=0)
    quantum = _quantum(centres, float((high - low).max()) or 1)
    lengths = [own - low for own in (centres, *parts)] + boxes
    columns = [np.nan_to_num(np.rint(axis / quantum) + 1).astype(np.int64) for own in lengths for axis in own.T]
    filled = order[scene.filled[""][order]] if "" in scene.filled else order[:0]
    (filled_owners,), *filled_ends = runs([scene.owner[filled]], scene.time[filled])
    blank = ("",) * len(scene.objects)
    return {
        "name": scene.name,
        "objects": scene.objects,
        "colors": scene.attributes.get("color", blank),
        "hues": _hues(scene),
        "shapes": scene.attributes.get("shape", blank),
        **vars(scene.clock),
        "stride": stride,
        "spacing": scene.spacing[0],
        "yUp": scene.space == "3d",
        "inPixels": scene.space != "3d"
        and scene.unit in (None, "px")
        and not (scene.cleaning and scene.cleaning.homography),
        "low": [float(f"{own:.7g}") for own in low],
        "high": [float(f"{own:.7g}") for own in high],
        "quantum": float(f"{quantum:.7g}"),
        "parts": names,
        "skeleton": skeleton(parts),
        "samples": pack.add([scene.owner[rows], scene.time[rows], *columns]),
        "seen": pack.add([owners, firsts, lasts]),
        "bridged": pack.add([filled_owners, *filled_ends]),
    }


def skeleton(parts: list[Floats]) -> list[tuple[int, int]]:
    """The shortest tree that joins the parts, by their usual distances. Few files of poses say which are joined."""
    parts = [own[:: len(own) // _POSES_FOR_A_SKELETON + 1] for own in parts]
    lengths = {}
    for one, other in combinations(range(len(parts)), 2):
        apart = np.hypot(*(parts[one] - parts[other]).T)
        if len(apart := apart[~np.isnan(apart)]):
            lengths[one, other] = float(np.median(apart))
    bones, tree = [], list(range(len(parts)))
    for one, other in sorted(lengths, key=lengths.__getitem__):
        if tree[one] != tree[other]:
            bones.append((one, other))
            tree = [tree[one] if own == tree[other] else own for own in tree]
    return bones


def _hues(scene: Scene) -> list[int]:
    """Which colour each object gets, if it has none. In a crowd, those of one team or class share theirs."""
    kinds = (own for own in scene.attributes.values() if 1 < len(set(own)) <= _COLOURS < len(scene.objects))
    return list(
        np.unique(own, return_inverse=True)[1].tolist() if (own := next(kinds, ())) else range(len(scene.objects))
    )


def _has_boxes(scene: Scene) -> bool:
    return {"width", "height"} <= scene.numbers.keys()


def _quantum(centres: Floats, extent: float) -> float:
    """Fine enough to show a usual step, even in a scene that is far wider than that."""
    moves = np.abs(np.diff(centres, axis=0)).max(axis=1, initial=0)
    usual = float(np.median(moves[moves > 0])) if moves.any() else extent
    return min(max(usual / 4, extent / _FINEST), extent / _COARSEST)
