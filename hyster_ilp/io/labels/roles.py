"""The objects that labels name, and the tracks that those are."""

from collections import defaultdict
from collections.abc import Iterable, Sequence
from itertools import repeat
from pathlib import Path

from hyster_ilp.base.errors import HysterError, some, suggest, warn
from hyster_ilp.io.format import Coding, Label, Notes
from hyster_ilp.io.pairing import place_of
from hyster_ilp.io.table import Table
from hyster_ilp.scene.scene import Scene

_ROLES = ("object", "other", "third")
_NAMES_TRACKS = 0.8  # the share of a column's cells; a few may be mistyped, or name something that is not tracked
_NOTHING = {"", "none", "na", "nan", "null", "-"}


def check_roles(path: Path, label: Label) -> None:
    """Refuse a label that skips a role, or has one object in two."""
    if label.other and label.object in ("", label.other):
        raise HysterError(f"{path}:{label.line}: other is {label.other!r}, so object must name a different object.")
    if label.third and (not label.other or label.third in (label.object, label.other)):
        raise HysterError(f"{path}:{label.line}: third is {label.third!r}, so object and other must name two others.")


def unread_cells(table: Table, columns: Sequence[str]) -> Iterable[tuple[str, ...]]:
    return zip(*map(table.optional, columns), strict=True) if columns else repeat(())


def on_tracks(coding: Coding, scene: Scene, notes: Notes) -> list[Label]:
    """The labels, with each object called what its track is."""
    tracks = {name: name for name in scene.objects}
    unknown = {name: label for label in reversed(coding.labels) for name in label.objects if name not in tracks}
    if not unknown:
        return coding.labels
    spellings = defaultdict(list)
    for name in scene.objects:
        spellings[name.casefold()].append(name)
    tracks |= {name: spellings[name.casefold()][0] for name in unknown if len(spellings[name.casefold()]) == 1}
    strangers = sorted(set(unknown) - set(tracks), key=lambda name: unknown[name].line)
    if strangers and coding.own_subjects and not any(name in tracks for own in coding.labels for name in own.objects):
        remark = f"by {some(strangers)}, while no subject is the name of a track. They count as naming nobody"
        notes["label", remark] += sum(bool(label.object) for label in coding.labels)
    elif strangers:
        label = unknown[strangers[0]]
        raise HysterError(
            f"{place_of(coding, label)}: the {label.event} names the object {strangers[0]}, which has no track in "
            f"scene {scene.name}. Use a track's name.{suggest(strangers[0], scene.objects)}"
        )
    return [
        own._replace(
            object=tracks.get(own.object, ""), other=tracks.get(own.other, ""), third=tracks.get(own.third, "")
        )
        for own in coding.labels
    ]


def warn_of_unread_objects(paired: Iterable[tuple[Coding, Scene]]) -> None:
    """Say which columns were not read, although they name tracks beside the ones that their labels have."""
    cells: dict[tuple[Path, str, str], list[bool]] = defaultdict(list)
    roles_taken: dict[tuple[Path, str, str], int] = {}
    for coding, scene in paired:
        tracks = {name.casefold() for name in scene.objects}
        for label in coding.labels if coding.unread else ():
            own = [name.casefold() for name in label.objects]
            for column, cell in zip(coding.unread, map(str.casefold, label.unread), strict=True):
                if cell not in _NOTHING:
                    cells[key := (coding.path, column, label.event)].append(cell in tracks and cell not in own)
                    roles_taken[key] = len(own)
    # Each event is judged apart, since a modifier may be a partner for one and a manner for the next.
    found = {key[1]: key for key, are_tracks in cells.items() if sum(are_tracks) >= _NAMES_TRACKS * len(are_tracks)}
    for path, column, event in found.values():
        taken = roles_taken[path, column, event]
        advice = (
            f"To make it an object of the event, add read.columns.{_ROLES[taken]}={column}."
            if taken < len(_ROLES)
            else "An event has at most three objects."
        )
        warn(f"{path}: the column {column} was not read, although for {event} it names tracks. {advice}")
