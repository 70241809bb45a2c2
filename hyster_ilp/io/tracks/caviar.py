"""CAVIAR's ground truth (CVML): people's boxes in each frame, and what groups of them are doing."""

import re
from collections import defaultdict
from itertools import combinations

import numpy as np

from hyster_ilp.base.arrays import runs
from hyster_ilp.base.errors import HysterError
from hyster_ilp.io.format import Contents, Format, InputFile
from hyster_ilp.io.tracks.building import build_scene
from hyster_ilp.io.tracks.identities import identity
from hyster_ilp.io.tracks.rows import Detections, Names, attribute_columns, natural
from hyster_ilp.io.xml_file import frame_number, number, place_of, records, root_tag
from hyster_ilp.scene.events import LABELLED, Event

_FPS = 25
_ON_REQUEST = ("appearance", "role", "context", "situation")  # the last three give the groups' labels away


def _read(file: InputFile) -> Contents:
    kept = ["movement", *(name for name in _ON_REQUEST if name in file.settings.keep)]
    frames: list[int] = []
    frame, ids, attributes = [], [], []
    boxes: list[list[float]] = []
    groups = []
    for record in records(file, "frame"):
        try:
            frames.append(frame_number(record, "number"))
        except ValueError as error:
            raise HysterError(f"{place_of(file, 'frame', len(frames))}: {error}.") from None
        for item in record.iter("object"):
            try:
                box = item.find("box")
                boxes.append([number(box, name) for name in ("xc", "yc", "w", "h")])
            except ValueError as error:
                raise HysterError(f"{place_of(file, 'object', len(boxes))}: the box's {error}.") from None
            frame.append(frames[-1])
            ids.append(identity(item.get("id", "").strip(), file.settings.keep))
            attributes.append({name: found.text or "" for name in kept for found in list(item.iter(name))[:1]})
        for group in record.iter("group"):
            members = sorted(set(re.findall(r"[^\s,]+", group.findtext("members", ""))), key=natural)
            groups.append((frames[-1], group.findtext(".//situation", "").strip(), members))

    values = np.array(boxes).reshape(-1, 4)
    rows = Detections(
        np.array(frame, dtype=np.int64),
        Names.of(ids),
        values[:, :2],
        lambda row: place_of(file, "object", row),
        {"width": values[:, 2], "height": values[:, 3]},
        attribute_columns(attributes),
    )
    scene = build_scene(file, file.path.stem, rows, space="2d", fps=file.settings.fps or _FPS, frames=frames)

    together, clock = defaultdict(set), scene.clock
    for index, (at, situation, members) in enumerate(groups):
        if unknown := set(members) - set(scene.objects):
            raise HysterError(f"{place_of(file, 'group', index)}: member {min(unknown)} has no track. Correct it.")
        for pair in combinations(members if situation not in ("", "none") else [], 2):
            together[situation, *pair].add((at - clock.first) // int(clock.step))
    labels = [Event(scene.name, LABELLED, "", "", clock.first, clock.last)]
    for (situation, one, other), times in together.items():
        _, starts, ends = runs([np.zeros(len(times), dtype=np.int64)], np.array(list(times)))
        for start, end in zip(starts.tolist(), ends.tolist(), strict=True):
            labels.append(Event(scene.name, situation, one, other, clock.frame(start), clock.frame(end)))
    return Contents([scene], labels)


FORMAT = Format(
    "CAVIAR", (".xml",), lambda file: root_tag(file) == "dataset" and "<frame" in file.text, _read, has_labels=True
)
