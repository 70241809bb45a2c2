"""Events and labels: `scene,event,object,other,start,end`, and `third` if need be, in frames or in seconds."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import write_text, writing
from hyster_ilp.io.format import TABLES, Coding, Contents, Format, InputFile, Label
from hyster_ilp.io.labels.periods import PERIODS
from hyster_ilp.io.labels.roles import check_roles, unread_cells
from hyster_ilp.io.sheet import Sheet, find_sheet, nearest_header
from hyster_ilp.io.table import Table, as_csv, find_columns, heading, tables_from
from hyster_ilp.scene.events import COLUMNS, Event, Events

if TYPE_CHECKING:
    import polars as pl

_IN_SECONDS = "@_s @_sec @_seconds @_time @_time_s time_@ t_@ @_ms"
SYNONYMS = {
    "scene": "video video_id video_name recording recording_id sequence clip scene_id video_file media_file "
    "media_file_name file file_name",
    "event": "behavior behaviour label action activity",
    "object": "subject actor track_id object_id individual animal object_1",
    "other": "partner target recipient receiver other_id object_2",
    "third": "third_object third_id object_3 other_2",
    "period": " ".join(PERIODS),
    "start": "start_frame frame_start first_frame onset begin",
    "end": "stop end_frame stop_frame frame_end last_frame offset",
    "start_seconds": " ".join(_IN_SECONDS.replace("@", word) for word in ("start", "onset", "begin")),
    "end_seconds": " ".join(_IN_SECONDS.replace("@", word) for word in ("end", "stop", "offset")),
}
_A_FOURTH = {"fourth", "fourth_object", "fourth_id", "object_4", "object4"}
_ADVICE = "If these are seconds, add read.seconds=true, or name the columns start_s and end_s."


def _columns(file: InputFile, headings: Sequence[str]) -> dict[str, str]:
    return find_columns(headings, SYNONYMS, file.settings.columns)


def _lacking(columns: dict[str, str]) -> list[str]:
    times = () if {"start_seconds", "end_seconds"} <= set(columns) else ("start", "end")
    return [name for name in ("event", *times) if name not in columns]


def _sheet(file: InputFile) -> Sheet | None:
    return find_sheet(file, lambda headings: not _lacking(_columns(file, headings)))


def refuse_header(file: InputFile, named: bool, alone: bool = False) -> None:
    """Say which column is missing, if the file was named as labels or looks meant as labels.

    Beside real labels, a table with a start and an end may be a timetable. It must then name objects as well.
    """
    if named and not file.text.strip():
        raise HysterError(f"{file.path}: is empty, and so has no columns. Export it again.")
    header = nearest_header(file, lambda headings: len(_columns(file, headings)))
    missing = _lacking(columns := _columns(file, header.headings if header else []))
    if named or (len(missing) == 1 and (alone or "object" in columns)):
        _refuse_lacking(f"{file.path}:{header.number if header else 1}", missing)


def _refuse_lacking(place: str, missing: list[str]) -> None:
    if missing:
        raise HysterError(
            f"{place}: has no column {', '.join(missing)}. Labels need event, start and end. "
            f"If yours has another name, add read.columns.{missing[0]}=NAME."
        )


def _read(file: InputFile) -> Contents:
    sheet = _sheet(file)
    if sheet is None:
        refuse_header(file, named=True)
    assert sheet
    columns = _columns(file, sheet.headings)
    sheet.refuse_cut_short([own for name, own in columns.items() if name.startswith(("event", "start", "end"))])
    return Contents(codings=_codings(file, sheet.whole()))


def codings_in_frame(file: InputFile, frame: "pl.DataFrame") -> list[Coding]:
    """`file` only lends the data frame a name and the settings."""
    import polars as pl

    _refuse_lacking(str(file.path), _lacking(_columns(file, list(map(heading, frame.columns)))))
    return _codings(file, Table(file.path, pl.concat(table.cells for table in tables_from(file.path, frame)), False))


def _codings(file: InputFile, table: Table) -> list[Coding]:
    columns = _columns(file, table.headings)
    plain = {"start", "end"} <= set(columns)
    first, last = (columns[name if plain else f"{name}_seconds"] for name in ("start", "end"))
    timed = file.settings.seconds or table.cells[first].str.contains(":").any()
    seconds = not plain or (timed and "frame" not in first)
    start, end = (table.seconds(name) if seconds else table.frames(name, _ADVICE) for name in (first, last))
    table.refuse(start.is_null() | end.is_null(), f"{first} or {last} is empty. An instant has the same time in both.")
    if (early := end < start).any():
        ends, starts = (
            f"{time:g} s" if seconds else f"frame {time}" for time in (end.filter(early)[0], start.filter(early)[0])
        )
        table.refuse(early, f"the event ends at {ends}, before it starts at {starts}. Swap or correct them.")

    for name in _A_FOURTH.intersection(table.headings):
        table.refuse_cell(table.cells[name] != "", name, "but an event has at most three objects. Delete the column.")
    scenes = table.names(columns["scene"]).to_list() if "scene" in columns else table.optional(None)
    objects, others, thirds, periods = (
        table.optional(columns.get(name)) for name in ("object", "other", "third", "period")
    )
    unread = tuple(name for name in table.headings if name not in columns.values())
    events, no_frames = table.names(columns["event"]), repeat((None, None))
    labels = map(
        Label, table.lines, events, objects, others, start, end, thirds, no_frames, unread_cells(table, unread)
    )
    groups: dict[tuple[str, str], list[Label]] = defaultdict(list)
    for scene, period, label in zip(scenes, periods, labels, strict=True):
        check_roles(file.path, label)
        groups[scene, period].append(label)
    if not groups and "scene" not in columns:
        groups["", ""] = []
    return [
        Coding(file.path, (scene,) if scene else (), own, seconds, unread=unread, period=period)
        for (scene, period), own in groups.items()
    ]


def read_events(path: Path) -> Events:
    """What `write_events` wrote, with no tracks to pair it with."""
    codings = _read(InputFile(path)).codings
    if any(coding.seconds for coding in codings):
        raise HysterError(f"{path}: is in seconds, so it can only be read with its tracks.")
    rows = sorted((label, "".join(coding.names)) for coding in codings for label in coding.labels)
    return [Event.of(scene, own.event, own.objects, int(own.start or 0), int(own.end or 0)) for own, scene in rows]


def write_events(path: Path, labels: Events) -> None:
    """As labels, which count wherever they are found."""
    has_third = any(label.third for label in labels)
    write_text(path, as_csv([_header(has_third)]) + as_rows(labels, has_third))


def write_detections(path: Path, chunks: Iterable[Events], has_third: bool) -> None:
    with writing(path) as stream:
        stream.write(detections_header(has_third))
        stream.writelines(as_rows(events, has_third) for events in chunks)


def detections_header(has_third: bool) -> str:
    """Detections are told from labels by their line ends: CR LF after the header, and LF after each row.

    CSV readers see no difference, and a copy keeps the mark. A spreadsheet in which someone corrects the events does
    not, and the file is then that person's labels.
    """
    return ",".join(_header(has_third)) + "\r\n"


def as_rows(events: Events, has_third: bool) -> str:
    return as_csv((*event[: len(COLUMNS)], *[event.third] * has_third) for event in events)


def is_detections(path: Path) -> bool:
    """Whether the file is as `detect` wrote it."""
    headers = [detections_header(has_third).encode() for has_third in (False, True)]
    try:
        with path.open("rb") as stream:
            return stream.readline(len(headers[-1])) in headers and not stream.readline().endswith(b"\r\n")
    except OSError:  # whoever reads it will say why
        return False


def _header(has_third: bool) -> tuple[str, ...]:
    return (*COLUMNS, "third") if has_third else COLUMNS


FORMAT = Format("labels CSV", TABLES, _sheet, _read, has_tracks=False, has_labels=True)
