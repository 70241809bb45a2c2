"""Reading and writing video, a frame at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from itertools import count, pairwise, repeat
from pathlib import Path
from typing import Any

import av
import numpy as np

from hyster_ilp.base.arrays import Floats
from hyster_ilp.base.errors import HysterError
from hyster_ilp.base.files import writing
from hyster_ilp.base.ledger import note_input
from hyster_ilp.perception.detections import Picture
from hyster_ilp.perception.timeline import Timeline

# FFmpeg goes by content, and a playlist named .mp4 would have it open other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,ogg,flv,asf,gif"
_SLACK = 1.5  # frames by which a whole video may fall short of its stated length
_MOST_REPEATS = 100  # ticks for each frame, on average: more means that the times are broken


@dataclass(frozen=True)
class Orientation:
    """How a stored picture is shown. Its axes are swapped first, and then reversed."""

    swaps_axes: bool = False
    row_step: int = 1
    column_step: int = 1

    @staticmethod
    def of(frame: Any) -> "Orientation":
        """From the display matrix, since an angle alone takes a mirror for half a turn."""
        if (matrix := frame.side_data.get("DISPLAYMATRIX")) is None:
            return Orientation()
        a, b, _, c, d = np.frombuffer(matrix, np.int32)[:5].tolist()  # (x, y) is shown at (ax + cy, bx + dy)
        swaps_axes = abs(b) > abs(a)
        down, across = (b, c) if swaps_axes else (d, a)
        return Orientation(swaps_axes, -1 if down < 0 else 1, -1 if across < 0 else 1)

    def shown(self, frame: Any, size: tuple[int, int]) -> Picture:
        width, height = size[::-1] if self.swaps_axes else size
        picture = frame.to_ndarray(format="rgb24", width=width, height=height, interpolation="BICUBIC")
        picture = picture.swapaxes(0, 1) if self.swaps_axes else picture
        return np.ascontiguousarray(picture[:: self.row_step, :: self.column_step])


@dataclass(frozen=True)
class Video:
    path: Path
    size: tuple[int, int]  # columns and rows, as it is shown
    expected_frames: int
    timeline: Timeline
    orientation: Orientation

    @property
    def fps(self) -> float:
        return self.timeline.fps

    def frames(self, step: int = 1, size: tuple[int, int] | None = None) -> Iterator[Picture]:
        """Every `step`th frame at the rate `fps`. A frame that is shown again is the very same array.

        A video that is cut short is refused when its end is reached.
        """
        first_ticks = count() if self.timeline.taken is None else self.timeline.first_ticks()
        spans = pairwise(first_ticks)
        for frame in self._decoded():
            start, stop = next(spans, (0, 0))
            if repeats := len(range(start + -start % step, stop, step)):
                yield from repeat(self.orientation.shown(frame, size or self.size), repeats)

    def _decoded(self) -> Iterator[Any]:
        done, reached = 0, 0.0
        with _opened(self.path) as container:
            stream, start = container.streams.video[0], (container.start_time or 0) / av.time_base
            for packet in container.demux():
                if (stamp := packet.pts if packet.pts is not None else packet.dts) is not None:
                    reached = max(reached, float((stamp + (packet.duration or 0)) * packet.time_base) - start)
                if packet.stream is not stream:
                    continue
                try:
                    decoded = None if packet.is_corrupt else packet.decode()
                except av.FFmpegError:
                    decoded = None
                if decoded is None or any(frame.is_corrupt for frame in decoded):
                    raise self._damaged(done)
                yield from decoded
                done += len(decoded)
            stated = (container.duration or 0) / av.time_base - start * ("matroska" in container.format.name)
            if container.format.name == "avi":  # its duration is FFmpeg's guess
                stated = float(stream.frames * stream.time_base)
        if (stated - reached) * self.fps > _SLACK:
            raise self._damaged(done)

    def _damaged(self, done: int) -> HysterError:
        return HysterError(
            f"{self.path}: is cut short or damaged after {done:,} of about {self.expected_frames:,} frames. "
            "Copy or download it again."
        )


def open_video(path: Path) -> Video:
    note_input(path)
    with _opened(path) as container:
        if not container.streams.video or (frame := next(container.decode(video=0), None)) is None:
            raise HysterError(f"{path}: holds no pictures. Is it only sound, or cut short?")
        orientation = Orientation.of(frame)
        size = (frame.height, frame.width) if orientation.swaps_axes else (frame.width, frame.height)
    with _opened(path) as container:
        stream = container.streams.video[0]
        seconds = _frame_times(container)
        timeline = Timeline.of(seconds, float(stream.guessed_rate or stream.average_rate or 0))
        frames = stream.frames or round((container.duration or 0) / av.time_base * timeline.fps)
    if timeline.taken is not None:
        frames = int(timeline.first_ticks()[-1])
        if frames > _MOST_REPEATS * len(seconds):
            raise HysterError(
                f"{path}: its {len(seconds):,} frames are spread over {np.ptp(seconds):,.0f} s, nearly all of it in "
                "pauses. Cut it at the pauses, or convert it to a constant rate."
            )
    return Video(path, size, frames, timeline, orientation)


def _frame_times(container: Any) -> Floats:
    """In seconds, from the packets, which need no decoding. There are none if some frame has no time."""
    stream = container.streams.video[0]
    is_avi = container.format.name == "avi"  # it only counts frames, and leaves the dropped ones empty
    packets = (packet for packet in container.demux(stream) if packet.size and not packet.is_discard)
    stamps = np.array([packet.dts if is_avi else packet.pts for packet in packets], dtype=float)
    return np.zeros(0) if np.isnan(stamps).any() else stamps * float(stream.time_base)


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with av.open(str(path.resolve()), container_options={"format_whitelist": _CONTAINERS}) as container:
            yield container
    except OSError as error:
        raise HysterError(f"{path}: cannot be read ({error.strerror}).") from None
    except av.FFmpegError:
        raise HysterError(f"{path}: is not a video, or is cut short. MP4, MOV, MKV, WebM and AVI are read.") from None


def write_video(path: Path, pictures: Iterable[Picture], size: tuple[int, int], fps: float) -> None:
    """As H.264 in MP4."""
    with writing(path) as file, av.open(file.buffer, "w", format="mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "17", "preset": "veryfast"})
        codec = stream.codec_context
        codec.width, codec.height = (side + side % 2 for side in size)  # colour is stored for pairs of pixels
        codec.pix_fmt = "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
