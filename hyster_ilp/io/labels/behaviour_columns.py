"""A row for each frame and a column for each behaviour, with 1 where it happens and 0 where it does not."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Floats, changes
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import writing
from hyster_ilp.io.format import TABLES, Coding, Contents, Format, InputFile, Label
from hyster_ilp.io.labels import events_csv
from hyster_ilp.io.labels.roles import check_roles
from hyster_ilp.io.sheet import Sheet, top_rows
from hyster_ilp.io.table import Table, as_csv, find_columns, guarded, heading, tables_from
from hyster_ilp.io.tracks import track_columns
from hyster_ilp.scene.events import LABELLED, Events, coded_stretches
from hyster_ilp.scene.scene import Scene
from hyster_ilp.scene.stretches import Stretch, within

if TYPE_CHECKING:
    import polars as pl

_ROWS_AT_ONCE = 100_000
_ROLES = ("object", "other", "third")
_SYNONYMS = {name: events_csv.SYNONYMS[name] for name in ("scene", *_ROLES)} | {
    "frame": f"{track_columns.SYNONYMS['frame']} index unnamed_0",
    "time": track_columns.SYNONYMS["time"],
}
_ON, _OFF, _NOT_CODED = ["1", "true"], ["0", "false"], ["-1", "", "nan", "na", "n/a"]
_FLAG = re.compile(r"([01]|-1)([.,]0+)?|true|false|nan?|", re.IGNORECASE)
_REMARKS = re.compile(r"(remark|note|comment)s?")
_MOSTLY = 0.8  # of a column's first cells: the rest are faults, to be named
_BACKGROUND = "background"  # DeepEthogram's and daart's column for "none of the others"
_GAP = 1.5  # times the usual interval between rows


class _Layout(NamedTuple):
    columns: dict[str, str]  # the heading for each of our names
    events: dict[str, str]  # by heading, as they are spelt


def _layout(file: InputFile, titles: Sequence[str]) -> _Layout:
    headings = [heading(title) or "frame" * (index == 0) for index, title in enumerate(titles)]  # a data frame's index
    columns = find_columns(headings, _SYNONYMS, file.settings.columns)
    pairs = zip(headings, titles, strict=True)
    others = {name: title.lstrip("'") for name, title in pairs if name and name not in columns.values()}
    return _Layout(columns, {name: title for name, title in others.items() if not _REMARKS.fullmatch(name)})


def _sheet(file: InputFile) -> tuple[Sheet, _Layout] | None:
    """A header of words, over rows in which all but the known columns are flags."""
    if not file.mentions(r"[,;\t|] *\"?([01]([.,]0+)?|true|false)\"?[,;|\s]"):
        return None
    rows = list(top_rows(file.head))
    for header in rows:
        if len(header.cells) < 2 or not all(re.search(r"[^\W\d]", cell) for cell in header.cells[1:] if cell):
            continue
        layout, headings = _layout(file, header.cells), [header.headings[0] or "frame", *header.headings[1:]]
        below = [row.cells for row in rows if row.number > header.number and row.separator == header.separator]
        flags = [
            [cell for row in below for cell in row[at : at + 1]]
            for at, name in enumerate(headings)
            if name in layout.events
        ]
        is_timed = {"frame", "time"} & set(layout.columns) or not layout.columns  # or else it is about whole scenes
        if (
            is_timed
            and _are_flags(flags)
            and track_columns.lacking(track_columns.track_columns(headings, file.settings))
        ):
            return Sheet.under(file, header, headings), layout
    return None


def _are_flags(columns: Sequence[Sequence[str]]) -> bool:
    return any(map(any, columns)) and all(
        sum(bool(_FLAG.fullmatch(cell)) for cell in cells) >= _MOSTLY * len(cells) for cells in columns
    )


def _read(file: InputFile) -> Contents:
    found = _sheet(file)
    assert found
    sheet, layout = found
    sheet.refuse_cut_short(list(layout.events))
    return Contents(codings=_codings(sheet.whole(), layout))


def codings_in_frame(file: InputFile, frame: "pl.DataFrame") -> list[Coding] | None:
    """None if it is not such a table. `file` only lends the data frame a name and the settings."""
    import polars as pl

    layout = _layout(file, frame.columns)
    cells = pl.concat(table.cells for table in tables_from(file.path, frame))
    if {"start", "end"} & set(layout.events) or not _are_flags(
        [cells[name].head(100).to_list() for name in layout.events]
    ):
        return None
    return _codings(Table(file.path, cells, False), layout)


def _codings(table: Table, layout: _Layout) -> list[Coding]:
    columns, seconds = layout.columns, "frame" not in layout.columns and "time" in layout.columns
    if seconds:
        table.refuse_empty(columns["time"])
        moment = table.seconds(columns["time"]).to_numpy()
    else:
        moment = table.frames(columns["frame"]).to_numpy() if "frame" in columns else np.arange(len(table.cells))
    flags = {event: _flags(table, name) for name, event in layout.events.items()}
    on = {event: own for event, (own, _) in flags.items() if heading(event) not in (LABELLED, _BACKGROUND)}
    judged = [known for event, (_, known) in flags.items() if event in on]
    coded = np.logical_or.reduce(judged) if judged else np.ones(len(moment), dtype=bool)
    coded = flags[LABELLED][0] if LABELLED in flags else coded
    keys = [table.optional(columns.get(name)) for name in ("scene", *_ROLES)]
    groups: dict[tuple[str, ...], list[int]] = {}
    for row, key in enumerate(zip(*keys, strict=True)):
        groups.setdefault(key, []).append(row)

    scenes: dict[str, list[Label]] = {}
    for (scene, first, other, third), members in groups.items():
        rows = np.array(members)[np.argsort(moment[members], kind="stable")]
        if (twice := np.diff(moment[rows]) == 0).any():
            table.refuse_row(int(rows[twice.argmax() + 1]), "is a second row for its frame or time. Keep one.")
        for event, flag in {**on, LABELLED: coded}.items():
            for start, end in _runs(moment[rows], flag[rows]):
                label = Label(table.lines[int(rows[start])], event, start=moment[rows[start]], end=moment[rows[end]])
                label = label if event == LABELLED else label._replace(object=first, other=other, third=third)
                check_roles(table.path, label)
                scenes.setdefault(scene, []).append(label)
    return [Coding(table.path, (scene,) * bool(scene), labels, seconds) for scene, labels in scenes.items()]


def _flags(table: Table, name: str) -> tuple[Bools, Bools]:
    """Where the behaviour happens, and where anyone has said whether it does."""
    cells = table.text(name).str.to_lowercase()
    table.refuse_cell(~cells.is_in(_ON + _OFF + _NOT_CODED), name, "which is neither 0 nor 1. Correct it.")
    # A column that has no 0 was left empty where nothing happened.
    known = cells.is_in(_ON + _OFF + [""] * (not cells.is_in(_OFF).any()))
    return cells.is_in(_ON).to_numpy(), known.to_numpy()


def _runs(moment: Floats, flag: Bools) -> Iterator[tuple[int, int]]:
    """The first and last row of each run of the flag. Rows that are missing end one."""
    opens, intervals = changes(flag.astype(np.int64)), np.diff(moment)
    opens[1:] |= intervals > _GAP * np.median(intervals) if len(intervals) else False
    return zip(np.flatnonzero(opens & flag).tolist(), np.flatnonzero(np.roll(opens, -1) & flag).tolist(), strict=True)


def write_behaviour_columns(path: Path, events: Events, scenes: Sequence[Scene], names: Sequence[str]) -> None:
    """A row for each frame of the tracks, and for each set of objects that has an event. `names` are the columns."""
    roles = _ROLES[: max((len(event.objects) for event in events), default=0)]
    if clash := [name for name in names if heading(name) in ("scene", "frame", *_ROLES)]:
        raise HysterError(f"{path}: the event {clash[0]} has the name of another column. Rename the event.")
    by_scene = defaultdict(list)
    for event in events:
        by_scene[event.scene].append(event)
    with writing(path) as stream:
        stream.write(as_csv([["scene", "frame", *roles, *names]]))
        for scene in scenes:
            stream.writelines(_rows(scene, by_scene[scene.name], names, len(roles)))


def _rows(scene: Scene, events: Events, names: Sequence[str], roles: int) -> Iterator[str]:
    import polars as pl

    clock = scene.clock
    frames = np.arange(clock.first, clock.last + 1, round(clock.grain or clock.step))
    spans: dict[tuple[str, ...], dict[str, list[Stretch]]] = defaultdict(lambda: defaultdict(list))
    for event in events:
        if event.event != LABELLED:
            spans[event.objects][event.event].append((event.start, event.end))
    coded = coded_stretches(events).get(scene.name, [])
    all_casts = sorted(spans) or [()]
    each = max(_ROWS_AT_ONCE // len(frames), 1)  # a call to polars costs as much as thousands of rows
    for casts in (all_casts[start : start + each] for start in range(0, len(all_casts), each)):
        cells = [[guarded(name) or None for name in (scene.name, *cast, *[""] * (roles - len(cast)))] for cast in casts]
        which = np.arange(len(casts)).repeat(len(frames))
        scene_name, *objects = (pl.Series(own, dtype=pl.String).gather(which) for own in zip(*cells, strict=True))
        stretches = [spans[cast] | {LABELLED: coded} for cast in casts]
        flags = (np.concatenate([within(frames, own.get(name, ())) for own in stretches]) for name in names)
        columns = (scene_name, np.tile(frames, len(casts)), *objects, *(own.astype(np.int8) for own in flags))
        yield pl.DataFrame({str(at): column for at, column in enumerate(columns)}).write_csv(include_header=False)


FORMAT = Format("a column for each behaviour", TABLES, _sheet, _read, has_tracks=False, has_labels=True)
