"""A BORIS project, which is JSON: an ethogram, and observations that each have a list of events.

An event is a time, a subject, a behaviour, its modifiers and a comment; newer versions add the frame. Nothing marks
a start or a stop: the events of one subject, behaviour and modifiers take turns at it.
"""

from collections.abc import Iterator
from dataclasses import replace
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
        states = {own["code"] for own in file.json["behaviors_conf"].values() if "state" in own["type"].lower()}
        coded = {name: own for name, own in file.json["observations"].items() if own["events"]}
        file.note(len(file.json["observations"]) - len(coded), "observation", "with no events, which were left out")
        return Contents(codings=[_coding(file, name, own, states) for name, own in coded.items()])


def _coding(file: InputFile, name: str, observation: Observation, states: set[str]) -> Coding:
    events, is_pictures = observation["events"], observation["type"] == "IMAGES"
    offset = float(observation.get("time offset") or 0)
    width = max(len(event[3].split("|")) for event in events if event[3]) if any(event[3] for event in events) else 0
    columns = tuple(f"modifier_{number + 1}" for number in range(width))
    roles = {role: own for role in _ROLES if (own := heading(getattr(file.settings.columns, role))) in columns}

    def label(event: list[Any]) -> Label:
        frame = (
            event[5] - is_pictures if len(event) > 5 and isinstance(event[5], int) else None
        )  # pictures count from 1
        time = float(event[5] - 1 if is_pictures else event[0] - offset)
        modifiers = dict.fromkeys(columns, "") | dict(zip(columns, event[3].split("|"), strict=False))
        other, third = (modifiers.get(roles.get(role, ""), "").replace("None", "") for role in _ROLES)
        unread = tuple(value for column, value in modifiers.items() if column not in roles.values())
        return Label(0, event[2].strip(), event[1].strip(), other, time, time, third, (frame, frame), unread)

    labels, fault = _bouts(list(map(label, events)), [event[2] in states for event in events])
    if is_pictures and len(observation.get("directories_list", ())) > 1:
        fault = "has pictures in several folders. Make an observation for each"
    fault = fault and f"the observation {name} {fault}"
    unread = tuple(column for column in columns if column not in roles.values())
    coding = Coding(
        file.path, (name,), labels, not is_pictures, own_subjects=True, unread=unread, is_one_of_many=True, fault=fault
    )
    if is_pictures:
        folders = [PureWindowsPath(folder).name for folder in observation.get("directories_list", ())]
        return replace(coding, names=(*folders[:1], name))
    first, last = observation.get("observation time interval") or (0, 0)
    if last > first:
        labels.append(Label(0, LABELLED, start=first - offset, end=last - offset))
    playlists = tuple(_playlists(observation))
    videos = playlists[0] if playlists else ()
    names = (videos[0].name, name) if len(videos) == 1 else (name,)
    return replace(coding, names=names, playlists=playlists, fps=videos[0].fps if videos else None)


def _bouts(marks: list[Label], are_states: list[bool]) -> tuple[list[Label], str]:
    """The labels, and what is wrong if a bout never stops."""
    labels, running = [], dict[tuple[object, ...], Label]()
    for mark, is_state in sorted(zip(marks, are_states, strict=True), key=lambda pair: pair[0].start or 0):
        if not is_state:
            labels.append(mark)
        elif start := running.pop(key := (mark.event, *mark.objects, mark.unread), None):
            labels.append(start._replace(end=mark.end, frames=(start.frames[0], mark.frames[1])))
        else:
            running[key] = mark
    faults = (
        f"has a {own.event} from {own.start:g} that never stops. Fix its unpaired events" for own in running.values()
    )
    return labels, next(faults, "")


def _playlists(observation: Observation) -> Iterator[tuple[Video, ...]]:
    """For each player that has videos. A live observation has none."""
    info, players = observation.get("media_info", {}), observation.get("file") or {}
    for player in sorted(players):
        delay = float(info.get("offset", {}).get(player, 0))
        if paths := players[player]:
            lengths, rates = info.get("length", {}), info.get("fps", {})
            yield tuple(
                Video(
                    PureWindowsPath(path).stem,
                    float(lengths.get(path, 0)) or None,
                    float(rates.get(path, 0)) or None,
                    delay,
                )
                for path in paths
            )


FORMAT = Format(
    "BORIS project",
    (".boris",),
    lambda file: file.has_keys("observations", "behaviors_conf"),
    _read,
    has_tracks=False,
    has_labels=True,
)
