"""Events, whether labelled or detected."""

from collections.abc import Sequence
from typing import Any, NamedTuple

LABELLED = "labelled"  # the event that marks a stretch as coded
MOST_OBJECTS = 3  # of one event


class _Columns(NamedTuple):
    scene: str
    event: str
    object: str
    other: str
    start: int
    end: int


COLUMNS = _Columns._fields  # those that every events file has


class Event(_Columns):
    """A row of an events file, in the user's frame numbers, with `end` included.

    `object`, `other` and `third` are empty where there is none. As in the file, `third` is an optional last column:
    an event that is given none is a tuple of six.
    """

    __slots__ = ()

    def __new__(
        cls, scene: str, event: str, object: str, other: str, start: int, end: int, third: str | None = None
    ) -> "Event":
        row = (scene, event, object, other, start, end)
        return tuple.__new__(Event, row) if third is None else tuple.__new__(_EventWithThird, (*row, third))

    @classmethod
    def of(cls, scene: str, event: str, objects: Sequence[str], start: int, end: int) -> "Event":
        first, other, third, *_ = *objects, "", "", ""
        return cls(scene, event, first, other, start, end, third or None)

    @property
    def third(self) -> str:
        return "".join(map(str, self[len(COLUMNS) :]))

    @property
    def objects(self) -> tuple[str, ...]:
        return tuple(name for name in (self.object, self.other, self.third) if name)

    def _replace(self, **changes: Any) -> "Event":
        return Event(**self._asdict() | changes)

    def __repr__(self) -> str:
        return f"Event({', '.join(f'{name}={value!r}' for name, value in self._asdict().items())})"


class _EventWithThird(Event):
    __slots__ = ()
    _fields = (*COLUMNS, "third")  # type: ignore[assignment]  # data frames take their headings from here


Events = list[Event]


def of_one_width(events: Events) -> Events:
    """If any event has a third object, all get that column, so that the list makes a table."""
    if not any(event.third for event in events):
        return events
    return [event._replace(third=event.third) for event in events]


def coded_stretches(labels: Events) -> dict[str, list[tuple[float, float]]]:
    """For each scene that the labels mention, the frames in which what is unlabelled did not happen."""
    marked: dict[str, list[tuple[float, float]]] = {label.scene: [] for label in labels}
    for label in labels:
        if label.event == LABELLED:
            marked[label.scene].append((label.start, label.end))
    return {scene: stretches or [(float("-inf"), float("inf"))] for scene, stretches in marked.items()}
