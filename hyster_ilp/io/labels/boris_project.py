"""A BORIS project, which is JSON: an ethogram, and observations that each have a list of events.

An event is a time, a subject, a behaviour, its modifiers and a comment; newer versions add the frame. Nothing marks
a start or a stop: the events of one subject, behaviour and modifiers take turns at it.
"""

from collections.abc import Iterator
from pathlib import PureWindowsPath
from typing import Any

from hyster_ilp.io.format import Coding, Contents, Format, InputFile, Label, Video
from hyster_ilp.io.json_file import expecting
from hyster_ilp.io.table import heading
from hyster_ilp.scene.events import LABELLED

Observation = dict[str, Any]
_ROLES = ("other", "third")


def _read(file: InputFile) -> Contents:
    with expecting(file.path, "a BORIS project"):
        states = {own["code"].strip() for own in file.json["behaviors_conf"].values() if "state" in own["type"].lower()}
        coded = {name: own for name, own in file.json["observations"].items() if own["events"]}
        file.note(len(file.json["observations"]) - len(coded), "observation", "with no events, which were left out")
        return Contents(codings=[_coding(file, name, own, states) for name, own in coded.items()])


def _coding(file: InputFile, name: str, observation: Observation, states: set[str]) -> Coding:
    events, is_pictures = observation["events"], observation["type"] == "IMAGES"
    offset = float(observation.get("time offset") or 0)
    columns = [f"modifier_{number + 1}" for number in range(max(event[3].count("|") + 1 for event in events))]
    roles = [heading(getattr(file.settings.columns, role)) for role in _ROLES]
    unread = tuple(column for column in columns if column not in roles)

    def mark(event: list[Any]) -> Label:
        time, frame = event[0], event[5] if len(event) > 5 and isinstance(event[5], int) else None
        if is_pictures:
            time = frame = int(event[5]) - 1  # BORIS numbers pictures from 1
        else:
            time = float(time) - offset
        modifiers = {column: own for column, own in zip(columns, event[3].split("|"), strict=False) if own != "None"}
        other, third, *rest = (modifiers.get(column, "") for column in (*roles, *unread))
        return Label(0, event[2].strip(), event[1].strip(), other, time, time, third, (frame, frame), tuple(rest))

    labels, unclosed = _bouts(list(map(mark, events)), states)
    folders = [PureWindowsPath(folder).name for folder in observation.get("directories_list", ())] * is_pictures
    faults = [f"has a {own.event} from {own.start:g} that never stops. Fix its unpaired events" for own in unclosed]
    if len(folders) > 1:
        faults.append("has pictures in several folders. Make an observation for each")
    if observation.get("media_creation_date_as_offset"):
        faults.append("has dates for its times. Export its events, with their frames")
    first, last = observation.get("observation time interval") or (0, 0)
    if last > first and not is_pictures:
        labels.append(Label(0, LABELLED, start=first - offset, end=last - offset))
    playlists = tuple(_playlists(observation))
    videos = playlists[0] if playlists else ()
    return Coding(
        file.path,
        (*folders[:1], *(video.name for video in videos if len(videos) == 1), name),
        labels,
        seconds=not is_pictures,
        fps=videos[0].fps if videos else None,
        own_subjects=True,
        unread=unread,
        playlists=playlists,
        is_one_of_many=True,
        fault=f"the observation {name} {faults[0]}" if faults else "",
    )


def _bouts(marks: list[Label], states: set[str]) -> tuple[list[Label], list[Label]]:
    """The labels, and the starts of any bouts that never stop."""
    labels, running = [], dict[tuple[object, ...], Label]()
    for mark in sorted(marks, key=lambda mark: mark.start or 0):
        if mark.event not in states:
            labels.append(mark)
        elif start := running.pop(key := (mark.event, *mark.objects, mark.unread), None):
            labels.append(start._replace(end=mark.end, frames=(start.frames[0], mark.frames[1])))
        else:
            running[key] = mark
    return labels, list(running.values())


def _playlists(observation: Observation) -> Iterator[tuple[Video, ...]]:
    """For each player that has videos. A live observation has none."""
    info, players = observation.get("media_info", {}), observation.get("file") or {}

    def stated(kind: str, key: str) -> float | None:
        return float(info.get(kind, {}).get(key, 0)) or None

    for player in sorted(player for player in players if players[player]):
        delay = stated("offset", player) or 0
        yield tuple(
            Video(PureWindowsPath(path).stem, stated("length", path), stated("fps", path), delay)
            for path in players[player]
        )


FORMAT = Format(
    "BORIS project",
    (".boris",),
    lambda file: file.has_keys("observations", "behaviors_conf"),
    _read,
    has_tracks=False,
    has_labels=True,
)
