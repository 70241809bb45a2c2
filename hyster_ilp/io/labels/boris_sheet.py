"""Events as the spreadsheet that BORIS imports into an open observation.

It has the columns time, subject, code, modifier and comment. A bout is two rows, and an instant is one.
"""

from collections.abc import Collection, Sequence
from io import BytesIO
from pathlib import Path

import numpy as np

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.base.files import write_bytes
from hyster_ilp.io.timing import seconds_at
from hyster_ilp.scene.events import LABELLED, Events
from hyster_ilp.scene.scene import Scene

_HEADER = ("time", "subject", "code", "modifier", "comment")
_MOST_ROWS = 1_048_575  # of a sheet, under its header


def write_boris_sheet(path: Path, events: Events, scenes: Sequence[Scene], lasting: Collection[str]) -> None:
    """`lasting` are the events that are bouts. An event's further objects are its modifiers."""
    from xlsxwriter import Workbook

    if len(scenes) != 1:
        raise HysterError(
            f"{path}: BORIS imports one recording at a time, and these are {some([own.name for own in scenes], 3)}. "
            "Name the tracks of one, or give detect --scene NAME."
        )
    (scene,), events = scenes, [event for event in events if event.event != LABELLED]
    if not (fps := scene.clock.fps):
        raise HysterError(f"{path}: BORIS needs seconds, and scene {scene.name} has no frame rate. Give read.fps.")
    times = seconds_at(scene, np.array([(event.start, event.end) for event in events]).reshape(-1, 2), fps)
    # BORIS takes no two events at one time, so a bout of one frame stops a little after it starts.
    times[:, 1] = np.maximum(times[:, 1], times[:, 0] + 0.25 / fps)
    rows = sorted(
        (round(time, 3), event.object, event.event, "|".join(event.objects[1:]))
        for event, span in zip(events, times.tolist(), strict=True)
        for time in span[: 1 + (event.event in lasting)]
    )
    if len(rows) > _MOST_ROWS:
        raise HysterError(f"{path}: a sheet cannot hold {len(rows):,} rows. Write the events as CSV.")
    as_text = {"strings_to_formulas": False, "strings_to_urls": False, "in_memory": True}
    with Workbook(content := BytesIO(), as_text) as book:
        sheet = book.add_worksheet()
        for number, row in enumerate([_HEADER, *rows]):
            sheet.write_row(number, 0, row)
    write_bytes(path, content.getvalue())
