"""From the bytes of a stream to the cells of its lines."""

import csv
import unicodedata
from collections.abc import Callable, Iterator

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import HEADER_WITHIN
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.sheet import Row, is_number, top_rows
from hyster_ilp.io.tracks.track_columns import lacking, track_columns

_LONGEST_LINE = 1_000_000  # bytes


class Lines:
    def __init__(self, source: str, settings: ReadingSettings, skip: Callable[[int, str], None]) -> None:
        """`skip` is told the number of each line that cannot be split, and why."""
        self._source, self._settings, self._skip = source, settings, skip
        self._unfinished, self._number, self._is_too_long = b"", 0, False
        self.header: Row | None = None

    def cells(self, data: bytes) -> Iterator[tuple[int, list[str]]]:
        """The number and the cells of each row that this data completes."""
        *lines, self._unfinished = (self._unfinished + data).split(b"\n")
        for line in lines:
            self._number += 1
            if self._is_too_long:
                self._is_too_long = False
                self._skip(self._number, "the line is longer than a megabyte")
            elif (text := _as_text(line)).strip() and (cells := self._split(text)) and any(cells):
                yield self._number, cells
        if len(self._unfinished) > _LONGEST_LINE:
            self._unfinished, self._is_too_long = b"", True

    def _split(self, text: str) -> list[str] | None:
        if not self.header:
            self._look_for_header(text)
            return None
        separator = self.header.separator
        if separator == " ":
            return text.split()
        if '"' not in text:
            return [cell.strip() for cell in text.split(separator)]
        try:
            (cells,) = csv.reader([text.strip()], delimiter=separator, skipinitialspace=True, strict=True)
        except csv.Error:
            self._skip(self._number, "a quotation mark is not closed, or is in the middle of a cell")
            return None
        return [cell.strip() for cell in cells]

    def _look_for_header(self, text: str) -> None:
        """Titles and comments may come first. A line with numbers in it shows that the header has been missed."""
        rows = list(top_rows(text.removeprefix("\N{BYTE ORDER MARK}")))
        missing = [lacking(track_columns(row.headings, self._settings)) for row in rows]
        if [] in missing:
            self.header = rows[missing.index([])]._replace(number=self._number)
            return
        nearest = min(
            (own for row, own in zip(rows, missing, strict=True) if row.separator != " "), key=len, default=[]
        )
        is_data = any(row.separator != " " and sum(map(is_number, row.cells)) > 2 for row in rows)
        if len(nearest) in (1, 2) or is_data or self._number >= HEADER_WITHIN:
            absent = f"has no column {', '.join(nearest)}" if len(nearest) in (1, 2) else "comes before any header"
            raise HysterError(
                f"{self._source}:{self._number}: {absent}. A live stream begins with a header such as "
                "frame,object,x,y, and has a row for each object. Name other columns as in read.columns.x=NAME."
            )


def _as_text(line: bytes) -> str:
    try:
        text = line.decode()
    except UnicodeDecodeError:
        text = line.decode("cp1252", errors="replace")
    return unicodedata.normalize("NFC", text).replace("\0", "")
