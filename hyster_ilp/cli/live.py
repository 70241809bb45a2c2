"""`hyster detect --live`: each event is written as soon as it is settled."""

import json
import os
import signal
import sys
from collections.abc import Iterator, Sequence
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import Any, TextIO

from hyster_ilp.api.settings import Settings
from hyster_ilp.api.streaming import CsvStream
from hyster_ilp.base.errors import HysterError, counted
from hyster_ilp.base.files import writing
from hyster_ilp.base.ledger import note_input
from hyster_ilp.cli.console import complain
from hyster_ilp.engine.live.announcer import News
from hyster_ilp.io.labels.events_csv import as_rows, detections_header
from hyster_ilp.io.table import as_csv
from hyster_ilp.logic.program import Program
from hyster_ilp.scene.events import COLUMNS, MOST_OBJECTS

_BYTES_AT_ONCE = 2**18
_INTERRUPTED = 130  # the exit status that shells give to Ctrl-C


def detect_live(sources: Sequence[str], rules: Program, settings: Settings, out: Path | None, as_json: bool) -> None:
    if len(sources) > 1:
        raise HysterError("--live reads one stream. Name - for standard input, or one file or pipe.")
    (source,) = sources
    place, name = ("stdin", "stdin") if source == "-" else (source, Path(source).stem)
    skipped = 0

    def skip(line: int, reason: str) -> None:
        nonlocal skipped
        skipped += 1
        complain(f"warning: {place}:{line}: skipped, because {reason}.")

    tracks = CsvStream(place, name, rules, settings, skip)
    with ExitStack() as stack:
        if source != "-":
            note_input(source)
        descriptor = sys.stdin.fileno() if source == "-" else stack.enter_context(Path(source).open("rb")).fileno()
        output = _Output(rules, as_json, stack.enter_context(writing(out)) if out else None)
        reading, stated = stack.enter_context(_interruptible(descriptor)), False
        failure = None
        try:
            while not output.is_closed and (data := reading.next()):
                news = tracks.add(data)
                if not stated and tracks.stream.delays:
                    complain(str(tracks.stream.delays))
                    stated = True
                output.write(news)
            output.write(tracks.close(is_cut_short=reading.is_interrupted or output.is_closed))
        except HysterError as error:
            if not output.count:
                raise
            failure = error  # it waits, so that the file of what was settled before it is not thrown away
    if failure:
        raise failure
    if not stated and tracks.stream.delays:
        complain(str(tracks.stream.delays))
    complain(f"{counted(output.count, 'event')}." + f" Skipped {counted(skipped, 'row')}." * bool(skipped))
    if reading.is_interrupted:
        sys.exit(_INTERRUPTED)
    if output.is_closed:
        raise BrokenPipeError


class _Reading:
    """Ctrl-C ends the input. While rows are being worked on it waits, so that it never leaves them half done."""

    def __init__(self, descriptor: int) -> None:
        self._descriptor, self._is_waiting, self.is_interrupted = descriptor, False, False

    def next(self) -> bytes:
        """Whatever has arrived, once something has. Nothing at the end."""
        data = b""
        with suppress(KeyboardInterrupt):
            self._is_waiting = True
            if not self.is_interrupted:
                data = os.read(self._descriptor, _BYTES_AT_ONCE)
            self._is_waiting = False
        self._is_waiting = False
        return data

    def interrupt(self, *_: object) -> None:
        is_second, self.is_interrupted = self.is_interrupted, True
        if self._is_waiting or is_second:
            raise KeyboardInterrupt


@contextmanager
def _interruptible(descriptor: int) -> Iterator[_Reading]:
    reading = _Reading(descriptor)
    stopping = [own for own in signal.valid_signals() if signal.getsignal(own) is signal.default_int_handler]
    for number in stopping:
        signal.signal(number, reading.interrupt)
    try:
        yield reading
    finally:
        for number in stopping:
            signal.signal(number, signal.default_int_handler)


class _Output:
    """Standard output has starts and events. The file has the events alone, as `detect --out` writes them."""

    def __init__(self, rules: Program, as_json: bool, file: TextIO | None) -> None:
        self._has_third = any(event.arity == MOST_OBJECTS for event in rules.instants | rules.lasting)
        self._columns, self._as_json, self._file = [*COLUMNS, *["third"] * self._has_third], as_json, file
        self.count, self.is_closed = 0, False
        if file:
            file.write(detections_header(self._has_third))
        if not as_json:
            self._show(as_csv([self._columns]))

    def write(self, news: News) -> None:
        if not news:
            return
        self.count += len(news.events)
        if self._file:
            self._file.write(as_rows(news.events, self._has_third))
        rows = [self._row(own.scene, own.event, own.objects, own.start, None) for own in news.started]
        rows += [self._row(own.scene, own.event, own.objects, own.start, own.end) for own in news.events]
        scenes = {name: place for place, name in enumerate(dict.fromkeys(row[0] for row in rows))}
        rows.sort(key=lambda row: (scenes[row[0]], row[4] if row[5] is None else row[5]))
        if self._as_json:
            self._show("".join(f"{json.dumps(dict(zip(self._columns, row, strict=True)))}\n" for row in rows))
        else:
            self._show(as_csv(rows))

    def _row(self, scene: str, event: str, objects: Sequence[str], start: int, end: int | None) -> tuple[Any, ...]:
        first, other, third, *_ = *objects, "", "", ""
        return scene, event, first, other, start, end, *[third] * self._has_third

    def _show(self, text: str) -> None:
        try:
            if not self.is_closed:
                print(text, end="", flush=True)
        except BrokenPipeError:
            self.is_closed = True
