"""BORIS exports: the tabular one, with START, STOP and POINT rows, and the aggregated one, with a row for each bout."""

import re
from collections import defaultdict
from collections.abc import Iterator
from pathlib import PureWindowsPath

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import TABLES, Coding, Contents, Format, InputFile, Label
from hyster_ilp.io.sheet import HEADER_WITHIN, Sheet, find_sheet, is_number, top_rows
from hyster_ilp.io.table import Table, find_columns, heading

_SYNONYMS = {
    "observation_id": "",
    "media": "media_file_path media_file_name media_file",
    "fps": "fps_frame_s",
    "time_offset_s": "",
    "subject": "",
    "behavior": "behaviour",
    "status": "behavior_type",
    "time": "",
    "start_s": "",
    "stop_s": "",
}
_PREAMBLE = 1_000_000  # characters
_NOBODY = "no focal subject"


def _is_header(headings: list[str]) -> bool:
    found = set(find_columns(headings, _SYNONYMS))
    return {"behavior", "status"} <= found and ("time" in found or {"start_s", "stop_s"} <= found)


def _sheet(file: InputFile) -> Sheet | None:
    if not re.search("(?i)behavio", file.text[:_PREAMBLE]):
        return None
    has_preamble = any(
        heading(row.cells[0]) == "observation_id" and not any(row.cells[2:]) for row in top_rows(file.text)
    )
    return find_sheet(file, _is_header, None if has_preamble else HEADER_WITHIN)


def _read(file: InputFile) -> Contents:
    sheet = _sheet(file)
    assert sheet
    columns = find_columns(sheet.headings, _SYNONYMS)
    sheet.refuse_cut_short([columns["status"], columns.get("stop_s", columns["behavior"])])
    table = sheet.whole()
    preamble = {
        row.headings[0]: row.cells[1]
        for row in top_rows(file.text, max(sheet.line - 2, 0))
        if row.separator == sheet.separator and len(row.cells) > 1
    }
    observations, media, rates, offsets = (
        table.optional(columns.get(name)) for name in ("observation_id", "media", "fps", "time_offset_s")
    )
    labels = _rows(table, columns)
    file.note_spellings((label.event for label in labels), "event")
    statuses = table.text(columns["status"]).str.to_uppercase().to_list()
    by_observation: dict[str, list[int]] = defaultdict(list, {} if labels else {"": []})
    for row, observation in enumerate(observations):
        by_observation[observation].append(row)

    codings = []
    for observation, rows in by_observation.items():
        own = [labels[row] for row in rows]
        if "start_s" not in columns:
            own = list(_bouts(file, own, [statuses[row] for row in rows]))
        # BORIS adds the observation's offset to the video's time.
        offset = _first_number([*(offsets[row] for row in rows), preamble.get("time_offset_s", "")]) or 0
        own = [label._replace(start=(label.start or 0) - offset, end=(label.end or 0) - offset) for label in own]
        # Times run on from one video to the next, so only an observation's one video can stand for it.
        videos = {media[row] for row in rows} - {""} or {preamble.get("player_1", "")}
        video = PureWindowsPath(videos.pop()).stem if len(videos) == 1 else ""
        names = tuple(filter(None, (video, observation or preamble.get("observation_id"))))
        fps = _first_number([rates[row] for row in rows]) or None
        codings.append(Coding(file.path, names, own, seconds=True, fps=fps, own_subjects=True))
    return Contents(codings=codings)


def _first_number(cells: list[str]) -> float | None:
    """A cell may list a value for each video."""
    firsts = (re.sub(r";.*", "", cell).replace(",", ".") for cell in cells)
    return next((float(cell) for cell in firsts if is_number(cell) and cell.lower() != "nan"), None)


def _rows(table: Table, columns: dict[str, str]) -> list[Label]:
    start, end = (table.seconds(columns.get(name) or columns["time"]) for name in ("start_s", "stop_s"))
    table.refuse(start.is_null() | end.is_null(), "has no time. Fill it in, or delete the row.")
    table.refuse(end < start, "the behaviour stops before it starts. Swap or correct the times.")
    subjects = ["" if name.lower() == _NOBODY else name for name in table.optional(columns.get("subject"))]
    return list(map(Label, table.lines, table.names(columns["behavior"]), subjects, table.optional(None), start, end))


def _bouts(file: InputFile, rows: list[Label], statuses: list[str]) -> Iterator[Label]:
    """Pair each START with the next STOP of its subject and behaviour. Bouts with different modifiers may overlap."""
    marks: dict[tuple[str, str], dict[str, list[Label]]] = defaultdict(lambda: {"START": [], "STOP": []})
    for row, status in sorted(zip(rows, statuses, strict=True), key=lambda pair: pair[0].start or 0):
        if status == "POINT":
            yield row
        elif status in ("START", "STOP"):
            marks[row.event, row.object][status].append(row)
        else:
            raise HysterError(f"{file.path}:{row.line}: the status is {status!r}. Make it START, STOP or POINT.")
    for own in marks.values():
        starts, stops = own["START"], own["STOP"]
        for index, stop in enumerate(stops):
            if index == len(starts) or (stop.start or 0) < (starts[index].start or 0):
                raise HysterError(f"{file.path}:{stop.line}: {stop.event} stops with no START before it. Add one.")
        if len(starts) > len(stops):
            pairs = zip(starts, starts[1:], stops, strict=False)
            unclosed = next(
                (one for one, two, stop in pairs if (two.start or 0) < (stop.start or 0)), starts[len(stops)]
            )
            raise HysterError(f"{file.path}:{unclosed.line}: {unclosed.event} starts and has no STOP. Add one.")
        yield from (start._replace(end=stop.end) for start, stop in zip(starts, stops, strict=True))


FORMAT = Format("BORIS", TABLES, _sheet, _read, has_tracks=False, has_labels=True)
