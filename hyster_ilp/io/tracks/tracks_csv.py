"""Tracks in a table with a header: our `scene,frame,object,x,y`, and others like it."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import replace
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints, changes
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Sheet, find_sheet, nearest_header
from hyster_ilp.io.table import LINE, NOT_A_NUMBER, Table, as_text, heading, tables_from
from hyster_ilp.io.timing import number_samples
from hyster_ilp.io.tracks.detections import MEASURED, NUMERIC, Detections, Names, build_scene, common_step
from hyster_ilp.io.tracks.placeholders import without_placeholders
from hyster_ilp.io.tracks.track_columns import BOX, lacking, refuse_lacking, track_columns
from hyster_ilp.scene.scene import SPACES, Scene

if TYPE_CHECKING:
    import polars as pl

FUTURE, WITHOUT = "future", "without "  # in the column roll_out
_AS_WE_WRITE = r"^$|^-?\d+(\.\d+|(\.\d+)?e[-+]?\d+)$"  # numbers; text like that we put behind an apostrophe
_OF_THE_SCENE = ("space", "fps", "frame_step")


def _sheet(file: InputFile) -> Sheet | None:
    return find_sheet(file, lambda headings: not lacking(track_columns(headings, file.settings)))


def read_tracks_csv(file: InputFile) -> Contents:
    sheet = _sheet(file)
    if sheet is None:
        refuse_header(file, named=True)
    assert sheet
    columns = track_columns(sheet.headings, file.settings)
    refuse_lacking(f"{file.path}:{sheet.line - 1}", sheet.headings, file.settings)
    sheet.refuse_cut_short([own for name, own in columns.items() if name in ("frame", "object", "x", "y", *BOX)])
    return Contents(_scenes(file, sheet.pieces(), columns, file.path.stem))


def refuse_header(file: InputFile, named: bool) -> None:
    """Say which column is missing, if the file was named as tracks or looks meant as tracks."""
    if named and not file.text.strip():
        raise HysterError(f"{file.path}: is empty, and so has no columns. Export it again.")
    header = nearest_header(file, lambda headings: len(track_columns(headings, file.settings)))
    headings = header.headings if header else []
    columns = track_columns(headings, file.settings)
    if named or (len(lacking(columns)) == 1 and {"x", "y", *BOX} & set(columns)):
        refuse_lacking(f"{file.path}:{header.number if header else 1}", headings, file.settings)


def scenes_in_frame(file: InputFile, frame: "pl.DataFrame", name: str) -> list[Scene]:
    """`file` only lends the data frame the settings, and a name for messages."""
    headings = list(map(heading, frame.columns))
    refuse_lacking(str(file.path), headings, file.settings)
    return _scenes(file, tables_from(file.path, frame), track_columns(headings, file.settings), name)


def _scenes(file: InputFile, tables: Iterable[Table], columns: dict[str, str], default: str) -> list[Scene]:
    """`columns` has the heading for each of our names, and `default` names the scene if no column does."""
    import polars as pl

    values = pl.concat([_values(file, table, columns) for table in tables], rechunk=False)
    if values.is_empty():
        raise HysterError(f"{file.path}: has a header but no rows.")
    values = values.with_columns(_measured(file, values))
    texts = {name: _names(values[name]) for name, kind in values.schema.items() if kind == pl.Categorical}
    numbers = {name: values.drop_in_place(name).to_numpy() for name in values.columns if name not in texts}
    del values
    stated = {name: texts.pop(name) for name in _OF_THE_SCENE if name in texts and _is_stated(name, texts[name])}
    line = numbers.pop(LINE)
    blank = Names([""], np.zeros(len(line), dtype=np.int32))
    scene, world = texts.pop("scene", blank), texts.pop("roll_out", blank)
    rows = Detections(
        numbers.pop("frame", np.zeros(len(line), dtype=np.int64)),
        texts.pop("object", blank),
        np.column_stack([numbers.pop(axis) for axis in "xyz" if axis in numbers]),
        lambda row: f"{file.path}:{line[row]}",
        numbers,
        texts,
    )
    _note_doubts(file, rows)
    file.note_spellings(scene.values, "scene")
    file.note_spellings(rows.objects.values, "object")

    groups = list(_grouped(scene, world))
    shared = common_step(rows.frame[group] for group in groups)
    scenes: dict[str, Scene] = {}
    for group in groups:
        own = _untangled(rows.take(group) if len(groups) > 1 else rows, numbered="frame" in columns)
        if "object" not in columns:
            own = _as_one_object(file, own)
        if "space" not in stated:  # which we write, and we write no placeholders
            own = without_placeholders(file, own)
        facts = {name: column.values[column.codes[group].max()].replace(",", ".") for name, column in stated.items()}
        # A scene too short to show its own step takes the step that all the file's scenes fit.
        short = "frame" in columns and np.isin(own.frame, (own.frame.min(), own.frame.max())).all()
        built = build_scene(
            file,
            scene.values[scene.codes[group[0]]] or default,
            own,
            space=facts.get("space") or None,
            fps=float(facts.get("fps") or 0) if "frame" in columns else None,
            step=int(facts.get("frame_step") or 0) or (shared if short else None),
        )
        _add(scenes, built, world.values[world.codes[group[0]]], own.place(0))
    return list(scenes.values())


def _values(file: InputFile, table: Table, columns: dict[str, str]) -> "pl.DataFrame":
    """A piece of the table under our names, with its numbers read. Text is still as the file has it."""
    import polars as pl

    values = {LINE: table.lines}
    taken = set(columns.values())
    for name, own in [*columns.items(), *((own, own) for own in table.headings if own not in {*taken, *columns})]:
        if name == "frame":
            values[name] = table.frames(own)
        elif name == "time":
            values[name] = table.seconds(own)
            if "frame" not in columns:
                table.refuse(values[name].is_null(), f"{own} is empty. Fill it in, or delete the row.")
        elif name in ("x", "y", "z", "heading_degrees", *BOX) or NUMERIC.fullmatch(name):
            values[name] = table.numbers(own)
        else:
            values[name] = table.cells[own].cast(pl.Categorical)
    if "scene" in columns:
        table.names(columns["scene"])
    if "heading_degrees" in values:
        values.setdefault("heading", values.pop("heading_degrees") * (np.pi / 180))
    for axis, size, low, high in (("x", "width", "left", "right"), ("y", "height", "top", "bottom")):
        if low in values and high in values:
            values.setdefault(size, (values[high] - values[low]).abs())
            values.setdefault(axis, (values[high] + values[low]) / 2)
        elif axis not in values:
            values[axis] = values[low] + values[size] / 2
    table.refuse(
        values["x"].is_null() != values["y"].is_null(),
        "only one of x and y has a value. Is the row cut short? Fill in both, or neither.",
    )
    return pl.DataFrame({name: column for name, column in values.items() if name not in BOX})


def _measured(file: InputFile, values: "pl.DataFrame") -> Iterator["pl.Series"]:
    """The other columns that hold measurements: fractions that change along a track are no attribute."""
    import polars as pl

    keys = [name for name in ("scene", "roll_out", "object") if name in values.columns]
    for name, kind in values.schema.items():
        if kind != pl.Categorical or name in (*keys, *_OF_THE_SCENE):
            continue
        distinct = values[name].unique().cast(pl.String)
        parsed = _floats(distinct)
        words = ~parsed.is_finite().fill_null(False) & ~distinct.str.to_lowercase().is_in(NOT_A_NUMBER)
        if MEASURED.fullmatch(name) and parsed.is_not_null().any():
            yield Table(file.path, values.select(LINE, pl.col(name).cast(pl.String)), True).numbers(name)
        elif "space" in values.columns and parsed.is_not_null().any() and distinct.str.contains(_AS_WE_WRITE).all():
            yield _floats(values[name].cast(pl.String))
        elif not words.any() and (parsed % 1 > 0).any():
            column = _floats(values[name].cast(pl.String))
            changing = pl.col(name).min() != pl.col(name).max()
            if values.select(*keys, column).select((changing.over(keys) if keys else changing).any()).item():
                yield column


def _floats(text: "pl.Series") -> "pl.Series":
    return text.str.replace(",", ".").str.replace("\N{MINUS SIGN}", "-").cast(float, strict=False).fill_nan(None)


def _names(column: "pl.Series") -> Names:
    import polars as pl

    raw = Names.of_series(column)
    return raw.renamed(as_text(pl.Series(raw.values)).to_list())


def _is_stated(name: str, column: Names) -> bool:
    """A column of one of these names that holds anything else is an attribute."""
    form = {"space": "|".join(SPACES), "fps": r"\d+([.,]\d+)?(e-\d+)?", "frame_step": r"\d{1,15}"}[name]
    return all(re.fullmatch(form, value) for value in column.values[1:])


def _note_doubts(file: InputFile, rows: Detections) -> None:
    unseen = ~rows.seen & (rows.objects.codes > 0)
    file.note(unseen.sum(), "row", "with no x and y. There the object counts as not seen")
    if "heading" in rows.numbers:
        beyond = np.abs(rows.numbers["heading"]) > 4 * np.pi
        file.note(beyond.sum(), "heading", "of many turns. If these are degrees, name the column heading_degrees")


def _grouped(scene: Names, world: Names) -> Iterator[Ints]:
    """The rows of each scene, and after it those of each of its roll-outs."""
    key = scene.codes.astype(np.int64) * len(world.values) + world.codes
    order = np.argsort(key, kind="stable")
    yield from np.split(order, np.flatnonzero(changes(key[order]))[1:])


def _untangled(rows: Detections, numbered: bool) -> Detections:
    """One scene's rows with frames, a z only if they have one, and no name where the tracker gave none."""
    names, codes = rows.objects
    if codes.any() and (nameless := rows.seen & (codes == 0)).any():
        raise HysterError(f"{rows.place(int(nameless.argmax()))}: object is empty. Name it, or delete the row.")
    if "-1" in names:
        untracked = codes == names.index("-1")
        moments = (rows.frame if numbered else rows.numbers["time"])[untracked]
        if len(np.unique(moments)) < len(moments):  # or else it may be one object's name
            rows = replace(rows, objects=Names(names, np.where(untracked, 0, codes)))
    position: Floats = rows.position
    if position.shape[1] == 3:
        flat = np.isnan(position[:, 2])
        if flat.all():
            rows = replace(rows, position=position[:, :2])
        elif (odd := flat == rows.seen).any():
            raise HysterError(
                f"{rows.place(int(odd.argmax()))}: only one of x and z has a value. Fill in both, or neither."
            )
    if numbered:
        return rows
    owner = rows.objects.codes.astype(np.int64) if rows.objects.codes.all() else None
    return replace(rows, frame=number_samples(rows.numbers["time"], owner))


def _as_one_object(file: InputFile, rows: Detections) -> Detections:
    """A table with no column for the object follows a single one, unless it has two rows for some frame."""
    if len(np.unique(rows.frame)) == len(rows.frame):
        return replace(rows, objects=Names(["", "1"], np.ones(len(rows.frame), dtype=np.int32)))
    file.note(1, "scene", "with no column for the object. If there is one, name it with read.columns.object=NAME")
    return rows


def _add(scenes: dict[str, Scene], built: Scene, roll_out: str, place: str) -> None:
    scene = scenes.get(built.name)
    if not roll_out:
        scenes[built.name] = built
    elif scene and roll_out == FUTURE:
        scenes[built.name] = replace(scene, future=built)
    elif scene and roll_out.startswith(WITHOUT):
        scenes[built.name] = replace(scene, without={**scene.without, roll_out.removeprefix(WITHOUT): built})
    else:
        raise HysterError(f"{place}: roll_out must be empty in the scene's own rows, and else future or without NAME.")


FORMAT = Format("tracks CSV", TABLES, _sheet, read_tracks_csv)
