"""Tracks in a table with a header: our `scene,frame,object,x,y`, and others like it."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import replace
from functools import cached_property
from typing import TYPE_CHECKING

import numpy as np

from hyster_ilp.base.arrays import Floats, Ints
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.sheet import Sheet, find_sheet, nearest_header
from hyster_ilp.io.table import LINE, Table, heading, tables_from
from hyster_ilp.io.timing import number_samples
from hyster_ilp.io.tracks.building import build_scene, vetted
from hyster_ilp.io.tracks.keypoints import KEYPOINT, by_animal, has_axis_rows, with_axis_columns
from hyster_ilp.io.tracks.pairs import as_long
from hyster_ilp.io.tracks.periods import by_period, refuse_restarts
from hyster_ilp.io.tracks.placeholders import without_placeholders
from hyster_ilp.io.tracks.rows import OF_THE_SCENE, Detections, Names, common_step, natural
from hyster_ilp.io.tracks.table_values import TableValues, table_values
from hyster_ilp.io.tracks.track_columns import BOX, lacking, pairs_in, refuse_lacking, track_columns
from hyster_ilp.scene.geography import origin_of, to_metres
from hyster_ilp.scene.scene import Scene

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 100_000  # of the scenes that a stream gives together


def _sheet(file: InputFile) -> Sheet | None:
    def fits(headings: Sequence[str]) -> bool:
        return not lacking(track_columns(headings, file.settings)) or bool(pairs_in(headings, file.settings))

    return find_sheet(file, fits)


def read_tracks_csv(file: InputFile) -> Contents:
    return Contents(list(_scenes_in_file(file)))


def stream_tracks_csv(file: InputFile) -> Iterator[Contents]:
    """The same scenes in the same order, a few at a time."""
    scenes, rows = [], 0
    for scene in _scenes_in_file(file):
        scenes.append(scene)
        rows += sum(len(world.time) + 1 for world in (scene, *scene.variants.values()))
        if rows >= _ROWS_AT_ONCE:
            yield Contents(scenes)
            scenes, rows = [], 0
    if scenes:
        yield Contents(scenes)


def _scenes_in_file(file: InputFile) -> Iterator[Scene]:
    sheet = _sheet(file)
    if sheet is None:
        refuse_header(file, named=True)
    assert sheet
    refuse_lacking(f"{file.path}:{sheet.line - 1}", sheet.headings, file.settings)
    columns = track_columns(sheet.headings, file.settings)
    needed = [title for name, title in columns.items() if name in ("frame", "object", "x", "y", *BOX)]
    if pairs := pairs_in(sheet.headings, file.settings):
        needed += [title for own in pairs.objects.values() for title in own.values()]
    needed = ["position"] if has_axis_rows(sheet.headings) else needed
    return scenes_in_tables(file, lambda: _with_x_and_y(file, sheet.headings, sheet.pieces(needed)), file.path.stem)


def _with_x_and_y(file: InputFile, headings: Sequence[str], tables: Iterable[Table]) -> Iterable[Table]:
    """Tables of other shapes are brought to this one."""
    if pairs := pairs_in(headings, file.settings):
        return as_long(tables, pairs)
    return with_axis_columns(tables) if has_axis_rows(headings) else tables


def refuse_header(file: InputFile, named: bool) -> None:
    """Say which column is missing, if the file was named as tracks or looks meant as tracks."""
    if named and not file.head.strip():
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
    return list(scenes_in_tables(file, lambda: _with_x_and_y(file, headings, tables_from(file.path, frame)), name))


def scenes_in_tables(file: InputFile, pieces: Callable[[], Iterable[Table]], default: str) -> Iterator[Scene]:
    """The scenes in the order of their names. `default` names the scene if no column does."""
    with table_values(file, pieces) as values:
        builder = _Builder(file, values)
        if not values.layout.is_ours:
            file.note_spellings(values.texts.get("scene", ()), "scene")
            file.note_spellings(values.texts.get("object", ()), "object")
        for code in sorted(values.store.scenes(), key=lambda code: natural(values.text("scene", code))):
            for scene in builder.scenes(code, values.text("scene", code) or default):
                yield scene if values.layout.is_ours else vetted(file, scene)


class _Builder:
    """Makes the scenes of one table, each from its own rows and from what holds for the whole table."""

    def __init__(self, file: InputFile, values: TableValues) -> None:
        self._file, self._values, self._layout = file, values, values.layout
        self._has_frames = "frame" in self._layout.columns
        self._stated = [
            name
            for name, form in OF_THE_SCENE.items()
            if name in values.texts and all(re.fullmatch(form, value) for value in values.texts[name] if value)
        ]
        # Radians may run past one turn, but those that pass two and stop short of 57 are degrees.
        is_bare = self._layout.columns.get("heading") == "heading" and not file.settings.columns.heading
        self._in_degrees = is_bare and not self._layout.is_ours and 4 * np.pi < values.widest_heading <= 360
        remark = "whose heading is read as degrees. If it is radians, add read.columns.heading=heading"
        file.note(self._in_degrees, "table", remark)

    def scenes(self, code: int, name: str) -> list[Scene]:
        """One scene with its roll-outs, or one for each period."""
        rows = self._rows(code)
        if "roll_out" not in rows.texts:
            periods = [(name, rows)] if self._layout.is_ours else by_period(name, rows, self._moments(rows))
            return [self._scene(*period) for period in periods]
        scene = None
        kinds, codes = rows.texts["roll_out"]
        for kind, variant in ((kind, rows.take(np.flatnonzero(codes == index))) for index, kind in enumerate(kinds)):
            if not len(variant.frame):
                continue
            if not kind:
                scene = self._scene(name, variant)
            elif scene and (kind == "future" or kind.startswith("without ")):
                scene = replace(scene, variants={**scene.variants, kind: self._scene(name, variant)})
            else:
                raise HysterError(
                    f"{variant.place(0)}: roll_out must be empty in the scene's own rows, "
                    "and else future or without NAME."
                )
        assert scene
        return [scene]

    def _rows(self, code: int) -> Detections:
        values, path = self._values, self._file.path
        numbers = values.store.rows_of(code)
        line = numbers.pop(LINE)
        texts = {name: values.names(name, numbers.pop(name)) for name in list(numbers) if name in values.texts}
        if self._in_degrees:
            numbers["heading"] = np.radians(numbers["heading"])
        return Detections(
            numbers.pop("frame") if self._has_frames else np.zeros(len(line), dtype=np.int64),
            texts.pop("object", Names([""], np.zeros(len(line), dtype=np.int32))),
            np.column_stack([numbers.pop(axis) for axis in "xyz" if axis in numbers]),
            lambda row: f"{path}:{line[row]}",
            numbers,
            texts,
        )

    def _moments(self, rows: Detections) -> Ints | Floats:
        return rows.frame if self._has_frames else rows.numbers["time"]

    def _scene(self, name: str, rows: Detections) -> Scene:
        file, layout = self._file, self._layout
        facts = {key: rows.texts[key].values[-1].replace(",", ".") for key in self._stated}
        rows = replace(
            rows, texts={key: column for key, column in rows.texts.items() if key not in (*facts, "roll_out")}
        )
        rows, landmarks = _without_landmarks(_flattened(rows))
        if KEYPOINT in layout.columns:
            rows = by_animal(file, rows, self._moments(rows))
        elif "object" not in layout.columns:
            rows = self._as_one_object(rows)
        if not self._has_frames:
            refuse_restarts(rows, rows.numbers["time"])
            owner = rows.objects.codes.astype(np.int64) if rows.objects.codes.all() else None
            rows = replace(rows, frame=number_samples(rows.numbers["time"], owner))
        if not layout.is_ours:
            unseen = ~rows.seen & (rows.objects.codes > 0)
            file.note(unseen.sum(), "row", "with no x and y. There the object counts as not seen")
            rows = without_placeholders(file, rows)

        origin = None
        if stated := re.fullmatch(OF_THE_SCENE["geographic_origin"], facts.get("geographic_origin", "")):
            origin = float(stated[1]), float(stated[2])
        elif layout.is_geographic and rows.seen.any():
            origin = origin_of(rows.position[rows.seen, :2])
            rows = replace(
                rows, position=np.column_stack([to_metres(rows.position[:, :2], origin), rows.position[:, 2:]])
            )
            landmarks = {
                key: tuple(to_metres(np.array([place[:2]]), origin)[0].tolist()) for key, place in landmarks.items()
            }
        # A scene too short to show its own step takes the step that all the table's scenes fit.
        is_short = self._has_frames and ((rows.frame == rows.frame.min()) | (rows.frame == rows.frame.max())).all()
        scene = build_scene(
            file,
            name,
            rows,
            space=facts.get("space") or ("3d" if layout.is_geographic else None),
            fps=float(facts.get("fps") or 0) if self._has_frames else None,
            step=int(facts.get("frame_step") or 0) or (self._shared_step if is_short else None),
            zero=int(facts.get("frames_from") or self._counts_from_one),
            vet=False,  # until the rows have been freed
        )
        return replace(scene, landmarks=landmarks, origin=origin, unit=facts.get("unit") or layout.unit or scene.unit)

    @property
    def _counts_from_one(self) -> bool:
        first = self._values.first_frame
        return first == 1 or (self._layout.columns.get("left") == "bb_left" and 0 < first < np.inf)  # as MOT does

    @cached_property
    def _shared_step(self) -> int:
        store = self._values.store
        return common_step(store.rows_of(code, ["frame"])["frame"] for code in store.scenes())

    def _as_one_object(self, rows: Detections) -> Detections:
        """A table with no column for the object follows a single one, unless it has two rows for some moment."""
        if len(np.unique(self._moments(rows))) == len(rows.frame):
            return replace(rows, objects=Names(["", "1"], np.ones(len(rows.frame), dtype=np.int32)))
        remark = "with no column for the object. If there is one, name it with read.columns.object=NAME"
        self._file.note(1, "scene", remark)
        return rows


def _flattened(rows: Detections) -> Detections:
    """The rows with a z only if they have one."""
    if rows.position.shape[1] < 3:
        return rows
    flat = np.isnan(rows.position[:, 2])
    if flat.all():
        return replace(rows, position=rows.position[:, :2])
    if (odd := flat == rows.seen).any():
        raise HysterError(
            f"{rows.place(int(odd.argmax()))}: only one of x and z has a value. Fill in both, or neither."
        )
    return rows


def _without_landmarks(rows: Detections) -> tuple[Detections, dict[str, tuple[float, ...]]]:
    """The rows of objects, and the places in the rows that have a `landmark` instead."""
    if "landmark" not in rows.texts:
        return rows, {}
    names, codes = rows.texts["landmark"]
    marked = (codes > 0) & rows.seen
    if rows.objects.codes[marked].any() or marked.sum() != len(names) - 1:
        return rows, {}  # the column means something else
    places = {names[codes[row]]: tuple(rows.position[row].tolist()) for row in np.flatnonzero(marked)}
    return rows.without_positions(marked), places


FORMAT = Format("tracks CSV", TABLES, _sheet, read_tracks_csv, stream=stream_tracks_csv)
