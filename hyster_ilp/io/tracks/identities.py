"""Ids that are no identity, and finding the objects that such detections belong to."""

import re
from collections.abc import Collection

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.io.format import InputFile
from hyster_ilp.io.tracks.rows import Detections, Names
from hyster_ilp.scene.linking import PATIENCE, link

# An object that really has such a name is written behind an apostrophe.
_NO_IDENTITY = re.compile(
    r"'*(-1([.,]0+)?|-|\?|none|-?nan|null|nil|na|#?n/a|<na>|undefined|unknown|untracked|unassigned)", re.IGNORECASE
)
_KINDS = ("class", "class_id", "class_name", "category", "label", "kind", "type", "species")


def identity(name: str, kept: Collection[str] = ()) -> str:
    """The name, or nothing if it is one that trackers write for a detection that they have not identified."""
    if not _NO_IDENTITY.fullmatch(name) or name in kept:
        return name
    return name[1:] if name.startswith("'") else ""


def guarded_identity(name: str) -> str | None:
    """What `identity` reads back as this name, if that is not the name itself."""
    return f"'{name}" if _NO_IDENTITY.fullmatch(name) else None


def linked(file: InputFile, frame: Ints, position: Floats, kinds: Ints | None = None) -> Ints:
    """An object index for each detection."""
    _note_linking(file, len(frame))
    return link(frame, position, kinds=kinds)


def _note_linking(file: InputFile, count: int) -> None:
    file.note(count, "detection", "with no identity, linked by their motion")


def identified(file: InputFile, rows: Detections) -> Names:
    """A detection with no identity joins the object whose track it continues, or else begins a new one."""
    names, codes = rows.objects
    nameless = (codes == 0) & rows.seen
    if not nameless.any():
        return rows.objects
    _note_linking(file, nameless.sum())

    near = _around(rows, np.unique(rows.frame[nameless]))
    near = near[np.lexsort([*rows.position[near].T[::-1], rows.frame[near]])]  # so that the file's order has no say
    frame, owner = rows.frame[near], codes[near]
    kind = next((rows.texts[name] for name in _KINDS if name in rows.texts), None)
    path = link(frame, rows.position[near], kinds=kind.codes[near].astype(np.int64) if kind else None)

    # Nearly always the object has no row in that frame. If it has, the detection is something else.
    moments = np.unique(rows.frame)
    taken = np.searchsorted(moments, rows.frame) * len(names) + codes
    joined = _nearest_on_path(path, frame, owner)
    wanted = np.searchsorted(moments, frame) * len(names) + joined
    asking = np.flatnonzero((owner == 0) & (joined > 0) & ~np.isin(wanted, taken))
    granted = asking[np.unique(wanted[asking], return_index=True)[1]]
    owner[granted] = joined[granted]

    paths, new = np.unique(path[owner == 0], return_inverse=True)
    owner[owner == 0] = len(names) + new
    codes = codes.copy()
    codes[near] = owner
    free = max((int(name) for name in names if name.isdecimal()), default=0) + 1
    return Names(names, codes).renamed([*names, *map(str, range(free, free + len(paths)))])


def _around(rows: Detections, frames: Ints) -> Ints:
    """The rows with a position that are near enough in time to one of the frames to be linked to it."""
    moments = np.unique(rows.frame)
    nearby = np.searchsorted(moments, frames)[:, None] + np.arange(-PATIENCE - 1, PATIENCE + 2)
    return np.flatnonzero(rows.seen & np.isin(rows.frame, moments.take(nearby, mode="clip")))


def _nearest_on_path(path: Ints, frame: Ints, codes: NDArray[np.int32]) -> Ints:
    """For each detection, the identity that is nearest in time on its path, or 0 if the path has none."""
    order, nearest = np.lexsort([frame, path]), np.zeros(len(path), dtype=np.int64)
    if len(known := np.flatnonzero(codes[order] > 0)):
        after = np.searchsorted(known, np.arange(len(order)))
        sides = order[known.take([after - 1, after], mode="clip")]
        wait = np.where(path[sides] == path[order], np.abs(frame[sides] - frame[order]), np.inf)
        nearest[order] = np.where(np.isinf(wait.min(axis=0)), 0, codes[np.choose(wait.argmin(axis=0), sides)])
    return nearest
