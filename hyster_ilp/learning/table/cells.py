"""When each choice of objects is in view. A *cell* is one such choice at one time."""

from typing import NamedTuple

import numpy as np

from hyster_ilp.base.arrays import Bools, Ints, changes, ranges, runs
from hyster_ilp.space import Samples

_LONGEST_STRETCH = 256  # steps. Stretches are sampled whole, so they must be short beside a recording


class Stretches(NamedTuple):
    """Runs of cells, in the order of their scene, their objects and their time."""

    scene: Ints
    tracks: list[Ints]
    first: Ints
    last: Ints

    @property
    def lengths(self) -> Ints:
        return self.last - self.first + 1

    @property
    def binding(self) -> Ints:
        """The same number for stretches with the same objects."""
        return np.cumsum(changes(self.scene, *self.tracks), dtype=np.int64) - 1

    def take(self, rows: Ints) -> "Stretches":
        return Stretches(self.scene[rows], [track[rows] for track in self.tracks], self.first[rows], self.last[rows])

    def cut(self, longest: int) -> "Stretches":
        """Into pieces of at most so many steps."""
        whole, number = ranges(np.zeros(len(self.first), dtype=np.int64), -(-self.lengths // longest))
        first = self.first[whole] + number * longest
        return self.take(whole)._replace(first=first, last=np.minimum(first + longest - 1, self.last[whole]))

    def follow_one_of(self, marked: Bools) -> Bools:
        """Which stretches go on, with the same objects, from where a marked one ends."""
        goes_on = ~changes(self.scene, *self.tracks) & (self.first == np.roll(self.last, 1) + 1)
        return np.asarray(goes_on & np.roll(marked, 1))


def track_ranks(samples: Samples) -> Ints:
    """Each track's place by when and where it starts. So nothing that is learned depends on names or on row order."""
    tracks = np.arange(len(samples.names))
    start, _ = samples.shared_span([tracks])
    position = samples.position[:, samples.slot(tracks, start)]
    return np.argsort(np.lexsort([*position[::-1], start, samples.scene_of]))


def stretches_in_view(
    samples: Samples, objects: int, unordered: bool, gate: tuple[int, Bools] | None = None
) -> Stretches:
    """For every choice of that many different objects. With none, the times when anything at all is in view.

    A gate is one of the objects' places, and which rows of the tracks may stand there.
    """
    row_scene, block = samples.scene_of[samples.row_track], samples.row_time // _LONGEST_STRETCH
    (scene, block, *tracks), first, last = runs([row_scene, block, *[samples.row_track][:objects]], samples.row_time)
    single = found = Stretches(scene, tracks, first, last)
    ranks, opens = track_ranks(samples), np.flatnonzero(changes(scene, block))
    sizes = np.diff(opens, append=len(scene))
    group = np.repeat(np.arange(len(opens)), sizes)
    if gate:
        keys, blocks = [row_scene, samples.row_time // _LONGEST_STRETCH, samples.row_track], int(block.max()) + 1
        (own_scene, own_block, *own), first, last = runs([key[gate[1]] for key in keys], samples.row_time[gate[1]])
        found = Stretches(own_scene, own, first, last)
        group = np.searchsorted((scene * blocks + block)[opens], own_scene * blocks + own_block)
    for _ in range(objects - 1):  # join each stretch with the single ones of its scene and block
        source, partner = ranges(opens[group], sizes[group])
        found, added = found.take(source), single.tracks[0][partner]
        first, last = np.maximum(found.first, single.first[partner]), np.minimum(found.last, single.last[partner])
        is_new = [ranks[track] < ranks[added] if unordered else track != added for track in found.tracks]
        kept = np.flatnonzero(np.all([first <= last, *is_new], axis=0))
        found, group = Stretches(found.scene, [*found.tracks, added], first, last).take(kept), group[source[kept]]
    if gate:
        found.tracks.insert(gate[0], found.tracks.pop(0))
    return found.take(np.lexsort([found.first, *(ranks[track] for track in reversed(found.tracks)), found.scene]))
