"""How long a gap in a track to bridge. Animals are lost exactly when they interact, so the labels say how long."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from hyster_ilp.base.arrays import Ints
from hyster_ilp.scene.events import LABELLED, Event, Events, is_lasting
from hyster_ilp.scene.scene import Scene

_MATTERS = 0.02  # of an event's labelled frames: if fewer are in gaps that the usual bridge leaves, it stays
_SHARE_BRIDGED = 0.9  # of the labelled frames in which an object is lost
_LONGEST = 1.5  # times the event's usual bout. Over a longer gap a straight line says nothing of it


def frames_to_bridge(scenes: Sequence[Scene], labels: Events, usual: float) -> float:
    """At least the `usual` number. It does not depend on which events are learned, so rules can be layered."""
    by_name = {scene.name: scene for scene in scenes}
    by_event: defaultdict[str, Events] = defaultdict(list)
    for label in labels:
        if label.event != LABELLED and label.scene in by_name:
            by_event[label.event].append(label)
    lasting = [own for own in by_event.values() if is_lasting(own)]
    gaps = {name: _gaps(by_name[name]) for name in {label.scene for own in lasting for label in own}}
    needed = [usual]
    for bouts in lasting:
        lengths, lost = np.concatenate(
            [_lost_in(bout, by_name[bout.scene], gaps[bout.scene]) for bout in bouts], axis=1
        )
        durations = [bout.end - bout.start + 1 for bout in bouts]
        if lost[lengths > usual].sum() > _MATTERS * sum(durations):
            enough = np.quantile(lengths, _SHARE_BRIDGED, weights=lost, method="inverted_cdf")
            needed.append(min(enough, _LONGEST * np.median(durations)))
    return float(max(needed))


def _gaps(scene: Scene) -> Ints:
    """The object of each, and the frames in which it was last and next seen."""
    order = scene.track_order()
    owner, time = scene.owner[order], scene.time[order]
    before = np.flatnonzero((np.diff(time) > 1.5 * scene.spacing[0]) & (np.diff(owner) == 0))
    return np.array([owner[before], scene.clock.frames(time[before]), scene.clock.frames(time[before + 1])])


def _lost_in(bout: Event, scene: Scene, gaps: Ints) -> Ints:
    """For each gap of the bout's objects, or of any if it names none: its length, and its frames within the bout."""
    owner, last_seen, next_seen = gaps
    within = np.minimum(next_seen - 1, bout.end) - np.maximum(last_seen + 1, bout.start) + 1
    counts = within > 0
    if bout.objects:
        counts &= np.isin(owner, [index for index, name in enumerate(scene.objects) if name in bout.objects])
    return np.array([(next_seen - last_seen - 1)[counts], within[counts]])
