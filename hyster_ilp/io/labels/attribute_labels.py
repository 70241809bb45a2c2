"""Labels that tracks hold as an attribute, such as `cross` with the values `crossing` and `not-crossing`."""

import re
from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, runs
from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.io.table import heading
from hyster_ilp.scene.columns import without_columns
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene

_ABSENT = re.compile(r"|0|false|no|n|off|none|undefined|unknown|(not|no|non)_.*")
_EVERYONE = 0.9  # of the rows in a tag's frames; a few, such as the ball's, may be left empty


def attributes_as_labels(scenes: list[Scene], labels: Events, events: Sequence[str]) -> tuple[list[Scene], Events]:
    """Add labels for the events that have none, and leave out each attribute that tells of one of the events."""
    values = _attribute_values(scenes) if events else {}
    labelled, revealing = {label.event for label in labels}, set()
    for event in dict.fromkeys(events):
        attributes = _sources_of(event, values)
        revealing.update(attributes)
        if attributes and event in labelled:
            warn(f"Left out the attribute {some(attributes)}, which would give {event} away.")
        elif len(attributes) > 1:
            raise HysterError(
                f"{event} is a value of {some(attributes)}. Keep one, as with read.leave_out=[{attributes[1]}]."
            )
        elif attributes:
            labels = [*labels, *_labels_from(event, attributes[0], values[attributes[0]], scenes)]
    return [without_columns(scene, revealing) for scene in scenes] if revealing else scenes, labels


def tell_of(scenes: Sequence[Scene], events: Sequence[str]) -> bool:
    """Whether an attribute has the name of one of the events, or has it as a value."""
    values = _attribute_values(scenes)
    return any(_sources_of(event, values) for event in events)


def _attribute_values(scenes: Sequence[Scene]) -> dict[str, set[str]]:
    values: dict[str, set[str]] = {}
    for scene in scenes:
        for name in (*scene.attributes, *scene.states):
            values.setdefault(name, set()).update(scene.attributes.get(name) or scene.states[name])
    return values


def _sources_of(event: str, values: dict[str, set[str]]) -> list[str]:
    """The attribute that is named like the event, or else those that have it as a value."""
    name = heading(event)
    return [name] if name in values else [key for key, own in values.items() if name in map(heading, own)]


def _labels_from(event: str, attribute: str, values: set[str], scenes: Sequence[Scene]) -> Events:
    """An event for each stretch in which an object's attribute is on, or has the event's name as its value."""
    if heading(event) != attribute:
        wanted = {value for value in values if heading(value) == heading(event)}
    elif (wanted := {value for value in values if not _ABSENT.fullmatch(heading(value))}) == values and len(values) > 1:
        raise HysterError(
            f"Every value of {attribute} is something that happens. Name one as the event: {some(sorted(values))}."
        )
    columns = {scene: column for scene in scenes if (column := _by_row(scene, attribute)) is not None}
    tagged = {scene: np.fromiter(map(wanted.__contains__, own), bool, len(own)) for scene, own in columns.items()}
    names_nobody = _tags_whole_frames(tagged)
    labels = []
    for scene, rows in tagged.items():
        clock = scene.clock
        (owners,), starts, ends = runs([scene.owner[rows] * (not names_nobody)], scene.time[rows])
        labels.append(Event(scene.name, LABELLED, "", "", clock.first, clock.last))
        for owner, start, end in zip(owners.tolist(), starts.tolist(), ends.tolist(), strict=True):
            who = "" if names_nobody else scene.objects[owner]
            labels.append(Event(scene.name, event, who, "", clock.frame(start), clock.frame(end)))
    uncoded = sum(len(np.setdiff1d(scene.owner, scene.owner[own != ""])) for scene, own in columns.items())
    if uncoded and not names_nobody:
        warn(f"{counted(uncoded, 'object')} with no value for {attribute} count as never having {event}.")
    return labels


def _tags_whole_frames(tagged: dict[Scene, Bools]) -> bool:
    """Whether the value is repeated on every object's row of a frame, as a match's `goal` is, and is not one's own."""
    rows = sum(int(own.sum()) for own in tagged.values())
    frames = sum(len(np.unique(scene.time[own])) for scene, own in tagged.items())
    in_those_frames = sum(int(np.isin(scene.time, scene.time[own]).sum()) for scene, own in tagged.items())
    return rows > 1.5 * frames and rows >= _EVERYONE * in_those_frames


def _by_row(scene: Scene, attribute: str) -> NDArray[np.object_] | None:
    if attribute in scene.attributes:
        return np.array(scene.attributes[attribute], dtype=object)[scene.owner]
    return scene.states.get(attribute)
