"""Where an expression is evaluated: at a scene, a time and an object for each variable."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import permutations

import numpy as np
from numpy.typing import NDArray

from hyster_ilp.base.arrays import Bools, Floats, Ints
from hyster_ilp.space.measures.reach import Duration, rate_of, require_rate
from hyster_ilp.space.samples import Samples
from hyster_ilp.space.track import Track

AT_ONCE = 2**17  # values to work on at a time: few enough for the processor's cache, and enough to hide Python's cost
_DENSE = 8  # numbers that span no more than so many times their count are told apart without sorting

Rows = Ints | Bools | slice


@dataclass(frozen=True)
class Cells:
    """Arrays of one length. A time may be outside its scene, and there nothing has a value."""

    samples: Samples
    scene: Ints
    time: Ints
    tracks: Mapping[str, Ints]  # by variable

    def __len__(self) -> int:
        return len(self.time)

    def __getitem__(self, rows: Rows) -> "Cells":
        tracks = {variable: own[rows] for variable, own in self.tracks.items()}
        return Cells(self.samples, self.scene[rows], self.time[rows], tracks)

    @cached_property
    def followed(self) -> dict[object, Track]:
        """By point, the tracks that have been looked up at these cells."""
        return {}

    @cached_property
    def latest(self) -> dict[object, Floats]:
        """The values of the last expression whose least was taken here, since its greatest often follows."""
        return {}

    @cached_property
    def _choices(self) -> dict[tuple[str, ...], list[tuple["Cells", Bools]]]:
        return {}

    def with_each(self, variables: tuple[str, ...]) -> list[tuple["Cells", Bools]]:
        """The cells with each choice of different objects for more variables, and where those are all in view."""
        if variables not in self._choices:
            samples = self.samples
            first, count = samples.first_track.take(self.scene), samples.track_count.take(self.scene)
            # A scene with fewer objects has its last again in the other places, as if out of view.
            tracks = [first + np.minimum(place, count - 1) for place in range(count.max())]
            seen = [
                samples.seen.take(samples.slot(own, self.time)) & (place < count) for place, own in enumerate(tracks)
            ]
            self._choices[variables] = [
                (
                    replace(
                        self, tracks={**self.tracks, **{v: tracks[p] for v, p in zip(variables, places, strict=True)}}
                    ),
                    np.asarray(np.all([seen[place] for place in places], axis=0)),
                )
                for places in permutations(range(len(tracks)), len(variables))
            ]
        return self._choices[variables]

    def at(self, time: Ints) -> "Cells":
        return replace(self, time=time)

    def only(self, variables: Sequence[str]) -> "Cells":
        return replace(self, tracks={variable: self.tracks[variable] for variable in variables})

    @property
    def in_scene(self) -> Bools:
        return (self.time >= 0) & (self.time < self.samples.steps.take(self.scene))

    def series_counts(self) -> Ints:
        """A *series* is one scene and one object for each variable, at all times. This is how many each scene has."""
        return np.asarray(self.samples.track_count ** len(self.tracks))

    def series_in_scene(self) -> Ints:
        """Each cell's series, numbered from 0 in each scene."""
        count, first = self.samples.track_count.take(self.scene), self.samples.first_track.take(self.scene)
        number = np.zeros(len(self), dtype=np.int64)
        for tracks in self.tracks.values():
            number = number * count + (tracks - first)
        return number

    def series(self) -> Ints:
        """Each cell's series, numbered from 0 through all the scenes."""
        counts = self.series_counts()
        return np.asarray((np.cumsum(counts) - counts).take(self.scene) + self.series_in_scene())

    def in_steps(self, duration: Duration, purpose: object) -> Ints:
        """For each scene, since their frame rates may differ. `purpose` is named if one has no rate."""
        scenes = self.samples.scenes
        if not duration.in_seconds:
            return np.full(len(scenes), duration.steps(0))
        require_rate(scenes, purpose)
        return np.array([duration.steps(rate_of(scene)) for scene in scenes])


def distinct(numbers: Ints) -> tuple[Ints, Ints]:
    """A row for each distinct number, in rising order, and each row's place in that order."""
    least = numbers.min()
    if (span := numbers.max() - least + 1) > _DENSE * len(numbers):
        _, rows, places = np.unique(numbers, return_index=True, return_inverse=True)
        return rows, places
    row_of, offsets = np.full(span, -1), numbers - least
    row_of[offsets] = np.arange(len(numbers))
    occurs = row_of >= 0
    return row_of[occurs], (np.cumsum(occurs) - 1).take(offsets)


def pieces(places: Ints, count: int, size: int) -> Iterator[tuple[slice, NDArray[np.intp] | slice]]:
    """Cut `count` places into pieces of `size`: each piece, and the rows whose place is in it."""
    if count <= size:
        yield slice(0, count), slice(None)
        return
    piece = (places // size).astype(np.min_scalar_type(count // size))  # NumPy sorts small types in linear time
    by_piece = np.split(np.argsort(piece, kind="stable"), np.cumsum(np.bincount(piece))[:-1])
    for index, rows in enumerate(by_piece):
        yield slice(index * size, min((index + 1) * size, count)), rows
