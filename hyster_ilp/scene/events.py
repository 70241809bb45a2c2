"""Events, whether labelled or detected."""

import re
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable, Sequence
from difflib import SequenceMatcher
from itertools import zip_longest
from typing import Any, NamedTuple

from hyster_ilp.base.errors import some, warn

LABELLED = "labelled"  # the event that marks a stretch as coded
MOST_OBJECTS = 3  # of one event
_SLIP_OF_THE_PEN = 0.88  # the likeness that two slips leave in a long name
_SHORTEST_MISSPELT = 4  # letters; one edit turns most shorter words into others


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


def is_lasting(labels: Iterable[Event]) -> bool:
    """Whether the labels of one event are bouts, as most of them say. Otherwise each is the instant of its start."""
    have_length = [label.end > label.start for label in set(labels)]
    return 2 * sum(have_length) > len(have_length)


def with_one_spelling(labels: Events, wanted: Collection[str] = ()) -> Events:
    """Make one event of those whose names differ only in letter case.

    It takes the spelling that is wanted, or else the commonest. Two spellings that are both wanted stay apart.
    """
    counts, spellings = Counter(label.event for label in labels), defaultdict(list)
    for name in sorted(counts, key=lambda name: (name != LABELLED and name not in wanted, -counts[name], name)):
        spellings[name.casefold()].append(name)
    respelt = {name: kept for kept, *others in spellings.values() for name in others if name not in wanted}
    if not respelt:
        return labels
    warn(f"In the labels, {some([f'{name} is read as {kept}' for name, kept in respelt.items()])}.")
    return [label._replace(event=respelt[label.event]) if label.event in respelt else label for label in labels]


def is_near_spelling(one: str, other: str) -> bool:
    """`Collision` and `colision` are near `collision`. A number or a single letter tells `zone_a` from `zone_b`."""
    words = [re.findall(r"\d+|[^\W\d_]+", name.casefold()) for name in (one, other)]
    first, second = map("".join, words)
    marks = [[word for word in own if len(word) == 1 or word.isdecimal()] for own in words]
    if first == second:
        return bool(first)
    alike = first[:1] == second[:1] and marks[0] == marks[1]  # a prefix makes another word, as in `uncoupling`
    return alike and (
        _one_edit_apart(first, second) or SequenceMatcher(None, first, second).ratio() >= _SLIP_OF_THE_PEN
    )


def _one_edit_apart(one: str, other: str) -> bool:
    """A letter added, changed, or swapped with the next. Another last letter makes another word, as in `attach`."""
    if min(len(one), len(other)) < _SHORTEST_MISSPELT:
        return False
    same = next(place for place, (a, b) in enumerate(zip_longest(one, other)) if a != b)
    short, long = sorted((one[same:], other[same:]), key=len)
    changed = len(short) > 1 and long[1:] == short[1:]
    return changed or long[1:] == short or long[1::-1] + long[2:] == short
