"""Labels that tracks hold as an attribute, such as `cross` with the values `crossing` and `not-crossing`."""

import re
from collections.abc import Collection, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import runs
from hyster_ilp.base.errors import HysterError, counted, some, warn
from hyster_ilp.io.table import heading
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Scene

_ABSENT = re.compile(r"|0|false|no|n|off|none|undefined|unknown|(not|no|non)_.*")


def without(scene: Scene, names: Collection[str]) -> Scene:
    """The scene with no attribute or number of these names."""
    return replace(
        scene,
        numbers={name: values for name, values in scene.numbers.items() if name not in names},
        attributes={name: values for name, values in scene.attributes.items() if name not in names},
        states={name: values for name, values in scene.states.items() if name not in names},
        future=scene.future and without(scene.future, names),
        without={removed: without(world, names) for removed, world in scene.without.items()},
    )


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
    return [without(scene, revealing) for scene in scenes] if revealing else scenes, labels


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
    labels, uncoded = [], 0
    for scene in scenes:
        if (column := _by_row(scene, attribute)) is None:
            continue
        clock = scene.clock
        rows = np.fromiter((value in wanted for value in column), bool, len(column))
        (owners,), starts, ends = runs([scene.owner[rows]], scene.time[rows])
        labels.append(Event(scene.name, LABELLED, "", "", clock.first, clock.last))
        for owner, start, end in zip(owners.tolist(), starts.tolist(), ends.tolist(), strict=True):
            labels.append(Event(scene.name, event, scene.objects[owner], "", clock.frame(start), clock.frame(end)))
        uncoded += len(np.setdiff1d(scene.owner, scene.owner[column != ""]))
    if uncoded:
        warn(f"{counted(uncoded, 'object')} with no value for {attribute} count as never having {event}.")
    return labels


def _by_row(scene: Scene, attribute: str) -> NDArray[np.object_] | None:
    if attribute in scene.attributes:
        return np.array(scene.attributes[attribute], dtype=object)[scene.owner]
    return scene.states.get(attribute)
