"""Pairing labels with scenes, and putting them in the scene's frames and on its objects."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from itertools import pairwise

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.base.errors import HysterError, counted, some, suggest, warn
from hyster_ilp.domains.clevrer.formats.tracks import scene_name
from hyster_ilp.io.format import Coding, Label, Notes
from hyster_ilp.io.settings import ReadingSettings
from hyster_ilp.io.table import heading
from hyster_ilp.io.timing import frames_at
from hyster_ilp.scene.events import LABELLED, Event, Events
from hyster_ilp.scene.scene import Clock, Scene

Stem = tuple[str, ...]
# What tools add to a recording's name: DeepLabCut's scorer, the Lund coder's initials, a file's suffix.
_ADDED = re.compile(r"(DLC|DeepCut)_.*|_labelled_[A-Z_]+$|\.(avi|mp4|mov|mkv|mpe?g|csv|tsv|txt|xml|json)$")
_KIND_OF_FILE = re.compile(
    r"label(s|l?ed)?|events?|annotat(ions?|ed)|behaviou?rs?|boris|cod(ed|ing)|export|aggregated|tabular|groups|gt"
    r"|track(s|ed|ing)?|trajector(y|ies)|positions?|poses?|detections?|results?"
)


def _stem(name: str) -> Stem:
    words = re.findall(r"\d+|[^\d_]+", heading(_ADDED.sub("", name)))
    return tuple(word.lstrip("0") or "0" for word in words if not _KIND_OF_FILE.fullmatch(word))


def _shorter(stem: Stem) -> Iterator[Stem]:
    """`trial 1 cropped` is also `trial 1`, but not `trial`: a number tells recordings apart."""
    return (stem[:end] for end in range(len(stem) - 1, 0, -1) if not stem[end].isdecimal())


class _Index:
    def __init__(self, names: Sequence[str]) -> None:
        self.names = set(names)
        self._whole, self._beginning = defaultdict(list), defaultdict(list)
        for name in names:
            self._whole[stem := _stem(name)].append(name)
            for start in _shorter(stem):
                self._beginning[start].append(name)

    def alike(self, name: str) -> Iterator[list[str]]:
        """The scenes that the name may stand for, from the surest way to the least sure."""
        stem = _stem(name)
        yield [own for own in (name, scene_name(name)) if own in self.names][:1]
        yield self._whole.get(stem, []) if stem else []
        yield self._beginning.get(stem) or next(
            (self._whole[start] for start in _shorter(stem) if start in self._whole), []
        )


def paired(codings: Sequence[Coding], names: Sequence[str], settings: ReadingSettings) -> list[str | None]:
    """For each coding, its scene: by the user's map, by name, by a shared stem, or because there is one of each."""
    if not settings.scenes and {"".join(coding.names[:1]) for coding in codings} <= set(names):
        return [coding.names[0] for coding in codings]
    index = _Index(names)
    mapped = {heading(name): scene for name, _, scene in (pair.partition(":") for pair in settings.scenes)}
    if unknown := sorted(set(mapped.values()) - index.names):
        raise HysterError(f"read.scenes names the scene {unknown[0]}, which has no tracks.{suggest(unknown[0], names)}")
    recordings = len({coding.names[:1] for coding in codings if coding.names})
    shared_files = {one.path for one, two in pairwise(codings) if one.path == two.path}
    scenes: list[str | None] = []
    for coding in codings:
        folder = coding.path.absolute().parent.name
        of_file = [] if coding.path in shared_files else [coding.path.stem, f"{folder}/{coding.path.stem}", folder]
        called = [*coding.names, *of_file]
        found = [mapped[key] for key in map(heading, called) if key in mapped][:1]
        # A folder says less than a name does, and nothing against a name that the file itself gives.
        for tier in (coding.names, of_file[:2], [] if coding.names else of_file[2:]):
            ways = (way for level in zip(*map(index.alike, tier), strict=True) for way in level)
            found = found or next(filter(None, ways), [])
        if not found and len(names) == 1 and recordings <= 1 and not settings.skip_unpaired:
            found = list(names)
            if coding.names:
                warn(f"{coding.path}: is for {coding.names[0]}, and was paired with {names[0]}, the only scene.")
        if len(found) > 1 or not (found or settings.skip_unpaired):
            fault = f"could be any of {some(found)}." if found else f"has no tracks.{suggest(called[0], names)}"
            raise HysterError(
                f"{_place(coding, coding.labels[0] if coding.labels else None)}: a label is for scene {called[0]}, "
                f"which {fault}\nPair them with read.scenes=[{heading(called[0])}:SCENE]"
                + ("." if found else ", or pass over such labels with read.skip_unpaired=true.")
            )
        scenes.append(found[0] if found else None)
    if skipped := [(*one.names, one.path.stem)[0] for one, scene in zip(codings, scenes, strict=True) if not scene]:
        warn(f"Passed over the labels of {counted(len(skipped), 'recording')} with no tracks: {some(skipped)}.")
    _refuse_merging(codings, scenes, set(mapped.values()))
    return scenes


def _refuse_merging(codings: Sequence[Coding], scenes: Sequence[str | None], mapped: set[str]) -> None:
    """`cage_left` and `cage_right` both share a stem with `cage`, but they are different recordings."""
    taken: dict[str, str] = {}
    for coding, scene in zip(codings, scenes, strict=True):
        if scene and scene not in mapped and coding.names:
            one, two = taken.setdefault(scene, coding.names[0]), coding.names[0]
            if _stem(scene_name(one)) != _stem(scene_name(two)):
                raise HysterError(
                    f"{coding.path}: the labels of both {one} and {two} fit the scene {scene}. "
                    f"Pair each with read.scenes=[{heading(two)}:SCENE], or leave one out."
                )


def _place(coding: Coding, label: Label | None) -> str:
    return f"{coding.path}:{label.line}" if label and label.line else str(coding.path)


def placed(coding: Coding, scene: Scene, notes: Notes) -> Events:
    """A coding with no labels, or with none in time, marks its whole scene as coded."""
    names, clock = _objects(coding, scene, notes), scene.clock
    labels = [label._replace(object=names[label.object], other=names[label.other]) for label in coding.labels]
    timed = [label for label in labels if label.start is not None]
    times = np.array([(label.start, label.end) for label in timed], dtype=float).reshape(-1, 2)
    if coding.seconds and timed:
        if not (fps := clock.fps):
            raise HysterError(
                f"{_place(coding, timed[0])}: the labels are in seconds, and scene {scene.name} has no frame rate. "
                "Give it, as in read.fps=30."
            )
        frames = frames_at(scene, times, fps)
    else:
        frames = times.astype(np.int64)
    events = [Event(scene.name, *label[1:4], *span) for label, span in zip(timed, frames.tolist(), strict=True)]
    outside = sum(event.end < clock.first - clock.step or event.start > clock.last + clock.step for event in events)
    notes["label", "before or after all the tracks of their scene. Are the times in the right unit?"] += outside
    if not coding.seconds and _look_like_seconds(events, scene.clock):
        notes["label", "all at the very start of their scene. If they are in seconds, add read.seconds=true"] += len(
            events
        )
    if timed:
        return events
    coded = Event(scene.name, LABELLED, "", "", clock.first, clock.last)
    return [coded, *_while_in_view(labels, scene, notes)]


def _look_like_seconds(events: Events, clock: Clock) -> bool:
    """Whether several labels in frames would all fit the scene as seconds, which is unlikely by chance."""
    if not clock.fps or clock.fps < 5 or len(events) < 3 or any(event.event == LABELLED for event in events):
        return False
    return max(event.end for event in events) <= clock.last / clock.fps + 1


def _objects(coding: Coding, scene: Scene, notes: Notes) -> dict[str, str]:
    """The track for each name in the labels."""
    tracks = {"": ""} | {name: name for name in scene.objects}
    unknown = {name: label for label in reversed(coding.labels) for name in label[2:4] if name not in tracks}
    if not unknown:
        return tracks
    spellings = defaultdict(list)
    for name in scene.objects:
        spellings[name.casefold()].append(name)
    tracks |= {name: spellings[name.casefold()][0] for name in unknown if len(spellings[name.casefold()]) == 1}
    strangers = sorted(set(unknown) - set(tracks), key=lambda name: unknown[name].line)
    if strangers and coding.own_subjects and not any(tracks.get(label.object) for label in coding.labels):
        remark = f"by {some(strangers)}, while no subject is the name of a track. They count as naming nobody"
        notes["label", remark] += sum(bool(label.object) for label in coding.labels)
        return tracks | dict.fromkeys(strangers, "")
    if strangers:
        label = unknown[strangers[0]]
        raise HysterError(
            f"{_place(coding, label)}: the {label.event} names the object {strangers[0]}, which has no track in scene "
            f"{scene.name}. Use a track's name.{suggest(strangers[0], scene.objects)}"
        )
    return tracks


def _while_in_view(labels: list[Label], scene: Scene, notes: Notes) -> Iterator[Event]:
    """From the first frame that a pair shares to the last."""
    order = np.argsort(scene.owner, kind="stable")
    bounds = np.searchsorted(scene.owner[order], np.arange(1, len(scene.objects)))
    times: dict[str, Ints] = dict(zip(scene.objects, np.split(scene.time[order], bounds), strict=False))
    for label in labels:
        shared = np.intersect1d(times[label.object], times[label.other])
        if len(shared):
            yield Event(scene.name, *label[1:4], scene.clock.frame(int(shared[0])), scene.clock.frame(int(shared[-1])))
        else:
            notes["pair", "in a group but never in view together, which were left out"] += 1
