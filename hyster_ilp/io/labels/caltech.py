"""The text files of the Caltech Behavior Annotator, and of BENTO, which succeeded it. Both count frames from 1."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from itertools import pairwise
from math import isfinite
from pathlib import PureWindowsPath

from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import Coding, Contents, Format, InputFile, Label
from hyster_ilp.io.sheet import is_number
from hyster_ilp.io.table import heading
from hyster_ilp.scene.events import LABELLED
from hyster_ilp.scene.stretches import united

_SUFFIXES = (".txt", ".annot")
_STREAM = re.compile(r"S\d+:\s+start\s+end\s+type", re.IGNORECASE)
_BOUT = re.compile(r"(\d{1,15})\s+(\d{1,15})\s+(\S.*)")
_NOTHING = ("other", "none", "nothing", "background")  # as a default, these say that the frame was coded
_EXHAUSTIVE = 5  # bouts in a row, on average: so many with no gap between them are no chance


def _lines(file: InputFile) -> Iterator[tuple[int, str]]:
    lines = enumerate(map(str.strip, file.text.split("\n")), start=1)
    return ((number, line) for number, line in lines if line.strip("-"))


def _label(file: InputFile, line: int, event: str, first: int, last: int) -> Label:
    if last < first:
        raise HysterError(f"{file.path}:{line}: {event} ends before it starts. Swap or correct the numbers.")
    return Label(line, event, start=first - 1, end=last - 1, frames=(first - 1, last - 1))


def _read_annotator(file: InputFile) -> Contents:
    """Every frame has a behaviour in each stream. The first that the file lists is the default, and no event."""
    default, is_listing = "", False
    streams: list[list[Label]] = []
    for number, line in _lines(file):
        if _STREAM.fullmatch(line):
            streams.append([])
        elif not streams:
            default = default or line.split()[0] * is_listing
            is_listing = heading(line) == "configuration_file"
        elif bout := _BOUT.fullmatch(line):
            streams[-1].append(_label(file, number, bout[3], int(bout[1]), int(bout[2])))
        else:
            raise HysterError(f"{file.path}:{number}: is not a first frame, a last frame and a behaviour. Correct it.")
    if not (default and streams and all(streams)):
        raise HysterError(f"{file.path}: lacks its list of behaviours, or a stream's rows. Is the file cut short?")
    if heading(default) in map(heading, file.settings.keep):
        default = ""
    labels = [label for stream in streams for label in stream if label.event != default]
    is_coded_throughout = default.lower() in _NOTHING or not _is_exhaustive(streams[0], default)
    coded = [label for stream in streams for label in stream] if is_coded_throughout else labels
    stretches = united((label.start or 0, label.end or 0) for label in coded)
    labels += [_label(file, 0, LABELLED, int(first) + 1, int(last) + 1) for first, last in stretches]
    return Contents(codings=[Coding(file.path, (), labels, is_one_of_many=True)])


def _is_exhaustive(stream: list[Label], default: str) -> bool:
    """Whether the coder hardly ever went back to the default between bouts. It then marks what was not coded."""
    bouts = [label for label in stream if label.event != default]
    gaps = sum((one.end or 0) + 1 != two.start for one, two in pairwise(bouts))
    return len(bouts) >= _EXHAUSTIVE * (gaps + 1)


def _read_bento(file: InputFile) -> Contents:
    """A channel has a list of bouts for each behaviour, in frames or in seconds."""
    stated: dict[str, str] = {}
    channels: dict[str, list[tuple[int, str, float, float]]] = defaultdict(list)
    channel = event = None
    for number, line in _lines(file):
        cells = line.replace(",", ".").split()
        if line.endswith("---"):
            channel, event = line.rstrip("-").strip(), None
        elif channel is None:
            key, _, value = line.partition(":")
            stated[heading(key)] = value.strip()
        elif line.startswith(">"):
            event = line[1:].strip()
        elif event and len(cells) == 3 and all(is_number(cell) and isfinite(float(cell)) for cell in cells):
            channels[channel].append((number, event, float(cells[0]), float(cells[1])))
        elif cells[0].lower() != "start":
            raise HysterError(f"{file.path}:{number}: is not a start, a stop and a duration. Correct it.")
    if "ground_truth" in channels:
        channels.pop("classifier_output", None)  # as MARS writes them side by side

    def number_for(key: str) -> float | None:
        value = stated.get(f"annotation_{key}", "").replace(",", ".")
        return float(value) if is_number(value) and 0 <= float(value) < 2**53 else None

    fps = number_for("framerate") or file.settings.fps

    def label(line: int, event: str, times: tuple[float, float], are_seconds: bool) -> Label:
        if are_seconds and not fps:
            raise HysterError(f"{file.path}:{line}: is in seconds, and states no frame rate. Give it with read.fps.")
        # BENTO divides a frame's number by the rate, so that its first frame is not at 0 seconds.
        first, last = (max(round(min(time * (fps or 1) if are_seconds else time, 2**53)), 1) for time in times)
        own = _label(file, line, event, first, last)
        return own._replace(start=(first - 1) / fps, end=(last - 1) / fps) if fps else own

    labels = []
    for name, rows in channels.items():
        are_seconds = "annotation_start_time" in stated or any(time % 1 for row in rows for time in row[2:])
        labels += [label(*row[:2], row[2:], are_seconds)._replace(object=name * (len(channels) > 1)) for row in rows]
    for unit in ("frame", "time"):
        if (first := number_for(f"start_{unit}")) is not None and (last := number_for(f"stop_{unit}")):
            labels.append(label(0, LABELLED, (first, last), unit == "time"))
    movie = re.match(r".*?\.\w{2,4}(?=\s|$)", stated.get("movie_file_s", ""))
    names = (PureWindowsPath(movie[0]).stem,) if movie else ()
    return Contents(
        codings=[Coding(file.path, names, labels, seconds=bool(fps), fps=fps, own_subjects=True, is_one_of_many=True)]
    )


def _format(name: str, title: str, read: Callable[[InputFile], Contents]) -> Format:
    return Format(name, _SUFFIXES, lambda file: file.mentions(title), read, has_tracks=False, has_labels=True)


FORMAT = _format("Caltech Behavior Annotator", r"caltech\sbehavior\sannotator", _read_annotator)
BENTO_FORMAT = _format("BENTO", r"bento\sannotation\sfile", _read_bento)
