"""TrackMate's table of spots. Its header has four rows: the features' keys, names, short names and units.

A track there is a whole lineage, with several spots in a frame once a cell has divided. Each branch becomes an object:
track 7 divides into `7a` and `7b`, and `7a` into `7aa` and `7ab`.
"""

from collections import defaultdict
from dataclasses import replace
from itertools import groupby
from pathlib import Path
from string import ascii_lowercase
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Row, Sheet, find_sheet, is_number, top_rows
from hyster_ilp.io.table import Table
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.identities import identity
from hyster_ilp.io.tracks.rows import Detections, Names, in_unit, unit_named

if TYPE_CHECKING:
    import polars as pl

_SPOTS = ("id", "track_id", "position_x", "position_y", "frame")
_EDGES = ("spot_source_id", "spot_target_id")
_NO_FEATURES = (*_SPOTS, "label", "position_z", "position_t", "visibility", "manual_spot_color", "manual_color")
_SECONDS = {"ms": 0.001, "msec": 0.001, "s": 1, "sec": 1, "seconds": 1, "min": 60, "h": 3600, "hr": 3600, "hour": 3600}
_LONGEST_GAP = 3  # frames: a branch that has been gone for longer has ended, since TrackMate closes gaps of 2


def _sheet(file: InputFile, keys: tuple[str, ...] = _SPOTS) -> Sheet | None:
    return find_sheet(file, set(keys).issubset) if file.mentions(keys[-1]) and file.mentions(keys[1]) else None


def _is_spots(file: InputFile) -> bool:
    """A table of the user's own may have these columns too."""
    return file.mentions("quality") and not file.settings.columns.object and _sheet(file) is not None


def _table(file: InputFile, sheet: Sheet, keys: tuple[str, ...]) -> tuple[Table, dict[str, str]]:
    """The rows under the header, and each column's unit. Older versions have one header row, and no units."""
    more: list[Row] = []
    for row in top_rows(file.head):
        if row.number >= sheet.line and row.separator == sheet.separator:
            if len(more) == 3 or any(map(is_number, row.cells)):
                break
            more.append(row)
    units = {key: cell.strip("()") for row in more[-1:] for key, cell in zip(sheet.headings, row.cells, strict=False)}
    sheet = Sheet.under(file, more[-1], sheet.headings) if more else sheet
    sheet.refuse_cut_short(keys)
    return sheet.whole(), units


def _edges_file(path: Path) -> list[Path]:
    before, found, after = path.name.rpartition("spots")
    return [path.with_name(f"{before}edges{after}")] if found else []


def _read(file: InputFile) -> Contents:
    sheet = _sheet(file)
    assert sheet
    table, units = _table(file, sheet, _SPOTS)
    if not len(table.cells):
        raise HysterError(f"{file.path}: has a header but no rows.")
    has_depth = "position_z" in table.headings and table.numbers("position_z").drop_nulls().n_unique() > 1
    position = np.column_stack([table.numbers(f"position_{axis}").to_numpy() for axis in "xyz"[: 2 + has_depth]])
    if (lost := np.isnan(position).any(axis=1)).any():
        table.refuse_row(int(lost.argmax()), "the spot has no position. Fill it in, or delete the row.")
    frame = table.frames("frame").to_numpy()
    tracks = Names.of([identity(name, file.settings.keep) for name in table.text("track_id")])
    numbers = {name: own.to_numpy() for name in table.headings if (own := _feature(table, name)) is not None}
    if "position_t" in table.headings and (unit := _SECONDS.get(units.get("position_t", "").lower())):
        numbers["time"] = table.numbers("position_t").to_numpy() * unit

    edges = [replace(file, path=path) for path in _edges_file(file.path) if path.is_file()]
    linked = [(own, found) for own in edges if (found := _sheet(own, _EDGES))]
    if linked:
        source = _stated_sources(table, frame, _table(*linked[0], _EDGES)[0])
    else:
        source = _nearest_sources(frame, tracks.codes.astype(np.int64), position)
    objects, parents = _branches(frame, tracks, source, position)
    texts = {"parent": Names.of(parents), "lineage": tracks} if any(parents) else {}
    rows = Detections(frame, Names.of(objects), position, lambda row: f"{file.path}:{table.lines[row]}", numbers, texts)
    scene = build_scene(file, file.path.stem, rows, space=None)
    return Contents(
        [in_unit(scene, unit_named(units.get("position_x", "")))], companions=[own.path for own, _ in linked]
    )


def _feature(table: Table, name: str) -> "pl.Series | None":
    """TrackMate writes an infinite value where a ratio has none."""
    if name in _NO_FEATURES:
        return None
    values = table.cells[name].str.replace(",", ".", literal=True).cast(float, strict=False)
    return values.set(~values.is_finite().fill_null(False), None)


def _stated_sources(spots: Table, frame: Ints, edges: Table) -> Ints:
    """For each spot, the row of the one that it comes from, or -1. An edge may be stored either way round."""
    rows, source = {name: row for row, name in enumerate(spots.text("id"))}, np.full(len(frame), -1)
    for one, other in zip(*map(edges.text, _EDGES), strict=True):
        if one in rows and other in rows and frame[rows[one]] != frame[rows[other]]:
            earlier, later = sorted((rows[one], rows[other]), key=frame.__getitem__)
            source[later] = earlier
    return source


def _nearest_sources(frame: Ints, track: Ints, position: Floats) -> Ints:
    """The same with no edges. A track's branches go on to its nearest spots, and any left over come from a division."""
    from scipy.optimize import linear_sum_assignment

    source, order = np.full(len(frame), -1), np.lexsort([*position.T, frame, track])
    for _, own in groupby(order[track[order] > 0].tolist(), track.__getitem__):
        tips: list[int] = []
        for now, rows in groupby(own, frame.__getitem__):
            spots = list(rows)
            tips = [tip for tip in tips if now - frame[tip] <= _LONGEST_GAP] or tips
            if len(tips) == len(spots) == 1:
                source[spots[0]] = tips[0]
            elif tips:
                distance = np.linalg.norm(position[spots][:, None] - position[tips], axis=2)
                nearest, (matched, taken) = distance.argmin(axis=1), linear_sum_assignment(distance)
                nearest[matched] = taken
                source[spots] = np.take(tips, nearest)
            tips = [*sorted(set(tips) - set(source[spots].tolist())), *spots]
    return source


def _branches(frame: Ints, tracks: Names, source: Ints, position: Floats) -> tuple[list[str], list[str]]:
    """Each spot's object, and that object's parent. Where branches merge, one goes on and the other ends."""
    order = np.lexsort([*position.T[::-1], frame]).tolist()
    children = defaultdict(list)  # by source; a track's first spots are under its name
    for row in order:
        children[int(source[row]) if source[row] >= 0 else tracks.values[tracks.codes[row]]].append(row)
    objects, parents = [""] * len(frame), [""] * len(frame)
    for row in order:
        if track := tracks.values[tracks.codes[row]]:
            before = int(source[row])
            name, parent = (objects[before], parents[before]) if before >= 0 else (track, "")
            if len(sisters := children[before if before >= 0 else track]) > 1:
                laps, letter = divmod(sisters.index(row), len(ascii_lowercase))
                name, parent = f"{name}{ascii_lowercase[letter]}{laps or ''}", name * (before >= 0)
            objects[row], parents[row] = name, parent
    return objects, parents


FORMAT = Format("TrackMate", TABLES, _is_spots, _read, companions=_edges_file)
