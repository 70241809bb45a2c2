"""MOTChallenge text: `frame,id,left,top,width,height,conf,...`, with no header."""

import re
from pathlib import Path

import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.files import read_text
from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.numbers_table import first_row, read_numbers
from hyster_ilp.io.tracks.placeholders import without_placeholders
from hyster_ilp.io.tracks.rows import Detections, Names, common_step, from_boxes

_BOX = ["left", "top", "width", "height"]


def _read(file: InputFile) -> Contents:
    width = len(first_row(file))
    more = ["conf", "eighth", "ninth", "tenth"][: width - 6]
    frame, objects, columns, place = read_numbers(file, _BOX + more, len(_BOX))
    position, numbers = from_boxes(*map(columns.pop, _BOX))
    position[lost := np.isnan(position).any(axis=1)] = np.nan
    file.note(lost.sum(), "row", "with no x and y. There the object counts as not seen")
    if "conf" in columns and np.isin(columns["conf"], (0, 1)).all() and columns["conf"].any():
        position[ignored := columns["conf"] == 0] = np.nan
        file.note(ignored.sum(), "row", "with conf 0, which ground truth ignores. There the object counts as not seen")
    elif "conf" in columns and not np.isin(columns["conf"], (0, -1)).all():
        numbers["confidence"] = columns["conf"]
    texts = {}
    if _has_classes(columns):
        classes, codes = np.unique(columns["eighth"], return_inverse=True)
        texts["class"] = Names([], codes.astype(np.int32)).renamed(
            [f"{kind:g}" if kind >= 0 else "" for kind in classes]
        )
    if width == 9:
        numbers["visibility"] = np.where(columns["ninth"] < 0, np.nan, columns["ninth"])
    del columns
    rows = without_placeholders(file, Detections(frame, objects, position, place, numbers, texts))

    info, facts = _sequence_info(file.path)
    every_frame = common_step([frame]) == 1 and "seqlength" in facts
    frames = [1, int(facts["seqlength"])] if every_frame else []
    zero = int(frame.min() > 0)  # the format counts from 1, but not every tracker does
    scene = build_scene(file, file.path.stem, rows, space="2d", fps=facts.get("framerate"), frames=frames, zero=zero)
    return Contents([scene], companions=info)


def _has_classes(columns: dict[str, Floats]) -> bool:
    """The eighth column is a class in ground truth since 2016 and from many trackers. Before, it began a position."""
    if "eighth" not in columns or (columns["eighth"] % 1 > 0).any():
        return False
    return "tenth" not in columns or all(np.ptp(np.nan_to_num(columns[name])) == 0 for name in ("ninth", "tenth"))


def _companions(path: Path) -> list[Path]:
    return [folder / "seqinfo.ini" for folder in path.resolve().parents[:2]]


def _sequence_info(path: Path) -> tuple[list[Path], dict[str, float]]:
    """The `seqinfo.ini` beside the file or its folder, and the numbers in it."""
    for info in _companions(path):
        if info.is_file():
            found = re.findall(r"^(\w+) *= *(\d{1,15}(?:\.\d+)?) *$", read_text(info), re.MULTILINE)
            return [info], {key.lower(): float(value) for key, value in found}
    return [], {}


FORMAT = Format("MOT", TABLES, lambda file: 6 <= len(first_row(file)) <= 10, _read, companions=_companions)
