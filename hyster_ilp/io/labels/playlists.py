"""Labels whose times run on through several videos, or that were made on several at once."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from itertools import accumulate
from math import inf

from hyster_ilp.base.errors import HysterError, some
from hyster_ilp.io.format import Coding, Label, Video
from hyster_ilp.io.pairing import SceneNames, place_of
from hyster_ilp.io.table import heading
from hyster_ilp.scene.scene import Scene

_SAME_LENGTH = 1.0  # seconds for each video: a tracker may miss a few frames at the ends


def by_video(coding: Coding, scenes: Mapping[str, Scene], names: SceneNames) -> list[Coding]:
    """A coding for each video that has labels, of the first player whose videos have tracks.

    If no player's have, the coding stays whole, for tracks that were made from the videos joined end to end.
    """
    if sum(map(len, coding.playlists)) < 2:
        return [coding]
    for player, videos in enumerate(coding.playlists):
        tracks = [scenes[name] if name else None for name in _scenes_of(videos, names)]
        if any(tracks):
            own = coding if player == 0 else _by_time_alone(coding)
            return list(_cut(own, videos, _lengths(coding, videos, tracks)))
    return [coding if len(coding.playlists[0]) == 1 else _by_time_alone(coding)]


def refuse_part_of_playlist(coding: Coding, scene: Scene) -> None:
    """Times that run through several videos fit only tracks that do so too."""
    if not coding.playlists or len(videos := coding.playlists[0]) < 2:
        return
    lengths = [video.length or 0 for video in videos]
    # Tracks that are no longer than one of the videos may be that one's.
    if (_length_of(scene, coding.fps) or inf) <= max(lengths) + _SAME_LENGTH < sum(lengths):
        raise HysterError(
            f"{place_of(coding)}: the times run on through {some([video.name for video in videos])}, and scene "
            f"{scene.name} is too short for that. Say which it is, as in "
            f"read.scenes=[{heading(videos[-1].name)}:{scene.name}]."
        )


def _by_time_alone(coding: Coding) -> Coding:
    """Frames are those of the first player's videos, and count afresh in each."""
    return replace(coding, labels=[label._replace(frames=(None, None)) for label in coding.labels])


def _scenes_of(videos: Sequence[Video], names: SceneNames) -> list[str | None]:
    """A scene is for the video that fits it best. If two fit as well, as `day_a` and `day_b` fit `day`, for neither."""
    fits = [names.surest(video.name) for video in videos]
    return [
        found[0] if found and sum(own == found and other <= rank for other, own in fits) == 1 else None
        for rank, found in fits
    ]


def _lengths(coding: Coding, videos: Sequence[Video], tracks: Sequence[Scene | None]) -> list[float]:
    """In seconds. Where the file gives only their sum, those of the tracks will do if they add up to it."""
    if all(video.length for video in videos[:-1]):
        return [*(video.length or 0 for video in videos[:-1]), inf]
    lengths = [(scene and _length_of(scene, video.fps)) or 0 for video, scene in zip(videos, tracks, strict=True)]
    if not (all(lengths) and coding.length and abs(sum(lengths) - coding.length) <= _SAME_LENGTH * len(videos)):
        raise HysterError(
            f"{place_of(coding)}: the times run on through {some([video.name for video in videos])}, whose lengths "
            "it does not give. Export it from a BORIS that writes Media duration, or give the whole tracks of each."
        )
    return [*lengths[:-1], inf]


def _length_of(scene: Scene, fps: float | None) -> float | None:
    clock = scene.clock
    return (clock.last + clock.step - clock.zero) / rate if (rate := clock.fps or fps) else None


def _cut(coding: Coding, videos: Sequence[Video], lengths: Sequence[float]) -> Iterator[Coding]:
    """A video with no labels is left out, since nothing says that anyone coded it."""
    starts = accumulate([videos[0].delay, *lengths])
    for place, (video, begins, length) in enumerate(zip(videos, starts, lengths, strict=False)):
        fps = video.fps or coding.fps
        pieces = (_piece(label, begins, length, fps, is_first=place == 0) for label in coding.labels)
        if (labels := [piece for piece in pieces if piece]) or len(videos) == 1:
            yield replace(coding, names=(video.name,), labels=labels, fps=fps, playlists=())


def _piece(label: Label, begins: float, length: float, fps: float | None, is_first: bool) -> Label | None:
    """The part of a label that lies in one video, in that video's own time."""
    start, end = (round((time or 0) - begins, 6) for time in (label.start, label.end))
    first, last = label.frames
    if start >= length or (begins > 0 > end) or (not is_first and (end < 0 or start < end == 0)):
        return None
    if start < 0 and begins > 0:
        start, first = 0, None
    if end >= length:
        end, last = max(length - (1 / fps if fps else 0), start), None
    return label._replace(start=start, end=end, frames=(first, last))
