"""Labels as events when there are no tracks to put them on. Their files alone say what the recordings are."""

from collections.abc import Sequence

from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.io.format import Coding, Label
from hyster_ilp.io.pairing import SceneNames
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.scene.events import Event, Events

_FINE = 1000  # frames a second, for times that no frame rate is known for


def without_tracks(
    main: Sequence[Coding], others: Sequence[Coding], known: Sequence[str], settings: ReadingSettings
) -> tuple[Events, Events, dict[str, float | None]]:
    """The events of both, and each recording's frame rate. `others` take the names of `main`'s, and the `known`."""
    for faulty in (coding for coding in (*main, *others) if coding.fault):
        warn(f"{faulty.path}: {faulty.fault}. It was left out.")
    main, others = ([coding for coding in own if not coding.fault] for own in (main, others))
    main_names = list(map(_name, main))
    names = list(dict.fromkeys([*known, *main_names]))
    index, other_names = SceneNames(names, settings), []
    for coding in others:
        fits = (found for name in (_name(coding), *coding.names, coding.path.stem) if (found := index.surest(name)[1]))
        found = next(fits, names if len(others) == 1 and not coding.names else [])
        other_names.append(found[0] if len(found) == 1 else _name(coding))

    named = list(zip([*main, *others], [*main_names, *other_names], strict=True))
    rates: dict[str, float | None] = dict.fromkeys([*names, *other_names], settings.fps)
    for coding, name in named:
        rates[name] = rates[name] or coding.fps
    unrated = {name for name, rate in rates.items() if not rate}
    in_frames = {*known, *(name for coding, name in named if not coding.seconds)}
    if mixed := [coding for coding, name in named if coding.seconds and name in unrated & in_frames]:
        raise HysterError(f"{mixed[0].path}: is in seconds, and the rest in frames. Give the rate, as in read.fps=30.")
    events = [[_event(own, label, name, rates[name], settings) for label in own.labels] for own, name in named]
    first, second = ([event for own in part for event in own] for part in (events[: len(main)], events[len(main) :]))
    return first, second, rates | dict.fromkeys(unrated - in_frames, _FINE)


def _name(coding: Coding) -> str:
    """Several observations may be of one video, so a project's are known by their own names."""
    name = (*coding.names[-1:], coding.path.stem)[0]
    return f"{name}_period_{coding.period}" if coding.period else name


def _event(coding: Coding, label: Label, name: str, fps: float | None, settings: ReadingSettings) -> Event:
    if label.start is None or label.end is None:
        raise HysterError(f"{coding.path}: has no times of its own. Name its tracks with --tracks.")
    first, last = label.start, label.end
    if coding.seconds:
        zero = settings.frames_from or 0
        first, last = (min(max(time * (fps or _FINE) + zero + 0.5, -(2**53)), 2**53) // 1 for time in (first, last))
        last = last if fps else max(last - 1, first)  # so that a bout lasts just as long as its times say
    return Event.of(name, label.event, label.objects, int(first), int(last))
