"""SimBA's CSV: an x, a y and a `p` for each body part, then any features, then any behaviours as 0 or 1."""

import re
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from hyster_ilp.base.arrays import Floats, runs
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Sheet, find_sheet
from hyster_ilp.io.table import LINE
from hyster_ilp.io.tracks.pairs import animals_and_parts
from hyster_ilp.io.tracks.poses import Bodies, scene_of_bodies
from hyster_ilp.scene.events import LABELLED, Event

_INDEX = ("", "scorer", "unnamed_0", "index")  # what pandas has left above the frames
_COORDS = {"x": "x", "y": "y", "p": "confidence"}
_LAST_FEATURE = re.compile(r"low_prob_detections.*")


def _parts(headings: Sequence[str]) -> list[str]:
    """Those at the start of the row."""
    parts: list[str] = []
    for start in range(headings[0] in _INDEX, len(headings), len(_COORDS)):
        part = headings[start].removesuffix("_x")
        if list(headings[start : start + len(_COORDS)]) != [f"{part}_{coord}" for coord in _COORDS]:
            break
        parts.append(part)
    return parts


def _sheet(file: InputFile) -> Sheet | None:
    is_possible = file.mentions(r"[_\s]p\b") and not (file.settings.columns.x or file.settings.columns.object)
    return find_sheet(file, lambda headings: _parts(headings) and "x" not in headings) if is_possible else None


def _behaviours(others: Sequence[str]) -> Sequence[str]:
    """The columns that may be a person's labels. One with a probability is a classifier's."""
    last = max((index for index, name in enumerate(others) if _LAST_FEATURE.fullmatch(name)), default=-1)
    return [name for name in others[last + 1 :] if name not in ("", "frame") and f"probability_{name}" not in others]


def _is_flag(values: Floats) -> bool:
    known = values[~np.isnan(values)]
    return bool(len(known) and np.isin(known, (0, 1)).all())


def _read(file: InputFile) -> Contents:
    import polars as pl

    sheet = _sheet(file)
    assert sheet
    parts, has_index = _parts(sheet.headings), sheet.headings[0] in _INDEX
    poses = [f"{part}_{coord}" for part in parts for coord in _COORDS]
    others = sheet.headings[has_index + len(poses) :]
    behaviours = _behaviours(others)
    wanted = {*poses, *behaviours}
    kept = [name if name in wanted else "" for name in sheet.headings]
    sheet = replace(sheet, headings=["frame", *kept[1:]] if has_index else kept)
    values = pl.concat(
        pl.DataFrame(
            [
                table.lines,
                *([table.frames("frame")] if has_index else []),
                *map(table.numbers, poses),
                *(table.text(name).cast(float, strict=False) for name in behaviours),
            ]
        )
        for table in sheet.pieces(poses)
    )
    if not len(values):
        raise HysterError(f"{file.path}: has a header but no rows.")
    frame, line = values["frame"].to_numpy() if has_index else np.arange(len(values)), values[LINE].to_numpy()
    bodies: Bodies = defaultdict(dict)
    for name, (animal, part) in animals_and_parts(parts).items():
        bodies[animal][part] = {ours: values[f"{name}_{own}"].to_numpy(writable=True) for own, ours in _COORDS.items()}
    scene = scene_of_bodies(file, file.path.stem, frame, bodies, lambda row: f"{file.path}:{line[row]}")

    flags = {name: own for name in behaviours if _is_flag(own := values[name].to_numpy())}
    labels = [Event(scene.name, LABELLED, "", "", scene.clock.first, scene.clock.last)] * bool(flags)
    for name, column in flags.items():
        _, starts, ends = runs([np.zeros(np.count_nonzero(column == 1), dtype=np.int64)], frame[column == 1])
        labels += [Event(scene.name, name, "", "", *span) for span in zip(starts.tolist(), ends.tolist(), strict=True)]
    return Contents([scene], labels)


FORMAT = Format("SimBA", TABLES, _sheet, _read, has_labels=True)
