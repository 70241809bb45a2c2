"""The ETH and UCY pedestrians: `obsmat.txt`, or its short form `frame id x y`. Both are in metres, every 0.4 s."""

from dataclasses import replace

import numpy as np

from hyster_ilp.io.format import TABLES, Contents, Format, InputFile
from hyster_ilp.io.labels import groups
from hyster_ilp.io.labels.placing import placed
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.numbers_table import first_row, read_numbers
from hyster_ilp.io.tracks.rows import Detections

_INTERVAL = 0.4  # seconds


def _recognises(file: InputFile) -> bool:
    row = first_row(file)
    return (len(row) == 8 and row[3] == row[6] == 0) or (len(row) == 4 and file.path.suffix.lower() == ".txt")


def _read(file: InputFile) -> Contents:
    full = len(first_row(file)) == 8
    headings = ["x", "", "y", "", "", ""] if full else ["x", "y"]
    frame, objects, columns, place = read_numbers(file, headings, headings.index("y") + 1)
    position = np.column_stack([columns["x"], columns["y"]])
    position[lost := np.isnan(position).any(axis=1)] = np.nan
    file.note(lost.sum(), "row", "with no x and y. There the object counts as not seen")
    gaps = np.diff(np.unique(frame)).astype(float)
    # Other data has the short form too, so only the full one says what its units are.
    fps = file.settings.fps or (float(np.median(gaps)) / _INTERVAL if full and len(gaps) else None)
    folder = file.path.resolve().parent
    alone = file.path.stem.lower() == "obsmat"  # as every scene's file is named
    name = folder.name if alone else file.path.stem
    rows = Detections(frame, objects, position, place)
    scene = build_scene(file, name, rows, space="3d" if full else None, fps=fps, zero=int(frame.min() == 1))
    scene = replace(scene, unit="m") if full else scene
    listed = file.path.with_name(groups.NAME)
    if not (alone and listed.is_file()):
        return Contents([scene])
    coding = groups.read_groups(InputFile(listed, notes=file.notes))
    return Contents([scene], placed(coding, scene, file.notes), companions=[listed])


FORMAT = Format("ETH/UCY", TABLES, _recognises, _read, companions=lambda path: [path.with_name(groups.NAME)])
