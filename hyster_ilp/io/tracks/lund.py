"""The Lund 2013 eye-tracking files: `ETdata.pos` has the time, two pupil sizes, x, y and a coder's label."""

import io
from contextlib import suppress
from typing import Any

import numpy as np

from hyster_ilp.base.arrays import Floats, runs
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import read_bytes
from hyster_ilp.base.processes import Died, call_apart
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.rows import Detections, Names
from hyster_ilp.scene.events import LABELLED, Event

_OBJECT = "gaze"
_EVENTS = {1: "fixation", 2: "saccade", 3: "oscillation", 4: "pursuit", 5: "blink", 6: "other"}
_JITTER = 0.1  # of the interval between samples


def _recording(file: InputFile) -> Any:
    """A damaged file can crash SciPy's reader, so that runs in a process of its own."""
    with suppress(Died):
        if (found := call_apart(_loaded, read_bytes(file.path))) is not None:
            return found.get("ETdata")
    raise HysterError(f"{file.path}: cannot be read as a MATLAB file. Is it cut short?")


def _loaded(content: bytes) -> dict[str, Any] | None:
    from scipy.io import loadmat

    try:
        return dict(loadmat(io.BytesIO(content), variable_names=["ETdata"], simplify_cells=True))
    except NotImplementedError:  # MATLAB 7.3, which these files are not
        return {}
    except Exception:  # a damaged file raises nearly anything
        return None


def _read(file: InputFile) -> Contents:
    recording = _recording(file)
    try:
        microseconds, _, _, x, y, coded = np.atleast_2d(np.asarray(recording["pos"], dtype=float)).T
        stated = float(recording.get("sampFreq", 0))
    except (KeyError, IndexError, TypeError, ValueError):
        raise HysterError(
            f"{file.path}: ETdata.pos must have six columns: time, two pupil sizes, x, y, label."
        ) from None
    if (odd := ~np.isin(coded, [0, *_EVENTS]) & ~np.isnan(coded)).any():
        raise HysterError(f"{file.path}: sample {odd.argmax()} has the label {coded[odd][0]:g}. Labels are 1 to 6.")
    position = np.column_stack([x, y])
    position[lost := ~np.isfinite(position).all(axis=1) | (position == 0).all(axis=1)] = np.nan
    file.note(lost.sum(), "sample", "at (0, 0), where the eye was lost. There it counts as not seen")

    frame = np.arange(len(position))
    fps, numbers = _timing(np.where(lost, np.nan, microseconds / 1e6))
    objects = Names(["", _OBJECT], np.ones(len(frame), dtype=np.int32))
    rows = Detections(frame, objects, position, lambda row: f"{file.path}: sample {row}", numbers)
    scene = build_scene(file, file.path.stem, rows, space="2d", fps=fps or max(stated, 0))

    known = np.flatnonzero(coded > 0)
    labels = []
    for keys in (np.zeros_like(known), coded[known].astype(np.int64)):
        (kinds,), starts, ends = runs([keys], known)
        for kind, start, end in zip(kinds.tolist(), starts.tolist(), ends.tolist(), strict=True):
            labels.append(Event(scene.name, _EVENTS.get(kind, LABELLED), _OBJECT if kind else "", "", start, end))
    return Contents([scene], labels)


def _timing(seconds: Floats) -> tuple[float | None, dict[str, Floats]]:
    """The rate that the times show, since some files state another; and the times, unless they are evenly spaced."""
    intervals = np.diff(seconds)
    if not (intervals > 0).any():
        return None, {}
    usual = float(np.median(intervals[intervals > 0]))
    uneven = (np.abs(intervals - usual) > _JITTER * usual).any()
    return float(f"{1 / usual:.3g}"), {"time": seconds - np.nanmin(seconds)} if uneven else {}


FORMAT = Format("Lund gaze", (".mat",), lambda file: _recording(file) is not None, _read, has_labels=True)
