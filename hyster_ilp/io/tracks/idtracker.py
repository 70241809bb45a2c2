"""idtracker.ai's `trajectories.csv`: a row for each frame, with a time if the rate is known, and `x1,y1,x2,y2,...`.

The columns of a lone animal are `trajectories1,trajectories2`. Under another file name, and with a time, the others
are read as any table of tracks is.
"""

from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Sheet, find_sheet
from hyster_ilp.io.timing import number_samples
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.rows import Detections, Names

_ALONE = ["trajectories1", "trajectories2"]
_TIMES = ("time", "seconds")


def _points(headings: Sequence[str]) -> list[str]:
    return [name for name in headings if name and name not in _TIMES]


def _sheet(file: InputFile) -> Sheet | None:
    is_named = file.path.stem == "trajectories" and file.settings.wide is not False

    def fits(headings: list[str]) -> bool:
        points = _points(headings)
        numbered = [f"{axis}{number + 1}" for number in range(len(points) // 2) for axis in "xy"]
        return points == _ALONE or (is_named and len(points) > 1 and points == numbered)

    return find_sheet(file, fits) if is_named or file.mentions(_ALONE[0]) else None


def _read(file: InputFile) -> Contents:
    import polars as pl

    sheet = _sheet(file)
    assert sheet
    points, time = _points(sheet.headings), [name for name in sheet.headings if name in _TIMES][:1]
    pieces = []
    for table in sheet.pieces(points):
        for name in time:
            table.refuse(table.seconds(name).is_null(), f"{name} is empty. Fill it in, or delete the row.")
        pieces.append(pl.DataFrame([table.lines, *map(table.numbers, points), *map(table.seconds, time)]))
    values, animals = pl.concat(pieces), len(points) // 2
    if not len(values):
        raise HysterError(f"{file.path}: has a header but no rows.")
    position = values.select(points).to_numpy().reshape(-1, 2)
    lost, line = np.isnan(position).any(axis=1), values[:, 0].to_numpy()
    file.note(lost.sum(), "row", "with no x and y. There the object counts as not seen")
    seconds = values[:, -1].to_numpy() if time else None
    names = Names.of([str(number + 1) for number in range(animals)])
    rows = Detections(
        np.repeat(np.arange(len(values)) if seconds is None else number_samples(seconds, None), animals),
        Names(names.values, np.tile(names.codes, len(values))),
        position,
        lambda row: f"{file.path}:{line[row // animals]}",
        {} if seconds is None else {"time": np.repeat(seconds, animals)},
    )
    return Contents([build_scene(file, file.path.stem, rows.without_positions(lost), space="2d")])


FORMAT = Format("idtracker.ai", TABLES, _sheet, _read)
