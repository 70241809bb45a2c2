"""Reading and writing video, a frame at a time."""

from collections.abc import Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from fractions import Fraction
from pathlib import Path
from typing import Any

import av
import numpy as np

from hyster_ilp.base.errors import HysterError, warn
from hyster_ilp.base.files import writing
from hyster_ilp.base.ledger import note_input
from hyster_ilp.perception.detections import Picture

# FFmpeg goes by content, and a playlist named .mp4 would have it open other files and addresses.
_CONTAINERS = "mov,matroska,avi,mpegts,mpeg,ogg,flv,asf,gif"
_SLACK = 1.5  # frames


@dataclass(frozen=True)
class Video:
    path: Path
    size: tuple[int, int]  # columns and rows, as it is shown
    fps: float
    expected_frames: int

    def frames(self, step: int = 1, size: tuple[int, int] | None = None) -> Iterator[Picture]:
        """Every `step`th frame. A video that is cut short is refused when its end is reached."""
        count, reached, drift = 0, 0.0, 0.0
        with _opened(self.path) as container:
            stream, start, first = container.streams.video[0], (container.start_time or 0) / av.time_base, None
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
                    raise self._damaged(count)
                for frame in decoded:
                    if frame.time is not None:
                        first = frame.time if first is None else first
                        drift = max(drift, abs((frame.time - first) * self.fps - count))
                    if count % step == 0:
                        yield _upright(frame, size or self.size)
                    count += 1
            stated = (container.duration or 0) / av.time_base - start * ("matroska" in container.format.name)
            if container.format.name == "avi":  # it has one rate, and its times and duration are FFmpeg's guesses
                stated, drift = stream.frames / self.fps, 0
        if (stated - reached) * self.fps > _SLACK:
            raise self._damaged(count)
        if drift > _SLACK:
            warn(f"{self.path}: the frames are unevenly timed, which distorts speeds. Convert it to a constant rate.")

    def _damaged(self, count: int) -> HysterError:
        return HysterError(
            f"{self.path}: is cut short or damaged after {count:,} of about {self.expected_frames:,} frames. "
            "Copy or download it again."
        )


def open_video(path: Path) -> Video:
    note_input(path)
    with _opened(path) as container:
        if not container.streams.video or (frame := next(container.decode(video=0), None)) is None:
            raise HysterError(f"{path}: holds no pictures. Is it only sound, or cut short?")
        stream = container.streams.video[0]
        fps = float(stream.guessed_rate or stream.average_rate or 25)
        size = (frame.height, frame.width) if round(frame.rotation / 90) % 2 else (frame.width, frame.height)
        return Video(path, size, fps, stream.frames or round((container.duration or 0) / av.time_base * fps))


@contextmanager
def _opened(path: Path) -> Iterator[Any]:
    try:
        with av.open(str(path.resolve()), container_options={"format_whitelist": _CONTAINERS}) as container:
            yield container
    except OSError as error:
        raise HysterError(f"{path}: cannot be read ({error.strerror}).") from None
    except av.FFmpegError:
        raise HysterError(f"{path}: is not a video, or is cut short. MP4, MOV, MKV, WebM and AVI are read.") from None


def _upright(frame: Any, size: tuple[int, int]) -> Picture:
    turns = round(frame.rotation / 90)
    width, height = size[::-1] if turns % 2 else size
    picture = frame.to_ndarray(format="rgb24", width=width, height=height, interpolation="BICUBIC")
    return np.ascontiguousarray(np.rot90(picture, turns))


def write_video(path: Path, pictures: Iterable[Picture], size: tuple[int, int], fps: float) -> None:
    """As H.264 in MP4."""
    with writing(path) as file, av.open(file.buffer, "w", format="mp4") as container:
        rate = Fraction(fps).limit_denominator(1001)
        stream = container.add_stream("libx264", rate, options={"crf": "17", "preset": "veryfast"})
        stream.width, stream.height = (side + side % 2 for side in size)  # colour is stored for pairs of pixels
        stream.pix_fmt = "yuv420p"
        for picture in pictures:
            container.mux(stream.encode(av.VideoFrame.from_ndarray(picture, format="rgb24")))
        container.mux(stream.encode())
