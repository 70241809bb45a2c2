"""An ethogram plot: a panel for each recording, with a row of bars for each event and its objects."""

from collections.abc import Sequence
from io import BytesIO
from itertools import pairwise
from math import inf
from pathlib import Path
from typing import TYPE_CHECKING

from hyster_ilp.base.errors import warn
from hyster_ilp.base.files import write_bytes
from hyster_ilp.report.layouts import COLOURS, check_picture
from hyster_ilp.scoring.budgets import Ethogram

if TYPE_CHECKING:
    from matplotlib.axes import Axes

_MOST_ROWS = 400  # of all the panels; more would make a picture too tall to open
_ROW, _PANEL = 0.22, 0.75  # inches: for each row, and for a panel's title and axis
Row = tuple[Ethogram, tuple[str, tuple[str, ...]], bool]  # and whether it is the labels'


def plot_ethograms(path: Path, found: Sequence[Ethogram], labelled: Sequence[Ethogram], in_seconds: bool) -> None:
    """The labels of an event are drawn paler, under it. Time that nobody coded is grey."""
    import matplotlib as mpl
    from matplotlib.figure import Figure

    check_picture(path)
    panels, room, labels = [], _MOST_ROWS, {own.recording.name: own for own in labelled}
    for ethogram in found:
        rows = _rows(ethogram, labels.get(ethogram.recording.name))
        if room > 0:
            panels.append((ethogram, rows[:room]))
        room -= len(rows) + 3
    if len(panels) < len(found) or room < -3:
        warn(f"{path}: shows only the first {_MOST_ROWS} rows or so. Plot fewer recordings at a time.")
    heights = [_PANEL + _ROW * len(rows) for _, rows in panels]
    with mpl.rc_context({"text.parse_math": False}):
        figure = Figure(figsize=(10, sum(heights) + _PANEL), layout="constrained")
        grid = figure.subplots(len(panels), squeeze=False, height_ratios=[max(len(rows), 1) for _, rows in panels])
        for axes, (ethogram, rows) in zip(grid[:, 0], panels, strict=True):
            _draw(axes, ethogram, rows, in_seconds)
        figure.supxlabel("seconds" if in_seconds else "frame", fontsize="medium")
        figure.savefig(picture := BytesIO(), format=path.suffix[1:].lower(), dpi=120)
    write_bytes(path, picture.getvalue())


def _rows(found: Ethogram, labels: Ethogram | None) -> list[Row]:
    rows = [(found, key, False) for key, bouts in found.bouts.items() if bouts]
    if labels:
        rows += [(labels, key, True) for key, bouts in labels.bouts.items() if bouts and key[0] in found.lasting]
    return sorted(rows, key=lambda row: row[1:])


def _title(row: Row) -> str:
    _, (event, objects), is_label = row
    return event + f"({', '.join(objects)})" * bool(objects) + ", labels" * is_label


def _draw(axes: "Axes", ethogram: Ethogram, rows: Sequence[Row], in_seconds: bool) -> None:
    names, coded = list(ethogram.lasting), ethogram.coded
    for place, (own, (event, objects), is_label) in enumerate(rows):
        spans = [[own.time(edge, in_seconds) for edge in piece] for bout in own.bouts[event, objects] for piece in bout]
        colour = COLOURS[names.index(event) % len(COLOURS)]
        bars = [(start, end - start) for start, end in spans]
        # The outline keeps an instant visible, however long the recording is.
        axes.broken_barh(bars, (place - 0.4, 0.8), color=colour, linewidth=0.5, alpha=0.45 if is_label else 1)
    for (_, stop), (start, _) in pairwise(coded):
        axes.axvspan(ethogram.time(stop, in_seconds), ethogram.time(start, in_seconds), color="0.9", zorder=0)
    axes.set_yticks(range(len(rows)), list(map(_title, rows)), fontsize="small")
    axes.set_ylim(max(len(rows), 1) - 0.5, -0.5)
    end = coded[-1][1]
    axes.set_xlim(ethogram.time(coded[0][0], in_seconds), ethogram.time(end, in_seconds) if end < inf else None)
    axes.set_title(ethogram.recording.name, loc="left", fontsize="medium")
    axes.spines[["top", "right"]].set_visible(False)
