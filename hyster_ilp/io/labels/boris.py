"""BORIS exports: the tabular one, with START, STOP and POINT rows, and the aggregated one, with a row for each bout.

Times run on through the videos of a player, and include the observation's offset. BORIS works out a row's media file
from that time without taking the offset off, so the file may be the wrong one, or `Not found`. The list of videos in
`Source` is therefore trusted first. A row's image index is the frame that was on the screen of the first player.
"""

import re
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import pairwise, zip_longest
from pathlib import PureWindowsPath

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import HEADER_WITHIN, TABLES, Coding, Contents, Format, InputFile, Label, Video
from hyster_ilp.io.labels.roles import check_roles, unread_cells
from hyster_ilp.io.sheet import Sheet, find_sheet, is_number, top_rows
from hyster_ilp.io.table import Table, find_columns, heading

_SYNONYMS = {
    "observation_id": "",
    "observation_type": "",
    "source": "",
    "media": "media_file_path media_file_name media_file",
    "media_duration_s": "",
    "total_length": "",
    "fps": "fps_frame_s",
    "time_offset_s": "",
    "subject": "",
    "other": "",
    "third": "",
    "behavior": "behaviour",
    "status": "behavior_type",
    "time": "",
    "start_s": "",
    "stop_s": "",
    "image_index_start": "image_index",
    "image_index_stop": "",
    "image_file_path_start": "image_file_path",
}
_NOBODY = {"no focal subject", "none"}  # as a subject, and as a modifier
_NOT_GIVEN = {"", "NA", "Not found"}
_PLAYER = re.compile(r"player #\d+: ?", re.IGNORECASE)


def _is_header(headings: list[str]) -> bool:
    found = set(find_columns(headings, _SYNONYMS))
    return {"behavior", "status"} <= found and ("time" in found or {"start_s", "stop_s"} <= found)


def _sheet(file: InputFile) -> Sheet | None:
    if not re.search("(?i)behavio", file.head):
        return None
    has_preamble = any(
        heading(row.cells[0]) == "observation_id" and not any(row.cells[2:]) for row in top_rows(file.head)
    )
    return find_sheet(file, _is_header, None if has_preamble else HEADER_WITHIN)


def _read(file: InputFile) -> Contents:
    sheet = _sheet(file)
    assert sheet
    columns = find_columns(sheet.headings, _SYNONYMS, file.settings.columns)
    preamble = defaultdict(list)
    for row in top_rows(file.head, max(sheet.line - 2, 0)):
        if row.separator == sheet.separator and len(row.cells) > 1:
            preamble[row.headings[0]].append(row.cells[1])
    sheet.refuse_cut_short([columns["status"], columns.get("stop_s", columns["behavior"])])
    table = sheet.whole()
    observations = [table.cells]
    if "observation_id" in columns and len(table.cells):
        observations = table.cells.partition_by(columns["observation_id"], maintain_order=True)
    parts = (_Observation(file, Table(file.path, own, table.decimal_comma), columns, preamble) for own in observations)
    return Contents(codings=[coding for part in parts for coding in part.codings()])


@dataclass(frozen=True)
class _Observation:
    file: InputFile
    table: Table  # its rows
    columns: dict[str, str]
    preamble: dict[str, list[str]]  # what older tabular exports say above the table

    def codings(self) -> list[Coding]:
        if re.search("(?i)pictures|images", self._stated("observation_type")):
            return [self._of_pictures()]
        offset = self._offset()
        starts, ends = ([time - offset for time in self._times(name)] for name in ("start_s", "stop_s"))
        rows = self._rows(starts, ends, self._indexes())
        if "source" not in self.columns and self._restarts_with_each_video(rows):
            return [coding for part in self._by_video() for coding in part.codings()]
        playlists = self._listed_playlists() or self._named_playlist(rows)
        first = playlists[0] if playlists else ()
        names = (first[0].name if len(first) == 1 else "", self._name)
        return [
            Coding(
                self.file.path,
                tuple(filter(None, names)),
                self._labels(rows),
                seconds=True,
                fps=_number(re.split(r"[;|]", self._stated("fps"))[0]) or None,
                own_subjects=True,
                unread=self._modifiers,
                playlists=playlists,
                length=_number(self._stated("total_length")),
            )
        ]

    def _of_pictures(self) -> Coding:
        """BORIS numbers pictures from 1, and writes each one's path. An index with no path is taken as a frame."""
        folders = [folder.strip() for folder in self._stated("source").split(";") if folder.strip()]
        paths = self._cells("image_file_path_start")
        if len(folders) > 1:
            for index, path in enumerate(paths):
                if PureWindowsPath(path).parent != PureWindowsPath(folders[0]):
                    self.table.refuse_row(
                        index,
                        "pictures are numbered on through several folders, and the export does not say how many "
                        "each has. Make an observation for each folder.",
                    )
        counts_from = int(not _NOT_GIVEN.issuperset(paths))
        indexes = []
        for index, (first, last) in enumerate(self._indexes()):
            if first is None or last is None:
                self.table.refuse_row(index, "has no image index. Fill it in, or delete the row.")
            indexes.append((first - counts_from, last - counts_from))
        rows = self._rows([first for first, _ in indexes], [last for _, last in indexes], [*indexes])
        names = (*(PureWindowsPath(folder).name for folder in folders[:1]), self._name)
        labels = self._labels(rows)
        return Coding(self.file.path, tuple(filter(None, names)), labels, own_subjects=True, unread=self._modifiers)

    def _cells(self, name: str) -> list[str]:
        return self.table.optional(self.columns.get(name))

    def _stated(self, name: str) -> str:
        """What is said of the observation as a whole, on each row or above them."""
        cells = self.table.cells[self.columns[name]].to_list() if name in self.columns else []
        return next((cell for cell in (*cells, *self.preamble.get(name, ())) if cell not in _NOT_GIVEN), "")

    @property
    def _name(self) -> str:
        return next(filter(None, self._cells("observation_id")), "") or self._stated("observation_id")

    @property
    def _modifiers(self) -> tuple[str, ...]:
        read = self.columns.values()
        return tuple(name for name in self.table.headings if name.startswith("modifier") and name not in read)

    def _offset(self) -> float:
        """What BORIS has added to the video's time."""
        if "time_offset_s" in self.columns:
            return float(next(iter(self.table.seconds(self.columns["time_offset_s"]).drop_nulls()), 0))
        if (offset := _number(stated := self._stated("time_offset_s") or "0")) is None:
            raise HysterError(
                f"{self.file.path}: the time offset is {stated[:60]!r}, which is not a number of seconds."
            )
        return offset

    def _times(self, name: str) -> list[float]:
        times = self.table.seconds(self.columns.get(name) or self.columns["time"])
        self.table.refuse(times.is_null(), "has no time. Fill it in, or delete the row.")
        return times.to_list()

    def _indexes(self) -> list[tuple[int | None, int | None]]:
        def whole_numbers(name: str) -> list[int | None]:
            if name not in self.columns:
                return [None] * len(self.table.cells)
            return [None if number is None else int(number) for number in self.table.numbers(self.columns[name])]

        starts, stops = whole_numbers("image_index_start"), whole_numbers("image_index_stop")
        is_one_moment = ["start_s" not in self.columns or status == "POINT" for status in self._statuses()]
        return [(start, start if one else stop) for start, stop, one in zip(starts, stops, is_one_moment, strict=True)]

    def _statuses(self) -> list[str]:
        return [cell.upper() for cell in self._cells("status")]

    def _rows(
        self, starts: list[float], ends: list[float], indexes: list[tuple[int | None, int | None]]
    ) -> list[Label]:
        subjects, others, thirds = (
            ["" if name.lower() in _NOBODY else name for name in self._cells(role)]
            for role in ("subject", "other", "third")
        )
        table, unread = self.table, unread_cells(self.table, self._modifiers)
        events = table.names(self.columns["behavior"])
        rows = list(map(Label, table.lines, events, subjects, others, starts, ends, thirds, indexes, unread))
        for index, row in enumerate(rows):
            check_roles(self.file.path, row)
            if ends[index] < starts[index]:
                table.refuse_row(index, "the behaviour stops before it starts. Swap or correct the times.")
        return rows

    def _labels(self, rows: list[Label]) -> list[Label]:
        return rows if "start_s" in self.columns else list(_bouts(self.file, rows, self._statuses()))

    def _listed_playlists(self) -> tuple[tuple[Video, ...], ...]:
        """From `player #1:a.mp4;b.mp4|player #2:c.mp4`, and the lengths and rates that are listed in the same way."""
        if not _PLAYER.match(source := self._stated("source")):
            return ()
        lengths, rates = (self._stated(name).split("|") for name in ("media_duration_s", "fps"))
        players = [player.strip("| ") for player in _PLAYER.split(source)[1:]]
        return tuple(
            tuple(
                Video(PureWindowsPath(path).stem, _number(length), _number(fps) or None)
                for path, length, fps in zip_longest(*(own.split(";") for own in player), fillvalue="")
                if path
            )
            for player in zip_longest(players, lengths, rates, fillvalue="")
            if player[0]
        )

    def _named_playlist(self, rows: list[Label]) -> tuple[tuple[Video, ...], ...]:
        """Older exports list the videos above the table, or only name one on each row, and give no lengths."""
        named, rates = list(self._spans(rows)), dict(zip(self._cells("media"), self._cells("fps"), strict=True))
        paths = self.preamble.get("player_1", [])
        if named == paths[:1] or not set(named) <= set(paths):
            paths = named  # the videos after the last label do not matter
        videos = tuple(Video(PureWindowsPath(path).stem, None, _number(rates.get(path, "")) or None) for path in paths)
        others = [own for key, own in self.preamble.items() if re.fullmatch(r"player_[2-9]", key)]
        return (videos, *(tuple(Video(PureWindowsPath(path).stem) for path in own) for own in others)) if videos else ()

    def _spans(self, rows: list[Label]) -> dict[str, tuple[float, float]]:
        """For each video that the rows name, the first and last time at which one starts. The earliest comes first."""
        starts = defaultdict(list)
        for path, row in zip(self._cells("media"), rows, strict=True):
            if path not in _NOT_GIVEN:
                starts[path].append(row.start or 0)
        return dict(sorted(((path, (min(own), max(own))) for path, own in starts.items()), key=lambda pair: pair[1]))

    def _restarts_with_each_video(self, rows: list[Label]) -> bool:
        """As where several exports were pasted into one table. The videos of a playlist share no time."""
        spans = list(self._spans(rows).values())
        overlap = any(later[0] <= earlier[1] for earlier, later in pairwise(spans))
        return len(spans) > 1 and (overlap or len(set(self._cells("total_length"))) > 1)

    def _by_video(self) -> Iterator["_Observation"]:
        preamble = {key: own for key, own in self.preamble.items() if key == "time_offset_s"}
        for cells in self.table.cells.partition_by(self.columns["media"], maintain_order=True):
            yield _Observation(
                self.file, Table(self.file.path, cells, self.table.decimal_comma), self.columns, preamble
            )


def _number(cell: str) -> float | None:
    cell = cell.strip().replace(",", ".").replace("\N{MINUS SIGN}", "-")
    return float(cell) if is_number(cell) and cell.lower() != "nan" else None


def _bouts(file: InputFile, rows: list[Label], statuses: list[str]) -> Iterator[Label]:
    """Pair each START with the next STOP of its subject and behaviour. Bouts with different modifiers may overlap."""
    marks: dict[tuple[str, ...], dict[str, list[Label]]] = defaultdict(lambda: {"START": [], "STOP": []})
    for row, status in sorted(zip(rows, statuses, strict=True), key=lambda pair: pair[0].start or 0):
        if status == "POINT":
            yield row
        elif status in ("START", "STOP"):
            marks[row.event, row.object, row.other, row.third][status].append(row)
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
        for start, stop in zip(starts, stops, strict=True):
            yield start._replace(end=stop.end, frames=(start.frames[0], stop.frames[1]))


FORMAT = Format("BORIS", TABLES, _sheet, _read, has_tracks=False, has_labels=True)
