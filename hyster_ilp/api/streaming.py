"""Putting the pipeline together for tracks that are still arriving."""

from collections.abc import Callable

from hyster_ilp.api.reading import reader
from hyster_ilp.api.settings import Settings
from hyster_ilp.base.errors import HysterError
from hyster_ilp.engine.live.announcer import News
from hyster_ilp.io.stream.lines import Lines
from hyster_ilp.io.stream.rows import RowReader
from hyster_ilp.logic.program import Program
from hyster_ilp.pipeline.live import Stream

Skip = Callable[[int, str], None]  # is told the line of each row that is left out, and why


def stream_for(rules: Program, settings: Settings, name: str, skip: Skip) -> Stream:
    if not settings.fast:
        raise HysterError("fast=false gives clingo a whole recording at a time, so it cannot run live. Leave it out.")
    return Stream(rules, reader(settings, rules), settings.interpolate, name, skip)


class CsvStream:
    """The bytes of a tracks CSV go in, cut anywhere."""

    def __init__(self, source: str, name: str, rules: Program, settings: Settings, skip: Skip) -> None:
        """`source` is what messages call it, and `name` is the scene's, unless a column gives one."""
        self.stream = stream_for(rules, settings, name, skip)
        self._source, self._settings = source, settings.read
        self._lines = Lines(source, settings.read, skip)
        self._rows: RowReader | None = None

    def add(self, data: bytes) -> News:
        lines = list(self._lines.cells(data))
        if not (header := self._lines.header):
            return News()
        if not self._rows:
            self._rows = RowReader(f"{self._source}:{header.number}", header.headings, self._settings, header.separator)
        return self.stream.add(self._rows, lines)

    def close(self, is_cut_short: bool = False) -> News:
        """A last line with no line end counts, unless the stream was stopped in the middle."""
        news = News() if is_cut_short else self.add(b"\n")
        if not (self._rows or is_cut_short):
            raise HysterError(f"{self._source}: ended with no header. A live stream begins with frame,object,x,y.")
        news.extend(self.stream.close())
        return news
