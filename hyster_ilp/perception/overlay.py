"""A copy of a video with its tracks and events drawn on it."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path

import numpy as np
from PIL import Image, ImageDraw, ImageFont

from hyster_ilp.base.progress import reporting
from hyster_ilp.perception.detections import Picture
from hyster_ilp.perception.video import Video, open_video, write_video
from hyster_ilp.scene.events import Events
from hyster_ilp.scene.resampling import resample
from hyster_ilp.scene.scene import Scene

_INKS = ("#ffffff", "#ffd24d", "#6ee0ff", "#ff9e80", "#b2ff8c", "#ff9ff3")
_EVENT_INK = "#ffee00"
_TRAIL, _CAPTION = 1.0, 0.6  # seconds
_LEAST_HEIGHT = 640  # for the text to be legible


def write_overlay(out: Path, source: Path, scene: Scene, events: Events, columns: int | None = None) -> None:
    """The tracks are in pixels: the video's own, or those of a copy that is so many `columns` wide."""
    video = open_video(source)
    zoom = max(1, round(_LEAST_HEIGHT / video.size[1]))
    size = video.size[0] * zoom, video.size[1] * zoom
    scale = size[0] / (columns or video.size[0])
    pictures = reporting(_drawn(video, size, scale, resample(scene, 1), events), out.name, video.expected_frames)
    write_video(out, pictures, size, video.fps)


def _drawn(video: Video, size: tuple[int, int], scale: float, scene: Scene, events: Events) -> Iterator[Picture]:
    order = np.argsort(scene.time, kind="stable")
    time, owner = scene.time[order], scene.owner[order]
    pixels = scale * scene.position[order]
    starts, ends = np.array([(event.start, event.end + _CAPTION * video.fps) for event in events]).reshape(-1, 2).T
    unit = size[1] / _LEAST_HEIGHT
    font = ImageFont.load_default(15 * unit)
    for frame, picture in enumerate(video.frames(size=size)):
        image = Image.fromarray(picture)
        draw = ImageDraw.Draw(image)
        write = partial(draw.text, font=font, stroke_width=round(2 * unit), stroke_fill="black")
        current = [events[index] for index in np.flatnonzero((starts <= frame) & (frame <= ends))]
        earliest, now, stop = np.searchsorted(time, [frame - _TRAIL * video.fps, frame, frame + 1])
        for index, (x, y) in zip(owner[now:stop].tolist(), pixels[now:stop].tolist(), strict=True):
            name, ink = scene.objects[index], _INKS[index % len(_INKS)]
            draw.line(pixels[earliest:stop][owner[earliest:stop] == index].ravel().tolist(), ink, round(2 * unit))
            draw.circle((x, y), 3 * unit, ink)
            if any(name in event.objects for event in current):
                draw.circle((x, y), 14 * unit, outline=_EVENT_INK, width=round(3 * unit))
            write((x, y - 18 * unit), name, ink, anchor="ms")
        captions = [f"{event.start}: {event.event}({', '.join(event.objects)})" for event in current]
        write((8 * unit, size[1] - 8 * unit), "\n".join([*captions, f"frame {frame}"]), _EVENT_INK, anchor="ld")
        yield np.asarray(image)
