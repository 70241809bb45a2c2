"""DeepLabCut's table: a column for each scorer, individual if there are several, body part and coordinate.

In CSV each of those levels is a header row. The H5 file is the same table as pandas stores it.
"""

import re
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io import hdf5
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Row, Sheet, top_rows
from hyster_ilp.io.table import heading
from hyster_ilp.io.tracks.poses import ONLY_ANIMAL, Bodies, scene_of_bodies, training_frames

Column = tuple[str, str, str]  # an animal, a body part and a coordinate
_COORDS = {"x": "x", "y": "y", "z": "z", "likelihood": "confidence"}
_ADVICE = "Use the file that analyze_videos wrote."
_PICTURE = re.compile(r"labeled-data|\.(png|jpe?g|tiff?)\b")  # names a row of hand-placed points


def _header(file: InputFile) -> dict[str, Row] | None:
    if not file.mentions("coords"):
        return None
    rows: dict[str, Row] = {}
    for row in top_rows(file.head):
        if len(row.cells) > 2:
            rows[heading(row.cells[0])] = row
        if {"bodyparts", "coords"} <= set(rows):
            return rows
    return None


def _check(place: str, columns: Sequence[Column]) -> None:
    known = set(columns)
    complete = all((animal, part, axis) in known for animal, part, _ in columns for axis in "xy")
    if not (columns and complete and all(all(column) and column[2] in _COORDS for column in columns)):
        raise HysterError(f"{place}: each body part needs its name above an x, a y and perhaps a likelihood. {_ADVICE}")


def _bodies(columns: Sequence[Column], values: Iterable[Floats]) -> Bodies:
    bodies: Bodies = defaultdict(lambda: defaultdict(dict))
    for (animal, part, coord), column in zip(columns, values, strict=True):
        bodies[animal][part][_COORDS[coord]] = column
    return bodies


def _read_csv(file: InputFile) -> Contents:
    import polars as pl

    header = _header(file)
    assert header
    last = header["coords"]
    if _PICTURE.search(file.head[last.end :].partition("\n")[0]):
        raise training_frames(file, _ADVICE)
    coords = last.headings[1:]
    while coords and not coords[-1]:
        coords.pop()
    animals = header["individuals"].cells[1:] if "individuals" in header else [ONLY_ANIMAL] * len(coords)
    columns = list(zip(animals, header["bodyparts"].headings[1:], coords, strict=False))
    _check(f"{file.path}:{last.number}", columns if len(columns) == len(coords) else [])
    headings = ["_".join(column) for column in columns]
    values = pl.concat(
        [
            pl.DataFrame([table.lines.alias("line"), table.frames("frame"), *map(table.numbers, headings)])
            for table in Sheet.under(file, last, ["frame", *headings]).pieces(headings)
        ],
        rechunk=False,
    )
    if not len(values):
        raise HysterError(f"{file.path}: has a header but no rows.")
    bodies = _bodies(columns, (values.drop_in_place(name).to_numpy(writable=True) for name in headings))
    frame, line = values["frame"].to_numpy(), values["line"].to_numpy()
    return Contents([scene_of_bodies(file, file.path.stem, frame, bodies, lambda row: f"{file.path}:{line[row]}")])


def _table_key(file: InputFile) -> str | None:
    """The data frame that has DeepLabCut's levels. Its key differs between versions."""
    if not hdf5.is_hdf5(file):
        return None
    with hdf5.opened(file) as root:
        for key, group in root.items():
            described = " ".join(str(group.attrs.get(name, "")) for name in ("info", "pandas_type")) if group else ""
            if "frame" in described and ("bodyparts" in described or "bodyparts" in _level_names(group)):
                return str(key)
    return None


def _level_names(group: hdf5.Node) -> list[str]:
    return [hdf5.text(group[name].attrs.get("name", "")) for name in group if name.startswith("axis0_level")]


def _read_h5(file: InputFile) -> Contents:
    key = _table_key(file)
    with hdf5.opened(file, "DeepLabCut's table") as root:
        index, names, values = (_as_table if "table" in root[key] else _as_fixed)(file, root[key])
        if index is None or index.dtype.kind not in "iu":
            raise training_frames(file, _ADVICE)
        columns = [(str(name[1]) if len(name) > 3 else ONLY_ANIMAL, heading(str(name[-2])), name[-1]) for name in names]
        _check(str(file.path), columns if len(set(columns)) == len(columns) else [])
        bodies = _bodies(columns, (np.array(column, dtype=float).reshape(len(index)) for column in values))
    return Contents([scene_of_bodies(file, file.path.stem, index.astype(np.int64), bodies)])


Stored = tuple[np.ndarray | None, list[tuple[str, ...]], list[Floats]]  # the rows' index; the columns' names and values


def _as_table(file: InputFile, group: hdf5.Node) -> Stored:
    """pandas' `table` format has one array of records, with a field for the columns of each type."""
    records, names, values = hdf5.values(file, group["table"]), [], []
    for field in records.dtype.names:
        if field.startswith("values_block"):
            try:
                names += hdf5.tuples_in_pickle(bytes(group["table"].attrs[f"{field}_kind"]))
            except ValueError:
                raise HysterError(
                    f"{file.path}: its columns' names are a pickle of more than text, and pickles are never run. "
                    "Export it as CSV."
                ) from None
            values += list(records[field].T)
    return records["index"] if "index" in records.dtype.names else None, names, values


def _as_fixed(file: InputFile, group: hdf5.Node) -> Stored:
    """pandas' `fixed` format has an array for the columns of each type, and each level's names and codes."""
    names: list[tuple[str, ...]] = []
    values: list[Floats] = []
    blocks = [f"block{number}" for number in range(min(int(group.attrs["nblocks"]), len(group)))]
    hdf5.check_arrays(file, *(group[f"{block}_values"] for block in blocks))
    for block in blocks:
        levels = (
            np.take(
                hdf5.texts(file, group[f"{block}_items_level{level}"]),
                hdf5.values(file, group[f"{block}_items_label{level}"]),
            ).tolist()
            for level in range(len(_level_names(group)))
        )
        names += zip(*levels, strict=True)
        if (stored := group[f"{block}_values"]).dtype.kind not in "fiu":
            raise HysterError(f"{file.path}: its values are a pickle, and pickles are never run. Export it as CSV.")
        values += list(stored[()].T)
    return hdf5.values(file, group["axis1"]) if "axis1" in group else None, names, values


FORMAT = Format("DeepLabCut", TABLES, _header, _read_csv)
H5_FORMAT = Format("DeepLabCut H5", hdf5.HDF5, _table_key, _read_h5)
